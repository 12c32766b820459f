//! Fixes as data.

use serde_json::{Value, json};

use crate::support::Sandbox;

/// The one fix of a team's rule with this command, for a log that gives `word`.
fn fix(command: &str, word: &str) -> Value {
    let sandbox = Sandbox::new();
    let rule = format!(
        "schema = 1\n[[rule]]\nid = 'local.a'\ntitle = 'a'\ncause = 'b'\n\
         [[rule.trigger]]\non = 'exception'\ntype = 'ValueError'\nmessage = 'stale cache (?P<word>.+)'\n\
         [[rule.fix]]\ntext = 'Do:'\ncommand = \'\'\'{command}\'\'\'\n\
         [[rule.example]]\nfires = true\nlog = 'ValueError: stale cache x'\n"
    );
    sandbox.write("team.toml", rule);
    let arguments = ["explain", "--no-host", "--format", "json", "--rules", "team.toml"];
    sandbox.pipe(&arguments, format!("ValueError: stale cache {word}\n")).json()["findings"][0]["fixes"][0].take()
}

#[test]
fn a_command_is_listed_whole_and_in_order() {
    let template = "{{ uninstall(word) }}\nrm -r cache\n{{ install(word ~ '<2', no_deps=true) }}\n\
                    {{ setenv('A', 'b c') }}\n{{ unsetenv('B') }}\n{{ install(word) }} -f wheels";
    let fix = fix(template, "numpy");
    assert_eq!(
        fix["command"],
        "python -m pip uninstall -y numpy\nrm -r cache\npython -m pip install --no-deps \"numpy<2\"\n\
         export A=\"b c\"\nunset B\npython -m pip install numpy -f wheels"
    );
    assert_eq!(
        fix["actions"],
        json!([
            {"action": "uninstall", "packages": ["numpy"]},
            {"action": "run", "command": "rm -r cache"},
            {"action": "install", "requirements": ["numpy<2"], "index": null, "upgrade": false, "reinstall": false,
             "no_deps": true, "no_build_isolation": false, "no_cache": false, "conda": false},
            {"action": "set-variable", "name": "A", "value": "b c"},
            {"action": "unset-variable", "name": "B"},
            {"action": "run", "command": "python -m pip install numpy -f wheels"},
        ])
    );
}

#[test]
fn a_command_with_a_missing_value_gives_no_action() {
    let fix = fix("{{ unsetenv('B') }}\n{{ install(python.version) }}", "x");
    assert_eq!((&fix["command"], &fix["actions"]), (&Value::Null, &json!([])));
}

#[test]
fn a_value_that_only_its_name_shows_to_be_secret_is_masked() {
    let fix = fix("{{ setenv('DB_PASSWORD', word) }}", "swordfish");
    assert_eq!(fix["command"], "export DB_PASSWORD=***");
    assert_eq!(fix["actions"], json!([{"action": "set-variable", "name": "DB_PASSWORD", "value": "***"}]));
}

fn check(sandbox: &Sandbox, requirements: &str) -> Value {
    sandbox.write("requirements.txt", requirements);
    sandbox.run(&["check", "requirements.txt", "--no-host", "--format", "json"]).json()
}

#[test]
fn the_edit_of_a_requirement_mends_its_file() {
    let sandbox = Sandbox::new();
    let mut lines = ["torch==2.4.1", "  torchvision == 0.15.2  # für Bilder", ""].map(str::to_owned);
    let report = check(&sandbox, &lines.join("\r\n"));
    let edit = &report["findings"][0]["fixes"][0]["actions"][0];
    assert_eq!((&edit["action"], &edit["file"]), (&json!("edit"), &json!("requirements.txt")));
    let [line, column] = ["line", "column"].map(|key| edit[key].as_u64().unwrap() as usize - 1);
    let [old, new] = ["old", "new"].map(|key| edit[key].as_str().unwrap());
    lines[line].replace_range(column..column + old.len(), new);
    assert_eq!(lines[1], "  torchvision==0.19.1  # für Bilder");
    assert_eq!(check(&sandbox, &lines.join("\r\n"))["findings"], json!([]));
}

#[test]
fn no_edit_would_lose_a_marker_or_a_build_or_leave_a_stale_hash() {
    for text in [
        "torch==2.4.1\ntorchvision==0.15.2; os_name == 'posix'",
        "torch==2.4.1\ntorchvision==0.15.2+cu118",
        "torch==2.4.1 --hash=sha256:00\ntorchvision==0.15.2 \\\n  --hash=sha256:00",
    ] {
        let finding = &check(&Sandbox::new(), text)["findings"][0];
        assert_eq!(
            (&finding["rule"], &finding["fixes"][0]["actions"]),
            (&json!("pins.conflict"), &json!([])),
            "{text}"
        );
    }
}

#[test]
fn a_saved_report_without_actions_still_opens() {
    let sandbox = Sandbox::new();
    let mut report = check(&sandbox, "torch==2.4.1\ntorchvision==0.15.2");
    report["findings"][0]["fixes"][0].as_object_mut().unwrap().remove("actions").unwrap();
    report["facts"] = json!({"system": {"arch": {"value": "x86_64", "from": "test"}}});
    sandbox.write("old.json", report.to_string());
    let outcome = sandbox.run(&["check", "--host", "old.json"]);
    assert_eq!(outcome.code, 0, "{outcome:#?}");
}
