//! Where tensors come from, and which functions TensorFlow traces or calls back.

use super::heap::Shape;
use super::library::last_part;
use super::machine::{Context, Machine};
use super::tensors::{Form, Tensor};
use super::value::{Args, Site, Value};
use crate::model::words::{Dtype, TensorProblem, Tracer};

/// The path of any dataset. Its one item stands for an element.
pub const DATASET: &str = "tensorflow.data.Dataset";
/// Functions of `tf` whose result is no single tensor.
const NOT_TENSORS: &str = "print get_static_value executing_eagerly device name_scope init_scope control_dependencies \
                           get_logger make_ndarray make_tensor_proto as_dtype custom_gradient cond while_loop case \
                           map_fn scan unique top_k moments gradients meshgrid placeholder";
const OPERATION_MODULES: &[&str] =
    &["", "math", "strings", "image", "io", "random", "linalg", "nn", "signal", "sparse"];

#[derive(Clone, Copy, Default)]
pub struct Tracing<'a> {
    /// The call of TensorFlow's that runs the present code, and where it was made.
    pub inside: Option<Tracer>,
    pub site: Option<Site<'a>>,
    pub is_graph: bool,
}

/// Whether the object is a function that TensorFlow has wrapped, or a decorator that wraps one.
pub fn is_wrapper(path: &str) -> bool {
    matches!(path, "tensorflow.function" | "tensorflow.py_function" | "tensorflow.numpy_function")
}

pub fn dtype_named(value: &Value) -> Option<Dtype> {
    let name = last_part(value.as_name().or(value.as_str())?);
    let kinds = [
        ("str", Dtype::Str),
        ("bool", Dtype::Bool),
        ("int", Dtype::Int),
        ("uint", Dtype::Int),
        ("float", Dtype::Float),
    ];
    kinds.into_iter().find(|(start, _)| name.starts_with(start)).map(|(_, dtype)| dtype)
}

impl<'a> Machine<'a> {
    pub fn is_set(&self, setting: &str) -> bool {
        self.heap.get(self.process, setting).is_some_and(|value| self.truth(value) != Some(false))
    }

    fn form(&self) -> Form {
        if self.context.tracing.is_graph { Form::Symbolic } else { Form::Eager }
    }

    /// The tensor that a value would be converted to.
    fn converted(&self, value: &Value<'a>, form: Form) -> Tensor {
        let scalar = |dtype| Tensor { form, dtype: Some(dtype), rank: Some(0) };
        let (mut value, mut depth) = (value, 0);
        while let Some([first, ..]) = self.heap.items(value).filter(|_| depth < 8) {
            (value, depth) = (first, depth + 1);
        }
        let item = match value {
            Value::Tensor(tensor) => Tensor { form, ..*tensor },
            Value::Str(_) => scalar(Dtype::Str),
            Value::Bool(_) => scalar(Dtype::Bool),
            Value::Int(_) | Value::Positive => scalar(Dtype::Int),
            Value::Float => scalar(Dtype::Float),
            Value::Either(all) if all.iter().all(|it| matches!(it, Value::Bool(_))) => {
                Tensor { rank: None, ..scalar(Dtype::Bool) }
            }
            _ => Tensor::any(form),
        };
        Tensor { rank: item.rank.map(|rank| rank.saturating_add(depth)), ..item }
    }

    /// Applies `change` to each tensor of a dataset's element, which may be a tuple or a dict of them.
    fn map_structure(&mut self, element: &Value<'a>, change: &dyn Fn(Tensor) -> Tensor) -> Value<'a> {
        let mapped = self.step(|machine| match machine.heap.shape(element) {
            Some((id, shape @ (Shape::List | Shape::Dict))) if !machine.heap[id].open => {
                let mut parts = machine.heap.contents(id);
                for part in parts.positional.iter_mut().chain(parts.named.iter_mut().map(|(_, part)| part)) {
                    *part = machine.map_structure(part, change);
                }
                machine.heap.filled(shape, parts)
            }
            Some((_, Shape::List)) => Value::Tensor(change(Tensor::any(Form::Symbolic))),
            _ => Value::Tensor(change(machine.converted(element, Form::Symbolic))),
        });
        mapped.unwrap_or_default()
    }

    pub fn in_form(&mut self, element: &Value<'a>, form: Form) -> Value<'a> {
        self.map_structure(element, &|tensor| Tensor { form, ..tensor })
    }

    fn dataset(&mut self, element: Value<'a>, site: Site<'a>) -> Value<'a> {
        self.heap.foreign(DATASET, Args::of([element]), site)
    }

    /// One slice of each column. A tuple or a dict holds columns, but a list is one.
    fn slices(&mut self, data: &Value<'a>) -> Value<'a> {
        match self.heap.shape(data) {
            Some((id, shape)) if self.heap[id].is_tuple || (matches!(shape, Shape::Dict) && !self.heap[id].open) => {
                let mut columns = self.heap.contents(id);
                for column in columns.positional.iter_mut().chain(columns.named.iter_mut().map(|(_, it)| it)) {
                    *column = self.step(|it| it.slices(column)).unwrap_or_default();
                }
                self.heap.filled(shape, columns)
            }
            _ => match self.converted(data, Form::Symbolic) {
                tensor if tensor.rank == Some(0) => Value::Tensor(Tensor::any(Form::Symbolic)),
                tensor => tensor.indexed(&Value::Int(0)),
            },
        }
    }

    pub fn call_tensorflow(&mut self, path: &str, args: &Args<'a>, site: Site<'a>) -> Option<Value<'a>> {
        let scalar = |dtype| Value::Tensor(Tensor { form: Form::Symbolic, dtype: Some(dtype), rank: Some(0) });
        let anything = Value::Tensor(Tensor::any(Form::Symbolic));
        let Some(name) = path.strip_prefix("tensorflow.") else {
            let makes_dataset = path.starts_with("keras.") && path.contains("_dataset_from_");
            return if makes_dataset { Some(self.dataset(anything, site)) } else { self.call_numpy(path, args) };
        };
        let element = match name {
            "data.Dataset.from_tensor_slices" => self.slices(&args.first()),
            "data.Dataset.list_files" | "data.TextLineDataset" | "data.TFRecordDataset" => scalar(Dtype::Str),
            "data.Dataset.range" => scalar(Dtype::Int),
            "data.Dataset.zip" => {
                let parts = self.heap.exact_items(&args.first()).map_or(args.positional.clone(), <[_]>::to_vec);
                let elements = parts.iter().map(|part| self.element(part).unwrap_or(anything.clone())).collect();
                if parts.len() > 1 { self.heap.list(elements, false) } else { anything }
            }
            _ if name.starts_with("data.Dataset.") || name.contains("_dataset") => anything,
            _ => return self.call_operation(name, args, site),
        };
        Some(self.dataset(element, site))
    }

    /// Only as much of NumPy as tells the type of a dataset's column.
    fn call_numpy(&mut self, path: &str, args: &Args<'a>) -> Option<Value<'a>> {
        let array = match path.strip_prefix("numpy.")? {
            "array" | "asarray" => self.converted(&args.first(), Form::Array),
            "random.choice" => Tensor { rank: None, ..self.converted(&args.first(), Form::Array) },
            "random.randint" | "arange" => Tensor { dtype: Some(Dtype::Int), ..Tensor::any(Form::Array) },
            "random.rand" | "random.randn" | "random.random" | "random.normal" | "random.uniform" | "zeros"
            | "ones" => Tensor { dtype: Some(Dtype::Float), ..Tensor::any(Form::Array) },
            _ => return None,
        };
        let by_position = args.positional.get(1).filter(|it| it.as_name().is_some());
        let dtype = args.keyword("dtype").or(by_position).map_or(array.dtype, dtype_named);
        Some(Value::Tensor(Tensor { dtype, ..array }))
    }

    fn call_operation(&mut self, name: &str, args: &Args<'a>, site: Site<'a>) -> Option<Value<'a>> {
        let (first, form) = (args.first(), self.form());
        let given = self.converted(&first, form);
        let tensor = match name {
            "py_function" | "numpy_function" | "py_func" => {
                let (function, inputs) = (args.get(0, "func")?, args.get(1, "inp")?);
                let inputs = match inputs.id().filter(|_| self.heap.items(inputs).is_some()) {
                    Some(list) => self.heap.contents(list),
                    None => Args { rest: Some(Value::Unknown), ..Args::default() },
                };
                return Some(self.call_back(name == "py_function", function, inputs, &args.value(2, "Tout"), site));
            }
            "train.BytesList" | "train.Int64List" | "train.FloatList" => {
                self.check_feature(last_part(name), &args.value(0, "value"), site);
                return None;
            }
            "is_tensor" => return Some(Value::known(self.is_tensor(&first))),
            "executing_eagerly" => return Some(Value::Bool(form == Form::Eager)),
            "config.run_functions_eagerly" | "config.experimental_run_functions_eagerly" => {
                return self.turn("eager-functions", first);
            }
            "data.enable_debug_mode" => return self.turn("eager-datasets", Value::Bool(true)),
            _ if name.ends_with("enable_numpy_behavior") => return self.turn("numpy-behaviour", Value::Bool(true)),
            "io.parse_single_example" | "io.parse_example" => return Some(self.parsed(&args.value(1, "features"))),
            "constant" | "convert_to_tensor" | "identity" | "cast" => {
                Tensor { dtype: args.get(1, "dtype").map_or(given.dtype, dtype_named), ..given }
            }
            "reshape" | "ensure_shape" => {
                let rank = self.heap.exact_items(&args.value(1, "shape")).map(|sizes| sizes.len() as u8);
                Tensor { rank, ..given }
            }
            "io.read_file"
            | "io.serialize_tensor"
            | "io.encode_jpeg"
            | "io.encode_png"
            | "image.encode_jpeg"
            | "image.encode_png" => Tensor { form, dtype: Some(Dtype::Str), rank: Some(0) },
            "strings.split" | "strings.join" => Tensor { dtype: Some(Dtype::Str), ..Tensor::any(form) },
            "strings.lower" | "strings.strip" | "strings.regex_replace" => Tensor { dtype: Some(Dtype::Str), ..given },
            "equal" | "not_equal" | "greater" | "less" | "strings.regex_full_match" => {
                Tensor { dtype: Some(Dtype::Bool), ..Tensor::any(form) }
            }
            _ => {
                let (module, function) = name.rsplit_once('.').unwrap_or(("", name));
                let is_operation = OPERATION_MODULES.contains(&module)
                    && function.starts_with(char::is_lowercase)
                    && !matches!(function, "function" | "split" | "unstack" | "decode_csv")
                    && !NOT_TENSORS.split(' ').any(|it| it == function);
                is_operation.then(|| Tensor::any(form))?
            }
        };
        Some(Value::Tensor(tensor))
    }

    fn turn(&mut self, setting: &str, value: Value<'a>) -> Option<Value<'a>> {
        self.heap.set(self.process, setting, value);
        Some(Value::None)
    }

    fn is_tensor(&self, value: &Value<'a>) -> Option<bool> {
        match value {
            Value::Tensor(tensor) => Some(tensor.is_tensorflows()),
            Value::Str(_) | Value::Int(_) | Value::Bool(_) | Value::Float | Value::None => Some(false),
            _ => None,
        }
    }

    /// The dict of tensors that a description of features gives.
    fn parsed(&mut self, features: &Value<'a>) -> Value<'a> {
        let mut features = self.entries(features);
        if features.named.is_empty() {
            return Value::Tensor(Tensor::any(self.form()));
        }
        for (_, feature) in &mut features.named {
            *feature = Value::Tensor(Tensor {
                dtype: dtype_named(&self.argument(feature, 1, "dtype")),
                ..Tensor::any(self.form())
            });
        }
        self.heap.filled(Shape::Dict, features)
    }

    fn run_inside(&mut self, tracing: Tracing<'a>, function: &Value<'a>, args: Args<'a>, site: Site<'a>) -> Value<'a> {
        let context = Context { tracing, shielded: false, conditional: false, ..self.context };
        self.within(context, |it| it.call(function, args, site))
    }

    fn trace(&mut self, inside: Tracer, function: &Value<'a>, args: Args<'a>, site: Site<'a>) -> Value<'a> {
        self.run_inside(Tracing { inside: Some(inside), site: Some(site), is_graph: true }, function, args, site)
    }

    /// `py_function` passes eager tensors, and `numpy_function` what is inside them.
    fn call_back(
        &mut self,
        is_eager: bool,
        function: &Value<'a>,
        mut inputs: Args<'a>,
        types: &Value<'a>,
        site: Site<'a>,
    ) -> Value<'a> {
        let (inside, form) =
            if is_eager { (Tracer::PyFunction, Form::Eager) } else { (Tracer::NumpyFunction, Form::Unwrapped) };
        for input in inputs.positional.iter_mut().chain(&mut inputs.rest) {
            *input = Value::Tensor(self.converted(input, form));
        }
        self.run_inside(Tracing { inside: Some(inside), site: Some(site), is_graph: false }, function, inputs, site);
        let form = self.form();
        let output = |dtype: &Value<'a>| Value::Tensor(Tensor { dtype: dtype_named(dtype), ..Tensor::any(form) });
        match self.heap.exact_items(types).map(|types| types.iter().map(output).collect()) {
            Some(outputs) => self.heap.list(outputs, false),
            None => output(types),
        }
    }

    /// Calls the result of `tf.function(...)`, or of `tf.py_function(Tout=...)` used as a decorator.
    pub fn call_wrapper(&mut self, path: &str, made_with: &Args<'a>, mut args: Args<'a>, site: Site<'a>) -> Value<'a> {
        let Some(function) = made_with.get(0, "func") else {
            return self.heap.foreign(path, made_with.clone().after(args.first()), site);
        };
        // A method's `self` is passed as it is.
        if path != "tensorflow.function" {
            let receiver = args.positional.first().filter(|it| self.class_of(it).is_some()).cloned();
            let (function, args) = match receiver {
                Some(it) => {
                    (self.heap.foreign("functools.partial", Args::of([function.clone(), it]), site), args.skip(1))
                }
                None => (function.clone(), args),
            };
            return self.call_back(path.ends_with(".py_function"), &function, args, &made_with.value(2, "Tout"), site);
        }
        if self.is_set("eager-functions") && !self.context.tracing.is_graph {
            return self.call(function, args, site);
        }
        for argument in args.positional.iter_mut().chain(args.named.iter_mut().map(|(_, it)| it)) {
            if let Value::Tensor(tensor) = argument {
                // A NumPy scalar becomes a tensor too, but bytes stay as they are.
                let stays = tensor.form == Form::Printed
                    || (tensor.form == Form::Unwrapped && tensor.rank.is_none_or(|it| it == 0));
                *argument =
                    if stays { Value::Unknown } else { Value::Tensor(Tensor { form: Form::Symbolic, ..*tensor }) };
            }
        }
        match self.trace(Tracer::Function, function, args, site) {
            Value::Tensor(tensor) => Value::Tensor(Tensor { form: self.form(), ..tensor }),
            _ => Value::Unknown,
        }
    }

    fn element(&self, dataset: &Value<'a>) -> Option<Value<'a>> {
        (self.heap.path(dataset) == Some(DATASET)).then(|| self.argument(dataset, 0, ""))
    }

    pub fn tensorflow_method(
        &mut self,
        receiver: &Value<'a>,
        name: &str,
        args: &Args<'a>,
        site: Site<'a>,
    ) -> Option<Value<'a>> {
        let part = self.foreign_part(receiver);
        let path = self.heap.path(&part).unwrap_or_default();
        let is_keras = path.starts_with("tensorflow.keras.");
        let is_dataset = args.keyword("num_parallel_calls").is_some() || path == "tensorflow_datasets.load";
        match (self.element(receiver), name) {
            (Some(element), _) => return Some(self.dataset_method(element, name, args, site)),
            (None, _) if is_dataset => {
                return Some(self.dataset_method(Value::Tensor(Tensor::any(Form::Symbolic)), name, args, site));
            }
            (None, "numpy") if self.context.tracing.is_graph && !self.context.conditional => {
                self.misuse(TensorProblem::NoNumpy, Tensor::any(Form::Symbolic), ".numpy()", false, site);
            }
            (None, "astype") if dtype_named(&args.first()) == Some(Dtype::Bool) => {
                return Some(Value::Tensor(Tensor { dtype: Some(Dtype::Bool), ..Tensor::any(Form::Array) }));
            }
            (None, "choice") if path.starts_with("numpy.random.") => {
                return self.call_numpy("numpy.random.choice", args);
            }
            (None, "compile") if is_keras => {
                let is_eager = args.keyword("run_eagerly").is_some_and(|it| self.truth(it) != Some(false));
                let metrics = self.heap.items(&args.value(usize::MAX, "metrics")).unwrap_or_default().to_vec();
                self.heap.set(part.id()?, "is-traced", Value::Bool(!is_eager));
                self.heap[part.id()?].items = [vec![args.value(1, "loss")], metrics].concat();
            }
            (None, "fit" | "evaluate") if is_keras => self.trace_model(receiver, &part, site),
            // It may be a dataset of TensorFlow's, so that a `py_function` in the function is worth seeing.
            (None, "map") if *receiver == Value::Unknown && args.keyword("num_proc").is_none() => {
                let unknown = Args { rest: Some(Value::Unknown), ..Args::default() };
                self.call(&args.first(), unknown, site);
            }
            _ => return None,
        }
        // `fit` may have been given a loader of PyTorch's as well.
        (name != "fit").then_some(Value::Unknown)
    }

    /// Keras traces the loss, the metrics and a subclass's `call`, unless told to run eagerly.
    fn trace_model(&mut self, model: &Value<'a>, part: &Value<'a>, site: Site<'a>) {
        let Some(id) = part.id().filter(|&id| self.heap.get(id, "is-traced") == Some(&Value::Bool(true))) else {
            return;
        };
        let anything = Value::Tensor(Tensor::any(Form::Symbolic));
        if !self.is_set("eager-functions") {
            for function in self.heap[id].items.clone().iter().filter(|it| matches!(it, Value::Function(_))) {
                self.trace(Tracer::ModelFit, function, Args::of([anything.clone(), anything.clone()]), site);
            }
            if let call @ Value::Method(..) = self.attribute(model, "call", site) {
                self.trace(Tracer::ModelFit, &call, Args::of([anything]), site);
            }
        }
    }

    fn dataset_method(&mut self, element: Value<'a>, name: &str, args: &Args<'a>, site: Site<'a>) -> Value<'a> {
        let anything = Value::Tensor(Tensor::any(Form::Symbolic));
        let element = match name {
            "map" | "filter" | "flat_map" | "interleave" | "take_while" => {
                let is_eager = self.is_set("eager-datasets");
                let element_given = self.in_form(&element, if is_eager { Form::Eager } else { Form::Symbolic });
                let arguments = match (self.heap.exact_items(&element_given), &element_given) {
                    (Some(parts), _) => Args::of(parts.to_vec()),
                    (_, Value::Tensor(Tensor { dtype: None, .. })) => {
                        Args { rest: Some(element_given.clone()), ..Args::of([element_given.clone()]) }
                    }
                    _ => Args::of([element_given]),
                };
                let function = args.keyword("map_func").or(args.keyword("predicate")).cloned().unwrap_or(args.first());
                let result = if is_eager {
                    self.call(&function, arguments, site)
                } else {
                    self.trace(Tracer::DatasetMap, &function, arguments, site)
                };
                match name {
                    "map" => self.in_form(&result, Form::Symbolic),
                    "flat_map" | "interleave" => self.element(&result).unwrap_or(anything),
                    _ => element,
                }
            }
            "batch" | "padded_batch" => {
                self.map_structure(&element, &|it| Tensor { rank: it.rank.map(|rank| rank.saturating_add(1)), ..it })
            }
            "unbatch" => {
                self.map_structure(&element, &|it| Tensor { rank: it.rank.and_then(|rank| rank.checked_sub(1)), ..it })
            }
            "shuffle" | "repeat" | "take" | "skip" | "cache" | "prefetch" | "shard" | "with_options"
            | "concatenate" => element,
            "enumerate" => self.heap.list(vec![anything, element], false),
            "apply" | "ignore_errors" | "rebatch" => anything,
            "as_numpy_iterator" => {
                let item = self.in_form(&element, Form::Unwrapped);
                return self.heap.list(vec![item], true);
            }
            _ => return Value::Unknown,
        };
        self.dataset(element, site)
    }
}
