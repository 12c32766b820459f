//! Whom the work is for. One process may serve many, so nothing consults its own folder and variables instead.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, OnceLock};

use super::ld_search::Search;
use super::progress::{Listener, Progress, Silent};

#[derive(Clone)]
pub struct Caller {
    /// Where relative paths start. It is absolute, or empty for a process whose folder has no usable name.
    pub folder: PathBuf,
    /// The environment variables that the user's program would start with.
    pub variables: BTreeMap<OsString, OsString>,
    pub listener: Arc<dyn Listener>,
    /// The mldoctor program, for probes that need a process of their own. None if it is the one that is running.
    pub mldoctor: Option<PathBuf>,
    /// The system's loader is asked once, with these variables.
    pub(super) ld_search: OnceLock<Search>,
}

impl Caller {
    /// One with no variables, who hears nothing.
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        let (variables, listener) = (BTreeMap::new(), Arc::new(Silent));
        Self { folder: folder.into(), variables, listener, mldoctor: None, ld_search: OnceLock::new() }
    }

    /// What to open for a path that the caller gave.
    pub fn path(&self, given: impl AsRef<Path>) -> PathBuf {
        self.folder.join(given)
    }

    /// The same, without the parts that are `.`.
    pub fn absolute(&self, given: impl AsRef<Path>) -> PathBuf {
        let path = self.path(given);
        std::path::absolute(&path).unwrap_or(path)
    }

    /// A path that was found in the folder `given`, as the caller would have written it.
    pub fn as_given(&self, given: &Path, found: &Path) -> PathBuf {
        match found.strip_prefix(self.path(given)) {
            Ok(rest) if rest.as_os_str().is_empty() => given.to_owned(),
            Ok(rest) => given.join(rest),
            Err(_) => found.to_owned(),
        }
    }

    /// Windows ignores the case of a name.
    pub fn variable(&self, name: &str) -> Option<&OsStr> {
        let in_any_case =
            || cfg!(windows).then(|| self.variables.iter().find(|(it, _)| it.eq_ignore_ascii_case(name)))?;
        self.variables.get(OsStr::new(name)).or_else(|| Some(in_any_case()?.1)).map(OsString::as_os_str)
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.retain(|it, _| !(cfg!(windows) && it.eq_ignore_ascii_case(name)));
        self.variables.insert(name.into(), value.into());
    }

    /// A variable as text, with what is not Unicode replaced.
    pub fn text(&self, name: &str) -> Option<String> {
        self.variable(name).map(|value| value.to_string_lossy().into_owned())
    }

    /// Where no variable names one, the account's own.
    pub fn home(&self) -> Option<PathBuf> {
        let named = self.variable(if cfg!(windows) { "USERPROFILE" } else { "HOME" });
        named.filter(|home| !home.is_empty()).map(PathBuf::from).or_else(std::env::home_dir)
    }

    /// A child that starts in the caller's folder, with the caller's variables and no others.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.variables);
        if !self.folder.as_os_str().is_empty() {
            command.current_dir(&self.folder);
        }
        command
    }

    pub fn progress(&self, text: &str) -> Progress<'_> {
        Progress::start(&*self.listener, text)
    }
}
