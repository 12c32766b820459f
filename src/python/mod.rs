//! Python source, modules and installed distributions, read without running anything.

pub mod finder;
pub mod installed;
pub mod json;
pub mod requirement;
pub mod source;
pub mod yaml;
