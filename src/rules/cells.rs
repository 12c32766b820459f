//! What the tables that mldoctor itself reads must hold, so that a team's copy of one cannot be misread in silence.

use anyhow::{Result, bail, ensure};

use crate::python::range::Range;
use crate::python::version::Version;
use crate::read::log::{CUE_MEANINGS, PHRASE_MEANINGS, SHORTEST_PHRASE, unquoted};
use crate::system::table::Table;

#[derive(Clone, Copy)]
enum Cell {
    /// Anything but nothing.
    Text,
    /// One or more, with spaces between.
    Versions,
    Range,
    /// Between quotes, of at least so many bytes.
    Phrase(usize),
    OneOf(&'static [&'static str]),
    Optional(&'static Cell),
}

use Cell::{OneOf, Optional, Phrase, Text, Versions};

/// Each table's key comes first.
const NEEDS: &[(&str, &[(&str, Cell)])] = &[
    (
        "builds",
        &[
            ("framework", Text),
            ("versions", Cell::Range),
            ("platforms", Text),
            ("build", OneOf(&["cuda", "rocm", "mps", "cpu"])),
            ("runtime", Optional(&Versions)),
        ],
    ),
    ("code-aliases", &[("alias", Text), ("name", Text)]),
    (
        "companions",
        &[("package", Text), ("versions", Cell::Range), ("companion", Text), ("works", Optional(&Cell::Range))],
    ),
    (
        "cuda",
        &[
            ("cuda", Versions),
            ("linux", Versions),
            ("windows", Versions),
            ("oldest_gpu", Versions),
            ("newest_gpu", Versions),
        ],
    ),
    ("cuda-extensions", &[("name", Text)]),
    ("cudnn", &[("cudnn", Versions), ("oldest_gpu", Versions)]),
    ("edits", &[("owners", Text), ("old", Text), ("dist", Text), ("versions", Cell::Range)]),
    (
        "followers",
        &[("leader", Text), ("dist", Text), ("installed", Optional(&Cell::Range)), ("range", Optional(&Cell::Range))],
    ),
    ("first-wheels", &[("dist", Text), ("for", Text), ("version", Versions)]),
    ("import-breaks", &[("kind", Text), ("dist", Text), ("refuses", Cell::Range), ("accepts", Cell::Range)]),
    ("installer-options", &[("names", Text), ("means", Text)]),
    ("log-aftermath", &[("means", OneOf(&CUE_MEANINGS)), ("phrase", Phrase(1))]),
    ("log-phrases", &[("means", OneOf(PHRASE_MEANINGS)), ("phrase", Phrase(SHORTEST_PHRASE))]),
    ("shared-memory-gpus", &[("capability", Versions), ("machine", Text), ("desktop_from", Optional(&Versions))]),
    (
        "tensorflow-source",
        &[("release", Versions), ("pythons", Text), ("bazel", Versions), ("bazels", Text), ("compiler", Text)],
    ),
    ("wheels", &[("package", Text), ("versions", Versions)]),
];

pub fn check(name: &str, table: &Table) -> Result<()> {
    let needs = NEEDS.iter().find(|(it, _)| *it == name).map_or(&[][..], |(_, needs)| needs);
    if let Some((key, _)) = needs.first() {
        ensure!(
            table.columns().next() == Some(key),
            "its first column must be `{key}`, and a tab must follow each cell"
        );
    }
    for &(column, cell) in needs {
        let is_there = table.columns().any(|it| it == column);
        ensure!(is_there || matches!(cell, Optional(_)), "it has no column `{column}`");
        if let Some((at, row)) = table.rows().enumerate().find(|(_, row)| !cell.admits(row.text(column))) {
            bail!("row {} has `{}` as its `{column}`, which must be {}", at + 1, row.text(column), cell.described());
        }
    }
    Ok(())
}

impl Cell {
    fn admits(self, text: &str) -> bool {
        match self {
            Optional(cell) => text.is_empty() || cell.admits(text),
            Text => !text.is_empty(),
            Versions => text.split(' ').all(|word| word.parse::<Version>().is_ok()),
            Self::Range => text.parse::<Range>().is_ok(),
            Phrase(least) => unquoted(text).is_some_and(|phrase| phrase.len() >= least),
            OneOf(words) => words.contains(&text),
        }
    }

    fn described(self) -> String {
        match self {
            Optional(cell) => format!("empty or {}", cell.described()),
            Text => "filled in".to_owned(),
            Versions => "a version".to_owned(),
            Self::Range => "a range of versions, such as >=2.4,<2.6".to_owned(),
            Phrase(least) => format!("a phrase of {least} or more bytes, between double quotes"),
            OneOf(words) => format!("one of {}", words.join(", ")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::table::Tables;

    #[test]
    fn the_built_in_tables_hold_what_is_needed() {
        let tables = Tables::built_in();
        for (name, _) in NEEDS {
            check(name, tables.get(name).unwrap()).expect(name);
        }
    }
}
