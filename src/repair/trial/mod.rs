//! A copy of an environment, in which any set of changes can be tried.

mod copy;
mod scripts;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::environment::Environment;
use super::files;
use super::inventory::Inventory;
use super::uv::{self, Answer, Refusal, Uv};
use crate::model::repair::Change;
use crate::python::installed::Installed;

pub struct Trial<'a> {
    pub environment: Environment,
    original: &'a Environment,
    uv: &'a Uv<'a>,
    /// What differs from the original now, or may after an install that failed.
    made: Vec<Change>,
    is_clean: bool,
    old_conflicts: BTreeSet<String>,
}

impl<'a> Trial<'a> {
    pub fn copy(original: &'a Environment, uv: &'a Uv<'a>, folder: &Path) -> Result<Self> {
        let python = uv.make_environment(&original.python, folder)?;
        let mut environment = Environment::made_in(folder)?;
        copy::packages(&original.sites, &environment.sites[0], uv.clock)?;
        if original.is_venv() {
            for name in ["share", "etc", "include", "Library"] {
                copy::folder(&original.prefix.join(name), &folder.join(name), uv.clock)?;
            }
        }
        #[cfg(unix)]
        if original.prefix.join("conda-meta").is_dir() {
            copy::conda_libraries(&original.prefix, folder).context("cannot link conda's libraries for a trial")?;
        }
        environment.inventory = Inventory::of(&environment.sites);
        let trial =
            Self { environment, original, uv, made: Vec::new(), is_clean: true, old_conflicts: uv.conflicts(&python)? };
        trial.copy_scripts()?;
        Ok(trial)
    }

    /// Makes it the original with just these changes. They are refused if they violate a requirement.
    pub fn set(&mut self, changes: &[Change]) -> Answer<()> {
        let python = &self.environment.python.clone();
        let is_kept = |change: &Change| self.is_clean && self.made.contains(change) && changes.contains(change);
        let stale: Vec<_> = self.made.iter().filter(|it| !is_kept(it)).map(|it| it.package.clone()).collect();
        let fresh: Vec<_> = changes.iter().filter(|it| !is_kept(it)).collect();
        let leaving: Vec<_> = stale.iter().chain(fresh.iter().map(|it| &it.package)).collect();
        if !leaving.is_empty() {
            self.uv.insist(self.uv.pip("uninstall", python).args(leaving), "remove packages from the trial")?;
        }
        for name in stale.iter().filter(|name| changes.iter().all(|it| it.package != **name)) {
            self.put_back(name).with_context(|| format!("cannot put {name} back into the trial"))?;
        }
        (self.made, self.is_clean) = (changes.to_vec(), false);
        let pins: Vec<_> = fresh.iter().filter_map(|it| it.pin()).collect();
        if !pins.is_empty() {
            let mut install = self.uv.pip("install", python);
            self.uv.give(install.arg("--no-deps").args(uv::torch_backend(&pins)), "-r", &pins)?;
            if let Err(refusal) = self.uv.run(&mut install)? {
                return Ok(Err(refusal));
            }
        }
        self.is_clean = true;
        self.environment.inventory = Inventory::of(&self.environment.sites);
        let conflict = self.uv.conflicts(python)?.difference(&self.old_conflicts).next().cloned();
        Ok(conflict.map_or(Ok(()), |conflict| Err(Refusal::Other(conflict))))
    }

    /// From the original's files, since the index may not have that build.
    fn put_back(&self, name: &str) -> Result<()> {
        let installed = Installed::on_path(&self.original.sites);
        let Some(distribution) = installed.get(name) else { return Ok(()) };
        for file in files::of(distribution) {
            if let Ok(inside) = file.strip_prefix(&distribution.site) {
                files::replace(&file, &self.environment.sites[0].join(inside), files::duplicate)?;
            }
        }
        self.copy_scripts()
    }

    fn copy_scripts(&self) -> Result<()> {
        let from = uv::scripts_in(&self.original.prefix);
        scripts::copy(&from, &self.environment.python, self.original.is_venv())
            .with_context(|| format!("cannot copy the programs in {} for a trial", from.display()))
    }
}

impl Drop for Trial<'_> {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.environment.prefix);
    }
}

/// An environment that has only the original's metadata. uv plans against it, while the trial keeps changing.
pub fn outline(original: &Environment, uv: &Uv, folder: &Path) -> Result<Environment> {
    uv.make_environment(&original.python, folder)?;
    let outline = Environment::made_in(folder)?;
    for distribution in Installed::on_path(&original.sites).active() {
        let to = outline.sites[0].join(distribution.info.file_name().unwrap_or_default());
        match distribution.info.is_dir() {
            true => copy::folder(&distribution.info, &to, uv.clock)?,
            false => files::duplicate(&distribution.info, &to)?,
        }
    }
    Ok(outline)
}
