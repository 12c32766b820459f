//! What is known of a Python value.

use std::rc::Rc;

use ruff_python_ast::{ExprLambda, Parameters, StmtFunctionDef};
use ruff_text_size::TextRange;

use super::heap::Id;
use super::project::File;
use super::tensors::Tensor;

const MOST_ALTERNATIVES: usize = 4;

#[derive(Clone, Default, PartialEq)]
pub enum Value<'a> {
    #[default]
    Unknown,
    /// What `sys.exit()` gives.
    Never,
    None,
    Bool(bool),
    Int(i64),
    /// Some number above zero, such as `os.cpu_count()`.
    Positive,
    Float,
    Str(Option<Rc<str>>),
    /// This text in the main process and another in a worker, as `__name__` is.
    MainName(&'static str),
    /// This in the main process, and the opposite in a worker.
    Guard(bool),
    /// A command-line flag: this unless the user says otherwise.
    Switch(bool),
    Tensor(Tensor),
    Function(Rc<Function<'a>>),
    /// A function with its first argument.
    Method(Rc<Function<'a>>, Rc<Value<'a>>),
    /// What `super()` gives: the class to look past, and the instance.
    Super(Id, Id),
    /// Something outside the project, by its full name.
    Name(Rc<str>),
    /// An attribute that is looked up only when it is used.
    Member(Rc<Value<'a>>, Rc<str>),
    Object(Id),
    /// One of these, depending on something unknown.
    Either(Rc<[Value<'a>]>),
}

impl<'a> Value<'a> {
    pub fn text(text: &str) -> Self {
        Self::Str(Some(text.into()))
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Str(text) => text.as_deref(),
            Self::MainName(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_name(&self) -> Option<&str> {
        if let Self::Name(name) = self { Some(name) } else { None }
    }

    pub fn id(&self) -> Option<Id> {
        if let Self::Object(id) = self { Some(*id) } else { None }
    }

    pub fn is_positive(&self) -> bool {
        matches!(self, Self::Positive | Self::Int(1..))
    }

    pub fn known(truth: Option<bool>) -> Self {
        truth.map_or(Self::Unknown, Self::Bool)
    }

    pub fn alternatives(&self) -> &[Self] {
        if let Self::Either(all) = self { all } else { std::slice::from_ref(self) }
    }

    /// A value that stands for both.
    pub fn join(self, other: Self) -> Self {
        match (self, other) {
            (one, other) if one == other => one,
            (Self::Never, value) | (value, Self::Never) => value,
            (one, other) if one.is_positive() && other.is_positive() => Self::Positive,
            (Self::Str(_), Self::Str(_)) => Self::Str(None),
            (Self::Tensor(one), Self::Tensor(other)) if one.form == other.form => Self::Tensor(one.join(other)),
            (one, other) => {
                let mut all = one.alternatives().to_vec();
                all.extend(other.alternatives().iter().filter(|it| !one.alternatives().contains(it)).cloned());
                if all.len() > MOST_ALTERNATIVES {
                    all.retain(|it| *it != Self::Unknown);
                    all.truncate(MOST_ALTERNATIVES - 1);
                    all.push(Self::Unknown);
                }
                Self::Either(all.into())
            }
        }
    }

    pub fn join_all(values: impl IntoIterator<Item = Self>) -> Self {
        values.into_iter().reduce(Self::join).unwrap_or_default()
    }
}

/// A place in the project's code.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub file: &'a File,
    pub range: TextRange,
    pub function: Option<&'a str>,
}

impl<'a> Site<'a> {
    pub fn code(self) -> &'a str {
        self.file.source.code(self.range)
    }
}

/// Where a function or class is defined, which decides whether a worker can find it by name.
#[derive(Clone, Copy, PartialEq)]
pub enum Home {
    Module,
    Function,
    Notebook,
    Guard,
}

#[derive(Clone, Copy)]
pub enum Body<'a> {
    Def(&'a StmtFunctionDef),
    Lambda(&'a ExprLambda),
}

/// What a function becomes when it is reached through an instance.
#[derive(Clone, Copy, PartialEq)]
pub enum Binding {
    Instance,
    Static,
    Class,
    Property,
}

#[derive(Clone)]
pub struct Function<'a> {
    pub body: Body<'a>,
    /// The file that holds the body.
    pub file: &'a File,
    /// The name that pickle would look up; none for a lambda.
    pub name: Option<&'a str>,
    pub site: Site<'a>,
    pub home: Home,
    pub closure: Id,
    pub class: Option<Id>,
    pub binding: Binding,
    pub defaults: Vec<(Rc<str>, Value<'a>)>,
}

impl<'a> Function<'a> {
    pub fn parameters(&self) -> Option<&'a Parameters> {
        match self.body {
            Body::Def(def) => Some(&def.parameters),
            Body::Lambda(lambda) => lambda.parameters.as_deref(),
        }
    }
}

impl PartialEq for Function<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

#[derive(Clone, Default)]
pub struct Args<'a> {
    pub positional: Vec<Value<'a>>,
    pub named: Vec<(Rc<str>, Value<'a>)>,
    /// Stands for any further argument, where the call may hold some that are not listed.
    pub rest: Option<Value<'a>>,
}

impl<'a> Args<'a> {
    pub fn of(positional: impl IntoIterator<Item = Value<'a>>) -> Self {
        Self { positional: positional.into_iter().collect(), ..Self::default() }
    }

    pub fn keyword(&self, name: &str) -> Option<&Value<'a>> {
        self.named.iter().rfind(|(key, _)| **key == *name).map(|(_, value)| value)
    }

    pub fn get(&self, position: usize, name: &str) -> Option<&Value<'a>> {
        self.positional.get(position).or_else(|| self.keyword(name)).or(self.rest.as_ref())
    }

    pub fn value(&self, position: usize, name: &str) -> Value<'a> {
        self.get(position, name).cloned().unwrap_or_default()
    }

    pub fn first(&self) -> Value<'a> {
        self.values().next().cloned().unwrap_or_default()
    }

    pub fn values(&self) -> impl Iterator<Item = &Value<'a>> {
        self.positional.iter().chain(self.named.iter().map(|(_, value)| value))
    }

    pub fn after(mut self, first: Value<'a>) -> Self {
        self.positional.insert(0, first);
        self
    }

    pub fn skip(&self, count: usize) -> Self {
        Self { positional: self.positional.iter().skip(count).cloned().collect(), ..self.clone() }
    }
}
