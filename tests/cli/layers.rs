//! Imports point one way, as `docs/architecture.md` says.

use std::fs;

use crate::support::repository;

/// A part may use only those after it.
const LAYERS: &[&str] = &[
    "cli", "engine", "report", "watch", "plan", "diff", "diagnose", "rules", "resolve", "read", "python", "system",
    "secrets", "model",
];

#[test]
fn each_part_uses_only_those_below_it() {
    let path = regex::Regex::new(r"\bcrate::(?:(\w+)|\{([^;]*);)").unwrap();
    for (level, layer) in LAYERS.iter().enumerate() {
        for entry in ignore::Walk::new(repository("src").join(layer)).map(Result::unwrap) {
            let source = fs::read_to_string(entry.path()).unwrap_or_default();
            for found in path.captures_iter(&source) {
                let mut named = found.extract::<1>().1[0].split(['{', '}', ',', ':']).map(str::trim);
                let above = named.find(|name| LAYERS[..level].contains(name));
                assert_eq!(above, None, "{} reaches up", entry.path().display());
            }
        }
    }
}
