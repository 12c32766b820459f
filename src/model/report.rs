//! The envelope that every command fills. Its fields may be added to, never renamed or removed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::diff::Diff;
use super::plan::Plan;
use super::repair::Repair;
use super::why::Candidate;
use super::{Facts, Finding, Severity};

pub const SCHEMA: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    pub schema: u32,
    /// The release of mldoctor that wrote the report.
    pub version: String,
    pub command: String,
    pub verdict: Verdict,
    /// The root cause comes first.
    #[serde(default)]
    pub findings: Vec<Finding>,
    #[serde(default)]
    pub checked: Vec<Checked>,
    #[serde(default)]
    pub skipped: Vec<Skipped>,
    #[serde(default)]
    pub facts: Facts,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plan: Option<Plan>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<Diff>,
    /// From `fix`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repair: Option<Repair>,
    /// From `explain --why`: all that matched. The findings come first, in their order.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub why: Option<Vec<Candidate>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// What was checked is in order.
    Ok,
    /// No failure was recognised, or some input could not be read. That is not a pass.
    Unknown,
    Warning,
    Error,
}

/// An input that was examined, and what it turned out to be.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Checked {
    pub what: String,
    pub summary: String,
}

/// Something that was not examined.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Skipped {
    pub what: String,
    pub why: String,
}

impl Skipped {
    /// The `what` of an input that could not be read.
    pub const UNREADABLE: &str = "unreadable input";

    pub fn new(what: impl Into<String>, why: impl Into<String>) -> Self {
        Self { what: what.into(), why: why.into() }
    }
}

impl Report {
    /// `otherwise` is the verdict when there is neither an error nor a warning.
    pub fn new(command: &str, findings: Vec<Finding>, facts: Facts, otherwise: Verdict) -> Self {
        let verdict = match findings.iter().map(|finding| finding.severity).max() {
            Some(Severity::Error) => Verdict::Error,
            Some(Severity::Warning) => Verdict::Warning,
            Some(Severity::Info) | None => otherwise,
        };
        Self {
            schema: SCHEMA,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            command: command.to_owned(),
            verdict,
            findings,
            checked: Vec::new(),
            skipped: Vec::new(),
            facts,
            plan: None,
            diff: None,
            repair: None,
            why: None,
        }
    }

    /// Why each input that could not be read could not.
    pub fn unreadable(&self) -> impl Iterator<Item = &str> {
        self.skipped.iter().filter(|it| it.what == Skipped::UNREADABLE).map(|it| it.why.as_str())
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }
}
