//! What Linux and macOS share.

use std::ffi::CString;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::{Space, shell_named};
use crate::model::Fact;
use crate::model::facts::Shell;
use crate::system::{Caller, search, small_text};

pub fn space(path: &Path) -> io::Result<Space> {
    let path = CString::new(path.as_os_str().as_bytes())?;
    // SAFETY: `statvfs` is plain data that the call fills, and the path ends in a NUL.
    let (status, stats) = unsafe {
        let mut stats: libc::statvfs = std::mem::zeroed();
        (libc::statvfs(path.as_ptr(), &mut stats), stats)
    };
    if status != 0 {
        return Err(io::Error::last_os_error());
    }
    let bytes = |blocks| u64::try_from(u128::from(blocks) * u128::from(stats.f_frsize)).unwrap_or(u64::MAX);
    Ok(Space { total: bytes(stats.f_blocks), free: bytes(stats.f_bavail) })
}

pub fn shell(caller: &Caller) -> Fact<Shell> {
    let parent = small_text::read(format!("/proc/{}/comm", std::os::unix::process::parent_id()));
    if let Some(shell) = parent.and_then(|name| shell_named(name.trim())) {
        return Fact::known(shell, "the parent process");
    }
    match caller.path_in("SHELL").and_then(|path| shell_named(search::file_name(&path))) {
        Some(shell) => Fact::known(shell, "SHELL"),
        None => Fact::known(Shell::Posix, "the default"),
    }
}
