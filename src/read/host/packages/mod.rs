//! The installed distributions, and what each framework was built for, without importing any.

mod others;
mod tensorflow;
mod torch;

use std::path::{Path, PathBuf};

use super::loader::Loader;
use crate::model::facts::{Os, Package};
use crate::model::{Fact, Facts};
use crate::python::frameworks;
use crate::python::installed::{Distribution, Installed};
use crate::system::search;

/// Fills in a framework's build facts. None if its files are not where they should be.
type Reader = fn(&mut Package, &Facts, &Loader) -> Option<()>;

pub fn add_to(facts: &mut Facts, loader: &Loader) {
    let Some(path) = facts.python.path.value() else { return };
    let fact = |it: &Distribution| {
        let package = Package { version: it.version.clone(), ..Package::default() };
        (it.name.clone(), Fact::known(package, super::shown(&it.site)))
    };
    facts.packages = Installed::on_path(path).active().map(fact).collect();
    let readers: Vec<_> = facts.packages.keys().filter_map(|name| Some((name.clone(), reader(name)?))).collect();
    for (name, read) in readers {
        let Some(Fact::Known { mut value, from }) = facts.packages.get(&name).cloned() else { continue };
        read(&mut value, facts, loader);
        facts.packages.insert(name, Fact::Known { value, from });
    }
    facts.python.protobuf = protobuf(facts);
}

fn reader(distribution: &str) -> Option<Reader> {
    Some(match distribution {
        "torch" => torch::read,
        "torchvision" => |package, facts, _| torch::read_companion(package, facts, "torchvision"),
        "torchaudio" => |package, facts, _| torch::read_companion(package, facts, "torchaudio"),
        "jax" | "jaxlib" => others::read_jax,
        "onnxruntime-gpu" => others::read_onnxruntime_gpu,
        "onnxruntime" => |package, _, _| package.build.replace("cpu".to_owned()).map(drop),
        name if frameworks::TENSORFLOW.contains(&name) => tensorflow::read,
        _ => return None,
    })
}

/// The first file or folder of this name on `sys.path`.
pub fn find(facts: &Facts, relative: &str) -> Option<PathBuf> {
    let below = |entry: &String| relative.split('/').fold(PathBuf::from(entry), |path, part| path.join(part));
    facts.python.path.value()?.iter().map(below).find(|path| path.exists())
}

/// The string in `name = '...'`, with or without an annotation.
fn assigned<'a>(source: &'a str, name: &str) -> Option<&'a str> {
    let mut assignments = source.lines().filter_map(|line| line.split_once('='));
    let (_, value) =
        assignments.find(|(target, _)| target.split(':').next().is_some_and(|it| it.trim_end() == name))?;
    quoted(value)
}

/// The string that `text` starts with.
fn quoted(text: &str) -> Option<&str> {
    text.trim_start().strip_prefix(['\'', '"'])?.split(['\'', '"']).next().filter(|text| !text.is_empty())
}

fn is_apple_silicon(facts: &Facts) -> bool {
    Os::HERE == Os::Macos && facts.python.arch.as_str() == Some("aarch64")
}

/// As `google.protobuf.internal.api_implementation` decides.
fn protobuf(facts: &Facts) -> Fact<String> {
    const VARIABLE: &str = "PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION";
    let Some(protobuf) = find(facts, "google/protobuf") else { return Fact::Absent };
    let has_extension = |folder: &Path| !search::entries(folder, |name| name.starts_with("_message.")).is_empty();
    let has_upb = has_extension(&protobuf.with_file_name("_upb"));
    match facts.env.get(VARIABLE).and_then(Fact::as_str) {
        Some("upb") if !has_upb => Fact::known("python", "its files"),
        Some(chosen) => Fact::known(chosen, VARIABLE),
        None if has_upb => Fact::known("upb", "its files"),
        None if has_extension(&protobuf.join("pyext")) => Fact::known("cpp", "its files"),
        None => Fact::known("python", "its files"),
    }
}
