//! Whether imports would succeed.

use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;

use crate::diagnose::knowledge;
use crate::engine::Context;
use crate::model::{Facts, Reading};
use crate::python::source::{Source, silenced_ids, walk};
use crate::read::imports::{self, Request, Script};
use crate::system::Caller;

pub fn examine(paths: &[PathBuf], facts: &Facts, context: &Context) -> Result<Reading> {
    let caller = &context.caller;
    let files: Vec<_> = paths.iter().flat_map(|path| files_at(path, caller)).collect();
    let scripts: Vec<_> = files.par_iter().filter_map(|file| script(file, caller)).collect();
    if scripts.is_empty() && !paths.is_empty() {
        return Ok(Reading::default());
    }
    let knowledge = knowledge::of(&context.catalogue)?;
    let mut reading = imports::examine(&Request {
        facts,
        knowledge: &knowledge,
        caller,
        scripts: &scripts,
        given: &Vec::from_iter(files.into_iter().map(|(file, _)| file)),
    });
    reading.observations.retain(|observation| {
        let code = observation.location.as_ref().and_then(|location| location.code.as_deref());
        let ids = silenced_ids(code.unwrap_or_default());
        ids.is_empty() || !context.is_silenced(observation, &ids, facts)
    });
    Ok(reading)
}

/// Each file, with the folder that was named in its place.
fn files_at<'a>(path: &'a Path, caller: &Caller) -> Vec<(PathBuf, Option<&'a Path>)> {
    let folder = caller.path(path);
    match folder.is_dir() {
        true => walk::code(&folder).files.iter().map(|file| (caller.as_given(path, file), Some(path))).collect(),
        false => Vec::from_iter(walk::has_code_extension(path).then(|| (path.to_owned(), None))),
    }
}

/// Files that cannot be read or parsed are left to the check of files, which reports them.
fn script((path, project): &(PathBuf, Option<&Path>), caller: &Caller) -> Option<Script> {
    let source =
        Source::read(&caller.path(path), None).ok().filter(|source| source.is_notebook || source.errors.is_empty())?;
    Some(Script { path: path.clone(), source, project: project.map(Path::to_owned) })
}
