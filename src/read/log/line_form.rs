//! How strongly a line outside any traceback speaks of failure, judged by its form alone.

use super::line::Line;
use super::text::prefix::Level;
use super::text::{after, contains_any, cut, number, starts_with_any};
use super::vocabulary::{ALARMING, COMPLAINT, ENDING, ERROR, FATAL, NOISE, RECOVERY, RULE, TROUBLE};
use crate::model::Force;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sign {
    pub force: Force,
    /// Whether its words tell of trouble. If not, it matters only to a rule.
    pub is_alarming: bool,
    /// Whether the program itself took it lightly: a warning, a note or known noise.
    pub is_excused: bool,
}

const CRASHES: &[&str] = &[
    "segmentation fault",
    "bus error",
    "illegal instruction",
    "illegal hardware instruction",
    "floating point exception",
    "aborted",
    "abort trap",
];

pub fn sign(line: &Line) -> Option<Sign> {
    if !(line.has(ALARMING | RULE) || line.level >= Some(Level::Error) || finds_nothing(line))
        || line.is_blank()
        || is_echo(line)
    {
        return None;
    }
    let lower = cut(line.body.trim(), 2000).to_ascii_lowercase();
    // This is the level at which NCCL reports errors, and also much that it gets past.
    if lower.contains("nccl warn") {
        return line.has(RULE).then_some(Sign { force: Force::Error, is_alarming: false, is_excused: false });
    }
    if is_native_frame(&lower) {
        return line.has(RULE).then_some(Sign { force: Force::Mention, is_alarming: false, is_excused: false });
    }
    let is_warning = line.level == Some(Level::Warning) || is_warning(&lower);
    let is_excused = is_warning || line.level == Some(Level::Info) || line.has(NOISE);
    let is_alarming = !line.has(NOISE) && (has_alarming_words(line, &lower) || line.level >= Some(Level::Error));
    let goes_on = line.has(RECOVERY) && !contains_any(&lower, &["no fallback", "not recovered"]);
    let force = if is_warning || (line.has(NOISE) && line.level != Some(Level::Fatal)) || is_bare_cancellation(&lower) {
        Force::Mention
    } else if line.has(ENDING) && is_killed(&lower) || (!is_excused && is_fatal(line, &lower)) {
        Force::Fatal
    } else if goes_on {
        Force::Mention
    } else if line.has(ENDING) && is_ending(&lower, is_excused) {
        Force::Ending
    } else if !is_excused && is_error(line, &lower) {
        Force::Error
    } else {
        Force::Mention
    };
    let (is_mention, is_excused) = (force == Force::Mention, is_excused || goes_on);
    let is_alarming = !is_mention || (is_alarming && !is_bare_cancellation(&lower));
    (is_alarming || line.has(RULE)).then_some(Sign { force, is_alarming, is_excused: is_excused && is_mention })
}

/// Source code, a command or a test's name: words that no program said.
pub fn is_echo(line: &Line) -> bool {
    const CODE: &[&str] = &[
        "# ",
        "// ",
        "raise ",
        "print(",
        "except ",
        "except:",
        "assert ",
        "logger.",
        "logging.",
        "warnings.warn",
        "return ",
        "def ",
        "class ",
        "import ",
        "from ",
        "elif ",
        "echo ",
        "+ ",
        "++ ",
        "+++ ",
        ">>> ",
        "self.",
        "with pytest.",
    ];
    let text = line.body.trim();
    let is_numbered_source = number(text).is_some_and(|(_, rest)| rest.starts_with(" | "));
    starts_with_any(text, CODE)
        || (text.starts_with("if ") && text.ends_with(':'))
        || is_numbered_source
        || text.ends_with(");")
        || text.ends_with("\";")
        || is_harmless_outcome(text)
        || line.command().is_some()
}

/// A row of a C or C++ backtrace. Its symbols sound alarming, and say nothing of what happened.
fn is_native_frame(lower: &str) -> bool {
    let is_gdbs = lower.strip_prefix('#').and_then(number).is_some_and(|(_, rest)| rest.trim_start().starts_with("0x"));
    is_gdbs
        || starts_with_any(lower, &["frame #", "[bt] (", "binary file \"", "exception raised from "])
        || lower.strip_prefix('@').is_some_and(|rest| rest.trim_start().starts_with("0x"))
}

/// A complaint from a job's chores, which does not stop the job by itself.
pub fn is_from_chore(text: &str, is_followed: bool) -> bool {
    const TIDYING: &[&str] = &["rm", "rmdir", "ls", "du", "kill", "pkill", "tput", "stty", "chmod", "chown"];
    const STAGING: &[&str] = &["cp", "mv", "ln", "mkdir", "cat", "touch", "find", "grep", "tail", "head"];
    let Some((tool, complaint)) = text.split_once(": ") else { return false };
    let stops_launch = contains_any(complaint, &["execve", "Could not open std", "IO setup failed"]);
    if contains_any(complaint, &["No space left", "quota exceeded"]) {
        return false;
    }
    TIDYING.contains(&tool)
        || (STAGING.contains(&tool) && is_followed)
        || (tool.starts_with("slurmstepd") && !stops_launch)
        || (tool == "fatal" && complaint.get(1..).is_some_and(|rest| rest.starts_with("ot a git repository")))
}

/// Whether the line reports the status with which `sys.exit("message")` ends a process.
pub fn reports_status_one(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    let status = |phrase| number(after(&lower, phrase)?.trim_start_matches([' ', ':', '=']));
    ["code", "status"].into_iter().filter_map(status).any(|(status, _)| status == 1)
}

pub fn is_warning(lower: &str) -> bool {
    if lower.starts_with("srun: error: warning") {
        return true;
    }
    let head = cut(lower, 400);
    let warning = ["warning:", "warning ", " warn ", ": note:"].iter().filter_map(|word| head.find(word)).min();
    warning.is_some_and(|at| !contains_any(&head[..at], &["error:", "error ", "failed"]))
}

fn is_native_log(line: &Line) -> bool {
    line.is_logged
        && contains_any(
            cut(line.text, line.text.len().saturating_sub(line.body.len())),
            &[".cc:", ".cpp:", ".h:", ".cu:"],
        )
}

fn has_alarming_words(line: &Line, lower: &str) -> bool {
    line.has(TROUBLE | COMPLAINT) || (line.has(ERROR) && has_error_word(lower)) || finds_nothing(line)
}

/// `No checkpoints found in runs/`.
fn finds_nothing(line: &Line) -> bool {
    line.body.starts_with("No ")
        && line.body.contains(" found")
        && !contains_any(line.body, &["error", "issue", "problem"])
}

/// As opposed to a metric such as `test error: 0.3`, or a name such as `error_rate`.
fn has_error_word(lower: &str) -> bool {
    ["error", "exception", "fatal"].iter().flat_map(|word| lower.match_indices(word)).any(|(at, word)| {
        let rest = &lower[at + word.len()..];
        let value = rest.trim_start_matches([' ', ':', '=']);
        let is_metric = number(value).is_some_and(|(whole, rest)| whole == 0 || rest.starts_with(['.', '%']))
            || starts_with_any(value, &["rate", "nan", "none", "tensor(", "[0"]);
        let is_name = lower[..at].ends_with(['_', '-', '/', '\'', '"'])
            || rest.starts_with(|c: char| c.is_alphabetic() || "_='\"/".contains(c));
        !is_metric && !is_name
    })
}

/// Slurm says this when the user cancels a job, too.
fn is_bare_cancellation(lower: &str) -> bool {
    (lower.contains("cancelled at") && (!lower.contains("due to") || lower.contains("due to signal")))
        || (lower.starts_with("srun:") && contains_any(lower, &["terminated", "step aborted", "forcing job"]))
}

/// Whether a shell, or something like one, reports that a process died of `cause`.
fn reports(lower: &str, cause: &str) -> bool {
    lower.match_indices(cause).any(|(at, _)| {
        let (head, rest) = (lower[..at].trim_end(), &lower[at + cause.len()..]);
        let is_whole =
            rest.is_empty() || starts_with_any(rest, &["  ", " (core", " (signal", ": ", "`"]) || rest == ".";
        let is_job = head.ends_with(|c: char| c.is_ascii_digit())
            && (head.contains(": line ") || (head.starts_with('[') && !head.contains(char::is_alphabetic)));
        is_job || (is_whole && (head.is_empty() || head.ends_with([':', '+', ']', '`']))) || head == "zsh:"
    })
}

fn is_killed(lower: &str) -> bool {
    reports(lower, "killed") || (lower.starts_with("srun: error") && lower.ends_with("out of memory"))
}

/// The rank that a launcher's or a library's message is about.
pub fn rank_named(text: &str) -> Option<u32> {
    let named =
        ["rank  ", "local_rank: ", "[Rank ", "process rank ", ": task "].iter().find_map(|name| after(text, name));
    number(named?.trim_start_matches([' ', ':']))?.0.try_into().ok()
}

/// Whether a shell script saw the death, and so may go on to its next command.
pub fn is_seen_by_script(text: &str) -> bool {
    after(text, ": line ").and_then(number).and_then(|(_, rest)| number(rest.strip_prefix(':')?.trim_start())).is_some()
}

fn is_fatal(line: &Line, lower: &str) -> bool {
    if line.has(FATAL) {
        let needs = |phrase, word| !lower.contains(phrase) || lower.contains(word);
        let is_setting =
            contains_any(lower, &["oomkilled\": false", "oomkilled: false", "oom_kill 0", "oom_kill_disable"]);
        if needs("` failed", "assert")
            && needs("' failed.", "assert")
            && needs("deadlineexceeded", "reason")
            && !is_setting
        {
            return true;
        }
    }
    // argparse exits as soon as it has said this.
    if line.has(ERROR)
        && let Some((program, complaint)) = lower.split_once(": error: ")
        && !program.contains(' ')
        && starts_with_any(complaint, &["argument ", "unrecognized arguments", "the following arguments are"])
    {
        return true;
    }
    // Bazel's own errors, as opposed to its notice that a compiler failed.
    if line.level == Some(Level::Error)
        && contains_any(line.body, &["/BUILD:", "/BUILD.bazel:"])
        && !lower.contains("(exit ")
    {
        return true;
    }
    let is_crash_report =
        starts_with_any(lower, &["fatal python error: ", "windows fatal exception"]) && !lower.contains("init");
    (line.level == Some(Level::Fatal)
        && !line.has(ENDING)
        && (is_native_log(line) || line.is_logged && has_alarming_words(line, lower)))
        || (line.has(ERROR) && !is_crash_report && is_diagnostic(lower))
}

/// A compiler's or a linker's error.
fn is_diagnostic(lower: &str) -> bool {
    let has_place =
        |head: &str| head.trim_end_matches([')', ' ']).ends_with(|c: char| c.is_ascii_digit()) && head.contains('.');
    let placed = [": error:", ": error ", ": catastrophic error"].iter().filter_map(|mark| lower.split_once(mark)).any(
        |(head, _)| has_place(head) && (head.contains(['/', '\\']) || !head.contains(' ')) && !head.contains(": line "),
    );
    let is_tools = |head: &str| head.split_whitespace().count() == 1;
    placed
        || contains_any(lower, &[": fatal error", ": internal compiler error", ": error lnk", "fatal python error"])
        || [" fatal  ", " fatal :", " error   :"]
            .iter()
            .any(|mark| lower.split_once(mark).is_some_and(|(head, _)| is_tools(head) || head.ends_with(';')))
}

fn is_ending(lower: &str, is_note: bool) -> bool {
    const NOTICES: &[&str] = &[
        "core dumped",
        "segfault at",
        "terminate called",
        "terminating due to uncaught",
        "terminating with uncaught",
        "fatal python error",
        "windows fatal exception",
        "srun: error",
        "build stopped",
        "did not complete successfully",
        "did not run successfully",
        "failed building wheel",
        "failed to build",
        "subprocess-exited-with-error",
        "-generation-failed",
        "-build-for-install",
        "configuring incomplete",
        "kernel died",
        "kernel crashed",
        "kernel appears to have died",
        "session crashed",
        "crashloopbackoff",
        "a worker died",
        "mpi_abort was invoked",
        "failed (exit",
        "failed: (exit",
        "*** sigsegv",
        "*** sigabrt",
        "errored out",
        "terminated with the following",
        ": *** [",
    ];
    const DEATHS: &[&str] =
        &["exited with code", "exited with exit code", "exited on signal", "by signal", "exits with return code"];
    const CODES: &[&str] = &[
        "exit code",
        "exitcode",
        "exit status",
        "return code",
        "exited with status",
        "caught signal",
        "received signal",
    ];
    let has_code = |phrase: &&str| {
        let code =
            after(lower, phrase).and_then(|rest| number(rest.trim_start_matches([' ', ':', '=', '-', '(', '"'])));
        // 2 and 15 ask a process to stop, which is no failure of its own.
        code.is_some_and(|(code, _)| code != 0 && !(phrase.ends_with("signal") && matches!(code, 1 | 2 | 10 | 12 | 15)))
    };
    DEATHS.iter().any(has_code)
        || lower.contains("kernelrestarter: restarting kernel")
        || (!is_note
            && (contains_any(lower, NOTICES)
                || CODES.iter().any(has_code)
                || CRASHES.iter().any(|crash| reports(lower, crash))))
}

fn is_error(line: &Line, lower: &str) -> bool {
    if line.level >= Some(Level::Error) {
        // Native libraries log errors in healthy runs, and some programs log results at this level to have them seen.
        return !is_native_log(line) && (!line.is_logged || has_alarming_words(line, lower));
    }
    let lower = lower.trim_start_matches(['`', '*', '❌', ' ']);
    let (head, rest) = lower.split_once(": ").unwrap_or((lower, ""));
    let is_tool = !rest.is_empty() && !head.contains(' ');
    let is_labelled = (head.split(' ').count() <= 4 && head.contains("error") && !rest.is_empty())
        || starts_with_any(lower, &["error ", "error:", "fatal:", "fatal error", "an error occurred"])
        || (is_tool && starts_with_any(rest, &["error", "fatal"]));
    (is_labelled && has_error_word(lower) && head != "wandb")
        || starts_with_any(lower, &["× ", "╰─▶"])
        || (line.has(COMPLAINT) && (is_tool || lower.contains("is not recognized as")))
}

/// A line that tells how a test went, and quotes errors that did not happen or were expected.
fn is_harmless_outcome(text: &str) -> bool {
    const OUTCOMES: &[&str] = &["PASSED", "SKIPPED", "XFAIL", "XPASS"];
    starts_with_any(text, OUTCOMES)
        || (text.contains("::") && contains_any(text, OUTCOMES))
        || text.ends_with(" ... ok")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::read::log::text::prefix::Prefixes;

    fn check(expected: Option<Force>, lines: &[&str]) {
        let finder = crate::read::log::vocabulary::finder(&[], &crate::system::table::Tables::built_in());
        for text in lines {
            let line = Line { number: 1, marks: finder.marks(text), prefixed: Prefixes::default().split(text) };
            assert_eq!(sign(&line).map(|sign| sign.force), expected, "{text}");
        }
    }

    #[test]
    fn knows_fatal_lines() {
        check(
            Some(Force::Fatal),
            &[
                "Killed",
                "job.sh: line 7:  4242 Killed                  python train.py",
                "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2026-01-31T12:00:00 DUE TO TIME LIMIT ***",
                "ops.cu(12): error: identifier \"half2\" is undefined",
                "C:\\src\\ops.cpp(12,3): error C2065: 'x': undeclared identifier",
                "ops.cpp:1:10: fatal error: cuda.h: No such file or directory",
                "train.py: error: unrecognized arguments: --x",
                "nvcc fatal   : Unsupported gpu architecture 'compute_120'",
                "F0131 12:00:00.000001 42 layout.cc:9] Unknown layout",
                "NVRM: Xid (PCI:0000:3b:00): 79, pid=1, GPU has fallen off the bus.",
            ],
        );
    }

    #[test]
    fn knows_endings() {
        check(
            Some(Force::Ending),
            &[
                "Segmentation fault (core dumped)",
                "zsh: bus error  python train.py",
                "make[2]: *** [Makefile:9: all] Error 1",
                "error: command '/usr/bin/gcc' failed with exit code 1",
                "Process finished with exit code -1073741819 (0xC0000005)",
                "    Exit Code:    137",
            ],
        );
    }

    #[test]
    fn knows_errors() {
        check(
            Some(Force::Error),
            &["sbatch: error: invalid partition", "bash: nvcc: command not found", "ERROR: no such job"],
        );
    }

    #[test]
    fn passes_over_healthy_lines() {
        check(
            None,
            &[
                "Train error: 0.29",
                "val_mean_squared_error: 3",
                "Process finished with exit code 0",
                "    raise ValueError('cannot load')",
                "test_a.py::test_retry[CUDA error: out of memory] PASSED",
                "The knight killed the dragon",
            ],
        );
    }
}
