//! Makes one entry of those that tell one story, and drops those that only distract.

use std::collections::HashMap;

use super::entry::{Entry, is_like};
use crate::diagnose::judged::Judged;
use crate::diagnose::trace::Trace;
use crate::model::why::Outcome;
use crate::model::{Aftermath, Force, Severity};
use crate::rules::Role;

/// How many findings a log may give besides those that rules call errors.
const MOST_ASIDES: usize = 3;

/// One way to see an incident. The most telling comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum View {
    Known(Role),
    Unknown,
    /// A rule that only warns, where the program died.
    TooMild(Role),
    /// An exception that passes on another.
    Wrapper,
}

impl View {
    fn of(entry: &Entry) -> Self {
        let is_too_mild = entry.judged.severity() < Severity::Error && entry.force() == Force::Fatal;
        match entry.role() {
            None => Self::Unknown,
            Some(Role::Symptom) if !entry.is_line() => Self::Wrapper,
            Some(role) if is_too_mild && role != Role::Symptom => Self::TooMild(role),
            Some(role) => Self::Known(role),
        }
    }
}

/// A chain of exceptions, or a line seen in several ways, is one thing: its most telling view speaks for it.
pub fn one_for_each_incident<'a>(judged: Vec<Judged<'a>>, trace: &mut Trace) -> Vec<Entry<'a>> {
    let mut entries: Vec<Entry> = Vec::new();
    for mut entry in judged.into_iter().map(Entry::new) {
        let incident = |entry: &Entry| entry.moment().map(|moment| (moment.log, moment.incident));
        let Some(best) =
            entries.last_mut().filter(|last| incident(last).is_some() && incident(last) == incident(&entry))
        else {
            entries.push(entry);
            continue;
        };
        let is_same_line = entry.evidence.first() == best.evidence.first();
        let is_better = (is_same_line && best.role().is_none()) || View::of(&entry) < View::of(best);
        if entry.explains(best) || (is_better && !best.explains(&entry)) {
            std::mem::swap(best, &mut entry);
        }
        // Every line is also seen without a rule, which is not worth telling.
        if entry.judged.rule().is_some_and(|rule| best.judged.rule().is_none_or(|other| other.id != rule.id)) {
            let outcome = if is_same_line { Outcome::Outranked } else { Outcome::Folded };
            entry.note(trace, outcome, || match is_same_line {
                _ if best.explains(&entry) => format!("{} explains it", best.name()),
                true => format!("{} speaks for the same line", best.name()),
                false => format!("{} is the more telling part of the same error", best.name()),
            });
        }
        best.judged.folded.extend(entry.judged.rule().filter(|_| !is_same_line).map(|rule| rule.id.clone()));
    }
    entries
}

/// The same error on many ranks, or many times, is one finding with a count.
pub fn without_repeats(entries: Vec<Entry>) -> Vec<Entry> {
    let mut kept: Vec<Entry> = Vec::new();
    let mut places = HashMap::new();
    for entry in entries {
        let headline = || {
            entry.judged.observation.headline.iter().flat_map(|text| text.split(|c: char| c.is_ascii_digit())).collect()
        };
        let key = entry.moment().map(|_| entry.judged.rule().map_or_else(headline, |rule| rule.id.clone()));
        let at = key.map_or(kept.len(), |key| *places.entry(key).or_insert(kept.len()));
        let Some(first) = kept.get_mut(at) else {
            kept.push(entry);
            continue;
        };
        if entry.aftermath != first.aftermath {
            continue;
        }
        let is_echo = entry.force() != first.force();
        first.location = first.location.take().or(entry.location);

        match (first.evidence.first_mut(), entry.evidence.into_iter().next()) {
            (Some(shown), Some(more)) if is_like(shown, &more) => shown.count += if is_echo { 0 } else { more.count },
            (_, more) => first.companions.extend(more.filter(|_| first.companions.len() < 2 && !is_echo)),
        }
    }
    kept
}

/// Folds each entry into the first that `explains` it. That one takes its place if it was ahead.
pub fn explained(entries: &mut Vec<Entry>, trace: &mut Trace) {
    let explainers = |entries: &[Entry]| -> Vec<usize> {
        (0..entries.len())
            .filter(|&at| entries[at].judged.rule().is_some_and(|rule| !rule.explains.is_empty()))
            .collect()
    };
    let mut candidates = explainers(entries);
    for at in (0..entries.len()).rev() {
        let can_explain = |&by: &usize| {
            by != at && entries[by].explains(&entries[at]) && entries[by].severity() >= entries[at].severity()
        };
        let Some(by) = candidates.iter().copied().find(can_explain) else { continue };
        if by > at {
            entries.swap(at, by);
            entries[at].lead = Some(format!("its rule explains {}, which would have led", entries[by].name()));
        }
        let explained = entries.remove(at.max(by));
        explained.note(trace, Outcome::Folded, || format!("{} explains it", entries[at.min(by)].name()));
        entries[at.min(by)].absorb(explained);
        candidates = explainers(entries);
    }
}

/// Symptoms, and the unknown errors around the leading failure, are part of its story.
pub fn consequences(entries: &mut Vec<Entry>, trace: &mut Trace) {
    if entries.is_empty() {
        return;
    }
    let mut first = entries.remove(0);
    let is_part = |other: &mut Entry| match other.moment() {
        None => other.role() == Some(Role::Symptom) && !first.is_symptom(),
        Some(_) if other.is_symptom() => {
            (other.aftermath == Aftermath::Superseded) == (first.aftermath == Aftermath::Superseded)
        }
        Some(moment) => {
            let is_elsewhere = other.rank() != first.rank();
            let is_own_story =
                moment.force == Force::Fatal && other.location.is_some() && first.location.is_some() && is_elsewhere;
            other.role() != Some(Role::Cause)
                && other.is_beside(&first)
                && !is_own_story
                && (other.aftermath == first.aftermath && moment.force != Force::Mention
                    || other.leads_up_to(&first)
                    || first.leads_up_to(other))
                && (other.role().is_none() || other.is_failure())
        }
    };
    let mut parts: Vec<_> = entries.extract_if(.., is_part).collect();
    let start = first.moment().map_or(0, |moment| moment.last_line);
    parts.sort_by_key(|part| {
        (
            part.force() == Force::Mention,
            part.is_symptom() && part.location.is_none(),
            part.force() != Force::Fatal,
            part.moment().map(|at| at.last_line.abs_diff(start)),
        )
    });
    let is_unsure = first.force() != Force::Fatal && first.role().is_none();
    for mut part in parts {
        part.note(trace, Outcome::Folded, || match part.is_symptom() {
            true => format!("it is a symptom of {}", first.name()),
            false => format!("it names no cause, and stands beside {}", first.name()),
        });
        let is_exit_notice = part.force() == Force::Ending && part.role().is_none() && first.location.is_some();
        if is_exit_notice || (part.is_guess() && !is_unsure && !first.is_symptom()) {
            part.evidence.clear();
        }

        first.absorb(part);
    }
    entries.insert(0, first);
}

/// Beside a failure, earlier runs and guesses only distract. A long log's lesser findings are few, too.
pub fn drop_asides(entries: &mut Vec<Entry>, trace: &mut Trace) {
    let has_failure = entries.first().is_some_and(Entry::is_failure);
    let mut asides = 0;
    let mut is_first = true;
    entries.retain(|entry| {
        if std::mem::take(&mut is_first) || entry.moment().is_none() || (entry.is_failure() && entry.role().is_some()) {
            return true;
        }
        let is_past = !entry.is_failure()
            && (entry.role().is_none() || entry.is_symptom() || entry.severity() == Severity::Info)
            && has_failure;
        if entry.is_guess() || is_past || entry.aftermath == Aftermath::Superseded {
            entry.note(trace, Outcome::Dropped, || entry.standing().into());
            return false;
        }
        asides += 1;
        if asides > MOST_ASIDES {
            entry.note(trace, Outcome::Dropped, || format!("only {MOST_ASIDES} lesser findings are shown"));
        }
        asides <= MOST_ASIDES
    });
}
