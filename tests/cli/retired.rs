//! Retired rules: their cases are still answered, and their ids still mean those cases and no others.

use std::collections::BTreeMap;
use std::fs;

use mldoctor::diagnose::examples::run_all;
use mldoctor::engine::explain::text_reader;
use mldoctor::rules::{Catalogue, Example, ExampleInput};

use crate::support::{Sandbox, repository};

#[test]
fn each_retired_id_names_the_finding_that_its_case_now_gets() {
    let catalogue = Catalogue::built_in().unwrap();
    let cases = fs::read_to_string(repository("fixtures/retired.toml")).unwrap();
    let cases: BTreeMap<String, Vec<String>> = toml::from_str(&cases).unwrap();
    let (mut ids, mut examples) = (Vec::new(), Vec::new());
    for rule in catalogue.rules() {
        for &old in &rule.aliases {
            let has_row = !catalogue.table("retired").unwrap().find(old).is_empty();
            assert!(has_row && cases.contains_key(old), "add {old} to tables/retired.tsv and fixtures/retired.toml");
            for log in &cases[old] {
                let (rule, input) = (rule.id.clone(), ExampleInput::Log(log.clone()));
                let (facts, says, file) = (String::new(), Vec::new(), old.to_owned());
                examples.push(Example { rule, fires: true, input, facts, says, file, line: 0 });
                ids.push(old);
            }
        }
    }
    let outcome = run_all(&catalogue, &examples, || text_reader(&catalogue));
    assert!(outcome.failures.is_empty(), "{:#?}", outcome.failures);
    let missed: Vec<_> = ids.iter().zip(&outcome.findings).filter(|(id, it)| !catalogue.is_named_by(it, id)).collect();
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn ignoring_a_retired_id_does_not_silence_the_rest_of_its_successor() {
    let project = Sandbox::new();
    project.write("mldoctor.toml", "ignore = ['api.numpy-type-alias']");
    let rules = |log: &str| project.pipe(&["explain", "--no-host", "--format", "json"], log).rules();
    assert_eq!(rules("AttributeError: module 'numpy' has no attribute 'float'."), [""; 0]);
    assert_eq!(rules("ImportError: cannot import name 'triu' from 'scipy.linalg'"), ["import.name-removed"]);
}
