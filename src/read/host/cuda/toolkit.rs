//! Copies of CUDA: toolkits, conda's packages and NVIDIA's wheels.

use std::path::{Path, PathBuf};

use super::{
    Visited, conda_version, defined, find_header, include_folders, installation, library_folders, library_in, source_of,
};
use crate::model::Facts;
use crate::model::facts::{Installation, Source};
use crate::read::host::loader::Loader;
use crate::read::host::{minor_version, numbers, packages, shown};
use crate::system::search::{self, file_name};
use crate::system::{Caller, small_text};

/// A folder that CUDA may be installed under.
pub struct Home {
    pub path: PathBuf,
    pub why: &'static str,
    /// Whether builds take it without asking if it has a compiler.
    pub is_default: bool,
}

/// Where a build of a torch extension looks first, and why. A variable counts even if it is wrong.
pub fn pointed_at(caller: &Caller) -> impl Iterator<Item = (PathBuf, &'static str)> {
    let named = ["CUDA_HOME", "CUDA_PATH"].into_iter().filter_map(|name| Some((caller.path_in(name)?, name)));
    let is_toolkit =
        |home: &PathBuf| version(home).is_some() || find_header(&include_folders(home), "crt/host_config.h").is_some();
    let on_path = caller.program("nvcc").and_then(|nvcc| {
        let above = |nvcc: &Path| Some(nvcc.parent()?.parent()?.to_owned());
        above(&nvcc).filter(is_toolkit).or_else(|| above(&nvcc.canonicalize().ok()?))
    });
    named.chain(on_path.map(|home| (home, "nvcc on PATH")))
}

/// In the order in which a build looks, and then the rest, newest first.
pub fn homes(facts: &Facts, caller: &Caller) -> Vec<Home> {
    let prefixes =
        facts.python.base_prefix.as_str().map(PathBuf::from).into_iter().chain(caller.path_in("CONDA_PREFIX"));
    let conda = prefixes.map(|prefix| if cfg!(windows) { prefix.join("Library") } else { prefix });
    let mut versioned = match caller.path_in("ProgramFiles").filter(|_| cfg!(windows)) {
        Some(programs) => search::entries(programs.join(r"NVIDIA GPU Computing Toolkit\CUDA"), |_| true),
        None => {
            ["/usr/local", "/opt"].iter().flat_map(|it| search::entries(it, |name| name.starts_with("cuda"))).collect()
        }
    };
    versioned
        .sort_by_key(|home| std::cmp::Reverse(numbers(file_name(home).trim_start_matches(|c: char| !c.is_numeric()))));

    let all = pointed_at(caller)
        .map(|(home, why)| (home, why, true))
        .chain(cfg!(unix).then(|| ("/usr/local/cuda".into(), "the default place", true)))
        .chain(conda.filter(|home| source_of(home) == Source::Conda).map(|home| (home, "conda", false)))
        .chain(versioned.into_iter().chain(cfg!(unix).then(|| "/usr".into())).map(|home| (home, "its files", false)));
    let mut visited = Visited::default();
    all.filter(|(path, ..)| visited.is_new(path))
        .map(|(path, why, is_default)| Home { path, why, is_default })
        .collect()
}

pub fn in_homes<'a>(homes: &'a [Home], loader: &Loader) -> Vec<(&'a Home, Installation)> {
    let toolkit = |home: &Path| {
        let version = version(home)?;
        let runtime = library_folders(home).iter().find_map(|folder| library_in(folder, "cudart"));
        let nvcc = search::program_in(&home.join("bin"), "nvcc").as_deref().map(shown);
        Some(Installation { nvcc, ..installation(version, source_of(home), home, runtime.as_deref(), loader) })
    };
    homes.iter().filter_map(|home| Some((home, toolkit(&home.path)?))).collect()
}

/// Wheels up to CUDA 12 have a folder each, and later ones share `nvidia/cu13`.
pub fn in_wheels(facts: &Facts, loader: &Loader) -> Vec<Installation> {
    let wheel = |name: &String| {
        name.strip_prefix("nvidia-cuda-runtime").filter(|rest| rest.is_empty() || rest.starts_with("-cu"))?;
        let version = minor_version(&facts.package(name)?.version);
        let major = *numbers(&version).first()?;
        let folder = if major >= 13 { format!("nvidia/cu{major}") } else { "nvidia/cuda_runtime".to_owned() };
        let home = packages::find(facts, &folder)?;
        let runtime = library_folders(&home).iter().find_map(|folder| library_in(folder, "cudart"));
        let nvcc = search::program_in(&home.join("bin"), "nvcc").as_deref().map(shown);
        Some(Installation { nvcc, ..installation(version, Source::Wheel, &home, runtime.as_deref(), loader) })
    };
    facts.packages.keys().filter_map(wheel).collect()
}

fn version(home: &Path) -> Option<String> {
    let read = |file: &str| small_text::read(home.join(file));
    let in_json = || {
        let parts: serde_json::Value = serde_json::from_str(&read("version.json")?).ok()?;
        ["cuda", "cuda_nvcc", "cuda_cudart"].iter().find_map(|part| parts[part]["version"].as_str()).map(str::to_owned)
    };
    let in_text = || Some(read("version.txt")?.strip_prefix("CUDA Version ")?.trim().to_owned());
    let in_conda = || conda_version(home, &["cuda-nvcc-tools", "cuda-nvcc", "cudatoolkit", "cuda-cudart"]);
    let in_header = || {
        let headers = [("include/cuda_runtime_api.h", "CUDART_VERSION"), ("include/cuda.h", "CUDA_VERSION")];
        let number = headers.into_iter().find_map(|(file, name)| defined(&read(file)?, name))?;
        Some(format!("{}.{}", number / 1000, number % 1000 / 10))
    };
    // NVIDIA's runtime images have only the libraries, in a folder named for the version.
    let in_name = || {
        library_folders(home).iter().find_map(|folder| library_in(folder, "cudart"))?;
        let folder = home.canonicalize().ok()?;
        Some(file_name(&folder).strip_prefix("cuda-")?.to_owned())
    };
    let version = in_json().or_else(in_text).or_else(in_conda).or_else(in_header).or_else(in_name)?;
    (numbers(&version).len() >= 2).then(|| minor_version(&version))
}
