//! Orders findings, cause before consequence, and folds the consequences in.

mod entry;
mod fold;
mod order;

use super::judged::Judged;
use crate::model::Finding;

/// `word` writes a finding out. That costs time, so it is called only for those that are kept.
pub(super) fn rank(judged: Vec<Judged>, word: impl Fn(&Judged) -> Finding) -> Vec<Finding> {
    let mut entries = fold::one_for_each_incident(judged);
    order::sort(&mut entries);
    let mut entries = fold::without_repeats(entries);
    order::promote_lead_in(&mut entries);
    fold::explained(&mut entries);
    fold::consequences(&mut entries);
    fold::drop_asides(&mut entries);
    entries.into_iter().map(|entry| entry.into_finding(&word)).collect()
}
