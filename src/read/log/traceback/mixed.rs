//! Processes without prefixes mix within a line, as Python prints a name, a colon and a message separately.

use crate::read::log::text::cut;
use crate::read::log::text::raised::{self, Raise};

/// An exception's name in the middle of other text, or with other text stuck to it.
pub fn raise(text: &str) -> Option<Raise<'_>> {
    let text = text.trim_start_matches([' ', ':']);
    let end = cut(text, 60).find("Error").map(|at| at + "Error".len());
    let leading = end.and_then(|end| {
        Some(Raise { message: text[end..].trim_start_matches([' ', ':']), ..raised::named(&text[..end])? })
    });
    leading
        .filter(|raise| raise.is_conventional && !raise.message.starts_with(['(', ',', ')']))
        .or_else(|| raised::quoted(text).filter(|_| !text.contains("raise ")))
}

/// One copy of the message, without the other processes' names and colons.
pub fn untangle(name: &str, message: &str) -> String {
    const TELLING: usize = 16;
    let mut lines: Vec<&str> = Vec::new();
    for line in message.lines() {
        let mut line = line;
        while let Some(rest) = line.strip_prefix(name).filter(|_| !name.is_empty()).or(line.strip_prefix(':')) {
            line = rest.trim_start();
        }
        let start = cut(line, TELLING.min(line.len() / 2));
        let again = line[start.len()..].find(start).map(|at| start.len() + at);
        let is_copy = |&at: &usize| !start.is_empty() && line[at..].starts_with(&line[..at]);
        let line = again.filter(is_copy).map_or(line, |at| &line[..at]).trim_end_matches(name);
        let is_repeat = lines.first().is_some_and(|first| first.len() >= 8 && line.contains(cut(first, 40)));
        if !(is_repeat || line.is_empty() && lines.is_empty()) {
            lines.push(line);
        }
    }
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    #[test]
    fn keeps_one_copy() {
        assert_eq!(super::untangle("KeyError", "KeyError: 'label''label'"), "'label'");
        assert_eq!(super::untangle("OSError", ": OSErrorno space left\n: no space left"), "no space left");
    }
}
