//! Counts a dataset's faults by kind, and keeps the first places of each.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::model::kinds::files::LabelFault;
pub use crate::model::words::DatasetFault as Fault;
use crate::model::words::{DatasetFormat, DatasetLoader};
use crate::model::{Evidence, Location, Observation, Reading};
use crate::read::data::{shown, unreadable};
use crate::system::Caller;

const MOST_PLACES: usize = 5;
const LONGEST_QUOTE: usize = 240;

#[derive(Default)]
struct Places {
    count: u64,
    files: u64,
    last_file: Option<PathBuf>,
    /// Each with its line and text.
    first: Vec<(PathBuf, Option<u64>, String)>,
}

#[derive(Default)]
pub struct Tally {
    faults: BTreeMap<Fault, Places>,
    pub labels: u64,
    /// The lowest and the highest class id.
    pub ids: Option<(i64, i64)>,
    /// The first file of boxes, and the first of polygons.
    pub shapes: [Option<PathBuf>; 2],
    pub unreadable: Vec<(PathBuf, String)>,
}

impl Tally {
    pub fn note(&mut self, fault: Fault, file: &Path, line: Option<u64>, text: impl FnOnce() -> String) {
        let places = self.faults.entry(fault).or_default();
        places.count += 1;
        if places.last_file.as_deref() != Some(file) {
            places.files += 1;
            places.last_file = Some(file.to_owned());
        }
        if places.first.len() < MOST_PLACES {
            let text = crate::secrets::head(&text(), LONGEST_QUOTE).to_owned();
            places.first.push((file.to_owned(), line, text));
        }
    }

    pub fn cannot_read(&mut self, path: &Path, why: impl Display) {
        self.unreadable.push((path.to_owned(), why.to_string()));
    }

    pub fn compare_shapes(&mut self, caller: &Caller) {
        if let [Some(boxes), Some(polygons)] = std::mem::take(&mut self.shapes) {
            self.note(Fault::MixedShapes, &boxes, None, || {
                format!("it has boxes, and {} has polygons", shown(&polygons, caller))
            });
        }
    }

    pub fn is_clean(&self) -> bool {
        self.faults.is_empty() && self.unreadable.is_empty()
    }

    pub fn note_id(&mut self, id: i64) {
        self.ids = Some(self.ids.map_or((id, id), |(lowest, highest)| (lowest.min(id), highest.max(id))));
    }

    pub fn count(&self, fault: Fault) -> u64 {
        self.faults.get(&fault).map_or(0, |places| places.count)
    }

    pub fn forget(&mut self, fault: Fault) {
        self.faults.remove(&fault);
    }

    /// Adds the tally of later files.
    pub fn merge(mut self, later: Self) -> Self {
        for (fault, more) in later.faults {
            let places = self.faults.entry(fault).or_default();
            places.count += more.count;
            places.files += more.files;
            places.first.extend(more.first.into_iter().take(MOST_PLACES - places.first.len()));
        }
        later.ids.into_iter().flat_map(<[i64; 2]>::from).for_each(|id| self.note_id(id));
        self.labels += later.labels;
        self.shapes.iter_mut().zip(later.shapes).for_each(|(first, later)| *first = first.take().or(later));
        self.unreadable.extend(later.unreadable);
        self
    }

    pub fn into_reading(self, format: DatasetFormat, classes: Option<u64>, caller: &Caller) -> Reading {
        let observe = |(fault, places): (&Fault, &Places)| {
            let seen = LabelFault {
                fault: *fault,
                format,
                loader: match format {
                    DatasetFormat::Ultralytics => Some(DatasetLoader::Ultralytics),
                    DatasetFormat::Yolov5 => Some(DatasetLoader::Yolov5),
                    _ => None,
                },
                count: places.count,
                files: places.files,
                labels: self.labels,
                classes,
                lowest_id: self.ids.map(|ids| ids.0),
                highest_id: self.ids.map(|ids| ids.1),
            };
            let quote = |(file, line, text): &(PathBuf, _, String)| Evidence {
                line: *line,
                ..Evidence::new(shown(file, caller), text)
            };
            let evidence: Vec<_> = places.first.iter().map(quote).collect();
            let first = evidence.first();
            let location =
                first.map(|it| Location { file: Some(it.source.clone()), line: it.line, ..Location::default() });
            Observation { evidence, location, ..Observation::new(seen) }
        };
        let observations = self.faults.iter().map(observe).collect();
        let unreadable =
            self.unreadable.iter().flat_map(|(path, why)| unreadable(path, why, caller).unreadable).collect();
        Reading { observations, unreadable, ..Reading::default() }
    }
}
