//! Keeps the reason for each choice among rules, if somebody will ask for it.

use std::collections::HashSet;

use crate::model::Observation;
use crate::model::why::{Candidate, Outcome};
use crate::rules::Rule;

/// The default one keeps nothing, and costs nothing.
#[derive(Default)]
pub struct Trace(Option<Vec<Candidate>>);

impl Trace {
    pub fn on() -> Self {
        Self(Some(Vec::new()))
    }

    pub fn note(&mut self, rule: Option<&Rule>, seen: &Observation, outcome: Outcome, reason: impl FnOnce() -> String) {
        if let Some(candidates) = &mut self.0 {
            let (rule, evidence) = (rule.map(|rule| rule.id.clone()), seen.evidence.first().cloned());
            candidates.push(Candidate { rule, outcome, reason: reason(), evidence });
        }
    }

    /// A thousand ranks meet the same fate for the same reason, which is told once.
    pub fn take(&mut self) -> Option<Vec<Candidate>> {
        let (mut candidates, mut told) = (self.0.take()?, HashSet::new());
        candidates.sort_by_key(|it| it.outcome);
        candidates
            .retain(|it| it.outcome <= Outcome::Shown || told.insert((it.rule.clone(), it.outcome, it.reason.clone())));
        Some(candidates)
    }
}
