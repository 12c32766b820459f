//! rich's boxed tracebacks, which wrap long paths and may list locals.

use super::frame::Place;
use super::parts::Piece;
use crate::read::log::text::raised::HEADER;
use crate::read::log::text::{number, split};

pub fn is_header(text: &str) -> bool {
    split(text, HEADER).is_some_and(|(lead, _)| {
        lead.trim_end().ends_with(['─', '-']) && text.trim_start().starts_with(['╭', '┌', '+', '─'])
    })
}

/// The text between the box's sides; empty for its top and bottom.
pub fn inside(text: &str) -> Option<&str> {
    let text = text.trim();
    if text.starts_with(['╰', '└', '╭', '┌']) || text.starts_with("+--") {
        return Some("");
    }
    let rest = text.strip_prefix(['│', '|'])?;
    Some(rest.strip_suffix(['│', '|']).unwrap_or(rest).trim_end())
}

/// `wrapped` gathers the rows of a frame's heading until it is whole.
pub fn piece<'a>(row: &'a str, wrapped: &'a mut String) -> Piece<'a> {
    let text = row.trim_start();
    if let Some((line, source)) = text.strip_prefix(['❱', '>']).and_then(|rest| number(rest.trim_start())) {
        wrapped.clear();
        return Piece::Pointed { line, source: source.trim_start_matches([' ', '│']) };
    }
    let is_heading = row.len() - text.len() <= 1 && !text.is_empty() && !text.starts_with(['│', '╭', '╰', '|', '+']);
    if !is_heading || frame(wrapped).is_some() || wrapped.len() > 1000 {
        wrapped.clear();
    }
    if !is_heading {
        return Piece::Filler;
    }
    if wrapped.ends_with(" in") || text == "in" || text.starts_with("in ") {
        wrapped.push(' ');
    }
    wrapped.push_str(text);
    frame(wrapped).map_or(Piece::Filler, Piece::Frame)
}

fn frame(heading: &str) -> Option<Place<'_>> {
    // In a notebook there is no path: `in <module>:3`.
    if let Some((function, line)) = heading.trim_start().strip_prefix("in ").and_then(|rest| rest.rsplit_once(':')) {
        return Some(Place { path: "<ipython-input>", cell: None, line: Some(line.parse().ok()?), function });
    }
    let (place, function) = heading.rsplit_once(" in ")?;
    let (path, line) = place.rsplit_once(':')?;
    Some(Place { path, cell: None, line: Some(line.parse().ok()?), function })
}
