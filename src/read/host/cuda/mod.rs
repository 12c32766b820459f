//! The copies of CUDA and cuDNN on the machine, from their files. NVML knows of neither.

pub mod cudnn;
pub mod toolkit;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::gpu::driver_release;
use super::loader::Loader;
use super::{numbers, shown};
use crate::model::facts::{ForwardCompatibility, Installation, Source};
use crate::model::kinds::host::DriverStub;
use crate::model::{Evidence, Fact, Facts, Observation};
use crate::system::search::{self, file_name};

pub fn add_to(facts: &mut Facts, loader: &Loader) -> Option<Observation> {
    let homes = toolkit::homes(facts, loader.caller);
    let mut toolkits = toolkit::in_homes(&homes, loader);
    let for_builds = toolkits.iter().find(|(home, toolkit)| home.is_default || toolkit.nvcc.is_some());
    let chosen = |part: fn(&Installation) -> &String| {
        for_builds.map_or(Fact::Absent, |(home, it)| Fact::known(part(it), home.why))
    };
    (facts.cuda.toolkit, facts.cuda.toolkit_home) = (chosen(|it| &it.version), chosen(|it| &it.home));
    let toolkits: Vec<_> = toolkits.drain(..).map(|(_, it)| it).chain(toolkit::in_wheels(facts, loader)).collect();

    let cudnns = cudnn::find(facts, &homes, loader);
    facts.cuda.cudnn = match cudnns.first() {
        Some(first) => Fact::known(&first.version, first.libraries.as_ref().unwrap_or(&first.home)),
        None => Fact::Absent,
    };
    facts.cuda.cudnns = Fact::known(cudnns, "their files");
    facts.cuda.toolkits = Fact::known(toolkits, "their files");

    let libcuda = loader.find("libcuda.so.1");
    let compatibility = forward_compatibility(&homes, libcuda.as_deref(), facts.cuda.driver.as_str());
    facts.cuda.forward_compatibility = Fact::known_or_absent(compatibility, "its files");
    libcuda.as_deref().filter(|_| facts.cuda.driver.value().is_some()).and_then(stub)
}

fn forward_compatibility(
    homes: &[toolkit::Home],
    libcuda: Option<&Path>,
    driver: Option<&str>,
) -> Option<ForwardCompatibility> {
    let folders =
        homes.iter().flat_map(|home| ["compat", "compat/lib.real", "cuda-compat"].map(|it| home.path.join(it)));
    let idle = folders.map(|folder| (folder.join("libcuda.so.1"), false));
    libcuda.map(|library| (library.to_owned(), true)).into_iter().chain(idle).find_map(|(library, active)| {
        let release = driver_release(&library)?;
        let is_newer = driver.map_or(!active, |driver| numbers(&release).first() > numbers(driver).first());
        // WSL's library is numbered apart from the Windows driver behind it.
        let folder = library.parent().filter(|folder| is_newer && !folder.starts_with("/usr/lib/wsl"))?;
        Some(ForwardCompatibility { driver: release, folder: shown(folder), active })
    })
}

fn stub(libcuda: &Path) -> Option<Observation> {
    libcuda.canonicalize().ok()?.parent().filter(|folder| file_name(folder) == "stubs")?;
    let evidence = Evidence::new("loader", format!("libcuda.so.1 is {}", libcuda.display()));
    Some(Observation::new(DriverStub { folder: shown(libcuda.parent()?) }).with_evidence(evidence))
}

/// The folders below an installation that may hold its shared libraries.
fn library_folders(home: &Path) -> Vec<PathBuf> {
    let target = format!("targets/{}-linux/lib", if cfg!(target_arch = "aarch64") { "sbsa" } else { "x86_64" });
    let multiarch = format!("lib/{}-linux-gnu", std::env::consts::ARCH);
    let below: &[&str] =
        if cfg!(windows) { &["bin", r"bin\x64", r"bin\x86_64"] } else { &["lib64", &target, &multiarch, "lib"] };
    below.iter().map(|folder| home.join(folder)).collect()
}

/// The folders below an installation that may hold its headers.
pub fn include_folders(home: &Path) -> Vec<PathBuf> {
    let multiarch = home.join(format!("include/{}-linux-gnu", std::env::consts::ARCH));
    let roots = [home.to_owned()].into_iter().chain(search::entries(home.join("targets"), |_| true));
    let below = |root: PathBuf| ["include", "include/cccl", "include/targets/x64"].map(|it| root.join(it));
    roots.flat_map(below).chain([multiarch]).collect()
}

pub fn find_header(folders: &[PathBuf], name: &str) -> Option<PathBuf> {
    folders.iter().map(|folder| folder.join(name)).find(|path| path.is_file())
}

/// The newest `libcudart.so.12` or `cudart64_12.dll` in `folder`, for the stem `cudart`.
fn library_in(folder: &Path, stem: &str) -> Option<PathBuf> {
    // Listing /usr/lib or conda's lib costs more than asking for each name that there has been.
    let names = (7..=15).rev().flat_map(|major| match cfg!(windows) {
        true => ["", "0", "1", "2"].map(|minor| format!("{stem}64_{major}{minor}.dll")),
        false => ["", ".0", ".1", ".2"].map(|minor| format!("lib{stem}.so.{major}{minor}")),
    });
    folder.is_dir().then_some(names)?.map(|name| folder.join(name)).find(|path| path.is_file())
}

fn installation(version: String, source: Source, home: &Path, library: Option<&Path>, loader: &Loader) -> Installation {
    Installation {
        version,
        source,
        home: shown(home),
        libraries: library.and_then(Path::parent).map(shown),
        on_loader_path: library.is_some_and(|library| loader.picks(library)),
        nvcc: None,
    }
}

/// The number in `#define NAME 12`.
fn defined(header: &str, name: &str) -> Option<u32> {
    header.lines().filter(|line| line.starts_with("#define")).find_map(|line| {
        let mut words = line.split_whitespace().skip(1);
        words.next().filter(|word| *word == name).and(words.next()?.parse().ok())
    })
}

/// The conda environment that `home` is, or is the `Library` of.
fn conda_prefix(home: &Path) -> Option<&Path> {
    let prefix = if file_name(home) == "Library" { home.parent()? } else { home };
    prefix.join("conda-meta").is_dir().then_some(prefix)
}

/// The version of the first of these conda packages that is installed at `home`.
fn conda_version(home: &Path, packages: &[&str]) -> Option<String> {
    let records = search::entries(conda_prefix(home)?.join("conda-meta"), |name| name.contains("cud"));
    packages.iter().find_map(|package| {
        let versions = records.iter().filter_map(|record| file_name(record).strip_prefix(package)?.strip_prefix('-'));
        versions.filter_map(|rest| rest.split('-').next()).find(|it| !numbers(it).is_empty()).map(str::to_owned)
    })
}

fn source_of(home: &Path) -> Source {
    match () {
        () if home.ancestors().any(|folder| file_name(folder).ends_with("-packages")) => Source::Wheel,
        () if conda_prefix(home).is_some() => Source::Conda,
        () => Source::System,
    }
}

/// Tells whether a folder exists and is new, however it is spelt.
#[derive(Default)]
struct Visited(HashSet<PathBuf>);

impl Visited {
    fn is_new(&mut self, folder: &Path) -> bool {
        folder.canonicalize().is_ok_and(|folder| self.0.insert(folder))
    }
}
