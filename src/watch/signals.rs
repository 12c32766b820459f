//! Catches the signals that are meant for the job, and sees that it gets each of them once.
//!
//! A terminal, `timeout` and Slurm signal the whole group, and so the job itself; `kill` and `docker stop` signal only
//! us. A second SIGINT would cut the job's clean-up short, and nothing in a signal tells which kind it is. So an idle
//! `cat` stands by in the group: if it dies too, the job has had the signal.

use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};
use std::time::{Duration, Instant};
use std::{mem, ptr, thread};

use libc::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH, c_int};

use crate::system::Caller;

const CAUGHT: [c_int; 8] = [SIGCHLD, SIGWINCH, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];
/// How far apart a signal may reach the members of a group.
const SPREAD: Duration = Duration::from_millis(100);

/// Where the handler writes while a job runs. A process has one set of handlers, so it can run one job at a time.
static NOTICES: AtomicI32 = AtomicI32::new(-1);

pub struct Signals {
    notices: UnixStream,
    /// Keeps the descriptor in `NOTICES` open.
    _writer: UnixStream,
    /// Each signal, with what it did before.
    caught: Vec<(c_int, libc::sigaction)>,
    caller: Caller,
    witness: Option<Child>,
    /// The last signal that the whole group had, and when.
    shared: Option<(c_int, Instant)>,
}

impl Signals {
    pub fn catch(caller: &Caller) -> io::Result<Self> {
        let (notices, writer) = UnixStream::pair()?;
        writer.set_nonblocking(true)?;
        if NOTICES.compare_exchange(-1, writer.as_raw_fd(), SeqCst, SeqCst).is_err() {
            return Err(io::Error::other("this process is already running a command"));
        }
        let mut caught = Vec::from(CAUGHT.map(|signal| (signal, action(signal))));
        // What is ignored, as under nohup, must stay so for the job to inherit it.
        caught.retain(|(signal, before)| *signal == SIGCHLD || before.sa_sigaction != libc::SIG_IGN);
        for (signal, _) in &caught {
            // SAFETY: `notify` is async-signal-safe.
            unsafe { libc::signal(*signal, notify as *const () as libc::sighandler_t) };
        }
        Ok(Self { notices, _writer: writer, caught, caller: caller.clone(), witness: witness(caller), shared: None })
    }

    pub fn next(&mut self) -> io::Result<c_int> {
        let mut signal = [0];
        self.notices.read_exact(&mut signal)?;
        Ok(signal[0].into())
    }

    pub fn forward(&mut self, signal: c_int, job: &Child) {
        let job = job.id() as libc::pid_t;
        // SAFETY: these calls take no pointers, and the job has not been reaped.
        let is_in_our_group = unsafe { libc::getpgid(job) == libc::getpgrp() };
        if signal == SIGWINCH || !self.reached_the_group(signal) || !is_in_our_group {
            // SAFETY: as above.
            unsafe { libc::kill(job, signal) };
        }
    }

    /// Lets signals act on us again, and gives those that came at the last moment.
    pub fn release(&mut self) -> Vec<c_int> {
        let _ = self.witness.take().map(|mut witness| witness.kill().and_then(|()| witness.wait()));
        for (signal, mut before) in self.caught.drain(..) {
            // While SIGCHLD is ignored, the status of a probe cannot be had.
            if before.sa_sigaction == libc::SIG_IGN {
                before.sa_sigaction = libc::SIG_DFL;
            }
            // SAFETY: the action is one that the system gave.
            unsafe { libc::sigaction(signal, &before, ptr::null_mut()) };
        }
        let mut late = Vec::new();
        let _ = self.notices.set_nonblocking(true).and_then(|()| self.notices.read_to_end(&mut late));
        late.into_iter().map(c_int::from).collect()
    }

    fn reached_the_group(&mut self, signal: c_int) -> bool {
        let started = Instant::now();
        if self.shared.is_some_and(|(last, at)| last == signal && at.elapsed() < SPREAD) {
            return true;
        }
        while let Some(waiting) = self.witness.as_mut().filter(|_| started.elapsed() < SPREAD) {
            if let Ok(Some(status)) = waiting.try_wait() {
                self.witness = witness(&self.caller);
                self.shared = status.signal().map(|signal| (signal, Instant::now()));
                return status.signal() == Some(signal);
            }
            thread::sleep(SPREAD / 50);
        }
        false
    }
}

impl Drop for Signals {
    fn drop(&mut self) {
        self.release();
        NOTICES.store(-1, SeqCst);
    }
}

/// It runs in `/`, so that SIGQUIT leaves no core file of its among the user's.
fn witness(caller: &Caller) -> Option<Child> {
    let mut cat = caller.command("cat");
    cat.current_dir("/").stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
}

fn action(signal: c_int) -> libc::sigaction {
    // SAFETY: `sigaction` is plain data that the call fills.
    unsafe {
        let mut current: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut current);
        current
    }
}

extern "C" fn notify(signal: c_int) {
    // SAFETY: writes one byte that lives through the call, to a descriptor that is open while this is the handler.
    unsafe { libc::write(NOTICES.load(SeqCst), [signal as u8].as_ptr().cast(), 1) };
}
