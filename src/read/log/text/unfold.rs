//! Gives back the line breaks of text that was put on one line: by JSON, by `repr`, or by a paste.

use serde_json::Value;

use super::raised::{self, HEADER};
use super::{after, contains_any, cut, offsets};

/// The text of a JSON-lines record, with its level in front as a logger would print it.
pub fn json_record(line: &str) -> Option<String> {
    const TEXTS: &[&str] = &[
        "log",
        "message",
        "msg",
        "MESSAGE",
        "textPayload",
        "text",
        "event",
        "data",
        "line",
        "error",
        "exc_info",
        "exc_text",
        "exception",
        "traceback",
        "stack_trace",
        "stacktrace",
        "stack",
    ];
    // Kaggle's logs are one array, with a record on each line.
    let record = line.strip_prefix([',', '[']).unwrap_or(line).trim_end().trim_end_matches(',');
    if !record.starts_with("{\"") || !record.ends_with('}') {
        return None;
    }
    let Ok(Value::Object(record)) = serde_json::from_str(record) else { return None };
    let text = |key: &&str| record.get(*key)?.as_str();
    let texts: Vec<_> = TEXTS.iter().filter_map(text).map(|text| text.trim_end_matches(['\r', '\n'])).collect();
    let level = ["level", "levelname", "severity"].iter().find_map(text);
    let level = level.map(|level| format!("[{}] ", level.to_ascii_uppercase())).unwrap_or_default();
    (!texts.is_empty()).then(|| level + &texts.join("\n"))
}

/// A traceback within a quoted string.
pub fn escaped(line: &str) -> Option<String> {
    let has_frames = line.contains('\\') && contains_any(line, &["\\n  File ", "call last):\\n"]);
    has_frames.then(|| {
        let parts = line.split("\\\\").map(|part| part.replace("\\n", "\n").replace("\\\"", "\"").replace("\\'", "'"));
        parts.collect::<Vec<_>>().join("\\")
    })
}

/// The offsets at which a flattened traceback had line breaks; empty for an ordinary line.
pub fn breaks(line: &str) -> Vec<usize> {
    let mut found = Vec::new();
    let is_ipython = line.contains("-> ") && contains_any(line, &["Cell In", "<ipython-input", "ipykernel_", HEADER]);
    for at in offsets(line, HEADER) {
        let rest = &line[at + HEADER.len()..];
        if !rest.trim_matches([':', ' ', '`', '*', '"']).is_empty() && !rest.trim_start().starts_with(['─', '-']) {
            found.push(at + HEADER.len() + usize::from(rest.starts_with(':')));
        }
        found.push(if rest.starts_with(':') { at } else { last_word(line, at) });
    }
    for at in offsets(line, "File \"") {
        let rest = cut(&line[at..], 600);
        let Some(place) = after(rest, "\", line ") else { continue };
        found.push(at);
        let function = place.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(", in ");
        let source = function
            .and_then(|function| after(function, " "))
            .filter(|source| !source.trim_matches([' ', '*']).is_empty());
        found.extend(source.map(|source| at + rest.len() - source.len() - 1));
    }
    if is_ipython {
        found.extend(ipython_breaks(line));
    }
    found.sort_unstable();
    found.dedup();
    // One frame or header with nothing after it only has a prefix.
    if found.len() < 2 && !found.first().is_some_and(|&first| raise_offsets(&line[first..]).any(|at| at > 0)) {
        return Vec::new();
    }
    let first = found[0];
    found.extend(raise_offsets(&line[first..]).map(|at| first + at));
    for link in ["During handling of the above", "The above exception was the direct"] {
        found.extend(line.match_indices(link).map(|(at, _)| at));
    }
    found.sort_unstable();
    found.dedup();
    found
}

fn last_word(line: &str, before: usize) -> usize {
    line[..before].trim_end().rfind(' ').map_or(0, |space| space + 1)
}

/// Where words such as `ValueError:` start, other than in `except ValueError:` and `A: B: message`.
fn raise_offsets(text: &str) -> impl Iterator<Item = usize> {
    let mut previous = "";
    let mut at = 0;
    text.split(' ').filter_map(move |word| {
        let start = at;
        at += word.len() + 1;
        let is_last = at > text.len();
        let is_raise = (word.ends_with(':') || is_last)
            && !matches!(previous, "except" | "raise")
            && !previous.ends_with("Error:")
            && raised::named(word).is_some_and(|raise| raise.is_conventional);
        if !word.is_empty() {
            previous = word;
        }
        is_raise.then_some(start)
    })
}

fn ipython_breaks(line: &str) -> Vec<usize> {
    let mut found = Vec::new();
    for start in ["Cell In", "<ipython-input", " File "] {
        found.extend(line.match_indices(start).map(|(at, _)| at));
    }
    found.extend(line.match_indices(".py in ").map(|(at, _)| last_word(line, at)));
    for (at, _) in line.match_indices("-> ") {
        let Some((number, rest)) = super::number(&line[at + 3..]) else { continue };
        found.push(line[..at].trim_end_matches('-').len());
        found.extend(
            cut(rest, 300).find(&format!(" {} ", number.saturating_add(1))).map(|next| line.len() - rest.len() + next),
        );
    }
    found
}
