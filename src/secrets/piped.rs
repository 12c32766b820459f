//! Secrets that are fed to a command's standard input: `echo X | docker login --password-stdin`.

use std::ops::Range;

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
    let ends = move |word: &'static str| memchr::memmem::find_iter(text.as_bytes(), word).map(|at| at + word.len());
    let printed = ends("echo ").chain(ends("printf ")).filter_map(move |start| printed(text, start));
    printed.chain(ends("<<<").filter_map(move |start| here_string(text, start)))
}

fn printed(text: &str, start: usize) -> Option<Piped> {
    let line = line_from(text, start);
    let (mut last, mut at) = (None, 0);
    while let Some((inside, end)) = word(line, at) {
        (last, at) = (Some(inside), end);
    }
    let consumer = line[at..].trim_start().strip_prefix('|').filter(|_| !line[..at].contains("$("))?;
    let known_at = start + line.len() - consumer.len() + reads_secret(consumer.split(['|', ';', '&']).next()?)?;
    let secret = last.filter(|secret| is_value(&line[secret.clone()]))?;
    Some(Piped { secret: start + secret.start..start + secret.end, known_at })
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
