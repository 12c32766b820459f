//! `--fail-on`, `--ignore`, `--output` and the configuration file.

use std::fs;

use crate::support::Sandbox;

const RULE: &str = "schema = 1
[[rule]]
id = 'local.slow-disk'
aliases = ['local.former']
severity = 'warning'
title = 'the disk is slow'
cause = 'It is shared.'
[[rule.trigger]]
on = 'line'
message = 'scratch disk is slow'
";
const EXPLAIN: [&str; 5] = ["explain", "job.log", "--no-host", "--format", "json"];

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("rules/team.toml", RULE);
    sandbox.write("job.log", "scratch disk is slow\n");
    sandbox
}

fn with<'a>(flags: &[&'a str]) -> Vec<&'a str> {
    [&EXPLAIN, flags].concat()
}

#[test]
fn a_warning_fails_only_when_asked() {
    let project = project();
    let lenient = project.run(&with(&["--rules", "rules"]));
    assert_eq!((lenient.code, lenient.json()["verdict"].as_str()), (0, Some("warning")));
    assert_eq!(project.run(&with(&["--rules", "rules", "--fail-on", "warning"])).code, 1);
    assert_eq!(project.pipe(&["explain", "--no-host", "--fail-on", "never"], "ValueError: odd").code, 0);
}

#[test]
fn an_unknown_id_in_the_configuration_is_a_notice() {
    let project = project();
    project.write("mldoctor.toml", "rules = ['rules']\nignore = ['local.slow-discs', 'local.former']");
    let outcome = project.run(&EXPLAIN);
    assert_eq!((outcome.code, outcome.rules().len()), (0, 0));
    let notice = "mldoctor.toml: `ignore` names `local.slow-discs`, which is no rule; the nearest is `local.slow-disk`";
    assert!(outcome.stderr.contains(notice), "{}", outcome.stderr);
}

#[test]
fn an_ignored_finding_is_listed_as_skipped() {
    let outcome = project().run(&with(&["--rules", "rules", "--fail-on", "warning", "--ignore", "local.former"]));
    assert_eq!((outcome.code, outcome.rules().len()), (0, 0));
    assert!(outcome.json()["skipped"].to_string().contains("local.slow-disk"));
    assert_eq!(project().run(&with(&["--ignore", "local.typo"])).code, 2);
}

#[test]
fn settings_come_from_either_file_and_flags_win() {
    let settings = "rules = ['rules']\nfail-on = 'warning'\n";
    for (name, text) in
        [("mldoctor.toml", settings.to_owned()), ("pyproject.toml", format!("[tool.mldoctor]\n{settings}"))]
    {
        let project = project();
        project.write(name, format!("\u{feff}{}", text.replace('\n', "\r\n")));
        assert_eq!(project.run(&EXPLAIN).code, 1, "{name}");
        assert_eq!(project.run(&with(&["--fail-on", "error", "--rules", "rules"])).code, 0, "{name}");

        let below = project.write("deep/job.log", "scratch disk is slow\n");
        let status = project.command(&EXPLAIN).current_dir(below.parent().unwrap()).output().unwrap().status;
        assert_eq!(status.code(), Some(1), "{name}, from a folder below");
    }
}

#[test]
fn a_projects_file_cannot_run_anything_or_hide_a_typo() {
    for (text, reason) in [
        ("python = './evil'", "pass --python"),
        ("deep = true", "pass --python or --deep"),
        ("\nfailon = 'never'", "mldoctor.toml:2: unknown field `failon`"),
        ("timeout = -1", "a timeout is"),
    ] {
        let project = project();
        project.write("mldoctor.toml", text);
        let outcome = project.run(&EXPLAIN);
        assert_eq!(outcome.code, 2, "{text}");
        assert!(outcome.stderr.contains(reason), "{}", outcome.stderr);
    }
}

#[test]
fn a_broken_pyproject_that_is_not_ours_is_left_alone() {
    let project = project();
    project.write("pyproject.toml", "[project\n");
    assert_eq!(project.run(&EXPLAIN).code, 0);
}

#[test]
fn output_goes_to_a_file_named_after_the_node() {
    let project = project();
    let output =
        project.command(&with(&["--output", "reports/{host}.json"])).env("SLURMD_NODENAME", "n7").output().unwrap();
    assert!(output.stdout.is_empty());
    assert!(fs::read_to_string(project.path().join("reports/n7.json")).unwrap().contains("\"command\": \"explain\""));
}

#[test]
fn a_file_in_place_of_a_command_gets_the_commands_that_take_it() {
    let sandbox = Sandbox::new();
    sandbox.write("job.log", "");
    let outcome = sandbox.run(&["job.log"]);
    assert!(outcome.code == 2 && outcome.stderr.contains("`mldoctor explain job.log`"), "{outcome:?}");
}
