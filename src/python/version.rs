//! Versions, as loosely as packages, drivers and compilers write them.

pub use pep440_rs::Version;

use super::range::Range;

/// The numbers that a version starts with: a nightly of 2.6 behaves as 2.6.
pub fn release(text: &str) -> Option<Version> {
    let numbers = text.split(|c: char| !c.is_ascii_digit() && c != '.').next()?;
    let numbers: Vec<u64> = numbers.split('.').map_while(|part| part.parse().ok()).collect();
    (!numbers.is_empty()).then(|| Version::new(numbers))
}

pub fn major(text: &str) -> Option<u64> {
    release(text)?.release().first().copied()
}

/// `12.4` of `12.4.1`.
pub fn minor(version: &str) -> String {
    version.split('.').take(2).collect::<Vec<_>>().join(".")
}

/// False if either makes no sense.
pub fn is_older(one: &str, other: &str) -> bool {
    release(one).zip(release(other)).is_some_and(|(one, other)| one < other)
}

/// False if the range makes no sense.
pub fn is_within(version: &Version, range: &str) -> bool {
    range.parse::<Range>().is_ok_and(|range| range.contains(version))
}
