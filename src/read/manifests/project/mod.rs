//! What the project around a folder asks to have installed.

pub mod code;
pub mod declared;
mod locked;

use std::path::{Path, PathBuf};

use crate::python::requirement::Request;
use crate::system::Caller;
use crate::system::table::Tables;
use code::Code;

#[derive(Debug, Default)]
pub struct Project {
    /// The nearest folder that holds a list of requirements.
    pub root: Option<PathBuf>,
    /// What is declared comes first, then what is locked, then what is asserted. A name may repeat.
    pub wanted: Vec<Wanted>,
    /// The names of libraries that its code uses: dotted ones, and `module:callable(keyword)`.
    pub uses: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Wanted {
    /// Normalised.
    pub name: String,
    /// As pip takes it, with extras and marker.
    pub requirement: String,
    pub file: PathBuf,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Declared,
    Locked,
    Asserted,
}

impl Project {
    /// A file that cannot be read counts as empty; `check` is what reports it.
    pub fn find(folder: &Path, caller: &Caller) -> Self {
        let (folder, tables) = (caller.absolute(folder), &Tables::built_in());
        let root = root_of(&folder, caller);
        let mut wanted = Vec::new();
        if let Some(root) = &root {
            wanted.extend(declared::read(root, caller, tables));
            wanted.extend(locked::read(root, tables));
        }
        let mut uses = Vec::new();
        // A folder that is no project may be anything, such as a home folder, so its own files must do.
        for (file, source) in code::sources(root.as_ref().unwrap_or(&folder), root.is_some()) {
            let code = Code::of(&source);
            let asserts = code.asserts.iter().filter(|it| it.is_unconditional);
            wanted.extend(asserts.filter_map(|it| Wanted::new(&it.requirement(tables), &file, Origin::Asserted)));
            uses.extend(code.uses);
        }
        uses.sort();
        uses.dedup();
        Self { root, wanted, uses }
    }
}

impl Wanted {
    fn new(requirement: &str, file: &Path, origin: Origin) -> Option<Self> {
        let Request { name, text, .. } = requirement.parse().ok()?;
        Some(Self { name, requirement: text, file: file.to_owned(), origin })
    }
}

/// The search ends at the top of a repository, and below the home folder.
fn root_of(start: &Path, caller: &Caller) -> Option<PathBuf> {
    let home = caller.home();
    for folder in start.ancestors() {
        if folder != start && (Some(folder) == home.as_deref() || folder.ancestors().count() <= 2) {
            break;
        }
        if !declared::files(folder).is_empty() {
            return Some(folder.to_owned());
        }
        if folder.join(".git").exists() {
            break;
        }
    }
    None
}

/// The name on PyPI of a conda package. Most of those have none, so only the known ones count.
fn on_pypi<'a>(conda: &str, tables: &'a Tables) -> Option<&'a str> {
    let rows = || tables.rows("modules").filter(|row| row.text("kind") == "pypi");
    rows().find(|row| row.text("conda") == conda).or_else(|| rows().find(|row| row.text("dist") == conda))?.get("dist")
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn wanted(files: &[(&str, &str)], from: &str) -> Vec<String> {
        let folder = tempfile::tempdir().unwrap();
        for (path, text) in files.iter().chain(&[(".git/HEAD", "")]) {
            let path = folder.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        let project = Project::find(Path::new(from), &Caller::at(folder.path()));
        project.wanted.iter().map(|it| format!("{:?} {}", it.origin, it.requirement)).collect()
    }

    #[test]
    fn the_main_list_above_a_script_counts_with_what_it_includes() {
        let files = [
            ("requirements.txt", "Alpha[x]==1.0 ; os_name == 'nt'  # why\n-r more.txt\n-e .\n"),
            ("more.txt", "beta<2\n"),
            ("requirements-dev.txt", "gamma\n"),
            ("tools/train.py", ""),
        ];
        assert_eq!(wanted(&files, "tools"), ["Declared Alpha[x]==1.0 ; os_name == 'nt'", "Declared beta<2"]);
        assert!(wanted(&[("requirements.txt", "alpha"), ("inner/.git/HEAD", "")], "inner").is_empty());
    }

    #[test]
    fn reads_every_kind_of_declaration() {
        for (file, text) in [
            ("pyproject.toml", "[project]\ndependencies = ['numpy>=1,<2']\n[project.optional-dependencies]\na = ['b']"),
            ("pyproject.toml", "[tool.poetry.dependencies]\npython = '^3.9'\nnumpy = '^1'"),
            ("pyproject.toml", "[tool.pixi.pypi-dependencies]\nnumpy = { version = '>=1,<2' }"),
            ("pixi.toml", "[dependencies]\npython = '3.11.*'\nmkl = '*'\nnumpy = '>=1,<2'"),
            ("environment.yml", "dependencies:\n- python=3.9\n- mkl\n- numpy>=1,<2\n"),
            ("setup.cfg", "[options]\ninstall_requires =\n    numpy>=1,<2\n    # b\nzip_safe = no\n"),
            ("setup.py", "setup(install_requires=['numpy>=1,<2'])"),
            ("setup.py", "NEEDS = ['numpy>=1,<2']\nif __name__ == '__main__':\n    setup(install_requires=NEEDS)"),
        ] {
            assert_eq!(wanted(&[(file, text)], "."), ["Declared numpy>=1,<2"], "{text}");
        }
    }

    #[test]
    fn reads_locks_without_local_packages_and_forks() {
        let entry = |name, version, source| format!("[[package]]\nname = '{name}'\nversion = '{version}'\n{source}\n");
        let registry = "source = { registry = 'x' }";
        let uv =
            [("a", "1", registry), ("b", "1", registry), ("b", "2", registry), ("me", "1", "source.virtual = '.'")];
        let uv = uv.map(|(name, version, source)| entry(name, version, source)).concat();
        let poetry = entry("a", "1", "") + &entry("b", "1", "source.type = 'git'");
        let pixi = "packages:\n- conda: https://x/linux-64/mkl-2024.1-h1_0.conda\n- pypi: https://x/a.whl\n  name: a\n  version: '1'\n";
        for lock in [("uv.lock", uv.as_str()), ("poetry.lock", &poetry), ("pixi.lock", pixi)] {
            assert_eq!(wanted(&[("pyproject.toml", ""), lock], "."), ["Locked a==1"], "{}", lock.0);
        }
    }

    #[test]
    fn reads_version_asserts() {
        let code = "import numpy as np, sklearn, torch\nassert np.__version__ == '1.26.4'\n\
            assert sklearn.__version__.startswith('1.2')\nassert parse(torch.__version__) >= parse('2.1'), 'old'\n\
            require_version('datasets>=2', 'hint')\nif old:\n    assert np.__version__ == '1.0'\n";
        let expected = ["numpy==1.26.4", "scikit-learn==1.2.*", "torch>=2.1", "datasets>=2"];
        assert_eq!(wanted(&[("main.py", code)], "."), expected.map(|it| format!("Asserted {it}")));
    }
}
