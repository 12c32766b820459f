//! Undoes what Windows PowerShell does to redirected output: it wraps lines at the console's width.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, BufRead, BufReader, Read};

/// The part of PowerShell's error record that it puts after a program's first line of standard error.
pub fn is_error_record(line: &str) -> bool {
    let is_position = |line: &str| line.starts_with("At ") && line.contains(" char:");
    let line = line.trim_start();
    is_position(line) || super::starts_with_any(line, &["+ CategoryInfo", "+ FullyQualifiedErrorId", "+ ~~"])
}

/// Reads text with its wrapped lines joined.
pub struct Unwrapped<R> {
    input: BufReader<R>,
    /// Fitted to the first batch.
    unwrapper: Option<Unwrapper>,
    ready: VecDeque<u8>,
    /// Set once the input is over. An error waits until the text before it has been read.
    end: Option<io::Result<usize>>,
}

impl<R: Read> Unwrapped<R> {
    const BATCH: u64 = 128 << 10;

    pub fn new(input: R) -> Self {
        Self { input: BufReader::new(input), unwrapper: None, ready: VecDeque::new(), end: None }
    }

    fn read_batch(&mut self) {
        let mut batch = Vec::new();
        let mut read = (&mut self.input).take(Self::BATCH).read_to_end(&mut batch);
        if batch.len() as u64 == Self::BATCH {
            read = (&mut self.input).take(Self::BATCH).read_until(b'\n', &mut batch);
        }
        let text = String::from_utf8_lossy(&batch);
        let unwrapper = self.unwrapper.get_or_insert_with(|| Unwrapper::fitted_to(&text));
        self.ready.extend(unwrapper.push(&text).as_bytes());
        if read.is_err() || batch.len() as u64 <= Self::BATCH {
            self.ready.extend(unwrapper.finish().as_bytes());
            self.end = Some(read.map(|_| 0));
        }
    }
}

impl<R: Read> Read for Unwrapped<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.ready.is_empty() {
            match &mut self.end {
                Some(end) => return std::mem::replace(end, Ok(0)),
                None => self.read_batch(),
            }
        }
        self.ready.read(buffer)
    }
}

#[derive(Default)]
struct Unwrapper {
    /// None if the text does not look wrapped.
    width: Option<usize>,
    /// The line being received.
    pending: String,
    /// The columns left on the last line, if it may go on in the next, and whether it ended between words.
    room: Option<(usize, bool)>,
}

impl Unwrapper {
    const WIDTHS: std::ops::RangeInclusive<usize> = 59..=400;

    /// Wrapped text has lines that fill the width, and none that exceed it. Only standard error may be wrapped.
    fn fitted_to(head: &str) -> Self {
        let mut lengths = BTreeMap::<usize, usize>::new();
        for line in head.lines() {
            *lengths.entry(line.chars().count()).or_default() += 1;
        }
        let is_powershell = head.contains("NativeCommandError");
        let is_usual = |width: usize| matches!(width, 79 | 80 | 119 | 120);
        let width = match lengths.last_key_value() {
            Some((&width, &count))
                if Self::WIDTHS.contains(&width) && (is_usual(width) || count > 2 || is_powershell) =>
            {
                Some(width)
            }
            _ if is_powershell => {
                lengths.iter().filter(|(width, _)| is_usual(**width)).max_by_key(|it| it.1).map(|it| *it.0)
            }
            _ => None,
        };
        Self { width, ..Self::default() }
    }

    fn push(&mut self, text: &str) -> String {
        let Some(width) = self.width else { return text.to_owned() };
        let mut joined = String::with_capacity(text.len());
        for part in text.split_inclusive('\n') {
            self.pending.push_str(part);
            if part.ends_with('\n') || self.pending.len() > 1 << 16 {
                self.release(width, &mut joined);
            }
        }
        joined
    }

    fn finish(&mut self) -> String {
        let mut joined = String::new();
        if let Some(width) = self.width.filter(|_| !self.pending.is_empty()) {
            self.release(width, &mut joined);
        }
        joined
    }

    fn release(&mut self, width: usize, joined: &mut String) {
        let line = self.pending.trim_end_matches(['\r', '\n']);
        if let Some((room, between_words)) = self.room.take() {
            let word = line.split(' ').next().unwrap_or_default().chars().count();
            let starts_anew = line.is_empty() || line.starts_with("  ") || line.starts_with("Traceback (");
            let follows_frame = super::raised::named(line).is_some_and(|raise| raise.is_conventional);
            if starts_anew || follows_frame || (between_words && word < room) {
                joined.push('\n');
            }
        }
        joined.push_str(line);
        self.room = width.checked_sub(line.chars().count()).map(|room| (room, line.ends_with(' ')));
        self.room.take_if(|(room, between_words)| *room > 0 && !*between_words);
        if self.room.is_none() {
            joined.push('\n');
        }
        self.pending.clear();
    }
}
