//! Follows a dataset's splits to their images, and the images to their label files, as its loader would.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::{fs, mem};

use rustc_hash::{FxHashMap, FxHashSet};

use super::config::{Config, Split};
use super::is_label_name;
use super::lines::{Format, encoding_fault};
use super::loader::{Loader, beside_images, swap};
use super::locate::{Locator, with_slashes};
use super::tally::{Fault, Tally};
use crate::model::Skipped;
use crate::read::data::json::refused_mark;
use crate::read::data::{count, shown};
use crate::system::path::tidy_on_disk;
use crate::system::text;

const LIST_LIMIT: u64 = 1 << 30;

/// What says what is in an image.
#[derive(Clone, PartialEq)]
pub enum Target {
    Labels,
    /// In the folder of this name.
    Masks(String),
    Depth,
}

impl Target {
    fn folder(&self) -> &str {
        match self {
            Self::Labels => "labels",
            Self::Masks(folder) => folder,
            Self::Depth => "depth",
        }
    }

    fn extensions(&self) -> &'static str {
        match self {
            Self::Labels => "txt",
            Self::Masks(_) => "png avif bmp dng heic heif jp2 jpeg jpg mpo tif tiff webp",
            Self::Depth => "png npy",
        }
    }
}

#[derive(Default)]
pub struct Survey {
    /// The label files, those of `train` first.
    pub labels: Vec<PathBuf>,
    pub train_labels: usize,
    pub images: FxHashSet<OsString>,
    /// Chosen at the first folder of images.
    pub target: Option<Target>,
    /// The folders of images, and of the labels that were found for them.
    pub folders: FxHashSet<PathBuf>,
    /// The keys of the splits that were found, if only by guessing.
    pub found: Vec<&'static str>,
    pub tally: Tally,
    pub skipped: Vec<Skipped>,
}

impl Survey {
    pub fn of(path: &Path, config: &Config, loader: &Loader) -> Self {
        let mut locator = Locator::around(path, loader.caller);
        let written = config.root.as_ref().map(|(written, _)| written.as_str());
        let root = loader.root(path, written);
        if let Some(root) = written.and_then(|it| Some(root.clone()).filter(|it| it.exists()).or(locator.find_root(it)))
        {
            locator.prefer(root);
        }
        let (survey, split) = (Self::default(), Progress::default());
        let mut walk = Walk { path, config, loader, locator, root, survey, split };
        for (index, split) in config.splits.iter().enumerate() {
            if !config.splits[..index].iter().any(|earlier| earlier.places == split.places) {
                walk.add_split(split);
            } else if walk.survey.found.contains(&"train") {
                walk.survey.found.push(split.key);
            }
        }
        walk.survey
    }

    /// Whether the loader would find its way to the images and their labels.
    pub fn is_in_place(&self) -> bool {
        let faults = [Fault::MovedRoot, Fault::Misplaced, Fault::MissingSplit];
        !self.found.is_empty() && faults.into_iter().all(|fault| self.tally.count(fault) == 0)
    }
}

/// The names of the files and subfolders in a folder.
#[derive(Default)]
struct Listing {
    files: BTreeSet<OsString>,
    /// Links to nothing.
    broken: Vec<OsString>,
    folders: Vec<PathBuf>,
}

/// A folder of images, and that of their labels.
struct Pair {
    folder: PathBuf,
    images: Listing,
    label_folder: PathBuf,
    labels: Listing,
    /// Whether a label has been found for any of the images.
    has_labels: Cell<bool>,
}

/// How one split is going.
#[derive(Default)]
struct Progress {
    tally: Tally,
    images: u64,
    labelled: u64,
    /// The first folder with images, and the one in which their labels are looked for.
    first: Option<(PathBuf, PathBuf)>,
    /// A link may lead back up.
    visited: FxHashSet<PathBuf>,
}

struct Walk<'a> {
    path: &'a Path,
    config: &'a Config,
    loader: &'a Loader<'a>,
    locator: Locator,
    root: PathBuf,
    survey: Survey,
    split: Progress,
}

impl Walk<'_> {
    fn add_split(&mut self, split: &Split) {
        for written in &split.places {
            let Some(place) = self.find(split, written) else { continue };
            self.survey.found.push(split.key);
            if place.is_dir() { self.add_folder(&place) } else { self.add_list(&place) }
        }
        let Progress { mut tally, images, labelled, first, .. } = mem::take(&mut self.split);
        let (key, written) = (split.key, split.places.join(", "));
        let missing = [Fault::MissingSplit, Fault::MissingImage, Fault::Misplaced, Fault::MovedRoot];
        let is_whole = missing.iter().all(|fault| tally.count(*fault) == 0) && tally.unreadable.is_empty();
        if key == "test" {
            // Training does not load these images, which often have no labels.
            missing.into_iter().chain([Fault::MissingLabel, Fault::MissingMask]).for_each(|fault| tally.forget(fault));
            if !is_whole {
                let why = format!("{written} is not all where the dataset says, and training does not need it");
                self.survey
                    .skipped
                    .push(Skipped::new(format!("the test images of {}", shown(self.path, self.loader.caller)), why));
            }
        } else if images == 0 && is_whole {
            tally.note(Fault::NoData, self.path, split.line, || format!("{key}: {written} has no images"));
        } else if let Some((folder, labels)) = first.filter(|_| labelled == 0 && tally.count(Fault::MissingMask) == 0) {
            tally.forget(Fault::MissingLabel);
            let why = self.why_labels_are_missed(split, &folder, &labels);
            let is_fatal = key == "train" || self.loader.format == Format::Darknet;
            let fault = match why {
                Some(_) if key == "train" || self.survey.tally.count(Fault::LabelsElsewhere) > 0 => {
                    Fault::LabelsElsewhere
                }
                _ if is_fatal => Fault::NoLabels,
                _ => Fault::NoValidationLabels,
            };
            let text =
                format!("{} has no label file for its {}", shown(&labels, self.loader.caller), count(images, "image"));
            tally.note(fault, self.path, split.line, || format!("{key}: {}", why.unwrap_or(text)));
        }
        if key == "train" {
            self.survey.train_labels = self.survey.labels.len();
        }
        self.survey.tally = mem::take(&mut self.survey.tally).merge(tally);
    }

    /// Where the loader would miss a folder or list that can be guessed, that is noted, and the check goes on there.
    fn find(&mut self, split: &Split, written: &str) -> Option<PathBuf> {
        let (key, root) = (split.key, self.config.root.as_ref());
        let is_exact = self.loader.format != Format::Darknet
            && ![written].into_iter().chain(root.map(|it| it.0.as_str())).any(|it| self.loader.is_for_elsewhere(it));
        let place = self.loader.place(&self.root, written, split.is_list);
        if is_exact && place.exists() {
            return Some(place);
        }
        let (guess, tally) = (self.locator.find(written), &mut self.split.tally);
        match (&guess, root) {
            (Some(_), _) if !is_exact => {}
            (None, _) if !is_exact => {
                tally.note(Fault::MissingSplit, self.path, split.line, || format!("{key}: {written} is not there"));
            }
            (None, _) => tally.note(Fault::MissingSplit, self.path, split.line, || {
                format!("{key}: there is no {}", shown(&place, self.loader.caller))
            }),
            (Some(_), _) if self.survey.tally.count(Fault::MovedRoot) + tally.count(Fault::MovedRoot) > 0 => {}
            (Some(guess), Some((written, line))) if !self.root.exists() => {
                tally.note(Fault::MovedRoot, self.path, *line, || {
                    format!("path: there is no {written}; {key} is at {}", shown(guess, self.loader.caller))
                });
            }
            (Some(guess), _) => tally.note(Fault::Misplaced, self.path, split.line, || {
                format!(
                    "{key}: is looked for at {}, but is at {}",
                    shown(&place, self.loader.caller),
                    shown(guess, self.loader.caller)
                )
            }),
        }
        guess
    }

    fn why_labels_are_missed(&self, split: &Split, images: &Path, labels: &Path) -> Option<String> {
        if self.loader.format == Format::Darknet {
            return None;
        }
        let as_written = tidy_on_disk(&self.root.join(with_slashes(split.places.first()?)));
        let is_other = |it: &PathBuf| it.is_dir() && it != labels;
        if let Some(meant) = beside_images(&as_written, "labels").filter(is_other).filter(|_| as_written.is_dir()) {
            return Some(format!(
                "{} leads through a link, so {} is not used",
                shown(&as_written, self.loader.caller),
                shown(&meant, self.loader.caller)
            ));
        }
        let near = |folder: &Path| swap(images, &[folder.file_name()?.to_str()?], "labels").filter(is_other);
        let meant = images.ancestors().take(2).find_map(near).filter(|_| images == labels)?;
        Some(format!(
            "{} is not used, as the path of its images has no /images/ to replace",
            shown(&meant, self.loader.caller)
        ))
    }

    fn list(&mut self, folder: &Path) -> Listing {
        let mut listing = Listing::default();
        let entries = fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>).unwrap_or_else(|error| {
            if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename) {
                self.split.tally.cannot_read(folder, error);
            }
            Vec::new()
        });
        for entry in entries {
            let (name, kind) = (entry.file_name(), entry.file_type());
            match kind.and_then(|it| if it.is_symlink() { Ok(entry.path().metadata()?.file_type()) } else { Ok(it) }) {
                _ if name.as_encoded_bytes().starts_with(b".") => {}
                Ok(kind) if kind.is_dir() => listing.folders.push(entry.path()),
                Ok(kind) if kind.is_file() => _ = listing.files.insert(name),
                _ => listing.broken.push(name),
            }
        }
        listing.folders.sort();
        listing.broken.sort();
        listing
    }

    /// The YAML does not name the task, so that is told from its keys and from what lies beside the images.
    fn target(&mut self, images: &Path) -> Target {
        let has = |name| beside_images(images, name).is_some_and(|it| self.loader.start.join(it).is_dir());
        let target = || match &self.config.masks {
            _ if self.loader.format != Format::Ultralytics => Target::Labels,
            Some(masks) if has(masks) || !has("labels") => Target::Masks(masks.clone()),
            _ if self.config.is_for_depth => Target::Depth,
            _ if has("labels") => Target::Labels,
            _ if has("masks") && self.root.join("masks").is_dir() => Target::Masks("masks".to_owned()),
            _ if has("depth") => Target::Depth,
            _ => Target::Labels,
        };
        let target = self.survey.target.clone().unwrap_or_else(target);
        self.survey.target = Some(target.clone());
        target
    }

    /// `folder` is as the loader has it, which may be relative.
    fn pair(&mut self, folder: &Path, images: Listing) -> Pair {
        let target = self.target(folder);
        let label_folder = self.loader.labels(folder, target.folder());
        Pair {
            folder: tidy_on_disk(&self.loader.start.join(folder)),
            images,
            labels: self.list(&label_folder),
            label_folder,
            has_labels: Cell::new(false),
        }
    }

    fn add_image(&mut self, pair: &Pair, image: &OsStr) {
        let target = self.survey.target.as_ref().unwrap_or(&Target::Labels);
        let names = || target.extensions().split(' ').map(|it| Path::new(image).with_extension(it));
        // The file system has the last word, as it may ignore case.
        let label = (names().find(|name| pair.labels.files.contains(name.as_os_str())))
            .or_else(|| names().take(1).find(|name| pair.label_folder.join(name).is_file()));
        self.split.images += 1;
        self.split.labelled += u64::from(label.is_some());
        self.split.first.get_or_insert_with(|| (pair.folder.clone(), pair.label_folder.clone()));
        if label.is_some() && !pair.has_labels.replace(true) && !self.survey.folders.contains(&pair.label_folder) {
            self.survey.folders.extend([pair.folder.clone(), pair.label_folder.clone()]);
        }
        // Splits may overlap.
        if !self.survey.images.insert(pair.folder.join(image).into()) {
            return;
        }
        match (label, target) {
            (Some(name), Target::Labels) => self.survey.labels.push(pair.label_folder.join(name)),
            (Some(_), _) => {}
            (None, _) => {
                let fault = if *target == Target::Labels { Fault::MissingLabel } else { Fault::MissingMask };
                let text = || {
                    format!(
                        "there is no {}",
                        shown(&pair.label_folder.join(names().next().unwrap_or_default()), self.loader.caller)
                    )
                };
                self.split.tally.note(fault, &pair.folder.join(image), None, text);
            }
        }
    }

    fn add_folder(&mut self, folder: &Path) {
        if !self.split.visited.insert(folder.canonicalize().unwrap_or(folder.to_owned())) {
            return;
        }
        let mut listing = self.list(folder);
        let subfolders = mem::take(&mut listing.folders);
        listing.files.retain(|name| self.loader.is_image(name.as_ref()));
        for name in listing.broken.iter().filter(|name| self.loader.is_image(name.as_ref())) {
            self.split.tally.note(Fault::MissingImage, &folder.join(name), None, || "it leads to no file".to_owned());
        }
        if !listing.files.is_empty() {
            let pair = self.pair(folder, listing);
            let is_new = !self.survey.folders.contains(&pair.label_folder) && pair.label_folder != pair.folder;
            pair.images.files.iter().for_each(|image| self.add_image(&pair, image));
            let stems: FxHashSet<_> = pair.images.files.iter().filter_map(|name| Path::new(name).file_stem()).collect();
            let labels = pair.labels.files.iter().map(Path::new).filter(|name| is_new && is_label_name(name));
            for stray in labels.filter(|name| name.file_stem().is_some_and(|stem| !stems.contains(stem))) {
                let text = || format!("{} has no image of that name", shown(folder, self.loader.caller));
                self.split.tally.note(Fault::StrayLabel, &pair.label_folder.join(stray), None, text);
            }
        }
        subfolders.iter().for_each(|subfolder| self.add_folder(subfolder));
    }

    fn add_list(&mut self, list: &Path) {
        let bytes = match text::read_bytes(list, LIST_LIMIT) {
            Ok(bytes) => bytes,
            Err(error) => return self.split.tally.cannot_read(list, error),
        };
        let is_darknet = self.loader.format == Format::Darknet;
        let fault = match (encoding_fault(&bytes), self.loader.format) {
            (Some((Fault::ByteOrderMark, _)), Format::Ultralytics) => None,
            (fault, Format::Ultralytics) => fault,
            // The others read a list in the machine's own code page.
            (fault, _) => fault.filter(|_| refused_mark(&bytes).is_some()),
        };
        if let Some((fault, why)) = fault {
            self.split.tally.note(fault, list, Some(1), || why.to_owned());
        }
        let (text, mut locator) = (text::decode(&bytes), self.locator.clone());
        locator.prefer(list.parent().unwrap_or(list).to_owned());
        let (mut pairs, mut guesses) = (FxHashMap::default(), FxHashMap::default());
        let lines: Vec<_> = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()).collect();
        for (index, &(number, line)) in lines.iter().enumerate() {
            // The loaders strip the whole text, and not each line.
            let line = if index == 0 { line.trim_start() } else { line };
            let line = if index + 1 == lines.len() { line.trim_end() } else { line };
            let written = with_slashes(line);
            if !is_darknet && !self.loader.is_image(written.as_ref()) {
                continue;
            }
            let is_exact = !is_darknet && !self.loader.is_for_elsewhere(line);
            if is_exact && self.add_listed(&self.loader.listed(list, line), &mut pairs) {
                continue;
            }
            let (parent, name) = written.rsplit_once('/').unwrap_or(("", &written));
            let folder = guesses.entry(parent.to_owned()).or_insert_with(|| locator.folder_of(&written));
            match folder.as_ref().map(|it| it.join(name)).filter(|image| self.add_listed(image, &mut pairs)) {
                Some(image) if is_exact => self.split.tally.note(Fault::Misplaced, list, Some(number), || {
                    format!("{line:?} does not lead to {}", shown(&image, self.loader.caller))
                }),
                Some(_) => {}
                None => self.split.tally.note(Fault::MissingImage, list, Some(number), || line.trim().to_owned()),
            }
        }
    }

    /// False if there is no such image.
    fn add_listed(&mut self, image: &Path, pairs: &mut FxHashMap<PathBuf, Pair>) -> bool {
        let (Some(folder), Some(name)) = (image.parent(), image.file_name()) else { return false };
        if !pairs.contains_key(folder) {
            if !self.loader.start.join(image).is_file() {
                return false;
            }
            let listing = self.list(&self.loader.start.join(folder));
            pairs.insert(folder.to_owned(), self.pair(folder, listing));
        }
        let pair = &pairs[folder];
        let is_there = pair.images.files.contains(name) || pair.folder.join(name).is_file();
        if is_there {
            self.add_image(pair, name);
        }
        is_there
    }
}
