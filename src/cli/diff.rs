//! `mldoctor diff`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::Session;
use crate::engine::diff::{Request, diff};

const EXAMPLES: &str = "\
Examples:
  mldoctor diff colab.json laptop.json
  srun mldoctor check --format json --output 'reports/{host}.json'
  mldoctor diff reports/";

/// Show what differs between machines, from their saved reports
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Files written by `check --format json`, or folders of them
    #[arg(value_name = "REPORT", required = true)]
    reports: Vec<PathBuf>,

    /// Show the minor differences too
    #[arg(long)]
    all: bool,
}

pub fn main(args: Args, session: &Session) -> Result<ExitCode> {
    let request = Request { reports: args.reports, all: args.all };
    if session.guard.is_needed() {
        session.guard.spare(request.files(&session.context.caller)?)?;
    }
    session.conclude(&diff(&session.context, &request)?)
}
