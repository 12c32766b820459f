//! Notices on standard error, and on a terminal one line of progress, shown only once the work proves slow.

use std::io::{IsTerminal, Write, stderr};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use terminal_size::{Width, terminal_size_of};

use super::session::complain;
use crate::system::progress::Listener;

const QUIET_FOR: Duration = Duration::from_millis(500);
const REDRAW_EVERY: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Terminal(Mutex<Option<Painter>>);

struct Painter {
    text: Arc<Mutex<String>>,
    stop: Sender<()>,
    thread: JoinHandle<()>,
}

impl Listener for Terminal {
    fn notice(&self, message: &str) {
        complain(message);
    }

    fn progress(&self, text: Option<&str>) {
        let Ok(mut painter) = self.0.lock() else { return };
        *painter = match (painter.take(), text) {
            (None, Some(text)) => stderr().is_terminal().then(|| Painter::start(text)),
            (Some(painter), Some(text)) => {
                let _ = painter.text.lock().map(|mut shown| text.clone_into(&mut shown));
                Some(painter)
            }
            (painter, None) => return painter.into_iter().for_each(Painter::clear),
        };
    }
}

impl Painter {
    fn start(text: &str) -> Self {
        let text = Arc::new(Mutex::new(text.to_owned()));
        let ((stop, stopped), shared) = (mpsc::channel(), Arc::clone(&text));
        Self { text, stop, thread: thread::spawn(move || paint(&shared, &stopped)) }
    }

    fn clear(self) {
        drop(self.stop);
        let _ = self.thread.join();
    }
}

/// Uses only carriage returns and spaces, which every console understands.
fn paint(text: &Mutex<String>, stopped: &mpsc::Receiver<()>) {
    let started = Instant::now();
    let (mut wait, mut painted) = (QUIET_FOR, 0);
    while stopped.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
        let Ok(line) = text.lock().map(|text| format!("{text} ({} s)", started.elapsed().as_secs())) else { break };
        let room = terminal_size_of(stderr()).map_or(80, |(Width(width), _)| usize::from(width)).saturating_sub(1);
        let line = fit(&line, room);
        let width = textwrap::core::display_width(&line);
        painted = painted.max(width);
        let _ = write!(stderr(), "\r{line}{}", " ".repeat(painted - width));
        wait = REDRAW_EVERY;
    }
    if painted > 0 {
        let _ = write!(stderr(), "\r{}\r", " ".repeat(painted));
    }
}

fn fit(line: &str, room: usize) -> String {
    let mut used = 0;
    let fits = |c: &char| {
        used += textwrap::core::display_width(c.encode_utf8(&mut [0; 4]));
        used <= room
    };
    line.chars().filter(|c| !c.is_control()).take_while(fits).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_line_never_wraps_or_holds_control_codes() {
        assert_eq!(super::fit("a\x1b\n日本語", 6), "a日本");
    }
}
