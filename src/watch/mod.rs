//! A running command: its output is passed on and read as it comes, and signals reach it as they would without us.

mod feed;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod job;
mod relay;
#[cfg(unix)]
mod signals;
mod tails;

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::process::{Child, ExitStatus};
use std::sync::mpsc::Receiver;
use std::thread;
use std::time::{Duration, Instant};

use crate::read::host::system::cgroup::Cgroup;
use crate::read::log::{self, Log};
use crate::system::table::Tables;
use crate::system::text::Encoding;
use crate::system::{Caller, status};
use feed::{Feed, Item, Tap};
use job::Job;
use relay::Relay;
use tails::Tails;

/// A job that ends this soon after it was told to stop has not failed of itself.
const TIME_TO_STOP: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub enum Stream {
    Output,
    Error,
}

/// Where a command's two streams are passed on to.
pub struct Outputs {
    pub output: File,
    pub error: File,
}

pub struct Launch<'a> {
    pub caller: &'a Caller,
    pub program: &'a OsStr,
    pub arguments: &'a [OsString],
    pub outputs: Outputs,
}

/// From `prepare` until the command ends, the signals that the process gets are the command's.
pub struct Watch {
    job: Job,
    tap: Tap,
    cgroup: Cgroup,
    kills_before: Option<u64>,
}

pub struct Running {
    watch: Watch,
    process: Child,
}

/// The output of a command that is running.
#[derive(Clone)]
pub struct Output(Feed);

pub struct Ended {
    pub status: ExitStatus,
    /// How many processes of our cgroup were killed for memory meanwhile.
    pub oom_kills: Option<u64>,
    /// The errors that kept some of its output from being passed on.
    pub losses: Vec<io::Error>,
    /// The bytes of output that the analysis did not see.
    pub missed: u64,
    /// How its standard error and its standard output end.
    pub tails: [String; 2],
    stop: Option<Stop>,
    analysis: Receiver<Log>,
    #[cfg(unix)]
    relays: Vec<Relay>,
}

struct Ending {
    status: ExitStatus,
    stop: Option<(Stop, Instant)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Stop {
    Keyboard,
    #[cfg(unix)]
    Request,
}

impl Watch {
    /// `literals` and `tables` are those of the log's reader.
    pub fn prepare(launch: Launch, encoding: Encoding, literals: &[&str], tables: Tables) -> io::Result<Self> {
        let cgroup = Cgroup::of_this_process();
        let tap = Tap { feed: Feed::default(), tails: Tails::default(), encoding };
        let job = Job::prepare(launch, &tap)?;
        analyse(&tap.feed, literals, tables);
        Ok(Self { job, tap, kills_before: cgroup.oom_kills(), cgroup })
    }

    pub fn start(mut self) -> io::Result<Running> {
        // Closing the feed ends the analysis.
        let process = self.job.spawn().inspect_err(|_| _ = self.tap.feed.close())?;
        Ok(Running { watch: self, process })
    }
}

impl Running {
    /// For another thread, to look at the output while this one waits.
    pub fn output(&self) -> Output {
        Output(self.watch.tap.feed.clone())
    }

    pub fn wait(mut self) -> io::Result<Ended> {
        let Watch { mut job, tap, cgroup, kills_before } = self.watch;
        let Ending { status, stop } = job.wait(&mut self.process)?;
        let oom_kills = cgroup.oom_kills().zip(kills_before).map(|(after, before)| after.saturating_sub(before));
        let losses = job.relays.iter().filter_map(Relay::drain).collect();
        let analysis = tap.feed.ask();
        Ok(Ended {
            status,
            oom_kills,
            losses,
            missed: tap.feed.close(),
            tails: tap.tails.latest(),
            stop: stop.filter(|(_, at)| at.elapsed() < TIME_TO_STOP).map(|(stop, _)| stop),
            analysis,
            #[cfg(unix)]
            relays: job.relays,
        })
    }
}

impl Output {
    /// What its whole lines show so far. None once the command has ended, or if the analysis is behind after `patience`.
    pub fn so_far(&self, patience: Duration) -> Option<Log> {
        self.0.ask().recv_timeout(patience).ok()
    }
}

impl Ended {
    /// Ctrl-C and a closed pipe are no failures.
    pub fn has_failed(&self) -> bool {
        let is_harmless = |(name, _): (String, bool)| ["SIGINT", "SIGPIPE", "STATUS_CONTROL_C_EXIT"].contains(&&*name);
        !self.status.success() && !self.signal().is_some_and(is_harmless) && self.stop != Some(Stop::Keyboard)
    }

    pub fn was_stopped(&self) -> bool {
        self.stop.is_some()
    }

    /// The signal or Windows status, and whether it is only inferred from a shell's exit code.
    pub fn signal(&self) -> Option<(String, bool)> {
        let inferred = || job::signal_behind(self.status.code()?).map(|name| (name.to_owned(), true));
        status::crash_name(self.status).map(|name| (name, false)).or_else(inferred)
    }

    /// What its output showed. It is given once, and not if the analysis failed or is still behind after `patience`.
    pub fn log(&self, patience: Duration) -> Option<Log> {
        self.analysis.recv_timeout(patience).ok()
    }

    /// For a process that is about to exit: what the job left running may print on, and must not find its pipe broken.
    #[cfg(unix)]
    pub fn hand_over(&self, caller: &Caller) {
        for ends in self.relays.iter().filter_map(Relay::open_ends) {
            if let (Ok(theirs), Ok(ours)) = (ends.0.try_clone(), ends.1.try_clone()) {
                let _ = caller.command("cat").stdin(theirs).stdout(ours).stderr(std::process::Stdio::null()).spawn();
            }
        }
    }
}

fn analyse(feed: &Feed, literals: &[&str], tables: Tables) {
    let items = feed.reader();
    let literals: Vec<String> = literals.iter().map(|&literal| literal.to_owned()).collect();
    thread::spawn(move || {
        let mut reader = log::Reader::new(&literals.iter().map(String::as_str).collect::<Vec<_>>(), &tables);
        let mut log = reader.start("output");
        for item in items {
            match item {
                Item::Output(piece) => log.push(&piece),
                Item::Question(answer) => _ = answer.send(log.so_far()),
            }
        }
    });
}
