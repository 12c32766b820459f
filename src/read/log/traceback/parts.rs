//! What a traceback is made of, whatever its dialect.

use std::sync::Arc;

use super::frame::{Frame, Place, Stack};
use crate::read::log::text::file_name;
use crate::read::log::text::prefix::Level;
use crate::read::log::timeline::Activity;

/// Whether a line belongs to a traceback.
#[derive(Clone, Copy, PartialEq)]
pub enum Taken {
    No,
    /// As more of an exception's message, which it may not really be.
    Perhaps,
    Yes,
}

/// What one line of a traceback is.
#[derive(Debug)]
pub enum Piece<'a> {
    Frame(Place<'a>),
    /// The source line that the last frame was running.
    Pointed {
        line: u64,
        source: &'a str,
    },
    Link(Link),
    Filler,
}

/// How an exception stands to the one printed before it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Link {
    #[default]
    First,
    /// It was raised `from` that one.
    Cause,
    /// It was raised while that one was being handled.
    Context,
    /// It is quoted in that one's message, or is a member of that group.
    Inner,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Dialect {
    #[default]
    CPython,
    IPython,
    Rich,
    Pytest,
}

#[derive(Clone, Debug, Default)]
pub struct Raised {
    pub name: Option<String>,
    /// Its lines, joined.
    pub message: String,
    /// The line that names it, or failing that its last frame's.
    pub line: u64,
    pub stack: Stack,
    pub link: Link,
    /// False if the log was cut off before its last line.
    pub is_whole: bool,
}

/// A chain of exceptions, as printed at one time by one process.
#[derive(Clone, Debug, Default)]
pub struct Traceback {
    pub chain: Vec<Raised>,
    pub dialect: Dialect,
    pub has_header: bool,
    /// Whether processes without prefixes printed into one another.
    pub is_mixed: bool,
    pub first_line: u64,
    pub rank: Option<u32>,
    pub level: Option<Level>,
    pub time: Option<u32>,
    pub before: Vec<Arc<str>>,
    /// The log's activity when the last exception was named.
    pub activity: Activity,
}

impl Traceback {
    /// The exception that was being raised, as opposed to those that led to it or that it quotes.
    pub fn outermost(&self) -> usize {
        let first_inner = self.chain.iter().position(|raised| raised.link == Link::Inner);
        first_inner.unwrap_or(self.chain.len()).saturating_sub(1)
    }

    pub fn frames(&self) -> impl DoubleEndedIterator<Item = &Frame> {
        self.chain.iter().flat_map(|raised| &raised.stack.0)
    }

    pub fn top_frame(&self) -> Option<&Frame> {
        self.chain.get(self.outermost())?.stack.0.front()
    }

    /// The name of the script that the exception ended, if it ended one.
    pub fn script(&self) -> Option<&str> {
        let frames = &self.chain.get(self.outermost())?.stack.0;
        let top =
            frames.iter().find(|frame| !frame.path.contains("runpy")).filter(|_| self.dialect == Dialect::CPython)?;
        let is_script = matches!(&*top.function, "<module>" | "") && top.is_users() && !top.is_cell();
        is_script.then(|| file_name(&top.path))
    }

    /// Whether it reached the top of the user's script, or of an installed command.
    pub fn ends_program(&self) -> bool {
        let is_command = |top: &Frame| {
            &*top.function == "_run_module_as_main" || (&*top.function == "<module>" && top.path.contains("/bin/"))
        };
        self.script().is_some() || self.top_frame().is_some_and(is_command)
    }

    /// Whether some code caught the exception and printed it, as its frames stop short of the program's top.
    pub fn is_caught(&self) -> bool {
        // Hydra trims the frames of an error that does end the program.
        let is_trimmed = self.before.last().is_some_and(|intro| intro.starts_with("Error executing job"));
        self.dialect == Dialect::CPython
            && !is_trimmed
            && self.top_frame().map_or(!self.has_header, |top| self.has_header && !top.is_entry())
    }
}
