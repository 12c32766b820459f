//! Bytes to text. A byte-order mark decides; otherwise it is `--encoding`, or UTF-8 with replacement.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::str::FromStr;

use encoding_rs_io::DecodeReaderBytesBuilder;

/// What text without a byte-order mark is written in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Encoding(&'static encoding_rs::Encoding);

impl Default for Encoding {
    fn default() -> Self {
        Self(encoding_rs::UTF_8)
    }
}

impl FromStr for Encoding {
    type Err = String;

    /// Takes the labels of the WHATWG standard, and the ones that Python and `chcp` use for them.
    fn from_str(label: &str) -> Result<Self, String> {
        let label = label.to_lowercase();
        let standard = match label.as_str() {
            "cp874" => "windows-874",
            "cp932" => "shift_jis",
            "cp936" => "gbk",
            "cp949" => "euc-kr",
            "cp950" => "big5",
            "cp65001" => "utf-8",
            other => other,
        };
        [standard.to_owned(), standard.replace('_', "-"), standard.replace(['_', '-'], "")]
            .iter()
            .find_map(|label| encoding_rs::Encoding::for_label_no_replacement(label.as_bytes()))
            .map(Self)
            .ok_or_else(|| "it is not an encoding that mldoctor knows; try gbk, shift_jis, cp1251 or utf-16le".into())
    }
}

impl Encoding {
    /// Gives valid UTF-8, without the mark.
    pub fn reader<R: Read>(self, input: R) -> impl Read + use<R> {
        DecodeReaderBytesBuilder::new().encoding(Some(self.0)).bom_override(true).strip_bom(true).build(input)
    }

    /// The same for a reader that looks at few of its lines: UTF-8 goes through unchecked, and so without a copy.
    pub fn stream<R: Read>(self, input: R) -> impl Read + use<R> {
        let other = Some(self.0).filter(|encoding| *encoding != encoding_rs::UTF_8);
        let mut builder = DecodeReaderBytesBuilder::new();
        builder.encoding(other).utf8_passthru(other.is_none()).bom_override(true).strip_bom(true).build(input)
    }

    /// Whether text that starts with `head` is read as UTF-16.
    pub fn is_utf16(self, head: &[u8]) -> bool {
        let encoding = encoding_rs::Encoding::for_bom(head).map_or(self.0, |(marked, _)| marked);
        [encoding_rs::UTF_16LE, encoding_rs::UTF_16BE].contains(&encoding)
    }

    /// The text, with `\n` at the end of each line.
    pub fn decode(self, bytes: &[u8]) -> String {
        with_newlines(self.0.decode(bytes).0.into_owned())
    }

    pub fn read(self, path: &Path, limit: u64) -> io::Result<String> {
        read_bytes(path, limit).map(|bytes| self.decode(&bytes))
    }
}

pub fn decode(bytes: &[u8]) -> String {
    Encoding::default().decode(bytes)
}

pub fn read(path: &Path, limit: u64) -> io::Result<String> {
    Encoding::default().read(path, limit)
}

/// Ends each line with `\n`, as Python does for a file that is opened as text.
pub fn with_newlines(text: String) -> String {
    if memchr::memchr(b'\r', text.as_bytes()).is_some() { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}

/// Reads a whole file, and refuses one of more than `limit` bytes.
pub fn read_bytes(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let too_large = || io::Error::new(io::ErrorKind::FileTooLarge, format!("it is over {} MiB", limit >> 20));
    // Asked before opening, which would wait for ever on a named pipe.
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > limit {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "path = 'D:/数据/a.pt'\nx = 1\n";

    #[test]
    fn a_mark_decides_before_the_label() {
        let utf16: Vec<u8> = TEXT.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let gbk: Encoding = "cp936".parse().unwrap();
        for bytes in [[b"\xef\xbb\xbf", TEXT.as_bytes()].concat(), [b"\xff\xfe", utf16.as_slice()].concat()] {
            assert_eq!((decode(&bytes).as_str(), gbk.decode(&bytes).as_str()), (TEXT, TEXT));
        }
    }

    #[test]
    fn a_legacy_code_page_is_never_guessed() {
        let bytes = encoding_rs::GBK.encode(TEXT).0;
        assert!(decode(&bytes).starts_with("path = 'D:/\u{fffd}"));
        assert_eq!("GBK".parse::<Encoding>().unwrap().decode(&bytes), TEXT);
        assert!("klingon".parse::<Encoding>().is_err());
    }

    #[test]
    fn every_line_ending_becomes_a_newline() {
        assert_eq!(decode(b"a\r\nb\rc\n"), "a\nb\nc\n");
    }
}
