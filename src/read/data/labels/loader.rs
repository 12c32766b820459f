//! Which program will load a dataset, and exactly where that program looks for its files.

use std::path::{Component, Path, PathBuf};

use super::config::LIMIT;
use super::lines::Format;
use crate::model::facts::Os;
use crate::read::data::{file_name, has_extension};
use crate::system::path::tidy_on_disk;
use crate::system::{Caller, text};

pub struct Loader<'a> {
    pub format: Format,
    /// The folder in which training starts.
    pub start: PathBuf,
    pub os: Os,
    pub caller: &'a Caller,
}

/// A copy of YOLOv5, or of a project that grew out of it such as YOLOv7 or YOLOv9.
fn is_yolov5(folder: &Path) -> bool {
    ["models/yolo.py", "utils/general.py"].iter().all(|file| folder.join(file).is_file())
}

impl<'a> Loader<'a> {
    /// Those that a YAML file may be meant for, likeliest first. One that the user named is for the working folder.
    pub fn candidates(yaml: &Path, is_given: bool, os: Os, caller: &'a Caller) -> Vec<Self> {
        let loader = |format, start: &Path| Self { format, start: start.to_owned(), os, caller };
        if let Some(project) = yaml.ancestors().skip(1).chain([caller.folder.as_path()]).find(|it| is_yolov5(it)) {
            return vec![loader(Format::Yolov5, project)];
        }
        let near = || yaml.ancestors().skip(1).take(3);
        let elsewhere = near().filter(|it| !is_given && *it != caller.folder);
        let mut copies: Vec<_> = (near().chain([caller.folder.as_path()]))
            .flat_map(|folder| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()))
            .filter(|it| file_name(it).to_lowercase().starts_with("yolo") && is_yolov5(it))
            .collect();
        copies.sort();
        copies.dedup();
        ([loader(Format::Ultralytics, &caller.folder)].into_iter())
            .chain(copies.iter().map(|project| loader(Format::Yolov5, project)))
            .chain(elsewhere.map(|folder| loader(Format::Ultralytics, folder)))
            .collect()
    }

    /// Whether a path is for a file system that is not this machine's, so that it can only be guessed at.
    pub fn is_for_elsewhere(&self, written: &str) -> bool {
        match (self.os, Os::HERE) {
            (Os::Windows, Os::Windows) => false,
            (Os::Windows, _) => written.get(1..2) == Some(":") || written.starts_with("\\\\"),
            (_, here) => here == Os::Windows && written.starts_with('/'),
        }
    }

    /// A path as this machine spells it. Only on Windows does a backslash part folders.
    fn native(&self, written: &str) -> PathBuf {
        match (self.os, Os::HERE) {
            (Os::Windows, _) => written.replace('\\', "/").into(),
            (_, Os::Windows) => written.replace('\\', "\u{ff3c}").into(),
            _ => written.into(),
        }
    }

    /// The folder from which the splits' paths start.
    pub fn root(&self, yaml: &Path, written: Option<&str>) -> PathBuf {
        match (written.map(|it| self.native(it)), self.format) {
            (None, Format::Ultralytics) => yaml.parent().unwrap_or(yaml).to_owned(),
            (Some(path), Format::Ultralytics) if !self.start.join(&path).exists() => self.in_datasets_folder(&path),
            (path, _) => self.start.join(path.unwrap_or_default()),
        }
    }

    /// Until Ultralytics has run, its setting may become `datasets` in the working folder, or beside a repository.
    fn in_datasets_folder(&self, path: &Path) -> PathBuf {
        if let Some(folder) = datasets_setting(self.caller) {
            return tidy_on_disk(&self.start.join(folder).join(path));
        }
        let under = |folder: &Path| tidy_on_disk(&folder.join("datasets").join(path));
        let repository = self.start.ancestors().find(|it| it.join(".git").exists());
        repository.and_then(Path::parent).map(under).filter(|it| it.exists()).unwrap_or_else(|| under(&self.start))
    }

    /// Where one of a split's folders or lists is looked for.
    pub fn place(&self, root: &Path, written: &str, is_in_list: bool) -> PathBuf {
        let place = self.resolve(&root.join(self.native(written)));
        let nearer = written.strip_prefix("../").filter(|_| !is_in_list && self.resolves() && !place.exists());
        nearer.map_or(place, |rest| self.resolve(&root.join(self.native(rest))))
    }

    /// YOLOv7 and the YOLOv5 of its time, which have this file, take a path as it is written.
    fn resolves(&self) -> bool {
        self.format == Format::Ultralytics || !self.start.join("utils/datasets.py").exists()
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        let tidy = tidy_on_disk(path);
        // Asked only of a link, since on Windows the answer has another form.
        let real = (self.resolves() && tidy.ancestors().any(Path::is_symlink)).then(|| tidy.canonicalize().ok());
        real.flatten().unwrap_or(tidy)
    }

    /// A line of a list of images. What is left relative starts at `start`.
    pub fn listed(&self, list: &Path, line: &str) -> PathBuf {
        line.strip_prefix("./").map_or_else(|| self.native(line), |rest| list.with_file_name(self.native(rest)))
    }

    pub fn is_image(&self, name: &Path) -> bool {
        has_extension(name, super::IMAGE_EXTENSIONS)
            && !(self.format == Format::Ultralytics && has_extension(name, "pfm"))
    }

    /// The folder with the labels of a folder's images, which is that folder itself if none above it is `images`.
    pub fn labels(&self, images: &Path, name: &str) -> PathBuf {
        let swapped = match self.format {
            Format::Darknet => swap(images, &["images", "JPEGImages"], name).filter(|it| it.is_dir()),
            _ => beside_images(images, name),
        };
        tidy_on_disk(&self.start.join(swapped.as_deref().unwrap_or(images)))
    }
}

/// The path with its last `/images/` replaced.
pub fn beside_images(images: &Path, name: &str) -> Option<PathBuf> {
    swap(images, &["images"], name)
}

pub fn swap(images: &Path, names: &[&str], name: &str) -> Option<PathBuf> {
    let parts: Vec<Component> = images.components().collect();
    // The loaders replace text with a slash on each side, which a relative path's first part lacks.
    let at = parts.iter().rposition(|part| names.iter().any(|it| part.as_os_str() == *it)).filter(|at| *at > 0)?;
    let mut swapped = PathBuf::from_iter(&parts[..at]).join(name);
    swapped.extend(&parts[at + 1..]);
    Some(swapped)
}

/// `datasets_dir` in the settings that Ultralytics keeps for this user.
fn datasets_setting(caller: &Caller) -> Option<PathBuf> {
    let folder = caller.path_in("YOLO_CONFIG_DIR").or_else(|| match Os::HERE {
        Os::Linux => caller.path_in("XDG_CONFIG_HOME").or_else(|| Some(caller.home()?.join(".config"))),
        Os::Windows => Some(caller.home()?.join("AppData/Roaming")),
        Os::Macos => Some(caller.home()?.join("Library/Application Support")),
    })?;
    let text = text::read(&folder.join("Ultralytics/settings.json"), LIMIT).ok()?;
    serde_json::from_str::<serde_json::Value>(&text).ok()?["datasets_dir"].as_str().map(PathBuf::from)
}
