//! `mldoctor check`

mod deep;
mod files;
mod imports;
mod manifests;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::{Session, host};
use crate::diagnose::requirement::{self, Requirement};
use crate::model::Verdict;
use crate::resolve;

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

pub fn main(args: &Args, session: &Session) -> Result<ExitCode> {
    session.guard.spare_folders(&args.paths)?;
    let requirements = requirements(args, session)?;
    let (facts, mut reading) = host::examine(session)?;
    reading.observations.extend(requirement::observe(&requirements, &facts));
    reading.observations.extend(resolve::observe(&facts));
    let (missing, paths): (Vec<_>, Vec<_>) =
        args.paths.iter().cloned().partition(|path| path.try_exists().is_ok_and(|exists| !exists));
    reading.unreadable.extend(missing.iter().map(|path| format!("there is no {}; check the path", path.display())));
    if host::is_local(session) {
        reading.absorb(imports::examine(&args.paths, &facts, session)?);
    }
    let others: Vec<_> = paths.iter().filter(|path| !manifests::claims(path)).cloned().collect();
    reading.absorb(files::examine(&others, &facts, session)?);
    reading.absorb(manifests::examine(&paths, &facts));
    if args.deep {
        reading.absorb(deep::examine(&facts, session)?);
    }
    session.conclude(session.report("check", facts, &reading, Verdict::Ok), &reading)
}

fn requirements(args: &Args, session: &Session) -> Result<Vec<Requirement>> {
    let file = session.config.file.display();
    let configured = session.config.require.iter().map(|text| text.parse().with_context(|| file.to_string()));
    configured.chain(args.require.iter().map(|text| text.parse())).collect()
}
