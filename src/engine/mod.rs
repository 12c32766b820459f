//! Each command as a function from a context and a request to a masked report.
//!
//! Nothing here or below prints, or keeps anything from one call to the next.

pub mod check;
pub mod config;
mod context;
pub mod diff;
pub mod explain;
pub mod fix;
pub mod forward;
mod host;
mod imports;
mod installs;
pub mod plan;
pub mod rules;
pub mod run;

pub use context::{Context, Options};
