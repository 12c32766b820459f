//! What a rule's expression gives in place of a value.

use minijinja::{Error, ErrorKind};

/// Stands in a text for a value that is missing.
pub const GAP: &str = "\u{fffc}";

/// A fault of the rule's own.
pub fn mistake(reason: String) -> Error {
    Error::new(ErrorKind::InvalidOperation, reason)
}
