//! Small services of the operating system that several parts need.

mod caller;
pub mod child;
pub mod config_text;
pub mod elf;
pub mod large_file;
pub mod ld_cache;
pub mod ld_search;
pub mod path;
#[cfg_attr(unix, path = "process_group/unix.rs")]
#[cfg_attr(windows, path = "process_group/windows.rs")]
pub mod process_group;
pub mod progress;
pub mod search;
pub mod sections;
pub mod small_text;
pub mod status;
pub mod table;
pub mod text;

pub use caller::Caller;
