//! The project whose lock file rules an environment, so that a plain install would not last there.

use std::path::{Path, PathBuf};

use crate::model::Fact;
use crate::model::facts::{Installer, Python};
use crate::read::manifests::project::declared;
use crate::system::Caller;
use crate::system::search::file_name;
use crate::system::table::Tables;

/// Fills in `project` and `declared`, and corrects `installer`.
pub fn add_to(python: &mut Python, caller: &Caller) {
    let Some(prefix) = python.prefix.as_str().map(Path::new) else { return };
    let Some((installer, root)) = project(prefix, python.installer.value(), caller) else {
        python.project = Fact::Absent;
        return;
    };
    let (files, tables) = (["pyproject.toml", "pixi.toml"].map(|name| root.join(name)), Tables::built_in());
    let wanted = files.iter().flat_map(|file| declared::read_file(file, caller, &tables));
    python.declared = Fact::known(wanted.map(|it| it.name).collect::<Vec<_>>(), "the project's files");
    let is_around = nearest(&caller.folder).is_some_and(|it| same_file::is_same_file(it, &root).unwrap_or(false));
    python.project = Fact::known(if is_around { ".".to_owned() } else { root.display().to_string() }, "its files");
    python.installer = Fact::known(installer, "its files");
}

fn project(prefix: &Path, installer: Option<&Installer>, caller: &Caller) -> Option<(Installer, PathBuf)> {
    let above = |levels| prefix.ancestors().nth(levels);
    if above(2).is_some_and(|folder| file_name(folder) == ".pixi") {
        return Some((Installer::Pixi, above(3)?.to_owned()));
    }
    let around = nearest(&caller.folder);
    let is_chosen = |root: &&Path| {
        let chosen = caller.variable("UV_PROJECT_ENVIRONMENT").unwrap_or(".venv".as_ref());
        root.join("uv.lock").is_file() && same_file::is_same_file(root.join(chosen), prefix).unwrap_or(false)
    };
    if let Some(root) = above(1).into_iter().chain(around).find(is_chosen) {
        return Some((Installer::Uv, root.to_owned()));
    }
    let mut roots = above(1).into_iter().chain(around).filter(|_| installer == Some(&Installer::Poetry));
    Some((Installer::Poetry, roots.find(|root| root.join("poetry.lock").is_file())?.to_owned()))
}

/// The project that these tools would find by themselves.
fn nearest(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|it| it.join("pyproject.toml").is_file() || it.join("pixi.toml").is_file())
}
