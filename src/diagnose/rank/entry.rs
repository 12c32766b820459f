//! A finding in the making, with what has been folded into it.

use crate::diagnose::judged::Judged;
use crate::diagnose::trace::Trace;
use crate::model::why::Outcome;
use crate::model::{Aftermath, Evidence, Finding, Force, Location, Moment, Seen, Severity};
use crate::rules::Role;

/// How many lines before a failure another can be, and still be taken for what led up to it.
const LEAD_IN_LINES: u64 = 20;
const MOST_EVIDENCE: usize = 5;

pub struct Entry<'a> {
    pub judged: Judged<'a>,
    pub aftermath: Aftermath,
    pub evidence: Vec<Evidence>,
    /// The decisive lines of the folded entries.
    pub companions: Vec<Evidence>,
    /// The line of the first folded symptom.
    symptom: Option<Evidence>,
    pub location: Option<Location>,
    /// Why it was put first, if it was.
    pub lead: Option<String>,
}

impl<'a> Entry<'a> {
    pub fn new(mut judged: Judged<'a>) -> Self {
        let observation = judged.observation;
        // Other rules that fire on the same error in a log are other views of it, not its consequences.
        judged.folded.retain(|_| observation.moment.is_none());
        let (evidence, location) = (observation.evidence.clone(), observation.location.clone());
        Self {
            judged,
            aftermath: observation.aftermath,
            evidence,
            companions: Vec::new(),
            symptom: None,
            location,
            lead: None,
        }
    }

    pub fn moment(&self) -> Option<Moment> {
        self.judged.observation.moment
    }

    pub fn force(&self) -> Force {
        self.moment().map_or(Force::Fatal, |moment| moment.force)
    }

    pub fn role(&self) -> Option<Role> {
        self.judged.rule().map(|rule| rule.role)
    }

    pub fn is_symptom(&self) -> bool {
        self.role() == Some(Role::Symptom) || (self.role().is_none() && self.force() == Force::Ending)
    }

    pub fn severity(&self) -> Severity {
        if self.aftermath == Aftermath::Current && !self.is_guess() {
            self.judged.severity()
        } else {
            self.judged.severity().min(Severity::Warning)
        }
    }

    pub fn is_failure(&self) -> bool {
        self.severity() == Severity::Error
    }

    pub fn is_exception(&self) -> bool {
        matches!(&self.judged.observation.seen, Seen::Exception(it) if it.r#type.is_some())
    }

    pub fn is_line(&self) -> bool {
        matches!(self.judged.observation.seen, Seen::Line(_))
    }

    /// Whether it is only a line that sounds alarming, and no rule knows it.
    pub fn is_guess(&self) -> bool {
        self.role().is_none() && self.force() == Force::Mention
    }

    pub fn explains(&self, other: &Self) -> bool {
        self.judged.rule().zip(other.judged.rule()).is_some_and(|(rule, other)| rule.explains(other))
    }

    /// Whether no ordinary work came between the two.
    pub fn is_beside(&self, other: &Self) -> bool {
        self.moment()
            .zip(other.moment())
            .is_some_and(|(one, other)| (one.log, one.episode) == (other.log, other.episode))
    }

    pub fn leads_up_to(&self, other: &Self) -> bool {
        let gap =
            self.moment().zip(other.moment()).and_then(|(one, other)| other.first_line.checked_sub(one.last_line));
        self.is_beside(other) && gap.is_some_and(|gap| gap <= LEAD_IN_LINES) && self.aftermath != Aftermath::Superseded
    }

    pub fn rank(&self) -> Option<u32> {
        self.evidence.first()?.rank
    }

    /// What a reason calls it.
    pub fn name(&self) -> String {
        match (self.judged.rule(), self.evidence.first()) {
            (Some(rule), _) => rule.id.clone(),
            (None, Some(Evidence { source, line: Some(line), .. })) => format!("the error at {source}:{line}"),
            (None, _) => "an error that no rule knows".to_owned(),
        }
    }

    /// How much it matters, and why.
    pub fn standing(&self) -> &'static str {
        match self.aftermath {
            Aftermath::Superseded => "it belongs to an earlier run",
            Aftermath::Handled => "the program went on after it",
            _ if self.is_guess() => "it only sounds alarming",
            _ if self.is_failure() => "it is a failure of its own",
            _ => "its rule does not call it an error",
        }
    }

    pub fn note(&self, trace: &mut Trace, outcome: Outcome, reason: impl FnOnce() -> String) {
        trace.note(self.judged.rule(), self.judged.observation, outcome, reason);
    }

    pub fn absorb(&mut self, other: Self) {
        // A native message has no frames, and the exception that it caused has. A peer's are an innocent's.
        let is_native = !self.is_exception() && self.force() != Force::Ending;
        let is_near = self.leads_up_to(&other) || self.evidence.first().is_some_and(|it| it.text.contains("Assert"));
        let is_same_process = is_native && is_near && (self.rank().is_none() || self.rank() == other.rank());
        let is_symptom = other.is_symptom();
        self.judged.folded.extend(other.judged.rule().map(|rule| rule.id.clone()));
        self.judged.folded.extend(other.judged.folded);
        if self.judged.observation.moment.is_some() {
            if is_symptom {
                self.symptom = self.symptom.take().or(other.evidence.into_iter().next());
            } else {
                self.companions.extend(other.evidence.into_iter().take(1).chain(other.companions));
            }
            self.location = self.location.take().or(other.location.filter(|_| is_same_process));
        }
    }

    pub fn into_finding(mut self, word: impl Fn(&Judged) -> Finding) -> Finding {
        let severity = self.severity();
        let mut finding = word(&self.judged);
        if self.moment().is_some() {
            let rest = self.evidence.split_off(self.evidence.len().min(2));
            let (nearest, others) = self.companions.split_at(self.companions.len().min(1));
            finding.evidence.clear();
            for evidence in self.evidence.iter().chain(nearest).chain(&rest).chain(others).chain(&self.symptom) {
                if finding.evidence.len() < MOST_EVIDENCE
                    && !finding.evidence.iter().any(|shown| is_like(shown, evidence))
                {
                    finding.evidence.push(evidence.clone());
                }
            }
        }
        let mut seen = Vec::from_iter(finding.rule.clone());
        finding.folded.retain(|id| {
            !seen.contains(id) && {
                seen.push(id.clone());
                true
            }
        });
        Finding { severity, location: self.location, ..finding }
    }
}

/// Whether the two say the same, but for numbers and for other text stuck to either end.
pub fn is_like(one: &Evidence, other: &Evidence) -> bool {
    let mut texts = [one, other]
        .map(|it| it.text.lines().take(2).flat_map(str::chars).filter(|c| c.is_alphabetic()).collect::<String>());
    texts.sort_by_key(String::len);
    let [short, long] = &texts;
    let margin = if short.len() > 80 { 12 } else { 0 };
    let core = &short[short.floor_char_boundary(margin)..short.floor_char_boundary(short.len() - margin)];
    short == long || (core.len() >= 16 && long.contains(core)) || one.text.contains(&other.text)
}
