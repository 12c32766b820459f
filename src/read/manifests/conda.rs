//! conda's `environment.yml`.

use anyhow::{Context, Result, anyhow};

use super::requirements::{Installer, PipInstall};
use super::{Base, Environment, Knowledge, Origin, Pin, Place, Source};
use crate::model::{Facts, Reading};
use crate::python::frameworks;
use crate::python::requirement::Request;
use crate::python::version;
use crate::python::yaml::{self, Yaml};

/// The packages whose version is CUDA's, the most telling first.
const CUDA: [&str; 6] = ["pytorch-cuda", "cudatoolkit", "cuda-version", "cuda-toolkit", "cuda", "cuda-runtime"];
const COMPILERS: [&str; 5] = ["cuda", "cuda-toolkit", "cuda-nvcc", "cuda-compiler", "cudatoolkit-dev"];

pub fn read(source: &Source, knowledge: Knowledge, reading: &mut Reading) -> Result<Environment> {
    let document = yaml::parse(&source.text).map_err(|why| anyhow!("{} is not valid YAML: {why}", source.name))?;
    let entries = document["dependencies"].as_vec();
    let entries = entries
        .with_context(|| format!("{} has no `dependencies` list, so it is no conda environment", source.name))?;

    let specs = entries.iter().filter_map(Yaml::as_str);
    let mut environment = Environment::default();
    add_packages(
        &mut environment,
        specs.filter_map(|spec| Some((request(spec)?, source.locate(spec, 0)))).collect(),
        knowledge,
    );

    let start = source.text.lines().position(|line| line.contains("pip:")).unwrap_or(0);
    // The environment is yet to be made, with a pip of its own.
    let unknown = Facts::default();
    let mut install = PipInstall::here(Installer::Pip(None), &unknown, knowledge, reading);
    for line in entries.iter().filter_map(|entry| entry["pip"].as_vec()).flatten().filter_map(Yaml::as_str) {
        install.add_line(line, &source.locate(line, start), &source.folder);
    }
    let installed = install.finish();
    environment.is_partial = installed.is_partial;
    environment.replace_pins(installed.pins, knowledge);
    Ok(environment)
}

/// Sorts what conda is asked for into Python, CUDA and the rest.
pub fn add_packages(environment: &mut Environment, packages: Vec<(Request, Place)>, knowledge: Knowledge) {
    let named = |name: &str| packages.iter().find(|(request, _)| request.name == name);
    let cuda =
        CUDA.iter().find_map(|name| named(name).and_then(|(request, place)| Some((request, place, series(request)?))));
    let has_nvcc = COMPILERS.iter().any(|name| named(name).is_some());
    match (&mut environment.base, &cuda) {
        // Beside an image's CUDA, conda's comes first for some programs only.
        (Some(base), _) if has_nvcc || cuda.is_some() => (base.cuda, base.has_nvcc) = (None, base.has_nvcc || has_nvcc),
        (None, Some((request, place, cuda))) => {
            let cudnn = named("cudnn").and_then(|(request, _)| version::major(&series(request)?));
            let name = format!("{}={cuda}", request.name);
            environment.base = Some(Base { name, place: (*place).clone(), cuda: Some(cuda.clone()), cudnn, has_nvcc });
        }
        _ => {}
    }
    let torch_index = cuda
        .filter(|(request, ..)| request.name == "pytorch-cuda")
        .map(|(.., cuda)| frameworks::tag("cuda", Some(&cuda)));
    let origin = Origin { is_only: torch_index.is_some(), torch_index, is_prebuilt: true, is_unknown: false };
    let (python, pins): (Vec<_>, _) = (packages.into_iter())
        .map(|(request, place)| Pin { request, place, origin: origin.clone() })
        .partition(|pin| pin.request.name == "python");
    environment.python = python.into_iter().next().or(environment.python.take());
    environment.replace_pins(pins, knowledge);
}

/// `11.8` of `==11.8.*`.
fn series(request: &Request) -> Option<String> {
    let (_, pinned) = request.text.split_once("==")?;
    Some(version::minor(&version::release(pinned)?.to_string()))
}

/// `channel::name=version=build` and its kin, as pip would write them. One `=` takes in all that starts so.
pub fn request(spec: &str) -> Option<Request> {
    let spec = spec.rsplit("::").next()?.trim();
    let (name, rest) = spec.split_at(spec.find([' ', '=', '<', '>', '!', '~', '[']).unwrap_or(spec.len()));
    let name = if name == "pytorch" { "torch" } else { name };
    let rest = rest.trim();
    let range = match rest.trim_start_matches(['=', ' ']).split(['=', ' ']).next()?.trim_end_matches(['*', '.']) {
        _ if rest.starts_with(['<', '>', '!', '~']) => rest.replace(".*", ""),
        "" => String::new(),
        version if rest.starts_with("==") && !rest.contains('*') => format!("=={version}"),
        version => format!("=={version}.*"),
    };
    format!("{name}{range}").parse().ok().or_else(|| name.parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn translates_conda_s_specs() {
        for (spec, standard) in [
            ("pytorch::pytorch=2.1.0=py3.10_cuda11.8_cudnn8.7.0_0", "torch==2.1.0.*"),
            ("python 3.10.*", "python==3.10.*"),
            ("numpy>=1.21,<2", "numpy>=1.21,<2"),
            ("torchvision==0.16.0", "torchvision==0.16.0"),
            ("pytorch=*=*cuda*", "torch"),
            ("openssl=1.1.1w", "openssl"),
        ] {
            assert_eq!(request(spec).unwrap().text, standard);
        }
    }
}
