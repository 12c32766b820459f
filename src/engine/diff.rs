//! What differs between machines, from their saved reports.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;

use super::{Context, host};
use crate::diff::{self, Profile};
use crate::model::{Facts, Reading, Report, Verdict};
use crate::report::Masked;
use crate::system::{Caller, search};

#[derive(Debug, Default)]
pub struct Request {
    /// Saved reports of `check`, or folders of them.
    pub reports: Vec<PathBuf>,
    /// Whether minor differences are wanted too.
    pub all: bool,
}

impl Request {
    /// The files that would be read.
    pub fn files(&self, caller: &Caller) -> Result<Vec<PathBuf>> {
        Ok(self.reports.iter().map(|path| files_in(path, caller)).collect::<Result<Vec<_>>>()?.concat())
    }
}

pub fn diff(context: &Context, request: &Request) -> Result<Masked> {
    let files = request.files(&context.caller)?;
    let outcomes: Vec<_> =
        files.par_iter().map(|file| host::read_saved(file, &context.caller).map(Profile::of)).collect();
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
    let diff = diff::compare(&profiles, request.all);
    reading.observations = diff::observe(&diff);
    let report = context.report("diff", Facts::default(), &reading, Verdict::Ok);
    Masked::new(&Report { diff: Some(diff), ..report })
}

fn files_in(path: &Path, caller: &Caller) -> Result<Vec<PathBuf>> {
    if !caller.path(path).is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = search::entries(caller.path(path), |name| {
        name.to_ascii_lowercase().ends_with(".json") && !name.starts_with('.')
    });
    files.retain(|file| file.is_file());
    ensure!(
        !files.is_empty(),
        "{} holds no .json file; fill it with `mldoctor check --format json --output`",
        path.display()
    );
    Ok(files.iter().map(|file| caller.as_given(path, file)).collect())
}
