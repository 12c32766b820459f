//! Whether what a project's files ask for can be installed, goes together, and suits this machine.

mod base;
mod pins;
mod planned;

use std::path::Path;

use anyhow::Result;

use crate::model::words::BaseProblem;
use crate::model::{Facts, Reading, Seen};
use crate::read::manifests::{self, Environment, Kind, Knowledge, Pin};
use crate::system::Caller;
use crate::system::table::Tables;
use pins::{Asked, shares_marker};

/// How many earlier requests for the same distribution each is compared with.
const MOST_NAMESAKES: usize = 64;

pub fn examine(path: &Path, kind: Kind, facts: &Facts, tables: &Tables, caller: &Caller) -> Result<Reading> {
    let clash = |pin: &Pin, other: &Pin| Asked { pin, tables }.against(Asked { pin: other, tables }).is_some();
    let (environments, mut reading) = manifests::read(path, kind, facts, Knowledge { caller, tables, clash: &clash })?;
    for environment in &environments {
        let mut seen = pins::contradictions(environment, tables);
        let environment = &narrowed(environment, kind);
        seen.extend(pins::judge(environment, facts, tables, &mut reading.skipped));
        let of_base = base::judge(environment, facts, tables);
        let blames_driver =
            of_base.iter().any(|it| matches!(&it.seen, Seen::BadBase(it) if it.problem == BaseProblem::Driver));
        let of_builds = planned::judge(environment, facts, tables);
        seen.extend(of_base);
        seen.extend(of_builds.into_iter().filter(|it| !(blames_driver && matches!(it.seen, Seen::DriverTooOld(_)))));
        // Stages and groups repeat what they are built on.
        for observation in seen {
            if !reading.observations.iter().any(|it| it.seen == observation.seen && it.location == observation.location)
            {
                reading.observations.push(observation);
            }
        }
    }
    reading.skipped.dedup();
    Ok(reading)
}

/// What would be installed. A bare `torch` beside `torch==2.4.1` does not bring the newest.
fn narrowed(environment: &Environment, kind: Kind) -> Environment {
    let mut all = if kind == Kind::Constraints { Vec::new() } else { environment.pins.clone() };
    all.sort_by_cached_key(|it| (it.request.name.clone(), it.request.pinned().is_none(), !it.request.is_limited()));
    let mut pins = Vec::<Pin>::new();
    for pin in all {
        let mut namesakes =
            pins.iter_mut().rev().take(MOST_NAMESAKES).take_while(|it| it.request.name == pin.request.name);
        match namesakes.find(|it| shares_marker(it, &pin) && it.request.meets(&pin.request)) {
            Some(stricter) => stricter.request.narrow(&pin.request),
            None => pins.push(pin),
        }
    }
    Environment { pins, ..environment.clone() }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const SEEDS: [(Kind, &str); 4] = [
        (Kind::Requirements, include_str!("../../../fixtures/manifests/requirements.txt")),
        (Kind::Pyproject, include_str!("../../../fixtures/manifests/pyproject.toml")),
        (Kind::Conda, include_str!("../../../fixtures/manifests/environment.yml")),
        (Kind::Dockerfile, include_str!("../../../fixtures/manifests/Dockerfile")),
    ];

    proptest! {
        #[test]
        fn damaged_files_give_findings_that_point_into_them(
            seed in 0..SEEDS.len(),
            edits in prop::collection::vec((any::<prop::sample::Index>(), 0..9usize, "[-=<>~^+*.,;\\[\\]{}$\"'\\\\ \n0-9é]{0,3}|9{25}"), 1..6),
        ) {
            let (kind, text) = SEEDS[seed];
            let mut text: Vec<char> = text.chars().collect();
            for (at, removed, inserted) in edits {
                let at = at.index(text.len());
                text.splice(at..text.len().min(at + removed), inserted.chars());
            }
            let folder = tempfile::tempdir().unwrap();
            let (path, text) = (folder.path().join("file"), String::from_iter(text));
            std::fs::write(&path, &text).unwrap();
            for observation in examine(&path, kind, &Facts::default(), &Tables::built_in(), &Caller::at(folder.path())).into_iter().flat_map(|it| it.observations) {
                prop_assert!(observation.location.unwrap().line.unwrap() <= text.lines().count() as u64);
            }
        }
    }
}
