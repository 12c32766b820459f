//! A Python environment that a repair starts from.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::inventory::Inventory;
use super::uv;
use crate::model::Facts;
use crate::system::{Caller, search};

pub struct Environment {
    pub python: PathBuf,
    pub prefix: PathBuf,
    /// The folders that hold packages, in the order of Python's path.
    pub sites: Vec<PathBuf>,
    pub inventory: Inventory,
}

impl Environment {
    /// None if its Python does not run.
    pub fn of(facts: &Facts) -> Option<Self> {
        let sites: Vec<_> = facts.python.site_packages.value()?.iter().map(PathBuf::from).collect();
        let (python, prefix) = (facts.python.executable.value()?.into(), facts.python.prefix.value()?.into());
        Some(Self { python, prefix, inventory: Inventory::of(&sites), sites })
    }

    /// One that uv has made in `folder`.
    pub fn made_in(folder: &Path) -> Result<Self> {
        let versions = search::entries(folder.join("lib"), |name| name.starts_with("py"));
        let mut sites = versions.into_iter().chain([folder.join("Lib")]).map(|lib| lib.join("site-packages"));
        let sites = vec![sites.find(|site| site.is_dir()).context("uv made no site-packages folder")?];
        Ok(Self {
            python: uv::interpreter_in(folder),
            prefix: folder.to_owned(),
            inventory: Inventory::of(&sites),
            sites,
        })
    }

    pub fn is_venv(&self) -> bool {
        self.prefix.join("pyvenv.cfg").is_file()
    }

    /// `caller` after activating this venv.
    pub fn activated(&self, caller: &Caller) -> Result<Caller> {
        let folders = [uv::scripts_in(&self.prefix)].into_iter().chain(caller.folders("PATH"));
        let mut activated = caller.clone();
        activated.set("PATH", std::env::join_paths(folders)?);
        activated.set("VIRTUAL_ENV", &self.prefix);
        // `uv run` would otherwise use the project's own environment, or bring this one back to the lock file.
        activated.set("UV_PROJECT_ENVIRONMENT", &self.prefix);
        activated.set("UV_NO_SYNC", "1");
        Ok(activated)
    }
}
