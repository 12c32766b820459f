//! Copies an environment's files quickly, so that what happens to the copy does not reach the original.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::python::installed::Distribution;
use crate::system::{path, search};

/// Python and the installers put new files in the place of these. Programs do rewrite sources and settings in place.
const NEVER_REWRITTEN: &[&str] = &["pyc", "pyi", "h", "hpp", "cuh", "inc", "so", "pyd", "dll", "dylib", "a", "lib"];
const LARGE: u64 = 4 << 20;

/// Links what nothing rewrites, where the disk allows, and copies the rest.
pub fn duplicate(from: &Path, to: &Path) -> io::Result<()> {
    let facts = from.metadata()?;
    let is_lasting = from.extension().is_some_and(|it| NEVER_REWRITTEN.iter().any(|never| it == *never));
    if is_lasting || facts.len() > LARGE { link(from, to) } else { copy(from, to) }
}

/// A copy where no link can be made. A link to a file gives that file.
pub fn link(from: &Path, to: &Path) -> io::Result<()> {
    match if from.is_symlink() { Err(io::ErrorKind::Unsupported.into()) } else { fs::hard_link(from, to) } {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => copy(from, to),
        linked => linked,
    }
}

/// With its time, by which Python knows that the bytecode still fits. It never writes into a file that is there.
fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let (mut old, mut new) = (File::open(from)?, File::create_new(to)?);
    io::copy(&mut old, &mut new)?;
    let facts = old.metadata()?;
    new.set_modified(facts.modified()?)?;
    new.set_permissions(facts.permissions())
}

/// Puts `from` in the place of whatever is at `to`.
pub fn replace(from: &Path, to: &Path, how: fn(&Path, &Path) -> io::Result<()>) -> io::Result<()> {
    to.parent().map(fs::create_dir_all).transpose()?;
    remove(to)?;
    how(from, to)
}

pub fn remove(file: &Path) -> io::Result<()> {
    fs::remove_file(file).or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

/// The files of a distribution that are there, with the bytecode of its sources.
pub fn of(distribution: &Distribution) -> Vec<PathBuf> {
    let recorded = distribution.record().into_iter().flat_map(|record| record.files());
    let mut files: Vec<_> = recorded.map(|file| path::tidy(&distribution.site.join(file.path))).collect();
    files.extend(search::entries(&distribution.info, |_| true));
    files.sort();
    let mut folders: Vec<_> = files.iter().filter_map(|file| file.parent()).collect();
    folders.sort();
    folders.dedup();
    let is_ours = |folder: &Path, name: &str| {
        files.binary_search(&folder.join(format!("{}.py", name.split('.').next().unwrap_or_default()))).is_ok()
    };
    let bytecode = folders.iter().flat_map(|it| search::entries(it.join("__pycache__"), |name| is_ours(it, name)));
    files.extend(bytecode.collect::<Vec<_>>());
    files.sort();
    files.dedup();
    files.retain(|file| file.is_file());
    files
}
