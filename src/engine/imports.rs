//! Whether imports would succeed.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use rayon::prelude::*;

use crate::engine::Context;
use crate::model::facts::Os;
use crate::model::{Facts, Reading};
use crate::python::source::{Source, silenced_ids, walk};
use crate::read::imports::knowledge::{Change, Entry, FirstWheel, Follower, Gate, Guard, Index, Knowledge, Library};
use crate::read::imports::{self, Request, Script};
use crate::rules::{Catalogue, Row, Table};
use crate::system::Caller;

pub fn examine(paths: &[PathBuf], facts: &Facts, context: &Context) -> Result<Reading> {
    let caller = &context.caller;
    let files: Vec<_> = paths.iter().flat_map(|path| files_at(path, caller)).collect();
    let scripts: Vec<_> = files.par_iter().filter_map(|file| script(file, caller)).collect();
    if scripts.is_empty() && !paths.is_empty() {
        return Ok(Reading::default());
    }
    let catalogue = &context.catalogue;
    let knowledge = Knowledge {
        entries: rows(catalogue, "import-entries", entry)?,
        libraries: rows(catalogue, "import-libraries", library)?,
        hidden: rows(catalogue, "import-hidden", |row| row.get("module").zip(row.get("code")))?,
        gates: rows(catalogue, "import-gates", gate)?,
        guards: rows(catalogue, "import-guards", guard)?,
        first_wheels: rows(catalogue, "first-wheels", first_wheel)?,
        followers: rows(catalogue, "followers", follower)?,
        index: &Names { api: catalogue.table("api")?, modules: catalogue.table("modules")? },
    };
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

fn rows<'a, T>(catalogue: &'a Catalogue, table: &str, read: fn(Row<'a>) -> Option<T>) -> Result<Vec<T>> {
    let rows = catalogue.table(table)?.rows().map(read).enumerate();
    rows.map(|(at, row)| row.with_context(|| format!("row {} of the table {table} lacks a cell", at + 1))).collect()
}

fn entry(row: Row<'_>) -> Option<Entry<'_>> {
    Some(Entry { distribution: row.get("dist")?, code: row.get("code")?, optional: row.get("optional").is_some() })
}

fn library(row: Row<'_>) -> Option<Library<'_>> {
    let os: Os = serde_json::from_value(row.get("os")?.into()).ok()?;
    let (optional, early) = (row.get("optional").is_some(), row.get("early").is_some());
    Some(Library { module: row.get("module")?, os, file: row.get("file")?, optional, early })
}

fn gate(row: Row<'_>) -> Option<Gate<'_>> {
    Some(Gate {
        module: row.get("module")?,
        dependency: row.get("dependency")?,
        range: row.get("range")?,
        pattern: row.get("pattern")?,
        file: row.get("file"),
        mentions: row.get("mentions"),
        unless: row.get("unless"),
        required: row.get("required").is_some(),
    })
}

fn guard(row: Row<'_>) -> Option<Guard<'_>> {
    let variables = row.get("variables").unwrap_or_default().split_whitespace().collect();
    Some(Guard {
        function: row.get("function")?,
        module: row.get("module")?,
        distribution: row.get("dist")?,
        variables,
    })
}

fn first_wheel(row: Row<'_>) -> Option<FirstWheel<'_>> {
    Some(FirstWheel { distribution: row.get("dist")?, target: row.get("for")?, version: row.get("version")? })
}

fn follower(row: Row<'_>) -> Option<Follower<'_>> {
    Some(Follower {
        leader: Some(row.get("leader")?).filter(|leader| *leader != "*"),
        distribution: row.get("dist")?,
        installed: row.text("installed"),
        before: row.get("before"),
        range: row.get("range"),
    })
}

fn change(row: Row<'_>) -> Option<Change<'_>> {
    Some(Change {
        distribution: row.get("dist")?,
        removed: row.get("change")? == "removed",
        version: row.get("version")?,
        last: row.get("last").unwrap_or_default(),
        replacement: row.get("replacement"),
    })
}

struct Names<'a> {
    api: &'a Table,
    modules: &'a Table,
}

impl Index for Names<'_> {
    fn changes(&self, name: &str) -> Vec<Change<'_>> {
        self.api.find(name).into_iter().filter_map(change).collect()
    }

    fn provider(&self, module: &str) -> Option<&str> {
        let is_installable = |row: &Row| matches!(row.get("kind"), Some("pypi" | "removed-stdlib"));
        self.modules.find(module).into_iter().find(is_installable)?.get("dist")
    }
}
