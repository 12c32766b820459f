//! Finds and scans each module once, on whichever thread asks first.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use super::dynamic::DynamicUse;
use super::environment::{Environment, Zone};
use super::hooks::Hooks;
use super::pins::all_pins_on;
pub use super::scan::top_of;
use super::scan::{self, Place, Scan, Setting, Step};
use super::search::Folders;
use crate::python::finder::{Form, Found};
use crate::python::installed::read_text;
use crate::python::path_edits::may_edit;
use crate::python::source::Source;

/// What `site` has imported before any script's folder is on the path.
const AT_START_UP: &[&str] =
    &["_collections_abc", "_sitebuiltins", "abc", "codecs", "encodings", "genericpath", "io", "os", "site", "stat"];

#[derive(Debug)]
pub struct Module {
    pub name: String,
    /// None if it is built in, or made by a hook.
    pub found: Option<Found>,
    pub zone: Zone,
    /// The outermost package above it that is not a namespace: what is released as one.
    pub root: String,
    scan: OnceLock<Scan>,
    dynamic_use: OnceLock<DynamicUse>,
    source: OnceLock<Option<Source>>,
    pub is_lazy: OnceLock<bool>,
    is_claimed: AtomicBool,
}

impl Module {
    fn new(name: &str, found: Option<Found>, zone: Zone, root: &str) -> Self {
        let (name, root) = (name.to_owned(), root.to_owned());
        let (scan, dynamic_use, source, is_lazy) = Default::default();
        Self { name, found, zone, root, scan, dynamic_use, source, is_lazy, is_claimed: false.into() }
    }

    /// Code that is run rather than imported.
    pub fn main(file: Option<&Path>, scan: Scan, text: &str) -> Self {
        let found = file.map(|file| Found { form: Form::Source, file: file.to_owned(), folders: Vec::new() });
        Self {
            scan: scan.into(),
            dynamic_use: DynamicUse::of(text).into(),
            ..Self::new("__main__", found, Zone::Project, "")
        }
    }

    pub fn form(&self) -> Option<Form> {
        self.found.as_ref().map(|found| found.form)
    }

    pub fn file(&self) -> &Path {
        self.found.as_ref().map_or(Path::new(""), |found| &found.file)
    }

    pub fn folders(&self) -> &[PathBuf] {
        self.found.as_ref().map_or(&[], |found| &found.folders)
    }

    pub fn top(&self) -> &str {
        top_of(&self.name)
    }

    pub fn text(&self) -> Option<String> {
        self.found.as_ref().filter(|found| found.form == Form::Source).and_then(|found| read_text(&found.file))
    }

    pub fn source_if_it_edits_path(&self) -> Option<&Source> {
        self.source.get_or_init(|| self.text().filter(|text| may_edit(text)).map(Source::script)).as_ref()
    }

    pub fn dynamic_use(&self) -> &DynamicUse {
        self.dynamic_use.get_or_init(|| DynamicUse::of(&self.text().unwrap_or_default()))
    }
}

/// One module path, and what each name means under it.
#[derive(Default)]
struct Search {
    folders: Folders,
    path: Vec<PathBuf>,
    by_name: Mutex<FxHashMap<String, Option<Arc<Module>>>>,
}

pub struct Modules<'a> {
    pub environment: &'a Environment<'a>,
    pub hooks: &'a Hooks,
    /// Modules that the front folders come too late to shadow.
    early: &'a FxHashSet<String>,
    /// Replaced as a whole, so that a thread that reads ahead cannot put an outdated answer into the new one.
    search: Mutex<Arc<Search>>,
    /// Scanned source, shared between module paths.
    shelf: Mutex<FxHashMap<(String, OsString), Arc<Module>>>,
    is_done: AtomicBool,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> Modules<'a> {
    pub fn new(environment: &'a Environment<'a>, hooks: &'a Hooks, early: &'a FxHashSet<String>) -> Self {
        let search = Mutex::new(Search { path: environment.path.clone(), ..Search::default() }.into());
        Self { environment, hooks, early, search, shelf: Mutex::default(), is_done: false.into() }
    }

    fn current(&self) -> Arc<Search> {
        Arc::clone(&lock(&self.search))
    }

    /// Changes the module path, and gives the top-level names that it resolves differently.
    /// Of those, the modules that `stays` picks keep their names all the same.
    pub fn search_in(&self, folders: &Folders, stays: impl Fn(&Module) -> bool) -> FxHashSet<String> {
        let old = self.current();
        let path = [&folders.front[..], &self.environment.path, &folders.back, &folders.guessed].concat();
        let new = Search { folders: folders.clone(), path, by_name: Mutex::default() };
        let concerned: Vec<_> = old.folders.all().chain(folders.all()).cloned().collect();
        let mut by_name = lock(&old.by_name).clone();
        let is_changed = |(name, module): &(&String, &Option<Arc<Module>>)| {
            !name.contains('.')
                && self.environment.resolver.may_hold(name, &concerned)
                && self.locate(name, &new).and_then(|it| it.found) != module.as_ref().and_then(|it| it.found.clone())
        };
        let changed: FxHashSet<_> = by_name.iter().filter(is_changed).map(|(name, _)| name.clone()).collect();
        let goes = |name: &&String| !by_name[*name].as_deref().is_some_and(&stays);
        let gone: FxHashSet<_> = changed.iter().filter(goes).map(String::as_str).collect();
        by_name.retain(|name, _| !gone.contains(top_of(name)));
        *lock(&self.search) = Search { by_name: by_name.into(), ..new }.into();
        changed
    }

    /// Whether a top-level module is found, but only in a folder that is not really on the path.
    pub fn is_only_guessed(&self, name: &str) -> bool {
        let (search, resolver) = (self.current(), &self.environment.resolver);
        let real = &search.path[..search.path.len() - search.folders.guessed.len()];
        let is_guessed = |found: &Found| search.folders.guessed.iter().any(|it| it == entry_of(name, found));
        self.get(name).is_some_and(|it| it.zone == Zone::Project && it.found.as_ref().is_some_and(is_guessed))
            && resolver.find_in(name, real).is_none()
    }

    pub fn folders(&self) -> Folders {
        self.current().folders.clone()
    }

    /// Whether a guessed folder has another module of this name than the one that was taken.
    pub fn is_ambiguous(&self, name: &str) -> bool {
        let taken = self.get(name);
        let is_other = |found: Found| {
            taken.as_ref().is_none_or(|it| it.file() != found.file && !it.folders().contains(&found.file))
        };
        let search = self.current();
        let mut folders = search.folders.guessed.chunks(1);
        folders.any(|folder| self.environment.resolver.find_in(name, folder).is_some_and(is_other))
    }

    pub fn get(&self, name: &str) -> Option<Arc<Module>> {
        let search = self.current();
        if let Some(known) = lock(&search.by_name).get(name) {
            return known.clone();
        }
        let module = self.locate(name, &search).map(|module| match module.form() {
            Some(Form::Source) => {
                let key = (module.name.clone(), module.file().into());
                Arc::clone(lock(&self.shelf).entry(key).or_insert_with(|| module.into()))
            }
            _ => module.into(),
        });
        lock(&search.by_name).entry(name.to_owned()).or_insert(module).clone()
    }

    fn locate(&self, name: &str, search: &Search) -> Option<Module> {
        let resolver = &self.environment.resolver;
        if let Some((parent, last)) = name.rsplit_once('.') {
            let parent = self.get(parent)?;
            let found = resolver.find_in(last, parent.folders())?;
            return Some(match parent.form() {
                Some(Form::Namespace) => self.rooted(name, found),
                _ => Module::new(name, Some(found), parent.zone, &parent.root),
            });
        }
        let python = &self.environment.facts.python;
        let lists = |names: Option<&Vec<String>>| names.is_some_and(|names| names.iter().any(|it| it == name));
        let has_no_file = name == "__main__" || name.starts_with("_frozen_importlib");
        if has_no_file || lists(python.builtin_modules.value()) || self.hooks.supplies(name) {
            return Some(Module::new(name, None, Zone::Standard, name));
        }
        let own = || resolver.find_in(name, &self.environment.path);
        let found = if lists(python.frozen_modules.value()) {
            resolver.find_in(name, self.environment.standard_library().map(Path::to_owned).as_slice())
        } else if AT_START_UP.contains(&name) || self.early.contains(name) {
            own()
        } else {
            let standard = || own().filter(|found| self.zone_of(name, found) == Zone::Standard);
            search.folders.is_notebook.then(standard).flatten()
        };
        let found = found.or_else(|| resolver.find_in(name, &search.path));
        let editable = || self.hooks.editable(name, resolver);
        match found {
            Some(found) if found.form != Form::Namespace => Some(self.rooted(name, found)),
            found => editable()
                .map(|it| Module::new(name, Some(it), Zone::Added, name))
                .or(found.map(|it| self.rooted(name, it))),
        }
    }

    fn rooted(&self, name: &str, found: Found) -> Module {
        let zone = self.zone_of(name, &found);
        Module::new(name, Some(found), zone, name)
    }

    fn zone_of(&self, name: &str, found: &Found) -> Zone {
        self.environment.zone(entry_of(name, found))
    }

    /// What `module` hides: the module of its name that the environment would give without it.
    pub fn hidden_by(&self, module: &Module) -> Option<Module> {
        if matches!(module.zone, Zone::Standard | Zone::Site) || module.name.contains('.') {
            return None;
        }
        let is_own = |entry: &&PathBuf| matches!(self.environment.zone(entry), Zone::Standard | Zone::Site);
        let own: Vec<_> = self.environment.path.iter().filter(is_own).cloned().collect();
        let found = self.environment.resolver.find_in(&module.name, &own)?;
        (found.form != Form::Namespace).then(|| self.rooted(&module.name, found))
    }

    /// The file that would be this module if the interpreter were another.
    pub fn for_another_python(&self, name: &str) -> Option<PathBuf> {
        let (parent, last) = name.rsplit_once('.').map_or((None, name), |(parent, last)| (self.get(parent), last));
        let resolver = &self.environment.resolver;
        let is_compiled = |file: &str| {
            file.split_once('.').is_some_and(|it| it.0 == last) && (file.ends_with(".so") || file.ends_with(".pyd"))
        };
        let search = self.current();
        let folders = parent.as_ref().map_or(&search.path[..], |parent| parent.folders()).iter();
        let mut likely = folders.filter(|folder| resolver.may_hold(last, std::slice::from_ref(folder)));
        likely.find_map(|folder| Some(folder.join(resolver.names_in(folder, is_compiled).first()?)))
    }

    pub fn scan<'m>(&self, module: &'m Module) -> &'m Scan {
        module.scan.get_or_init(|| {
            let Some(text) = module.text() else {
                let hidden = self.environment.knowledge.hidden.iter().find(|(name, _)| *name == module.name);
                let place = Place { package: "", is_package: false, runs: true };
                let mut scan = self.scan_text(hidden.map_or("", |(_, code)| code), &place, Some(module));
                scan.incomplete = true;
                return scan;
            };
            let is_package = !module.folders().is_empty();
            let package = if is_package { &module.name } else { module.name.rsplit_once('.').unwrap_or_default().0 };
            let mut scan = self.scan_text(&text, &Place { package, is_package, runs: true }, Some(module));
            // lazy_loader reads a package's contents from its stub.
            if is_package && scan.binds("__getattr__") && text.contains("attach_stub(") {
                let stub = read_text(&module.file().with_extension("pyi")).unwrap_or_default();
                let stub = self.scan_text(&stub, &Place { package, is_package, runs: false }, Some(module));
                scan.unfollowed.extend(stub.unfollowed);
                scan.has_stub = true;
            }
            scan
        })
    }

    /// `module` is none for code that is run as `__main__`.
    pub fn scan_text(&self, text: &str, place: &Place, module: Option<&Module>) -> Scan {
        let Environment { version, os, .. } = *self.environment;
        let guard = |function: &str| self.answer_guard(function, module);
        scan::scan(text, place, &Setting { version, os, is_main: module.is_none(), guard: &guard })
    }

    /// Such a function also says no to a version that is too old, and to one that a variable turns off.
    fn answer_guard(&self, function: &str, asker: Option<&Module>) -> Option<bool> {
        let environment = self.environment;
        let guard = environment.knowledge.guards.iter().find(|guard| guard.function == function)?;
        if guard.variables.iter().any(|variable| environment.may_have(variable)) {
            return None;
        }
        let module = self.get(guard.module).filter(|module| module.zone == Zone::Site)?;
        let version = environment.version_of(guard.distribution).filter(|_| module.form() != Some(Form::Namespace))?;
        let asker = asker.and_then(|asker| environment.installed.get(&asker.root));
        let mut pins = asker.into_iter().flat_map(|asker| all_pins_on(asker, guard.distribution));
        (!pins.any(|pin| pin.is_above(&version))).then_some(true)
    }

    /// Scans in the background what these steps will import.
    pub fn read_ahead<'s>(&'s self, steps: &[Step], scope: &rayon::Scope<'s>) {
        for step in steps {
            match step {
                Step::Import { module, .. } => drop(self.claim(module, scope)),
                Step::From { module, names, .. } => {
                    let Some(package) = self.claim(module, scope) else { continue };
                    for name in names.iter().filter(|name| self.has_submodule(&package, name)) {
                        self.claim(&format!("{module}.{name}"), scope);
                    }
                }
                Step::Try(attempt) => self.read_ahead(&attempt.body, scope),
                _ => {}
            }
        }
    }

    /// The same for a module that was reached in a way that reading ahead does not follow.
    pub fn read_ahead_of<'s>(&'s self, module: &Module, scope: &rayon::Scope<'s>) {
        if !module.is_claimed.swap(true, Ordering::Relaxed) {
            self.read_ahead(&self.scan(module).steps, scope);
        }
    }

    fn claim<'s>(&'s self, name: &str, scope: &rayon::Scope<'s>) -> Option<Arc<Module>> {
        let module = self.get(name)?;
        if !module.is_claimed.swap(true, Ordering::Relaxed) {
            name.rsplit_once('.').and_then(|(parent, _)| self.claim(parent, scope));
            let module = Arc::clone(&module);
            scope.spawn(move |scope| {
                if !self.is_done.load(Ordering::Relaxed) {
                    self.read_ahead(&self.scan(&module).steps, scope);
                }
            });
        }
        Some(module)
    }

    pub fn stop_reading_ahead(&self) {
        self.is_done.store(true, Ordering::Relaxed);
    }

    /// Whether it is only folders of logs or data, or what an uninstall left. Those import as an empty module.
    pub fn is_hollow(&self, module: &Module) -> bool {
        let code_in = |folder| self.environment.resolver.names_in(folder, |it| it.ends_with(".py"));
        module.form() == Some(Form::Namespace) && module.folders().iter().all(|folder| code_in(folder).is_empty())
    }

    pub fn has_submodule(&self, package: &Module, name: &str) -> bool {
        self.environment.resolver.may_hold(name, package.folders())
            && self.get(&format!("{}.{name}", package.name)).is_some()
    }
}

/// The entry of the module path that a module was found under.
pub fn entry_of<'f>(name: &str, found: &'f Found) -> &'f Path {
    let own = found.folders.first().unwrap_or(&found.file);
    own.ancestors().nth(name.split('.').count()).unwrap_or(own)
}
