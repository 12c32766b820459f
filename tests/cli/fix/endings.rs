use std::net::TcpListener;

use super::TRAIN;
use super::lab::{changes, lab, repair};
use crate::support::{Outcome, Sandbox};

const ENDLESS: &str = "import oldapp, os, time\nopen('pid', 'w').write(str(os.getpid()))\ntime.sleep(600)\n";

#[test]
fn a_command_that_does_not_end_is_stopped_and_the_proof_says_so() {
    let lab = lab!(&["oldapp==1.0"], ENDLESS);
    lab.write("requirements.txt", "oldapp\ncorelib==1.1\n");
    let outcome = lab.fix(TRAIN);
    assert_eq!(changes(&outcome), ["corelib 2.1 1.1"]);
    assert!(repair(&outcome, "proof").contains("without failing, and was stopped"), "{outcome:#?}");
}

#[test]
fn nothing_is_proven_when_the_budget_ends_first() {
    let outcome = lab!(&["oldapp==1.0"], ENDLESS).fix(&[&["--budget", "8s"], TRAIN].concat());
    assert!(outcome.code == 1 && repair(&outcome, "summary").contains("--budget"), "{outcome:#?}");
    assert_eq!(repair(&outcome, "proven"), "false");
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_the_trial_and_leaves_nothing() {
    use std::os::unix::process::ExitStatusExt;

    let lab = lab!(&["oldapp==1.0"], ENDLESS);
    let mut running = lab.command(TRAIN).stderr(std::process::Stdio::null()).spawn().unwrap();
    let trial = loop {
        match std::fs::read_to_string(lab.path("pid")) {
            Ok(pid) if !pid.is_empty() => break pid,
            _ => assert!(running.try_wait().unwrap().is_none()),
        }
        std::thread::sleep(std::time::Duration::from_millis(20));
    };
    lab.tool(&["sh", "-c", &format!("kill -TERM {}", running.id())]);
    assert_eq!(running.wait().unwrap().signal(), Some(15));
    lab.assert_tidy();
    assert_ne!(lab.attempt(&["sh", "-c", &format!("kill -0 {trial}")]).code, 0);
}

#[test]
fn an_index_that_does_not_answer_is_named_as_the_cause() {
    let lab = lab!(&["oldapp==1.0"], "import oldapp\n");
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://me:hunter2hunter2@{}/simple", listener.local_addr().unwrap());
    std::thread::spawn(move || listener.incoming().for_each(drop));
    let outcome = Outcome::of(lab.command(TRAIN).env("UV_DEFAULT_INDEX", address).env("NO_PROXY", "127.0.0.1"), b"");
    assert!(outcome.code == 2 && repair(&outcome, "summary").contains("index cannot be reached"), "{outcome:#?}");
    assert!(outcome.rules().len() == 1 && !(outcome.stdout + &outcome.stderr).contains("hunter2"));
    lab.assert_tidy();
}

#[cfg(unix)]
#[test]
fn a_command_that_would_bypass_the_trial_is_refused() {
    let lab = lab!(&["oldapp==1.0"], "import oldapp\n");
    lab.write("job.sh", ".venv/bin/python train.py\n");
    for (command, said) in
        [(["sh", "job.sh"], "a Python of its own choosing"), (["pixi", "run"], "pixi run mldoctor fix")]
    {
        let outcome = lab.fix(&[&["--"], &command[..]].concat());
        assert!(outcome.code == 2 && (outcome.stdout.contains(said) || outcome.stderr.contains(said)), "{outcome:#?}");
    }
}

#[test]
fn bad_arguments_and_a_missing_uv_are_explained() {
    let sandbox = Sandbox::new();
    for (words, said) in [
        (&["fix", "python", "train.py"][..], "goes after `--`"),
        (&["fix", "--budget", "soon"], "such as 90s"),
        (&["fix", "--as-of", "2023-13"], "such as 2023-06-01"),
        (&["fix", "--no-host"], "works on this machine"),
        (&["fix"], "pip install uv"),
    ] {
        let outcome = Outcome::of(sandbox.command(words).env("PATH", ""), b"");
        assert!(outcome.code == 2 && outcome.stderr.contains(said), "{outcome:#?}");
    }
}

#[test]
fn a_command_that_trips_over_its_last_run_is_told_so() {
    let outcome = lab!(&["player==1.0"], "import os, player\nos.mkdir('out')\nplayer.play()\n").fix(TRAIN);
    assert!(outcome.code == 2 && repair(&outcome, "summary").contains("cannot be run twice"), "{outcome:#?}");
}

#[test]
fn having_tried_nothing_is_no_pass() {
    let outcome = lab!(&["oldapp==1.0"], "import oldapp\n").fix(&[]);
    assert!(outcome.code == 2 && outcome.stderr.contains("mldoctor fix ."), "{outcome:#?}");
}

#[test]
fn the_formats_for_ci_hold_the_command() {
    let lab = lab!(&["oldapp==1.0"], "import oldapp\n");
    lab.write("requirements.txt", "oldapp\ncorelib==1.1\n");
    for format in ["github", "junit"] {
        let outcome =
            Outcome::of(lab.prepare(&mut lab.sandbox.command(&[&["fix", "--format", format], TRAIN].concat())), b"");
        assert!(outcome.stdout.contains("uv pip install corelib==1.1"), "{outcome:#?}");
    }
}
