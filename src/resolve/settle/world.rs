//! All that an install has to respect: what is there and requires what, and what the project asks for.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use pep508_rs::MarkerEnvironment;

use crate::model::Facts;
use crate::model::facts::{Os, normalise_name, version_numbers};
use crate::python::installed::{Distribution, Installed};
use crate::python::range::Range;
use crate::python::requirement::{self, Parts, Request};
use crate::python::version::{self, Version};
use crate::read::manifests::project::{Origin, Project, Wanted};
use crate::resolve::history::{self, Release};
use crate::resolve::release;
use crate::system::table::Tables;

pub struct World<'a> {
    pub facts: &'a Facts,
    pub tables: &'a Tables,
    /// The minor version of Python 3.
    pub python: Option<u64>,
    pub packages: BTreeMap<String, Present>,
    /// The files of `packages`. Without them, only the packages that the facts name are known.
    installed: Option<Installed>,
    project: Project,
    markers: Option<MarkerEnvironment>,
    releases: RefCell<HashMap<String, Rc<[Release<'a>]>>>,
}

pub struct Present {
    pub version: Version,
    pub needs: Vec<Need>,
}

#[derive(Clone, Debug)]
pub struct Need {
    pub name: String,
    pub range: Range,
    /// Whether no metadata says so. Then installers do not know of it, and it brings nothing that is absent.
    pub is_hidden: bool,
}

/// The releases of a library that have a name which the project's code uses.
pub struct Use<'a> {
    pub name: &'a str,
    pub range: Range,
}

impl<'a> World<'a> {
    pub fn new(facts: &'a Facts, tables: &'a Tables, installed: Option<Installed>, project: Project) -> Self {
        let version = facts.python.version.as_str();
        let numbers = version.map(version_numbers).unwrap_or_default();
        let markers = requirement::markers(
            facts.system.os.value().copied().unwrap_or(Os::Linux),
            facts.python.arch.as_str().or(facts.system.arch.as_str()).unwrap_or_default(),
            [0, 1, 2].map(|at| numbers.get(at).copied().unwrap_or(0)),
        );
        let (python, packages, releases) = (version.and_then(history::minor), BTreeMap::new(), RefCell::default());
        let mut world = Self { facts, tables, python, packages, installed, project, markers, releases };
        let known = facts.packages.iter().filter_map(|(name, it)| Some((name, it.value()?.version.parse().ok()?)));
        let present = known.map(|(name, version): (&String, Version)| {
            let needs = match world.distribution(name) {
                Some(it) => world.needs(name, &version, it.requirements().iter().map(String::as_str)),
                None => {
                    let listed = history::find(name, &version, tables).filter(|it| it.version == version);
                    world.needs(name, &version, listed.and_then(|it| it.requirements()).into_iter().flatten())
                }
            };
            (name.clone(), Present { version, needs })
        });
        world.packages = present.collect();
        world
    }

    /// Whether every installed package is known, with its requirements.
    pub fn is_whole(&self) -> bool {
        self.installed.is_some()
    }

    fn distribution(&self, name: &str) -> Option<&Distribution> {
        self.installed.as_ref()?.get(name)
    }

    /// Whether it came from a folder or an address. What an index has under its name may be someone else's.
    pub fn is_from_source(&self, name: &str) -> bool {
        self.distribution(name)
            .is_some_and(|it| it.read("direct_url.json").is_some() && it.installer().as_deref() != Some("conda"))
    }

    pub fn is_from_conda(&self, name: &str) -> bool {
        self.distribution(name).and_then(Distribution::installer).is_some_and(|it| it == "conda")
    }

    /// Whether it is compiled, and came as a wheel that was not built here.
    pub fn has_binary_wheels(&self, name: &str) -> bool {
        let wheel = self.distribution(name).and_then(|it| it.read("WHEEL"));
        wheel.is_some_and(|wheel| !wheel.contains("-none-any") && !wheel.contains("-linux_"))
    }

    pub fn releases(&self, name: &str) -> Rc<[Release<'a>]> {
        let mut cache = self.releases.borrow_mut();
        Rc::clone(cache.entry(name.to_owned()).or_insert_with(|| history::all(name, self.tables).into()))
    }

    /// The `lines` of a release's metadata that apply here, and the limits that it leaves out.
    pub fn needs<'l>(&self, name: &str, version: &Version, lines: impl Iterator<Item = &'l str>) -> Vec<Need> {
        let applies = |marker: &str| {
            let holds = || Some(requirement::marker(marker)?.evaluate(self.markers.as_ref()?, &[]));
            !marker.contains("extra") && holds() == Some(true)
        };
        let stated = lines.map(Parts::of).filter(|it| it.marker.is_none_or(applies)).map(|it| Need {
            name: normalise_name(it.name),
            range: Range::lenient(it.range).untagged(),
            is_hidden: false,
        });
        let (version, hidden) =
            (version.only_release(), |name: &str, range| Need { name: name.into(), range, is_hidden: true });
        let companions =
            release::companions(name, &version, self.tables).map(|it| hidden(it.name, it.works.range().clone()));
        let mut firsts = self.tables.find("first-wheels", name).filter(|row| row.text("for") == "numpy2");
        let is_for_numpy1 = firsts.any(|row| version::is_older(&version.to_string(), row.text("version")));
        stated.chain(companions).chain(is_for_numpy1.then(|| hidden("numpy", Range::lenient("<2")))).collect()
    }

    /// Each installed package that requires `name`, and how.
    pub fn dependants<'w>(&'w self, name: &'w str) -> impl Iterator<Item = (&'w str, &'w Need)> {
        let others = self.packages.iter().filter(move |(other, _)| *other != name);
        let needs = others.flat_map(|(other, it)| it.needs.iter().map(move |need| (other.as_str(), need)));
        needs.filter(move |(_, need)| need.name == name)
    }

    /// The installed packages that `name` requires, at any depth.
    pub fn beneath(&self, name: &str) -> BTreeSet<&str> {
        let (mut found, mut left) = (BTreeSet::new(), vec![name]);
        while let Some(name) = left.pop() {
            let needs = self.packages.get(name).into_iter().flat_map(|it| &it.needs).filter(|it| !it.is_hidden);
            for (name, _) in needs.filter_map(|need| self.packages.get_key_value(&need.name)) {
                left.extend(found.insert(name.as_str()).then_some(name.as_str()));
            }
        }
        found
    }

    /// What the project asks of `name` here. A lock is only the tool's last answer, so it counts for what is absent.
    pub fn pins(&self, name: &str) -> Vec<(&Wanted, Request)> {
        let counts =
            |it: &&Wanted| it.name == name && (it.origin != Origin::Locked || !self.packages.contains_key(name));
        let parsed =
            self.project.wanted.iter().filter(counts).filter_map(|it| Some((it, it.requirement.parse().ok()?)));
        let applies = |request: &Request| self.markers.as_ref().is_none_or(|it| request.marker.evaluate(it, &[]));
        parsed.filter(|(_, request)| applies(request)).collect()
    }

    /// The pins that limit `name` and are not broken already.
    pub fn kept_pins(&self, name: &str) -> Vec<(&Wanted, Request)> {
        let mut pins = self.pins(name);
        pins.retain(|(_, pin)| {
            pin.is_limited() && self.packages.get(name).is_none_or(|it| pin.range().admits(&it.version))
        });
        pins
    }

    /// Whether the project lists it or imports it.
    pub fn is_wanted(&self, name: &str) -> bool {
        let imports = |module: &String| !module.contains(['.', ':']) && self.provides(name, module);
        !self.pins(name).is_empty() || self.project.uses.iter().any(imports)
    }

    fn provides(&self, name: &str, module: &str) -> bool {
        normalise_name(module) == name || self.tables.find("modules", module).any(|row| row.text("dist") == name)
    }

    pub fn uses(&self, name: &str) -> Vec<Use<'_>> {
        let limit = |used: &'_ str| {
            let changes: Vec<_> = self.tables.find("api", used).filter(|row| row.text("dist") == name).collect();
            // A name that went and came back has no one range.
            let [change] = changes[..] else { return None };
            let sign = if change.text("change") == "removed" { "<" } else { ">=" };
            let version = change.text("version");
            Some(Range::lenient(&format!("{sign}{}", version.strip_suffix(".0").unwrap_or(version))))
        };
        let own = self.project.uses.iter().filter_map(|used| match used.split_once(':') {
            Some((module, call)) => self.provides(name, module).then_some(call),
            None => Some(used.as_str()),
        });
        own.filter_map(|used| Some(Use { name: used, range: limit(used)? })).collect()
    }
}
