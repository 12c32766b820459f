//! Windows.

use std::os::windows::ffi::OsStrExt;
use std::path::Path;
use std::{io, iter, ptr};

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate};
use windows_sys::Win32::Storage::FileSystem::GetDiskFreeSpaceExW;

use super::{Space, portable, shell_named};
use crate::model::Fact;
use crate::model::facts::{Shell, System};
use crate::system::Caller;

pub fn probe(caller: &Caller) -> System {
    let shell = match ancestor_shell() {
        Some(shell) => Fact::known(shell, "the parent process"),
        None if caller.variable("MSYSTEM").is_some() => Fact::known(Shell::Posix, "MSYSTEM"),
        None => Fact::known(Shell::Powershell, "the default"),
    };
    System { shell, ..portable::probe() }
}

pub fn space(path: &Path) -> io::Result<Space> {
    let path: Vec<u16> = path.join("").as_os_str().encode_wide().chain([0]).collect();
    let mut space = Space { total: 0, free: 0 };
    // SAFETY: the path ends in a NUL, and the last figure is optional.
    match unsafe { GetDiskFreeSpaceExW(path.as_ptr(), &mut space.free, &mut space.total, ptr::null_mut()) } {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(space),
    }
}

/// A launcher such as uvx may stand between the shell and us.
fn ancestor_shell() -> Option<Shell> {
    let mut machine = sysinfo::System::new().ok()?;
    let _ = machine.refresh_processes_specifics(ProcessesToUpdate::All, false, ProcessRefreshKind::nothing());
    let us = machine.process(sysinfo::get_current_pid().ok()?);
    let ancestors = iter::successors(us, |process| machine.process(process.parent()?));
    ancestors.take(5).find_map(|process| shell_named(process.name().to_str()?))
}
