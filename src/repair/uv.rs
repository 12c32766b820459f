//! uv, which does all of the resolving and installing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::clock::Clock;
use super::scratch::Scratch;
use super::{indexes, process};
use crate::model::facts::normalise_name;
use crate::model::repair::Change;
use crate::python::requirement::Request;
use crate::python::{frameworks, version};
use crate::system::{Caller, child, search, small_text};

/// The first with `--exclude-newer-package`.
const OLDEST: &str = "0.8.4";
/// Pure Python is built in seconds, so a build that lasts longer is compiling.
const LONGEST_BUILD: Duration = Duration::from_secs(45);
/// What uv says when the trouble is the machine's, and no other versions would help.
const HOPELESS: &[(&str, &str)] = &[
    ("No space left on device", "the disk is full"),
    ("not enough space on the disk", "the disk is full"),
    ("Disk quota exceeded", "the disk is full"),
    ("error sending request", "the package index cannot be reached"),
    ("Network connectivity is disabled", "the package index cannot be reached"),
    ("network was disabled", "the package index cannot be reached"),
    ("lack of valid authentication credentials", "the package index refuses the login"),
];

pub struct Uv<'a> {
    pub program: PathBuf,
    /// With the index settings.
    pub caller: Caller,
    pub scratch: &'a Scratch,
    pub clock: &'a Clock,
}

/// Why uv did not do as it was asked.
#[derive(Debug)]
pub enum Refusal {
    /// This package could not be built from source, or not quickly.
    Unbuilt(String),
    Other(String),
}

/// What uv printed, if it succeeded.
pub type Answer<T = String> = Result<Result<T, Refusal>>;

/// The one that the wheel brought along, or else the one on `PATH`.
pub fn find(caller: &Caller) -> Result<PathBuf> {
    let ours = caller.mldoctor.clone().or_else(|| std::env::current_exe().and_then(std::fs::canonicalize).ok());
    let beside = ours.and_then(|ours| search::program_in(ours.parent()?, "uv"));
    let program = beside.or_else(|| caller.program("uv")).context(
        "`fix` needs uv, which is not on PATH. Get it with `python -m pip install uv` or `pipx install uv`. \
         `mldoctor run` and `mldoctor check` give their advice without it",
    )?;
    let answer = child::run(caller.command(&program).arg("--version"), Duration::from_secs(20));
    let answer = answer.with_context(|| program.display().to_string())?;
    let said = String::from_utf8_lossy(&answer.stdout);
    let found = said.split_whitespace().nth(1).with_context(|| format!("{} does not run", program.display()))?;
    ensure!(
        !version::is_older(found, OLDEST),
        "`fix` needs uv {OLDEST} or later, and {} is {found}",
        program.display()
    );
    Ok(program)
}

impl<'a> Uv<'a> {
    pub fn with_clock(&self, clock: &'a Clock) -> Self {
        Self { program: self.program.clone(), caller: self.caller.clone(), scratch: self.scratch, clock }
    }

    pub fn command(&self) -> Command {
        let mut command = self.caller.command(&self.program);
        command.args(["--color", "never", "--no-progress", "--no-python-downloads"]);
        command
    }

    /// Such as `uv pip install`, for the environment of `python`.
    pub fn pip(&self, verb: &str, python: &Path) -> Command {
        let mut command = self.installer(&["pip", verb]);
        command.arg("--python").arg(python);
        command
    }

    pub fn installer(&self, words: &[impl AsRef<str>]) -> Command {
        let (mut command, words) = (self.command(), words.iter().map(AsRef::as_ref));
        let asks_index = words.clone().take(2).any(|word| ["install", "compile", "add"].contains(&word));
        command
            .args(words)
            .args((asks_index && self.caller.variable(indexes::NO_INDEX).is_some()).then_some("--no-index"));
        command
    }

    /// An error means that no other request would fare better.
    pub fn run(&self, command: &mut Command) -> Answer {
        let output = self.scratch.path("uv.log");
        let read = || small_text::read(&output).unwrap_or_default();
        let mut building: Option<(String, Duration)> = None;
        let status = process::run(command, &output, self.clock, |now| {
            let since = |name: &String| building.as_ref().filter(|it| it.0 == *name).map_or(now, |it| it.1);
            building = being_built(&read()).map(|name| (name.clone(), since(&name)));
            building.as_ref().is_none_or(|(_, since)| now - *since < LONGEST_BUILD)
        })?;
        let said = read();
        if status.is_some_and(|status| status.success()) {
            return Ok(Ok(said));
        }
        let reason = reason(&said);
        if let Some((_, trouble)) = HOPELESS.iter().find(|(sign, _)| said.contains(sign)) {
            bail!("{trouble}. uv says: {reason}");
        }
        let failed = ["Failed to build `", "Failed to download and build `"].iter().find_map(|it| said.split_once(it));
        let unbuilt = failed.map(|(_, rest)| name_at(rest)).or(building.filter(|_| status.is_none()).map(|it| it.0));
        Ok(Err(unbuilt.map_or(Refusal::Other(reason), Refusal::Unbuilt)))
    }

    /// For what must succeed. `what` ends "uv could not".
    pub fn insist(&self, command: &mut Command, what: &str) -> Result<String> {
        self.run(command)?.or_else(|refusal| bail!("uv could not {what}: {refusal}"))
    }

    /// Makes an empty environment, and gives its interpreter.
    pub fn make_environment(&self, python: &Path, folder: &Path) -> Result<PathBuf> {
        let mut command = self.command();
        command.env_remove("UV_VENV_SEED").args(["venv", "--no-project", "--python"]).args([python, folder]);
        self.insist(&mut command, &format!("make an environment with {}", python.display()))?;
        Ok(interpreter_in(folder))
    }

    /// What `install`, a `uv pip install`, would change.
    pub fn foresee(&self, install: &mut Command) -> Answer<Vec<Change>> {
        Ok(self.run(install.arg("--dry-run"))?.map(|said| changes(&said)))
    }

    /// Each requirement of an installed package that does not hold.
    pub fn conflicts(&self, python: &Path) -> Result<BTreeSet<String>> {
        let _ = self.run(&mut self.pip("check", python))?;
        let said = small_text::read(self.scratch.path("uv.log")).unwrap_or_default();
        let lines = said.lines().filter(|line| line.starts_with("The package"));
        Ok(lines.filter_map(|line| line.split(", but").next()).map(str::to_owned).collect())
    }

    /// Hands `lines` over in a file after `flag`, as a command line may be too short for them.
    pub fn give<S: AsRef<str>>(
        &self,
        command: &mut Command,
        flag: &str,
        lines: impl IntoIterator<Item = S>,
    ) -> Result<()> {
        let text: String = lines.into_iter().map(|line| format!("{}\n", line.as_ref())).collect();
        command.arg(flag).arg(self.scratch.write(&format!("list{flag}.txt"), &text)?);
        Ok(())
    }
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Unbuilt(name) => {
                write!(out, "{name} has no wheel here, and its source was not built in time or at all")
            }
            Self::Other(reason) => out.write_str(reason),
        }
    }
}

/// Such as `cu118`, if one of `pins` is for a build of torch that only PyTorch's own index has.
pub fn torch_tag(pins: &[String]) -> Option<String> {
    let requests = pins.iter().filter_map(|pin| pin.parse::<Request>().ok());
    let tags = requests.filter(|it| frameworks::framework_of(&it.name) == Some("torch")).filter_map(|it| it.tag);
    tags.into_iter()
        .find(|tag| ["cpu", "cu", "rocm", "xpu"].contains(&tag.trim_end_matches(|c: char| !c.is_alphabetic())))
}

pub fn torch_backend(pins: &[String]) -> Option<String> {
    torch_tag(pins).map(|tag| format!("--torch-backend={tag}"))
}

pub fn scripts_in(environment: &Path) -> PathBuf {
    environment.join(if cfg!(windows) { "Scripts" } else { "bin" })
}

pub fn interpreter_in(environment: &Path) -> PathBuf {
    scripts_in(environment).join(if cfg!(windows) { "python.exe" } else { "python" })
}

fn name_at(text: &str) -> String {
    normalise_name(text.split(['=', ' ', '`']).next().unwrap_or_default())
}

fn being_built(said: &str) -> Option<String> {
    let mut started = said.lines().filter_map(|line| line.trim_start().strip_prefix("Building "));
    started.find(|it| !said.contains(&format!("Built {it}"))).map(name_at)
}

/// Its error on one line, without hints and a build's output.
fn reason(said: &str) -> String {
    let lines = said.lines().map(str::trim).skip_while(|line| !line.starts_with("error") && !line.starts_with('×'));
    let words: Vec<_> = lines.take_while(|line| !line.is_empty()).take(8).collect();
    crate::secrets::cut(words.join(" ").trim_start_matches("error: "), 400).to_owned()
}

/// From lines such as ` - httpx==0.28.1` and ` + httpx==0.27.2`.
fn changes(said: &str) -> Vec<Change> {
    let mut changes = BTreeMap::new();
    for line in said.lines() {
        let Some((sign, rest)) = line.split_at_checked(3).filter(|(sign, _)| [" - ", " + "].contains(sign)) else {
            continue;
        };
        let package = name_at(rest);
        let version = match rest.split_once(" @ ") {
            Some((_, address)) => Some(format!("@ {address}")),
            None => rest.split(' ').next().and_then(|pin| Some(pin.split_once("==")?.1.to_owned())),
        };
        let change = changes.entry(package.clone()).or_insert(Change { package, from: None, to: None });
        *(if sign == " - " { &mut change.from } else { &mut change.to }) = version;
    }
    changes.into_values().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_would_change() {
        let said =
            "Would install 2 packages\n - A_b==1.0 (from file:///x)\n + a-b==2.0\n + c @ git+file:///c@12\n - d==3\n";
        let pins: Vec<_> = changes(said).into_iter().map(|it| (it.pin(), it.from)).collect();
        let some = |text: &str| Some(text.to_owned());
        assert_eq!(pins, [(some("a-b==2.0"), some("1.0")), (some("c @ git+file:///c@12"), None), (None, some("3"))]);
    }

    #[test]
    fn knows_which_build_has_not_ended() {
        assert_eq!(being_built("   Building a==1\n   Building b_c==2\n      Built a==1\n").as_deref(), Some("b-c"));
        assert_eq!(being_built("   Building a==1\n      Built a==1\n"), None);
    }
}
