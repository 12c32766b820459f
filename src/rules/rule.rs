//! A rule after parsing. `build.rs` compiles this file too.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::model::{Confidence, FixKind, Severity};

/// Built-in rules point into the binary, since copying their texts would double the time of a run.
/// A team's point into their catalogue.
type Text<'a> = &'a str;

/// One cause, with its explanation and its fixes. Texts are templates.
#[derive(Debug, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct Rule<'a> {
    pub id: String,
    pub aliases: Vec<Text<'a>>,
    pub title: Text<'a>,
    pub cause: Text<'a>,
    pub role: Role,
    pub explains: Vec<Text<'a>>,
    pub sources: Vec<Text<'a>>,
    pub proven: bool,
    pub triggers: Vec<Trigger<'a>>,
    pub fixes: Vec<FixTemplate<'a>>,
    pub file: Text<'a>,
    pub line: u32,
}

impl Rule<'_> {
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
#[serde(bound(deserialize = "'de: 'a"))]
pub struct Trigger<'a> {
    /// Kinds of observation.
    pub on: Vec<Text<'a>>,
    pub types: Vec<Text<'a>>,
    pub patterns: Vec<Pattern<'a>>,
    /// Names and their expressions, in the order of evaluation.
    pub lets: Vec<(Text<'a>, Text<'a>)>,
    pub when: Option<Text<'a>>,
    pub severity: Severity,
    pub confidence: Confidence,
    pub title: Option<Text<'a>>,
    pub cause: Option<Text<'a>>,
    pub line: u32,
}

/// A regular expression over one field of an observation.
#[derive(Debug, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct Pattern<'a> {
    pub field: Text<'a>,
    pub regex: Text<'a>,
    pub negated: bool,
    /// In lower case. Any match holds one of them; empty if that cannot be said of any.
    pub literals: Vec<Text<'a>>,
    /// How many characters of any match are fixed.
    pub weight: u32,
    pub captures: Vec<Text<'a>>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct FixTemplate<'a> {
    pub kind: FixKind,
    pub text: Text<'a>,
    pub command: Option<Text<'a>>,
    pub code: Option<Text<'a>>,
    pub edit: Option<Text<'a>>,
    pub when: Option<Text<'a>>,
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
