//! One line of progress on a terminal's standard error, shown only once the work proves slow.

use std::io::{IsTerminal, Write, stderr};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use terminal_size::{Width, terminal_size_of};

const QUIET_FOR: Duration = Duration::from_millis(500);
const REDRAW_EVERY: Duration = Duration::from_millis(100);

/// Dropping it clears the line.
pub struct Progress {
    text: Arc<Mutex<String>>,
    painter: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Progress {
    pub fn start(text: impl Into<String>) -> Self {
        let text = Arc::new(Mutex::new(text.into()));
        let painter = stderr().is_terminal().then(|| {
            let (stop, stopped) = mpsc::channel();
            let text = Arc::clone(&text);
            (stop, thread::spawn(move || paint(&text, &stopped)))
        });
        Self { text, painter }
    }

    pub fn set(&self, text: impl Into<String>) {
        if let (Some(_), Ok(mut shown)) = (&self.painter, self.text.lock()) {
            *shown = text.into();
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((stop, painter)) = self.painter.take() {
            drop(stop);
            let _ = painter.join();
        }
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
