use std::fs;

use super::TRAIN;
use super::lab::{changes, lab, repair};
use crate::support::Outcome;

#[test]
fn the_smallest_change_is_proven_and_printed_and_nothing_is_changed() {
    let lab = lab!(&["oldapp==1.0"], "import oldapp\n");
    let before = lab.files();
    let outcome = lab.fix(TRAIN);
    assert_eq!((outcome.code, changes(&outcome)), (1, vec!["corelib 2.1 1.2".to_owned()]), "{outcome:#?}");
    assert_eq!([repair(&outcome, "proven"), repair(&outcome, "applied")], ["true", "false"]);
    assert!(outcome.stderr.lines().next().unwrap().contains("it is run again"));
    assert!(lab.files() == before);
    lab.tool(&repair(&outcome, "command").split(' ').collect::<Vec<_>>());
    lab.tool(&["python", "train.py"]);
}

#[test]
fn a_failure_further_on_is_mended_too() {
    let lab = lab!(&["oldapp==1.0", "player==1.0"], "import oldapp, player\nplayer.play()\n");
    assert_eq!(changes(&lab.fix(TRAIN)), ["codec 2.0 1.0", "corelib 2.1 1.2"]);
}

#[test]
fn a_dependant_moves_along_and_one_that_came_only_with_the_old_version_goes() {
    let lab = lab!(&["oldapp==1.0", "neighbour", "chain"], "import oldapp\nfrom chain import old\n");
    assert_eq!(
        changes(&lab.fix(TRAIN)),
        ["chain 2.0 1.0", "chainplugin 1.0 -", "corelib 2.1 1.2", "neighbour 2.0 1.0"]
    );
}

#[test]
fn the_framework_does_not_move_for_another_package_s_sake() {
    let lab = lab!(&["oldapp==1.0", "torch"], "import oldapp\n");
    let outcome = lab.fix(TRAIN);
    // The way out is an environment of its own.
    assert!(
        changes(&outcome).contains(&"torch - 1.0".to_owned()) && repair(&outcome, "python").contains(".venv-2020"),
        "{outcome:#?}"
    );
}

#[test]
fn a_pin_moves_last_and_least_and_the_user_is_told() {
    let lab = lab!(&["fragile==1.0"], "import fragile\n");
    let outcome = lab.fix(TRAIN);
    assert_eq!(changes(&outcome), ["fragile 1.0 1.1"]);
    assert!(repair(&outcome, "notes").contains("requirements.txt asks for fragile==1.0"));
}

#[test]
fn the_version_that_the_project_asks_for_is_tried_first() {
    let lab = lab!(&["oldapp==1.0"], "import oldapp\n");
    lab.write("requirements.txt", "oldapp\ncorelib==1.1\n");
    assert_eq!(changes(&lab.fix(TRAIN)), ["corelib 2.1 1.1"]);
}

#[test]
fn a_failure_that_versions_do_not_cause_gets_no_search() {
    for script in
        ["import corelib\nopen('data.csv')\n", "import corelib\n{}['label']\n", "raise SystemExit('no data')\n"]
    {
        let lab = lab!(&["corelib"], script);
        let outcome = lab.fix(TRAIN);
        assert_eq!(
            (outcome.code, repair(&outcome, "trials"), outcome.rules().len()),
            (1, "0".to_owned(), 1),
            "{outcome:#?}"
        );
    }
}

#[test]
fn getting_as_far_as_a_failure_of_another_kind_is_a_repair() {
    let lab = lab!(&["oldapp==1.0"], "import oldapp\nopen('data.csv')\n");
    let outcome = lab.fix(TRAIN);
    assert_eq!(
        (changes(&outcome), repair(&outcome, "proven")),
        (vec!["corelib 2.1 1.2".to_owned()], "true".to_owned())
    );
    assert!(outcome.json()["findings"][1].to_string().contains("data.csv"));
    assert!(!outcome.stdout.contains("mldoctor-trial"));
}

#[test]
fn a_failure_that_does_not_come_back_proves_nothing() {
    let script = "import corelib, os\nif not os.path.exists('ran'):\n    open('ran', 'w')\n    corelib.old()\n";
    let outcome = lab!(&["corelib"], script).fix(TRAIN);
    assert_eq!((changes(&outcome).len(), repair(&outcome, "proven")), (0, "false".to_owned()));
}

#[test]
fn a_failure_at_import_is_searched_without_running_the_rest() {
    let lab = lab!(&["oldapp==1.0"], "import oldapp\nopen('runs', 'a').write('x')\n");
    let trials: usize = repair(&lab.fix(TRAIN), "trials").parse().unwrap();
    let runs = fs::read(lab.path("runs")).unwrap().len();
    assert!(runs <= 2 && trials > runs + 1, "{runs} runs in {trials} trials");
}

#[test]
fn the_environment_s_own_programs_run_in_the_trial_by_name_or_by_path() {
    let lab = lab!(&["oldapp==1.0"], "import oldapp\n");
    let (script, python) = (lab.program("oldapp-run"), lab.program("python"));
    for command in [&["oldapp-run"][..], &[script.to_str().unwrap()], &[python.to_str().unwrap(), "train.py"]] {
        assert_eq!(changes(&lab.fix(&[&["--"], command].concat())), ["corelib 2.1 1.2"], "{command:?}");
    }
}

#[test]
fn what_a_trial_writes_into_its_packages_does_not_reach_the_original() {
    let lab = lab!(&["oldapp==1.0", "scribbler"], "import oldapp, scribbler\nscribbler.scribble()\n");
    let before = lab.files();
    assert_eq!(repair(&lab.fix(TRAIN), "proven"), "true");
    assert!(lab.files() == before);
}

#[test]
fn an_index_without_dates_is_searched_by_version_and_pip_s_setting_finds_it() {
    let lab = lab!(&["oldapp==1.0"], "import oldapp\n");
    lab.make_index(&["undated"]);
    lab.write("pip.cfg", &format!("[global]\nindex-url = {}\n", lab.index()));
    let mut command = lab.command(TRAIN);
    command.env_remove("UV_DEFAULT_INDEX").env("PIP_CONFIG_FILE", "pip.cfg").env("XDG_CONFIG_HOME", lab.path(""));
    assert_eq!(changes(&Outcome::of(&mut command, b"")), ["corelib 2.1 1.2"]);
}

#[test]
fn run_points_to_fix_only_where_versions_are_in_question() {
    let lab = lab!(&["oldapp==1.0"], "import oldapp\n");
    let advice =
        || Outcome::of(lab.prepare(&mut lab.sandbox.command(&["run", "--", "python", "train.py"])), b"").stderr;
    assert!(advice().contains("mldoctor fix -- python train.py"));
    lab.write("train.py", "open('data.csv')\n");
    assert!(!advice().contains("mldoctor fix"));
}

#[test]
fn an_ending_without_a_traceback_is_past_a_failed_import() {
    let script = "import oldapp, argparse\nparser = argparse.ArgumentParser()\nparser.add_argument('data')\nparser.parse_args()\n";
    let outcome = lab!(&["oldapp==1.0"], script).fix(TRAIN);
    assert_eq!(
        (changes(&outcome), repair(&outcome, "proven")),
        (vec!["corelib 2.1 1.2".to_owned()], "true".to_owned())
    );
}
