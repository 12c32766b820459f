//! What a dataset's configuration says, and how to tell one from other files.

use std::path::{Path, PathBuf};

use super::lines::{Format, Schema};
use super::{darknet, data_yaml};
use crate::read::data::{file_name, has_extension};
use crate::system::text;

pub const LIMIT: u64 = 4 << 20;

pub struct Split {
    pub key: &'static str,
    /// Folders of images or lists of them, as written.
    pub places: Vec<String>,
    /// Whether they are written as a list, for which the loaders try less.
    pub is_list: bool,
    pub line: Option<u64>,
}

pub struct Config {
    pub schema: Schema,
    pub splits: Vec<Split>,
    /// Its `path`, and the line of that.
    pub root: Option<(String, Option<u64>)>,
    pub masks: Option<String>,
    pub is_for_depth: bool,
    /// It says how to fetch its data, which may therefore be absent.
    pub downloads: bool,
}

/// The number and value of the last line that sets a key.
pub fn setting<'a>(text: &'a str, key: &str, sign: char) -> Option<(u64, &'a str)> {
    let value = |line: &'a str| {
        let line = if sign == '=' { line.trim_start() } else { line }.trim_start_matches(['"', '\'']);
        Some(line.strip_prefix(key)?.trim_start_matches(['"', '\'']).trim_start().strip_prefix(sign)?.trim())
    };
    let lines = text.contains(key).then(|| text.lines())?;
    (1..).zip(lines).filter_map(|(number, line)| Some((number, value(line)?))).last()
}

pub fn is_config(path: &Path, text: &str) -> bool {
    darknet::is_one(text) || data_yaml::is_one(path, text)
}

/// The schema that the nearest configuration or list of names gives to labels that none refers to.
pub fn schema_near(folder: &Path) -> Schema {
    let classes_in = |path: PathBuf| {
        let name = file_name(&path);
        if name == "classes.txt" || name.ends_with(".names") {
            return darknet::count_names(&path).ok();
        }
        let text = has_extension(&path, "yaml yml data").then(|| text::read(&path, LIMIT).ok())??;
        is_config(&path, &text).then(|| darknet::classes(&text).or_else(|| data_yaml::classes(&text)))?
    };
    // A dataset's root is at most two levels above its `labels` folder.
    let depth = folder.iter().rev().take(3).position(|part| part == "labels").map_or(2, |depth| depth + 3);
    let nearest = folder.ancestors().take(depth).find_map(|folder| {
        let entries = std::fs::read_dir(folder).ok()?.flatten();
        Some(entries.filter_map(|entry| classes_in(entry.path())).collect::<Vec<_>>()).filter(|it| !it.is_empty())
    });
    let classes = nearest.filter(|all| all.iter().all(|it| *it == all[0])).map(|all| all[0]);
    Schema { format: Format::Loose, classes, keypoints: None }
}
