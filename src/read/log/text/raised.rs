//! The lines that open a traceback, and that name an exception: `ValueError: message`.

use super::{contains_any, cut, split};

pub const HEADER: &str = "Traceback (most recent call last)";

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Raise<'a> {
    pub name: &'a str,
    pub message: &'a str,
    /// Whether the name alone shows it to be an exception's.
    pub is_conventional: bool,
    /// Whether two processes printed it at once.
    pub is_doubled: bool,
}

const SUFFIXES: &[&str] =
    &["Error", "Exception", "Interrupt", "SystemExit", "StopIteration", "RemoteTraceback", "Panic"];

/// Words that, in a class of some module, mark it as an exception's.
const MISHAPS: &[&str] = &["NotFound", "Fail", "Timeout", "Broken", "Unsupported", "Conflict", "Invalid", "OutOf"];

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.')
}

/// Reads `Name` or `Name: message`, where the name could be a class's.
pub fn named(text: &str) -> Option<Raise<'_>> {
    let text = text.trim().trim_start_matches(['`', '*']);
    let mut length = text.bytes().take(200).take_while(|&byte| is_name_byte(byte)).count();
    if let Some(rest) = text[length..].strip_prefix("<locals>") {
        length = text.len() - rest.len() + rest.bytes().take(200).take_while(|&byte| is_name_byte(byte)).count();
    }
    let (name, mut rest) = text.split_at(length);
    // Ray: `RayTaskError(ValueError): …`.
    if name.ends_with("RayTaskError")
        && let Some(close) = cut(rest, 100).find("):")
    {
        rest = &rest[close + 1..];
    }
    let message = match rest.trim_start_matches('*') {
        "" | "`" => "",
        rest => rest.strip_prefix(':').filter(|message| !message.starts_with(':') || message.starts_with(": "))?,
    };
    let name = undoubled(name);
    let is_doubled = name.len() < length;
    let class = name.rsplit('.').next()?;
    let is_dotted = class.len() < name.len();
    let has_suffix = SUFFIXES.iter().any(|suffix| class.ends_with(suffix))
        && class.trim_start_matches('_').starts_with(char::is_uppercase);
    let is_qualified = is_dotted
        && class.starts_with(char::is_uppercase)
        && (contains_any(name, &["error", "exception", ".exc."]) || contains_any(class, MISHAPS));
    let is_conventional =
        is_qualified || (has_suffix && (is_dotted || class != "Error")) || (is_dotted && class == "error");
    let is_class = class.bytes().any(|byte| byte.is_ascii_lowercase())
        && name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && (is_dotted || class.starts_with(char::is_uppercase));
    let message = message.trim_start_matches([' ', ':', '*', '\t']);
    is_class.then_some(Raise { name, message, is_conventional, is_doubled })
}

/// Two processes that fail at once can print `KeyErrorKeyError: : 'a''a'`.
fn undoubled(name: &str) -> &str {
    let first = split(name, "Error").map_or(name, |(_, rest)| &name[..name.len() - rest.len()]);
    if first.len() < name.len() && name.split(first).all(str::is_empty) { first } else { name }
}

/// An exception quoted within a line: `…: ValueError: message` or `… ValueError("message")`.
pub fn quoted(text: &str) -> Option<Raise<'_>> {
    ["Error", "Exception"].iter().flat_map(|suffix| text.match_indices(suffix).take(8)).find_map(|(at, suffix)| {
        let start = at - text[..at].bytes().rev().take(200).take_while(|&byte| is_name_byte(byte)).count();
        let (name, rest) = text[start..].split_at(at + suffix.len() - start);
        let message = match rest.as_bytes() {
            [b':', b' ', ..] => rest[2..].trim(),
            [b'(', quote @ (b'"' | b'\''), ..] => {
                rest[2..].rsplit_once(char::from(*quote)).map_or(&rest[2..], |it| it.0)
            }
            _ => return None,
        };
        let is_class = start < at && named(name).is_some_and(|raise| raise.is_conventional);
        (is_class && !message.is_empty()).then_some(Raise { name, message, is_conventional: true, is_doubled: false })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(raise: Option<Raise<'_>>) -> Option<(&str, &str)> {
        raise.filter(|raise| raise.is_conventional).map(|raise| (raise.name, raise.message))
    }

    #[test]
    fn reads_names_and_messages() {
        assert_eq!(parts(named("cv2.error: bad size")), Some(("cv2.error", "bad size")));
        assert_eq!(parts(named("**KeyError:** 'a'")), Some(("KeyError", "'a'")));
        assert_eq!(parts(named("EOFErrorEOFError: : Ran out")), Some(("EOFError", "Ran out")));
        assert_eq!(parts(quoted("import failed with OSError('no lib')")), Some(("OSError", "no lib")));
    }

    #[test]
    fn leaves_other_lines() {
        for line in ["Error: 0.3", "except KeyError:", "KeyError,", "c10::Error::Error()", "mean_squared_error: 0.2"] {
            assert_eq!(parts(named(line)), None, "{line}");
        }
    }
}
