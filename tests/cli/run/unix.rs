//! Streams, signals and terminals.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, ChildStdout, Command, Stdio};

use super::in_shell;
use crate::support::{Outcome, Sandbox};

/// Starts a job in a group of its own, and returns once it has printed a line.
fn start(sandbox: &Sandbox, args: &[&str]) -> (Child, BufReader<ChildStdout>) {
    let mut command = sandbox.command(args);
    // A test runner in the background may have had SIGINT ignored for it.
    let hear_ctrl_c = || {
        // SAFETY: takes no pointers, and is async-signal-safe.
        unsafe { libc::signal(libc::SIGINT, libc::SIG_DFL) };
        Ok(())
    };
    // SAFETY: as above.
    unsafe { command.pre_exec(hear_ctrl_c) };
    let mut job =
        command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut output = BufReader::new(job.stdout.take().unwrap());
    output.read_line(&mut String::new()).unwrap();
    (job, output)
}

fn send(signal: i32, process: i32) {
    // SAFETY: takes no pointers.
    assert_eq!(unsafe { libc::kill(process, signal) }, 0);
}

#[test]
fn passes_every_byte_through() {
    let sandbox = Sandbox::new();
    let bytes: Vec<u8> = (0..3_000_000_u32).map(|at| (at.wrapping_mul(2_654_435_761) >> 24) as u8).collect();
    let input = std::fs::File::open(sandbox.write("input", &bytes)).unwrap();
    let output = sandbox.command(&["run", "cat"]).stdin(input).output().unwrap();
    assert!(output.stdout == bytes && output.stderr.is_empty() && output.status.success());
}

#[test]
fn a_prompt_shows_before_its_answer_is_read() {
    let sandbox = Sandbox::new();
    let (mut job, mut output) = start(&sandbox, &in_shell(&[], "echo; printf 'go? '; read answer; exit $answer"));
    output.read_exact(&mut [0; 4]).unwrap();
    job.stdin.take().unwrap().write_all(b"5\n").unwrap();
    assert_eq!(job.wait().unwrap().code(), Some(5));
}

#[test]
fn names_the_signal_that_ended_the_job() {
    for (signal, number, rule) in [
        ("KILL", libc::SIGKILL, "exit.killed"),
        ("ILL", libc::SIGILL, "exit.illegal-instruction"),
        ("SEGV", libc::SIGSEGV, "exit.native-crash"),
        ("BUS", libc::SIGBUS, "exit.bus-error"),
    ] {
        for script in [format!("kill -{signal} $$"), format!("exit {}", 128 + number)] {
            let outcome = Sandbox::new().run(&in_shell(&["--no-host"], &script));
            assert!(outcome.code == 128 + number && outcome.stderr.contains(&format!("error[{rule}]")), "{outcome:#?}");
        }
    }
}

#[test]
fn the_job_gets_each_signal_once_whether_we_or_the_group_were_sent_it() {
    let counts = "import signal, sys, time\n\
        got = []\n\
        for name in signal.SIGINT, signal.SIGTERM: signal.signal(name, lambda *_: got.append(1))\n\
        print(flush=True)\n\
        while not got: time.sleep(0.01)\n\
        time.sleep(0.4); sys.exit(len(got))";
    for (signal, direction) in [(libc::SIGTERM, 1), (libc::SIGINT, 1), (libc::SIGINT, -1)] {
        let sandbox = Sandbox::new();
        let (job, _output) = start(&sandbox, &["run", "--", "python3", "-c", counts]);
        send(signal, job.id() as i32 * direction);
        let ended = job.wait_with_output().unwrap();
        assert_eq!((ended.status.code(), &ended.stderr[..]), (Some(1), &b""[..]));
    }
}

#[test]
fn dies_of_ctrl_c_when_the_job_does() {
    let sandbox = Sandbox::new();
    let (mut job, _output) = start(&sandbox, &in_shell(&[], "echo; exec sleep 600"));
    send(libc::SIGINT, job.id() as i32);
    assert_eq!(job.wait().unwrap().signal(), Some(libc::SIGINT));
}

#[test]
fn a_reader_that_leaves_breaks_the_jobs_pipe() {
    let sandbox = Sandbox::new();
    let (mut job, output) = start(&sandbox, &["run", "yes"]);
    drop(output);
    assert_eq!(job.wait().unwrap().code(), Some(128 + libc::SIGPIPE));
}

#[test]
fn what_the_job_leaves_running_prints_on_after_we_have_gone() {
    let sandbox = Sandbox::new();
    let (mut job, output) = start(&sandbox, &in_shell(&[], "echo; exec 3<&0; (read word <&3; echo $word) &"));
    let mut input = job.stdin.take().unwrap();
    assert!(job.wait().unwrap().success());
    input.write_all(b"later\n").unwrap();
    assert_eq!(std::io::read_to_string(output).unwrap(), "later\n");
}

#[test]
fn at_a_terminal_the_job_has_one_of_the_same_size() {
    let at_terminal = "import fcntl, os, pty, struct, subprocess, sys, termios\n\
        ours, theirs = pty.openpty()\n\
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack('4H', 30, 111, 0, 0))\n\
        subprocess.run(sys.argv[1:], stdout=theirs, stderr=theirs)\n\
        os.write(1, os.read(ours, 999))";
    let job = "import os; os.write(1, b'\\x1b[31m%d %d\\r50%%\\n' % (os.isatty(1), os.get_terminal_size(2).columns))";
    let mut command = Command::new("python3");
    command.args(["-c", at_terminal, env!("CARGO_BIN_EXE_mldoctor"), "run", "--", "python3", "-c", job]);
    assert_eq!(Outcome::of(&mut command, b"").stdout, "\x1b[31m1 111\r50%\r\n");
}

#[cfg(target_os = "linux")]
#[test]
fn lost_output_is_a_failure() {
    for (script, code) in [("echo result", 1), ("echo result; exit 3", 3), ("true", 0)] {
        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        let ended = Sandbox::new().command(&in_shell(&["--no-host"], script)).stdout(full).output().unwrap();
        assert_eq!(ended.status.code(), Some(code));
        assert_eq!(String::from_utf8_lossy(&ended.stderr).contains("output was lost"), code != 0);
    }
}

#[test]
fn the_last_words_are_the_likely_reason_for_an_exit() {
    let findings = |script: &str| {
        let sandbox = Sandbox::new();
        sandbox.run(&in_shell(&["--no-host", "--format", "json", "-o", "report"], script));
        let report = std::fs::read(sandbox.path().join("report")).unwrap();
        serde_json::from_slice::<serde_json::Value>(&report).unwrap()["findings"].as_array().unwrap().clone()
    };
    for (script, words) in [
        ("echo starting; echo Set DATA_ROOT first >&2; exit 1", "Set DATA_ROOT first"),
        ("echo Cannot find the data >&2; exit 2", "Cannot find the data"),
        ("printf 'a.py:1: UserWarning: old\\n  warn(\\n' >&2; echo Give a model; exit 1", "Give a model"),
        ("printf 'Choose one of:\\n  small\\nwandb: Synced 5 files\\n' >&2; exit 1", "Choose one of:\nsmall"),
        ("echo epoch 1; echo loss 4.1 is above the limit >&2; exit 1", "loss 4.1 is above the limit"),
        ("echo acc 0.3 below goal 0.8 >&2; exit 1", "acc 0.3 below goal 0.8"),
        ("printf ' 50%%|## | 2/4 [00:02<00:02, 1.0it/s]bad batch\\n' >&2; exit 1", "bad batch"),
        ("b=' 50%|## | 2/4 [00:02<00:02, 1.0it/s]'; printf '%sodd\\n\\r%s\\n' \"$b\" \"$b\" >&2; exit 1", "odd"),
        ("echo Reading; echo Warning: empty split, aborting >&2; exit 1", "Warning: empty split, aborting"),
        ("echo Warning: the split is empty >&2; exit 1", "Warning: the split is empty"),
        ("echo Warning: the split is empty; exit 1", "Warning: the split is empty"),
        ("echo WARNING: old settings >&2; echo Give a model; exit 1", "Give a model"),
        ("printf 'Loading it\\nThe index is old\\nRebuild it\\n' >&2; exit 1", "The index is old\nRebuild it"),
    ] {
        let [finding] = &findings(script)[..] else { panic!("{script}") };
        assert_eq!((&finding["rule"], &finding["evidence"][0]["text"]), (&"exit.message".into(), &words.into()));
    }
    assert!(findings("echo step 5 loss 0.3; exit 1").is_empty());
    for script in ["echo Goodbye >&2; kill -SEGV $$", "echo 'OddError: x' >&2; echo Goodbye >&2; exit 1"] {
        assert!(findings(script).iter().all(|finding| finding["rule"] != "exit.message"), "{script}");
    }
}

#[test]
fn an_exit_code_is_a_signal_only_from_a_shell() {
    let is_killed = |command: &[&str]| {
        let ended = Sandbox::new().command(&[&["run", "--no-host", "--"], command].concat()).output().unwrap();
        assert_eq!(ended.status.code(), Some(137));
        String::from_utf8_lossy(&ended.stderr).contains("SIGKILL")
    };
    assert!(!is_killed(&["python3", "-c", "import sys; sys.exit(137)"]));
    assert!(is_killed(&["python3", "-c", "import os; os.kill(os.getpid(), 9)"]));
    assert!(is_killed(&["sh", "-c", "exit 137"]));
}

#[test]
fn output_is_decoded_for_the_report_and_passed_on_as_it_is() {
    let sandbox = Sandbox::new();
    let bytes = encoding_rs::GBK.encode("ShardError: D:/数据/a.pt\n").0;
    sandbox.write("trace", &bytes);
    for (encoding, shown) in [("gbk", "D:/数据/a.pt"), ("utf-8", "--encoding")] {
        let args = in_shell(&["--no-host", "--encoding", encoding], "cat trace; exit 1");
        let ended = sandbox.command(&args).output().unwrap();
        assert!(ended.stdout == *bytes && String::from_utf8_lossy(&ended.stderr).contains(shown), "{ended:?}");
    }
}
