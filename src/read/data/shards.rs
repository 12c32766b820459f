//! Files that are numbered like `model-00002-of-00005.safetensors`.

use std::collections::{BTreeMap, BTreeSet};

/// The names that such a numbering promises and `names` lacks. It may count from 0 or from 1.
pub fn missing<'a>(names: impl Iterator<Item = &'a str>, first: u32) -> Vec<String> {
    let mut sets: BTreeMap<_, BTreeSet<u32>> = BTreeMap::new();
    for (pattern, number) in names.filter_map(split) {
        sets.entry(pattern).or_default().insert(number);
    }
    let absent = sets.into_iter().flat_map(|((prefix, width, total, suffix), present)| {
        let first = if present.contains(&0) {
            0
        } else if present.contains(&total) {
            1
        } else {
            first
        };
        let absent = (first..first + total).filter(move |number| !present.contains(number));
        absent.map(move |number| format!("{prefix}{number:0width$}{suffix}"))
    });
    absent.collect()
}

/// The text before the number, its width, the total, and the text after the number.
type Pattern<'a> = (&'a str, usize, u32, &'a str);

fn split(name: &str) -> Option<(Pattern<'_>, u32)> {
    let (before, after) = name.rsplit_once("-of-")?;
    let prefix = before.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let total: u16 = after.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()?;
    let number = &before[prefix.len()..];
    Some(((prefix, number.len(), total.into(), &name[before.len()..]), number.parse().ok()?))
}
