//! The frameworks' releases: their wheels, their builds and their companions.

use crate::python::frameworks;
use crate::python::requirement::{Parts, Request};
use crate::python::version::{self, Version, is_within, release};
use crate::system::table::{Row, Tables};

const TORCH_INDEX: &str = "https://download.pytorch.org/whl/";

/// Newest first.
pub fn releases<'a>(package: &str, tables: &'a Tables) -> impl Iterator<Item = Version> + use<'a> {
    tables.find("wheels", package).flat_map(|row| row.text("versions").split(' ').filter_map(release))
}

/// Whether `request` allows something newer or older than the tables know of `package`.
pub fn reaches_outside(package: &str, request: &Request, tables: &Tables) -> bool {
    let (newest, oldest) = (releases(package, tables).next(), releases(package, tables).last());
    let outside = |it: &Version| Some(it) > newest.as_ref() || Some(it) < oldest.as_ref();
    request.landmarks().any(|version| request.allows(&version) && outside(&version))
}

/// The wheels of one release for one platform.
#[derive(Clone, Copy, Debug)]
pub struct Wheels<'a> {
    /// Such as `3.10-3.14 3.14t`.
    pythons: &'a str,
    /// The oldest glibc or macOS.
    pub system: Option<&'a str>,
}

impl<'a> Wheels<'a> {
    pub fn of(package: &str, version: &Version, platform: &str, tables: &'a Tables) -> Option<Self> {
        let lists = |row: &Row| row.text("versions").split(' ').any(|it| release(it).as_ref() == Some(version));
        let cell = tables.find("wheels", package).find(lists)?.get(platform)?;
        let (pythons, system) = cell.split_once(" @").map_or((cell, None), |(pythons, system)| (pythons, Some(system)));
        Some(Self { pythons, system })
    }

    /// `python` is such as `3.12`, or `3.14t` without the GIL.
    pub fn serve(self, python: &str) -> bool {
        self.pythons.split(' ').any(|word| match word.split_once('-') {
            Some((first, last)) => {
                let usual = release(python).filter(|_| !python.ends_with('t'));
                usual.is_some() && release(first) <= usual && usual <= release(last)
            }
            None => word == python,
        })
    }

    /// Such as `3.10 to 3.14`.
    pub fn pythons(self) -> String {
        let usual: Vec<_> = self.pythons.split(' ').filter(|word| !word.ends_with('t')).collect();
        usual.join(", ").replace('-', " to ")
    }
}

/// A row of `builds.tsv`.
#[derive(Clone, Copy, Debug)]
pub struct Build<'a>(pub Row<'a>);

impl<'a> Build<'a> {
    pub fn all(framework: &str, tables: &'a Tables) -> impl Iterator<Item = Self> {
        tables.find("builds", framework).map(Self)
    }

    pub fn of(framework: &str, version: &Version, platform: &str, tables: &'a Tables) -> impl Iterator<Item = Self> {
        let is_for = move |row: Row| row.has("platforms", platform) || row.has("platforms", "any");
        Self::all(framework, tables)
            .filter(move |build| is_for(build.0) && is_within(version, build.0.text("versions")))
    }

    /// `cuda`, `rocm`, `mps` or `cpu`.
    pub fn kind(self) -> &'a str {
        self.0.text("build")
    }

    /// The version of CUDA or ROCm.
    pub fn runtime(self) -> Option<&'a str> {
        self.0.get("runtime")
    }

    /// Such as `cu126`, `rocm7.2` or `cpu`.
    pub fn tag(self) -> String {
        frameworks::tag(self.kind(), self.runtime())
    }

    pub fn index(self) -> Option<String> {
        self.0.get("index").map(torch_index)
    }

    /// The name to ask for, with its extras.
    pub fn requirement(self) -> &'a str {
        self.0.get("install").unwrap_or(self.0.text("framework"))
    }

    pub fn distribution(self) -> &'a str {
        Parts::of(self.requirement()).name
    }

    pub fn wheels(self, version: &Version, platform: &str, tables: &'a Tables) -> Option<Wheels<'a>> {
        Wheels::of(self.0.get("wheels").unwrap_or(self.0.text("framework")), version, platform, tables)
    }
}

pub fn torch_index(tag: &str) -> String {
    format!("{TORCH_INDEX}{tag}")
}

/// What one release needs of another distribution.
#[derive(Clone, Debug)]
pub struct Companion<'a> {
    pub name: &'a str,
    /// The requirement to install.
    pub best: String,
    pub works: Request,
    /// Whether it is only a limit, which the release's own metadata leaves out.
    pub is_limit: bool,
}

pub fn companions<'a>(package: &str, version: &Version, tables: &'a Tables) -> impl Iterator<Item = Companion<'a>> {
    let rows = tables.find("companions", package);
    rows.filter(move |row| is_within(version, row.text("versions"))).filter_map(move |row| {
        let (name, text) = (row.text("companion"), version.to_string());
        let pin = row.get("best").map(|best| {
            format!("{name}=={}", best.replace("{version}", &text).replace("{minor}", &version::minor(&text)))
        });
        let range = row.get("works").map(|range| format!("{name}{range}"));
        Some(Companion {
            name,
            works: range.as_ref().or(pin.as_ref())?.parse().ok()?,
            is_limit: pin.is_none(),
            best: pin.or(range)?,
        })
    })
}

/// The requirement for `wanted` that goes with this version of `beside`, whichever of the two leads.
pub fn companion(wanted: &str, beside: &str, version: &Version, tables: &Tables) -> Option<String> {
    let of = |lead: &str, version: &Version, name: &str| companions(lead, version, tables).find(|it| it.name == name);
    if let Some(found) = of(beside, version, wanted) {
        return Some(found.best);
    }
    let is_too_new = releases(beside, tables).next().is_some_and(|newest| *version > newest);
    let suits = |lead: &Version| of(wanted, lead, beside).is_some_and(|it| !it.is_limit && it.works.allows(version));
    releases(wanted, tables).find(suits).filter(|_| !is_too_new).map(|lead| format!("{wanted}=={lead}"))
}

/// The distributions whose releases set limits for `name`.
pub fn leaders<'a>(name: &str, tables: &'a Tables) -> impl Iterator<Item = &'a str> {
    tables.rows("companions").filter(move |row| row.text("companion") == name).map(|row| row.text("package"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn companions_are_found_in_both_directions() {
        for (wanted, beside, version, expected) in [
            ("torchvision", "torch", "2.4.1+cu118", Some("torchvision==0.19.1")),
            ("torchaudio", "torch", "2.0.1", Some("torchaudio==2.0.2")),
            ("torch", "torchvision", "0.17.2", Some("torch==2.2.2")),
            ("jaxlib", "jax", "0.5.2", Some("jaxlib==0.5.1")),
            ("tf-keras", "tensorflow", "2.18.1", Some("tf-keras==2.18.*")),
            ("numpy", "torch", "2.2.2", Some("numpy<2")),
            ("torchvision", "torch", "2.99.0", None),
            ("torch", "torchvision", "0.99.0", None),
        ] {
            assert_eq!(companion(wanted, beside, &release(version).unwrap(), &Tables::built_in()).as_deref(), expected);
        }
    }

    #[test]
    fn the_tables_agree_with_each_other() {
        let tables = &Tables::built_in();
        for framework in frameworks::all() {
            for version in releases(framework, tables) {
                assert!(
                    Build::all(framework, tables).any(|it| is_within(&version, it.0.text("versions"))),
                    "{framework} {version}"
                );
            }
            for build in Build::all(framework, tables) {
                assert!(
                    releases(framework, tables).any(|version| is_within(&version, build.0.text("versions"))),
                    "{build:?}"
                );
            }
        }
        for version in releases("torch", tables) {
            let pins: Vec<_> = companions("torch", &version, tables).filter(|it| !it.is_limit).collect();
            assert_eq!(pins.len(), 2, "torch {version}");
            for pin in pins {
                let best: Request = pin.best.parse().unwrap();
                assert!(releases(pin.name, tables).any(|it| best.allows(&it) && pin.works.allows(&it)), "{pin:?}");
            }
        }
    }
}
