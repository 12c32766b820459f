//! Python source, modules and installed distributions, read without running anything.

pub mod installed;
pub mod json;
pub mod requirement;
pub mod resolve;
pub mod source;
