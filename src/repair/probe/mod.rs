//! Runs what must work, in any environment, and tells how it went.

mod blame;
mod failure;
pub mod statements;

use std::cell::{Cell, RefCell};
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::rc::Rc;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::clock::Clock;
use super::environment::Environment;
use super::scratch::{self, Scratch};
use super::{process, uv};
use crate::model::words::Owner;
use crate::model::{Finding, Observation, Report, Severity};
use crate::system::Caller;
pub use blame::Blame;
pub use failure::{Failure, advice_in};
use statements::Statement;

const PULSE: &str = "_mldoctor_import_pulse";
const UNTOUCHED: SystemTime = SystemTime::UNIX_EPOCH;
/// No module takes longer than this to load without importing another.
const LONGEST_IMPORT: Duration = Duration::from_secs(3);
/// A command is safely past its failure when it has worked twice as long, and this much more.
const MARGIN: Duration = Duration::from_secs(10);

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

    /// Runs the command's script only as far as the import that `failure` stopped. None if that cannot be done.
    pub fn start(&self, failure: &Failure, environment: &Environment, clock: &Clock) -> Result<Option<Outcome>> {
        let (Subject::Command(words), Some(frame)) = (&self.subject, failure.importing()) else { return Ok(None) };
        let script = self.caller.absolute(&frame.file);
        let is_script = |word: &OsString| same_file::is_same_file(self.caller.path(word), &script).unwrap_or(false);
        let Some(at) = words.iter().position(is_script).filter(|at| *at > 0) else { return Ok(None) };
        let mut words = words.clone();
        words[at] = self.stand_in("only_imports", include_str!("only_imports.py"), (&script, frame.line))?.into();
        Ok(Some(match self.command(&words, &self.place(environment)?, Some(Duration::MAX), clock)? {
            Outcome::Passed(_) => Outcome::Passed(Proof::Started),
            failed => failed,
        }))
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

    /// Leaves out the import that `failure` stopped, if there are others to prove.
    pub fn set_aside(&self, failure: &Failure) -> Option<Statement> {
        let Subject::Imports(statements) = &self.subject else { return None };
        let mut statements = statements.borrow_mut();
        let statement = statements.get(failure.step)?.clone();
        let is_absent = failure.exception.message == format!("No module named '{}'", statement.module);
        // Its place stays, so that the others keep their numbers.
        let alike =
            statements.iter_mut().filter(|it| **it == statement || (is_absent && it.module == statement.module));
        alike.for_each(|it| it.code.clear());
        Some(statement)
    }

    /// Whether `check` foretells the failure of an import that was run. What happened then counts for more.
    pub fn has_run(&self, finding: &Finding) -> bool {
        let code = finding.location.as_ref().and_then(|it| it.code.as_deref()).unwrap_or_default();
        let words = |code: &str| code.split(" as ").next().unwrap_or_default().replace([' ', '(', ')'], "");
        finding.severity == Severity::Error
            && self.imports_left().iter().any(|it| !it.code.is_empty() && words(&it.code) == words(code))
    }

    pub fn imports_left(&self) -> Vec<Statement> {
        if let Subject::Imports(statements) = &self.subject { statements.borrow().clone() } else { Vec::new() }
    }

    pub fn take_up(&self, imports: Vec<Statement>) {
        if let Subject::Imports(statements) = &self.subject {
            statements.replace(imports);
        }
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

    fn is_home(&self, environment: &Environment) -> bool {
        self.home.is_some_and(|home| home.prefix == environment.prefix)
    }

    fn command(&self, words: &[OsString], place: &Place, patience: Option<Duration>, clock: &Clock) -> Result<Outcome> {
        let words: Vec<_> = words.iter().map(|word| self.redirected(word, place.environment)).collect();
        let mut command = place.caller.command(place.caller.locate(&words[0]));
        let pulse = self.pulse(place.environment)?;
        let last_import = || pulse.as_ref().and_then(|it| it.metadata().ok()?.modified().ok());
        let is_importing = || last_import().is_some_and(|at| at.elapsed().unwrap_or_default() < LONGEST_IMPORT);
        let (output, started) = (self.scratch.path("output"), Instant::now());
        let (mut worked, mut before) = (Duration::ZERO, Duration::ZERO);
        let status = process::run(command.args(&words[1..]), &output, clock, |now| {
            worked += if is_importing() { Duration::ZERO } else { now - before };
            before = now;
            patience.map_or(worked < self.longest.get() * 2 + MARGIN, |patience| now < patience)
        })?;
        ensure!(
            last_import() != Some(UNTOUCHED),
            "the command starts a Python of its own choosing, so a trial copy cannot stand in for it. \
             Activate that environment, and give the command that runs inside it, such as `python train.py`"
        );
        if status.is_some_and(|status| status.success()) {
            return Ok(Outcome::Passed(Proof::Finished));
        }
        let took = started.elapsed();
        let failure = self.failure(status, place)?;
        // A job may hang once one of its processes has failed.
        if status.is_none() && (failure.exception.stack.is_empty() || failure.is_of_stopping()) {
            return Ok(Outcome::Passed(Proof::Outlasted(took)));
        }
        self.longest.set(self.longest.get().max(if status.is_some() { worked } else { Duration::ZERO }));
        Ok(Outcome::Failed(failure.into()))
    }

    fn imports(&self, statements: &[Statement], place: &Place, clock: &Clock) -> Result<Outcome> {
        let listed: Vec<_> = statements.iter().map(|it| (&it.file, it.line, &it.code)).collect();
        let script = self.stand_in("each_import", include_str!("each_import.py"), listed)?;
        let mut command = place.caller.command(&place.environment.python);
        let status = process::run(command.arg(script), &self.scratch.path("output"), clock, |_| true)?;
        let mut checked = self.judge.check(place)?;
        checked.findings.retain(|it| it.severity == Severity::Error && advice_in(it).next().is_some());
        if !status.is_some_and(|status| status.success()) {
            let mut failure = self.failure(status, place)?;
            let frame = failure.user_frames().next();
            let is_there = |it: &Statement| {
                let is_in = |file: &str| Path::new(file) == it.file;
                !it.code.is_empty() && frame.is_some_and(|at| is_in(&at.file) && at.line == Some(it.line as u32))
            };
            let there: Vec<_> = (0..statements.len()).filter(|at| is_there(&statements[*at])).collect();
            // One line may import several modules.
            let is_named = |at: &&usize| failure.exception.message.contains(&statements[**at].module);
            failure.step = there.iter().find(is_named).or(there.first()).copied().unwrap_or(statements.len());
            failure.foreseen = checked.findings;
            return Ok(Outcome::Failed(failure.into()));
        }
        checked.findings.retain(|finding| !self.has_run(finding));
        Ok(match checked.findings.is_empty() {
            true => Outcome::Passed(Proof::Imported(statements.iter().filter(|it| !it.code.is_empty()).count())),
            // The fewer errors are left, the further on it is.
            false => Outcome::Failed(Rc::new(Failure {
                step: usize::MAX - checked.findings.len(),
                ..Failure::new(checked, &[])
            })),
        })
    }

    fn failure(&self, status: Option<ExitStatus>, place: &Place) -> Result<Failure> {
        let (report, observations) = self.judge.explain(&self.scratch.path("output"), status, place)?;
        let mut failure = Failure::new(report, &observations);
        failure.exception.stack.retain(|frame| frame.owner != Owner::User || !frame.file.contains(scratch::PREFIX));
        Ok(failure)
    }

    /// Writes one of our scripts, with what it is to do beside it.
    fn stand_in(&self, name: &str, code: &str, task: impl Serialize) -> Result<PathBuf> {
        self.scratch.write(&format!("{name}.json"), &serde_json::to_string(&task)?)?;
        self.scratch.write(&format!("{name}.py"), code)
    }

    /// A word that names a program of the user's environment comes to name this one's.
    fn redirected(&self, word: &OsString, to: &Environment) -> OsString {
        let Some(home) = self.home.filter(|_| !self.is_home(to)) else { return word.clone() };
        let path = self.caller.absolute(word);
        let is_in =
            |folder: &Path| path.parent().is_some_and(|it| same_file::is_same_file(it, folder).unwrap_or(false));
        if Path::new(word).components().count() < 2
            || ![&uv::scripts_in(&home.prefix), &home.prefix].iter().any(|it| is_in(it))
        {
            return word.clone();
        }
        let name = path.file_name().unwrap_or_default();
        let is_python = name.to_string_lossy().starts_with("python");
        let theirs = if is_python { to.python.clone() } else { to.python.with_file_name(name) };
        [theirs.with_extension("cmd"), theirs].into_iter().find(|it| it.exists()).map_or(word.clone(), Into::into)
    }

    /// The file that is touched while a trial imports. The user's own environment gets none.
    fn pulse(&self, environment: &Environment) -> Result<Option<PathBuf>> {
        if !environment.prefix.starts_with(self.scratch.path("")) {
            return Ok(None);
        }
        let module = environment.sites[0].join(format!("{PULSE}.py"));
        fs::write(&module, include_str!("import_pulse.py"))
            .and_then(|()| fs::write(module.with_extension("pth"), format!("import {PULSE}\n")))
            .and_then(|()| File::options().write(true).open(&module)?.set_modified(UNTOUCHED))
            .with_context(|| format!("cannot write {}", module.display()))?;
        Ok(Some(module))
    }
}
