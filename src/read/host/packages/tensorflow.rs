//! What TensorFlow was built for, and whether it would find that.

use std::path::Path;

use super::{assigned, find, is_apple_silicon, quoted};
use crate::model::Facts;
use crate::model::facts::{GpuLibrary, Package};
use crate::read::host::binary::Binary;
use crate::read::host::loader::Loader;
use crate::read::host::{minor_version, numbers, shown};
use crate::system::small_text;

pub fn read(package: &mut Package, facts: &Facts, loader: &Loader) -> Option<()> {
    let mut places = ["tensorflow", "tensorflow_core"].into_iter();
    let file = places.find_map(|folder| find(facts, &format!("{folder}/python/platform/build_info.py")))?;
    let (home, info) = (file.ancestors().nth(3)?, small_text::read(&file)?);
    let is_set = |flag| entry(&info, flag).is_some_and(|value| value.starts_with("True"));
    let build = match () {
        () if is_set("is_cuda_build") => "cuda",
        () if is_set("is_rocm_build") => "rocm",
        () if is_apple_silicon(facts) && facts.package("tensorflow-metal").is_some() => "mps",
        () => "cpu",
    };
    package.build = Some(build.to_owned());
    if build != "cuda" {
        return Some(());
    }
    let header = small_text::read(home.join("include/external/local_config_cuda/cuda/cuda/cuda_config.h"));
    let config = Config { info: &info, header: header.as_deref().unwrap_or_default() };
    package.cuda = config.version("cuda").map(|version| minor_version(&dotted(version)));
    package.cudnn = config.version("cudnn").map(|version| version.trim_start_matches("64_").to_owned());
    let framework =
        ["2", "1"].iter().find_map(|it| Binary::open(&home.join(format!("libtensorflow_framework.so.{it}"))));
    package.architectures = architectures(&info, home, framework.as_ref());

    let dynamic = framework.and_then(|framework| framework.dynamic(&loader.search)).unwrap_or_default();
    // Without a RUNPATH of its own, it inherits conda's interpreter's.
    let is_conda = facts.python.environment.as_str() == Some("conda") && dynamic.runpath.is_empty() && cfg!(unix);
    let conda = facts.python.prefix.as_str().filter(|_| is_conda).map(|prefix| Path::new(prefix).join("lib"));
    let rpath: Vec<_> = dynamic.rpath.iter().cloned().chain(conda).collect();
    let located = config.libraries(&package.version).map(|name| {
        let path = loader.find_for(&name, &rpath, &dynamic.runpath);
        GpuLibrary {
            path: path.map(|path| shown(&path.canonicalize().ok().filter(|_| cfg!(unix)).unwrap_or(path))),
            name,
        }
    });
    package.gpu_libraries = located.collect();
    Some(())
}

/// What follows a key in `build_info.py`, be it in a list of pairs, in a dict, or a variable.
fn entry<'a>(info: &'a str, key: &str) -> Option<&'a str> {
    let (_, rest) = info.split_once(&format!("'{key}'")).or_else(|| info.split_once(&format!("\n{key} ")))?;
    Some(rest.trim_start_matches([',', ':', '=', ' ']))
}

/// Windows builds write 11.2 as `64_112`.
fn dotted(version: &str) -> String {
    match version.strip_prefix("64_").filter(|digits| digits.is_ascii()) {
        Some(digits) if digits.len() == 3 => format!("{}.{}", &digits[..2], &digits[2..]),
        digits => digits.unwrap_or(version).to_owned(),
    }
}

struct Config<'a> {
    info: &'a str,
    header: &'a str,
}

impl Config<'_> {
    fn version(&self, library: &str) -> Option<&str> {
        let in_header = self.header.split_once(&format!("#define TF_{}_VERSION ", library.to_uppercase()));
        (in_header.and_then(|(_, rest)| quoted(rest)))
            .or_else(|| entry(self.info, &format!("{library}_version")).and_then(quoted))
            .or_else(|| assigned(self.info, &format!("{library}_version_number")))
    }

    /// The files without which it skips every GPU.
    fn libraries(&self, release: &str) -> impl Iterator<Item = String> {
        let needs_curand = numbers(release) < vec![2, 13];
        let stems = ["cudart", "cublas", "cufft", "curand", "cusolver", "cusparse", "cudnn"].into_iter();
        stems.filter(move |stem| *stem != "curand" || needs_curand).filter_map(|stem| {
            let general = if stem == "cudart" { "cuda" } else { "cuda_lib" };
            let version = self.version(stem).or_else(|| self.version(general))?;
            Some(match cfg!(windows) {
                true => format!("{stem}64_{}.dll", version.trim_start_matches("64_").replace('.', "")),
                false => format!("lib{stem}.so.{}", minor_version(version)),
            })
        })
    }
}

/// In TensorFlow's list `compute_90` means machine code as well as PTX. Recent releases have no list.
fn architectures(info: &str, home: &Path, framework: Option<&Binary>) -> Vec<String> {
    let Some(list) = entry(info, "cuda_compute_capabilities").and_then(|rest| rest.split(']').next()) else {
        let kernels = Binary::open(&home.join("libtensorflow_cc.so.2"));
        return framework
            .into_iter()
            .chain(&kernels)
            .map(Binary::architectures)
            .find(|it| !it.is_empty())
            .unwrap_or_default();
    };
    let names: Vec<_> = list.trim_start_matches('[').split(',').filter_map(quoted).collect();
    let machine_code = names.iter().map(|name| name.replace("compute_", "sm_"));
    let mut all: Vec<_> =
        machine_code.chain(names.iter().filter(|it| it.starts_with("compute_")).map(|it| it.to_string())).collect();
    all.dedup();
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_generation_of_build_info() {
        for (info, cuda) in [
            ("\nis_cuda_build = True\ncuda_version_number = '10.0'\n", "10.0"),
            ("build_info = {'cuda_version': '64_101', 'is_cuda_build': True}", "10.1"),
            ("build_info = OrderedDict([('cuda_version', '12.5.1'), ('is_cuda_build', True)])", "12.5.1"),
        ] {
            assert!(entry(info, "is_cuda_build").unwrap().starts_with("True"));
            assert_eq!(dotted(Config { info, header: "" }.version("cuda").unwrap()), cuda);
        }
    }
}
