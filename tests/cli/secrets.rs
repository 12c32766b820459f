//! Secrets stay out of reports, wherever text is cut or repeated.

use crate::support::Sandbox;

const JSON: &[&str] = &["explain", "--no-host", "--format", "json"];

fn secret() -> String {
    "q7Zx".repeat(10)
}

#[track_caller]
fn assert_hidden(report: &str) {
    assert!(report.contains("\"evidence\"") && !report.contains("q7Z") && !report.contains("7Zx"), "{report}");
}

#[test]
fn no_cut_of_a_log_shows_part_of_one() {
    let sandbox = Sandbox::new();
    for given in ["token='§'", "https://ann:§@example.com"] {
        let given = given.replace('§', &secret());
        // Each place at which a title, a source line, a message or its tail is cut.
        let starts = [160, 400, 600, 1000, 2000, 4096, 8192].map(|limit| (limit - 35, 0));
        for (before, after) in starts.into_iter().chain([(1000, 640), (1000, 630)]) {
            let text = format!("{} {given} {}", "x".repeat(before), "y".repeat(after));
            let log = format!(
                "Traceback (most recent call last):\n  File \"a.py\", line 1, in <module>\n    f(     {text}\n"
            );
            for log in [format!("{log}OddError: {text}\n"), format!("fatal: {text}\n")] {
                assert_hidden(&sandbox.pipe(JSON, log).stdout);
            }
        }
        let line = format!("open('{}' '{given}' +)\n", "x".repeat(170));
        sandbox.write("train.py", line);
        assert_hidden(&sandbox.run(&["check", "--no-host", "--format", "json", "train.py"]).stdout);
    }
}

#[test]
fn a_rule_sees_the_value_and_the_report_does_not() {
    let rule = r#"schema = 1
        [[rule]]
        id = "local.refused"
        title = "{{ value }} is refused, and has {{ value|length }} characters"
        cause = "It has expired."
        [[rule.trigger]]
        on = "exception"
        message = 'refused --password (?P<value>\w+)'"#;
    let sandbox = Sandbox::new();
    sandbox.write("team.toml", rule);
    let log = format!("OddError: refused --password {}", secret());
    let outcome = sandbox.pipe(&[JSON, &["--rules", "team.toml"]].concat(), log);
    assert_hidden(&outcome.stdout);
    assert_eq!(outcome.json()["findings"][0]["title"], "*** is refused, and has 40 characters");
}
