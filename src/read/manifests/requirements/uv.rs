//! How uv reads the lines of a requirement file. It has no shell words: an option's value is the rest of its line.

use super::installer::Flag;
use super::line::{Entry, Refusal, refuse, without_comment};
use crate::model::words::PinProblem;
use crate::python::requirement::Request;
use crate::system::table::Tables;

/// Each algorithm, with the digits of its digest.
const HASHES: [(&str, usize); 5] = [("md5", 32), ("sha256", 64), ("sha384", 96), ("sha512", 128), ("blake2b", 64)];

/// Each joined line with the index of its first. A `\n` stays at each joint, as not every place may have one.
pub fn lines(text: &str) -> Vec<(usize, String)> {
    let mut lines: Vec<(usize, String)> = Vec::new();
    let mut is_open = false;
    for (number, line) in text.lines().map(without_comment).enumerate() {
        let part = line.strip_suffix('\\').map(|start| format!("{start}\n"));
        let (continues, part) = (part.is_some(), part.unwrap_or_else(|| line.to_owned()));
        match lines.last_mut().filter(|_| is_open) {
            Some((_, joined)) => joined.push_str(&part),
            None => lines.push((number, part)),
        }
        is_open = continues;
    }
    lines
}

pub fn parse<'a>(line: &str, tables: &'a Tables) -> Result<Vec<Entry<'a>>, Refusal> {
    let (mut rest, mut entries) = (line, Vec::new());
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\n']);
        let (entry, after) = match rest.chars().next() {
            None | Some('#') => return Ok(entries),
            Some('-') => option(rest, tables)?,
            Some(first) if first.is_ascii_alphanumeric() || "./$".contains(first) => requirement(rest)?,
            Some(_) => return refuse(PinProblem::Syntax, rest),
        };
        entries.push(entry);
        rest = after;
    }
}

fn option<'a, 't>(text: &'a str, tables: &'t Tables) -> Result<(Entry<'t>, &'a str), Refusal> {
    let (name, rest) = text.split_at(text.find([' ', '\t', '\n', '=', '#']).unwrap_or(text.len()));
    let Some(flag) = Flag::named(name, tables).filter(|it| it.0.get("uv").is_some()) else {
        return refuse(PinProblem::Option, name);
    };
    if flag.0.text("uv") == "ignored" || !flag.takes_value() {
        let after = if flag.0.text("uv") == "ignored" { rest.split_once('\n').map_or("", |it| it.1) } else { rest };
        return Ok((Entry::Option(flag, String::new()), after));
    }
    let value = rest.strip_prefix('=').unwrap_or(rest);
    if flag.means() == "editable"
        && let (Entry::Requirement { text, .. }, after) = requirement(value)?
    {
        return Ok((Entry::Option(flag, text), after));
    }
    let value = unbroken(value.split('#').next().unwrap_or_default())?;
    let quoted = shlex::split(value).filter(|words| words.len() == 1 && value.starts_with(['"', '\'']));
    let value = quoted.map_or(value.to_owned(), |words| words.concat());
    let is_one_name = || [":all:", ":none:"].contains(&value.as_str()) || value.parse::<Request>().is_ok();
    if value.is_empty() || (flag.means() == "formats" && !is_one_name()) {
        return refuse(PinProblem::OptionValue, name);
    }
    Ok((Entry::Option(flag, value), ""))
}

fn requirement(line: &str) -> Result<(Entry<'static>, &str), Refusal> {
    let end = line.match_indices("--").find(|(at, _)| line[..*at].ends_with([' ', '\t', '\n'])).map(|(at, _)| at);
    let (text, mut rest) = line.split_at(end.unwrap_or(line.len()));
    let text = unbroken(text.trim_end())?;
    if let Some(other) = rest.split_whitespace().next().filter(|word| !word.starts_with("--hash")) {
        return refuse(PinProblem::Option, other.split('=').next().unwrap_or(other));
    }
    while let Some(after) = rest.trim_start().strip_prefix("--hash") {
        let after = after.strip_prefix('=').unwrap_or(after).trim_start();
        let (hash, after) = after.split_at(after.find(char::is_whitespace).unwrap_or(after.len()));
        let is_whole = |(name, digest): (&str, &str)| HASHES.contains(&(name, digest.len()));
        // It looks only at the hashes of what is pinned.
        if text.contains("==") && !hash.split_once(':').is_some_and(is_whole) {
            return refuse(PinProblem::OptionValue, "--hash");
        }
        rest = after;
    }
    Ok((Entry::Requirement { text: text.to_owned(), has_hash: end.is_some() }, rest))
}

fn unbroken(text: &str) -> Result<&str, Refusal> {
    if text.contains('\n') { refuse(PinProblem::Continuation, &text.replace('\n', "")) } else { Ok(text.trim()) }
}
