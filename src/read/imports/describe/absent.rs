//! Modules and names that are not there.

use std::sync::Arc;

use super::Case;
use crate::model::Observation;
use crate::model::kinds::imports::{Agreement, MissingModule, MissingName};
use crate::model::words::{NameChange, NameForm};
use crate::python::finder::Form;
use crate::python::installed::Distribution;
use crate::read::imports::environment::{Zone, installed_package, top_modules};
use crate::read::imports::failure::{Failure, Problem};
use crate::read::imports::knowledge::Change;

impl Case<'_> {
    pub(super) fn absent_module(&self, name: &str) -> Option<Observation> {
        let environment = self.environment();
        if let Some(file) = environment.lost(name) {
            return self.lost(&file);
        }
        let (parent, last) = name.rsplit_once('.').unwrap_or(("", name));
        let has_parent = self.modules.get(parent).is_some_and(|parent| parent.form() != Some(Form::Namespace));
        if has_parent || environment.absence(name).is_some() {
            return self.absent_name(parent, last, NameForm::Module);
        }
        self.not_installed(self.telling_name(self.failure, name))
    }

    /// `google` alone says nothing, and `google.protobuf` names a distribution.
    fn telling_name<'f>(&self, failure: &'f Failure, name: &'f str) -> &'f str {
        let asked = std::iter::successors(Some(failure.asked.as_str()), |name| Some(name.rsplit_once('.')?.0));
        asked.filter(|it| it.starts_with(name) && self.environment().is_listed_module(it)).last().unwrap_or(name)
    }

    fn not_installed(&self, name: &str) -> Option<Observation> {
        let environment = self.environment();
        let owner = self.owner(self.failure);
        let distribution = environment.provider_of(name);
        let provides = |it: &&Distribution| it.name == distribution || top_modules(it).iter().any(|top| top == name);
        let provider = environment.installed.active().find(provides);
        let source = provider.and_then(editable_source);
        if source.is_none() && provider.zip(owner).is_some_and(|(provider, owner)| provider.name == owner.name) {
            return None;
        }
        let (mut modules, mut requirements) = (vec![name.to_owned()], Vec::new());
        if let Some(first) = self.requirement(self.failure, name) {
            requirements.push(first);
            for failure in &self.raised.failures {
                let Problem::Module(other) = &failure.problem else { continue };
                let other = self.telling_name(failure, other);
                let is_new = |it: &String| {
                    !requirements.contains(it) && environment.installed.get(&environment.provider_of(other)).is_none()
                };
                if let Some(requirement) = self.requirement(failure, other).filter(is_new) {
                    modules.push(other.to_owned());
                    requirements.push(requirement);
                }
            }
        }
        let seen = MissingModule {
            import: self.import(),
            module: name.to_owned(),
            modules,
            package: self.package(),
            requirements,
            declared: owner.is_some_and(|owner| environment.pin(owner, &distribution).is_some()),
            provider: provider.map(installed_package),
            source,
        };
        Some(self.raising(seen, &format!("ModuleNotFoundError: No module named '{name}'")))
    }

    /// What to install for a module. A name is never guessed: it comes from the table or from the importer's metadata.
    fn requirement(&self, failure: &Failure, module: &str) -> Option<String> {
        let environment = self.environment();
        let name = environment.provider_of(module);
        let declared = self.owner(failure).and_then(|owner| environment.pin(owner, &name));
        if declared.is_none() && !environment.is_listed_module(module) {
            return None;
        }
        let removal = environment
            .knowledge
            .index
            .changes(module)
            .first()
            .filter(|it| it.removed && it.distribution == name)
            .map(range);
        let ranges: Vec<_> = removal.as_deref().into_iter().chain(declared.map(|pin| pin.range)).collect();
        environment.agree(&name, &ranges, None).requirements.into_iter().next()
    }

    pub(super) fn absent_name(&self, module: &str, name: &str, form: NameForm) -> Option<Observation> {
        let environment = self.environment();
        let dotted = dotted(module, name);
        let holder = self.modules.get(module);
        if holder.as_ref().is_some_and(|it| it.form() == Some(Form::Namespace)) && form == NameForm::Attribute {
            // What an uninstall leaves behind imports as an empty package.
            let has_code = |folder| !environment.resolver.names_in(folder, |it| it.ends_with(".py")).is_empty();
            let is_empty = !holder?.folders().iter().any(|folder| has_code(folder));
            return (is_empty && environment.is_listed_module(module)).then(|| self.not_installed(module)).flatten();
        }
        let zone = holder.as_ref().map_or(Zone::Site, |holder| holder.zone);
        let change = environment.absence(&dotted).filter(|_| zone != Zone::Project);
        let provider = holder.filter(|_| zone != Zone::Project).and_then(|holder| environment.owner(holder.file()));
        let provider = provider.or_else(|| environment.installed.get(change?.distribution));
        let owner = self.owner(self.failure);
        let is_own = owner.zip(provider).is_some_and(|(owner, provider)| owner.name == provider.name);
        if is_own || zone == Zone::Standard && self.failure.within.zone == Zone::Standard {
            return None;
        }
        let message = match form {
            NameForm::Module => format!("ModuleNotFoundError: No module named '{dotted}'"),
            NameForm::Attribute => format!("AttributeError: module '{module}' has no attribute '{name}'"),
            NameForm::Name => format!("ImportError: cannot import name '{name}' from '{module}'"),
        };
        let seen = MissingName {
            import: self.import(),
            module: module.to_owned(),
            name: name.to_owned(),
            form,
            package: self.package(),
            provider: provider.map(installed_package),
            standard: zone == Zone::Standard,
            change: change.map(|change| if change.removed { NameChange::Removed } else { NameChange::Added }),
            changed_in: change.map(|change| change.version.to_owned()),
            replacement: change.and_then(|change| change.replacement.map(str::to_owned)),
            agreement: provider.and_then(|provider| self.agreement(provider, change)),
        };
        Some(self.raising(seen, &message))
    }

    /// The versions that have this name and every other that the import goes on to need.
    fn agreement(&self, provider: &Distribution, change: Option<Change>) -> Option<Agreement> {
        let environment = self.environment();
        let declared = self.owner(self.failure).and_then(|owner| environment.pin(owner, &provider.name));
        let Some(change) = change else {
            return declared
                .filter(|pin| environment.violates(pin))
                .map(|pin| environment.agree(&provider.name, &[pin.range], None));
        };
        let history = |failure: &Arc<Failure>| match &failure.problem {
            Problem::Module(name) => environment.absence(name),
            Problem::Name { module, name, .. } => environment.absence(&dotted(module, name)),
            _ => None,
        };
        let changes = self.raised.failures.iter().filter_map(history).filter(|it| it.distribution == provider.name);
        let ranges: Vec<_> =
            changes.filter(|it| it.removed == change.removed).chain([change]).map(|it| range(&it)).collect();
        // The next major release is the likeliest to remove something else.
        let major = change.version.split('.').next().and_then(|major| major.parse::<u64>().ok());
        let ceiling = major.filter(|_| !change.removed).map(|major| format!("<{}", major + 1));
        Some(environment.agree(
            &provider.name,
            &ranges.iter().map(String::as_str).collect::<Vec<_>>(),
            ceiling.as_deref(),
        ))
    }

    fn owner(&self, failure: &Failure) -> Option<&Distribution> {
        self.environment().owner(failure.within.file()).filter(|_| failure.within.zone != Zone::Project)
    }
}

fn dotted(module: &str, name: &str) -> String {
    if module.is_empty() { name.to_owned() } else { format!("{module}.{name}") }
}

/// The releases on the side of a change that has the name.
fn range(change: &Change) -> String {
    format!(
        "{}{}",
        if change.removed { "<" } else { ">=" },
        change.version.strip_suffix(".0").unwrap_or(change.version)
    )
}

fn editable_source(distribution: &Distribution) -> Option<String> {
    let origin: serde_json::Value = serde_json::from_str(&distribution.read("direct_url.json")?).ok()?;
    let folder = origin["url"].as_str()?.strip_prefix("file://").filter(|_| origin["dir_info"]["editable"] == true)?;
    Some(folder.replace("%20", " "))
}
