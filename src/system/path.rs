//! Paths without `.` and `..`.

use std::path::{Component, Path, PathBuf};

/// Each `..` goes with the name before it, as in Python's `os.path.normpath`.
pub fn tidy(path: &Path) -> PathBuf {
    tidy_up_to(path, |_| false)
}

/// A `..` after a link stays, so that the path still leads to the same file. Links are not resolved, as labels lie
/// beside a link to the images.
pub fn tidy_on_disk(path: &Path) -> PathBuf {
    tidy_up_to(path, Path::is_symlink)
}

fn tidy_up_to(path: &Path, is_link: fn(&Path) -> bool) -> PathBuf {
    let mut tidied = PathBuf::new();
    for part in path.components() {
        match (part, tidied.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) if !is_link(&tidied) => _ = tidied.pop(),
            _ => tidied.push(part),
        }
    }
    tidied
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dots_go_as_far_as_there_are_names_to_take() {
        for (path, tidied) in [("/a/./b/../c", "/a/c"), ("/../a", "/a"), ("./a/../../b", "../b"), ("../..", "../..")] {
            assert_eq!(tidy(Path::new(path)), Path::new(tidied));
        }
    }

    #[test]
    #[cfg(unix)]
    fn on_disk_the_way_back_from_a_link_stays() {
        let folder = tempfile::tempdir().unwrap();
        let at = |path| folder.path().join(path);
        std::fs::create_dir_all(at("a/b")).unwrap();
        std::os::unix::fs::symlink(at("a/b"), at("link")).unwrap();
        assert_eq!(tidy_on_disk(&at("a/../link/../../a")), at("link/../../a"));
    }
}
