//! Makes a proven repair with the project's own installer, and takes it back if it does not hold.

pub mod journal;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::environment::Environment;
use super::holds::allows;
use super::inventory::Inventory;
use super::probe::{Outcome, Probe};
use super::process;
use super::uv::Uv;
use crate::model::facts::Shell;
use crate::model::repair::Change;
use crate::model::{Action, Fact, Facts};
use crate::python::requirement::Request;
use crate::resolve::command;
use crate::system::small_text;
use journal::Journal;

/// The files that each project's installer rewrites.
const MANIFESTS: &[(&str, &[&str])] = &[
    ("uv add", &["pyproject.toml", "uv.lock"]),
    ("uv remove", &["pyproject.toml", "uv.lock"]),
    ("poetry", &["pyproject.toml", "poetry.lock"]),
    ("pixi", &["pixi.toml", "pyproject.toml", "pixi.lock"]),
];
const LINES_QUOTED: usize = 6;

pub struct Application<'a> {
    pub environment: &'a Environment,
    pub facts: &'a Facts,
    pub changes: &'a [Change],
    pub actions: &'a [Action],
    /// How the trial ended, which the environment must match.
    pub expected: &'a Outcome,
    pub probe: &'a Probe<'a>,
    pub uv: &'a Uv<'a>,
}

impl Application<'_> {
    /// Gives how the check afterwards went. On an error the environment is as it was.
    pub fn run(&self) -> Result<Outcome> {
        let commands = self.commands()?;
        let journal = Journal::open(self.environment)?;
        journal.begin(self.changes, &self.manifests(&commands))?;
        match self.change(&commands, &journal) {
            Ok(outcome) => Ok(outcome),
            Err(error) => {
                journal.undo().with_context(|| format!("{error:#}"))?;
                Err(error.context("it was taken back"))
            }
        }
    }

    fn change(&self, commands: &[Vec<String>], journal: &Journal) -> Result<Outcome> {
        let Self { environment, uv, probe, .. } = *self;
        let conflicts = uv.conflicts(&environment.python)?;
        let installed = commands.iter().try_for_each(|words| self.install(words));
        // Only now is it known what else the installer has added.
        journal.finish(self.changes, installed.is_ok()).and(installed)?;
        let (python, prefix, sites) =
            (environment.python.clone(), environment.prefix.clone(), environment.sites.clone());
        let changed = Environment { inventory: Inventory::of(&sites), python, prefix, sites };
        // uv does not see the packages that an environment inherits.
        let is_met = |conflict: &&String| {
            let request = conflict.split('`').nth(3).and_then(|text| text.parse::<Request>().ok());
            request.is_some_and(|it| changed.inventory.version(&it.name).is_some_and(|version| allows(&it, &version)))
        };
        if let Some(conflict) = uv.conflicts(&environment.python)?.difference(&conflicts).find(|it| !is_met(it)) {
            bail!("the installer left a requirement violated. {conflict}");
        }
        let _progress = uv.caller.progress("checking again");
        let patience = if let Outcome::Passed(proof) = self.expected { proof.lasted() } else { None };
        match (probe.run(&changed, patience.or(Some(uv.clock.left() / 2)), uv.clock)?, self.expected) {
            (Outcome::Failed(failure), Outcome::Failed(expected)) if failure.compare(expected).is_ge() => {
                Ok(Outcome::Failed(failure))
            }
            (Outcome::Failed(failure), _) => Err(anyhow!("it worked in the trial, but not here: {}", failure.title())),
            (passed, _) => Ok(passed),
        }
    }

    /// The printed command, word by word.
    fn commands(&self) -> Result<Vec<Vec<String>>> {
        let mut facts = self.facts.clone();
        facts.system.shell = Fact::known(Shell::Posix, "fix");
        facts.python.command = facts.python.executable.clone();
        let text = command::render(self.actions, &facts).unwrap_or_default();
        text.lines()
            .map(|line| shlex::split(line).filter(|it| !it.is_empty()).with_context(|| format!("cannot run `{line}`")))
            .collect()
    }

    fn manifests(&self, commands: &[Vec<String>]) -> Vec<PathBuf> {
        let lines: Vec<_> = commands.iter().map(|words| words.join(" ")).collect();
        let names = MANIFESTS
            .iter()
            .find(|(start, _)| lines.iter().any(|line| line.starts_with(start)))
            .map_or(&[][..], |it| it.1);
        let is_project = |folder: &&Path| names.iter().any(|name| folder.join(name).is_file());
        let roots = [&self.environment.prefix, &self.uv.caller.folder].map(|start| start.ancestors().find(is_project));
        let mut files: Vec<_> =
            roots.iter().flatten().flat_map(|root| names.iter().map(|name| root.join(name))).collect();
        files.sort();
        files.dedup();
        files
    }

    fn install(&self, words: &[String]) -> Result<()> {
        let (uv, shown) = (self.uv, words.join(" "));
        let _progress = uv.caller.progress(&format!("running {shown}"));
        let mut command = match words[0].as_str() {
            "uv" => uv.installer(&words[1..]),
            program => {
                let caller = self.probe.place(self.environment)?.caller;
                let mut command = caller.command(caller.locate(program.as_ref()));
                command.args(&words[1..]);
                command
            }
        };
        let output = uv.scratch.path("installer.log");
        let status = process::run(&mut command, &output, uv.clock, |_| true)?;
        let said = small_text::read(output).unwrap_or_default();
        let lines: Vec<_> = said.lines().filter(|line| !line.trim().is_empty()).collect();
        let last = lines[lines.len().saturating_sub(LINES_QUOTED)..].join("\n");
        ensure!(status.is_some_and(|status| status.success()), "`{shown}` failed:\n{last}");
        Ok(())
    }
}
