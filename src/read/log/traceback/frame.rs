//! Stack frames.

use std::collections::VecDeque;
use std::sync::Arc;

use super::owner::{owner_of, package_of, slashed};
use crate::model::Location;
use crate::model::kinds::log;
use crate::model::words::Owner;
use crate::read::log::text::clean::with_straight_quotes;
use crate::read::log::text::{ByHash, after, contains_any, hash, number};
use crate::secrets;

/// A frame as a dialect's parser finds it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Place<'a> {
    pub path: &'a str,
    pub cell: Option<u32>,
    pub line: Option<u64>,
    pub function: &'a str,
}

#[derive(Clone, Debug)]
pub struct Frame {
    /// As printed.
    pub path: Arc<str>,
    pub function: Arc<str>,
    pub source: Option<Arc<str>>,
    pub cell: Option<u32>,
    pub line: Option<u32>,
}

/// Shares the texts that thousands of ranks print alike.
#[derive(Clone, Default)]
pub struct Texts(ByHash<Arc<str>>);

impl Texts {
    const MOST: usize = 8192;
    const LONGEST: usize = 400;

    pub fn share(&mut self, text: &str) -> Arc<str> {
        if self.0.len() >= Self::MOST {
            self.0.clear();
        }
        let text = secrets::cut(text, Self::LONGEST);
        let shared = self.0.entry(hash(text)).or_insert_with(|| text.into());
        if **shared == *text { Arc::clone(shared) } else { text.into() }
    }
}

/// Outermost first. The middle of a very deep stack is left out.
#[derive(Clone, Debug, Default)]
pub struct Stack(pub VecDeque<Frame>);

impl Stack {
    const OUTER: usize = 16;
    const DEEPEST: usize = 64;

    pub fn push(&mut self, frame: Frame) {
        if self.0.len() == Self::DEEPEST {
            // A recursion's frames are all in one file, and need no second look.
            let is_spare = |&at: &usize| Arc::ptr_eq(&self.0[at].path, &self.0[at + 1].path) || !self.0[at].is_users();
            let spare = (Self::OUTER..Self::DEEPEST / 2).find(is_spare);
            self.0.remove(spare.unwrap_or(Self::OUTER));
        }
        self.0.push_back(frame);
    }
}

impl Frame {
    pub fn new(place: Place, texts: &mut Texts) -> Self {
        Self {
            path: texts.share(place.path),
            function: texts.share(place.function),
            source: None,
            cell: place.cell.or_else(|| cell_of(place.path)),
            line: place.line.and_then(|line| line.try_into().ok()),
        }
    }

    pub fn is_cell(&self) -> bool {
        self.cell.is_some()
            || contains_any(&self.path, &["ipykernel_", "ipython-input", ".ipynb", "<command-"])
                && !self.path.contains("launcher")
    }

    pub fn owner(&self) -> Owner {
        if self.is_cell() { Owner::User } else { owner_of(&self.path) }
    }

    /// The installed package or standard module that the frame is in.
    pub fn package(&self) -> Option<String> {
        package_of(&self.path)
    }

    /// Downloaded code counts: it is not part of any package, and the user can edit it.
    pub fn is_users(&self) -> bool {
        matches!(self.owner(), Owner::User | Owner::ModelCode)
    }

    /// As rules see it.
    pub fn observed(&self) -> log::Frame {
        log::Frame {
            file: match self.cell {
                Some(cell) if self.path.is_empty() => format!("<ipython-input-{cell}>"),
                _ => slashed(&self.path),
            },
            line: self.line,
            function: self.function.to_string(),
            source: self.source.as_deref().map(|source| with_straight_quotes(source).into_owned()),
            owner: self.owner(),
            package: self.package(),
            distribution: None,
        }
    }

    /// Whether an exception that got this far had nothing left to catch it.
    pub fn is_entry(&self) -> bool {
        matches!(
            &*self.function,
            "<module>" | "" | "_run_module_as_main" | "_bootstrap" | "_bootstrap_inner" | "__bootstrap_inner"
        ) || (&*self.function == "run_code" && self.path.ends_with("interactiveshell.py"))
    }

    pub fn location(&self) -> Location {
        let has_name = !self.function.is_empty() && !self.function.starts_with("<cell");
        Location {
            file: (self.cell.is_none() && !self.path.is_empty()).then(|| self.path.to_string()),
            cell: self.cell,
            line: self.line.map(u64::from),
            function: has_name.then(|| self.function.to_string()),
            code: self.source.as_deref().map(str::to_owned),
        }
    }
}

fn cell_of(path: &str) -> Option<u32> {
    let rest = path.strip_prefix("<ipython-input-").or_else(|| after(path, ".ipynb Cell "))?;
    number(rest)?.0.try_into().ok()
}
