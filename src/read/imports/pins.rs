//! What installed distributions require of each other.

use pep440_rs::{Operator, Version};
use pep508_rs::MarkerEnvironment;

use super::environment::{Environment, installed_package};
use super::knowledge::Follower;
use crate::model::facts::normalise_name;
use crate::model::kinds::imports::{Agreement, ViolatedPin};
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
    Range::lenient(range).admits(version)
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
        let arch = self.facts.python.arch.as_str().or(self.facts.system.arch.as_str()).unwrap_or_default();
        requirement::markers(self.os, arch, self.version)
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

    /// None if its dependency is absent.
    pub fn describe_violation(&self, package: &Distribution, pin: &Pin) -> Option<ViolatedPin> {
        Some(ViolatedPin {
            package: installed_package(package),
            provider: installed_package(self.installed.get(&pin.name)?),
            range: pin.range.into(),
            agreement: self.agree(&pin.name, &[pin.range], None),
            fails: false,
        })
    }

    /// The first of its requirements that is broken, as the suspect in a failure.
    pub fn violated_pin(&self, package: &Distribution) -> Option<ViolatedPin> {
        let pin = base_pins(package).find(|pin| self.violates(pin))?;
        Some(ViolatedPin { fails: true, ..self.describe_violation(package, &pin)? })
    }

    /// The releases of `provider` that `package` was written for, if the installed one is of a later series. Its
    /// requirement promises the lowest that it names; a cap above the installed major version promises that one's first.
    pub fn earlier(&self, package: &Distribution, provider: &str) -> Option<String> {
        let series = |version: &Version| [0, 1].map(|at| version.release().get(at).copied().unwrap_or(0));
        let bounds = |range: &str, operators: [Operator; 2]| {
            let limits = Range::lenient(range).limits().to_vec();
            limits.iter().filter(|it| operators.contains(it.operator())).map(|it| series(it.version())).max()
        };
        let floor = |range| bounds(range, [Operator::GreaterThan, Operator::GreaterThanEqual]);
        let pin = self.pin(package, provider).or_else(|| all_pins_on(package, provider).next())?;
        let now = series(&self.version_of(provider).filter(|it| allows(pin.range, it))?);
        let own = floor(pin.range).filter(|own| *own < now)?;
        let others = self.dependants(provider).into_iter().filter_map(|(_, pin)| floor(pin.range));
        let [major, minor] = others.filter(|it| *it < now).fold(own, Ord::max);
        let is_capped = bounds(pin.range, [Operator::LessThan, Operator::LessThanEqual]).is_some();
        Some(match major < now[0] {
            true if is_capped && now[1] > 0 => format!("{provider}<{}.1", now[0]),
            true => format!("{provider}<{}", major + 1),
            false => format!("{provider}<{major}.{}", minor + 1),
        })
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
