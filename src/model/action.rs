//! What a fix does, as data. `resolve::command` writes it out for an installer and a shell.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "action", rename_all = "kebab-case")]
pub enum Action {
    /// Install into the chosen Python's environment.
    Install(Install),
    /// Remove these distributions from it.
    Uninstall { packages: Vec<String> },
    /// Set an environment variable.
    SetVariable { name: String, value: String },
    /// Remove an environment variable.
    UnsetVariable { name: String },
    /// Put these folders first among those in which shared libraries are looked for.
    AddLibraryPath { folders: Vec<String> },
    /// Write `new` in place of `old`. It has no part in `command`.
    Edit {
        #[serde(flatten)]
        span: Span,
        new: String,
    },
    /// Any other lines for the user's shell. They may hold a placeholder for the user to fill in.
    Run { command: String },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Install {
    /// As pip takes them, or as conda does if `conda` is set.
    pub requirements: Vec<String>,
    /// The index to use in place of the usual one.
    pub index: Option<String>,
    pub upgrade: bool,
    pub reinstall: bool,
    pub no_deps: bool,
    pub no_build_isolation: bool,
    pub no_cache: bool,
    /// Whether conda installed what is to be moved, and so must move it.
    pub conda: bool,
    /// The distributions that must come as wheels, since building them would take a compiler.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub only_binary: Vec<String>,
}

/// A range of a text file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Span {
    pub file: String,
    /// Where it starts, counted from 1.
    pub line: u64,
    /// In characters, counted from 1.
    pub column: u64,
    /// The text that it covers.
    pub old: String,
}
