//! The code that belongs with a file.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::dotted::split;
use super::listed::Listed;
use crate::python::finder::{Form as ModuleForm, Resolver};
use crate::python::source::uses::{Form, Survey};
use crate::python::source::walk;
use crate::system::Caller;

const MARKS: &[&str] = &[".git", "pyproject.toml", "setup.py", "requirements.txt", "environment.yml", "pixi.toml"];

/// The nearest folder above a file that looks like a project's, or else the working folder, or else its own.
/// A home folder holds many projects, and so do those above it. Paths are canonical.
pub fn root_of<'p>(file: &'p Path, caller: &Caller) -> Option<&'p Path> {
    let (home, working) = (caller.home().and_then(|it| it.canonicalize().ok()), caller.folder.canonicalize().ok());
    let is_shared = |folder: &Path| folder.parent().is_none() || home.as_ref().is_some_and(|it| it.starts_with(folder));
    let mut folders = file.ancestors().skip(1).take_while(|folder| !is_shared(folder));
    let marked = folders.clone().find(|folder| MARKS.iter().any(|mark| folder.join(mark).exists()));
    marked.or(folders.clone().find(|folder| Some(*folder) == working.as_deref())).or(folders.next())
}

/// The scripts and notebooks of the projects that these files are in. A patch cannot go through a link.
pub fn files(seeds: &BTreeSet<PathBuf>, caller: &Caller) -> BTreeSet<PathBuf> {
    let roots: BTreeSet<_> = seeds.iter().filter_map(|file| root_of(file, caller)).collect();
    let found = roots.iter().flat_map(|root| walk::code(root).files).filter(|file| !file.is_symlink());
    found.chain(seeds.iter().cloned()).collect()
}

/// The names that a file gives a meaning of its own: by assigning to a library's, or by importing a module that
/// lies beside it or in `root`.
pub fn supplied(file: &Path, root: Option<&Path>, survey: &Survey, resolver: &Resolver) -> Vec<String> {
    let beside = file.parent().filter(|folder| !folder.join("__init__.py").exists());
    let folders: Vec<_> = beside.into_iter().chain(root).map(Path::to_owned).collect();
    let mut names = Vec::new();
    for it in &survey.uses {
        let top = super::dotted::top(&it.dotted);
        match it.form {
            Form::Written => names.push(it.dotted.clone()),
            Form::Read(_) => {}
            _ => names.extend(
                resolver.find_in(top, &folders).filter(|it| it.form != ModuleForm::Namespace).map(|_| top.to_owned()),
            ),
        }
    }
    names
}

/// The listed methods that a file defines, so that a call of that name may be of its own.
pub fn own_methods(survey: &Survey, listed: &Listed) -> Vec<String> {
    listed.methods().filter(|method| survey.names.get(split(method).1).is_some()).map(str::to_owned).collect()
}
