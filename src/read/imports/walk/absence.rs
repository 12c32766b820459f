//! Decides whether a module that has no file would really fail to import.

use std::sync::Arc;

use super::{Flow, Walk};
use crate::python::finder::Form;
use crate::read::imports::dynamic::{around, first_attribute};
use crate::read::imports::environment::Zone;
use crate::read::imports::failure::Problem;
use crate::read::imports::modules::Module;

impl Walk<'_, '_, '_> {
    pub(super) fn not_found(&mut self, name: &str, importer: &Arc<Module>) -> Flow {
        if let Some(editor) = self.path.unknown_edit.clone().filter(|_| self.may_be_on_unknown_path(name, importer)) {
            if self.catchers == 0 {
                self.unsettled.entry(editor).or_default().insert(name.to_owned());
            }
            return Ok(false);
        }
        let may_be_made = match name.rsplit_once('.') {
            None => self.may_be_found_elsewhere(name, importer),
            Some((parent, last)) => self.may_be_made(name, parent, last),
        };
        if may_be_made {
            return self.damaged_module(name, importer);
        }
        Err(self.raise("ModuleNotFoundError", Problem::Module(name.to_owned()), importer))
    }

    /// Fails if the module's file was installed and is gone, or is there for another Python.
    pub(super) fn damaged_module(&self, name: &str, importer: &Arc<Module>) -> Flow {
        let parent = name.rsplit_once('.').and_then(|(parent, _)| self.modules.get(parent));
        let is_in_package = parent.is_some_and(|parent| !parent.folders().is_empty() && parent.zone != Zone::Standard);
        if is_in_package
            && (self.modules.for_another_python(name).is_some() || self.modules.environment.lost(name).is_some())
        {
            return Err(self.raise("ImportError", Problem::Module(name.to_owned()), importer));
        }
        Ok(false)
    }

    /// A folder of logs or data, such as `wandb/`, imports as an empty module, which fails at its first use.
    pub(super) fn is_stood_in_for(&self, name: &str, importer: &Module) -> bool {
        (self.catchers == 0 && importer.zone == Zone::Project && !name.contains('.'))
            && self.modules.get(name).is_some_and(|it| it.zone == Zone::Project && self.modules.is_hollow(&it))
            && self.modules.environment.is_listed_module(name)
            && importer.text().is_some_and(|text| first_attribute(&text, name).is_some())
    }

    /// People extend the path to reach their own code, so a well-known package is missing unless the project has it.
    fn may_be_on_unknown_path(&self, name: &str, importer: &Module) -> bool {
        let environment = self.modules.environment;
        let is_well_known = environment.is_listed_module(&self.asked) && self.asked.starts_with(name)
            || environment.is_listed_module(name)
            || environment.absence(name).is_some();
        let is_the_users = matches!(importer.zone, Zone::Project | Zone::Added);
        match name.rsplit_once('.') {
            None => is_the_users && !is_well_known || self.project.holds(name),
            Some((parent, last)) => {
                self.modules.get(parent).is_some_and(|it| it.form() == Some(Form::Namespace))
                    && self.project.holds(last)
            }
        }
    }

    fn may_be_found_elsewhere(&self, name: &str, importer: &Module) -> bool {
        let environment = self.modules.environment;
        let is_archive = |entry: &&std::path::PathBuf| entry.extension().is_some_and(|it| it == "zip" || it == "egg");
        if environment.path.iter().filter(is_archive).any(|archive| may_hold(archive, name)) {
            return true;
        }
        // Reading every module of the library is slow, so that is kept for a failure that would be reported.
        let may_run_first = |module: &&Arc<Module>| {
            module.root == importer.root
                && (self.catchers == 0 || [&importer.name, &importer.root].contains(&&module.name))
        };
        let changes_search = || self.imported.iter().filter(may_run_first).any(|it| it.dynamic_use().changes_search);
        // A library that extends the path does so to reach its own copy.
        let has_copy = || {
            let owner = environment.owner(importer.file());
            let record = owner.and_then(|owner| owner.record());
            let holds = |ending: &str| {
                record.is_none_or(|record| record.containing(&format!("/{name}{ending}")).next().is_some())
            };
            (importer.zone == Zone::Site || owner.is_some()) && (holds("/") || holds("."))
        };
        matches!(importer.zone, Zone::Site | Zone::Added) && changes_search() && has_copy()
    }

    fn may_be_made(&self, name: &str, parent: &str, last: &str) -> bool {
        let ancestors = std::iter::successors(Some(parent), |name| Some(name.rsplit_once('.')?.0));
        let mut is_open = false;
        for (height, ancestor) in ancestors.filter_map(|name| self.modules.get(name)).enumerate() {
            if !matches!(ancestor.form(), Some(Form::Source | Form::Namespace)) {
                return true;
            }
            let dynamic_use = ancestor.dynamic_use();
            let is_dynamic = dynamic_use.makes_modules || dynamic_use.moves_submodules;
            // A name that is bound there may be a compiled module's, which registers its own submodules.
            let is_mentioned = || ancestor.text().is_some_and(|text| around(&text, last).next().is_some());
            if is_dynamic && is_mentioned() || height == 0 && self.modules.scan(&ancestor).binds(last) {
                return true;
            }
            is_open |= dynamic_use.moves_submodules
                || height == 0 && dynamic_use.makes_modules && !self.modules.is_lazy(&ancestor);
        }
        is_open && self.modules.environment.absence(name).is_none()
    }

    /// Two weak signs that agree: a one-file distribution is older than its importer requires, and never spells the name.
    pub(super) fn is_too_old_for(&self, module: &Module, name: &str, importer: &Module) -> bool {
        let environment = self.modules.environment;
        let is_older = || {
            let pin = environment.pin(environment.owner(importer.file())?, &environment.provider_of(&module.name))?;
            Some(pin.is_above(&environment.version_of(&pin.name)?))
        };
        (module.zone == Zone::Site && module.name == module.root && module.folders().is_empty())
            && self.modules.scan(module).stars.is_empty()
            && module.text().is_some_and(|text| !text.contains(name))
            && is_older() == Some(true)
    }

    /// Whether a package's distribution always needs the one that provides `module`.
    pub(super) fn requires(&self, package: &Module, module: &str) -> bool {
        let environment = self.modules.environment;
        let provider = environment.provider_of(module);
        environment.owner(package.file()).is_some_and(|owner| environment.pin(owner, &provider).is_some())
    }

    pub(super) fn may_be_switched_off(&self, module: &str) -> bool {
        let environment = self.modules.environment;
        let mut guards = environment.knowledge.guards.iter().filter(|guard| guard.module == module);
        guards.any(|guard| guard.variables.iter().any(|variable| environment.may_have(variable)))
    }
}

/// A zip archive lists its members' names as they are.
fn may_hold(archive: &std::path::Path, module: &str) -> bool {
    let lists = |bytes: Vec<u8>| {
        ["/", ".py"].iter().any(|it| memchr::memmem::find(&bytes, format!("{module}{it}").as_bytes()).is_some())
    };
    archive.is_file() && crate::system::text::read_bytes(archive, 64 << 20).map_or(true, lists)
}
