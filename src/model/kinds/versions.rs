//! What comparing versions shows: on a machine, in a plan, or in a project's requirements.

use crate::model::facts::{BUILDS, Installer, Source, Vendor};
use crate::model::words::{ArchitectureProblem, BaseProblem, BuildProblem, Constraint, PinProblem};

kinds! {
    /// A build for a CUDA that the driver cannot run, even with minor-version or forward compatibility.
    "driver-too-old" => DriverTooOld {
        /// The distribution, such as `torch`.
        package: String,
        /// Its version.
        version: String,
        /// The CUDA that it was built for.
        cuda: String,
        /// The oldest driver that runs it, if the tables know.
        needed: Option<String>,
        /// Whether every GPU is of a kind that NVIDIA's forward-compatibility package serves.
        data_centre: bool,
        /// Whether a requirements file asks for it, as opposed to its being installed.
        planned: bool,
    }

    /// NVIDIA's forward-compatibility library is in use with a GPU that it does not serve.
    "forward-compatibility-unsupported" => ForwardUnsupported {
        /// The GPU's name.
        gpu: String,
        /// The library's folder.
        folder: String,
    }

    /// A build that has no machine code for a GPU.
    "gpu-architecture" => GpuArchitecture {
        /// The distribution.
        package: String,
        /// Its version.
        version: String,
        /// The CUDA that it was built for.
        cuda: Option<String>,
        /// The code in it, such as `sm_86` and `compute_90`.
        architectures: Vec<String>,
        /// The GPU's name.
        gpu: String,
        /// Its compute capability.
        capability: String,
        /// How the GPU stands to the build.
        problem: ArchitectureProblem,
        /// Whether the build runs on some other GPU that programs may be given.
        others_fit: bool,
        /// Whether a requirements file asks for it, as opposed to its being installed.
        planned: bool,
    }

    /// A build that cannot use the machine's kind of GPU.
    "gpu-unused" => GpuUnused {
        /// The distribution.
        package: String,
        /// `torch`, `tensorflow`, `jax` or `onnxruntime`.
        framework: String,
        /// Its version.
        version: String,
        /// What it was built for.
        #[schemars(extend("x-words" = BUILDS))]
        build: String,
        /// The GPU's name.
        gpu: String,
        /// Its maker.
        vendor: Vendor,
    }

    /// A framework that would not find NVIDIA's libraries, and so would run on the CPU.
    "gpu-libraries-missing" => GpuLibrariesMissing {
        /// The distribution.
        package: String,
        /// `tensorflow` or `onnxruntime`.
        framework: String,
        /// Its version.
        version: String,
        /// The CUDA that it was built for.
        cuda: Option<String>,
        /// The cuDNN that it was built for.
        cudnn: Option<String>,
        /// The files that it would not find.
        libraries: Vec<String>,
        /// Copies of other versions on the machine, such as `CUDA 13.0`.
        others: Vec<String>,
        /// Folders that hold a fitting version, where it does not look.
        unused_folders: Vec<String>,
    }

    /// The cuDNN that TensorFlow would load is older than the one that it was built with.
    "cudnn-too-old" => CudnnTooOld {
        /// TensorFlow's version.
        version: String,
        /// The cuDNN that would be loaded.
        found: String,
        /// The one that it was built with.
        needed: String,
    }

    /// The cuDNN that a framework would load no longer runs on a GPU.
    "cudnn-too-new" => CudnnTooNew {
        /// The distribution.
        package: String,
        /// The cuDNN that would be loaded. None for the newest, which a requirements file would bring.
        found: Option<String>,
        /// Where that comes from.
        source: Source,
        /// The first cuDNN that is too new.
        limit: String,
        /// The GPU's name.
        gpu: String,
        /// Its compute capability.
        capability: String,
        /// Whether that cuDNN runs on some other GPU that programs may be given.
        others_fit: bool,
    }

    /// A framework that needs AVX instructions, on a CPU without them.
    "no-avx" => NoAvx {
        /// The distribution.
        package: String,
        /// Its version.
        version: String,
    }

    /// What `plan install` chose. The title, cause and fixes of the rule that fires are the plan.
    "install-plan" => InstallPlan {
        /// `torch`, `tensorflow`, `jax` or `onnxruntime`.
        framework: String,
        /// Its version.
        version: String,
        /// What it is built for.
        #[schemars(extend("x-words" = BUILDS))]
        build: String,
        /// The version of CUDA or ROCm.
        runtime: Option<String>,
        /// The Pythons that it has wheels for.
        pythons: String,
        /// The requirements that install it.
        requirements: Vec<String>,
        /// The commands that install it, one a line.
        command: String,
        /// What conda must supply, if the wheels do not bring NVIDIA's libraries.
        conda: Vec<String>,
        /// The first cuDNN that is too new for some GPU, if the plan keeps below it.
        cudnn_below: Option<String>,
        /// Installed companions that were not asked for, and are moved along.
        carried: Vec<String>,
        /// The frameworks that the plan installs before it.
        beside: Vec<String>,
        /// Whether no other follows.
        is_last: bool,
        /// The GPUs that it was chosen for.
        gpus: Vec<String>,
        /// Whether the driver runs it only by minor-version compatibility.
        minor_compatibility: bool,
        /// Whether it comes from an index other than PyPI.
        own_index: bool,
        /// Whether the installed release is kept.
        kept: bool,
        /// The newest release that the request allows, if that was passed over.
        newest: Option<String>,
        /// What rules that one out.
        newest_fails: Vec<Constraint>,
        /// The value of `HSA_OVERRIDE_GFX_VERSION` that an AMD GPU needs.
        gfx_override: Option<String>,
    }

    /// No known build meets a request on this machine. The fields describe the nearest one.
    "no-fit" => NoFit {
        /// The request, as written.
        request: String,
        /// `torch`, `tensorflow`, `jax` or `onnxruntime`.
        framework: String,
        /// What rules it out.
        constraint: Constraint,
        /// The release that comes nearest.
        version: Option<String>,
        /// What it needs.
        needed: Option<String>,
        /// What the machine has.
        found: Option<String>,
        /// The other constraints that it fails, each with what it needs: `python 3.9 to 3.12`.
        also: Vec<String>,
        /// The requirements of the nearest release that does fit, without the version limits.
        instead: Vec<String>,
        /// The commands that install those.
        instead_command: Option<String>,
        /// The commands that install a build for the CPU, if one fits.
        cpu_command: Option<String>,
    }

    /// Something that will stop or spoil a build from source.
    "build-obstacle" => BuildObstacle {
        /// What is being built, such as `TensorFlow 2.4.1`.
        project: String,
        /// What is wrong.
        problem: BuildProblem,
        /// The version or amount that the machine has.
        found: Option<String>,
        /// What the build needs.
        needed: Option<String>,
        /// The best value to choose: a version, or a number of jobs.
        best: Option<String>,
        /// The tool or folder at fault.
        path: Option<String>,
        /// A tool or folder on the machine that would do instead.
        alternative: Option<String>,
    }

    /// The settings for a build of TensorFlow. The title, cause and fixes of the rule that fires are the plan.
    "tensorflow-build" => TensorflowBuild {
        /// The release.
        version: String,
        /// The Bazel that it was tested with.
        bazel: String,
        /// What to install into the Python that builds it.
        requirements: Vec<String>,
        /// Whether to build for CUDA.
        cuda: bool,
        /// Whether to build with MKL.
        mkl: bool,
        /// Whether Bazel downloads CUDA itself.
        hermetic: bool,
        /// The version of CUDA to build with.
        cuda_version: String,
        /// The version of cuDNN to build with.
        cudnn_version: String,
        /// The folders that hold them.
        cuda_paths: Vec<String>,
        /// The compute capabilities to compile for.
        capabilities: Vec<String>,
        /// The path of GCC.
        gcc: Option<String>,
        /// The path of Clang, if the release is built with it and it is there.
        clang: Option<String>,
        /// The instruction sets to compile for, as the compiler names them.
        instructions: Vec<String>,
        /// How many jobs the memory allows.
        jobs: u64,
        /// The problems that need a change to the source.
        patches: Vec<BuildProblem>,
    }

    /// The settings for a build of a torch extension. The title, cause and fixes of the rule that fires are the plan.
    "extension-build" => ExtensionBuild {
        /// The requirement or folder to build.
        target: String,
        /// The toolkit's folder.
        cuda_home: Option<String>,
        /// The entries of `TORCH_CUDA_ARCH_LIST`.
        capabilities: Vec<String>,
        /// Whether torch uses the C++11 ABI.
        cxx11_abi: Option<bool>,
        /// How many jobs the memory allows.
        jobs: u64,
    }

    /// A requirement in a file that cannot be installed, or will not work, as it is written.
    "bad-pin" => BadPin {
        /// What is wrong. From `syntax` on, the installer refuses the line.
        problem: PinProblem,
        /// The distribution.
        package: String,
        /// The requirement, as written.
        pin: String,
        /// What it clashes with: another requirement, a Python version or a build's tag.
        other: Option<String>,
        /// What would do: a requirement, Python versions, build tags or an index.
        needed: Option<String>,
        /// Whether the clash is with this machine, and not within the file.
        on_host: bool,
        /// The one that refuses the line.
        installer: Option<Installer>,
    }

    /// A base image or conda environment whose CUDA does not suit what is put into it, or the driver.
    "bad-base" => BadBase {
        /// What does not suit.
        problem: BaseProblem,
        /// The image, or the conda package that supplies CUDA.
        base: String,
        /// Whether it is an image.
        is_image: bool,
        /// The version of CUDA in it; for `cudnn`, that of cuDNN.
        found: Option<String>,
        /// The requirement or command concerned; for the driver, the newest CUDA that it supports.
        subject: Option<String>,
        /// The version that is needed: of CUDA, of cuDNN or of the driver.
        needed: Option<String>,
        /// Whether every GPU is of a kind that NVIDIA's forward-compatibility package serves.
        data_centre: bool,
    }
}
