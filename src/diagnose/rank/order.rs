//! Which entry comes first: the cause before its consequences.

use std::cmp::Reverse;

use super::entry::Entry;
use crate::model::{Aftermath, Force, Severity};
use crate::rules::Role;

/// What stopped the program comes before what it merely said, and symptoms come last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tier {
    Fatal,
    /// An error that a rule knows, or an exception.
    NamedError,
    KnownEnding,
    OtherError,
    KnownMention,
    Guess,
    KnownSymptom,
    UnknownEnding,
}

impl Tier {
    fn of(entry: &Entry) -> Self {
        let is_known = entry.role().is_some();
        match entry.force() {
            _ if entry.role() == Some(Role::Symptom) => Self::KnownSymptom,
            Force::Fatal => Self::Fatal,
            Force::Error if is_known || entry.is_exception() => Self::NamedError,
            Force::Error => Self::OtherError,
            Force::Ending if is_known => Self::KnownEnding,
            Force::Ending => Self::UnknownEnding,
            Force::Mention if is_known => Self::KnownMention,
            Force::Mention => Self::Guess,
        }
    }

    fn words(self) -> &'static str {
        match self {
            Self::Fatal => "an error that stops a program",
            Self::NamedError => "an exception or a known error",
            Self::KnownEnding => "a known notice that a process ended",
            Self::OtherError => "a line that reports an error",
            Self::KnownMention => "a known message",
            Self::Guess => "a line that sounds alarming",
            Self::KnownSymptom => "a symptom",
            Self::UnknownEnding => "a notice that a process ended",
        }
    }
}

/// Compared field by field; the least comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Precedence {
    severity: Reverse<Severity>,
    aftermath: Aftermath,
    tier: Tier,
    is_passing_mention: bool,
    place: Place,
}

#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    time: Option<u32>,
    log: u32,
    /// Of failures, the first is the cause. Of what the program got past, the last is nearest to mattering.
    past_episode: Option<Reverse<u32>>,
    line: u64,
}

impl Precedence {
    fn of(entry: &Entry, by_clock: bool) -> Self {
        let is_past = entry.aftermath != Aftermath::Current;
        let place = entry.moment().map(|moment| Place {
            time: moment.time.filter(|_| by_clock),
            log: moment.log,
            past_episode: (is_past && matches!(moment.force, Force::Fatal | Force::Error))
                .then_some(Reverse(moment.episode)),
            line: moment.last_line,
        });
        Self {
            severity: Reverse(entry.severity()),
            aftermath: if entry.is_failure() || place.is_none() { entry.aftermath } else { Aftermath::Handled },
            tier: Tier::of(entry),
            is_passing_mention: is_past && entry.force() == Force::Mention,
            place: place.unwrap_or_default(),
        }
    }
}

/// Tells whether the logs' clocks decide.
pub fn sort(entries: &mut [Entry]) -> bool {
    let has_clocks = entries
        .iter()
        .filter(|it| it.is_failure() && !it.is_symptom())
        .all(|it| it.moment().is_some_and(|at| at.time.is_some()));
    let has_logs = entries.iter().any(|it| it.moment().is_some_and(|at| at.log > 0));
    entries.sort_by_key(|entry| Precedence::of(entry, has_clocks && has_logs));
    has_clocks && has_logs
}

/// Words the first part of its precedence that puts the first entry ahead of the next.
pub fn note_lead(entries: &mut [Entry], by_clock: bool) {
    let Some((first, rest)) = entries.split_first_mut() else { return };
    let Some(next) = rest.first() else {
        first.lead = Some("nothing else competes with it".to_owned());
        return;
    };
    let (one, other, name) = (Precedence::of(first, by_clock), Precedence::of(next, by_clock), next.name());
    let (here, there) = (&one.place, &other.place);
    first.lead = Some(match () {
        () if one.severity != other.severity || one.aftermath != other.aftermath => {
            format!("the next, {name}, matters less: {}", next.standing())
        }
        () if one.tier != other.tier => format!("it is {}, and {name} only {}", one.tier.words(), other.tier.words()),
        () if one.is_passing_mention != other.is_passing_mention => format!("{name} is only said in passing"),
        () if here.time != there.time => format!("by the logs' clocks it came before {name}"),
        () if here.log != there.log => format!("no clock tells it from {name}, and its log was read first"),
        () if here.past_episode != there.past_episode => {
            format!("the program went on after both, and it came later than {name}")
        }
        () => format!("it came before {name}"),
    });
}

/// A known error just before a failure that says less is the better lead.
pub fn promote_lead_in(entries: &mut [Entry]) {
    let Some(first) = entries.first().filter(|first| first.is_failure() && first.moment().is_some()) else { return };
    let is_better = |other: &Entry| {
        let is_known_error =
            other.judged.severity() == Severity::Error && other.role().is_some() && !other.is_symptom();
        let says_more = match first.role() {
            _ if first.is_symptom() => is_known_error,
            _ if first.force() == Force::Ending => is_known_error && other.is_failure(),
            Some(Role::Cause) => false,
            _ => {
                is_known_error
                    && other.role() == Some(Role::Cause)
                    && other.is_failure()
                    && other.force() == Force::Error
            }
        };
        // If the latest failure is only a symptom, what seemed to be left behind was its cause.
        let is_exception =
            other.is_exception() && Tier::of(other) <= Tier::NamedError && other.judged.severity() == Severity::Error;
        let is_cause = first.is_symptom() && (is_exception || Tier::of(other) == Tier::Fatal);
        let is_heading = first.role() != Some(Role::Cause) && first.is_line();
        let is_detail = is_heading
            && is_known_error
            && first.leads_up_to(other)
            && (first.role().is_none() || other.role() < first.role());
        ((other.explains(first) || is_cause) && other.is_beside(first))
            || is_detail
            || (says_more && other.leads_up_to(first))
    };
    if let Some(at) = entries.iter().skip(1).position(is_better) {
        let (better, name) = (&entries[at + 1], first.name());
        let reason = match () {
            () if better.explains(first) => format!("its rule explains {name}, which stands beside it"),
            () if first.is_symptom() => format!("it stands beside {name}, which is only a symptom"),
            () => format!("it stands beside {name}, and says more"),
        };
        entries[at + 1].lead = Some(reason);
        entries[at + 1].aftermath = Aftermath::Current;
        entries[..at + 2].rotate_right(1);
        entries[..2].sort_by_key(|entry| Reverse(entry.severity()));
    }
}
