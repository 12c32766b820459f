//! The words of observations about a machine.

words! {
    /// Why a Python does not run.
    InterpreterProblem {
        Fails = "fails",
        Hangs = "hangs",
        /// A venv whose Python was removed.
        BaseGone = "base-gone",
        /// An activated environment that is not there.
        Missing = "missing",
        /// The Microsoft Store's placeholder.
        StoreStub = "store-stub",
    }

    /// Why NVML gave no answer.
    NvmlProblem {
        Other = "other",
        NoLibrary = "no-library",
        DriverNotLoaded = "driver-not-loaded",
        Mismatch = "mismatch",
        NoDevice = "no-device",
        NoPermission = "no-permission",
        GpuLost = "gpu-lost",
        Hang = "hang",
        Crash = "crash",
    }

    /// What is wrong with `CUDA_VISIBLE_DEVICES`.
    SelectionProblem {
        NoSuchGpu = "no-such-gpu",
        Malformed = "malformed",
        Repeated = "repeated",
        /// Empty or `-1`, which is the way to ask for that.
        HidesAll = "hides-all",
    }
}
