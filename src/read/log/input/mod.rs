//! From bytes to lines.

pub mod file;
pub mod notebook;
pub mod scan;
