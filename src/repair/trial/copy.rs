//! Fills a new environment with what Python would find in another.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rayon::prelude::*;

use crate::python::installed::Installed;
use crate::repair::clock::Clock;
use crate::repair::files;

/// Merges `sites` into one folder. As on Python's path, the first to have a module wins.
pub fn packages(sites: &[PathBuf], to: &Path, clock: &Clock) -> Result<()> {
    let installed = Installed::on_path(sites);
    let is_hidden = |info: &&PathBuf| !installed.active().any(|active| active.info == **info);
    let hidden: Vec<_> = installed.distributions.iter().map(|it| &it.info).filter(is_hidden).collect();
    sites
        .iter()
        .filter(|site| site.is_dir())
        .try_for_each(|site| merge(site, to, &|path| hidden.contains(&&path), clock))
}

/// Adds to `to` what it lacks of `from`.
pub fn folder(from: &Path, to: &Path, clock: &Clock) -> Result<()> {
    if from.is_dir() { merge(from, to, &|_| false, clock) } else { Ok(()) }
}

fn merge(from: &Path, to: &Path, is_left_out: &(dyn Fn(PathBuf) -> bool + Sync), clock: &Clock) -> Result<()> {
    clock.check()?;
    let trouble = |path: &Path| format!("cannot copy {} for a trial", path.display());
    fs::create_dir_all(to).with_context(|| trouble(from))?;
    let entries =
        fs::read_dir(from).and_then(Iterator::collect::<io::Result<Vec<_>>>).with_context(|| trouble(from))?;
    entries.par_iter().filter(|entry| !is_left_out(entry.path())).try_for_each(|entry| {
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        // A linked folder is copied too: an installer would delete the original's files through a link.
        let is_circle = || from.is_symlink() && from.canonicalize().is_ok_and(|real| from.starts_with(real));
        if from.is_dir() {
            return if to.join("__init__.py").exists() || is_circle() {
                Ok(())
            } else {
                merge(&from, &to, is_left_out, clock)
            };
        }
        match if from.is_file() { files::duplicate(&from, &to) } else { Ok(()) } {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error).context(trouble(&from)),
            _ => Ok(()),
        }
    })
}

/// conda's modules look for its libraries by a path that starts at themselves.
#[cfg(unix)]
pub fn conda_libraries(prefix: &Path, to: &Path) -> io::Result<()> {
    let is_library = |name: &str| !name.starts_with("python") && !to.join("lib").join(name).exists();
    let libraries = crate::system::search::entries(prefix.join("lib"), is_library);
    // Not its folders, through which an installer could write.
    libraries
        .iter()
        .filter(|it| it.is_file())
        .try_for_each(|it| std::os::unix::fs::symlink(it, to.join("lib").join(it.file_name().unwrap_or_default())))
}
