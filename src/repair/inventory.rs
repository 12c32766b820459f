//! What an environment has installed, and how its packages hang together.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::model::facts::normalise_name;
use crate::python::installed::{Distribution, Installed};
use crate::python::range::Range;
use crate::python::requirement::Parts;
use crate::python::version::Version;

#[derive(Debug, Default)]
pub struct Inventory {
    pub packages: BTreeMap<String, Package>,
}

#[derive(Debug)]
pub struct Package {
    pub version: String,
    pub needs: Vec<Need>,
    /// Its top-level modules.
    pub modules: BTreeSet<String>,
    pub is_compiled: bool,
    /// Whether no installer could put it back: it came from a folder or an address, or lists no files.
    pub is_irreplaceable: bool,
    pub is_condas: bool,
}

/// A requirement, whatever its marker says of platforms. That is for uv to judge.
#[derive(Debug)]
pub struct Need {
    pub name: String,
    pub range: Range,
    pub extra: Option<String>,
}

impl Inventory {
    pub fn of<P: AsRef<Path>>(sites: &[P]) -> Self {
        Self { packages: Installed::on_path(sites).active().map(|it| (it.name.clone(), Package::of(it))).collect() }
    }

    pub fn version(&self, name: &str) -> Option<Version> {
        self.packages.get(name)?.version.parse().ok()
    }

    pub fn pin(&self, name: &str) -> Option<String> {
        Some(format!("{name}=={}", self.packages.get(name)?.version))
    }

    pub fn providers<'a>(&'a self, module: &'a str) -> impl Iterator<Item = &'a String> {
        self.packages.iter().filter(move |(_, package)| package.modules.contains(module)).map(|(name, _)| name)
    }

    /// The installed packages that `name` requires.
    pub fn dependencies(&self, name: &str) -> impl Iterator<Item = &String> {
        let needs = self.packages.get(name).into_iter().flat_map(|package| &package.needs);
        needs.filter(|need| need.extra.is_none() && self.packages.contains_key(&need.name)).map(|need| &need.name)
    }

    /// Each package that requires `name`, with the versions that it accepts.
    pub fn dependants<'a>(&'a self, name: &'a str) -> impl Iterator<Item = (&'a String, &'a Range)> {
        self.packages.iter().flat_map(move |(dependant, package)| {
            let needs = package.needs.iter().filter(move |need| need.name == name && need.extra.is_none());
            needs.map(move |need| (dependant, &need.range))
        })
    }

    /// `names` and all that they require, the nearest first. It neither lists nor enters what is `closed`.
    pub fn closure(&self, names: &[String], closed: impl Fn(&str) -> bool) -> Vec<String> {
        let mut found: Vec<_> = names.iter().filter(|name| !closed(name)).cloned().collect();
        let mut next = 0;
        while let Some(name) = found.get(next).cloned() {
            for dependency in self.dependencies(&name) {
                if !closed(dependency) && !found.contains(dependency) {
                    found.push(dependency.clone());
                }
            }
            next += 1;
        }
        found
    }

    /// Those of which all is installed, as with `jax[cuda12]`. Nothing records which were asked for.
    pub fn extras_in_use(&self, name: &str) -> BTreeSet<&str> {
        let needs = self.packages.get(name).map_or(&[][..], |package| &package.needs);
        let is_met = |need: &Need| self.version(&need.name).is_some_and(|version| need.range.contains(&version));
        let is_whole = |extra: &&str| needs.iter().filter(|need| need.extra.as_deref() == Some(extra)).all(is_met);
        needs.iter().filter_map(|need| need.extra.as_deref()).filter(is_whole).collect()
    }
}

impl Package {
    fn of(distribution: &Distribution) -> Self {
        let files = || distribution.record().into_iter().flat_map(|record| record.files()).map(|file| file.path);
        let is_compiled = |path: &str| path.ends_with(".so") || path.ends_with(".pyd");
        let code = files().filter(|path| path.ends_with(".py") || is_compiled(path));
        let tops: BTreeSet<_> =
            code.filter_map(|path| path.split(['/', '.']).next()).filter(|it| !it.is_empty()).collect();
        let is_condas = distribution.installer().as_deref() == Some("conda");
        Self {
            version: distribution.version.clone(),
            needs: distribution.requirements().iter().map(|text| Need::of(text)).collect(),
            modules: tops.into_iter().map(str::to_owned).collect(),
            is_compiled: files().any(is_compiled),
            // conda's packages name the folder in which they were built.
            is_irreplaceable: distribution.record().is_none()
                || files().any(|path| Path::new(path).is_absolute())
                || (!is_condas && distribution.read("direct_url.json").is_some()),
            is_condas,
        }
    }
}

impl Need {
    fn of(text: &str) -> Self {
        let parts = Parts::of(text);
        let extra = parts.marker.and_then(|marker| marker.split_once("extra")?.1.split(['"', '\'']).nth(1));
        Self { name: normalise_name(parts.name), range: Range::lenient(parts.range), extra: extra.map(str::to_owned) }
    }
}
