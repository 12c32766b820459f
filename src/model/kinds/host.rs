//! What probing a machine shows, how machines differ, and how a command ended.

use crate::model::words::{InterpreterProblem, NvmlProblem, SelectionProblem};

kinds! {
    /// The machine as a whole, once for each `check`. Its triggers read facts alone.
    "host" => Host {}

    /// The chosen Python does not run.
    "interpreter-broken" => InterpreterBroken {
        /// Why.
        problem: InterpreterProblem,
        /// The interpreter, or the environment's folder if that is missing.
        path: String,
        /// Why it was chosen, such as `--python` or `VIRTUAL_ENV`.
        chosen_by: String,
        /// What happened, with the interpreter's own last words.
        message: String,
        /// The venv's folder, if it is one.
        venv: Option<String>,
        /// The Python that the venv was made with, such as `3.11`.
        made_with: Option<String>,
        /// Where that Python was.
        home: Option<String>,
    }

    /// A venv whose interpreter has become another version of Python.
    "venv-outdated" => VenvOutdated {
        /// The version that it was made with, such as `3.10`.
        made_with: String,
        /// The version that runs now.
        runs: String,
    }

    /// An activated environment that is not the one that `python` runs.
    "environment-bypassed" => EnvironmentBypassed {
        /// The environment's folder.
        prefix: String,
        /// The `python` on `PATH`.
        python: String,
        /// Whether the environment has an interpreter at all.
        has_python: bool,
    }

    /// The `pip` on `PATH` belongs to another Python than the `python` there.
    "foreign-pip" => ForeignPip {
        /// Its path.
        pip: String,
        /// The interpreter that it runs with.
        pip_python: String,
    }

    /// NVML, the driver's management library, gave no answer or an error.
    "nvml-failed" => NvmlFailed {
        /// Why.
        problem: NvmlProblem,
        /// The error, in words.
        message: String,
        /// The GPU concerned, as `nvidia-smi` numbers it, if it is only one.
        gpu: Option<u32>,
        /// The NVIDIA GPUs that the PCI bus has, by name or address.
        cards: Vec<String>,
        /// The version of the kernel module that is loaded.
        module_version: Option<String>,
        /// The NVML file that the loader finds.
        library: Option<String>,
        /// Its version.
        library_version: Option<String>,
    }

    /// `CUDA_VISIBLE_DEVICES` holds something that CUDA will not take, or hides every GPU.
    "visible-devices" => VisibleDevices {
        /// The variable's value.
        value: String,
        /// What is wrong.
        problem: SelectionProblem,
        /// The entry at fault. CUDA ignores it and all after it.
        entry: String,
        /// How many GPUs the machine has.
        present: u64,
        /// How many of them CUDA will see.
        visible: u64,
    }

    /// The loader would take the toolkit's stub of `libcuda`, which is only for linking, in place of the driver's.
    "driver-stub" => DriverStub {
        /// The folder that holds it.
        folder: String,
    }

    /// A requirement that is not met, or cannot be checked.
    "requirement" => Unmet {
        /// As it was written.
        requirement: String,
        /// Its key, such as `gpus`; `pkg` for a package.
        key: String,
        /// What follows `pkg:`, such as `torch>=2.4`.
        package: Option<String>,
        /// What the machine has, as a clause: `there is 1 GPU`.
        found: Option<String>,
        /// Why it cannot be checked, if it cannot.
        unknown: Option<String>,
    }

    /// An important fact that is not the same in all the reports that `diff` compares.
    "differs" => Differs {
        /// Such as `cuda.driver` or `packages.torch`.
        fact: String,
        /// Its values in words, the commonest first.
        values: Vec<String>,
        /// For each of those, a report that has it.
        reports: Vec<String>,
    }

    /// Some of the reports that `diff` compares depart from the majority in important facts.
    "odd-ones-out" => OddOnesOut {
        /// Their names.
        reports: Vec<String>,
        /// What they differ in.
        labels: Vec<String>,
        /// How many reports there are.
        total: u64,
    }

    /// A command that `run` started has failed.
    "exit" => Exit {
        /// The program's name.
        program: String,
        /// Its exit code, unless a signal ended it.
        code: Option<i64>,
        /// The signal or Windows status, such as `SIGKILL` or `STATUS_ACCESS_VIOLATION`.
        signal: Option<String>,
        /// Whether the signal is only inferred, from a shell's exit code of 128 and more.
        inferred: bool,
        /// How much of `/dev/shm` was free at the end.
        shm_free: Option<u64>,
        /// What it printed last, if that may be the reason and the output shows no other failure.
        last_words: Option<String>,
    }
}
