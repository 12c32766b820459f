//! Runs a program with a deadline, and keeps a bounded amount of what it prints.

use std::io::{self, Read};
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};
use std::{fmt, thread};

use super::process_group::Group;

/// The most that is kept of each stream: its end, where replies and errors are.
const LIMIT: usize = 4 << 20;
/// How soon we notice that a program has ended while something that it started holds its pipes.
const PATIENCE: Duration = Duration::from_millis(50);

#[derive(Debug)]
pub enum Failure {
    Start(io::Error),
    /// It was killed, having printed this much.
    Deadline {
        after: Duration,
        stdout: Vec<u8>,
        stderr: Vec<u8>,
    },
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Start(error) => write!(out, "could not be started: {error}"),
            Self::Deadline { after, .. } => write!(out, "did not answer in {} s", after.as_secs_f64()),
        }
    }
}

impl std::error::Error for Failure {}

/// Runs `command` without input. At the deadline it is killed, on Unix with all that it started.
pub fn run(command: &mut Command, deadline: Duration) -> Result<Output, Failure> {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let started = Instant::now();
    let (mut child, group) = Group::spawn(command).map_err(Failure::Start)?;
    let (sender, chunks) = mpsc::sync_channel(16);
    forward(child.stdout.take(), 0, sender.clone());
    forward(child.stderr.take(), 1, sender);

    let mut printed = [Vec::new(), Vec::new()];
    let mut pause = Duration::from_micros(50);
    let mut status = None;
    loop {
        let left = deadline.saturating_sub(started.elapsed());
        match chunks.recv_timeout(left.min(PATIENCE)) {
            Ok((stream, bytes)) => keep(&mut printed[stream], &bytes),
            Err(RecvTimeoutError::Timeout) if status.is_some() => break,
            Err(RecvTimeoutError::Timeout) => status = child.try_wait().map_err(Failure::Start)?,
            Err(RecvTimeoutError::Disconnected) => {
                status = child.try_wait().map_err(Failure::Start)?;
                if status.is_some() {
                    break;
                }
                thread::sleep(pause);
                pause = (pause * 2).min(PATIENCE);
            }
        }
        if left.is_zero() {
            break;
        }
    }
    let [stdout, stderr] = printed;
    match status {
        Some(status) => Ok(Output { status, stdout, stderr }),
        None => {
            group.kill();
            abandon(child);
            Err(Failure::Deadline { after: deadline, stdout, stderr })
        }
    }
}

/// Such as `exited with code 1` or `was killed by SIGSEGV`.
pub fn describe(status: ExitStatus) -> String {
    match (super::status::crash_name(status), status.code()) {
        (Some(name), _) => format!("was killed by {name}"),
        (None, Some(code)) => format!("exited with code {code}"),
        (None, None) => format!("ended with {status}"),
    }
}

fn forward(pipe: Option<impl Read + Send + 'static>, stream: usize, sender: SyncSender<(usize, Vec<u8>)>) {
    let Some(mut pipe) = pipe else { return };
    thread::spawn(move || {
        let mut buffer = [0; 16 << 10];
        while let Ok(length @ 1..) = pipe.read(&mut buffer) {
            if sender.send((stream, buffer[..length].to_vec())).is_err() {
                break;
            }
        }
    });
}

fn keep(printed: &mut Vec<u8>, bytes: &[u8]) {
    printed.extend_from_slice(bytes);
    if printed.len() > LIMIT {
        printed.drain(..LIMIT / 2);
    }
}

/// A process that is stuck in a driver outlives even SIGKILL, so nobody waits for it.
fn abandon(mut child: Child) {
    let _ = child.kill();
    thread::spawn(move || child.wait());
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn shell(script: &str, seconds: f64) -> Result<Output, Failure> {
        run(Command::new("sh").args(["-c", script]), Duration::from_secs_f64(seconds))
    }

    #[test]
    fn keeps_both_streams_and_the_status() {
        let output = shell("echo out; echo err >&2; exit 3", 60.0).unwrap();
        assert_eq!((&output.stdout[..], &output.stderr[..]), (&b"out\n"[..], &b"err\n"[..]));
        assert_eq!(describe(output.status), "exited with code 3");
        assert_eq!(describe(shell("kill -SEGV $$", 60.0).unwrap().status), "was killed by SIGSEGV");
    }

    #[test]
    fn stops_programs_that_hang_flood_or_close_their_pipes() {
        for script in ["sleep 600", "yes", "exec sleep 600 >&- 2>&-"] {
            let Err(Failure::Deadline { stdout, .. }) = shell(script, 0.2) else { panic!("{script} ended") };
            assert!(stdout.len() <= LIMIT);
        }
    }

    #[test]
    fn does_not_wait_for_what_a_program_leaves_behind() {
        let output = shell("sleep 600 & echo $!", 600.0).unwrap();
        let left_behind = String::from_utf8(output.stdout).unwrap();
        assert!(shell(&format!("kill {left_behind}"), 60.0).unwrap().status.success());
    }
}
