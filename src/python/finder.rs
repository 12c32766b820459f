//! Finds the file that an `import` would load, by the rules of Python's path finder.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Source,
    Extension,
    /// A `.pyc` without its source.
    Bytecode,
    /// Folders without an `__init__.py`.
    Namespace,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found {
    pub form: Form,
    /// The module's file; for a namespace package, its first folder.
    pub file: PathBuf,
    /// Where its submodules are. Empty unless it is a package.
    pub folders: Vec<PathBuf>,
}

/// What one folder holds, by the part of each name before its first dot.
type Listing = FxHashMap<String, Vec<Entry>>;

#[derive(Debug)]
struct Entry {
    ending: String,
    is_folder: bool,
}

/// Lists each folder once, as Python does. Names match by case on every system, also as in Python.
#[derive(Debug, Default)]
pub struct Resolver {
    suffixes: Vec<(String, Form)>,
    /// By the folder's text, which is much quicker to hash than its parts.
    listings: Mutex<FxHashMap<OsString, Arc<Listing>>>,
}

impl Resolver {
    /// `extension_suffixes` are those of the interpreter; give none to find source only.
    pub fn new(extension_suffixes: &[String]) -> Self {
        let compiled = extension_suffixes.iter().map(|suffix| (suffix.clone(), Form::Extension));
        let suffixes = compiled.chain([(".py".to_owned(), Form::Source), (".pyc".to_owned(), Form::Bytecode)]);
        Self { suffixes: suffixes.collect(), listings: Mutex::default() }
    }

    /// Finds `a.b.c`, starting in the folders of `path`.
    pub fn find(&self, dotted: &str, path: &[PathBuf]) -> Option<Found> {
        let mut parts = dotted.split('.');
        let top = self.find_in(parts.next()?, path)?;
        parts.try_fold(top, |parent, name| self.find_in(name, &parent.folders))
    }

    /// Finds one name. A folder without `__init__.py` loses to a real module anywhere on the path.
    pub fn find_in(&self, name: &str, path: &[PathBuf]) -> Option<Found> {
        let mut portions = Vec::new();
        for folder in path {
            let listing = self.listing(folder);
            if listing.get(name).is_some_and(|entries| entries.iter().any(|it| it.is_folder && it.ending.is_empty())) {
                let package = folder.join(name);
                match self.file_in(&package, &self.listing(&package), "__init__") {
                    Some(found) => return Some(Found { folders: vec![package], ..found }),
                    None => portions.push(package),
                }
            }
            if let Some(found) = self.file_in(folder, &listing, name) {
                return Some(found);
            }
        }
        Some(Found { form: Form::Namespace, file: portions.first()?.clone(), folders: portions })
    }

    /// A quick test that rules out most names that `find_in` would not find.
    pub fn may_hold(&self, name: &str, path: &[PathBuf]) -> bool {
        path.iter().any(|folder| self.listing(folder).contains_key(name))
    }

    /// The names in a folder that `wanted` accepts, sorted.
    pub fn names_in(&self, folder: &Path, wanted: impl Fn(&str) -> bool) -> Vec<String> {
        let listing = self.listing(folder);
        let names =
            listing.iter().flat_map(|(stem, entries)| entries.iter().map(move |it| format!("{stem}{}", it.ending)));
        let mut names: Vec<_> = names.filter(|name| wanted(name)).collect();
        names.sort();
        names
    }

    fn file_in(&self, folder: &Path, listing: &Listing, stem: &str) -> Option<Found> {
        let entries = listing.get(stem)?;
        let is_there = |suffix: &str| entries.iter().any(|entry| !entry.is_folder && entry.ending == suffix);
        let (suffix, form) = self.suffixes.iter().find(|(suffix, _)| is_there(suffix))?;
        Some(Found { form: *form, file: folder.join(format!("{stem}{suffix}")), folders: Vec::new() })
    }

    fn listing(&self, folder: &Path) -> Arc<Listing> {
        let listings = || self.listings.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(listing) = listings().get(folder.as_os_str()) {
            return Arc::clone(listing);
        }
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let mut listing = Listing::default();
        for (mut stem, is_folder) in entries.filter_map(|entry| describe(&entry)) {
            let ending = stem.split_off(stem.find('.').unwrap_or(stem.len()));
            listing.entry(stem).or_default().push(Entry { ending, is_folder });
        }
        let listing = Arc::new(listing);
        listings().insert(folder.into(), Arc::clone(&listing));
        listing
    }
}

/// Leaves out dangling links, pipes and devices.
fn describe(entry: &fs::DirEntry) -> Option<(String, bool)> {
    let mut kind = entry.file_type().ok()?;
    if kind.is_symlink() {
        kind = fs::metadata(entry.path()).ok()?.file_type();
    }
    (kind.is_dir() || kind.is_file()).then_some((entry.file_name().into_string().ok()?, kind.is_dir()))
}

/// The absolute name of `from ..module import`, written in `package` with `level` dots.
pub fn absolute_name(package: &str, level: usize, module: &str) -> Option<String> {
    if level == 0 {
        return Some(module.to_owned());
    }
    let base = (1..level).try_fold(package, |package, _| Some(package.rsplit_once('.')?.0))?;
    match (base, module) {
        ("", _) => None,
        (_, "") => Some(base.to_owned()),
        _ => Some(format!("{base}.{module}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(files: &[&str], name: &str) -> Option<String> {
        let root = tempfile::tempdir().unwrap();
        for file in files {
            let path = root.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        let path = [root.path().join("first"), root.path().join("second")];
        let found = Resolver::new(&[".cp311.so".to_owned()]).find(name, &path)?;
        Some(found.file.strip_prefix(root.path()).unwrap().to_string_lossy().replace('\\', "/"))
    }

    #[test]
    fn prefers_what_python_prefers() {
        assert_eq!(found(&["first/a.py", "second/a/__init__.py"], "a").unwrap(), "first/a.py");
        assert_eq!(found(&["first/a.py", "first/a/__init__.py"], "a").unwrap(), "first/a/__init__.py");
        assert_eq!(found(&["first/a/data.csv", "second/a.py"], "a").unwrap(), "second/a.py");
        assert_eq!(found(&["first/a.py", "first/a.cp311.so"], "a").unwrap(), "first/a.cp311.so");
        assert_eq!(found(&["first/a.cp310.so", "first/A.py"], "a"), None);
    }

    #[test]
    fn a_namespace_package_spans_the_path() {
        assert_eq!(found(&["first/ns/a.py", "second/ns/b.py"], "ns.b").unwrap(), "second/ns/b.py");
        assert_eq!(found(&["first/ns/__init__.py", "second/ns/b.py"], "ns.b"), None);
    }

    #[test]
    fn relative_names_stay_inside_the_package() {
        assert_eq!(absolute_name("a.b", 1, "c").unwrap(), "a.b.c");
        assert_eq!(absolute_name("a.b", 2, "").unwrap(), "a");
        assert_eq!(absolute_name("a.b", 3, "c"), None);
        assert_eq!(absolute_name("", 1, "c"), None);
    }
}
