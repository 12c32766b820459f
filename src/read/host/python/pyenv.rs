//! Follows a pyenv shim by reading its version files. Running one costs a tenth of a second.

use std::path::{Path, PathBuf};

use crate::system::search::file_name;
use crate::system::{Caller, small_text};

/// The program that `shim` would run. None if it is no shim, or if only pyenv itself can tell.
pub fn follow(shim: &Path, caller: &Caller) -> Option<PathBuf> {
    let shims = shim.parent().filter(|folder| file_name(folder) == "shims")?;
    let root = shims.parent().filter(|root| root.join("versions").is_dir())?;
    let name = shim.file_stem().filter(|_| cfg!(windows)).or(shim.file_name())?.to_str()?;
    for version in selected(root, caller) {
        if version == "system" {
            break;
        }
        // A project's `.python-version` must not point at a program of its own.
        let home = Some(root.join("versions").join(&version)).filter(|it| file_name(it) == version && it.is_dir())?;
        let program = if cfg!(windows) { home.join(name).with_extension("exe") } else { home.join("bin").join(name) };
        if program.is_file() {
            return (!version.contains(['/', '\\'])).then_some(program);
        }
    }
    caller.programs(name).find(|program| program.parent().is_some_and(|folder| file_name(folder) != "shims"))
}

/// Whether `program` is a version manager's shim, and a version file here gives it a path to run.
pub fn would_run_a_projects_program(program: &Path, caller: &Caller) -> bool {
    let names_a_path = |folder: &Path| {
        let files = [".python-version", ".tool-versions"].map(|name| folder.join(name));
        let is_path = |line: &str| !line.starts_with('#') && (line.contains(['/', '\\']) || line.contains("path:"));
        files.iter().filter_map(small_text::read).any(|text| text.lines().any(is_path))
    };
    program.parent().is_some_and(|folder| file_name(folder) == "shims") && caller.folder.ancestors().any(names_a_path)
}

fn selected(root: &Path, caller: &Caller) -> Vec<String> {
    if let Some(versions) = caller.text("PYENV_VERSION").filter(|versions| !versions.is_empty()) {
        return versions.split(':').map(str::to_owned).collect();
    }
    let here = &caller.folder;
    let mut files = here.ancestors().map(|folder| folder.join(".python-version")).chain([root.join("version")]);
    let text = files.find_map(small_text::read).unwrap_or_default();
    let names = text.lines().filter_map(|line| line.split_whitespace().next());
    names.filter(|name| !name.starts_with('#')).map(str::to_owned).collect()
}
