//! Works out installs and builds. The rules put the results into words.

pub mod extension;
pub mod install;
mod survey;
pub mod tensorflow;
mod toolchain;

pub use survey::Survey;
