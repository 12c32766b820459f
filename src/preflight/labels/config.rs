//! Darknet's `.data` files and Ultralytics' `data.yaml`.

use std::path::{Path, PathBuf};

use super::lines::{Format, Schema};
use super::locate::Locator;
use super::tally::{Fault, Tally};
use crate::os::text;
use crate::os::yaml::{self, Yaml};
use crate::preflight::count;

pub const LIMIT: u64 = 4 << 20;

pub struct Split {
    pub key: &'static str,
    /// A folder of images or a list of them, as written.
    pub place: String,
    pub line: Option<u64>,
}

pub struct Config {
    pub schema: Schema,
    pub splits: Vec<Split>,
    pub locator: Locator,
    /// It says how to fetch its data, which may therefore be absent.
    pub downloads: bool,
}

/// The number and value of the last line that sets a key.
fn setting<'a>(text: &'a str, key: &str, sign: char) -> Option<(u64, &'a str)> {
    let value = |line: &'a str| {
        let line = if sign == '=' { line.trim_start() } else { line }.trim_start_matches(['"', '\'']);
        Some(line.strip_prefix(key)?.trim_start_matches(['"', '\'']).trim_start().strip_prefix(sign)?.trim())
    };
    (1..).zip(text.lines()).filter_map(|(number, line)| Some((number, value(line)?))).last()
}

fn is_darknet(text: &str) -> bool {
    let has = |key| setting(text, key, '=').is_some();
    setting(text, "classes", '=').is_some_and(|(_, it)| it.starts_with(|first: char| first.is_ascii_digit()))
        && (has("train") || has("valid"))
        && !text.contains("import ")
}

pub fn is_config(text: &str) -> bool {
    let has = |key| setting(text, key, ':').is_some();
    let has_paths =
        || yaml::parse(text).map_or(true, |it| !places(&it["train"]).is_empty() || !places(&it["val"]).is_empty());
    // Without names, `nc` may well be a number of channels.
    let has_keys = (has("names") && (has("train") || has("val"))) || (has("nc") && has("train") && has("val"));
    is_darknet(text) || (has_keys && has_paths())
}

pub fn is_large_config(path: &Path) -> bool {
    text::read(path, LIMIT).is_ok_and(|text| is_config(&text))
}

/// None if the tally says why it cannot be used.
pub fn read(path: &Path, text: &str, tally: &mut Tally) -> Option<Config> {
    let folder = path.parent().unwrap_or(path);
    if is_darknet(text) {
        return Some(darknet(path, text, Locator::around(folder), tally));
    }
    let document =
        yaml::parse(text).map_err(|why| tally.note(Fault::BadConfig, path, None, || why.to_string())).ok()?;
    let mut locator = Locator::around(folder);
    let line = |key| setting(text, key, ':').map(|(line, _)| line);
    if let Some(written) = document["path"].as_str() {
        match locator.find_root(written) {
            Some(root) => locator.prefer(root),
            None => tally.note(Fault::MovedRoot, path, line("path"), || format!("path: {written} is not there")),
        }
    }
    let names = match &document["names"] {
        Yaml::Array(names) => Some(names.len() as u64),
        Yaml::Hash(names) => Some(names.len() as u64),
        _ => None,
    };
    let declared = document["nc"].as_i64().and_then(|it| it.try_into().ok());
    let ids = match &document["names"] {
        Yaml::Hash(names) => &names[..],
        _ => &[],
    }
    .iter()
    .filter_map(|(id, _)| id.as_i64());
    match (declared, names, ids.max()) {
        (Some(declared), Some(names), _) if declared != names => {
            let text = || format!("nc is {declared}, but there are {}", count(names, "name"));
            tally.note(Fault::NamesCount, path, line("nc"), text);
        }
        (_, Some(names), Some(highest)) if highest >= names as i64 => {
            let text = || format!("the names are numbered up to {highest}, so they should be 0 to {}", names - 1);
            tally.note(Fault::NamesCount, path, line("names"), text);
        }
        _ => {}
    }
    let size = |index: usize| {
        usize::try_from(document["kpt_shape"].as_vec()?.get(index)?.as_i64()?)
            .ok()
            .filter(|it| (1..10_000).contains(it))
    };
    let splits = ["train", "val", "test"]
        .into_iter()
        .flat_map(|key| places(&document[key]).into_iter().map(move |place| Split { key, place, line: line(key) }));
    Some(Config {
        schema: Schema { format: Format::Ultralytics, classes: declared.or(names), keypoints: size(0).zip(size(1)) },
        splits: splits.collect(),
        locator,
        downloads: document.get("download").is_some(),
    })
}

fn places(value: &Yaml) -> Vec<String> {
    let values = value.as_vec().map_or(std::slice::from_ref(value), Vec::as_slice);
    values.iter().filter_map(Yaml::as_str).filter(|it| !it.is_empty()).map(str::to_owned).collect()
}

fn darknet(path: &Path, text: &str, locator: Locator, tally: &mut Tally) -> Config {
    let value =
        |key| setting(text, key, '=').map(|(line, value)| (line, value.split(" #").next().unwrap_or(value).trim()));
    let classes = value("classes").and_then(|(_, classes)| classes.parse().ok());
    if let Some((line, place)) = value("names") {
        match locator.find(place).and_then(|names| count_names(&names)) {
            Some(names) if classes.is_none_or(|classes| classes == names) => {}
            Some(names) => tally.note(Fault::NamesCount, path, Some(line), || {
                format!("classes is {}, but {place} has {}", classes.unwrap_or_default(), count(names, "name"))
            }),
            None => tally.note(Fault::MissingSplit, path, Some(line), || format!("names: {place} is not there")),
        }
    }
    let split = |key| value(key).map(|(line, place)| Split { key, place: place.to_owned(), line: Some(line) });
    Config {
        schema: Schema { format: Format::Darknet, classes, keypoints: None },
        splits: ["train", "valid"].into_iter().filter_map(split).collect(),
        locator,
        downloads: false,
    }
}

fn count_names(path: &Path) -> Option<u64> {
    Some(text::read(path, LIMIT).ok()?.lines().filter(|line| !line.trim().is_empty()).count() as u64)
}

/// The schema that the nearest configuration or list of names gives to labels that none refers to.
pub fn schema_near(folder: &Path) -> Schema {
    let loose = Schema { format: Format::Loose, classes: None, keypoints: None };
    let from = |path: PathBuf| {
        let name = crate::preflight::file_name(&path);
        if name == "classes.txt" || name.ends_with(".names") {
            return Some(Schema { classes: Some(count_names(&path)?), ..loose });
        }
        let is_candidate = crate::preflight::has_extension(&path, "yaml yml data");
        let text = is_candidate.then(|| text::read(&path, LIMIT).ok())?.filter(|text| is_config(text))?;
        Some(read(&path, &text, &mut Tally::default())?.schema)
    };
    // A dataset's root is at most two levels above its `labels` folder.
    let depth = folder.iter().rev().take(3).position(|part| part == "labels").map_or(2, |depth| depth + 3);
    let nearest = folder.ancestors().take(depth).find_map(|folder| {
        let entries = std::fs::read_dir(folder).ok()?.flatten();
        Some(entries.filter_map(|entry| from(entry.path())).collect::<Vec<_>>()).filter(|found| !found.is_empty())
    });
    match nearest.as_deref() {
        Some([first, rest @ ..]) if rest.iter().all(|it| it.classes == first.classes) => {
            Schema { classes: first.classes, ..loose }
        }
        _ => loose,
    }
}
