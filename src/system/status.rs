//! Names for the ways in which a process can be ended by force.

use std::process::ExitStatus;

/// The signal, or the Windows status code, that ended a process.
pub fn crash_name(status: ExitStatus) -> Option<String> {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return Some(signal_name(signal).map_or(format!("signal {signal}"), str::to_owned));
    }
    windows_status_name(status.code()? as u32)
}

#[cfg(unix)]
pub fn signal_name(signal: i32) -> Option<&'static str> {
    macro_rules! name_among {
        ($($name:ident)*) => { match signal { $(libc::$name => Some(stringify!($name)),)* _ => None } };
    }
    name_among!(SIGHUP SIGINT SIGQUIT SIGILL SIGTRAP SIGABRT SIGBUS SIGFPE SIGKILL SIGUSR1 SIGSEGV SIGUSR2 SIGPIPE
        SIGALRM SIGTERM SIGXCPU SIGXFSZ SIGSYS)
}

fn windows_status_name(code: u32) -> Option<String> {
    let name = match code {
        0xC000_0005 => "STATUS_ACCESS_VIOLATION",
        0xC000_0006 => "STATUS_IN_PAGE_ERROR",
        0xC000_0017 => "STATUS_NO_MEMORY",
        0xC000_001D => "STATUS_ILLEGAL_INSTRUCTION",
        0xC000_007B => "STATUS_INVALID_IMAGE_FORMAT",
        0xC000_0094 => "STATUS_INTEGER_DIVIDE_BY_ZERO",
        0xC000_00FD => "STATUS_STACK_OVERFLOW",
        0xC000_012D => "STATUS_COMMITMENT_LIMIT",
        0xC000_0135 => "STATUS_DLL_NOT_FOUND",
        0xC000_0138 => "STATUS_ORDINAL_NOT_FOUND",
        0xC000_0139 => "STATUS_ENTRYPOINT_NOT_FOUND",
        0xC000_013A => "STATUS_CONTROL_C_EXIT",
        0xC000_0142 => "STATUS_DLL_INIT_FAILED",
        0xC000_0374 => "STATUS_HEAP_CORRUPTION",
        0xC000_0409 => "STATUS_STACK_BUFFER_OVERRUN",
        0xC000_0000..=0xC0FF_FFFF => return Some(format!("status {code:#010X}")),
        _ => return None,
    };
    Some(name.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_a_windows_crash_from_an_exit_code() {
        assert_eq!(windows_status_name(-1073741819_i32 as u32).as_deref(), Some("STATUS_ACCESS_VIOLATION"));
        assert_eq!(windows_status_name(0xC06D_007E).as_deref(), Some("status 0xC06D007E"));
        assert_eq!((windows_status_name(1), windows_status_name(-1_i32 as u32)), (None, None));
    }
}
