//! Moves the user's code to the installed releases, where a rename is mechanical.
//!
//! `listed` reads the table of checked renames, `renames` says what became of a name, `rewrite` and `from_import`
//! turn that into edits of a source, and `patch` places those in the file's own bytes. Nothing is written.

pub mod dotted;
mod from_import;
pub mod listed;
mod notebook;
pub mod patch;
pub mod project;
pub mod renames;
pub mod rewrite;
mod spelling;

use ruff_text_size::TextRange;

/// A range of a source, and what takes its place.
#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub range: TextRange,
    pub new: String,
}

/// A place that uses something that the installed release no longer has.
#[derive(Debug)]
pub struct Site {
    pub range: TextRange,
    pub dist: String,
    /// A dotted name, or a keyword with its `=`.
    pub old: String,
    /// None if the change is left to the user.
    pub new: Option<String>,
}
