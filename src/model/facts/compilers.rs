//! Build tools.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Compiler {
    /// Its family.
    #[schemars(extend("x-words" = ["gcc", "clang", "msvc"]))]
    pub kind: String,
    /// Only the major version, where that was read from its name.
    pub version: String,
    pub path: String,
}

/// NVIDIA's compiler, with what its toolkit says of itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Nvcc {
    pub version: String,
    /// The toolkit's folder.
    pub home: String,
    /// The newest GCC that it accepts as host compiler.
    pub newest_gcc: Option<String>,
    pub newest_clang: Option<String>,
    pub newest_msvc: Option<String>,
    /// The code that it can make, such as `sm_86`. Only `plan build` asks.
    pub architectures: Vec<String>,
    /// Those of a complete toolkit's usual headers that it lacks.
    pub missing_headers: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CudnnHeaders {
    pub version: String,
    /// The folder above `include`.
    pub home: String,
}

group! {
    /// What a build from source would use.
    Compilers {
        /// The version of `gcc`.
        gcc: String,
        /// The compiler that a build would take, and hand to nvcc.
        host: Compiler,
        /// Every C++ compiler on the path.
        installed: Vec<Compiler>,
        /// The nvcc that a build would take.
        nvcc: Nvcc,
        /// cuDNN's headers, outside any wheel.
        cudnn_headers: CudnnHeaders,
        /// The path of `Python.h`.
        python_headers: String,
        /// The path of the command named just `python`.
        python_command: String,
        /// Bazel's version; or `bazelisk`, the launcher that fetches any.
        bazel: String,
        /// The path of ninja.
        ninja: String,
    }
}
