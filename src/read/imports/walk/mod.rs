//! Follows imports in the order in which Python would run them.

mod absence;
mod compiled;
mod gates;
mod path;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::environment::Zone;
use super::failure::{Failure, Frame, Problem, Raised};
use super::modules::{Module, Modules, top_of};
use super::names::Presence;
use super::scan::{Step, Try};
use super::search::ProjectNames;
use crate::python::finder::Form;
pub use compiled::Compiled;
pub use gates::PROTOBUF_VARIABLE;

/// Python's own recursion limit ends an import well before this.
const DEEPEST: usize = 400;
const MOST_FAILURES: usize = 64;

/// `Ok` tells whether success is sure, or only not ruled out.
type Flow = Result<bool, Raised>;

pub struct Walk<'w, 's, 'c> {
    modules: &'s Modules<'s>,
    scope: &'w rayon::Scope<'s>,
    compiled: &'w mut Compiled<'c>,
    /// `sys.modules`, and the imports that failed. A module counts as imported once it has begun.
    outcomes: FxHashMap<String, Result<(), Raised>>,
    pub imported: Vec<Arc<Module>>,
    /// What earlier programs imported, and a change of path took out of `imported`.
    forgotten: FxHashMap<String, Arc<Module>>,
    /// Failures that the program survives, but that the user would want to know of.
    pub risks: Vec<Raised>,
    /// The modules that may or may not be there, by the file whose edit of the path leaves that open.
    pub unsettled: BTreeMap<String, BTreeSet<String>>,
    /// The user's files that were imported, each with whether no handler stood ready for its failure.
    pub reached: BTreeMap<PathBuf, bool>,
    project: &'s ProjectNames,
    path: path::PathState,
    asked: String,
    premises: Vec<Arc<Failure>>,
    /// How many enclosing places may swallow a failure.
    catchers: usize,
    lazy_imports: usize,
    depth: usize,
}

impl<'w, 's, 'c> Walk<'w, 's, 'c> {
    pub fn new(
        modules: &'s Modules<'s>,
        scope: &'w rayon::Scope<'s>,
        compiled: &'w mut Compiled<'c>,
        project: &'s ProjectNames,
    ) -> Self {
        Self {
            modules,
            scope,
            compiled,
            outcomes: FxHashMap::default(),
            imported: Vec::new(),
            forgotten: FxHashMap::default(),
            risks: Vec::new(),
            unsettled: BTreeMap::new(),
            reached: BTreeMap::new(),
            project,
            path: path::PathState::default(),
            asked: String::new(),
            premises: Vec::new(),
            catchers: 0,
            lazy_imports: 0,
            depth: 0,
        }
    }

    /// What any program imported. A module may come more than once.
    pub fn ever_imported(&self) -> impl Iterator<Item = &Arc<Module>> {
        self.forgotten.values().chain(&self.imported)
    }

    /// Whether the program changed its path in an unknown way, and the project has a module of this name.
    pub fn may_mean_another(&self, name: &str) -> bool {
        self.path.unknown_edit.is_some() && self.project.holds(name)
    }

    pub fn run_main(&mut self, main: &Arc<Module>) -> Vec<Raised> {
        let steps = &self.modules.scan(main).steps;
        let runs = steps.iter().take_while(|step| !matches!(step, Step::Raise { .. }));
        runs.filter_map(|step| self.step(main, step, None).err()).collect()
    }

    /// Also tells whether all was sure up to a failure. Past a missing name it goes on, so that one fix can mend all.
    fn run(&mut self, module: &Arc<Module>, steps: &[Step], handling: Option<&Raised>) -> (bool, Option<Raised>) {
        let mut is_sure = true;
        let mut first: Option<Raised> = None;
        for step in steps {
            match (self.step(module, step, handling), &mut first) {
                (Ok(sure), None) => is_sure &= sure,
                (Ok(_), Some(_)) => {}
                (Err(raised), None) => first = Some(raised),
                (Err(later), Some(first)) => {
                    let room = MOST_FAILURES.saturating_sub(first.failures.len());
                    let is_new = |it: &Arc<Failure>| !first.failures.iter().any(|old| Arc::ptr_eq(old, it));
                    let new: Vec<_> = later.failures.into_iter().filter(is_new).take(room).collect();
                    first.failures.extend(new);
                }
            }
            if first.as_ref().is_some_and(|first| !self.goes_on_after(first)) {
                break;
            }
        }
        (is_sure, first)
    }

    fn goes_on_after(&self, raised: &Raised) -> bool {
        let may_be_optional = self.lazy_imports > 0 && raised.absent_package().is_some();
        self.catchers == 0
            && !may_be_optional
            && matches!(raised.problem(), Some(Problem::Module(_) | Problem::Name { .. }))
    }

    fn step(&mut self, module: &Arc<Module>, step: &Step, handling: Option<&Raised>) -> Flow {
        if let Step::Import { module: name, at } | Step::From { module: name, at, .. } = step {
            self.asked.clone_from(name);
            self.edit_up_to(module, *at);
            self.guess_from_project(top_of(name), module);
            self.note_off_path(name, module, *at);
        }
        let (flow, at) = match step {
            Step::Import { module: name, at } if self.is_stood_in_for(name, module) => {
                (Err(self.raise("ModuleNotFoundError", Problem::Module(name.clone()), module)), *at)
            }
            Step::Import { module: name, at } => (self.import(name, module), *at),
            Step::From { module: source, names, at } => (self.import_from(source, names, module), *at),
            Step::Use { path, at } => (self.read_attributes(path, module), *at),
            Step::Try(attempt) => return self.attempt(module, attempt, handling),
            Step::Unseen => return Ok(false),
            Step::Raise { exception } => {
                let mut raised = handling.cloned().unwrap_or_else(|| Raised::unexplained("RuntimeError"));
                raised.exception = exception.clone().unwrap_or(raised.exception);
                return Err(raised);
            }
        };
        flow.map_err(|mut raised| {
            raised.trail.push(Frame { module: Arc::clone(module), at });
            raised
        })
    }

    fn attempt(&mut self, module: &Arc<Module>, attempt: &Try, handling: Option<&Raised>) -> Flow {
        self.catchers += 1;
        let (is_sure, raised) = self.run(module, &attempt.body, handling);
        self.catchers -= 1;
        let Some(raised) = raised else {
            let (is_sure, raised) =
                if is_sure { self.run(module, &attempt.otherwise, handling) } else { (false, None) };
            return raised.map_or(Ok(is_sure), Err);
        };
        let verdicts = attempt.handlers.iter().map(|handler| (handler, raised.is_caught_by(&handler.exceptions)));
        // Unless all was sure, something else may have been raised first, and have gone to another handler.
        let handler = match verdicts.into_iter().find(|(_, catches)| *catches != Some(false)) {
            None if is_sure || attempt.handlers.is_empty() => return Err(raised),
            Some((handler, Some(true))) if is_sure || attempt.handlers.len() == 1 => handler,
            _ => return Ok(false),
        };
        let premises = self.premises.len();
        self.premises.extend(raised.failures.first().cloned());
        let (is_sure, next) = self.run(module, &handler.body, Some(&raised));
        self.premises.truncate(premises);
        match next {
            // A fallback that is absent too says less than the first choice does.
            Some(next) if raised.problem().is_some() && next.absent_package().is_some() => {
                Err(Raised { exception: next.exception, ..raised })
            }
            Some(next) => Err(next),
            None => {
                self.risks.extend(compiled::is_worth_a_warning(&raised).then_some(raised));
                Ok(is_sure)
            }
        }
    }

    fn import(&mut self, name: &str, importer: &Arc<Module>) -> Flow {
        if self.lazy_imports > 0 && self.may_be_switched_off(top_of(name)) {
            return Err(Raised::unexplained("ImportError"));
        }
        self.note_asker(top_of(name), importer);
        if !self.outcomes.contains_key(name)
            && let Some((parent, _)) = name.rsplit_once('.')
            && !self.import(parent, importer)?
        {
            return Ok(false);
        }
        let Some(module) = self.modules.get(name) else { return self.not_found(name, importer) };
        self.note_shadow(&module, importer);
        if let Some(outcome) = self.outcomes.get(name) {
            return outcome.clone().map(|()| true);
        }
        if self.depth >= DEEPEST {
            return Ok(false);
        }
        self.outcomes.insert(name.to_owned(), Ok(()));
        self.imported.push(Arc::clone(&module));
        self.depth += 1;
        let outcome = self.execute(&module);
        self.depth -= 1;
        outcome.map(|()| true).inspect_err(|raised| _ = self.outcomes.insert(name.to_owned(), Err(raised.clone())))
    }

    fn execute(&mut self, module: &Arc<Module>) -> Result<(), Raised> {
        match module.form() {
            Some(Form::Extension) => self.load_extension(module),
            Some(Form::Namespace) => match self.modules.environment.lost(&module.name) {
                Some(file) => Err(self.raise("AttributeError", Problem::Lost(file), module)),
                None => Ok(()),
            },
            Some(Form::Source) => {
                self.load_libraries(module, true)?;
                self.modules.read_ahead_of(module, self.scope);
                if module.zone == Zone::Project {
                    *self.reached.entry(module.file().to_owned()).or_default() |= self.catchers == 0;
                }
                let has_edits = self.begin_edits(module, None);
                let raised = self.run(module, &self.modules.scan(module).steps, None).1;
                if has_edits {
                    self.end_edits(module);
                }
                if raised.as_ref().is_none_or(|it| it.problem().is_some() && it.absent_package().is_none()) {
                    self.pass_gates(module)?;
                    self.load_libraries(module, false)?;
                }
                raised.map_or(Ok(()), Err)
            }
            Some(Form::Bytecode) | None => Ok(()),
        }
    }

    fn import_from(&mut self, source: &str, names: &[String], importer: &Arc<Module>) -> Flow {
        let (true, Some(module)) = (self.import(source, importer)?, self.modules.get(source)) else { return Ok(false) };
        let mut is_sure = true;
        let mut first: Option<Raised> = None;
        for name in names {
            match (self.import_name(&module, name, importer), &mut first) {
                (Ok(sure), _) => is_sure &= sure,
                (Err(raised), _) if !self.goes_on_after(&raised) => return Err(first.unwrap_or(raised)),
                (Err(raised), None) => first = Some(raised),
                (Err(later), Some(first)) => first.failures.extend(later.failures.into_iter().take(1)),
            }
        }
        first.map_or(Ok(is_sure), Err)
    }

    fn import_name(&mut self, module: &Arc<Module>, name: &str, importer: &Arc<Module>) -> Flow {
        let dotted = || format!("{}.{name}", module.name);
        // A release is taken to agree with itself, which spares most of the work.
        let is_package = !module.folders().is_empty();
        if is_one_release(module, importer) && !(is_package && self.modules.has_submodule(module, name)) {
            if is_package && Arc::ptr_eq(module, importer) && !self.modules.scan(module).binds(name) {
                return self.damaged_module(&dotted(), importer);
            }
            if !is_package || !self.modules.is_lazy(module) {
                return Ok(self.catchers == 0 || self.modules.scan(module).binds(name));
            }
        }
        let presence = match self.modules.presence(module, name) {
            Presence::Unsure if self.is_too_old_for(module, name, importer) => Presence::Missing,
            presence => presence,
        };
        match presence {
            Presence::Bound => Ok(true),
            Presence::Submodule => self.import(&dotted(), importer),
            Presence::Lazy(home) => self.import_lazily(&home, name, module),
            Presence::Missing if module.form() == Some(Form::Namespace) => self.not_found(&dotted(), importer),
            Presence::Missing if !is_one_release(module, importer) => {
                self.damaged_module(&dotted(), importer)?;
                let problem = Problem::Name { module: module.name.clone(), name: name.to_owned(), is_attribute: false };
                Err(self.raise("ImportError", problem, importer))
            }
            Presence::Missing | Presence::Unsure => Ok(false),
        }
    }

    /// A lazy package hands out a stand-in when a package that it can do without is absent.
    fn import_lazily(&mut self, home: &str, name: &str, package: &Arc<Module>) -> Flow {
        if self.depth >= DEEPEST {
            return Ok(false);
        }
        self.lazy_imports += 1;
        self.depth += 1;
        let flow = self.import_from(home, &[name.to_owned()], package);
        self.depth -= 1;
        self.lazy_imports -= 1;
        match flow {
            Err(raised) if raised.problem().is_none() => Ok(false),
            Err(raised) if raised.absent_package().is_some_and(|absent| !self.requires(package, absent)) => Ok(false),
            flow => flow,
        }
    }

    fn read_attributes(&mut self, path: &str, reader: &Arc<Module>) -> Flow {
        let mut parts = path.split('.');
        let top = parts.next().filter(|top| matches!(self.outcomes.get(*top), Some(Ok(()))));
        let Some(mut module) = top.and_then(|top| self.modules.get(top)) else { return Ok(false) };
        for name in parts {
            if module.zone == Zone::Standard && reader.zone == Zone::Standard {
                return Ok(false);
            }
            match self.modules.presence(&module, name) {
                Presence::Bound => return Ok(true),
                Presence::Unsure => return Ok(false),
                Presence::Lazy(home) => return self.import_lazily(&home, name, &module),
                // Any code may set attributes on an empty module.
                Presence::Missing if module.form() == Some(Form::Namespace) && module.zone != Zone::Site => {
                    return Ok(false);
                }
                Presence::Missing => {
                    let problem =
                        Problem::Name { module: module.name.clone(), name: name.to_owned(), is_attribute: true };
                    return Err(self.raise("AttributeError", problem, reader));
                }
                Presence::Submodule => match self.modules.get(&format!("{}.{name}", module.name)) {
                    Some(inner) if !matches!(self.outcomes.get(&inner.name), Some(Err(_))) => module = inner,
                    _ => return Ok(false),
                },
            }
        }
        Ok(false)
    }

    /// A stray file is a risk even if the import survives it. A package in its place is likelier to be meant.
    fn note_shadow(&mut self, module: &Arc<Module>, importer: &Arc<Module>) {
        if module.zone != Zone::Project || self.outcomes.contains_key(&module.name) {
            return;
        }
        let is_unmeant = importer.zone != Zone::Project || importer.file() == module.file();
        let hidden = is_unmeant.then(|| self.modules.hidden_by(module)).flatten();
        if hidden.is_some_and(|hidden| hidden.zone == Zone::Standard || module.folders().is_empty()) {
            let raised = self.raise("", Problem::Shadow(module.name.clone()), importer);
            self.risks.push(raised);
        }
    }

    fn raise(&self, exception: &str, problem: Problem, within: &Arc<Module>) -> Raised {
        let (asked, premises) = (self.asked.clone(), self.premises.clone());
        let failure = Failure { problem, within: Arc::clone(within), asked, premises };
        Raised { failures: vec![failure.into()], ..Raised::unexplained(exception) }
    }
}

fn is_one_release(one: &Module, other: &Module) -> bool {
    one.zone == other.zone && (one.zone == Zone::Standard || one.zone != Zone::Project && one.root == other.root)
}
