//! Finds programs and files as a shell would.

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
