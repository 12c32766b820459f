//! What a line of a requirement file comes to, for either installer.

use super::installer::Flag;
use crate::model::words::PinProblem;

#[derive(Debug)]
pub enum Entry<'a> {
    Requirement { text: String, has_hash: bool },
    Option(Flag<'a>, String),
}

/// Why an installer stops.
#[derive(Debug)]
pub struct Refusal {
    pub problem: PinProblem,
    /// The part of the line that is at fault.
    pub text: String,
}

pub fn refuse<T>(problem: PinProblem, text: &str) -> Result<T, Refusal> {
    Err(Refusal { problem, text: text.to_owned() })
}

/// A `#` starts one only at the start of a word, as addresses hold it too.
pub fn without_comment(line: &str) -> &str {
    let comment = line.match_indices('#').find(|(at, _)| *at == 0 || line[..*at].ends_with(char::is_whitespace));
    &line[..comment.map_or(line.len(), |(at, _)| at)]
}
