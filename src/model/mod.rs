//! Plain data that the readers, the rules and the reports share. No I/O.

mod action;
pub mod diff;
pub mod facts;
mod finding;
pub mod kinds;
mod level;
mod observation;
pub mod plan;
pub mod repair;
mod report;
pub mod shape;
pub mod size;
pub mod why;
pub mod words;

pub use action::{Action, Install, Span};
pub use facts::{Fact, Facts};
pub use finding::{Evidence, Finding, Fix, Location};
pub use kinds::Seen;
pub use level::{Confidence, FixKind, Severity};
pub use observation::{Aftermath, Basis, Fault, Force, Moment, Observation, Reading};
pub use report::{Checked, Report, SCHEMA, Skipped, Verdict};
pub use shape::Shape;

/// Such as `a, b and c`.
pub fn listed(items: &[String]) -> String {
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}
