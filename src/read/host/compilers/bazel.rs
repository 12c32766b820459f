//! Bazel's version. Running it is a last resort: Bazelisk would go online.

use std::io::Read;
use std::path::Path;

use super::{Effort, dotted_number};
use crate::model::Fact;
use crate::read::host::shown;
use crate::system::large_file::LargeFile;
use crate::system::search::file_name;

const LABEL: &str = "build-label.txt";
/// Bazelisk is a few megabytes. Bazel, with its Java runtime, is larger than this.
const LARGEST_LAUNCHER: usize = 20 << 20;

pub fn find(effort: Effort) -> Fact<String> {
    let Some(program) = effort.caller.program("bazel").or_else(|| effort.caller.program("bazelisk")) else {
        return Fact::Absent;
    };
    let real = program.canonicalize().unwrap_or(program.clone());
    // Debian's, conda's and the installer's `bazel` is a script beside the program itself.
    let version = label(&real).or_else(|| label(&real.with_file_name("bazel-real")));
    let version = version.or_else(|| is_bazelisk(&real).then(|| "bazelisk".to_owned())).or_else(|| {
        let answer = effort
            .thorough
            .then(|| effort.ask(&program, "--version").or_else(|| effort.ask(&program, "version")))??;
        dotted_number(&answer)
    });
    match version {
        Some(version) => Fact::known(version, shown(&program)),
        None => Fact::unknown(format!("{} does not tell its version", program.display())),
    }
}

fn is_bazelisk(program: &Path) -> bool {
    let says_so = |file: LargeFile| file.size() < LARGEST_LAUNCHER && file.contains(0..file.size(), "BAZELISK_");
    file_name(program).contains("bazelisk") || LargeFile::open(program).is_ok_and(says_so)
}

/// The program ends in a zip archive, one entry of which holds its version.
fn label(program: &Path) -> Option<String> {
    label_in(&LargeFile::open(program).ok()?)
}

fn label_in(file: &LargeFile) -> Option<String> {
    let number =
        |at: usize, size| Some(file.read(at..at + size)?.iter().rev().fold(0, |sum, &it| sum << 8 | usize::from(it)));
    let tail = file.size().saturating_sub(4 << 20);
    let entry = file.find(tail..file.size(), LABEL.as_bytes()).last()?.checked_sub(46)?;
    let (method, size, local) = (number(entry + 10, 2)?, number(entry + 20, 4)?, number(entry + 42, 4)?);
    (file.array(entry)? == *b"PK\x01\x02" && file.array(local)? == *b"PK\x03\x04").then_some(())?;
    let start = local + 30 + number(local + 26, 2)? + number(local + 28, 2)?;
    let (stored, mut text) = (&file.read(start..start + size.min(4096))?[..], String::new());
    match method {
        0 => stored.take(100).read_to_string(&mut text),
        _ => flate2::read::DeflateDecoder::new(stored).take(100).read_to_string(&mut text),
    }
    .ok()?;
    dotted_number(&text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn label_in(bytes: &[u8]) -> Option<String> {
        let (file, _path) = crate::system::large_file::holding(bytes);
        super::label_in(&file)
    }

    #[test]
    fn reads_the_label_and_survives_any_cut() {
        let (mut local, mut entry) = ([0; 30], [0; 46]);
        local[..4].copy_from_slice(b"PK\x03\x04");
        entry[..4].copy_from_slice(b"PK\x01\x02");
        (local[26], entry[20], entry[42]) = (LABEL.len() as u8, 7, 3);
        let file = [b"ELF", &local[..], LABEL.as_bytes(), b"0.26.1-", &entry, LABEL.as_bytes()].concat();
        assert_eq!(label_in(&file).as_deref(), Some("0.26.1"));
        for cut in 1..file.len() {
            assert_eq!((label_in(&file[..cut]), label_in(&file[cut..])), (None, None));
        }
    }
}
