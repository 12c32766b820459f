//! Keeps from pep508_rs the requirements that would crash it, or that it alone refuses.

/// The parser of markers recurses at each bracket and each term.
const DEEPEST_MARKER: i64 = 64;
const LONGEST_REQUEST: usize = 8192;

/// It panics on a name or an extra that ends in a separator, on a number that has no successor, and on
/// letters outside ASCII, which only a URL has a use for.
pub fn is_safe_to_parse(text: &str) -> bool {
    let names = text.split(['<', '>', '=', '!', '~', ';', '@']).next().unwrap_or_default();
    let mut names = names.split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c));
    let (head, marker) = text.split_once(';').unwrap_or((text, ""));
    head.split('@').next().is_some_and(str::is_ascii)
        && marker.is_ascii()
        && !names.any(|name| name.ends_with(['-', '_', '.']))
        && !text.contains(&u64::MAX.to_string())
        && is_short(text)
        && nesting(text) <= DEEPEST_MARKER
}

pub fn is_short(text: &str) -> bool {
    text.len() <= LONGEST_REQUEST
}

/// pip and uv allow a comma after the last limit, as in `scipy>=1.0,`, and it does not.
pub fn without_last_comma(text: &str) -> String {
    let (head, marker) = text.split_at(text.find(';').unwrap_or(text.len()));
    let limits = head.trim_end().trim_end_matches(')').trim_end();
    match limits.strip_suffix(',').filter(|_| limits.contains(['<', '>', '='])) {
        Some(start) => [start, &head[limits.len()..], marker].concat(),
        None => text.to_owned(),
    }
}

fn nesting(text: &str) -> i64 {
    // A closing bracket within quotes closes nothing.
    let (mut quote, mut depth, mut deepest) = (None, 0, 0);
    for c in text.chars() {
        match (quote, c) {
            (None, '"' | '\'') => quote = Some(c),
            (None, '(') => depth += 1,
            (None, ')') => depth -= 1,
            _ => quote = quote.filter(|open| *open != c),
        }
        deepest = deepest.max(depth);
    }
    deepest
}
