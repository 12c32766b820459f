//! Which files say what to install.

use std::path::{Path, PathBuf};

use crate::python::requirement::Request;
use crate::system::search::{self, file_name};
use crate::system::small_text;

/// A list with one of these words in its name is not for pip.
const NOT_FOR_PIP: [&str; 11] =
    ["apt", "apk", "brew", "conda", "deb", "debian", "dnf", "readme", "rpm", "system", "yum"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Requirements,
    /// Limits on what is installed, which install nothing themselves.
    Constraints,
    Pyproject,
    Conda,
    Dockerfile,
}

impl Kind {
    /// `path` is absolute, as the names of its folders count.
    pub fn of(path: &Path) -> Option<Self> {
        let name = file_name(path).to_lowercase();
        let (stem, ending) = name.rsplit_once('.').unwrap_or((&name, ""));
        let is_in = |level| path.ancestors().nth(level).is_some_and(|folder| file_name(folder) == "requirements");
        let is_listed = || is_in(1) || (is_in(2) && holds_requirements(path));
        match ending {
            _ if path.is_dir() => None,
            "txt" | "in" if stem.split(['-', '_', '.']).any(|word| NOT_FOR_PIP.contains(&word)) => None,
            "txt" | "in" if stem.contains("constraints") => Some(Self::Constraints),
            "txt" | "in" if stem.contains("requirement") || is_listed() => Some(Self::Requirements),
            "toml" if stem.contains("pyproject") => Some(Self::Pyproject),
            "yml" | "yaml" => (stem.starts_with("environment")
                || (has_line(path, "dependencies:") && has_line(path, "channels:")))
            .then_some(Self::Conda),
            "dockerignore" | "py" | "md" | "log" | "json" | "sh" => None,
            _ => (name.contains("dockerfile") || name.starts_with("containerfile")).then_some(Self::Dockerfile),
        }
    }

    /// Whether a file that nobody named is what its name suggests.
    fn is_borne_out(self, path: &Path) -> bool {
        match self {
            _ if ["requirements.txt", "pyproject.toml", "Dockerfile"].contains(&file_name(path)) => true,
            Self::Requirements | Self::Constraints => holds_requirements(path),
            Self::Pyproject => true,
            Self::Conda => has_line(path, "dependencies:"),
            Self::Dockerfile => has_line(path, "from "),
        }
    }
}

/// `path` if it is such a file, or those at the top of the folder that it is.
pub fn find(path: &Path) -> Vec<(PathBuf, Kind)> {
    let with_kind = |file: PathBuf| Kind::of(&file).map(|kind| (file, kind));
    let folders = [path.to_owned(), path.join("requirements"), path.join("docker")];
    let found = folders.into_iter().flat_map(|folder| search::entries(folder, |_| true)).filter_map(with_kind);
    found.filter(|(file, kind)| kind.is_borne_out(file)).chain(with_kind(path.to_owned())).collect()
}

fn has_line(path: &Path, start: &str) -> bool {
    small_text::read(path).is_some_and(|text| text.to_lowercase().lines().any(|it| it.trim_start().starts_with(start)))
}

/// Whether at least half of its first lines are such as pip reads. One `=` is a slip in such a file.
fn holds_requirements(path: &Path) -> bool {
    let text = small_text::read(path).unwrap_or_default();
    let lines = text.lines().filter_map(|line| line.split(['#', '\\']).next()).map(str::trim);
    let lines: Vec<_> = lines.filter(|line| !line.is_empty()).take(100).collect();
    let is_pip_s = |line: &str| {
        line.starts_with(['-', '.'])
            || line.contains("://")
            || [line, &line.replacen('=', "==", 1)].iter().any(|it| it.parse::<Request>().is_ok())
    };
    2 * lines.iter().filter(|line| is_pip_s(line)).count() >= lines.len()
}
