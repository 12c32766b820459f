//! What a project says to install: requirement files, `pyproject.toml`, conda environments and Dockerfiles.

mod base;
mod conda;
mod docker;
mod kind;
mod pins;
mod planned;
mod pyproject;
mod requirements;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::model::kinds::Seen;
use crate::model::words::BaseProblem;
use crate::model::{Checked, Evidence, Facts, Location, Observation, Reading, Skipped};
use crate::resolve::release;
use crate::resolve::version::Request;
use crate::system::text;
pub use kind::{Kind, find};

/// The largest lock files, with their hashes, are a few megabytes.
const LIMIT: u64 = 16 << 20;
/// How many earlier requests for the same distribution each is compared with.
const MOST_NAMESAKES: usize = 64;

pub fn examine(path: &Path, kind: Kind, facts: &Facts) -> Result<Reading> {
    let source = Source::read(path)?;
    let mut reading = Reading::default();
    let environments = match kind {
        Kind::Requirements | Kind::Constraints => vec![requirements::read(path, &source, kind, facts, &mut reading)],
        Kind::Pyproject => pyproject::read(&source, &mut reading)?,
        Kind::Conda => vec![conda::read(&source, &mut reading)?],
        Kind::Dockerfile => docker::read(&source, &mut reading)?,
    };
    for environment in &environments {
        let mut seen = pins::contradictions(environment);
        let environment = &environment.narrowed(kind);
        seen.extend(pins::judge(environment, facts, &mut reading.skipped));
        let of_base = base::judge(environment, facts);
        let blames_driver =
            of_base.iter().any(|it| matches!(&it.seen, Seen::BadBase(it) if it.problem == BaseProblem::Driver));
        let of_builds = planned::judge(environment, facts);
        seen.extend(of_base);
        seen.extend(of_builds.into_iter().filter(|it| !(blames_driver && matches!(it.seen, Seen::DriverTooOld(_)))));
        // Stages and groups repeat what they are built on.
        for observation in seen {
            if !reading.observations.iter().any(|it| it.seen == observation.seen && it.location == observation.location)
            {
                reading.observations.push(observation);
            }
        }
    }
    reading.skipped.dedup();
    let mut names: Vec<_> = environments.iter().flat_map(|it| &it.pins).map(|pin| &pin.request.name).collect();
    names.sort();
    names.dedup();
    let mut summary = format!("{} requirement{}", names.len(), if names.len() == 1 { "" } else { "s" });
    summary.extend(environments.last().and_then(|it| it.base.as_ref()).map(|base| format!(", on {}", base.name)));
    reading.checked.push(Checked { what: source.name, summary });
    Ok(reading)
}

struct Source {
    name: String,
    folder: PathBuf,
    text: String,
}

impl Source {
    fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let text = text::read(path, LIMIT).with_context(|| format!("cannot read {name}"))?;
        ensure!(!text.contains('\0'), "{name} is not text; check the path, or save it as UTF-8");
        Ok(Self { name, folder: path.parent().unwrap_or(Path::new("")).to_owned(), text })
    }

    fn place(&self, line: usize, text: &str) -> Place {
        Place { file: self.name.clone(), line: line as u64 + 1, text: text.trim().to_owned() }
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
struct Place {
    file: String,
    line: u64,
    text: String,
}

impl Place {
    fn evidence(&self) -> Evidence {
        Evidence::new(&self.file, &self.text).at_line(self.line)
    }

    fn location(&self) -> Location {
        Location { file: Some(self.file.clone()), line: Some(self.line), ..Location::default() }
    }

    fn observe(&self, seen: impl Into<Seen>) -> Observation {
        Observation::new(seen).with_evidence(self.evidence()).at(self.location())
    }

    fn skipped(&self, why: impl Into<String>) -> Skipped {
        Skipped::new(format!("{}:{}", self.file, self.line), why)
    }
}

/// What gets installed together: one file, one stage of an image, or one group of a project.
#[derive(Clone, Debug, Default)]
struct Environment {
    pins: Vec<Pin>,
    python: Option<Pin>,
    base: Option<Base>,
    /// Whether it is for a Linux image, and not for this machine's Python.
    is_image: bool,
    /// The minor version of the oldest Python 3 that an image may be using, for when `python` is unknown.
    oldest_python: Option<u64>,
    /// Whether more is installed than `pins` shows, so that nothing follows from what is not there.
    is_partial: bool,
    /// The commands that call nvcc, each with what it builds.
    compiles: Vec<(String, Place)>,
    /// The commands that install NVIDIA's driver.
    drivers: Vec<(String, Place)>,
}

impl Environment {
    /// Adds what a later install asks for. It leaves in place what already satisfies it.
    fn replace_pins(&mut self, mut later: Vec<Pin>) {
        let is_same = |one: &Pin, other: &Pin| one.request.name == other.request.name;
        later.retain(|new| {
            !self
                .pins
                .iter()
                .any(|old| is_same(old, new) && old.request.meets(&new.request) && new.request.pinned().is_none())
        });
        // torch's companions bring the torch that they need.
        let moves = |old: &Pin, new: &Pin| {
            old.request.name == "torch" && release::is_companion(&new.request.name) && old.against(new).is_some()
        };
        self.pins.retain(|old| !later.iter().any(|new| is_same(old, new) || moves(old, new)));
        self.pins.extend(later);
    }

    /// What would be installed. A bare `torch` beside `torch==2.4.1` does not bring the newest.
    fn narrowed(&self, kind: Kind) -> Self {
        let mut all = if kind == Kind::Constraints { Vec::new() } else { self.pins.clone() };
        all.sort_by_cached_key(|it| (it.request.name.clone(), it.request.pinned().is_none(), !it.request.is_limited()));
        let mut pins = Vec::<Pin>::new();
        for pin in all {
            let mut namesakes =
                pins.iter_mut().rev().take(MOST_NAMESAKES).take_while(|it| it.request.name == pin.request.name);
            match namesakes.find(|it| it.shares_marker(&pin) && it.request.meets(&pin.request)) {
                Some(stricter) => stricter.request.narrow(&pin.request),
                None => pins.push(pin),
            }
        }
        Self { pins, ..self.clone() }
    }
}

#[derive(Clone, Debug)]
struct Pin {
    request: Request,
    place: Place,
    origin: Origin,
}

/// Where a requirement is taken from.
#[derive(Clone, Debug, Default)]
struct Origin {
    /// The folder of PyTorch's index that is named, such as `cu121`.
    torch_index: Option<String>,
    /// Whether that replaces PyPI.
    is_only: bool,
    /// Whether another index or folder is named, whose contents are unknown.
    is_unknown: bool,
    /// Whether conda or an image supplies it, so that PyPI's wheels say nothing of it.
    is_prebuilt: bool,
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
struct Base {
    name: String,
    place: Place,
    cuda: Option<String>,
    /// The major version, or 0 if it has none; unknown where the name does not tell.
    cudnn: Option<u64>,
    has_nvcc: bool,
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const SEEDS: [(Kind, &str); 4] = [
        (Kind::Requirements, include_str!("../../../fixtures/manifests/requirements.txt")),
        (Kind::Pyproject, include_str!("../../../fixtures/manifests/pyproject.toml")),
        (Kind::Conda, include_str!("../../../fixtures/manifests/environment.yml")),
        (Kind::Dockerfile, include_str!("../../../fixtures/manifests/Dockerfile")),
    ];

    proptest! {
        #[test]
        fn damaged_files_give_findings_that_point_into_them(
            seed in 0..SEEDS.len(),
            edits in prop::collection::vec((any::<prop::sample::Index>(), 0..9usize, "[-=<>~^+*.,;\\[\\]{}$\"'\\\\ \n0-9é]{0,3}|9{25}"), 1..6),
        ) {
            let (kind, text) = SEEDS[seed];
            let mut text: Vec<char> = text.chars().collect();
            for (at, removed, inserted) in edits {
                let at = at.index(text.len());
                text.splice(at..text.len().min(at + removed), inserted.chars());
            }
            let folder = tempfile::tempdir().unwrap();
            let (path, text) = (folder.path().join("file"), String::from_iter(text));
            std::fs::write(&path, &text).unwrap();
            for observation in examine(&path, kind, &Facts::default()).into_iter().flat_map(|it| it.observations) {
                prop_assert!(observation.location.unwrap().line.unwrap() <= text.lines().count() as u64);
            }
        }
    }
}
