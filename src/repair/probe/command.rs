//! Runs the user's command, and stops it once it is safely past its failure.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, ensure};

use super::{Failure, Outcome, Place, Probe, Proof, Subject};
use crate::repair::clock::Clock;
use crate::repair::environment::Environment;
use crate::repair::{process, uv};

const PULSE: &str = "_mldoctor_import_pulse";
const UNTOUCHED: SystemTime = SystemTime::UNIX_EPOCH;
/// No module takes longer than this to load without importing another.
const LONGEST_IMPORT: Duration = Duration::from_secs(3);
/// A command is safely past its failure when it has worked twice as long, and this much more.
const MARGIN: Duration = Duration::from_secs(10);

impl Probe<'_> {
    /// Runs the command's script only as far as the import that `failure` stopped. None if that cannot be done.
    pub fn start(&self, failure: &Failure, environment: &Environment, clock: &Clock) -> Result<Option<Outcome>> {
        let (Subject::Command(words), Some(frame)) = (&self.subject, failure.importing()) else { return Ok(None) };
        let script = self.caller.absolute(&frame.file);
        let is_script = |word: &OsString| same_file::is_same_file(self.caller.path(word), &script).unwrap_or(false);
        let Some(at) = words.iter().position(is_script).filter(|at| *at > 0) else { return Ok(None) };
        let mut words = words.clone();
        words[at] = self.stand_in("only_imports", include_str!("only_imports.py"), (&script, frame.line))?.into();
        Ok(Some(match self.command(&words, &self.place(environment)?, None, clock)? {
            Outcome::Passed(_) => Outcome::Passed(Proof::Started),
            Outcome::Failed(failure) => {
                Outcome::Failed(Rc::new(Failure { may_be_early: true, ..Rc::unwrap_or_clone(failure) }))
            }
        }))
    }

    pub(super) fn command(
        &self,
        words: &[OsString],
        place: &Place,
        patience: Option<Duration>,
        clock: &Clock,
    ) -> Result<Outcome> {
        let words: Vec<_> = words.iter().map(|word| self.redirected(word, place.environment)).collect();
        let mut command = place.caller.command(place.caller.locate(&words[0]));
        let pulse = self.pulse(place.environment)?;
        let last_import = || pulse.as_ref().and_then(|it| it.metadata().ok()?.modified().ok());
        // A file server has a clock of its own, so only a change of the file's time counts.
        let mut beat = (last_import(), None);
        let (output, started) = (self.scratch.path("output"), Instant::now());
        let (mut worked, mut before) = (Duration::ZERO, Duration::ZERO);
        let status = process::run(command.args(&words[1..]), &output, clock, |now| {
            if last_import() != beat.0 {
                beat = (last_import(), Some(now));
            }
            worked += if beat.1.is_some_and(|at| now - at < LONGEST_IMPORT) { Duration::ZERO } else { now - before };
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

    fn is_home(&self, environment: &Environment) -> bool {
        self.home.is_some_and(|home| home.prefix == environment.prefix)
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
