//! A child in a process group of its own, so that what it starts can be killed with it.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::Once;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

/// The groups that are running. Ctrl-C does not reach them, so our handler has to.
static RUNNING: [AtomicI32; 64] = [const { AtomicI32::new(0) }; 64];

pub struct Group(libc::pid_t);

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        static HANDLERS: Once = Once::new();
        HANDLERS.call_once(install_handlers);
        let child = command.process_group(0).spawn()?;
        let id = child.id() as libc::pid_t;
        replace_slot(0, id);
        Ok((child, Self(id)))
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

fn install_handlers() {
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        // SAFETY: `sigaction` is plain data that the call fills, and the handler is async-signal-safe.
        unsafe {
            let mut current: libc::sigaction = std::mem::zeroed();
            if libc::sigaction(signal, std::ptr::null(), &mut current) == 0 && current.sa_sigaction == libc::SIG_DFL {
                libc::signal(signal, kill_all_and_die as *const () as libc::sighandler_t);
            }
        }
    }
}

extern "C" fn kill_all_and_die(signal: libc::c_int) {
    // SAFETY: these calls take no pointers, and are async-signal-safe.
    unsafe {
        for group in RUNNING.iter().map(|slot| slot.load(SeqCst)).filter(|group| *group != 0) {
            libc::kill(-group, libc::SIGKILL);
        }
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}
