//! What a tensor, and the NumPy value inside it, can and cannot stand in for.

use ruff_python_ast::{CmpOp, Operator};

use super::alarm::Group;
use super::heap::Shape;
use super::library::last_part;
use super::machine::Machine;
use super::value::{Args, Site, Value};
use crate::model::kinds::files::TensorMisuse;
use crate::model::words::{Dtype, TensorForm, TensorProblem};

const STR_METHODS: &str = "split rsplit splitlines decode encode lower upper strip lstrip rstrip replace startswith \
                           endswith find rfind partition rpartition removeprefix removesuffix count title isdigit";
const ARRAY_METHODS: &str = "astype reshape tolist item flatten ravel tobytes tostring transpose squeeze sum mean max \
                             min std argmax clip";
/// Functions that want text or a path, and take bytes too.
const TAKE_BYTES: &str = "open io.open gzip.open wave.open numpy.load h5py.File PIL.Image.open json.loads \
                          soundfile.read scipy.io.wavfile.read os.listdir os.fsdecode os.fspath glob.glob \
                          tensorflow.io.gfile.GFile librosa.load cv2.imread numpy.loadtxt numpy.fromfile \
                          pydicom.dcmread scipy.io.loadmat tifffile.imread imageio.imread skimage.io.imread \
                          nibabel.load pandas.read_csv rasterio.open";
const REGEX_FUNCTIONS: &[&str] = &["re.sub", "re.match", "re.search", "re.split", "re.findall"];
/// NumPy's functions that ask nothing of their argument's value.
const NUMPY_ASKS_NOTHING: &[&str] = &["isscalar", "ndim", "shape", "result_type", "issubdtype", "iterable"];

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// A placeholder without a value, as while a function is traced.
    Symbolic,
    Eager,
    /// What `.numpy()` gives, and what `numpy_function` passes: bytes, a NumPy scalar or an array.
    Unwrapped,
    /// A NumPy array of the program's own.
    Array,
    /// The text that `str()` makes of a tensor or of bytes.
    Printed,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Tensor {
    pub form: Form,
    pub dtype: Option<Dtype>,
    pub rank: Option<u8>,
}

fn lists(words: &str, word: &str) -> bool {
    words.split(' ').any(|listed| listed == word)
}

impl Tensor {
    pub fn any(form: Form) -> Self {
        Self { form, dtype: None, rank: None }
    }

    pub fn join(self, other: Self) -> Self {
        let (dtype, rank) =
            (self.dtype.filter(|_| self.dtype == other.dtype), self.rank.filter(|_| self.rank == other.rank));
        Self { dtype, rank, ..self }
    }

    pub fn is_tensorflows(self) -> bool {
        matches!(self.form, Form::Symbolic | Form::Eager)
    }

    fn is_bytes(self) -> bool {
        self.form == Form::Unwrapped && self.dtype == Some(Dtype::Str) && self.rank.is_none_or(|rank| rank == 0)
    }

    pub fn indexed<'a>(self, key: &Value<'a>) -> Value<'a> {
        match (self.form, key) {
            // Slicing is how people peel the `b'` off a printed form.
            (Form::Printed, _) => Value::Str(None),
            (_, Value::Name(_)) => Value::Tensor(self),
            (_, Value::Int(_)) if self.rank == Some(0) => Value::Unknown,
            (_, Value::Int(_)) => Value::Tensor(Self { rank: self.rank.map(|rank| rank - 1), ..self }),
            _ => Value::Tensor(Self { rank: None, ..self }),
        }
    }

    pub fn has_attribute(self, name: &str) -> Option<bool> {
        match name {
            "numpy" => Some(self.form == Form::Eager),
            "decode" if self.is_tensorflows() => Some(false),
            _ => None,
        }
    }

    pub fn is_instance(self, class: &str) -> Option<bool> {
        match (self.is_tensorflows(), last_part(class)) {
            (_, "EagerTensor") => Some(self.form == Form::Eager),
            (is_tensor, "Tensor") if !class.starts_with("torch.") => Some(is_tensor),
            (true, "str" | "bytes" | "int" | "float" | "bool" | "ndarray" | "generic") => Some(false),
            (true, "list" | "tuple" | "dict") if self.dtype.is_some() => Some(false),
            (false, "str") if self.form == Form::Unwrapped => Some(false),
            (false, "bytes") if self.is_bytes() && self.rank.is_some() => Some(true),
            _ => None,
        }
    }
}

/// What a value becomes inside a string, if that is no longer the text that it holds.
pub fn printed_form<'a>(value: &Value<'a>) -> Option<Value<'a>> {
    let Value::Tensor(tensor) = value else { return None };
    let is_mangled = matches!(tensor.form, Form::Symbolic | Form::Printed)
        || (tensor.form != Form::Array && tensor.dtype == Some(Dtype::Str));
    is_mangled.then_some(Value::Tensor(Tensor { form: Form::Printed, ..*tensor }))
}

impl<'a> Machine<'a> {
    pub fn misuse(&mut self, problem: TensorProblem, tensor: Tensor, operation: &str, is_sure: bool, site: Site<'a>) {
        if self.context.shielded {
            return;
        }
        let tracing = self.context.tracing;
        let seen = TensorMisuse {
            problem,
            form: match tensor.form {
                Form::Symbolic => TensorForm::Symbolic,
                Form::Eager => TensorForm::Eager,
                Form::Unwrapped | Form::Array => TensorForm::Numpy,
                Form::Printed => TensorForm::Printed,
            },
            dtype: tensor.dtype,
            operation: operation.to_owned(),
            inside: tracing.inside,
            is_sure: is_sure && !self.context.speculative,
        };
        self.raise(seen, &[site].into_iter().chain(tracing.site).collect::<Vec<_>>(), Group::Site);
    }

    pub fn use_as_python(&mut self, tensor: Tensor, operation: &str, site: Site<'a>) {
        // A dataset's element of unknown structure may be a dict.
        if tensor.is_tensorflows() && (operation != "item assignment" || tensor.dtype.is_some()) {
            self.misuse(TensorProblem::PythonValue, tensor, operation, true, site);
        }
    }

    /// Something wants a `str` here, or `bytes` as well if `takes_bytes`.
    pub fn check_text_argument(&mut self, operation: &str, value: &Value<'a>, takes_bytes: bool, site: Site<'a>) {
        match *value {
            Value::Tensor(tensor) if tensor.form == Form::Printed && takes_bytes => {
                self.misuse(TensorProblem::PrintedForm, tensor, operation, true, site);
            }
            Value::Tensor(tensor) if tensor.is_bytes() && !takes_bytes => {
                self.misuse(TensorProblem::BytesAsText, tensor, operation, true, site);
            }
            Value::Tensor(tensor) => self.use_as_python(tensor, operation, site),
            _ => {}
        }
    }

    /// A key of a dict, or an index of a list.
    pub fn check_key(&mut self, holder: &Value<'a>, key: &Value<'a>, site: Site<'a>) {
        let Value::Tensor(tensor) = *key else { return };
        match self.heap.shape(holder) {
            Some((_, Shape::Dict)) if tensor.is_tensorflows() => self.use_as_python(tensor, "a dict lookup", site),
            Some((dict, Shape::Dict)) if !self.heap[dict].slots.is_empty() => {
                self.check_equal(tensor, "a dict lookup", site)
            }
            Some((_, Shape::List)) if tensor.form == Form::Symbolic => self.use_as_python(tensor, "a list index", site),
            _ => {}
        }
    }

    /// `list.index(value)` and `value in list`.
    pub fn check_search(&mut self, list: &Value<'a>, value: &Value<'a>, site: Site<'a>) {
        let holds_text = self.heap.items(list).is_some_and(|items| matches!(items, [Value::Str(_), ..]));
        match *value {
            Value::Tensor(tensor) if tensor.form == Form::Symbolic => self.use_as_python(tensor, "a list search", site),
            Value::Tensor(tensor) if holds_text => self.check_equal(tensor, "a list search", site),
            _ => {}
        }
    }

    /// Neither bytes nor a printed form ever equals the text that it came from.
    fn check_equal(&mut self, tensor: Tensor, operation: &str, site: Site<'a>) {
        let is_silent = operation == "==";
        if tensor.form == Form::Printed {
            self.misuse(TensorProblem::PrintedForm, tensor, operation, !is_silent, site);
        } else if tensor.is_bytes() {
            self.misuse(TensorProblem::BytesAsText, tensor, operation, !is_silent, site);
        }
    }

    pub fn compare_tensors(
        &mut self,
        left: &Value<'a>,
        op: CmpOp,
        right: &Value<'a>,
        site: Site<'a>,
    ) -> Option<Value<'a>> {
        match (left, op, right) {
            (_, CmpOp::Is | CmpOp::IsNot, _) => return None,
            (Value::Str(_), CmpOp::In | CmpOp::NotIn, Value::Tensor(tensor))
                if tensor.dtype == Some(Dtype::Str) && tensor.rank == Some(0) && tensor.form != Form::Printed =>
            {
                self.check_text_argument("`in`", right, false, site);
            }
            (Value::Str(_), CmpOp::In | CmpOp::NotIn, Value::Tensor(_)) => {}
            (Value::Tensor(tensor), CmpOp::In | CmpOp::NotIn, _) => match self.heap.shape(right) {
                Some((_, Shape::Dict)) if tensor.is_tensorflows() => self.check_key(right, left, site),
                _ => {}
            },
            (Value::Tensor(tensor), _, other) | (other, _, Value::Tensor(tensor)) => {
                if matches!(other, Value::Str(_)) {
                    self.check_equal(*tensor, "==", site);
                }
                let is_plain = tensor.form == Form::Printed || tensor.is_bytes();
                return Some(if is_plain {
                    Value::Unknown
                } else {
                    Value::Tensor(Tensor { dtype: Some(Dtype::Bool), ..*tensor })
                });
            }
            _ => return None,
        }
        Some(Value::Unknown)
    }

    pub fn tensor_arithmetic(
        &mut self,
        left: &Value<'a>,
        op: Operator,
        right: &Value<'a>,
        site: Site<'a>,
    ) -> Option<Value<'a>> {
        let (tensor, other) = match (left, right) {
            (Value::Str(_), _) if op.is_mod() => return None,
            (Value::Object(_), _) => return None,
            (_, Value::Tensor(tensor)) if tensor.is_tensorflows() => (*tensor, left),
            (Value::Tensor(tensor), other) | (other, Value::Tensor(tensor)) => (*tensor, other),
            _ => return None,
        };
        if matches!(other, Value::Str(_)) && tensor.is_bytes() && op.is_add() {
            self.misuse(TensorProblem::BytesAsText, tensor, "+", true, site);
        }
        let keeps_type = matches!((tensor.dtype, other), (Some(Dtype::Str), _) | (Some(Dtype::Float), _))
            || (tensor.dtype == Some(Dtype::Int) && matches!(other, Value::Int(_)) && !op.is_div());
        let rank = tensor.rank.filter(|_| matches!(other, Value::Int(_) | Value::Float | Value::Str(_)));
        let is_known = tensor.is_tensorflows() || *other != Value::Unknown;
        Some(if is_known {
            Value::Tensor(Tensor { dtype: tensor.dtype.filter(|_| keeps_type), rank, ..tensor })
        } else {
            Value::Unknown
        })
    }

    /// None for a method, which is judged when it is called.
    pub fn tensor_attribute(&mut self, tensor: Tensor, name: &str, site: Site<'a>) -> Option<Value<'a>> {
        if matches!(name, "T" | "size") && !self.is_set("numpy-behaviour") {
            self.use_as_python(tensor, &format!(".{name}"), site);
        }
        matches!(name, "T" | "size" | "shape" | "dtype" | "ndim").then_some(Value::Unknown)
    }

    pub fn tensor_method(&mut self, tensor: Tensor, name: &str, args: &Args<'a>, site: Site<'a>) -> Value<'a> {
        let operation = format!(".{name}()");
        let is_str_method = lists(STR_METHODS, name);
        let is_array_method = lists(ARRAY_METHODS, name) && !self.is_set("numpy-behaviour");
        match (tensor.form, name) {
            (Form::Eager, "numpy") => return Value::Tensor(Tensor { form: Form::Unwrapped, ..tensor }),
            (Form::Symbolic | Form::Unwrapped, "numpy") => {
                self.misuse(TensorProblem::NoNumpy, tensor, &operation, true, site)
            }
            (Form::Symbolic | Form::Eager, _) if is_str_method || is_array_method => {
                self.use_as_python(tensor, &operation, site)
            }
            (Form::Printed, "strip" | "lower" | "encode") if name == "encode" || args.positional.is_empty() => {
                return Value::Tensor(tensor);
            }
            // Splitting at the quotes is a way, if a poor one, to get the text back.
            (Form::Printed, _) if is_str_method && !args.first().as_str().is_some_and(|it| it.contains('\'')) => {
                self.misuse(TensorProblem::PrintedForm, tensor, &operation, false, site);
            }
            (Form::Unwrapped, "decode") => return Value::Str(None),
            (Form::Unwrapped, _) if is_str_method => return self.bytes_method(tensor, name, args, site),
            (Form::Unwrapped | Form::Array, "astype") => {
                let dtype = super::tensorflow::dtype_named(&args.first());
                let is_number = dtype.is_some_and(|dtype| dtype != Dtype::Str);
                return if is_number { Value::Tensor(Tensor { dtype, ..tensor }) } else { Value::Unknown };
            }
            (Form::Unwrapped, "item") if tensor.dtype == Some(Dtype::Bool) => {
                return Value::Tensor(Tensor { rank: Some(0), ..tensor });
            }
            _ => {}
        }
        Value::Unknown
    }

    fn bytes_method(&mut self, tensor: Tensor, name: &str, args: &Args<'a>, site: Site<'a>) -> Value<'a> {
        if name == "encode" || args.values().any(|it| matches!(it, Value::Str(_))) {
            self.misuse(TensorProblem::BytesAsText, tensor, &format!(".{name}()"), true, site);
            return Value::Unknown;
        }
        let bytes = Value::Tensor(Tensor { dtype: Some(Dtype::Str), rank: Some(0), ..tensor });
        match name {
            "split" | "rsplit" | "splitlines" => self.heap.list(vec![bytes], true),
            "lower" | "upper" | "strip" | "lstrip" | "rstrip" | "replace" => bytes,
            _ => Value::Unknown,
        }
    }

    /// A call of Python's or of a library's that was given a tensor.
    pub fn call_with_tensors(&mut self, path: &str, args: &Args<'a>, site: Site<'a>) -> Option<Value<'a>> {
        let tensor = args.values().find_map(|it| if let Value::Tensor(tensor) = it { Some(*tensor) } else { None })?;
        let (operation, first) = (format!("{path}()"), args.first());
        let has_text = args.positional.iter().any(|it| matches!(it, Value::Str(_)));
        match path {
            "str" if args.positional.len() == 1 && tensor.is_tensorflows() => {
                return Some(Value::Tensor(Tensor { form: Form::Printed, ..tensor }));
            }
            "str" if args.positional.len() > 1 => self.use_as_python(tensor, &operation, site),
            "bool" if tensor.form != Form::Symbolic => {
                return Some(Value::Tensor(Tensor { form: Form::Unwrapped, dtype: Some(Dtype::Bool), rank: Some(0) }));
            }
            "int" | "float" if tensor.form == Form::Printed => {
                self.misuse(TensorProblem::PrintedForm, tensor, &operation, true, site)
            }
            "len" if tensor.rank == Some(0) => self.use_as_python(tensor, &operation, site),
            "numpy.array" | "numpy.asarray" if tensor.form != Form::Symbolic => {
                let dtype = args.get(1, "dtype").map_or(tensor.dtype, super::tensorflow::dtype_named);
                return Some(Value::Tensor(Tensor { form: Form::Array, dtype, ..tensor }));
            }
            "os.path.join" if tensor.form == Form::Printed => return Some(Value::Tensor(tensor)),
            "os.path.join" | "os.path.basename" | "os.path.dirname" | "os.path.splitext" | "os.path.split" => {
                if tensor.form == Form::Printed {
                    return Some(Value::Unknown);
                }
                self.check_text_argument(&operation, &Value::Tensor(tensor), !has_text, site);
                let keeps_bytes = tensor.is_bytes() && !has_text && !path.contains("split");
                return Some(if keeps_bytes { Value::Tensor(tensor) } else { Value::Unknown });
            }
            _ if lists(TAKE_BYTES, path) || path.starts_with("os.path.") => {
                self.check_text_argument(&operation, &first, true, site)
            }
            _ if REGEX_FUNCTIONS.contains(&path) && tensor.form != Form::Printed => {
                self.check_text_argument(&operation, &Value::Tensor(tensor), !has_text, site);
            }
            _ if path.starts_with("cv2.") || path == "PIL.Image.fromarray" => {
                if let Value::Tensor(image) = first {
                    self.use_as_python(image, &operation, site);
                }
            }
            _ if path.starts_with("numpy.")
                && tensor.form == Form::Symbolic
                && !NUMPY_ASKS_NOTHING.contains(&last_part(path)) =>
            {
                self.use_as_python(tensor, &operation, site);
            }
            _ => {}
        }
        None
    }

    /// `tf.train.BytesList(value=...)` and its two siblings.
    pub fn check_feature(&mut self, list: &str, values: &Value<'a>, site: Site<'a>) {
        let wanted = match list {
            "BytesList" => Dtype::Str,
            "Int64List" => Dtype::Int,
            _ => Dtype::Float,
        };
        let operation = format!("tf.train.{list}");
        let items = match values {
            Value::Tensor(tensor) if tensor.form == Form::Symbolic => vec![values.clone()],
            Value::Tensor(tensor) if tensor.rank == Some(0) && tensor.is_tensorflows() => {
                return self.misuse(TensorProblem::PythonValue, *tensor, &operation, true, site);
            }
            Value::Tensor(tensor) => vec![tensor.indexed(&Value::Int(0))],
            _ => self.heap.items(values).unwrap_or_default().to_vec(),
        };
        for item in items {
            let tensor = match item {
                Value::Tensor(tensor) => tensor,
                Value::Str(_) if wanted == Dtype::Str => {
                    self.misuse(TensorProblem::TextFeature, Tensor::any(Form::Array), &operation, true, site);
                    continue;
                }
                _ => continue,
            };
            let problem = match (tensor.form, tensor.dtype) {
                (Form::Symbolic, _) => TensorProblem::PythonValue,
                (Form::Printed, _) => TensorProblem::PrintedForm,
                (Form::Eager, _) if wanted == Dtype::Str => TensorProblem::Feature,
                (_, Some(Dtype::Bool | Dtype::Float)) if wanted == Dtype::Int && tensor.form != Form::Array => {
                    TensorProblem::Feature
                }
                (Form::Eager | Form::Unwrapped, _) if tensor.rank.is_some_and(|rank| rank > 0) => {
                    TensorProblem::NestedFeature
                }
                (Form::Eager, _) if self.context.tracing.inside.is_some() => TensorProblem::NumberFeature,
                _ => continue,
            };
            self.misuse(problem, tensor, &operation, problem != TensorProblem::PrintedForm, site);
        }
    }
}
