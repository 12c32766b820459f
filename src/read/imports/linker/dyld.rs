//! macOS's loader: architectures, the minimum system and `@` paths.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::mach_o::{self, MachO};
use super::{Fault, Loader, MOST_LIBRARIES, Process, Trouble, file_name, folder_of, open_for_parsing, tidy};

/// Libraries under these are in the shared cache, and not on disk.
const SYSTEM: &[&str] = &["/usr/lib/", "/System/"];

pub struct Dyld<'a> {
    process: Process<'a>,
    executable: PathBuf,
    /// A universal interpreter may run as any of these.
    machines: Vec<&'static str>,
    rpaths: Vec<PathBuf>,
    files: HashSet<PathBuf>,
    install_names: HashSet<String>,
    risks: Vec<Fault>,
}

impl<'a> Dyld<'a> {
    pub fn start(process: Process<'a>) -> Self {
        let executable = process.executable.canonicalize().unwrap_or_else(|_| process.executable.to_owned());
        let bytes = open_for_parsing(&executable).ok();
        let slices = bytes.as_ref().and_then(|bytes| mach_o::slices(bytes).ok()).unwrap_or_default();
        let own = slices.first().and_then(|slice| slice.parse(bytes.as_ref()?).ok()).unwrap_or_default();
        let mut loader = Self {
            process,
            machines: slices.iter().map(|slice| slice.machine).collect(),
            executable,
            rpaths: Vec::new(),
            files: HashSet::new(),
            install_names: own.needed.into_iter().collect(),
            risks: Vec::new(),
        };
        loader.rpaths = own.rpaths.iter().map(|rpath| loader.expand(rpath, &loader.executable)).collect();
        loader
    }

    fn read(&self, path: &Path) -> Result<MachO, Trouble> {
        let bytes = open_for_parsing(path)?;
        let slices = mach_o::slices(&bytes)?;
        match slices.iter().find(|slice| self.machines.is_empty() || self.machines.contains(&slice.machine)) {
            Some(slice) => slice.parse(&bytes),
            None => Err(Trouble::Architecture {
                built_for: slices.iter().map(|slice| slice.machine).collect::<Vec<_>>().join(" and "),
                wanted: self.machines.join(" or "),
            }),
        }
    }

    fn add(&mut self, file: &Path) -> Result<Vec<PathBuf>, Fault> {
        let mut added = Vec::new();
        let mut pending = vec![(file.to_owned(), self.rpaths.clone())];
        while let Some((path, inherited)) = pending.pop().filter(|_| self.files.len() < MOST_LIBRARIES) {
            let path = path.canonicalize().ok().filter(|_| path.is_symlink()).unwrap_or_else(|| tidy(&path));
            if !self.files.insert(path.clone()) {
                continue;
            }
            let image = self.read(&path).map_err(|trouble| trouble.at(&path))?;
            self.note_minimum_os(&image, &path);
            self.install_names.extend(image.install_name);
            let rpaths: Vec<_> = image.rpaths.iter().map(|rpath| self.expand(rpath, &path)).chain(inherited).collect();
            for name in image.needed {
                if !SYSTEM.iter().any(|folder| name.starts_with(folder)) && !self.install_names.contains(&name) {
                    pending.extend(self.find(&name, &path, &rpaths)?.map(|found| (found, rpaths.clone())));
                }
            }
            added.push(path);
        }
        // Python's symbols are looked up at run time, so any of these may use them.
        added.retain(|path| path == file || file_name(path).contains("python"));
        Ok(added)
    }

    /// None for a library that may be in the shared cache.
    fn find(&self, name: &str, requester: &Path, rpaths: &[PathBuf]) -> Result<Option<PathBuf>, Fault> {
        let leaf = file_name(Path::new(name));
        let in_variable = |variable| self.process.folders_in(variable, &[':']).into_iter().map(|it| it.join(leaf));
        let named = match name.strip_prefix("@rpath/") {
            Some(rest) => rpaths.iter().map(|folder| folder.join(rest)).collect(),
            None => vec![self.expand(name, requester)],
        };
        let is_cached = |path: &PathBuf| path.starts_with("/usr/lib/swift") || path.starts_with("/System");
        let may_be_cached = !name.contains('/') || named.iter().any(is_cached) || leaf.starts_with("libc++");
        let copies = (in_variable("DYLD_LIBRARY_PATH").chain(named).chain(in_variable("DYLD_FALLBACK_LIBRARY_PATH")))
            .chain([Path::new("/usr/local/lib").join(leaf)])
            .chain(std::iter::once_with(|| (self.process.shipped)(leaf)).flatten());
        let mut refused = None;
        for path in copies.filter(|path| path.is_file()) {
            match self.read(&path) {
                Ok(_) => return Ok(Some(path)),
                Err(trouble) => _ = refused.get_or_insert(trouble.at(&path)),
            }
        }
        let missing = || (!may_be_cached).then(|| Trouble::Missing { library: name.to_owned() }.at(requester));
        refused.or_else(missing).map_or(Ok(None), Err)
    }

    fn expand(&self, path: &str, loader: &Path) -> PathBuf {
        let starts = [("@loader_path", loader), ("@executable_path", self.executable.as_path())];
        let relative = starts.iter().find_map(|(start, file)| Some((folder_of(file), path.strip_prefix(start)?)));
        relative
            .map_or_else(|| self.process.caller.path(path), |(folder, rest)| folder.join(rest.trim_start_matches('/')))
    }

    /// dyld tries such a library, and fails only if the system lacks one of its symbols.
    fn note_minimum_os(&mut self, image: &MachO, path: &Path) {
        let text = self.process.os_version.unwrap_or_default();
        let mut numbers = text.split(|c: char| !c.is_ascii_digit()).filter_map(|part| part.parse::<u16>().ok());
        let (Some(major), Some(needs)) = (numbers.next(), image.minimum_os) else { return };
        if self.risks.is_empty() && (major, numbers.next().unwrap_or(0)) < (needs.0, needs.1.into()) {
            self.risks.push(Trouble::NewerOs { needs: format!("{}.{}", needs.0, needs.1) }.at(path));
        }
    }
}

impl Loader for Dyld<'_> {
    fn load(&mut self, file: &Path) -> Result<Vec<PathBuf>, Fault> {
        let before = (self.files.clone(), self.install_names.clone());
        self.add(file).inspect_err(|_| (self.files, self.install_names) = before)
    }

    fn take_risks(&mut self) -> Vec<Fault> {
        std::mem::take(&mut self.risks)
    }

    fn count(&self) -> usize {
        self.files.len()
    }
}
