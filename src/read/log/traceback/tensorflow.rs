//! The stacks that TensorFlow prints inside its messages.

use super::frame::Place;
use crate::read::log::text::{number, starts_with_any};

/// AutoGraph before 2.7: `/home/me/train.py:14 step  *`.
pub fn frame(text: &str) -> Option<Place<'_>> {
    let (place, function) = text.trim().trim_end_matches([' ', '*']).rsplit_once(' ')?;
    let (path, line) = place.rsplit_once(':')?;
    let (line, "") = number(line)? else { return None };
    (path.ends_with(".py") || path.ends_with('>')).then_some(Place { path, cell: None, line: Some(line), function })
}

/// Starts the stack that built a graph node. The node's error follows it, without a type.
pub fn starts_node_stack(text: &str) -> bool {
    text.trim_start().starts_with("Detected at node") && text.contains("defined at")
}

/// Stands between a node's stack and its error.
pub fn is_filler(text: &str) -> bool {
    let text = text.trim_start();
    starts_with_any(text, &["Node: '", "<stack traces unavailable>"]) || text.ends_with("root error(s) found.")
}
