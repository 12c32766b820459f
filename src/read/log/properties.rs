//! Seeded fuzzing of the whole reader. `PROPTEST_CASES` makes it longer.

use std::fs;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::reader::Reader;
use crate::system::table::Tables;

static SEEDS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let folder = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/logs")).unwrap();
    let mut seeds: Vec<_> = folder.map(|entry| fs::read(entry.unwrap().path()).unwrap()).collect();
    seeds.sort();
    seeds
});

/// Bits of the syntax that the parsers look for, and characters that slicing can split.
#[rustfmt::skip]
const TOKENS: &[&str] = &[
    "\n", "\r", "\0", " ", "é", "│", "❱ ", "\u{3000}", "\u{2003}", "İ", "\x1b[", "\x1b]", "[0m", "[", "]", "(", ")", ":", "\"", "\\n", "&#", "](http", "<br>",
    "> ", "[rank1]: ", "(x pid=1) ", "12:00:00", "2026-01-31T", "E0131 ", "ERROR", "Error: ", "KeyError", "99999999999999999999", "18446744073709551615",
    "Traceback (most recent call last):", "  File \"a.py\", line 1, in f", "File \"", "----> 1 ", "Cell In[1]", "E   ", "Killed", "[00:01<00:02, 1it/s]",
    "{\"log\":\"", "\"}", "exit code ", "python3", "/lib/", "-packages/", "Root Cause", "version: ", "$ ", "C:\\", "| ", "Detected at node defined at",
];

#[derive(Clone, Debug)]
enum Mutation {
    Insert(&'static str),
    Byte(u8),
    Delete(usize),
    Splice(Index, Index),
    Flatten,
}

fn mutated() -> impl Strategy<Value = Vec<u8>> {
    let mutation = prop_oneof![
        12 => select(TOKENS).prop_map(Mutation::Insert),
        2 => any::<u8>().prop_map(Mutation::Byte),
        3 => (1..200usize).prop_map(Mutation::Delete),
        2 => any::<(Index, Index)>().prop_map(|(seed, at)| Mutation::Splice(seed, at)),
        1 => Just(Mutation::Flatten),
    ];
    let mutations = prop::collection::vec((mutation, any::<Index>(), 0..3u8), 0..60);
    (any::<Index>(), mutations).prop_map(|(seed, mutations)| {
        let mut log = seed.get(&SEEDS).clone();
        let mut last = 0;
        for (mutation, place, snap) in mutations {
            // Most syntax is at the start of a line, or next to other syntax.
            let anywhere = place.index(log.len() + 1);
            let at = [anywhere, memchr::memrchr(b'\n', &log[..anywhere]).map_or(0, |end| end + 1), last.min(log.len())]
                [usize::from(snap)];
            let (removed, added): (_, Vec<u8>) = match mutation {
                Mutation::Insert(token) => (0, token.into()),
                Mutation::Byte(byte) => (1, vec![byte]),
                Mutation::Delete(count) => (count, Vec::new()),
                Mutation::Splice(seed, from) => {
                    (0, seed.get(&SEEDS).iter().skip(from.index(seed.get(&SEEDS).len())).take(400).copied().collect())
                }
                Mutation::Flatten => {
                    (400, log[at..].iter().take(400).map(|&byte| if byte == b'\n' { b' ' } else { byte }).collect())
                }
            };
            last = at + added.len();
            log.splice(at..log.len().min(at + removed), added);
        }
        log
    })
}

fn filler(bytes: usize) -> Vec<u8> {
    b"step 1 loss 0.5\n".iter().copied().cycle().take(bytes / 16 * 16).collect()
}

fn config(share: u32) -> ProptestConfig {
    let default = ProptestConfig::default();
    ProptestConfig { cases: default.cases / share, ..default }
}

#[test]
fn an_arrow_before_a_chain_has_a_line_number() {
    let log = Reader::new(&[], &Tables::built_in())
        .read("log", b"----> 1 x\nDuring handling of the above exception\nKeyError: 1\n");
    assert_eq!(log.observations.iter().map(|it| it.evidence[0].line).collect::<Vec<_>>(), [Some(3), Some(1)]);
}

proptest! {
    #![proptest_config(config(1))]

    #[test]
    fn any_bytes_give_evidence_within_the_log_and_free_of_control_codes(bytes in mutated()) {
        let log = Reader::new(&["out of range"], &Tables::built_in()).read("log", &bytes);
        for evidence in log.observations.iter().flat_map(|observation| &observation.evidence) {
            prop_assert!(evidence.line.is_some_and(|line| line >= 1) && evidence.count >= 1);
            prop_assert!(!evidence.text.contains(|c: char| c.is_control() && !matches!(c, '\n' | '\t')), "{:?}", evidence.text);
        }
    }
}

proptest! {
    #![proptest_config(config(16))]

    #[test]
    fn chunks_change_nothing(bytes in mutated(), sizes in prop::collection::vec(1..3000usize, 1..5), is_long: bool) {
        let bytes = [filler(if is_long { 260_000 } else { 0 }), bytes].concat();
        let mut reader = Reader::new(&[], &Tables::built_in());
        let whole = format!("{:?}", reader.read("log", &bytes));
        let (mut feed, mut rest) = (reader.start("log"), bytes.as_slice());
        for size in sizes.iter().cycle() {
            let Some(chunk) = rest.split_off(..rest.len().min(*size)).filter(|chunk| !chunk.is_empty()) else { break };
            feed.push(chunk);
        }
        prop_assert_eq!(format!("{:?}", feed.finish()), whole);
    }

    #[test]
    fn the_state_is_that_of_a_log_cut_there_and_asking_changes_nothing(bytes in mutated(), at: Index, is_long: bool) {
        let (start, rest) = bytes.split_at(at.index(bytes.len() + 1));
        let start = [&filler(if is_long { 262_000 } else { 0 }), start].concat();
        let mut reader = Reader::new(&[], &Tables::built_in());
        let cut = format!("{:?}", reader.read("log", &start));
        let whole = format!("{:?}", reader.read("log", &[&start, rest].concat()));
        let mut feed = reader.start("log");
        feed.push(&start);
        prop_assert_eq!(format!("{:?}", feed.so_far()), cut);
        feed.push(rest);
        prop_assert_eq!(format!("{:?}", feed.finish()), whole);
    }

    #[test]
    fn skipping_to_a_failure_across_a_block_finds_the_same(seed: Index, before in 256_000..263_000usize) {
        let failures = |before| {
            let log = Reader::new(&[], &Tables::built_in()).read("log", &[filler(before), seed.get(&SEEDS).clone()].concat());
            let is_fatal = |it: &&crate::model::Observation| it.moment.is_some_and(|at| at.force == crate::model::Force::Fatal);
            let line = |it: &crate::model::Observation| it.evidence[0].line.map(|line| line - before as u64 / 16);
            log.observations.iter().filter(is_fatal).map(|it| (it.headline.clone(), it.location.clone(), line(it))).collect::<Vec<_>>()
        };
        prop_assert_eq!(failures(before), failures(1600));
    }
}
