//! The functions that rules may call.

use std::str::FromStr;
use std::sync::Arc;

use minijinja::{Environment, Error, Value};
use regex::Regex;

use super::commands;
use super::ledger::Ledger;
use super::missing::mistake;
use crate::model::size;
use crate::python::range::Range;
use crate::python::version::Version;
use crate::rules::{Row, Tables, holds_one};

pub fn environment(ledger: &Arc<Ledger>, tables: Tables) -> Environment<'static> {
    let mut environment = Environment::new();
    environment.add_filter("size", |bytes: f64| size::show(bytes as u64));
    environment.add_filter("listed", listed);
    environment.add_test("containing", |text: &str, part: &str| text.contains(part));
    environment.add_function("known", |value: Value| !value.is_undefined());
    environment.add_function("satisfies", satisfies);
    environment.add_function("bytes", bytes);
    environment
        .add_function("find", |text: Value, regex: &str| Ok::<_, Error>(find_all(text, regex)?.into_iter().next()));
    environment.add_function("find_all", find_all);

    let known = Arc::clone(&ledger.facts);
    environment.add_function("pkg", move |name: Value| match name.as_str().and_then(|name| known.package(name)) {
        Some(package) => Value::from(package.version.as_str()),
        None if known.lists_all_packages() => Value::from(()),
        None => Value::UNDEFINED,
    });
    commands::register(&mut environment, ledger, &tables);
    let known = tables.clone();
    environment.add_function("lookup_in", move |table: &str, text: Value| {
        let (table, text) = (known.get(table).ok_or_else(|| no_table(table))?, text.to_string());
        let key = table.columns().next().unwrap_or_default();
        Ok::<_, Error>(table.rows().find(|row| holds_one(&text, row.text(key))).map(row))
    });
    let lookup_all = move |table: &str, key: Value| {
        let table = tables.get(table).ok_or_else(|| no_table(table))?;
        Ok::<Vec<_>, Error>(table.find(&key.to_string()).into_iter().map(row).collect())
    };
    environment.add_function("lookup_all", lookup_all.clone());
    environment.add_function("lookup", move |table: &str, key: Value| {
        lookup_all(table, key).map(|rows| rows.into_iter().next())
    });
    environment
}

pub fn function_names() -> Vec<String> {
    environment(&Arc::new(Ledger::new(Arc::default())), Tables::default())
        .globals()
        .map(|(name, _)| name.to_owned())
        .collect()
}

fn no_table(name: &str) -> Error {
    mistake(format!("there is no table `{name}`"))
}

fn row(row: Row) -> Value {
    Value::from_pairs(row.cells())
}

/// Undefined, and so neither true nor false, for a version that is unknown or makes no sense.
fn satisfies(version: Value, range: &str) -> Result<Value, Error> {
    let range = Range::from_str(range).map_err(|error| mistake(error.to_string()))?;
    if version.is_none() {
        return Ok(false.into());
    }
    // A nightly of 2.6 behaves as 2.6, not as something earlier.
    let release = Version::from_str(&version.to_string()).map(|version| version.only_release());
    Ok(release.map_or(Value::UNDEFINED, |release| range.contains(&release).into()))
}

/// Such as `a, b and c`.
fn listed(items: Vec<String>) -> String {
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

fn bytes(text: Value) -> Value {
    size::parse(&text.to_string()).map_or(Value::from(()), Value::from)
}

/// The first group of each match, or the whole match if there is no group. A list is searched item by item.
fn find_all(text: Value, regex: &str) -> Result<Vec<String>, Error> {
    let regex = Regex::new(regex).map_err(|error| mistake(error.to_string()))?;
    let texts = match text.as_object() {
        Some(_) => text.try_iter()?.map(|item| item.to_string()).collect(),
        None if text.is_none() => Vec::new(),
        None => vec![text.to_string()],
    };
    let captures = texts.iter().flat_map(|text| regex.captures_iter(text));
    Ok(captures.filter_map(|found| found.get(1).or(found.get(0))).map(|found| found.as_str().to_owned()).collect())
}
