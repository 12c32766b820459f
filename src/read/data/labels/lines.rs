//! The lines of a YOLO label file: a class, then a box, a polygon, or a box and keypoints.

use std::path::Path;

use super::tally::{Fault, Tally};
use crate::model::words::DatasetFormat;
use crate::read::data::json::refused_mark;
use crate::system::text;

/// Ultralytics accepts coordinates this far outside the image.
const ROUNDING: f32 = 0.01;
/// A box that overhangs by less than this part of the image loses little when it is clipped.
pub const SLIGHT_OVERHANG: f32 = 0.05;
/// No fraction of an image's size is this large, even by mistake.
const PIXELS: f32 = 2.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Darknet,
    Ultralytics,
    Yolov5,
    /// Labels without a configuration.
    Loose,
}

impl Format {
    pub fn word(self) -> DatasetFormat {
        match self {
            Self::Darknet => DatasetFormat::Darknet,
            Self::Ultralytics => DatasetFormat::Ultralytics,
            Self::Yolov5 => DatasetFormat::Yolov5,
            Self::Loose => DatasetFormat::Yolo,
        }
    }

    /// The loaders that check their labels leave an image out if a number is this far outside 0 to 1.
    fn tolerance(self) -> Option<f32> {
        match self {
            Self::Ultralytics => Some(ROUNDING),
            Self::Yolov5 => Some(0.0),
            Self::Darknet | Self::Loose => None,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Schema {
    pub format: Format,
    pub classes: Option<u64>,
    /// How many keypoints follow a box, and how many numbers each has.
    pub keypoints: Option<(usize, usize)>,
}

/// Whether text begins as a label file does, right or wrong.
pub fn is_labels(text: &str) -> bool {
    text.lines().map(str::trim).find(|line| !line.is_empty()).is_some_and(|line| {
        let words: Vec<_> = line.split_whitespace().collect();
        let is_number = |word: &&str| word.replace(',', ".").parse::<f32>().is_ok();
        words.len() >= 5 && words[0].parse::<i16>().is_ok() && words.iter().all(is_number)
    })
}

pub fn encoding_fault(bytes: &[u8]) -> Option<(Fault, &'static str)> {
    match (std::str::from_utf8(bytes), refused_mark(bytes)) {
        (Ok(_), mark) => mark.map(|why| (Fault::ByteOrderMark, why)),
        (Err(_), mark) => Some((Fault::Encoding, mark.unwrap_or("it is not UTF-8"))),
    }
}

pub fn check_file(path: &Path, bytes: &[u8], schema: Schema, tally: &mut Tally) {
    let (text, is_checked) = (text::decode(bytes), schema.format.tolerance().is_some());
    // A list of images or a note may lie among loose labels.
    let mut words = text.split(|it: char| it.is_whitespace() || ",;".contains(it));
    if schema.format == Format::Loose && !words.any(|word| word.parse::<f32>().is_ok()) {
        return;
    }
    // Any other stray byte is part of a word that is no number.
    if let Some((fault, why)) = refused_mark(bytes).and_then(|_| encoding_fault(bytes)) {
        tally.note(fault, path, Some(1), || why.to_owned());
    }
    // One long row makes these loaders read every row of the file as a polygon.
    let has_polygons = is_checked && schema.keypoints.is_none() && has_long_row(&text);
    if schema.format == Format::Yolov5 {
        let before = text[..text.len() - text.trim_start().len()].matches('\n').count() as u64;
        for (number, _) in
            (before + 1..).zip(text.trim().lines()).filter(|(_, it)| !it.is_empty() && it.trim().is_empty())
        {
            tally.note(Fault::Columns, path, Some(number), || "a line of spaces, which is read as a row".to_owned());
        }
    }
    let mut numbers = Vec::new();
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        // `numpy.loadtxt`, which Darknet-style loaders use, skips comments.
        if line.is_empty() || (line.starts_with('#') && !is_checked) {
            continue;
        }
        tally.labels += 1;
        // Other blanks than ASCII's are rare, and slow to look for.
        let are_numbers =
            parse_all(line.split_ascii_whitespace(), &mut numbers) || parse_all(line.split_whitespace(), &mut numbers);
        let faults = match numbers.split_first() {
            Some((&class, rest)) if are_numbers => {
                [class_fault(class, schema, tally), shape_fault(rest, has_polygons, schema)]
            }
            _ => [Some(text_fault(line)), None],
        };
        for fault in faults.into_iter().flatten() {
            tally.note(fault, path, Some(number), || line.to_owned());
        }
        if faults[1] != Some(Fault::Columns) && are_numbers && schema.format == Format::Ultralytics {
            tally.shapes[usize::from(has_polygons)].get_or_insert_with(|| path.to_owned());
        }
    }
}

fn has_long_row(text: &str) -> bool {
    let may_be_long = |line: &&str| line.bytes().filter(|byte| !byte.is_ascii_graphic()).count() >= 6;
    text.lines().filter(may_be_long).any(|line| line.split_whitespace().nth(6).is_some())
}

fn parse_all<'a>(mut words: impl Iterator<Item = &'a str>, numbers: &mut Vec<f32>) -> bool {
    numbers.clear();
    words.all(|word| word.parse().map(|it| numbers.push(it)).is_ok())
}

fn text_fault(line: &str) -> Fault {
    let are_numbers = |text: String| text.split_whitespace().all(|word| word.parse::<f32>().is_ok());
    let has_comma_between = line.contains(", ") || line.split_whitespace().count() < 5;
    if !has_comma_between && are_numbers(line.replace(',', ".")) {
        Fault::DecimalComma
    } else if are_numbers(line.replace([',', ';'], " ")) {
        Fault::Separator
    } else {
        Fault::NotANumber
    }
}

fn class_fault(class: f32, schema: Schema, tally: &mut Tally) -> Option<Fault> {
    if !class.is_finite() {
        return Some(Fault::NotFinite);
    }
    tally.note_id(class as i64);
    match () {
        () if class < 0.0 => Some(Fault::NegativeClass),
        () if schema.classes.is_some_and(|classes| class as u64 >= classes) => Some(Fault::ClassTooHigh),
        () => (class.fract() != 0.0).then_some(Fault::FractionalClass),
    }
}

fn shape_fault(numbers: &[f32], is_polygon: bool, schema: Schema) -> Option<Fault> {
    if numbers.iter().any(|number| !number.is_finite()) {
        return Some(Fault::NotFinite);
    }
    match (numbers, schema.keypoints, schema.format.tolerance()) {
        (&[x, y, width, height, ref rest @ ..], Some((count, size)), _) if rest.len() == count * size => {
            let points = rest.chunks(size).flat_map(|point| &point[..2]);
            // Of a pose, only the keypoints are held to the upper bound.
            refusal([width, height], numbers, points, ROUNDING).or_else(|| accepted_box_fault([x, y], [width, height]))
        }
        (&[_, _, _, _], None, _) if is_polygon => Some(Fault::MixedRows),
        (&[x, y, width, height], None, None) => box_fault([x, y], [width, height]),
        (&[x, y, width, height], None, Some(tolerance)) => checked_box_fault([x, y, width, height], tolerance),
        (&[_, _, ..], None, Some(tolerance)) if is_polygon && numbers.len().is_multiple_of(2) => {
            checked_box_fault(bounds(numbers), tolerance)
        }
        // Keypoints cannot be told from a polygon here, and their visibility may be 2.
        _ if schema.format == Format::Loose && numbers.len() >= 5 => {
            numbers.iter().any(|&it| it > PIXELS).then_some(Fault::Pixels)
        }
        _ => Some(Fault::Columns),
    }
}

/// A polygon is judged by the centre and size of the box around it.
fn bounds(points: &[f32]) -> [f32; 4] {
    let [(left, right), (top, bottom)] = [0, 1].map(|axis| {
        let numbers = points[axis..].iter().step_by(2);
        numbers.fold((f32::MAX, f32::MIN), |(low, high), &it| (low.min(it), high.max(it)))
    });
    [(left + right) / 2.0, (top + bottom) / 2.0, right - left, bottom - top]
}

fn checked_box_fault(numbers: [f32; 4], tolerance: f32) -> Option<Fault> {
    let [x, y, width, height] = numbers;
    refusal([width, height], &numbers, numbers.iter(), tolerance)
        .or_else(|| accepted_box_fault([x, y], [width, height]))
}

/// Why a loader that checks its labels leaves the image out.
fn refusal<'a>(size: [f32; 2], all: &[f32], bounded: impl Iterator<Item = &'a f32>, tolerance: f32) -> Option<Fault> {
    let highest = bounded.fold(0.0, |highest: f32, &it| highest.max(it));
    match () {
        () if highest >= PIXELS => Some(Fault::Pixels),
        () if size[0] < 0.0 || size[1] < 0.0 => Some(Fault::NegativeSize),
        () => (highest > 1.0 + tolerance || all.iter().any(|&it| it < -tolerance)).then_some(Fault::OutOfRange),
    }
}

/// Such a loader does not pick a grid cell by the centre, so a box that it lets through only trains wrongly.
fn accepted_box_fault(centre: [f32; 2], size: [f32; 2]) -> Option<Fault> {
    match box_fault(centre.map(|it| it.max(0.0)), size)? {
        Fault::Pixels | Fault::CentreOutside => Some(Fault::OverEdge),
        fault => Some(fault),
    }
}

/// The numbers are single precision, as in training, where 0.99999999 is 1.
fn box_fault(centre: [f32; 2], size: [f32; 2]) -> Option<Fault> {
    let (lowest, highest) = (centre[0].min(centre[1]), centre[0].max(centre[1]));
    let overhang = |axis: usize| (size[axis] / 2.0 - centre[axis]).max(centre[axis] + size[axis] / 2.0 - 1.0);
    let overhang = overhang(0).max(overhang(1));
    Some(match () {
        () if highest >= PIXELS || size[0].max(size[1]) >= PIXELS => Fault::Pixels,
        () if highest > 1.0 + ROUNDING || lowest < -1.0 => Fault::CentreOutside,
        () if highest >= 1.0 => Fault::CentreAtEdge,
        () if size[0] < 0.0 || size[1] < 0.0 => Fault::NegativeSize,
        () if lowest < 0.0 => Fault::NegativeCentre,
        () if size.contains(&0.0) => Fault::ZeroSize,
        () if overhang > SLIGHT_OVERHANG + 1e-4 || size[0].max(size[1]) > 1.0 + ROUNDING => Fault::OverEdge,
        () if overhang > ROUNDING => Fault::SlightlyOverEdge,
        () => return None,
    })
}
