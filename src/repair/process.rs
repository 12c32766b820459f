//! Runs a program with its output in a file, for as long as the clock and its watcher allow.

use std::fs::File;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::clock::Clock;
use crate::system::process_group::Group;

const LONGEST_PAUSE: Duration = Duration::from_millis(50);
/// A launcher such as torchrun needs this long to end its workers, which are outside its group.
const TIME_TO_STOP: Duration = Duration::from_secs(10);

/// None if `may_go_on`, which is told the time so far, had it stopped. Nothing that it started outlives it.
pub fn run(
    command: &mut Command,
    output: &Path,
    clock: &Clock,
    mut may_go_on: impl FnMut(Duration) -> bool,
) -> Result<Option<ExitStatus>> {
    clock.check()?;
    let file = File::create(output).with_context(|| format!("cannot write {}", output.display()))?;
    command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file);
    let spawned = Group::spawn(command).with_context(|| format!("cannot run `{}`", command.get_program().display()));
    let (started, mut running) = (Instant::now(), spawned.map(|(child, group)| Running { child, group })?);
    loop {
        let status = running.child.try_wait()?;
        // On Windows, Ctrl-C has reached the program too, and its ending means nothing.
        clock.check()?;
        if status.is_some() || !may_go_on(started.elapsed()) {
            return Ok(status);
        }
        sleep((started.elapsed() / 10).clamp(LONGEST_PAUSE / 50, LONGEST_PAUSE));
    }
}

struct Running {
    child: Child,
    group: Group,
}

impl Drop for Running {
    fn drop(&mut self) {
        let mut is_running = || matches!(self.child.try_wait(), Ok(None));
        if is_running() {
            self.group.ask_to_end();
            let asked = Instant::now();
            while is_running() && asked.elapsed() < TIME_TO_STOP {
                sleep(LONGEST_PAUSE);
            }
        }
        self.group.kill();
    }
}
