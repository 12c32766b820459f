//! A project's settings: `mldoctor.toml`, or `[tool.mldoctor]` in `pyproject.toml`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::system::{Caller, config_text};

const LONGEST_TIMEOUT: f64 = 86_400.0;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    pub require: Vec<String>,
    #[serde(alias = "fail_on")]
    pub fail_on: Option<FailOn>,
    pub ignore: Vec<String>,
    pub rules: Vec<PathBuf>,
    pub timeout: Option<f64>,
    #[serde(skip)]
    pub file: PathBuf,
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FailOn {
    #[default]
    Error,
    Warning,
    Never,
}

#[derive(Deserialize)]
struct Pyproject<T> {
    tool: Option<Tools<T>>,
}

#[derive(Deserialize)]
struct Tools<T> {
    mldoctor: Option<T>,
}

/// A cloned repository must not be able to make mldoctor execute anything.
#[derive(Deserialize)]
struct Forbidden {
    python: Option<IgnoredAny>,
    deep: Option<IgnoredAny>,
}

impl Config {
    /// Looks from the caller's folder upwards, as far as the repository's root.
    pub fn load(chosen: Option<&Path>, caller: &Caller) -> Result<Self> {
        if let Some(path) = chosen {
            return Self::read(path, caller)?
                .with_context(|| format!("{} has no [tool.mldoctor] table", path.display()));
        }
        for folder in caller.folder.ancestors() {
            for path in ["mldoctor.toml", "pyproject.toml"].map(|name| folder.join(name)) {
                if let Some(config) = path.is_file().then(|| Self::read(&path, caller)).transpose()?.flatten() {
                    return Ok(config);
                }
            }
            if folder.join(".git").exists() {
                break;
            }
        }
        Ok(Self::default())
    }

    fn read(path: &Path, caller: &Caller) -> Result<Option<Self>> {
        // Someone else's broken pyproject.toml is no reason to stop.
        let is_pyproject = path.ends_with("pyproject.toml");
        let text = match config_text::read(path, "configuration file", caller) {
            Ok(text) if is_pyproject && !text.contains("mldoctor") => return Ok(None),
            Err(_) if is_pyproject && caller.path(path).is_file() && !mentions_us(&caller.path(path)) => {
                return Ok(None);
            }
            text => text?,
        };
        if settings::<Forbidden>(path, &text)?.is_some_and(|keys| keys.python.or(keys.deep).is_some()) {
            bail!(
                "{}: a project's file cannot set `python` or `deep`, since they run programs; pass --python or --deep",
                path.display()
            );
        }
        let Some(mut config) = settings::<Self>(path, &text)? else { return Ok(None) };
        for rules in &mut config.rules {
            *rules = path.parent().unwrap_or(path).join(&rules);
        }
        config.file = path.to_owned();
        Ok(Some(config))
    }
}

pub fn deadline(seconds: f64) -> Result<Duration, String> {
    if seconds > 0.0 && seconds <= LONGEST_TIMEOUT {
        Ok(Duration::from_secs_f64(seconds))
    } else {
        Err(format!("a timeout is a number of seconds above 0 and up to {LONGEST_TIMEOUT}"))
    }
}

fn mentions_us(path: &Path) -> bool {
    std::fs::read(path).is_ok_and(|bytes| memchr::memmem::find(&bytes, b"mldoctor").is_some())
}

fn settings<T: DeserializeOwned>(path: &Path, text: &str) -> Result<Option<T>> {
    let parsed = if path.ends_with("pyproject.toml") {
        toml::from_str::<Pyproject<T>>(text).map(|project| project.tool.and_then(|tools| tools.mldoctor))
    } else {
        toml::from_str(text).map(Some)
    };
    parsed.map_err(|error| {
        let line = text[..error.span().map_or(0, |span| span.start)].matches('\n').count() + 1;
        anyhow!("{}:{line}: {}", path.display(), error.message())
    })
}
