//! Rewrites a `from` statement, some of whose names have moved. Each keeps the name that the file knows it by.

use ruff_python_ast::{Alias, StmtImportFrom};
use ruff_text_size::{Ranged, TextRange, TextSize};

use super::Edit;
use super::dotted::split;
use crate::python::source::Source;
use crate::python::source::uses::local_name;

/// `moved` gives an alias's new dotted name.
pub fn edits<'n>(source: &Source, statement: &StmtImportFrom, moved: impl Fn(&Alias) -> Option<&'n str>) -> Vec<Edit> {
    let Some(module) = &statement.module else { return Vec::new() };
    let home_of = |alias| moved(alias).map_or(module.as_str(), |new| split(new).0);
    let mut homes: Vec<(&str, Vec<&Alias>)> = Vec::new();
    for alias in &statement.names {
        match homes.iter_mut().find(|(home, _)| *home == home_of(alias)) {
            Some((_, aliases)) => aliases.push(alias),
            None => homes.push((home_of(alias), vec![alias])),
        }
    }
    let written = |alias: &Alias| match moved(alias).map_or(alias.name.as_str(), |new| split(new).1) {
        name if name == alias.name.as_str() => source.code(alias).to_owned(),
        name if name == local_name(alias) => name.to_owned(),
        name => format!("{name} as {}", local_name(alias)),
    };
    let whole = |(home, aliases): &(&str, Vec<&Alias>)| {
        let names = Vec::from_iter(aliases.iter().map(|alias| written(alias))).join(", ");
        if home.is_empty() { format!("import {names}") } else { format!("from {home} import {names}") }
    };
    // The statement stays for the names that have not moved, or else for the first to have a module.
    let stays = homes.iter().position(|it| it.0 == module.as_str()).or(homes.iter().position(|it| !it.0.is_empty()));
    let Some((home, kept)) = stays.map(|at| homes.remove(at)) else {
        return vec![Edit { range: statement.range, new: homes.iter().map(whole).collect() }];
    };
    let mut edits: Vec<_> = homes.iter().map(|home| before(source, statement.range, &whole(home))).collect();
    edits.push(Edit { range: module.range, new: home.to_owned() });
    edits.extend(kept.iter().map(|alias| Edit { range: alias.range, new: written(alias) }));
    let leaving = (0..statement.names.len()).filter(|at| home_of(&statement.names[*at]) != home);
    let last_kept = kept.last().map_or(statement.start(), |alias| alias.start());
    edits.extend(leaving.map(|at| Edit { range: extent(source, statement, at, last_kept), new: String::new() }));
    edits.retain(|edit| source.code(edit.range) != edit.new);
    edits
}

/// Puts a statement before another, on a line of its own if that has one.
pub fn before(source: &Source, statement: TextRange, new: &str) -> Edit {
    let lead = source.text[..statement.start().to_usize()].rsplit('\n').next().unwrap_or_default();
    let new = if lead.trim().is_empty() { format!("{new}\n{lead}") } else { format!("{new}; ") };
    Edit { range: TextRange::empty(statement.start()), new }
}

/// A name with its comma, and with no comment.
fn extent(source: &Source, statement: &StmtImportFrom, at: usize, last_kept: TextSize) -> TextRange {
    let (names, alias) = (&statement.names, &statement.names[at]);
    if source.code(statement).contains('#') {
        let after = source.code(TextRange::new(alias.end(), statement.end()));
        let rest = after.trim_start_matches([' ', ',']);
        TextRange::new(alias.start(), statement.end() - TextSize::of(rest))
    } else if alias.start() < last_kept {
        TextRange::new(alias.start(), names[at + 1].start())
    } else {
        TextRange::new(names[at - 1].end(), alias.end())
    }
}
