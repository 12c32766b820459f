//! Finds programs and files as a shell would.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::Caller;

impl Caller {
    /// The folders in a variable such as `PATH`.
    pub fn folders(&self, variable: &str) -> Vec<PathBuf> {
        self.listed_in(variable).map(|folder| self.path(folder)).collect()
    }

    fn listed_in<'a>(&'a self, variable: &str) -> impl Iterator<Item = PathBuf> + use<'a> {
        env::split_paths(self.variable(variable).unwrap_or_default()).filter(|folder| !folder.as_os_str().is_empty())
    }

    /// A variable that holds one path, unless it is empty.
    pub fn path_in(&self, variable: &str) -> Option<PathBuf> {
        self.variable(variable).filter(|value| !value.is_empty()).map(|value| self.path(value))
    }

    /// The program that typing `name` would run.
    pub fn program(&self, name: &str) -> Option<PathBuf> {
        self.programs(name).next()
    }

    /// Every program of that name on `PATH`, in order.
    pub fn programs(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        self.program_folders().filter_map(move |folder| program_in(&folder, name))
    }

    /// What to start for a command's first word. On Windows, `Command` would prefer the `python.exe` beside our own
    /// binary, and find no scripts.
    pub fn locate(&self, program: &OsStr) -> PathBuf {
        let Some(name) = program.to_str().filter(|name| !name.contains(['/', '\\'])) else { return self.path(program) };
        let endings: &[_] = if name.to_lowercase().ends_with(".exe") { &[""] } else { &[".exe", ".bat", ".cmd"] };
        let folders = if cfg!(windows) { self.folders("PATH") } else { Vec::new() };
        let mut candidates =
            folders.iter().flat_map(|folder| endings.iter().map(move |it| folder.join(format!("{name}{it}"))));
        candidates.find(|path| path.symlink_metadata().is_ok()).unwrap_or(program.into())
    }

    /// `PATH` without `.`, as the working folder may be anybody's.
    pub fn program_folders(&self) -> impl Iterator<Item = PathBuf> {
        self.listed_in("PATH").filter(|folder| folder != Path::new(".")).map(|folder| self.path(folder))
    }
}

pub fn program_in(folder: &Path, name: &str) -> Option<PathBuf> {
    Some(folder.join(format!("{name}{}", env::consts::EXE_SUFFIX))).filter(|path| is_program(path))
}

#[cfg(unix)]
fn is_program(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

/// The Store's aliases are links that cannot be followed.
#[cfg(not(unix))]
fn is_program(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|file| !file.is_dir())
}

/// The entries of `folder` whose names `wanted` accepts, sorted. A folder that cannot be read has none.
pub fn entries(folder: impl AsRef<Path>, wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let all = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = all.filter(|it| it.file_name().to_str().is_some_and(&wanted)).map(|it| it.path()).collect();
    paths.sort();
    paths
}

/// A path's last part; empty if it has none, or that is not Unicode.
pub fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
