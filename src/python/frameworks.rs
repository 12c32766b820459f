//! Which distributions make up each framework.

use super::version;

/// The distributions that supply `import tensorflow`.
pub const TENSORFLOW: [&str; 9] = [
    "tensorflow",
    "tensorflow-cpu",
    "tensorflow-gpu",
    "tensorflow-intel",
    "tensorflow-macos",
    "tensorflow-cpu-aws",
    "tensorflow-rocm",
    "tf-nightly",
    "tf-nightly-cpu",
];

/// Each framework, with the distributions that supply or accompany it.
const FRAMEWORKS: [(&str, &[&str]); 4] = [
    ("torch", &["torch", "torchvision", "torchaudio"]),
    ("tensorflow", &TENSORFLOW),
    ("jax", &["jax", "jaxlib"]),
    ("onnxruntime", &["onnxruntime", "onnxruntime-gpu"]),
];

pub fn all() -> impl Iterator<Item = &'static str> {
    FRAMEWORKS.iter().map(|(name, _)| *name)
}

pub fn framework_of(distribution: &str) -> Option<&'static str> {
    FRAMEWORKS.iter().find(|(_, members)| members.contains(&distribution)).map(|(name, _)| *name)
}

pub fn members(framework: &str) -> &'static [&'static str] {
    FRAMEWORKS.iter().find(|(name, _)| *name == framework).map_or(&[], |(_, members)| members)
}

/// Whether it is installed beside its framework, and not in its place.
pub fn is_companion(distribution: &str) -> bool {
    matches!(distribution, "torchvision" | "torchaudio" | "jaxlib")
}

/// The name of a build, such as `cu126`, `rocm7.2` or `cpu`.
pub fn tag(kind: &str, runtime: Option<&str>) -> String {
    match (kind, runtime) {
        ("cuda", Some(cuda)) => format!("cu{}", version::minor(cuda).replace('.', "")),
        ("rocm", Some(rocm)) => format!("rocm{rocm}"),
        _ => "cpu".to_owned(),
    }
}
