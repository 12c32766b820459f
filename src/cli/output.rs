//! The file that `--output` names. It is never one of the inputs, and never left half written.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use same_file::Handle;

use super::session::{Stream, print};
use crate::read::data;
use crate::read::host::system::host_name;
use crate::read::manifests;
use crate::report;
use crate::system::{Caller, text};

/// As many as Linux follows.
const MOST_LINKS: usize = 40;
const LARGEST_REPORT: u64 = 64 << 20;

/// Its methods do nothing if there is no `--output`, or no regular file there yet.
#[derive(Default)]
pub struct Guard(Option<(PathBuf, Handle)>);

impl Guard {
    pub fn new(output: Option<&Path>) -> Self {
        Self(output.and_then(|path| Some((path.to_owned(), identity(path)?))))
    }

    /// If not, inputs need not even be listed for it.
    pub fn is_needed(&self) -> bool {
        self.0.is_some()
    }

    /// Refuses an output that is one of `inputs`, by whatever path or link.
    pub fn spare(&self, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
        let Some((path, output)) = &self.0 else { return Ok(()) };
        for input in inputs {
            let is_same = identity(input.as_ref()).as_ref() == Some(output);
            ensure!(!is_same, refusal(path, &format!("the input {}", input.as_ref().display())));
        }
        Ok(())
    }

    /// Imports, includes and tracebacks lead to files that no argument names, so these are spared by their kind.
    pub fn spare_unnamed(&self) -> Result<()> {
        let Some((path, output)) = &self.0 else { return Ok(()) };
        ensure!(Handle::stdin().ok().as_ref() != Some(output), refusal(path, "the file that is on standard input"));
        let is_known = |path: &Path| data::knows(path) || manifests::Kind::of(path).is_some();
        let whole = &std::path::absolute(path).unwrap_or_else(|_| path.clone());
        let is_input = !self.is_expendable() && (is_known(whole) || is_known(&target(whole)));
        ensure!(!is_input, refusal(path, "code, data, a model or requirements"));
        Ok(())
    }

    /// `check` may read anything in a folder that it is given, so only an earlier report there is replaced.
    pub fn spare_folders(&self, paths: &[PathBuf]) -> Result<()> {
        self.spare(paths)?;
        if self.is_expendable() {
            return Ok(());
        }
        let walk = |folder| ignore::WalkBuilder::new(folder).standard_filters(false).follow_links(true).build();
        self.spare(paths.iter().filter(|path| path.is_dir()).flat_map(walk).flatten().map(ignore::DirEntry::into_path))
    }

    /// Spares what a command may read: each of its words that names a file, also in `--x=FILE` or `sh -c '…'`.
    pub fn spare_words(&self, command: &[OsString]) -> Result<()> {
        self.spare(command)?;
        if self.is_expendable() {
            return Ok(());
        }
        self.spare(
            command
                .iter()
                .filter_map(|word| word.to_str())
                .flat_map(|word| word.split([' ', '=', '<', ';', '"', '\''])),
        )
    }

    /// Whether writing there loses nothing but an earlier report.
    fn is_expendable(&self) -> bool {
        let Some((path, output)) = &self.0 else { return true };
        own_stream(output).is_some()
            || text::read(path, LARGEST_REPORT).is_ok_and(|text| text.trim().is_empty() || report::is_report(&text))
    }
}

fn refusal(output: &Path, what: &str) -> String {
    format!("--output {} would replace {what}; give the report another name", output.display())
}

/// None for a device or a pipe, which holds nothing to lose, and which opening could wait on.
fn identity(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok())?
}

fn own_stream(file: &Handle) -> Option<Stream> {
    let streams = [(Handle::stdout(), Stream::Output), (Handle::stderr(), Stream::Error)];
    streams.into_iter().find(|(handle, _)| handle.as_ref().ok() == Some(file)).map(|(_, stream)| stream)
}

pub fn with_host_name(pattern: PathBuf, caller: &Caller) -> PathBuf {
    let Some(text) = pattern.to_str().filter(|text| text.contains("{host}")) else { return pattern };
    text.replace("{host}", &host_name(caller).unwrap_or("unknown".to_owned()).replace(['/', '\\'], "_")).into()
}

pub fn write(path: &Path, text: &str) -> Result<()> {
    // What a shell has already sent to that file stays.
    if let Some(stream) = identity(path).as_ref().and_then(own_stream) {
        return print(text, stream);
    }
    let is_descriptor = path.starts_with("/dev/fd") || path.starts_with("/proc");
    let is_device = cfg!(windows) && File::open(path).is_ok_and(|file| !file.metadata().is_ok_and(|it| it.is_file()));
    let written = if is_descriptor || is_device || (path.exists() && !path.is_file()) {
        File::options().append(true).open(path).and_then(|mut file| file.write_all(text.as_bytes()))
    } else {
        replace(&target(path), text)
    };
    written.with_context(|| format!("cannot write {}", path.display()))
}

/// Where a link leads, even if nothing is there yet.
fn target(path: &Path) -> PathBuf {
    let follow = |path: &PathBuf| Some(path.with_file_name(fs::read_link(path).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MOST_LINKS).last().unwrap_or_default()
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    // Renaming would get past a file's own protection.
    let old = match File::options().write(true).open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        opened => Some(opened?.metadata()?),
    };
    let swap = || {
        let mut new = tempfile::Builder::new().prefix(".mldoctor").make_in(folder, |path| File::create_new(path))?;
        if let Some(old) = &old {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                // Only root may give a file away, but a member may keep its group.
                let _ = fchown(new.as_file(), None, Some(old.gid()));
                let _ = fchown(new.as_file(), Some(old.uid()), None);
            }
            new.as_file().set_permissions(old.permissions())?;
        }
        new.as_file_mut().write_all(text.as_bytes())?;
        new.as_file().sync_all()?;
        new.persist(path).map(drop).map_err(|failure| failure.error)
    };
    // A file that is mounted into a container, or lies in a folder that is not ours, can only be written in place.
    let is_fixed = [ErrorKind::PermissionDenied, ErrorKind::ReadOnlyFilesystem, ErrorKind::ResourceBusy];
    swap().or_else(|error: io::Error| if is_fixed.contains(&error.kind()) { fs::write(path, text) } else { Err(error) })
}
