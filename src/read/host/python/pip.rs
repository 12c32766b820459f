//! Whether typing `pip` installs for the chosen Python.

use std::path::{Path, PathBuf};

use memchr::memmem;

use super::{choose, layout};
use crate::model::kinds::host::ForeignPip;
use crate::model::{Evidence, Observation};
use crate::system::{Caller, text};

/// Far above any script or Windows launcher that an installer writes.
pub const LARGEST_LAUNCHER: u64 = 4 << 20;

pub fn observe(interpreter: &Path, caller: &Caller) -> Option<Observation> {
    let pip = choose::typed("pip", caller)?;
    let pip_python = caller.path(launched_with(&text::read_bytes(&pip, LARGEST_LAUNCHER).ok()?)?);
    if layout::identity(&pip_python) == layout::identity(interpreter) || are_siblings(&pip_python, interpreter) {
        return None;
    }
    let seen = ForeignPip { pip: pip.display().to_string(), pip_python: pip_python.display().to_string() };
    let evidence = Evidence::new("PATH", format!("pip is {}, which runs {}", seen.pip, seen.pip_python));
    Some(Observation::new(seen).with_evidence(evidence))
}

/// `python` may be a copy of `python3.11`, or a launcher for it, and not a link.
fn are_siblings(one: &Path, other: &Path) -> bool {
    let is_link = |path: &&Path| path.is_symlink();
    one.parent() == other.parent() && one.exists() && !is_link(&other) && !is_link(&one)
}

/// The interpreter that a script's first line names. A Windows launcher has that line near its end.
pub fn launched_with(script: &[u8]) -> Option<PathBuf> {
    let start = if script.starts_with(b"MZ") { memmem::rfind(script, b"#!")? } else { 0 };
    let text = String::from_utf8_lossy(&script[start..script.len().min(start + 4096)]);
    let mut lines = text.strip_prefix("#!")?.lines();
    let mut line = lines.next()?.trim();
    // Installers go through a shell when the path is long or has spaces.
    if line == "/bin/sh" {
        line = lines.next()?.strip_prefix("'''exec' ")?;
    }
    let path = match line.strip_prefix(['"', '\'']) {
        Some(quoted) => quoted.split(['"', '\'']).next()?,
        None => line.split(' ').next()?,
    };
    let name = path.rsplit(['/', '\\']).next()?;
    (name.starts_with("python") && name != path && !path.contains('$')).then(|| path.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_form_of_launcher() {
        let read = |script: &str| launched_with(script.as_bytes()).map(|path| path.display().to_string());
        assert_eq!(read("#!/usr/bin/python3 -s\nimport sys").unwrap(), "/usr/bin/python3");
        assert_eq!(read("#!/bin/sh\n'''exec' \"/my env/bin/python\" \"$0\" \"$@\"\n").unwrap(), "/my env/bin/python");
        assert_eq!(read("MZ..#!..#!\"C:\\My Env\\python.exe\"\r\nPK").unwrap(), r"C:\My Env\python.exe");
        assert_eq!(read("#!/usr/bin/env python\n"), None);
        assert_eq!(read("#!/bin/sh\n'''exec' \"$(dirname \"$0\")\"/python\n"), None);
    }
}
