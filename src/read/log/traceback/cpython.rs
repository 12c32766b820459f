//! The interpreter's own tracebacks, from 2.7 on, and those that copy their form.

use super::frame::Place;
use super::parts::{Link, Piece};
use crate::read::log::text::raised::HEADER;
use crate::read::log::text::{number, split, starts_with_any};

pub fn piece(text: &str) -> Option<Piece<'_>> {
    let text = text.trim();
    if let Some(place) = frame(text) {
        return Some(Piece::Frame(place));
    }
    if text.starts_with("During handling of the above exception") {
        return Some(Piece::Link(Link::Context));
    }
    if text.starts_with("The above exception was the direct cause") {
        return Some(Piece::Link(Link::Cause));
    }
    let is_underline = !text.is_empty() && text.bytes().all(|byte| matches!(byte, b'^' | b'~' | b' '));
    (is_underline || starts_with_any(text, &["[Previous line repeated", "...<", "\"\"\"", "'''", "```"]))
        .then_some(Piece::Filler)
}

/// What stands before the header on its line.
pub fn header(text: &str) -> Option<&str> {
    let (lead, rest) = split(text, HEADER)?;
    rest.trim_end_matches([':', ' ', '`', '*', '"']).is_empty().then_some(lead)
}

/// `File "train.py", line 3, in main`.
pub fn frame(text: &str) -> Option<Place<'_>> {
    let (path, rest) = split(text.trim_start_matches(['`', '*']).strip_prefix("File \"")?, "\", line ")?;
    let (line, rest) = number(rest)?;
    let function = rest.trim_start_matches(',').strip_prefix(" in").unwrap_or_default().trim_start();
    let function = function.split(' ').next().unwrap_or_default();
    // Markdown takes `<module>` for a tag, and hides it.
    let function = if function.is_empty() && rest.contains("in") { "<module>" } else { function };
    Some(Place { path, cell: None, line: Some(line), function })
}

/// faulthandler leaves out the comma, and lists the innermost frame first.
pub fn dumped_frame(text: &str) -> Option<Place<'_>> {
    frame(text.trim()).filter(|place| !place.function.is_empty() && !text.contains(", in"))
}

/// Whether a frame's line was wrapped before its line number.
pub fn is_partial_frame(text: &str) -> bool {
    let text = text.trim();
    text == "File" || (text.starts_with("File \"") && frame(text).is_none())
}

/// The line without the margin of an exception group.
pub fn without_margin(text: &str) -> Option<&str> {
    let rest = text.trim_start();
    if rest.starts_with("+-") {
        return Some("");
    }
    let rest = rest.strip_prefix(['|', '+'])?;
    Some(rest.strip_prefix(' ').unwrap_or(rest))
}
