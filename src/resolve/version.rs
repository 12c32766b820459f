//! Versions, and requests for them.

use std::str::FromStr;

use anyhow::{Context, Result, bail};
pub use pep440_rs::Version;
use pep440_rs::{Operator, VersionSpecifier, VersionSpecifiers};
use pep508_rs::{MarkerTree, Requirement, VerbatimUrl, VersionOrUrl};

use crate::python::requirement::{is_safe_to_parse, without_last_comma};

pub use crate::read::host::minor_version as minor;

/// Comparing two requests takes the square of their limits.
const MOST_LIMITS: usize = 64;

/// The numbers that a version starts with: a nightly of 2.6 behaves as 2.6.
pub fn release(text: &str) -> Option<Version> {
    let numbers = text.split(|c: char| !c.is_ascii_digit() && c != '.').next()?;
    let numbers: Vec<u64> = numbers.split('.').map_while(|part| part.parse().ok()).collect();
    (!numbers.is_empty()).then(|| Version::new(numbers))
}

pub fn major(text: &str) -> Option<u64> {
    release(text)?.release().first().copied()
}

/// False if either makes no sense.
pub fn is_older(one: &str, other: &str) -> bool {
    release(one).zip(release(other)).is_some_and(|(one, other)| one < other)
}

pub fn is_within(version: &Version, range: &str) -> bool {
    VersionSpecifiers::from_str(range).is_ok_and(|range| range.contains(version))
}

/// A requirement, such as `torch==2.4.1+cu118`.
#[derive(Clone, Debug)]
pub struct Request {
    /// As it was written.
    pub text: String,
    /// The distribution's normalised name.
    pub name: String,
    pub extras: Vec<String>,
    /// The local part of a pinned version, such as `cu118`.
    pub tag: Option<String>,
    pub marker: MarkerTree,
    /// Whether it names a nightly or a release candidate.
    pub is_early: bool,
    limits: Vec<VersionSpecifier>,
}

impl FromStr for Request {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let tidied = without_last_comma(text);
        let parsed = is_safe_to_parse(&tidied).then(|| Requirement::<VerbatimUrl>::from_str(&tidied).ok()).flatten();
        let parsed = parsed.with_context(|| format!("`{text}` is not a requirement, such as torch or 'torch>=2.4'"))?;
        let limits = match parsed.version_or_url {
            Some(VersionOrUrl::VersionSpecifier(limits)) => limits.to_vec(),
            Some(VersionOrUrl::Url(_)) => bail!("`{text}` names a file; give a name and a version instead"),
            None => Vec::new(),
        };
        let tag = limits.iter().find_map(|limit| Some(limit.version().to_string().split_once('+')?.1.to_owned()));
        let untagged = |limit: VersionSpecifier| match limit.operator() {
            Operator::Equal | Operator::ExactEqual => {
                VersionSpecifier::equals_version(limit.version().clone().without_local())
            }
            _ => limit,
        };
        Ok(Self {
            text: text.trim().to_owned(),
            name: parsed.name.to_string(),
            extras: parsed.extras.iter().map(ToString::to_string).collect(),
            tag,
            marker: parsed.marker,
            is_early: limits.iter().any(|limit| limit.version().any_prerelease()),
            limits: limits.into_iter().map(untagged).collect(),
        })
    }
}

impl Request {
    pub fn any(name: &str) -> Self {
        let name = name.to_owned();
        Self {
            text: name.clone(),
            name,
            extras: Vec::new(),
            tag: None,
            marker: MarkerTree::TRUE,
            is_early: false,
            limits: Vec::new(),
        }
    }

    /// Whether it allows a release of the tables, which stands for its `.postN` repackagings too.
    pub fn allows(&self, release: &Version) -> bool {
        let repackages = |limit: &VersionSpecifier| {
            *limit.operator() == Operator::Equal && limit.version().clone().with_post(None) == *release
        };
        self.limits.iter().all(|limit| limit.contains(release) || repackages(limit))
    }

    /// Takes on what another request for the same distribution asks, where both apply.
    pub fn narrow(&mut self, other: &Self) {
        if self.pinned().is_none() && other.is_limited() && self.limits.len() < MOST_LIMITS {
            self.limits.extend(other.limits.iter().cloned());
            let limits: Vec<_> = self.limits.iter().map(ToString::to_string).collect();
            self.text = format!("{}{}", self.name, limits.join(","));
        }
        self.extras.extend(other.extras.iter().cloned());
        self.tag = self.tag.take().or(other.tag.clone());
        self.is_early |= other.is_early;
        self.marker.and(other.marker.clone());
    }

    pub fn is_limited(&self) -> bool {
        !self.limits.is_empty()
    }

    pub fn pinned(&self) -> Option<&Version> {
        self.limits.iter().find(|limit| *limit.operator() == Operator::Equal).map(VersionSpecifier::version)
    }

    /// Versions at and just past each limit. If two ranges meet at all, they meet in one of these.
    pub fn landmarks(&self) -> impl Iterator<Item = Version> {
        let past = |version: &Version| match version.post() {
            Some(post) => version.clone().with_post(Some(post.saturating_add(1))),
            None => Version::new(version.release().iter().copied().chain([0, 0, 0, 1])).with_epoch(version.epoch()),
        };
        let named = self.limits.iter().flat_map(move |limit| [limit.version().clone(), past(limit.version())]);
        named.chain([Version::new([0])])
    }

    pub fn meets(&self, other: &Self) -> bool {
        let is_in_both = |version: Version| self.limits.iter().chain(&other.limits).all(|it| it.contains(&version));
        self.landmarks().chain(other.landmarks()).any(is_in_both)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_end_in_a_separator_are_refused() {
        for text in ["torch-", "o-{", "jax[cuda_]", "a[b.,c]>=1"] {
            assert!(text.parse::<Request>().is_err(), "{text}");
        }
    }

    #[test]
    fn markers_that_would_crash_the_parser_are_refused() {
        let parses = |marker: String| format!("a; {marker}").parse::<Request>().is_ok();
        let terms = |count| (0..count).map(|n| format!("(extra!='{n}')")).collect::<Vec<_>>().join(" and ");
        assert!(parses(terms(400)));
        assert!(!parses(terms(50_000)));
        assert!(!parses("(".repeat(8000)));
        assert!(!parses(r#"sys_platform != "darwin"["é"#.to_owned()));
        assert!(!parses(format!("python_version > '3.{}'", u64::MAX)));
    }

    #[test]
    fn ranges_meet_only_where_some_version_is_in_both() {
        for (one, other, meet) in [
            ("n<2", "n>=2", false),
            ("n<=2", "n>=2", true),
            ("n>1.5", "n<1.6", true),
            ("n~=1.26.0", "n>=2", false),
            ("n==2.1.*", "n==2.1.2+cu118", true),
            ("n", "n<1", true),
            ("n==0.28.post3", "n>=0.28.post1", true),
            ("n==0.28.post3", "n==0.28", false),
            ("n>0.28.post1", "n<0.28.post3", true),
            ("n>1!2", "n<1!3", true),
        ] {
            assert_eq!(one.parse::<Request>().unwrap().meets(&other.parse().unwrap()), meet, "{one} and {other}");
        }
    }
}
