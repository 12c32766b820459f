//! Loads extension modules, and the libraries that packages open by their paths.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Walk;
use crate::model::facts::Os;
use crate::read::imports::environment::Zone;
use crate::read::imports::failure::{Problem, Raised, SIGNAL};
use crate::read::imports::knowledge::Break;
use crate::read::imports::linker::markers::{self, NumpyBuild};
use crate::read::imports::linker::{Fault, Loader, Trouble, file_name};
use crate::read::imports::modules::{Module, entry_of};

/// The native side of the process, which all programs of one check share.
pub struct Compiled<'a> {
    pub loader: Option<Box<dyn Loader + 'a>>,
    /// The packages that have shown that they were built with NumPy 2.
    current: HashSet<String>,
}

impl<'a> Compiled<'a> {
    pub fn new(loader: Option<Box<dyn Loader + 'a>>) -> Self {
        Self { loader, current: HashSet::new() }
    }
}

/// A library that is absent is often an optional one. One that clashes was meant to work.
pub fn is_worth_a_warning(raised: &Raised) -> bool {
    match raised.problem() {
        Some(Problem::Native { fault, .. }) => !matches!(fault.trouble, Trouble::Missing { .. }),
        problem => matches!(problem, Some(Problem::Numpy(_))),
    }
}

impl Walk<'_, '_, '_> {
    pub(super) fn load_extension(&mut self, module: &Arc<Module>) -> Result<(), Raised> {
        self.load(module.file(), module, "ImportError")?;
        self.run(module, &self.modules.scan(module).steps, None).1.map_or(Ok(()), Err)
    }

    pub(super) fn load_libraries(&mut self, module: &Arc<Module>, early: bool) -> Result<(), Raised> {
        let environment = self.modules.environment;
        let listed =
            environment.knowledge.libraries.iter().filter(|it| it.module == module.name && it.os == environment.os);
        for library in listed.filter(|library| library.early == early) {
            let Some(top) = module.found.as_ref().map(|found| entry_of(&module.name, found).join(module.top())) else {
                continue;
            };
            let pattern: PathBuf = top.join(library.file).components().collect();
            let files = self.matching(&pattern);
            if files.is_empty() && !environment.claims(&pattern).is_empty() {
                return Err(self.raise("OSError", Problem::Lost(pattern), module));
            }
            for file in files {
                match self.load_with_preloading(&file, module) {
                    Err(raised) if library.optional && raised.exception != SIGNAL => self.risks.push(raised),
                    outcome => outcome?,
                }
            }
        }
        Ok(())
    }

    fn matching(&self, pattern: &Path) -> Vec<PathBuf> {
        let (folder, name) = (pattern.parent().unwrap_or(pattern), file_name(pattern));
        let fits = |it: &str| {
            name.split_once('*').map_or(it == name, |(start, end)| it.starts_with(start) && it.ends_with(end))
        };
        self.modules.environment.resolver.names_in(folder, fits).iter().map(|name| folder.join(name)).collect()
    }

    /// torch lists NVIDIA's libraries as patterns, and opens those from any path entry when its first
    /// library fails to load. Releases that read `/proc/self/maps` do so after a success too.
    fn load_with_preloading(&mut self, file: &Path, module: &Arc<Module>) -> Result<(), Raised> {
        let outcome = self.load(file, module, "OSError");
        let text = module.text().filter(|_| self.modules.environment.os == Os::Linux).unwrap_or_default();
        if outcome.is_ok() && !text.contains("/proc/self/maps") {
            return outcome;
        }
        let stems = text.match_indices(".so.*[0-9]\"").filter_map(|(at, _)| text[..at].rsplit('"').next());
        let copies: Vec<_> = stems.flat_map(|stem| self.nvidia_copies(stem)).collect();
        let Some(loader) = self.compiled.loader.as_mut().filter(|_| !copies.is_empty()) else { return outcome };
        copies.iter().for_each(|copy| loader.preload(copy));
        outcome.or_else(|_| self.load(file, module, "OSError"))
    }

    fn nvidia_copies(&self, stem: &str) -> Vec<PathBuf> {
        let environment = self.modules.environment;
        let vendors = environment.path.iter().map(|entry| entry.join("nvidia"));
        let folders = vendors.flat_map(|vendor| self.matching(&vendor.join("*")));
        folders.flat_map(|folder| self.matching(&folder.join("lib").join(format!("{stem}.so.*")))).collect()
    }

    fn load(&mut self, file: &Path, module: &Arc<Module>, exception: &str) -> Result<(), Raised> {
        let native = |fault: Fault| Problem::Native { entry: file.to_owned(), fault };
        let Some(loader) = &mut self.compiled.loader else { return self.check_numpy(&[file.to_owned()], module) };
        let (outcome, risks) = (loader.load(file), loader.take_risks());
        for risk in risks {
            self.risks.push(self.raise("", native(risk), module));
        }
        match outcome {
            Ok(calling_python) => self.check_numpy(&calling_python, module),
            Err(fault) => {
                let kills =
                    self.modules.environment.os == Os::Linux && matches!(fault.trouble, Trouble::Truncated { .. });
                Err(self.raise(if kills { SIGNAL } else { exception }, native(fault), module))
            }
        }
    }

    fn check_numpy(&mut self, files: &[PathBuf], module: &Arc<Module>) -> Result<(), Raised> {
        let is_exempt =
            module.zone == Zone::Standard || module.root == "numpy" || self.compiled.current.contains(&module.root);
        if is_exempt || self.modules.environment.installed_break(Break::NUMPY).is_none() {
            return Ok(());
        }
        for file in files {
            match markers::numpy_build(file) {
                Some(NumpyBuild::One { checks_sizes }) => {
                    let exception = if checks_sizes { "ValueError" } else { "ImportError" };
                    return Err(self.raise(exception, Problem::Numpy(file.clone()), module));
                }
                Some(NumpyBuild::Two) => _ = self.compiled.current.insert(module.root.clone()),
                None => {}
            }
        }
        Ok(())
    }
}
