//! `mldoctor fix`

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use jiff::SignedDuration;
use jiff::civil::Date;

use super::session::{Stream, TROUBLE, complain};
use super::{Session, interrupt};
use crate::engine::fix::{Request, fix, undo};
use crate::model::Verdict;
use crate::repair::clock::Halt;

const EXAMPLES: &str = "\
Examples:
  mldoctor fix -- python train.py           find a repair, and print it
  mldoctor fix --apply -- python train.py   and make it
  mldoctor fix .                            the same for a project's imports
  mldoctor fix --undo

It exits with 0 if things work when it ends, with 1 if they don't, and with 2 if it could not do its job.";

/// Find the versions that work, and prove them in a copy of the environment
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Scripts, notebooks or folders whose imports must work
    #[arg(value_name = "PATH", conflicts_with = "undo")]
    paths: Vec<PathBuf>,

    /// Make the repair once it is proven
    #[arg(long)]
    apply: bool,

    /// Take back the last repair that --apply made
    #[arg(long, conflicts_with_all = ["apply", "as_of"])]
    undo: bool,

    /// When the code last worked, as in 2023-06-01 or 2023-06
    #[arg(long, value_name = "DATE", value_parser = date)]
    as_of: Option<Date>,

    /// How long to search, as in 90s or 1h
    #[arg(long, value_name = "DURATION", value_parser = duration, default_value = "10m")]
    budget: Duration,

    /// The command that must work. It is run many times
    #[arg(value_name = "COMMAND", last = true)]
    command: Vec<OsString>,
}

pub fn main(args: Args, session: &Session) -> Result<ExitCode> {
    let Args { paths, apply, as_of, budget, command, .. } = args;
    session.guard.spare_folders(&paths)?;
    session.guard.spare_words(&command)?;
    let interrupted = interrupt::defer();
    let report = match args.undo {
        true => undo(&session.context, &command),
        false => fix(&session.context, &Request { paths, command, apply, as_of, budget, interrupted }),
    };
    if report.as_ref().is_err_and(|error| Halt::of(error) == Some(Halt::Interrupted)) {
        complain("interrupted; nothing is changed");
        return Ok(interrupt::end());
    }
    let report = report?;
    session.deliver(&report, Stream::Output)?;
    Ok(ExitCode::from(match report.verdict {
        Verdict::Ok | Verdict::Warning => 0,
        Verdict::Error => 1,
        Verdict::Unknown => TROUBLE,
    }))
}

/// A month alone means its last day.
fn date(text: &str) -> Result<Date, String> {
    let month = || format!("{text}-01").parse().map(Date::last_of_month);
    text.parse().or_else(|_| month()).map_err(|_| "give a date such as 2023-06-01".to_owned())
}

/// A number alone means seconds.
fn duration(text: &str) -> Result<Duration, String> {
    let parsed = text.parse().or_else(|_| format!("{text}s").parse::<SignedDuration>());
    let positive = parsed.ok().filter(SignedDuration::is_positive);
    positive.map(SignedDuration::unsigned_abs).ok_or("give a duration such as 90s, 10m or 1h".to_owned())
}
