//! Sorts the user's paths, and what lies under them, by kind.
//!
//! `.gitignore` holds for code only, since data and models are what people ignore.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::code::Scripts;
use super::sniff::{self, Kind};
use super::{count, file_name, has_extension, labels, pretrained, shown, tfrecord, unreadable};
use crate::model::{Reading, Skipped};
use crate::python::source::walk;
use crate::system::Caller;
use crate::system::path::tidy_on_disk;

/// Files with these endings are never opened to see what they are.
const PLAIN: &str = "txt md rst csv tsv xml html js css c h cc cpp cu rs so dll pyd pyc pyi npy npz wav mp3 flac mp4 \
                     avi mkv gif svg pdf log cache parquet arrow jsonl toml lock sh";
/// After this many files with one ending in one folder prove to be nothing, the rest are skipped.
const MOST_FRUITLESS: u64 = 1000;

#[derive(Default)]
pub struct Found {
    pub scripts: Vec<Scripts>,
    pub labels: Vec<labels::Input>,
    pub models: Vec<pretrained::Folder>,
    pub records: Vec<tfrecord::Folder>,
    /// Links to folders outside the one that was searched, and where each leads.
    pub links: Vec<(PathBuf, PathBuf)>,
    /// As they were given. All other paths are absolute.
    pub unknown: Vec<PathBuf>,
    pub reading: Reading,
}

pub fn find(paths: &[PathBuf], caller: &Caller) -> Found {
    let (mut found, mut seen) = (Found::default(), HashSet::new());
    for given in paths.iter().filter(|path| seen.insert(tidy_on_disk(&caller.path(path)))) {
        let (before, path) = (found.size(), &caller.path(given));
        if path.is_dir() {
            let walk = walk::code(path);
            for (folder, error) in walk.unreadable {
                found.reading.unreadable.push(format!("{}: {error}", caller.as_given(given, &folder).display()));
            }
            found.add_scripts(path, walk.files);
            found.search(path, caller);
        } else {
            match sniff::kind(path) {
                Ok(Some(kind)) => {
                    found.add_file(path, kind, caller);
                    continue;
                }
                Ok(None) => {}
                Err(error) => found.reading.absorb(unreadable(path, error, caller)),
            }
        }
        if found.size() == before {
            found.unknown.push(given.clone());
        }
    }
    let mut scripts_seen = HashSet::new();
    found.scripts.iter_mut().for_each(|scripts| scripts.files.retain(|file| scripts_seen.insert(tidy_on_disk(file))));
    found
}

impl Found {
    fn size(&self) -> usize {
        self.scripts.len() + self.labels.len() + self.models.len() + self.records.len() + self.reading.unreadable.len()
    }

    fn skip(&mut self, what: String, why: impl ToString) {
        self.reading.skipped.push(Skipped::new(what, why.to_string()));
    }

    fn add_scripts(&mut self, given: &Path, files: Vec<PathBuf>) {
        if !files.is_empty() {
            self.scripts.push(Scripts { given: given.to_owned(), files });
        }
    }

    fn add_file(&mut self, path: &Path, kind: Kind, caller: &Caller) {
        let folder = tidy_on_disk(path).parent().map(Path::to_owned).unwrap_or_default();
        match kind {
            Kind::Code => self.add_scripts(path, vec![path.to_owned()]),
            Kind::YoloConfig => self.labels.push(labels::Input::Config { path: tidy_on_disk(path), found_in: None }),
            Kind::YoloLabels => self.labels.push(labels::Input::Loose(vec![tidy_on_disk(path)])),
            Kind::Coco => self.labels.push(labels::Input::Coco { path: tidy_on_disk(path), is_given: true }),
            Kind::Weights => self.models.push(pretrained::Folder {
                path: folder,
                weights: vec![tidy_on_disk(path)],
                is_whole: false,
            }),
            Kind::ModelPart if self.models.iter().any(|it| it.is_whole && it.path == folder) => {}
            Kind::ModelPart => {
                let mut beside = Self::default();
                beside.list(&folder, &folder, caller);
                let model = beside.models.pop();
                self.models.push(model.unwrap_or(pretrained::Folder {
                    path: folder,
                    weights: Vec::new(),
                    is_whole: true,
                }));
            }
            Kind::Tfrecord => match self.records.iter_mut().find(|it| !it.is_whole && it.path == folder) {
                Some(records) => records.files.push(tidy_on_disk(path)),
                None => self.records.push(tfrecord::Folder {
                    path: folder,
                    files: vec![tidy_on_disk(path)],
                    is_whole: false,
                }),
            },
        }
    }

    fn search(&mut self, root: &Path, caller: &Caller) {
        let root = tidy_on_disk(root);
        let mut pending = vec![root.clone()];
        while let Some(folder) = pending.pop() {
            let subfolders = self.list(&folder, &root, caller);
            let is_the_users = |it: &PathBuf| !file_name(it).starts_with('.') && !walk::is_foreign(it);
            pending.extend(subfolders.into_iter().rev().filter(is_the_users));
        }
    }

    /// Takes in one folder's files, and gives its subfolders.
    fn list(&mut self, folder: &Path, root: &Path, caller: &Caller) -> Vec<PathBuf> {
        let (mut subfolders, mut files, mut texts) = (Vec::new(), Vec::new(), Vec::new());
        let (mut has_images, mut has_code) = (false, false);
        let entries = fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>).unwrap_or_else(|error| {
            // The walk for code has told of it, unless `.gitignore` kept that out.
            if !self.reading.unreadable.iter().any(|it| it.contains(file_name(folder))) {
                self.skip(shown(folder, caller), format!("it cannot be listed: {error}"));
            }
            Vec::new()
        });
        for entry in entries {
            let path = entry.path();
            match entry.file_type() {
                Ok(kind) if kind.is_dir() => subfolders.push(path),
                _ if file_name(&path).starts_with('.') => {}
                Ok(kind) if kind.is_symlink() && path.is_dir() => self.add_link(path, root),
                _ if walk::has_code_extension(&path) => has_code = true,
                _ if has_extension(&path, "txt") => texts.push(path),
                _ if has_extension(&path, labels::IMAGE_EXTENSIONS) => has_images = true,
                _ if !has_extension(&path, PLAIN) => files.push(path),
                _ => {}
            }
        }
        // Beside code, a table of numbers is a log or a result, unless several have pictures of their names.
        let has_picture =
            |text: &&PathBuf| labels::IMAGE_EXTENSIONS.split(' ').any(|it| text.with_extension(it).exists());
        let is_dataset = match has_code {
            true => has_images && texts.iter().filter(has_picture).nth(2).is_some(),
            false => has_images || folder == root,
        };
        let is_for_labels = is_dataset || folder.iter().rev().take(3).any(|part| part == "labels");
        if is_for_labels && labels::are_labels(&texts) {
            self.labels.push(labels::Input::Loose(texts));
        }
        files.sort();
        self.sort_files(folder, root, files, caller);
        subfolders.sort();
        subfolders
    }

    fn add_link(&mut self, link: PathBuf, root: &Path) {
        if let (Ok(target), Ok(root)) = (link.canonicalize(), root.canonicalize())
            && !target.starts_with(root)
            && !walk::is_foreign(&link)
        {
            self.links.push((link, target));
        }
    }

    fn sort_files(&mut self, folder: &Path, root: &Path, files: Vec<PathBuf>, caller: &Caller) {
        let (mut weights, mut records, mut has_config) = (Vec::new(), Vec::new(), false);
        let mut fruitless = BTreeMap::new();
        for path in files {
            let misses = fruitless.entry(path.extension().map(ToOwned::to_owned)).or_insert(0);
            if *misses >= MOST_FRUITLESS {
                *misses += 1;
                continue;
            }
            match sniff::kind(&path) {
                Ok(Some(Kind::YoloConfig)) => {
                    self.labels.push(labels::Input::Config { path, found_in: Some(root.to_owned()) })
                }
                Ok(Some(Kind::Coco)) => self.labels.push(labels::Input::Coco { path, is_given: false }),
                Ok(Some(Kind::Weights)) => weights.push(path),
                Ok(Some(Kind::ModelPart)) => has_config |= pretrained::is_config_or_index(file_name(&path)),
                Ok(Some(Kind::Tfrecord)) => records.push(path),
                // A cache's link to a file that was never fetched.
                Err(_) if pretrained::is_named_like_weights(&path) => weights.push(path),
                Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => {
                    self.reading.absorb(unreadable(&path, error, caller));
                }
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                    self.skip(shown(&path, caller), "it is a link to nothing");
                }
                // A socket or a pipe holds nothing.
                Err(error) if path.is_file() => self.skip(shown(&path, caller), error),
                _ => *misses += 1,
            }
        }
        for (ending, misses) in fruitless.into_iter().filter(|(_, misses)| *misses > MOST_FRUITLESS) {
            let ending = ending.map(|it| format!(" that end in .{}", it.display())).unwrap_or_default();
            let what =
                format!("{} of those in {}{ending}", count(misses - MOST_FRUITLESS, "file"), shown(folder, caller));
            self.skip(what, format!("{MOST_FRUITLESS} others were of no known kind; name a file to check it"));
        }
        if has_config || !weights.is_empty() {
            self.models.push(pretrained::Folder { path: folder.to_owned(), weights, is_whole: true });
        }
        if !records.is_empty() {
            self.records.push(tfrecord::Folder { path: folder.to_owned(), files: records, is_whole: true });
        }
    }
}
