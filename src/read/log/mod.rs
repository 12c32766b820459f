//! Bytes of a log to observations and facts, in one pass and in bounded memory.
//!
//! `input` decodes the bytes, and `scan` skips to the lines in which the `phrase_finder` finds a phrase. The
//! `listener` cleans each with `text`, and offers it to the `traceback` parsers and then to `line_form`.
//! What they find is kept in `events`, and the ordinary output between is counted by the `timeline`.
//! At the end `aftermath` judges which events the program survived, and `observe` words them for the rules.

mod aftermath;
mod cues;
mod events;
mod excerpt;
mod exit_message;
mod facts;
mod input;
mod job;
mod launch;
mod line;
mod line_form;
mod listener;
mod observe;
mod phrase_finder;
#[cfg(test)]
mod properties;
mod reader;
mod scan;
mod text;
mod timeline;
mod traceback;
mod vocabulary;

pub use cues::MEANINGS as CUE_MEANINGS;
pub use facts::Witness;
pub use input::file::{Failure, files_in};
pub use job::Job;
pub use phrase_finder::SHORTEST as SHORTEST_PHRASE;
pub use reader::{Feed, Log, Reader};
pub use traceback::owner::owner_of;
pub use vocabulary::{MEANINGS as PHRASE_MEANINGS, unquoted};
