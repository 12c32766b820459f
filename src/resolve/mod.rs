//! Which versions go together, and the commands that install them.

pub mod choose;
pub mod command;
pub mod cuda;
pub mod cudnn;
pub mod history;
pub mod install;
pub mod judge;
pub mod machine;
pub mod manifests;
pub mod release;
pub mod settle;

pub use judge::observe;
