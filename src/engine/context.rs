//! What every command works with, and what each does last: judge what the readers saw.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow};

use super::config::{self, Config, FailOn};
use crate::diagnose::{self, Diagnosis};
use crate::model::facts::Os;
use crate::model::why::{Candidate, Outcome};
use crate::model::{Facts, Observation, Reading, Report, Severity, Skipped, Verdict};
use crate::report;
use crate::rules::Catalogue;
use crate::system::Caller;
use crate::system::text::Encoding;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(20);

/// Each means what the flag of its name does. Relative paths start at the caller's folder.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub encoding: Encoding,
    pub python: Option<PathBuf>,
    pub host: Option<PathBuf>,
    pub no_host: bool,
    pub platform: Option<Os>,
    pub timeout: Option<Duration>,
    pub fail_on: Option<FailOn>,
    pub ignore: Vec<String>,
    pub rules: Vec<PathBuf>,
    pub no_builtin_rules: bool,
    pub config: Option<PathBuf>,
}

/// It serves any number of commands, also at once.
pub struct Context {
    pub caller: Caller,
    pub options: Options,
    pub config: Config,
    pub catalogue: Catalogue,
    /// The deadline for each probe.
    pub timeout: Duration,
    ignored: Vec<String>,
}

impl Context {
    /// Loads the configuration and the rules.
    pub fn new(caller: Caller, options: Options) -> Result<Self> {
        let config = Config::load(options.config.as_deref(), &caller)?;
        let mut catalogue = if options.no_builtin_rules { Catalogue::without_rules() } else { Catalogue::built_in()? };
        let mut paths = Vec::<PathBuf>::new();
        for path in config.rules.iter().chain(&options.rules) {
            if !paths.iter().any(|other| is_same_file(&caller.path(path), &caller.path(other))) {
                paths.push(path.clone());
            }
        }
        if !paths.is_empty() {
            catalogue.add(&paths, &diagnose::function_names(), &caller)?;
            catalogue.broken_links().for_each(|defect| notice(&caller, &defect.to_string()));
        }
        let (mut ignored, unknown) = catalogue.stored_ids(&config.ignore);
        unknown.iter().for_each(|why| notice(&caller, &format!("{}: {why}", config.file.display())));
        for id in &options.ignore {
            ignored.push(catalogue.rule(id).map(|_| id.clone()).context("cannot ignore it")?);
        }
        let configured = config.timeout.map(config::deadline).transpose();
        let configured = configured.map_err(|why| anyhow!("{}: {why}", config.file.display()))?;
        let timeout = options.timeout.or(configured).unwrap_or(DEFAULT_TIMEOUT);
        Ok(Self { caller, options, config, catalogue, timeout, ignored })
    }

    /// The least severity that fails the run.
    pub fn failing(&self) -> Option<Severity> {
        match self.options.fail_on.or(self.config.fail_on).unwrap_or_default() {
            FailOn::Error => Some(Severity::Error),
            FailOn::Warning => Some(Severity::Warning),
            FailOn::Never => None,
        }
    }

    pub(super) fn notice(&self, message: &str) {
        notice(&self.caller, message);
    }

    /// Whether the ids of a `# mldoctor: ignore` comment name every rule that fires.
    pub(super) fn is_silenced(&self, observation: &Observation, ids: &[String], facts: &Facts) -> bool {
        let catalogue = &self.catalogue;
        let findings = diagnose::diagnose(catalogue, facts, std::slice::from_ref(observation)).findings;
        let mut ruled = findings.iter().filter(|finding| finding.rule.is_some());
        ruled.all(|finding| ids.iter().any(|id| id.is_empty() || catalogue.is_named_by(finding, id)))
    }

    /// Finds out more about what logs showed. `facts` decide whether there is an installed environment to ask.
    pub(super) fn investigate(&self, observations: &mut [Observation], facts: &Facts) -> Result<()> {
        if observations.iter().any(|observation| observation.seen.kind().is_from_log()) {
            let local = (!self.options.no_host && self.options.host.is_none()).then_some(&self.caller);
            let (knowledge, tables) = (diagnose::knowledge::of(&self.catalogue)?, self.catalogue.tables());
            diagnose::investigate(observations, &knowledge, &tables, facts, local);
        }
        Ok(())
    }

    /// Judges what the readers saw. `otherwise` is the verdict if nothing is wrong.
    pub(super) fn report(&self, command: &str, facts: Facts, reading: &Reading, otherwise: Verdict) -> Report {
        let diagnosis = diagnose::diagnose(&self.catalogue, &facts, &reading.observations);
        self.conclude(command, diagnosis, facts, reading, otherwise)
    }

    /// The same, for a diagnosis that is already made.
    pub(super) fn conclude(
        &self,
        command: &str,
        mut diagnosis: Diagnosis,
        facts: Facts,
        reading: &Reading,
        otherwise: Verdict,
    ) -> Report {
        if !self.options.rules.is_empty() || !self.config.rules.is_empty() {
            diagnosis.defects.iter().for_each(|defect| self.notice(defect));
        }
        let mut skipped = reading.skipped.clone();
        diagnosis.findings.retain(|finding| {
            let ignored =
                finding.rule.as_ref().filter(|_| self.ignored.iter().any(|id| self.catalogue.is_named_by(finding, id)));
            skipped.extend(ignored.map(|id| Skipped::new(id, "found, but ignored as asked")));
            ignored.is_none()
        });
        skipped.dedup();
        // A plan's commands are its own answer.
        if command != "plan" {
            super::installs::settle(&mut diagnosis.findings, &facts, self);
        }
        skipped.extend(reading.unreadable.iter().map(|why| Skipped::new(Skipped::UNREADABLE, why)));
        let otherwise = if reading.unreadable.is_empty() { otherwise } else { Verdict::Unknown };
        let report = Report::new(command, diagnosis.findings, facts, otherwise);
        Report {
            checked: reading.checked.clone(),
            why: diagnosis.why.map(|why| Self::with_ignored(why, &skipped)),
            skipped,
            ..report
        }
    }

    fn with_ignored(mut candidates: Vec<Candidate>, skipped: &[Skipped]) -> Vec<Candidate> {
        for candidate in candidates.iter_mut().filter(|it| it.outcome <= Outcome::Shown) {
            if candidate.rule.as_ref().is_some_and(|id| skipped.iter().any(|it| it.what == *id)) {
                (candidate.outcome, candidate.reason) = (Outcome::Ignored, "`ignore` names it".to_owned());
            }
        }
        candidates.sort_by_key(|it| it.outcome);
        if let Some(first) = candidates.first_mut().filter(|first| first.outcome == Outcome::Shown) {
            (first.outcome, first.reason) = (Outcome::Leads, "what would come before it is ignored".to_owned());
        }
        candidates
    }
}

fn notice(caller: &Caller, message: &str) {
    caller.listener.notice(&report::clean(message));
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    matches!((one.canonicalize(), other.canonicalize()), (Ok(one), Ok(other)) if one == other)
}
