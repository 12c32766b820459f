//! Judges observations and facts by the rules.

mod commands;
pub mod examples;
mod functions;
mod haystack;
mod investigate;
mod judged;
pub mod knowledge;
mod ledger;
mod matcher;
mod missing;
mod rank;
pub mod requirement;
mod scope;
mod shortlist;
mod trace;
mod wording;

use crate::model::why::Candidate;
use crate::model::{Confidence, Facts, Finding, Observation};
use crate::read::imports::knowledge::Knowledge;
use crate::rules::Catalogue;
use judged::Judged;
use matcher::Matcher;
use scope::Interpreter;
use trace::Trace;

pub use functions::function_names;
pub use investigate::investigate;

#[derive(Default)]
pub struct Diagnosis {
    /// The root cause comes first.
    pub findings: Vec<Finding>,
    /// Mistakes in rules that showed only in use, each with its file and line.
    pub defects: Vec<String>,
    /// What became of all that matched, if that was asked.
    pub why: Option<Vec<Candidate>>,
}

pub fn diagnose(catalogue: &Catalogue, facts: &Facts, observations: &[Observation]) -> Diagnosis {
    Judge::new(catalogue).diagnose(facts, observations)
}

/// The same, with the reasons for its choices.
pub fn with_reasons(catalogue: &Catalogue, facts: &Facts, observations: &[Observation]) -> Diagnosis {
    Judge { trace: Trace::on(), ..Judge::new(catalogue) }.diagnose(facts, observations)
}

/// Keeps compiled patterns from one diagnosis to the next.
struct Judge<'a> {
    catalogue: &'a Catalogue,
    matcher: Matcher<'a>,
    trace: Trace,
    knowledge: Option<Knowledge<'a>>,
}

impl<'a> Judge<'a> {
    fn new(catalogue: &'a Catalogue) -> Self {
        Self { catalogue, matcher: Matcher::new(catalogue), trace: Trace::default(), knowledge: None }
    }

    /// For a log that was written elsewhere.
    fn investigate(&mut self, observations: &mut [Observation], facts: &Facts) -> anyhow::Result<()> {
        let knowledge = self.knowledge.take().map_or_else(|| knowledge::of(self.catalogue), Ok)?;
        investigate(observations, self.knowledge.insert(knowledge), &self.catalogue.tables(), facts, None);
        Ok(())
    }

    fn diagnose(&mut self, facts: &Facts, observations: &[Observation]) -> Diagnosis {
        let interpreter = Interpreter::new(facts, self.catalogue.tables());
        let mut judged = Vec::new();
        for observation in observations {
            let winners = self.matcher.winners(observation, &interpreter, &mut self.trace);
            if winners.is_empty() && observation.headline.is_some() {
                judged.push(Judged { observation, matched: None, folded: Vec::new() });
            }
            judged.extend(winners.into_iter().map(|(it, folded)| Judged { observation, matched: Some(it), folded }));
        }
        let findings = rank::rank(judged, &mut self.trace, |judged| finding(judged, &interpreter));
        Diagnosis { findings, defects: interpreter.into_defects(), why: self.trace.take() }
    }
}

fn finding(judged: &Judged, interpreter: &Interpreter) -> Finding {
    let observation = judged.observation;
    let mut finding = Finding {
        rule: None,
        severity: judged.severity(),
        confidence: Confidence::Possible,
        title: observation.headline.clone().unwrap_or_default(),
        cause: None,
        location: observation.location.clone(),
        evidence: observation.evidence.clone(),
        fixes: Vec::new(),
        folded: judged.folded.clone(),
        links: Vec::new(),
    };
    if let Some(matched) = &judged.matched {
        wording::fill_in(&mut finding, observation, matched, interpreter);
    }
    finding
}
