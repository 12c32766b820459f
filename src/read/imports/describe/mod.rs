//! Turns a failure into an observation: who is involved, and the evidence.

mod absent;
mod libraries;
pub mod missing;
mod off_path;
mod shadow;

use std::path::Path;
use std::sync::Arc;

use ruff_text_size::TextSize;

use super::environment::{Environment, Zone, installed_package, slashed};
use super::failure::{Failure, Frame, Problem, Raised};
use super::integrity;
use super::knowledge::Break;
use super::modules::{Module, Modules};
use super::programs::Program;
use crate::model::kinds::Seen;
use crate::model::kinds::imports::{EnforcedPin, InstalledPackage, MissingFiles, NumpyAbi, OldProtobufCode};
use crate::model::words::NameForm;
use crate::model::{Evidence, Location, Observation};
pub use libraries::damaged_library;

/// The most modules of an import chain that are shown.
const LONGEST_CHAIN: usize = 7;

pub struct Case<'a> {
    pub modules: &'a Modules<'a>,
    pub raised: &'a Raised,
    pub failure: &'a Failure,
    pub program: &'a Program<'a>,
    pub imported: &'a [Arc<Module>],
    pub here: &'a Path,
}

impl Case<'_> {
    /// None where the files suggest that the analysis, and not the environment, is at fault.
    pub fn observe(&self) -> Option<Observation> {
        let mut observation = self.blame_file().or_else(|| self.blame_problem())?;
        if let Some(shadow) = self.blame_copy(&observation) {
            observation = Observation { evidence: observation.evidence, ..shadow };
        }
        observation.evidence.extend(self.trail());
        observation.location = self.location();
        Some(observation)
    }

    fn environment(&self) -> &Environment<'_> {
        self.modules.environment
    }

    fn blame_problem(&self) -> Option<Observation> {
        let environment = self.environment();
        let within = &self.failure.within;
        let installed = |name| environment.installed.get(name).map(installed_package);
        let before = |kind| {
            let Break { distribution, accepts, .. } = *environment.installed_break(kind)?;
            Some((installed(distribution), environment.agree(distribution, &[accepts], None)))
        };
        let import = self.import();
        Some(match &self.failure.problem {
            Problem::Module(name) => self.absent_module(name)?,
            Problem::Name { module, name, is_attribute } => {
                self.absent_name(module, name, if *is_attribute { NameForm::Attribute } else { NameForm::Name })?
            }
            Problem::Lost(file) => self.lost(file)?,
            Problem::Native { entry, fault } => self.native(entry, fault)?,
            Problem::Numpy(path) => {
                let (file, package) = (shown(environment, path), environment.installed_package(path));
                let (provider, agreement) = before(Break::NUMPY)?;
                let evidence =
                    Evidence::new(&file, "was compiled against NumPy 1, whose binary interface NumPy 2 dropped");
                Observation::new(NumpyAbi { import, file, package, provider, agreement }).with_evidence(evidence)
            }
            Problem::OldProtobufCode => {
                let (file, (provider, agreement)) = (shown(environment, within.file()), before(Break::PROTOBUF)?);
                let seen = OldProtobufCode { import, file, package: self.package(), provider, agreement };
                self.raising(seen, "TypeError: Descriptors cannot be created directly.")
            }
            Problem::Gate { dependency, range } => {
                let (package, provider) = (self.package(), installed(dependency));
                let found = provider.as_ref().map_or("none", |provider| &provider.version);
                let text = match dependency.as_str() {
                    "python" => format!("runs only on Python {range}, and this is {}", environment.python_version()),
                    _ => format!("checks for {dependency}{range} as it is imported, and finds {found}"),
                };
                let seen = EnforcedPin {
                    import,
                    module: within.name.clone(),
                    package,
                    dependency: dependency.clone(),
                    provider,
                    range: range.clone(),
                    agreement: environment.agree(dependency, &[range], None),
                };
                Observation::new(seen).with_evidence(Evidence::new(shown(environment, within.file()), text))
            }
            Problem::OffPath(name) => self.off_path(name)?,
            Problem::Shadow(_) => return None,
        })
    }

    fn lost(&self, path: &Path) -> Option<Observation> {
        let (owner, file) = (self.environment().owner(path)?, shown(self.environment(), path));
        let evidence = integrity::missing_evidence(owner, &file);
        let seen = MissingFiles { import: Some(self.import()), file, package: installed_package(owner) };
        Some(Observation::new(seen).with_evidence(evidence))
    }

    fn raising(&self, seen: impl Into<Seen>, message: &str) -> Observation {
        Observation::new(seen).with_evidence(Evidence::new("expected", message))
    }

    /// The distribution whose code meets the problem.
    fn package(&self) -> Option<InstalledPackage> {
        let within = &self.failure.within;
        matches!(within.zone, Zone::Site | Zone::Added)
            .then(|| self.environment().installed_package(within.file()))
            .flatten()
    }

    /// The modules that the failure passes through, outermost first.
    fn chain(&self) -> Vec<&str> {
        let modules = self.raised.trail.iter().rev().map(|frame| &frame.module).chain([&self.failure.within]);
        let mut names: Vec<_> = modules.map(|module| module.name.as_str()).filter(|name| *name != "__main__").collect();
        names.dedup();
        names
    }

    /// The first package on the way that is not the user's own.
    fn import(&self) -> String {
        let modules = self.raised.trail.iter().rev().map(|frame| &frame.module).chain([&self.failure.within]);
        let first = modules.into_iter().find(|module| module.zone != Zone::Project);
        match (first, &self.failure.problem) {
            (Some(module), _) => module.root.clone(),
            (None, Problem::Module(name) | Problem::Name { module: name, .. } | Problem::Shadow(name)) => name.clone(),
            (None, _) => self.failure.within.name.clone(),
        }
    }

    fn trail(&self) -> Vec<Evidence> {
        let is_statement = matches!(self.failure.problem, Problem::Module(_) | Problem::Name { .. });
        let innermost = self.raised.trail.first().filter(|frame| is_statement && frame.module.zone != Zone::Project);
        let statement = innermost.and_then(|frame| {
            let (line, code) = line_of(frame)?;
            Some(Evidence::new(shown(self.environment(), frame.module.file()), code).at_line(line))
        });
        let mut chain = self.chain();
        if chain.len() > LONGEST_CHAIN {
            chain.splice(LONGEST_CHAIN / 2..chain.len() - LONGEST_CHAIN / 2, ["..."]);
        }
        statement
            .into_iter()
            .chain((chain.len() > 1).then(|| Evidence::new("import chain", chain.join(" > "))))
            .collect()
    }

    /// The innermost place in the user's own code, short of a file that only stands in a library's way.
    fn location(&self) -> Option<Location> {
        let frame = self.raised.trail.iter().rev().take_while(|frame| frame.module.zone == Zone::Project).last()?;
        if frame.module.name == "__main__" {
            let script = self.program.script?;
            return Some(script.source.locate(&script.path.display().to_string(), TextSize::try_from(frame.at).ok()?));
        }
        let (line, code) = line_of(frame)?;
        Some(Location {
            file: Some(self.local(frame.module.file())),
            line: Some(line),
            code: Some(code),
            ..Location::default()
        })
    }

    fn local(&self, path: &Path) -> String {
        path.strip_prefix(self.here).unwrap_or(path).display().to_string()
    }
}

fn line_of(frame: &Frame) -> Option<(u64, String)> {
    let text = frame.module.text()?;
    let number = text.get(..frame.at)?.matches('\n').count();
    Some((number as u64 + 1, crate::secrets::head(text.lines().nth(number)?.trim(), 200).to_owned()))
}

/// A path from its site folder, if it is in one.
pub fn shown(environment: &Environment, path: &Path) -> String {
    let inside = environment.sites.iter().find_map(|site| path.strip_prefix(site).ok());
    inside.map_or_else(|| path.display().to_string(), slashed)
}

/// A list of paths without those that `is_dropped` picks.
fn without(list: Option<String>, is_dropped: impl Fn(&Path) -> bool) -> String {
    let kept = list.iter().flat_map(std::env::split_paths).filter(|it| !it.as_os_str().is_empty() && !is_dropped(it));
    std::env::join_paths(kept).unwrap_or_default().to_string_lossy().into_owned()
}

fn is_same_place(one: &Path, other: &Path) -> bool {
    one == other || one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}
