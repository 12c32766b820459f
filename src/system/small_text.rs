//! Small text files that may well be missing: headers, `pyvenv.cfg`, the kernel's own.

use std::path::Path;

const LIMIT: u64 = 16 << 20;

/// None if it is no regular file, is not small, or cannot be read.
pub fn read(path: impl AsRef<Path>) -> Option<String> {
    super::text::read(path.as_ref(), LIMIT).ok()
}

/// The trimmed value in the first line of the form `key SEPARATOR value`.
pub fn field<'a>(text: &'a str, key: &str, separator: char) -> Option<&'a str> {
    let mut pairs = text.lines().filter_map(|line| line.split_once(separator));
    pairs.find(|(name, _)| name.trim() == key).map(|(_, value)| value.trim())
}
