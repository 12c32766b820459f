//! The Python that the user would get, from one question to the interpreter and from its files.

mod choose;
mod layout;
mod managed;
mod pip;
mod pyenv;
mod query;
mod sys_path;
mod unchosen;

use std::env::consts::ARCH;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::model::facts::{Installer, Os, Python};
use crate::model::kinds::host::{EnvironmentBypassed, InterpreterBroken, VenvOutdated};
use crate::model::words::InterpreterProblem;
use crate::model::{Evidence, Fact, Observation};
use crate::system::{Caller, search, text};
use choose::Choice;
use layout::Venv;
pub use pip::launched_with;
use query::{Reply, Silence};
use sys_path::SysPath;

/// Fails only if `asked_for` is not there. An interpreter that does not run is an observation.
pub fn probe(
    asked_for: Option<&Path>,
    timeout: Duration,
    caller: &Caller,
) -> anyhow::Result<(Python, Vec<Observation>)> {
    let mut first = None;
    for choice in choose::choose(asked_for, caller)? {
        let answer = match choice.why {
            Python::UNCHOSEN => unchosen::describe(&choice.path, timeout, caller),
            _ => Some(query::ask(&choice.path, timeout, caller)),
        };
        let Some(answer) = answer else { continue };
        match answer {
            Ok(reply) if reply.one("implementation").is_some() => return Ok(examine(&choice, &reply, caller)),
            // `python` may be Python 2 or the Store's placeholder, beside a `python3` or `py` that is real.
            Ok(python_2) => drop(first.get_or_insert((basics(&choice, &python_2), Vec::new()))),
            Err(silence) if is_store_alias(&choice.path) => drop(first.get_or_insert(broken(&choice, silence, caller))),
            Err(silence) => return Ok(broken(&choice, silence, caller)),
        }
    }
    Ok(first.unwrap_or((Python { executable: Fact::Absent, version: Fact::Absent, ..Python::default() }, Vec::new())))
}

/// The Python behind a command: the program itself, or the one that runs a script such as torchrun.
pub fn behind(program: &Path, caller: &Caller) -> Option<PathBuf> {
    let name = search::file_name(program);
    let program = if program.components().count() > 1 {
        caller.path(program)
    } else {
        choose::typed(name.trim_end_matches(".exe"), caller)?
    };
    let is_python = name
        .strip_prefix("python")
        .is_some_and(|rest| rest.trim_end_matches(".exe").chars().all(|c| !c.is_alphabetic()));
    if is_python { Some(program) } else { pip::launched_with(&text::read_bytes(&program, pip::LARGEST_LAUNCHER).ok()?) }
}

/// Makes commands name the Python that wrote a log, which for an app with a Python of its own is not the shell's.
/// `local` is given if the log was written on this machine.
pub fn name_logged(python: &mut Python, local: Option<&Caller>) {
    let Some(prefix) = python.prefix.as_str().map(str::to_owned) else { return };
    let (slashed, from) = (prefix.replace('\\', "/").to_lowercase(), "the log's paths");
    let is_windows = slashed.get(1..3) == Some(":/");
    let is_plain = |c: char| c.is_alphanumeric() || " /:._-+()@".contains(c);
    let is_whole = slashed.chars().all(is_plain) && !slashed.contains("..") && !slashed.starts_with("//");
    let folder = slashed.rsplit('/').next().unwrap_or_default();
    let kind = python.environment.as_str();
    // Windows keeps a venv's interpreter in Scripts, and any other at the top.
    let program = match () {
        () if !is_whole || matches!(&*slashed, "/usr" | "/usr/local") => return,
        () if slashed.starts_with('/') => "/bin/python",
        () if !is_windows => return,
        () if kind == Some("venv") && !folder.starts_with("python") => r"\Scripts\python.exe",
        () if kind == Some("conda") || folder.starts_with("python") || slashed.contains("/.pixi/") => r"\python.exe",
        () => return,
    };
    python.command = Fact::known(format!("{prefix}{program}"), from);
    if let Some(at) = prefix.find(".pixi").filter(|_| slashed.contains("/.pixi/envs/")) {
        python.installer = Fact::known(Installer::Pixi, from);
        python.project = Fact::known(prefix[..at].trim_end_matches(['/', '\\']), from);
    }
    if let Some(caller) = local {
        let (prefix, venv) = (Path::new(&prefix), Venv::of(Path::new(&format!("{prefix}{program}"))));
        python.installer = Fact::known(layout::installer(prefix, venv.as_ref(), &[], caller), "its files");
        managed::add_to(python, caller);
    }
}

/// What a saved report's facts tell of a Python that did not run.
pub(super) fn recall(python: &Python) -> Option<Observation> {
    let (Some(problem), Fact::Unknown(account)) = (python.problem.value(), &python.version) else { return None };
    let (path, chosen_by) = (python.executable.value()?, python.executable.origin()?);
    let seen = InterpreterBroken {
        problem: InterpreterProblem::named(problem)?,
        path: path.clone(),
        chosen_by: chosen_by.to_owned(),
        message: account.trim_start_matches(path.as_str()).trim().to_owned(),
        venv: python.prefix.value().cloned(),
        ..InterpreterBroken::default()
    };
    Some(Observation::new(seen).with_evidence(Evidence::new(chosen_by, account)))
}

/// How multiprocessing starts workers unless it is told otherwise.
pub fn start_method(os: Os, version: Option<&str>) -> Option<&'static str> {
    let release = version.map(super::numbers);
    match os {
        Os::Windows => Some("spawn"),
        Os::Macos if release.as_ref().is_some_and(|release| *release < vec![3, 8]) => Some("fork"),
        Os::Macos => Some("spawn"),
        Os::Linux => Some(if release? < vec![3, 14] { "fork" } else { "forkserver" }),
    }
}

fn basics(choice: &Choice, reply: &Reply) -> Python {
    let executable = reply.one("executable").map_or(choice.path.display().to_string(), str::to_owned);
    let version = reply.one("version");
    Python {
        executable: Fact::known(executable, choice.why),
        version: Fact::known_or_absent(version.map(str::to_owned), reply.origin()),
        start_method: Fact::known_or_absent(
            start_method(Os::HERE, version).map(str::to_owned),
            "the OS and Python's version",
        ),
        ..Python::default()
    }
}

fn examine(choice: &Choice, reply: &Reply, caller: &Caller) -> (Python, Vec<Observation>) {
    let origin = reply.origin();
    let told = |key| Fact::known_or_absent(reply.one(key).map(str::to_owned), origin);
    let executable = reply.one("executable").map_or(choice.path.as_path(), Path::new);
    let prefix = Path::new(reply.one("prefix").unwrap_or_default());
    let venv = Venv::of(executable);
    let path = SysPath::build(&reply.all("path"), &reply.all("site"), caller);
    let is_managed =
        venv.is_none() && reply.one("stdlib").is_some_and(|it| Path::new(it).join("EXTERNALLY-MANAGED").exists());
    let on_path = choose::on_path(caller);
    let is_chosen =
        |program: &Path| program == choice.path || layout::identity(program) == layout::identity(executable);
    let command = on_path.iter().find(|(_, program)| is_chosen(program)).map(|(name, _)| *name);

    let mut observations = Vec::from_iter(venv.as_ref().and_then(|venv| outdated(venv, reply)));
    match command {
        Some(_) => observations.extend(pip::observe(executable, caller)),
        // Tools set the variable alone to choose an environment, with no word on what `python` should run.
        None if [choose::BY_VENV, choose::BY_CONDA].contains(&choice.why) && is_on_path(executable, caller) => {
            observations.extend(on_path.first().map(|(_, python)| bypassed(prefix, python, true)));
        }
        None => {}
    }
    if choice.why == choose::BY_PATH {
        observations.extend(choose::active_conda(caller).map(|conda| bypassed(&conda, executable, false)));
    }
    let mut python = Python {
        command: Fact::known(command.map_or(executable.display().to_string(), str::to_owned), "PATH"),
        problem: Fact::Absent,
        implementation: told("implementation"),
        arch: Fact::known(arch(reply), origin),
        free_threaded: Fact::known(reply.one("build").is_some_and(|build| build.contains("free-threading")), origin),
        prefix: told("prefix"),
        base_prefix: told("base_prefix"),
        stdlib: told("stdlib"),
        externally_managed: Fact::known(is_managed, "its files"),
        environment: Fact::known(layout::kind(prefix, venv.is_some()), "its files"),
        installer: Fact::known(layout::installer(prefix, venv.as_ref(), &path.site_packages, caller), "its files"),
        path: match reply.one("stdlib") {
            Some(_) => Fact::known(path.entries, format!("{origin}, PYTHONPATH and .pth files")),
            None => Fact::unknown("its standard library was not found"),
        },
        site_packages: Fact::known(path.site_packages, origin),
        user_site: told("user_site"),
        extension_suffixes: Fact::known(reply.all("suffix"), origin),
        builtin_modules: Fact::known(reply.all("builtin"), origin),
        frozen_modules: Fact::known(reply.all("frozen"), origin),
        ..basics(choice, reply)
    };
    managed::add_to(&mut python, caller);
    (python, observations)
}

fn is_on_path(program: &Path, caller: &Caller) -> bool {
    caller.folders("PATH").iter().any(|folder| program.parent() == Some(folder))
}

fn arch(reply: &Reply) -> &str {
    // Windows has no `uname`, and names the processor in `sys.version`.
    let build = reply.one("build").unwrap_or_default();
    let on_windows = [("(AMD64)", "x86_64"), ("(ARM64)", "aarch64")].into_iter().find(|(sign, _)| build.contains(sign));
    match (reply.one("machine").or(on_windows.map(|(_, arch)| arch)).unwrap_or(ARCH), reply.one("bits")) {
        ("x86_64" | "i686" | "i386", Some("32")) => "x86",
        ("arm64" | "aarch64", Some("32")) => "arm",
        ("arm64", _) => "aarch64",
        (machine, _) => machine,
    }
}

fn outdated(venv: &Venv, reply: &Reply) -> Option<Observation> {
    let (made_with, runs) = (venv.made_with()?, super::minor_version(reply.one("version")?));
    let is_stranded = || venv.prefix.join(format!("lib/python{made_with}")).is_dir();
    let has_own =
        || reply.all("site").iter().any(|site| Path::new(site).starts_with(&venv.prefix) && Path::new(site).is_dir());
    (made_with != runs && is_stranded() && !has_own()).then(|| {
        let evidence =
            Evidence::new("pyvenv.cfg", format!("made with Python {made_with}; its interpreter is now {runs}"));
        Observation::new(VenvOutdated { made_with, runs }).with_evidence(evidence)
    })
}

fn bypassed(prefix: &Path, python: &Path, has_python: bool) -> Observation {
    let (prefix, python) = (prefix.display().to_string(), python.display().to_string());
    let evidence = Evidence::new("PATH", format!("python is {python}, outside {prefix}"));
    Observation::new(EnvironmentBypassed { prefix, python, has_python }).with_evidence(evidence)
}

fn is_store_alias(program: &Path) -> bool {
    program.parent().is_some_and(|folder| search::file_name(folder).eq_ignore_ascii_case("WindowsApps"))
}

fn broken(choice: &Choice, silence: Silence, caller: &Caller) -> (Python, Vec<Observation>) {
    let venv = Venv::of(&choice.path);
    let home = venv.as_ref().and_then(|venv| venv.get("home"));
    let has_python = |home: &str| !search::entries(home, |name| name.starts_with("python")).is_empty();
    let (problem, message) = match silence {
        Silence::Hangs(message) => (InterpreterProblem::Hangs, message),
        _ if venv.is_some() && !choice.path.exists() => match choice.path.read_link() {
            Ok(target) => {
                (InterpreterProblem::BaseGone, format!("is a link to {}, which leads nowhere", target.display()))
            }
            Err(_) => (InterpreterProblem::BaseGone, "does not exist".to_owned()),
        },
        Silence::Fails(message) if home.is_some_and(|home| !has_python(home)) => {
            (InterpreterProblem::BaseGone, message)
        }
        _ if choice.why == choose::BY_VENV && !choice.path.is_file() => {
            (InterpreterProblem::Missing, "holds no Python".to_owned())
        }
        Silence::Fails(message) if is_store_alias(&choice.path) => (InterpreterProblem::StoreStub, message),
        Silence::Fails(message) => (InterpreterProblem::Fails, message),
    };
    let path = choice.path.display().to_string();
    let account = format!("{path} {message}");
    let mut python = Python {
        executable: Fact::known(path.clone(), choice.why),
        problem: Fact::known(problem.name(), "running it"),
        version: Fact::unknown(account.clone()),
        site_packages: Fact::unknown("Python does not run"),
        ..Python::default()
    };
    if problem == InterpreterProblem::StoreStub {
        python = Python { executable: Fact::Absent, version: Fact::Absent, ..Python::default() };
    } else if let Some(venv) = &venv {
        python.prefix = Fact::known(venv.prefix.display().to_string(), "pyvenv.cfg");
        python.environment = Fact::known("venv", "pyvenv.cfg");
        python.installer = Fact::known(layout::installer(&venv.prefix, Some(venv), &[], caller), "its files");
    }
    let seen = InterpreterBroken {
        problem,
        path,
        chosen_by: choice.why.to_owned(),
        message,
        venv: venv.as_ref().map(|venv| venv.prefix.display().to_string()),
        made_with: venv.as_ref().and_then(Venv::made_with),
        home: home.map(str::to_owned),
    };
    (python, vec![Observation::new(seen).with_evidence(Evidence::new(choice.why, account))])
}
