//! Takes each line that the scanner shows, and hands it to the parsers.

use std::borrow::Cow;

use super::events::{Event, Events, Said, What};
use super::exit_message::ExitMessage;
use super::facts::Gatherer;
use super::line::{Line, Recent};
use super::line_form::{self, Sign};
use super::phrase_finder::{Marks, PhraseFinder};
use super::scan::Sink;
use super::text::prefix::{Prefixed, Prefixes};
use super::text::raised::{self, HEADER};
use super::text::{ByHash, clean, console, shape, unfold};
use super::timeline::Timeline;
use super::traceback::frame::{Frame, Texts};
use super::traceback::{Assembler, Taken, cpython};
use super::vocabulary::{BANNER, FACT, RULE, TRACE};
use crate::model::Force;
use crate::secrets;

/// How many lines are all read at the start, after a new failure, and after one seen before.
const FIRST_LINES: u64 = 400;
const LINES_AFTER_FAILURE: u64 = 2000;
const LINES_AFTER_REPEAT: u64 = 8;
/// In a paste this short, any line may be an exception's message without its type.
pub const SHORT_PASTE: u64 = 12;
const LINES_AFTER: usize = 8;
const LONGEST_SAID: usize = 2000;
const MOST_DULL: usize = 1 << 14;

pub struct Listener<'a> {
    finder: &'a mut PhraseFinder,
    prefixes: Prefixes,
    assembler: Assembler,
    recent: Recent,
    exit_message: ExitMessage,
    pub timeline: Timeline,
    pub events: Events,
    pub facts: Gatherer,
    pub is_garbled: bool,
    /// How many more lines are wanted whatever they hold.
    watch: u64,
    /// The events that still collect the lines after them.
    followed: Vec<u64>,
    /// The crash that faulthandler's frames would belong to.
    crash: Option<u64>,
    /// Shapes of raw lines that were looked at, and told nothing new.
    dull: ByHash<()>,
    is_dull: bool,
    skips_command: bool,
}

impl Sink for Listener<'_> {
    fn finder(&mut self) -> &mut PhraseFinder {
        self.finder
    }

    fn is_attentive(&self) -> bool {
        self.watch > 0 || self.assembler.is_open()
    }

    fn dismisses(&mut self, bytes: &[u8]) -> bool {
        self.dull.contains_key(&shape(bytes))
    }

    fn line(&mut self, number: u64, bytes: &[u8]) {
        let was_woken = !self.is_attentive();
        self.watch = self.watch.saturating_sub(1 + bytes.len() as u64 / 500);
        self.is_dull = true;
        // The plain check is much the quicker, and nearly every line passes it.
        let text = str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed);
        self.is_garbled |= matches!(text, Cow::Owned(_));
        self.take_text(number, &clean::clean(text), true);
        if self.is_dull && was_woken {
            if self.dull.len() >= MOST_DULL {
                self.dull.clear();
            }
            self.dull.insert(shape(bytes), ());
        }
    }

    fn skipped(&mut self, lines: u64, bytes: u64) {
        if bytes > 0 {
            self.timeline.note_skipped(lines, bytes);
            self.followed.clear();
            self.recent.clear();
            self.exit_message.forget();
        }
    }
}

impl<'a> Listener<'a> {
    pub fn new(finder: &'a mut PhraseFinder, source: &str) -> Self {
        Self {
            finder,
            prefixes: Prefixes::default(),
            assembler: Assembler::default(),
            recent: Recent::default(),
            exit_message: ExitMessage::default(),
            timeline: Timeline::default(),
            events: Events::default(),
            facts: Gatherer::new(source),
            is_garbled: false,
            watch: FIRST_LINES,
            followed: Vec::new(),
            crash: None,
            dull: ByHash::default(),
            is_dull: false,
            skips_command: false,
        }
    }

    /// A copy that can be told that the log has ended.
    pub fn fork(&mut self) -> Listener<'_> {
        Listener {
            finder: self.finder,
            prefixes: self.prefixes.clone(),
            assembler: self.assembler.clone(),
            recent: self.recent.clone(),
            exit_message: self.exit_message.clone(),
            timeline: self.timeline.clone(),
            events: self.events.clone(),
            facts: self.facts.clone(),
            is_garbled: self.is_garbled,
            watch: self.watch,
            followed: self.followed.clone(),
            crash: self.crash,
            dull: self.dull.clone(),
            is_dull: self.is_dull,
            skips_command: self.skips_command,
        }
    }

    pub fn finish(&mut self) {
        self.assembler.close_all();
        self.record_tracebacks();
    }

    fn take_text(&mut self, number: u64, text: &str, may_be_record: bool) {
        for text in text.split('\n') {
            let text = super::text::split(text, " [repeated ")
                .filter(|(_, rest)| rest.contains("across cluster"))
                .map_or(text, |(text, _)| text);
            let mut prefixed = self.prefixes.split(text);
            if may_be_record && let Some(record) = unfold::json_record(prefixed.text) {
                for part in record.split(['\n', '\r']) {
                    self.take_text(number, &clean::clean(part.into()), false);
                }
                continue;
            }
            if let Some((bar, rest)) = clean::split_bar(prefixed.text) {
                self.timeline.note_bar(bar);
                self.assembler.tick();
                self.record_tracebacks();
                if rest.trim().is_empty() {
                    continue;
                }
                let own =
                    self.prefixes.split(if rest.trim_start().starts_with("File ") { rest } else { rest.trim_start() });
                prefixed = if own.stream == 0 {
                    Prefixed { stream: prefixed.stream, rank: prefixed.rank, ..own }
                } else {
                    own
                };
            }
            let line = Line { number, marks: self.marks(prefixed.text), prefixed };
            if line.has(TRACE) { self.unfold(&line) } else { self.take(&line) }
        }
    }

    /// Splits a line that holds several of a traceback's, or other text before one.
    fn unfold(&mut self, line: &Line) {
        let body = line.body;
        if let Some(text) = unfold::escaped(body) {
            return text.split('\n').for_each(|part| self.take_after_lead(&self.part(line, part)));
        }
        let breaks = unfold::breaks(body);
        if breaks.is_empty() {
            return self.take_after_lead(line);
        }
        let mut start = 0;
        for end in breaks.into_iter().chain([body.len()]) {
            let part = body[start..end].trim();
            if !part.is_empty() {
                self.take(&self.part(line, part));
            }
            start = end;
        }
    }

    fn part<'b>(&self, line: &Line, text: &'b str) -> Line<'b> {
        let Prefixed { stream, rank, level, stamp, is_quoted, time, .. } = line.prefixed;
        let prefixed = Prefixed { stream, rank, level, stamp, is_quoted, time, text, body: text, is_logged: false };
        Line { number: line.number, marks: self.marks(text), prefixed }
    }

    fn marks(&self, text: &str) -> Marks {
        self.finder.marks(&clean::with_straight_quotes(text))
    }

    fn take_after_lead(&mut self, line: &Line) {
        let body = line.body;
        let start = super::text::split(body, "File \"")
            .map(|(lead, _)| lead.len())
            .filter(|&at| cpython::frame(&body[at..]).is_some());
        let start = start.or_else(|| body.find('╭').filter(|_| body.contains(HEADER)));
        let header = cpython::header(body).filter(|lead| !lead.ends_with("Original ") && !lead.ends_with("Group "));
        let header =
            header.filter(|_| body.trim_end().ends_with(':') || !header.is_some_and(|lead| lead.ends_with(' ')));
        let Some((lead, rest)) = start.or(header.map(str::len)).map(|at| body.split_at(at)) else {
            return self.take(line);
        };
        if lead.trim_matches([' ', '\t', '|', '+', '`', '*', 'E']).is_empty() {
            return self.take(line);
        }
        let is_prefix = start.is_some()
            && !lead.starts_with(' ')
            && lead.len() < 200
            && (lead.ends_with("  ") || rest.starts_with('╭'));
        if is_prefix
            && raised::named(lead).is_none_or(|raise| !raise.is_conventional)
            && let Some(lead) = line.text.strip_suffix(rest)
        {
            self.prefixes.learn(lead.trim_end());
            return self.take(&Line { prefixed: self.prefixes.split_within(line, line.text), ..*line });
        }
        let mut first = self.part(line, lead);
        if let Some(text) = line.text.strip_suffix(rest) {
            (first.prefixed.text, first.prefixed.is_logged) = (text, line.is_logged);
        }
        self.take(&first);
        self.take(&self.part(line, rest));
    }

    fn take(&mut self, line: &Line) {
        // PowerShell's error record echoes the command after its position.
        let is_record = console::is_error_record(line.text);
        if std::mem::replace(&mut self.skips_command, is_record) && line.text.starts_with("+ ") || is_record {
            return;
        }
        let taken = self.assembler.take(line, &self.recent, self.timeline.now);
        if line.has(FACT) && !(taken == Taken::Yes && self.assembler.is_amid_frames(line.stream)) {
            self.facts.read_line(line);
        }
        self.record_tracebacks();
        if taken == Taken::Yes {
            self.is_dull = false;
            self.exit_message.forget();
            self.watch = self.watch.max(LINES_AFTER_REPEAT);
            if !self.assembler.is_amid_frames(line.stream) {
                self.timeline.note_failure();
                self.recent.clear();
            }
            return self.followed.clear();
        }
        self.timeline.has_prose |= line.text.starts_with("```");
        if line.is_blank()
            || line.text.starts_with("```")
            || (taken == Taken::No && line.body.trim().bytes().all(|byte| byte == b'-'))
        {
            // A rule parts the program's output from a scheduler's report.
            if !line.is_blank() {
                self.exit_message.forget();
            }
            return;
        }
        self.follow(line);
        if self.timeline.note(line, taken == Taken::Perhaps) {
            self.dull.clear();
            self.facts.start_run();
            self.assembler.close_all();
            self.record_tracebacks();
        }
        self.is_dull &= !line.has(BANNER);
        let is_short = line.number <= SHORT_PASTE && !line_form::is_echo(line);
        let plain =
            is_short.then_some(Sign { force: Force::Mention, is_alarming: false, is_excused: line.level.is_some() });
        let sign = line_form::sign(line);
        if taken == Taken::No
            && let Some(event) = self.exit_message.take(line, sign, self.timeline.now)
        {
            self.events.insert(Events::key(event.line, event.first), event);
        }
        match (taken, sign.or(plain)) {
            (Taken::No, Some(sign)) => self.record_line(line, sign),
            (Taken::Perhaps, Some(sign)) if sign.force == Force::Fatal => self.record_line(line, sign),
            (Taken::Perhaps, Some(sign)) if line.has(RULE) => {
                self.record_line(line, Sign { force: Force::Mention, is_alarming: false, ..sign })
            }
            _ => {}
        }
        self.recent.push(line.text);
    }

    fn record_tracebacks(&mut self) {
        while !self.assembler.done.is_empty() {
            for traceback in std::mem::take(&mut self.assembler.done) {
                let (shape, event) = Event::of_traceback(traceback);
                let key = Events::key(shape, event.first);
                if self.events.repeat(key, event.line, event.first).is_none() {
                    if let What::Traceback(traceback) = &event.what {
                        self.facts.read_traceback(traceback);
                    }
                    self.events.insert(key, event);
                    self.watch = LINES_AFTER_FAILURE;
                }
            }
        }
    }

    fn record_line(&mut self, line: &Line, sign: Sign) {
        let text = secrets::cut(line.text.trim(), LONGEST_SAID);
        let activity = self.timeline.now;
        let key = Events::key(shape(text.as_bytes()), activity);
        if matches!(sign.force, Force::Fatal | Force::Ending) || text.contains("CANCELLED") {
            self.timeline.note_failure();
        }
        if let Some(event) = self.events.repeat(key, line.number, activity) {
            let is_habit = sign.force == Force::Error && event.count > 20 && event.last.since(event.first).went_on();
            self.is_dull &= sign.force == Force::Mention || is_habit;
            return;
        }
        let said = Said {
            text: text.to_owned(),
            body: text.floor_char_boundary(line.text.trim().len().saturating_sub(line.body.trim().len())),
            indent: super::text::indent(line.text),
            sign,
            may_match: line.has(RULE),
            is_parting: false,
            before: self.recent.iter().map(str::to_owned).collect(),
            after: Vec::new(),
            frames: Vec::new(),
        };
        let rank = line.rank.or_else(|| line_form::rank_named(text));
        self.events.insert(key, Event::new(What::Line(said), line.number, rank, line.time, activity));
        self.followed.push(key);
        self.is_dull = false;
        self.watch = self.watch.max(match sign.force {
            Force::Mention => LINES_AFTER as u64,
            Force::Error => 100,
            Force::Fatal | Force::Ending => LINES_AFTER_FAILURE,
        });
        if text.contains("Fatal Python error") || text.contains("Windows fatal exception") {
            self.crash = Some(key);
        }
    }

    /// Adds the line to the events just before it.
    fn follow(&mut self, line: &Line) {
        let events = &mut self.events;
        self.followed.retain(|key| {
            let Some(Event { what: What::Line(said), .. }) = events.get_mut(*key) else { return false };
            said.after.push(secrets::cut(line.text, 600).to_owned());
            said.after.len() < LINES_AFTER
        });
        let Some(Event { what: What::Line(said), .. }) = self.crash.and_then(|key| events.get_mut(key)) else { return };
        let text = line.body.trim();
        // From 3.14, "Current thread's C stack trace" follows the Python frames.
        if text.starts_with("Current thread 0x") {
            said.frames.clear();
        } else if let Some(place) = cpython::dumped_frame(text).filter(|_| said.frames.len() < 100) {
            said.frames.push(Frame::new(place, &mut Texts::default()));
        }
    }
}
