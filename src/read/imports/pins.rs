//! What installed distributions require of each other.

use pep440_rs::{Operator, Version, VersionSpecifiers, release_specifiers_to_ranges};
use pep508_rs::{MarkerEnvironment, MarkerEnvironmentBuilder, MarkerTree};

use super::environment::Environment;
use crate::model::facts::{Os, normalise_name};
use crate::model::kinds::imports::Agreement;
use crate::python::installed::Distribution;
use crate::python::requirement::is_safe_to_parse;

/// One `Requires-Dist`. Most are never looked at closely, so its parts stay text.
#[derive(Clone, Debug)]
pub struct Pin<'a> {
    pub name: String,
    pub range: &'a str,
    marker: &'a str,
}

impl<'a> Pin<'a> {
    fn parse(line: &'a str) -> Self {
        let (requirement, marker) = line.split_once(';').unwrap_or((line, ""));
        let end = requirement.find(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c));
        let (name, rest) = requirement.split_at(end.unwrap_or(requirement.len()));
        let range = rest.rsplit(']').next().unwrap_or(rest).trim_matches([' ', '(', ')']);
        Self {
            name: normalise_name(name),
            range: if range.starts_with('@') { "" } else { range },
            marker: marker.trim(),
        }
    }

    pub fn is_extra(&self) -> bool {
        self.marker.contains("extra")
    }

    pub fn text(&self) -> String {
        format!("{}{}", self.name, self.range.replace(' ', ""))
    }

    /// Whether only a lower bound rules the version out.
    pub fn is_above(&self, version: &Version) -> bool {
        let is_floor = |operator: &Operator| matches!(operator, Operator::GreaterThan | Operator::GreaterThanEqual);
        specifiers(self.range).iter().any(|bound| is_floor(bound.operator()) && !bound.contains(version))
    }
}

/// Extras included. transformers lists hundreds, so few are parsed.
pub fn all_pins_on<'a>(distribution: &'a Distribution, on: &'a str) -> impl Iterator<Item = Pin<'a>> {
    let starts_alike =
        move |line: &&String| line.get(..3).zip(on.get(..3)).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b));
    distribution
        .requirements()
        .iter()
        .filter(starts_alike)
        .map(|line| Pin::parse(line))
        .filter(move |pin| pin.name == on)
}

/// The pins that belong to no extra. Their markers may still rule them out.
pub fn base_pins(distribution: &Distribution) -> impl Iterator<Item = Pin<'_>> {
    distribution.requirements().iter().filter(|line| !line.contains("extra ==")).map(|line| Pin::parse(line))
}

/// A range that makes no sense allows anything.
fn specifiers(range: &str) -> VersionSpecifiers {
    range.parse().unwrap_or_else(|_| VersionSpecifiers::empty())
}

/// A pre-release is taken for the release that it leads to, or for itself, whichever fits.
pub fn allows(range: &str, version: &Version) -> bool {
    let range = specifiers(range);
    range.contains(version) || range.contains(&version.only_release())
}

fn is_satisfiable(ranges: &[&str]) -> bool {
    !release_specifiers_to_ranges(ranges.iter().flat_map(|range| specifiers(range)).collect()).is_empty()
}

impl Environment<'_> {
    pub fn applies(&self, pin: &Pin) -> bool {
        let holds = || Some(pin.marker.parse::<MarkerTree>().ok()?.evaluate(&self.markers()?, &[]));
        pin.marker.is_empty()
            || !pin.is_extra() && is_safe_to_parse(&format!("a;{}", pin.marker)) && holds() == Some(true)
    }

    pub fn python_version(&self) -> Version {
        Version::new(self.version.map(u64::from))
    }

    fn markers(&self) -> Option<MarkerEnvironment> {
        let [major, minor, micro] = self.version;
        let full = format!("{major}.{minor}.{micro}");
        let arch = self.facts.python.arch.as_str().or(self.facts.system.arch.as_str()).unwrap_or_default();
        let (os_name, sys_platform, platform_system, platform_machine) = match (self.os, arch) {
            (Os::Linux, _) => ("posix", "linux", "Linux", arch),
            (Os::Macos, _) => ("posix", "darwin", "Darwin", if arch == "aarch64" { "arm64" } else { arch }),
            (Os::Windows, _) => ("nt", "win32", "Windows", if arch == "aarch64" { "ARM64" } else { "AMD64" }),
        };
        let builder = MarkerEnvironmentBuilder {
            implementation_name: "cpython",
            implementation_version: &full,
            os_name,
            platform_machine,
            platform_python_implementation: "CPython",
            platform_release: "",
            platform_system,
            platform_version: "",
            python_full_version: &full,
            python_version: &format!("{major}.{minor}"),
            sys_platform,
        };
        builder.try_into().ok()
    }

    pub fn pin<'d>(&self, distribution: &'d Distribution, on: &str) -> Option<Pin<'d>> {
        base_pins(distribution).find(|pin| pin.name == on && self.applies(pin))
    }

    /// Whether the dependency is installed, in a version that the pin rules out.
    pub fn violates(&self, pin: &Pin) -> bool {
        !pin.range.is_empty()
            && self.version_of(&pin.name).is_some_and(|it| !allows(pin.range, &it))
            && self.applies(pin)
    }

    pub fn dependants(&self, on: &str) -> Vec<(&Distribution, Pin<'_>)> {
        self.installed.active().filter(|it| it.name != on).filter_map(|it| Some((it, self.pin(it, on)?))).collect()
    }

    /// The versions of `provider` that are in every one of `ranges`, and that suit as many of its dependants as can be.
    pub fn agree(&self, provider: &str, ranges: &[&str], preferred: Option<&str>) -> Agreement {
        let mut kept = ranges.to_vec();
        let mut blockers = Vec::new();
        let dependants = self.dependants(provider);
        let wishes = dependants.iter().map(|(dependant, pin)| (Some(&dependant.name), pin.range));
        for (dependant, range) in wishes.chain(preferred.map(|range| (None, range))) {
            kept.push(range);
            if !is_satisfiable(&kept) {
                kept.pop();
                blockers.extend(dependant.cloned());
            }
        }
        let reaches = |target: &str| {
            let first =
                self.knowledge.first_wheels.iter().find(|it| it.distribution == provider && it.target == target);
            first.is_none_or(|first| is_satisfiable(&[ranges, &[&format!(">={}", first.version)]].concat()))
        };
        let has_wheel = reaches(&format!("{}.{}", self.version[0], self.version[1]));
        let mut requirements = [vec![format!("{provider}{}", simplest(&kept))], blockers.clone()].concat();
        // The two are released in step, and old releases of jax do not pin jaxlib.
        if provider == "jax" && self.installed.get("jaxlib").is_some() {
            requirements.push(format!("jaxlib{}", simplest(&kept)));
        }
        // Releases from before NumPy 2 seldom rule it out in their metadata.
        if self.has_numpy2() && !reaches("numpy2") {
            requirements.extend(self.agree("numpy", &["<2"], None).requirements);
        }
        Agreement { requirements, blockers, has_wheel }
    }
}

/// The same versions in the fewest words: bounds that others imply are dropped.
fn simplest(ranges: &[&str]) -> String {
    let mut bounds: Vec<_> = ranges.iter().flat_map(|range| specifiers(range)).collect();
    let span = |bounds: &[_]| release_specifiers_to_ranges(bounds.iter().cloned().collect());
    let whole = span(&bounds);
    for index in (0..bounds.len()).rev() {
        let bound = bounds.remove(index);
        if span(&bounds) != whole {
            bounds.insert(index, bound);
        }
    }
    bounds.sort_by(|a, b| a.version().cmp(b.version()));
    bounds.iter().map(ToString::to_string).collect::<Vec<_>>().join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_old_and_new_spellings() {
        let read = |line| Pin::parse(line).text();
        assert_eq!(read("Huggingface_Hub[cli] (>=0.2, <1) ; python_version < '3.12'"), "huggingface-hub>=0.2,<1");
        assert_eq!(read("clip @ git+https://example.org/clip"), "clip");
    }

    #[test]
    fn drops_bounds_that_others_imply() {
        assert_eq!(simplest(&["<0.26", ">=0.20,<1", ">=0.23.2", "!=0.10", "nonsense"]), ">=0.23.2,<0.26");
        assert!(!is_satisfiable(&["<2", ">=2.0.1"]));
    }
}
