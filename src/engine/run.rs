//! Runs a command, and explains it if it fails.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::process::ExitStatus;

use anyhow::{Context as _, Result};

use super::{Context, explain, host};
use crate::diagnose;
use crate::model::kinds::host::Exit;
use crate::model::{Aftermath, Evidence, Fact, Observation, Reading, Severity, Skipped, Verdict, size};
use crate::read::host::{python, system};
use crate::read::log::{self, Log};
use crate::report::Masked;
use crate::system::{Caller, child, search};
use crate::watch::{Ended, Launch, Outputs, Watch};

pub struct Request<'a> {
    /// The program and its arguments.
    pub command: &'a [OsString],
    /// Where what it prints is passed on to.
    pub outputs: Outputs,
}

pub enum Outcome {
    /// Why, and the code that a shell would give.
    NotStarted(String, u8),
    /// It comes with a report if it failed of itself.
    Ended(Box<Ended>, Option<Box<Masked>>),
}

pub fn run(context: &Context, request: Request) -> Result<Outcome> {
    let command = request.command.split_first();
    let (program, arguments) = command.context("name a command: mldoctor run -- python train.py")?;
    if let Some(report) = &context.options.host {
        host::read_saved(report, &context.caller)?;
    }
    let launch = Launch { caller: &context.caller, program, arguments, outputs: request.outputs };
    let watch = Watch::prepare(
        launch,
        context.options.encoding,
        &context.catalogue.line_literals(),
        context.catalogue.tables(),
    );
    let program = Path::new(program);
    let running = match watch.context("cannot set up the command's output")?.start() {
        Ok(running) => running,
        Err(error) => return Ok(not_started(program, &error, &context.caller)),
    };
    let ended = running.wait().context("lost track of the command")?;
    for error in &ended.losses {
        context.notice(&format!("some of the command's output was lost: {error}"));
    }
    let report = if ended.has_failed() { report(request.command, &ended, context) } else { None };
    Ok(Outcome::Ended(Box::new(ended), report.map(Box::new)))
}

fn not_started(program: &Path, error: &io::Error, caller: &Caller) -> Outcome {
    let (shown, file) = (program.display(), caller.path(program));
    let (why, code) = match error.kind() {
        ErrorKind::NotFound if file.is_symlink() || file.exists() => ("its interpreter is gone".to_owned(), 127),
        ErrorKind::NotFound if shown.to_string().contains(' ') => {
            ("give the command as separate words, unquoted".to_owned(), 127)
        }
        ErrorKind::NotFound => ("there is no such program; is its environment activated?".to_owned(), 127),
        _ if program.extension().is_some_and(|it| it == "py") => (format!("put `python` before it ({error})"), 126),
        _ => (error.to_string(), 126),
    };
    Outcome::NotStarted(format!("cannot run `{shown}`: {why}"), code)
}

/// A fault of ours must not take the place of the job's own ending.
fn report(command: &[OsString], ended: &Ended, context: &Context) -> Option<Masked> {
    match panic::catch_unwind(AssertUnwindSafe(|| explain(command, ended, context))) {
        Ok(Ok(report)) => return report,
        Ok(Err(error)) => context.notice(&format!("{error:#}")),
        Err(_) => context.notice("the analysis failed; `mldoctor explain` on the saved output will show why"),
    }
    None
}

fn explain(command: &[OsString], ended: &Ended, context: &Context) -> Result<Option<Masked>> {
    let program = Path::new(&command[0]);
    let mut reading = Reading::default();
    let log = ended.log(context.timeout).unwrap_or_else(|| {
        reading.skipped.push(Skipped::new("the output", "its analysis failed"));
        Log::default()
    });
    if ended.missed > 0 {
        reading.skipped.push(Skipped::new(format!("{} of output", size::show(ended.missed)), "it came too fast"));
    }
    let failures = || log.observations.iter().filter(|observation| observation.headline.is_some());
    let has_fatal = failures().any(|observation| observation.aftermath == Aftermath::Current);
    if ended.was_stopped() && !has_fatal {
        return Ok(None);
    }
    let has_survived_errors = !has_fatal && failures().next().is_some();
    let mut facts = log.facts;
    facts.run.oom_kills = ended.oom_kills.map_or(Fact::Absent, |kills| Fact::known(kills, "the cgroup"));
    let python = context.options.python.clone().or_else(|| python::behind(program, &context.caller));
    match host::examine_with(python.as_deref(), context) {
        Ok((host, _)) => facts.fill_from(host),
        Err(error) => reading.skipped.push(Skipped::new("this machine", format!("{error:#}"))),
    }
    reading.observations = log.observations;
    context.investigate(&mut reading.observations, &facts)?;
    if !ended.was_stopped() {
        let findings = diagnose::diagnose(&context.catalogue, &facts, &reading.observations).findings;
        let is_explained = findings.iter().any(|finding| finding.severity == Severity::Error);
        // Only a shell turns a signal into an exit code. Python's code is the one that the program chose.
        let is_chosen = |inferred: bool| inferred && python::behind(program, &context.caller).is_some();
        let signal = ended.signal().filter(|(_, inferred)| !is_chosen(*inferred));
        // A program that a signal ends gets no last word.
        let words = if is_explained || signal.is_some() { None } else { last_words(ended, context) };
        let ending = observe(program, ended.status, ended.oom_kills, signal, words);
        // Errors that the job seems to have survived must not pass for the whole story.
        let headline = ending.evidence.first().map(|it| it.text.clone()).filter(|_| has_survived_errors);
        reading.observations.push(Observation { headline, ..ending });
    }
    let mut report = context.report("run", facts, &reading, Verdict::Unknown);
    if log.is_garbled {
        explain::offer_encoding(&mut report);
    }
    super::forward::offer(&mut report, context)?;
    super::fix::pointer::for_command(&mut report, &reading.observations, command, context);
    Masked::new(&report).map(Some)
}

fn last_words(ended: &Ended, context: &Context) -> Option<String> {
    let [error, output] = &ended.tails;
    log::Reader::new(&[], &context.catalogue.tables()).last_words(error, output)
}

pub(super) fn observe(
    program: &Path,
    status: ExitStatus,
    oom_kills: Option<u64>,
    signal: Option<(String, bool)>,
    last_words: Option<String>,
) -> Observation {
    let seen = Exit {
        program: search::file_name(program).to_owned(),
        code: status.code().map(i64::from),
        inferred: signal.as_ref().is_some_and(|(_, inferred)| *inferred),
        signal: signal.map(|(name, _)| name),
        shm_free: system::space(Path::new("/dev/shm")).ok().map(|space| space.free),
        last_words: last_words.clone(),
    };
    let mut evidence = vec![Evidence::new("exit", format!("{} {}", seen.program, child::describe(status)))];
    evidence.splice(..0, last_words.map(|words| Evidence::new("output", words)));
    let kills = oom_kills.filter(|kills| *kills > 0);
    evidence.extend(kills.map(|kills| Evidence::new("cgroup", format!("oom_kill rose by {kills} during the run"))));
    Observation { evidence, ..Observation::new(seen) }
}
