//! A rule after parsing. `build.rs` compiles this file too.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::model::{Confidence, FixKind, Severity};

/// Built-in rules point into the binary, since copying their texts would double the time of a run.
type Text = &'static str;

/// One cause, with its explanation and its fixes. Texts are templates.
#[derive(Debug, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub struct Rule {
    pub id: String,
    pub aliases: Vec<Text>,
    pub title: Text,
    pub cause: Text,
    pub role: Role,
    pub explains: Vec<Text>,
    pub sources: Vec<Text>,
    pub proven: bool,
    pub triggers: Vec<Trigger>,
    pub fixes: Vec<FixTemplate>,
    pub file: Text,
    pub line: u32,
}

impl Rule {
    pub fn answers_to(&self, id: &str) -> bool {
        self.id == id || self.aliases.contains(&id)
    }

    pub fn explains(&self, other: &Self) -> bool {
        self.explains.iter().any(|id| other.answers_to(id))
    }

    /// The folder of `rules/` that holds a built-in rule.
    pub fn folder(&self) -> Option<&str> {
        Some(self.file.strip_prefix("rules/")?.split_once('/')?.0)
    }

    pub fn error(&self, line: u32, reason: impl fmt::Display) -> RuleError {
        RuleError { file: self.file.to_owned(), line, reason: format!("rule `{}`: {reason}", self.id) }
    }
}

/// Ordered from the most to the least telling.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    #[default]
    Cause,
    /// Speaks for a family of causes when no rule knows the particular one.
    General,
    /// Only shows that something else failed.
    Symptom,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub struct Trigger {
    /// Kinds of observation.
    pub on: Vec<Text>,
    pub types: Vec<Text>,
    pub patterns: Vec<Pattern>,
    /// Names and their expressions, in the order of evaluation.
    pub lets: Vec<(Text, Text)>,
    pub when: Option<Text>,
    pub severity: Severity,
    pub confidence: Confidence,
    pub title: Option<Text>,
    pub cause: Option<Text>,
    pub line: u32,
}

/// A regular expression over one field of an observation.
#[derive(Debug, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub struct Pattern {
    pub field: Text,
    pub regex: Text,
    pub negated: bool,
    /// In lower case. Any match holds one of them; empty if that cannot be said of any.
    pub literals: Vec<Text>,
    /// How many characters of any match are fixed.
    pub weight: u32,
    pub captures: Vec<Text>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub struct FixTemplate {
    pub kind: FixKind,
    pub text: Text,
    pub command: Option<Text>,
    pub code: Option<Text>,
    pub edit: Option<Text>,
    pub when: Option<Text>,
    pub line: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Example {
    pub rule: String,
    pub fires: bool,
    pub input: ExampleInput,
    /// A TOML table of plain values.
    pub facts: String,
    pub says: Vec<String>,
    pub file: String,
    pub line: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ExampleInput {
    Log(String),
    /// `fields` is a TOML table.
    Observation {
        kind: String,
        fields: String,
    },
}

#[derive(Debug)]
pub struct RuleError {
    pub file: String,
    pub line: u32,
    pub reason: String,
}

impl fmt::Display for RuleError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}: {}", self.file, self.line, self.reason)
    }
}

impl std::error::Error for RuleError {}
