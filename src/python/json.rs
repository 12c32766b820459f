//! JSON as Python's `json` reads it from a file that was opened as UTF-8 text.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::de::DeserializeOwned;

/// Why Python refuses a file that begins with a byte-order mark.
pub fn refused_mark(bytes: &[u8]) -> Option<&'static str> {
    let (encoding, _) = encoding_rs::Encoding::for_bom(bytes)?;
    Some(if encoding == encoding_rs::UTF_8 { "it begins with a byte-order mark" } else { "it is UTF-16" })
}

/// Python also takes `NaN`, `Infinity` and huge numbers, which become null, and halves of surrogate pairs.
pub fn parse<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"("(?:[^"\\]|\\.)*")|NaN|-?Infinity|-?[0-9]+(?:\.[0-9]+)?[eE]\+?[0-9]{3,}"#;
        Regex::new(pattern).expect("a valid pattern")
    });
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)\\(?:ud[89ab]..\\ud[c-f]..|(ud[89a-f][0-9a-f]{2})|.)").expect("a valid pattern")
    });
    let whole = |found: &Captures| if found.get(1).is_some() { "\u{fffd}" } else { &found[0] }.to_owned();
    let standard =
        |found: &Captures| found.get(1).map_or("null".into(), |it| ESCAPE.replace_all(it.as_str(), whole).into_owned());
    serde_json::from_str(text).or_else(|error| {
        // Another try cannot mend a file that is cut short or has another shape, and it may be very large.
        if error.is_syntax() { serde_json::from_str(&TOKEN.replace_all(text, standard)) } else { Err(error) }
    })
}
