//! Finds a project's own code.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::system::search::file_name;
use crate::system::small_text;

#[derive(Debug, Default)]
pub struct Walk {
    /// In order of their paths.
    pub files: Vec<PathBuf>,
    /// The folders that could not be listed.
    pub unreadable: Vec<(PathBuf, std::io::Error)>,
}

/// The scripts and notebooks under `root`, less what `.gitignore` files exclude, hidden folders
/// and Python environments. Links to folders are not followed.
pub fn code(root: &Path) -> Walk {
    let real = root.canonicalize().unwrap_or(root.to_owned());
    let height = real.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
    let mut above: Vec<_> = real.ancestors().skip(1).take(height).flat_map(rules_in).collect();
    above.reverse();
    let walk_with = |mut rules| {
        let mut walk = Walk::default();
        walk.descend(root, &real, &mut rules);
        walk.files.sort();
        walk
    };
    let obeys_above = !above.is_empty();
    let walk = walk_with(above);
    // A folder that is ignored as a whole was still asked for by name.
    if obeys_above && walk.files.is_empty() { walk_with(Vec::new()) } else { walk }
}

impl Walk {
    /// `real` is `folder` as `rules` know it. The innermost rules come last.
    fn descend(&mut self, folder: &Path, real: &Path, rules: &mut Vec<Gitignore>) {
        let entries = match folder.read_dir() {
            Ok(entries) => entries.flatten(),
            Err(error) => return self.unreadable.push((folder.to_owned(), error)),
        };
        let outer = rules.len();
        rules.extend(rules_in(real));
        for entry in entries {
            let (path, Ok(kind)) = (entry.path(), entry.file_type()) else { continue };
            if file_name(&path).starts_with('.') || kind.is_file() && !has_code_extension(&path) {
                continue;
            }
            let real = real.join(entry.file_name());
            let mut verdicts = rules.iter().rev().map(|rules| rules.matched(&real, kind.is_dir()));
            match () {
                () if verdicts.find(|it| !it.is_none()).is_some_and(|it| it.is_ignore()) => {}
                () if !path.is_dir() => self.files.extend(has_code_extension(&path).then_some(path)),
                () if kind.is_dir() && !is_foreign(&path) => self.descend(&path, &real, rules),
                () => {}
            }
        }
        rules.truncate(outer);
    }
}

/// The files are read here, as the library would wait on a pipe and read a device without end.
fn rules_in(folder: &Path) -> Option<Gitignore> {
    let mut rules = GitignoreBuilder::new(folder);
    for text in [".git/info/exclude", ".gitignore"].iter().filter_map(|name| small_text::read(folder.join(name))) {
        // Git too passes over a line that makes no sense.
        text.lines().for_each(|line| _ = rules.add_line(None, line));
    }
    rules.build().ok().filter(|rules| !rules.is_empty())
}

pub fn has_code_extension(path: &Path) -> bool {
    path.extension().is_some_and(|found| ["py", "pyw", "ipynb"].iter().any(|known| found.eq_ignore_ascii_case(known)))
}

/// Whether a folder holds an environment or a tool's output, and so nothing of the user's own.
pub fn is_foreign(folder: &Path) -> bool {
    const NAMES: &[&str] = &["site-packages", "dist-packages", "node_modules", "__pycache__", "__MACOSX"];
    folder.file_name().is_some_and(|name| NAMES.iter().any(|foreign| name == *foreign))
        || folder.join("pyvenv.cfg").exists()
        || folder.join("conda-meta").exists()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn skips_what_is_ignored_hidden_or_installed() {
        let root = tempfile::tempdir().unwrap();
        let files = ["a.py", "lib/b.ipynb", "old/c.py", "env/pyvenv.cfg", "env/d.py", ".ipynb_checkpoints/e.ipynb"];
        for file in files.map(|file| root.path().join(file)) {
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, "").unwrap();
        }
        std::fs::write(root.path().join(".gitignore"), "old/\n").unwrap();
        assert_eq!(code(root.path()).files, [root.path().join("a.py"), root.path().join("lib/b.ipynb")]);
        assert_eq!(code(&root.path().join("old")).files, [root.path().join("old/c.py")]);
    }

    #[test]
    fn the_innermost_rule_wins_and_rules_above_the_root_count() {
        let root = tempfile::tempdir().unwrap();
        let files =
            [(".git/info/exclude", "mine.py"), (".gitignore", "/src/made_*.py"), ("src/.gitignore", "!made_1.py")];
        for (file, text) in
            files.into_iter().chain(["src/made_1.py", "src/made_2.py", "src/mine.py"].map(|it| (it, "")))
        {
            std::fs::create_dir_all(root.path().join(file).parent().unwrap()).unwrap();
            std::fs::write(root.path().join(file), text).unwrap();
        }
        assert_eq!(code(&root.path().join("src")).files, [root.path().join("src/made_1.py")]);
    }

    #[cfg(unix)]
    #[test]
    fn a_gitignore_that_is_a_device_or_a_pipe_is_not_opened() {
        let root = tempfile::tempdir().unwrap();
        std::fs::create_dir(root.path().join("src")).unwrap();
        std::fs::write(root.path().join("src/a.py"), "").unwrap();
        std::os::unix::fs::symlink("/dev/zero", root.path().join(".gitignore")).unwrap();
        assert!(
            std::process::Command::new("mkfifo").arg(root.path().join("src/.gitignore")).status().unwrap().success()
        );
        assert_eq!(code(root.path()).files, [root.path().join("src/a.py")]);
    }
}
