//! The rule language, and `mldoctor rules`.

use crate::support::{Outcome, Sandbox};

const HEAD: &str = "schema = 1\n[[rule]]\nid = 'local.test'\ntitle = 'title'\ncause = 'cause'\n";

fn test_rules(text: &str) -> Outcome {
    let sandbox = Sandbox::new();
    sandbox.write("team.toml", text);
    sandbox.run(&["rules", "test", "--no-builtin-rules", "--rules", "team.toml"])
}

/// Whether a condition holds on a machine with these facts.
fn holds(condition: &str, facts: &str) -> bool {
    let trigger = format!("[[rule.trigger]]\non = 'host'\nwhen = \"{condition}\"\n");
    let outcome =
        test_rules(&format!("{HEAD}{trigger}[[rule.example]]\nfires = true\non = 'host'\nfacts = {{ {facts} }}"));
    assert_ne!(outcome.code, 2, "{outcome:#?}");
    outcome.code == 0
}

#[test]
fn an_invalid_rule_is_refused_with_its_file_line_and_reason() {
    for (trigger, line, reason) in [
        ("on = 'exceptoin'", 6, "did you mean `exception`?"),
        ("on = 'exception'\nmesage = 'x'", 6, "unknown field `mesage`; did you mean `message`?"),
        ("on = 'exception'\nmessage = '(x'", 8, "unclosed group"),
        ("on = 'exception'\nconfidence = 'sure'", 8, "unknown variant `sure`"),
        ("on = 'exception'\nwhen = 'size > 1'", 6, "`size` is no capture"),
        ("on = 'exception'\nwhen = 'obs.colour'", 6, "unknown field `colour`"),
        ("on = 'host'\nwhen = 'system.oss'", 6, "unknown fact `system.oss`"),
        ("on = 'host'\nwhen = \"python.version < '3.9'\"", 6, "strings have no order"),
        ("on = 'host'\nwhen = 'system.os|titel'", 6, "unknown filter `titel`"),
        ("on = 'host'\nwhen = 'system.os =='", 6, "syntax error"),
        ("on = 'line'\nmessage = 'a.*b'", 6, "fixed characters"),
        ("on = 'host'\n[[rule.fix]]\ntext = '{{ nobody }}'", 8, "`nobody` is no capture"),
        ("on = 'host'\n[[rule.fix]]\ntxt = 'x'", 9, "unknown field `txt`"),
    ] {
        let outcome = test_rules(&format!("{HEAD}[[rule.trigger]]\n{trigger}\n"));
        assert_eq!(outcome.code, 2, "{trigger}: {outcome:#?}");
        assert!(outcome.stderr.contains(&format!("team.toml:{line}: ")), "{trigger}: {}", outcome.stderr);
        assert!(outcome.stderr.contains(reason), "{trigger}: {}", outcome.stderr);
    }
}

#[test]
fn unknown_ids_taken_ids_and_later_schemas_are_refused() {
    let trigger = "[[rule.trigger]]\non = 'host'\n";
    assert!(
        test_rules(&format!("{HEAD}explains = ['no.such']\n{trigger}")).stderr.contains("`no.such`, which is no rule")
    );
    assert!(test_rules(&format!("{HEAD}aliases = ['local.test']\n{trigger}")).stderr.contains("is taken"));
    assert!(test_rules("schema = 2\n[[novelty]]").stderr.contains("schema 2 is not known"));
}

#[test]
fn an_unknown_fact_is_neither_true_nor_false() {
    assert!(!holds("system.os == 'linux'", ""));
    assert!(!holds("system.os != 'linux'", ""));
    assert!(!holds("not run.notebook", ""));
    assert!(!holds("not satisfies(pkg('torch'), '<2')", ""));
    assert!(holds("not known(system.os)", ""));
    assert!(holds("known(cuda.driver) and not cuda.driver", "cuda.driver = {}"));
}

#[test]
fn a_list_reads_as_a_sentence() {
    for (items, text) in [("'a'", "a"), ("'a', 'b'", "a and b"), ("'a', 'b', 'c'", "a, b and c")] {
        assert!(holds(&format!("[{items}] | listed == '{text}'"), ""), "{text}");
    }
}

#[test]
fn only_numbers_are_ordered() {
    assert!(holds("system.cpus + 1 < 2 * 2", "system.cpus = 2"));
    assert!(!holds("system.shm < 525", "system.shm = {}"));
    assert!(!holds("python.version < cuda.toolkit", "python.version = '2.16', cuda.toolkit = '2.6'"));
    assert!(holds("satisfies(pkg('torch'), '>2.6')", "packages.torch = '2.16.0+cu130'"));
    assert!(holds("satisfies(pkg('torch'), '>=2.6')", "packages.torch = '2.6.0.dev20241101'"));
}

#[test]
fn examples_show_a_missed_a_noisy_and_a_stolen_case() {
    let rule = |id: &str, message: &str, fires: bool, log: &str| {
        format!(
            "[[rule]]\nid = 'local.{id}'\ntitle = 't'\ncause = 'c'\n[[rule.trigger]]\non = 'exception'\n\
             message = '{message}'\n[[rule.example]]\nfires = {fires}\nlog = 'ValueError: {log}'\n"
        )
    };
    let rules = [
        rule("general", "bad shard", true, "bad shard header"),
        rule("specific", "bad shard header", true, "all is well"),
        rule("noisy", "slow", false, "slow disk"),
    ];
    let outcome = test_rules(&format!("schema = 1\n{}", rules.concat()));
    assert_eq!(outcome.code, 1);
    insta::assert_snapshot!(outcome.stdout);
}

#[test]
fn a_teams_trigger_that_no_example_needs_is_only_a_notice() {
    let trigger = |message: &str| format!("[[rule.trigger]]\non = 'exception'\nmessage = '{message}'\n");
    let example = "[[rule.example]]\nfires = true\nlog = 'ValueError: bad shard'";
    let outcome = test_rules(&format!("{HEAD}{}{}{example}", trigger("bad shard"), trigger("lost shard")));
    assert_eq!((outcome.code, outcome.stdout.as_str()), (0, "1 rule, 1 example, 0 failed\n"));
    assert_eq!(outcome.stderr.lines().count(), 1, "{}", outcome.stderr);
    assert!(outcome.stderr.contains("team.toml:9: rule `local.test`: no example needs this"), "{}", outcome.stderr);
}

#[test]
fn a_folder_with_no_rule_file_of_its_own_is_read_in_depth() {
    let sandbox = Sandbox::new();
    let list = || sandbox.run(&["rules", "list", "--no-builtin-rules", "--rules", "team"]).stdout;
    let rule = format!("{HEAD}[[rule.trigger]]\non = 'host'");
    sandbox.write("team/old/deep/rule.toml", &rule);
    assert_eq!(list(), "local.test  title\n");
    sandbox.write("team/rule.toml", rule.replace("local.test", "local.own"));
    assert_eq!(list(), "local.own  title\n");
}

#[test]
fn show_gives_the_advice_and_finds_a_rule_by_a_former_id() {
    let sandbox = Sandbox::new();
    sandbox.write("team.toml", format!("{HEAD}aliases = ['local.old']\n[[rule.trigger]]\non = 'host'\n[[rule.fix]]\ntext = 'Use {{{{ system.cpus }}}} workers.'"));
    insta::assert_snapshot!(sandbox.run(&["rules", "show", "local.old", "--rules", "team.toml"]).stdout);

    let typo = sandbox.run(&["rules", "show", "local.tset", "--rules", "team.toml"]);
    assert_eq!(typo.code, 2);
    assert!(typo.stderr.contains("did you mean `local.test`?"), "{}", typo.stderr);
}
