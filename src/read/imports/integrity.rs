//! Compares what is on disk with what each distribution says that it installed.

use std::path::PathBuf;

use rayon::prelude::*;

use super::describe::damaged_library;
use super::environment::{Environment, SHARED_INIT, installed_package};
use super::linker;
use crate::model::kinds::imports::{DamagedMetadata, MissingFiles, OverwrittenFiles};
use crate::model::words::MetadataDamage;
use crate::model::{Aftermath, Evidence, Observation};
use crate::python::installed::{Distribution, RecordedFile};

/// These rewrite, split and prune files after RECORD is written.
const REPACKAGERS: &[&str] = &["conda", "debian", "dpkg", "rpm", "nix"];
/// Slim images delete these, and careless wheels all install them.
const INCIDENTAL: &[&str] = &["tests", "test", "testing", "examples", "docs", "scripts", "benchmarks", ".."];

/// None of these is known to stop an import, so each is at most a warning.
pub fn observe(environment: &Environment) -> Vec<Observation> {
    let check = |distribution| metadata(environment, distribution).or_else(|| files(environment, distribution));
    let observations = environment.installed.distributions.par_iter().filter_map(check);
    observations.map(|observation| Observation { aftermath: Aftermath::Handled, ..observation }).collect()
}

fn metadata(environment: &Environment, distribution: &Distribution) -> Option<Observation> {
    let mut copies = environment.installed.distributions.iter();
    let in_use = copies.find(|it| it.name == distribution.name && it.site == distribution.site)?;
    let (damage, text) = match distribution.metadata() {
        None => (MetadataDamage::Unreadable, "its metadata is missing, or gives no version".to_owned()),
        Some(_) if in_use.version == distribution.version => return None,
        Some(_) => (MetadataDamage::Duplicate, format!("{} is there too", linker::file_name(&in_use.info))),
    };
    let folder = distribution.info.display().to_string();
    let evidence = Evidence::new(linker::file_name(&distribution.info), text);
    Some(
        Observation::new(DamagedMetadata { folder, package: installed_package(in_use), damage })
            .with_evidence(evidence),
    )
}

/// Libraries and packages' own `__init__.py` files show nearly every kind of damage, and are one file in thirty.
fn is_telling(file: &RecordedFile) -> bool {
    let name = file.path.rsplit('/').next().unwrap_or_default();
    let is_library = [".so", ".dll", ".pyd", ".dylib"].iter().any(|ending| name.ends_with(ending))
        || name.starts_with("lib") && name.contains(".so.");
    (is_library || name == "__init__.py")
        && file.size > Some(SHARED_INIT)
        && !file.path.split('/').any(|part| INCIDENTAL.contains(&part))
}

fn files(environment: &Environment, distribution: &Distribution) -> Option<Observation> {
    let mut changed: Vec<(RecordedFile, PathBuf, Option<u64>)> = Vec::new();
    for file in distribution.record()?.files().filter(is_telling) {
        let path = distribution.site.join(file.path);
        let size = path.metadata().ok().map(|metadata| metadata.len());
        changed.extend((size != file.size).then_some((file, path, size)));
    }
    if changed.is_empty() || distribution.installer().is_some_and(|it| REPACKAGERS.contains(&it.as_str())) {
        return None;
    }
    changed.sort_by_key(|(file, ..)| std::cmp::Reverse(file.size));
    // A size that merely differs is no sign: strip and patchelf change it.
    changed.iter().find_map(|(file, path, size)| {
        let Some(size) = *size else {
            let count = changed.iter().filter(|(.., size)| size.is_none()).count() as u64;
            let evidence = Evidence { count, ..missing_evidence(distribution, file.path) };
            let seen = MissingFiles { import: None, file: file.path.into(), package: installed_package(distribution) };
            return Some(Observation::new(seen).with_evidence(evidence));
        };
        if let Some((winner, _)) = environment.claims(path).into_iter().find(|claim| claim.1 == Some(size)) {
            return (winner.name != distribution.name)
                .then(|| overwritten(environment, None, file.path, distribution, winner));
        }
        let trouble = linker::truncation(path).filter(|_| Some(size) < file.size)?;
        let seen = damaged_library(environment, None, path, &trouble);
        let evidence = Evidence::new(&seen.file, &seen.damage);
        Some(Observation::new(seen).with_evidence(evidence))
    })
}

pub fn missing_evidence(distribution: &Distribution, file: &str) -> Evidence {
    Evidence::new(format!("RECORD of {}", distribution.name), format!("lists {file}, which is not there"))
}

pub fn overwritten(
    environment: &Environment,
    import: Option<String>,
    file: &str,
    loser: &Distribution,
    winner: &Distribution,
) -> Observation {
    let needed_by = environment.dependants(&loser.name).iter().map(|(dependant, _)| dependant.name.clone()).collect();
    let text = format!("both {} and {} list it, and its size is that of the second", loser.name, winner.name);
    let seen = OverwrittenFiles {
        import,
        file: file.into(),
        package: installed_package(loser),
        provider: installed_package(winner),
        needed_by,
    };
    Observation::new(seen).with_evidence(Evidence::new(file, text))
}
