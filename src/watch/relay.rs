//! Copies one of the job's streams to ours as it comes, and its lines to the analysis.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::Stream;
use super::feed::{Feed, Tap};

const CHUNK: usize = 64 << 10;
/// More than a pipe or a terminal can hold when the job ends.
const BACKLOG: u64 = 4 << 20;
const TICK: Duration = Duration::from_millis(1);
/// For how many ticks after the job's end we listen to what it left running.
const IDLE_TICKS: u32 = 200;

pub struct Relay {
    thread: JoinHandle<()>,
    state: Arc<Mutex<State>>,
    feed: Feed,
}

#[derive(Default)]
struct State {
    /// The job's end and ours, while the stream is open.
    ends: Option<Arc<(File, File)>>,
    is_waiting: bool,
    copied: u64,
    /// Kept from the analysis until it is whole, so that two streams do not mix within a line.
    line: Vec<u8>,
    lost: Option<io::Error>,
}

impl Relay {
    pub fn start(from: File, to: File, stream: Stream, tap: &Tap) -> Self {
        let ends = Arc::new((from, to));
        let state = Arc::new(Mutex::new(State { ends: Some(Arc::clone(&ends)), ..State::default() }));
        let (shared, copy) = (Arc::clone(&state), tap.clone());
        let thread = thread::spawn(move || {
            relay(Tee { from: &ends.0, to: &ends.1, state: &shared, is_over: false }, stream, &copy);
            lock(&shared).ends = None;
        });
        Self { thread, state, feed: tap.feed.clone() }
    }

    /// Returns once all that the job wrote is delivered, however slow our reader is. Gives the error that lost any.
    pub fn drain(&self) -> Option<io::Error> {
        let limit = lock(&self.state).copied + BACKLOG;
        let mut idle = 0;
        while !self.thread.is_finished() && idle < IDLE_TICKS && lock(&self.state).copied < limit {
            thread::sleep(TICK);
            idle += u32::from(lock(&self.state).is_waiting);
        }
        let mut state = lock(&self.state);
        self.feed.push([std::mem::take(&mut state.line), b"\n".to_vec()].concat());
        state.lost.take()
    }

    /// The job's end and ours, unless the stream has ended.
    #[cfg(unix)]
    pub fn open_ends(&self) -> Option<Arc<(File, File)>> {
        lock(&self.state).ends.clone()
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Reads the job's stream, and writes the very bytes to ours before they are decoded.
struct Tee<'a> {
    from: &'a File,
    to: &'a File,
    state: &'a Mutex<State>,
    is_over: bool,
}

impl Read for Tee<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !self.is_over {
            lock(self.state).is_waiting = true;
            let chunk = match self.from.read(buffer) {
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                // A terminal ends with an error.
                Ok(0) | Err(_) => break,
                Ok(length) => &buffer[..length],
            };
            lock(self.state).is_waiting = false;
            match write(self.to, chunk) {
                // Closing our end lets the job find the broken pipe, as it would without us.
                Err(error) if error.kind() == ErrorKind::BrokenPipe => break,
                Err(error) => lock(self.state).lost = Some(error),
                Ok(()) => {}
            }
            lock(self.state).copied += chunk.len() as u64;
            return Ok(chunk.len());
        }
        self.is_over = true;
        Ok(0)
    }
}

fn relay(tee: Tee, stream: Stream, tap: &Tap) {
    let mut buffer = vec![0; CHUNK];
    let state = tee.state;
    // The decoder first asks for three bytes, which must not part the job's first write in two.
    let mut text = tap.encoding.stream(BufReader::with_capacity(CHUNK, tee));
    while let Ok(length @ 1..) = text.read(&mut buffer) {
        let chunk = &buffer[..length];
        tap.tails.push(stream, chunk);
        let mut state = lock(state);
        let is_long = state.line.len() >= CHUNK;
        let end = memchr::memrchr(b'\n', chunk).map(|at| at + 1).or(is_long.then_some(chunk.len()));
        state.line.extend_from_slice(&chunk[..end.unwrap_or(chunk.len())]);
        if let Some(end) = end {
            tap.feed.push(std::mem::replace(&mut state.line, chunk[end..].to_vec()));
        }
    }
}

/// Another program may have made our stream non-blocking.
fn write(mut to: &File, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        match to.write(bytes) {
            Ok(0) => return Err(ErrorKind::WriteZero.into()),
            Ok(written) => bytes = &bytes[written..],
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => thread::sleep(TICK),
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
