//! The user's own scripts, notebooks and folders.

use super::{Project, QUIET};

fn notebook(code: &str) -> String {
    serde_json::json!({"cells": [{"cell_type": "code", "source": code}]}).to_string()
}

fn findings(files: &[(&str, &str)]) -> Vec<String> {
    let project = Project::new();
    files.iter().for_each(|(path, text)| drop(project.sandbox.write(path, text)));
    project.findings(&["."])
}

#[test]
fn a_side_notebook_does_not_soften_a_scripts_error() {
    let files = [("docs/demo.ipynb", &*notebook("import yaml")), ("train.py", "import yaml\n")];
    assert_eq!(findings(&files), ["error not-installed"]);
}

#[test]
fn shell_lines_and_magics_are_not_python() {
    let code = "import json\n!cd data; unzip json.zip\n%run json.py\nnames = !ls json.d\njson.nothing?";
    assert_eq!(findings(&[("a.ipynb", &notebook(code))]), QUIET);
}

#[test]
fn a_stray_file_beside_a_script_in_a_subfolder_is_found() {
    let script = "import tempfile\nif __name__ == '__main__':\n    pass\n";
    assert_eq!(findings(&[("scripts/train.py", script), ("scripts/random.py", "seed = 1\n")]), ["error shadowed"]);
}

#[test]
fn only_a_command_that_installs_excuses_an_absent_package() {
    let with = |line: &str| findings(&[("train.py", &format!("import subprocess, sys\n{line}\nimport yaml\n"))]);
    assert_eq!(with("HELP = 'run pip install -r requirements.txt first'"), ["error not-installed"]);
    assert_eq!(with("subprocess.run([sys.executable, '-m', 'pip', 'install', 'pyyaml'])"), QUIET);
    assert_eq!(with("subprocess.run(f'{sys.executable} -m pip install pyyaml', shell=True)"), QUIET);
}

#[test]
fn code_that_does_not_run_raises_no_alarm() {
    let project = Project::new();
    assert_eq!(project.judge("import sys\nif sys.platform != 'win32':\n    sys.exit(0)\nimport winreg\n"), QUIET);
    assert_eq!(project.judge("import json\ndef unused():\n    return [\njson.nothing,\njson.neither]\n"), QUIET);
    let gives_up = "import sys\ntry:\n    import yaml\nexcept ImportError:\n    sys.exit('needs PyYAML')\n";
    assert_eq!(project.judge(gives_up), ["error not-installed"]);
}

#[test]
fn a_comment_silences_the_rule_that_it_names() {
    assert_eq!(findings(&[("train.py", "import yaml  # mldoctor: ignore[import.not-installed]\n")]), QUIET);
    let other = "import yaml  # mldoctor: ignore[import.shadowed]\n";
    assert_eq!(findings(&[("train.py", other)]), ["error not-installed"]);
}

#[test]
fn an_absurdly_long_name_is_passed_over() {
    let script = format!("import json{0}\nfrom json{0} import a\nimport yaml\n", ".a".repeat(20_000));
    assert_eq!(findings(&[("train.py", &script)]), ["error not-installed"]);
}

#[test]
fn a_package_that_the_requirements_leave_to_a_side_script_is_a_warning() {
    let script = |code: &str| format!("{code}\nif __name__ == '__main__':\n    pass\n");
    let with = |main, requirements| {
        findings(&[
            (main, &script("")),
            ("deploy/serve.py", &script("import flask")),
            ("requirements.txt", requirements),
        ])
    };
    assert_eq!(with("train.py", "numpy\n# flask\n"), ["warning not-installed"]);
    assert_eq!(with("train.py", "numpy\nFlask>=2\n"), ["error not-installed"]);
    let pyproject = "[project]\ndependencies = ['numpy']\noptional-dependencies.serve = ['flask']\n";
    let files =
        [("train.py", &*script("")), ("deploy/serve.py", &script("import flask")), ("pyproject.toml", pyproject)];
    assert_eq!(findings(&files), ["warning not-installed"]);
    assert_eq!(with("tools/train.py", "numpy\n"), ["error not-installed"], "no script is plainly the main one");
}

#[test]
fn one_finding_names_all_that_the_scripts_lack() {
    let project = Project::new();
    let files = [("a.py", "import yaml, nets\nimport cv2\n"), ("b.py", "import tqdm\nimport yaml\n"), ("nets.py", "")];
    files
        .iter()
        .chain(&[("tests/test_a.py", "import cv2\n")])
        .for_each(|(path, text)| drop(project.sandbox.write(path, text)));
    assert_eq!(project.findings(&["."]), ["error not-installed"]);
    assert!(project.check(&["."]).stdout.contains(" pyyaml opencv-python tqdm\n"));
}
