//! IPython's tracebacks, old and new, as Jupyter, Colab and VS Code show them.

use super::frame::Place;
use super::parts::Piece;
use crate::read::log::text::{after, number, raised};

/// The class in `ValueError      Traceback (most recent call last)`.
pub fn header_class(lead: &str) -> Option<&str> {
    let word = lead.trim_start_matches(['-', ' ']).trim_end();
    let is_class = raised::named(word).is_some_and(|raise| raise.name == word) || matches!(word, "error" | "timeout");
    (is_class && word != "Original").then_some(word)
}

pub fn piece(text: &str) -> Option<Piece<'_>> {
    let text = text.trim();
    if let Some(place) = frame(text) {
        return Some(Piece::Frame(place));
    }
    // Forums turn the dashes into one long one, or the whole arrow into a sign.
    let arrow = text.trim_start_matches(['-', '—', '–']);
    let pointed = arrow.strip_prefix('>').filter(|_| arrow.len() < text.len()).or(text.strip_prefix('→'));
    let (line, source) = number(pointed?.trim_start())?;
    Some(Piece::Pointed { line, source: source.trim() })
}

/// A numbered line of source around the one pointed at, or a note of frames left out.
pub fn is_context(text: &str) -> bool {
    let text = text.trim();
    number(text).is_some_and(|(_, rest)| rest.is_empty() || rest.starts_with(' '))
        || text.starts_with("(...")
        || text.starts_with("[... ")
}

fn frame(text: &str) -> Option<Place<'_>> {
    if let Some(rest) = text.strip_prefix("Cell In").or(text.strip_prefix("Input In")) {
        let (cell, rest) = number(rest.trim_start().strip_prefix('[')?)?;
        let line = after(rest, "line ").and_then(number).map(|(line, _)| line);
        return Some(Place {
            path: "",
            cell: cell.try_into().ok(),
            line,
            function: after(rest, ", in ").map_or("", name),
        });
    }
    if let Some(rest) = text.strip_prefix("File ").filter(|rest| !rest.starts_with('"')) {
        let (place, function) = rest.split_once(", in ").unwrap_or((rest, ""));
        let (path, line) = place.rsplit_once(':')?;
        return Some(Place { path, cell: None, line: Some(line.parse().ok()?), function: name(function) });
    }
    let (path, function) = text.split_once(" in ").or(text.strip_suffix(" in").map(|path| (path, "")))?;
    let is_file =
        [".py", ".pyx", ".pxi", ".pyc"].iter().any(|ending| path.ends_with(ending)) && path.contains(['/', '\\']);
    let is_path = is_file && (!path.contains(' ') || path.starts_with(['/', '~']) || path.get(1..2) == Some(":"));
    let is_cell =
        (path.starts_with('<') && path.ends_with('>') && !path.contains(" object")) || path.contains(".ipynb Cell ");
    let is_call = function.is_empty()
        || function.starts_with('<')
        || function.split('(').next().is_some_and(|name| !name.contains(' '));
    ((is_path || is_cell) && is_call).then(|| Place { path, cell: None, line: None, function: name(function) })
}

/// `Trainer.train(self, resume)` gives `train`, as CPython would print it.
fn name(call: &str) -> &str {
    let name = call.split('(').next().unwrap_or_default().trim();
    name.rsplit('.').next().unwrap_or(name)
}
