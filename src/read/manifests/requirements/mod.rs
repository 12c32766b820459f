//! Requirement files and command lines, as pip or uv reads them.

mod arguments;
mod file;
mod hashes;
mod installer;
mod line;
mod pip;
mod target;
mod uv;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::{Environment, Kind, Knowledge, Origin, Pin, Place, Source};
use crate::model::kinds::versions::BadPin;
use crate::model::words::PinProblem;
use crate::model::{Facts, Reading, Seen};
use crate::python::frameworks;
use crate::python::requirement::{Parts, Request};
use hashes::Hashes;
use installer::Flag;
pub use installer::Installer;
use line::{Refusal, refuse};
use target::Target;

pub fn read(
    path: &Path,
    source: &Source,
    kind: Kind,
    facts: &Facts,
    knowledge: Knowledge,
    reading: &mut Reading,
) -> Environment {
    let mut install = PipInstall::here(Installer::of(facts), facts, knowledge, reading);
    install.add_file(path, source);
    if kind == Kind::Constraints {
        install.hashes = Hashes::default();
    }
    let Installed { pins, is_partial, .. } = install.finish();
    Environment { pins, is_partial, ..Environment::default() }
}

/// What one run of an installer is given. An index that is named anywhere in it serves all of it.
pub struct PipInstall<'a> {
    installer: Installer,
    /// Whether it would run on these very files, so that one that is absent stops it.
    is_here: bool,
    facts: &'a Facts,
    knowledge: Knowledge<'a>,
    requests: Vec<(Request, Place)>,
    constraints: Vec<(Request, Place)>,
    is_in_constraints: bool,
    installed: Installed,
    origin: Origin,
    /// The last `--index-url`, with its file.
    index: Option<(PathBuf, String)>,
    hashes: Hashes,
    /// Each file, and whether it was read as constraints.
    included: Vec<(PathBuf, bool)>,
    /// The file that is being read, after those that include it.
    open: Vec<PathBuf>,
    reading: &'a mut Reading,
}

#[derive(Default)]
pub struct Installed {
    pub pins: Vec<Pin>,
    /// Folders and addresses to build from.
    pub sources: Vec<(String, Place)>,
    /// Whether some of the list could not be read.
    pub is_partial: bool,
}

impl<'a> PipInstall<'a> {
    /// One that runs somewhere else, as in an image.
    pub fn new(installer: Installer, origin: Origin, knowledge: Knowledge<'a>, reading: &'a mut Reading) -> Self {
        static UNKNOWN: LazyLock<Facts> = LazyLock::new(Facts::default);
        Self { is_here: false, origin, ..Self::here(installer, &UNKNOWN, knowledge, reading) }
    }

    pub fn here(installer: Installer, facts: &'a Facts, knowledge: Knowledge<'a>, reading: &'a mut Reading) -> Self {
        let (requests, constraints, installed, origin, index, hashes, included, open) = Default::default();
        Self {
            installer,
            is_here: true,
            facts,
            knowledge,
            requests,
            constraints,
            is_in_constraints: false,
            installed,
            origin,
            index,
            hashes,
            included,
            open,
            reading,
        }
    }

    /// A constraint counts only for what is asked for, or is sure to come with it.
    pub fn finish(mut self) -> Installed {
        let lacking = self.hashes.first_lack(&self.installer, |name| self.facts.package(name).is_some());
        if let Some(place) = lacking.filter(|_| !self.installed.is_partial).cloned() {
            let text = line::without_comment(&place.text).split(" --hash").next().unwrap_or_default().trim().to_owned();
            self.report(Refusal { problem: PinProblem::Hash, text }, &place);
        }
        let mut asked = HashSet::from(["numpy"]);
        for name in self.requests.iter().map(|(request, _)| request.name.as_str()) {
            asked.insert(name);
            asked.extend(match frameworks::framework_of(name) {
                Some("torch") => &["torch"][..],
                Some("jax") => &["jaxlib", "scipy"],
                Some("tensorflow") => &["keras", "protobuf"],
                _ => &[],
            });
        }
        self.constraints.retain(|(request, _)| asked.contains(request.name.as_str()));
        let pin = |(request, place)| Pin { request, place, origin: self.origin.clone() };
        Installed { pins: self.requests.into_iter().chain(self.constraints).map(pin).collect(), ..self.installed }
    }

    fn add_option(&mut self, flag: Flag, value: &str, place: &Place, folder: &Path) {
        match flag.means() {
            "index" => self.origin.add_index(value, true),
            "extra-index" | "links" => self.origin.add_index(value, false),
            "backend" => self.origin.is_unknown |= !value.is_empty(),
            "requirements" => self.include(value, false, place, folder),
            "constraints" => self.include(value, true, place, folder),
            "require-hashes" => self.hashes.are_required = true,
            "no-require-hashes" => self.hashes.are_waived = true,
            _ => {}
        }
    }

    fn add_target(
        &mut self,
        text: &str,
        is_editable: bool,
        has_hash: bool,
        place: &Place,
        folder: &Path,
    ) -> Result<(), Refusal> {
        match target::parse(text, is_editable, &self.installer, self.knowledge.caller)? {
            Target::Release(request) => {
                self.hashes.add_release(&request, has_hash, self.is_in_constraints, place);
                match self.is_in_constraints {
                    true if !request.extras.is_empty() && self.installer != Installer::Uv => {
                        return refuse(PinProblem::Constraint, text);
                    }
                    true => self.constraints.push((request, place.clone())),
                    false => self.requests.push((request, place.clone())),
                }
            }
            Target::Source(source) if self.is_in_constraints => {
                let has_name = source.is_named
                    || (self.installer != Installer::Uv && (text.contains("egg=") || text.contains(".whl")));
                if is_editable || !has_name {
                    return refuse(PinProblem::Constraint, text);
                }
            }
            Target::Source(source) => {
                let is_verified = source.is_archive && (has_hash || text.contains("#sha"));
                self.hashes.add_source(has_hash, is_verified || source.is_conditional, place);
                self.installed.sources.push((text.to_owned(), place.clone()));
                if self.is_here {
                    source.check(folder, self.knowledge.caller)?;
                }
            }
            Target::Unknown(why) => {
                self.origin.is_unknown |= text.starts_with('$');
                self.pass_over(why, place);
            }
        }
        Ok(())
    }

    fn pass_over(&mut self, why: &str, place: &Place) {
        self.installed.is_partial = true;
        self.reading.skipped.push(place.skipped(why));
    }

    /// One of each sort is enough to stop the installer, and a file of another kind would give thousands.
    fn report(&mut self, Refusal { problem, text }: Refusal, place: &Place) {
        if self.reading.observations.iter().all(|it| !matches!(&it.seen, Seen::BadPin(it) if it.problem == problem)) {
            let (package, installer) = (Parts::of(&text).name.to_owned(), Some(self.installer.word()));
            let seen = BadPin { problem, package, pin: text, installer, ..BadPin::default() };
            self.reading.observations.push(place.observe(seen));
        }
    }
}
