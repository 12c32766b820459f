//! What JAX and ONNX Runtime were built for.

use std::path::PathBuf;

use super::{assigned, find};
use crate::model::Facts;
use crate::model::facts::{GpuLibrary, Package};
use crate::read::host::binary::Binary;
use crate::read::host::loader::Loader;
use crate::read::host::{minor_version, shown};
use crate::system::search::{self, file_name};
use crate::system::small_text;

/// JAX gets its GPU support from a plugin. Before 0.4.27 or so, jaxlib had builds such as `+cuda12.cudnn89`.
pub fn read_jax(package: &mut Package, facts: &Facts, _: &Loader) -> Option<()> {
    let plugins = find(facts, "jax_plugins").map(|folder| search::entries(folder, |_| true)).unwrap_or_default();
    let plugin = |prefix: &str| plugins.iter().rfind(|plugin| file_name(plugin).starts_with(prefix));
    let tag = facts.package("jaxlib")?.version.split_once("+cuda").map(|(_, tag)| tag);
    let cuda = plugin("xla_cuda").map(|plugin| &file_name(plugin)["xla_cuda".len()..]).or(tag);
    package.cuda = cuda.and_then(|version| version.get(..2)).map(str::to_owned);
    let library = plugin("xla_cuda").and_then(|plugin| Binary::open(&plugin.join("xla_cuda_plugin.so")));
    package.architectures = library.map(|library| library.architectures()).unwrap_or_default();
    let build = match () {
        () if package.cuda.is_some() => "cuda",
        () if plugin("xla_rocm").is_some() => "rocm",
        () if plugin("metal").is_some() => "mps",
        () if facts.package("libtpu").is_some() => "tpu",
        () => "cpu",
    };
    package.build = Some(build.to_owned());
    Some(())
}

pub fn read_onnxruntime_gpu(package: &mut Package, facts: &Facts, loader: &Loader) -> Option<()> {
    package.build = Some("cuda".to_owned());
    let home = find(facts, "onnxruntime/capi")?;
    let infos =
        ["build_and_package_info.py", "version_info.py"].into_iter().filter_map(|it| small_text::read(home.join(it)));
    package.cuda = { infos }.find_map(|info| assigned(&info, "cuda_version").map(minor_version));

    let needed = Binary::open(&home.join("libonnxruntime_providers_cuda.so"))?.dynamic(&loader.search)?.needed;
    let version_of =
        |stem| needed.iter().find_map(|name| name.strip_prefix(stem)).map(|it| it.trim_end_matches(".0").to_owned());
    package.cuda = package.cuda.take().or(version_of("libcudart.so."));
    package.cudnn = version_of("libcudnn.so.");
    // Importing torch or calling `preload_dlls()` first makes the wheels' libraries available too.
    let wheels = find(facts, "nvidia").map(|folder| search::entries(folder, |_| true)).unwrap_or_default();
    let preloaded: Vec<PathBuf> =
        wheels.iter().map(|wheel| wheel.join("lib")).chain(find(facts, "torch/lib")).collect();
    let names = needed.into_iter().filter(|name| name.starts_with("libcu") && !name.starts_with("libcuda.so"));
    let locate =
        |name: String| GpuLibrary { path: loader.find_for(&name, &[], &preloaded).as_deref().map(shown), name };
    package.gpu_libraries = names.map(locate).collect();
    Some(())
}
