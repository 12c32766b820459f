//! The user's scripts, notebooks, datasets and models.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::manifests;
use crate::engine::Context;
use crate::model::facts::Os;
use crate::model::{Facts, Observation, Reading};
use crate::python::source::Sources;
use crate::read::code::{Settings, Unpicklable};
use crate::read::data;
use crate::rules::Table;

const KNOWN_KINDS: &str = "Python scripts, notebooks, YOLO and COCO datasets, model folders and weights, \
                           TFRecords and requirement files";

pub fn examine(paths: &[PathBuf], facts: &Facts, sources: Sources, context: &Context) -> Result<Reading> {
    if paths.is_empty() {
        return Ok(Reading::default());
    }
    let os = context.options.platform.or(facts.system.os.value().copied()).unwrap_or(Os::Linux);
    let start_method = match facts.python.start_method.value() {
        Some(method) if facts.system.os.value() == Some(&os) => method,
        _ if os == Os::Linux => "fork",
        _ => "spawn",
    };
    let catalogue = &context.catalogue;
    let settings = Settings {
        os,
        sources,
        start_method: start_method.to_owned(),
        unpicklable: unpicklable(catalogue.table("unpicklable")?),
        aliases: catalogue
            .table("code-aliases")?
            .rows()
            .map(|row| (row.text("alias").into(), row.text("name").into()))
            .collect(),
    };
    let is_silenced = |observation: &Observation, ids: &[String]| context.is_silenced(observation, ids, facts);
    let (mut reading, unknown) = data::examine(paths, &settings, &is_silenced, &context.caller)?;
    reading.unreadable.extend(unknown.iter().filter(|path| !holds_manifests(&context.caller.path(path))).map(|path| {
        let file = context.caller.path(path);
        if file.metadata().is_ok_and(|it| it.is_file() && it.len() == 0) {
            return format!("{} is empty; save or copy it again", path.display());
        }
        let what = if file.is_dir() { "holds nothing" } else { "is not a kind of file" };
        let hint = if file.is_dir() { "" } else { "; for a log, use `mldoctor explain`" };
        format!("{} {what} that `check` knows. It reads {KNOWN_KINDS}{hint}", path.display())
    }));
    Ok(reading)
}

fn holds_manifests(path: &Path) -> bool {
    path.read_dir().is_ok_and(|entries| entries.flatten().any(|entry| manifests::claims(&entry.path())))
}

fn unpicklable(table: &Table) -> HashMap<String, Unpicklable> {
    let mut by_constructor = HashMap::new();
    for row in table.rows() {
        let cell = |column| row.get(column).map(str::to_owned);
        let words = |column| row.get(column).unwrap_or_default().split_whitespace().map(str::to_owned);
        let entry = Unpicklable {
            type_name: cell("type").unwrap_or_default(),
            what: cell("what").unwrap_or_default(),
            kind: cell("kind").unwrap_or_default(),
            distribution: cell("distribution"),
            fixed_in: cell("fixed_in"),
            pickled_by: words("pickled_by").collect(),
        };
        by_constructor.extend(words("constructors").map(|constructor| (constructor, entry.clone())));
    }
    by_constructor
}
