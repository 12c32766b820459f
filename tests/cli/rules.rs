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
        ("on = 'exception'\nmesage = 'x'", 6, "unknown field `mesage` of `exception`; did you mean `message`?"),
        ("on = 'exception'\nmessage = '(x'", 8, "unclosed group"),
        ("on = 'exception'\nconfidence = 'sure'", 8, "unknown variant `sure`"),
        ("on = 'exception'\nwhen = 'size > 1'", 6, "`size` is no capture"),
        ("on = 'exception'\nwhen = 'obs.colour'", 6, "unknown field `colour`"),
        ("on = 'host'\nwhen = 'system.oss'", 6, "unknown fact `system.oss`"),
        ("on = 'host'\nwhen = \"python.version < '3.9'\"", 6, "strings have no order"),
        ("on = 'host'\nwhen = 'system.os|titel'", 6, "unknown filter `titel`"),
        ("on = 'host'\nwhen = 'system.os =='", 6, "syntax error"),
        ("on = 'missing-module'\npackage = 'torch'", 6, "`package` holds no text"),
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
fn a_misspelt_nested_field_column_or_word_is_refused_with_the_nearest_name() {
    let when = |kind: &str, condition: &str| format!("on = '{kind}'\nwhen = \"{condition}\"");
    let text = |text: &str| format!("on = 'host'\n[[rule.fix]]\ntext = \"{text}\"");
    for (trigger, nearest) in [
        (when("missing-module", "obs.package.nmae"), "name"),
        (when("missing-module", "obs['package']['nmae']"), "name"),
        (when("missing-module", "(obs.package or obs.provider).lable"), "label"),
        (when("shadowed-module", "obs.via == 'pythonpath'"), "PYTHONPATH"),
        (when("shadowed-module", "'scirpt' != obs.via"), "script"),
        (when("shadowed-module", "obs.via not in ['pth', 'usersite']"), "user-site"),
        (when("install-plan", "'drivr' in obs.newest_fails"), "driver"),
        (when("host", "system.os == 'Linux'"), "linux"),
        (when("host", "python.environment == 'vnev'"), "venv"),
        (when("host", "packages.torch.build == 'cdua'"), "cuda"),
        (when("host", "packages['torch'].verison"), "version"),
        (when("host", "gpus.devices[0].processes[0].memroy"), "memory"),
        (when("host", "(gpus.devices | rejectattr('hidden') | first).nmae"), "name"),
        (when("host", "gpus.devices | map(attribute='memroy') | max"), "memory"),
        (when("host", "gpus.devices | selectattr('vendor', 'eq', 'nvidai') | list"), "nvidia"),
        (when("host", "lookup('modules', 'cv2').modle"), "module"),
        (when("host", "lookup('moduls', 'cv2')"), "modules"),
        (when("host", "row.modle") + "\nlet = [\"row = lookup_all('modules', 'cv2') | first\"]", "module"),
        (when("host", "system.os in unix") + "\nlet = [\"unix = ['linux', 'macOS']\"]", "macos"),
        (text("{% for gpu in gpus.devices %}{{ gpu.nmae }}{% endfor %}"), "name"),
        (text("{% set it = compilers.host %}{% if it.kind == 'clnag' %}{% endif %}"), "clang"),
        ("on = 'shadowed-module'\nvia = '^scirpt$'".into(), "script"),
        ("on = 'shadowed-module'\nunless = { via = '^(pth|usersite)$' }".into(), "user-site"),
    ] {
        let outcome = test_rules(&format!("{HEAD}[[rule.trigger]]\n{trigger}\n"));
        assert_eq!(outcome.code, 2, "{trigger}: {outcome:#?}");
        assert!(outcome.stderr.contains(&format!("did you mean `{nearest}`?")), "{trigger}: {}", outcome.stderr);
    }
}

#[test]
fn what_may_be_right_is_not_refused() {
    let sandbox = Sandbox::new();
    let rule = |trigger: &str| format!("{HEAD}[[rule.trigger]]\n{trigger}\n");
    for trigger in [
        "on = ['missing-module', 'no-avx']\nwhen = \"obs.package.name == 'a' or obs.package == 'a'\"",
        "on = ['bad-pin', 'bad-base']\nproblem = '(?i)TWINS|^Driver'\nwhen = \"obs.problem in ['hash', 'cudnn']\"",
        "on = 'bad-pin'\nproblem = '^(no|second)-(index|release)$'",
        "on = 'missing-symbol'\nwhen = \"(obs.via or 'none') == 'none' or 'LD_' in obs.via or obs.via[:2] == 'LD'\"",
        "on = 'host'\nwhen = \"system.os | upper == 'LINUX' and system.os in 'linux macos' and env.ANY\"",
        "on = 'host'\nlet = [\"key = env.KEY\"]\nwhen = \"packages[key].cuda and compilers.host[key] and {'a': 1}.a\"",
        "on = 'host'\ntitle = \"{% for a, b in [[1, 2]] if a %}{{ loop.index }}{{ b }}{% endfor %}\"",
        "on = 'host'\ntitle = \"{% for system in gpus.devices %}{{ system.name }}{% endfor %}{{ system.os }}\"",
    ] {
        sandbox.write("team.toml", rule(trigger));
        let outcome = sandbox.run(&["rules", "list", "--no-builtin-rules", "--rules", "team.toml"]);
        assert_eq!(outcome.code, 0, "{trigger}: {outcome:#?}");
    }
}

#[test]
fn a_team_s_table_gives_the_columns_that_its_rules_may_name() {
    let sandbox = Sandbox::new();
    sandbox.write("team/tables/queues.tsv", "# ours\nqueue\towner\ngpu\tAda\n");
    let list = |column: &str| {
        let trigger = format!("[[rule.trigger]]\non = 'host'\nwhen = \"lookup('queues', 'gpu').{column}\"\n");
        sandbox.write("team/rules.toml", format!("{HEAD}{trigger}"));
        sandbox.run(&["rules", "list", "--no-builtin-rules", "--rules", "team"])
    };
    assert_eq!(list("owner").code, 0);
    assert!(list("onwer").stderr.contains("unknown field `onwer` of `lookup('queues', …)`; did you mean `owner`?"));
}

#[test]
fn an_example_with_a_misspelt_field_or_word_fails() {
    for (given, reason) in [
        ("obs = { package.nmae = 'a' }", "unknown field `nmae` of `obs.package`; did you mean `name`?"),
        ("obs = { via = 'pythonpath' }", "`obs.via` is never `pythonpath`; did you mean `PYTHONPATH`?"),
        ("facts = { gpus.devices = [{ nmae = 'T4' }] }", "unknown field `nmae` of `gpus.devices`"),
        ("facts = { python.environment = 'docker' }", "is never `docker`; there are conda, pyenv, system, venv"),
    ] {
        let on = "on = 'foreign-extension'\n";
        let outcome = test_rules(&format!("{HEAD}[[rule.trigger]]\n{on}[[rule.example]]\nfires = true\n{on}{given}"));
        assert!(outcome.code == 1 && outcome.stdout.contains(reason), "{given}: {outcome:#?}");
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
