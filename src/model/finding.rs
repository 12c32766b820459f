//! A judged problem, as reports show it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Action, Confidence, FixKind, Severity};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// The rule's id, or null for a failure that no rule knows.
    pub rule: Option<String>,
    pub severity: Severity,
    pub confidence: Confidence,
    pub title: String,
    pub cause: Option<String>,
    pub location: Option<Location>,
    /// The decisive line comes first.
    pub evidence: Vec<Evidence>,
    pub fixes: Vec<Fix>,
    /// Ids of the rules that describe this finding's consequences.
    pub folded: Vec<String>,
    pub links: Vec<String>,
}

/// A place in the user's own code or data.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Location {
    pub file: Option<String>,
    pub cell: Option<u32>,
    pub line: Option<u64>,
    pub function: Option<String>,
    /// The source text at that place.
    pub code: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    /// The file or probe that the text comes from.
    pub source: String,
    pub line: Option<u64>,
    pub rank: Option<u32>,
    pub text: String,
    /// How many times it was seen.
    pub count: u64,
}

impl Evidence {
    /// The most characters of `text` that a report holds.
    pub const LIMIT: usize = 1000;

    pub fn new(source: impl Into<String>, text: impl Into<String>) -> Self {
        Self { source: source.into(), line: None, rank: None, text: text.into(), count: 1 }
    }

    pub fn at_line(self, line: u64) -> Self {
        Self { line: Some(line), ..self }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Fix {
    pub kind: FixKind,
    pub text: String,
    /// To be typed into the user's shell, one command a line.
    pub command: Option<String>,
    pub code: Option<String>,
    /// All that `command` does, in order, and then any edit.
    #[serde(default)]
    pub actions: Vec<Action>,
}
