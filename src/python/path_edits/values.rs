//! Computes the paths that code builds from `__file__` and literals, with `os.path` or `pathlib`.

use std::collections::{HashMap, HashSet};
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

use ruff_python_ast::{self as ast, Expr, InterpolatedStringElement, Operator, UnaryOp};

use crate::system::path::tidy;

/// No real path is longer, and code that doubles a string must not fill the memory.
const LONGEST: usize = 4096;
const MOST_ITEMS: usize = 64;
/// What rootutils looks for unless it is told.
const ROOT_MARKERS: [&str; 5] = [".project-root", "setup.cfg", "setup.py", ".git", "pyproject.toml"];

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// A string or a `Path`.
    Text(String),
    Int(i64),
    List(Vec<Value>),
    /// Something imported, by its full name, such as `sys.path`.
    Named(String),
    Unknown,
}

impl Value {
    fn path(path: impl AsRef<Path>) -> Self {
        Self::text(path.as_ref().to_string_lossy().into_owned())
    }

    fn text(text: String) -> Self {
        if text.len() <= LONGEST { Self::Text(text) } else { Self::Unknown }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn is(&self, name: &str) -> bool {
        matches!(self, Self::Named(own) if own == name)
    }
}

#[derive(Clone)]
pub struct Scope<'a> {
    pub names: HashMap<&'a str, Value>,
    /// The names that hold a `Path` and not a string.
    pub path_objects: HashSet<&'a str>,
    pub working_folder: PathBuf,
    pub home: Option<&'a Path>,
    /// The file that Python was started with, and the first entry of its path.
    pub script: &'a Path,
    pub first_entry: Option<PathBuf>,
}

impl Scope<'_> {
    pub fn absolute(&self, path: &str) -> PathBuf {
        tidy(&self.working_folder.join(path))
    }

    pub fn value(&self, expression: &Expr) -> Value {
        self.known(expression).unwrap_or(Value::Unknown)
    }

    /// Whether a known path is a `Path`, which Python's search passes over.
    pub fn is_path_object(&self, expression: &Expr) -> bool {
        match expression {
            Expr::Name(it) => self.path_objects.contains(it.id.as_str()),
            Expr::Attribute(it) => ["parent", "parents"].contains(&it.attr.as_str()),
            Expr::Subscript(it) => self.is_path_object(&it.value),
            Expr::BinOp(it) => it.op == Operator::Div && self.is_path_object(&it.left),
            Expr::Call(it) => match (self.value(&it.func), it.func.as_attribute_expr()) {
                (Value::Named(function), _) => function.starts_with("pathlib."),
                (_, Some(method)) => {
                    !["as_posix", "__str__"].contains(&method.attr.as_str()) && self.is_path_object(&method.value)
                }
                _ => false,
            },
            _ => false,
        }
    }

    fn text(&self, expression: &Expr) -> Option<String> {
        self.value(expression).as_str().map(str::to_owned)
    }

    fn known(&self, expression: &Expr) -> Option<Value> {
        Some(match expression {
            Expr::StringLiteral(it) => Value::text(it.value.to_string()),
            Expr::NumberLiteral(it) => Value::Int(it.value.as_int()?.as_i64()?),
            Expr::BooleanLiteral(it) => Value::Int(it.value.into()),
            Expr::UnaryOp(it) if it.op == UnaryOp::USub => match self.value(&it.operand) {
                Value::Int(number) => Value::Int(-number),
                _ => return None,
            },
            Expr::FString(it) if it.value.literals().next().is_none() => {
                let parts = it.value.elements().map(|element| match element {
                    InterpolatedStringElement::Literal(literal) => Some(literal.value.to_string()),
                    InterpolatedStringElement::Interpolation(field) => self.text(&field.expression),
                });
                Value::text(parts.collect::<Option<String>>()?)
            }
            Expr::Name(it) => self.names.get(it.id.as_str()).cloned().unwrap_or(Value::Named(it.id.to_string())),
            Expr::List(ast::ExprList { elts, .. }) | Expr::Tuple(ast::ExprTuple { elts, .. }) => {
                list(elts.iter().map(|item| self.value(item)).collect())
            }
            Expr::Starred(it) => Some(self.value(&it.value)).filter(|value| value.is("sys.path"))?,
            Expr::BinOp(it) => combine(self.value(&it.left), it.op, self.value(&it.right))?,
            Expr::Attribute(it) => attribute(self.value(&it.value), &it.attr)?,
            Expr::Subscript(it) => match (self.value(&it.value), self.value(&it.slice)) {
                (list, Value::Int(0)) if list.is("sys.path") => Value::path(self.first_entry.as_ref()?),
                (list, Value::Int(0)) if list.is("sys.argv") => Value::path(self.script),
                (Value::List(items), Value::Int(index)) => items.get(usize::try_from(index).ok()?)?.clone(),
                _ => return None,
            },
            Expr::Call(it) => self.call(it)?,
            _ => return None,
        })
    }

    fn call(&self, call: &ast::ExprCall) -> Option<Value> {
        // A method of a path is treated as the function of its name, with the path first.
        let (function, receiver) = match call.func.as_attribute_expr().map(|it| (self.value(&it.value), &it.attr)) {
            Some((Value::Text(path), method)) => (format!("Path.{method}"), Some(path)),
            Some((Value::Named(module), name)) => (format!("{module}.{name}"), None),
            Some(_) => return None,
            None => match self.value(&call.func) {
                Value::Named(function) => (function, None),
                _ => return None,
            },
        };
        let function = function.trim_start_matches("pathlib.").replace("pyrootutils", "rootutils");
        match function.as_str() {
            "rootutils.find_root" | "rootutils.setup_root" => return self.find_root(call, None),
            "rootutils.autosetup" => return self.find_root(call, Some(self.script)),
            "inspect.getfile" | "inspect.getsourcefile" if call.arguments.args.first()?.is_call_expr() => {
                return self.names.get("__file__").cloned();
            }
            _ => {}
        }
        let arguments = receiver.into_iter().map(Some).chain(call.arguments.args.iter().map(|it| self.text(it)));
        let arguments: Vec<String> = arguments.collect::<Option<_>>()?;
        Some(match (function.as_str(), &arguments[..]) {
            ("os.getcwd" | "Path.cwd", []) => Value::path(&self.working_folder),
            ("Path.home", []) => Value::path(self.home?),
            ("str" | "os.fspath" | "Path.as_posix" | "Path.__str__", [path]) => Value::Text(path.clone()),
            ("os.path.join" | "Path" | "PurePath" | "Path.joinpath", parts) => Value::path(PathBuf::from_iter(parts)),
            ("os.path.abspath" | "os.path.normpath" | "Path.absolute", [path]) => Value::path(self.absolute(path)),
            // A relative path means the same as long as the working folder stays.
            ("os.path.relpath", [path]) => Value::path(self.absolute(path)),
            ("os.path.realpath" | "Path.resolve", [path]) => Value::path(self.resolved(path)),
            ("os.path.expanduser" | "Path.expanduser", [path]) => match path.strip_prefix("~/") {
                Some(rest) => Value::path(self.home?.join(rest)),
                None => Value::Text(path.clone()),
            },
            ("os.path.dirname", [path]) => Value::Text(dirname(path).to_owned()),
            ("os.path.split", [path]) => Value::List(vec![Value::Text(dirname(path).to_owned()), Value::Unknown]),
            ("Path.with_name", [path, name]) => Value::path(Path::new(path).with_file_name(name)),
            ("Path.format", [template, part]) if template.matches('{').count() == 1 && template.contains("{}") => {
                Value::text(template.replace("{}", part))
            }
            _ => return None,
        })
    }

    /// Through links only where that leads elsewhere than the working folder's own links do.
    fn resolved(&self, path: &str) -> PathBuf {
        let path = self.absolute(path);
        let has_link = path.ancestors().any(|part| part.is_symlink() && !self.working_folder.starts_with(part));
        has_link.then(|| path.canonicalize().ok()).flatten().unwrap_or(path)
    }

    /// `script` is given for `autosetup`, which starts there and takes the marker first.
    fn find_root(&self, call: &ast::ExprCall, script: Option<&Path>) -> Option<Value> {
        let argument = |name, position| call.arguments.find_argument_value(name, position).map(|it| self.value(it));
        let start = match script {
            Some(script) => script.to_owned(),
            None => self.absolute(argument("search_from", 0).unwrap_or(Value::path(".")).as_str()?),
        };
        let markers = match argument("indicator", usize::from(script.is_none())) {
            None if script.is_some() => vec![Value::path(ROOT_MARKERS[0])],
            None => ROOT_MARKERS.map(Value::path).into(),
            Some(Value::List(markers)) => markers,
            Some(marker) => vec![marker],
        };
        let markers: Vec<_> = markers.iter().map(Value::as_str).collect::<Option<_>>()?;
        start.ancestors().find(|folder| markers.iter().any(|marker| folder.join(marker).exists())).map(Value::path)
    }
}

fn list(items: Vec<Value>) -> Value {
    let flat = |item| if matches!(item, Value::List(_)) { Value::Unknown } else { item };
    if items.len() <= MOST_ITEMS { Value::List(items.into_iter().map(flat).collect()) } else { Value::Unknown }
}

/// As `os.path.dirname`, which takes `..` for a name like any other.
fn dirname(path: &str) -> &str {
    path.rfind(std::path::is_separator).map_or("", |at| &path[..at.max(1)])
}

fn attribute(holder: Value, name: &str) -> Option<Value> {
    let parents = |path| Path::new(path).ancestors().skip(1).map(Value::path);
    Some(match (&holder, name) {
        (Value::Text(path), "parent") => parents(path).next().unwrap_or(holder.clone()),
        (Value::Text(path), "parents") => list(parents(path).collect()),
        (Value::Named(module), _) => match (module.as_str(), name) {
            ("os" | "os.path", "pardir") => Value::path(".."),
            ("os" | "os.path", "curdir") => Value::path("."),
            ("os" | "os.path", "sep") => Value::path(MAIN_SEPARATOR_STR),
            ("os", "sys") => Value::Named("sys".into()),
            _ => Value::Named(Some(format!("{module}.{name}")).filter(|it| it.len() <= LONGEST)?),
        },
        _ => return None,
    })
}

pub fn combine(left: Value, operator: Operator, right: Value) -> Option<Value> {
    // In a list, `sys.path` stands for its entries.
    let items = |value: Value| match value {
        Value::List(items) => items,
        value if value.is("sys.path") => vec![value],
        _ => vec![Value::Unknown],
    };
    Some(match (left, operator, right) {
        (Value::Text(left), Operator::Add, Value::Text(right)) => Value::text(left + &right),
        (Value::Text(left), Operator::Div, Value::Text(right)) => Value::path(Path::new(&left).join(right)),
        (Value::Text(left), Operator::Mod, Value::Text(right)) if left.contains("%s") => {
            Value::text(left.replacen("%s", &right, 1))
        }
        (left @ Value::List(_), Operator::Add, right) | (left, Operator::Add, right @ Value::List(_)) => {
            list([items(left), items(right)].concat())
        }
        _ => return None,
    })
}
