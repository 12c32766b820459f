//! The Pythons on this machine, and which suits a date.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::civil::{Date, date};
use serde::Deserialize;

use crate::repair::uv::Uv;
use crate::system::{search, small_text};

/// uv works with no older one.
const OLDEST: i16 = 6;

#[derive(Clone, Debug)]
pub struct Python {
    /// The 8 of 3.8.
    pub minor: i16,
    pub path: PathBuf,
}

/// One of each version: those that uv finds, and those in pyenv's and conda's folders.
pub fn installed(uv: &Uv) -> Result<Vec<Python>> {
    #[derive(Deserialize)]
    struct Listed {
        version: String,
        path: PathBuf,
        implementation: String,
        variant: String,
    }
    let mut list = uv.command();
    let said =
        uv.insist(list.args(["python", "list", "--only-installed", "--output-format", "json"]), "list the Pythons")?;
    let listed = said.lines().find_map(|line| serde_json::from_str::<Vec<Listed>>(line).ok()).unwrap_or_default();
    // What a shim runs depends on the folder.
    let is_usable = |it: &Listed| {
        it.implementation == "cpython" && it.variant == "default" && !it.path.iter().any(|it| it == "shims")
    };
    let listed = listed.into_iter().filter(is_usable).filter_map(|it| Some((minor_of(&it.version)?, it.path)));

    let (caller, home) = (&uv.caller, uv.caller.home().unwrap_or_default());
    let pyenv = caller.path_in("PYENV_ROOT").unwrap_or(home.join(".pyenv"));
    let mut prefixes =
        search::entries(pyenv.join(if cfg!(windows) { "pyenv-win/versions" } else { "versions" }), |_| true);
    prefixes.extend(
        small_text::read(home.join(".conda/environments.txt")).iter().flat_map(|it| it.lines()).map(PathBuf::from),
    );
    let by_folder = prefixes.iter().rev().filter_map(|prefix| in_prefix(prefix));
    let mut found = BTreeMap::new();
    for (minor, path) in listed.chain(by_folder).filter(|(minor, _)| *minor >= OLDEST) {
        found.entry(minor).or_insert(Python { minor, path });
    }
    Ok(found.into_values().collect())
}

fn in_prefix(prefix: &Path) -> Option<(i16, PathBuf)> {
    (OLDEST..30).find_map(|minor| match cfg!(windows) {
        true => prefix.join(format!("python3{minor}.dll")).is_file().then(|| (minor, prefix.join("python.exe"))),
        false => search::program_in(&prefix.join("bin"), &format!("python3.{minor}")).map(|path| (minor, path)),
    })
}

fn minor_of(version: &str) -> Option<i16> {
    version.trim().strip_prefix("3.")?.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// The version that the project's own files name.
pub fn stated(folder: &Path) -> Option<i16> {
    let read = |name: &str| small_text::read(folder.join(name));
    let in_conda_file = |text: String| {
        let specs = text.lines().filter_map(|line| line.trim_start_matches([' ', '-']).strip_prefix("python="));
        specs.into_iter().find_map(|it| minor_of(it.trim_start_matches('=')))
    };
    let of_conda = || ["environment.yml", "environment.yaml"].iter().find_map(|name| in_conda_file(read(name)?));
    read(".python-version").and_then(|text| minor_of(&text)).or_else(of_conda)
}

/// A version comes each October, and the libraries have wheels for it a year later.
pub fn in_use_from(minor: i16) -> Date {
    date(2012 + minor, 10, 1)
}

pub fn in_use_on(day: Date) -> i16 {
    (OLDEST..30).rfind(|minor| in_use_from(*minor) <= day).unwrap_or(OLDEST)
}
