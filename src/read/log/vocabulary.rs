//! The phrases that make a line worth a closer look. They locate failures; rules explain them.

use std::borrow::Cow;

use super::phrase_finder::{Marks, PhraseFinder};

/// Some rule's `line` trigger may match.
pub const RULE: Marks = 1;
/// Part of a traceback.
pub const TRACE: Marks = 1 << 1;
/// The word "error" or one as strong.
pub const ERROR: Marks = 1 << 2;
/// Says that something went wrong, as healthy programs often do too.
pub const TROUBLE: Marks = 1 << 3;
/// What a program says as it gives up, or what is said as it is killed.
pub const FATAL: Marks = 1 << 4;
/// A report that a process has ended badly.
pub const ENDING: Marks = 1 << 5;
/// A tool's complaint, if the line has the form `tool: complaint`.
pub const COMPLAINT: Marks = 1 << 6;
/// May state a version or a device.
pub const FACT: Marks = 1 << 7;
/// Printed once, as a job starts.
pub const BANNER: Marks = 1 << 8;
/// The program says that it will go on.
pub const RECOVERY: Marks = 1 << 9;
/// The program says that it is done.
pub const SUCCESS: Marks = 1 << 10;
/// Known to be printed by healthy runs, however it sounds.
pub const NOISE: Marks = 1 << 11;
/// Heads what a scheduler prints when a job is over.
pub const SUMMARY: Marks = 1 << 12;

/// The marks for which the scanner stops skipping. Mere trouble matters only beside a failure, and is seen as its context.
const WAKING: Marks = RULE | TRACE | ERROR | FATAL | ENDING | COMPLAINT | FACT | BANNER;
pub const ALARMING: Marks = ERROR | TROUBLE | FATAL | ENDING | COMPLAINT;

#[rustfmt::skip]
const PHRASES: &[(Marks, &[&str])] = &[
    (TRACE, &[
        "traceback", "most recent call", "file \"", "file \\\"", "file &quot;", "file “", "---> ", "cell in", "<ipython-input",
        "_____ ", "keyboardinterrupt", "stopiteration", "systemexit", "│ ❱",
    ]),
    (ERROR, &["error", "exception", "fatal", "critical"]),
    (TROUBLE, &[
        "failed", "failure", "unable to", "could not", "couldn't", "cannot ", "can't ", "can not ", "not found",
        "no such ", "not supported", "unsupported", "not available", "not compatible", "incompatible", "invalid ",
        "out of memory", "timed out", "denied", "refused", "mismatch", "not installed", "no module named",
        "has no attribute", "undefined symbol", "is not defined", "unexpected ", "corrupt", "not implemented",
        "insufficient", "not enough", "too many ", "does not exist", "out of range", "out of bounds", "must be ",
        "not permitted", "no space left", "quota exceeded", "not detected", "is required", "aborting", "[errno ",
        "missing ", "unknown ", "unrecognized", "illegal", "exceed", "fails", "crashed", "expected at least", "please specify",
        "please provide", "giving up", "错误", "失败", "エラー", "오류", "шибка",
    ]),
    (FATAL, &[
        "` failed", "' failed.", "assertion failed", "check failed", "what():", "panicked at", "llvm error", "ggml_assert",
        "undefined reference to", "undefined symbols for arch", "unresolved external symbol", "ld: cannot find",
        "cmake error", "error while loading shared libraries", "symbol lookup error", "due to time limit",
        "due to preemption", "due to node failure", "due to job requeue", "oom-kill", "oom_kill", "oomkilled",
        "out of memory: kill", "exceeded job memory limit", "exceeded memory limit", "exceeded step memory limit",
        "nvrm: xid", "term_memlimit",
        "term_runlimit", "job killed: ", "double free or corruption", "free(): invalid", "malloc(): ", "corrupted size vs",
        "munmap_chunk(): ", "stack smashing detected", "omp: error", "no solution found when", "memory access fault by gpu",
        "caught collective operation timeout", "the node was low on resource", "deadlineexceeded", "library not loaded: ",
        "failed assertion",
    ]),
    (ENDING, &[
        "killed", "segmentation fault", "segfault at", "core dumped", "aborted", "abort trap", "bus error", "illegal instruction",
        "illegal hardware instruction", "floating point exception", "terminate called", "terminating due to uncaught",
        "terminating with uncaught", "fatal python error", "windows fatal exception", "exit code", "exitcode", "exit status",
        "return code", "exited with", "exited on signal", "by signal", "caught signal", "received signal", "signal: ", "cancelled at",
        "srun: error", "*** [", "build stopped", "did not complete successfully", "did not run successfully",
        "failed building wheel", "failed to build", "subprocess-exited-with-error", "-generation-failed", "-build-for-install",
        "configuring incomplete", "kernel died", "kernel crashed", "kernel appears to have died", "session crashed",
        "restarting kernel", "crashloopbackoff", "a worker died", "mpi_abort was invoked", "failed (exit", "failed: (exit",
        "sigsegv", "sigabrt", "errored out", "terminated with the following",
    ]),
    (COMPLAINT, &[
        "command not found", ": not found", "no such file or directory", "permission denied", "invalid option", "bad interpreter",
        "syntax error", "unbound variable", "cannot execute", "exec format error", "is not recognized as", "can't open file",
        "no module named", "argument list too long", "no space left on device", "disk quota exceeded", "cannot allocate memory",
        "not found (required by", "bad substitution", "unrecognized option",
    ]),
    (BANNER, &[
        "| nvidia-smi ", "nohup: ignoring input", "setting omp_num_threads environment", "started a local ray instance",
        "test session starts", "[runner.py:", "the following values were not passed to `accelerate",
    ]),
    (RECOVERY, &[
        "skipping", "skipped", "retrying", "will retry", "trying again", "falling back", "fall back", "fallback", "ignoring",
        "ignored", "continuing", "from scratch",  "recovered", "reconnect", "non-fatal", "suppress", "won't convert",
    ]),
    (SUCCESS, &[
        "done.", "done!", "finished", "completed", "complete.", "complete!", "successfully", "succeeded", "saved ", "wrote ",
        " passed in ",
    ]),
    (SUMMARY, &[
        "epilog", "sender: lsf system", "resource usage summary", "job statistics", "job summary", "resource usage on ",
        "resources used", "job wall-clock time", "job efficiency",
    ]),
    (NOISE, &[
        "unable to register cu", "computation placer already registered", "failed call to cuinit", "unable to initialize backend",
        "pthread_setaffinity_np", "slow_operation_alarm", "dependency resolver does not currently", "error_file:",
        "to enable traceback see", "error while calling w&b api", "network error (", "kernel errors might be asynchronously",
        "this error originates from a subprocess", "hydra_full_error", "runtime error during autotuning", "no errors",
        "end of sequence", "dso_loader.cc", "could not find tensorrt", "could not find cuda drivers", "(ignored)",
        "hostname of the client socket", "rebuild tensorflow", "numa node", "round-off errors", "errors may have originated",
        "ignored the following", "does not indicate an error", "ignore above cudart", "not an issue with pip", "exception ignored in",
        "use %tb to see",
        // DeepSpeed tries these on import. The linker's own line always tells more than collect2's.
        "cannot find -laio", "cannot find -lcufile", "libcufile.so: undefined", "collect2: error: ld returned",
    ]),
];

/// What `facts` reads.
#[rustfmt::skip]
const FACTS: &[&str] = &[
    "driver version", "cuda version", "cudnn version", "loaded cudnn", "loaded runtime cudnn", "compute capability", "computecapability",
    "cuda capability", "python version", "-- python ", "python-3.", "version: ", "__version__", "successfully installed",
    "already satisfied", "cuda compilation tools", "opened dynamic library", "00000000:", "-packages/", "-packages\\", "slurmstepd", "srun: ",
    "torch/distributed/", "[launch.py:", "ray instance", "mpirun", "solving environment", "platform: ", "collecting ", "gpu 0: ",
    "using cpython",
];

pub fn finder(rule_literals: &[&str]) -> PhraseFinder {
    let own = PHRASES.iter().copied().chain([(FACT, FACTS)]);
    let own = own.flat_map(|(marks, phrases)| phrases.iter().map(move |phrase| (Cow::Borrowed(*phrase), marks)));
    PhraseFinder::new(own.chain(rule_literals.iter().map(|literal| (Cow::Owned((*literal).to_owned()), RULE))), WAKING)
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_phrase_is_so_short_that_every_line_wakes_the_reader() {
        assert_eq!(super::finder(&[]).marks(""), 0);
    }
}
