//! The job on Windows. It writes to a console directly, since only there do colours, progress bars and Unicode all
//! work, and the console is read back afterwards. Output to a file or a pipe passes through us.

use std::fs::File;
use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::time::Instant;

use windows_sys::Win32::System::Console::{
    CONSOLE_SCREEN_BUFFER_INFO, COORD, GetConsoleScreenBufferInfo, ReadConsoleOutputCharacterW, SetConsoleCtrlHandler,
};

use super::feed::Tap;
use super::relay::Relay;
use super::{Ending, Launch, Stop, Stream};

/// How much of the console's last text marks where the job's output starts.
const LANDMARK: usize = 200;

static INTERRUPTED: Mutex<Option<Instant>> = Mutex::new(None);

pub struct Job {
    command: Option<Command>,
    /// The console, and the text that it ended with before the job.
    console: Option<(OwnedHandle, String)>,
    tap: Tap,
    interrupts: Option<Interrupts>,
    pub relays: Vec<Relay>,
}

impl Job {
    pub fn prepare(launch: Launch, tap: &Tap) -> io::Result<Self> {
        let Launch { caller, program, arguments, outputs } = launch;
        let mut job = Self { command: None, console: None, tap: tap.clone(), interrupts: None, relays: Vec::new() };
        let mut command = caller.command(caller.locate(program));
        command
            .args(arguments)
            .stdout(job.channel(outputs.output.into(), Stream::Output)?)
            .stderr(job.channel(outputs.error.into(), Stream::Error)?);
        job.command = Some(command);
        Ok(job)
    }

    fn channel(&mut self, ours: OwnedHandle, stream: Stream) -> io::Result<Stdio> {
        if let Some(text) = console_text(&ours) {
            let (text, theirs) = (text.trim_end(), ours.try_clone()?);
            self.console =
                Some((ours, text[text.floor_char_boundary(text.len().saturating_sub(LANDMARK))..].to_owned()));
            return Ok(theirs.into());
        }
        let (reader, writer) = io::pipe()?;
        self.relays.push(Relay::start(File::from(OwnedHandle::from(reader)), ours.into(), stream, &self.tap));
        Ok(writer.into())
    }

    /// Dropping the command closes our copies of the job's ends, so that they can reach their end.
    pub fn spawn(&mut self) -> io::Result<Child> {
        self.interrupts = Some(Interrupts::catch());
        self.command.take().ok_or(io::ErrorKind::InvalidInput)?.spawn()
    }

    pub fn wait(&mut self, child: &mut Child) -> io::Result<Ending> {
        let status = child.wait()?;
        self.interrupts = None;
        if let Some((console, landmark)) = self.console.as_ref().filter(|_| !status.success()) {
            let text = console_text(console).unwrap_or_default();
            let since = text.rsplit_once(landmark.as_str()).filter(|_| !landmark.is_empty()).map(|(_, since)| since);
            let text = since.unwrap_or(&text);
            self.tap.tails.push(Stream::Error, text.as_bytes());
            self.tap.feed.push(text.into());
        }
        let interrupted = INTERRUPTED.lock().ok().and_then(|mut at| at.take());
        Ok(Ending { status, stop: interrupted.map(|at| (Stop::Keyboard, at)) })
    }
}

pub fn signal_behind(_code: i32) -> Option<&'static str> {
    None
}

/// Keeps Ctrl-C from ending us, until it is dropped.
struct Interrupts;

impl Interrupts {
    fn catch() -> Self {
        // SAFETY: the handler lives as long as the program.
        unsafe { SetConsoleCtrlHandler(Some(on_interrupt), 1) };
        Self
    }
}

impl Drop for Interrupts {
    fn drop(&mut self) {
        // SAFETY: removes the handler that `catch` added.
        unsafe { SetConsoleCtrlHandler(Some(on_interrupt), 0) };
    }
}

/// The console gives the job its own Ctrl-C. We only have to outlive it.
extern "system" fn on_interrupt(_event: u32) -> i32 {
    let _ = INTERRUPTED.lock().map(|mut at| *at = Some(Instant::now()));
    1
}

/// All that a console holds up to its cursor, with wrapped lines joined. None if it is no console.
fn console_text(console: &OwnedHandle) -> Option<String> {
    let mut info = CONSOLE_SCREEN_BUFFER_INFO::default();
    // SAFETY: the handle is open, and the call fills the struct.
    if unsafe { GetConsoleScreenBufferInfo(console.as_raw_handle(), &mut info) } == 0 {
        return None;
    }
    let mut text = String::new();
    let mut cells = vec![0; usize::try_from(info.dwSize.X).ok()?];
    for row in 0..=info.dwCursorPosition.Y {
        let (start, mut read) = (COORD { X: 0, Y: row }, 0);
        // SAFETY: the buffer has room for the length that is given.
        unsafe {
            ReadConsoleOutputCharacterW(
                console.as_raw_handle(),
                cells.as_mut_ptr(),
                cells.len() as u32,
                start,
                &mut read,
            )
        };
        let line = String::from_utf16_lossy(cells.get(..read as usize)?);
        // A row that ends in one space was more likely wrapped there than ended there.
        text += &if line.ends_with("  ") { format!("{}\n", line.trim_end()) } else { line };
    }
    Some(text)
}
