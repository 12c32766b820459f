//! `mldoctor diff`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;

use super::{Session, host};
use crate::diff::{self, Profile};
use crate::model::{Facts, Reading, Report, Verdict};
use crate::system::search;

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

pub fn main(args: &Args, session: &Session) -> Result<ExitCode> {
    let files = args.reports.iter().map(|path| files_in(path)).collect::<Result<Vec<_>>>()?.concat();
    session.guard.spare(&files)?;
    let outcomes: Vec<_> = files.par_iter().map(|file| host::read_saved(file).map(Profile::of)).collect();
    let mut reading = Reading::default();
    let mut profiles = Vec::new();
    for (file, outcome) in files.iter().zip(outcomes) {
        match outcome {
            Ok(profile) => profiles.push((file.as_path(), profile)),
            Err(error) => reading.unreadable.push(format!("{error:#}")),
        }
    }
    if profiles.len() < 2 {
        ensure!(reading.unreadable.is_empty(), "{}", reading.unreadable.join("\n"));
        bail!("there is only one report; save another with `mldoctor check --format json --output FILE` and name both");
    }
    let diff = diff::compare(&profiles, args.all);
    reading.observations = diff::observe(&diff);
    let report = session.report("diff", Facts::default(), &reading, Verdict::Ok);
    session.conclude(Report { diff: Some(diff), ..report }, &reading)
}

fn files_in(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files =
        search::entries(path, |name| name.to_ascii_lowercase().ends_with(".json") && !name.starts_with('.'));
    files.retain(|file| file.is_file());
    ensure!(
        !files.is_empty(),
        "{} holds no .json file; fill it with `mldoctor check --format json --output`",
        path.display()
    );
    Ok(files)
}
