//! `--output`

use std::fs::{self, File};

use crate::support::{Sandbox, repository};

const LOG: &str = "ShardError: shard 7 is short\n";

fn read(sandbox: &Sandbox, name: &str) -> String {
    fs::read_to_string(sandbox.path().join(name)).unwrap()
}

#[track_caller]
fn assert_refused(sandbox: &Sandbox, command: &str, output: &str) {
    let before = read(sandbox, output);
    let outcome = sandbox.run(&["-o", output].into_iter().chain(command.split(' ')).collect::<Vec<_>>());
    assert_eq!(outcome.code, if command.starts_with("run") { 125 } else { 2 }, "{command}: {outcome:#?}");
    assert!(outcome.stderr.contains("would replace"), "{command}: {}", outcome.stderr);
    assert_eq!(read(sandbox, output), before);
}

#[test]
fn no_input_is_replaced() {
    let sandbox = Sandbox::new();
    let report = fs::read(repository("fixtures/reports/workstation.json")).unwrap();
    let log = sandbox.write("logs/job.log", LOG);
    fs::hard_link(log, sandbox.path().join("twin")).unwrap();
    sandbox.write("hosts/a.json", &report);
    sandbox.write("hosts/b.json", &report);
    sandbox.write("rules/team.toml", "schema = 1\n");
    sandbox.write("rules/tables/ours.tsv", "name\tvalue\n");
    sandbox.write("mldoctor.toml", "timeout = 5\n");
    sandbox.write("app/train.py", "import helper\n");
    sandbox.write("app/helper.py", "x = 1\n");
    sandbox.write("app/images.txt", "./a.jpg\n");
    for (command, output) in [
        ("explain logs/job.log", "logs/job.log"),
        ("explain logs/job.log", "app/../logs/job.log"),
        ("explain logs/job.log", "twin"),
        ("explain logs", "twin"),
        ("explain logs --host hosts/a.json", "hosts/a.json"),
        ("plan install torch --host hosts/a.json", "hosts/a.json"),
        ("diff hosts", "hosts/b.json"),
        ("rules list --rules rules", "rules/team.toml"),
        ("rules list --rules rules", "rules/tables/ours.tsv"),
        ("check --no-host", "mldoctor.toml"),
        ("check --no-host app/train.py", "app/train.py"),
        ("check --no-host app/train.py", "app/helper.py"),
        ("check --no-host app", "app/images.txt"),
        ("run -- reader --from=logs/job.log", "logs/job.log"),
    ] {
        assert_refused(&sandbox, command, output);
    }
    let input = File::open(sandbox.path().join("twin")).unwrap();
    let ended = sandbox.command(&["explain", "-o", "logs/job.log"]).stdin(input).output().unwrap();
    assert_eq!((ended.status.code(), read(&sandbox, "twin").as_str()), (Some(2), LOG));
}

#[test]
fn an_earlier_report_in_a_checked_folder_is_replaced() {
    for script in ["x = 1\n", "x = (\n"] {
        let sandbox = Sandbox::new();
        sandbox.write("train.py", script);
        for format in ["text", "json", "markdown", "github", "junit", "text"] {
            let outcome = sandbox.run(&["check", "--no-host", ".", "--format", format, "-o", "out/report.txt"]);
            assert_eq!(outcome.stderr, "", "before {format}");
        }
        assert_eq!(fs::read_dir(sandbox.path().join("out")).unwrap().count(), 1);
    }
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{PermissionsExt, symlink};
    use std::process::Command;

    use super::*;
    use crate::support::Outcome;

    /// Runs `script` with mldoctor as `$0`.
    fn shell(sandbox: &Sandbox, script: &str) -> Outcome {
        sandbox.write("job.log", LOG);
        let mut command = Command::new("sh");
        Outcome::of(command.args(["-c", script, env!("CARGO_BIN_EXE_mldoctor")]).current_dir(sandbox.path()), b"")
    }

    #[test]
    fn a_link_is_followed_and_its_target_keeps_its_permissions() {
        let sandbox = Sandbox::new();
        sandbox.write("job.log", LOG);
        let old = sandbox.write("kept/old", "stale");
        fs::set_permissions(&old, fs::Permissions::from_mode(0o640)).unwrap();
        for (target, link) in [("old", "kept/to-old"), ("new", "kept/to-new"), ("job.log", "to-log")] {
            symlink(target, sandbox.path().join(link)).unwrap();
        }
        assert_refused(&sandbox, "explain job.log", "to-log");
        assert_refused(&sandbox, "explain to-log", "job.log");
        for name in ["old", "new"] {
            sandbox.run(&["explain", "--no-host", "job.log", "-o", &format!("kept/to-{name}")]);
            assert!(read(&sandbox, &format!("kept/{name}")).contains("shard 7"));
        }
        assert_eq!(old.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    }

    #[test]
    fn a_report_that_cannot_be_finished_leaves_the_old_one() {
        let sandbox = Sandbox::new();
        sandbox.write("out/report", "earlier");
        let outcome = shell(&sandbox, "trap '' XFSZ; ulimit -f 0; $0 explain --no-host job.log -o out/report");
        assert!(outcome.code == 2 && outcome.stderr.contains("cannot write"), "{outcome:#?}");
        assert_eq!(read(&sandbox, "out/report"), "earlier");
        assert_eq!(fs::read_dir(sandbox.path().join("out")).unwrap().count(), 1);
    }

    #[test]
    fn devices_and_pipes_are_written_to() {
        let sandbox = Sandbox::new();
        let script = "explain() { $0 explain --no-host job.log -o $1; }
            explain /dev/null; test -c /dev/null && explain /dev/stdout
            mkfifo pipe; cat pipe & explain pipe; wait
            { echo before; explain /dev/stdout; } > all";
        let outcome = shell(&sandbox, script);
        assert_eq!((outcome.stdout.matches("1 error").count(), outcome.stderr.as_str()), (2, ""));
        assert!(read(&sandbox, "all").starts_with("before\nerror"));
    }
}
