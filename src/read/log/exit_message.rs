//! `sys.exit("message")` prints an ordinary line. Only a report of the exit, just after it, marks it out.

use super::events::{Event, Said, What};
use super::line::Line;
use super::line_form::{self, Sign};
use super::phrase_finder::PhraseFinder;
use super::text::clean::{clean, split_bar};
use super::text::prefix::{Level, Prefixes};
use super::text::{contains_any, shape, starts_with_any};
use super::timeline::Activity;
use super::vocabulary::{NOISE, SUCCESS};
use crate::model::Force;
use crate::secrets;

/// The last line that may be such a message.
#[derive(Clone, Default)]
pub struct ExitMessage {
    /// Empty if there is none.
    text: String,
    line: u64,
    rank: Option<u32>,
    activity: Activity,
}

impl ExitMessage {
    const LONGEST: usize = 600;

    pub fn forget(&mut self) {
        self.text.clear();
    }

    /// Takes a line outside any traceback. If it reports the exit, gives the line that may say why.
    pub fn take(&mut self, line: &Line, sign: Option<Sign>, activity: Activity) -> Option<Event> {
        if sign.is_some_and(|sign| sign.force == Force::Ending) {
            let text = std::mem::take(&mut self.text);
            let is_last = text.contains(char::is_alphabetic) && activity.progress == self.activity.progress;
            return (is_last && line_form::reports_status_one(line.text)).then(|| self.event(text));
        }
        // Launchers log as they stop the other processes, and tracebacks and warnings indent their source.
        if line.is_logged || line.text.starts_with([' ', '\t']) {
            return None;
        }
        self.forget();
        if sign.is_none() && !line.is_progress() && !line.has(SUCCESS) && !line.is_prose() && !line_form::is_echo(line)
        {
            self.text.push_str(secrets::cut(line.text.trim(), Self::LONGEST));
            (self.line, self.rank, self.activity) = (line.number, line.rank, activity);
        }
        None
    }

    fn event(&self, text: String) -> Event {
        let said = Said {
            text,
            body: 0,
            indent: 0,
            sign: Sign { force: Force::Mention, is_alarming: false, is_excused: false },
            may_match: false,
            is_parting: true,
            before: Vec::new(),
            after: Vec::new(),
            frames: Vec::new(),
        };
        Event::new(What::Line(said), self.line, self.rank, None, self.activity)
    }
}

/// What a program said last, if it may say why it gave up. At a terminal, `output` holds both streams.
pub fn last_words(error: &str, output: &str, finder: &PhraseFinder) -> Option<String> {
    let (error, output) = (last_lines(error, finder), last_lines(output, finder));
    // With nothing better, a warning that no logger wrote may be the message.
    let last = error.first().or(output.first());
    let warning = || last.filter(|row| row.kind == Kind::PlainWarning).map(|row| row.text.clone());
    message(&error, true).or_else(|| message(&output, false)).or_else(warning)
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Words,
    /// Words that were printed straight after an unfinished bar, and so start a message.
    AfterBar,
    Logged,
    /// It belongs to the line above it: a warning's source, or the rest of a message.
    Indented,
    Bar,
    Routine,
    PlainWarning,
    /// Warnings and farewells.
    Aside,
}

struct Row {
    text: String,
    kind: Kind,
    is_alarming: bool,
}

/// The latest comes first.
fn last_lines(output: &str, finder: &PhraseFinder) -> Vec<Row> {
    const MOST_LINES: usize = 40;
    let texts = output.rsplit(['\n', '\r']).map(|text| clean(text.into())).filter(|text| !text.trim().is_empty());
    let texts: Vec<_> = texts.take(MOST_LINES).collect();
    let shapes: Vec<_> = texts.iter().map(|text| shape(text.as_bytes())).collect();
    let is_repeated = |own: u64| shapes.iter().filter(|other| **other == own).count() > 1;
    texts.iter().zip(&shapes).map(|(text, own)| Row::read(text, is_repeated(*own), finder)).collect()
}

impl Row {
    fn read(text: &str, is_repeated: bool, finder: &PhraseFinder) -> Self {
        const STOPPING: &[&str] = &["stopping", "abort", "exiting", "quitting", "giving up", "cannot continue"];
        let after_bar = split_bar(text).map(|(_, rest)| rest.trim_start());
        let text = after_bar.unwrap_or(text);
        let prefixed = Prefixes::default().split(text);
        let line = Line { number: 0, marks: finder.marks(prefixed.text), prefixed };
        let lower = text.to_ascii_lowercase();
        let is_warning = line.level == Some(Level::Warning) || line_form::is_warning(&line.body.to_ascii_lowercase());
        let is_plain_warning = starts_with_any(&lower, &["warning: ", "warning! ", "[warning] ", "warn: "]);
        let is_alarming = line_form::sign(&line).is_some_and(|sign| sign.is_alarming && !sign.is_excused);
        let is_routine = line.level == Some(Level::Info)
            || (line.is_progress() && (is_repeated || line.is_logged || !is_sentence(&lower)))
            || (line.has(SUCCESS) && !has_objection(&lower));
        let kind = match () {
            () if after_bar == Some("") => Kind::Bar,
            () if line.has(NOISE) || line.text.starts_with("wandb:") => Kind::Aside,
            () if !line.text.contains(char::is_alphabetic) => Kind::Aside,
            () if is_plain_warning && !contains_any(&lower, STOPPING) => Kind::PlainWarning,
            () if is_warning && !is_plain_warning => Kind::Aside,
            () if line.text.starts_with([' ', '\t']) && !line.is_progress() => Kind::Indented,
            () if is_routine && !is_alarming => Kind::Routine,
            () if after_bar.is_some() => Kind::AfterBar,
            () if line.is_logged && !is_plain_warning => Kind::Logged,
            () => Kind::Words,
        };
        Self { text: secrets::cut(line.text.trim(), ExitMessage::LONGEST).to_owned(), kind, is_alarming }
    }

    /// Whether it is part of the same message as the line `below` it.
    fn leads_to(&self, below: &Self, is_error_stream: bool) -> bool {
        let verb = self.text.split([' ', ':']).next().unwrap_or_default();
        // `Loading the data`, `Saved 3 files`.
        let is_status = self.text.ends_with("...") || verb.ends_with("ing") || verb.ends_with("ed");
        // Standard output holds all that a program says, so there a sentence must be seen to run on.
        let runs_on = self.text.ends_with([':', ','])
            || (self.text.starts_with(char::is_uppercase) && below.text.starts_with(char::is_lowercase))
            || (self.text.ends_with(['.', '!']) && below.text.starts_with(char::is_uppercase));
        matches!(self.kind, Kind::Words | Kind::AfterBar)
            && (!is_status || self.is_alarming || self.text.ends_with(':') || verb == "Missing")
            && (is_error_stream || runs_on)
    }
}

fn message(rows: &[Row], is_error_stream: bool) -> Option<String> {
    const MOST_LINES: usize = 8;
    // A bar that a message broke into is drawn once more as the program ends.
    let is_broken_into = rows.iter().find(|row| !matches!(row.kind, Kind::Bar | Kind::Words | Kind::Indented));
    let is_broken_into = is_broken_into.is_some_and(|row| row.kind == Kind::AfterBar);
    let redrawn = rows.iter().take_while(|row| is_broken_into && row.kind == Kind::Bar).count();
    let mut rows = &rows[redrawn..];
    // The number of lines up to the first that is not indented.
    let paragraph = |rows: &[Row]| rows.iter().position(|row| row.kind != Kind::Indented).map(|at| at + 1);
    let mut length = loop {
        let Some(length) = paragraph(rows) else { break rows.len() };
        match rows[length - 1].kind {
            Kind::Aside | Kind::PlainWarning => rows = &rows[length..],
            Kind::Bar | Kind::Routine => return None,
            _ => break length,
        }
    };
    while let Some(more) = paragraph(&rows[length..])
        && length + more <= MOST_LINES
        && rows[length - 1].kind == Kind::Words
        && rows[length + more - 1].leads_to(&rows[length - 1], is_error_stream)
    {
        length += more;
    }
    (length > 0).then(|| rows[..length].iter().rev().map(|row| &*row.text).collect::<Vec<_>>().join("\n"))
}

/// Whether it says something of its figures, where progress only names them.
fn is_sentence(lower: &str) -> bool {
    let words: Vec<_> = lower.split_whitespace().map(|word| word.bytes().all(|it| it.is_ascii_alphabetic())).collect();
    has_objection(lower) || words.windows(3).any(|three| three == [true; 3])
}

fn has_objection(lower: &str) -> bool {
    const WORDS: &str = "< <= >= above below but diverged exceeded exceeds expected must no not than too under without";
    lower.split([' ', ',', ';', ':', '(']).any(|word| WORDS.split(' ').any(|other| other == word))
}
