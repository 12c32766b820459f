//! The job on Unix. It keeps our input, terminal and process group, and only its output passes through us.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::Instant;
use std::{mem, ptr};

use super::feed::Tap;
use super::relay::Relay;
use super::signals::Signals;
use super::{Ending, Launch, Outputs, Stop, Stream};
use crate::system::status::signal_name;

pub struct Job {
    command: Option<Command>,
    signals: Signals,
    /// Each of the job's terminals, with ours that it stands for.
    terminals: Vec<(File, File)>,
    pub relays: Vec<Relay>,
}

impl Job {
    pub fn prepare(launch: Launch, tap: &Tap) -> io::Result<Self> {
        let Launch { caller, program, arguments, outputs: Outputs { output: out, error: err } } = launch;
        let signals = Signals::catch(caller)?;
        let mut job = Self { command: None, signals, terminals: Vec::new(), relays: Vec::new() };
        let identity = |file: &File| file.metadata().map(|it| (it.dev(), it.ino()));
        // One channel keeps the order of what goes to one place.
        let are_one = identity(&out)? == identity(&err)?;
        let stdout = job.channel(out, Stream::Output, tap)?;
        let stderr = if are_one { stdout.try_clone()? } else { job.channel(err, Stream::Error, tap)? };
        let mut command = caller.command(program);
        command.args(arguments).stdout(stdout).stderr(stderr);
        // SAFETY: the hook makes one async-signal-safe call.
        unsafe { command.pre_exec(die_with_parent) };
        job.command = Some(command);
        Ok(job)
    }

    fn channel(&mut self, ours: File, stream: Stream, tap: &Tap) -> io::Result<OwnedFd> {
        let (reader, writer) = match ours.is_terminal().then(|| open_terminal(&ours).ok()).flatten() {
            Some((master, slave)) => {
                self.terminals.push((master.try_clone()?.into(), ours.try_clone()?));
                (master, slave)
            }
            None => io::pipe().map(|(reader, writer)| (reader.into(), writer.into()))?,
        };
        self.relays.push(Relay::start(reader.into(), ours, stream, tap));
        Ok(writer)
    }

    /// Dropping the command closes our copies of the job's ends, so that they can reach their end.
    pub fn spawn(&mut self) -> io::Result<Child> {
        self.command.take().ok_or(io::ErrorKind::InvalidInput)?.spawn()
    }

    pub fn wait(&mut self, child: &mut Child) -> io::Result<Ending> {
        let mut stop = None;
        loop {
            if let Some(status) = child.try_wait()? {
                let late = self.signals.release();
                return Ok(Ending { status, stop: late.into_iter().find_map(stop_for).or(stop) });
            }
            match self.signals.next()? {
                libc::SIGCHLD => {}
                libc::SIGWINCH => {
                    self.terminals.iter().for_each(|(theirs, ours)| copy_size(ours, theirs));
                    self.signals.forward(libc::SIGWINCH, child);
                }
                signal => {
                    stop = stop_for(signal).or(stop);
                    self.signals.forward(signal, child);
                }
            }
        }
    }
}

/// The signal that a shell would report with this code.
pub fn signal_behind(code: i32) -> Option<&'static str> {
    signal_name(code - 128)
}

fn stop_for(signal: libc::c_int) -> Option<(Stop, Instant)> {
    match signal {
        libc::SIGINT | libc::SIGQUIT => Some((Stop::Keyboard, Instant::now())),
        libc::SIGTERM | libc::SIGHUP => Some((Stop::Request, Instant::now())),
        _ => None,
    }
}

/// SIGKILL cannot be forwarded, and an orphan would keep its GPU.
fn die_with_parent() -> io::Result<()> {
    // SAFETY: this option takes no pointers.
    #[cfg(target_os = "linux")]
    unsafe {
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL)
    };
    Ok(())
}

/// A terminal of the size of `ours`, which leaves all translation of line ends to `ours`.
fn open_terminal(ours: &File) -> io::Result<(OwnedFd, OwnedFd)> {
    let (mut master, mut slave) = (0, 0);
    // SAFETY: the optional arguments are null, the descriptors are new, and `termios` is plain data that is filled.
    let (master, slave) = unsafe {
        if libc::openpty(&mut master, &mut slave, ptr::null_mut(), ptr::null_mut(), ptr::null_mut()) != 0 {
            return Err(io::Error::last_os_error());
        }
        let mut modes: libc::termios = mem::zeroed();
        libc::tcgetattr(slave, &mut modes);
        modes.c_oflag &= !libc::OPOST;
        libc::tcsetattr(slave, libc::TCSANOW, &modes);
        (File::from_raw_fd(master), File::from_raw_fd(slave))
    };
    copy_size(ours, &master);
    // Unlike the originals, clones are closed when a program is started.
    Ok((master.try_clone()?.into(), slave.try_clone()?.into()))
}

fn copy_size(from: &File, to: &File) {
    // SAFETY: both requests take a `winsize`, which is plain data.
    unsafe {
        let mut size: libc::winsize = mem::zeroed();
        if libc::ioctl(from.as_raw_fd(), libc::TIOCGWINSZ, &mut size) == 0 {
            libc::ioctl(to.as_raw_fd(), libc::TIOCSWINSZ, &size);
        }
    }
}
