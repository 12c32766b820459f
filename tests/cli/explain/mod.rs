//! `explain`

mod dialects;
mod encodings;
mod inputs;
mod judgement;
mod why;
mod wrapping;

use std::fs;

use serde_json::Value;

use crate::support::{Outcome, Sandbox, repository};

const JSON: &[&str] = &["explain", "--no-host", "--format", "json"];

/// No rule knows this one, so what the tests see is the reader's own work.
const ROOT: &str = "ShardError: shard 7 holds fewer rows than its index promises";

fn traceback() -> String {
    format!(
        r#"Traceback (most recent call last):
  File "/srv/project/train.py", line 41, in <module>
    main()
  File "/srv/project/data.py", line 12, in read_shard
    rows = store.read(name)
  File "/srv/venv/lib/python3.12/site-packages/store/core.py", line 90, in read
    raise ShardError(problem)
{ROOT}
"#
    )
}

fn steps(range: std::ops::Range<u32>) -> String {
    range.map(|step| format!("step {step} loss 0.{}\n", 9000 - step % 5000)).collect()
}

fn prefixed(prefix: &str, text: &str) -> String {
    text.lines().map(|line| format!("{prefix}{line}\n")).collect()
}

fn fixture(name: &str) -> Vec<u8> {
    fs::read(repository(&format!("fixtures/logs/{name}.log"))).unwrap()
}

fn explain(log: impl AsRef<[u8]>) -> Outcome {
    Sandbox::new().pipe(JSON, log)
}

fn first_finding(outcome: &Outcome) -> Value {
    outcome.json()["findings"][0].clone()
}

/// Checks that the log failed and that `root` is in the decisive line, and gives the finding.
#[track_caller]
fn assert_blames(outcome: &Outcome, root: &str) -> Value {
    let finding = first_finding(outcome);
    assert!(finding["evidence"][0]["text"].as_str().is_some_and(|text| text.contains(root)), "{root}: {finding:#}");
    assert_eq!((outcome.code, &finding["severity"]), (1, &"error".into()), "{finding:#}");
    finding
}

#[track_caller]
fn assert_no_error(log: impl AsRef<[u8]>) {
    let outcome = explain(log);
    assert_eq!(outcome.code, 0, "{}", outcome.stdout);
}

#[test]
fn an_unknown_failure_is_located() {
    insta::assert_snapshot!(Sandbox::new().pipe(&["explain", "--no-host"], steps(0..3) + &traceback()).stdout);
}

#[test]
fn a_log_without_a_failure_is_not_called_well() {
    let outcome = Sandbox::new().pipe(&["explain", "--no-host"], steps(0..3));
    assert_eq!(outcome.code, 0);
    assert!(outcome.stdout.contains("2>&1"), "{}", outcome.stdout);
}

#[test]
fn facts_come_from_the_log() {
    let log = r"| NVIDIA-SMI 535.129.03    Driver Version: 535.129.03   CUDA Version: 12.2     |
|   0  NVIDIA GeForce RTX 3090      WDDM  | 00000000:01:00.0  On |                  N/A |
torch.__version__ = 2.1.0+cu121
I0131 12:00:00.000001 42 cuda_dnn.cc:454] Loaded cuDNN version 8902
KeyError                                  Traceback (most recent call last)
Cell In[7], line 2
----> 2 frame['label']

File C:\Miniconda3\envs\ml\lib\site-packages\pandas\core\frame.py:40, in DataFrame.get(self, key)

KeyError: 'label'
";
    let report = explain(log).json();
    let facts = &report["facts"];
    let values = [
        &facts["system"]["os"],
        &facts["run"]["notebook"],
        &facts["python"]["environment"],
        &facts["python"]["start_method"],
        &facts["cuda"]["driver"],
        &facts["cuda"]["driver_cuda"],
        &facts["cuda"]["cudnn"],
    ];
    let values: Value = values.iter().map(|fact| fact["value"].clone()).collect();
    assert_eq!(values, serde_json::json!(["windows", true, "conda", "spawn", "535.129.03", "12.2", "8.9.2"]));
    assert_eq!(facts["gpus"]["devices"]["value"][0]["name"], "NVIDIA GeForce RTX 3090");
    assert_eq!(facts["packages"]["torch"]["value"]["cuda"], "12.1");
    assert_eq!(report["findings"][0]["location"]["cell"], 7);
    assert_eq!(explain(traceback()).json()["facts"]["run"]["notebook"]["value"], false);
}

#[test]
fn this_machine_is_asked_only_about_its_own_logs() {
    let sandbox = Sandbox::new();
    let script = sandbox.write("train.py", "main()\n");
    let log = |source| {
        format!(
            "Traceback (most recent call last):\n  File \"{}\", line 1, in <module>\n    {source}\n{ROOT}\n",
            script.display()
        )
    };
    let knows_cpus =
        |log| sandbox.pipe(&["explain", "--format", "json"], log).json()["facts"]["system"]["cpus"].is_object();
    assert!(knows_cpus(log("main()")));
    assert!(!knows_cpus(log("other()")));
}

#[test]
fn secrets_and_control_codes_are_not_echoed() {
    let token = format!("hf_{}", "aB3".repeat(12));
    let log = traceback()
        .replace("read(name)", &format!("read(token=\"{token}\")"))
        .replace("shard 7", "\x1b]0;title\x07\x1b[2Jshard\x08 7");
    let outcome = Sandbox::new().pipe(&["explain", "--no-host"], log);
    assert!(outcome.stdout.contains(ROOT) && outcome.stdout.contains("store.read("), "{}", outcome.stdout);
    assert!(!outcome.stdout.contains(&token) && !outcome.stdout.contains(['\x1b', '\x07', '\x08']));
}
