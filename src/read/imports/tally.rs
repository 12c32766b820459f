//! Gathers the failures of all programs, so that each cause is told once.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::Request;
use super::describe::Case;
use super::environment::{Environment, Zone, installed_package};
use super::extras::is_for_an_extra;
use super::failure::{Problem, Raised};
use super::linker::tidy;
use super::modules::{Modules, top_of};
use super::patches::Patches;
use super::pins::base_pins;
use super::programs::{Need, Program};
use super::walk::Walk;
use crate::model::kinds::Seen;
use crate::model::kinds::imports::{MissingModule, OffPathModule, ShadowedModule};
use crate::model::words::PathEntry;
use crate::model::{Aftermath, Evidence, Observation, Skipped};
use crate::python::source::{Source, release_of};

/// More would bury the first, and each costs a rereading of everything imported.
const MOST_TOLD: usize = 30;

#[derive(Default)]
pub struct Tally {
    observations: Vec<Observation>,
    judged: HashSet<String>,
    modules: usize,
    /// A file of each package that is imported.
    roots: BTreeMap<String, PathBuf>,
    /// The imports that got no verdict, by the reason.
    passed_over: BTreeMap<String, BTreeSet<String>>,
}

impl Tally {
    pub fn modules(&self) -> usize {
        self.modules
    }

    /// Judges the program that `walk` has just run.
    pub fn add(
        &mut self,
        modules: &Modules,
        walk: &Walk,
        program: &Program,
        (failures, risks): (&[Raised], &[Raised]),
        all: &[Program],
        here: &Path,
    ) {
        let risks = risks.iter().map(|raised| (raised.clone(), false));
        for (raised, is_fatal) in gathered(failures).map(|raised| (raised, true)).chain(risks) {
            let Some(failure) = raised.failures.first() else { continue };
            let is_own = failure.within.zone == Zone::Project;
            let name = match &failure.problem {
                Problem::Module(name) | Problem::Name { module: name, .. } => Some(top_of(name)),
                _ => None,
            };
            let is_ambiguous = |name| is_own && (modules.is_ambiguous(name) || walk.may_mean_another(name));
            let excuse = match name {
                Some(name) if is_ambiguous(name) => Some("which module it means depends on how the code is started"),
                _ if program.provides_for_itself && raised.absent_package().is_some() => {
                    Some("absent now, but the code installs or fetches packages as it runs")
                }
                _ if self.observations.len() >= MOST_TOLD => Some("mend the findings above, then check again"),
                _ => None,
            };
            let subject = name.unwrap_or(top_of(&failure.asked));
            if let Some(excuse) = excuse {
                self.pass_over(subject, excuse);
                continue;
            }
            // Programs that differ in these ways can get different verdicts on one failure.
            let is_for_an_extra = |absent| is_for_an_extra(&modules.environment.provider_of(absent), program, all);
            let is_optional =
                is_own && (program.need == Need::Likely || raised.absent_package().is_some_and(is_for_an_extra));
            let circumstances = (program.need, is_fatal, program.is_entry, is_optional);
            let root = if is_own { "" } else { &failure.within.root };
            // Whether a stray file does harm depends on what has been imported.
            let seen = matches!(failure.problem, Problem::Shadow(_)).then_some(walk.imported.len());
            let key = format!("{:?} in {root}, {circumstances:?}, {seen:?}", failure.problem);
            if self.judged.contains(&key) {
                continue;
            }
            let imported = &walk.imported;
            let case = Case { modules, raised: &raised, failure, program, imported, here };
            // With no code named, a folder that happens to be here is not the user's question, unless a library trips on it.
            let via_library = raised.trail.iter().any(|frame| frame.module.zone != Zone::Project);
            let Some(mut observation) = case.observe().filter(|_| program.script.is_some() || !is_own || via_library)
            else {
                self.judged.insert(key);
                continue;
            };
            let earlier = all.iter().filter(|other| std::ptr::eq(*other, program) || program.may_follow(other));
            let scripts = earlier.filter_map(|other| Some(other.script?.source.text.as_str())).collect();
            if !(Patches { environment: modules.environment, imported, scripts }).clear(failure) {
                if is_fatal && is_own {
                    self.pass_over(subject, "other code may supply what is missing as it runs");
                } else {
                    self.judged.insert(key);
                }
                continue;
            }
            self.judged.insert(key);
            let is_path_fault = matches!(failure.problem, Problem::Shadow(_) | Problem::OffPath(_));
            let is_fatal = is_fatal || is_path_fault && is_known_to_fail(&observation.seen);
            if !is_fatal || program.need == Need::Unsure || is_optional {
                observation.aftermath = Aftermath::Handled;
            }
            if !self.add_to_install(&mut observation, modules.environment) {
                self.tell(observation);
            }
        }
    }

    /// Lets one command install all that the user's code lacks. Tells whether an earlier finding took this one in.
    fn add_to_install(&mut self, observation: &mut Observation, environment: &Environment) -> bool {
        fn as_install<'o>(
            observation: &'o mut Observation,
            environment: &Environment,
        ) -> Option<&'o mut MissingModule> {
            let Seen::MissingModule(it) = &mut observation.seen else { return None };
            // What Python or setuptools removed has advice of its own.
            let is_plain = it.package.is_none() && it.provider.is_none() && environment.absence(&it.module).is_none();
            (is_plain && !it.requirements.is_empty()).then_some(it)
        }
        let aftermath = observation.aftermath;
        let Some(new) = as_install(observation, environment) else { return false };
        let mut pairs: Vec<_> = new.modules.iter().cloned().zip(new.requirements.iter().cloned()).collect();
        for told in self.observations.iter_mut().filter(|told| told.aftermath <= aftermath) {
            let is_as_grave = told.aftermath == aftermath;
            let Some(old) = as_install(told, environment) else { continue };
            pairs.retain(|(_, requirement)| !old.requirements.contains(requirement));
            if is_as_grave {
                old.modules.extend(pairs.iter().map(|(module, _)| module.clone()));
                old.requirements.extend(pairs.into_iter().map(|(_, requirement)| requirement));
                return true;
            }
        }
        let is_covered = pairs.first().is_none_or(|(module, _)| *module != new.module);
        (new.modules, new.requirements) = pairs.into_iter().unzip();
        is_covered
    }

    fn pass_over(&mut self, module: &str, why: &str) {
        self.passed_over.entry(why.to_owned()).or_default().insert(module.to_owned());
    }

    /// Takes what all programs together imported.
    pub fn add_imported(&mut self, walk: &Walk, request: &Request) {
        self.modules = walk.ever_imported().map(|module| &module.name).collect::<HashSet<_>>().len();
        let roots = walk.ever_imported().filter(|module| module.zone == Zone::Site && module.name == module.root);
        self.roots.extend(roots.map(|module| (module.name.clone(), module.file().to_owned())));
        let here = &request.caller.folder;
        let shown = |path: &Path| path.strip_prefix(here).unwrap_or(path).display().to_string();
        for (editor, modules) in &walk.unsettled {
            let why = format!("{} changes sys.path in a way that cannot be worked out", shown(editor.as_ref()));
            modules.iter().for_each(|module| self.pass_over(module, &why));
        }
        let given: HashSet<_> = request.given.iter().map(|path| tidy(&here.join(path))).collect();
        let release = request.facts.python.version.as_str().and_then(release_of);
        for (file, _) in walk.reached.iter().filter(|(file, is_unguarded)| **is_unguarded && !given.contains(*file)) {
            let Ok(source) = Source::read(file, release) else { continue };
            let refusals = source.errors.iter().filter_map(|error| Some((source.refusal(error)?, error.at)));
            self.observations
                .extend(refusals.map(|(seen, at)| Observation::new(seen).at(source.locate(&shown(file), at))));
        }
    }

    pub fn skipped(&self) -> Vec<Skipped> {
        let skipped = |(why, modules): (&String, &BTreeSet<String>)| {
            Skipped::new(format!("import of {}", Vec::from_iter(modules.iter().map(String::as_str)).join(", ")), why)
        };
        self.passed_over.iter().map(skipped).collect()
    }

    fn tell(&mut self, observation: Observation) {
        let subject = subject(&observation);
        match self.observations.iter_mut().find(|told| self::subject(told) == subject) {
            Some(told) if observation.aftermath < told.aftermath => *told = observation,
            Some(_) => {}
            None => self.observations.push(observation),
        }
    }

    /// Adds the warnings that concern packages which no failure names.
    pub fn conclude(mut self, environment: &Environment, damage: Vec<Observation>) -> Vec<Observation> {
        let blamed: HashSet<_> = self.observations.iter().flat_map(packages_named).map(str::to_owned).collect();
        let mut warnings = damage;
        warnings.extend(self.violated_pins(environment));
        warnings.retain(|warning| !packages_named(warning).any(|name| blamed.contains(name)));
        warnings.into_iter().for_each(|warning| self.tell(warning));
        self.observations
    }

    fn violated_pins(&self, environment: &Environment) -> Vec<Observation> {
        let pins = environment.installed.active().flat_map(|it| base_pins(it).map(move |pin| (it, pin)));
        let violated: Vec<_> = pins.filter(|(_, pin)| environment.violates(pin)).collect();
        let owners = self.roots.values().filter(|_| !violated.is_empty()).filter_map(|file| environment.owner(file));
        let imported: HashSet<_> = owners.map(|owner| &owner.name).collect();
        let observe = |(package, pin): &(&crate::python::installed::Distribution, super::pins::Pin)| {
            let provider = environment.installed.get(&pin.name).filter(|_| imported.contains(&package.name))?;
            let text = format!("requires {}, and {} is installed", pin.text(), provider.version);
            let seen = environment.describe_violation(package, pin)?;
            let observation =
                Observation::new(seen).with_evidence(Evidence::new(installed_package(package).label, text));
            Some(Observation { aftermath: Aftermath::Handled, ..observation })
        };
        violated.iter().filter_map(observe).collect()
    }
}

/// Each failure, told of the later ones too, so that one command can install all that is absent.
fn gathered(failures: &[Raised]) -> impl Iterator<Item = Raised> {
    failures.iter().enumerate().map(|(at, raised)| {
        let mut raised = raised.clone();
        if !raised.failures.is_empty() {
            raised
                .failures
                .extend(failures[at + 1..].iter().take(MOST_TOLD).filter_map(|it| it.failures.first().cloned()));
        }
        raised
    })
}

fn is_known_to_fail(seen: &Seen) -> bool {
    matches!(
        seen,
        Seen::ShadowedModule(ShadowedModule { fails: true, .. })
            | Seen::OffPathModule(OffPathModule { fails: true, .. })
    )
}

fn packages_named(observation: &Observation) -> impl Iterator<Item = &str> {
    observation.seen.installed_packages().into_iter().flatten().map(|package| package.name.as_str())
}

/// What two observations share if one fix mends both.
fn subject(observation: &Observation) -> (&'static str, Vec<&str>) {
    let packages = packages_named(observation);
    let mut names: Vec<&str> = match &observation.seen {
        Seen::MissingModule(it) => it.modules.last().map(String::as_str).into_iter().collect(),
        Seen::OffPathModule(it) => vec![&it.folder],
        Seen::ShadowedModule(it) => vec![&it.module],
        Seen::ForeignExtension(it) if it.via != PathEntry::Site => vec![&it.entry],
        Seen::MissingName(it) if it.package.is_none() => vec![&it.module, &it.name],
        Seen::ViolatedPin(it) => vec![&it.provider.name],
        Seen::DamagedMetadata(it) => vec![&it.folder],
        Seen::MissingLibrary(it) => packages.chain([it.library.as_str()]).collect(),
        Seen::MissingSymbol(it) => packages.chain(it.library.as_deref()).collect(),
        _ => packages.collect(),
    };
    names.sort_unstable();
    (observation.seen.kind().name, names)
}
