//! How the process ends on Unix.

use std::os::unix::process::ExitStatusExt;
use std::process::{ExitCode, ExitStatus};

use crate::system::process_group;

/// Probes run in groups of their own, which a signal that ends us would not reach.
pub fn take_probes_along() {
    note_endings(kill_all_and_die);
}

/// Has the signals that would end us call `handler`, which must be async-signal-safe. What is ignored stays so.
pub fn note_endings(handler: extern "C" fn(libc::c_int)) {
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        // SAFETY: `sigaction` is plain data that the call fills, and the handler is async-signal-safe.
        unsafe {
            let mut current: libc::sigaction = std::mem::zeroed();
            if libc::sigaction(signal, std::ptr::null(), &mut current) == 0 && current.sa_sigaction != libc::SIG_IGN {
                libc::signal(signal, handler as *const () as libc::sighandler_t);
            }
        }
    }
}

extern "C" fn kill_all_and_die(signal: libc::c_int) {
    process_group::kill_all();
    die_of(signal);
}

/// Ends as a job did: with its code, or as a shell reports a signal.
pub fn exit_as(status: ExitStatus) -> ExitCode {
    // A shell breaks out of its loop only if we die of Ctrl-C too.
    if status.signal() == Some(libc::SIGINT) {
        die_of(libc::SIGINT);
    }
    ExitCode::from(status.code().unwrap_or(128 + status.signal().unwrap_or(0)) as u8)
}

pub fn die_of(signal: libc::c_int) {
    // SAFETY: these calls take no pointers, and are async-signal-safe.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}
