//! Changes as actions for the user's own installer, and what the user should know of them.

use super::holds::{Holds, allows};
use super::inventory::Inventory;
use super::uv;
use crate::model::repair::Change;
use crate::model::{Action, Facts, Install};
use crate::python::frameworks;
use crate::python::version::{self, Version};
use crate::resolve::choose::Wanted;
use crate::resolve::machine::Machine;
use crate::resolve::release;
use crate::system::search::file_name;
use crate::system::table::Tables;

/// Exact versions, so that the installer makes what was tried.
pub fn actions(changes: &[Change], inventory: &Inventory) -> Vec<Action> {
    let gone: Vec<_> = changes.iter().filter(|it| it.to.is_none()).map(|it| it.package.clone()).collect();
    let mut actions = Vec::from_iter((!gone.is_empty()).then_some(Action::Uninstall { packages: gone }));
    for change in changes {
        let Some(pin) = change.pin() else { continue };
        let index = uv::torch_tag(std::slice::from_ref(&pin)).map(|tag| release::torch_index(&tag));
        let (reinstall, conda) = (change.from == change.to, is_condas(change, inventory));
        let kind = Install { no_deps: reinstall || index.is_some(), index, reinstall, conda, ..Install::default() };
        let same = actions.iter_mut().find_map(|action| match action {
            Action::Install(it) if Install { requirements: Vec::new(), ..it.clone() } == kind => Some(it),
            _ => None,
        });
        match same {
            Some(install) => install.requirements.push(pin),
            None => actions.push(Action::Install(Install { requirements: vec![pin], ..kind })),
        }
    }
    // What pip finds missing beside a special build, it would take from the usual index.
    actions.sort_by_key(|it| matches!(it, Action::Install(it) if it.index.is_none() && !it.conda));
    actions
}

pub fn is_condas(change: &Change, inventory: &Inventory) -> bool {
    inventory.packages.get(&change.package).is_some_and(|package| package.is_condas)
}

/// The pins that are overruled, and the frameworks that move.
pub fn notes(changes: &[Change], holds: &Holds, facts: &Facts, tables: &Tables) -> Vec<String> {
    let mut notes = Vec::new();
    for Change { package, from, to } in changes.iter().filter(|it| it.from != it.to) {
        let Some(new) = to.as_ref().and_then(|to| to.parse::<Version>().ok()) else { continue };
        if let Some(asked) = holds.asked.get(package).filter(|it| !allows(&it.request, &new)) {
            let (file, text) = (file_name(&asked.file), &asked.request.text);
            notes.push(format!("{file} asks for {text}, and nothing that keeps it worked. Change it to allow {new}."));
        }
        if let Some(framework) = frameworks::framework_of(package).filter(|_| !frameworks::is_companion(package)) {
            notes.extend(from.as_ref().map(|_| format!("{package} itself moves, because that is the fix.")));
            notes.extend(gpu_note(framework, &new, facts, tables));
        }
    }
    notes
}

/// Says so if this build cannot drive the GPU, with the oldest that can.
fn gpu_note(framework: &'static str, installed: &Version, facts: &Facts, tables: &Tables) -> Option<String> {
    let machine = Machine { python: None, ..Machine::of(facts, tables) };
    let gpu = &machine.gpus.first()?.name;
    let (wanted, plain) = (Wanted { framework, requests: &[] }, version::release(&installed.to_string())?);
    let releases: Vec<_> = wanted.releases(tables).collect();
    let fitting = releases.iter().rev().filter(|it| **it >= plain);
    let oldest = fitting.filter_map(|it| wanted.fit(it, &machine, None).ok()).next()?;
    let is_usual = oldest.build.index().is_none();
    // The tables start too late to speak for older releases on a GPU that their first one drives.
    let is_unknown = is_usual && releases.last() == Some(&oldest.version);
    if is_unknown
        || (oldest.version == plain && (is_usual || installed.is_local()))
        || !(releases.contains(&plain) || Some(&plain) < releases.last())
    {
        return None;
    }
    Some(format!(
        "This build of {framework} {plain} cannot drive your {gpu}. The oldest that can is {} for {}, on Python {}; \
         `mldoctor plan install {framework}=={0}` gives its command.",
        oldest.version,
        oldest.build.tag(),
        oldest.wheels.pythons()
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Fact;
    use crate::model::facts::{Gpu, Vendor};

    fn note(torch: &str, capability: &str) -> Option<String> {
        let gpu = Gpu {
            name: "GPU".into(),
            vendor: Vendor::Nvidia,
            compute_capability: Some(capability.into()),
            ..Gpu::default()
        };
        let mut facts = Facts::default();
        facts.gpus.devices = Fact::known(vec![gpu], "test");
        gpu_note("torch", &torch.parse().unwrap(), &facts, &Tables::built_in())
    }

    #[test]
    fn an_era_s_framework_is_held_against_the_gpu() {
        assert!(note("1.4.0", "12.0").unwrap().contains("The oldest that can is 2.7.0 for cu128"));
        assert!(note("1.10.2", "8.6").unwrap().contains("The oldest that can is 1.10.2 for cu11"));
        assert_eq!((note("1.4.0", "7.0"), note("2.5.1", "8.6")), (None, None));
    }

    #[test]
    fn a_special_build_of_torch_comes_first_and_from_its_own_index() {
        let change = |package: &str, to: &str| Change { package: package.into(), from: None, to: Some(to.into()) };
        let changes =
            [change("numpy", "1.26.4"), change("torch", "2.1.0+cu118"), change("torchvision", "0.16.0+cu118")];
        let [Action::Install(torch), Action::Install(rest)] = &actions(&changes, &Inventory::default())[..] else {
            panic!()
        };
        assert_eq!((torch.requirements.len(), torch.index.clone()), (2, Some(release::torch_index("cu118"))));
        assert_eq!((&rest.requirements[..], &rest.index), (&["numpy==1.26.4".to_owned()][..], &None));
    }
}
