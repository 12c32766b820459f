//! nvcc, and the headers of CUDA and cuDNN.

use std::path::{Path, PathBuf};

use super::{Effort, dotted_number};
use crate::model::facts::{CudnnHeaders, Nvcc, Source};
use crate::model::{Fact, Facts};
use crate::read::host::cuda::{cudnn, find_header, include_folders, toolkit};
use crate::read::host::{minor_version, shown};
use crate::system::{Caller, search, small_text};

/// What nvcc itself needs, and then what torch's and TensorFlow's headers include.
const HEADERS: [&str; 5] = ["cuda_runtime.h", "cublas_v2.h", "cusparse.h", "cusolverDn.h", "thrust/complex.h"];

/// Where a build looks, and why.
pub fn home<'a>(facts: &'a Facts, caller: &Caller) -> Option<(PathBuf, &'a str)> {
    let usual = || Some((facts.cuda.toolkit_home.as_str()?.into(), facts.cuda.toolkit_home.origin()?));
    toolkit::pointed_at(caller).next().or_else(usual)
}

pub fn examine(home: &Path, why: &str, facts: &Facts, effort: Effort) -> Fact<Nvcc> {
    let Some(program) = search::program_in(&home.join("bin"), "nvcc") else { return Fact::Absent };
    let toolkits = facts.cuda.toolkits.value().into_iter().flatten();
    let listed = toolkits.filter(|it| Path::new(&it.home) == home).map(|it| it.version.clone()).next();
    let asked = || dotted_number(effort.ask(&program, "--version")?.split_once("release")?.1);
    let Some(version) = (if effort.thorough { asked().or(listed) } else { listed.or_else(asked) }) else {
        return Fact::unknown(format!("{} does not tell its version", program.display()));
    };
    let mut folders = include_folders(home);
    let config = find_header(&folders, "crt/host_config.h").and_then(small_text::read).unwrap_or_default();
    let [newest_gcc, newest_clang, newest_msvc] = limits(&config);
    folders.extend(effort.caller.folders("CPATH").into_iter().chain(["/usr/include".into()]));
    let architectures = effort.thorough.then(|| effort.ask(&program, "--list-gpu-code")).flatten().unwrap_or_default();
    let nvcc = Nvcc {
        version,
        home: shown(home),
        newest_gcc,
        newest_clang,
        newest_msvc,
        architectures: architectures.split_whitespace().filter(|it| it.starts_with("sm_")).map(str::to_owned).collect(),
        missing_headers: HEADERS
            .iter()
            .filter(|it| find_header(&folders, it).is_none())
            .map(|it| it.to_string())
            .collect(),
    };
    Fact::known(nvcc, why)
}

/// The newest GCC, Clang and MSVC that `crt/host_config.h` lets through.
fn limits(config: &str) -> [Option<String>; 3] {
    // Tests for old versions and special builds come too; the one that counts guards the last such error.
    let newest = |name: &str, complaint: &str| {
        let (before, _) = config.rsplit_once(complaint)?;
        let test = before.lines().rfind(|line| line.trim_start().starts_with("#if"))?;
        let (_, rest) = test.split_once(&format!("{name} >"))?;
        let number = rest.trim_start_matches(['=', ' ']).split(|c: char| !c.is_ascii_digit()).next()?;
        number.parse::<u32>().ok()?.checked_sub(rest.starts_with('=').into())
    };
    let msvc = newest("_MSC_VER", "#error -- unsupported Microsoft Visual Studio version");
    [
        newest("__GNUC__", "unsupported GNU version").map(|major| major.to_string()),
        newest("__clang_major__", "unsupported clang version").map(|major| major.to_string()),
        msvc.map(|number| format!("{}.{}", number / 100, number % 100)),
    ]
}

/// A wheel's copy has no unversioned library to link with.
pub fn cudnn_headers(facts: &Facts) -> Option<CudnnHeaders> {
    let copies = facts.cuda.cudnns.value().into_iter().flatten().filter(|copy| copy.source != Source::Wheel);
    let homes = facts.cuda.toolkit_home.as_str().into_iter().chain(copies.map(|copy| copy.home.as_str()));
    homes.chain(["/usr"]).find_map(|home| {
        Some(CudnnHeaders { version: minor_version(&cudnn::in_header(Path::new(home))?), home: home.to_owned() })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_limits_and_not_the_other_tests() {
        let config = "\
#if __GNUC__ > 12
#error -- unsupported GNU version!
#if (__GRCO_CLANG_COMPILER__ == 1) && ((__clang_major__ < 16) || (__clang_major__ > 22))
#error -- unsupported Grace clang version!
#if (__clang_major__ >= 16) || (__clang_major__ < 3)
#error -- unsupported clang version!
#if _MSC_VER < 1910 || _MSC_VER >= 1940
#error -- unsupported Microsoft Visual Studio version!
#if __GNUC__ > 4 || _MSC_VER >= 1500
";
        assert_eq!(limits(config), ["12", "15", "19.39"].map(|it| Some(it.to_owned())));
    }
}
