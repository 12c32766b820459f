//! One fault gets one answer, whether `check` foresees it or `explain` and `run` are shown it.

use serde_json::Value;

use super::Project;
use crate::support::Sandbox;

/// The first finding's rule, and its commands.
fn advice(report: &Value) -> (String, Vec<String>) {
    let finding = &report["findings"][0];
    let commands = finding["fixes"].as_array().into_iter().flatten().filter(|fix| fix["kind"] != "verify");
    let commands = commands.filter_map(|fix| Some(fix["command"].as_str()?.to_owned()));
    (finding["rule"].as_str().unwrap_or_default().to_owned(), commands.collect())
}

pub fn assert_explained_as_foreseen(project: &Project, traceback: &[u8]) {
    let foreseen = advice(&project.check(&["--format", "json", "train.py"]).json());
    let explained = advice(&project.mldoctor(&["explain", "--python", "env", "--format", "json"], traceback).json());
    assert_eq!((&explained.0, explained.1.len()), (&foreseen.0, foreseen.1.len()));
    for (explained, foreseen) in explained.1.iter().zip(&foreseen.1) {
        // A traceback stops at the first missing module, and `check` goes on to the others.
        assert!(explained == foreseen || foreseen.starts_with(&format!("{explained} ")), "{explained}, {foreseen}");
    }
}

/// Asserts that `run` gives a script the advice that `check` does, and gives its first command.
fn command_for(project: &Project, script: &str, rule: &str) -> String {
    project.sandbox.write("train.py", script);
    let foreseen = advice(&project.check(&["--format", "json", "train.py"]).json());
    let run = project
        .mldoctor(&["run", "--format", "json", "--output", "run.json", "--", "env/bin/python", "-B", "train.py"], b"");
    assert_eq!(run.code, 1, "{}", run.stderr);
    let report = std::fs::read(project.root.join("run.json")).unwrap();
    assert_eq!(advice(&serde_json::from_slice(&report).unwrap()), foreseen, "{script}");
    assert_eq!(foreseen.0, rule);
    foreseen.1[0].clone()
}

#[test]
fn run_prints_the_command_that_check_does() {
    let project = Project::new();
    project.install("huggingface-hub 0.26.5", &[], &[("huggingface_hub/__init__.py", "")]);
    project.install("transformers 4.41.2", &[], &[("transformers/__init__.py", "")]);
    project.install("newer 1.0", &["huggingface-hub>=0.26", "transformers!=4.44.0"], &[]);
    let files = [
        ("painter/__init__.py", ""),
        ("painter/old.py", "from huggingface_hub import cached_download\n"),
        ("painter/new.py", "import transformers\ntransformers.EncoderDecoderCache\n"),
        ("painter/other.py", "from transformers import Unheard\n"),
        ("painter/video.py", "import cv2\n"),
    ];
    project.install("oil-painter 1.0", &["huggingface-hub>=0.20.2", "transformers>=4.42", "opencv-python<5"], &files);
    let cases = [
        ("import painter.old", "import.name-removed", "\"huggingface-hub>=0.20.2,<0.26\" \"newer<1.0\""),
        ("import painter.new", "import.name-added-later", "'transformers>=4.43,!=4.44.0,<5'"),
        ("import painter.other", "import.name-missing", "'transformers>=4.42,!=4.44.0'"),
        ("import painter.video", "import.not-installed", "\"opencv-python<5\""),
        ("from google.protobuf import text_format", "import.not-installed", " protobuf"),
    ];
    for (script, rule, ending) in cases {
        let command = command_for(&project, &format!("{script}\n"), rule);
        assert!(command.ends_with(ending), "{command}");
    }
}

#[test]
fn a_keyword_gets_the_versions_that_the_installed_packages_allow() {
    let project = Project::new();
    let encoder = "class OneHotEncoder:\n    def __init__(self): pass\n";
    project.install("scikit-learn 1.5.2", &[], &[("sklearn/__init__.py", encoder)]);
    let caller = "import sklearn\ndef fit():\n    sklearn.OneHotEncoder(sparse=False)\n";
    project.install("re-sampler 1.0", &["scikit-learn>=1.1"], &[("resample.py", caller)]);
    project.sandbox.write("train.py", "import resample\nresample.fit()\n");
    let run = project.mldoctor(&["run", "--", "env/bin/python", "-B", "train.py"], b"");
    assert!(run.stderr.contains("error[api.keyword-removed]"), "{}", run.stderr);
    assert!(
        run.stderr.contains("\"scikit-learn>=1.1,<1.4\"") && run.stderr.contains(" re-sampler\n"),
        "{}",
        run.stderr
    );
}

#[test]
fn a_log_that_names_other_versions_is_not_judged_by_the_files() {
    let project = Project::new();
    project.install("huggingface-hub 0.25.2", &[], &[("huggingface_hub/__init__.py", "")]);
    let log = "Successfully installed huggingface-hub-0.26.5\n\
               ImportError: cannot import name 'cached_download' from 'huggingface_hub'\n";
    let report = project.mldoctor(&["explain", "--python", "env", "--format", "json"], log.as_bytes()).json();
    assert!(report["findings"][0]["title"].as_str().unwrap().ends_with("huggingface-hub 0.26.5 no longer has"));
}

#[test]
fn a_teams_rule_sees_the_exception_and_its_frames() {
    let rule = r#"
        schema = 1
        [[rule]]
        id = "local.hub"
        title = "{% for frame in obs.stack %}{{ frame.owner }} {{ frame.distribution or '-' }} {{ frame.line }}; {% endfor %}"
        cause = "{{ obs.raised_in }}"
        [[rule.trigger]]
        on = "exception"
        message = "cannot import name 'cached_download'"
    "#;
    let log = "Traceback (most recent call last):\n  File \"/app/train.py\", line 3, in <module>\n  \
               File \"/env/lib/python3.11/site-packages/sklearn/io.py\", line 12, in <module>\n\
               ImportError: cannot import name 'cached_download' from 'huggingface_hub'\n";
    let sandbox = Sandbox::new();
    sandbox.write("team.toml", rule);
    sandbox.write("job.log", log);
    let report = sandbox.run(&["explain", "--rules", "team.toml", "--format", "json", "job.log"]).json();
    assert_eq!(report["findings"][0]["title"], "package scikit-learn 12; user - 3;");
    assert_eq!(report["findings"][0]["cause"], "sklearn");
}
