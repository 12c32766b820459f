//! Guesses where the files that a dataset names are, whichever folder and machine its paths were written for.

use std::path::{Path, PathBuf};

use crate::system::Caller;
use crate::system::path::tidy_on_disk;

#[derive(Clone)]
pub struct Locator {
    /// The folders that a relative path may start from, likeliest first.
    bases: Vec<PathBuf>,
}

impl Locator {
    /// Darknet's paths start from where it is run, which is often above the configuration.
    pub fn around(config: &Path, caller: &Caller) -> Self {
        Self { bases: config.ancestors().skip(1).take(3).map(Path::to_owned).chain([caller.folder.clone()]).collect() }
    }

    pub fn prefer(&mut self, base: PathBuf) {
        self.bases.insert(0, base);
    }

    /// The `path` of a `data.yaml`, which Ultralytics also looks for in a folder called `datasets`.
    pub fn find_root(&self, written: &str) -> Option<PathBuf> {
        self.find(written).or_else(|| self.find(&format!("datasets/{written}")))
    }

    pub fn find(&self, written: &str) -> Option<PathBuf> {
        self.candidates(written).find(|path| path.exists())
    }

    /// The folder of an image, which itself may be missing.
    pub fn folder_of(&self, image: &str) -> Option<PathBuf> {
        let parent = |image: PathBuf| image.parent().map(Path::to_owned);
        self.find(image).and_then(parent).or_else(|| self.candidates(image).filter_map(parent).find(|it| it.is_dir()))
    }

    /// A path from another machine, or one that climbs out of the dataset, is tried without its first parts.
    fn candidates(&self, written: &str) -> impl Iterator<Item = PathBuf> {
        let written = with_slashes(written);
        let is_foreign =
            written.starts_with(['/', '~']) || written.starts_with("../") || written.get(1..3) == Some(":/");
        let cuts = written.match_indices('/').map(|(at, _)| at + 1).filter(|&at| is_foreign && at < written.len());
        let endings: Vec<_> = [0].into_iter().chain(cuts.take(64)).map(|at| written[at..].to_owned()).collect();
        endings.into_iter().flat_map(|ending| self.bases.iter().map(move |base| tidy_on_disk(&base.join(&ending))))
    }
}

pub fn with_slashes(written: &str) -> String {
    written.trim().trim_matches('"').replace('\\', "/")
}
