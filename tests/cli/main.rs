//! Tests that drive the real binary. One crate, so that it is linked once.

mod actions;
mod catalogue;
mod circles;
mod diff;
mod docs;
mod engine;
mod explain;
mod files;
mod fix;
mod formats;
mod host;
mod imports;
mod layers;
mod nvml;
mod observations;
mod output;
mod plan;
mod policy;
mod retired;
mod rules;
mod run;
mod secrets;
mod support;
// The verdicts were recorded on Linux, where links and backslashes are not as on Windows.
#[cfg(target_os = "linux")]
mod verdicts;
