//! `explain --why`, on rules of the test's own.

use crate::support::{Outcome, Sandbox};

const RULES: &[(&str, &str, &str)] = &[
    ("disk", "", "the scratch disk is full"),
    ("short", "", "disk is full"),
    ("any", "role = 'general'", "the scratch disk is full today"),
    ("peer", "role = 'symptom'", "a peer has gone"),
    ("mount", "explains = ['t.disk']", "nothing is mounted"),
    ("key", "", "the key is wrong"),
];

fn explain(messages: &[&str], args: &[&str]) -> Outcome {
    let sandbox = Sandbox::new();
    let rule = |(id, extra, message): &(&str, &str, &str)| {
        format!(
            "[[rule]]\nid = 't.{id}'\ntitle = 'It is {id}'\ncause = 'So it is.'\n{extra}\n\
             [[rule.trigger]]\non = 'exception'\nmessage = '{message}'\n[[rule.fix]]\ntext = 'Mend it.'\n"
        )
    };
    sandbox.write("rules.toml", format!("schema = 1\n{}", RULES.iter().map(rule).collect::<String>()));
    let failure = |(rank, message): (usize, &&str)| {
        let lines = ["Traceback (most recent call last):", "  File \"train.py\", line 1, in <module>", "    go()"];
        lines.map(|line| format!("[rank{rank}]: {line}\n")).concat() + &format!("[rank{rank}]: OSError: {message}\n")
    };
    let log: String = messages.iter().enumerate().map(failure).collect();
    sandbox.pipe(&[&["explain", "--no-builtin-rules", "--rules", "rules.toml"], args].concat(), log)
}

fn why(messages: &[&str], args: &[&str]) -> Vec<String> {
    let mut report = explain(messages, &[&["--why", "--format", "json"], args].concat()).json();
    let why = report.as_object_mut().unwrap().remove("why").unwrap();
    assert_eq!(
        report,
        explain(messages, &[&["--format", "json"], args].concat()).json(),
        "asking changes nothing else"
    );
    let row =
        |it: &serde_json::Value| ["outcome", "rule", "reason"].map(|key| it[key].as_str().unwrap_or("-")).join(" | ");
    why.as_array().unwrap().iter().map(row).collect()
}

#[test]
fn it_tells_what_became_of_every_rule_that_matched() {
    assert_eq!(
        why(&["a peer has gone", "the scratch disk is full today", "the scratch disk is full today"], &[]),
        [
            "leads | t.disk | it is an error that stops a program, and t.peer only a symptom",
            "folded | t.peer | it is a symptom of t.disk",
            "outranked | t.short | t.disk matches more of the text",
            "outranked | t.any | t.disk names a particular cause, and this is a general rule",
        ]
    );
}

#[test]
fn the_lead_s_reason_is_the_step_that_put_it_first() {
    assert_eq!(
        why(&["the key is wrong", "nothing is mounted"], &[]),
        ["leads | t.key | it came before t.mount", "shown | t.mount | it is a failure of its own"]
    );
    assert_eq!(
        why(&["the scratch disk is full", "nothing is mounted"], &[])[..2],
        ["leads | t.mount | its rule explains t.disk, which stands beside it", "folded | t.disk | t.mount explains it"]
    );
    assert_eq!(why(&["something new"], &[]), ["leads | - | nothing else competes with it"]);
    assert_eq!(
        why(&["the key is wrong", "nothing is mounted"], &["--ignore", "t.key"]),
        ["leads | t.mount | what would come before it is ignored", "ignored | t.key | `ignore` names it"]
    );
}

#[test]
fn people_get_it_masked_and_formats_without_room_refuse_it() {
    for format in ["text", "markdown"] {
        let text =
            explain(&["the key is wrong", "a peer has gone: password=hunter2hunter2"], &["--why", "--format", format]);
        assert!(text.stdout.contains("  folded       t.peer: it is a symptom of t.key\n"), "{text:#?}");
        assert!(text.code == 1 && !text.stdout.contains("hunter2"));
    }
    assert!(Sandbox::new().pipe(&["explain", "--why"], "hello\n").stdout.contains("No rule matched"));
    let refused = explain(&["the key is wrong"], &["--why", "--format", "junit"]);
    assert!(refused.code == 2 && refused.stderr.contains("--why"), "{refused:#?}");
}
