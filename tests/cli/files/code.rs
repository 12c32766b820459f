//! Scripts and notebooks: platforms, ways of saving, and folders.

use serde_json::json;

use super::{alarms, check, summary, text};
use crate::support::Sandbox;

const UNGUARDED: &str =
    "# café\nfrom torch.utils.data import DataLoader\nfor x in DataLoader([1], num_workers=2):\n\tprint(x)\n";

fn notebook(cells: &[&str]) -> String {
    let cells: Vec<_> = cells.iter().map(|code| json!({"cell_type": "code", "source": code})).collect();
    json!({"cells": cells, "nbformat": 4}).to_string()
}

#[test]
fn the_start_method_decides_the_severity() {
    let sandbox = Sandbox::new();
    let load = "import multiprocessing as mp, os, torch\n{}\nlist(torch.utils.data.DataLoader([1], num_workers=n))\n";
    sandbox.write("default.py", load.replace("{}", "n = 2"));
    sandbox.write("spawn.py", load.replace("{}", "n = 2; mp.set_start_method('spawn')"));
    sandbox.write("fork.py", load.replace("{}", "n = 2; mp.set_start_method('fork')"));
    sandbox.write("careful.py", load.replace("{}", "n = 0 if os.name == 'nt' else 2"));
    sandbox.write(
        "queued.py",
        "import multiprocessing\nif __name__ == '__main__':\n    multiprocessing.Pool().map(lambda x: x, [1])\n",
    );
    let mut found = alarms(&sandbox.run(&["check", "--no-host", "--platform", "linux", "--format", "json", "."]));
    found.sort();
    let expected = [
        "error: spawn.local-function queued.py:3",
        "error: spawn.no-main-guard spawn.py:3",
        "warning: spawn.no-main-guard default.py:3",
    ];
    assert_eq!(found, expected);
}

#[test]
fn a_notebook_keeps_its_classes_to_itself_unless_it_writes_them_to_a_file() {
    let sandbox = Sandbox::new();
    let class = "class Tiles:\n    def __len__(self): return 4";
    let load = "%%time\nif __name__ == '__main__':\n    next(iter(DataLoader(Tiles(), num_workers=2)))";
    let imports = "!pip install torch\nfrom torch.utils.data import DataLoader";
    sandbox.write("bad.ipynb", notebook(&[imports, class, load]));
    sandbox.write(
        "good.ipynb",
        notebook(&[imports, &format!("%%writefile tiles.py\n{class}"), "from tiles import Tiles", load]),
    );
    assert_eq!(alarms(&check(&sandbox, &["."])), ["error: spawn.class-in-notebook bad.ipynb:1"]);
    insta::assert_snapshot!(text(&sandbox, &["bad.ipynb"]));
}

#[test]
fn a_script_is_read_however_it_was_saved_and_named() {
    let sandbox = Sandbox::new();
    sandbox.write("bom.py", format!("\u{feff}{}", UNGUARDED.replace('\n', "\r\n")));
    sandbox.write("latin.py", encoding_rs::WINDOWS_1252.encode(&UNGUARDED.replacen('\n', " # coding: cp1252\n", 1)).0);
    sandbox.write("train", UNGUARDED);
    let names = ["bom.py", "latin.py", "train"];
    assert_eq!(alarms(&check(&sandbox, &names)), names.map(|name| format!("error: spawn.no-main-guard {name}:3")));
}

#[test]
fn broken_files_are_reported_and_the_rest_is_checked() {
    let sandbox = Sandbox::new();
    sandbox.write("a.py", "x = 1\ndef f(:\n");
    sandbox.write("b.ipynb", "{\"cells\": [");
    sandbox.write("c.py", UNGUARDED);
    sandbox.write("old/d.py", UNGUARDED);
    sandbox.write(".gitignore", "old/\n");
    let outcome = check(&sandbox, &["."]);
    let mut found = alarms(&outcome);
    found.sort();
    assert_eq!(found, ["error: python.does-not-parse a.py:2", "error: spawn.no-main-guard c.py:3"]);
    assert!(outcome.code == 2 && outcome.stderr.contains("b.ipynb"), "{outcome:?}");
    assert_eq!(summary(&outcome), "2 Python files, 1 notebook");
}

#[test]
fn the_installed_release_decides_whether_a_tokenizer_pickles() {
    let sandbox = Sandbox::new();
    sandbox.write("a.py", "import kiwipiepy, multiprocessing\nif __name__ == '__main__':\n    multiprocessing.Pool().map(kiwipiepy.Kiwi().tokenize, ['a'])\n");
    for (version, expected) in [("0.23.2", &["error: pickle.library-too-old a.py:3"][..]), ("0.24.0", &[])] {
        sandbox.write(
            "host.json",
            super::saved_host(json!({"packages": {"kiwipiepy": {"value": {"version": version}, "from": "test"}}})),
        );
        assert_eq!(alarms(&sandbox.run(&["check", "--host", "host.json", "--format", "json", "a.py"])), expected);
    }
}

#[test]
fn code_that_never_ends_is_left_in_time() {
    let sandbox = Sandbox::new();
    let doubling: String = (1..31).map(|n| format!("def f{n}(x):\n    return f{0}(x) + f{0}(x)\n", n - 1)).collect();
    sandbox.write(
        "a.py",
        format!("class A(A): pass\nb = []\nb.append(b)\ndef f0(x):\n    return f0(x)\n{doubling}f30(b)\n"),
    );
    let outcome = check(&sandbox, &["a.py"]);
    assert!(outcome.code == 0 && outcome.stdout.contains("too much to be followed"), "{outcome:?}");
}

#[test]
fn classes_that_all_inherit_from_each_other_do_not_hang_it() {
    let bases = |count: usize| (0..count).rev().map(|it| format!("C{it}, ")).collect::<String>();
    let classes: String = (0..40).map(|it| format!("class C{it}({}): pass\n", bases(it))).collect();
    let sandbox = Sandbox::new();
    sandbox
        .write("train.py", format!("import multiprocessing\n{classes}multiprocessing.Pool(2).map(C39().run, [1])\n"));
    assert_eq!(alarms(&check(&sandbox, &["train.py"])), ["error: spawn.no-main-guard train.py:42"]);
}
