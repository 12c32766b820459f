//! The rows of `edits.tsv` that hold for the installed releases.

use std::collections::HashMap;

use pep440_rs::{Version, VersionSpecifiers};
use ruff_python_ast::{Expr, ExprCall};

use super::dotted;
use crate::model::Facts;
use crate::system::table::{Row, Tables};

#[derive(Default)]
pub struct Listed<'a> {
    names: HashMap<String, Row<'a>>,
    keywords: Vec<KeywordRow<'a>>,
}

pub struct KeywordRow<'a> {
    pub row: Row<'a>,
    pub name: &'a str,
    /// The only value that the row is for. Empty for any.
    pub value: &'a str,
}

impl<'a> Listed<'a> {
    pub fn new(tables: &'a Tables, facts: &Facts) -> Self {
        let holds = |row: &Row| {
            let version = installed(facts, row.text("dist")).and_then(|it| it.parse::<Version>().ok());
            let range = row.text("versions").parse::<VersionSpecifiers>().ok();
            version.zip(range).is_some_and(|(version, range)| range.contains(&version.only_release()))
        };
        let mut listed = Self::default();
        for row in tables.rows("edits").filter(holds) {
            for old in row.text("old").split(' ') {
                match old.split_once('=') {
                    Some((name, value)) => listed.keywords.push(KeywordRow { row, name, value }),
                    None => listed.names.extend(row.text("owners").split(' ').map(|it| (format!("{it}.{old}"), row))),
                }
            }
        }
        listed
    }

    /// The longest listed name that `dotted` starts with.
    pub fn name<'d>(&self, dotted: &'d str) -> Option<(&'d str, Row<'a>)> {
        dotted::prefixes(dotted).find_map(|prefix| Some((prefix, *self.names.get(prefix)?)))
    }

    /// Each as `object.NAME`.
    pub fn methods(&self) -> impl Iterator<Item = &str> {
        let owners = self.keywords.iter().flat_map(|it| it.row.text("owners").split(' '));
        self.names.keys().map(String::as_str).chain(owners).filter(|name| dotted::top(name) == "object")
    }

    pub fn keywords(&self, callee: &str, keyword: &str) -> Vec<&KeywordRow<'a>> {
        let is_callee = |owner: &str| {
            dotted::length(owner) == dotted::length(callee)
                && owner.split('.').zip(callee.split('.')).all(|(wanted, part)| wanted == "*" || wanted == part)
        };
        self.keywords
            .iter()
            .filter(|it| it.name == keyword && it.row.text("owners").split(' ').any(is_callee))
            .collect()
    }
}

/// The version of a distribution, or of `python`.
pub fn installed<'f>(facts: &'f Facts, dist: &str) -> Option<&'f str> {
    if dist == "python" { facts.python.version.as_str() } else { facts.package(dist).map(|it| it.version.as_str()) }
}

/// Whether a call is sure to have none of the arguments in a row's `unless`.
pub fn suits(unless: &str, call: &ExprCall) -> bool {
    let arguments = &call.arguments;
    let has = |word: &str| match word.parse::<usize>() {
        Ok(position) => arguments.args.len() >= position || arguments.args.iter().any(Expr::is_starred_expr),
        Err(_) => arguments.keywords.iter().any(|it| it.arg.as_ref().is_none_or(|name| name.as_str() == word)),
    };
    !unless.split_whitespace().any(has)
}
