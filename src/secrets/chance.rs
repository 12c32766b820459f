//! Tells what a machine drew at random from what a person named.

const SHORTEST: usize = 12;
/// A name's parts that are not words are short: `fc1`, `3x3`, `bf16`.
const SHORTEST_RUN: usize = 8;
const LONG_RUN: usize = 28;
const LONGEST_WORD: usize = 19;

/// Whether less than half of its letters and digits form words, or a long run of them is in very short parts.
pub fn is_generated(value: &str) -> bool {
    let runs = || value.as_bytes().split(|byte| !byte.is_ascii_alphanumeric());
    let length: usize = runs().map(<[u8]>::len).sum();
    let in_words: usize = runs().flat_map(parts).filter(|part| is_word(part)).map(<[u8]>::len).sum();
    (length >= SHORTEST && runs().any(|run| run.len() >= SHORTEST_RUN) && 2 * in_words < length)
        || runs().any(|run| run.len() >= LONG_RUN && 4 * parts(run).count() > run.len())
}

/// Whether the whole of it is generated, and it is no path or address.
pub fn is_token(value: &str) -> bool {
    let is_of_token = |byte: u8| byte.is_ascii_alphanumeric() || b"_-+/=.~%:".contains(&byte);
    let is_ending = |ending: &str| ending.len() <= 11 && ending.bytes().all(|byte| byte.is_ascii_lowercase());
    let is_path = value.starts_with(['.', '~'])
        || value.contains("://")
        || value.rsplit_once('.').is_some_and(|(_, ending)| is_ending(ending));
    value.len() >= 16
        && value.bytes().all(is_of_token)
        && value.contains(char::is_alphabetic)
        && !is_path
        && is_generated(value)
}

/// What would be its words, be they `lower`, `UPPER` or `CamelCase`.
fn parts(run: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_upper = !run.iter().any(u8::is_ascii_lowercase);
    run.chunk_by(move |last, next| {
        last.is_ascii_alphabetic() && (next.is_ascii_lowercase() || (is_upper && next.is_ascii_uppercase()))
    })
}

fn is_word(letters: &[u8]) -> bool {
    let is_vowel = |letter: &u8| b"aeiouy".contains(&letter.to_ascii_lowercase());
    let is_hex = letters.iter().all(u8::is_ascii_hexdigit);
    let vowels = letters.iter().filter(|letter| is_vowel(letter)).count();
    (3..=LONGEST_WORD).contains(&letters.len())
        && !is_hex
        && 6 * vowels >= letters.len()
        && letters.split(is_vowel).all(|consonants| consonants.len() < 5)
}
