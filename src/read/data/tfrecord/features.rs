//! `tf.train.Example` and `tf.train.SequenceExample`, and what their features are like.
//!
//! An `Example` is a `SequenceExample` without feature lists, field for field. Maps are declared as
//! the repeated entries that they are on the wire, and lists stay undecoded, so that nothing is copied.

use prost::Message;
use prost::bytes::Bytes;
use prost::encoding::{WireType, decode_key, decode_varint};

use crate::model::words::FeatureType;

/// Past this many names, further ones are not followed.
pub const MOST_FEATURES: usize = 10_000;
const TYPES: [FeatureType; 3] = [FeatureType::Bytes, FeatureType::Float, FeatureType::Int64];

#[derive(Message)]
pub struct SequenceExample {
    #[prost(message, required, tag = "1")]
    context: Features,
    #[prost(message, required, tag = "2")]
    feature_lists: FeatureLists,
}

#[derive(Message)]
struct Features {
    #[prost(message, repeated, tag = "1")]
    entries: Vec<FeatureEntry>,
}

#[derive(Message)]
struct FeatureEntry {
    #[prost(bytes = "bytes", tag = "1")]
    key: Bytes,
    #[prost(message, required, tag = "2")]
    value: Feature,
}

#[derive(Message)]
struct FeatureLists {
    #[prost(message, repeated, tag = "1")]
    entries: Vec<FeatureListEntry>,
}

#[derive(Message)]
struct FeatureListEntry {
    #[prost(bytes = "bytes", tag = "1")]
    key: Bytes,
    #[prost(message, required, tag = "2")]
    value: FeatureList,
}

#[derive(Message)]
struct FeatureList {
    #[prost(message, repeated, tag = "1")]
    steps: Vec<Feature>,
}

#[derive(Message)]
struct Feature {
    #[prost(oneof = "List", tags = "1, 2, 3")]
    list: Option<List>,
}

#[derive(prost::Oneof)]
enum List {
    #[prost(bytes = "bytes", tag = "1")]
    Bytes(Bytes),
    #[prost(bytes = "bytes", tag = "2")]
    Float(Bytes),
    #[prost(bytes = "bytes", tag = "3")]
    Int64(Bytes),
}

impl Feature {
    /// The index of its type in `TYPES`, and how many values it has.
    fn measure(&self) -> Option<(usize, u64)> {
        let (kind, mut rest): (usize, &[u8]) = match self.list.as_ref()? {
            List::Bytes(list) => (0, list),
            List::Float(list) => (1, list),
            List::Int64(list) => (2, list),
        };
        let mut values = 0;
        while !rest.is_empty() {
            let length = match decode_key(&mut rest).ok()?.1 {
                WireType::LengthDelimited => usize::try_from(decode_varint(&mut rest).ok()?).ok()?,
                WireType::ThirtyTwoBit => 4,
                _ => rest.iter().position(|byte| *byte < 0x80)? + 1,
            };
            let (data, after) = rest.split_at_checked(length)?;
            values += match kind {
                0 => 1,
                1 => data.len() / 4,
                _ => data.iter().filter(|byte| **byte < 0x80).count(),
            } as u64;
            rest = after;
        }
        Some((kind, values))
    }
}

/// A record: its file's index, its own number from 1, and its offset.
#[derive(Clone, Copy)]
pub struct Place {
    pub file: usize,
    pub record: u64,
    pub offset: u64,
}

#[derive(Clone)]
pub struct Usage {
    pub name: Vec<u8>,
    /// Whether it is one of a `SequenceExample`'s feature lists, whose lengths count steps.
    pub is_sequence: bool,
    /// For each of `TYPES`: how many records have it, and the first.
    pub types: [Option<(u64, Place)>; 3],
    pub shortest: u64,
    pub longest: u64,
}

#[derive(Clone, Default)]
pub struct Summary {
    pub features: Vec<Usage>,
    pub examples: u64,
    /// How many of the examples have feature lists.
    pub sequences: u64,
    /// Where the search for the next name begins, as records mostly list theirs in one order.
    next: usize,
}

impl Summary {
    /// `example` is only a buffer that is used again.
    pub fn add(&mut self, record: Bytes, example: &mut SequenceExample, place: Place) {
        let is_example = example.merge(record).is_ok();
        let SequenceExample { context, feature_lists } = example;
        if is_example && !(context.entries.is_empty() && feature_lists.entries.is_empty()) {
            self.examples += 1;
            self.sequences += u64::from(!feature_lists.entries.is_empty());
            for entry in &context.entries {
                entry
                    .value
                    .measure()
                    .into_iter()
                    .for_each(|(kind, values)| self.note(&entry.key, false, kind, values, place));
            }
            for entry in &feature_lists.entries {
                let mut kinds = [false; 3];
                entry.value.steps.iter().filter_map(Feature::measure).for_each(|(kind, _)| kinds[kind] = true);
                for kind in (0..3).filter(|kind| kinds[*kind]) {
                    self.note(&entry.key, true, kind, entry.value.steps.len() as u64, place);
                }
            }
        }
        example.clear();
    }

    fn usage(&mut self, name: &[u8], is_sequence: bool) -> Option<&mut Usage> {
        let known = self.features.len();
        let is_it = |at: &usize| self.features[*at].name == name && self.features[*at].is_sequence == is_sequence;
        let at = (self.next..known).chain(0..self.next).find(is_it).unwrap_or(known);
        if at == known && known < MOST_FEATURES {
            self.features.push(Usage {
                name: name.to_vec(),
                is_sequence,
                types: [None; 3],
                shortest: u64::MAX,
                longest: 0,
            });
        }
        self.next = (at + 1).min(self.features.len());
        self.features.get_mut(at)
    }

    fn note(&mut self, name: &[u8], is_sequence: bool, kind: usize, length: u64, place: Place) {
        if let Some(usage) = self.usage(name, is_sequence) {
            usage.types[kind].get_or_insert((0, place)).0 += 1;
            (usage.shortest, usage.longest) = (usage.shortest.min(length), usage.longest.max(length));
        }
    }

    pub fn merge(&mut self, later: &Self) {
        self.examples += later.examples;
        self.sequences += later.sequences;
        for more in &later.features {
            let Some(usage) = self.usage(&more.name, more.is_sequence) else { continue };
            for (own, (records, first)) in
                usage.types.iter_mut().zip(more.types).filter_map(|(own, more)| Some((own, more?)))
            {
                own.get_or_insert((0, first)).0 += records;
            }
            (usage.shortest, usage.longest) = (usage.shortest.min(more.shortest), usage.longest.max(more.longest));
        }
    }
}

impl Usage {
    pub fn name(&self) -> String {
        String::from_utf8_lossy(&self.name).chars().take(80).collect()
    }

    /// Each type that it has, with its count and first place, the commonest first.
    pub fn by_frequency(&self) -> Vec<(FeatureType, u64, Place)> {
        let mut types: Vec<_> =
            TYPES.into_iter().zip(self.types).filter_map(|(name, it)| Some((name, it?.0, it?.1))).collect();
        types.sort_by_key(|(_, count, first)| (std::cmp::Reverse(*count), first.file, first.record));
        types
    }

    /// Such as `ids int64[3..12]`.
    pub fn describe(&self, examples: u64) -> String {
        let types = self.by_frequency();
        let names: Vec<_> = types.iter().map(|(name, ..)| name.name().trim_end_matches("_list")).collect();
        let lengths = if self.shortest == self.longest {
            self.longest.to_string()
        } else {
            format!("{}..{}", self.shortest, self.longest)
        };
        let records: u64 = types.iter().map(|(_, count, _)| count).sum();
        let presence = if records < examples { format!(" in {records} of them") } else { String::new() };
        format!(
            "{} {}[{lengths}{}]{presence}",
            self.name(),
            names.join(" or "),
            if self.is_sequence { " steps" } else { "" }
        )
    }
}
