//! A YOLO dataset: its configuration, the loader that it is meant for, and its labels.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::config::{self, Config};
use super::lines::{self, Format, Schema};
use super::loader::Loader;
use super::survey::{Survey, Target};
use super::tally::{Fault, Tally};
use super::{darknet, data_yaml, is_label_name};
use crate::model::facts::Os;
use crate::model::{Checked, Reading, Skipped};
use crate::read::data::{Meters, count, has_extension, shown, unreadable};
use crate::system::{Caller, text};

const LABEL_LIMIT: u64 = 64 << 20;

/// What one loader makes of a configuration.
struct Attempt<'a> {
    loader: Loader<'a>,
    config: Option<Config>,
    /// The configuration's own faults.
    tally: Tally,
    survey: Survey,
}

impl<'a> Attempt<'a> {
    fn new(path: &Path, bytes: &[u8], loader: Loader<'a>) -> Self {
        let mut tally = Tally::default();
        let config = match loader.format {
            Format::Darknet => Some(darknet::read(path, &text::decode(bytes), &mut tally, loader.caller)),
            format => data_yaml::read(path, bytes, format, &mut tally),
        };
        let survey = config.as_ref().map(|config| Survey::of(path, config, &loader)).unwrap_or_default();
        Self { loader, config, tally, survey }
    }
}

/// `found_in` is the folder that the user named, unless they named the file. Adds the folders it read to `covered`.
pub fn examine(
    path: &Path,
    found_in: Option<&Path>,
    os: Os,
    covered: &mut HashSet<PathBuf>,
    meters: Meters,
    caller: &Caller,
) -> Reading {
    let bytes = match text::read_bytes(path, config::LIMIT) {
        Ok(bytes) => bytes,
        Err(error) => return unreadable(path, error, caller),
    };
    let skip = |why| Reading { skipped: vec![Skipped::new(shown(path, caller), why)], ..Reading::default() };
    let loaders = match darknet::is_one(&text::decode(&bytes)) {
        true => vec![Loader { format: Format::Darknet, start: caller.folder.clone(), os, caller }],
        false if found_in.is_some() && !has_extension(path, "yaml yml") => {
            return skip("it reads like a dataset's YAML, but is not named like one");
        }
        false => Loader::candidates(path, found_in.is_none(), os, caller),
    };
    let mut attempts = loaders.into_iter().map(|loader| Attempt::new(path, &bytes, loader));
    let Some(first) = attempts.next() else { return Reading::default() };
    let better = (!first.survey.is_in_place()).then(|| attempts.find(|it| it.survey.is_in_place())).flatten();
    let Attempt { loader, config, mut tally, survey } = better.unwrap_or(first);
    let Some(Config { schema, downloads, .. }) = config else {
        return tally.into_reading(loader.format.word(), None, caller);
    };

    // A guess that leads to no label may have hit on any folder called `images`.
    let is_guess = survey.tally.count(Fault::MovedRoot) + survey.tally.count(Fault::Misplaced) > 0;
    if found_in.is_some() && (survey.found.is_empty() || (is_guess && survey.folders.is_empty())) {
        return skip("none of the data that it names is here");
    }
    if survey.folders.is_empty() && has_a_folder_for_each_class(&survey, schema) {
        return skip("it has a folder for each class and no labels, as for classification");
    }
    // The loaders run the download when they miss the validation images.
    if downloads && (!survey.found.iter().any(|key| key.starts_with("val")) || survey.tally.count(Fault::MovedRoot) > 0)
    {
        let mut reading = tally.into_reading(schema.format.word(), schema.classes, caller);
        reading.absorb(skip("its data has not been downloaded yet"));
        return reading;
    }
    if loader.format == Format::Ultralytics && loader.start != caller.folder && Some(&*loader.start) != found_in {
        tally.note(Fault::StartFolder, path, None, || {
            format!("its paths hold only from {}", shown(&loader.start, caller))
        });
    }
    covered.extend(survey.folders);
    let (train, others) = survey.labels.split_at(survey.train_labels);
    let mut labels = check_files(train, schema, meters);
    if !train.is_empty() && labels.labels == 0 && labels.is_clean() {
        labels.note(Fault::EmptyLabels, path, None, || "train: every label file is empty".to_owned());
    }
    let mut tally = tally.merge(survey.tally).merge(labels).merge(check_files(others, schema, meters));
    tally.compare_shapes(caller);
    let content = match survey.target {
        Some(Target::Masks(_)) => "with masks".to_owned(),
        Some(Target::Depth) => "with depth maps".to_owned(),
        _ => count(tally.labels, "label"),
    };
    let mut reading = conclude(path, schema, [count(survey.images.len() as u64, "image"), content], tally, caller);
    reading.skipped.extend(survey.skipped);
    if survey.target.is_some_and(|target| target != Target::Labels) {
        let why = "they are looked for, but pictures are never opened";
        reading
            .skipped
            .push(Skipped::new(format!("the content of the masks or depth maps of {}", shown(path, caller)), why));
    }
    reading
}

/// As in `train/cat` and `val/cat`, and not as in `images/train` and `images/val`.
fn has_a_folder_for_each_class(survey: &Survey, schema: Schema) -> bool {
    let folders: HashSet<_> = survey.images.iter().filter_map(|image| Path::new(image).parent()).collect();
    let names: HashSet<_> = folders.iter().map(|folder| folder.file_name()).collect();
    let splits: HashSet<_> = folders.iter().filter_map(|folder| folder.parent()?.file_name()).collect();
    names.len() > 1 && splits.len() > 1 && schema.classes == Some(names.len() as u64)
}

pub fn examine_loose(files: &[PathBuf], meters: Meters, caller: &Caller) -> Reading {
    let mut files: Vec<_> = files.iter().filter(|path| is_label_name(path)).cloned().collect();
    files.sort();
    let Some(folder) = files.first().and_then(|file| file.parent()) else { return Reading::default() };
    let schema = config::schema_near(folder);
    let what = if let [only] = files.as_slice() { only } else { folder };
    let tally = check_files(&files, schema, meters);
    let mut reading =
        conclude(what, schema, [count(files.len() as u64, "file"), count(tally.labels, "label")], tally, caller);
    if schema.classes.is_none() {
        let why = "no data.yaml, .data or classes.txt says how many classes there are";
        reading.skipped.push(Skipped::new(format!("class ids in {}", shown(what, caller)), why));
    }
    reading
}

fn conclude(what: &Path, schema: Schema, sizes: [String; 2], tally: Tally, caller: &Caller) -> Reading {
    let name = match schema.format {
        Format::Darknet => "Darknet dataset",
        Format::Ultralytics => "Ultralytics dataset",
        Format::Yolov5 => "YOLOv5 dataset",
        Format::Loose => "YOLO labels",
    };
    let classes = schema.classes.map(|classes| count(classes, "class"));
    let parts: Vec<_> = [name.to_owned()].into_iter().chain(sizes).chain(classes).collect();
    let checked = vec![Checked { what: shown(what, caller), summary: parts.join(", ") }];
    Reading { checked, ..tally.into_reading(schema.format.word(), schema.classes, caller) }
}

fn check_files(files: &[PathBuf], schema: Schema, meters: Meters) -> Tally {
    let meter = meters("labels", files.len() as u64);
    let check = |files: &[PathBuf]| {
        let (mut tally, mut bytes) = (Tally::default(), Vec::new());
        for path in files {
            match read_into(&mut bytes, path) {
                Ok(()) => lines::check_file(path, &bytes, schema, &mut tally),
                Err(error) => tally.cannot_read(path, error),
            }
        }
        meter.advance(files.len() as u64);
        tally
    };
    files.par_chunks(256).map(check).reduce(Tally::default, Tally::merge)
}

/// The folder's listing has shown that this is a file, which saves a system call for each.
fn read_into(bytes: &mut Vec<u8>, path: &Path) -> io::Result<()> {
    bytes.clear();
    if File::open(path)?.take(LABEL_LIMIT + 1).read_to_end(bytes)? as u64 > LABEL_LIMIT {
        return Err(io::Error::other(format!("it is over {} MiB, too large for labels", LABEL_LIMIT >> 20)));
    }
    Ok(())
}
