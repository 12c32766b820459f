//! `check PATH` on scripts, notebooks, datasets and models.

mod cases;
mod code;
mod labels;
mod loaders;
mod models;
mod records;
mod skipped;

use crate::support::{Outcome, Sandbox};

/// Checks for Windows and no machine, as JSON.
fn check(sandbox: &Sandbox, paths: &[&str]) -> Outcome {
    sandbox.run(&[&["check", "--no-host", "--platform", "windows", "--format", "json"], paths].concat())
}

/// What a person sees.
fn text(sandbox: &Sandbox, paths: &[&str]) -> String {
    sandbox.run(&[&["check", "--no-host", "--platform", "windows"], paths].concat()).stdout
}

/// Each error and warning as `severity: rule file:line`.
fn alarms(outcome: &Outcome) -> Vec<String> {
    let findings = outcome.json()["findings"].as_array().cloned().unwrap();
    let describe = |finding: &serde_json::Value| {
        let place = &finding["location"];
        let [severity, rule, file] =
            [&finding["severity"], &finding["rule"], &place["file"]].map(|it| it.as_str().unwrap());
        format!(
            "{severity}: {rule} {file}{}",
            place["line"].as_u64().map(|line| format!(":{line}")).unwrap_or_default()
        )
    };
    findings.iter().filter(|finding| finding["severity"] != "info").map(describe).collect()
}

fn summary(outcome: &Outcome) -> String {
    outcome.json()["checked"][0]["summary"].as_str().unwrap().to_owned()
}

#[test]
fn a_path_of_an_unknown_kind_does_not_pass() {
    let sandbox = Sandbox::new();
    sandbox.write("notes/todo.txt", "buy a GPU\n");
    sandbox.write("data.yaml", "");
    sandbox.write("a.ipynb", "");
    for (path, says) in [
        ("notes/todo.txt", "is not a kind of file"),
        ("notes", "holds nothing"),
        ("gone.py", "there is no gone.py; check the path"),
        ("requirements.txt", "there is no requirements.txt"),
        ("data.yaml", "is empty"),
        ("a.ipynb", "not a notebook"),
    ] {
        let outcome = check(&sandbox, &[path]);
        assert_eq!((outcome.code, outcome.json()["verdict"].as_str()), (2, Some("unknown")), "{outcome:?}");
        assert!(outcome.stderr.contains(says), "{outcome:?}");
    }
}

fn saved_host(mut facts: serde_json::Value) -> String {
    facts["system"] =
        serde_json::json!({"os": {"value": "linux", "from": "test"}, "arch": {"value": "x86_64", "from": "test"}});
    serde_json::json!({"schema": 1, "version": "0.1.0", "command": "check", "verdict": "ok", "facts": facts})
        .to_string()
}

#[test]
fn files_that_only_look_like_data_or_models_raise_no_alarm() {
    let header = br#"{"w":{"dtype":"U8","shape":[1],"data_offsets":[0,1]}}"#;
    let weights = [&(header.len() as u64).to_le_bytes()[..], header, b"0"].concat();
    let sandbox = Sandbox::new();
    sandbox.write("train.py", "");
    sandbox.write("history.txt", "1 2.31 0.10 2.29 0.11\n");
    sandbox.write("history.png", "");
    sandbox.write("gan.yaml", "nc: 3\ntrain: faces\n");
    sandbox.write("faces/a.jpg", "");
    sandbox.write("train.tfrecord_index", "0 120\n120 118\n");
    sandbox.write("folds/fold-1-of-5.safetensors", &weights);
    sandbox.write("half/model.fp16.safetensors", &weights);
    sandbox.write("half/model.safetensors.index.json", r#"{"weight_map": {"w": "model-00001-of-00001.safetensors"}}"#);
    for (name, text) in [("a", "0 0.5 0.5 0.1 0.1\n"), ("b", "1 0.5 0.5 0.1 0.1\n"), ("train", "images/a.jpg\n")] {
        sandbox.write(&format!("labels/{name}.txt"), text);
    }
    let outcome = check(&sandbox, &["."]);
    assert_eq!((alarms(&outcome), outcome.code), (vec![], 0));
}
