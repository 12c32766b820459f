//! Takes a log's bytes, and gives what it shows.

use std::io::{self, Read};

use super::cues::Cues;
use super::facts::Witness;
use super::listener::Listener;
use super::phrase_finder::PhraseFinder;
use super::scan::Scanner;
use super::{aftermath, exit_message, observe, vocabulary};
use crate::model::{Facts, Observation};
use crate::system::table::Tables;

/// What one log shows.
#[derive(Debug, Default)]
pub struct Log {
    pub source: String,
    pub observations: Vec<Observation>,
    pub facts: Facts,
    pub lines: u64,
    /// The line at which the latest run starts, if a failed one came before it.
    pub latest_run: Option<u64>,
    pub witnesses: Vec<Witness>,
    /// Whether a line that was looked at is not UTF-8.
    pub is_garbled: bool,
}

/// Reads any number of logs, one after another.
pub struct Reader {
    finder: PhraseFinder,
    cues: Cues,
}

impl Reader {
    /// `literals` are in lower case. Every line that holds one is reported, so that rules may match it.
    pub fn new(literals: &[&str], tables: &Tables) -> Self {
        Self { finder: vocabulary::finder(literals, tables), cues: Cues::of(tables) }
    }

    /// Starts a log whose bytes will be pushed, as UTF-8. `source` names it in evidence.
    pub fn start(&mut self, source: &str) -> Feed<'_> {
        Feed {
            source: source.to_owned(),
            scanner: Scanner::default(),
            listener: Listener::new(&mut self.finder, source),
            cues: &self.cues,
        }
    }

    /// What a program said last, if it may be why it gave up.
    pub fn last_words(&self, error: &str, output: &str) -> Option<String> {
        exit_message::last_words(error, output, &self.finder)
    }

    pub fn read(&mut self, source: &str, bytes: &[u8]) -> Log {
        let mut feed = self.start(source);
        feed.push(bytes);
        feed.finish()
    }
}

/// A log being read. The result does not depend on how its bytes are split.
pub struct Feed<'a> {
    source: String,
    scanner: Scanner,
    listener: Listener<'a>,
    cues: &'a Cues,
}

impl Feed<'_> {
    pub fn push(&mut self, mut bytes: &[u8]) {
        while self.pull(&mut bytes).is_ok_and(|count| count > 0) {}
    }

    /// Reads once from `input`, without a copy, and gives the number of bytes.
    pub(super) fn pull(&mut self, input: &mut impl Read) -> io::Result<usize> {
        let count = input.read(self.scanner.space())?;
        self.scanner.advance(count, &mut self.listener);
        Ok(count)
    }

    /// What the log would show if it ended here. The reading goes on as if nobody had asked.
    pub fn so_far(&mut self) -> Log {
        Feed {
            source: self.source.clone(),
            scanner: self.scanner.clone(),
            listener: self.listener.fork(),
            cues: self.cues,
        }
        .finish()
    }

    pub fn finish(self) -> Log {
        let Self { source, scanner, mut listener, cues } = self;
        let lines = scanner.finish(&mut listener);
        listener.finish();
        let end = listener.timeline.end();
        let events = listener.events.into_sorted();
        let fates = aftermath::judge(&events, &end, cues);
        let observations = observe::observations(&source, lines, &events, &fates);
        let (facts, witnesses) = listener.facts.finish();
        Log {
            source,
            observations,
            facts,
            lines,
            latest_run: end.latest_run,
            witnesses,
            is_garbled: listener.is_garbled,
        }
    }
}
