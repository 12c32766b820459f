//! The user's scripts, notebooks, datasets and model folders. Nothing is run or unpickled.

mod code;
mod discover;
#[cfg(test)]
mod fuzz;
mod labels;
mod model;
mod shards;
mod sniff;
mod tfrecord;

use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::model::facts::Os;
use crate::model::{Location, Observation, Reading, Skipped};
use crate::os::progress::Progress;
use crate::os::search::file_name;
use crate::python::json;
use discover::Found;

/// The abstract run of a script recurses, within a limit of its own.
const STACK_SIZE: usize = 64 << 20;

static WORKING_FOLDER: LazyLock<PathBuf> = LazyLock::new(|| std::env::current_dir().unwrap_or_default());

/// Whether `path` is a file of a kind that is examined here.
pub fn knows(path: &Path) -> bool {
    sniff::kind(path).is_ok_and(|kind| kind.is_some())
}

/// A row of the table of objects that pickle refuses.
#[derive(Clone)]
pub struct Unpicklable {
    pub type_name: String,
    pub what: String,
    pub kind: String,
    pub distribution: Option<String>,
    pub fixed_in: Option<String>,
    pub pickled_by: Vec<String>,
}

pub struct Settings {
    pub os: Os,
    pub python: Option<crate::python::source::Release>,
    /// The default start method there.
    pub start_method: String,
    /// By the full name of the call that makes each.
    pub unpicklable: HashMap<String, Unpicklable>,
}

impl Settings {
    fn start_method(&self, os: Os) -> &str {
        if os == self.os { &self.start_method } else { "spawn" }
    }
}

/// Whether a comment that names these rule ids silences an observation. An empty id stands for all.
pub type Silencer<'a> = &'a (dyn Fn(&Observation, &[String]) -> bool + Sync);

/// Also gives those of the paths that are, or hold, nothing of a known kind.
pub fn examine(
    paths: &[PathBuf],
    settings: &Settings,
    is_silenced: Silencer,
) -> anyhow::Result<(Reading, Vec<PathBuf>)> {
    let threads = rayon::ThreadPoolBuilder::new().stack_size(STACK_SIZE).build()?;
    let progress = Progress::start("looking for scripts, data and models");
    let meter = |what, total| Meter { progress: &progress, what, total, done: AtomicU64::new(0) };
    Ok(threads.install(|| {
        let Found { scripts, labels, models, records, links, unknown, mut reading } = discover::find(paths);
        reading.absorb(code::examine(&scripts, settings, &meter, is_silenced));
        let mut covered = HashSet::new();
        reading.absorb(labels::examine(&labels, settings.os, &mut covered, &meter));
        covered.extend(paths.iter().map(|path| tidy(path)));
        for (link, target) in links {
            if !covered.iter().any(|it| it.starts_with(&link) || it.starts_with(&target)) {
                reading.skipped.push(Skipped::new(shown(&link), "it is a link to a folder; name it to check it"));
            }
        }
        models.iter().for_each(|folder| reading.absorb(model::examine(folder)));
        reading.absorb(tfrecord::examine(&records, &meter));
        (reading, unknown)
    }))
}

/// Starts a meter for some work and its amount.
type Meters<'a> = &'a (dyn Fn(&'static str, u64) -> Meter<'a> + Sync);

/// Shows how far one piece of work has come.
struct Meter<'a> {
    progress: &'a Progress,
    what: &'static str,
    total: u64,
    done: AtomicU64,
}

impl Meter<'_> {
    fn advance(&self, amount: u64) {
        let before = self.done.fetch_add(amount, Ordering::Relaxed);
        let percent = |done: u64| (done.saturating_mul(100) / self.total.max(1)).min(100);
        if before == 0 || percent(before) != percent(before + amount) {
            self.progress.set(format!("checking {}: {}%", self.what, percent(before + amount)));
        }
    }
}

/// Absolute, and without `.` and `..`. Links are kept, as labels lie beside a link to the images.
fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in WORKING_FOLDER.join(path).components() {
        match part {
            Component::ParentDir if !tidy.is_symlink() => _ = tidy.pop(),
            Component::CurDir => {}
            part => tidy.push(part),
        }
    }
    tidy
}

/// A path as reports show it: from the working folder if it is inside, and with forward slashes.
pub fn shown(path: &Path) -> String {
    let path = tidy(path);
    let text = path.strip_prefix(&*WORKING_FOLDER).unwrap_or(&path).to_string_lossy();
    if text.is_empty() { ".".to_owned() } else { text.replace(std::path::MAIN_SEPARATOR, "/") }
}

fn has_extension(path: &Path, extensions: &str) -> bool {
    path.extension().is_some_and(|found| extensions.split(' ').any(|known| found.eq_ignore_ascii_case(known)))
}

fn in_file(path: &Path) -> Location {
    Location { file: Some(shown(path)), ..Location::default() }
}

fn unreadable(path: &Path, why: impl Display) -> Reading {
    Reading { unreadable: vec![format!("cannot read {}: {why}", shown(path))], ..Reading::default() }
}

/// Such as "1 file" or "3 classes".
fn count(number: u64, noun: &str) -> String {
    match noun.strip_suffix('y') {
        _ if number == 1 => format!("1 {noun}"),
        Some(stem) => format!("{number} {stem}ies"),
        None => format!("{number} {noun}{}", if noun.ends_with(['s', 'x']) { "es" } else { "s" }),
    }
}
