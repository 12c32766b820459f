//! What the readers of code and of data share: paths as reports show them, counts and progress.

use std::fmt::Display;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::model::{Location, Reading};
use crate::system::Caller;
use crate::system::path::tidy_on_disk;
use crate::system::progress::Progress;

/// Starts a meter for some work and its amount.
pub type Meters<'a> = &'a (dyn Fn(&'static str, u64) -> Meter<'a> + Sync);

/// Shows how far one piece of work has come.
pub struct Meter<'a> {
    pub progress: &'a Progress<'a>,
    pub what: &'static str,
    pub total: u64,
    pub done: AtomicU64,
}

impl Meter<'_> {
    pub fn advance(&self, amount: u64) {
        let before = self.done.fetch_add(amount, Ordering::Relaxed);
        let percent = |done: u64| (done.saturating_mul(100) / self.total.max(1)).min(100);
        if before == 0 || percent(before) != percent(before + amount) {
            self.progress.set(&format!("checking {}: {}%", self.what, percent(before + amount)));
        }
    }
}

/// A path as reports show it: from the caller's folder if it is inside, and with forward slashes.
pub fn shown(path: &Path, caller: &Caller) -> String {
    let path = tidy_on_disk(path);
    let text = path.strip_prefix(&caller.folder).unwrap_or(&path).to_string_lossy();
    if text.is_empty() { ".".to_owned() } else { text.replace(std::path::MAIN_SEPARATOR, "/") }
}

pub fn has_extension(path: &Path, extensions: &str) -> bool {
    path.extension().is_some_and(|found| {
        extensions
            .as_bytes()
            .split(|byte| *byte == b' ')
            .any(|known| found.as_encoded_bytes().eq_ignore_ascii_case(known))
    })
}

pub fn in_file(path: &Path, caller: &Caller) -> Location {
    Location { file: Some(shown(path, caller)), ..Location::default() }
}

pub fn unreadable(path: &Path, why: impl Display, caller: &Caller) -> Reading {
    Reading { unreadable: vec![format!("cannot read {}: {why}", shown(path, caller))], ..Reading::default() }
}

/// Such as "1 file" or "3 classes".
pub fn count(number: u64, noun: &str) -> String {
    match noun.strip_suffix('y') {
        _ if number == 1 => format!("1 {noun}"),
        Some(stem) => format!("{number} {stem}ies"),
        None => format!("{number} {noun}{}", if noun.ends_with(['s', 'x']) { "es" } else { "s" }),
    }
}
