//! Chooses the lines of a message that a person needs to see.

use super::events::Said;
use super::text::{after, contains_any, cut, indent, starts_with_any};
use crate::model::Force;

const MOST_LINES: usize = 5;

/// Advice and decoration that libraries add to every message of a kind.
fn is_boilerplate(line: &str) -> bool {
    const STARTS: &[&str] = &[
        "CUDA kernel errors might be",
        "For debugging consider",
        "Compile with `TORCH_USE",
        "Search for `cudaError",
        "frame #",
        "[bt] (",
        "Exception raised from",
        "Stack trace:",
        "For simplicity, JAX",
        "Set TORCH",
        "Set the environment variable HYDRA",
        "[[",
        "You can suppress this",
        "at org.",
        "at java.",
        "at scala.",
        "Arguments received by",
        "Call arguments received",
        "•",
    ];
    starts_with_any(line.trim_start(), STARTS) || !line.chars().any(char::is_alphanumeric)
}

/// Whether the line only announces what follows.
fn leads_on(line: &str) -> bool {
    line.trim_end().ends_with([':', ','])
        || contains_any(line, &["Exception encountered when calling", "validation error"])
}

/// The message's opening, then each further line that tells of an error, with its index among the lines.
pub fn of_message(message: &str) -> (String, Vec<(usize, &str)>) {
    let mut opening: Vec<&str> = Vec::new();
    let mut further = Vec::new();
    let (mut is_opening, mut after_gap) = (true, false);
    for (index, line) in message.lines().enumerate() {
        if is_boilerplate(line) && (index > 0 || line.starts_with("===")) {
            after_gap = true;
            continue;
        }
        let goes_on = opening
            .last()
            .is_none_or(|last| leads_on(last) || !after_gap || indent(line) > 0 || line.starts_with("- "));
        is_opening &= goes_on && opening.len() < MOST_LINES;
        if is_opening {
            opening.push(line.trim());
        } else if is_telling(line) && further.len() < 2 {
            further.push((index, line.trim()));
        }
        after_gap = false;
    }
    // A launcher's table of failures ends with the one that came first.
    if let Some(root) = after(message, "Root Cause") {
        let rows = root.lines().map(str::trim);
        let is_outcome = |line: &&str| starts_with_any(line, &["rank ", "exitcode"]) || line.contains("Signal ");
        opening.truncate(1);
        opening.extend(rows.filter(is_outcome).take(3));
        further.clear();
    }
    (opening.join("\n"), further)
}

fn is_telling(line: &str) -> bool {
    const WORDS: &[&str] = &[
        "error:",
        "error was",
        "last error",
        "undefined symbol",
        "cannot open",
        "not found",
        "no such file",
        "no module named",
        "failure",
        "out of memory",
    ];
    let lower = cut(line, 500).to_ascii_lowercase();
    contains_any(&lower, WORDS) && !lower.trim_end().ends_with(':') && !lower.contains("error_file")
}

/// A tool's line, with the lines that complete it.
pub fn of_line(said: &Said) -> String {
    let mut lines = vec![said.text.as_str()];
    if matches!(said.sign.force, Force::Fatal | Force::Error) || leads_on(&said.text) {
        for line in said.after.iter().take(MOST_LINES - 1) {
            let is_part = indent(line) > said.indent
                || leads_on(lines[lines.len() - 1])
                || line.trim_end().ends_with("caused by:");
            if !is_part || is_boilerplate(line) || contains_any(line, &[" | ", "File \"", " lines of output"]) {
                break;
            }
            lines.push(line.trim());
        }
    }
    lines.join("\n")
}
