//! Secrets that are known by where they stand: after a name, a flag or a command that takes one.

use std::ops::Range;

use super::chance::{is_generated, is_token};
use super::escapes::FILLER;
use super::names::{self, Promise};
use super::{is_placeholder, run};

/// Words that may come between a name and its value: `API key provided: …`, `name: TOKEN value: …`.
const LINKS: &[&str] = &["provided", "is", "was", "value", "bearer", "basic", "token"];
/// What follows a name in a message or a declaration, in place of a value.
const WORDS: &str = "a an and any are argument as at authentication bool but bytes can cannot denied does empty \
    expected expired failed false field flag for from has have if in incorrect input instead invalid is it may missing \
    must needs nil no none not null of on option optional or parameter please required requires secretstr set should \
    str string the then this to too true undefined union unset value was when will with you your";
/// Commands, and the flag after which each takes a password.
const COMMANDS: &[(&str, &str)] = &[
    ("login", "-p"),
    ("sshpass", "-p"),
    ("mysql", "-p"),
    ("twine", "-p"),
    ("redis-cli", "-a"),
    ("curl", "-u"),
    ("curl", "--user"),
];
/// How many words of a command are looked at.
const MOST_WORDS: usize = 10;
/// A shorter value is a switch or a stand-in: `HF_HUB_DISABLE_IMPLICIT_TOKEN=1`, `api_key="EMPTY"`.
const SHORTEST_CREDENTIAL: usize = 6;
const LONGEST_GAP: usize = 48;
const LONGEST_VALUE: usize = 1 << 14;

pub fn find(text: &str, plain: &[u8], found: &mut Vec<Range<usize>>) {
    let text = Text { raw: text, plain };
    let (mut at, mut previous) = (0, "");
    while at < plain.len() {
        let length = run(&plain[at..], |byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        let end = at + length;
        if let Some(name) = str::from_utf8(&plain[at..end]).ok().filter(|name| !name.is_empty()) {
            let is_parameter = at > 0 && (b"?&".contains(&plain[at - 1]) || plain[..at].ends_with(b"&amp;"));
            let promise = names::promise(name, previous, is_parameter);
            found.extend(promise.and_then(|promise| text.secret_after(name, end, promise)));
            text.arguments(name, end, found);
            previous = name;
        }
        at = end + 1;
    }
}

/// The same text twice. Gaps are read without their escapes, and values with theirs.
struct Text<'a> {
    raw: &'a str,
    plain: &'a [u8],
}

/// How a value is tied to what comes before it.
#[derive(Clone, Copy, PartialEq)]
enum Tie {
    Equals,
    /// With blanks around the sign, as in code.
    Assignment,
    Colon,
    /// A blank, or the comma of a list.
    Loose,
    Mention,
}

struct Value<'a> {
    text: &'a str,
    start: usize,
    tie: Tie,
    is_quoted: bool,
    /// What follows it.
    rest: &'a str,
}

impl<'a> Text<'a> {
    fn secret_after(&self, name: &str, end: usize, promise: Promise) -> Option<Range<usize>> {
        let mut value = self.declared_value(end).or_else(|| self.value(end))?;
        let mut promise = promise;
        for _ in 0..2 {
            let link = value.text.split([':', '=', ' ', '%']).next()?;
            if !LINKS.iter().any(|word| link.eq_ignore_ascii_case(word)) {
                break;
            }
            let Some(next) = self.value(value.start + link.len()) else { break };
            if link == "is" || link == "was" {
                promise = Promise::Perhaps;
            }
            // A header's scheme is part of its value.
            value = if promise == Promise::Header { Value { tie: value.tie, ..next } } else { next };
        }
        let is_secret = match promise {
            _ if is_placeholder(value.text) => false,
            Promise::Header
                if matches!(value.tie, Tie::Loose | Tie::Mention)
                    && (value.is_quoted || !name.eq_ignore_ascii_case("bearer")) =>
            {
                is_token(value.text)
            }
            Promise::Header if name.to_ascii_lowercase().ends_with("cookie") && value.text.contains('=') => {
                let more =
                    if value.is_quoted { 0 } else { run(value.rest.as_bytes(), |byte| !b"\n\"'\\".contains(&byte)) };
                return Some(value.start..value.range().end + more);
            }
            Promise::Header => value.text.len() >= 8 && !value.is_word() && !value.is_code(),
            Promise::Query if value.tie == Tie::Equals && value.is_short_key() => true,
            Promise::Password | Promise::Credential if value.is_given(name, promise) => true,
            _ => is_token(value.text),
        };
        is_secret.then(|| value.range())
    }

    /// The string in `name: Optional[str] = '…'`, or in `name: SecretStr = SecretStr('…')`.
    fn declared_value(&self, end: usize) -> Option<Value<'a>> {
        const WRAPPERS: &[&str] = &["SecretStr", "Field(default", "field(default", "Field"];
        let ahead = self.plain[end..self.plain.len().min(end + 2 * LONGEST_GAP)].strip_prefix(b":")?;
        let length = run(ahead, |byte| byte.is_ascii_alphanumeric() || b"_.[]|, ".contains(&byte));
        let annotation = str::from_utf8(&ahead[..length]).ok().filter(|_| ahead.get(length) == Some(&b'='))?;
        // Outside brackets, a second word is the next setting's name.
        let is_type = |name: &str| name.trim().starts_with(char::is_alphabetic) && !name.trim().contains([' ', ',']);
        let is_closed =
            annotation.rsplit_once(']').is_none_or(|(_, rest)| rest.trim().is_empty() || rest.contains('|'));
        if !is_closed || !annotation.split('[').next()?.split('|').all(is_type) {
            return None;
        }
        let mut value = self.value(end + 1 + length)?;
        if let Some(wrapper) = WRAPPERS.iter().find(|it| !value.is_quoted && value.text.starts_with(**it)) {
            value = self.value(value.start + wrapper.len())?;
        } else if value.tie == Tie::Loose {
            return None;
        }
        value.is_quoted.then_some(Value { tie: Tie::Assignment, ..value })
    }

    /// The secrets among a command's words, be they in a list or on a command line.
    fn arguments(&self, command: &str, end: usize, found: &mut Vec<Range<usize>>) {
        let words = || {
            let next = |word: &Value| self.value(word.range().end);
            std::iter::successors(self.value(end), next).take(MOST_WORDS)
        };
        for (_, flag) in COMMANDS.iter().filter(|(name, _)| *name == command) {
            let is_flag = |word: &Value| {
                word.text
                    .strip_prefix(flag)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with('=') || command == "mysql")
            };
            let Some(given) = words().find(is_flag) else { continue };
            let (word, skip) = match self.value(given.start + flag.len()) {
                _ if command == "mysql" => (given, flag.len()),
                Some(word) if command == "curl" => {
                    let skip = word.text.find(':').map_or(word.text.len(), |colon| colon + 1);
                    (word, skip)
                }
                Some(word) if !word.text.starts_with('-') && !word.is_prose() => (word, 0),
                _ => continue,
            };
            found.extend((!is_placeholder(&word.text[skip..])).then(|| word.start + skip..word.range().end));
        }
        if command == "login" {
            let mut is_flags = true;
            let mut follows_flag = false;
            for word in words() {
                found.extend((is_flags && is_token(word.text)).then(|| word.range()));
                is_flags &= word.text.starts_with('-') || follows_flag;
                follows_flag = word.text.starts_with('-');
            }
        }
        // `auth=("user", "password")` and `HTTPBasicAuth("user", "password")`
        if command == "auth" || command.ends_with("BasicAuth") || command.ends_with("DigestAuth") {
            let is_pair = self.plain[end..].iter().find(|byte| !b"= ".contains(byte)) == Some(&b'(');
            let password = words().take(2).take_while(|word| is_pair && word.is_quoted).nth(1);
            found.extend(password.filter(|word| !is_placeholder(word.text)).map(|word| word.range()));
        }
    }

    /// The next word, or the text between the next quotes.
    fn value(&self, from: usize) -> Option<Value<'a>> {
        let is_quote = |byte: &u8| b"\"'`".contains(byte);
        let ahead = &self.plain[from..self.plain.len().min(from + LONGEST_GAP)];
        let mut gap = &ahead[..run(ahead, |byte| byte == FILLER || b" \t\n\"'`:=,()[]>".contains(&byte))];
        // A string's prefix, as in `b'…'`.
        if matches!(ahead[gap.len()..], [b'b' | b'r' | b'u', b'\'' | b'"', ..]) {
            gap = &ahead[..gap.len() + 2];
        }
        let has = |byte: u8| gap.contains(&byte);
        let sign = gap.iter().position(|byte| b":=".contains(byte));
        let after_sign = &gap[sign.map_or(0, |sign| sign + 1)..];
        // An empty value, a comparison, or the end of a line or a call.
        let is_empty = after_sign.iter().filter(|byte| is_quote(byte)).count() > 1
            || after_sign.iter().any(|byte| b",\n)=".contains(byte));
        let tie = match sign.map(|sign| gap[sign]) {
            Some(_) if is_empty => Tie::Loose,
            Some(b':') => Tie::Colon,
            Some(_) if has(b' ') => Tie::Assignment,
            Some(_) => Tie::Equals,
            None if gap == b">" => Tie::Equals,
            // The name itself was quoted, in a sentence.
            None if gap.first().is_some_and(is_quote) && !has(b',') => Tie::Mention,
            None => Tie::Loose,
        };
        let start = from + gap.len();
        let quote = gap.last().copied().filter(is_quote).filter(|_| gap.len() > 1);
        let rest =
            self.raw.get(start..self.raw.floor_char_boundary(start + LONGEST_VALUE)).filter(|_| !gap.is_empty())?;
        let length = match quote {
            Some(quote) if self.raw.as_bytes()[start - 1] == quote && gap[gap.len() - 2] != FILLER => {
                quoted_length(rest, quote)
            }
            Some(quote) => {
                let inside = &self.plain[start..start + rest.len()];
                let end = run(inside, |byte| byte != quote && byte != b'\n');
                inside[..end].iter().rposition(|&byte| byte != FILLER).map_or(0, |last| last + 1)
            }
            None => unquoted_length(rest),
        };
        let (text, rest) = rest.split_at_checked(length).filter(|(text, _)| !text.is_empty())?;
        Some(Value { text, start, tie, is_quoted: quote.is_some(), rest })
    }
}

fn quoted_length(text: &str, quote: u8) -> usize {
    let mut is_escaped = false;
    let is_end = |byte: u8| {
        let is_end = byte == b'\n' || (byte == quote && !is_escaped);
        is_escaped = byte == b'\\' && !is_escaped;
        is_end
    };
    text.bytes().position(is_end).unwrap_or(text.len())
}

/// Punctuation may be part of a password, unless it ends the word or starts the next setting.
fn unquoted_length(text: &str) -> usize {
    let word = &text[..run(text.as_bytes(), |byte| !byte.is_ascii_whitespace() && !b"\"'`\\".contains(&byte))];
    let starts_setting = |at: &usize| {
        let rest = &word.as_bytes()[at + 1..];
        rest.get(run(rest, |byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))) == Some(&b'=')
    };
    let end = word.match_indices(['&', ';', ',']).map(|(at, _)| at).find(starts_setting).unwrap_or(word.len());
    let word = word[..end].split("</").next().unwrap_or_default();
    let trimmed = word.trim_end_matches([',', ';', ':', ')', ']', '}', '>']);
    if trimmed.ends_with("...") { trimmed.len() } else { trimmed.trim_end_matches('.').len() }
}

impl Value<'_> {
    fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    /// Whether it is written as the value of `name`, so that it is secret however it looks.
    fn is_given(&self, name: &str, promise: Promise) -> bool {
        let is_flag = name.starts_with("--");
        let is_password = promise == Promise::Password;
        match self.tie {
            _ if self.is_prose() || (!is_password && self.text.len() < SHORTEST_CREDENTIAL) => false,
            Tie::Loose if is_flag => !self.text.starts_with('-'),
            // As in `.netrc`.
            Tie::Loose => is_password && self.text.len() >= 6 && !self.is_code() && self.has_letters_and_digits(),
            Tie::Mention => false,
            _ if self.is_quoted => true,
            Tie::Equals if is_flag || !name.contains(char::is_lowercase) => !self.is_call(),
            Tie::Colon => !self.is_code() && (is_password || !(self.is_word() && self.rest.starts_with(' '))),
            Tie::Equals | Tie::Assignment => !self.is_code(),
        }
    }

    /// Too short for chance to show, but not written as a name, a number or a path is.
    fn is_short_key(&self) -> bool {
        let has_capital_inside = self.text.bytes().skip(1).any(|byte| byte.is_ascii_uppercase());
        self.text.len() >= SHORTEST_CREDENTIAL
            && self.text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
            && (self.has_letters_and_digits() || has_capital_inside)
    }

    fn has_letters_and_digits(&self) -> bool {
        self.text.contains(|c: char| c.is_ascii_digit()) && self.text.contains(char::is_alphabetic)
    }

    fn is_word(&self) -> bool {
        self.text.len() < 14 && self.text.chars().all(char::is_alphabetic) && !is_generated(self.text)
    }

    fn is_prose(&self) -> bool {
        !self.is_quoted && WORDS.split(' ').any(|word| word.eq_ignore_ascii_case(self.text))
    }

    /// `getpass()`, `os.environ[…]` or `Optional[str]`.
    fn is_call(&self) -> bool {
        let name = run(self.text.as_bytes(), |byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte));
        let (name, rest) = self.text.split_at(name);
        rest.starts_with(['(', '[']) && name.len() > 1 && (name.contains('.') || !name.contains(char::is_numeric))
    }

    /// Whether it names a variable, in an assignment or among a call's arguments.
    fn is_code(&self) -> bool {
        const VARIABLES: &[&str] = &["password", "passwd", "pwd", "pw", "key", "apikey", "token", "secret"];
        let is_name = self.text.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_.".contains(&byte));
        let is_argument = self.rest.starts_with([',', ')', '}'])
            && (self.text.contains(['_', '.']) || VARIABLES.contains(&self.text));
        let is_variable = is_name && (self.tie == Tie::Assignment || is_argument) && !is_generated(self.text);
        !self.is_quoted && (self.is_call() || is_variable)
    }
}
