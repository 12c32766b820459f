//! What goes wrong in an import, before it is put into words.

use std::path::PathBuf;
use std::sync::Arc;

use super::linker::Fault;
use super::modules::Module;

#[derive(Clone, Debug, PartialEq)]
pub enum Problem {
    Module(String),
    Name {
        module: String,
        name: String,
        is_attribute: bool,
    },
    /// A file that RECORD lists is gone.
    Lost(PathBuf),
    /// `entry` is the file that Python asked the loader for.
    Native {
        entry: PathBuf,
        fault: Fault,
    },
    /// This file was compiled for NumPy 1.
    Numpy(PathBuf),
    OldProtobufCode,
    Gate {
        dependency: String,
        range: String,
    },
    /// A file of the user's takes the place of a module that a library imports.
    Shadow(String),
    /// The project has this module, but in a folder that the script does not search.
    OffPath(String),
}

#[derive(Debug)]
pub struct Failure {
    pub problem: Problem,
    /// The module whose code meets the problem.
    pub within: Arc<Module>,
    /// The module that its latest import statement names.
    pub asked: String,
    /// The failures whose handlers led here. If one of them is not real, neither is this.
    pub premises: Vec<Arc<Failure>>,
}

/// An exception on its way up.
#[derive(Clone, Debug)]
pub struct Raised {
    pub exception: String,
    /// Its cause, then what would fail next once that was mended. Empty for a `raise` without a known cause.
    pub failures: Vec<Arc<Failure>>,

    /// Innermost first.
    pub trail: Vec<Frame>,
}

#[derive(Clone, Debug)]
pub struct Frame {
    pub module: Arc<Module>,
    /// A byte offset in its source.
    pub at: usize,
}

/// The end of the process, which no handler sees.
pub const SIGNAL: &str = "SIGBUS";

impl Raised {
    pub fn unexplained(exception: &str) -> Self {
        Self { exception: exception.to_owned(), failures: Vec::new(), trail: Vec::new() }
    }

    pub fn problem(&self) -> Option<&Problem> {
        self.failures.first().map(|failure| &failure.problem)
    }

    /// The top-level module whose absence this is.
    pub fn absent_package(&self) -> Option<&str> {
        match self.problem()? {
            Problem::Module(name) if !name.contains('.') => Some(name),
            _ => None,
        }
    }

    /// None if the handler names classes whose relation to this one is not known.
    pub fn is_caught_by(&self, classes: &[String]) -> Option<bool> {
        let catches = |class: &String| match class.as_str() {
            "Exception" | "BaseException" => true,
            "ImportError" => ["ImportError", "ModuleNotFoundError", "PackageNotFoundError"].contains(&&*self.exception),
            "IOError" | "EnvironmentError" | "WindowsError" | "FileNotFoundError" => self.exception == "OSError",
            class => class == self.exception,
        };
        if self.exception == SIGNAL {
            return Some(false);
        }
        let is_plain = |class: &str| PLAIN.contains(&class);
        let is_understood = is_plain(&self.exception) && classes.iter().all(|class| is_plain(class));
        (classes.is_empty() || classes.iter().any(catches)).then_some(true).or(is_understood.then_some(false))
    }
}

/// Classes of which only `ImportError` has a subclass among the rest.
const PLAIN: &[&str] = &[
    "AttributeError",
    "ImportError",
    "KeyError",
    "ModuleNotFoundError",
    "NameError",
    "OSError",
    "RuntimeError",
    "TypeError",
    "ValueError",
];
