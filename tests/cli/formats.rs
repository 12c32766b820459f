//! Each output format, fed with text that tries to be markup.

use serde_json::Value;

use crate::support::{Outcome, Sandbox, repository};

const RULE: &str = r#"schema = 1
[[rule]]
id = "local.bad-shard"
title = "cannot read {{ shard }}"
cause = "The shard {{ shard }} is damaged."
[[rule.trigger]]
on = "exception"
message = 'bad shard (?P<shard>.+)'
[[rule.fix]]
text = "Fetch it again:"
command = "fetch {{ shard }}"
"#;

fn explain(format: &str, file: &str, message: &str) -> Outcome {
    let sandbox = Sandbox::new();
    sandbox.write("team.toml", RULE);
    let log = format!(
        "Traceback (most recent call last):\n  File \"{file}\", line 12, in main\n    read(shard)\nValueError: {message}\n"
    );
    let outcome =
        sandbox.pipe(&["explain", "--no-host", "--no-builtin-rules", "--rules", "team.toml", "--format", format], log);
    assert_eq!(outcome.code, 1, "{outcome:#?}");
    outcome
}

#[test]
fn markup_in_a_log_stays_text() {
    let hostile = "bad shard <b>&```[x](y) @all $(reboot) 100% ##[error]";
    for format in ["text", "markdown", "github", "junit"] {
        let page = explain(format, "src/train.py", hostile).stdout;
        insta::assert_snapshot!(format, page.replace(env!("CARGO_PKG_VERSION"), "VERSION"));
    }
    assert!(!explain("junit", "train.py", hostile).stdout.contains("<b>"));
    assert!(explain("github", "./a,b.py", hostile).stdout.starts_with("::error file=a%2Cb.py,line=12,"));
    let json = explain("json", "train.py", "bad shard $(reboot)").json();
    assert_eq!(json["findings"][0]["fixes"][0]["command"], "fetch '$(reboot)'");
}

#[test]
fn no_format_shows_a_secret_or_a_control_code() {
    let token = format!("hf_{}", "aB3".repeat(11));
    for format in ["text", "json", "markdown", "github", "junit"] {
        let page = explain(format, "train.py", &format!("bad shard \x1b[2J\x07{token}")).stdout;
        assert!(page.contains("hf_") && !page.contains(&token), "{page}");
        assert!(!page.contains(['\x1b', '\x07']) && !page.contains("\\u00"), "{page}");
    }
}

#[test]
fn annotations_start_at_the_workspace_wherever_the_step_runs() {
    let sandbox = Sandbox::new();
    let script = sandbox.write("jobs/vision/train.py", "");
    for (written, annotated) in [
        ("train.py", "jobs/vision/train.py"),
        ("../shared/data.py", "jobs/shared/data.py"),
        ("jobs/vision/train.py", "jobs/vision/train.py"),
        (script.to_str().unwrap(), "jobs/vision/train.py"),
    ] {
        let log = format!("Traceback (most recent call last):\n  File \"{written}\", line 3, in f\nOddError: x\n");
        let mut command = sandbox.command(&["explain", "--no-host", "--format", "github"]);
        command.current_dir(script.parent().unwrap()).env("GITHUB_WORKSPACE", sandbox.path());
        let page = Outcome::of(&mut command, log.as_bytes()).stdout;
        assert!(page.starts_with(&format!("::error file={annotated},line=3,")), "{page}");
    }
}

#[test]
fn only_a_valid_address_is_a_link() {
    let sandbox = Sandbox::new();
    let sources = r#"sources = ["https://example.com/a", "https://example.com/b: notes.md", "httpx 0.28: _client.py"]"#;
    sandbox.write("team.toml", RULE.replace("[[rule.trigger]]", &format!("{sources}\n[[rule.trigger]]")));
    let args = ["explain", "--no-host", "--rules", "team.toml", "--format", "json"];
    let outcome = sandbox.pipe(&args, "ValueError: bad shard 7");
    assert_eq!(outcome.json()["findings"][0]["links"], serde_json::json!(["https://example.com/a"]));
    assert!(outcome.stderr.contains("notes.md` is no valid address") && !outcome.stderr.contains("httpx"));
}

#[test]
fn markdown_names_no_person_and_no_machine() {
    for file in ["/home/someone/train.py", "/mnt/nfs/home/someone/train.py", r"C:\Users\someone else\train.py"] {
        let page = explain("markdown", file, "bad shard on host gpu-node17 (10.1.2.3)").stdout;
        assert!(page.contains("train.py"), "{page}");
        for private in ["someone", "else", "gpu-node17", "10.1.2.3"] {
            assert!(!page.contains(private), "{private} in {page}");
        }
    }
}

#[test]
fn junit_fails_a_case_exactly_when_the_run_fails() {
    let lenient =
        Sandbox::new().pipe(&["explain", "--no-host", "--format", "junit", "--fail-on", "never"], "ValueError: odd");
    assert!(lenient.stdout.contains("failures=\"0\"") && !lenient.stdout.contains("<failure"), "{}", lenient.stdout);
    let unreadable = Sandbox::new().run(&[
        "explain",
        "--no-host",
        "--format",
        "junit",
        "a.log",
        repository("fixtures/demo/job.log").to_str().unwrap(),
    ]);
    assert_eq!(unreadable.code, 2);
    assert!(unreadable.stdout.contains("errors=\"1\""), "{}", unreadable.stdout);
}

/// Every property and every value of an enumeration, each as its path in the schema.
fn promises(schema: &Value, path: &str) -> Vec<String> {
    let Some(object) = schema.as_object() else { return Vec::new() };
    let values = object.get("enum").and_then(Value::as_array).into_iter().flatten().chain(object.get("const"));
    let mut found: Vec<_> = values.map(|value| format!("{path} = {value}")).collect();
    for (name, part) in ["properties", "$defs"].iter().filter_map(|key| object.get(*key)?.as_object()).flatten() {
        found.push(format!("{path}.{name}"));
        found.extend(promises(part, &format!("{path}.{name}")));
    }
    let branches = ["oneOf", "anyOf"].iter().filter_map(|key| object.get(*key)?.as_array()).flatten();
    found.extend(branches.flat_map(|branch| promises(branch, path)));
    found
}

#[test]
fn no_field_of_the_published_schema_is_removed() {
    let published = std::fs::read_to_string(repository("docs/report.schema.json")).unwrap();
    let current = Sandbox::new().run(&["generate", "schema"]);
    let kept = promises(&current.json(), "");
    let mut removed = promises(&serde_json::from_str(&published).unwrap(), "");
    assert!(removed.contains(&".Finding.evidence".to_owned()));
    removed.retain(|promise| !kept.contains(promise));
    assert!(removed.is_empty(), "saved reports and their readers rely on {removed:?}");
    crate::support::assert_generated("docs/report.schema.json", &current.stdout);
}
