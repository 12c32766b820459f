//! The frameworks' releases: their wheels, their builds and their companions.

use super::table::{BUILDS, COMPANIONS, Row, WHEELS};
use super::version::{self, Request, Version, is_within, release};
use crate::read::host::TENSORFLOW_DISTRIBUTIONS;

const TORCH_INDEX: &str = "https://download.pytorch.org/whl/";

/// Each framework, with the distributions that supply or accompany it.
const FRAMEWORKS: [(&str, &[&str]); 4] = [
    ("torch", &["torch", "torchvision", "torchaudio"]),
    ("tensorflow", &TENSORFLOW_DISTRIBUTIONS),
    ("jax", &["jax", "jaxlib"]),
    ("onnxruntime", &["onnxruntime", "onnxruntime-gpu"]),
];

pub fn frameworks() -> impl Iterator<Item = &'static str> {
    FRAMEWORKS.iter().map(|(name, _)| *name)
}

pub fn framework_of(distribution: &str) -> Option<&'static str> {
    FRAMEWORKS.iter().find(|(_, members)| members.contains(&distribution)).map(|(name, _)| *name)
}

pub fn members(framework: &str) -> &'static [&'static str] {
    FRAMEWORKS.iter().find(|(name, _)| *name == framework).map_or(&[], |(_, members)| members)
}

/// Whether it is installed beside its framework, and not in its place.
pub fn is_companion(distribution: &str) -> bool {
    matches!(distribution, "torchvision" | "torchaudio" | "jaxlib")
}

/// Newest first.
pub fn releases(package: &str) -> impl Iterator<Item = Version> {
    let rows = WHEELS.iter().filter(move |row| row.get("package") == package);
    rows.flat_map(|row| row.get("versions").split(' ').filter_map(release))
}

/// Whether `request` allows something newer or older than the tables know of `package`.
pub fn reaches_outside(package: &str, request: &Request) -> bool {
    let (newest, oldest) = (releases(package).next(), releases(package).last());
    let outside = |it: &Version| Some(it) > newest.as_ref() || Some(it) < oldest.as_ref();
    request.landmarks().any(|version| request.allows(&version) && outside(&version))
}

/// The wheels of one release for one platform.
#[derive(Clone, Copy, Debug)]
pub struct Wheels {
    /// Such as `3.10-3.14 3.14t`.
    pythons: &'static str,
    /// The oldest glibc or macOS.
    pub system: Option<&'static str>,
}

impl Wheels {
    pub fn of(package: &str, version: &Version, platform: &str) -> Option<Self> {
        let lists = |row: &&Row| row.get("versions").split(' ').any(|it| release(it).as_ref() == Some(version));
        let cell = WHEELS.iter().filter(|row| row.get("package") == package).find(lists)?.optional(platform)?;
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
pub struct Build(pub &'static Row);

impl Build {
    pub fn all(framework: &str) -> impl Iterator<Item = Self> {
        BUILDS.iter().filter(move |row| row.get("framework") == framework).map(Self)
    }

    pub fn of(framework: &str, version: &Version, platform: &str) -> impl Iterator<Item = Self> {
        let is_for = move |row: &Row| row.has("platforms", platform) || row.has("platforms", "any");
        Self::all(framework).filter(move |build| is_for(build.0) && is_within(version, build.0.get("versions")))
    }

    /// `cuda`, `rocm`, `mps` or `cpu`.
    pub fn kind(self) -> &'static str {
        self.0.get("build")
    }

    /// The version of CUDA or ROCm.
    pub fn runtime(self) -> Option<&'static str> {
        self.0.optional("runtime")
    }

    /// Such as `cu126`, `rocm7.2` or `cpu`.
    pub fn tag(self) -> String {
        tag(self.kind(), self.runtime())
    }

    pub fn index(self) -> Option<String> {
        self.0.optional("index").map(torch_index)
    }

    /// The name to ask for, with its extras.
    pub fn requirement(self) -> &'static str {
        self.0.optional("install").unwrap_or(self.0.get("framework"))
    }

    pub fn distribution(self) -> &'static str {
        self.requirement().split('[').next().unwrap_or_default()
    }

    pub fn wheels(self, version: &Version, platform: &str) -> Option<Wheels> {
        Wheels::of(self.0.optional("wheels").unwrap_or(self.0.get("framework")), version, platform)
    }
}

pub fn tag(kind: &str, runtime: Option<&str>) -> String {
    match (kind, runtime) {
        ("cuda", Some(cuda)) => format!("cu{}", version::minor(cuda).replace('.', "")),
        ("rocm", Some(rocm)) => format!("rocm{rocm}"),
        _ => "cpu".to_owned(),
    }
}

pub fn torch_index(tag: &str) -> String {
    format!("{TORCH_INDEX}{tag}")
}

/// What one release needs of another distribution.
#[derive(Clone, Debug)]
pub struct Companion {
    pub name: &'static str,
    /// The requirement to install.
    pub best: String,
    pub works: Request,
    /// Whether it is only a limit, which the release's own metadata leaves out.
    pub is_limit: bool,
}

pub fn companions(package: &str, version: &Version) -> impl Iterator<Item = Companion> {
    let rows = COMPANIONS.iter().filter(move |row| row.get("package") == package);
    rows.filter(move |row| is_within(version, row.get("versions"))).filter_map(move |row| {
        let (name, text) = (row.get("companion"), version.to_string());
        let pin = row.optional("best").map(|best| {
            format!("{name}=={}", best.replace("{version}", &text).replace("{minor}", &version::minor(&text)))
        });
        let range = row.optional("works").map(|range| format!("{name}{range}"));
        Some(Companion {
            name,
            works: range.as_ref().or(pin.as_ref())?.parse().ok()?,
            is_limit: pin.is_none(),
            best: pin.or(range)?,
        })
    })
}

/// The requirement for `wanted` that goes with this version of `beside`, whichever of the two leads.
pub fn companion(wanted: &str, beside: &str, version: &Version) -> Option<String> {
    let of = |lead: &str, version: &Version, name: &str| companions(lead, version).find(|it| it.name == name);
    if let Some(found) = of(beside, version, wanted) {
        return Some(found.best);
    }
    let is_too_new = releases(beside).next().is_some_and(|newest| *version > newest);
    let suits = |lead: &Version| of(wanted, lead, beside).is_some_and(|it| !it.is_limit && it.works.allows(version));
    releases(wanted).find(suits).filter(|_| !is_too_new).map(|lead| format!("{wanted}=={lead}"))
}

/// The distributions whose releases set limits for `name`.
pub fn leaders(name: &str) -> impl Iterator<Item = &'static str> {
    COMPANIONS.iter().filter(move |row| row.get("companion") == name).map(|row| row.get("package"))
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
            assert_eq!(companion(wanted, beside, &release(version).unwrap()).as_deref(), expected);
        }
    }

    #[test]
    fn the_tables_agree_with_each_other() {
        for framework in frameworks() {
            for version in releases(framework) {
                assert!(
                    Build::all(framework).any(|it| is_within(&version, it.0.get("versions"))),
                    "{framework} {version}"
                );
            }
            for build in Build::all(framework) {
                assert!(releases(framework).any(|version| is_within(&version, build.0.get("versions"))), "{build:?}");
            }
        }
        for version in releases("torch") {
            let pins: Vec<_> = companions("torch", &version).filter(|it| !it.is_limit).collect();
            assert_eq!(pins.len(), 2, "torch {version}");
            for pin in pins {
                let best: Request = pin.best.parse().unwrap();
                assert!(releases(pin.name).any(|it| best.allows(&it) && pin.works.allows(&it)), "{pin:?}");
            }
        }
    }
}
