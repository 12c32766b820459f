//! Builds one process's traceback from its lines.

mod message;
mod test_report;

use super::frame::{Frame, Place, Texts};
use super::parts::{Dialect, Link, Piece, Raised, Taken, Traceback};
use super::{cpython, ipython, mixed, pytest, rich, tensorflow};
use crate::read::log::line::{Line, Recent};
use crate::read::log::text::raised::{self, Raise};
use crate::read::log::text::{contains_any, indent, split, starts_with_any};
use crate::read::log::timeline::Activity;
use crate::read::log::vocabulary::{ENDING, ERROR, FATAL, TRACE};
use crate::secrets;

const LONGEST_CHAIN: usize = 12;
const LONGEST_MESSAGE: usize = 8 << 10;
const MOST_MESSAGE_LINES: u32 = 150;
/// How many lines that fit no traceback may come among the frames.
const MOST_STRAYS: u32 = 30;

pub enum Step {
    Taken(Taken),
    /// The traceback ended before this line.
    Over,
}

const TAKEN: Step = Step::Taken(Taken::Yes);

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Frames,
    Message,
    /// Between a chain's linking sentence and the next traceback.
    Linked(Link),
}

#[derive(Clone, Default)]
pub struct Open {
    traceback: Traceback,
    current: Raised,
    state: State,
    pub heard_at: u64,
    /// The indentation of the traceback's header, and of its last frame.
    margin: usize,
    frame_indent: usize,
    wants_source: bool,
    /// Lines since the last that surely belonged.
    strays: u32,
    /// The form of prefix on the line that named the exception.
    stamp: u64,
    has_seen_header: bool,
    is_group: bool,
    is_node_stack: bool,
    /// A frame's wrapped heading, or the source line that pytest shows before its frame.
    held: String,
}

/// The dialect that the line begins, and the class if the header names it.
fn header<'a>(line: &Line<'a>, text: &'a str) -> Option<(Dialect, Option<&'a str>)> {
    if !line.has(TRACE) {
        return None;
    }
    match cpython::header(text).map(ipython::header_class) {
        Some(None) => Some((Dialect::CPython, None)),
        Some(class) => Some((Dialect::IPython, class)),
        None if rich::is_header(text) => Some((Dialect::Rich, None)),
        None => pytest::is_header(text).then_some((Dialect::Pytest, None)),
    }
}

/// An exception's line that needs no traceback to vouch for it. A docstring's `ValueError: If …` is none.
fn lone_raise(text: &str) -> Option<Raise<'_>> {
    let raise = raised::named(text).filter(|raise| raise.is_conventional)?;
    // Poetry puts the name on a line of its own.
    let is_poetrys = indent(text) == 2;
    let is_bare_name = raise.message.is_empty()
        && !text.contains(':')
        && !is_poetrys
        && raise.name != "KeyboardInterrupt"
        && raise.name != "MemoryError";
    (!is_bare_name && !starts_with_any(raise.message, &["If ", "if ", "When ", "when "])).then_some(raise)
}

impl Open {
    pub fn start(line: &Line, recent: &Recent, activity: Activity, texts: &mut Texts) -> Option<Self> {
        if !line.has(TRACE | ERROR) && lone_raise(line.body).is_none() {
            return None;
        }
        let text = line.body;
        let header = header(line, text);
        let dialect = match header {
            Some((dialect, _)) => dialect,
            None if cpython::dumped_frame(text).is_some() => return None,
            None if cpython::frame(text.trim()).is_some() || lone_raise(text).is_some() => Dialect::CPython,
            None if ipython::piece(text).is_some() => Dialect::IPython,
            None if text.trim_start().starts_with('│') && line.has(TRACE) => Dialect::Rich,
            None if pytest::marked(text).and_then(lone_raise).is_some() => Dialect::Pytest,
            None => return None,
        };
        let traceback = Traceback {
            dialect,
            has_header: header.is_some(),
            first_line: line.number,
            rank: line.rank,
            level: line.level,
            time: line.time,
            before: recent.iter().map(|text| texts.share(text)).collect(),
            activity,
            ..Traceback::default()
        };
        let mut open = Self { traceback, margin: indent(text), ..Self::default() };
        open.take(line, activity, texts);
        Some(open)
    }

    pub fn is_amid_frames(&self) -> bool {
        self.state == State::Frames
    }

    pub fn is_only_header(&self) -> bool {
        self.is_amid_frames() && self.current.stack.0.is_empty() && self.traceback.chain.is_empty()
    }

    fn is_only_heading(&self) -> bool {
        let Raised { name, message, stack, .. } = &self.current;
        name.as_deref() == Some("Exception")
            && message.trim().is_empty()
            && stack.0.is_empty()
            && self.traceback.chain.is_empty()
    }

    pub fn close(mut self) -> Option<Traceback> {
        // Frames alone, without a header, are a warning's or a debugger's, or only look like frames.
        let is_cut_off = self.traceback.dialect != Dialect::Pytest
            && self.traceback.has_header
            && !self.current.stack.0.is_empty()
            && !self.is_node_stack;
        // Programs often log the message first, and its traceback after.
        let intro = self.traceback.before.last().filter(|intro| contains_any(intro, &["rror", "xception", "ailed"]));
        if let Some(intro) = intro.filter(|_| is_cut_off && !self.current.is_whole && self.current.message.is_empty()) {
            self.current.message = intro.to_string();
        }
        let announced = self.announced_message().filter(|_| !self.traceback.has_header && !self.current.is_whole);
        let is_announced = announced.is_some();
        if let Some(message) = announced {
            self.current.message = message;
        }
        if self.current.is_whole || is_cut_off || is_announced {
            self.begin(Link::First);
        }
        // When IPython fails at printing an exception, its own errors follow in the chain.
        let is_printers = |raised: &Raised| raised.stack.0.iter().any(|frame| &*frame.function == "showtraceback");
        if let Some(at) = self.traceback.chain.iter().position(is_printers).filter(|&at| at > 0) {
            self.traceback.chain.truncate(at);
        }
        (!self.traceback.chain.is_empty()).then_some(self.traceback)
    }

    /// Some programs print `Error occurred when …:`, the message, and then bare frames.
    fn announced_message(&self) -> Option<String> {
        let before = &self.traceback.before;
        let intro = before.iter().rposition(|line| line.starts_with("Error ") && line.ends_with(':'))?;
        (intro + 1 < before.len() && self.current.stack.0.len() > 1).then(|| before[intro + 1..].join("\n"))
    }

    /// Puts the current exception on the chain, and starts the next.
    fn begin(&mut self, link: Link) {
        let mut raised = std::mem::replace(&mut self.current, Raised { link, ..Raised::default() });
        if self.traceback.is_mixed {
            raised.message = mixed::untangle(raised.name.as_deref().unwrap_or_default(), &raised.message);
        }
        raised.message.truncate(raised.message.trim_end().len());
        if self.traceback.chain.len() == LONGEST_CHAIN {
            self.traceback.chain.remove(LONGEST_CHAIN / 2);
        }
        self.traceback.chain.push(raised);
        (self.state, self.strays, self.wants_source, self.is_node_stack) = (State::Frames, 0, false, false);
    }

    pub fn take(&mut self, line: &Line, activity: Activity, texts: &mut Texts) -> Step {
        let mut text = line.body.trim_end();
        self.is_group |= line.has(TRACE) && split(text, "Exception Group Traceback").is_some();
        if self.is_group
            && let Some(inside) = cpython::without_margin(text)
        {
            if inside.is_empty() && text.contains("- ") && self.state == State::Message {
                self.state = State::Linked(Link::Inner);
            }
            text = inside;
        }
        if let Some((dialect, class)) = header(line, text) {
            return self.take_header(line, text, dialect, class);
        }
        if self.current.line == 0 {
            self.current.line = line.number;
        }
        let was_whole = self.current.is_whole;
        let step = match (self.state, self.traceback.dialect) {
            (State::Linked(_), _) if text.is_empty() || text.bytes().all(|byte| byte == b'-') => TAKEN,
            (State::Linked(link), _) => {
                self.begin(link);
                return self.take(line, activity, texts);
            }
            (_, Dialect::Pytest) => self.take_pytest(line, text, texts),
            (State::Frames, _) => self.take_frame_line(line, text, texts),
            (State::Message, _) => self.take_message_line(line, text, texts),
        };
        if self.current.is_whole && !was_whole {
            self.traceback.activity = activity;
        }
        step
    }

    fn take_header(&mut self, line: &Line, text: &str, dialect: Dialect, class: Option<&str>) -> Step {
        match self.state {
            State::Linked(link) => self.begin(link),
            State::Message
                if dialect == Dialect::CPython && (text.contains("Original") || self.quotes_traceback(line)) =>
            {
                self.begin(Link::Inner);
            }
            // Old pip and others put a bare `Exception:` above the traceback.
            State::Message if self.is_only_heading() => {
                (self.current, self.state) = (Raised::default(), State::Frames);
                (self.traceback.dialect, self.traceback.has_header, self.has_seen_header) = (dialect, true, true);
            }
            State::Message => return Step::Over,
            // Two processes without prefixes: their frames mix, and each exception's line still comes.
            State::Frames if dialect == self.traceback.dialect && dialect == Dialect::CPython => {
                self.traceback.is_mixed |= std::mem::replace(&mut self.has_seen_header, true);
            }
            State::Frames if self.current.stack.0.is_empty() && dialect != Dialect::Pytest => {
                self.traceback.dialect = dialect
            }
            State::Frames if line.number == self.traceback.first_line => {}
            State::Frames => return Step::Over,
        }
        self.current.name = class.map(str::to_owned);
        self.current.line = line.number;
        self.margin = indent(text);
        TAKEN
    }

    fn push_frame(&mut self, place: Place, line: &Line, texts: &mut Texts) -> Step {
        self.current.stack.push(Frame::new(place, texts));
        if !self.current.is_whole {
            self.current.message.clear();
        }
        self.current.line = line.number;
        (self.frame_indent, self.wants_source, self.strays) = (indent(line.body), true, 0);
        TAKEN
    }

    fn set_source(&mut self, source: &str, line: Option<u64>, texts: &mut Texts) -> Step {
        if self.current.stack.0.is_empty() && line.is_some() {
            self.current.stack.push(Frame::new(Place::default(), texts));
        }
        if let Some(frame) = self.current.stack.0.back_mut().filter(|frame| frame.source.is_none()) {
            frame.source = Some(texts.share(source.trim()));
            frame.line = line.and_then(|line| line.try_into().ok()).or(frame.line);
        }
        self.wants_source = false;
        TAKEN
    }

    fn take_piece(&mut self, piece: Piece, line: &Line, texts: &mut Texts) -> Step {
        match piece {
            Piece::Frame(place) => self.push_frame(place, line, texts),
            Piece::Pointed { line, source } => self.set_source(source, Some(line), texts),
            Piece::Link(link) => {
                self.state = State::Linked(link);
                TAKEN
            }
            Piece::Filler => TAKEN,
        }
    }

    fn take_frame_line(&mut self, line: &Line, text: &str, texts: &mut Texts) -> Step {
        let dialect = self.traceback.dialect;
        if dialect == Dialect::Rich
            && let Some(row) = rich::inside(text)
        {
            let mut held = std::mem::take(&mut self.held);
            let step = self.take_piece(rich::piece(row, &mut held), line, texts);
            self.held = held;
            return step;
        }
        if text.trim_start().is_empty() {
            self.wants_source &= !self.is_node_stack;
            return TAKEN;
        }
        if dialect != Dialect::Rich && !self.held.is_empty() {
            let held = std::mem::take(&mut self.held);
            let joined = ["", " "].map(|gap| format!("{held}{gap}{}", text.trim()));
            if let Some(place) = joined.iter().find_map(|joined| cpython::frame(joined)) {
                return self.push_frame(place, line, texts);
            }
        }
        let is_inner = self.current.link == Link::Inner;
        let piece = cpython::piece(text)
            .or_else(|| {
                ipython::piece(text)
                    .filter(|_| dialect == Dialect::IPython || text.contains("Cell In") || text.contains("File "))
            })
            .or_else(|| tensorflow::frame(text).filter(|_| is_inner).map(Piece::Frame));
        if let Some(piece) = piece {
            return self.take_piece(piece, line, texts);
        }
        if cpython::is_partial_frame(text) {
            self.held = secrets::cut(text.trim(), 1000).to_owned();
            return TAKEN;
        }
        let is_indented = self.frame_indent > self.margin && indent(text) > self.frame_indent;
        match raised::named(text) {
            Some(raise) if self.is_raise(raise, text, is_indented) => return self.raise(raise, line),
            _ if self.traceback.is_mixed
                && let Some(raise) = mixed::raise(text) =>
            {
                return self.raise(raise, line);
            }
            _ if dialect == Dialect::IPython && ipython::is_context(text) && !self.is_node_stack => return TAKEN,
            _ => {}
        }
        if self.is_node_stack && !is_indented && !(self.wants_source && self.frame_indent <= self.margin) {
            return self.take_node_error(line, text);
        }
        let is_outdented = indent(text) < self.frame_indent && dialect == Dialect::CPython;
        let is_source = is_indented
            || (self.wants_source && !is_outdented && !line.is_logged && !line.has(FATAL) && dialect != Dialect::Rich);
        if is_source && !self.current.stack.0.is_empty() {
            return self.set_source(text, None, texts);
        }
        // If no line comes that names the exception, this is the best guess at its message.
        if self.strays == 0
            && !self.current.stack.0.is_empty()
            && !line.is_logged
            && !line.is_prose()
            && !line.is_progress()
            && !line.has(FATAL | ENDING)
        {
            self.current.message = secrets::cut(text.trim(), 1000).to_owned();
        }
        self.strays += 1;
        if self.strays > MOST_STRAYS || line.command().is_some() { Step::Over } else { Step::Taken(Taken::No) }
    }

    fn is_raise(&self, raise: Raise, text: &str, is_indented: bool) -> bool {
        let class = raise.name.rsplit('.').next().unwrap_or_default();
        if self.current.name.as_deref() == Some(class) {
            return true;
        }
        if raise.is_conventional {
            return !is_indented || !raise.message.is_empty();
        }
        let has_humps = class.bytes().filter(u8::is_ascii_uppercase).count() >= 2;
        let is_likely =
            has_humps || (raise.name.contains('.') && (class.starts_with(char::is_uppercase) || text.contains(": ")));
        let follows_frames = !self.current.stack.0.is_empty() && self.strays == 0 && !self.is_node_stack;
        let is_outdented = indent(text) < self.frame_indent || !self.wants_source;
        let source = self.current.stack.0.back().and_then(|frame| frame.source.as_deref()).unwrap_or_default();
        let is_raised = source.starts_with("raise ") && source.contains(class);
        follows_frames
            && is_outdented
            && !is_indented
            && (is_likely || is_raised || matches!(class, "Error" | "Empty" | "Timeout" | "Full"))
    }

    fn raise(&mut self, raise: Raise, line: &Line) -> Step {
        self.traceback.is_mixed |= raise.is_doubled;
        self.name(Some(raise.name), raise.message, line);
        // TensorFlow and others pass on an exception as the text of their own.
        if let Some(inner) =
            raised::named(raise.message).filter(|inner| inner.is_conventional && !inner.message.is_empty())
        {
            self.begin(Link::Inner);
            self.name(Some(inner.name), inner.message, line);
        }
        TAKEN
    }

    fn name(&mut self, name: Option<&str>, message: &str, line: &Line) {
        self.current.name = name.map(str::to_owned);
        self.current.message = secrets::cut(message, LONGEST_MESSAGE).to_owned();
        (self.current.line, self.current.is_whole) = (line.number, true);
        (self.state, self.strays, self.stamp) = (State::Message, 0, line.stamp);
    }

    /// A graph node's error has the type of the exception around it.
    fn take_node_error(&mut self, line: &Line, text: &str) -> Step {
        if !tensorflow::is_filler(text) && !tensorflow::starts_node_stack(text) {
            let name = self.traceback.chain.last().and_then(|outer| outer.name.clone());
            self.name(name.as_deref(), text.trim(), line);
        }
        TAKEN
    }
}
