//! A project with a real environment, filled from a local index of made-up packages.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::support::{Outcome, Sandbox, repository};

/// Ends a test early where uv is not installed, unless this is CI.
macro_rules! lab {
    ($($argument:expr),*) => {
        match $crate::fix::lab::Lab::new($($argument),*) {
            Some(lab) => lab,
            None => return,
        }
    };
}
pub(crate) use lab;

pub struct Lab {
    pub sandbox: Sandbox,
    pub environment: PathBuf,
}

impl Lab {
    /// `requirements` are installed, and listed in `requirements.txt`.
    pub fn new(requirements: &[&str], script: &str) -> Option<Self> {
        if Command::new("uv").arg("--version").output().is_err() {
            assert!(std::env::var_os("MLDOCTOR_TEST_ALL").is_none(), "the tests of `fix` need uv on PATH");
            eprintln!("skipped: the tests of `fix` need uv on PATH");
            return None;
        }
        let sandbox = Sandbox::new();
        sandbox.write("project/train.py", script);
        sandbox.write("project/requirements.txt", requirements.join("\n"));
        fs::create_dir(sandbox.path().join("tmp")).unwrap();
        let lab = Self { environment: sandbox.path().join("project/.venv"), sandbox };
        lab.tool(&["uv", "venv", "-q", "--no-project", ".venv"]);
        lab.make_index(&[]);
        if !requirements.is_empty() {
            lab.tool(&[&["uv", "pip", "install", "-q"], requirements].concat());
        }
        Some(lab)
    }

    pub fn make_index(&self, options: &[&str]) {
        let (script, index) = (repository("fixtures/repair/make_index.py"), self.path("../index"));
        let _ = fs::remove_dir_all(&index);
        self.tool(&[&["python", script.to_str().unwrap(), index.to_str().unwrap()], options].concat());
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.sandbox.path().join("project").join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        self.sandbox.write(&format!("project/{name}"), text);
    }

    pub fn program(&self, name: &str) -> PathBuf {
        self.environment.join(if cfg!(windows) { format!("Scripts/{name}.exe") } else { format!("bin/{name}") })
    }

    /// With the environment activated, and no settings but the index.
    pub fn prepare<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        let is_setting = |name: &String| name.starts_with("UV_") || name.starts_with("PIP_");
        std::env::vars().map(|(name, _)| name).filter(is_setting).for_each(|name| _ = command.env_remove(name));
        let (root, path) = (self.sandbox.path(), std::env::var_os("PATH").unwrap());
        let folders =
            [self.program("python").parent().unwrap().to_owned()].into_iter().chain(std::env::split_paths(&path));
        command.current_dir(self.path("")).env("PATH", std::env::join_paths(folders).unwrap());
        command
            .env("VIRTUAL_ENV", &self.environment)
            .env("TMPDIR", root.join("tmp"))
            .env("PYTHONDONTWRITEBYTECODE", "1");
        command.env("UV_CACHE_DIR", root.join("cache")).env("UV_LINK_MODE", "copy").env("UV_PYTHON_DOWNLOADS", "never");
        command.env("UV_DEFAULT_INDEX", self.index()).env("UV_HTTP_RETRIES", "0")
    }

    pub fn index(&self) -> String {
        url::Url::from_file_path(self.sandbox.path().join("index")).unwrap().into()
    }

    pub fn attempt(&self, words: &[&str]) -> Outcome {
        let program = if words[0] == "python" { self.program("python") } else { words[0].into() };
        Outcome::of(self.prepare(&mut Command::new(program)).args(&words[1..]), b"")
    }

    pub fn tool(&self, words: &[&str]) -> String {
        let outcome = self.attempt(words);
        assert_eq!(outcome.code, 0, "{outcome:#?}");
        outcome.stdout
    }

    pub fn command(&self, words: &[&str]) -> Command {
        let mut command = self.sandbox.command(&[&["fix", "--format", "json"], words].concat());
        self.prepare(&mut command);
        command
    }

    /// It also checks that no trial is left.
    pub fn fix(&self, words: &[&str]) -> Outcome {
        let outcome = Outcome::of(&mut self.command(words), b"");
        self.assert_tidy();
        outcome
    }

    pub fn assert_tidy(&self) {
        let names =
            fs::read_dir(self.path("../tmp")).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        assert_eq!(Vec::from_iter(names.filter(|name| !name.starts_with("uv-"))), [""; 0]);
    }

    /// Every file of the environment, with its content.
    pub fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        files_in(&self.environment)
    }
}

pub fn files_in(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries =
        ignore::WalkBuilder::new(folder).standard_filters(false).build().map(|entry| entry.unwrap().into_path());
    let files = entries.filter(|path| path.is_file() && !path.is_symlink() && !path.ends_with(".lock"));
    files.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

/// Such as `corelib 2.1 1.2`, with `-` for a version that there is not.
pub fn changes(outcome: &Outcome) -> Vec<String> {
    let word = |value: &Value| value.as_str().unwrap_or("-").to_owned();
    let changes = outcome.json()["repair"]["changes"].as_array().unwrap().clone();
    changes.iter().map(|change| ["package", "from", "to"].map(|key| word(&change[key])).join(" ")).collect()
}

pub fn repair(outcome: &Outcome, field: &str) -> String {
    let value = &outcome.json()["repair"][field];
    value.as_str().map_or(value.to_string(), str::to_owned)
}
