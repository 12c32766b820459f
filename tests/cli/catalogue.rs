//! The built-in catalogue: its advice, its layout and its proofs.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use mldoctor::report;
use mldoctor::rules::Catalogue;

use crate::support::{Sandbox, assert_generated, repository};

/// The folders of `rules/`, in the order of the reference.
const FOLDERS: [(&str, &str); 15] = [
    ("install", "pip, uv and conda; requirement files, Dockerfiles and plans"),
    ("imports", "modules and names that are missing, and packages that do not go together"),
    ("build", "compilers, CMake, Bazel and native extensions"),
    ("gpu", "drivers, CUDA, GPU memory and other accelerators"),
    ("torch", "PyTorch and Lightning"),
    ("distributed", "several GPUs or machines, their launchers, and Slurm"),
    ("huggingface", "transformers, the Hub and the libraries around them"),
    ("tensorflow", "TensorFlow and Keras"),
    ("jax", "JAX and Flax"),
    ("serving", "model servers and inference runtimes"),
    ("data", "arrays, tables, audio, scikit-learn and gradient boosting"),
    ("vision", "images, labels, detection and segmentation"),
    ("tools", "training front ends, experiment tracking, and libraries of other fields"),
    ("python", "Python's own errors, configuration, pickling and worker processes"),
    ("system", "files, downloads, containers, signals and the host's limits"),
];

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

#[test]
fn the_reference_is_current() {
    let catalogue = Catalogue::built_in().unwrap();
    let (all, proven) = (catalogue.rules().len(), catalogue.rules().iter().filter(|rule| rule.proven).count());
    let mut index = format!(
        "# Rule reference\n\n{all} rules, generated from `rules/`. `mldoctor rules show ID` prints a rule's advice and \
         sources. For the {proven} that are proven, `proofs/FOLDER/ID/` reproduces the failure and runs the fix.\n\n\
         | Folder | Covers | Rules | Ids begin with |\n|---|---|---|---|\n"
    );
    let (mut pages, mut listed) = (BTreeMap::new(), 0);
    for (folder, covers) in FOLDERS {
        let mut rules: Vec<_> = catalogue.rules().iter().filter(|rule| rule.folder() == Some(folder)).collect();
        rules.sort_by_key(|rule| &rule.id);
        let prefixes: BTreeSet<_> = rules.iter().filter_map(|rule| rule.id.split('.').next()).collect();
        let prefixes = prefixes.iter().map(|prefix| format!("`{prefix}`")).collect::<Vec<_>>().join(" ");
        index += &format!("| [{folder}](rules/{folder}.md) | {covers} | {} | {prefixes} |\n", rules.len());
        let page = format!(
            "# Rules: {folder}\n\nPart of [the rule reference](../rules.md), generated from `rules/{folder}/`: {covers}. \
             A rule is seen in a log (`explain`, `run`), directly (`check`, `plan`), or both.\n\n{}",
            report::rules::reference(&rules)
        );
        pages.insert(format!("docs/rules/{folder}.md"), page);
        listed += rules.len();
    }
    assert_eq!(listed, all, "a folder of rules/ is not in FOLDERS");
    assert_generated("docs/rules.md", &index);
    assert_generated_folder("docs/rules", &pages);
}

#[test]
fn the_changelog_names_each_retired_id_beside_its_successor() {
    let (catalogue, changelog) =
        (Catalogue::built_in().unwrap(), fs::read_to_string(repository("CHANGELOG.md")).unwrap());
    for rule in catalogue.rules() {
        for old in &rule.aliases {
            let names = [format!("`{old}`"), format!("`{}`", rule.id)];
            assert!(
                changelog.lines().any(|line| names.iter().all(|name| line.contains(name))),
                "no line has {names:?}"
            );
        }
    }
}
