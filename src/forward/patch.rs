//! Edits of a source as changes to its file, which may have other line endings, a byte-order mark, or be JSON.

use std::ops::Range;

use ruff_text_size::{TextRange, TextSize};

use super::{Edit, notebook};
use crate::model::{Action, Span};
use crate::python::source::Source;

const MARK: &str = "\u{feff}";

pub struct Patch {
    /// A unified diff's hunks, with one line of context.
    pub hunks: String,
    /// Their places are those in the file as it is now.
    pub actions: Vec<Action>,
}

/// Whole lines of the file, and those that take their place.
struct Change {
    old: Range<usize>,
    new: Vec<String>,
}

/// None if the edits cannot be placed exactly, or would break the syntax. `raw` is the file, read as UTF-8.
pub fn of(file: &str, raw: &str, source: &Source, edits: &[Edit]) -> Option<Patch> {
    let lines: Vec<_> = raw.split_inclusive('\n').collect();
    let newline = if lines.first()?.ends_with("\r\n") { "\r\n" } else { "\n" };
    let cells = if source.is_notebook { notebook::cell_starts(&lines) } else { Vec::new() };
    let (mut changes, mut actions) = (Vec::new(), Vec::new());
    let share_a_line =
        |one: &Edit, next: &Edit| !source.text[one.range.end().into()..next.range.start().into()].contains('\n');
    if edits.windows(2).any(|pair| pair[0].range.end() > pair[1].range.start()) {
        return None;
    }
    for edits in edits.chunk_by(share_a_line) {
        let range = whole_lines(source, edits[0].range.cover(edits[edits.len() - 1].range));
        let (old, new) = (source.code(range), applied(source, range, edits));
        let place = source.locate(file, range.start());
        let start = match place.cell {
            Some(cell) => cells.get(cell as usize - 1)? + place.line? as usize,
            None => place.line? as usize - 1,
        };
        let at = start..start + old.split('\n').count();
        let found = lines.get(at.clone())?;
        let written = if source.is_notebook { in_notebook(found, old, &new)? } else { in_script(found, old, &new)? };
        let last = found.last()?;
        let text = written.join(newline);
        if source.is_notebook {
            let (line, old) = (start as u64 + 1, without_ending(&found.concat()).to_owned());
            actions
                .push(Action::Edit { span: Span { file: file.to_owned(), line, column: 1, old }, new: text.clone() });
        } else {
            actions.extend(edits.iter().map(|edit| action(file, source, edit, newline)));
        }
        let text = text + &last[without_ending(last).len()..];
        changes.push(Change { old: at, new: text.split_inclusive('\n').map(str::to_owned).collect() }.trimmed(&lines));
    }
    let parses =
        || Source::script(applied(source, TextRange::up_to(TextSize::of(&source.text)), edits)).errors.is_empty();
    let hunks = hunks(&lines, &changes);
    (!hunks.contains(char::REPLACEMENT_CHARACTER) && (source.is_notebook || parses()))
        .then_some(Patch { hunks, actions })
}

fn in_script(found: &[&str], old: &str, new: &str) -> Option<Vec<String>> {
    let is_same = found.iter().map(|line| without_ending(line).trim_start_matches(MARK)).eq(old.split('\n'));
    let mark = if found[0].starts_with(MARK) { MARK } else { "" };
    is_same.then(|| format!("{mark}{new}").split('\n').map(str::to_owned).collect())
}

fn in_notebook(found: &[&str], old: &str, new: &str) -> Option<Vec<String>> {
    let found: Vec<_> = found.iter().map(|line| notebook::Line::read(without_ending(line))).collect::<Option<_>>()?;
    // The parser is not shown a cell's own indentation, nor a `%time`.
    let lead = found[0].code().strip_suffix(old).filter(|_| !new.contains('\n'));
    let lead = lead.or(found.iter().map(notebook::Line::code).eq(old.split('\n')).then_some(""))?;
    Some(found.last()?.replaced_by(&format!("{lead}{new}")))
}

fn without_ending(line: &str) -> &str {
    line.trim_end_matches(['\r', '\n'])
}

fn whole_lines(source: &Source, range: TextRange) -> TextRange {
    TextRange::at(range.start() - TextSize::of(lead(source, range.start())), TextSize::of(source.lines(range)))
}

/// What stands before a place on its line.
fn lead(source: &Source, at: TextSize) -> &str {
    source.text[..at.into()].rsplit('\n').next().unwrap_or_default()
}

fn applied(source: &Source, range: TextRange, edits: &[Edit]) -> String {
    let (mut text, mut at) = (String::new(), range.start());
    for edit in edits {
        text.extend([source.code(TextRange::new(at, edit.range.start())), &edit.new]);
        at = edit.range.end();
    }
    text + source.code(TextRange::new(at, range.end()))
}

fn action(file: &str, source: &Source, edit: &Edit, newline: &str) -> Action {
    let line = source.locate(file, edit.range.start()).line.unwrap_or(1);
    let column = lead(source, edit.range.start()).chars().count() as u64 + 1;
    let old = source.code(edit.range).replace('\n', newline);
    Action::Edit { span: Span { file: file.to_owned(), line, column, old }, new: edit.new.replace('\n', newline) }
}

impl Change {
    /// Without the last lines, if they stay the same.
    fn trimmed(mut self, lines: &[&str]) -> Self {
        while !self.old.is_empty() && self.new.pop_if(|new| new == lines[self.old.end - 1]).is_some() {
            self.old.end -= 1;
        }
        self
    }
}

fn hunks(lines: &[&str], changes: &[Change]) -> String {
    let marked = |sign: char, line: &str| match line.ends_with('\n') {
        true => format!("{sign}{line}"),
        false => format!("{sign}{line}\n\\ No newline at end of file\n"),
    };
    let (mut text, mut grown) = (String::new(), 0_isize);
    for near in changes.chunk_by(|one, next| next.old.start <= one.old.end + 2) {
        let old = near[0].old.start.saturating_sub(1)..lines.len().min(near[near.len() - 1].old.end + 1);
        let (mut body, mut at, mut length) = (String::new(), old.start, old.len());
        for run in near.chunk_by(|one, next| next.old.start == one.old.end) {
            let (from, to) = (run[0].old.start, run[run.len() - 1].old.end);
            let new: Vec<_> = run.iter().flat_map(|change| &change.new).collect();
            body.extend(lines[at..from].iter().map(|line| marked(' ', line)));
            body.extend(lines[from..to].iter().map(|line| marked('-', line)));
            body.extend(new.iter().map(|line| marked('+', line)));
            (at, length) = (to, length + new.len() - (to - from));
        }
        body.extend(lines[at..old.end].iter().map(|line| marked(' ', line)));
        let start = old.start + 1;
        text += &format!("@@ -{start},{} +{},{length} @@\n{body}", old.len(), start.saturating_add_signed(grown));
        grown += length as isize - old.len() as isize;
    }
    text
}
