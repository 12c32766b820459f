//! Commands for a project of uv, Poetry or pixi, whose next run would undo what pip did.

use super::{installer, names, quote};
use crate::model::facts::{Installer, normalise_name};
use crate::model::{Facts, Install};

/// Whether the project's tool does this install, and so resolves the whole environment for it.
pub fn takes(install: &Install, facts: &Facts) -> bool {
    let is_plain = !(install.no_deps || install.no_build_isolation || install.no_cache || install.reinstall);
    names(install).count() == install.requirements.len()
        && match installer(facts) {
            Installer::Uv => facts.python.project.value().is_some() && !install.no_deps && !install.conda,
            Installer::Poetry => is_plain && !install.conda,
            Installer::Pixi => (is_plain && install.index.is_none()) || install.conda,
            Installer::Pip | Installer::Conda => false,
        }
}

pub fn add(install: &Install, facts: &Facts) -> String {
    let source = install.index.as_ref().and_then(|index| index.trim_end_matches('/').rsplit('/').next());
    let index = install.index.as_ref().zip(source);
    let mut requirements = install.requirements.clone();
    let (mut before, mut words) = (String::new(), vec![tool("add", facts)]);
    match installer(facts) {
        Installer::Poetry => {
            if let Some((index, source)) = index {
                let (index, source) = (quote(index, facts), quote(source, facts));
                before = format!("{} --priority=explicit {source} {index}\n", tool("source add", facts));
                words.push(format!("--source {source}"));
            }
            let bare = requirements.iter_mut().zip(names(install)).filter(|(it, name)| install.upgrade && it == name);
            bare.for_each(|(requirement, _)| requirement.push_str("@latest"));
        }
        Installer::Pixi if install.conda => requirements.iter_mut().for_each(|it| *it = super::for_conda(it)),
        Installer::Pixi => words.push("--pypi".to_owned()),
        _ => {
            words.extend(super::flags_by_name(install));
            let unisolated = names(install).filter(|_| install.no_build_isolation);
            words.extend(unisolated.map(|name| format!("--no-build-isolation-package {name}")));
            words.extend(install.only_binary.iter().map(|name| format!("--no-build-package {name}")));
            words.extend(install.no_cache.then(|| "--no-cache".to_owned()));
            words.extend(index.map(|(index, name)| format!("--index {}", quote(&format!("{name}={index}"), facts))));
        }
    }
    words.extend(requirements.iter().map(|requirement| quote(requirement, facts)));
    before + &words.join(" ")
}

/// These tools refuse to remove what the project does not list.
pub fn declares(name: &str, facts: &Facts) -> bool {
    facts.python.declared.value().is_some_and(|declared| declared.contains(&normalise_name(name)))
}

pub fn remove(names: &[String], facts: &Facts) -> String {
    let pypi = if installer(facts) == Installer::Pixi { " --pypi" } else { "" };
    format!("{}{pypi} {}", tool("remove", facts), names.join(" "))
}

/// With the way to a project or an environment that the tool would not find by itself.
pub fn tool(verb: &str, facts: &Facts) -> String {
    let elsewhere = facts.python.project.as_str().filter(|folder| *folder != ".");
    let place = |flag| elsewhere.map(|folder| format!(" {flag} {}", quote(folder, facts))).unwrap_or_default();
    match installer(facts) {
        Installer::Poetry => format!("poetry{} {verb}", place("--directory")),
        Installer::Pixi => format!("pixi {verb}{}", place("--manifest-path")),
        _ => format!("uv {verb}{}", place("--project")),
    }
}
