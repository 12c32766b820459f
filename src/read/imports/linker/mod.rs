//! Replays each system's dynamic loader on the files, without loading any.

mod dyld;
#[cfg(test)]
mod fixtures;
mod ld_so;
mod mach_o;
pub mod markers;
mod pe;
#[cfg(test)]
mod tests;
mod windows;

use std::fs::File;
use std::path::{Path, PathBuf};

use object::ReadCache;

use crate::model::facts::Os;
pub use crate::model::words::LibraryVia as Via;
use crate::system::Caller;
use crate::system::elf::{self, Damage};
use crate::system::large_file::LargeFile;
pub use crate::system::path::tidy;
pub use crate::system::search::file_name;

/// Real chains of libraries are a dozen long.
const MOST_LIBRARIES: usize = 4096;

/// One process's loader. It remembers what is loaded, since that decides later searches.
pub trait Loader {
    /// Gives the files that this adds to the process and that call Python's C API. A failure adds nothing.
    fn load(&mut self, file: &Path) -> Result<Vec<PathBuf>, Fault>;

    /// Makes a library the one that its name stands for, as loading it by its path would.
    fn preload(&mut self, _file: &Path) {}

    /// What may go wrong later in the libraries that did load.
    fn take_risks(&mut self) -> Vec<Fault> {
        Vec::new()
    }

    fn count(&self) -> usize;
}

/// What a loader needs to know of the process.
#[derive(Clone, Copy)]
pub struct Process<'a> {
    pub executable: &'a Path,
    pub prefix: &'a Path,
    pub base_prefix: &'a Path,
    pub os_version: Option<&'a str>,
    pub caller: &'a Caller,
    /// The installed files of this name. A package may load one by its path, where no search would find it.
    pub shipped: &'a dyn Fn(&str) -> Vec<PathBuf>,
}

impl Process<'_> {
    fn folders_in(&self, variable: &str, separators: &[char]) -> Vec<PathBuf> {
        let value = self.caller.text(variable).filter(|value| !value.is_empty());
        value.iter().flat_map(|value| value.split(separators)).map(|folder| self.caller.path(folder)).collect()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    /// The file that is at fault, or that needs what is not there.
    pub file: PathBuf,
    pub trouble: Trouble,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Trouble {
    Truncated {
        size: u64,
        needs: u64,
    },
    /// With the reason.
    Unreadable(String),
    Architecture {
        built_for: String,
        wanted: String,
    },
    NewerOs {
        needs: String,
    },
    Missing {
        library: String,
    },
    /// `symbol` is the first of `count`; none if a whole version is missing.
    Undefined {
        symbol: Option<String>,
        version: Option<String>,
        count: usize,
        winner: Option<Box<Winner>>,
    },
    OldRuntime {
        runtime: PathBuf,
        version: String,
    },
    SecondOpenMp {
        other: PathBuf,
    },
}

/// The copy of a library that the search ends at.
#[derive(Clone, Debug, PartialEq)]
pub struct Winner {
    pub path: PathBuf,
    pub via: Via,
    /// A copy that would have done, and lost.
    pub loser: Option<PathBuf>,
    /// Whether it won only because an earlier import had loaded it.
    pub by_order: bool,
}

impl From<Damage> for Trouble {
    fn from(damage: Damage) -> Self {
        match damage {
            Damage::Truncated { size, needs } => Self::Truncated { size, needs },
            Damage::Unreadable(why) => Self::unreadable(why),
        }
    }
}

impl Trouble {
    fn at(self, file: &Path) -> Fault {
        Fault { file: tidy(file), trouble: self }
    }

    fn unreadable(why: impl ToString) -> Self {
        Self::Unreadable(why.to_string())
    }

    fn unless_within(size: u64, needs: u64) -> Result<(), Self> {
        if needs > size { Err(Self::Truncated { size, needs }) } else { Ok(()) }
    }
}

/// None where the loader is not one of those that are replayed, as on musl.
pub fn loader<'a>(os: Os, process: Process<'a>) -> Option<Box<dyn Loader + 'a>> {
    Some(match os {
        Os::Linux => Box::new(ld_so::LdSo::start(process)?),
        Os::Windows => Box::new(windows::Windows::start(process)),
        Os::Macos => Box::new(dyld::Dyld::start(process)),
    })
}

/// Whether a library ends before its headers say that it does.
pub fn truncation(file: &Path) -> Option<Trouble> {
    let (large, data) = (open(file).ok()?, &open_for_parsing(file).ok()?);
    let troubles = [
        elf::machine(&large)
            .ok()
            .filter(|machine| !machine.contains(' '))
            .and_then(|_| elf::Elf::parse(large).err().map(Into::into)),
        pe::Pe::parse(data).err(),
        mach_o::slices(data).and_then(|it| it.iter().try_for_each(|it| it.parse(data).map(drop))).err(),
    ];
    troubles.into_iter().flatten().find(|trouble| matches!(trouble, Trouble::Truncated { .. }))
}

fn open(path: &Path) -> Result<LargeFile, Trouble> {
    let file = LargeFile::open(path).map_err(Trouble::unreadable)?;
    if file.size() == 0 { Err(Trouble::unreadable("the file is empty")) } else { Ok(file) }
}

fn open_for_parsing(path: &Path) -> Result<ReadCache<File>, Trouble> {
    open(path)?.for_parsing().map_err(Trouble::unreadable)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new(""))
}

fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
