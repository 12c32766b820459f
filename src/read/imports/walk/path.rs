//! Keeps each program's module path to itself, while programs share what they can of the walk.
//!
//! Libraries are walked once for all programs, and the user's modules once for programs with one path.
//! Whatever a change of path makes doubtful is forgotten, and a program that may have seen it is run again.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Walk;
use crate::python::finder::Form;
use crate::python::path_edits::{self, Change, Edit, Start};
use crate::python::source::Source;
use crate::read::imports::environment::Zone;
use crate::read::imports::failure::{Frame, Problem, Raised};
use crate::read::imports::modules::{Module, top_of};
use crate::read::imports::programs::Program;
use crate::read::imports::search::{Folders, Repeats};

/// How much of the walk so far may not hold for another program.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Spoilt {
    #[default]
    Nothing,
    Project,
    Everything,
}

#[derive(Default)]
pub struct PathState {
    folders: Folders,
    repeats: Repeats,
    start: Start,
    runs_directly: bool,
    /// The edits yet to come of each of the user's modules that is running, outermost first.
    pending: Vec<(Arc<Module>, VecDeque<Edit>)>,
    /// Where the path was first changed in a way that cannot be worked out.
    pub unknown_edit: Option<String>,
    spoilt: Spoilt,
    /// The top-level names that libraries have imported, or tried to.
    asked_by_libraries: FxHashSet<String>,
}

impl Walk<'_, '_, '_> {
    /// Runs a program, going on past each statement that fails.
    pub fn run_program(&mut self, program: &Program, main: &Arc<Module>) -> Vec<Raised> {
        loop {
            let forgotten = self.begin(program);
            self.modules.read_ahead(&self.modules.scan(main).steps, self.scope);
            self.begin_edits(main, program.script.map(|script| &*script.source));
            let failures = self.run_main(main);
            self.path.pending.clear();
            if self.path.spoilt <= forgotten {
                return failures;
            }
        }
    }

    /// Tells how much was forgotten, or was not there to forget.
    fn begin(&mut self, program: &Program) -> Spoilt {
        let mut spoilt = self.path.spoilt;
        if spoilt > Spoilt::Nothing || self.path.folders != program.folders {
            let changed = self.modules.search_in(&program.folders, |_| false);
            spoilt = spoilt.max(self.spoilt_by(&changed));
            self.outcomes.retain(|name, _| !changed.contains(top_of(name)));
        }
        if self.path.unknown_edit != program.unknown_edit || self.path.runs_directly != program.runs_directly {
            spoilt = spoilt.max(Spoilt::Project);
        }
        if spoilt == Spoilt::Everything || self.outcomes.is_empty() {
            spoilt = Spoilt::Everything;
            self.outcomes.clear();
            self.path.asked_by_libraries.clear();
        }
        if spoilt > Spoilt::Nothing {
            for module in self.imported.extract_if(.., |it| spoilt == Spoilt::Everything || it.zone == Zone::Project) {
                self.outcomes.remove(&module.name);
                self.forgotten.entry(module.name.clone()).or_insert(module);
            }
        }
        self.risks.clear();
        self.path = PathState {
            folders: program.folders.clone(),
            start: program.start.clone(),
            runs_directly: program.runs_directly,
            unknown_edit: program.unknown_edit.clone(),
            asked_by_libraries: std::mem::take(&mut self.path.asked_by_libraries),
            ..PathState::default()
        };
        spoilt
    }

    /// `changed` holds the top-level names that now mean another module.
    fn spoilt_by(&self, changed: &FxHashSet<String>) -> Spoilt {
        if changed.is_disjoint(&self.path.asked_by_libraries) { Spoilt::Project } else { Spoilt::Everything }
    }

    /// Tells whether the module has edits. `source` is given if it has been parsed already.
    pub(super) fn begin_edits(&mut self, module: &Arc<Module>, source: Option<&Source>) -> bool {
        let is_library = || module.zone == Zone::Added && self.modules.environment.owner(module.file()).is_some();
        let source = match source {
            Some(source) => Some(source).filter(|source| path_edits::may_edit(&source.text)),
            None if matches!(module.zone, Zone::Project | Zone::Added) => module.source_if_it_edits_path(),
            None => None,
        };
        let Some(source) = source.filter(|_| !is_library()) else { return false };
        let first = self.path.folders.front.first().map(PathBuf::as_path);
        let edits = path_edits::edits_in(source, module.file(), &self.path.start, first);
        self.path.pending.push((Arc::clone(module), edits.into()));
        true
    }

    pub(super) fn end_edits(&mut self, module: &Arc<Module>) {
        self.edit_up_to(module, usize::MAX);
        self.path.pending.pop();
    }

    /// Makes the changes that come before offset `at` of the running module.
    pub(super) fn edit_up_to(&mut self, module: &Arc<Module>, at: usize) {
        while let Some((owner, edits)) = self.path.pending.last_mut()
            && Arc::ptr_eq(owner, module)
            && let Some(edit) = edits.pop_front_if(|edit| edit.at < at)
        {
            self.change_path(module, &edit.change);
        }
    }

    /// After an edit that cannot be worked out, the project's only module of a name is taken to be the one meant.
    pub(super) fn guess_from_project(&mut self, name: &str, importer: &Arc<Module>) {
        if self.path.unknown_edit.is_some()
            && importer.zone == Zone::Project
            && self.modules.get(name).is_none()
            && let Some(folder) = self.project.only_folder_with(name)
        {
            self.change_path(importer, &Change::Guess(folder));
        }
    }

    fn change_path(&mut self, module: &Module, change: &Change) {
        let before = self.path.folders.clone();
        self.path.folders.apply(change, &mut self.path.repeats);
        let mut spoilt = if module.zone == Zone::Project { Spoilt::Project } else { Spoilt::Everything };
        if *change == Change::Unknown {
            self.path.unknown_edit.get_or_insert_with(|| module.file().display().to_string());
        } else if self.path.folders == before {
            return;
        }
        // A module that is imported stays, but a namespace package takes in the new folders.
        let is_imported = |module: &Module| {
            matches!(self.outcomes.get(&module.name), Some(Ok(()))) && module.form() != Some(Form::Namespace)
        };
        let changed = self.modules.search_in(&self.path.folders, is_imported);
        spoilt = spoilt.max(self.spoilt_by(&changed));
        // Python tries a failed import again.
        self.outcomes.retain(|_, outcome| outcome.is_ok());
        let is_installed = |module: &Arc<Module>| module.zone != Zone::Project && changed.contains(&module.name);
        if self.imported.iter().any(is_installed) {
            spoilt = Spoilt::Everything;
        }
        self.path.spoilt = self.path.spoilt.max(spoilt);
    }

    /// Called for each top-level import, before it is looked for.
    pub(super) fn note_asker(&mut self, name: &str, importer: &Arc<Module>) {
        if importer.zone != Zone::Project && !self.path.asked_by_libraries.contains(name) {
            self.path.asked_by_libraries.insert(name.to_owned());
        }
    }

    /// A module that only a guessed folder holds is followed, but the script would not find it as it stands.
    pub(super) fn note_off_path(&mut self, name: &str, importer: &Arc<Module>, at: usize) {
        let is_sure = self.path.runs_directly && self.path.unknown_edit.is_none() && self.catchers == 0;
        let name = top_of(name);
        // What was imported before its folder left the path stays imported.
        let is_kept = || !self.path.folders.removed.is_empty() && self.outcomes.contains_key(name);
        if is_sure && importer.zone == Zone::Project && !is_kept() && self.modules.is_only_guessed(name) {
            let mut raised = self.raise("ModuleNotFoundError", Problem::OffPath(name.to_owned()), importer);
            raised.trail.push(Frame { module: Arc::clone(importer), at });
            self.risks.push(raised);
        }
    }
}
