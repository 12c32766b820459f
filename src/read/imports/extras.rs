//! Tells a package that only an extra of the project needs from one that the project cannot do without.

use super::programs::{Need, Program};
use crate::model::facts::normalise_name;
use crate::system::{search, small_text};

const DECLARING_FILES: &[&str] = &["pyproject.toml", "setup.py", "setup.cfg", "environment.yml", "environment.yaml"];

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
    let is_list = |name: &str| name.starts_with("requirements") && name.ends_with(".txt");
    let files = search::entries(&program.root, |name| is_list(name) || DECLARING_FILES.contains(&name));
    let texts: Vec<_> = files.iter().filter_map(|file| Some((file, small_text::read(file)?))).collect();
    // A pyproject.toml may hold nothing but the settings of tools.
    let declares = |(file, text): &(&std::path::PathBuf, String)| {
        is_list(search::file_name(file)) || text.contains("dependencies") || text.contains("install_requires")
    };
    let lines = texts.iter().flat_map(|(_, text)| text.lines()).filter_map(|line| line.split('#').next());
    let mut names =
        lines.flat_map(|line| line.split(|letter: char| !letter.is_alphanumeric() && !"-_.".contains(letter)));
    // `opencv-python-headless` stands for `opencv-python`.
    texts.iter().any(declares) && !names.any(|name| normalise_name(name).starts_with(distribution))
}
