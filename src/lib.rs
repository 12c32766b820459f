//! The parts of the `mldoctor` binary. This library is internal and has no stable interface.
//!
//! Readers observe, rules judge, reports print. `docs/architecture.md` says which part may use which.

pub mod cli;
pub mod compat;
pub mod diagnose;
pub mod diff;
pub mod imports;
pub mod log;
pub mod model;
pub mod os;
pub mod plan;
pub mod preflight;
pub mod probe;
pub mod python;
pub mod report;
pub mod rules;
pub mod secrets;
