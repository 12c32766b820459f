//! What a repair leaves where it is: the user's pins, the framework, and what could not be put back.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::inventory::Inventory;
use crate::python::frameworks;
use crate::python::requirement::Request;
use crate::python::version::Version;
use crate::read::manifests::project::{Origin, Project};

#[derive(Default)]
pub struct Holds {
    /// What the project asks for, by name.
    pub asked: BTreeMap<String, Asked>,
    /// The versions in its lock file.
    pub locked: BTreeMap<String, Request>,
}

pub struct Asked {
    pub request: Request,
    pub file: PathBuf,
}

impl Holds {
    pub fn of(project: &Project) -> Self {
        let mut holds = Self::default();
        for wanted in &project.wanted {
            let Ok(request) = wanted.requirement.parse::<Request>() else { continue };
            if wanted.origin == Origin::Locked {
                holds.locked.insert(wanted.name.clone(), request);
            } else if holds.asked.get(&wanted.name).is_none_or(|it| !it.request.is_limited()) {
                holds.asked.insert(wanted.name.clone(), Asked { request, file: wanted.file.clone() });
            }
        }
        holds
    }

    /// Each exact version that is asked for or locked, as `name==version`.
    pub fn pins(&self) -> Vec<String> {
        let requests = self.asked.values().map(|it| &it.request).chain(self.locked.values());
        let pinned: BTreeMap<_, _> = requests.filter_map(|it| Some((&it.name, it.pinned()?))).collect();
        pinned.iter().map(|(name, version)| format!("{name}=={version}")).collect()
    }

    /// The project's limit on a package, unless the installed version is outside it already.
    pub fn pin(&self, name: &str, inventory: &Inventory) -> Option<&Asked> {
        let asked = self.asked.get(name).filter(|it| it.request.is_limited())?;
        inventory.version(name).is_none_or(|version| allows(&asked.request, &version)).then_some(asked)
    }

    /// What the project asks for, where something else is installed.
    pub fn unmet(&self, name: &str, inventory: &Inventory) -> Option<&Request> {
        let version = inventory.version(name)?;
        let requests = self.asked.get(name).map(|it| &it.request).into_iter().chain(self.locked.get(name));
        requests.into_iter().find(|request| !allows(request, &version))
    }
}

pub fn allows(request: &Request, version: &Version) -> bool {
    request.allows(&version.clone().without_local())
}

pub fn is_framework(name: &str) -> bool {
    frameworks::framework_of(name).is_some()
}
