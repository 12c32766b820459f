//! `check` on small environments that the tests build. Each verdict is compared with what Python really does.

#![cfg(unix)]

mod deep;
mod forward;
mod installs;
#[cfg(target_os = "linux")]
mod loader;
mod modules;
mod one_path;
mod paths;
mod projects;
mod records;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::support::{Outcome, Sandbox};

/// A venv in `env`, beside the user's `train.py`.
struct Project {
    sandbox: Sandbox,
    root: PathBuf,
    site: PathBuf,
    variables: Vec<(&'static str, String)>,
}

impl Project {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        let root = sandbox.path().canonicalize().unwrap();
        let made = Command::new("python3").args(["-m", "venv", "--without-pip", "env"]).current_dir(&root).status();
        assert!(made.unwrap().success());
        let site = fs::read_dir(root.join("env/lib")).unwrap().next().unwrap().unwrap().path().join("site-packages");
        // The commands are then uv's, whatever this machine has.
        sandbox.write("env/pyvenv.cfg", fs::read_to_string(root.join("env/pyvenv.cfg")).unwrap() + "uv = 0.9.0\n");
        Self { sandbox, root, site, variables: Vec::new() }
    }

    /// `release` is a name and a version.
    fn install(&self, release: &str, requirements: &[&str], files: &[(&str, &str)]) {
        let files: Vec<_> = files.iter().map(|(path, text)| (*path, text.as_bytes().to_vec())).collect();
        self.install_bytes(release, requirements, &files);
    }

    fn install_bytes(&self, release: &str, requirements: &[&str], files: &[(&str, Vec<u8>)]) {
        let (name, version) = release.split_once(' ').unwrap();
        let info = format!("{}-{version}.dist-info", name.replace('-', "_"));
        let requirements: String = requirements.iter().map(|it| format!("Requires-Dist: {it}\n")).collect();
        self.put(&format!("{info}/METADATA"), format!("Name: {name}\nVersion: {version}\n{requirements}"));
        self.put(&format!("{info}/INSTALLER"), "uv\n");
        let rows: String = files.iter().map(|(path, bytes)| format!("{path},sha256=,{}\n", bytes.len())).collect();
        self.put(&format!("{info}/RECORD"), rows);
        files.iter().for_each(|(path, bytes)| self.put(path, bytes));
    }

    fn put(&self, path: &str, content: impl AsRef<[u8]>) {
        self.sandbox.write(self.site.join(path).to_str().unwrap(), content);
    }

    fn check(&self, args: &[&str]) -> Outcome {
        self.mldoctor(&[&["check", "--python", "env"], args].concat(), b"")
    }

    fn mldoctor(&self, args: &[&str], input: &[u8]) -> Outcome {
        let mut command = self.sandbox.command(args);
        command.env("SHELL", "/bin/sh").env_remove("LD_LIBRARY_PATH").envs(self.variables.iter().cloned());
        Outcome::of(&mut command, input)
    }

    /// Each finding about imports, as `severity id`.
    fn findings(&self, args: &[&str]) -> Vec<String> {
        let report = self.check(&[&["--format", "json"], args].concat()).json();
        let findings = report["findings"].as_array().unwrap().iter();
        let named =
            findings.filter_map(|it| Some((it["severity"].as_str()?, it["rule"].as_str()?.strip_prefix("import.")?)));
        named.map(|(severity, id)| format!("{severity} {id}")).collect()
    }

    /// The findings on a script, having made sure that there is an error only if running it fails,
    /// and that `explain` says the same of its traceback.
    fn judge(&self, script: &str) -> Vec<String> {
        self.sandbox.write("train.py", script);
        let mut python = Command::new(self.root.join("env/bin/python"));
        python.args(["-B", "train.py"]).current_dir(&self.root).env_remove("PYTHONPATH").env_remove("LD_LIBRARY_PATH");
        let run = python.envs(self.variables.iter().cloned()).output().unwrap();
        let findings = self.findings(&["train.py"]);
        let foresees_failure = findings.iter().any(|finding| finding.starts_with("error"));
        assert_eq!(
            foresees_failure,
            !run.status.success(),
            "{findings:?}, and {}",
            String::from_utf8_lossy(&run.stderr)
        );
        if foresees_failure && String::from_utf8_lossy(&run.stderr).contains("Traceback") {
            one_path::assert_explained_as_foreseen(self, &run.stderr);
        }
        findings
    }

    /// What the user reads about `train.py`, from the first finding about imports to the next heading.
    fn report(&self) -> String {
        let text = self.check(&["train.py"]).stdout;
        let from = &text[text.find("error[import.").expect("no error")..];
        let lines =
            from.lines().enumerate().take_while(|(at, line)| *at == 0 || line.is_empty() || line.starts_with(' '));
        let root = format!("{}/", self.root.display());
        lines.map(|(_, line)| line.replace(&root, "") + "\n").collect()
    }

    fn first_command(&self) -> String {
        let report = self.check(&["--format", "json", "train.py"]).json();
        report["findings"][0]["fixes"][0]["command"].as_str().unwrap_or_default().to_owned()
    }
}

const QUIET: [&str; 0] = [];
