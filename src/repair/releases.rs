//! When releases came out, as the index tells uv.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use jiff::civil::Date;

use super::uv::Uv;
use crate::python::requirement::Parts;
use crate::python::version::Version;
use crate::system::small_text;

#[derive(Clone, Debug)]
pub struct Release {
    pub version: Version,
    /// Some indexes keep no dates.
    pub date: Option<Date>,
    /// Whether it has one for this Python.
    pub has_wheel: bool,
}

/// Which of the releases that a requirement allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pick {
    Newest,
    NewestOn(Date),
    Oldest,
    OldestWheel,
}

pub struct Releases<'a> {
    uv: &'a Uv<'a>,
    python: &'a Path,
    known: RefCell<BTreeMap<(Pick, String), Option<Release>>>,
}

impl<'a> Releases<'a> {
    /// Only releases that accept `python` count.
    pub fn new(uv: &'a Uv<'a>, python: &'a Path) -> Self {
        Self { uv, python, known: RefCell::default() }
    }

    pub fn one(&self, requirement: &str, pick: Pick) -> Result<Option<Release>> {
        Ok(self.each(&[requirement.to_owned()], pick)?.into_values().next())
    }

    /// By name, for the requirements that have one. Each is for another package, named in normal form.
    pub fn each(&self, requirements: &[String], pick: Pick) -> Result<BTreeMap<String, Release>> {
        let is_new = |requirement: &&String| !self.known.borrow().contains_key(&(pick, (*requirement).clone()));
        let new: Vec<_> = requirements.iter().filter(is_new).collect();
        self.ask(&new, pick)?;
        let known = self.known.borrow();
        let found = |it: &String| Some((Parts::of(it).name.to_owned(), known.get(&(pick, it.clone()))?.clone()?));
        Ok(requirements.iter().filter_map(found).collect())
    }

    /// One requirement that cannot be met fails them all, so a failed question is put again in halves.
    fn ask(&self, requirements: &[&String], pick: Pick) -> Result<()> {
        if requirements.is_empty() {
            return Ok(());
        }
        let (mut command, lock) = (self.uv.pip("compile", self.python), self.uv.scratch.path("pylock.toml"));
        // uv would prefer the versions in its last answer.
        let _ = std::fs::remove_file(&lock);
        command.args(["--quiet", "--no-deps", "--output-file"]).arg(&lock);
        match pick {
            Pick::Newest => &mut command,
            Pick::NewestOn(date) => command.arg(format!("--exclude-newer={date}")),
            Pick::Oldest => command.args(["--resolution", "lowest"]),
            Pick::OldestWheel => command.args(["--resolution", "lowest", "--only-binary", ":all:"]),
        };
        self.uv.give(&mut command, "--", requirements)?;
        if self.uv.run(&mut command)?.is_err() && requirements.len() > 1 {
            let (first, second) = requirements.split_at(requirements.len() / 2);
            return self.ask(first, pick).and_then(|()| self.ask(second, pick));
        }
        let document = small_text::read(&lock).and_then(|text| text.parse::<toml::Table>().ok()).unwrap_or_default();
        let packages = document.get("packages").and_then(|it| it.as_array()).map_or(&[][..], Vec::as_slice);
        for requirement in requirements {
            let is_it =
                |it: &&toml::Value| it.get("name").and_then(|it| it.as_str()) == Some(Parts::of(requirement).name);
            self.known
                .borrow_mut()
                .insert((pick, (*requirement).clone()), packages.iter().find(is_it).and_then(release));
        }
        Ok(())
    }
}

fn release(package: &toml::Value) -> Option<Release> {
    let wheels = package.get("wheels").and_then(|it| it.as_array()).map_or(&[][..], Vec::as_slice);
    let uploaded = |file: &toml::Value| file.get("upload-time")?.as_datetime()?.date?.to_string().parse::<Date>().ok();
    Some(Release {
        version: package.get("version")?.as_str()?.parse().ok()?,
        date: wheels.iter().chain(package.get("sdist")).filter_map(uploaded).min(),
        has_wheel: !wheels.is_empty(),
    })
}
