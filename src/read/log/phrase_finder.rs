//! Finds any of a thousand phrases, in either case, at several gigabytes a second.
//!
//! Only every fourth 4-byte window of the text is looked up. Each phrase enters four adjacent
//! windows in the table, so one of them is sampled wherever the phrase starts.

use std::ops::Range;

/// What the phrases in a line say of it, one bit for each meaning.
pub type Marks = u16;

const WINDOW: usize = 4;
const FILTER_BITS: u32 = 18;
const BUCKET_BITS: u32 = 13;
/// Samples that share one branch.
const BATCH: usize = 8;
const ANY: u8 = 1;
const SOUGHT: u8 = 2;
const FOLD: u32 = 0x2020_2020;
/// With a wildcard at each end, this many bytes still make four windows.
pub const SHORTEST: usize = WINDOW + 1;

pub struct PhraseFinder {
    /// All the phrases, one after another.
    text: Vec<u8>,
    phrases: Vec<(Range<usize>, Marks)>,
    /// For each hash, whether a phrase has such a window (`ANY`), and whether one that `find` seeks has (`SOUGHT`).
    filter: Box<[u8; 1 << FILTER_BITS]>,
    /// One more than the index of each bucket's first entry.
    buckets: Vec<u32>,
    entries: Vec<Entry>,
    /// The marks of phrases too short to sample, which every line gets.
    everywhere: Marks,
    sought: Marks,
}

struct Entry {
    window: u32,
    phrase: u32,
    /// Where the window starts in the phrase; -1 when its first byte is a wildcard.
    offset: i32,
    next: u32,
}

fn hash(window: u32) -> usize {
    (window.wrapping_mul(0x9e37_79b1) >> (32 - FILTER_BITS)) as usize
}

fn fold(bytes: [u8; WINDOW]) -> u32 {
    u32::from_le_bytes(bytes) | FOLD
}

/// Each value that the window at `offset` can have around an occurrence of `phrase`.
fn windows(phrase: &[u8], offset: i32) -> impl Iterator<Item = u32> {
    let (known, wildcard) = match (offset, &phrase[offset.max(0) as usize..]) {
        (-1, &[a, b, c, ..]) => ([0, a, b, c], Some(0)),
        (_, &[a, b, c, d, ..]) => ([a, b, c, d], None),
        (_, &[a, b, c]) => ([a, b, c, 0], Some(24)),
        _ => unreachable!("a window has at most one wildcard"),
    };
    // Folding sets one bit of each byte, which leaves seven to vary.
    let values = 0..if wildcard.is_some() { 128u32 } else { 1 };
    values.map(move |value| fold(known) | (value & 0x1f | (value & 0x60) << 1) << wildcard.unwrap_or(0))
}

impl PhraseFinder {
    /// `find` will stop at the phrases that have any of the `sought` marks.
    pub fn new<'a>(all: impl Iterator<Item = (&'a str, Marks)>, sought: Marks) -> Self {
        let (mut text, mut phrases, mut everywhere) = (Vec::new(), Vec::new(), 0);
        for (phrase, marks) in all {
            if phrase.len() < SHORTEST {
                everywhere |= marks;
                continue;
            }
            phrases.push((text.len()..text.len() + phrase.len(), marks));
            text.extend_from_slice(phrase.as_bytes());
        }
        let mut finder = Self {
            text,
            phrases,
            filter: vec![0; 1 << FILTER_BITS].try_into().expect("the length is the array's"),
            buckets: vec![0; 1 << BUCKET_BITS],
            entries: Vec::new(),
            sought,
            everywhere,
        };
        finder.index(|phrase| phrase.len().saturating_sub(2 * WINDOW - 1) as i32 / 2);
        finder
    }

    /// Moves each phrase's windows to the part of it that is rarest in `sample`. Matches stay the same.
    pub fn tune(&mut self, sample: &[u8]) {
        let mut seen = vec![0u32; 1 << FILTER_BITS];
        for window in sample.array_windows() {
            seen[hash(fold(*window))] += 1;
        }
        self.filter.fill(0);
        self.buckets.fill(0);
        self.entries.clear();
        self.index(|phrase| {
            let offsets = -1..=phrase.len() as i32 - WINDOW as i32 + 1;
            let cost = |offset| windows(phrase, offset).map(|window| 1 + 16 * seen[hash(window)]).sum::<u32>();
            let costs: Vec<_> = offsets.map(cost).collect();
            let sums = costs.windows(WINDOW).map(|four| four.iter().sum::<u32>());
            sums.zip(-1..).min().map_or(-1, |(_, offset)| offset)
        });
    }

    fn index(&mut self, first_offset: impl Fn(&[u8]) -> i32) {
        for (index, (phrase, marks)) in self.phrases.iter().enumerate() {
            let phrase = &self.text[phrase.clone()];
            let bits = if marks & self.sought == 0 { ANY } else { ANY | SOUGHT };
            let first = first_offset(phrase).min(phrase.len() as i32 - 2 * WINDOW as i32 + 2);
            for offset in first..first + WINDOW as i32 {
                for window in windows(phrase, offset) {
                    self.filter[hash(window)] |= bits;
                    let bucket = &mut self.buckets[hash(window) >> (FILTER_BITS - BUCKET_BITS)];
                    self.entries.push(Entry { window, phrase: index as u32, offset, next: *bucket });
                    *bucket = self.entries.len() as u32;
                }
            }
        }
    }

    /// A position within the first line of `text` that holds a sought phrase.
    pub fn find(&self, text: &[u8]) -> Option<usize> {
        if self.everywhere & self.sought != 0 {
            return (!text.is_empty()).then_some(0);
        }
        self.search(text, SOUGHT, |marks| marks & self.sought != 0)
    }

    pub fn marks(&self, text: &str) -> Marks {
        let mut all = self.everywhere;
        self.search(text.as_bytes(), ANY, |marks| {
            all |= marks;
            false
        });
        all
    }

    /// Shows `accept` each match, and gives the start of the first that it takes.
    #[inline]
    fn search(&self, text: &[u8], bit: u8, mut accept: impl FnMut(Marks) -> bool) -> Option<usize> {
        let (samples, rest) = text.as_chunks::<WINDOW>();
        let (batches, last_samples) = samples.as_chunks::<BATCH>();
        let mut check = |samples: &[[u8; WINDOW]], first: usize| {
            let windows = samples.iter().map(|sample| fold(*sample)).zip(first..);
            let mut passed = windows.filter(|(window, _)| self.filter[hash(*window)] & bit != 0);
            passed.find_map(|(window, index)| self.verify(text, index * WINDOW, window, &mut accept))
        };
        let mut next = 0;
        while let Some(skipped) = self.first_passing(&batches[next..], bit) {
            next += skipped + 1;
            if let Some(found) = check(&batches[next - 1], (next - 1) * BATCH) {
                return Some(found);
            }
        }
        let padded = std::array::from_fn(|at| rest.get(at).copied().unwrap_or(b' '));
        check(last_samples, batches.len() * BATCH).or_else(|| check(&[padded], samples.len()))
    }

    /// The hot loop. On its own, it keeps everything in registers.
    #[inline(never)]
    fn first_passing(&self, batches: &[[[u8; WINDOW]; BATCH]], bit: u8) -> Option<usize> {
        let filter = &*self.filter;
        batches
            .iter()
            .position(|batch| batch.iter().fold(0, |any, sample| any | filter[hash(fold(*sample))]) & bit != 0)
    }

    #[inline(never)]
    fn verify(&self, text: &[u8], at: usize, window: u32, accept: &mut impl FnMut(Marks) -> bool) -> Option<usize> {
        let mut next = self.buckets[hash(window) >> (FILTER_BITS - BUCKET_BITS)];
        while let Some(entry) = next.checked_sub(1).map(|index| &self.entries[index as usize]) {
            next = entry.next;
            if entry.window == window
                && let (phrase, marks) = &self.phrases[entry.phrase as usize]
                && let Some(start) = at.checked_add_signed(-entry.offset as isize)
                && let Some(found) = text.get(start..start + phrase.len())
                && found.eq_ignore_ascii_case(&self.text[phrase.clone()])
                && accept(*marks)
            {
                return Some(start);
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn agrees_with_a_plain_search(
            phrases in prop::collection::vec("[ab:]{5,12}", 1..8),
            head in "[abAB: é]{0,70}",
            tail in "[abAB: é]{0,9}",
            is_tuned: bool,
        ) {
            let text = format!("{head}{}{tail}", phrases[0].to_uppercase());
            let mut finder = PhraseFinder::new(phrases.iter().zip(0..).map(|(phrase, bit)| (phrase.as_str(), 1 << bit)), 1);
            if is_tuned {
                finder.tune(head.as_bytes());
            }
            let lower = text.to_ascii_lowercase();
            let present = phrases.iter().zip(0..).filter(|(phrase, _)| lower.contains(*phrase));
            prop_assert_eq!(finder.marks(&text), present.map(|(_, bit)| 1 << bit).sum::<Marks>());
            prop_assert!(finder.find(text.as_bytes()).is_some_and(|at| lower[at..].starts_with(&phrases[0])));
        }
    }

    #[test]
    fn a_phrase_too_short_to_sample_lets_every_line_through() {
        let finder = PhraseFinder::new([("oom", 2)].into_iter(), 2);
        assert_eq!((finder.marks("fine"), finder.find(b"fine")), (2, Some(0)));
    }
}
