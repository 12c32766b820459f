//! What became of each rule that matched, for `explain --why`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Evidence;

/// A rule that matched, or an error that no rule knows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Candidate {
    /// The rule's id, or null for an error that no rule knows.
    pub rule: Option<String>,
    pub outcome: Outcome,
    /// For people. Its wording may change.
    pub reason: String,
    /// The first line that it was seen in.
    pub evidence: Option<Evidence>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// It is the first finding.
    Leads,
    /// It is a later finding.
    Shown,
    /// It is left out by `ignore`.
    Ignored,
    /// It is part of another finding's story.
    Folded,
    /// Something else speaks for the same error.
    Outranked,
    /// It would only distract.
    Dropped,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Leads => "leads",
            Self::Shown => "shown",
            Self::Ignored => "ignored",
            Self::Folded => "folded",
            Self::Outranked => "outranked",
            Self::Dropped => "dropped",
        }
    }
}
