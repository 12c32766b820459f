//! Python source, modules and installed distributions, read without running anything.

pub mod finder;
pub mod frameworks;
pub mod installed;
pub mod json;
pub mod path_edits;
pub mod range;
pub mod requirement;
pub mod source;
pub mod version;
pub mod yaml;
