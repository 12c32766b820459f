//! `sys.exit("message")` prints an ordinary line. Only a report of the exit, just after it, marks it out.

use super::events::{Event, Said, What};
use super::line::Line;
use super::line_form::{self, Sign};
use super::phrase_finder::PhraseFinder;
use super::text::clean::clean;
use super::text::prefix::{Level, Prefixes};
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

/// The line that `output` ends with, if it may say why a program gave up. Warnings and farewells are passed over.
pub fn last_words(output: &str, finder: &PhraseFinder) -> Option<String> {
    const MOST_LINES: usize = 40;
    let mut indented = None;
    for text in output.rsplit(['\n', '\r']).filter(|text| !text.trim().is_empty()).take(MOST_LINES) {
        let text = clean(text.into());
        let prefixed = Prefixes::default().split(&text);
        let line = Line { number: 0, marks: finder.marks(prefixed.text), prefixed };
        let is_warning = line.level == Some(Level::Warning) || line_form::is_warning(&line.body.to_ascii_lowercase());
        if is_warning || line.has(NOISE) || line.text.starts_with("wandb:") || !line.text.contains(char::is_alphabetic)
        {
            indented = None;
            continue;
        }
        let words = secrets::cut(line.text.trim(), ExitMessage::LONGEST);
        // What is indented belongs to the line above it: a warning's source, or the rest of a message.
        if line.text.starts_with([' ', '\t']) && !line.is_progress() {
            indented = Some(indented.map_or(words.to_owned(), |below| format!("{words}\n{below}")));
            continue;
        }
        let is_routine = line.is_progress() || line.has(SUCCESS) || line.level == Some(Level::Info);
        let is_reason = !is_routine || line_form::sign(&line).is_some_and(|sign| sign.is_alarming && !sign.is_excused);
        return is_reason.then(|| indented.map_or(words.to_owned(), |below| format!("{words}\n{below}")));
    }
    indented
}
