//! A child in a process group of its own, so that what it starts can be killed with it.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

/// The groups that are running. Ctrl-C does not reach them, so the front end's handler has to.
static RUNNING: [AtomicI32; 64] = [const { AtomicI32::new(0) }; 64];

pub struct Group(libc::pid_t);

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let child = command.process_group(0).spawn()?;
        let id = child.id() as libc::pid_t;
        replace_slot(0, id);
        Ok((child, Self(id)))
    }

    pub fn ask_to_end(&self) {
        // SAFETY: killpg takes no pointers.
        unsafe { libc::killpg(self.0, libc::SIGTERM) };
    }

    pub fn kill(&self) {
        // SAFETY: killpg takes no pointers.
        unsafe { libc::killpg(self.0, libc::SIGKILL) };
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        replace_slot(self.0, 0);
    }
}

fn replace_slot(old: libc::pid_t, new: libc::pid_t) {
    RUNNING.iter().find(|slot| slot.compare_exchange(old, new, SeqCst, SeqCst).is_ok());
}

/// For a front end that is about to die. It may be called from a signal handler.
pub fn kill_all() {
    for group in RUNNING.iter().map(|slot| slot.load(SeqCst)).filter(|group| *group != 0) {
        // SAFETY: kill takes no pointers, and is async-signal-safe.
        unsafe { libc::kill(-group, libc::SIGKILL) };
    }
}
