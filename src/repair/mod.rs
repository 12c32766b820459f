//! Finds the versions that work, proves them in a trial copy of the environment, and applies them.
//!
//! A `probe` runs the command or the imports. When it fails, the `search` tries changes in a `trial`, with `uv` doing
//! all of the resolving. `prescription` writes what worked as actions, and `apply` makes them. Where there is no
//! environment worth repairing, `rebuild` makes the one that the project was written for.

pub mod apply;
pub mod clock;
pub mod environment;
mod files;
pub mod holds;
pub mod indexes;
pub mod inventory;
pub mod prescription;
pub mod probe;
mod process;
pub mod rebuild;
pub mod releases;
pub mod scratch;
pub mod search;
mod trial;
pub mod uv;
