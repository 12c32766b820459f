//! The words of observations about versions.

words! {
    /// How a GPU stands to a build that has no machine code for it.
    ArchitectureProblem {
        TooOld = "too-old",
        TooNew = "too-new",
        /// It needs a build of its own.
        Jetson = "jetson",
        /// The driver can compile the build's PTX for it.
        Ptx = "ptx",
    }

    /// What rules a build out. Of two that cost the user as much, the earlier is named first.
    Constraint {
        /// The version does not exist.
        NoRelease = "no-release",
        /// It is outside the tables.
        Unknown = "unknown",
        Avx = "avx",
        Companions = "companions",
        Driver = "driver",
        Glibc = "glibc",
        Gpu = "gpu",
        /// The driver does not tell which GPUs there are.
        Gpus = "gpus",
        Jetson = "jetson",
        Macos = "macos",
        NoGpuBuild = "no-gpu-build",
        Platform = "platform",
        Python = "python",
    }

    /// What will stop or spoil a build from source.
    BuildProblem {
        CompilerMissing = "compiler-missing",
        CompilerTooOld = "compiler-too-old",
        CompilerUntested = "compiler-untested",
        ClangExpected = "clang-expected",
        GccTooNew = "gcc-too-new",
        ClangTooNew = "clang-too-new",
        MsvcTooNew = "msvc-too-new",
        NvccMissing = "nvcc-missing",
        NvccDiffers = "nvcc-differs",
        CudaVersion = "cuda-version",
        CudaHeaders = "cuda-headers",
        CudaLibraryHeaders = "cuda-library-headers",
        NoCudaOnPlatform = "no-cuda-on-platform",
        CudnnMissing = "cudnn-missing",
        CudnnVersion = "cudnn-version",
        Architecture = "architecture",
        ArchitectureUnlisted = "architecture-unlisted",
        NoArchitectures = "no-architectures",
        FlashAttentionGpu = "flash-attention-gpu",
        PythonVersion = "python-version",
        PythonHeaders = "python-headers",
        NoPythonCommand = "no-python-command",
        TorchMissing = "torch-missing",
        TorchWithoutCuda = "torch-without-cuda",
        BazelMissing = "bazel-missing",
        BazelVersion = "bazel-version",
        NinjaMissing = "ninja-missing",
        Memory = "memory",
        MemoryPerCore = "memory-per-core",
        MklWithCuda = "mkl-with-cuda",
        Tuned = "tuned",
        Bin2cPath = "bin2c-path",
        GrpcGettid = "grpc-gettid",
    }

    /// What is wrong with a requirement. From `Syntax` on, the installer refuses the line.
    PinProblem {
        Conflict = "conflict",
        Contradiction = "contradiction",
        Unbounded = "unbounded",
        Python = "python",
        NoRelease = "no-release",
        NoSuchBuild = "no-such-build",
        MixedBuilds = "mixed-builds",
        NoIndex = "no-index",
        Retired = "retired",
        Twins = "twins",
        Syntax = "syntax",
        Quotes = "quotes",
        Continuation = "continuation",
        Address = "address",
        Egg = "egg",
        Editable = "editable",
        WheelName = "wheel-name",
        Constraint = "constraint",
        Option = "option",
        OptionValue = "option-value",
        SecondIndex = "second-index",
        IncludeMissing = "include-missing",
        IncludeLoop = "include-loop",
        PathMissing = "path-missing",
        NotAProject = "not-a-project",
        Hash = "hash",
        Encoding = "encoding",
        Coding = "coding",
    }

    /// How a base's CUDA does not suit.
    BaseProblem {
        Driver = "driver",
        DriverMinor = "driver-minor",
        Framework = "framework",
        Cudnn = "cudnn",
        Extension = "extension",
        NoCompiler = "no-compiler",
        DriverInside = "driver-inside",
    }
}
