//! The folder that holds the trials. It is removed at the end, or by the next run if this one is killed.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::system::{Caller, search};

pub const PREFIX: &str = ".mldoctor-trial-";
const LOCK: &str = "in-use";

pub struct Scratch {
    /// Closed before the folder is removed, as Windows requires.
    _lock: File,
    folder: TempDir,
}

impl Scratch {
    /// Among the temporary files, or else beside the environment at `prefix` if only there can its files be linked.
    pub fn new(prefix: Option<&Path>, caller: &Caller) -> Result<Self> {
        let temporary = ["TMPDIR", "TEMP", "TMP"].iter().find_map(|name| caller.path_in(name)).unwrap_or("/tmp".into());
        let beside = prefix.and_then(Path::parent).filter(|beside| !is_one_disk(beside, &temporary));
        match beside.map(Self::within) {
            Some(Ok(scratch)) => Ok(scratch),
            _ => Self::within(&temporary)
                .with_context(|| format!("cannot make a folder in {}; set TMPDIR to another", temporary.display())),
        }
    }

    fn within(parent: &Path) -> Result<Self> {
        for old in search::entries(parent, |name| name.starts_with(PREFIX)) {
            if !old.is_symlink() && File::open(old.join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok()) {
                let _ = fs::remove_dir_all(old);
            }
        }
        let mut builder = tempfile::Builder::new();
        // The command's output and the indexes' addresses are kept here.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix(PREFIX).tempdir_in(parent)?;
        // It gets its name only once it is locked, or another run would take the folder for abandoned.
        let unnamed = folder.path().join("starting");
        let lock = File::create(&unnamed)?;
        if lock.try_lock().is_ok() {
            fs::rename(unnamed, folder.path().join(LOCK))?;
        }
        Ok(Self { _lock: lock, folder })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) -> Result<PathBuf> {
        let path = self.path(name);
        fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }
}

#[cfg(unix)]
fn is_one_disk(one: &Path, other: &Path) -> bool {
    let device = |path: &Path| path.metadata().ok().map(|it| std::os::unix::fs::MetadataExt::dev(&it));
    device(one) == device(other)
}

#[cfg(windows)]
fn is_one_disk(one: &Path, other: &Path) -> bool {
    one.components().next() == other.components().next()
}
