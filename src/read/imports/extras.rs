//! Tells a package that only an extra of the project needs from one that the project cannot do without.

use super::programs::{Need, Program};
use crate::model::facts::normalise_name;
use crate::system::small_text;

const DECLARING_FILES: &[&str] =
    &["requirements.txt", "pyproject.toml", "setup.py", "setup.cfg", "environment.yml", "environment.yaml"];

/// Whether the project's main scripts are elsewhere, and its own requirements leave the distribution out.
pub fn is_for_an_extra(distribution: &str, program: &Program, all: &[Program]) -> bool {
    let is_main = |other: &Program| {
        other.need == Need::Sure
            && other.start.script.parent() == Some(&program.root)
            && other.script.is_some_and(|it| !it.source.is_notebook && it.source.text.contains("__main__"))
    };
    let is_aside = program.script.is_some_and(|script| {
        script.project.is_some() && (script.source.is_notebook || program.start.script.parent() != Some(&program.root))
    });
    if !is_aside || !all.iter().any(is_main) {
        return false;
    }
    let read =
        |name: &&str| Some(required(name, small_text::read(program.root.join(name))?)).filter(|it| !it.is_empty());
    let texts: Vec<_> = DECLARING_FILES.iter().filter_map(read).collect();
    let lines = texts.iter().flat_map(|text| text.lines()).filter_map(|line| line.split('#').next());
    let mut names =
        lines.flat_map(|line| line.split(|letter: char| !letter.is_alphanumeric() && !"-_.".contains(letter)));
    // `opencv-python-headless` stands for `opencv-python`.
    !texts.is_empty() && !names.any(|name| normalise_name(name).starts_with(distribution))
}

/// The part of a file that names what the project always needs.
fn required(name: &str, text: String) -> String {
    if name != "pyproject.toml" {
        return if name.starts_with("setup") && !text.contains("install_requires") { String::new() } else { text };
    }
    let table: toml::Table = text.parse().unwrap_or_default();
    let owners = [table.get("project"), table.get("tool").and_then(|tool| tool.get("poetry"))];
    owners.into_iter().flatten().filter_map(|owner| Some(owner.get("dependencies")?.to_string())).collect()
}
