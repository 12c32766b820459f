//! What installed distributions require of each other.

use pep440_rs::{Operator, Version};
use pep508_rs::{MarkerEnvironment, MarkerEnvironmentBuilder};

use super::environment::Environment;
use super::knowledge::Follower;
use crate::model::facts::{Os, normalise_name};
use crate::model::kinds::imports::Agreement;
use crate::python::installed::Distribution;
use crate::python::range::Range;
use crate::python::requirement::{self, Parts};

/// One `Requires-Dist`. Most are never looked at closely, so its parts stay text.
#[derive(Clone, Debug)]
pub struct Pin<'a> {
    pub name: String,
    pub range: &'a str,
    marker: &'a str,
}

impl<'a> Pin<'a> {
    fn parse(line: &'a str) -> Self {
        let Parts { name, range, marker, .. } = Parts::of(line);
        Self { name: normalise_name(name), range, marker: marker.unwrap_or_default() }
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
        Range::lenient(self.range).limits().iter().any(|bound| is_floor(bound.operator()) && !bound.contains(version))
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

/// A pre-release is taken for the release that it leads to, or for itself, whichever fits.
pub fn allows(range: &str, version: &Version) -> bool {
    let range = Range::lenient(range);
    range.contains(version) || range.contains(&version.only_release())
}

impl Environment<'_> {
    pub fn applies(&self, pin: &Pin) -> bool {
        let holds = || Some(requirement::marker(pin.marker)?.evaluate(&self.markers()?, &[]));
        pin.marker.is_empty() || !pin.is_extra() && holds() == Some(true)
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
        let asked = ranges.iter().fold(Range::default(), |all, range| all.and(&Range::lenient(range)));
        let reaches = |target: &str| {
            let first =
                self.knowledge.first_wheels.iter().find(|it| it.distribution == provider && it.target == target);
            first.is_none_or(|first| asked.meets(&Range::lenient(&format!(">={}", first.version))))
        };
        let has_wheel = reaches(&format!("{}.{}", self.version[0], self.version[1]));
        let (range, blockers) = self.narrow(provider, asked.clone(), preferred);
        let mut requirements = [vec![format!("{provider}{range}")], blockers.clone()].concat();
        let follows = |it: &&Follower| {
            it.leader.is_none_or(|leader| leader == provider)
                && self.version_of(it.distribution).is_some_and(|version| allows(it.installed, &version))
                && it.before.is_none_or(|target| !reaches(target))
        };
        for Follower { distribution, range: own, .. } in self.knowledge.followers.iter().filter(follows) {
            let narrowed = own.map(|own| self.narrow(distribution, Range::lenient(own), None));
            let (range, blockers) = narrowed.unwrap_or_else(|| (range.clone(), Vec::new()));
            requirements.push(format!("{distribution}{range}"));
            requirements.extend(blockers);
        }
        Agreement { requirements, blockers, has_wheel, is_checked: !self.path.is_empty() }
    }

    /// Takes in each dependant's wish that leaves some version, and names the dependants whose wishes do not.
    fn narrow(&self, provider: &str, mut range: Range, preferred: Option<&str>) -> (Range, Vec<String>) {
        let mut blockers = Vec::new();
        let dependants = self.dependants(provider);
        let wishes = dependants.iter().map(|(dependant, pin)| (Some(&dependant.name), pin.range));
        for (dependant, wish) in wishes.chain(preferred.map(|range| (None, range))) {
            let wish = Range::lenient(wish);
            match range.meets(&wish) {
                true => range = range.and(&wish),
                false => blockers.extend(dependant.cloned()),
            }
        }
        (range.simplest(), blockers)
    }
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
}
