//! What PyTorch and its companions were built for.

use std::path::Path;

use super::{assigned, find, is_apple_silicon, quoted};
use crate::model::Facts;
use crate::model::facts::Package;
use crate::read::host::binary::Binary;
use crate::read::host::loader::Loader;
use crate::read::host::{minor_version, numbers};
use crate::system::{search, small_text};

pub fn read(package: &mut Package, facts: &Facts, _: &Loader) -> Option<()> {
    let file = find(facts, "torch/version.py")?;
    let (home, source) = (file.parent()?, small_text::read(&file)?);
    take_local_tag(package, &source);
    package.cuda = assigned(&source, "cuda").map(minor_version);
    package.rocm = assigned(&source, "rocm").or(assigned(&source, "hip")).map(minor_version);
    let build = match () {
        () if package.cuda.is_some() => "cuda",
        () if package.rocm.is_some() => "rocm",
        () if assigned(&source, "xpu").is_some() || package.version.ends_with("+xpu") => "xpu",
        () if is_apple_silicon(facts) && numbers(&package.version) >= vec![1, 12] => "mps",
        () => "cpu",
    };
    package.build = Some(build.to_owned());
    package.cxx11_abi = cxx11_abi(home);
    if package.cuda.is_some() {
        package.cudnn = cudnn(home);
        package.architectures = in_header(home).or_else(|| in_library(home, "sm_")).unwrap_or_default();
    } else if package.rocm.is_some() {
        package.architectures = in_library(home, "gfx").unwrap_or_default();
    }
    Some(())
}

/// torchvision and torchaudio tell of their build only in the local tag.
pub fn read_companion(package: &mut Package, facts: &Facts, name: &str) -> Option<()> {
    take_local_tag(package, &small_text::read(find(facts, &format!("{name}/version.py"))?)?);
    let (_, tag) = package.version.split_once('+')?;
    let digits = tag.strip_prefix("cu").filter(|it| it.len() > 1 && it.bytes().all(|byte| byte.is_ascii_digit()));
    package.cuda = digits.map(|digits| format!("{}.{}", &digits[..digits.len() - 1], &digits[digits.len() - 1..]));
    package.rocm = tag.strip_prefix("rocm").map(minor_version);
    let build = digits.map(|_| "cuda").or(["rocm", "xpu", "cpu"].into_iter().find(|build| tag.starts_with(build)));
    package.build = build.map(str::to_owned);
    Some(())
}

/// PyPI allows no `+cu121`, so the metadata lacks it.
fn take_local_tag(package: &mut Package, source: &str) {
    if let Some(version) = assigned(source, "__version__").filter(|it| numbers(it) == numbers(&package.version)) {
        package.version = version.to_owned();
    }
}

fn in_header(home: &Path) -> Option<Vec<String>> {
    let header = small_text::read(home.join("include/ATen/cuda/CUDAConfig.h"))?;
    Some(generated_code(header.split_once("NVCC_FLAGS_EXTRA")?.1.lines().next()?)).filter(|found| !found.is_empty())
}

/// Reads `-gencode;arch=compute_90,code=sm_90` and `code=[sm_90,compute_90]`.
fn generated_code(flags: &str) -> Vec<String> {
    let lists = flags.split("code=").skip(1).filter_map(|rest| rest.split([';', ' ']).next());
    let names = lists.flat_map(|list| list.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
    names.filter(|name| is_architecture(name)).map(str::to_owned).collect()
}

fn is_architecture(name: &str) -> bool {
    let rest = ["sm_", "compute_", "gfx"].iter().find_map(|prefix| name.strip_prefix(prefix));
    rest.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}

/// The string that `torch.cuda.get_arch_list()` splits.
fn in_library(home: &Path, prefix: &str) -> Option<Vec<String>> {
    let library =
        ["lib/libtorch_python.so", "lib/torch_python.dll"].iter().find_map(|it| Binary::open(&home.join(it)))?;
    let strings = library.strings(&[".rodata", ".rdata"], prefix);
    let lists = strings.iter().map(|text| text.split(' ').map(str::to_owned).collect::<Vec<_>>());
    lists.filter(|list| list.iter().all(|name| is_architecture(name))).max_by_key(Vec::len)
}

fn cudnn(home: &Path) -> Option<String> {
    let in_header = || {
        let macros = small_text::read(home.join("include/caffe2/core/macros.h"))?;
        quoted(macros.split_once("\"CUDNN_VERSION\",")?.1).map(str::to_owned)
    };
    let pinned = || {
        let records =
            search::entries(home.parent()?, |name| name.starts_with("torch-") && name.ends_with(".dist-info"));
        let metadata = small_text::read(records.first()?.join("METADATA"))?;
        let pin = metadata.split_once("Requires-Dist: nvidia-cudnn")?.1.lines().next()?.split_once("==")?.1;
        Some(numbers(pin).iter().take(3).map(u64::to_string).collect::<Vec<_>>().join("."))
    };
    in_header().or_else(pinned).filter(|version| !numbers(version).is_empty())
}

/// One function's mangled name tells. The old ABI's library has other `__cxx11` symbols too.
fn cxx11_abi(home: &Path) -> Option<bool> {
    let library = Binary::open(&home.join("lib/libc10.so"))?;
    let names = library.strings(&[".dynstr"], "_ZN3c106detail14torchCheckFailEPKcS2_j");
    let has = |argument: &str| names.iter().any(|name| name.contains(argument));
    has("_jRKNSt7__cxx11").then_some(true).or(has("_jRKSs").then_some(false))
}

#[cfg(test)]
mod tests {
    #[test]
    fn tells_machine_code_from_ptx() {
        let flags = r#" "-gencode;arch=compute_80,code=sm_80;-gencode;arch=compute_90a,code=[sm_90a,compute_90a]""#;
        assert_eq!(super::generated_code(flags), ["sm_80", "sm_90a", "compute_90a"]);
    }
}
