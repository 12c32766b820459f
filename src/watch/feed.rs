//! Carries a copy of the job's output to the analysis, which must never hold the job up.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::tails::Tails;
use crate::read::log::Log;
use crate::system::text::Encoding;

/// How far the analysis may lag.
const MOST_BYTES: usize = 4 << 20;
/// How long it then has to make room, before what it has not read is dropped.
const PATIENCE: Duration = Duration::from_millis(100);

/// Where the job's streams go, besides to ours.
#[derive(Clone)]
pub struct Tap {
    pub feed: Feed,
    pub tails: Tails,
    pub encoding: Encoding,
}

#[derive(Clone, Default)]
pub struct Feed(Arc<(Mutex<Queue>, Condvar)>);

#[derive(Default)]
struct Queue {
    items: VecDeque<Item>,
    bytes: usize,
    dropped: u64,
    closed: bool,
}

pub enum Item {
    Output(Vec<u8>),
    /// Asks what the output before it shows.
    Question(Sender<Log>),
}

/// Dropping it closes the feed.
pub struct Reader(Feed);

impl Feed {
    pub fn reader(&self) -> Reader {
        Reader(self.clone())
    }

    pub fn push(&self, piece: Vec<u8>) {
        let is_full = |queue: &mut Queue| queue.bytes > MOST_BYTES && !queue.closed;
        let waited = self.0.1.wait_timeout_while(self.queue(), PATIENCE, is_full);
        let (mut queue, _) = waited.unwrap_or_else(PoisonError::into_inner);
        if is_full(&mut queue) {
            queue.items.retain(|item| matches!(item, Item::Question(_)));
            queue.dropped += std::mem::take(&mut queue.bytes) as u64;
        }
        if !queue.closed && !piece.is_empty() {
            queue.bytes += piece.len();
            queue.items.push_back(Item::Output(piece));
            self.0.1.notify_all();
        }
    }

    /// No answer comes once the feed is closed.
    pub fn ask(&self) -> Receiver<Log> {
        let ((sender, receiver), mut queue) = (mpsc::channel(), self.queue());
        if !queue.closed {
            queue.items.push_back(Item::Question(sender));
            self.0.1.notify_all();
        }
        receiver
    }

    /// Gives how many bytes the analysis missed.
    pub fn close(&self) -> u64 {
        let mut queue = self.queue();
        queue.closed = true;
        self.0.1.notify_all();
        queue.dropped
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Iterator for Reader {
    type Item = Item;

    fn next(&mut self) -> Option<Item> {
        let Self(feed) = self;
        let waited = feed.0.1.wait_while(feed.queue(), |queue| queue.items.is_empty() && !queue.closed);
        let mut queue = waited.unwrap_or_else(PoisonError::into_inner);
        let item = queue.items.pop_front()?;
        if let Item::Output(piece) = &item {
            queue.bytes -= piece.len();
        }
        feed.0.1.notify_all();
        Some(item)
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        self.0.close();
        // Whoever waits for an answer learns that none will come.
        self.0.queue().items.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stalled_analysis_loses_old_output_and_keeps_the_end() {
        let feed = Feed::default();
        let stalled = feed.reader();
        feed.push(vec![b'x'; MOST_BYTES + 1]);
        feed.push(b"the end".to_vec());
        assert_eq!(feed.close(), MOST_BYTES as u64 + 1);
        assert!(matches!(&stalled.collect::<Vec<_>>()[..], [Item::Output(piece)] if piece == b"the end"));
    }

    #[test]
    fn a_dead_analysis_costs_no_memory() {
        let feed = Feed::default();
        drop(feed.reader());
        feed.push(b"output".to_vec());
        assert_eq!(feed.queue().bytes, 0);
    }
}
