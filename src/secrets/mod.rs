//! Finds tokens, keys and passwords in text.
//!
//! The rules see text as it was, and the finished report is masked. Whatever shortens text before that
//! does it with `cut` or `head`, which keep a secret whole or leave it out, so that it is still known at the end.

mod address;
mod chance;
mod escapes;
mod named;
mod names;
mod piped;
mod prefixed;
#[cfg(test)]
mod tests;

use std::ops::Range;

const MASK: &str = "***";
/// How far past a cut the text is read, to tell whether the cut falls in a secret.
const LOOKAHEAD: usize = 512;
/// How much a cut may give up to fall between words.
const LONGEST_WORD: usize = 48;

/// In order, and apart from one another.
fn find(text: &str) -> Vec<Range<usize>> {
    let plain = escapes::undone(text);
    let mut found = Vec::new();
    prefixed::find(&plain, &mut found);
    address::find(text, &mut found);
    named::find(text, &plain, &mut found);
    found.extend(piped::find(text).map(|piped| piped.secret));
    found.retain(|secret| text.get(secret.clone()).is_some_and(|value| !value.is_empty()));
    merged(found)
}

fn merged(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, last| {
        let touches = next.start <= last.end;
        if touches {
            last.end = last.end.max(next.end);
        }
        touches
    });
    ranges
}

pub fn in_text(text: &str) -> impl Iterator<Item = &str> {
    find(text).into_iter().map(|secret| &text[secret])
}

/// Whether a secret can be told from ordinary words wherever else it stands.
pub fn is_distinctive(value: &str) -> bool {
    let has = |test: fn(&u8) -> bool| value.as_bytes().iter().any(test);
    chance::is_generated(value) || (value.len() >= 7 && has(u8::is_ascii_alphabetic) && has(u8::is_ascii_digit))
}

/// Masks the secrets that `text` shows to be such, and those `known` from elsewhere.
pub fn mask(text: &str, known: &[String]) -> String {
    let mut found = find(text);
    found.extend(known.iter().flat_map(|value| text.match_indices(value)).map(|(at, value)| at..at + value.len()));
    let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
    for secret in merged(found) {
        masked.extend([&text[done..secret.start], MASK]);
        done = secret.end;
    }
    masked + &text[done..]
}

/// At most `limit` bytes, and no part of a secret without the rest.
pub fn cut(text: &str, limit: usize) -> &str {
    if text.len() <= limit {
        return text;
    }
    let end = cut_outside_secrets(text, limit).len();
    // A piped secret is known only by the command after it.
    let start = text.floor_char_boundary(end.saturating_sub(piped::REACH));
    let near = piped::find(&text[start..text.floor_char_boundary(end + piped::REACH)]);
    let parted = near.filter(|it| start + it.secret.start < end && end < start + it.known_at);
    &text[..parted.map(|it| start + it.secret.start).min().unwrap_or(end)]
}

fn cut_outside_secrets(text: &str, limit: usize) -> &str {
    let limit = text.floor_char_boundary(limit);
    // A secret that holds a blank is known by how it starts, so a cut between words needs no search.
    let near = limit.saturating_sub(LONGEST_WORD);
    if let Some(gap) = memchr::memrchr3(b' ', b'\n', b'"', &text.as_bytes()[near..=limit]) {
        return &text[..near + gap];
    }
    // The character after a secret may be what shows it to be one, as the `@` of an address does.
    let is_split = |secret: &Range<usize>| secret.start < limit && limit <= secret.end;
    let split = find(&text[..text.floor_char_boundary(limit + LOOKAHEAD)]).into_iter().find(is_split);
    &text[..split.map_or(limit, |secret| secret.start)]
}

/// The same, for a number of characters.
pub fn head(text: &str, characters: usize) -> &str {
    cut(text, text.char_indices().nth(characters).map_or(text.len(), |(at, _)| at))
}

/// The length of the start of `bytes` that passes `test`.
fn run(bytes: &[u8], test: impl Fn(u8) -> bool) -> usize {
    bytes.iter().position(|&byte| !test(byte)).unwrap_or(bytes.len())
}

/// Whether it only stands for a secret: `$TOKEN`, `<key>`, `{password}`, `hf_...`, `YOUR_KEY`.
fn is_placeholder(value: &str) -> bool {
    let is_name = |text: &str| text.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    let is_variable = |name: &str| is_name(name) || name.starts_with(['{', '(']) || name.starts_with("env:");
    let lower = value.to_ascii_lowercase();
    value.strip_prefix('$').is_some_and(is_variable)
        || value.strip_prefix('%').is_some_and(|rest| rest == "s" || rest.strip_suffix('%').is_some_and(is_name))
        || (value.starts_with(['<', '{']) && (value.ends_with(['>', '}']) || !value.contains(char::is_numeric)))
        || value.ends_with("...")
        || !value.contains(char::is_alphanumeric)
        || ["your_", "your-", "your "].iter().any(|start| lower.starts_with(start))
        || (is_name(value) && ["KEY", "TOKEN", "PASSWORD", "SECRET"].iter().any(|word| value.ends_with(word)))
}
