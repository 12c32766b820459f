//! Parsed files that several readers share.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::{Release, Source};
use crate::system::path::tidy_on_disk;

/// Reads files for one Python. Trees are large, so only those that were asked to be kept are.
#[derive(Default)]
pub struct Sources {
    pub release: Option<Release>,
    kept: HashMap<PathBuf, Arc<Source>>,
}

impl Sources {
    pub fn new(release: Option<Release>) -> Self {
        Self { release, kept: HashMap::new() }
    }

    /// Parses these files now. One that cannot be read fails when it is asked for.
    pub fn keep(&mut self, paths: impl ParallelIterator<Item = PathBuf>) {
        let release = self.release;
        self.kept.par_extend(
            paths.filter_map(|path| Some((tidy_on_disk(&path), Source::read(&path, release).ok()?.into()))),
        );
    }

    pub fn read(&self, path: &Path) -> io::Result<Arc<Source>> {
        match self.kept.get(&tidy_on_disk(path)) {
            Some(source) => Ok(Arc::clone(source)),
            None => Source::read(path, self.release).map(Arc::new),
        }
    }
}
