//! `mldoctor run`

mod feed;
#[cfg_attr(unix, path = "run/unix.rs")]
#[cfg_attr(windows, path = "run/windows.rs")]
mod job;
mod relay;
#[cfg(unix)]
mod signals;
mod tails;

use std::ffi::OsString;
use std::io::ErrorKind;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::process::{ExitCode, ExitStatus};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::session::{Stream, complain};
use super::{Session, host};
use crate::diagnose;
use crate::model::kinds::host::Exit;
use crate::model::{Aftermath, Evidence, Fact, Observation, Reading, Severity, Skipped, Verdict, size};
use crate::read::host::system::cgroup::Cgroup;
use crate::read::host::{python, system};
use crate::read::log::{self, Log};
use crate::system::{child, search, status};
use feed::{Feed, Tap};
use job::Job;
use tails::Tails;

const EXAMPLES: &str = "\
Examples:
  mldoctor run -- python train.py
  mldoctor run -- torchrun --nproc-per-node 4 train.py

It exits as the command did, with 1 if its output was lost, or with 125 if mldoctor itself failed.";

/// A job that ends this soon after it was told to stop has not failed of itself.
const TIME_TO_STOP: Duration = Duration::from_secs(60);

/// Run a command, and explain it if it fails
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The program and its arguments
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

struct Ending {
    status: ExitStatus,
    stop: Option<(Stop, Instant)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Stop {
    Keyboard,
    #[cfg(unix)]
    Request,
}

/// What is known of a job that failed.
struct Failure<'a> {
    program: &'a Path,
    status: ExitStatus,
    was_stopped: bool,
    oom_kills: Option<u64>,
    /// The bytes of output that the analysis did not see.
    missed: u64,
    /// How its streams end.
    tails: Vec<String>,
}

pub fn main(args: &Args, session: &Session) -> Result<ExitCode> {
    let (program, arguments) = args.command.split_first().context("name a command: mldoctor run -- python train.py")?;
    if let Some(report) = &session.options.host {
        host::read_saved(report)?;
    }
    session.guard.spare_words(&args.command)?;
    let cgroup = Cgroup::of_this_process();
    let kills_before = cgroup.oom_kills();
    let tap =
        Tap { feed: Feed::default(), tails: Tails::default(), encoding: session.options.encoding.unwrap_or_default() };
    let mut job = Job::prepare(program, arguments, &tap).context("cannot set up the command's output")?;
    let analysis = analyse(&tap.feed, session);
    let mut process = match job.spawn() {
        Ok(process) => process,
        Err(error) => return Ok(cannot_start(Path::new(program), &error)),
    };
    let Ending { status, stop } = job.wait(&mut process).context("lost track of the command")?;
    let oom_kills = cgroup.oom_kills().zip(kills_before).map(|(after, before)| after.saturating_sub(before));
    let losses: Vec<_> = job.relays.iter().filter_map(relay::Relay::drain).collect();
    for error in &losses {
        complain(&format!("some of the command's output was lost: {error}"));
    }
    let missed = tap.feed.close();

    let stop = stop.filter(|(_, at)| at.elapsed() < TIME_TO_STOP).map(|(stop, _)| stop);
    let is_harmless =
        signal(status).is_some_and(|(name, _)| ["SIGINT", "SIGPIPE", "STATUS_CONTROL_C_EXIT"].contains(&&*name));
    if !status.success() && !is_harmless && stop != Some(Stop::Keyboard) {
        let failure = Failure {
            program: Path::new(program),
            status,
            was_stopped: stop.is_some(),
            oom_kills,
            missed,
            tails: tap.tails.latest(),
        };
        match panic::catch_unwind(AssertUnwindSafe(|| explain(&failure, &analysis, session))) {
            Ok(Ok(())) => {}
            Ok(Err(error)) => complain(&format!("{error:#}")),
            Err(_) => complain("the analysis failed; `mldoctor explain` on the saved output will show why"),
        }
    }
    // Had it written there itself, it would have met the error.
    Ok(if status.success() && !losses.is_empty() { ExitCode::FAILURE } else { job.exit(status) })
}

fn analyse(feed: &Feed, session: &Session) -> Receiver<Log> {
    // A fault of ours must not show in the middle of the job's output.
    panic::set_hook(Box::new(|_| {}));
    let (pieces, (sender, receiver)) = (feed.reader(), mpsc::channel());
    let literals: Vec<String> = session.catalogue.line_literals().into_iter().map(str::to_owned).collect();
    thread::spawn(move || {
        let mut reader = log::Reader::new(&literals.iter().map(String::as_str).collect::<Vec<_>>());
        let mut log = reader.start("output");
        pieces.for_each(|piece| log.push(&piece));
        let _ = sender.send(log.finish());
    });
    receiver
}

/// With the codes that shells use.
fn cannot_start(program: &Path, error: &std::io::Error) -> ExitCode {
    let shown = program.display();
    let (why, code) = match error.kind() {
        ErrorKind::NotFound if program.is_symlink() || program.exists() => ("its interpreter is gone".to_owned(), 127),
        ErrorKind::NotFound if shown.to_string().contains(' ') => {
            ("give the command as separate words, unquoted".to_owned(), 127)
        }
        ErrorKind::NotFound => ("there is no such program; is its environment activated?".to_owned(), 127),
        _ if program.extension().is_some_and(|it| it == "py") => (format!("put `python` before it ({error})"), 126),
        _ => (error.to_string(), 126),
    };
    complain(&format!("cannot run `{shown}`: {why}"));
    ExitCode::from(code)
}

fn explain(failure: &Failure, analysis: &Receiver<Log>, session: &Session) -> Result<()> {
    let mut reading = Reading::default();
    let log = analysis.recv_timeout(session.timeout).unwrap_or_else(|_| {
        reading.skipped.push(Skipped::new("the output", "its analysis failed"));
        Log::default()
    });
    if failure.missed > 0 {
        reading.skipped.push(Skipped::new(format!("{} of output", size::show(failure.missed)), "it came too fast"));
    }
    let failures = || log.observations.iter().filter(|observation| observation.headline.is_some());
    let has_fatal = failures().any(|observation| observation.aftermath == Aftermath::Current);
    if failure.was_stopped && !has_fatal {
        return Ok(());
    }
    let has_survived_errors = !has_fatal && failures().next().is_some();
    let mut facts = log.facts;
    facts.run.oom_kills = failure.oom_kills.map_or(Fact::Absent, |kills| Fact::known(kills, "the cgroup"));
    let python = session.options.python.clone().or_else(|| python::behind(failure.program));
    match host::examine_with(python.as_deref(), session) {
        Ok((host, _)) => facts.fill_from(host),
        Err(error) => reading.skipped.push(Skipped::new("this machine", format!("{error:#}"))),
    }
    reading.observations = log.observations;
    if !failure.was_stopped {
        let findings = diagnose::diagnose(&session.catalogue, &facts, &reading.observations).findings;
        let is_explained = findings.iter().any(|finding| finding.severity == Severity::Error);
        let ending = failure.observe(if is_explained { None } else { failure.last_words() });
        // Errors that the job seems to have survived must not pass for the whole story.
        let headline = ending.evidence.first().map(|it| it.text.clone()).filter(|_| has_survived_errors);
        reading.observations.push(Observation { headline, ..ending });
    }
    let mut report = session.report("run", facts, &reading, Verdict::Unknown);
    if log.is_garbled {
        super::explain::offer_encoding(&mut report);
    }
    if session.options.output.is_none() && session.options.format == crate::report::Format::Text {
        super::session::print("\n", Stream::Error)?;
    }
    session.deliver(report, Stream::Error)
}

impl Failure<'_> {
    /// A program that a signal ends gets no last word.
    fn last_words(&self) -> Option<String> {
        let reader = signal(self.status).is_none().then(|| log::Reader::new(&[]))?;
        self.tails.iter().find_map(|tail| reader.last_words(tail))
    }

    fn observe(&self, last_words: Option<String>) -> Observation {
        let signal = signal(self.status);
        let seen = Exit {
            program: search::file_name(self.program).to_owned(),
            code: self.status.code().map(i64::from),
            inferred: signal.as_ref().is_some_and(|(_, inferred)| *inferred),
            signal: signal.map(|(name, _)| name),
            shm_free: system::space(Path::new("/dev/shm")).ok().map(|space| space.free),
            last_words: last_words.clone(),
        };
        let mut evidence = vec![Evidence::new("exit", format!("{} {}", seen.program, child::describe(self.status)))];
        evidence.splice(..0, last_words.map(|words| Evidence::new("output", words)));
        let kills = self.oom_kills.filter(|kills| *kills > 0);
        evidence.extend(kills.map(|kills| Evidence::new("cgroup", format!("oom_kill rose by {kills} during the run"))));
        Observation { evidence, ..Observation::new(seen) }
    }
}

/// The signal or Windows status, and whether it is only inferred from a shell's exit code.
fn signal(status: ExitStatus) -> Option<(String, bool)> {
    let inferred = || job::signal_behind(status.code()?).map(|name| (name.to_owned(), true));
    status::crash_name(status).map(|name| (name, false)).or_else(inferred)
}
