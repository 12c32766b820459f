//! COCO's JSON: images, categories, and annotations that refer to both.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::lines::SLIGHT_OVERHANG;
use super::locate::with_slashes;
use super::tally::{Fault, Tally};
use crate::model::words::DatasetFormat;
use crate::model::{Checked, Reading, Skipped};
use crate::read::data::{count, json, shown, unreadable};
use crate::system::{Caller, text};

const LIMIT: u64 = 4 << 30;

/// Ids are numbers as a rule, but some tools write strings.
#[derive(Deserialize)]
struct Document {
    images: Option<Vec<Image>>,
    annotations: Option<Vec<Annotation>>,
    categories: Option<Vec<Category>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Image {
    id: Value,
    file_name: Option<String>,
    width: Value,
    height: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Annotation {
    id: Value,
    image_id: Value,
    category_id: Value,
    bbox: Option<Vec<Value>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Category {
    id: Value,
}

pub fn examine(path: &Path, is_given: bool, caller: &Caller) -> Reading {
    let bytes = match text::read_bytes(path, LIMIT) {
        Ok(bytes) => bytes,
        Err(error) => return unreadable(path, error, caller),
    };
    let (mark, text) = (json::refused_mark(&bytes), text::decode(&bytes));
    drop(bytes);
    let parsed = json::parse(&text);
    // Other datasets keep one record to a line in a file that is named `.json`.
    let is_lines = || text.trim().split_once('\n').is_some_and(|(first, _)| json::parse::<IgnoredAny>(first).is_ok());
    let mut tally = Tally::default();
    let (images, annotations, categories) = match parsed {
        Ok(Document { images: Some(images), annotations, categories })
            if annotations.is_some() || categories.is_some() =>
        {
            (images, annotations.unwrap_or_default(), categories.unwrap_or_default())
        }
        Err(error) if !error.is_data() && !is_lines() => {
            tally.note(Fault::BadConfig, path, Some(error.line() as u64), || error.to_string());
            return tally.into_reading(DatasetFormat::Coco, None, caller);
        }
        Ok(_) if !is_given => return Reading::default(),
        Err(error) if !is_given => {
            let skipped = vec![Skipped::new(shown(path, caller), format!("it is not COCO JSON: {error}"))];
            return Reading { skipped, ..Reading::default() };
        }
        Ok(_) => {
            return unreadable(path, "it is not COCO JSON, which has `images`, `annotations` and `categories`", caller);
        }
        Err(error) => return unreadable(path, format!("it is not COCO JSON: {error}"), caller),
    };
    if let Some(why) = mark {
        tally.note(Fault::Encoding, path, Some(1), || why.to_owned());
    }
    check_annotations(path, &images, &annotations, &categories, &mut tally);
    let skipped = check_images(path, &images, &mut tally, caller);

    let mut parts = vec![
        count(images.len() as u64, "image"),
        count(tally.labels, "annotation"),
        count(categories.len() as u64, "category"),
    ];
    let ids = || categories.iter().filter_map(|category| category.id.as_i64());
    parts.extend(ids().min().zip(ids().max()).map(|(lowest, highest)| format!("ids {lowest} to {highest}")));
    Reading {
        checked: vec![Checked { what: shown(path, caller), summary: format!("COCO dataset, {}", parts.join(", ")) }],
        skipped: skipped.into_iter().collect(),
        ..tally.into_reading(DatasetFormat::Coco, Some(categories.len() as u64), caller)
    }
}

/// Python takes 1.0 and 1 for the same key.
fn key(id: &Value) -> Value {
    id.as_f64().filter(|it| id.is_f64() && it.fract() == 0.0).map_or_else(|| id.clone(), |it| (it as i64).into())
}

fn check_annotations(
    path: &Path,
    images: &[Image],
    annotations: &[Annotation],
    categories: &[Category],
    tally: &mut Tally,
) {
    let mut sizes = HashMap::new();
    for image in images {
        if sizes.insert(key(&image.id), image.width.as_f64().zip(image.height.as_f64())).is_some() {
            tally.note(Fault::RepeatedId, path, None, || format!("more than one image has the id {}", image.id));
        }
    }
    let categories: HashSet<_> = categories.iter().map(|category| key(&category.id)).collect();
    let boxes = || annotations.iter().filter_map(|it| numbers(it.bbox.as_ref()?).ok());
    let are_fractions = boxes().next().is_some() && boxes().flatten().all(|number| number <= 1.0);
    let are_corners = boxes().all(|[x, y, width, height]| width > x && height > y);
    let mut ids = HashSet::new();
    for (index, annotation) in annotations.iter().enumerate() {
        let Annotation { id, image_id, category_id, bbox } = annotation;
        let name = || if id.is_null() { format!("annotations[{index}]") } else { format!("annotation {id}") };
        tally.labels += 1;
        category_id.as_i64().into_iter().for_each(|id| tally.note_id(id));
        if !category_id.is_null() && !categories.contains(&key(category_id)) {
            tally.note(Fault::UnknownCategory, path, None, || format!("{}: category_id {category_id}", name()));
        }
        if !id.is_null() && !ids.insert(id) {
            tally.note(Fault::RepeatedId, path, None, || format!("more than one annotation has the id {id}"));
        }
        let Some(&size) = sizes.get(&key(image_id)) else {
            tally.note(Fault::UnknownImage, path, None, || format!("{}: image_id {image_id}", name()));
            continue;
        };
        let Some(bbox) = bbox.as_ref().filter(|bbox| !bbox.is_empty()) else { continue };
        let fault = match numbers(bbox).map(|bbox| box_fault(bbox, size)) {
            Err(fault) => Some(fault),
            Ok(None) if are_fractions && size.is_some_and(|(width, height)| width.min(height) > 2.0) => {
                Some(Fault::Fractions)
            }
            Ok(Some(Fault::OverEdge)) if are_corners => Some(Fault::Corners),
            Ok(fault) => fault,
        };
        if let Some(fault) = fault {
            let size = size.map(|(width, height)| format!(" in an image of {width}x{height}")).unwrap_or_default();
            tally.note(fault, path, None, || format!("{}: bbox {}{size}", name(), Value::from(bbox.clone())));
        }
    }
}

/// A fifth number is the angle of a rotated box.
fn numbers(bbox: &[Value]) -> Result<[f64; 4], Fault> {
    let number =
        |value: &Value| value.as_f64().ok_or(if value.is_null() { Fault::NotFinite } else { Fault::NotANumber });
    match bbox {
        [x, y, width, height] | [x, y, width, height, _] => {
            Ok([number(x)?, number(y)?, number(width)?, number(height)?])
        }
        _ => Err(Fault::Columns),
    }
}

fn box_fault([x, y, width, height]: [f64; 4], size: Option<(f64, f64)>) -> Option<Fault> {
    if width < 0.0 || height < 0.0 {
        return Some(Fault::NegativeSize);
    }
    if width == 0.0 || height == 0.0 {
        return Some(Fault::ZeroSize);
    }
    let (right, bottom) = size.filter(|(right, bottom)| right.min(*bottom) > 0.0)?;
    if x + width / 2.0 >= right || y + height / 2.0 >= bottom {
        return Some(Fault::OverEdge);
    }
    // A pixel either way is rounding.
    let overhang = |start: f64, length: f64, end: f64| ((-start).max(start + length - end) - 1.0) / end;
    match overhang(x, width, right).max(overhang(y, height, bottom)) {
        overhang if overhang > f64::from(SLIGHT_OVERHANG) => Some(Fault::OverEdge),
        overhang => (overhang > 0.0).then_some(Fault::SlightlyOverEdge),
    }
}

/// The file does not say where its images are, so the usual places are tried.
fn check_images(path: &Path, images: &[Image], tally: &mut Tally, caller: &Caller) -> Option<Skipped> {
    let names: Vec<_> = images.iter().filter_map(|image| image.file_name.as_deref().map(with_slashes)).collect();
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let split = stem.rsplit('_').next().unwrap_or_default();
    let near =
        ["", "images", &stem, split, &format!("images/{split}"), &format!("{split}/images"), "data", "JPEGImages"]
            .map(PathBuf::from);
    let folders = path.ancestors().skip(1).take(2).flat_map(|base| near.iter().map(move |it| base.join(it)));
    let found_in =
        |folder: &PathBuf| names.iter().step_by(names.len() / 16 + 1).filter(|it| folder.join(it).is_file()).count();
    let Some(folder) = folders.filter(|it| found_in(it) > 0).max_by_key(found_in) else {
        let why = "they are not in any of the usual places beside it";
        return (!names.is_empty()).then(|| Skipped::new(format!("the images of {}", shown(path, caller)), why));
    };
    let missing: Vec<_> = names.par_iter().filter(|name| !folder.join(name).is_file()).collect();
    for name in missing {
        tally.note(Fault::MissingImage, path, None, || format!("{name} is not in {}", shown(&folder, caller)));
    }
    None
}
