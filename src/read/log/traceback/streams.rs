//! Keeps apart the tracebacks of processes that write to one log.

use super::assemble::{Open, Step};
use super::cpython;
use super::frame::Texts;
use super::parts::{Taken, Traceback};
use crate::read::log::line::{Line, Recent};
use crate::read::log::text::ByHash;
use crate::read::log::timeline::Activity;

#[derive(Clone, Default)]
pub struct Assembler {
    open: ByHash<Open>,
    texts: Texts,
    /// The stream that began a traceback last.
    newest: u64,
    /// Counts lines, as those of a flattened traceback share one number.
    clock: u64,
    next_sweep: u64,
    pub done: Vec<Traceback>,
}

impl Assembler {
    const MOST_OPEN: usize = 8192;
    /// How many lines of others may pass before a silent process's traceback counts as ended.
    const PATIENCE: u64 = 500;

    pub fn is_open(&self) -> bool {
        !self.open.is_empty()
    }

    pub fn is_amid_frames(&self, stream: u64) -> bool {
        self.open.get(&stream).is_some_and(Open::is_amid_frames)
    }

    /// Counts a line, be it only a progress bar.
    pub fn tick(&mut self) {
        self.clock += 1;
        if self.clock >= self.next_sweep {
            self.sweep();
        }
    }

    pub fn take(&mut self, line: &Line, recent: &Recent, activity: Activity) -> Taken {
        self.tick();
        self.follow_header(line);
        if let Some(open) = self.open.get_mut(&line.stream) {
            open.heard_at = self.clock;
            match open.take(line, activity, &mut self.texts) {
                Step::Taken(taken) => return taken,
                Step::Over => self.done.extend(self.open.remove(&line.stream).and_then(Open::close)),
            }
        }
        let Some(mut open) = Open::start(line, recent, activity, &mut self.texts) else { return Taken::No };
        if self.open.len() >= Self::MOST_OPEN {
            self.close_all();
        }
        open.heard_at = self.clock;
        self.newest = line.stream;
        self.open.insert(line.stream, open);
        Taken::Yes
    }

    /// A header and its frames can differ in prefix, when one call logs them all or a prefix is not yet learned.
    fn follow_header(&mut self, line: &Line) {
        if line.stream != self.newest
            && self.open.get(&self.newest).is_some_and(|open| open.is_only_header() && open.heard_at + 1 == self.clock)
            && !self.is_amid_frames(line.stream)
            && cpython::frame(line.body.trim()).is_some()
            && let Some(open) = self.open.remove(&self.newest)
        {
            self.done.extend(self.open.insert(line.stream, open).and_then(Open::close));
        }
    }

    fn sweep(&mut self) {
        let patience = Self::PATIENCE + 4 * self.open.len() as u64;
        let clock = self.clock;
        self.close_if(|open| clock - open.heard_at > if open.is_amid_frames() { 10 * patience } else { patience });
        self.next_sweep = clock + patience;
    }

    pub fn close_all(&mut self) {
        self.close_if(|_| true);
    }

    fn close_if(&mut self, is_over: impl Fn(&Open) -> bool) {
        self.done.extend(self.open.extract_if(|_, open| is_over(open)).filter_map(|(_, open)| open.close()));
        self.done.sort_by_key(|traceback| (traceback.first_line, traceback.rank));
    }
}
