//! What readers hand to the rules.

use super::kinds::Seen;
use super::{Action, Checked, Evidence, Location, Skipped, Span};

/// One thing seen at one place. It holds no advice.
#[derive(Clone, Debug)]
pub struct Observation {
    pub seen: Seen,
    pub evidence: Vec<Evidence>,
    pub location: Option<Location>,
    /// The text at fault, where it is known exactly and can be rewritten alone.
    pub span: Option<Span>,
    /// Set on a plan: what the commands in its fields do.
    pub actions: Vec<Action>,
    /// Set on a failure that deserves a finding even if no rule knows it: that finding's title.
    pub headline: Option<String>,
    pub aftermath: Aftermath,
    /// Set on what a log shows.
    pub moment: Option<Moment>,
    /// Set on an error in a log that was investigated.
    pub fault: Option<Box<Fault>>,
}

/// What an error in a log comes down to, as `check` would have seen it.
#[derive(Clone, Debug)]
pub struct Fault {
    pub seen: Seen,
    pub basis: Basis,
    /// How many fixed characters of the message were recognised.
    pub wording: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// A line mentions the error, and the program may have done without.
    Mention,
    Error,
    /// The import was followed on the installed files.
    Files,
}

/// Where an observation stands among the others of its log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment {
    /// Which of a job's logs.
    pub log: u32,
    /// Shared by the views of one thing, such as the exceptions of a chain. They come likeliest cause first.
    pub incident: u32,
    /// Shared by incidents with no ordinary work between them.
    pub episode: u32,
    pub first_line: u64,
    pub last_line: u64,
    /// The time of day in milliseconds, if the line gives one.
    pub time: Option<u32>,
    pub force: Force,
}

/// How strongly the form of a message speaks of failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Force {
    /// An uncaught exception, a failed assertion, a compiler's error, a kill.
    Fatal,
    /// An error that the program may have survived.
    Error,
    /// A notice that a process ended badly, which need not say why.
    Ending,
    /// Any other line.
    Mention,
}

/// What became of the program after the thing that was observed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Aftermath {
    /// It ended the latest run, or describes how things are now.
    #[default]
    Current,
    /// The program carried on.
    Handled,
    /// It belongs to a run that a later one replaced.
    Superseded,
}

impl Observation {
    pub fn new(seen: impl Into<Seen>) -> Self {
        Self {
            seen: seen.into(),
            evidence: Vec::new(),
            location: None,
            span: None,
            actions: Vec::new(),
            headline: None,
            aftermath: Aftermath::default(),
            moment: None,
            fault: None,
        }
    }

    pub fn with_evidence(mut self, evidence: Evidence) -> Self {
        self.evidence.push(evidence);
        self
    }

    pub fn at(self, location: Location) -> Self {
        Self { location: Some(location), ..self }
    }
}

/// Everything that a reader has to say, other than facts.
#[derive(Debug, Default)]
pub struct Reading {
    pub observations: Vec<Observation>,
    pub checked: Vec<Checked>,
    pub skipped: Vec<Skipped>,
    /// Why each input that could not be read was not. Any of these makes the exit code 2.
    pub unreadable: Vec<String>,
}

impl Reading {
    pub fn absorb(&mut self, other: Self) {
        self.observations.extend(other.observations);
        self.checked.extend(other.checked);
        self.skipped.extend(other.skipped);
        self.unreadable.extend(other.unreadable);
    }
}

impl From<Vec<Observation>> for Reading {
    fn from(observations: Vec<Observation>) -> Self {
        Self { observations, ..Self::default() }
    }
}
