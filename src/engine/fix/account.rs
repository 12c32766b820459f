//! Words how a repair ended, as a report.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::Result;

use super::{Job, Request};
use crate::engine::forward;
use crate::model::repair::Repair;
use crate::model::{Action, Facts, Finding, Fix, Report, Severity, Verdict};
use crate::repair::clock::Halt;
use crate::repair::environment::Environment;
use crate::repair::probe::{Failure, Outcome, Proof, Subject};
use crate::repair::search::Found;
use crate::report::{self, counted};
use crate::resolve::command::quote;

pub struct Account {
    /// How it failed as it was.
    pub first: Option<Rc<Failure>>,
    pub found: Found,
    pub repair: Repair,
    /// The folder of the new environment, if the repair is one.
    pub made: Option<PathBuf>,
    /// What kept the search from going on, or the repair from being applied.
    pub trouble: Option<String>,
}

/// What is said before anything is run.
pub fn warning(request: &Request, facts: &Facts) -> String {
    match &request.command[..] {
        [] => "running the imports, and then trying other versions in a copy of the environment".to_owned(),
        _ => format!(
            "running `{}`. If it fails it is run again, perhaps many times, in a copy of the environment",
            typed(request, facts)
        ),
    }
}

fn typed(request: &Request, facts: &Facts) -> String {
    request.command.iter().map(|word| quote(&word.to_string_lossy(), facts)).collect::<Vec<_>>().join(" ")
}

impl Account {
    pub fn new(first: Option<Rc<Failure>>, found: Found) -> Self {
        // A change that only trades one clash of versions for another is no repair.
        let proven = !found.changes.is_empty() && found.failure().is_none_or(|it| !it.is_a_clash());
        Self {
            repair: Repair { proven, changes: found.changes.clone(), ..Repair::default() },
            first,
            found,
            made: None,
            trouble: None,
        }
    }

    /// Takes in how applying went. If it failed, the proven command is still worth having.
    pub fn record(&mut self, applied: Result<Outcome>, note: String) -> Result<()> {
        match applied {
            Ok(outcome) => {
                (self.found.outcome, self.repair.applied) = (outcome, true);
                self.repair.notes.push(note);
            }
            Err(error) if Halt::of(&error) == Some(Halt::Interrupted) => return Err(error),
            Err(error) => (self.trouble, self.repair.python) = (Some(format!("{error:#}")), None),
        }
        Ok(())
    }

    pub fn report(self, job: &Job) -> Result<Report> {
        let mut findings = self.findings(job)?;
        let works = self.found.failure().is_none() && (self.repair.applied || self.first.is_none());
        let mut seen = BTreeSet::new();
        findings.retain(|finding| seen.insert(finding.title.clone()));
        let has_errors = findings.iter().any(|it| it.severity == Severity::Error);
        let repair = Repair {
            python: self.repair.python.clone().or(job.facts.python.executable.value().cloned()),
            trials: job.probe.trials.get(),
            summary: self.summary(job, has_errors),
            proof: self.proof(job),
            ..self.repair
        };
        let mut report = Report::new("fix", findings, job.facts.clone(), Verdict::Ok);
        report.verdict = match () {
            () if self.trouble.is_some() => Verdict::Unknown,
            () if works => report.verdict,
            () => Verdict::Error,
        };
        // What failed in a trial is told as if it had failed where the user will meet it.
        let prefix =
            self.made.as_ref().or(job.home.map(|it| &it.prefix)).map(|it| it.display().to_string()).unwrap_or_default();
        let scratch = job.probe.scratch;
        let trials = ["trial", "era"].map(|name| scratch.path(name).display().to_string());
        report.repair = Some(repair);
        report::everywhere(&report, |text| {
            trials.iter().fold(text.to_owned(), |text, trial| text.replace(trial, &prefix))
        })
    }

    /// What is still wrong, after the failure that is not yet mended.
    fn findings(&self, job: &Job) -> Result<Vec<Finding>> {
        let errors = |failure: &Failure| {
            failure.report.findings.iter().filter(|it| it.severity == Severity::Error).cloned().collect::<Vec<_>>()
        };
        let mut findings = Vec::new();
        if let Some(first) = self.first.as_ref().filter(|_| !self.repair.applied) {
            let mut report = Report { findings: errors(first), ..first.report.clone() };
            forward::offer(&mut report, job.context)?;
            findings = report.findings;
        }
        // Beside versions that were tried, the only advice that is left to give is to change the code instead.
        let is_left = |fix: &Fix| self.found.changes.is_empty() || fix.code.is_some();
        findings.iter_mut().for_each(|finding| finding.fixes.retain(is_left));
        findings.extend(self.found.set_aside.iter().chain(self.found.failure()).flat_map(|it| errors(it)));
        if matches!(job.probe.subject, Subject::Imports(_)) && (self.repair.applied || self.first.is_none()) {
            let made = self.made.as_deref().map(Environment::made_in).transpose()?;
            if let Some(environment) = made.as_ref().or(job.home) {
                let foretold = job.probe.judge.check(&job.probe.place(environment)?)?.findings;
                findings.extend(foretold.into_iter().filter(|it| !job.probe.has_run(it)));
            }
        }
        // What was tried in vain is no advice.
        let is_refuted = |it: &Finding| self.found.refuted.contains(&it.title);
        let changes_packages = |fix: &Fix| fix.actions.iter().any(|it| matches!(it, Action::Install(_)));
        findings.iter_mut().filter(|it| is_refuted(it)).for_each(|it| it.fixes.retain(|fix| !changes_packages(fix)));
        Ok(findings)
    }

    fn summary(&self, job: &Job, has_errors: bool) -> String {
        let (Repair { proven, applied, changes, .. }, failure) = (&self.repair, self.found.failure());
        let trials = counted(job.probe.trials.get() as usize, "trial");
        let rest = if failure.is_some() || !self.found.set_aside.is_empty() || (*applied && has_errors) {
            " Other versions do not mend what is still wrong."
        } else {
            ""
        };
        match failure {
            _ if let Some(trouble) = &self.trouble => match proven {
                true => format!("Found a repair in {trials}, but could not apply it: {trouble}"),
                false => format!("The search had to stop: {trouble}. The advice above is not proven. Nothing was changed."),
            },
            _ if *applied => format!("Repaired, after {trials}.{rest}"),
            _ if *proven && job.request.apply => {
                format!("Found a repair in {trials}, but it cannot be applied here.{rest}")
            }
            _ if *proven => format!(
                "Found a repair in {trials}. Nothing is changed yet: run the command above, or add --apply.{rest}"
            ),
            None if self.first.is_none() && has_errors => {
                "The imports work. Other versions do not mend what is wrong.".to_owned()
            }
            None if self.first.is_none() && job.request.paths.is_empty() && job.request.command.is_empty() => {
                "The installed ML packages import. To try your own code, use `mldoctor fix .` or `mldoctor fix -- python train.py`.".to_owned()
            }
            None if self.first.is_none() => "It works as it is, so nothing was changed.".to_owned(),
            None if !changes.is_empty() => {
                "These versions worked in a trial, but the command is not proven, and was not run.".to_owned()
            }
            None if self.found.set_aside.is_empty() => {
                "It failed once and then worked with no change, so nothing can be proven. If the first run left a file that it minds, remove that. Nothing was changed.".to_owned()
            }
            _ if self.found.ran_out_of_time => format!(
                "No repair was proven: the time ran out after {trials}. Allow more with --budget. Nothing was changed."
            ),
            Some(_) if !changes.is_empty() => format!(
                "No whole repair was found in {trials}: the command above gets only part of the way. Nothing was changed."
            ),
            Some(failure) if !failure.is_a_clash() && job.probe.trials.get() == 0 => {
                "This does not look like a clash of versions, so none were tried. Nothing was changed.".to_owned()
            }
            _ if job.probe.trials.get() == 0 => "No other versions could be tried. Nothing was changed.".to_owned(),
            _ => format!("No versions mended this in {trials}. Nothing was changed."),
        }
    }

    fn proof(&self, job: &Job) -> Option<String> {
        let command = typed(job.request, job.facts);
        let place = if self.repair.applied || self.first.is_none() { "" } else { " in a trial" };
        Some(match &self.found.outcome {
            _ if self.first.is_some() && self.found.changes.is_empty() => return None,
            Outcome::Passed(Proof::Finished) => format!("`{command}` ran to its end{place}."),
            Outcome::Passed(Proof::Started) => format!("The script's imports ran{place}."),
            Outcome::Passed(Proof::Imported(count)) => format!(
                "{} of other packages ran{place}. None of the project's own code was run.",
                counted(*count, "import")
            ),
            Outcome::Passed(Proof::Outlasted(time)) => {
                let failed = self
                    .first
                    .as_ref()
                    .map(|_| format!(" It had failed within {} s.", job.probe.longest.get().as_secs() + 1));
                format!(
                    "`{command}` ran for {} s{place} without failing, and was stopped.{} What comes later is not proven.",
                    time.as_secs(),
                    failed.unwrap_or_default()
                )
            }
            Outcome::Failed(failure) => {
                format!("It got past the first failure{place}, and then stopped here: {}", failure.title())
            }
        })
    }
}
