//! Orders findings, cause before consequence, and folds the consequences in.

mod entry;
mod fold;
mod order;

use super::judged::Judged;
use super::trace::Trace;
use crate::model::Finding;
use crate::model::why::Outcome;

/// `word` writes a finding out. That costs time, so it is called only for those that are kept.
pub(super) fn rank(judged: Vec<Judged>, trace: &mut Trace, word: impl Fn(&Judged) -> Finding) -> Vec<Finding> {
    let mut entries = fold::one_for_each_incident(judged, trace);
    let by_clock = order::sort(&mut entries);
    let mut entries = fold::without_repeats(entries);
    order::note_lead(&mut entries, by_clock);
    order::promote_lead_in(&mut entries);
    fold::explained(&mut entries, trace);
    fold::consequences(&mut entries, trace);
    fold::drop_asides(&mut entries, trace);
    for (at, entry) in entries.iter().enumerate() {
        match at {
            0 => entry.note(trace, Outcome::Leads, || entry.lead.clone().unwrap_or_else(|| entry.standing().into())),
            _ => entry.note(trace, Outcome::Shown, || entry.standing().into()),
        }
    }
    entries.into_iter().map(|entry| entry.into_finding(&word)).collect()
}
