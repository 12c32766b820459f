//! Detection datasets: YOLO in the Darknet and Ultralytics layouts, and COCO.

mod coco;
mod config;
mod lines;
mod locate;
mod tally;
mod yolo;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{Meters, file_name, has_extension, sniff};
use crate::model::Reading;
use crate::os::text;
pub use config::{is_config, is_large_config};
pub use lines::is_labels;

pub const IMAGE_EXTENSIONS: &str = "jpg jpeg png bmp tif tiff webp avif heic heif jp2 dng mpo pfm";

pub enum Input {
    /// `is_given` if the user named it, and it was not merely found in a folder.
    Config {
        path: PathBuf,
        is_given: bool,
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
    let heads = texts.iter().filter(|path| is_label_name(path)).take(200).filter_map(|path| sniff::head(path).ok());
    let verdicts: Vec<_> = heads
        .filter(|head| !head.trim_ascii().is_empty())
        .take(9)
        .map(|head| is_labels(&text::decode(&head)))
        .collect();
    verdicts.iter().filter(|it| **it).count() * 2 > verdicts.len()
}

pub fn examine(inputs: &[Input], meters: Meters) -> Reading {
    let (mut reading, mut covered) = (Reading::default(), HashSet::new());
    for input in inputs {
        match input {
            Input::Config { path, is_given } if covered.insert(path.clone()) => {
                reading.absorb(yolo::examine(path, *is_given, &mut covered, meters));
            }
            Input::Coco { path, is_given } if covered.insert(path.clone()) => {
                reading.absorb(coco::examine(path, *is_given))
            }
            _ => {}
        }
    }
    for input in inputs {
        if let Input::Loose(files) = input
            && files.first().and_then(|file| file.parent()).is_some_and(|folder| !covered.contains(folder))
        {
            reading.absorb(yolo::examine_loose(files, meters));
        }
    }
    reading
}
