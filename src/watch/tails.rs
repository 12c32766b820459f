//! The end of each of the job's streams, where a program that gives up says why.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::Stream;

const MOST_BYTES: usize = 16 << 10;
/// Two streams that end together may reach us in either order.
const TOGETHER: Duration = Duration::from_secs(1);

#[derive(Clone, Default)]
pub struct Tails(Arc<Mutex<[Tail; 2]>>);

#[derive(Default)]
struct Tail {
    bytes: Vec<u8>,
    written: Option<Instant>,
    is_cut: bool,
}

impl Tails {
    pub fn push(&self, stream: Stream, bytes: &[u8]) {
        let tail = &mut self.0.lock().unwrap_or_else(PoisonError::into_inner)[stream as usize];
        if bytes.len() > MOST_BYTES {
            tail.bytes.clear();
            tail.is_cut = true;
        }
        tail.bytes.extend_from_slice(&bytes[bytes.len().saturating_sub(MOST_BYTES)..]);
        tail.written = Some(Instant::now());
        if tail.bytes.len() > 8 * MOST_BYTES {
            tail.bytes.drain(..tail.bytes.len() - MOST_BYTES);
            tail.is_cut = true;
        }
    }

    /// The last whole lines of standard error and then of standard output, if the job was still writing to them.
    pub fn latest(&self) -> [String; 2] {
        let tails = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let end = tails.iter().filter_map(|tail| tail.written).max();
        let is_late = |tail: &&Tail| tail.written.zip(end).is_some_and(|(at, end)| end - at <= TOGETHER);
        let lines = |tail: &Tail| {
            let mut parts = tail.bytes.splitn(1 + usize::from(tail.is_cut), |byte| b"\r\n".contains(byte));
            String::from_utf8_lossy(parts.nth(tail.is_cut.into()).unwrap_or_default()).into_owned()
        };
        [Stream::Error, Stream::Output]
            .map(|stream| Some(&tails[stream as usize]).filter(is_late).map(lines).unwrap_or_default())
    }
}
