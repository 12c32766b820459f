//! A report as text, JSON, Markdown, GitHub annotations or JUnit.

pub mod advice;
mod anonymise;
mod diff;
mod github;
mod junit;
mod markdown;
mod outline;
mod patch;
mod plan;
mod redact;
mod repair;
pub mod rules;
mod style;
mod summary;
mod text;
mod why;
mod words;

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use crate::model::{Report, Severity};

pub use patch::would_be_masked;
pub use redact::{Masked, clean, everywhere};
pub use style::Style;
pub use words::counted;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Markdown,
    Github,
    Junit,
    Patch,
}

/// What the formats need to know besides the report.
pub struct Surroundings {
    pub style: Style,
    /// The least severity that fails the run.
    pub failing: Option<Severity>,
    /// The folder that annotations' paths are relative to.
    pub workspace: PathBuf,
    /// The folder that the report's own paths are relative to.
    pub folder: PathBuf,
    /// This user's home folder and this machine's name, to be masked in Markdown.
    pub home: Option<String>,
    pub host: Option<String>,
}

pub fn render(report: &Masked, format: Format, surroundings: &Surroundings) -> Result<String> {
    Ok(match format {
        Format::Text => text::render(report, surroundings.style),
        Format::Json => json(&**report)?,
        Format::Markdown => markdown::render(&anonymise::anonymise(report, surroundings)?),
        Format::Github => github::render(report, surroundings),
        Format::Junit => junit::render(report, surroundings.failing),
        Format::Patch => patch::render(report),
    })
}

/// Whether `text` is a report that mldoctor wrote, in any format.
pub fn is_report(text: &str) -> bool {
    let is_json = text.starts_with("{\n  \"schema\": ") && text.contains("\n  \"verdict\": ");
    let is_junit = text.lines().nth(1).is_some_and(|line| line.starts_with("<testsuites name=\"mldoctor\""));
    // Text and annotations end with the verdict, which may be wrapped and coloured.
    let is_verdict = |line: &str| {
        let line = clean(line);
        let is_count = |part: &str| {
            part.split_once(' ').is_some_and(|(count, noun)| {
                count.parse::<u32>().is_ok() && ["error", "warning"].contains(&noun.trim_end_matches('s'))
            })
        };
        ["No problems", "No failure", "No verdict"].iter().any(|start| line.starts_with(start))
            || line.split([',', ';', '.']).next().is_some_and(is_count)
    };
    is_json
        || is_junit
        || patch::is_diff(text)
        || repair::is_in(text)
        || text.starts_with("# mldoctor ")
        || text.lines().rev().take(3).any(is_verdict)
}

pub fn json(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(value)? + "\n")
}

pub fn json_schema() -> Result<String> {
    json(&schemars::schema_for!(Report))
}
