//! `mldoctor run`

use std::ffi::OsString;
use std::fs::File;
use std::io;
#[cfg(unix)]
use std::os::fd::AsFd;
#[cfg(windows)]
use std::os::windows::io::AsHandle;
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::Session;
use super::session::{Stream, complain, print};
#[cfg(unix)]
use super::signals::exit_as;
use crate::engine::run::{Outcome, Request, run};
use crate::report::{Format, Masked};
use crate::watch::Outputs;

const EXAMPLES: &str = "\
Examples:
  mldoctor run -- python train.py
  mldoctor run -- torchrun --nproc-per-node 4 train.py

It exits as the command did, with 1 if its output was lost, or with 125 if mldoctor itself failed.";

/// Run a command, and explain it if it fails
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The program and its arguments
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub fn main(args: &Args, session: &Session) -> Result<ExitCode> {
    session.guard.spare_words(&args.command)?;
    let outputs = our_outputs().context("cannot set up the command's output")?;
    // A fault of ours must not show in the middle of the job's output.
    std::panic::set_hook(Box::new(|_| {}));
    let (ended, report) = match run(&session.context, Request { command: &args.command, outputs })? {
        Outcome::Ended(ended, report) => (ended, report),
        Outcome::NotStarted(why, code) => {
            complain(&why);
            return Ok(ExitCode::from(code));
        }
    };
    if let Some(Err(error)) = report.map(|report| deliver(&report, session)) {
        complain(&format!("{error:#}"));
    }
    // Had it written there itself, it would have met the error.
    if ended.status.success() && !ended.losses.is_empty() {
        return Ok(ExitCode::FAILURE);
    }
    #[cfg(unix)]
    ended.hand_over(&session.context.caller);
    Ok(exit_as(ended.status))
}

fn deliver(report: &Masked, session: &Session) -> Result<()> {
    if session.options.output.is_none() && session.options.format == Format::Text {
        print("\n", Stream::Error)?;
    }
    session.deliver(report, Stream::Error)
}

fn our_outputs() -> io::Result<Outputs> {
    #[cfg(unix)]
    let (output, error) = (io::stdout().as_fd().try_clone_to_owned()?, io::stderr().as_fd().try_clone_to_owned()?);
    #[cfg(windows)]
    let (output, error) =
        (io::stdout().as_handle().try_clone_to_owned()?, io::stderr().as_handle().try_clone_to_owned()?);
    Ok(Outputs { output: File::from(output), error: File::from(error) })
}

/// An `ExitCode` has only eight bits, and a status has 32.
#[cfg(windows)]
fn exit_as(status: std::process::ExitStatus) -> ExitCode {
    std::process::exit(status.code().unwrap_or(1))
}
