//! The build tools. A plain `check` learns what it can from their files; `plan build` also runs them.

mod bazel;
mod host;
mod nvcc;

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::shown;
use crate::model::facts::Compilers;
use crate::model::{Fact, Facts};
use crate::system::{Caller, child, search};

#[derive(Clone, Copy)]
pub struct Effort<'a> {
    /// Whether to run a tool for what its files do not tell exactly.
    pub thorough: bool,
    pub timeout: Duration,
    pub caller: &'a Caller,
}

impl Effort<'_> {
    fn ask(self, program: &Path, argument: &str) -> Option<String> {
        // Bazel's launcher hands over to the `tools/bazel` of the project that it is started in.
        let program = self.caller.absolute(program);
        let mut command = self.caller.command(&program);
        command.arg(argument).env("LC_ALL", "C").current_dir(program.ancestors().last()?);
        let output = child::run(&mut command, self.timeout).ok()?;
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

pub fn probe(facts: &Facts, effort: Effort) -> Compilers {
    let is_the_projects =
        |home: &Path| facts.python.base_prefix.as_str().is_some_and(|prefix| home.starts_with(prefix));
    let home = nvcc::home(facts, effort.caller)
        .filter(|(home, why)| !(facts.python.is_unchosen() && *why == "conda" && is_the_projects(home)));
    let (host, installed) = host::find(home.as_ref().map(|(home, _)| home.as_path()), effort);
    let gcc = installed
        .iter()
        .find(|it| it.kind == "gcc" && Path::new(&it.path).file_stem().is_some_and(|name| name == "gcc"));
    let path = |found: Option<PathBuf>| Fact::known_or_absent(found.as_deref().map(shown), "PATH");
    let beside_python = facts.python.executable.as_str().and_then(|python| Path::new(python).parent());
    Compilers {
        gcc: Fact::known_or_absent(gcc.map(|gcc| gcc.version.clone()), "PATH"),
        host,
        installed: Fact::known(installed, "PATH"),
        nvcc: home.map_or(Fact::Absent, |(home, why)| nvcc::examine(&home, why, facts, effort)),
        cudnn_headers: Fact::known_or_absent(nvcc::cudnn_headers(facts), "their files"),
        python_headers: python_headers(facts),
        python_command: path(effort.caller.program("python")),
        bazel: bazel::find(effort),
        ninja: path(effort.caller.program("ninja").or_else(|| search::program_in(beside_python?, "ninja"))),
    }
}

fn python_headers(facts: &Facts) -> Fact<String> {
    let Some((prefix, version)) = facts.python.base_prefix.as_str().zip(facts.python.version.as_str()) else {
        return Fact::Unexamined;
    };
    let (include, minor) = (Path::new(prefix).join("include"), super::minor_version(version));
    let named = ["python{}", "python{}m", "python{}t", "pypy{}"].map(|name| include.join(name.replace("{}", &minor)));
    let header = named.iter().chain([&include]).map(|folder| folder.join("Python.h")).find(|it| it.is_file());
    Fact::known_or_absent(header.as_deref().map(shown), "its files")
}

/// The first word that is a dotted number, such as `12.2.0` of `gcc (Debian 12.2.0-14) 12.2.0`.
fn dotted_number(text: &str) -> Option<String> {
    let mut words = text.split(|c: char| !c.is_ascii_digit() && c != '.').map(|word| word.trim_matches('.'));
    words.find(|word| word.contains('.')).map(str::to_owned)
}
