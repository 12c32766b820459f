//! The phrases that make a line worth a closer look. They locate failures; rules explain them.
//!
//! They are the rows of `rules/tables/log-phrases.tsv`.

use super::phrase_finder::{Marks, PhraseFinder};
use crate::system::table::Tables;

/// Some rule's `line` trigger may match.
pub const RULE: Marks = 1;
/// Part of a traceback.
pub const TRACE: Marks = 1 << 1;
/// The word "error" or one as strong.
pub const ERROR: Marks = 1 << 2;
/// Says that something went wrong, as healthy programs often do too.
pub const TROUBLE: Marks = 1 << 3;
/// What a program says as it gives up, or what is said as it is killed.
pub const FATAL: Marks = 1 << 4;
/// A report that a process has ended badly.
pub const ENDING: Marks = 1 << 5;
/// A tool's complaint, if the line has the form `tool: complaint`.
pub const COMPLAINT: Marks = 1 << 6;
/// May state a version or a device.
pub const FACT: Marks = 1 << 7;
/// Printed once, as a job starts.
pub const BANNER: Marks = 1 << 8;
/// The program says that it will go on.
pub const RECOVERY: Marks = 1 << 9;
/// The program says that it is done.
pub const SUCCESS: Marks = 1 << 10;
/// Known to be printed by healthy runs, however it sounds.
pub const NOISE: Marks = 1 << 11;
/// Heads what a scheduler prints when a job is over.
pub const SUMMARY: Marks = 1 << 12;

/// The marks for which the scanner stops skipping. Mere trouble matters only beside a failure, and is seen as its context.
const WAKING: Marks = RULE | TRACE | ERROR | FATAL | ENDING | COMPLAINT | FACT | BANNER;
pub const ALARMING: Marks = ERROR | TROUBLE | FATAL | ENDING | COMPLAINT;

/// What `log-phrases.tsv` calls each of `MARKS`.
pub const MEANINGS: &[&str] = &[
    "trace",
    "error",
    "trouble",
    "fatal",
    "ending",
    "complaint",
    "banner",
    "recovery",
    "success",
    "summary",
    "noise",
    "fact",
];
const MARKS: [Marks; MEANINGS.len()] =
    [TRACE, ERROR, TROUBLE, FATAL, ENDING, COMPLAINT, BANNER, RECOVERY, SUCCESS, SUMMARY, NOISE, FACT];

/// Python's own words for what is missing. Such lines are investigated, and rules match what comes of that.
const INVESTIGATED: &[&str] = &["no module named", "cannot import name", " has no attribute"];

pub fn finder(rule_literals: &[&str], tables: &Tables) -> PhraseFinder {
    let own = MEANINGS
        .iter()
        .zip(MARKS)
        .flat_map(|(meaning, marks)| phrases(tables, "log-phrases", meaning).map(move |phrase| (phrase, marks)));
    let all = own.chain(rule_literals.iter().chain(INVESTIGATED).map(|literal| (*literal, RULE)));
    PhraseFinder::new(all, WAKING)
}

/// Those of one meaning in a table.
pub fn phrases<'a>(tables: &'a Tables, table: &str, meaning: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    tables.find(table, meaning).filter_map(|row| unquoted(row.text("phrase")))
}

/// A table writes a phrase between quotes, so that the spaces at its ends show. Nothing within is escaped.
pub fn unquoted(cell: &str) -> Option<&str> {
    cell.strip_prefix('"')?.strip_suffix('"')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_phrase_is_so_short_that_every_line_wakes_the_reader() {
        assert_eq!(finder(&[], &Tables::built_in()).marks(""), 0);
    }
}
