//! Windows' loader, as Python calls it.
//!
//! Packages add folders to the search with calls that are out of sight, so a DLL counts as missing
//! only when no likely folder holds a copy that would do.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::pe::{Dependency, Pe};
use super::{
    Fault, Loader, MOST_LIBRARIES, Process, Trouble, Via, Winner, file_name, folder_of, open_for_parsing, tidy,
};

/// Intel's and LLVM's OpenMP abort the process when a second copy of either starts.
const OPENMP: &[&str] = &["libiomp5md.dll", "libomp.dll", "libomp140.x86_64.dll"];
const VISUAL_CPP: &[&str] = &["vcruntime140", "msvcp140", "vcomp140", "concrt140"];
/// Code from this toolset on crashes in `std::mutex::lock` under an older `msvcp140.dll`.
const CONSTEXPR_MUTEX: (u16, u16) = (14, 40);

pub struct Windows<'a> {
    process: Process<'a>,
    machine: Option<String>,
    system: Option<PathBuf>,
    /// By name in lower case.
    loaded: HashMap<String, (PathBuf, Via)>,
    risks: Vec<Fault>,
}

impl<'a> Windows<'a> {
    pub fn start(process: Process<'a>) -> Self {
        let root = process.caller.path_in("SystemRoot");
        Self {
            process,
            machine: open_for_parsing(process.executable)
                .ok()
                .and_then(|bytes| Some(Pe::parse(&bytes).ok()?.machine())),
            system: root.map(|root| root.join("System32")).filter(|folder| folder.is_dir()),
            loaded: HashMap::new(),
            risks: Vec::new(),
        }
    }

    fn add(&mut self, file: &Path) -> Result<Vec<PathBuf>, Fault> {
        let mut calling_python = Vec::new();
        let mut pending = vec![file.to_owned()];
        while let Some(path) = pending.pop().filter(|_| self.loaded.len() < MOST_LIBRARIES) {
            let (dependencies, linker) = self.read(&path).map_err(|trouble| trouble.at(&path))?;
            self.note_openmp(&path);
            for dependency in dependencies {
                let name = dependency.name.to_ascii_lowercase();
                if name.starts_with("python3") && dependency.functions.iter().any(|it| it.starts_with("PyImport_")) {
                    calling_python.push(path.clone());
                }
                let Some((found, via)) = self.provide(&dependency, &path, file)? else { continue };
                if name == "msvcp140.dll" && (linker.0.into(), linker.1.into()) >= CONSTEXPR_MUTEX {
                    self.note_old_runtime(&path, &dependency, &found);
                }
                if self.loaded.insert(name, (found.clone(), via)).is_none() && via != Via::System {
                    pending.push(found);
                }
            }
        }
        Ok(calling_python)
    }

    fn read(&self, path: &Path) -> Result<(Vec<Dependency>, (u8, u8)), Trouble> {
        let bytes = open_for_parsing(path)?;
        let pe = Pe::parse(&bytes)?;
        match self.machine.clone().filter(|wanted| *wanted != pe.machine() && wanted == "x86_64") {
            Some(wanted) => Err(Trouble::Architecture { built_for: pe.machine(), wanted }),
            None => Ok((pe.dependencies()?, pe.linker_version())),
        }
    }

    /// None for a DLL that is taken on trust.
    fn provide(&self, wanted: &Dependency, requester: &Path, root: &Path) -> Result<Option<(PathBuf, Via)>, Fault> {
        let name = wanted.name.to_ascii_lowercase();
        if name.starts_with("api-ms-") || name.starts_with("ext-ms-") {
            return Ok(None);
        }
        let is_runtime = VISUAL_CPP.iter().any(|stem| name.starts_with(stem));
        let mut refused = None;
        for (path, via) in self.loaded.get(&name).cloned().into_iter().chain(self.candidates(wanted, root, is_runtime))
        {
            if via == Via::System && !is_runtime {
                return Ok(Some((path, via)));
            }
            let lacking = open_for_parsing(&path).and_then(|bytes| Ok(Pe::parse(&bytes)?.lacks(&wanted.functions)));
            let fault = match lacking {
                Ok(lacking) if lacking.is_empty() => return Ok(Some((path, via))),
                Ok(lacking) => {
                    let winner = Some(Winner { path: tidy(&path), via, loser: None, by_order: false }.into());
                    let symbol = Some(lacking[0].clone());
                    Trouble::Undefined { symbol, version: None, count: lacking.len(), winner }.at(requester)
                }
                Err(trouble) => trouble.at(&path),
            };
            refused.get_or_insert(fault);
        }
        let missing = || self.system.as_ref().map(|_| Trouble::Missing { library: wanted.name.clone() }.at(requester));
        refused.or_else(missing).map_or(Ok(None), Err)
    }

    fn candidates(&self, wanted: &Dependency, root: &Path, is_runtime: bool) -> impl Iterator<Item = (PathBuf, Via)> {
        let Process { prefix, base_prefix, caller, .. } = self.process;
        let near = [folder_of(root), base_prefix, prefix].map(|folder| (folder.to_owned(), Via::Beside));
        let added =
            [self.conda_folder(), base_prefix.join("Library").join("bin"), prefix.join("bin"), prefix.join("Scripts")];
        let system = self.system.clone().map(|folder| (folder, Via::System));
        let searched = caller.variables.iter().flat_map(|(name, value)| {
            match name.to_string_lossy().to_ascii_uppercase().as_str() {
                "PATH" => value.to_string_lossy().split(';').map(|folder| caller.path(folder)).collect(),
                name if name.starts_with("CUDA_PATH") => {
                    ["bin", "bin/x64"].map(|it| caller.path(value).join(it)).into()
                }
                _ => Vec::new(),
            }
        });
        let in_folder = |(folder, via): (PathBuf, Via)| {
            let spellings = [wanted.name.clone(), wanted.name.to_ascii_lowercase()];
            Some((spellings.into_iter().map(|name| folder.join(name)).find(|path| path.is_file())?, via))
        };
        // Another package's private copy of the runtime is not on this one's search path.
        let is_usable = move |path: &PathBuf| !is_runtime || package_of(path) == package_of(root);
        let shipped = std::iter::once_with(|| (self.process.shipped)(&wanted.name)).flatten().filter(is_usable);
        (near.into_iter().chain(added.map(|folder| (folder, Via::Package))).chain(system).filter_map(in_folder))
            .chain(shipped.map(|path| (path, Via::Package)))
            .chain(searched.map(|folder| (folder, Via::Path)).filter_map(in_folder))
    }

    fn conda_folder(&self) -> PathBuf {
        self.process.prefix.join("Library").join("bin")
    }

    fn note_old_runtime(&mut self, requester: &Path, wanted: &Dependency, runtime: &Path) {
        let version = || {
            Pe::parse(&open_for_parsing(runtime).ok()?).ok()?.file_version().filter(|&found| found < CONSTEXPR_MUTEX)
        };
        let is_noted = self.risks.iter().any(|risk| matches!(risk.trouble, Trouble::OldRuntime { .. }));
        if !is_noted
            && wanted.functions.iter().any(|it| it == "_Mtx_lock")
            && let Some((major, minor)) = version()
        {
            let version = format!("{major}.{minor}");
            self.risks.push(Trouble::OldRuntime { runtime: runtime.to_owned(), version }.at(requester));
        }
    }

    /// MKL loads the copy beside it by its path, at its first threaded call.
    fn note_openmp(&mut self, path: &Path) {
        if !OPENMP.contains(&file_name(path).to_ascii_lowercase().as_str()) {
            return;
        }
        let folder = self.conda_folder();
        let has_mkl = ["mkl_intel_thread.2.dll", "mkl_intel_thread.1.dll", "mkl_intel_thread.dll"];
        let has_mkl = has_mkl.iter().any(|name| folder.join(name).is_file());
        let for_mkl = Some(folder.join(OPENMP[0])).filter(|copy| has_mkl && copy.is_file());
        let loaded = OPENMP.iter().filter_map(|name| Some(self.loaded.get(*name)?.0.clone()));
        let is_noted = self.risks.iter().any(|risk| matches!(risk.trouble, Trouble::SecondOpenMp { .. }));
        if let Some(other) = loaded.chain(for_mkl).find(|other| !is_noted && folder_of(other) != folder_of(path)) {
            self.risks.push(Trouble::SecondOpenMp { other }.at(path));
        }
    }
}

/// The folder in site-packages that holds a file, less the `.libs` of a folder of vendored DLLs.
fn package_of(path: &Path) -> Option<&str> {
    let top = path.ancestors().find(|it| file_name(folder_of(it)).eq_ignore_ascii_case("site-packages"))?;
    file_name(top).split('.').next()
}

impl Loader for Windows<'_> {
    fn load(&mut self, file: &Path) -> Result<Vec<PathBuf>, Fault> {
        let name = file_name(file).to_ascii_lowercase();
        if self.loaded.get(&name).is_some_and(|(path, _)| path == file) {
            return Ok(Vec::new());
        }
        let before = self.loaded.clone();
        self.loaded.entry(name).or_insert_with(|| (file.to_owned(), Via::Path));
        self.add(file).inspect_err(|_| self.loaded = before)
    }

    fn take_risks(&mut self) -> Vec<Fault> {
        std::mem::take(&mut self.risks)
    }

    fn count(&self) -> usize {
        self.loaded.len()
    }
}
