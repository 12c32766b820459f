//! Ctrl-C for a command that has something to clear away before it ends.

use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};

static INTERRUPTED: OnceLock<Arc<AtomicBool>> = OnceLock::new();

/// From now on, a request to end only sets the flag.
pub fn defer() -> Arc<AtomicBool> {
    let flag = Arc::clone(INTERRUPTED.get_or_init(Arc::default));
    #[cfg(unix)]
    super::signals::note_endings(note);
    // SAFETY: the handler lives as long as the program.
    #[cfg(windows)]
    unsafe {
        windows_sys::Win32::System::Console::SetConsoleCtrlHandler(Some(note), 1)
    };
    flag
}

#[cfg(unix)]
static SIGNAL: std::sync::atomic::AtomicI32 = std::sync::atomic::AtomicI32::new(libc::SIGINT);

#[cfg(unix)]
extern "C" fn note(signal: libc::c_int) {
    SIGNAL.store(signal, SeqCst);
    INTERRUPTED.get().inspect(|flag| flag.store(true, SeqCst));
}

#[cfg(windows)]
extern "system" fn note(_event: u32) -> i32 {
    INTERRUPTED.get().inspect(|flag| flag.store(true, SeqCst));
    1
}

/// Ends as the request would have ended us.
pub fn end() -> ExitCode {
    #[cfg(unix)]
    super::signals::die_of(SIGNAL.load(SeqCst));
    ExitCode::from(130)
}
