//! What a project says to install: requirement files, `pyproject.toml`, conda environments and Dockerfiles.

mod conda;
mod docker;
mod kind;
pub mod project;
mod pyproject;
mod requirements;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::model::kinds::Seen;
use crate::model::{Checked, Evidence, Facts, Location, Observation, Reading, Skipped, Span};
use crate::python::frameworks;
use crate::python::requirement::Request;
use crate::system::table::Tables;
use crate::system::{Caller, text};
pub use kind::{Kind, find};

/// The largest lock files, with their hashes, are a few megabytes.
const LIMIT: u64 = 16 << 20;

/// Where paths start, and what files cannot tell.
#[derive(Clone, Copy)]
pub struct Knowledge<'a> {
    pub caller: &'a Caller,
    /// For `installer-options` and `cuda-extensions`.
    pub tables: &'a Tables,
    /// Whether a framework, the first, rules out a companion.
    pub clash: &'a dyn Fn(&Pin, &Pin) -> bool,
}

/// What the file installs, and the lines that its installer would refuse.
pub fn read(path: &Path, kind: Kind, facts: &Facts, knowledge: Knowledge) -> Result<(Vec<Environment>, Reading)> {
    let source = Source::read(path, knowledge.caller)?;
    let mut reading = Reading::default();
    let environments = match kind {
        Kind::Requirements | Kind::Constraints => {
            vec![requirements::read(path, &source, kind, facts, knowledge, &mut reading)]
        }
        Kind::Pyproject => pyproject::read(&source, knowledge, &mut reading)?,
        Kind::Conda => vec![conda::read(&source, knowledge, &mut reading)?],
        Kind::Dockerfile => docker::read(&source, knowledge, &mut reading)?,
    };
    let mut names: Vec<_> = environments.iter().flat_map(|it| &it.pins).map(|pin| &pin.request.name).collect();
    names.sort();
    names.dedup();
    let mut summary = format!("{} requirement{}", names.len(), if names.len() == 1 { "" } else { "s" });
    summary.extend(environments.last().and_then(|it| it.base.as_ref()).map(|base| format!(", on {}", base.name)));
    reading.checked.push(Checked { what: source.name, summary });
    Ok((environments, reading))
}

struct Source {
    name: String,
    folder: PathBuf,
    text: String,
}

impl Source {
    fn read(path: &Path, caller: &Caller) -> Result<Self> {
        let name = path.display().to_string();
        let text = text::read(&caller.path(path), LIMIT).with_context(|| format!("cannot read {name}"))?;
        ensure!(!text.contains('\0'), "{name} is not text; check the path, or save it as UTF-8");
        Ok(Self { name, folder: path.parent().unwrap_or(Path::new("")).to_owned(), text })
    }

    fn place(&self, line: usize, text: &str) -> Place {
        Place { file: self.name.clone(), line: line as u64 + 1, text: text.trim().to_owned(), column: None }
    }

    /// The first line from `start` on that holds `words` whole, for parsers that keep no positions.
    fn locate(&self, words: &str, start: usize) -> Place {
        let in_word = |c: char| c.is_alphanumeric() || "-_.".contains(c);
        let holds = |line: &str| {
            line.match_indices(words)
                .any(|(at, _)| !line[..at].ends_with(in_word) && !line[at + words.len()..].starts_with(in_word))
        };
        let mut lines =
            self.text.lines().enumerate().skip(start).filter(|(_, line)| !line.trim_start().starts_with('#'));
        let (line, text) = lines.find(|(_, line)| holds(line)).unwrap_or((start, words));
        self.place(line, text)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub file: String,
    pub line: u64,
    pub text: String,
    /// Where `text` starts in its line, if a requirement that starts it can be rewritten with no other change.
    column: Option<u64>,
}

impl Place {
    pub fn evidence(&self) -> Evidence {
        Evidence::new(&self.file, &self.text).at_line(self.line)
    }

    pub fn location(&self) -> Location {
        Location { file: Some(self.file.clone()), line: Some(self.line), ..Location::default() }
    }

    /// The range of `requirement`, if it is written here just so.
    pub fn span(&self, requirement: &str) -> Option<Span> {
        let column = self.column.filter(|_| self.text.starts_with(requirement))?;
        Some(Span { file: self.file.clone(), line: self.line, column, old: requirement.to_owned() })
    }

    pub fn observe(&self, seen: impl Into<Seen>) -> Observation {
        Observation::new(seen).with_evidence(self.evidence()).at(self.location())
    }

    pub fn skipped(&self, why: impl Into<String>) -> Skipped {
        Skipped::new(format!("{}:{}", self.file, self.line), why)
    }
}

/// What gets installed together: one file, one stage of an image, or one group of a project.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    pub pins: Vec<Pin>,
    pub python: Option<Pin>,
    pub base: Option<Base>,
    /// Whether it is for a Linux image, and not for this machine's Python.
    pub is_image: bool,
    /// The minor version of the oldest Python 3 that an image may be using, for when `python` is unknown.
    pub oldest_python: Option<u64>,
    /// Whether more is installed than `pins` shows, so that nothing follows from what is not there.
    pub is_partial: bool,
    /// The commands that call nvcc, each with what it builds.
    pub compiles: Vec<(String, Place)>,
    /// The commands that install NVIDIA's driver.
    pub drivers: Vec<(String, Place)>,
}

impl Environment {
    /// Adds what a later install asks for. It leaves in place what already satisfies it.
    fn replace_pins(&mut self, mut later: Vec<Pin>, knowledge: Knowledge) {
        let is_same = |one: &Pin, other: &Pin| one.request.name == other.request.name;
        later.retain(|new| {
            !self
                .pins
                .iter()
                .any(|old| is_same(old, new) && old.request.meets(&new.request) && new.request.pinned().is_none())
        });
        // torch's companions bring the torch that they need.
        let moves = |old: &Pin, new: &Pin| {
            old.request.name == "torch" && frameworks::is_companion(&new.request.name) && (knowledge.clash)(old, new)
        };
        self.pins.retain(|old| !later.iter().any(|new| is_same(old, new) || moves(old, new)));
        self.pins.extend(later);
    }
}

#[derive(Clone, Debug)]
pub struct Pin {
    pub request: Request,
    pub place: Place,
    pub origin: Origin,
}

/// Where a requirement is taken from.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    /// The folder of PyTorch's index that is named, such as `cu121`.
    pub torch_index: Option<String>,
    /// Whether that replaces PyPI.
    pub is_only: bool,
    /// Whether another index or folder is named, whose contents are unknown.
    pub is_unknown: bool,
    /// Whether conda or an image supplies it, so that PyPI's wheels say nothing of it.
    pub is_prebuilt: bool,
}

impl Origin {
    fn add_index(&mut self, address: &str, is_only: bool) {
        let last = address.trim_end_matches('/').split_once("download.pytorch.org/whl/").map(|(_, last)| last);
        let tag = last.filter(|last| !last.contains(['/', '$', '`', '{']) && !last.ends_with(".html"));
        match tag.filter(|tag| self.torch_index.as_ref().is_none_or(|earlier| earlier == tag)) {
            Some(tag) => (self.torch_index, self.is_only) = (Some(tag.to_owned()), self.is_only || is_only),
            None => self.is_unknown = true,
        }
    }
}

/// What supplies CUDA: a base image, or conda's packages.
#[derive(Clone, Debug)]
pub struct Base {
    pub name: String,
    pub place: Place,
    pub cuda: Option<String>,
    /// The major version, or 0 if it has none; unknown where the name does not tell.
    pub cudnn: Option<u64>,
    pub has_nvcc: bool,
}
