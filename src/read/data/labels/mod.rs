//! Detection datasets: YOLO in the Darknet, Ultralytics and YOLOv5 layouts, and COCO.

mod coco;
mod config;
mod darknet;
mod data_yaml;
mod lines;
mod loader;
mod locate;
mod survey;
mod tally;
mod yolo;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{Meters, file_name, has_extension, sniff};
use crate::model::Reading;
use crate::model::facts::Os;
use crate::system::{Caller, text};
pub use config::{LIMIT as CONFIG_LIMIT, is_config};
pub use lines::is_labels;

pub const IMAGE_EXTENSIONS: &str = "jpg jpeg png bmp tif tiff webp avif heic heif jp2 dng mpo pfm";

pub enum Input {
    /// `found_in` is the folder that the user named, unless they named the file itself.
    Config {
        path: PathBuf,
        found_in: Option<PathBuf>,
    },
    Coco {
        path: PathBuf,
        is_given: bool,
    },
    /// Text files of one folder.
    Loose(Vec<PathBuf>),
}

fn is_label_name(path: &Path) -> bool {
    let name = file_name(path);
    has_extension(path, "txt") && !matches!(name, "classes.txt" | "labels.txt") && !name.starts_with("README")
}

/// Whether most of the first few of a folder's text files are labels.
pub fn are_labels(texts: &[PathBuf]) -> bool {
    let verdict = |path: &PathBuf| match sniff::head(path) {
        Ok(head) => (!head.trim_ascii().is_empty()).then(|| is_labels(&text::decode(&head))),
        // It may be a label, and to examine it is to report it.
        Err(error) => (error.kind() == std::io::ErrorKind::PermissionDenied).then_some(true),
    };
    let verdicts: Vec<_> = texts.iter().filter(|path| is_label_name(path)).filter_map(verdict).take(9).collect();
    verdicts.iter().filter(|it| **it).count() * 2 > verdicts.len()
}

/// Adds the files and folders that it read to `covered`.
pub fn examine(inputs: &[Input], os: Os, covered: &mut HashSet<PathBuf>, meters: Meters, caller: &Caller) -> Reading {
    let mut reading = Reading::default();
    for input in inputs {
        match input {
            Input::Config { path, found_in } if covered.insert(path.clone()) => {
                reading.absorb(yolo::examine(path, found_in.as_deref(), os, covered, meters, caller));
            }
            Input::Coco { path, is_given } if covered.insert(path.clone()) => {
                reading.absorb(coco::examine(path, *is_given, caller))
            }
            _ => {}
        }
    }
    for input in inputs {
        if let Input::Loose(files) = input
            && files.first().and_then(|file| file.parent()).is_some_and(|folder| !covered.contains(folder))
        {
            reading.absorb(yolo::examine_loose(files, meters, caller));
        }
    }
    reading
}
