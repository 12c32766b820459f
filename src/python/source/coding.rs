//! A script's bytes to text, as CPython does it: UTF-8, unless a coding line says otherwise.

use std::sync::LazyLock;

use regex::Regex;

use crate::system::text::{Encoding, with_newlines};

/// Python's codecs that the decoder lacks, and one that a package adds. Their ASCII part is read.
const OTHER_CODECS: &str = r"^(?:(?:cp|ibm)?\d{3,4}|mbcs|ansi|oem|mac.*|iso.*|latin.*|l\d+|euc.*|(?:shift|s).?jis.*|koi8.*|big5.*|johab|uhc|hz.*|tis.*|kz.*|pt.*|hp.*|palmos|utf.?7|.*unicode.escape|future.fstrings)$";

static CODING_LINE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"^(?:[ \t\x0c]*(?:#[^\n]*)?\n)??[ \t\x0c]*#[^\n]*?coding[:=][ \t]*([-_.a-zA-Z0-9]+)").ok()
});

pub struct Decoded {
    pub text: String,
    /// Why Python refuses the bytes, and where in `text`.
    pub refusal: Option<(String, usize)>,
    /// Where bytes that are not UTF-8 were replaced. Whether Python minds depends on what they are part of.
    pub replaced: Vec<usize>,
    /// Whether a mark or a coding line says what the encoding is.
    pub is_declared: bool,
}

pub fn decode(bytes: &[u8]) -> Decoded {
    let text = Encoding::default().decode(bytes);
    let mark = encoding_rs::Encoding::for_bom(bytes).map(|(encoding, _)| encoding);
    let label = CODING_LINE.as_ref().and_then(|line| line.captures(&text)?.get(1));
    let (label, at) = label.map_or((None, 0), |it| (Some(it.as_str().to_lowercase().replace('_', "-")), it.start()));
    let is_declared = mark.is_some() || label.is_some();
    let mut decoded = Decoded { text, refusal: None, replaced: Vec::new(), is_declared };
    match label.as_deref().filter(|label| *label != "utf-8" && !label.starts_with("utf-8-")) {
        _ if mark.is_some_and(|mark| mark != encoding_rs::UTF_8) => {
            decoded.refusal = Some(("the file is saved as UTF-16".into(), 0));
        }
        Some(label) if mark.is_some() => {
            decoded.refusal = Some((format!("the file begins with a UTF-8 mark, but declares {label}"), at));
        }
        Some(label) => decoded.follow(label, at, bytes),
        None => decoded.replaced = replacements(bytes, &decoded.text),
    }
    if let Some(at) = decoded.text.find('\0') {
        decoded.refusal.get_or_insert(("the file holds null bytes, as UTF-16 does".into(), at));
    }
    decoded
}

impl Decoded {
    /// `at` is where the coding line names `label`.
    fn follow(&mut self, label: &str, at: usize, bytes: &[u8]) {
        let is_latin_1 = ["latin-1", "latin1", "iso-8859-1", "iso-latin-1"]
            .iter()
            .any(|name| label.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('-')));
        let unfit = match label {
            // The decoder takes both of these for Windows-1252.
            _ if is_latin_1 => return self.text = with_newlines(encoding_rs::mem::decode_latin1(bytes).into_owned()),
            "ascii" | "us-ascii" => self.text.find(|letter: char| !letter.is_ascii()),
            "utf8" | "u8" | "utf" | "cp65001" => replacements(bytes, &self.text).first().copied(),
            _ if label.contains("16") && label.starts_with("utf") => Some(at),
            _ => match label.parse::<Encoding>() {
                Ok(encoding) => {
                    self.text = encoding.decode(bytes);
                    self.text.find(char::REPLACEMENT_CHARACTER)
                }
                Err(_) if Regex::new(OTHER_CODECS).is_ok_and(|codecs| codecs.is_match(label)) => None,
                Err(_) => return self.refusal = Some((format!("Python knows no encoding named {label}"), at)),
            },
        };
        self.refusal = unfit.map(|at| (format!("the file is not in {label}, as its coding line says"), at));
    }
}

/// Where `text` has a replacement character that `bytes` did not spell out.
fn replacements(bytes: &[u8], text: &str) -> Vec<usize> {
    if !text.contains(char::REPLACEMENT_CHARACTER) {
        return Vec::new();
    }
    let made = bytes.utf8_chunks().flat_map(|chunk| {
        let spelt = chunk.valid().matches(char::REPLACEMENT_CHARACTER).map(|_| false);
        spelt.chain((!chunk.invalid().is_empty()).then_some(true))
    });
    let places = text.match_indices(char::REPLACEMENT_CHARACTER).map(|(at, _)| at);
    places.zip(made).filter_map(|(at, is_made)| is_made.then_some(at)).collect()
}
