//! The interpreter, and what is installed for it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::words::InterpreterProblem;

/// What a framework can be built to run on.
pub const BUILDS: &[&str] = &["cuda", "rocm", "xpu", "tpu", "mps", "cpu"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Installer {
    Pip,
    Uv,
    Conda,
    Poetry,
    Pixi,
}

group! {
    /// The Python that the user would get.
    Python {
        /// The interpreter's path. Its `from` says why it was chosen.
        executable: String,
        /// Why it does not run.
        #[schemars(extend("x-words" = InterpreterProblem::ALL))]
        problem: String,
        /// What runs it from the user's shell: `python`, `python3`, `py`, or else its path.
        command: String,
        /// Its version.
        version: String,
        /// `cpython` or `pypy`.
        implementation: String,
        /// The processor that it was built for: `x86_64`, `aarch64`, or `x86` for a 32-bit Python.
        arch: String,
        /// Whether it was built without the GIL, and so needs wheels of its own.
        free_threaded: bool,
        /// The environment's folder.
        prefix: String,
        /// The folder of the installation that a venv was made from; otherwise the same as `prefix`.
        base_prefix: String,
        /// The standard library's folder.
        stdlib: String,
        /// Whether installers refuse to change it, as it belongs to the system (PEP 668).
        externally_managed: bool,
        /// What kind of environment it is.
        #[schemars(extend("x-words" = ["venv", "conda", "pyenv", "system"]))]
        environment: String,
        /// The tool that manages the environment.
        installer: Installer,
        /// The folder of the uv, Poetry or pixi project whose lock file rules the environment; `.` from within it.
        project: String,
        /// The distributions that this project lists.
        declared: Vec<String>,
        /// How multiprocessing starts workers by default.
        #[schemars(extend("x-words" = ["fork", "spawn", "forkserver"]))]
        start_method: String,
        /// `sys.path` as a program would find it, without the script's own folder.
        path: Vec<String>,
        /// The entries of `path` that packages are installed into.
        site_packages: Vec<String>,
        /// The one of those that `pip install --user` fills.
        user_site: String,
        /// The endings of the compiled modules that it can load.
        extension_suffixes: Vec<String>,
        /// The modules compiled into the interpreter.
        builtin_modules: Vec<String>,
        /// The top-level modules frozen into it, which no file can shadow either.
        frozen_modules: Vec<String>,
        /// `upb`, `cpp` or `python`: the implementation that protobuf would use.
        protobuf: String,
    }
}

impl Python {
    /// The origin of an `executable` that was merely found in the working folder.
    pub const UNCHOSEN: &str = "the project's .venv";

    /// Whether the user neither named nor activated the environment, so that nothing in it may be run.
    pub fn is_unchosen(&self) -> bool {
        self.executable.origin() == Some(Self::UNCHOSEN)
    }
}

/// An installed distribution. Only frameworks have more than a version.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Package {
    /// With its local tag, as in `2.2.2+cu121`.
    pub version: String,
    /// What it was built to run on.
    #[schemars(extend("x-words" = BUILDS))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub build: Option<String>,
    /// The CUDA version that it was built for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cuda: Option<String>,
    /// The ROCm version that it was built for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rocm: Option<String>,
    /// The cuDNN version that it was built for, which may be only the major one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cudnn: Option<String>,
    /// The GPU code in it: `sm_86` for machine code, `compute_90` for PTX.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub architectures: Vec<String>,
    /// Whether it uses the C++11 ABI of libstdc++.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cxx11_abi: Option<bool>,
    /// The NVIDIA libraries that it looks for only once it runs, and does without if they are missing.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub gpu_libraries: Vec<GpuLibrary>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct GpuLibrary {
    /// Such as `libcudnn.so.9` or `cudart64_110.dll`.
    pub name: String,
    /// The file that the framework would load, or null if it would find none.
    pub path: Option<String>,
}

/// The numbers that a version starts with, for ordering: `12.4.1+local` gives 12, 4 and 1.
pub fn version_numbers(version: &str) -> Vec<u64> {
    let release = version.split(|c: char| !c.is_ascii_digit() && c != '.').next().unwrap_or_default();
    release.split('.').map_while(|part| part.parse().ok()).collect()
}
