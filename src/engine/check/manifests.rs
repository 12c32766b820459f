//! Requirement files and Dockerfiles.

use std::path::{Path, PathBuf};

use crate::model::{Facts, Reading};
use crate::read::manifests::{self, Kind};
use crate::resolve;
use crate::rules::Tables;
use crate::system::Caller;

pub fn examine(paths: &[PathBuf], facts: &Facts, tables: &Tables, caller: &Caller) -> Reading {
    let mut reading = Reading::default();
    for (path, kind) in paths.iter().flat_map(|path| files_at(path, caller)) {
        match resolve::manifests::examine(&path, kind, facts, tables, caller) {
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

fn files_at(path: &Path, caller: &Caller) -> impl Iterator<Item = (PathBuf, Kind)> {
    manifests::find(&caller.path(path)).into_iter().map(move |(file, kind)| (caller.as_given(path, &file), kind))
}

/// Whether `path` is a file that this check alone should read.
pub fn claims(path: &Path) -> bool {
    Kind::of(path).is_some()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn paths_start_in_the_caller_s_folder() {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("app")).unwrap();
        for (name, text) in [
            ("requirements.txt", "-r base.txt\n-e app\ntorch==2.4.1"),
            ("base.txt", "torchvision==0.15.2"),
            ("setup.py", ""),
        ] {
            fs::write(folder.path().join("app").join(name), text).unwrap();
        }
        let reading = examine(&["app".into()], &Facts::default(), &Tables::built_in(), &Caller::at(folder.path()));
        let files = reading.observations.into_iter().filter_map(|it| it.location?.file.map(PathBuf::from));
        assert_eq!(files.collect::<Vec<_>>(), [Path::new("app/base.txt")]);
    }
}
