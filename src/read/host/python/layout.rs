//! What an environment's folder tells of it.

use std::path::{Path, PathBuf};

use crate::model::facts::Installer;
use crate::read::host::minor_version;
use crate::system::search::{self, file_name};
use crate::system::{Caller, small_text};

/// Where a venv, conda or a plain installation keeps its interpreter.
const INTERPRETERS: &[&str] =
    if cfg!(windows) { &[r"Scripts\python.exe", "python.exe"] } else { &["bin/python", "bin/python3"] };

/// The interpreter of the environment at `prefix`, even if it is a dangling link.
pub fn interpreter_in(prefix: &Path) -> Option<PathBuf> {
    let found = INTERPRETERS.iter().map(|place| prefix.join(place)).find(|path| path.symlink_metadata().is_ok());
    found.or_else(|| prefix.join("pyvenv.cfg").is_file().then(|| prefix.join(INTERPRETERS[0])))
}

/// A venv's `pyvenv.cfg`.
pub struct Venv {
    pub prefix: PathBuf,
    config: String,
}

impl Venv {
    pub fn of(interpreter: &Path) -> Option<Self> {
        let prefix = interpreter.parent()?.parent()?;
        Some(Self { config: small_text::read(prefix.join("pyvenv.cfg"))?, prefix: prefix.to_owned() })
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        small_text::field(&self.config, key, '=')
    }

    /// Such as `3.11`.
    pub fn made_with(&self) -> Option<String> {
        self.get("version").or(self.get("version_info")).map(minor_version)
    }
}

/// Equal for two interpreters that install into the same place.
pub fn identity(interpreter: &Path) -> PathBuf {
    let path = Venv::of(interpreter).map_or(interpreter.to_owned(), |venv| venv.prefix);
    path.canonicalize().unwrap_or(path)
}

pub fn kind(prefix: &Path, is_venv: bool) -> &'static str {
    let is_in_pyenv = || prefix.parent().is_some_and(|it| file_name(it) == "versions" && it.join("../shims").is_dir());
    match () {
        () if is_venv => "venv",
        () if prefix.join("conda-meta").is_dir() => "conda",
        () if is_in_pyenv() => "pyenv",
        () => "system",
    }
}

pub fn installer(prefix: &Path, venv: Option<&Venv>, sites: &[String], caller: &Caller) -> Installer {
    let has_pip = || {
        ["bin/pip", "Scripts/pip.exe"].iter().any(|it| prefix.join(it).exists())
            || sites.iter().any(|site| Path::new(site).join("pip").is_dir())
    };
    let is_poetrys =
        || prefix.ancestors().any(|it| file_name(it) == "pypoetry") || prefix.with_file_name("poetry.lock").is_file();
    match venv {
        Some(venv) if venv.get("uv").is_some() => Installer::Uv,
        Some(_) if is_poetrys() => Installer::Poetry,
        None if prefix.join("conda-meta").is_dir() => Installer::Conda,
        _ if !has_pip() && caller.program("uv").is_some() => Installer::Uv,
        _ => Installer::Pip,
    }
}

/// Whether pipx, uv or pre-commit made the environment at `prefix` in order to run this very binary.
pub fn is_our_tool_environment(prefix: &Path) -> bool {
    let markers = ["pipx_metadata.json", "uv-receipt.toml", ".install_state_v1", ".install_state_v2"];
    let uv_buckets = ["archive-v", "environments-v", "builds-v"];
    let is_in_uv_cache = |folder: &Path| uv_buckets.iter().any(|bucket| file_name(folder).starts_with(bucket));
    (markers.iter().any(|marker| prefix.join(marker).exists()) && holds_this_binary(prefix))
        || prefix.ancestors().skip(1).take(2).any(is_in_uv_cache)
}

/// Whether the environment at `prefix` has this binary, and nothing but installers besides.
pub fn holds_only_us(prefix: &Path) -> bool {
    let versions = || search::entries(prefix.join("lib"), |name| name.starts_with("python"));
    let sites = || versions().into_iter().chain([prefix.join("Lib")]).map(|lib| lib.join("site-packages"));
    let is_other = |name: &str| {
        name.ends_with(".dist-info")
            && !["mldoctor", "pip-", "setuptools-", "wheel-"].iter().any(|it| name.starts_with(it))
    };
    holds_this_binary(prefix) && sites().all(|site| search::entries(site, is_other).is_empty())
}

fn holds_this_binary(prefix: &Path) -> bool {
    let ours = std::env::current_exe().and_then(|path| path.canonicalize());
    prefix.join("pyvenv.cfg").is_file()
        && ours.is_ok_and(|ours| prefix.canonicalize().is_ok_and(|prefix| ours.starts_with(prefix)))
}
