//! Requirement files and Dockerfiles.

use std::path::{Path, PathBuf};

use crate::model::{Facts, Reading};
use crate::read::manifests::{self, Kind};
use crate::resolve;
use crate::rules::Tables;

pub fn examine(paths: &[PathBuf], facts: &Facts, tables: &Tables) -> Reading {
    let mut reading = Reading::default();
    for (path, kind) in paths.iter().flat_map(|path| manifests::find(path)) {
        match resolve::manifests::examine(&path, kind, facts, tables) {
            Ok(mut one) => {
                // A file that another includes is met twice.
                one.observations.retain(|new| {
                    reading.observations.iter().all(|old| old.location != new.location || old.seen != new.seen)
                });
                reading.absorb(one);
            }
            Err(error) => reading.unreadable.push(format!("{error:#}")),
        }
    }
    reading
}

/// Whether `path` is a file that this check alone should read.
pub fn claims(path: &Path) -> bool {
    Kind::of(path).is_some()
}
