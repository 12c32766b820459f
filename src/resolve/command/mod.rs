//! Writes actions out as commands for the user's installer and shell.

pub mod managed;

use crate::model::facts::{Installer, Os, Shell};
use crate::model::{Action, Facts, Install};
use crate::python::requirement::{Parts, Request};

/// One command a line. None if there is nothing to type.
pub fn render(actions: &[Action], facts: &Facts) -> Option<String> {
    let commands = actions.iter().filter_map(|action| {
        Some(match action {
            Action::Install(what) => install(what, facts),
            Action::Uninstall { packages } => uninstall(packages, facts),
            Action::SetVariable { name, value } => set_variable(name, value, facts),
            Action::UnsetVariable { name } => unset_variable(name, facts),
            Action::AddLibraryPath { folders } => add_library_folders(folders, facts),
            Action::Run { command } => command.clone(),
            Action::Edit { .. } => return None,
        })
    });
    commands.reduce(|all, command| all + "\n" + &command)
}

fn install(install: &Install, facts: &Facts) -> String {
    if managed::takes(install, facts) {
        return managed::add(install, facts);
    }
    if install.conda {
        return conda_install(install, facts);
    }
    let mut words = vec![pip("install", facts)];
    // uv's plain flags would reach every dependency, torch among them.
    let is_uv = uses_uv(facts);
    let by_name = is_uv && names(install).next().is_some();
    if by_name {
        words.extend(flags_by_name(install));
    }
    let flags = [
        (install.upgrade && !by_name, "--upgrade"),
        (install.reinstall && !by_name, "--force-reinstall"),
        (install.no_cache, if is_uv { "--no-cache" } else { "--no-cache-dir" }),
        (install.no_deps, "--no-deps"),
        (install.no_build_isolation, "--no-build-isolation"),
    ];
    words.extend(flags.iter().filter(|(on, _)| *on).map(|(_, flag)| (*flag).to_owned()));
    words.extend(install.only_binary.iter().map(|name| format!("--only-binary {name}")));
    words.extend(install.requirements.iter().map(|requirement| quote(requirement, facts)));
    words.extend(install.index.iter().map(|index| format!("--index-url {}", quote(index, facts))));
    let bootstrap = lacks_pip(facts).then(|| format!("{} -m ensurepip\n", python(facts)));
    bootstrap.unwrap_or_default() + &words.join(" ")
}

/// The distributions that are asked for by name, and not by a path, an address or an option.
fn names(install: &Install) -> impl Iterator<Item = &str> {
    let parts = install.requirements.iter().map(|requirement| Parts::of(requirement));
    parts.filter(|it| it.is_named() && !it.name.ends_with(".txt")).map(|it| it.name)
}

/// An exact version is not upgraded, as uv would swap its build for the index's.
fn flags_by_name(install: &Install) -> impl Iterator<Item = String> {
    let is_exact = |name: &str| {
        install
            .requirements
            .iter()
            .any(|it| it.parse().is_ok_and(|it: Request| it.name == name && it.pinned().is_some()))
    };
    let upgrades = names(install).filter(move |name| install.upgrade && !is_exact(name));
    let reinstalls = names(install).filter(|_| install.reinstall).map(|name| format!("--reinstall-package {name}"));
    upgrades.map(|name| format!("--upgrade-package {name}")).chain(reinstalls)
}

fn conda_install(install: &Install, facts: &Facts) -> String {
    let verb = if install.upgrade && names(install).eq(&install.requirements) { "update" } else { "install" };
    let mut words = vec![format!("conda {verb} -c conda-forge")];
    let is_elsewhere = facts.python.command.as_str().is_some_and(|command| command.contains(['/', '\\']));
    words.extend(facts.python.prefix.as_str().filter(|_| is_elsewhere).map(|it| format!("-p {}", quote(it, facts))));
    words.extend(install.reinstall.then(|| "--force-reinstall".to_owned()));
    words.extend(install.requirements.iter().map(|requirement| quote(&for_conda(requirement), facts)));
    words.join(" ")
}

fn for_conda(requirement: &str) -> String {
    format!("{}{requirement}", if Parts::of(requirement).name == "torch" { "py" } else { "" })
}

fn uninstall(names: &[String], facts: &Facts) -> String {
    let (declared, others): (Vec<_>, Vec<_>) = names.iter().partition(|name| managed::declares(name, facts));
    let [declared, others] = [declared, others].map(|it| Vec::from_iter(it.iter().map(|name| quote(name, facts))));
    let yes = if uses_uv(facts) { "" } else { " -y" };
    let remove = (!declared.is_empty()).then(|| managed::remove(&declared, facts));
    let uninstall = (!others.is_empty()).then(|| format!("{}{yes} {}", pip("uninstall", facts), others.join(" ")));
    remove.into_iter().chain(uninstall).collect::<Vec<_>>().join("\n")
}

fn set_variable(name: &str, value: &str, facts: &Facts) -> String {
    match shell(facts) {
        Shell::Posix => format!("export {name}={}", quote(value, facts)),
        Shell::Fish => format!("set -gx {name} {}", quote(value, facts)),
        Shell::Powershell => format!("$env:{name} = '{}'", value.replace('\'', "''")),
        Shell::Cmd => format!("set \"{name}={}\"", value.replace(['"', '\n'], "")),
    }
}

fn unset_variable(name: &str, facts: &Facts) -> String {
    match shell(facts) {
        Shell::Posix => format!("unset {name}"),
        Shell::Fish => format!("set -e {name}"),
        Shell::Powershell => format!("Remove-Item Env:{name}"),
        Shell::Cmd => format!("set {name}="),
    }
}

/// Puts `folders` first among those in which shared libraries are looked for.
fn add_library_folders(folders: &[String], facts: &Facts) -> String {
    let joined = |separator| quote(&folders.join(separator), facts);
    match shell(facts) {
        Shell::Posix => format!("export LD_LIBRARY_PATH={}${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}", joined(":")),
        Shell::Fish => format!("set -gx --path LD_LIBRARY_PATH {} $LD_LIBRARY_PATH", joined(":")),
        Shell::Powershell => format!("$env:PATH = '{};' + $env:PATH", folders.join(";").replace('\'', "''")),
        Shell::Cmd => format!("set \"PATH={};%PATH%\"", folders.join(";").replace(['"', '\n'], "")),
    }
}

/// The system's package manager, as a key of `os_install()` and the start of its command.
pub fn system_installer(facts: &Facts) -> (&'static str, &'static str) {
    let edition = facts.system.os_version.as_str().unwrap_or_default().to_lowercase();
    let is_one_of = |names: &[&str]| names.iter().any(|name| edition.contains(name));
    match facts.system.os.value() {
        Some(Os::Windows) => ("winget", "winget install"),
        Some(Os::Macos) => ("brew", "brew install"),
        _ if is_one_of(&["fedora", "red hat", "centos", "rocky", "alma", "amazon", "oracle"]) => {
            ("dnf", "sudo dnf install")
        }
        _ if is_one_of(&["arch", "manjaro", "suse", "alpine", "nixos", "gentoo"]) => ("other", ""),
        _ => ("apt", "sudo apt-get install"),
    }
}

/// What runs the chosen interpreter, whether or not its environment is the active one.
pub fn python(facts: &Facts) -> String {
    let command = quote(facts.python.command.as_str().unwrap_or("python"), facts);
    // To PowerShell a quoted word alone is a string, not a program.
    if shell(facts) == Shell::Powershell && command.starts_with(['"', '\'']) { format!("& {command}") } else { command }
}

/// Makes `word` one argument, whatever it holds.
pub fn quote(word: &str, facts: &Facts) -> String {
    let shell = shell(facts);
    let is_windows = matches!(shell, Shell::Powershell | Shell::Cmd);
    let is_plain = |c: char| c.is_alphanumeric() || "-_./:=+".contains(c) || (is_windows && c == '\\');
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    // Double quotes mean the same in every shell, as long as these are absent.
    if !word.contains(['"', '$', '`', '!', '%', '\n']) && (is_windows || !word.contains('\\')) {
        return format!("\"{word}\"");
    }
    match shell {
        Shell::Posix => format!("'{}'", word.replace('\'', r"'\''")),
        Shell::Fish => format!("'{}'", word.replace('\\', r"\\").replace('\'', r"\'")),
        Shell::Powershell => format!("'{}'", word.replace('\'', "''")),
        Shell::Cmd => format!("\"{}\"", word.replace(['"', '\n', '%'], "")),
    }
}

/// Wheels go into a conda environment with its own pip, as the frameworks' makers advise.
fn pip(verb: &str, facts: &Facts) -> String {
    match installer(facts) {
        Installer::Uv => {
            // uv finds only a venv that is active or nearby.
            let is_elsewhere = facts.python.command.as_str().is_some_and(|command| command.contains(['/', '\\']))
                || facts.python.environment.as_str().is_some_and(|kind| kind != "venv");
            let target = facts.python.command.as_str().filter(|_| is_elsewhere);
            format!("uv pip {verb}{}", target.map(|it| format!(" --python {}", quote(it, facts))).unwrap_or_default())
        }
        Installer::Poetry => format!("{} pip {verb}", managed::tool("run", facts)),
        // Its environments have no pip.
        Installer::Pixi => {
            let target = facts.python.prefix.as_str().or(facts.python.command.as_str()).unwrap_or("python");
            format!("pixi exec uv pip {verb} --python {}", quote(target, facts))
        }
        Installer::Pip | Installer::Conda => format!("{} -m pip {verb}", python(facts)),
    }
}

pub fn uses_uv(facts: &Facts) -> bool {
    matches!(installer(facts), Installer::Uv | Installer::Pixi)
}

fn lacks_pip(facts: &Facts) -> bool {
    installer(facts) == Installer::Pip
        && facts.python.environment.as_str() == Some("venv")
        && facts.lists_all_packages()
        && facts.package("pip").is_none()
}

fn installer(facts: &Facts) -> Installer {
    facts.python.installer.value().copied().unwrap_or(Installer::Pip)
}

fn shell(facts: &Facts) -> Shell {
    let usual = if facts.system.os.value() == Some(&Os::Windows) { Shell::Powershell } else { Shell::Posix };
    facts.system.shell.value().copied().unwrap_or(usual)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Fact;

    fn facts(installer: Installer, shell: Shell, python: &str) -> Facts {
        let mut facts = Facts::default();
        facts.python.installer = Fact::known(installer, "test");
        facts.python.command = Fact::known(python, "test");
        facts.system.shell = Fact::known(shell, "test");
        facts
    }

    #[test]
    fn a_reinstall_keeps_its_index_and_its_environment() {
        let mut install = Install {
            requirements: vec!["torch>=2".into()],
            index: Some("https://example.org/cu126".into()),
            reinstall: true,
            ..Install::default()
        };
        let tail = "\"torch>=2\" --index-url https://example.org/cu126";
        for (installer, shell, python, start) in [
            (Installer::Conda, Shell::Posix, "python", "python -m pip install --force-reinstall"),
            (Installer::Uv, Shell::Fish, "/e/python", "uv pip install --python /e/python --reinstall-package torch"),
            (Installer::Poetry, Shell::Cmd, "python", "poetry run pip install --force-reinstall"),
            (
                Installer::Pip,
                Shell::Powershell,
                r"C:\a b\py.exe",
                r#"& "C:\a b\py.exe" -m pip install --force-reinstall"#,
            ),
        ] {
            assert_eq!(super::install(&install, &facts(installer, shell, python)), format!("{start} {tail}"));
        }
        install.reinstall = false;
        assert_eq!(
            super::install(&install, &facts(Installer::Poetry, Shell::Posix, "python")),
            "poetry source add --priority=explicit cu126 https://example.org/cu126\n\
             poetry add --source cu126 \"torch>=2\""
        );
    }

    #[test]
    fn a_project_s_own_tool_adds_and_removes() {
        let actions = [
            Action::Uninstall { packages: vec!["Listed".into(), "other".into()] },
            Action::Install(Install { requirements: vec!["a<2".into()], ..Install::default() }),
        ];
        for (installer, project, expected) in [
            (Installer::Uv, ".", "uv remove Listed\nuv pip uninstall other\nuv add \"a<2\""),
            (Installer::Uv, "/p", "uv remove --project /p Listed\nuv pip uninstall other\nuv add --project /p \"a<2\""),
            (Installer::Poetry, ".", "poetry remove Listed\npoetry run pip uninstall -y other\npoetry add \"a<2\""),
            (
                Installer::Pixi,
                ".",
                "pixi remove --pypi Listed\npixi exec uv pip uninstall --python python other\npixi add --pypi \"a<2\"",
            ),
        ] {
            let mut facts = facts(installer, Shell::Posix, "python");
            facts.python.project = Fact::known(project, "test");
            facts.python.declared = Fact::known(vec!["listed".to_owned()], "test");
            assert_eq!(render(&actions, &facts).unwrap(), expected);
        }
    }

    #[test]
    fn values_stay_one_word_in_every_shell() {
        for (shell, command) in [
            (Shell::Posix, r"export A='it'\''s $x'"),
            (Shell::Fish, r"set -gx A 'it\'s $x'"),
            (Shell::Powershell, "$env:A = 'it''s $x'"),
            (Shell::Cmd, "set \"A=it's $x\""),
        ] {
            assert_eq!(set_variable("A", "it's $x", &facts(Installer::Pip, shell, "python")), command);
        }
    }
}
