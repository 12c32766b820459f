//! Secrets that are fed to a command's standard input: `echo X | docker login --password-stdin`.
//! Under `set -x` the two halves are printed on lines of their own, in either order.

use std::ops::Range;

use super::chance::is_token;
use super::is_placeholder;

/// How far a command line is read.
pub const REACH: usize = 2048;
const FLAGS: &[&str] = &["--password-stdin", "--token-stdin", "--with-token", "--passphrase-fd"];

pub struct Piped {
    pub secret: Range<usize>,
    /// Where the words that show it to be one end.
    pub known_at: usize,
}

pub fn find(text: &str) -> impl Iterator<Item = Piped> {
    // Most texts are short and hold none of these, so the quick test comes first.
    let ends = move |word: &'static str| {
        text.contains(word).then(|| text.match_indices(word)).into_iter().flatten().map(|(at, word)| at + word.len())
    };
    let printed = ends("echo ").chain(ends("printf ")).filter_map(move |start| printed(text, start));
    printed.chain(ends("<<<").filter_map(move |start| here_string(text, start)))
}

fn printed(text: &str, start: usize) -> Option<Piped> {
    let line = line_from(text, start);
    let (mut last, mut at) = (None, 0);
    while let Some((inside, end)) = word(line, at) {
        (last, at) = (Some(inside), end);
    }
    if at == line.trim_end().len() {
        return traced(text, start, last?);
    }
    let consumer = line[at..].trim_start().strip_prefix('|').filter(|_| !line[..at].contains("$("))?;
    let known_at = start + line.len() - consumer.len() + reads_secret(consumer.split(['|', ';', '&']).next()?)?;
    let secret = last.filter(|secret| is_value(&line[secret.clone()]))?;
    Some(Piped { secret: start + secret.start..start + secret.end, known_at })
}

/// A report may quote such a line without the one beside it, so a generated value needs no other sign.
fn traced(text: &str, start: usize, word: Range<usize>) -> Option<Piped> {
    let is_trace = |line: &str| line.split(' ').any(|word| !word.is_empty() && word.bytes().all(|byte| byte == b'+'));
    let mut above = text[text.floor_char_boundary(start.saturating_sub(REACH))..start].rsplit('\n');
    let lead = above.next()?.trim_end().rsplit_once(' ')?.0;
    let secret = start + word.start..start + word.end;
    if !lead.ends_with('+') || !is_trace(lead) || !is_value(&text[secret.clone()]) {
        return None;
    }
    let reads = |line: &str| reads_secret(line.split_once("+ ").filter(|_| is_trace(line))?.1).map(|_| line.len());
    let value = &text[secret.clone()];
    if is_token(value) && !value.starts_with('/') || above.next().and_then(reads).is_some() {
        return Some(Piped { known_at: secret.end, secret });
    }
    let below = start + memchr::memchr(b'\n', &text.as_bytes()[start..text.len().min(start + REACH)])? + 1;
    Some(Piped { known_at: below + reads(line_from(text, below))?, secret })
}

fn here_string(text: &str, start: usize) -> Option<Piped> {
    let before = &text[text.floor_char_boundary(start.saturating_sub(REACH))..start];
    reads_secret(before.rsplit(['\n', '|', ';', '&']).next()?)?;
    let line = line_from(text, start);
    let (secret, _) = word(line, 0).filter(|(secret, _)| is_value(&line[secret.clone()]))?;
    Some(Piped { secret: start + secret.start..start + secret.end, known_at: start + secret.end })
}

fn line_from(text: &str, start: usize) -> &str {
    text[start..text.floor_char_boundary(start + REACH)].lines().next().unwrap_or_default()
}

/// The next word of a simple command without its quotes, and where it ends with them.
fn word(line: &str, from: usize) -> Option<(Range<usize>, usize)> {
    let rest = line[from..].trim_start();
    let start = line.len() - rest.len();
    if let Some(quote) = ["\"", "'", "\\\"", "\\'"].into_iter().find(|quote| rest.starts_with(quote)) {
        let start = start + quote.len();
        let end = start + line[start..].find(quote)?;
        return Some((start..end, end + quote.len()));
    }
    let end = start + rest.find(|c: char| c.is_whitespace() || "|;&\"'".contains(c)).unwrap_or(rest.len());
    (end > start).then_some((start..end, end))
}

/// Where `command` has shown that it takes a secret on its input.
fn reads_secret(command: &str) -> Option<usize> {
    let end = |phrase: &str| command.find(phrase).map(|at| at + phrase.len());
    let logs_in = command.split_whitespace().skip(1).take(3).any(|word| word.trim_end_matches(['"', '\'']) == "login");
    let flags = FLAGS.iter().filter_map(|flag| end(flag));
    flags.chain(end("sudo -S")).chain(end(" login").filter(|_| logs_in)).min()
}

/// As opposed to a variable, or the answer to a question.
fn is_value(word: &str) -> bool {
    let is_variable = |name: &str| name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
    word.len() > 3 && !is_placeholder(word) && !word.strip_prefix('$').is_some_and(is_variable)
}
