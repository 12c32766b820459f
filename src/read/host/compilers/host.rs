//! GCC, Clang and MSVC.

use std::path::{Path, PathBuf};

use super::{Effort, dotted_number};
use crate::model::Fact;
use crate::model::facts::Compiler;
use crate::read::host::{is_apples_installer, numbers, shown};
use crate::system::search::{self, file_name};

/// Each names the compiler for nvcc in some kind of build.
const VARIABLES: [&str; 3] = ["GCC_HOST_COMPILER_PATH", "CC", "NVCC_CCBIN"];

/// The compiler that a build would take, and all that there are.
pub fn find(toolkit: Option<&Path>, effort: Effort) -> (Fact<Compiler>, Vec<Compiler>) {
    if cfg!(windows) {
        let all = msvc(effort);
        return (Fact::known_or_absent(all.first().cloned(), "Visual Studio"), all);
    }
    let installed = installed(effort);
    let named =
        VARIABLES.iter().find_map(|name| Some((effort.caller.text(name).filter(|it| !it.trim().is_empty())?, *name)));
    let host = match named {
        // The value may start with ccache, and end with flags.
        Some((value, name)) => {
            let word = value.split_whitespace().rfind(|word| !word.starts_with('-')).unwrap_or_default();
            let program =
                Some(effort.caller.path(&value)).filter(|it| it.is_file()).or_else(|| effort.caller.program(word));
            Fact::known_or_absent(program.and_then(|program| identify(&program, effort)), name)
        }
        // nvcc looks in its own folder first, where guides tell people to link an older GCC.
        None => match toolkit.and_then(|home| search::program_in(&home.join("bin"), "gcc")) {
            Some(linked) => Fact::known_or_absent(identify(&linked, effort), "the toolkit's folder"),
            None => Fact::known_or_absent(installed.first().cloned(), "PATH"),
        },
    };
    (host, installed)
}

/// The plain names come first. A C compiler without its C++ twin builds none of this.
fn installed(effort: Effort) -> Vec<Compiler> {
    let plain = [("gcc", "g++"), ("clang", "clang++")].into_iter().filter_map(|(c, cxx)| {
        effort.caller.program(cxx)?;
        identify(&effort.caller.program(c).filter(|it| !is_apples_installer(it))?, effort)
    });
    // Asking for each name in each folder of a long PATH would be slow, above all under WSL.
    let folders: Vec<_> =
        effort.caller.folders("PATH").into_iter().filter(|it| it == Path::new("/usr/bin") || effort.thorough).collect();
    let names = (5..=24).rev().flat_map(|major| [("gcc", "g++", major), ("clang", "clang++", major)]);
    let numbered = names.filter_map(|(kind, cxx, major)| {
        let folder = folders.iter().find(|folder| search::program_in(folder, &format!("{cxx}-{major}")).is_some())?;
        let path = search::program_in(folder, &format!("{kind}-{major}"))?;
        Some(Compiler { kind: kind.to_owned(), version: major.to_string(), path: shown(&path) })
    });
    plain.chain(numbered).collect()
}

fn identify(program: &Path, effort: Effort) -> Option<Compiler> {
    let by_name = || {
        let real = program.canonicalize().ok()?;
        let (name, major) = file_name(&real).rsplit_once('-').filter(|(_, major)| major.parse::<u8>().is_ok())?;
        Some((["gcc", "clang"].into_iter().find(|kind| name.ends_with(kind))?, major.to_owned()))
    };
    let by_asking = || from_banner(&effort.ask(program, "--version")?);
    let (kind, version) = if effort.thorough { by_asking() } else { by_name().or_else(by_asking) }?;
    Some(Compiler { kind: kind.to_owned(), version, path: shown(program) })
}

fn from_banner(banner: &str) -> Option<(&'static str, String)> {
    let first = banner.lines().next()?;
    match first.split_once("clang version") {
        Some((_, rest)) => Some(("clang", dotted_number(rest)?)),
        None => Some(("gcc", dotted_number(first.split_once(") ").map_or(first, |(_, rest)| rest))?)),
    }
}

/// The toolset on `PATH`, then the others, newest first. Toolset 14.39 has compiler 19.39.
fn msvc(effort: Effort) -> Vec<Compiler> {
    let all = |folder: PathBuf| search::entries(folder, |_| true);
    let roots = ["ProgramFiles", "ProgramFiles(x86)"].into_iter().filter_map(|name| effort.caller.path_in(name));
    let editions = roots.flat_map(|root| all(root.join("Microsoft Visual Studio"))).flat_map(all);
    let mut toolsets: Vec<_> = editions.flat_map(|edition| all(edition.join(r"VC\Tools\MSVC"))).collect();
    toolsets.sort_by_key(|toolset| std::cmp::Reverse(numbers(file_name(toolset))));
    let programs = toolsets.into_iter().filter_map(|it| search::program_in(&it.join(r"bin\Hostx64\x64"), "cl"));
    let compiler = |program: PathBuf| {
        let minor =
            program.ancestors().find_map(|folder| numbers(file_name(folder).strip_prefix("14.")?).first().copied())?;
        Some(Compiler { kind: "msvc".to_owned(), version: format!("19.{minor}"), path: shown(&program) })
    };
    effort.caller.program("cl").into_iter().chain(programs).filter_map(compiler).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_maker_s_banner() {
        for (banner, kind, version) in [
            ("gcc (Ubuntu 9.4.0-1ubuntu1~20.04.2) 9.4.0\nCopyright", "gcc", "9.4.0"),
            ("gcc (GCC) 8.5.0 20210514 (Red Hat 8.5.0-20)", "gcc", "8.5.0"),
            ("x86_64-conda-linux-gnu-cc (crosstool-NG 1.24.0.133) 7.5.0", "gcc", "7.5.0"),
            ("Apple clang version 15.0.0 (clang-1500.3.9.4)", "clang", "15.0.0"),
        ] {
            assert_eq!(from_banner(banner), Some((kind, version.to_owned())));
        }
        assert_eq!(from_banner("no such tool"), None);
    }
}
