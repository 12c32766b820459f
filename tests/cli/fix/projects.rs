use std::fs;

use super::lab::{Lab, changes, lab, repair};

const NEVER_RUN: &str = "import oldapp\nimport helpers\nopen('ran', 'w')\n";

#[test]
fn a_folder_is_proven_by_its_imports_and_none_of_its_code_runs() {
    let lab = lab!(&["oldapp==1.0", "chain"], NEVER_RUN);
    lab.write("helpers.py", "from chain import old\nopen('ran', 'w')\n");
    for path in [".", "train.py"] {
        assert_eq!(changes(&lab.fix(&[path])), ["chain 2.0 1.0", "chainplugin 1.0 -", "corelib 2.1 1.2"]);
    }
    let outcome = lab.fix(&["--apply", "."]);
    assert!(outcome.code == 0 && !lab.path("ran").exists(), "{outcome:#?}");
}

#[test]
fn an_import_that_nothing_supplies_does_not_hold_up_the_rest_and_its_name_is_not_installed() {
    let lab = lab!(&["oldapp==1.0"], "import codec\nimport oldapp\n");
    let outcome = lab.fix(&["--apply", "."]);
    assert_eq!((outcome.code, changes(&outcome)), (1, vec!["corelib 2.1 1.2".to_owned()]), "{outcome:#?}");
    assert!(outcome.json()["findings"].to_string().contains("codec"));
}

fn fresh_clone() -> Option<Lab> {
    let lab = Lab::new(&[], "import oldapp\n")?;
    lab.write("requirements.txt", "oldapp\n");
    Some(lab)
}

#[test]
fn a_fresh_clone_gets_the_environment_of_its_last_commit_beside_the_old() {
    let Some(lab) = fresh_clone() else { return };
    lab.tool(&["git", "init", "-q"]);
    lab.tool(&["git", "add", "train.py"]);
    let author = ["git", "-c", "user.name=a", "-c", "user.email=a@example.org", "-c", "commit.gpgsign=false"];
    lab.tool(&[&author[..], &["commit", "-qm", "Start", "--date=2020-10-10T12:00"]].concat());
    let before = lab.files();
    let outcome = lab.fix(&["--apply", "."]);
    assert_eq!(
        (outcome.code, changes(&outcome).join(", ")),
        (0, "bystander - 1.0, corelib - 1.1, oldapp - 1.0".to_owned()),
        "{outcome:#?}"
    );
    assert!(repair(&outcome, "python").contains(".venv-2020-10") && lab.files() == before);
    lab.tool(&[&repair(&outcome, "python"), "train.py"]);
    assert!(fs::read_to_string(lab.path(".venv-2020-10/requirements.txt")).unwrap().contains("corelib==1.1\n"));
}

#[test]
fn a_date_can_be_given_and_one_that_is_too_late_is_mended_by_the_search() {
    let Some(lab) = fresh_clone() else { return };
    for (date, corelib) in [("2020-03", "corelib - 1.0"), ("2022-06-01", "corelib - 1.2")] {
        let outcome = lab.fix(&["--as-of", date, "."]);
        assert!(outcome.code == 1 && changes(&outcome).contains(&corelib.to_owned()), "{outcome:#?}");
    }
    assert_eq!(fs::read_dir(lab.path("")).unwrap().count(), 3);
}

#[cfg(unix)]
#[test]
fn the_printed_commands_build_the_same_environment() {
    let lab = lab!(&[], "import oldapp\n");
    lab.write("requirements.txt", "oldapp==1.0\n");
    let outcome = lab.fix(super::TRAIN);
    assert!(repair(&outcome, "notes").contains("its pin of oldapp"), "{outcome:#?}");
    lab.tool(&["sh", "-ec", &repair(&outcome, "command")]);
    lab.tool(&[&repair(&outcome, "python"), "train.py"]);
}
