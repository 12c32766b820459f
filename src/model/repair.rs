//! What `fix` found, proved and did.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Action;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Repair {
    /// Whether `changes` got past the failure in a trial.
    pub proven: bool,
    /// Whether they were made.
    pub applied: bool,
    /// The interpreter to use afterwards.
    pub python: Option<String>,
    /// How many times the command or the imports were run in a trial environment.
    pub trials: u32,
    pub changes: Vec<Change>,
    /// What makes `changes`, to be typed into the user's shell, one command a line.
    pub command: Option<String>,
    /// All that `command` does, in order.
    pub actions: Vec<Action>,
    /// How it ended, in a sentence.
    pub summary: String,
    /// What was run, and how far it came.
    pub proof: Option<String>,
    /// What else the user should know, such as a pin of theirs that moves.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    pub package: String,
    /// Null if it is added.
    pub from: Option<String>,
    /// Null if it is removed. For a package that comes from an address, `@` and the address.
    pub to: Option<String>,
}

impl Change {
    /// The requirement that means the new release.
    pub fn pin(&self) -> Option<String> {
        let to = self.to.as_ref()?;
        Some(format!("{}{}{to}", self.package, if to.starts_with('@') { " " } else { "==" }))
    }
}
