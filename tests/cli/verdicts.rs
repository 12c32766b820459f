//! mldoctor agrees with the program that will read a file.
//!
//! `fixtures/verdicts/` records what those programs said. `differential/run.py` asks them again,
//! and its README gives the format.

use std::collections::BTreeMap;
use std::fs;

use rayon::prelude::*;
use serde::Deserialize;

use crate::support::{Sandbox, repository};

#[derive(Deserialize)]
struct Suite {
    #[serde(default)]
    files: BTreeMap<String, Content>,
    case: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    name: String,
    check: String,
    /// The rule that must raise the error. Without one, there must be no error.
    refused: Option<String>,
    #[serde(default)]
    says: Vec<String>,
    python: Option<String>,
    #[serde(default)]
    files: BTreeMap<String, Content>,
    /// Settings for the real program.
    #[serde(default, rename = "with")]
    _with: toml::Table,
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields)]
enum Content {
    Text(String),
    Bytes { latin1: String },
    Utf16 { utf16: String },
    Copy { copy: String },
    Link { link: String },
    Absent(bool),
}

impl Content {
    fn write(&self, sandbox: &Sandbox, name: &str) {
        let folder = sandbox.path().display().to_string().replace('\\', "/");
        let bytes: Vec<u8> = match self {
            Self::Text(text) => text.replace("{folder}", &folder).into(),
            Self::Bytes { latin1 } => latin1.chars().map(|letter| u8::try_from(letter).unwrap()).collect(),
            Self::Utf16 { utf16 } => format!("\u{feff}{utf16}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Self::Copy { copy } => fs::read(repository("fixtures/verdicts").join(copy)).unwrap(),
            Self::Absent(is_there) => return assert!(!is_there, "{name} may be false, but not true"),
            Self::Link { link } => {
                let path = sandbox.path().join(name);
                fs::create_dir_all(path.parent().unwrap()).unwrap();
                return std::os::unix::fs::symlink(link, path).unwrap();
            }
        };
        sandbox.write(name, bytes);
    }
}

/// What is wrong with mldoctor's verdict, if anything.
fn disagreement(suite: &Suite, case: &Case) -> Option<String> {
    let sandbox = Sandbox::new();
    let files: BTreeMap<_, _> = suite.files.iter().chain(&case.files).collect();
    files.iter().for_each(|(name, content)| content.write(&sandbox, name));
    let mut args = vec!["check", "--format", "json", &case.check];
    match &case.python {
        Some(version) => {
            let saved = fs::read_to_string(repository("fixtures/reports/workstation.json")).unwrap();
            let mut saved: serde_json::Value = serde_json::from_str(&saved).unwrap();
            saved["facts"]["python"]["version"]["value"] = format!("{version}.0").into();
            sandbox.write(".host.json", saved.to_string());
            args.extend(["--host", ".host.json"]);
        }
        None => args.push("--no-host"),
    }
    let outcome = sandbox.run(&args);
    let findings = outcome.json()["findings"].to_string();
    let agrees = match &case.refused {
        Some(rule) => outcome.code == 1 && outcome.rules()[0] == *rule,
        None => outcome.code == 0,
    };
    let is_right = agrees && case.says.iter().all(|words| findings.contains(words));
    (!is_right).then(|| format!("{}: exit {}, {findings} {}", case.name, outcome.code, outcome.stderr))
}

#[test]
fn each_recorded_verdict_is_mldoctor_s_too() {
    let paths = fs::read_dir(repository("fixtures/verdicts")).unwrap().map(|entry| entry.unwrap().path());
    let mut wrong = Vec::new();
    for path in paths.filter(|path| path.extension().is_some_and(|it| it == "toml")) {
        let suite: Suite = toml::from_str(&fs::read_to_string(&path).unwrap()).unwrap();
        let found = suite.case.par_iter().filter_map(|case| disagreement(&suite, case));
        wrong.par_extend(found.map(|what| format!("{}: {what}", path.file_name().unwrap().display())));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}
