//! What matching hands to ranking.

use super::matcher::Match;
use crate::model::{Observation, Severity};
use crate::rules::Rule;

/// An observation with the rule that fired on it, if any did.
pub struct Judged<'a> {
    pub observation: &'a Observation,
    pub matched: Option<Match<'a>>,
    /// Ids of the rules folded into this one.
    pub folded: Vec<String>,
}

impl<'a> Judged<'a> {
    pub fn rule(&self) -> Option<&'a Rule<'a>> {
        self.matched.as_ref().map(|matched| matched.rule)
    }

    /// The severity before the observation's standing is weighed.
    pub fn severity(&self) -> Severity {
        self.matched.as_ref().map_or(Severity::Error, |matched| matched.severity())
    }
}
