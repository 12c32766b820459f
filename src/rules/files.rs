//! Finds the files of a folder of rules. `build.rs` compiles this file too.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// The folder's `.toml` files, or if it has none, those of all the folders in it.
pub fn rule_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let own = with_extension(entries(folder)?, "toml");
    Ok(if own.is_empty() { with_extension(descendants(folder)?, "toml") } else { own })
}

pub fn tables(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let folder = folder.join("tables");
    Ok(if folder.is_dir() { with_extension(entries(&folder)?, "tsv") } else { Vec::new() })
}

fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths: Vec<_> = fs::read_dir(folder)?.flatten().map(|entry| entry.path()).collect();
    paths.sort();
    Ok(paths)
}

/// Links to folders are not followed, as they may lead in a circle.
fn descendants(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for path in entries(folder)? {
        if path.is_dir() && !path.is_symlink() {
            paths.extend(descendants(&path)?);
        } else {
            paths.push(path);
        }
    }
    Ok(paths)
}

fn with_extension(mut paths: Vec<PathBuf>, extension: &str) -> Vec<PathBuf> {
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths
}
