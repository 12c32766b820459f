//! The tables, as the reader of imports takes them: it knows no rules.

use anyhow::{Context, Result};

use crate::model::facts::Os;
use crate::read::imports::knowledge::{
    Break, Change, Entry, FirstWheel, Follower, Gate, Guard, Index, Knowledge, Library,
};
use crate::rules::{Catalogue, Row, Table};

pub fn of(catalogue: &Catalogue) -> Result<Knowledge<'_>> {
    Ok(Knowledge {
        entries: rows(catalogue, "import-entries", entry)?,
        libraries: rows(catalogue, "import-libraries", library)?,
        hidden: rows(catalogue, "import-hidden", |row| row.get("module").zip(row.get("code")))?,
        gates: rows(catalogue, "import-gates", gate)?,
        breaks: rows(catalogue, "import-breaks", breaking_release)?,
        guards: rows(catalogue, "import-guards", guard)?,
        first_wheels: rows(catalogue, "first-wheels", first_wheel)?,
        followers: rows(catalogue, "followers", follower)?,
        index: Box::new(Names { api: catalogue.table("api")?, modules: catalogue.table("modules")? }),
    })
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

fn breaking_release(row: Row<'_>) -> Option<Break<'_>> {
    let (refuses, accepts) = (row.get("refuses")?, row.get("accepts")?);
    Some(Break { kind: row.get("kind")?, distribution: row.get("dist")?, refuses, accepts })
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

    fn kind(&self, module: &str) -> Option<&str> {
        self.modules.find(module).first()?.get("kind")
    }
}
