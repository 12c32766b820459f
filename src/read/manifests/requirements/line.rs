//! What a line of a requirement file comes to, for either installer.

use super::installer::Flag;

#[derive(Debug)]
pub enum Entry {
    Requirement { text: String, has_hash: bool },
    Option(Flag, String),
}

/// Why an installer stops.
#[derive(Debug)]
pub struct Refusal {
    /// As the `bad-pin` observation names it.
    pub problem: &'static str,
    /// The part of the line that is at fault.
    pub text: String,
}

pub fn refuse<T>(problem: &'static str, text: &str) -> Result<T, Refusal> {
    Err(Refusal { problem, text: text.to_owned() })
}

/// A `#` starts one only at the start of a word, as addresses hold it too.
pub fn without_comment(line: &str) -> &str {
    let comment = line.match_indices('#').find(|(at, _)| *at == 0 || line[..*at].ends_with(char::is_whitespace));
    &line[..comment.map_or(line.len(), |(at, _)| at)]
}
