//! The `repair` part of a report.

use colored::Color;

use super::text::LABEL_WIDTH;
use super::{Style, counted};
use crate::model::repair::{Change, Repair};

/// More new packages than this are counted, as the command names them all.
const MOST_ADDED: usize = 6;

pub fn text(repair: &Repair, style: Style) -> String {
    let mut text = String::new();
    let (added, moved): (Vec<_>, Vec<_>) = repair.changes.iter().partition(|change| change.from.is_none());
    let mut lines: Vec<_> = moved.into_iter().map(change).collect();
    match added.len() {
        count if count > MOST_ADDED => lines.push(format!("add {}", counted(count, "package"))),
        _ => lines.extend(added.into_iter().map(change)),
    }
    let label = match (repair.applied, repair.proven) {
        (true, _) => style.paint("done", Color::Green),
        (_, true) => style.paint("repair", Color::Green),
        _ => style.paint("unproven", Color::Yellow),
    };
    for (at, line) in lines.iter().enumerate() {
        text += &style.row(if at == 0 { &label } else { "" }, LABEL_WIDTH, line);
    }
    let commands = repair.command.iter().filter(|_| !repair.applied).flat_map(|command| command.lines());
    text += &super::text::block(&commands.collect::<Vec<_>>(), style);
    text.extend(repair.proof.iter().map(|proof| {
        style.row(
            &style.dim(if repair.proven || repair.changes.is_empty() { "proof" } else { "trial" }),
            LABEL_WIDTH,
            proof,
        )
    }));
    text.extend(repair.notes.iter().map(|note| style.row(&style.dim("note"), LABEL_WIDTH, note)));
    text
}

/// Whether `text` is the text report of a `fix`: it has a row of ours, or a finding and the usual ending.
pub fn is_in(text: &str) -> bool {
    let has_row = |label| text.lines().any(|line| super::clean(line).starts_with(&format!("  {label:LABEL_WIDTH$}  ")));
    ["proof", "trial", "done"].into_iter().any(has_row)
        || (super::clean(text).starts_with("error") && text.trim_end().ends_with("changed."))
}

fn change(Change { package, from, to }: &Change) -> String {
    match (from, to) {
        (Some(from), Some(to)) if from == to => format!("reinstall {package} {to}"),
        (Some(from), Some(to)) => format!("move {package} from {from} to {to}"),
        (Some(from), None) => format!("remove {package} {from}"),
        (None, to) => format!("add {package} {}", to.as_deref().unwrap_or_default()),
    }
}
