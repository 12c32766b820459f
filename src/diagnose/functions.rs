//! The functions that rules may call.

use std::str::FromStr;
use std::sync::Arc;

use minijinja::{Environment, Error, Value};
use regex::Regex;

use super::commands;
use super::ledger::Ledger;
use super::missing::mistake;
use crate::model::facts::normalise_name;
use crate::model::{Facts, listed, size};
use crate::python::range::Range;
use crate::python::version::Version;
use crate::resolve::history;
use crate::rules::{Row, Tables, holds_one};

pub fn environment(ledger: &Arc<Ledger>, tables: Tables) -> Environment<'static> {
    let mut environment = Environment::new();
    environment.add_filter("size", |bytes: f64| size::show(bytes as u64));
    environment.add_filter("listed", |items: Vec<String>| listed(&items));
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
    let (known, releases) = (Arc::clone(&ledger.facts), tables.clone());
    environment
        .add_function("lacks_wheel", move |name: &str, version: &str| lacks_wheel(name, version, &known, &releases));
    let modules = tables.clone();
    environment.add_function("is_published", move |name: &str| {
        let name = normalise_name(name);
        modules.rows("modules").any(|row| row.text("dist") == name && row.text("kind") == "pypi")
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

/// For a release that has no wheel for this Python: the Pythons that it has one for, and the first release that has.
fn lacks_wheel(name: &str, version: &str, facts: &Facts, tables: &Tables) -> Option<Value> {
    let (name, python) = (normalise_name(name), history::minor(facts.python.version.as_str()?)?);
    let release = history::find(&name, &version.parse().ok()?, tables).filter(|it| !it.serves(python))?;
    let first = history::all(&name, tables).into_iter().rfind(|it| it.serves(python) && it.version > release.version);
    let first = first.map(|it| format!("{name}>={}", it.version));
    let (oldest, newest) = release.pythons();
    let nearest = format!("3.{}", newest.filter(|it| *it < python).unwrap_or(oldest));
    Some(Value::from_pairs([("pythons", Some(release.python_names())), ("nearest", Some(nearest)), ("first", first)]))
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
