//! The readers. Each turns one kind of input into facts and observations, and knows no rules.

pub mod code;
pub mod data;
mod files;
pub mod host;
pub mod imports;
pub mod log;
pub mod manifests;
