//! Python's tracebacks. Each dialect's parser tells what a line is; `assemble` puts the lines together.

mod assemble;
pub mod cpython;
pub mod frame;
mod ipython;
mod mixed;
pub mod owner;
mod parts;
mod pytest;
mod rich;
mod streams;
mod tensorflow;

pub use parts::{Dialect, Link, Raised, Taken, Traceback};
pub use streams::Assembler;
