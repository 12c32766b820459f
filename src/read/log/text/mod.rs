//! From a raw line to what the program printed.

pub mod clean;
pub mod console;
pub mod prefix;
pub mod raised;
pub mod time;
pub mod unfold;

use std::hash::{BuildHasherDefault, Hasher};

/// A hash that ignores what varies between two prints of one message: counters, times, addresses.
/// Exit codes and signals tell failures apart, so they count.
pub fn shape(text: &[u8]) -> u64 {
    let mut hash = 0;
    let mut at = 0;
    while let Some(&byte) = text.get(at) {
        if !byte.is_ascii_digit() {
            hash = mix(hash, byte.into());
            at += 1;
            continue;
        }
        let is_address = text[at..].starts_with(b"0x");
        let is_part =
            |byte: &&u8| byte.is_ascii_digit() || **byte == b'.' || (is_address && byte.is_ascii_alphanumeric());
        let number = &text[at..at + text[at..].iter().take_while(is_part).count()];
        if number.len() <= 4 && !number[..number.len() - 1].contains(&b'.') && names_a_code(&text[..at]) {
            hash = number.iter().fold(hash, |hash, &digit| mix(hash, digit.into()));
        }
        hash = mix(hash, 0);
        at += number.len();
    }
    hash
}

fn names_a_code(before: &[u8]) -> bool {
    let gap = before.iter().rev().take(5).take_while(|byte| b" :=-(".contains(byte)).count();
    let word = before[..before.len() - gap].last_chunk::<4>();
    word.is_some_and(|word| matches!(word, b"code" | b"Code" | b"gnal" | b"atus" | b"rrno" | b"rror"))
}

pub fn mix(hash: u64, value: u64) -> u64 {
    (hash.rotate_left(5) ^ value).wrapping_add(1).wrapping_mul(0x517c_c1b7_2722_0a95)
}

pub fn hash(text: &str) -> u64 {
    let (words, rest) = text.as_bytes().as_chunks::<8>();
    let words = words.iter().map(|word| u64::from_le_bytes(*word));
    words.chain(rest.iter().map(|&byte| byte.into())).fold(0, mix)
}

/// A map whose keys are hashes already.
pub type ByHash<T> = std::collections::HashMap<u64, T, BuildHasherDefault<Unchanged>>;

#[derive(Default)]
pub struct Unchanged(u64);

impl Hasher for Unchanged {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |hash, &byte| mix(hash, byte.into()));
    }

    fn write_u64(&mut self, hash: u64) {
        self.0 = hash ^ (hash >> 32);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

/// At most `limit` bytes, to be searched. Text that may reach a report is cut by `secrets::cut`.
pub fn cut(text: &str, limit: usize) -> &str {
    &text[..text.floor_char_boundary(limit)]
}

/// The number that `text` starts with, and the rest.
pub fn number(text: &str) -> Option<(u64, &str)> {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    Some((digits.parse().ok()?, rest))
}

/// What follows the first `marker`.
pub fn after<'a>(text: &'a str, marker: &str) -> Option<&'a str> {
    split(text, marker).map(|(_, rest)| rest)
}

/// `split_once`, by way of `offsets`.
pub fn split<'a>(text: &'a str, marker: &str) -> Option<(&'a str, &'a str)> {
    offsets(text, marker).next().map(|at| (&text[..at], &text[at + marker.len()..]))
}

/// Where `marker` starts. For one line, the standard search spends longer on its set-up than this does in all.
#[inline]
pub fn offsets(text: &str, marker: &str) -> impl Iterator<Item = usize> {
    // Blanks are too common to stop at.
    let lead = marker.bytes().position(|byte| byte != b' ').unwrap_or(0);
    let starts =
        memchr::memchr_iter(marker.as_bytes()[lead], text.as_bytes()).filter_map(move |at| at.checked_sub(lead));
    starts.filter(move |&at| text.as_bytes()[at..].starts_with(marker.as_bytes()))
}

/// The last part of a path from any system.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

pub fn indent(text: &str) -> usize {
    text.len() - text.trim_start().len()
}

pub fn starts_with_any(text: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| text.starts_with(start))
}

pub fn contains_any(text: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| text.contains(part))
}

#[cfg(test)]
mod tests {
    #[test]
    fn shapes_ignore_counters_but_not_exit_codes() {
        let shape = |text: &str| super::shape(text.as_bytes());
        assert_eq!(shape("step 9 error: 0.25 at 0x7fa0"), shape("step 10 error: 1.5 at 0x1b"));
        assert_ne!(shape("exit code 0"), shape("exit code 1"));
        assert_ne!(shape("exitcode: -9"), shape("exitcode: -11"));
    }
}
