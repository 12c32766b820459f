//! Where the system finds a shared library that is asked for by name.

use std::path::{Path, PathBuf};

use crate::system::ld_cache::LdCache;
use crate::system::ld_search::LdSearch;
use crate::system::{Caller, search};

pub struct Loader<'a> {
    pub caller: &'a Caller,
    pub search: LdSearch<'a>,
    /// `LD_LIBRARY_PATH`, or on Windows the system's folder and `PATH`.
    first: Vec<PathBuf>,
    cache: LdCache,
    last: Vec<PathBuf>,
}

impl<'a> Loader<'a> {
    pub fn new(caller: &'a Caller) -> Self {
        let search = LdSearch::new(caller);
        if cfg!(windows) {
            let system = caller.path_in("SystemRoot").map(|windows| windows.join("System32"));
            let first = system.into_iter().chain(caller.folders("PATH")).collect();
            return Self { caller, search, first, cache: LdCache::default(), last: Vec::new() };
        }
        let last = search.system_folders().to_vec();
        let loader = Self { caller, search, first: Vec::new(), cache: LdCache::load(), last };
        loader.for_program(std::env::current_exe().ok())
    }

    /// `$ORIGIN` in `LD_LIBRARY_PATH` is the folder of the program that runs.
    pub fn for_program(mut self, program: Option<impl AsRef<Path>>) -> Self {
        if !cfg!(windows) {
            let program = program.and_then(|it| it.as_ref().canonicalize().ok()).unwrap_or_default();
            self.first = self.search.library_path(&program);
        }
        self
    }

    pub fn find(&self, name: &str) -> Option<PathBuf> {
        self.find_for(name, &[], &[])
    }

    /// As a library with this `RPATH` and `RUNPATH` would.
    pub fn find_for(&self, name: &str, rpath: &[PathBuf], runpath: &[PathBuf]) -> Option<PathBuf> {
        let within = |folder: &PathBuf| self.search.within(folder, name);
        let early = rpath.iter().chain(&self.first).chain(runpath).flat_map(within);
        let cached = self.cache.find(name, &self.search).map(Path::to_owned);
        early.chain(cached).chain(self.last.iter().flat_map(within)).find(|path| path.is_file())
    }

    /// The folders that may supply a library whose name starts with `stem`. The system's own are too large to list.
    pub fn folders_for(&self, stem: &str) -> Vec<PathBuf> {
        let cached = self.cache.entries().filter(|(name, _)| name.starts_with(stem));
        let chosen = self.first.iter().skip(usize::from(cfg!(windows))).map(PathBuf::as_path);
        chosen.chain(cached.filter_map(|(_, path)| path.parent())).map(Path::to_owned).collect()
    }

    /// Whether asking for `library` by its name gives that very file.
    pub fn picks(&self, library: &Path) -> bool {
        let found = self.find(search::file_name(library)).and_then(|found| found.canonicalize().ok());
        found.is_some() && found == library.canonicalize().ok()
    }
}
