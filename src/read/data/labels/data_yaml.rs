//! The `data.yaml` of Ultralytics and YOLOv5, held to what each requires of its keys.

use std::collections::BTreeSet;
use std::path::Path;

use super::config::{Config, Split, setting};
use super::lines::{Format, Schema};
use super::loader::beside_images;
use super::tally::{Fault, Tally};
use crate::python::yaml::{self, Yaml};
use crate::read::data::{count, has_extension};
use crate::system::path::tidy_on_disk;

pub fn is_one(path: &Path, text: &str) -> bool {
    let is_written = |key: &str| setting(text, key, ':').is_some();
    // Without names, `nc` may well be a number of channels.
    let has_keys = |has: &dyn Fn(&str) -> bool| {
        let has_val = has("val") || has("valid") || has("validation");
        (has("names") && (has("train") || has_val)) || (has("nc") && has("train") && has_val)
    };
    let may_be_one = has_keys(&is_written) || (has_extension(path, "yaml yml") && text.contains("train"));
    match may_be_one.then(|| yaml::parse(text)) {
        Some(Ok(document)) => {
            let has_labels = |place: &String| {
                let images = tidy_on_disk(path).with_file_name(place);
                beside_images(&images, "labels").is_some_and(|labels| labels.is_dir())
            };
            let (train, val) = (places(&document["train"]), places(&document["val"]));
            let has_paths = !train.is_empty() || !val.is_empty();
            // Other frameworks' configurations name images too, among many more keys.
            let is_bare = matches!(&document, Yaml::Hash(keys) if keys.len() <= 5) && !val.is_empty();
            (has_paths && has_keys(&|key| document.get(key).is_some())) || (is_bare && train.iter().any(has_labels))
        }
        Some(Err(_)) => has_keys(&is_written),
        None => false,
    }
}

/// How many classes it declares, whether or not it is sound.
pub fn classes(text: &str) -> Option<u64> {
    let document = yaml::parse(text).ok()?;
    length(&document["names"]).or_else(|| whole_number(&document["nc"])?.try_into().ok())
}

fn places(value: &Yaml) -> Vec<String> {
    let values = value.as_vec().map_or(std::slice::from_ref(value), Vec::as_slice);
    values.iter().filter_map(Yaml::as_str).filter(|it| !it.is_empty()).map(str::to_owned).collect()
}

fn length(value: &Yaml) -> Option<u64> {
    match value {
        Yaml::Array(items) => Some(items.len() as u64),
        Yaml::Hash(entries) => Some(entries.len() as u64),
        _ => None,
    }
}

/// Ultralytics converts what it can.
fn whole_number(value: &Yaml) -> Option<i64> {
    let whole = |number: f64| (number.fract() == 0.0).then_some(number as i64);
    match value {
        Yaml::Integer(number) => Some(*number),
        Yaml::Boolean(truth) => Some((*truth).into()),
        Yaml::Real(number) => whole(*number),
        Yaml::String(text) => whole(text.trim().parse().ok()?),
        _ => None,
    }
}

/// Both drop the bytes that are not UTF-8, and Ultralytics the characters that YAML forbids too.
fn decode(bytes: &[u8], format: Format) -> String {
    let is_forbidden = |it: char| (it.is_control() && !"\t\n\r\u{85}".contains(it)) || "\u{fffe}\u{ffff}".contains(it);
    let letters = bytes.utf8_chunks().flat_map(|chunk| chunk.valid().chars());
    crate::system::text::with_newlines(
        letters.filter(|it| format != Format::Ultralytics || !is_forbidden(*it)).collect(),
    )
}

/// None if the tally says why it cannot be used.
pub fn read(path: &Path, bytes: &[u8], format: Format, tally: &mut Tally) -> Option<Config> {
    let (text, is_ultralytics) = (decode(bytes, format), format == Format::Ultralytics);
    let mut document = match yaml::load(&text, if is_ultralytics { yaml::Loader::CSafe } else { yaml::Loader::Safe }) {
        Ok(document) => document,
        Err(error) if error.is_too_large => {
            tally.cannot_read(path, error);
            return None;
        }
        Err(error) => {
            tally.note(Fault::BadConfig, path, error.line, || error.problem);
            return None;
        }
    };
    if let (Yaml::Hash(entries), true) = (&mut document, is_ultralytics) {
        entries.iter_mut().filter(|(_, value)| value.as_str() == Some("None")).for_each(|it| it.1 = Yaml::Null);
    }
    let mut keys = Keys { path, text: text.trim_start_matches('\u{feff}'), document: &document, is_ultralytics, tally };
    if is_ultralytics && !has_extension(path, "yaml yml") {
        keys.refuse("", "the file's name must end in .yaml or .yml".to_owned());
    }
    let root = document["path"].as_str().filter(|it| !it.is_empty()).map(|it| (it.to_owned(), keys.line("path")));
    if !matches!(document["path"], Yaml::Null | Yaml::String(_)) {
        keys.refuse("path", "path must be text; put it in quotes".to_owned());
    }
    let is_renamed = is_ultralytics && document.get("val").is_none() && document.get("validation").is_some();
    let splits = ["train", if is_renamed { "validation" } else { "val" }, "test"];
    let splits = splits.into_iter().filter_map(|key| keys.split(key)).collect();
    let schema =
        Schema { format, classes: keys.classes(), keypoints: is_ultralytics.then(|| keys.keypoints()).flatten() };
    Some(Config {
        schema,
        splits,
        root,
        masks: document["masks_dir"].as_str().filter(|it| !it.is_empty()).map(str::to_owned),
        is_for_depth: ["depth_scale", "max_depth"].iter().any(|key| document.get(key).is_some()),
        downloads: document["download"].as_str().is_some_and(|it| !it.is_empty()),
    })
}

struct Keys<'a> {
    path: &'a Path,
    text: &'a str,
    document: &'a Yaml,
    is_ultralytics: bool,
    tally: &'a mut Tally,
}

impl Keys<'_> {
    fn line(&self, key: &str) -> Option<u64> {
        setting(self.text, key, ':').map(|(line, _)| line)
    }

    fn note(&mut self, fault: Fault, key: &str, why: String) {
        self.tally.note(fault, self.path, self.line(key), || why);
    }

    fn refuse(&mut self, key: &str, why: String) {
        self.note(Fault::BadKey, key, why);
    }

    fn split(&mut self, key: &'static str) -> Option<Split> {
        let (value, places) = (&self.document[key], places(&self.document[key]));
        let are_texts = match value {
            Yaml::Array(items) => items.iter().all(|item| item.as_str().is_some()),
            value => matches!(value, Yaml::Null | Yaml::String(_)),
        };
        let other_name = ["valid", "validation"].into_iter().find(|it| key == "val" && self.document.get(it).is_some());
        match (self.document.get(key), other_name) {
            _ if !are_texts => self.refuse(key, format!("{key} must be a path or a list of paths")),
            _ if key == "test" || !places.is_empty() => {}
            (None, Some(name)) => self.refuse(name, format!("the key must be val, not {name}")),
            (None, None) => self.refuse(key, format!("there is no {key} key")),
            (Some(_), _) => self.refuse(key, format!("{key} is empty")),
        }
        let (is_list, line) = (value.as_vec().is_some(), self.line(key));
        (!places.is_empty()).then_some(Split { key, places, is_list, line })
    }

    fn classes(&mut self) -> Option<u64> {
        let (names, nc) = (&self.document["names"], self.document.get("nc"));
        let declared = nc.and_then(whole_number);
        if self.is_ultralytics && nc.is_some() && declared.is_none() {
            self.refuse("nc", "nc must be a whole number".to_owned());
        }
        let classes = match (length(names), names) {
            (Some(length), _) => length,
            (None, Yaml::Null) if self.is_ultralytics && nc.is_some() => declared?.try_into().unwrap_or(0),
            (None, Yaml::Null) => {
                self.refuse("names", format!("there are no names{}", if nc.is_some() { "" } else { ", and no nc" }));
                return declared?.try_into().ok();
            }
            (None, _) => {
                self.refuse("names", "names must be a list, or a mapping from ids to names".to_owned());
                return None;
            }
        };
        if classes == 0 {
            self.refuse("names", "there must be at least one class".to_owned());
            return None;
        }
        if let Some(declared) = declared.filter(|declared| *declared != classes as i64) {
            self.note(Fault::NamesCount, "nc", format!("nc is {declared}, but there are {}", count(classes, "name")));
        } else if let Yaml::Hash(names) = names {
            self.check_ids(names);
        }
        Some(classes)
    }

    fn check_ids(&mut self, names: &[(Yaml, Yaml)]) {
        let id = |key: &Yaml| if self.is_ultralytics { whole_number(key) } else { key.as_i64() };
        let Some(ids) = names.iter().map(|(key, _)| id(key)).collect::<Option<BTreeSet<_>>>() else {
            return self.refuse("names", "the keys of names must be whole numbers, as in `0: cat`".to_owned());
        };
        if let (Some(lowest), Some(&highest)) = (ids.first(), ids.last())
            && (highest >= ids.len() as i64 || !ids.contains(&0))
        {
            let why = format!("the names are numbered {lowest} to {highest}, and should be 0 to {}", ids.len() - 1);
            self.note(Fault::NamesCount, "names", why);
        }
    }

    fn keypoints(&mut self) -> Option<(usize, usize)> {
        let shape = self.document.get("kpt_shape")?;
        let Some(&[Yaml::Integer(points @ 1..10_000), Yaml::Integer(size @ 2..=3)]) = shape.as_vec().map(Vec::as_slice)
        else {
            self.refuse("kpt_shape", "kpt_shape must be [keypoints, 2] or [keypoints, 3]".to_owned());
            return None;
        };
        match self.document.get("flip_idx").map(|flips| flips.as_vec().map(Vec::len)) {
            None | Some(Some(0)) => {}
            Some(Some(flips)) if flips == points as usize => {}
            _ => self.refuse("flip_idx", format!("flip_idx must be a list of {points}, one for each keypoint")),
        }
        Some((points as usize, size as usize))
    }
}
