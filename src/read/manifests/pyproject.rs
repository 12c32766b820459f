//! `pyproject.toml`: the standard tables, uv's sources and Poetry's own.

use anyhow::{Context, Result};
use toml::Value;

use super::requirements::{Installer, PipInstall};
use super::{Environment, Knowledge, Origin, Pin, Source};
use crate::model::facts::normalise_name;
use crate::model::{Facts, Reading};
use crate::python::version;

/// The dependencies alone, and then with each optional group, since two groups need not go together.
pub fn read(source: &Source, knowledge: Knowledge, reading: &mut Reading) -> Result<Vec<Environment>> {
    let document = Value::Table(source.text.parse().with_context(|| format!("{} is not valid TOML", source.name))?);
    let project = Project { source, document: &document, knowledge };
    let mut main = project.listed(project.at("project.dependencies"), reading);
    main.extend(project.poetry(project.at("tool.poetry.dependencies")));

    let declared = project.at("project.requires-python").and_then(Value::as_str).and_then(|range| {
        let request = format!("python{range}").parse().ok()?;
        Some(Pin { request, place: source.locate("requires-python", 0), origin: Origin::default() })
    });
    let python = declared.or_else(|| main.iter().find(|pin| pin.request.name == "python").cloned());
    main.retain(|pin| pin.request.name != "python");

    let values = |path| project.at(path).and_then(Value::as_table).into_iter().flat_map(|table| table.values());
    let mut groups = vec![Vec::new()];
    for list in values("project.optional-dependencies").chain(values("dependency-groups")) {
        groups.push(project.listed(Some(list), reading));
    }
    groups.extend(values("tool.poetry.group").map(|group| project.poetry(group.get("dependencies"))));
    let environment =
        |group| Environment { pins: [main.clone(), group].concat(), python: python.clone(), ..Environment::default() };
    Ok(groups.into_iter().map(environment).collect())
}

struct Project<'a> {
    source: &'a Source,
    document: &'a Value,
    knowledge: Knowledge<'a>,
}

impl Project<'_> {
    fn at(&self, path: &str) -> Option<&Value> {
        path.split('.').try_fold(self.document, |value, key| value.get(key))
    }

    fn listed(&self, list: Option<&Value>, reading: &mut Reading) -> Vec<Pin> {
        let mut install = PipInstall::new(Installer::of(&Facts::default()), Origin::default(), self.knowledge, reading);
        for text in list.and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str) {
            let quoted =
                [format!("\"{text}\""), format!("'{text}'")].into_iter().find(|it| self.source.text.contains(it));
            install.add_requirement(text, &self.source.locate(quoted.as_deref().unwrap_or(text), 0));
        }
        install
            .finish()
            .pins
            .into_iter()
            .map(|pin| Pin { origin: self.origin(&pin.request.name, None), ..pin })
            .collect()
    }

    /// `source` is the one that a Poetry entry names for itself.
    fn origin(&self, name: &str, source: Option<&Value>) -> Origin {
        let entry =
            |path| self.at(path)?.as_table()?.iter().find(|(key, _)| normalise_name(key) == name).map(|(_, it)| it);
        let own =
            source.or_else(|| entry("tool.uv.sources")).or_else(|| entry("tool.poetry.dependencies")?.get("source"));
        let indexes = ["tool.uv.index", "tool.poetry.source", "tool.pdm.source"].map(|path| self.at(path)?.as_array());
        let mut indexes = indexes.into_iter().flatten().flatten();
        let text = |index: &Value, key| index.get(key).and_then(Value::as_str).unwrap_or_default().to_owned();
        let mut origin = Origin::default();
        match own.map(|own| own.get("index").unwrap_or(own).as_str()) {
            Some(Some(chosen)) => {
                indexes
                    .by_ref()
                    .filter(|it| text(it, "name") == chosen)
                    .for_each(|it| origin.add_index(&text(it, "url"), true));
            }
            // A path, an address, or a choice by platform.
            Some(None) => origin.is_unknown = true,
            None => {
                let is_explicit = |it: &&Value| it.get("explicit").is_some() || text(it, "priority") == "explicit";
                let in_options = ["index-url", "extra-index-url", "find-links", "torch-backend"];
                let names_one = |options: &Value| in_options.iter().any(|key| options.get(key).is_some());
                origin.is_unknown = indexes.any(|it| !is_explicit(&it))
                    || ["tool.uv", "tool.uv.pip"].iter().filter_map(|path| self.at(path)).any(names_one);
            }
        }
        origin
    }

    fn poetry(&self, table: Option<&Value>) -> Vec<Pin> {
        let start =
            self.source.text.lines().position(|line| line.contains("tool.poetry") && line.contains("dependencies"));
        let pin = |(name, value): (&String, &Value)| {
            // What holds only on some platforms or for some extras may well differ from the rest.
            if ["markers", "platform", "python", "optional"].iter().any(|key| value.get(key).is_some()) {
                return None;
            }
            let extras = value.get("extras").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
            let extras = extras.collect::<Vec<_>>().join(",");
            let extras = if extras.is_empty() { extras } else { format!("[{extras}]") };
            let request = format!("{name}{extras}{}", poetry_range(value.get("version").unwrap_or(value).as_str()?)?);
            let place = self.source.locate(name, start.unwrap_or(0));
            Some(Pin {
                request: request.parse().ok()?,
                place,
                origin: self.origin(&normalise_name(name), value.get("source")),
            })
        };
        table.and_then(Value::as_table).into_iter().flatten().filter_map(pin).collect()
    }
}

/// Poetry's `^1.2`, `~1.2` and bare versions, in the standard's terms.
fn poetry_range(range: &str) -> Option<String> {
    let below = |first: &str, place: fn(&[u64]) -> usize| {
        let mut numbers = version::release(first.trim())?.release().to_vec();
        numbers.truncate(place(&numbers) + 1);
        let last = numbers.pop()?.checked_add(1)?;
        Some(format!(">={},<{}", first.split('+').next()?, version::Version::new(numbers.into_iter().chain([last]))))
    };
    let part = |part: &str| match part.trim().split_at_checked(1)? {
        ("^", first) => below(first, |numbers| numbers.iter().position(|it| *it > 0).unwrap_or(numbers.len())),
        ("~", first) if !first.starts_with('=') => below(first, |_| 1),
        ("<" | ">" | "=" | "!" | "~", _) => Some(part.to_owned()),
        _ => Some(format!("=={}", part.trim())),
    };
    let parts = range.split(',').filter(|part| part.trim() != "*").map(part);
    Some(parts.collect::<Option<Vec<_>>>()?.join(","))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn translates_poetry_s_ranges() {
        for (range, standard) in [
            ("^2.1.0", ">=2.1.0,<3"),
            ("^0.16.1", ">=0.16.1,<0.17"),
            ("~3.10", ">=3.10,<3.11"),
            ("2.1.0+cu118", "==2.1.0+cu118"),
            (">=1.2,<2", ">=1.2,<2"),
            ("*", ""),
        ] {
            assert_eq!(poetry_range(range).unwrap(), standard);
        }
    }
}
