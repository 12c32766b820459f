//! TFRecord files, plain or compressed, streamed in constant memory.

mod features;
mod frames;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use flate2::read::{MultiGzDecoder, ZlibDecoder};
use rayon::prelude::*;

use super::{Meter, Meters, count, file_name, in_file, shards, shown, sniff, unreadable};
use crate::model::kinds::files::{BrokenTfrecord, FeatureTypeChange};
use crate::model::words::RecordFault;
use crate::model::{Checked, Evidence, Observation, Reading, Seen, Skipped};
use crate::system::Caller;
use features::{MOST_FEATURES, Place, Summary};
#[cfg(test)]
pub use frames::framed;
use frames::{Break, Frames};

const MOST_LISTED: usize = 12;

pub struct Folder {
    pub path: PathBuf,
    pub files: Vec<PathBuf>,
    /// False if the user named the files.
    pub is_whole: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Compression {
    None,
    Gzip,
    Zlib,
}

impl Compression {
    fn marked(head: &[u8]) -> Self {
        match *head {
            [0x1f, 0x8b, ..] => Self::Gzip,
            [method, flags, ..] if method & 0x8f == 8 && u16::from_be_bytes([method, flags]).is_multiple_of(31) => {
                Self::Zlib
            }
            _ => Self::None,
        }
    }

    fn open<'a>(self, input: impl Read + 'a) -> Box<dyn Read + 'a> {
        match self {
            Self::None => Box::new(input),
            Self::Gzip => Box::new(MultiGzDecoder::new(input)),
            Self::Zlib => Box::new(ZlibDecoder::new(input)),
        }
    }
}

/// How a file that begins with a sound record header is compressed. A plain length can look like either mark.
pub fn compression(head: &[u8]) -> Option<Compression> {
    [Compression::None, Compression::marked(head)].into_iter().find(|compression| {
        let mut header = [0; 12];
        compression.open(head).read_exact(&mut header).is_ok() && frames::claimed_length(&header).is_some()
    })
}

pub fn is_named_like_one(path: &Path) -> bool {
    let name = file_name(path).to_lowercase();
    let last = name.trim_end_matches(".gz").trim_end_matches(".gzip").trim_end_matches(".zlib").trim_end_matches(".z");
    // A shard's number may follow, but no other word: `.tfrecord_index` is something else.
    let ending = last.rsplit_once('.').map_or("", |(_, ending)| ending).replace("-of-", "-");
    let extension = ending.trim_end_matches(|it: char| it.is_ascii_digit() || "-_".contains(it));
    matches!(extension, "tfrecord" | "tfrecords" | "tfrec" | "tfr" | "record")
}

struct Scan {
    compression: Compression,
    records: u64,
    offset: u64,
    summary: Summary,
    broke: Option<Break>,
}

struct Metered<'a>(File, &'a Meter<'a>);

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|read| self.1.advance(*read as u64))
    }
}

fn scan(path: &Path, file: usize, meter: &Meter) -> io::Result<Scan> {
    let head = sniff::head(path)?;
    // An empty compressed stream, or one that is cut early, has no header to go by.
    let compression = compression(&head).unwrap_or_else(|| match Compression::marked(&head) {
        Compression::Zlib if head[0] != 0x78 => Compression::None,
        marked => marked,
    });
    let mut frames = Frames::new(compression.open(Metered(File::open(path)?, meter)));
    let (mut records, mut summary, mut example) = (0, Summary::default(), Default::default());
    let broke = loop {
        let offset = frames.offset;
        match frames.next() {
            Ok(Some(record)) => {
                records += 1;
                summary.add(record, &mut example, Place { file, record: records, offset });
            }
            Ok(None) => break None,
            Err(Break::Unreadable(why)) => return Err(io::Error::other(why)),
            Err(broke) => break Some(broke),
        }
    };
    Ok(Scan { compression, records, offset: frames.offset, summary, broke })
}

pub fn examine(folders: &[Folder], meters: Meters, caller: &Caller) -> Reading {
    let sizes = folders.iter().flat_map(|folder| &folder.files).filter_map(|path| Some(path.metadata().ok()?.len()));
    let meter = meters("TFRecords", sizes.sum());
    let mut reading = Reading::default();
    for folder in folders {
        let scans: Vec<_> = folder.files.par_iter().enumerate().map(|(file, path)| scan(path, file, &meter)).collect();
        let mut scanned = Vec::new();
        for (path, scan) in folder.files.iter().zip(scans) {
            match scan {
                Ok(scan) => scanned.push((path.as_path(), scan)),
                Err(error) => reading.absorb(unreadable(path, error, caller)),
            }
        }
        reading.observations.extend(breaks(folder, &scanned, caller));
        reading.observations.extend(type_changes(&folder.files, &scanned, caller));
        let what = if let [only] = folder.files.as_slice() { only } else { &folder.path };
        let undecoded: u64 = scanned.iter().map(|(_, scan)| scan.records - scan.summary.examples).sum();
        if undecoded > 0 {
            let why = "they are over 64 MiB or are not Examples, so only their checksums were verified";
            let what = format!("the features of {} in {}", count(undecoded, "record"), shown(what, caller));
            reading.skipped.push(Skipped::new(what, why));
        }
        if scanned.iter().any(|(_, scan)| scan.summary.features.len() >= MOST_FEATURES) {
            let why = format!("only the first {MOST_FEATURES} of a file are compared");
            reading.skipped.push(Skipped::new(format!("some features of {}", shown(what, caller)), why));
        }
        reading.checked.push(Checked { what: shown(what, caller), summary: describe(&scanned) });
    }
    reading
}

fn breaks(folder: &Folder, scanned: &[(&Path, Scan)], caller: &Caller) -> Vec<Observation> {
    let has_records = scanned.iter().any(|(_, scan)| scan.records > 0);
    let mut groups: BTreeMap<_, Observation> = BTreeMap::new();
    let mut note = |fault, is_silent, path: &Path, (offset, records), text: String| {
        let seen = BrokenTfrecord { fault, file: file_name(path).to_owned(), count: 0, offset, records, is_silent };
        let observation =
            groups.entry((is_silent, fault)).or_insert_with(|| Observation::new(seen).at(in_file(path, caller)));
        if let Seen::BrokenTfrecord(seen) = &mut observation.seen {
            seen.count += 1;
        }
        if observation.evidence.len() < 5 {
            observation.evidence.push(Evidence::new(shown(path, caller), text));
        }
    };
    for (path, scan) in scanned {
        let place = (scan.offset, scan.records);
        let after = if scan.compression == Compression::None { "" } else { " after decompression" };
        let at = |text| format!("record {} at offset {}{after}: {text}", scan.records + 1, scan.offset);
        match &scan.broke {
            Some(Break::Cut(text)) => note(RecordFault::Truncated, false, path, place, at(text)),
            Some(Break::CutQuietly(text)) => note(RecordFault::Truncated, scan.records > 0, path, place, at(text)),
            Some(Break::Corrupt(text) | Break::Unreadable(text)) => {
                note(RecordFault::Corrupt, false, path, place, at(text))
            }
            None if scan.records == 0 => {
                note(RecordFault::Empty, has_records, path, place, "it holds no records".to_owned())
            }
            None => {}
        }
    }
    for name in shards::missing(folder.files.iter().filter(|_| folder.is_whole).map(|it| file_name(it)), 0) {
        note(
            RecordFault::Missing,
            true,
            &folder.path.join(name),
            (0, 0),
            "the other shards' names count it".to_owned(),
        );
    }
    groups.into_values().collect()
}

/// Files whose names differ only in digits are shards of one set. Sets with the same features are splits.
fn type_changes(files: &[PathBuf], scanned: &[(&Path, Scan)], caller: &Caller) -> Vec<Observation> {
    let mut sets: BTreeMap<_, Summary> = BTreeMap::new();
    for (path, scan) in scanned {
        sets.entry(file_name(path).replace(|it: char| it.is_ascii_digit(), "")).or_default().merge(&scan.summary);
    }
    let mut splits: BTreeMap<_, Summary> = BTreeMap::new();
    for set in sets.values() {
        let names: std::collections::BTreeSet<_> = set.features.iter().map(|usage| &usage.name).collect();
        splits.entry(names).or_default().merge(set);
    }
    let mut changes = BTreeMap::new();
    for (is_one_set, summary) in sets.values().map(|it| (true, it)).chain(splits.values().map(|it| (false, it))) {
        for usage in &summary.features {
            let [(usual, usual_count, usual_at), (other, other_count, other_at), ..] = usage.by_frequency()[..] else {
                continue;
            };
            let feature = usage.name();
            let evidence = [(other, other_at), (usual, usual_at)].map(|(list, at)| {
                Evidence::new(
                    shown(&files[at.file], caller),
                    format!("record {} at offset {}: {feature} is {list}", at.record, at.offset),
                )
            });
            let seen =
                FeatureTypeChange { feature: feature.clone(), usual, usual_count, other, other_count, is_one_set };
            let observation = Observation { evidence: evidence.into(), ..Observation::new(seen) };
            changes.entry(feature).or_insert(observation.at(in_file(&files[other_at.file], caller)));
        }
    }
    changes.into_values().take(MOST_LISTED).collect()
}

fn describe(scanned: &[(&Path, Scan)]) -> String {
    let mut all = Summary::default();
    scanned.iter().for_each(|(_, scan)| all.merge(&scan.summary));
    let records: u64 = scanned.iter().map(|(_, scan)| scan.records).sum();
    let mut parts = vec![count(scanned.len() as u64, "TFRecord file")];
    for (compression, name) in [(Compression::Gzip, "GZIP"), (Compression::Zlib, "ZLIB")] {
        let files = scanned.iter().filter(|(_, scan)| scan.compression == compression).count();
        let which = if files < scanned.len() { format!("{files} ") } else { String::new() };
        parts.extend((files > 0).then(|| format!("{which}read with compression_type=\"{name}\"")));
    }
    if records > all.examples || records == 0 {
        parts.push(format!("{} not decoded as an Example", count(records - all.examples, "record")));
    }
    if all.examples > 0 {
        all.features.sort_by(|one, other| one.name.cmp(&other.name));
        let mut features: Vec<_> = all.features.iter().take(MOST_LISTED).map(|it| it.describe(all.examples)).collect();
        features.extend(all.features.len().checked_sub(MOST_LISTED + 1).map(|more| format!("and {} more", more + 1)));
        let kinds = [(all.examples - all.sequences, "Example"), (all.sequences, "SequenceExample")];
        let kinds: Vec<_> = kinds.iter().filter(|it| it.0 > 0).map(|&(number, noun)| count(number, noun)).collect();
        parts.push(format!("{} with {}", kinds.join(" and "), features.join(", ")));
    }
    parts.join(", ")
}
