//! The names of the modules anywhere in a project, for when its module path cannot be worked out.

use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;
use std::sync::OnceLock;

use crate::python::source::walk::is_foreign;
use crate::system::search::file_name;

/// A project may lie beside millions of images. Its code is near the top, where the search begins.
const MOST_ENTRIES: usize = 200_000;

pub struct ProjectNames {
    roots: Vec<PathBuf>,
    /// Each with the folder to import it from, unless there are several.
    names: OnceLock<HashMap<String, Option<PathBuf>>>,
}

impl ProjectNames {
    pub fn new(mut roots: Vec<PathBuf>) -> Self {
        roots.sort();
        roots.dedup();
        Self { roots, names: OnceLock::new() }
    }

    pub fn holds(&self, name: &str) -> bool {
        self.names.get_or_init(|| self.list()).contains_key(name)
    }

    pub fn only_folder_with(&self, name: &str) -> Option<PathBuf> {
        self.names.get_or_init(|| self.list()).get(name)?.clone()
    }

    /// Ignored files count too, as vendored packages often are.
    fn list(&self) -> HashMap<String, Option<PathBuf>> {
        let (mut names, mut folders, mut left) = (HashMap::new(), VecDeque::from(self.roots.clone()), MOST_ENTRIES);
        while let Some(folder) = folders.pop_front().filter(|_| left > 0) {
            for entry in folder.read_dir().into_iter().flatten().flatten().take(left.min(MOST_ENTRIES / 20)) {
                left -= 1;
                let path = entry.path();
                let name = file_name(&path);
                if [".py", ".so", ".pyd"].iter().any(|ending| name.ends_with(ending)) {
                    for (name, home) in [
                        (name.split('.').next().unwrap_or(name), Some(&*folder)),
                        (file_name(&folder), folder.parent()),
                    ] {
                        let known = names.entry(name.to_owned()).or_insert_with(|| home.map(PathBuf::from));
                        known.take_if(|known| Some(&**known) != home);
                    }
                } else if entry.file_type().is_ok_and(|it| it.is_dir()) && !name.starts_with('.') && !is_foreign(&path)
                {
                    folders.push_back(path);
                }
            }
        }
        names
    }
}
