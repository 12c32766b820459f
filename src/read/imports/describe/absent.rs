//! Modules and names that an import would not find.

use std::sync::Arc;

use super::Case;
use super::missing::{Asker, dotted};
use crate::model::words::NameForm;
use crate::model::{Evidence, Observation};
use crate::python::finder::Form;
use crate::python::installed::Distribution;
use crate::read::imports::dynamic::first_attribute;
use crate::read::imports::environment::Zone;
use crate::read::imports::failure::{Failure, Problem};
use crate::read::imports::modules::Module;

impl Case<'_> {
    pub(super) fn absent_module(&self, name: &str) -> Option<Observation> {
        let environment = self.environment();
        if let Some(file) = environment.lost(name) {
            return self.lost(&file);
        }
        let (parent, last) = name.rsplit_once('.').unwrap_or(("", name));
        let has_parent = self.modules.get(parent).is_some_and(|parent| parent.form() != Some(Form::Namespace));
        if environment.is_part_of_another(name, has_parent) {
            return self.absent_name(parent, last, NameForm::Module);
        }
        // Where a folder stands in for the package, the import goes through, and what is taken from it fails.
        let hollow = |name| self.modules.get(name).filter(|it| self.modules.is_hollow(it));
        if let Some(module) = hollow(name) {
            let text = self.failure.within.text().unwrap_or_default();
            return self.stood_in_for(&module, first_attribute(&text, name)?, NameForm::Attribute);
        }
        if let Some(module) =
            hollow(parent).filter(|it| it.zone == Zone::Project && environment.is_listed_module(parent))
            && environment.knowledge.index.kind(name).is_none()
        {
            let form = if self.failure.asked == parent { NameForm::Name } else { NameForm::Module };
            return self.stood_in_for(&module, last, form);
        }
        self.plainly_not_installed(environment.telling_name(name, &self.failure.asked))
    }

    fn stood_in_for(&self, module: &Module, name: &str, form: NameForm) -> Option<Observation> {
        let folder =
            Evidence::new(self.local(module.file()), "is a folder without code, which imports as an empty module");
        Some(self.not_installed(&module.name, &message(&module.name, name, form))?.with_evidence(folder))
    }

    fn plainly_not_installed(&self, name: &str) -> Option<Observation> {
        self.not_installed(name, &message("", name, NameForm::Module))
    }

    fn not_installed(&self, name: &str, message: &str) -> Option<Observation> {
        let (environment, asker) = (self.environment(), self.asker());
        let mut seen = environment.missing_module(&asker, name);
        let is_own = seen.provider.as_ref().zip(asker.distribution).is_some_and(|(it, owner)| it.name == owner.name);
        if is_own && seen.source.is_none() {
            return None;
        }
        // One command installs all that is absent.
        let others = if seen.requirements.is_empty() { &[] } else { self.raised.failures.as_slice() };
        for failure in others {
            let Problem::Module(other) = &failure.problem else { continue };
            let other = environment.telling_name(other, &failure.asked);
            let is_new = |it: &String| {
                !seen.requirements.contains(it) && environment.installed.get(&environment.provider_of(other)).is_none()
            };
            if let Some(requirement) = environment.requirement(self.owner(failure), other).filter(is_new) {
                seen.modules.push(other.to_owned());
                seen.requirements.push(requirement);
            }
        }
        Some(self.raising(seen, message))
    }

    pub(super) fn absent_name(&self, module: &str, name: &str, form: NameForm) -> Option<Observation> {
        let environment = self.environment();
        if let Some(module) = environment.module_of_its_own(module, name, form) {
            return self.plainly_not_installed(&module);
        }
        let found = self.modules.get(module);
        if found.as_ref().is_some_and(|it| it.form() == Some(Form::Namespace)) && form == NameForm::Attribute {
            let hollow = found.filter(|it| self.modules.is_hollow(it) && environment.is_listed_module(module))?;
            return self.stood_in_for(&hollow, name, form);
        }
        let holder = found.map(|it| environment.holder(it.file(), it.zone)).unwrap_or_default();
        let change = |failure: &Arc<Failure>| match &failure.problem {
            Problem::Module(name) => environment.absence(name),
            Problem::Name { module, name, .. } => environment.absence(&dotted(module, name)),
            _ => None,
        };
        let later: Vec<_> = self.raised.failures.iter().filter_map(change).collect();
        let seen = environment.missing_name(&self.asker(), &holder, module, name, form, &later);
        if seen.internal || seen.standard && self.failure.within.zone == Zone::Standard {
            return None;
        }
        Some(self.raising(seen, &message(module, name, form)))
    }

    fn asker(&self) -> Asker<'_> {
        Asker { import: self.import(), module: None, distribution: self.owner(self.failure), package: self.package() }
    }

    fn owner(&self, failure: &Failure) -> Option<&Distribution> {
        self.environment().owner(failure.within.file()).filter(|_| failure.within.zone != Zone::Project)
    }
}

fn message(module: &str, name: &str, form: NameForm) -> String {
    match form {
        NameForm::Module => format!("ModuleNotFoundError: No module named '{}'", dotted(module, name)),
        NameForm::Attribute => format!("AttributeError: module '{module}' has no attribute '{name}'"),
        NameForm::Name => format!("ImportError: cannot import name '{name}' from '{module}'"),
    }
}
