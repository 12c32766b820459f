//! Kinds of file, and bad ones.

use std::io::Write;
use std::process::Stdio;

use flate2::{Compression, write::GzEncoder};
use serde_json::json;

use super::{JSON, ROOT, assert_blames, explain, first_finding, steps, traceback};
use crate::support::Sandbox;

pub fn gzip(text: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_ref()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn powershell_wraps_and_decorates_what_it_redirects() {
    let record = "At line:1 char:1\n+ python train.py 2> log\n+ ~~~~~~\n    + CategoryInfo : NotSpecified\n    + FullyQualifiedErrorId : NativeCommandError\n \n";
    let message = format!("{ROOT}, {}", "and so on ".repeat(9).trim_end());
    let log = format!("python : {}", traceback().replace(ROOT, &message).replacen('\n', &format!("\n{record}"), 1));
    let rows = log.lines().flat_map(|line| line.as_bytes().chunks(79).map(String::from_utf8_lossy));
    let text = format!("\u{feff}{}\r\n", rows.collect::<Vec<_>>().join("\r\n"));
    let finding = assert_blames(&explain(text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()), &message);
    assert_eq!(finding["location"]["line"], 12);
}

#[test]
fn a_notebooks_lowest_real_error_decides() {
    let cell = |name: &str| json!({"outputs": [{"ename": name, "evalue": "x", "traceback": [format!("\u{1b}[0;31m{name}\u{1b}[0m: x")]}]});
    let sandbox = Sandbox::new();
    let cells =
        [json!({"source": "raise CodeError()"}), cell("OldError"), cell("ShardError"), cell("NameError"), cell("")];
    sandbox.write("a.ipynb", json!({"cells": cells}).to_string());
    let outcome = sandbox.run(&[JSON, &["a.ipynb"]].concat());
    assert_eq!(assert_blames(&outcome, "ShardError: x")["evidence"][0]["source"], "a.ipynb cell 3");
    assert_eq!(outcome.rules().len(), 1);
}

#[test]
fn a_cut_gzip_file_is_explained_as_far_as_it_goes() {
    assert_blames(&explain(gzip(traceback())), ROOT);
    let whole = gzip(traceback() + &steps(0..9000));
    let outcome = explain(&whole[..whole.len() / 2]);
    assert_eq!((outcome.code, &first_finding(&outcome)["title"]), (2, &ROOT.into()));
    assert!(outcome.stderr.contains("cut short"), "{}", outcome.stderr);
}

#[test]
fn bad_inputs_are_named_and_the_rest_is_explained() {
    let sandbox = Sandbox::new();
    sandbox.write("job.log", traceback());
    sandbox.write("model.pt", b"PK\x03\x04weights");
    sandbox.write("model.safetensors", b"\x10\0\0\0\0\0\0\0{\"a\":1}");
    sandbox.write("half.ipynb", "{\"cells\": [");
    sandbox.write("nothing/notes.md", "");
    for (path, why) in [
        ("absent.log", "there is no file absent.log"),
        ("model.pt", "model.pt is a checkpoint"),
        ("model.safetensors", "is a checkpoint"),
        ("half.ipynb", "not a whole notebook"),
        ("nothing", "holds no log"),
    ] {
        let outcome = sandbox.run(&[JSON, &[path, "job.log"]].concat());
        assert!(outcome.stderr.contains(why), "{}", outcome.stderr);
        assert_eq!((outcome.code, &first_finding(&outcome)["title"]), (2, &ROOT.into()));
    }
}

#[test]
fn empty_input_is_refused_unless_another_has_text() {
    let outcome = explain("");
    assert!(outcome.code == 2 && outcome.stderr.contains("stdin is empty"), "{outcome:?}");
    let sandbox = Sandbox::new();
    sandbox.write("job.out", "");
    sandbox.write("job.err", traceback());
    assert_blames(&sandbox.run(&[JSON, &["job.out", "job.err"]].concat()), ROOT);
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let sandbox = Sandbox::new();
    let mut child =
        sandbox.command(JSON).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    child.stdin.take().unwrap().write_all(steps(0..3).as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn carriage_returns_alone_end_lines_unless_they_redraw_a_bar() {
    let line = |log: String| assert_blames(&explain(log), ROOT)["evidence"][0]["line"].clone();
    for count in [3, 30_000] {
        assert_eq!(line((steps(0..count) + &traceback()).replace('\n', "\r")), count + 8);
    }
    assert_eq!(line("\r 45%|####| 45/100 [12:03<15:41, 1.52it/s]".repeat(9000) + &traceback()), 8);
}

#[test]
fn a_cell_has_failed_even_if_ipython_could_not_format_its_error() {
    let text =
        format!("Unexpected exception formatting exception. Falling back to standard exception\n{}", traceback());
    let cells = [json!({"outputs": [{"text": text}]}), json!({"outputs": [{"text": "3\n"}]})];
    assert_blames(&explain(json!({"cells": cells}).to_string()), ROOT);
}

#[test]
fn a_notebook_may_hold_the_numbers_that_only_python_writes() {
    let outputs =
        r#"[{"data": {"application/json": [NaN, -Infinity]}}, {"ename": "OddError", "evalue": "\"NaN\" loss"}]"#;
    assert_blames(&explain(format!(r#"{{"cells": [{{"outputs": {outputs}}}]}}"#)), "OddError: \"NaN\" loss");
}
