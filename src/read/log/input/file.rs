//! Tells what kind of file a log is, and refuses what is no log.

use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use flate2::read::MultiGzDecoder;

use super::notebook;
use crate::read::log::reader::{Log, Reader};
use crate::read::log::text::console::Unwrapped;
use crate::system::text::Encoding;

const HEAD: u64 = 4096;

/// Why an input could not be read to its end, with what the part before that showed.
#[derive(Debug)]
pub struct Failure {
    pub why: String,
    pub partial: Option<Box<Log>>,
}

impl From<String> for Failure {
    fn from(why: String) -> Self {
        Self { why, partial: None }
    }
}

impl Reader {
    /// Reads plain text, gzip or a notebook, whatever `source` is called.
    pub fn read_from(&mut self, source: &str, input: &mut dyn Read, encoding: Encoding) -> Result<Log, Failure> {
        self.read_layer(source, input, encoding, false)
    }

    fn read_layer(
        &mut self,
        source: &str,
        input: &mut dyn Read,
        encoding: Encoding,
        is_unpacked: bool,
    ) -> Result<Log, Failure> {
        let trouble = |error: io::Error| match error.kind() {
            ErrorKind::UnexpectedEof if is_unpacked => {
                format!("{source} is a gzip file that is cut short; copy it again, or wait until it is written")
            }
            ErrorKind::InvalidInput | ErrorKind::InvalidData if is_unpacked => {
                format!("{source} is a damaged gzip file ({error}); copy it again")
            }
            _ => format!("cannot read {source}: {error}"),
        };
        let mut head = Vec::new();
        let mut error = (&mut *input).take(HEAD).read_to_end(&mut head).err();
        if head.starts_with(&[0x1f, 0x8b]) && !is_unpacked {
            return self.read_layer(source, &mut MultiGzDecoder::new(head.as_slice().chain(input)), encoding, true);
        }
        let start = encoding.decode(&head);
        if let Some(refusal) = refusal(&head, &start) {
            return Err(format!("{source} {refusal}").into());
        }
        // After the end of input, a terminal would wait for more.
        let has_more = error.is_none() && head.len() as u64 == HEAD;
        let input = head.as_slice().chain(input.take(if has_more { u64::MAX } else { 0 }));
        if notebook::is_notebook(source, start.as_bytes()) {
            return Ok(notebook::read(self, source, input)?);
        }
        let text = encoding.stream(input);
        // Windows PowerShell is what writes logs in UTF-16.
        let mut input: Box<dyn Read> =
            if encoding.is_utf16(&head) { Box::new(Unwrapped::new(text)) } else { Box::new(text) };
        let mut feed = self.start(source);
        loop {
            match feed.pull(&mut input) {
                Ok(0) => break,
                Err(failed) if failed.kind() != ErrorKind::Interrupted => {
                    error = Some(failed);
                    break;
                }
                _ => {}
            }
        }
        let log = feed.finish();
        match error {
            Some(error) => Err(Failure { why: trouble(error), partial: Some(Box::new(log)) }),
            None => Ok(log),
        }
    }
}

/// What the file is instead of a log, and what to do.
fn refusal(head: &[u8], text: &str) -> Option<&'static str> {
    const MODEL: &str = "is a checkpoint or data file, not a log; `mldoctor check` examines such files";
    const PACKED: &str = "is compressed in a way that mldoctor does not read; unpack it into a pipe, as in `zstdcat FILE | mldoctor explain`";
    const KINDS: &[(&[u8], &str)] = &[
        (
            b"PK\x03\x04",
            "is a checkpoint or a zip archive, not a log; give `explain` the run's output, or unzip the logs",
        ),
        (b"\x93NUMPY", MODEL),
        (b"\x89HDF", MODEL),
        (b"GGUF", MODEL),
        (b"PAR1", MODEL),
        (b"\x28\xb5\x2f\xfd", PACKED),
        (b"\xfd7zXZ", PACKED),
        (b"BZh9", PACKED),
        (b"\x89PNG", "is an image; copy the error as text"),
        (b"\xff\xd8\xff", "is an image; copy the error as text"),
    ];
    if let Some((_, refusal)) = KINDS.iter().find(|(magic, _)| head.starts_with(magic)) {
        return Some(refusal);
    }
    let is_pickle = matches!(head, [0x80, 2..=5, ..]);
    let is_safetensors = matches!(head, [_, _, _, _, 0, 0, 0, 0, b'{', ..]);
    let is_odd = |byte: &u8| matches!(*byte, 1..=6 | 14..=26 | 28..=31);
    if is_pickle || is_safetensors {
        Some(MODEL)
    } else if head.get(257..262) == Some(b"ustar") {
        Some("is a tar archive; unpack it, and give the folder")
    } else {
        let is_binary = text.bytes().filter(is_odd).count() > 8 + head.len() / 32;
        is_binary.then_some("is a binary file, not a log; give `explain` the text that the run printed")
    }
}

/// The logs in a folder and below it, in natural order.
pub fn files_in(folder: &Path) -> Vec<Result<PathBuf, String>> {
    const KINDS: &[&str] = &["log", "out", "err", "txt", "stdout", "stderr", "output", "error", "jsonl", "ipynb"];
    let is_log = |path: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        // Rotation and PBS add numbers: `train.log.1`, `train.o123`.
        let name = name.trim_end_matches(".gz").trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        let kind = name.rsplit('.').next().unwrap_or_default();
        KINDS.contains(&kind)
            || matches!(kind, "o" | "e") && path.extension().is_none_or(|it| it.len() > 1)
            || (!name.contains('.') && (name.contains("log") || name.contains("rank")))
    };
    let natural = |name: &std::ffi::OsStr| (name.len(), name.to_owned());
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.standard_filters(false).hidden(true).sort_by_file_name(move |one, other| natural(one).cmp(&natural(other)));
    walk.filter_entry(|entry| {
        !entry.path().join("pyvenv.cfg").exists()
            && entry.file_name() != "site-packages"
            && entry.file_name() != "node_modules"
    });
    let entries = walk
        .build()
        .map(|entry| entry.map(ignore::DirEntry::into_path).map_err(|error| format!("cannot list {error}")));
    entries.filter(|path| path.as_ref().map_or(true, |path| is_log(path) && path.is_file())).collect()
}
