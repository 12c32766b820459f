//! Ranges of versions, such as `>=1.21,<2`, and what they have in common.

use std::fmt::{self, Display};
use std::str::FromStr;

use anyhow::{Result, anyhow};
use pep440_rs::{Operator, Version, VersionSpecifier, VersionSpecifiers, release_specifiers_to_ranges};
use version_ranges::Ranges;

/// Without limits it holds every version.
#[derive(Clone, Debug, Default)]
pub struct Range {
    limits: Vec<VersionSpecifier>,
}

impl FromStr for Range {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        // pep440_rs panics on a number that has no successor.
        let limit = |text: &str| text.parse().ok().filter(|_| !text.contains("18446744073709551615"));
        // pip and uv allow a comma after the last limit.
        let limits: Option<VersionSpecifiers> = text.trim().split_terminator(',').map(limit).collect();
        Ok(Self { limits: limits.ok_or_else(|| anyhow!("`{text}` is no version range"))?.to_vec() })
    }
}

impl Display for Range {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.limits.iter().map(ToString::to_string).collect::<Vec<_>>().join(","))
    }
}

impl Range {
    /// For installed metadata, where a range that makes no sense allows anything.
    pub fn lenient(text: &str) -> Self {
        text.parse().unwrap_or_default()
    }

    pub fn limits(&self) -> &[VersionSpecifier] {
        &self.limits
    }

    pub fn contains(&self, version: &Version) -> bool {
        self.limits.iter().all(|limit| limit.contains(version))
    }

    /// For what is installed: a pre-release is taken for the release that it leads to, or for itself.
    pub fn admits(&self, version: &Version) -> bool {
        self.contains(version) || self.contains(&version.only_release())
    }

    /// The one version that it names with `==`.
    pub fn pinned(&self) -> Option<&Version> {
        self.limits.iter().find(|limit| *limit.operator() == Operator::Equal).map(VersionSpecifier::version)
    }

    /// Without the limits that `other` has too.
    pub fn without(&self, other: &Self) -> Self {
        Self { limits: self.limits.iter().filter(|limit| !other.limits.contains(limit)).cloned().collect() }
    }

    /// The versions that are in both.
    pub fn and(&self, other: &Self) -> Self {
        Self { limits: [&self.limits[..], &other.limits].concat() }
    }

    /// With each pinned version's local part, such as `+cu118`, left out.
    pub fn untagged(&self) -> Self {
        let untagged = |limit: &VersionSpecifier| match limit.operator() {
            Operator::Equal | Operator::ExactEqual => {
                VersionSpecifier::equals_version(limit.version().clone().without_local())
            }
            _ => limit.clone(),
        };
        Self { limits: self.limits.iter().map(untagged).collect() }
    }

    /// Whether some version, in some build, is in both.
    pub fn meets(&self, other: &Self) -> bool {
        let versions = |limit: VersionSpecifier| match limit.operator() {
            // pep440_rs would leave out the release itself, and its earlier post-releases.
            Operator::LessThan if limit.version().is_post() => Ranges::strictly_lower_than(limit.version().clone()),
            _ => Ranges::from(limit),
        };
        let limits = self.and(other).untagged().limits.into_iter();
        !limits.fold(Ranges::full(), |all, limit| all.intersection(&versions(limit))).is_empty()
    }

    /// The same releases in the fewest words: limits that others imply are dropped.
    pub fn simplest(mut self) -> Self {
        let releases = |limits: &[_]| release_specifiers_to_ranges(limits.iter().cloned().collect());
        let whole = releases(&self.limits);
        for index in (0..self.limits.len()).rev() {
            let limit = self.limits.remove(index);
            if releases(&self.limits) != whole {
                self.limits.insert(index, limit);
            }
        }
        self.limits.sort_by(|one, other| one.version().cmp(other.version()));
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_meet_only_where_some_version_is_in_both() {
        for (one, other, meet) in [
            ("<2", ">=2", false),
            ("<=2", ">=2", true),
            (">1.5", "<1.6", true),
            ("~=1.26.0", ">=2", false),
            ("==2.1.*", "==2.1.2+cu118", true),
            ("==2.1.2", "==2.1.2+cu118", true),
            ("", "<1", true),
            ("!=1.*", ">=1", true),
            ("<1", ">=1.0rc1", false),
            ("==0.28.post3", ">=0.28.post1", true),
            ("==0.28.post3", "==0.28", false),
            (">0.28.post1", "<0.28.post3", true),
            (">1!2", "<1!3", true),
        ] {
            assert_eq!(one.parse::<Range>().unwrap().meets(&other.parse().unwrap()), meet, "{one} and {other}");
        }
    }

    #[test]
    fn drops_limits_that_others_imply() {
        let ranges = ["<0.26", ">=0.20,<1", ">=0.23.2", "!=0.10", "nonsense"].map(Range::lenient);
        let all = ranges.iter().fold(Range::default(), |all, range| all.and(range));
        assert_eq!(all.simplest().to_string(), ">=0.23.2,<0.26");
    }
}
