//! Diffs that move the user's code forward. Each is applied by git as it is printed.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use super::Project;
use crate::support::Outcome;

const EDITS: &str = "owners\told\tnew\tdist\tversions\tunless
lab\treal\tbuiltins.float\tlab\t>=2
lab\tadd_up\tlab.total\tlab\t>=2\t3 even
lab\tsmooth\tlab.filters.*\tlab\t>=2
lab\tstore\tshelf\tlab\t>=2
lab\tlegacy\tlab.filters\tlab\t>=2
lab\tcloud\tnot_installed\tlab\t>=2
lab\tkept\tlab.total\tlab\t>=3
lab.total lab.*.load\tlr=\trate=\tlab\t>=2
lab.total\tcolour=True\taxis=-1\tlab\t>=2
object\tfit_stream\tobject.fit\tlab\t>=2\t2
shelf\tput\tshelf.keep\tshelf\t>=1
";
const API: &str = "name\tdist\tchange\tversion\tlast\treplacement
lab.Window\tlab\tremoved\t1.5\t1.4\tlab.tools.Window
lab.tools.Window\tlab\tremoved\t2.0\t1.9\tlab.filters.Window
lab.Mirror\tlab\tremoved\t2.0\t1.9\tlab.filters.Mirror
lab.top_k\tlab\tremoved\t2.0\t1.9\tlab.total
";
const LAB: &str = "def total(*values, rate=0, axis=None): return sum(values)
kept = 1
class Model:
    def fit(self, data): pass
";

fn project() -> Project {
    let project = Project::new();
    let filters = "def smooth(): pass\nclass Window: pass\n";
    project.install(
        "lab 2.1",
        &[],
        &[("lab/__init__.py", LAB), ("lab/filters.py", filters), ("lab/tools.py", "a = 1")],
    );
    project.install("shelf 1.0", &[], &[("shelf.py", "def keep(): pass\ndef __getattr__(name): return 1\n")]);
    project.sandbox.write("team/tables/edits.tsv", EDITS);
    project.sandbox.write("team/tables/api.tsv", API);
    project.sandbox.write("train.py", "from lab import add_up\n");
    project
}

impl Project {
    fn run_script(&self, format: &str) -> String {
        let report = self.root.join("report");
        let args = ["run", "--rules", "team", "--format", format, "--output", "report", "--"];
        self.mldoctor(&[&args[..], &["env/bin/python", "-B", "train.py"]].concat(), b"");
        fs::read_to_string(report).unwrap_or_default()
    }

    /// The fix that holds a diff.
    fn offer(&self) -> Value {
        diff_in(&serde_json::from_str(&self.run_script("json")).unwrap())
    }

    fn apply(&self, diff: &str) {
        let mut git = Command::new("git");
        let outcome = Outcome::of(git.arg("apply").current_dir(&self.root), diff.as_bytes());
        assert_eq!(outcome.code, 0, "{diff}{outcome:?}");
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.root.join(name)).unwrap()
    }

    /// What becomes of each script. The edits must do the same as the diff.
    fn assert_rewrites(&self, cases: &[(&str, &str)]) -> Value {
        let name = |at: usize| format!("src/case {at}.py");
        cases.iter().enumerate().for_each(|(at, (old, _))| drop(self.sandbox.write(&name(at), old)));
        let fix = self.offer();
        self.apply(fix["code"].as_str().expect("no diff"));
        for (at, (old, new)) in cases.iter().enumerate() {
            assert_eq!(self.read(&name(at)), *new);
            assert_eq!(edited(old, &name(at), &fix), *new);
        }
        fix
    }
}

fn diff_in(report: &Value) -> Value {
    let mut fixes = report["findings"].as_array().unwrap().iter().flat_map(|it| it["fixes"].as_array().unwrap());
    fixes.find(|fix| fix["code"].as_str().is_some_and(|code| code.starts_with("--- a/"))).cloned().unwrap_or_default()
}

fn edited(text: &str, file: &str, fix: &Value) -> String {
    let (mark, text) = text.strip_prefix('\u{feff}').map_or(("", text), |rest| ("\u{feff}", rest));
    let mut text = text.to_owned();
    for edit in fix["actions"].as_array().unwrap().iter().rev().filter(|edit| edit["file"] == file) {
        let (number, old) = (|key: &str| edit[key].as_u64().unwrap() as usize - 1, edit["old"].as_str().unwrap());
        let line: usize = text.split_inclusive('\n').take(number("line")).map(str::len).sum();
        let at = line + text[line..].chars().take(number("column")).map(char::len_utf8).sum::<usize>();
        assert_eq!(&text[at..at + old.len()], old);
        text.replace_range(at..at + old.len(), edit["new"].as_str().unwrap());
    }
    format!("{mark}{text}")
}

#[test]
fn a_failing_script_runs_after_its_patch() {
    let project = project();
    let script = "import lab as L\nfrom lab import Window, Model\nimport lab.legacy as old\n\
        print(L.real('1'), L.add_up(1, 2,\n  lr=3, colour=True), L.smooth(), old.smooth, L.store.keep)\nModel().fit_stream(1)\n";
    project.sandbox.write("train.py", script);
    project.apply(&project.run_script("patch"));
    let run = Command::new(project.root.join("env/bin/python")).arg("train.py").current_dir(&project.root).output();
    assert!(run.as_ref().unwrap().status.success(), "{run:?}\n{}", project.read("train.py"));
}

#[test]
fn check_explain_and_run_offer_one_diff() {
    let project = project();
    let offer = project.offer();
    assert_eq!(
        offer["code"],
        "--- a/train.py\n+++ b/train.py\n@@ -1,1 +1,1 @@\n-from lab import add_up\n+from lab import total as add_up\n"
    );
    assert_eq!(diff_in(&project.check(&["--rules", "team", "--format", "json", "."]).json()), offer);

    let log = Command::new(project.root.join("env/bin/python")).arg(project.root.join("train.py")).output().unwrap();
    let explain = |more: &[&str]| {
        diff_in(
            &project
                .mldoctor(&[&["explain", "--rules", "team", "--format", "json"], more].concat(), &log.stderr)
                .json(),
        )
    };
    assert_eq!(explain(&["--python", "env"]), offer);
    assert_eq!(explain(&["--no-host"]), Value::Null);
    assert_eq!(project.read("train.py"), "from lab import add_up\n");
    project.sandbox.write("train.py", "from lab import smooth, add_up\n");
    assert_eq!(explain(&["--python", "env"]), Value::Null, "the file is no longer the one that ran");
}

#[test]
fn aliases_values_and_layout_are_kept() {
    project().assert_rewrites(&[
        ("import lab as L\nx = f'é{L.real(1)}'  # L.real\n", "import lab as L\nx = f'é{float(1)}'  # L.real\n"),
        ("import lab\nlab.add_up(1, lr = 1e-3)\n", "import lab\nlab.total(1, rate = 1e-3)\n"),
        ("from lab import Model as M\nM.load(lr=x)\n", "from lab import Model as M\nM.load(rate=x)\n"),
        ("from lab import total\ntotal(colour=True)\n", "from lab import total\ntotal(axis=-1)\n"),
        ("self.net().fit_stream(data, epochs=2)\n", "self.net().fit(data, epochs=2)\n"),
        (
            "def f():\n    import lab\n    lab.smooth()\n",
            "def f():\n    import lab.filters\n    import lab\n    lab.filters.smooth()\n",
        ),
        ("import lab, shelf as s\nlab.store.keep()\n", "import lab, shelf as s\ns.keep()\n"),
        ("import lab.legacy\nlab.legacy.smooth()\n", "import lab.filters\nlab.filters.smooth()\n"),
        ("import lab.store\nlab.store.keep(lab.kept)\n", "import shelf\nimport lab\nshelf.keep(lab.kept)\n"),
    ]);
}

#[test]
fn a_from_statement_is_split_by_new_home() {
    project().assert_rewrites(&[
        ("from lab import smooth as s, Window\n", "from lab.filters import smooth as s, Window\n"),
        ("from lab.store import made_on_demand\n", "from shelf import made_on_demand\n"),
        ("from lab import store\n", "import shelf as store\n"),
        ("from lab import legacy\n", "from lab import filters as legacy\n"),
        (
            "from lab import smooth, kept, Window  # all\n",
            "from lab.filters import smooth, Window\nfrom lab import kept  # all\n",
        ),
        ("if x: from lab import kept, smooth\n", "if x: from lab.filters import smooth; from lab import kept\n"),
        (
            "from lab import (\n    smooth,\n    kept,\n)\n",
            "from lab.filters import smooth\nfrom lab import (\n    kept,\n)\n",
        ),
        (
            "from lab import (kept,  # a\n  smooth,  # b\n)\n",
            "from lab.filters import smooth\nfrom lab import (kept,  # a\n  # b\n)\n",
        ),
    ]);
}

#[test]
fn line_endings_marks_and_tabs_survive() {
    project().assert_rewrites(&[
        (
            "\u{feff}from lab import kept, smooth\r\nx = 1\r\n",
            "\u{feff}from lab.filters import smooth\r\nfrom lab import kept\r\nx = 1\r\n",
        ),
        (
            "def f():\r\n\tfrom lab import kept, smooth\r\n\tpass",
            "def f():\r\n\tfrom lab.filters import smooth\r\n\tfrom lab import kept\r\n\tpass",
        ),
        ("import lab\na\nb\nc\nd\nlab.smooth", "import lab.filters\nimport lab\na\nb\nc\nd\nlab.filters.smooth"),
    ]);
}

#[test]
fn what_is_guarded_shadowed_or_still_there_is_not_touched() {
    let same = [
        "try:\n    from lab import smooth\nexcept ImportError:\n    from lab.filters import smooth\n",
        "import lab\nif lab.__version__ < '2':\n    lab.add_up(lr=1)\n",
        "import lab\ndef f(lab): lab.real\nlab.kept\n",
        "import lab\nlab.smooth = print\n",
        "import lab\nlab.smooth()\n",
        "class Mine:\n    def fit_stream(self): pass\n",
        "mine.fit_stream()\n",
        "import shelf\nshelf.put()\n",
    ];
    let fix = project().assert_rewrites(&same.map(|code| (code, code)));
    assert!(
        fix["text"].as_str().unwrap().starts_with("This diff updates 1 place in 1 file for lab 2.1. Save"),
        "{fix}"
    );
}

#[test]
fn what_is_not_mechanical_is_named_and_left() {
    let token = format!("import lab\nkey = 'hf_{}'\nlab.real\n", "aB3dE".repeat(7));
    let same = [
        "from lab import top_k\n",
        "from lab import Mirror\n",
        "from lab import cloud\n",
        "from lab.legacy import dropped\n",
        "from lab.legacy import *\n",
        "from lab import legacy\nlegacy.dropped()\n",
        "from lab import add_up\nadd_up(1, even='avg')\n",
        "import lab\nlab.add_up(1, **options)\n",
        "import lab\nlab.total(colour=flag)\n",
        "import lab\nlab.total(lr=1, rate=2)\n",
        "import lab\nfloat = 1\nlab.real\n",
        "import lab\nshelf = 1\nlab.store.keep()\n",
        "model.fit_stream(data, 10)\n",
        "import lab\ndef f():\n    lab.kept\n    import lab as L\n    L.smooth\n",
        "import lab\rlab.real\r",
        &token,
    ];
    let text = project().assert_rewrites(&same.map(|code| (code, code)))["text"].to_string();
    assert!(
        text.contains("It leaves `lab.top_k` (src/case 0.py:1), ") && text.contains(" and 13 more for you"),
        "{text}"
    );
}

#[test]
fn another_failure_gets_no_diff() {
    let project = project();
    for script in
        ["import lab\nlab.top_k\nlab.real\n", "import lab\nint('x'), lab.add_up\n", "import lab\nlab.totl\nlab.real\n"]
    {
        project.sandbox.write("train.py", script);
        assert_eq!(project.offer(), Value::Null, "{script}");
    }
}

#[test]
fn a_notebook_changes_only_in_its_lines_of_code() {
    let notebook = |first: &[&str], second: &[&str]| {
        let outputs = json!([{"data": {"source": ["lab.real"]}}]);
        let cells = json!([
            {"cell_type": "markdown", "source": ["lab.real"]},
            {"cell_type": "code", "outputs": outputs, "source": first},
            {"cell_type": "code", "source": second},
        ]);
        serde_json::to_string_pretty(&json!({ "cells": cells })).unwrap()
    };
    let old = notebook(&["!ls\n", "import lab\n", "from lab import kept, Window"], &["%time lab.real(\"é\")\n", "x"]);
    let imports = ["!ls\n", "import lab\n", "from lab.filters import Window\n", "from lab import kept"];
    let new = notebook(&imports, &["%time float(\"é\")\n", "x"]);
    let project = project();
    project.sandbox.write("a.ipynb", &old);
    project.sandbox.write("flat.ipynb", serde_json::from_str::<Value>(&old).unwrap().to_string());
    let fix = project.offer();
    project.apply(fix["code"].as_str().unwrap());
    assert_eq!((project.read("a.ipynb"), edited(&old, "a.ipynb", &fix)), (new.clone(), new));
    assert!(fix["text"].as_str().unwrap().contains("`lab.real` (flat.ipynb, cell 3:1)"), "{fix}");
}

#[test]
fn a_long_diff_is_whole_only_for_programs() {
    let project = project();
    project.sandbox.write("many.py", format!("import lab\n{}", "lab.real\n".repeat(100)));
    for format in ["text", "markdown"] {
        let report = project.run_script(format);
        assert!(report.contains("more lines in --format patch") && report.matches("+float").count() < 20, "{report}");
    }
    assert_eq!(project.run_script("patch").matches("+float").count(), 100);
}

#[test]
fn a_project_elsewhere_is_patched_in_its_own_folder() {
    let (project, elsewhere) = (project(), crate::support::Sandbox::new());
    let script = elsewhere.write("main.py", "from lab import add_up\n");
    let deep = format!("import lab\nx = {}lab.real{}\n", "f(".repeat(190), ")".repeat(190));
    elsewhere.write("deep.py", deep);
    let fix = diff_in(&project.check(&["--rules", "team", "--format", "json", script.to_str().unwrap()]).json());
    let folder = elsewhere.path().canonicalize().unwrap();
    assert!(fix["text"].as_str().unwrap().ends_with(&format!("`git apply FILE` in {}:", folder.display())), "{fix}");
    let headers: Vec<_> = fix["code"].as_str().unwrap().lines().filter(|line| line.starts_with("---")).collect();
    assert_eq!(headers, ["--- a/deep.py", "--- a/main.py"]);
}
