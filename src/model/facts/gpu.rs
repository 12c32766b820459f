//! GPUs, their driver and NVIDIA's libraries.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::words::NvmlProblem;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Vendor {
    #[default]
    Nvidia,
    Amd,
    Apple,
}

/// A GPU, or one MIG instance of a GPU.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Gpu {
    pub vendor: Vendor,
    pub name: String,
    /// As `nvidia-smi` numbers it. A MIG instance has its GPU's number.
    pub index: Option<u32>,
    pub uuid: Option<String>,
    /// Total memory.
    pub memory: Option<u64>,
    pub memory_free: Option<u64>,
    /// Such as `8.6`, on NVIDIA.
    pub compute_capability: Option<String>,
    /// Such as `gfx1100`, on AMD.
    pub gfx: Option<String>,
    /// Whether it is the graphics of an AMD or Apple processor, and shares its memory.
    pub integrated: bool,
    /// Whether it is a MIG instance. The GPU that it is cut from is listed too, as hidden.
    pub mig: bool,
    /// Whether `CUDA_VISIBLE_DEVICES` or MIG keeps it from programs.
    pub hidden: bool,
    /// The programs that compute on it.
    pub processes: Vec<GpuProcess>,
}

impl Gpu {
    /// Whether `torch.cuda` could use it, through CUDA or ROCm.
    pub fn is_cuda_device(&self) -> bool {
        !self.hidden && (self.vendor == Vendor::Nvidia || (self.gfx.is_some() && !self.integrated))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct GpuProcess {
    pub pid: u32,
    /// The program's name, without its folder or arguments.
    pub name: Option<String>,
    pub memory: Option<u64>,
}

group! {
    /// The accelerators.
    Gpus {
        /// How many devices CUDA or ROCm would show a program. Apple's and integrated GPUs are not counted.
        count: u64,
        /// Each GPU.
        devices: Vec<Gpu>,
        /// Whether `CUDA_VISIBLE_DEVICES` picks by number among unlike GPUs, which CUDA may order otherwise than
        /// `nvidia-smi`. None of them is then marked `hidden`, though some are.
        ambiguous: bool,
        /// The version of ROCm.
        rocm: String,
    }
}

/// What put a library on the machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    #[default]
    System,
    Conda,
    Wheel,
}

impl Source {
    pub fn name(self) -> &'static str {
        match self {
            Self::System => "system",
            Self::Conda => "conda",
            Self::Wheel => "wheel",
        }
    }
}

/// One copy of CUDA or of cuDNN.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Installation {
    /// Such as `12.4` for CUDA, and `9.1.0` for cuDNN.
    pub version: String,
    pub source: Source,
    /// The folder that it is installed under.
    pub home: String,
    /// The folder of its shared libraries, if it has any.
    pub libraries: Option<String>,
    /// Whether the dynamic loader finds those by their names alone. A framework may know of more folders.
    pub on_loader_path: bool,
    /// The compiler, if this copy of CUDA has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nvcc: Option<String>,
}

/// A newer `libcuda` from NVIDIA's `cuda-compat` package, which lets a data-centre GPU run a newer CUDA.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ForwardCompatibility {
    /// The driver release that the library is taken from, such as `570.124.06`.
    pub driver: String,
    pub folder: String,
    /// Whether the dynamic loader picks it, and not the driver's own.
    pub active: bool,
}

group! {
    /// NVIDIA's software.
    Cuda {
        /// The driver's version.
        driver: String,
        /// Why NVML did not answer.
        #[schemars(extend("x-words" = NvmlProblem::ALL))]
        driver_problem: String,
        /// The newest CUDA that the driver supports.
        driver_cuda: String,
        /// The version of the toolkit that a build would use.
        toolkit: String,
        /// That toolkit's folder.
        toolkit_home: String,
        /// Every copy of CUDA, with or without a compiler.
        toolkits: Vec<Installation>,
        /// The version of the cuDNN that a framework would most likely load.
        cudnn: String,
        /// Every copy of cuDNN, that one first.
        cudnns: Vec<Installation>,
        /// The forward-compatibility library.
        forward_compatibility: ForwardCompatibility,
    }
}
