//! glibc's loader: its search order, symbol versions and immediate binding.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::{Fault, Loader, MOST_LIBRARIES, Process, Trouble, Via, Winner, file_name, folder_of, lossy, open, tidy};
use crate::system::elf::{self, Elf, Wanted};
use crate::system::ld_cache::LdCache;
use crate::system::ld_search::LdSearch;
use crate::system::small_text;

/// Fewer characters in common, such as `_ZN` alone, do not show that two symbols are of one library.
const TELLING_PREFIX: usize = 4;

pub struct LdSo<'a> {
    process: Process<'a>,
    machine: &'static str,
    search: LdSearch<'a>,
    cache: LdCache,
    library_path: Vec<PathBuf>,
    system_folders: Vec<PathBuf>,
    /// The interpreter comes first.
    objects: Vec<Object>,
    /// How many of them were loaded at start-up.
    initial: usize,
    by_name: HashMap<String, usize>,
    preloaded: HashMap<String, PathBuf>,
}

struct Object {
    path: PathBuf,
    real_path: PathBuf,
    elf: Elf,
    via: Via,
    /// The object whose need brought it in.
    parent: usize,
    /// The object for each of `elf.needed`.
    dependencies: Vec<usize>,
}

impl<'a> LdSo<'a> {
    pub fn start(process: Process<'a>) -> Option<Self> {
        let executable = process.executable.canonicalize().ok()?;
        let search = LdSearch::new(process.caller);
        let mut loader = Self {
            process,
            machine: elf::machine(&open(&executable).ok()?).ok().filter(|machine| !machine.contains(' '))?,
            cache: LdCache::load(),
            library_path: search.library_path(&executable),
            system_folders: search.system_folders().to_vec(),
            search,
            objects: Vec::new(),
            initial: 0,
            by_name: HashMap::new(),
            preloaded: HashMap::new(),
        };
        loader.open(&executable, Via::Path, 0).ok()?;
        let own = PathBuf::from(loader.objects[0].elf.interpreter.as_ref().filter(|it| it.contains("ld-linux"))?);
        // Under Nix and its kind, the C library is beside the loader and nowhere else.
        loader.system_folders.insert(0, folder_of(&own.canonicalize().ok()?).to_owned());
        loader.open(&own, Via::System, 0).ok()?;
        let for_all = small_text::read("/etc/ld.so.preload").unwrap_or_default();
        let for_one = process.caller.text("LD_PRELOAD").unwrap_or_default();
        let preloads = [&for_one, &for_all].into_iter().flat_map(|list| list.split([':', ' ', '\t', '\n']));
        for name in preloads.filter(|name| !name.is_empty()) {
            // ld.so carries on without one that fails.
            if let Ok(index) = loader.provide(name, 0) {
                loader.objects[index].via = Via::Preload;
            }
        }
        loader.link_from(0).ok()?;
        loader.initial = loader.objects.len();
        Some(loader)
    }

    fn open(&mut self, path: &Path, via: Via, parent: usize) -> Result<usize, Fault> {
        let real_path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        if let Some(index) = self.objects.iter().position(|object| object.real_path == real_path) {
            return Ok(index);
        }
        let elf = self.read(path).map_err(|trouble| trouble.at(path))?;
        if let Some(why) = elf.refusal().filter(|_| self.initial > 0) {
            return Err(Trouble::unreadable(why).at(path));
        }
        let index = self.objects.len();
        if let Some(soname) = &elf.soname {
            self.by_name.entry(soname.clone()).or_insert(index);
        }
        self.objects.push(Object { path: path.to_owned(), real_path, elf, via, parent, dependencies: Vec::new() });
        Ok(index)
    }

    fn read(&self, path: &Path) -> Result<Elf, Trouble> {
        let bytes = open(path)?;
        match elf::machine(&bytes)? {
            machine if machine == self.machine => Ok(Elf::parse(bytes)?),
            machine => Err(Trouble::Architecture { built_for: machine.into(), wanted: self.machine.into() }),
        }
    }

    /// Loads what the objects from `first` on need, breadth first.
    fn link_from(&mut self, first: usize) -> Result<(), Fault> {
        let mut index = first;
        while index < self.objects.len().min(MOST_LIBRARIES) {
            for name in self.objects[index].elf.needed.clone() {
                let dependency = self.provide(&name, index)?;
                self.objects[index].dependencies.push(dependency);
            }
            index += 1;
        }
        Ok(())
    }

    fn provide(&mut self, name: &str, requester: usize) -> Result<usize, Fault> {
        if let Some(&index) = self.by_name.get(name) {
            return Ok(index);
        }
        for (path, via) in self.candidates(name, requester) {
            // It passes over a file that it may not open, but not a folder of that name.
            match (path.is_dir() || path.is_file() && std::fs::File::open(&path).is_ok())
                .then(|| self.open(&path, via, requester))
            {
                None | Some(Err(Fault { trouble: Trouble::Architecture { .. }, .. })) => {}
                Some(opened) => return opened.inspect(|&index| _ = self.by_name.insert(name.to_owned(), index)),
            }
        }
        let shipped = (self.process.shipped)(name).into_iter().next();
        let path =
            shipped.ok_or_else(|| Trouble::Missing { library: name.into() }.at(&self.objects[requester].path))?;
        self.open(&path, Via::Package, requester).inspect(|&index| _ = self.by_name.insert(name.to_owned(), index))
    }

    /// Where ld.so looks, in its order.
    fn candidates(&self, name: &str, requester: usize) -> Vec<(PathBuf, Via)> {
        let object = &self.objects[requester];
        let path = self.search.expand(name, &object.path);
        let name = &path.to_string_lossy();
        if name.contains('/') {
            return vec![(self.process.caller.path(&path), Via::Path)];
        }
        let mut folders = Vec::new();
        if object.elf.runpath.is_none() {
            let ancestors = std::iter::successors(Some(requester), |&at| (at > 0).then(|| self.objects[at].parent));
            for ancestor in ancestors.map(|at| &self.objects[at]).filter(|it| it.elf.runpath.is_none()) {
                folders.extend(
                    ancestor.folders(ancestor.elf.rpath.as_deref(), &self.search).map(|folder| (folder, Via::Rpath)),
                );
            }
        }
        folders.extend(self.library_path.iter().map(|folder| (folder.clone(), Via::LibraryPath)));
        folders
            .extend(object.folders(object.elf.runpath.as_deref(), &self.search).map(|folder| (folder, Via::Runpath)));
        let within = |folder: &Path, via| self.search.within(folder, name).map(move |path| (path, via));
        let is_allowed = |(path, _): &(PathBuf, Via)| {
            !object.elf.shuns_system_folders() || !self.system_folders.iter().any(|folder| path.starts_with(folder))
        };
        let cached = self.cache.find(name, &self.search).map(|path| (path.to_owned(), Via::Cache));
        let last = cached.into_iter().chain(self.system_folders.iter().flat_map(|it| within(it, Via::System)));
        let preloaded = self.preloaded.get(name.as_ref()).map(|path| (path.clone(), Via::Package));
        let chosen = folders.iter().flat_map(|(folder, via)| within(folder, *via));
        preloaded.into_iter().chain(chosen).chain(last.filter(is_allowed)).collect()
    }

    fn check_versions(&self, index: usize) -> Result<(), Fault> {
        let object = &self.objects[index];
        let provider = |file: &str| self.by_name.get(file).copied();
        let unmet = object.elf.needs.iter().filter(|need| !need.weak).filter_map(|need| {
            provider(&need.file).filter(|&at| !self.objects[at].elf.meets(&need.version)).map(|at| (need, at))
        });
        // The newest version is the one that a replacement must have.
        let Some((need, at)) = unmet.max_by_key(|(need, _)| version_order(&need.version)) else { return Ok(()) };
        let winner = Some(self.winner(at, &need.file, index, |elf| elf.meets(&need.version)));
        Err(Trouble::Undefined { symbol: None, version: Some(need.version.clone()), count: 1, winner }.at(&object.path))
    }

    /// Tells whether the object calls Python. Any loaded object may supply a symbol here, since
    /// which ones were made global depends on calls that are out of sight.
    fn check_symbols(&self, index: usize) -> Result<bool, Fault> {
        let object = &self.objects[index];
        let likely = object.dependencies.iter().copied().chain(0..self.initial);
        let scope: Vec<_> = likely.chain(self.initial..self.objects.len()).map(|at| &self.objects[at].elf).collect();
        let mut calls_python = false;
        let mut missing = Vec::new();
        for wanted in object.elf.wanted() {
            calls_python |= wanted.name.starts_with(b"PyImport_");
            let named = wanted.need.and_then(|need| self.by_name.get(&need.file)).map(|&at| &self.objects[at].elf);
            if !named.iter().chain(&scope).any(|elf| elf.defines(&wanted)) {
                missing.push(wanted);
            }
        }
        if !missing.is_empty() {
            object.elf.keep_relocated(&mut missing);
        }
        let Some(first) = missing.first() else { return Ok(calls_python) };
        let winner = self.meant_for(first, object);
        let trouble = Trouble::Undefined {
            symbol: Some(lossy(&first.name)),
            version: first.need.map(|need| need.version.clone()),
            count: missing.len(),
            winner: winner.map(|(name, at)| self.winner(at, name, index, |elf| elf.defines(first))),
        };
        Err(trouble.at(&object.path))
    }

    /// The library that a symbol was linked against: the one that its version names, or else the
    /// one that supplies the most similar symbol.
    fn meant_for<'o>(&self, missing: &Wanted<'o>, object: &'o Object) -> Option<(&'o str, usize)> {
        if let Some(need) = missing.need {
            return Some((&need.file, *self.by_name.get(&need.file)?));
        }
        let shared = |other: &Wanted| other.name.iter().zip(missing.name.iter()).take_while(|(a, b)| a == b).count();
        let similar = object.elf.wanted().filter(|other| other.need.is_none() && shared(other) >= TELLING_PREFIX);
        let mut similar: Vec<_> = similar.collect();
        similar.sort_by_key(|other| std::cmp::Reverse(shared(other)));
        let libraries = || object.elf.needed.iter().map(String::as_str).zip(object.dependencies.iter().copied());
        similar.iter().find_map(|other| libraries().find(|&(_, at)| self.objects[at].elf.defines(other)))
    }

    fn winner(&self, index: usize, name: &str, requester: usize, suits: impl Fn(&Elf) -> bool) -> Box<Winner> {
        let object = &self.objects[index];
        let copies = self.candidates(name, requester).into_iter().map(|it| it.0);
        let mut copies: Vec<_> = copies.filter(|it| it.is_file()).collect();
        let suits = |path: &PathBuf| self.read(path).is_ok_and(|elf| suits(&elf));
        let by_order = index >= self.initial && copies.first().is_some_and(suits);
        copies.extend((self.process.shipped)(name));
        let loser = copies.into_iter().find(suits).map(|path| tidy(&path));
        Winner { path: tidy(&object.path), via: object.via, loser, by_order }.into()
    }

    fn add(&mut self, file: &Path, first: usize) -> Result<Vec<PathBuf>, Fault> {
        self.open(file, Via::Path, 0)?;
        self.link_from(first)?;
        let added = first..self.objects.len();
        added.clone().try_for_each(|index| self.check_versions(index))?;
        let mut calling_python = Vec::new();
        for index in added.rev() {
            if self.check_symbols(index)? {
                calling_python.push(tidy(&self.objects[index].path));
            }
        }
        Ok(calling_python)
    }
}

impl Loader for LdSo<'_> {
    fn load(&mut self, file: &Path) -> Result<Vec<PathBuf>, Fault> {
        let first = self.objects.len();
        self.add(file, first).map_err(|fault| {
            // A library that is being rewritten seems to lack anything.
            let changed = self.objects.iter().find(|object| object.elf.file.has_changed());
            let changed = changed.map(|it| Trouble::unreadable("it changed while it was being read").at(&it.path));
            self.objects.truncate(first);
            self.by_name.retain(|_, index| *index < first);
            changed.unwrap_or(fault)
        })
    }

    fn preload(&mut self, file: &Path) {
        self.preloaded.entry(file_name(file).to_owned()).or_insert_with(|| file.to_owned());
    }

    fn count(&self) -> usize {
        self.objects.len() - self.initial
    }
}

impl Object {
    fn folders(&self, list: Option<&str>, search: &LdSearch) -> impl Iterator<Item = PathBuf> + use<> {
        search.run_path(list.unwrap_or_default(), &self.path).into_iter()
    }
}

/// Orders `GLIBC_2.9` before `GLIBC_2.28`, and glibc's versions last, as nothing else helps while one is missing.
fn version_order(version: &str) -> (bool, bool, Vec<u32>) {
    let numbers = version.split(|c: char| !c.is_ascii_digit()).filter_map(|part| part.parse().ok());
    (version.starts_with("GLIBC_"), version.starts_with("GLIBCXX_"), numbers.collect())
}
