//! Whether imports would succeed.

use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;

use crate::diagnose::knowledge;
use crate::engine::Context;
use crate::model::{Facts, Reading};
use crate::python::source::{Source, Sources, silenced_ids, walk};
use crate::read::imports::{self, Request, Script};
use crate::read::manifests::project::code::failing_asserts;
use crate::system::Caller;

/// The files that it parses are left in `sources`.
pub fn examine(paths: &[PathBuf], facts: &Facts, sources: &mut Sources, context: &Context) -> Result<Reading> {
    let caller = &context.caller;
    let files: Vec<_> = paths.iter().flat_map(|path| files_at(path, caller)).collect();
    sources.keep(files.par_iter().map(|(file, _)| caller.path(file)));
    let scripts: Vec<_> = files.iter().filter_map(|file| script(file, sources, caller)).collect();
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
    let tables = context.catalogue.tables();
    reading.observations.extend(scripts.iter().flat_map(|it| failing_asserts(&it.path, &it.source, facts, &tables)));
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
fn script((path, project): &(PathBuf, Option<&Path>), sources: &Sources, caller: &Caller) -> Option<Script> {
    let file = caller.path(path);
    let mut source = sources.read(&file).ok()?;
    if !source.errors.is_empty() {
        // Syntax that is too new for this Python hides no import.
        source = Source::read(&file, None).ok().filter(|it| it.is_notebook || it.errors.is_empty())?.into();
    }
    Some(Script { path: path.clone(), source, project: project.map(Path::to_owned) })
}
