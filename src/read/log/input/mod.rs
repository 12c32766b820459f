//! The kinds of file that hold a log.

pub mod file;
pub mod notebook;
