//! Requirements, such as `jax[cuda12]>=0.5; sys_platform == "linux"`.

use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use pep440_rs::{Operator, VersionSpecifier};
use pep508_rs::{MarkerEnvironment, MarkerEnvironmentBuilder, MarkerTree};

use super::range::Range;
use super::version::Version;
use crate::model::facts::{Os, normalise_name};

/// The parser of markers recurses at each bracket and each term.
const DEEPEST_MARKER: i64 = 64;
const LONGEST_REQUEST: usize = 8192;
/// Bounds what a file of repeated lines can make one request grow to.
const MOST_LIMITS: usize = 64;
const ARCHIVES: &str = ".whl .zip .tar .tar.gz .tgz .tar.bz2 .tbz .tar.xz .txz .tlz .tar.lz .tar.lzma .tar.zst";

/// A requirement cut into its parts, none of which is checked. That is enough for the thousands of lines in installed
/// metadata, and for those that only old installers accept.
#[derive(Clone, Copy, Debug)]
pub struct Parts<'a> {
    pub name: &'a str,
    /// Without their brackets.
    pub extras: &'a str,
    /// Without its parentheses. Whatever stands in a range's place is here too.
    pub range: &'a str,
    /// What follows `@`.
    pub address: Option<&'a str>,
    pub marker: Option<&'a str>,
}

impl<'a> Parts<'a> {
    pub fn of(text: &'a str) -> Self {
        let (head, marker) = text.split_once(';').map_or((text, None), |(head, marker)| (head, Some(marker.trim())));
        let head = head.trim();
        let (name, rest) = head.split_at(head.find(|c| !is_of_name(c)).unwrap_or(head.len()));
        let bracketed = rest.trim_start().strip_prefix('[').and_then(|rest| rest.split_once(']'));
        let (extras, rest) = bracketed.unwrap_or(("", rest));
        let rest = rest.trim();
        let address = rest.strip_prefix('@').map(str::trim);
        let within = rest.strip_prefix('(').and_then(|it| it.strip_suffix(')')).map(str::trim);
        let range = if address.is_some() { "" } else { within.filter(|it| !it.is_empty()).unwrap_or(rest) };
        Self { name, extras: extras.trim(), range, address, marker }
    }

    /// Whether it asks for a distribution by name, and is no path, file or option.
    pub fn is_named(&self) -> bool {
        match self.range {
            "" => is_name(self.name) && !is_archive(self.name),
            range => is_name(self.name) && range.starts_with(['<', '>', '=', '!', '~']),
        }
    }
}

/// A valid requirement for a release, such as `torch==2.4.1+cu118`.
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
    range: Range,
}

impl FromStr for Request {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let parts = Parts::of(text);
        ensure!(
            !parts.is_named() || parts.address.is_none(),
            "`{text}` names a file; give a name and a version instead"
        );
        Self::checked(text, parts)
            .with_context(|| format!("`{text}` is not a requirement, such as torch or 'torch>=2.4'"))
    }
}

impl Request {
    fn checked(text: &str, parts: Parts) -> Option<Self> {
        let extras: Vec<_> = parts.extras.split(',').filter(|_| !parts.extras.is_empty()).map(str::trim).collect();
        if !(parts.is_named() && text.is_ascii() && is_short(text) && extras.iter().all(|extra| is_name(extra))) {
            return None;
        }
        let range: Range = parts.range.parse().ok()?;
        let versions = || range.limits().iter().map(VersionSpecifier::version);
        Some(Self {
            text: text.trim().to_owned(),
            name: normalise_name(parts.name),
            extras: extras.into_iter().map(normalise_name).collect(),
            tag: versions().find_map(|version| Some(version.to_string().split_once('+')?.1.to_owned())),
            marker: parts.marker.map_or(Some(MarkerTree::TRUE), marker)?,
            is_early: versions().any(Version::any_prerelease),
            range: range.untagged(),
        })
    }

    pub fn any(name: &str) -> Self {
        let name = name.to_owned();
        Self {
            text: name.clone(),
            name,
            extras: Vec::new(),
            tag: None,
            marker: MarkerTree::TRUE,
            is_early: false,
            range: Range::default(),
        }
    }

    /// Whether it allows a release of the tables, which stands for its `.postN` repackagings too.
    pub fn allows(&self, release: &Version) -> bool {
        let repackages = |limit: &VersionSpecifier| {
            *limit.operator() == Operator::Equal && limit.version().clone().with_post(None) == *release
        };
        self.range.limits().iter().all(|limit| limit.contains(release) || repackages(limit))
    }

    /// Takes on what another request for the same distribution asks, where both apply.
    pub fn narrow(&mut self, other: &Self) {
        if self.pinned().is_none() && other.is_limited() && self.range.limits().len() < MOST_LIMITS {
            self.range = self.range.and(&other.range);
            self.text = format!("{}{}", self.name, self.range);
        }
        self.extras.extend(other.extras.iter().cloned());
        self.tag = self.tag.take().or(other.tag.clone());
        self.is_early |= other.is_early;
        self.marker.and(other.marker.clone());
    }

    pub fn range(&self) -> &Range {
        &self.range
    }

    pub fn is_limited(&self) -> bool {
        !self.range.limits().is_empty()
    }

    pub fn pinned(&self) -> Option<&Version> {
        self.range.pinned()
    }

    /// The versions that it names, each with one just past it; then the lowest of all.
    pub fn landmarks(&self) -> impl Iterator<Item = Version> {
        let past = |version: &Version| match version.post() {
            Some(post) => version.clone().with_post(Some(post.saturating_add(1))),
            None => Version::new(version.release().iter().copied().chain([0, 0, 0, 1])).with_epoch(version.epoch()),
        };
        let named = self.range.limits().iter().map(VersionSpecifier::version);
        named.flat_map(move |version| [version.clone(), past(version)]).chain([Version::new([0])])
    }

    pub fn meets(&self, other: &Self) -> bool {
        self.range.meets(&other.range)
    }
}

/// None too for what pep508_rs would crash on: letters outside ASCII, a number without a successor, or great depth.
pub fn marker(text: &str) -> Option<MarkerTree> {
    let is_safe =
        text.is_ascii() && !text.contains(&u64::MAX.to_string()) && is_short(text) && nesting(text) <= DEEPEST_MARKER;
    is_safe.then(|| text.parse().ok())?
}

/// What markers are judged by.
pub fn markers(os: Os, arch: &str, [major, minor, micro]: [u64; 3]) -> Option<MarkerEnvironment> {
    let full = format!("{major}.{minor}.{micro}");
    let (os_name, sys_platform, platform_system, platform_machine) = match (os, arch) {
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

pub fn is_short(text: &str) -> bool {
    text.len() <= LONGEST_REQUEST
}

/// Whether installers take a file of this name for a distribution.
pub fn is_archive(file: &str) -> bool {
    let file = file.to_lowercase();
    ARCHIVES.split(' ').any(|ending| file.ends_with(ending))
}

fn is_name(text: &str) -> bool {
    let is_edge = |c: char| c.is_ascii_alphanumeric();
    text.starts_with(is_edge) && text.ends_with(is_edge) && text.chars().all(is_of_name)
}

fn is_of_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-_.".contains(c)
}

fn nesting(text: &str) -> i64 {
    // A closing bracket within quotes closes nothing.
    let (mut quote, mut depth, mut deepest) = (None, 0, 0);
    for c in text.chars() {
        match (quote, c) {
            (None, '"' | '\'') => quote = Some(c),
            (None, '(') => depth += 1,
            (None, ')') => depth -= 1,
            _ => quote = quote.filter(|open| *open != c),
        }
        deepest = deepest.max(depth);
    }
    deepest
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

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
    fn a_comma_may_follow_the_last_limit() {
        assert!("scipy (>=1.0, ) ; os_name == 'nt'".parse::<Request>().unwrap().is_limited());
        assert!("scipy,".parse::<Request>().is_err() && "scipy>=1,,".parse::<Request>().is_err());
    }

    proptest! {
        /// The strings are those on which its own parser does not panic, and that end in no comma.
        #[test]
        fn agrees_with_pep508_rs(
            text in r"(a|A_b\.c|a\.whl|@) ?(\[ ?(x|X_y,z|x,|x y)? ?\]?)? ?\(?((==|>= |~=|=|,<| )(1|1\.0|2\.\*|1\+cpu)){0,2}\)? ?(;( os_name=='nt'|x)?)?"
        ) {
            let theirs = text.parse::<pep508_rs::Requirement>().ok();
            let theirs = theirs.map(|it| (it.name.to_string(), it.extras.len(), it.version_or_url.is_some(), it.marker));
            let ours = text.parse::<Request>().ok().map(|it| (it.name.clone(), it.extras.len(), it.is_limited(), it.marker));
            prop_assert_eq!(ours, theirs);
        }
    }
}
