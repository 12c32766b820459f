//! What calls into libraries do. Anything that is not modelled gives an opaque object.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::heap::{Id, Shape};
use super::machine::Machine;
use super::value::{Args, Function, Site, Value};
use crate::model::facts::Os;

/// Whether a top-level name always means the library, whatever files lie beside the script.
pub fn is_modelled(top: &str) -> bool {
    #[rustfmt::skip]
    const NAMES: &[&str] = &[
        "torch", "torchvision", "tensorflow", "keras", "numpy", "multiprocessing", "concurrent", "os", "sys", "functools",
        "argparse", "threading", "pathlib", "dataclasses", "json", "typing", "collections", "itertools", "logging",
    ];
    NAMES.contains(&top)
}

pub fn last_part(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or(path)
}

impl<'a> Machine<'a> {
    /// Whether the call surely gives an object, and not perhaps `None`.
    pub fn makes_an_object(&self, path: &str) -> bool {
        last_part(path).starts_with(char::is_uppercase)
            || path == "functools.partial"
            || self.project.settings.unpicklable.contains_key(path)
    }

    pub fn library_attribute(&mut self, path: &str, name: &str, site: Site<'a>) -> Value<'a> {
        match (path, name) {
            ("os" | "os.path", "sep") => Value::Str(None),
            ("os", "name") => self.by_platform(["posix", "nt", "posix"]),
            ("sys", "platform") => self.by_platform(["linux", "win32", "darwin"]),
            ("sys", "stdout" | "stderr" | "stdin") => self.heap.foreign(&format!("sys.{name}"), Args::default(), site),
            ("typing", "TYPE_CHECKING") => Value::Bool(false),
            ("absl.flags.FLAGS", _) => self.heap.get(self.process, &format!("--{name}")).cloned().unwrap_or_default(),
            _ => Value::Name(self.project.settings.canonical(format!("{path}.{name}"))),
        }
    }

    fn by_platform(&mut self, [linux, windows, macos]: [&str; 3]) -> Value<'a> {
        self.asked_platform = true;
        Value::text(match self.platform {
            Os::Linux => linux,
            Os::Windows => windows,
            Os::Macos => macos,
        })
    }

    pub fn call_library(&mut self, path: &str, args: Args<'a>, site: Site<'a>) -> Value<'a> {
        let modelled = (self.call_with_tensors(path, &args, site))
            .or_else(|| self.call_builtin(path, &args, site))
            .or_else(|| self.call_tensorflow(path, &args, site))
            .or_else(|| self.call_multiprocessing(path, &args, site))
            .or_else(|| self.call_options(path, &args, site))
            .or_else(|| self.call_paths(path, &args, site))
            .or_else(|| self.call_standard(path, &args, site));
        modelled.unwrap_or_else(|| {
            self.hand_over_by_name(last_part(path), &args, site);
            self.heap.foreign(path, args, site)
        })
    }

    fn call_standard(&mut self, path: &str, args: &Args<'a>, site: Site<'a>) -> Option<Value<'a>> {
        let first = args.first();
        Some(match path {
            "sys.exit" | "os._exit" => Value::Never,
            "platform.system" => self.by_platform(["Linux", "Windows", "Darwin"]),
            "os.cpu_count" | "os.process_cpu_count" | "multiprocessing.cpu_count" | "psutil.cpu_count" => {
                Value::Positive
            }
            "os.getenv" | "os.environ.get" => args.value(1, "default"),
            "typing.cast" => args.value(1, "val"),
            "copy.copy" | "copy.deepcopy" | "dataclasses.replace" => match self.heap.shape(&first) {
                Some((id, shape)) => {
                    let mut contents = self.heap.contents(self.mapping(&first).unwrap_or(id));
                    contents.named.extend(args.named.iter().cloned());
                    self.heap.filled(if self.mapping(&first).is_some() { Shape::Dict } else { shape }, contents)
                }
                None => first,
            },
            "collections.OrderedDict" => self.call_builtin("dict", args, site)?,
            "functools.update_wrapper" => named_after(&first, &args.value(1, "wrapped")),
            "itertools.islice" | "itertools.cycle" => self.call_builtin("iter", args, site)?,
            "itertools.chain" => {
                let items = args.positional.iter().map(|iterable| self.iterate(iterable, site)).collect();
                self.heap.list(items, true)
            }
            "itertools.repeat" => self.heap.list(vec![first], true),
            "asyncio.run" => first,
            _ => return None,
        })
    }

    fn call_paths(&mut self, path: &str, args: &Args<'a>, site: Site<'a>) -> Option<Value<'a>> {
        let text = |path: Option<PathBuf>| Value::Str(path.map(|path| path.to_string_lossy().into()));
        Some(match path {
            "pathlib.Path" => self.make_path(&args.positional, site),
            "os.path.join" => text(self.joined(&args.positional)),
            "os.path.abspath" | "os.path.realpath" | "os.fspath" => text(self.joined(&[args.first()])),
            "os.path.dirname" => text(self.joined(&[args.first()]).and_then(|it| it.parent().map(Path::to_owned))),
            "glob.glob" | "os.listdir" => self.heap.list(vec![Value::Str(None)], true),
            "numpy.load" if self.text_of(&args.first()).is_some_and(|file| file.ends_with(".npz")) => {
                self.heap.foreign("numpy.lib.npyio.NpzFile", Args::default(), site)
            }
            _ => return None,
        })
    }

    fn joined(&self, parts: &[Value<'a>]) -> Option<PathBuf> {
        let joined: PathBuf = parts.iter().map(|part| self.text_of(part)).collect::<Option<_>>()?;
        (joined.as_os_str().len() < 4096).then_some(joined)
    }

    pub fn make_path(&mut self, parts: &[Value<'a>], site: Site<'a>) -> Value<'a> {
        parts.iter().for_each(|part| self.check_text_argument("pathlib.Path()", part, false, site));
        let text = Value::Str(self.joined(parts).map(|path| path.to_string_lossy().into()));
        self.heap.foreign("pathlib.Path", Args::of([text]), site)
    }

    pub fn call_method(&mut self, receiver: &Value<'a>, name: &str, args: Args<'a>, site: Site<'a>) -> Value<'a> {
        if let Some((dict, holder)) = self.mapping(receiver).zip(receiver.id()) {
            return self.dict_method(dict, holder, name, args, site);
        }
        match (receiver, self.heap.shape(receiver)) {
            (Value::Tensor(tensor), _) => self.tensor_method(*tensor, name, &args, site),
            (Value::Str(text), _) => self.str_method(text.as_deref(), name, &args, site),
            (_, Some((list, Shape::List))) => self.list_method(list, name, args, site),
            (Value::Super(_, instance), _) if name == "__init__" => {
                self.initialise_base(*instance, args, site);
                Value::None
            }
            (Value::Super(_, instance), _) if name == "__getstate__" => {
                self.heap.filled(Shape::Dict, Args { positional: Vec::new(), ..self.heap.contents(*instance) })
            }
            (Value::Super(_, instance), _) => self.foreign_method(&Value::Object(*instance), name, args, site),
            _ => self.foreign_method(receiver, name, args, site),
        }
    }

    /// A method of a library's object, of an instance that inherits it from one, or of something unknown.
    fn foreign_method(&mut self, receiver: &Value<'a>, name: &str, args: Args<'a>, site: Site<'a>) -> Value<'a> {
        let modelled = (self.tensorflow_method(receiver, name, &args, site))
            .or_else(|| self.worker_method(receiver, name, &args, site))
            .or_else(|| self.options_method(receiver, name, &args, site));
        if let Some(result) = modelled {
            return result;
        }
        let path = format!("{}.{name}", self.heap.path(receiver).unwrap_or_default());
        match (path.as_str(), self.heap.shape(receiver)) {
            ("pathlib.Path.resolve" | "pathlib.Path.absolute", _) => receiver.clone(),
            ("pathlib.Path.joinpath", _) => self.make_path(&args.after(receiver.clone()).positional, site),
            ("pathlib.Path.read_text", _) => receiver.clone(),
            ("open.read" | "pathlib.Path.open.read", _) => {
                // A file's text is stood for by its path, in case it is parsed as configuration.
                let path = Value::Str(self.text_of(&self.argument(receiver, 0, "file")).map(Into::into));
                self.make_path(&[path], site)
            }
            ("pathlib.Path.open", _) => self.heap.foreign(&path, Args::of([receiver.clone()]), site),
            ("h5py.File.get" | "h5py.Dataset.get", _) => self.item(receiver, &args.first(), site),
            ("kiwipiepy.Kiwi.add_user_word" | "kiwipiepy.Kiwi.load_user_dictionary", Some((id, _))) => {
                self.heap[id].shape = Shape::Foreign(path.into(), site);
                Value::Unknown
            }
            _ if self.project.settings.unpicklable.contains_key(&path) => self.heap.foreign(&path, args, site),
            _ if matches!(name, "to" | "cuda" | "cpu" | "eval" | "share_memory") => receiver.clone(),
            _ => {
                self.hand_over_by_name(name, &args, site);
                Value::Unknown
            }
        }
    }

    /// Calls an object that a library made.
    pub fn call_foreign(&mut self, id: Id, path: &str, args: Args<'a>, site: Site<'a>) -> Value<'a> {
        let made_with = self.heap.contents(id);
        match path {
            "functools.partial" => {
                let mut all = made_with.skip(1);
                all.positional.extend(args.positional);
                all.named.extend(args.named);
                self.call(&made_with.first(), Args { rest: args.rest, ..all }, site)
            }
            "functools.wraps" => named_after(&args.first(), &made_with.first()),
            "click.option" => super::options::with_click_default(&args.first(), &made_with),
            "joblib.delayed" => self.heap.foreign("functools.partial", args.after(made_with.first()), site),
            "joblib.Parallel" => self.run_parallel(&made_with, &args.first(), site),
            _ if super::tensorflow::is_wrapper(path) => self.call_wrapper(path, &made_with, args, site),
            _ => Value::Unknown,
        }
    }

    pub fn foreign_attribute(&mut self, id: Id, path: &str, name: &str, site: Site<'a>) -> Option<Value<'a>> {
        match (path, name) {
            ("multiprocessing.current_process", "name") => Some(Value::MainName("MainProcess")),
            ("pathlib.Path", "parent") => {
                let parent = self.call_library("os.path.dirname", Args::of([Value::Object(id)]), site);
                Some(self.make_path(&[parent], site))
            }
            ("pathlib.Path", "parents") => Some(self.heap.foreign("parents", Args::of([Value::Object(id)]), site)),
            ("torch.utils.data.Subset", "dataset") => Some(self.argument(&Value::Object(id), 0, name)),
            _ => self.heap.get(id, name).cloned(),
        }
    }

    pub fn foreign_item(&mut self, id: Id, path: &str, key: &Value<'a>, site: Site<'a>) -> Value<'a> {
        match (path, key) {
            // A name gives a dataset or a group, still tied to the file; an index reads an array.
            ("h5py.File", _) | ("h5py.Dataset", Value::Str(_)) => {
                self.heap.foreign("h5py.Dataset", Args::default(), site)
            }
            ("parents", Value::Int(up)) => {
                let path = self.joined(&self.heap[id].items);
                let above = path.and_then(|it| Some(it.ancestors().nth((*up as usize).checked_add(1)?)?.to_owned()));
                self.make_path(&[Value::Str(above.map(|it| it.to_string_lossy().into()))], site)
            }
            ("torch.utils.data.Subset", _) => {
                let dataset = self.argument(&Value::Object(id), 0, "dataset");
                self.step(|it| it.item(&dataset, key, site)).unwrap_or_default()
            }
            _ => Value::Unknown,
        }
    }

    pub fn foreign_next(&mut self, id: Id, path: &str, site: Site<'a>) -> Value<'a> {
        let (object, contents) = (Value::Object(id), self.heap.contents(id));
        match (path, contents.first()) {
            ("types.GeneratorType", Value::Function(function)) => {
                let args = contents.value(1, "").id().map(|id| self.heap.contents(id)).unwrap_or_default();
                self.run_function(&function, args)
            }
            ("pathlib.Path.glob" | "pathlib.Path.rglob", _) => self.make_path(&[Value::Unknown], site),
            (super::tensorflow::DATASET, element) => self.in_form(&element, super::tensors::Form::Eager),
            _ if self.is_loader(&object) => self.iterate_loader(&object, site),
            _ if path.starts_with("tqdm.") || matches!(last_part(path), "track" | "progress_bar" | "progressbar") => {
                self.iterate(&contents.value(0, "iterable"), site)
            }
            _ => Value::Unknown,
        }
    }
}

/// `functools.wraps` lets pickle find a wrapper under the name of what it wraps.
fn named_after<'a>(wrapper: &Value<'a>, wrapped: &Value<'a>) -> Value<'a> {
    match (wrapper, wrapped) {
        (Value::Function(wrapper), Value::Function(wrapped)) => {
            let (name, site, home) = (wrapped.name, wrapped.site, wrapped.home);
            Value::Function(Rc::new(Function { name, site, home, ..Function::clone(wrapper) }))
        }
        _ => Value::Unknown,
    }
}
