//! Which of a log's errors matters, if any.

use super::{JSON, ROOT, assert_blames, assert_no_error, explain, first_finding, fixture, prefixed, steps, traceback};
use crate::support::Sandbox;

const START: &str = "Reading the configuration from base.yaml\n";
const PEER: &str = "RuntimeError: [gloo/transport/tcp/pair.cc:561] Connection closed by peer [10.0.0.2]:20377";

fn other_traceback(error: &str) -> String {
    traceback().replace(ROOT, error)
}

#[test]
fn the_rank_that_failed_is_named_and_its_victims_are_folded() {
    let outcome = explain(fixture("torchrun-peers-first"));
    let finding = assert_blames(&outcome, "index out of range in self");
    assert_eq!(finding["evidence"][0]["rank"], 1);
    assert_eq!(outcome.rules().len(), 1);
    for id in ["distributed.peer-lost", "launcher.child-failed"] {
        assert!(finding["folded"].as_array().unwrap().contains(&id.into()), "{finding:#}");
    }
}

#[test]
fn one_error_on_many_interleaved_ranks_is_one_finding() {
    let log = traceback();
    let lines = log.lines().flat_map(|line| (0..512).map(move |rank| format!("[rank{rank}]: {line}\n")));
    let outcome = explain(lines.collect::<String>());
    assert_eq!(assert_blames(&outcome, ROOT)["evidence"][0]["count"], 512);
    assert_eq!(outcome.rules().len(), 1);
}

#[test]
fn a_folder_of_ranks_is_one_job() {
    let sandbox = Sandbox::new();
    sandbox.write("logs/attempt_0/0/stderr.log", other_traceback("OldError: of the first attempt"));
    for rank in 0..4 {
        let log = if rank == 2 { traceback() } else { other_traceback(PEER) };
        sandbox.write(&format!("logs/attempt_1/{rank}/stderr.log"), log);
    }
    sandbox.write("logs/model.pt", b"\x80\x02weights");
    let outcome = sandbox.run(&[JSON, &["logs"]].concat());
    assert_eq!(assert_blames(&outcome, ROOT)["evidence"][0]["rank"], 2);
    assert_eq!(outcome.rules().len(), 1);
}

#[test]
fn a_kernel_assert_takes_its_place_from_the_error_that_follows() {
    let assert = |thread| {
        format!(
            "Loss.cu:250: kernel: block: [0,0,0], thread: [{thread},0,0] Assertion `t >= 0 && t < n_classes` failed.\n"
        )
    };
    let outcome = explain(
        (0..6).map(assert).collect::<String>()
            + &other_traceback("RuntimeError: CUDA error: device-side assert triggered"),
    );
    let finding = assert_blames(&outcome, "t < n_classes");
    assert_eq!((&finding["evidence"][0]["count"], &finding["location"]["line"]), (&6.into(), &12.into()));
    assert_eq!(outcome.rules().len(), 1);
}

#[test]
fn a_native_message_before_a_task_exits_is_the_cause() {
    let log = format!(
        "Renderer: unable to find display 2\nsrun: error: n1: task 2: Exited with exit code 1\nException in thread Thread-3:\n{}",
        traceback()
    );
    assert_blames(&explain(log), "unable to find display 2");
}

#[test]
fn the_latest_run_decides() {
    let old = other_traceback("OldError: since mended");
    assert_blames(&explain(format!("{START}{old}{START}{}{}", steps(0..5), traceback())), ROOT);
    assert_blames(&explain(format!("{old}{}", traceback())), ROOT);
    let mended = explain(format!("{START}{old}{START}Loading the weights\n"));
    assert_eq!((mended.code, &first_finding(&mended)["severity"]), (0, &"warning".into()));
}

#[test]
fn a_failure_is_found_however_cheerful_the_end() {
    assert_blames(&explain(format!("{}{}wandb: Synced 5 files\nDone.\n", steps(0..50), traceback())), ROOT);
    let log = format!("{}{}{}", steps(0..20_000), prefixed("[rank3]: ", &traceback()), steps(20_000..40_000));
    assert_eq!(assert_blames(&explain(log), ROOT)["evidence"][0]["line"], 20_008);
}

#[test]
fn a_handled_traceback_is_no_error() {
    let caught = traceback().replace("<module>", "load");
    assert_no_error(format!("{}{caught}{}", steps(0..5), steps(5..10)));
    assert_no_error(format!("{}no cache, starting from scratch\n{}", traceback(), steps(0..3)));
    assert_no_error(format!("{}Exception ignored in: <function Loader.__del__>\n{caught}", steps(0..5)));
    assert_blames(&explain(format!("{caught}{}Killed\n", steps(0..10))), "Killed");
}

#[test]
fn noise_is_no_error() {
    for name in ["healthy-pytest", "healthy-keras", "healthy-skipped-image"] {
        assert_no_error(fixture(name));
    }
    assert_no_error("----> 3 folds to go\n");
    assert_no_error(
        "/usr/bin/ld: cannot find -laio: No such file or directory\ncollect2: error: ld returned 1 exit status\n",
    );
    assert_no_error(
        "Failed to build the fused kernels, falling back to Python\n2026-01-31 12:00:00 CRITICAL best model so far\n",
    );
    assert_no_error(steps(0..5) + &traceback().replace("<module>", "_run_finalizers"));
    assert_no_error(format!("ERROR: cannot reach the tracking server\nfatal: not a git repository\n{}", steps(0..10)));
    assert_no_error(format!(
        "{}slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2026-01-31T12:00:00 ***\n",
        steps(0..10)
    ));
}

#[test]
fn a_wrapper_alone_says_where_the_error_is() {
    let outcome = explain(other_traceback(PEER));
    assert_eq!(outcome.rules(), ["distributed.peer-lost"]);
    assert!(first_finding(&outcome)["cause"].as_str().unwrap().contains("The real error is in the log of"));
}

const SETUP: &str = "Reading the configuration\nBuilding the model\nOpening the dataset\n";
const GPU_TABLE: &str =
    "+------+\n| NVIDIA-SMI 535.129.03    Driver Version: 535.129.03   CUDA Version: 12.2 |\n+------+\n";

fn numbered(count: u32, line: impl Fn(u32) -> String) -> String {
    (0..count).map(|at| line(at) + "\n").collect()
}

#[test]
fn an_epilogue_does_not_revive_the_script() {
    for epilogue in [
        numbered(20_000, |at| format!("'/scratch/part-{at}.pt' -> '/home/part-{at}.pt'")) + "Job finished.\n",
        numbered(10, |at| format!("model.pt: {at}0%|##| {at}0M/100M [00:0{at}<00:01, 9.1MB/s]")),
        "Summary of the run\nepoch: 3\nloss: 0.5\naccuracy: 0.7\nbatch: 900\n".to_owned(),
    ] {
        assert_blames(&explain(format!("{SETUP}{}{epilogue}", traceback())), ROOT);
    }
    let script = numbered(40, |at| format!("export OPTION_{at}=on"));
    let summary = format!("Sender: LSF System <admin@n1>\n{script}Successfully completed.\n");
    assert_eq!(assert_blames(&explain(traceback() + &summary), ROOT)["evidence"][0]["text"], ROOT);
    assert_no_error(format!("{}{summary}Scoring the files\n{summary}", traceback()));
}

#[test]
fn a_rerun_without_metrics_is_not_an_epilogue() {
    let work = numbered(40, |at| format!("INFO:root:scored file {at}")) + "Done.\n";
    assert_no_error(format!("{}{SETUP}{work}", traceback()));
    assert_no_error(format!("Welcome to the cluster\n{SETUP}{}{SETUP}{work}", traceback()));
}

#[test]
fn what_a_job_prints_first_and_last_starts_no_run() {
    let fields = "Job ID: 7 of the queue\nUser name: someone\nAccount: research\nPartition: gpu\n";
    for (first, last) in [
        ("Fri Jan 30 12:00:00 UTC 2026\n", "Fri Jan 30 12:10:00 UTC 2026\n".to_owned()),
        (GPU_TABLE, format!("{GPU_TABLE}Job finished\n")),
        (fields, format!("Begin Slurm Epilog\n{fields}End Slurm Epilog\n")),
    ] {
        let failed = format!("{first}{SETUP}{}{last}", traceback());
        assert_blames(&explain(&failed), ROOT);
        assert_no_error(format!("{failed}{first}{SETUP}"));
    }
}

const TASK_EXITED: &str = "srun: error: n1: task 0: Exited with exit code 1\n";

#[test]
fn a_jobs_chores_fail_it_only_if_it_then_exits() {
    for chore in [
        "rm: cannot remove 'scratch': No such file or directory\n",
        "cp: cannot stat 'notes.txt': No such file or directory\nPacking the image\nWriting the labels\n",
        "slurmstepd-n1: error: cannot open /proc/77/status: No such file or directory\n",
        "fatal: not a git repository (or any of the parent directories): .git\n",
    ] {
        assert_no_error(steps(0..20) + chore);
        assert_blames(&explain(steps(0..20) + chore + TASK_EXITED), chore.lines().next().unwrap());
    }
    for failure in [
        "slurmstepd: error: execve(): python: No such file or directory",
        "slurmstepd: error: Exceeded step memory limit at some point.",
        "cp: error writing 'model.pt': Disk quota exceeded",
    ] {
        assert_blames(&explain(format!("{failure}\nCleaning up\nLeaving the node\n")), failure);
    }
    assert_no_error(format!("srun: error: WARNING: the nodes are on several switches\n{}", steps(0..2)));
}

#[test]
fn what_is_raised_as_a_program_ends_well_is_no_error() {
    let library = |file: &str, function: &str, error: &str| {
        let frame = format!("  File \"/usr/lib/python3.12/{file}\", line 9, in {function}\n    work()\n");
        format!("{}Traceback (most recent call last):\n{frame}{error}\n", steps(0..20))
    };
    assert_no_error(library("multiprocessing/resource_tracker.py", "main", "KeyError: '/psm_1'"));
    assert_no_error(library("threading.py", "_bootstrap_inner", "EOFError"));
    assert_blames(&explain(library("threading.py", "_bootstrap_inner", ROOT)), ROOT);
    let exit = "An exception has occurred, use %tb to see the full traceback.\n\nSystemExit: ";
    assert_no_error(format!("{exit}0\n"));
    assert_blames(&explain(format!("{exit}train a model first\n")), "train a model first");
}

#[test]
fn a_backtrace_is_not_the_last_word() {
    let timeout = "[E131 12:00:00.1 ProcessGroupNCCL.cpp:607] [Rank 1] Watchdog caught collective operation timeout: \
                   WorkNCCL(SeqNum=7, OpType=ALLREDUCE, Timeout(ms)=600000) ran for 600047 milliseconds before timing out.\n";
    for last in ["frame #5: <unknown function> + 0x8609 (0x7f00 in libpthread.so.0)", "the peers cannot be reached"] {
        assert_blames(&explain(format!("{}{timeout}{last}\n{TASK_EXITED}", steps(0..20))), "Watchdog caught");
    }
}

#[test]
fn a_command_line_rejected_every_time_is_a_failure() {
    let usage = numbered(40, |at| format!("                [--option_{at} VALUE]"));
    let run = format!("usage: train.py [-h]\n{usage}train.py: error: argument --size: invalid int value: 'big'\n");
    assert_blames(&explain(run.repeat(6)), "invalid int value");
    assert_no_error(run + &steps(0..5));
}

#[test]
fn the_message_of_an_exit_is_shown() {
    let message = "Train a model first";
    let shown = |log: String| first_finding(&explain(log))["evidence"].to_string().contains(message);
    let torchrun = "W0131 12:00:00.1 42 api.py:9] Sending process 7 closing signal SIGTERM\n\
                    E0131 12:00:00.2 42 api.py:9] failed (exitcode: 1) local_rank: 0 (pid: 6) of binary: python\n";
    for count in [0, 5000] {
        for notice in [TASK_EXITED, torchrun, "\nProcess finished with exit code 1\n"] {
            assert!(shown(format!("{}{message}\n{notice}", steps(0..count))), "{count} {notice}");
        }
    }
    assert!(!shown(format!("{message}\n{}{TASK_EXITED}", steps(0..2))));
    assert!(!shown(format!("{message}\nProcess finished with exit code 139\n")));
    assert!(!shown(format!("{message}\n------------\nExited with exit code 1.\n")));
    let unreported = explain(steps(0..500) + "No checkpoints found in runs\n");
    assert_eq!((unreported.code, &first_finding(&unreported)["title"]), (0, &"No checkpoints found in runs".into()));
}

#[test]
fn a_bare_heading_above_a_traceback_is_no_error_of_its_own() {
    let outcome = explain(format!("Collecting wheel\nException:\n{}", traceback()));
    assert_blames(&outcome, ROOT);
    assert!(first_finding(&outcome)["evidence"][0]["text"].as_str().unwrap().contains(ROOT));
}

#[test]
fn evidence_keeps_a_compilers_curly_quotes_and_rules_still_match() {
    let line = "ops.cpp:4:23: error: ‘AT_CHECK’ was not declared in this scope";
    assert_eq!(assert_blames(&explain(line), line)["rule"], "extension.removed-torch-api");
    assert_eq!(explain("ModuleNotFoundError: No module named ‘cv2’").rules(), ["import.not-installed"]);
}

#[test]
fn the_next_programs_metrics_do_not_revive_a_script() {
    let notices = "Loading the tokenizer files\nLoading the model weights\n";
    for count in [8, 5000] {
        let scores = numbered(count, |at| format!("eval step {at} loss 2.3 acc 0.10"));
        for before in [String::new(), SETUP.to_owned(), steps(0..8), format!("{START}{notices}{}", steps(0..8))] {
            assert_blames(&explain(format!("{before}{}{notices}{scores}Done.\n", traceback())), ROOT);
        }
        let failed = format!("{START}{}{}{START}", steps(0..8), traceback());
        assert_blames(&explain(format!("{failed}{scores}")), ROOT);
        assert_no_error(format!("{failed}{}{scores}", steps(0..8)));
    }
    // The same metrics, after a start of their own, are the script's next run.
    assert_no_error(format!("{}{}Resuming\n{SETUP}{}", steps(0..8), traceback(), steps(0..8)));
}

#[test]
fn a_command_that_names_another_program_does_not_revive_a_script() {
    let crash =
        format!("Traceback (most recent call last):\n  File \"/a/fit.py\", line 9, in <module>\n    go()\n{ROOT}\n");
    for prompt in ["+ ", "$ "] {
        let work = format!("{START}{}", steps(0..50));
        let log = |next: &str| format!("{prompt}python fit.py\n{work}{crash}{prompt}{next}\n{work}Done.\n");
        for next in ["python distil.py", "srun torchrun --nproc-per-node 2 src/distil.py", "python3 -m tools.distil"] {
            assert_blames(&explain(log(next)), ROOT);
        }
        for next in ["python fit.py --resume", "python -m fit", "cp distil.py out"] {
            assert_no_error(log(next));
        }
    }
}

#[test]
fn a_shared_first_line_and_other_scores_are_no_rerun() {
    let failed = format!("{START}Python 3.12\n{}{}{START}Python 3.12\n", steps(0..3), traceback());
    for scores in ["BLEU 21.4 chrF 48.0\n", "{'f1': 0.71}\n"] {
        assert_blames(&explain(format!("{failed}{scores}")), ROOT);
        assert_no_error(format!("{failed}{}{scores}", steps(0..3)));
    }
    assert_no_error(failed);
}

#[test]
fn a_warning_is_not_taken_for_the_exception_of_the_same_words() {
    let warning = "grad_scaler.py:126: UserWarning: GradScaler is enabled, but CUDA is not available.  Disabling.\n";
    assert_eq!(explain(format!("{warning}  warnings.warn(\n{}", traceback())).rules(), [""]);
}
