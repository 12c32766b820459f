//! Reads the text files that steer mldoctor: configuration, rules and saved reports.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result};

use super::{Caller, text};

const LIMIT: u64 = 64 << 20;

/// `what` names the file in errors.
pub fn read(given: &Path, what: &str, caller: &Caller) -> Result<String> {
    let path = &caller.path(given);
    let read = if is_shell_pipe(path) { read_pipe(path) } else { text::read(path, LIMIT) };
    read.with_context(|| format!("cannot read the {what} {}", given.display()))
}

/// As in `diff <(ssh a mldoctor …) b.json`. Unlike a named pipe, it is sure to have had a writer.
fn is_shell_pipe(path: &Path) -> bool {
    #[cfg(unix)]
    let is_pipe = || path.metadata().is_ok_and(|it| std::os::unix::fs::FileTypeExt::is_fifo(&it.file_type()));
    #[cfg(not(unix))]
    let is_pipe = || false;
    ["/dev/stdin", "/dev/fd", "/proc/self/fd"].iter().any(|start| path.starts_with(start)) && is_pipe()
}

fn read_pipe(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    if File::open(path)?.take(LIMIT + 1).read_to_end(&mut bytes)? as u64 > LIMIT {
        return Err(io::Error::other(format!("it is over {} MiB", LIMIT >> 20)));
    }
    Ok(text::decode(&bytes))
}
