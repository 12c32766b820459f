//! pytest's reports of failed tests, in the long and the short style.

use super::frame::Place;
use crate::read::log::text::number;

/// `____ test_name ____`.
pub fn is_header(text: &str) -> bool {
    let text = text.trim();
    text.starts_with("__") && text.ends_with("__") && {
        let name = text.trim_matches('_');
        name.starts_with(' ')
            && name.ends_with(' ')
            && (name.contains("test") || name.contains("Test") || name.contains("ERROR"))
    }
}

/// Whether the report of one test ends here.
pub fn is_rule(text: &str) -> bool {
    text.starts_with("===") || (text.starts_with("---") && text.contains(" Captured "))
}

/// The text of a line that pytest marks as the exception's.
pub fn marked(text: &str) -> Option<&str> {
    text.strip_prefix('E').filter(|rest| rest.is_empty() || rest.starts_with("  ")).map(str::trim)
}

/// `test_a.py:15: in test_step` before its source; `test_a.py:15:` or `test_a.py:15: KeyError` after it.
pub fn frame(text: &str) -> Option<Place<'_>> {
    let at = text.find(".py:")? + ".py".len();
    let (line, rest) = number(&text[at + 1..])?;
    let rest = rest.strip_prefix(':')?.trim();
    let function = rest.strip_prefix("in ").or((!rest.contains(' ')).then_some(""))?;
    (!text[..at].contains(' ')).then_some(Place { path: &text[..at], cell: None, line: Some(line), function })
}
