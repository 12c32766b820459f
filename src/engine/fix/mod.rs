//! Finds a repair, proves it in a trial copy of the environment, and applies it if asked.

mod account;
mod anew;
mod judge;
pub mod pointer;
mod target;
mod undo;

use std::cell::{Cell, RefCell};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use jiff::civil::Date;

use super::Context;
use crate::model::Facts;
use crate::read::manifests::project::Project;
use crate::repair::apply::Application;
use crate::repair::apply::journal::Journal;
use crate::repair::clock::{Clock, Halt, while_time_lasts};
use crate::repair::environment::Environment;
use crate::repair::holds::Holds;
use crate::repair::probe::statements::{self, Statement};
use crate::repair::probe::{Blame, Failure, Judge, Outcome, Probe, Proof, Subject};
use crate::repair::rebuild::Built;
use crate::repair::rebuild::era::{self, Era};
use crate::repair::scratch::Scratch;
use crate::repair::search::{Found, Search};
use crate::repair::uv::{self, Uv};
use crate::repair::{indexes, prescription};
use crate::report::Masked;
use crate::resolve::command;
use account::Account;
pub use undo::undo;

/// An installer is not cut off for the budget's sake, but nor may it hang for ever.
const TIME_TO_APPLY: Duration = Duration::from_secs(30 * 60);

pub struct Request {
    /// What to check and import. With a command they only say where the project is.
    pub paths: Vec<PathBuf>,
    pub command: Vec<OsString>,
    pub apply: bool,
    pub as_of: Option<Date>,
    pub budget: Duration,
    /// Once it is set, the work is cleared away and ends in `Halt::Interrupted`.
    pub interrupted: Arc<AtomicBool>,
}

/// All that one repair works with.
struct Job<'a> {
    context: &'a Context,
    request: &'a Request,
    facts: &'a Facts,
    /// None if there is no Python that runs.
    home: Option<&'a Environment>,
    project: &'a Project,
    folder: &'a Path,
    holds: Holds,
    statements: Vec<Statement>,
    probe: Probe<'a>,
    uv: Uv<'a>,
}

/// How to get the project running.
enum Way {
    Repair(Found),
    Anew(Box<Built>),
    /// A new environment, with a Python of this minor version that is not here.
    NeedsPython(Era, i16),
}

pub fn fix(context: &Context, request: &Request) -> Result<Masked> {
    let (caller, clock) = (&context.caller, Clock::start(request.budget, Arc::clone(&request.interrupted)));
    for path in &request.paths {
        ensure!(
            caller.path(path).exists(),
            "there is no {}; a command goes after `--`, as in `mldoctor fix -- python train.py`",
            path.display()
        );
    }
    let facts = target::examine(&request.command, context)?;
    let home = Environment::of(&facts);
    let is_unfinished = home.as_ref().map(Journal::state).transpose()?.flatten() == Some(false);
    ensure!(!is_unfinished, "an earlier `fix --apply` was cut short here; run `mldoctor fix --undo` first");

    let code = target::code(request, caller);
    let folder =
        code.first().map_or(caller.folder.as_path(), |it| if it.is_dir() { it } else { it.parent().unwrap_or(it) });
    let project = Project::find(folder, caller);
    let mut manifests: Vec<_> = project.wanted.iter().map(|it| it.file.as_path()).collect();
    manifests.dedup();
    let mut with_indexes = caller.clone();
    let prefix = home.as_ref().map(|it| it.prefix.as_path());
    indexes::variables(prefix, &manifests, caller).into_iter().for_each(|(name, value)| with_indexes.set(name, value));
    let (program, scratch) = (uv::find(caller)?, Scratch::new(prefix, caller)?);

    let is_installed = |module: &str| home.as_ref().is_some_and(|it| it.inventory.providers(module).next().is_some());
    let statements = match &home {
        Some(home) if code.is_empty() && request.command.is_empty() => target::usual_imports(&home.inventory, context),
        _ => statements::of(&statements::sources(&code), is_installed),
    };
    let judge = judge::Rules {
        context,
        facts: &facts,
        paths: &request.paths,
        program: Path::new(request.command.first().map_or("python".as_ref(), OsString::as_os_str)),
    };
    let subject = match request.command.is_empty() {
        true => Subject::Imports(RefCell::new(statements.clone())),
        false => Subject::Command(request.command.clone()),
    };
    let job = Job {
        context,
        request,
        facts: &facts,
        home: home.as_ref(),
        project: &project,
        folder: project.root.as_deref().unwrap_or(folder),
        holds: Holds::of(&project),
        statements,
        probe: Probe {
            subject,
            judge: &judge,
            caller,
            scratch: &scratch,
            tables: context.catalogue.tables(),
            home: home.as_ref(),
            longest: Cell::default(),
            trials: Cell::default(),
        },
        uv: Uv { program, caller: with_indexes, scratch: &scratch, clock: &clock },
    };
    judge.tell(&account::warning(request, &facts));
    let account = job.run()?;
    Masked::new(&account.report(&job)?)
}

impl Job<'_> {
    fn run(&self) -> Result<Account> {
        let Some(home) = self.home else {
            let Some(Way::Anew(built)) = self.anew()? else { return Err(target::no_python(self.facts)) };
            return self.offer(*built, None);
        };
        let progress = self.context.caller.progress("running it as it is");
        let first = match self.probe.run(home, Some(self.request.budget / 3), self.uv.clock)? {
            Outcome::Failed(failure) => failure,
            Outcome::Passed(Proof::Imported(0)) => bail!(
                "there is nothing to import here; name your project or your command, as in `mldoctor fix .` or \
                 `mldoctor fix -- python train.py`"
            ),
            passed => return Ok(Account::new(None, Found::unchanged(passed))),
        };
        drop(progress);
        self.probe.judge.tell(&format!("as it is: {}", first.title()));
        let account = match self.search(home, &first) {
            Err(error) if Halt::of(&error) != Some(Halt::Interrupted) => {
                let trouble = (first.blame() == Blame::Likely).then(|| format!("{error:#}"));
                let untried = Found::unchanged(Outcome::Failed(first.clone()));
                return Ok(Account { trouble, ..Account::new(Some(first), untried) });
            }
            searched => searched?,
        };
        match account {
            Way::Repair(found) => self.conclude(home, Account::new(Some(first), found)),
            Way::Anew(built) => self.offer(*built, Some(first)),
            Way::NeedsPython(era, minor) => Ok(anew::name_python(first, &era, minor)),
        }
    }

    fn search(&self, home: &Environment, first: &Rc<Failure>) -> Result<Way> {
        let is_empty = self.is_empty(home);
        if is_empty && let Some(way) = self.anew()? {
            return Ok(way);
        }
        let era = self.request.as_of.or_else(|| era::commits(self.folder, &self.context.caller).first().copied());
        let found =
            Search { original: home, holds: &self.holds, probe: &self.probe, uv: &self.uv, era }.run(first.clone())?;
        if is_empty || found.ran_out_of_time || found.clashes() == 0 {
            return Ok(Way::Repair(found));
        }
        let left = self.probe.imports_left();
        let is_better = |way: &Way| match way {
            Way::Anew(built) => built.found.clashes() < found.clashes(),
            _ => found.changes.is_empty(),
        };
        Ok(while_time_lasts(self.anew())?.filter(is_better).unwrap_or_else(|| {
            self.probe.take_up(left);
            Way::Repair(found)
        }))
    }

    fn conclude(&self, home: &Environment, mut account: Account) -> Result<Account> {
        let (facts, changes, repair) = (self.facts, &account.found.changes, &mut account.repair);
        repair.actions = prescription::actions(changes, &home.inventory);
        repair.command = command::render(&repair.actions, facts);
        repair.notes = prescription::notes(changes, &self.holds, facts, &self.context.catalogue.tables());
        if changes.iter().any(|it| prescription::is_condas(it, &home.inventory)) {
            repair.proven = false;
            repair.notes.push("conda installed some of these, so conda must move them. The trial had the same releases as wheels, and conda's own builds were not tried.".into());
        }
        if facts.python.externally_managed.value() == Some(&true) && !changes.is_empty() {
            repair.notes.push(
                "This Python belongs to the system, and installers refuse to change it. Use a virtual environment."
                    .into(),
            );
        } else if self.request.apply && repair.proven {
            let (clock, actions) = (self.uv.clock.anew(TIME_TO_APPLY), &repair.actions);
            let (uv, expected) = (&self.uv.with_clock(&clock), &account.found.outcome);
            let applied =
                Application { environment: home, facts, changes, actions, expected, probe: &self.probe, uv }.run();
            let is_active = ["VIRTUAL_ENV", "CONDA_PREFIX"]
                .iter()
                .any(|it| self.context.caller.path_in(it).as_ref() == Some(&home.prefix));
            let place = if is_active {
                String::new()
            } else {
                format!(" --python {}", command::quote(&self.shown(&home.python), facts))
            };
            account.record(applied, format!("`mldoctor fix --undo{place}` takes it back."))?;
        }
        Ok(account)
    }
}
