//! Fills an empty environment with what a project needs, as it was on one day.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use jiff::civil::{Date, date};

use super::era;
use crate::model::facts::normalise_name;
use crate::python::requirement::Parts;
use crate::repair::uv::{Refusal, Uv};

/// Before this day the build tools could not be driven as installers drive them now.
const OLDEST_TOOLS: Date = date(2021, 1, 1);
const TOOLS: [&str; 3] = ["pip", "setuptools", "wheel"];

pub struct Stock<'a> {
    uv: &'a Uv<'a>,
    python: &'a Path,
    day: Date,
    wheels_only: BTreeSet<String>,
    /// The packages that may be of any date.
    undated: BTreeSet<String>,
    held: Vec<String>,
    /// The requirements that could not be met as they are, each with why.
    pub unmet: Vec<(String, Refusal)>,
}

impl<'a> Stock<'a> {
    pub fn new(uv: &'a Uv<'a>, python: &'a Path, day: Date, wheels_only: BTreeSet<String>) -> Self {
        Self { uv, python, day, wheels_only, undated: BTreeSet::new(), held: Vec::new(), unmet: Vec::new() }
    }

    /// Old code counts on setuptools being there, and its user on pip. An index of one's own may lack them.
    pub fn add_tools(&mut self) -> Result<()> {
        self.install(&TOOLS.map(str::to_owned)[..2], &[]).map(drop)
    }

    /// A pin may have been raised since the day.
    pub fn exempt(&mut self, names: impl IntoIterator<Item = String>) {
        self.undated.extend(names);
    }

    /// Whether they have wheels for this Python, without installing them.
    pub fn could_have(&mut self, requirements: &[String]) -> Result<bool> {
        Ok(self.install(requirements, &["--dry-run", "--no-deps"])?.is_ok())
    }

    /// Installs as many as it can. One that cannot be had is tried at any version, and then of any date.
    pub fn add(&mut self, requirements: &[String]) -> Result<()> {
        let Err(refusal) = self.install(requirements, &[])? else {
            self.held.extend_from_slice(requirements);
            return Ok(());
        };
        let [requirement] = requirements else {
            let (first, second) = requirements.split_at(requirements.len() / 2);
            return if requirements.is_empty() { Ok(()) } else { self.add(first).and_then(|()| self.add(second)) };
        };
        let name = normalise_name(Parts::of(requirement).name);
        self.unmet.push((requirement.clone(), refusal));
        if Parts::of(requirement).address.is_some() {
            return Ok(());
        }
        let bare = [name.clone()];
        if self.install(&bare, &[])?.is_ok() || (self.undated.insert(name.clone()) && self.install(&bare, &[])?.is_ok())
        {
            self.held.push(name);
        }
        Ok(())
    }

    fn install(&mut self, requirements: &[String], flags: &[&str]) -> Result<Result<(), Refusal>> {
        let mut unbuilt = None;
        loop {
            let mut install = self.uv.pip("install", self.python);
            install.args(flags).arg(format!("--exclude-newer={}", self.day));
            let tools =
                TOOLS.iter().filter(|it| !self.undated.contains(**it)).map(|it| (*it, self.day.max(OLDEST_TOOLS)));
            let exempt = tools.chain(self.undated.iter().map(|it| (it.as_str(), era::today())));
            install.args(exempt.map(|(name, day)| format!("--exclude-newer-package={name}={day}")));
            install.args(self.wheels_only.iter().map(|name| format!("--only-binary={name}")));
            self.uv.give(&mut install, "-r", self.held.iter().chain(requirements))?;
            match self.uv.run(&mut install)? {
                Err(Refusal::Unbuilt(name)) if self.wheels_only.insert(name.clone()) => {
                    unbuilt = Some(Refusal::Unbuilt(name))
                }
                answer => return Ok(answer.map(drop).map_err(|refusal| unbuilt.unwrap_or(refusal))),
            }
        }
    }
}
