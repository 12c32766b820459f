//! Tells a package that only an extra of the project needs from one that the project cannot do without.

use super::programs::{Need, Program};
use crate::model::facts::normalise_name;
use crate::python::requirement::Parts;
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
    let read = |name: &&str| Some(required(name, &small_text::read(program.root.join(name))?));
    let names: Vec<_> = DECLARING_FILES.iter().filter_map(read).flatten().collect();
    // `opencv-python-headless` stands for `opencv-python`.
    !names.is_empty() && !names.iter().any(|name| name.starts_with(distribution))
}

/// The distributions that a file says the project always needs. For code, that is any that it may name.
fn required(file: &str, text: &str) -> Vec<String> {
    if file == "pyproject.toml" {
        let table: toml::Table = text.parse().unwrap_or_default();
        let listed = || table.get("project")?.get("dependencies")?.as_array();
        let poetrys = || table.get("tool")?.get("poetry")?.get("dependencies")?.as_table();
        let listed = listed().into_iter().flatten().filter_map(toml::Value::as_str);
        return listed
            .chain(poetrys().into_iter().flat_map(|it| it.keys().map(String::as_str)))
            .filter_map(name_in)
            .collect();
    }
    if file.starts_with("setup") && !text.contains("install_requires") {
        return Vec::new();
    }
    let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let entries = lines.flat_map(|line| line.split(" #").next().unwrap_or(line).split(['"', '\'']));
    // What comes before a requirement in YAML, in conda's files and in setup.cfg.
    let bare = entries.filter_map(|entry| entry.rsplit("::").next());
    bare.filter_map(|entry| {
        name_in(entry.trim_start_matches("install_requires").trim_start_matches([' ', '\t', '-', '=']))
    })
    .collect()
}

/// An address or a path is taken to end in the name.
fn name_in(requirement: &str) -> Option<String> {
    let parts = Parts::of(requirement);
    let is_place = !parts.is_named() && requirement.contains('/');
    let parts = if is_place {
        Parts::of(requirement.trim_end_matches('/').rsplit("egg=").next()?.rsplit('/').next()?)
    } else {
        parts
    };
    (!parts.name.is_empty()).then(|| normalise_name(parts.name))
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_kind_of_file_names_its_distributions() {
        for (file, text) in [
            ("requirements.txt", "# tqdm\nFlask[async]>=2  # not tqdm\n"),
            ("requirements.txt", "-e git+https://example.org/tqdm/app.git#egg=flask\n"),
            ("environment.yml", "dependencies:\n  - conda-forge::flask=3.0\n"),
            ("setup.py", "setup(install_requires=['numpy', \"flask>=2\"])\n"),
            ("setup.cfg", "[options]\ninstall_requires = flask\n"),
            ("pyproject.toml", "[tool.poetry.dependencies]\nFlask = '^3'\n"),
        ] {
            let names = super::required(file, text);
            assert!(names.iter().any(|it| it == "flask") && names.iter().all(|it| it != "tqdm"), "{text}: {names:?}");
        }
    }
}
