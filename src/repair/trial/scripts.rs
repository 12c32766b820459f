//! An environment's programs, such as torchrun, made to start another interpreter.

use std::fs;
use std::io;
use std::path::Path;

use memchr::memmem;

use crate::read::host::python::launched_with;
use crate::repair::files;
use crate::system::search::{self, file_name};
use crate::system::text;

const LARGEST_LAUNCHER: u64 = 4 << 20;

/// Adds those that the folder of `python` lacks. The other programs come too if `whole` is set.
pub fn copy(from: &Path, python: &Path, whole: bool) -> io::Result<()> {
    for program in search::entries(from, |name| !name.starts_with("python")).iter().filter(|it| it.is_file()) {
        let to = python.with_file_name(file_name(program));
        if to.symlink_metadata().is_ok() {
            continue;
        }
        let bytes = text::read_bytes(program, LARGEST_LAUNCHER).unwrap_or_default();
        match redirected(&bytes, python) {
            Some(bytes) => {
                fs::write(&to, bytes).and_then(|()| fs::set_permissions(&to, program.metadata()?.permissions()))?
            }
            // uv's launchers for Windows hold the path where it cannot be changed. Python runs them as archives.
            None if bytes.starts_with(b"MZ") && memmem::find(&bytes, b"__main__.py").is_some() => {
                fs::write(to.with_extension("cmd"), format!("@\"%~dp0python.exe\" \"{}\" %*\r\n", program.display()))?;
            }
            None if whole => files::duplicate(program, &to)?,
            None => {}
        }
    }
    Ok(())
}

/// None unless it is a script for Python that names its interpreter.
fn redirected(script: &[u8], python: &Path) -> Option<Vec<u8>> {
    launched_with(script)?;
    let python = python.display();
    let after_line = |start: usize| Some(start + memchr::memchr(b'\n', &script[start..])? + 1);
    if script.starts_with(b"MZ") {
        // pip's launcher is a program, that line and an archive. In uv's, the line is inside the archive.
        let start = memmem::rfind(script, b"#!")?;
        let rest = script[after_line(start)?..].trim_ascii_start();
        let line = format!("#!\"{python}\"\r\n");
        return rest.starts_with(b"PK\x03\x04").then(|| [&script[..start], line.as_bytes(), rest].concat());
    }
    let mut body = after_line(0)?;
    if script.starts_with(b"#!/bin/sh") {
        body = after_line(after_line(body)?)?;
    }
    // The kernel takes a short first line without spaces. This form is a string to Python, and a command to a shell.
    let quoted = python.to_string().replace('\'', "'\"'\"'");
    let head = match quoted.len() < 120 && !quoted.contains([' ', '\'']) {
        true => format!("#!{python}\n"),
        false => format!("#!/bin/sh\n'''exec' '{quoted}' \"$0\" \"$@\"\n' '''\n"),
    };
    Some([head.as_bytes(), &script[body..]].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_of_script_starts_the_new_python_and_keeps_its_body() {
        let scripts: [&[u8]; 3] = [
            b"#!/old/bin/python3.11\nbody",
            b"#!/bin/sh\n'''exec' '/o ld/bin/python' \"$0\" \"$@\"\n' '''\nbody",
            b"MZ..#!C:\\old\\python.exe\r\nPK\x03\x04body",
        ];
        for (script, python) in scripts.iter().flat_map(|it| ["/new/python", "/n ew/python"].map(|python| (it, python)))
        {
            let new = redirected(script, Path::new(python)).unwrap();
            assert_eq!(launched_with(&new).unwrap(), Path::new(python));
            assert!(new.ends_with(b"body") && memmem::find(&new, b"ld/bin").is_none());
        }
        assert_eq!(redirected(b"#!/bin/bash\necho", Path::new("/new/python")), None);
    }
}
