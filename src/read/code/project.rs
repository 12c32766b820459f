//! The project's files, each read at most once however many scripts import it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};

use elsa::sync::FrozenMap;
use regex::Regex;

use super::Settings;
use crate::python::path_edits;
use crate::python::source::{self, Source};
use crate::read::files::shown;
use crate::system::Caller;

/// Code with none of these neither starts workers nor hands a function to TensorFlow by itself.
static TELLING_WORDS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let workers = r"DataLoader|num_workers|num_proc\b|ProcessPool|process_map|\b(?:Pool|Process|Parallel|spawn)\(";
    let tensorflow = r"py_func|numpy_function|num_parallel_calls|tf\.(?:data|function)";
    Regex::new(&format!("(?-u){workers}|{tensorflow}")).ok()
});

pub fn is_telling(code: &str) -> bool {
    TELLING_WORDS.as_ref().is_none_or(|words| words.is_match(code))
}

pub struct File {
    /// Absolute.
    pub path: PathBuf,
    /// As reports show it.
    pub name: String,
    pub source: Arc<Source>,
    pub is_telling: bool,
    pub may_edit_path: bool,
}

impl File {
    pub fn new(path: PathBuf, source: Arc<Source>, caller: &Caller) -> Self {
        let (is_telling, may_edit_path) = (is_telling(&source.text), path_edits::may_edit(&source.text));
        Self { name: shown(&path, caller), is_telling, may_edit_path, path, source }
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }
}

#[derive(Default)]
struct Entry {
    is_file: OnceLock<bool>,
    is_folder: OnceLock<bool>,
    is_telling: OnceLock<bool>,
    file: OnceLock<Option<File>>,
}

pub struct Project<'s> {
    pub settings: &'s Settings,
    pub caller: &'s Caller,
    /// It only grows, so values on every thread can borrow from the modules' trees.
    entries: FrozenMap<OsString, Box<Entry>>,
}

impl<'s> Project<'s> {
    pub fn new(settings: &'s Settings, caller: &'s Caller) -> Self {
        Self { settings, caller, entries: FrozenMap::new() }
    }

    fn entry(&self, path: &Path) -> &Entry {
        self.entries.get(path.as_os_str()).unwrap_or_else(|| self.entries.insert(path.into(), Box::default()))
    }

    pub fn is_file(&self, path: &Path) -> bool {
        *self.entry(path).is_file.get_or_init(|| path.is_file())
    }

    pub fn is_folder(&self, path: &Path) -> bool {
        *self.entry(path).is_folder.get_or_init(|| path.is_dir())
    }

    pub fn is_package(&self, folder: &Path) -> bool {
        self.is_file(&folder.join("__init__.py"))
    }

    pub fn is_telling(&self, path: &Path) -> bool {
        let read = || crate::system::text::read(path, source::CODE_LIMIT).is_ok_and(|text| is_telling(&text));
        *self.entry(path).is_telling.get_or_init(read)
    }

    pub fn module(&self, path: &Path) -> Option<&File> {
        let read = || Some(File::new(path.to_owned(), self.settings.sources.read(path).ok()?, self.caller));
        self.entry(path).file.get_or_init(read).as_ref()
    }
}
