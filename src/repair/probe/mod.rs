//! Runs what must work, in any environment, and tells how it went.

mod blame;
mod command;
mod failure;
mod imports;
pub mod statements;

use std::cell::{Cell, RefCell};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

use super::clock::Clock;
use super::environment::Environment;
use super::scratch::{self, Scratch};
use super::uv;
use crate::model::words::Owner;
use crate::model::{Observation, Report};
use crate::system::table::Tables;
use crate::system::{Caller, status};
pub use blame::Blame;
pub use failure::{Failure, advice_in};
use statements::Statement;

/// The rules, which the engine lends.
pub trait Judge {
    /// The diagnosis of what a command printed. `status` is none if it was stopped.
    fn explain(&self, output: &Path, status: Option<ExitStatus>, place: &Place) -> Result<(Report, Vec<Observation>)>;

    /// What `check` says of the paths that `fix` was given.
    fn check(&self, place: &Place) -> Result<Report>;

    /// Shows the user how the work goes.
    fn tell(&self, news: &str);
}

pub struct Place<'a> {
    pub environment: &'a Environment,
    /// With that environment activated.
    pub caller: Caller,
}

pub enum Subject {
    Command(Vec<OsString>),
    Imports(RefCell<Vec<Statement>>),
}

#[derive(Clone, Debug)]
pub enum Outcome {
    Passed(Proof),
    Failed(Rc<Failure>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Proof {
    /// Only the imports at the head of the command's script were run.
    Started,
    Finished,
    /// It was stopped after this long.
    Outlasted(Duration),
    /// So many statements.
    Imported(usize),
}

impl Outcome {
    pub fn failure(&self) -> Option<&Rc<Failure>> {
        if let Self::Failed(failure) = self { Some(failure) } else { None }
    }
}

impl Proof {
    pub fn lasted(self) -> Option<Duration> {
        if let Self::Outlasted(time) = self { Some(time) } else { None }
    }
}

pub struct Probe<'a> {
    pub subject: Subject,
    pub judge: &'a dyn Judge,
    pub caller: &'a Caller,
    pub scratch: &'a Scratch,
    pub tables: Tables,
    /// The user's own environment, which the command may name.
    pub home: Option<&'a Environment>,
    /// The longest that the command has run before it failed.
    pub longest: Cell<Duration>,
    pub trials: Cell<u32>,
}

impl Probe<'_> {
    /// Runs all of it. With `patience` a command is stopped after that long; otherwise once it is past every failure.
    pub fn run(&self, environment: &Environment, patience: Option<Duration>, clock: &Clock) -> Result<Outcome> {
        let place = self.place(environment)?;
        match &self.subject {
            Subject::Command(words) => self.command(words, &place, patience, clock),
            Subject::Imports(statements) => self.imports(&statements.borrow(), &place, clock),
        }
    }

    /// Counts a trial, and tells how it went.
    pub fn record(&self, tried: &str, outcome: &Outcome) {
        self.trials.set(self.trials.get() + 1);
        let result = match outcome {
            Outcome::Passed(Proof::Started) => "the imports work",
            Outcome::Passed(_) => "it works",
            Outcome::Failed(failure) => failure.title(),
        };
        self.judge.tell(&format!("trial {}, {tried}: {result}", self.trials.get()));
    }

    pub fn place<'e>(&self, environment: &'e Environment) -> Result<Place<'e>> {
        let caller = if environment.is_venv() {
            environment.activated(self.caller)?
        } else {
            let mut caller = self.caller.clone();
            let folders = environment.python.parent().map(Path::to_owned).into_iter();
            let folders = folders.chain([uv::scripts_in(&environment.prefix)]).chain(caller.folders("PATH"));
            caller.set("PATH", std::env::join_paths(folders)?);
            caller
        };
        Ok(Place { environment, caller })
    }

    fn failure(&self, status: Option<ExitStatus>, place: &Place) -> Result<Failure> {
        let (report, observations) = self.judge.explain(&self.scratch.path("output"), status, place)?;
        let mut failure = Failure::new(report, &observations);
        failure.exception.stack.retain(|frame| frame.owner != Owner::User || !frame.file.contains(scratch::PREFIX));
        failure.may_be_early = status.is_some_and(|status| status::crash_name(status).is_some());
        failure.is_charted =
            failure.provider.as_ref().is_some_and(|name| self.tables.find("releases", name).next().is_some());
        Ok(failure)
    }

    /// Writes one of our scripts, with what it is to do beside it.
    fn stand_in(&self, name: &str, code: &str, task: impl Serialize) -> Result<PathBuf> {
        self.scratch.write(&format!("{name}.json"), &serde_json::to_string(&task)?)?;
        self.scratch.write(&format!("{name}.py"), code)
    }
}
