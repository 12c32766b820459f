//! The versions in the lock files of uv, Poetry and pixi.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::{Origin, Wanted, on_pypi};
use crate::python::yaml::{self, Yaml};
use crate::system::small_text;
use crate::system::table::Tables;

/// A package that is locked to several versions, as for several Pythons, is left out.
pub fn read(root: &Path, tables: &Tables) -> Vec<Wanted> {
    let mut wanted = Vec::new();
    for name in ["uv.lock", "poetry.lock", "pixi.lock"] {
        let file = root.join(name);
        let Some(text) = small_text::read(&file) else { continue };
        let mut versions = BTreeMap::<String, BTreeSet<String>>::new();
        for (package, version) in if name == "pixi.lock" { pixi(&text, tables) } else { packages(&text) } {
            versions.entry(package).or_default().insert(version);
        }
        for (package, versions) in versions.iter().filter(|(_, versions)| versions.len() == 1) {
            wanted
                .extend(versions.iter().flat_map(|it| Wanted::new(&format!("{package}=={it}"), &file, Origin::Locked)));
        }
    }
    wanted
}

/// Those that come from an index.
fn packages(text: &str) -> Vec<(String, String)> {
    let document: toml::Table = text.parse().unwrap_or_default();
    let entry = |package: &toml::Value| {
        let is_index = |source: &toml::Value| {
            source.get("registry").is_some() || source.get("type").and_then(toml::Value::as_str) == Some("legacy")
        };
        let text = |key| Some(package.get(key)?.as_str()?.to_owned());
        text("name").zip(text("version")).filter(|_| package.get("source").is_none_or(is_index))
    };
    document.get("package").and_then(toml::Value::as_array).into_iter().flatten().filter_map(entry).collect()
}

fn pixi(text: &str, tables: &Tables) -> Vec<(String, String)> {
    let document = yaml::parse(text).unwrap_or(Yaml::Null);
    let entry = |package: &Yaml| match package["conda"].as_str() {
        Some(address) => {
            let (name, version) = address.rsplit('/').next()?.rsplit_once('-')?.0.rsplit_once('-')?;
            Some((on_pypi(name, tables)?.to_owned(), version.to_owned()))
        }
        None if package["pypi"].as_str()?.starts_with("http") => {
            Some((package["name"].as_str()?.to_owned(), package["version"].as_str()?.to_owned()))
        }
        None => None,
    };
    document["packages"].as_vec().into_iter().flatten().filter_map(entry).collect()
}
