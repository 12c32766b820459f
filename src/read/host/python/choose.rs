//! Decides which Python the user would get.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::{layout, pyenv};
use crate::model::facts::Python;
use crate::read::host::is_apples_installer;
use crate::system::Caller;
use crate::system::search::{self, file_name};

pub struct Choice {
    /// The interpreter, or the folder of an activated environment that has none.
    pub path: PathBuf,
    pub why: &'static str,
}

pub const BY_VENV: &str = "VIRTUAL_ENV";
pub const BY_CONDA: &str = "CONDA_PREFIX";
pub const BY_PATH: &str = "PATH";

/// The interpreters to try, in order.
pub fn choose(asked_for: Option<&Path>, caller: &Caller) -> Result<Vec<Choice>> {
    let one = |path: PathBuf, why| Ok(vec![Choice { path: caller.absolute(path), why }]);
    if let Some(path) = asked_for {
        return one(named(path, caller)?, "--python");
    }
    if let Some(prefix) = caller.path_in(BY_VENV).filter(|prefix| !layout::is_our_tool_environment(prefix)) {
        return one(layout::interpreter_in(&prefix).unwrap_or(prefix), BY_VENV);
    }
    if let Some(interpreter) = active_conda(caller).and_then(|prefix| layout::interpreter_in(&prefix)) {
        return one(interpreter, BY_CONDA);
    }
    let typed: Vec<_> = on_path(caller).into_iter().map(|(_, path)| Choice { path, why: BY_PATH }).collect();
    // To put it first on `PATH` is to activate it.
    let is_inactive = |venv: &PathBuf| typed.first().is_none_or(|first| first.path.parent() != venv.parent());
    let project = project_venv(caller).filter(is_inactive).map(|path| Choice { path, why: Python::UNCHOSEN });
    Ok(project.into_iter().chain(typed).collect())
}

/// The activated conda environment, unless it is base.
pub fn active_conda(caller: &Caller) -> Option<PathBuf> {
    let is_base = |prefix: &Path| {
        caller.variable("CONDA_DEFAULT_ENV").is_some_and(|name| name == "base") || prefix.join("condabin").is_dir()
    };
    caller.path_in(BY_CONDA).filter(|prefix| !is_base(prefix))
}

/// Each usual command for Python that the user's shell has, and the program that it runs.
pub fn on_path(caller: &Caller) -> Vec<(&'static str, PathBuf)> {
    let names: &[&str] = if cfg!(windows) { &["python", "python3", "py"] } else { &["python", "python3"] };
    names.iter().filter_map(|name| Some((*name, typed(name, caller)?))).collect()
}

/// What `name` runs in the user's shell, before a tool runner put its own environment in front.
pub fn typed(name: &str, caller: &Caller) -> Option<PathBuf> {
    let is_ours = |prefix: &Path| {
        let is_activated = caller.path_in(BY_VENV).is_some_and(|active| active == prefix);
        layout::is_our_tool_environment(prefix) || (!is_activated && layout::holds_only_us(prefix))
    };
    let folders = caller.program_folders();
    let mut programs = folders.filter_map(|folder| match search::program_in(&folder, name) {
        None if cfg!(windows) => Some(folder.join(name).with_extension("bat"))
            .filter(|it| it.is_file())
            .and_then(|it| pyenv::follow(&it, caller)),
        found => found,
    });
    let program = programs.find(|it| !it.ancestors().nth(2).is_some_and(is_ours) && !is_apples_installer(it))?;
    let program = pyenv::follow(&program, caller).unwrap_or(program);
    Some(caller.absolute(program))
}

fn named(given: &Path, caller: &Caller) -> Result<PathBuf> {
    let (shown, path) = (given.display(), &caller.absolute(given));
    let is_bare_name = given.components().count() == 1;
    if path.is_dir() {
        let in_bin = || search::program_in(path, "python");
        let by_name =
            || typed(file_name(given), caller).filter(|_| is_bare_name && file_name(given).starts_with("python"));
        let interpreter = layout::interpreter_in(path).or_else(in_bin).or_else(by_name);
        return interpreter.with_context(|| {
            format!("--python {shown}: this folder has no Python; give an environment or an interpreter")
        });
    }
    if path.symlink_metadata().is_ok() || (layout::Venv::of(path).is_some() && file_name(path) == "python") {
        return Ok(pyenv::follow(path, caller).unwrap_or(path.to_owned()));
    }
    let with_suffix = path.parent().and_then(|folder| search::program_in(folder, file_name(path)));
    match with_suffix.or_else(|| typed(file_name(path).trim_end_matches(".exe"), caller).filter(|_| is_bare_name)) {
        Some(program) => Ok(program),
        None => bail!("--python {shown}: there is no such file; give the path of an interpreter or of an environment"),
    }
}

/// `.venv` here, or at the root of the project that we are in.
fn project_venv(caller: &Caller) -> Option<PathBuf> {
    let here = &caller.folder;
    let is_root = |folder: &&Path| {
        ["pyproject.toml", "mldoctor.toml", "setup.py", ".git"].iter().any(|it| folder.join(it).exists())
    };
    let depth = here.ancestors().position(|folder| folder.join(".git").exists()).map_or(usize::MAX, |at| at + 1);
    let roots = here.ancestors().take(depth).filter(is_root);
    [here.as_path()].into_iter().chain(roots).find_map(|folder| layout::interpreter_in(&folder.join(".venv")))
}
