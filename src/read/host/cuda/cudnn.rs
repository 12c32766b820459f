//! Copies of cuDNN.

use std::path::{Path, PathBuf};

use super::toolkit::Home;
use super::{
    Visited, conda_version, defined, find_header, include_folders, installation, library_folders, library_in, source_of,
};
use crate::model::Facts;
use crate::model::facts::Installation;
use crate::read::host::binary::Binary;
use crate::read::host::loader::Loader;
use crate::read::host::{numbers, packages};
use crate::system::search::file_name;
use crate::system::small_text;

/// Frameworks prefer the copy in their own environment to the system's.
pub fn find(facts: &Facts, homes: &[Home], loader: &Loader) -> Vec<Installation> {
    let bundled = packages::find(facts, "torch/lib");
    let wheel = packages::find(facts, "nvidia/cudnn");
    let conda = homes.iter().filter(|home| super::conda_prefix(&home.path).is_some()).map(|home| home.path.clone());
    let in_environment = wheel.into_iter().chain(conda).flat_map(|home| library_folders(&home));
    let elsewhere: Vec<PathBuf> =
        loader.caller.path_in("CUDNN_PATH").into_iter().chain(homes.iter().map(|home| home.path.clone())).collect();
    let folders = (bundled.into_iter().chain(in_environment))
        .chain(loader.folders_for("libcudnn.so"))
        .chain(elsewhere.iter().flat_map(|home| library_folders(home)));

    let mut visited = Visited::default();
    let libraries = folders.filter(|folder| visited.is_new(folder)).filter_map(|folder| library_in(&folder, "cudnn"));
    let mut found: Vec<_> = libraries.filter_map(|library| describe(&library, facts, loader)).collect();
    if found.is_empty() {
        let headers_only = |home: &PathBuf| Some(installation(in_header(home)?, source_of(home), home, None, loader));
        found.extend(elsewhere.iter().filter_map(headers_only));
    }
    found
}

fn describe(library: &Path, facts: &Facts, loader: &Loader) -> Option<Installation> {
    let is_library_folder = |folder: &&Path| ["lib", "lib64", "bin"].contains(&file_name(folder));
    let home = library.ancestors().take(3).find(is_library_folder).and_then(Path::parent).or(library.parent())?;
    let major = file_name(library).rsplit_once(['_', 'o'])?.1.trim_matches('.').split('.').next()?;
    let fits = |version: &String| version.split('.').next() == Some(major);
    let in_file_name = || {
        let file = library.canonicalize().ok()?;
        Some(file_name(&file).split_once(".so.")?.1.to_owned()).filter(|version| numbers(version).len() >= 3)
    };
    let in_torch = || facts.package("torch")?.cudnn.clone().filter(|_| file_name(home) == "torch");
    let version = (in_library(library, major).or_else(in_file_name))
        .or_else(|| in_header(home).filter(fits))
        .or_else(|| conda_version(home, &["libcudnn", "cudnn"]).filter(fits))
        .or_else(|| in_torch().filter(fits));
    Some(installation(version.unwrap_or(major.to_owned()), source_of(home), home, Some(library), loader))
}

/// `libcudnn.so` only dispatches. Its neighbour exports the version, which no header can contradict.
fn in_library(library: &Path, major: &str) -> Option<String> {
    let part = if major == "8" { "cudnn_ops_infer" } else { "cudnn_graph" };
    let neighbour = Binary::open(&library.with_file_name(format!("lib{part}.so.{major}")))?;
    let [patch, minor, major, _] = neighbour.variable(&format!("{part}_version"))?;
    Some(format!("{major}.{minor}.{patch}"))
}

pub fn in_header(home: &Path) -> Option<String> {
    let folders = include_folders(home);
    ["cudnn_version.h", "cudnn.h"].into_iter().find_map(|name| {
        let header = small_text::read(find_header(&folders, name)?)?;
        let part = |name| defined(&header, name);
        let patch = part("CUDNN_PATCHLEVEL").map(|patch| format!(".{patch}")).unwrap_or_default();
        Some(format!("{}.{}{patch}", part("CUDNN_MAJOR")?, part("CUDNN_MINOR")?))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_header_may_be_in_debian_s_folder_for_the_processor() {
        let home = tempfile::tempdir().unwrap();
        let folder = home.path().join(format!("include/{}-linux-gnu", std::env::consts::ARCH));
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join("cudnn_version.h"), "#define CUDNN_MAJOR 8\n#define CUDNN_MINOR 9\n").unwrap();
        assert_eq!(in_header(home.path()).as_deref(), Some("8.9"));
    }
}
