//! Lends the rules to a repair: the diagnosis of each run, in whichever environment it was.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use anyhow::Result;

use crate::engine::check::{self, Request};
use crate::engine::{Context, Options, host, run};
use crate::model::facts::Python;
use crate::model::{Facts, Observation, Reading, Report, Verdict};
use crate::read::log::Reader;
use crate::repair::probe::{Judge, Place};
use crate::report;
use crate::system::{small_text, status};

pub struct Rules<'a> {
    pub context: &'a Context,
    /// Of the user's own environment.
    pub facts: &'a Facts,
    pub paths: &'a [PathBuf],
    /// The command's first word.
    pub program: &'a Path,
}

impl Rules<'_> {
    fn context_at(&self, place: &Place) -> Result<Context> {
        let options = Options { python: Some(place.environment.python.clone()), ..self.context.options.clone() };
        let mut caller = place.caller.clone();
        caller.listener = std::sync::Arc::new(crate::system::progress::Silent);
        Context::new(caller, options)
    }
}

impl Judge for Rules<'_> {
    fn explain(&self, output: &Path, status: Option<ExitStatus>, place: &Place) -> Result<(Report, Vec<Observation>)> {
        let context = &self.context_at(place)?;
        let mut reader = Reader::new(&context.catalogue.line_literals(), &context.catalogue.tables());
        let log = match reader.read_from("output", &mut File::open(output)?, context.options.encoding) {
            Ok(log) => log,
            Err(failure) => *failure.partial.unwrap_or_default(),
        };
        let mut facts: Facts = log.facts;
        facts.fill_from(host::examine(context)?.0);
        // Advice is for the user's own installer, not for the one that made the trial.
        let Python { installer, command, project, declared, .. } = self.facts.python.clone();
        facts.python = Python { installer, command, project, declared, ..facts.python };
        let mut reading = Reading::from(log.observations);
        context.investigate(&mut reading.observations, &facts)?;
        let has_failure = reading.observations.iter().any(|it| it.headline.is_some());
        if let Some(status) = status.filter(|_| !has_failure) {
            let signal = status::crash_name(status).map(|name| (name, false));
            let words =
                small_text::read(output).filter(|_| signal.is_none()).and_then(|text| reader.last_words(&text, ""));
            reading.observations.push(run::observe(self.program, status, None, signal, words));
        }
        let report = context.report("fix", facts, &reading, Verdict::Unknown);
        Ok((report, reading.observations))
    }

    fn check(&self, place: &Place) -> Result<Report> {
        let request = Request { paths: self.paths.to_vec(), ..Request::default() };
        let mut report = Report::clone(&*check::check(&self.context_at(place)?, &request)?);
        report.findings.iter_mut().for_each(|finding| finding.fixes.retain(|fix| !super::pointer::is_one(fix)));
        Ok(report)
    }

    fn tell(&self, news: &str) {
        self.context.caller.listener.notice(&report::clean(news));
    }
}
