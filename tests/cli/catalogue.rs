//! The built-in catalogue: its advice, its layout and its proofs.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use mldoctor::rules::Catalogue;

use crate::support::{Sandbox, assert_generated, repository};

/// The files under a folder of the repository, by their paths from the repository's root.
fn files_under(folder: &str) -> BTreeSet<String> {
    let entries = fs::read_dir(repository(folder)).into_iter().flatten().map(Result::unwrap);
    let paths = entries.map(|entry| format!("{folder}/{}", entry.file_name().display()));
    paths.flat_map(|path| if repository(&path).is_dir() { files_under(&path) } else { [path].into() }).collect()
}

/// Checks that `folder` holds just these pages. With `UPDATE_DOCS=1` it is made to.
fn assert_generated_folder(folder: &str, pages: &BTreeMap<String, String>) {
    let is_updating = std::env::var_os("UPDATE_DOCS").is_some();
    for stale in files_under(folder).iter().filter(|path| !pages.contains_key(*path)) {
        assert!(is_updating, "{stale} is left over; run `UPDATE_DOCS=1 cargo test`");
        fs::remove_file(repository(stale)).unwrap();
    }
    for (path, page) in pages {
        if is_updating {
            fs::create_dir_all(repository(path).parent().unwrap()).unwrap();
        }
        assert_generated(path, page);
    }
}

#[test]
fn every_example_passes_and_gets_the_advice_on_record() {
    let outcome = Sandbox::new().run(&["rules", "test", "--advice"]);
    let (advice, verdict) = outcome.stdout.rsplit_once("\n\n").unwrap_or_default();
    assert_eq!(outcome.code, 0, "{verdict}{}", outcome.stderr);
    let pages = format!("\n\n{advice}");
    let pages = pages.split("\n\n# rules/").skip(1).map(|page| {
        let (file, _) = page.split_once(".toml\n").unwrap();
        (format!("tests/advice/{file}.txt"), format!("# rules/{page}\n"))
    });
    assert_generated_folder("tests/advice", &pages.collect());
}

/// `hub.gated` is in `rules/FOLDER/hub.toml`, or in a file of `rules/FOLDER/hub/`.
#[test]
fn each_prefix_has_one_place_that_is_named_after_it() {
    let (catalogue, mut places) = (Catalogue::built_in().unwrap(), BTreeMap::new());
    for rule in catalogue.rules() {
        let (prefix, _) = rule.id.split_once('.').unwrap();
        let place: Vec<_> = rule.file.split('/').take(3).collect();
        let name = place.get(2).map(|name| name.trim_end_matches(".toml"));
        assert_eq!(name, Some(prefix), "{} is in {}, and not in a file or folder named `{prefix}`", rule.id, rule.file);
        assert_eq!(*places.entry(prefix).or_insert_with(|| place.clone()), place, "`{prefix}` is in two places");
    }
    assert!(!places.contains_key("local"), "ids that begin with `local.` are left to teams");
}

#[test]
fn rules_have_sources_and_proven_ones_a_proof() {
    let (catalogue, mut proven) = (Catalogue::built_in().unwrap(), BTreeSet::new());
    for rule in catalogue.rules() {
        assert!(!rule.sources.is_empty(), "{} has no source", rule.id);
        proven.extend(rule.proven.then(|| format!("proofs/{}/{}/proof.toml", rule.folder().unwrap(), rule.id)));
    }
    let proofs = files_under("proofs").into_iter().filter(|path| path.ends_with("/proof.toml")).collect();
    let unmatched: Vec<_> = proven.symmetric_difference(&proofs).collect();
    assert!(unmatched.is_empty(), "`proven` and proofs/ disagree on {unmatched:?}");
}
