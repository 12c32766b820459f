//! A YOLO dataset: from its configuration to its images, and from those to their label files.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::config::{self, Config, Split};
use super::lines::{self, Format, Schema};
use super::locate::{Locator, with_slashes};
use super::tally::{Fault, Tally};
use super::{IMAGE_EXTENSIONS, is_label_name};
use crate::model::{Checked, Reading, Skipped};
use crate::os::text;
use crate::preflight::{Meters, count, file_name, has_extension, shown, unreadable};

const LIST_LIMIT: u64 = 1 << 30;
const LABEL_LIMIT: u64 = 64 << 20;
const MOST_DEPTH: usize = 8;

/// The label files of one dataset.
#[derive(Default)]
struct Survey {
    labels: Vec<PathBuf>,
    images: u64,
    /// Splits may overlap.
    seen: HashSet<PathBuf>,
    label_folders: HashSet<PathBuf>,
    tally: Tally,
}

/// Adds the folders that it read labels from to `covered`.
pub fn examine(path: &Path, is_given: bool, covered: &mut HashSet<PathBuf>, meters: Meters) -> Reading {
    let text = match text::read(path, config::LIMIT) {
        Ok(text) => text,
        Err(error) => return unreadable(path, error),
    };
    let mut survey = Survey::default();
    let Some(config) = config::read(path, &text, &mut survey.tally) else {
        return survey.tally.observations("ultralytics", None).into();
    };
    let found: Vec<_> = config.splits.iter().map(|split| config.locator.find(&split.place)).collect();
    if found.iter().all(Option::is_none) && (config.downloads || !is_given) {
        let why = "none of the data that it names is here";
        return Reading { skipped: vec![Skipped::new(shown(path), why)], ..Reading::default() };
    }
    for (split, place) in config.splits.iter().zip(found) {
        survey.add_split(path, &config, split, place);
    }
    covered.extend(survey.label_folders);
    let tally = survey.tally.merge(check_files(&survey.labels, config.schema, meters));
    conclude(path, config.schema, count(survey.images, "image"), tally)
}

pub fn examine_loose(files: &[PathBuf], meters: Meters) -> Reading {
    let mut files: Vec<_> = files.iter().filter(|path| is_label_name(path)).cloned().collect();
    files.sort();
    let Some(folder) = files.first().and_then(|file| file.parent()) else { return Reading::default() };
    let schema = config::schema_near(folder);
    let what = if let [only] = files.as_slice() { only } else { folder };
    let mut reading = conclude(what, schema, count(files.len() as u64, "file"), check_files(&files, schema, meters));
    if schema.classes.is_none() {
        let why = "no data.yaml, .data or classes.txt says how many classes there are";
        reading.skipped.push(Skipped::new(format!("class ids in {}", shown(what)), why));
    }
    reading
}

fn conclude(what: &Path, schema: Schema, size: String, tally: Tally) -> Reading {
    let (format, name) = match schema.format {
        Format::Darknet => ("darknet", "Darknet dataset"),
        Format::Ultralytics => ("ultralytics", "Ultralytics dataset"),
        Format::Loose => ("yolo", "YOLO labels"),
    };
    let mut parts = vec![name.to_owned(), size, count(tally.labels, "label")];
    parts.extend(schema.classes.map(|classes| count(classes, "class")));
    Reading {
        observations: tally.observations(format, schema.classes),
        checked: vec![Checked { what: shown(what), summary: parts.join(", ") }],
        skipped: Vec::new(),
        unreadable: tally.unreadable,
    }
}

fn check_files(files: &[PathBuf], schema: Schema, meters: Meters) -> Tally {
    let meter = meters("labels", files.len() as u64);
    let check = |files: &[PathBuf]| {
        let (mut tally, mut bytes) = (Tally::default(), Vec::new());
        for path in files {
            match read_into(&mut bytes, path) {
                Ok(()) => lines::check_file(path, &text::decode(&bytes), schema, &mut tally),
                Err(error) => tally.unreadable.extend(unreadable(path, error).unreadable),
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

/// The names of a folder's files, and its subfolders.
fn listing(folder: &Path) -> (HashSet<String>, Vec<PathBuf>) {
    let (mut files, mut folders) = (HashSet::new(), Vec::new());
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let kind = entry
            .file_type()
            .and_then(|it| if it.is_symlink() { Ok(entry.path().metadata()?.file_type()) } else { Ok(it) });
        match (kind, entry.file_name().to_string_lossy()) {
            (_, name) if name.starts_with('.') => {}
            (Ok(kind), _) if kind.is_dir() => folders.push(entry.path()),
            (Ok(kind), name) if kind.is_file() => _ = files.insert(name.into_owned()),
            _ => {}
        }
    }
    folders.sort();
    (files, folders)
}

/// `images` becomes `labels`. Darknet also takes labels that lie beside their images.
fn label_folder(images: &Path, format: Format) -> PathBuf {
    let named = images.ancestors().find(|it| matches!(file_name(it), "images" | "JPEGImages"));
    let swapped = named.and_then(|it| Some(it.with_file_name("labels").join(images.strip_prefix(it).ok()?)));
    let swapped = swapped.map(|it| it.components().collect::<PathBuf>());
    swapped.filter(|it| format == Format::Ultralytics || it.is_dir()).unwrap_or(images.to_owned())
}

fn label_name(image: &str) -> String {
    format!("{}.txt", image.rsplit_once('.').map_or(image, |(stem, _)| stem))
}

impl Survey {
    fn add_split(&mut self, path: &Path, config: &Config, split: &Split, place: Option<PathBuf>) {
        let (images, labels) = (self.images, self.labels.len());
        let mut tally = Tally::default();
        match &place {
            Some(place) if !self.seen.insert(place.clone()) => return,
            Some(place) if place.is_dir() => self.add_folder(place, 0, &mut tally),
            Some(place) => self.add_list(place, config, &mut tally),
            None => {}
        }
        let fault = match place {
            // The test images are not needed for training, and often have no labels.
            _ if split.key == "test" => {
                tally.forget(Fault::MissingLabel);
                None
            }
            None => Some((Fault::MissingSplit, "is not there")),
            _ if tally.count(Fault::MissingImage) > 0 || !tally.unreadable.is_empty() => None,
            _ if tally.count(Fault::MissingLabel) > 0 && tally.labels == 0 => {
                tally.forget(Fault::MissingLabel);
                Some((Fault::NoLabels, "has images, and none has a label file"))
            }
            _ => (self.images == images && self.labels.len() == labels && tally.labels == 0)
                .then_some((Fault::NoData, "has no images")),
        };
        tally.labels = 0;
        if let Some((fault, text)) = fault {
            tally.note(fault, path, split.line, || format!("{}: {} {text}", split.key, split.place));
        }
        self.tally = std::mem::take(&mut self.tally).merge(tally);
    }

    /// The tally's `labels` counts here the images that have a label file.
    fn add_image(&mut self, images: &Path, image: &str, label: Option<PathBuf>, tally: &mut Tally) {
        match label {
            Some(label) => {
                tally.labels += 1;
                if self.seen.insert(label.clone()) {
                    self.images += 1;
                    self.labels.push(label);
                }
            }
            None => {
                self.images += 1;
                tally.note(Fault::MissingLabel, &images.join(image), None, || {
                    format!("there is no {}", label_name(image))
                });
            }
        }
    }

    fn add_folder(&mut self, folder: &Path, depth: usize, tally: &mut Tally) {
        let labels = label_folder(folder, Format::Ultralytics);
        let ((images, subfolders), (names, _)) = rayon::join(|| listing(folder), || listing(&labels));
        let mut images: Vec<_> = images.iter().filter(|name| has_extension(name.as_ref(), IMAGE_EXTENSIONS)).collect();
        images.sort_unstable();
        let mut strays: HashSet<_> = names.iter().filter(|name| is_label_name(name.as_ref())).collect();
        for image in images {
            let name = label_name(image);
            strays.remove(&name);
            self.add_image(folder, image, names.contains(&name).then(|| labels.join(name)), tally);
        }
        let mut strays: Vec<_> =
            strays.into_iter().filter(|_| labels != folder).map(|name| labels.join(name)).collect();
        strays.sort_unstable();
        for stray in strays {
            tally.note(Fault::StrayLabel, &stray, None, || format!("{} has no image of that name", shown(folder)));
            self.labels.push(stray);
        }
        self.label_folders.insert(labels);
        // A link may lead back up.
        for subfolder in subfolders.iter().filter(|_| depth < MOST_DEPTH) {
            if subfolder.canonicalize().is_ok_and(|real| real == *subfolder || self.seen.insert(real)) {
                self.add_folder(subfolder, depth + 1, tally);
            }
        }
    }

    fn add_list(&mut self, list: &Path, config: &Config, tally: &mut Tally) {
        let text = match text::read(list, LIST_LIMIT) {
            Ok(text) => text,
            Err(error) => return tally.unreadable.extend(unreadable(list, error).unreadable),
        };
        let mut locator = config.locator.clone();
        locator.prefer(list.parent().unwrap_or(list).to_owned());
        let mut folders = HashMap::new();
        for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()) {
            let written = with_slashes(line);
            let (parent, image) = written.rsplit_once('/').unwrap_or(("", &written));
            let folder = match folders.get(parent) {
                Some(folder) => folder,
                None => {
                    folders.entry(parent.to_owned()).or_insert(Listed::find(&locator, &written, config.schema.format))
                }
            };
            // The file system has the last word, as it may ignore case.
            match folder.as_ref().filter(|it| it.images.contains(image) || it.path.join(image).is_file()) {
                Some(folder) => {
                    let name = label_name(image);
                    let label =
                        Some(folder.label_path.join(&name)).filter(|it| folder.labels.contains(&name) || it.is_file());
                    self.add_image(&folder.path, image, label, tally);
                }
                None => tally.note(Fault::MissingImage, list, Some(number), || line.trim().to_owned()),
            }
        }
        // Without any of the images, the labels are left to be checked on their own.
        let used = folders.into_values().flatten().filter(|_| tally.labels > 0);
        self.label_folders.extend(used.map(|folder| folder.label_path));
    }
}

/// A folder that a list's images are in.
struct Listed {
    path: PathBuf,
    images: HashSet<String>,
    label_path: PathBuf,
    labels: HashSet<String>,
}

impl Listed {
    fn find(locator: &Locator, image: &str, format: Format) -> Option<Self> {
        let parent = |image: PathBuf| image.parent().map(Path::to_owned);
        let path = locator
            .find(image)
            .and_then(parent)
            .or_else(|| locator.candidates(image).filter_map(parent).find(|it| it.is_dir()))?;
        let label_path = label_folder(&path, format);
        let ((images, _), (labels, _)) = rayon::join(|| listing(&path), || listing(&label_path));
        Some(Self { path, images, label_path, labels })
    }
}
