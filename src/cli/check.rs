//! `mldoctor check`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::Session;
use crate::engine::check::{Request, check};

const EXAMPLES: &str = "\
Examples:
  mldoctor check
  mldoctor check train.py data.yaml ./model
  mldoctor check --require 'gpus>=2' --require 'pkg:torch>=2.4'";

/// Check this machine, its Python environment and your files before a run
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Scripts, notebooks, datasets, models, requirement files or folders
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Fail unless this holds, as in 'gpus>=2'; repeatable
    #[arg(long, value_name = "EXPR")]
    require: Vec<String>,

    /// Really import each framework and compute on each device
    #[arg(long, conflicts_with_all = ["host", "no_host"])]
    deep: bool,
}

pub fn main(args: Args, session: &Session) -> Result<ExitCode> {
    let Args { paths, require, deep } = args;
    session.guard.spare_folders(&paths)?;
    session.conclude(&check(&session.context, &Request { paths, require, deep })?)
}
