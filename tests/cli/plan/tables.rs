//! A team's own copies of the tables.

use std::fs;

use super::{Host, T4, commands};
use crate::support::{Outcome, Sandbox, repository};

/// Runs with one table, in which `from` has become `to`.
fn with_table(sandbox: &Sandbox, name: &str, (from, to): (&str, &str), command: &str) -> Outcome {
    let text = fs::read_to_string(repository("rules/tables").join(name)).unwrap();
    assert!(text.contains(from), "{name} lacks {from}");
    sandbox.write(&format!("team/tables/{name}"), text.replace(from, to));
    Host::nvidia("580.65.06", "13.0", &[T4]).run_in(sandbox, &format!("{command} --rules team --format json"))
}

#[test]
fn a_plan_and_a_check_follow_a_team_s_table() {
    let (sandbox, change) = (Sandbox::new(), ("==2.4.1\ttorchvision\t0.19.1", "==2.4.1\ttorchvision\t0.19.0"));
    let report = with_table(&sandbox, "companions.tsv", change, "plan install torch==2.4.1 torchvision").json();
    assert!(commands(&report["plan"]["steps"]).contains("torchvision==0.19.0"), "{report}");
    sandbox.write("requirements.txt", "torch==2.4.1\ntorchvision==0.19.1\n");
    assert_eq!(with_table(&sandbox, "companions.tsv", change, "check requirements.txt").rules(), ["pins.conflict"]);
}

#[test]
fn a_log_is_read_with_a_team_s_phrases() {
    let sandbox = Sandbox::new();
    sandbox.write("job.log", "starting\nwatchdog: the reactor has melted\n");
    let verdict = |phrase| {
        with_table(&sandbox, "log-phrases.tsv", ("what():", phrase), "explain job.log").json()["verdict"].take()
    };
    assert_eq!([verdict("what():"), verdict("has melted")], ["unknown", "error"]);
}

#[test]
fn a_broken_table_is_refused_with_what_is_wrong() {
    for (name, change, complaint) in [
        ("wheels.tsv", ("\t", " "), "its first column must be `package`"),
        ("builds.tsv", ("\tplatforms\t", "\tplatform\t"), "it has no column `platforms`"),
        ("companions.tsv", ("torch\t==1.7.0", "torch\t=1.7"), "row 1 has `=1.7` as its `versions`"),
        ("log-phrases.tsv", ("\"what():\"", "\"oom\""), "a phrase of 5 or more bytes"),
        ("log-aftermath.tsv", ("\ndeath\t", "\ndaeth\t"), "one of step-ended, death"),
    ] {
        let outcome = with_table(&Sandbox::new(), name, change, "plan install torch");
        assert!(
            outcome.code == 2 && outcome.stderr.contains(name) && outcome.stderr.contains(complaint),
            "{outcome:#?}"
        );
    }
}

#[test]
fn a_table_without_rows_fits_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("team/tables/builds.tsv", "framework\tversions\tplatforms\tbuild\n");
    assert_eq!(Host::new().run_in(&sandbox, "plan install torch --rules team").code, 1);
}
