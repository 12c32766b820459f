//! Darknet's `.data` files.

use std::io;
use std::path::Path;

use super::config::{Config, LIMIT, Split, setting};
use super::lines::{Format, Schema};
use super::locate::Locator;
use super::tally::{Fault, Tally};
use crate::read::data::count;
use crate::system::{Caller, text};

fn value<'a>(text: &'a str, key: &str) -> Option<(u64, &'a str)> {
    setting(text, key, '=').map(|(line, value)| (line, value.split(" #").next().unwrap_or(value).trim()))
}

pub fn is_one(text: &str) -> bool {
    value(text, "classes").is_some_and(|(_, it)| it.starts_with(|first: char| first.is_ascii_digit()))
        && (value(text, "train").is_some() || value(text, "valid").is_some())
        && !text.contains("import ")
}

pub fn classes(text: &str) -> Option<u64> {
    value(text, "classes")?.1.parse().ok()
}

pub fn count_names(path: &Path) -> io::Result<u64> {
    Ok(text::read(path, LIMIT)?.lines().filter(|line| !line.trim().is_empty()).count() as u64)
}

pub fn read(path: &Path, text: &str, tally: &mut Tally, caller: &Caller) -> Config {
    let classes = classes(text);
    if let Some((line, place)) = value(text, "names") {
        match Locator::around(path, caller).find(place).map(|names| (count_names(&names), names)) {
            Some((Ok(names), _)) if classes.is_none_or(|classes| classes == names) => {}
            Some((Ok(names), _)) => tally.note(Fault::NamesCount, path, Some(line), || {
                format!("classes is {}, but {place} has {}", classes.unwrap_or_default(), count(names, "name"))
            }),
            Some((Err(error), names)) => tally.cannot_read(&names, error),
            None => tally.note(Fault::MissingSplit, path, Some(line), || format!("names: {place} is not there")),
        }
    }
    let split = |key| {
        let (line, place) = value(text, key)?;
        Some(Split { key, places: vec![place.to_owned()], is_list: false, line: Some(line) })
    };
    Config {
        schema: Schema { format: Format::Darknet, classes, keypoints: None },
        splits: ["train", "valid"].into_iter().filter_map(split).collect(),
        root: None,
        masks: None,
        is_for_depth: false,
        downloads: false,
    }
}
