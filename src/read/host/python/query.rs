//! Asks an interpreter about itself, without running anything that is installed for it.

use std::path::Path;
use std::time::Duration;

use super::pyenv;
use crate::system::Caller;
use crate::system::child::{self, Failure};

/// The records that `query.py` printed.
pub struct Reply(Vec<(String, String)>);

pub enum Silence {
    Hangs(String),
    Fails(String),
}

/// These would make the interpreter import the user's files, or wait, before our first line.
const WITHHELD: [&str; 5] = ["PYTHONPATH", "PYTHONWARNINGS", "PYTHONINSPECT", "PYTHON_PRESITE", "PYTHONIOENCODING"];

pub fn ask(interpreter: &Path, timeout: Duration, caller: &Caller) -> Result<Reply, Silence> {
    ask_about(Path::new(""), interpreter, timeout, caller)
}

/// Has `interpreter` answer as it would if it were started as `venv_python`, unless that is empty.
pub fn ask_about(venv_python: &Path, interpreter: &Path, timeout: Duration, caller: &Caller) -> Result<Reply, Silence> {
    let mut command = caller.command(interpreter);
    command.args(["-S", "-B", "-c", include_str!("query.py")]).arg(venv_python).env("PYTHONSAFEPATH", "1");
    if let Some(folder) = interpreter.parent().filter(|_| pyenv::would_run_a_projects_program(interpreter, caller)) {
        command.current_dir(folder);
    }
    // Version managers would otherwise download the Python that they lack.
    command.env("PYTHON_MANAGER_AUTOMATIC_INSTALL", "false").env("MISE_NOT_FOUND_AUTO_INSTALL", "false");
    for variable in WITHHELD {
        command.env_remove(variable);
    }
    let output = child::run(&mut command, timeout).map_err(|failure| match failure {
        Failure::Deadline { .. } => Silence::Hangs(failure.to_string()),
        Failure::Start(_) => Silence::Fails(failure.to_string()),
    })?;
    Reply::parse(&output.stdout).ok_or_else(|| {
        let ending = match output.status.success() {
            true => "did not answer as a Python does".to_owned(),
            false => child::describe(output.status),
        };
        let words = last_words(&output.stderr).or_else(|| last_words(&output.stdout));
        Silence::Fails(words.map_or(ending.clone(), |words| format!("{ending}: {words}")))
    })
}

fn last_words(printed: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(printed);
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let telling = ["Fatal Python error", "pyenv: ", "error while loading", "Library not loaded"];
    let line = lines.clone().find(|line| telling.iter().any(|words| line.contains(words))).or(lines.next_back())?;
    Some(crate::secrets::head(line, 300).to_owned())
}

impl Reply {
    pub fn of(records: Vec<(&str, String)>) -> Self {
        Self(records.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
    }

    /// A wrapper script may print before and after the reply.
    fn parse(printed: &[u8]) -> Option<Self> {
        let text = String::from_utf8_lossy(printed);
        let (records, _) = text.split_once("\0mldoctor\0")?.1.split_once("\0end\0")?;
        let pairs = records.split('\0').filter_map(|record| record.split_once('='));
        Some(Self(pairs.map(|(key, value)| (key.to_owned(), value.to_owned())).collect()))
    }

    /// Who or what gave the answer.
    pub fn origin(&self) -> &str {
        self.one("read").unwrap_or("the interpreter")
    }

    pub fn one(&self, key: &str) -> Option<&str> {
        self.0.iter().find(|(name, value)| name == key && !value.is_empty()).map(|(_, value)| value.as_str())
    }

    pub fn all(&self, key: &str) -> Vec<String> {
        self.0.iter().filter(|(name, _)| name == key).map(|(_, value)| value.clone()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_reply_among_a_wrappers_chatter_and_refuses_half_of_one() {
        let reply = Reply::parse(b"Loading module\n\0mldoctor\0path=/a=b\0path=/c\0end\0bye\n").unwrap();
        assert_eq!(reply.all("path"), ["/a=b", "/c"]);
        assert!(Reply::parse(b"\0mldoctor\0path=/a\0").is_none());
    }
}
