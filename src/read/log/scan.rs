//! Cuts a stream into lines, and skips those that no one needs to see.

use memchr::{memchr, memchr_iter, memchr2, memrchr2};

use super::phrase_finder::PhraseFinder;

/// Input is scanned in blocks of this size however it arrives, so chunking cannot change a result.
const BLOCK: usize = 256 << 10;
/// A longer line is read in pieces.
const LONGEST_LINE: usize = 64 << 10;
/// How much of the text before a block is kept, for context.
const HISTORY: usize = 4 << 10;
/// How many skipped lines are shown before a line that matters, and at the end.
const CONTEXT: usize = 6;

pub trait Sink {
    fn finder(&mut self) -> &mut PhraseFinder;
    /// Whether every line is wanted for now.
    fn is_attentive(&self) -> bool;
    /// Whether a line that holds a phrase can be passed over all the same.
    fn dismisses(&mut self, bytes: &[u8]) -> bool;
    fn line(&mut self, number: u64, bytes: &[u8]);
    fn skipped(&mut self, lines: u64, bytes: u64);
}

#[derive(Clone, Default)]
pub struct Scanner {
    /// History, then text not yet scanned, then free space.
    buffer: Vec<u8>,
    /// Where the lines that the sink has not seen begin.
    unseen: usize,
    unscanned: usize,
    filled: usize,
    /// Line feeds before `unscanned`, and before the last line shown.
    lines: u64,
    lines_shown: u64,
    /// Skipped bytes that have left the buffer and are not yet reported.
    forgotten: u64,
    blocks: u64,
    ends_in_line: bool,
    /// Whether carriage returns stand for line feeds. The first block decides.
    ends_lines_with_returns: Option<bool>,
}

impl Scanner {
    /// Room for the next bytes. `advance` says how many were written.
    pub fn space(&mut self) -> &mut [u8] {
        let end = self.unscanned + BLOCK;
        // Most inputs are small, and should not pay for a whole block.
        let end = if self.blocks == 0 { end.min(2 * self.filled + (16 << 10)) } else { end };
        if self.buffer.len() < end {
            self.buffer.resize(end, 0);
        }
        &mut self.buffer[self.filled..end]
    }

    pub fn advance(&mut self, count: usize, sink: &mut impl Sink) {
        self.filled += count;
        if self.filled - self.unscanned == BLOCK {
            self.scan_block(sink);
        }
    }

    /// Gives the number of lines.
    pub fn finish(mut self, sink: &mut impl Sink) -> u64 {
        self.drop_nuls();
        self.replace_returns();
        self.scan(self.filled, sink);
        self.catch_up(self.filled, sink);
        self.lines + u64::from(self.ends_in_line)
    }

    /// This also makes ASCII of any UTF-16 that has no mark, or was appended to a file of another encoding.
    fn drop_nuls(&mut self) {
        let Some(first) = memchr(0, &self.buffer[self.unscanned..self.filled]) else { return };
        let mut kept = self.unscanned + first;
        for at in self.unscanned + first..self.filled {
            let byte = self.buffer[at];
            self.buffer[kept] = byte;
            kept += usize::from(byte != 0);
        }
        self.filled = kept;
    }

    fn replace_returns(&mut self) {
        let fresh = &mut self.buffer[self.unscanned..self.filled];
        if !*self.ends_lines_with_returns.get_or_insert_with(|| ends_lines_with_returns(fresh)) {
            return;
        }
        let mut next = 0;
        while let Some(offset) = memchr(b'\r', &fresh[next..]) {
            next += offset + 1;
            if fresh.get(next) != Some(&b'\n') {
                fresh[next - 1] = b'\n';
            }
        }
    }

    fn scan_block(&mut self, sink: &mut impl Sink) {
        self.drop_nuls();
        self.replace_returns();
        let fresh = &self.buffer[self.unscanned..self.filled];
        // A program's output changes as it goes, and with it the phrases that are cheap to look for.
        if self.blocks == 1 || self.blocks % 512 == 8 {
            sink.finder().tune(&fresh[..fresh.len().min(LONGEST_LINE)]);
        }
        self.blocks += 1;
        let whole_lines = memrchr2(b'\n', b'\r', fresh).map_or(0, |last| last + 1);
        let length = if fresh.len() - whole_lines > LONGEST_LINE { break_point(fresh) } else { whole_lines };
        self.scan(self.unscanned + length, sink);

        let dropped = self.unscanned.saturating_sub(HISTORY);
        self.buffer.copy_within(dropped..self.filled, 0);
        self.forgotten += dropped.saturating_sub(self.unseen) as u64;
        self.unseen = self.unseen.saturating_sub(dropped);
        self.unscanned -= dropped;
        self.filled -= dropped;
    }

    fn scan(&mut self, end: usize, sink: &mut impl Sink) {
        while self.unscanned < end {
            let text = &self.buffer[self.unscanned..end];
            let is_attentive = sink.is_attentive();
            let found = if is_attentive { Some(0) } else { sink.finder().find(text) };
            let start = found.map_or(text.len(), |found| line_start(text, found));
            self.lines += memchr_iter(b'\n', &text[..start]).count() as u64;
            let (line, length) = first_line(&text[start..]);
            let is_shown = found.is_some() && (is_attentive || !sink.dismisses(line));
            let ends_line = text[start..start + length].ends_with(b"\n");
            self.ends_in_line = !text[..start + length].ends_with(b"\n");
            let (start, line_length) = (self.unscanned + start, line.len());
            self.unscanned = start + length;
            if is_shown {
                self.catch_up(start, sink);
                // Half of a CRLF is no blank line.
                if line_length > 0 || (ends_line && !self.buffer[..start].ends_with(b"\r")) {
                    sink.line(self.lines + 1, &self.buffer[start..start + line_length]);
                }
                self.unseen = self.unscanned;
                self.lines_shown = self.lines + u64::from(ends_line);
            }
            self.lines += u64::from(ends_line);
        }
    }

    /// Shows the last few lines before `end`, and reports the rest as skipped.
    fn catch_up(&mut self, end: usize, sink: &mut impl Sink) {
        if self.unseen >= end {
            return;
        }
        let recent = &self.buffer[self.unseen.max(end.saturating_sub(HISTORY))..end];
        let breaks = memchr::memchr2_iter(b'\n', b'\r', recent).rev().filter(|&at| !recent[at..].starts_with(b"\r\n"));
        let is_all = self.forgotten == 0 && recent.len() == end - self.unseen;
        let start = match breaks.take(CONTEXT + 1).enumerate().last() {
            Some((index, at)) if index == CONTEXT || !is_all => at + 1,
            _ => 0,
        };
        let mut context = &recent[start..];
        let mut lines = self.lines - memchr_iter(b'\n', context).count() as u64;
        let bytes = std::mem::take(&mut self.forgotten) + (end - self.unseen - context.len()) as u64;
        sink.skipped(lines.saturating_sub(self.lines_shown), bytes);
        while !context.is_empty() {
            let (line, length) = first_line(context);
            sink.line(lines + 1, line);
            lines += u64::from(context[..length].ends_with(b"\n"));
            context = &context[length..];
        }
    }
}

/// A progress bar prints its carriage return first. A paste may have gained a line feed at its end.
fn ends_lines_with_returns(head: &[u8]) -> bool {
    let head = head.trim_ascii_end();
    memchr(b'\n', head).is_none() && memchr(b'\r', head).is_some_and(|at| at > 0)
}

/// Where the line around `at` begins, or a little before `at` if the line is too long to read whole.
fn line_start(text: &[u8], at: usize) -> usize {
    let start = memrchr2(b'\n', b'\r', &text[..at]).map_or(0, |end| end + 1);
    if at - start > LONGEST_LINE / 2 { word_start(text, at - 200) } else { start }
}

/// The first line, and its length with its ending. A progress bar's carriage return ends one too.
fn first_line(text: &[u8]) -> (&[u8], usize) {
    let head = &text[..text.len().min(LONGEST_LINE)];
    let Some(end) = memchr2(b'\n', b'\r', head) else {
        let end = if head.len() < text.len() { break_point(head) } else { head.len() };
        return (&text[..end], end);
    };
    let returns = text[end..].iter().take(2).take_while(|&&byte| byte == b'\r').count();
    (&text[..end], if text.get(end + returns) == Some(&b'\n') { end + returns + 1 } else { end + 1 })
}

/// Where to cut an overlong line: before the traceback that starts near its end, if one does.
fn break_point(text: &[u8]) -> usize {
    let tail = text.len().saturating_sub(HISTORY).max(1);
    memchr::memmem::find(&text[tail..], b"Trace")
        .map_or_else(|| word_start(text, text.len() - 256.min(text.len() - 1)), |at| tail + at)
}

/// A little before `at`, so that neither a character nor a secret is cut in two.
fn word_start(text: &[u8], at: usize) -> usize {
    let from = at.saturating_sub(HISTORY);
    memrchr2(b' ', b',', &text[from..at]).map_or(at, |gap| from + gap + 1)
}
