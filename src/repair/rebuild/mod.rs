//! Builds the environment that a project was written for, where the present one is empty or beyond repair.

pub mod era;
pub mod pythons;
mod stock;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Result, bail};

use super::clock::while_time_lasts;
use super::environment::Environment;
use super::holds::{Holds, is_framework};
use super::probe::statements::Statement;
use super::probe::{Outcome, Probe};
use super::releases::{Pick, Releases};
use super::search::{Found, Search};
use super::uv::{self, Uv};
use crate::model::facts::normalise_name;
use crate::model::repair::Change;
use crate::python::requirement::Parts;
use crate::read::manifests::project::{Origin, Project};
use crate::system::table::Tables;
use era::Era;
use pythons::Python;
use stock::Stock;

/// Of so many Pythons around the era's, the one with wheels for the most pins is tried first.
const NEAREST: usize = 4;

pub struct Rebuild<'a> {
    pub project: &'a Project,
    pub folder: &'a Path,
    pub holds: &'a Holds,
    pub statements: &'a [Statement],
    pub probe: &'a Probe<'a>,
    pub uv: &'a Uv<'a>,
    pub tables: &'a Tables,
}

pub struct Built {
    pub python: Python,
    pub era: Era,
    /// Its changes are all that the environment holds.
    pub found: Found,
    pub notes: Vec<String>,
}

impl Rebuild<'_> {
    /// The first that works, or else the one that came furthest. None if no Python here has wheels of that time.
    pub fn run(&self, eras: &[Era], pythons: &[Python]) -> Result<Option<Built>> {
        let mut best: Option<(Built, Vec<Statement>)> = None;
        // Where the Pythons of its time are not installed, the time of the oldest that is may do.
        let oldest = pythons.first().map(|it| (pythons::in_use_from(it.minor), it.minor));
        let later = oldest.filter(|(date, _)| eras.first().is_some_and(|first| first.date < *date));
        let later = later.map(|(date, minor)| Era::new(date, format!("Python 3.{minor}, the oldest here")));
        for era in eras.iter().chain(&later) {
            self.probe.take_up(self.statements.to_vec());
            let built = self.for_era(era, pythons);
            let Some(built) = (if best.is_some() { while_time_lasts(built) } else { built })? else { continue };
            let is_end = built.found.ran_out_of_time || built.found.clashes() == 0;
            if best.as_ref().is_none_or(|(best, _)| built.found.clashes() < best.found.clashes()) {
                best = Some((built, self.probe.imports_left()));
            }
            if is_end {
                break;
            }
        }
        Ok(best.map(|(built, imports)| {
            self.probe.take_up(imports);
            built
        }))
    }

    pub fn wanted_python(&self, era: &Era) -> i16 {
        pythons::stated(self.folder).unwrap_or(pythons::in_use_on(era.date))
    }

    fn for_era(&self, era: &Era, pythons: &[Python]) -> Result<Option<Built>> {
        let (uv, folder) = (self.uv, self.uv.scratch.path("era"));
        let (declared, imported) = (self.declared(), self.imported());
        let compiled: BTreeSet<_> = self.tables.rows("first-wheels").map(|row| row.text("dist").to_owned()).collect();
        let is_core = |it: &&String| is_framework(&name_of(it)) || compiled.contains(&name_of(it));
        let undeclared = imported.values().filter(|name| declared.iter().all(|it| !is_same_thing(&name_of(it), name)));
        let core: Vec<_> = declared.iter().chain(undeclared).filter(is_core).cloned().collect();

        let (mut pythons, wanted) = (pythons.to_vec(), self.wanted_python(era));
        pythons.sort_by_key(|it| ((it.minor - wanted).abs(), it.minor));
        let pins = self.holds.pins();
        let mut ranked = Vec::new();
        for (at, python) in pythons.into_iter().enumerate() {
            let found = Releases::new(uv, &python.path).each(if at < NEAREST { &pins } else { &[] }, Pick::Newest)?;
            ranked.push((found.values().filter(|it| it.has_wheel).count(), python));
        }
        ranked.sort_by_key(|(wheels, _)| std::cmp::Reverse(*wheels));
        for (_, python) in ranked {
            let progress =
                uv.caller.progress(&format!("building the environment of {} on Python 3.{}", era.date, python.minor));
            let _ = fs::remove_dir_all(&folder);
            let interpreter = uv.make_environment(&python.path, &folder)?;
            let mut stock = Stock::new(uv, &interpreter, era.date, compiled.clone());
            stock.exempt(self.pinned_since(era, &declared, &interpreter)?);
            if !stock.could_have(&core)? {
                continue;
            }
            stock.add(&core.iter().chain(declared.iter().filter(|it| !is_core(it))).cloned().collect::<Vec<_>>())?;
            let inventory = Environment::made_in(&folder)?.inventory;
            let is_lacking = |(module, _): &(&String, &String)| inventory.providers(module).next().is_none();
            stock.add(&imported.iter().filter(is_lacking).map(|(_, name)| name.clone()).collect::<Vec<_>>())?;
            stock.add_tools()?;
            drop(progress);
            let (environment, outcome) = self.start(
                &mut stock,
                &folder,
                &format!("Python 3.{} and the packages of {}", python.minor, era.date),
            )?;
            let unmet =
                stock.unmet.iter().filter(|(text, _)| !environment.inventory.packages.contains_key(&name_of(text)));
            let notes = unmet.map(|(text, why)| format!("{text} is left out: {why}")).collect();
            let found = self.mend(&environment, outcome, era)?;
            return Ok(Some(Built { python, era: era.clone(), found, notes }));
        }
        Ok(None)
    }

    /// Runs it. What a package imports without requiring it is added too, as of the same day.
    fn start(&self, stock: &mut Stock, folder: &Path, named: &str) -> Result<(Environment, Outcome)> {
        let mut added = BTreeSet::new();
        loop {
            let environment = Environment::made_in(folder)?;
            let progress = self.uv.caller.progress(&format!("running with {named}"));
            let outcome = self.probe.run(&environment, None, self.uv.clock)?;
            drop(progress);
            self.probe.record(&added.iter().fold(named.to_owned(), |all, name| format!("{all}, {name}")), &outcome);
            let lacking = outcome.failure().and_then(|failure| self.provider(failure.missing_module()?));
            match lacking.filter(|name| !environment.inventory.packages.contains_key(*name) && added.insert(*name)) {
                Some(name) => stock.add(&[name.to_owned()])?,
                None => return Ok((environment, outcome)),
            }
        }
    }

    /// What is still wrong in the new environment is searched for as in any other.
    fn mend(&self, environment: &Environment, outcome: Outcome, era: &Era) -> Result<Found> {
        let Self { probe, uv, holds, .. } = *self;
        let mut found = match outcome {
            Outcome::Failed(failure) => {
                Search { original: environment, holds, probe, uv, era: Some(era.date) }.run(failure)?
            }
            passed => Found::unchanged(passed),
        };
        let address = |name: &String| {
            let mut wanted = self.project.wanted.iter().filter(|it| it.name == *name);
            wanted.find_map(|it| Some(format!("@ {}", Parts::of(&it.requirement).address?)))
        };
        let packages = environment.inventory.packages.iter();
        let mut all: BTreeMap<_, _> =
            packages.map(|(name, it)| (name.clone(), address(name).or(Some(it.version.clone())))).collect();
        all.extend(found.changes.drain(..).map(|change| (change.package, change.to)));
        found.changes = all
            .into_iter()
            .filter(|(_, to)| to.is_some())
            .map(|(package, to)| Change { package, from: None, to })
            .collect();
        Ok(found)
    }

    /// A lock file says the most.
    fn declared(&self) -> Vec<String> {
        let wanted = self.project.wanted.iter().filter(|it| it.origin != Origin::Locked);
        let locked = |name: &String| self.holds.locked.get(name).map(|it| it.text.clone());
        wanted.flat_map(|it| [Some(it.requirement.clone()), locked(&it.name)]).flatten().collect()
    }

    /// The distribution of each module that is imported.
    pub fn imported(&self) -> BTreeMap<String, String> {
        self.statements
            .iter()
            .filter_map(|it| Some((it.module.clone(), self.provider(&it.module)?.to_owned())))
            .collect()
    }

    /// Only where the table knows one. No name is guessed.
    fn provider(&self, module: &str) -> Option<&str> {
        self.tables.find("modules", module).find(|row| row.text("kind") == "pypi")?.get("dist")
    }

    /// The requirements that no release of the era meets.
    fn pinned_since(&self, era: &Era, declared: &[String], python: &Path) -> Result<Vec<String>> {
        let limited: BTreeMap<_, _> =
            declared.iter().map(|it| (name_of(it), Parts::of(it).range)).filter(|it| !it.1.is_empty()).collect();
        let limited: Vec<_> = limited.iter().map(|(name, range)| format!("{name}{range}")).collect();
        let oldest = Releases::new(self.uv, python).each(&limited, Pick::Oldest)?;
        Ok(oldest
            .into_iter()
            .filter(|(_, it)| it.date.is_none_or(|date| date > era.date))
            .map(|(name, _)| name)
            .collect())
    }
}

impl Built {
    /// Makes it for real, in a folder that is not there yet, and runs it again. On an error nothing is left.
    pub fn make(&self, folder: &Path, probe: &Probe, uv: &Uv) -> Result<Outcome> {
        let make = || {
            let _progress = uv.caller.progress(&format!("making {}", folder.display()));
            let (python, pins) = (uv.make_environment(&self.python.path, folder)?, self.pins());
            let mut install = uv.pip("install", &python);
            uv.give(install.arg("--no-deps").args(uv::torch_backend(&pins)), "-r", &pins)?;
            uv.insist(&mut install, "install the packages")?;
            fs::write(folder.join(PINS), pins.join("\n") + "\n")?;
            let patience = if let Outcome::Passed(proof) = &self.found.outcome { proof.lasted() } else { None };
            match probe.run(&Environment::made_in(folder)?, patience.or(Some(uv.clock.left() / 2)), uv.clock)? {
                Outcome::Failed(failure)
                    if self.found.failure().is_none_or(|expected| failure.compare(expected).is_lt()) =>
                {
                    bail!("it worked in the trial, but not in {}: {}", folder.display(), failure.title())
                }
                outcome => Ok(outcome),
            }
        };
        make().inspect_err(|_| _ = fs::remove_dir_all(folder))
    }

    pub fn pins(&self) -> Vec<String> {
        self.found.changes.iter().filter_map(Change::pin).collect()
    }
}

/// The file in a new environment that lists what it holds.
pub const PINS: &str = "requirements.txt";

fn name_of(requirement: &str) -> String {
    normalise_name(Parts::of(requirement).name)
}

/// As tensorflow-gpu and tensorflow are.
fn is_same_thing(declared: &str, imported: &str) -> bool {
    declared == imported || (is_framework(declared) && declared.starts_with(&format!("{imported}-")))
}
