//! The user's scripts, notebooks, datasets and model folders. Nothing is run or unpickled.

mod discover;
#[cfg(test)]
mod fuzz;
mod labels;
mod pretrained;
mod shards;
mod sniff;
mod tfrecord;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;

use super::code::{self, Settings, Silencer};
use super::files::{Meter, Meters, count, has_extension, in_file, shown, unreadable};
use crate::model::{Reading, Skipped};
use crate::python::json;
use crate::system::Caller;
use crate::system::path::tidy_on_disk;
use crate::system::search::file_name;
use discover::Found;

/// The abstract run of a script recurses, within a limit of its own.
const STACK_SIZE: usize = 64 << 20;

/// Whether an absolute path is a file of a kind that is examined here.
pub fn knows(path: &Path) -> bool {
    sniff::kind(path).is_ok_and(|kind| kind.is_some())
}

/// Also gives those of the paths that are, or hold, nothing of a known kind.
pub fn examine(
    paths: &[PathBuf],
    settings: &Settings,
    is_silenced: Silencer,
    caller: &Caller,
) -> anyhow::Result<(Reading, Vec<PathBuf>)> {
    let threads = rayon::ThreadPoolBuilder::new().stack_size(STACK_SIZE).build()?;
    let progress = caller.progress("looking for scripts, data and models");
    let meter = |what, total| Meter { progress: &progress, what, total, done: AtomicU64::new(0) };
    Ok(threads.install(|| {
        let Found { scripts, labels, models, records, links, unknown, mut reading } = discover::find(paths, caller);
        reading.absorb(code::examine(&scripts, settings, &meter, is_silenced, caller));
        let mut covered = HashSet::new();
        reading.absorb(labels::examine(&labels, settings.os, &mut covered, &meter, caller));
        covered.extend(paths.iter().map(|path| tidy_on_disk(&caller.path(path))));
        for (link, target) in links {
            if !covered.iter().any(|it| it.starts_with(&link) || it.starts_with(&target)) {
                reading
                    .skipped
                    .push(Skipped::new(shown(&link, caller), "it is a link to a folder; name it to check it"));
            }
        }
        models.iter().for_each(|folder| reading.absorb(pretrained::examine(folder, caller)));
        reading.absorb(tfrecord::examine(&records, &meter, caller));
        (reading, unknown)
    }))
}
