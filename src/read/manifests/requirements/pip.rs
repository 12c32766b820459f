//! How pip reads the lines of a requirement file.

use super::installer::{Flag, Installer};
use super::line::{Entry, Refusal, refuse, without_comment};
use crate::model::words::PinProblem;
use crate::system::table::Tables;

/// Python's `splitlines` breaks at these as well.
const BREAKS: [char; 8] = ['\x0b', '\x0c', '\x1c', '\x1d', '\x1e', '\u{85}', '\u{2028}', '\u{2029}'];

/// The encoding that a comment in the first two lines names.
pub fn coding(text: &str) -> Option<&str> {
    text.lines().take(2).filter(|line| line.starts_with('#')).find_map(|line| {
        let mut rests = line.split("coding").skip(1).filter_map(|rest| rest.strip_prefix([':', '=']));
        let label = rests.next()?.trim_start().split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c)).next();
        label.filter(|label| !label.is_empty())
    })
}

/// Each joined line with the index of its first. They are joined before comments go, so a comment can swallow a line.
pub fn lines(text: &str) -> Vec<(usize, String)> {
    let mut lines: Vec<(usize, String)> = Vec::new();
    let mut is_open = false;
    for (number, line) in text.lines().enumerate().flat_map(|(at, line)| line.split(BREAKS).map(move |it| (at, it))) {
        let is_comment = line.trim_start().starts_with('#');
        let continues = line.ends_with('\\') && !is_comment;
        let part = if continues { line.trim_matches('\\') } else { line };
        match lines.last_mut().filter(|_| is_open) {
            Some((_, joined)) if !is_comment => joined.push_str(part),
            _ => lines.push((number, part.to_owned())),
        }
        is_open = continues;
    }
    lines
}

pub fn parse<'a>(line: &str, installer: &Installer, tables: &'a Tables) -> Result<Vec<Entry<'a>>, Refusal> {
    let line = without_comment(line).trim();
    let start = if line.starts_with('-') { 0 } else { line.find(" -").unwrap_or(line.len()) };
    let (requirement, rest) = line.split_at(start);
    let Some(words) = shlex::split(rest) else { return refuse(PinProblem::Quotes, rest.trim()) };
    let mut options = options(&words, installer, tables)?;
    let first = |means| options.iter().position(|(flag, _)| flag.means() == means);
    if !requirement.is_empty() {
        return Ok(vec![Entry::Requirement { text: requirement.trim().to_owned(), has_hash: first("hash").is_some() }]);
    }
    // Beside one of these, the line's other options count for nothing.
    if let Some(at) = ["editable", "requirements", "constraints"].into_iter().find_map(first) {
        options = vec![options.swap_remove(at)];
    }
    Ok(options.into_iter().map(|(flag, value)| Entry::Option(flag, value)).collect())
}

/// Words that belong to no option are passed over.
fn options<'a>(
    words: &[String],
    installer: &Installer,
    tables: &'a Tables,
) -> Result<Vec<(Flag<'a>, String)>, Refusal> {
    let is_known = |flag: Flag| flag.0.get("pip").is_some_and(|range| installer.may_be_pip(range));
    let (mut words, mut found) = (words.iter().map(String::as_str), Vec::new());
    while let Some(word) = words.find(|word| word.starts_with('-') && *word != "-").filter(|word| *word != "--") {
        let (name, attached) = match word.starts_with("--") {
            true => word.split_once('=').map(|(name, value)| (name, Some(value))),
            false => word.split_at_checked(2).map(|(name, value)| (name, Some(value).filter(|it| !it.is_empty()))),
        }
        .unwrap_or((word, None));
        let Some(flag) = Flag::abbreviated(name, tables, is_known) else { return refuse(PinProblem::Option, name) };
        let value = match flag.takes_value() {
            true => attached.or_else(|| words.next()).filter(|value| is_allowed(flag, value, installer)),
            false => attached.is_none().then_some(""),
        };
        let Some(value) = value else { return refuse(PinProblem::OptionValue, name) };
        found.push((flag, value.to_owned()));
    }
    Ok(found)
}

fn is_allowed(flag: Flag, value: &str, installer: &Installer) -> bool {
    match flag.means() {
        "hash" => value.split_once(':').is_some_and(|(algorithm, _)| flag.0.has("values", algorithm)),
        "feature" => flag.0.has("values", value) || installer.may_be_pip("<23"),
        "setting" => value.contains('='),
        "formats" => !value.starts_with('-'),
        _ => true,
    }
}
