//! Code that changes `sys.path`, and scripts that do not find the project's own modules.

use super::{Project, QUIET};

const HEAD: &str = "import os, os.path as osp, site, sys\nfrom pathlib import Path\n";
const UNKNOWN_EDIT: &str = "import os, sys\nsys.path.insert(0, os.environ.get('EXTRA', 'vendor'))\n";

fn with(files: &[(&str, &str)]) -> Project {
    let project = Project::new();
    files.iter().for_each(|(path, text)| drop(project.sandbox.write(path, text)));
    project
}

#[test]
fn the_usual_edits_are_worked_out() {
    let project = with(&[("lib/spool.py", ""), ("other/unused.py", "")]);
    let edits = [
        "sys.path.append('{}')",
        "sys.path.insert(0, osp.join(osp.dirname(osp.abspath(__file__)), '{}'))",
        "ROOT = Path(__file__).resolve().parents[0] / '{}'\nif str(ROOT) not in sys.path:\n    sys.path.append(str(ROOT))",
        "def add(path):\n    sys.path.insert(0, path)\nadd(f'{os.getcwd()}/{}')",
        "for part in ['x', '{}']:\n    sys.path += [os.path.join(sys.path[0], 'env', os.pardir, part)]",
        "sys.path = [str(Path('{}').absolute())] + sys.path",
        "from sys import path\npath[:0] = [Path.cwd().joinpath('{}').as_posix()]",
        "site.addsitedir(os.path.split(os.path.realpath(__file__))[0] + '/{}')",
        "os.chdir('{}')\nsys.path.append('.')",
    ];
    for edit in edits {
        let script = |folder| format!("{HEAD}{}\nimport spool\n", edit.replace("{}", folder));
        assert_eq!(project.judge(&script("lib")), QUIET, "{edit}");
        assert_eq!(project.judge(&script("other")), ["error unknown-module"], "{edit}");
    }
}

#[test]
fn an_edit_counts_from_where_it_stands() {
    let setup = "import sys\nsys.path.append('lib')\n";
    let guarded = "import sys\nif __name__ == '__main__':\n    sys.path.append('lib')\n";
    let project =
        with(&[("lib/spool.py", ""), ("paths.py", setup), ("tool.py", guarded), ("uses.py", "import spool\n")]);
    assert_eq!(project.judge("import paths\nimport spool\n"), QUIET);
    assert_eq!(project.judge("import spool\nimport paths\n"), ["error unknown-module"]);
    assert_eq!(project.judge("import tool\nimport spool\n"), ["error unknown-module"]);
    assert_eq!(project.judge("import paths\nimport yaml\n"), ["error not-installed"]);
    assert_eq!(project.judge("try:\n    import uses\nexcept ImportError:\n    import paths, uses\n"), QUIET);
}

#[test]
fn an_edit_counts_only_for_the_program_that_runs_it() {
    let edits = "import sys\nsys.path.append('lib')\nimport shared\n";
    for [first, second] in [["a.py", "b.py"], ["b.py", "a.py"]] {
        let project = with(&[("lib/spool.py", ""), ("shared.py", "import spool\n"), (first, edits)]);
        assert_eq!(project.findings(&["."]), QUIET);
        project.sandbox.write(second, "import shared\n");
        assert_eq!(project.findings(&["."]), ["error unknown-module"]);
    }
    let project = with(&[("aaa/demo.py", &format!("import demo\n{UNKNOWN_EDIT}")), ("main.py", "import nowhere\n")]);
    assert_eq!(project.findings(&["."]), ["error unknown-module"]);
}

#[test]
fn a_module_that_is_imported_late_may_rely_on_its_importers_edit() {
    let entry = "import sys\nsys.path.append('lib')\ndef main():\n    import data\n";
    let project = with(&[("train.py", entry), ("data.py", "import spool\n"), ("lib/spool.py", "")]);
    assert_eq!(project.findings(&["."]), QUIET);
    project.sandbox.write("data.py", "import yaml\n");
    assert_eq!(project.findings(&["."]), ["error not-installed"]);
}

#[test]
fn an_unknown_edit_hides_no_well_known_package_and_says_what_it_hides() {
    let project = with(&[("vendor/spool.py", ""), ("vendor/tqdm/__init__.py", "")]);
    assert_eq!(project.judge(&format!("{UNKNOWN_EDIT}import spool\nimport yaml\n")), ["error not-installed"]);
    assert_eq!(project.judge(&format!("{UNKNOWN_EDIT}import spool, tqdm\n")), QUIET);
    project.sandbox.write("vendor/spool.py", "import yaml\n");
    assert_eq!(project.judge(&format!("{UNKNOWN_EDIT}import spool\n")), ["error not-installed"]);
    project.sandbox.write("train.py", format!("{UNKNOWN_EDIT}import elsewhere\n"));
    let text = project.check(&["train.py"]).stdout;
    assert!(text.contains("import of elsewhere: train.py changes sys.path"), "{text}");
    assert!(!text.contains("No problems found.\n"), "{text}");
}

#[test]
fn a_folder_that_is_put_first_wins_unless_the_name_is_imported_already() {
    let project =
        with(&[("pkg/kernels/__init__.py", "fast = 1\n"), ("a.py", "import big\nfrom kernels import slow\n")]);
    project.install("big 1.0", &[], &[("big.py", "from kernels import slow\n"), ("kernels.py", "slow = 1\n")]);
    let edit = "import sys\nsys.path.insert(0, 'pkg')\n";
    assert_eq!(project.judge(&format!("import big\n{edit}from kernels import slow\n")), QUIET);
    assert_eq!(project.judge(&format!("{edit}from kernels import fast\n")), QUIET);
    project.sandbox.write("z.py", "import big\n");
    assert_eq!(project.findings(&["."]), QUIET);
}

#[test]
fn rootutils_adds_the_marked_folder() {
    let script =
        "import rootutils\nrootutils.setup_root(__file__, indicator='.top', pythonpath=True)\nimport src.nets\n";
    let project = with(&[("app/.top", ""), ("app/src/nets.py", ""), ("app/src/train.py", script)]);
    project.install("rootutils 1.0.7", &[], &[("rootutils.py", "def setup_root(*given, **named): pass\n")]);
    assert_eq!(project.findings(&["app/src/train.py"]), QUIET);
    project.sandbox.write("app/src/train.py", script.replace("True", "False"));
    assert_eq!(project.findings(&["app/src/train.py"]), ["warning not-on-path"]);
}

#[test]
fn a_script_finds_only_what_is_beside_it() {
    let project = with(&[("nets.py", ""), ("tools/fit.py", "import nets\n"), ("src/engine/__init__.py", "")]);
    assert_eq!(project.findings(&["tools/fit.py"]), ["warning not-on-path"]);
    assert!(project.check(&["tools/fit.py"]).stdout.contains(" -m tools.fit\n"));
    assert_eq!(project.judge("import engine\n"), ["error not-on-path"]);
    assert_eq!(project.first_command(), format!("export PYTHONPATH={}/src", project.root.display()));

    project.sandbox.write("src/engine/go.py", "from engine import *\n");
    let mut inside = project.sandbox.command(&["check", "--python", "../../env", "--format", "json", "go.py"]);
    let outcome = crate::support::Outcome::of(inside.current_dir(project.root.join("src/engine")), b"");
    assert_eq!((outcome.code, outcome.rules()), (1, vec!["import.not-on-path".to_owned()]));
}

#[test]
fn a_library_without_scripts_still_needs_its_dependencies() {
    let project = with(&[("nets/__init__.py", "from . import core\n"), ("nets/core.py", "import yaml\n")]);
    assert_eq!(project.findings(&["."]), ["error not-installed"]);
}

#[test]
fn an_imported_file_that_python_refuses_is_reported_once() {
    let project = with(&[("train.py", "import nets\n"), ("nets.py", "x = 1\nreturn x\n")]);
    for path in ["train.py", "."] {
        assert_eq!(project.check(&["--format", "json", path]).rules(), ["python.does-not-parse"]);
    }
}

#[test]
fn an_edit_that_is_beyond_the_model_raises_no_alarm() {
    let project = with(&[("lib/spool.py", ""), ("paths.py", "import sys\nsys.path.append('lib')\n")]);
    for edit in [
        "top = osp.abspath('lib/a/b')\nfor _ in range(2):\n    top = osp.dirname(top)\nsys.path.append(top)",
        "folders = ['x']\nfolders.append('lib')\nsys.path.extend(folders)",
        "class Paths:\n    def __init__(self):\n        sys.path.append('lib')\nPaths()",
        "top = 'x'\ndef choose():\n    global top\n    top = 'lib'\nchoose()\nsys.path.append(top)",
        "import importlib\nimportlib.import_module('paths')",
    ] {
        assert_eq!(project.judge(&format!("{HEAD}{edit}\nimport spool\n")), QUIET, "{edit}");
    }
}

#[test]
fn an_edit_without_effect_is_named() {
    let project = with(&[("lib/datasets.py", "")]);
    for entry in ["Path(__file__).parent / 'lib'", "'/gone/project/lib'", "__file__ + '/../lib'"] {
        assert_eq!(project.judge(&format!("{HEAD}sys.path.append({entry})\nimport datasets\n")), ["error not-on-path"]);
        assert!(project.report().contains("has no effect"), "{entry}");
    }
    project.judge(&format!("{HEAD}ROOT = Path(__file__).parent\nsys.path.insert(0, ROOT / 'lib')\nimport datasets\n"));
    assert!(project.report().contains("sys.path.insert(0, str(ROOT / 'lib'))"));
    let elsewhere = format!("{HEAD}if sys.platform == 'win32':\n    sys.path.append('lib')\nimport datasets\n");
    assert_eq!(project.judge(&elsewhere), ["error not-installed"]);
}

#[test]
fn a_script_needs_no_main_guard_and_a_folder_of_logs_is_no_package() {
    let project = with(&[("tool.py", ""), ("scripts/fit.py", "import yaml\nprint(yaml)\n")]);
    assert_eq!(project.findings(&["."]), ["error not-installed"]);
    let project = with(&[("wandb/debug.log", "")]);
    for (script, error) in [
        ("import wandb\nwandb.init()\n", "AttributeError: module 'wandb' has no attribute 'init'"),
        ("from wandb import init\n", "ImportError: cannot import name 'init' from 'wandb'"),
        ("import wandb.sdk\n", "ModuleNotFoundError: No module named 'wandb.sdk'"),
    ] {
        assert_eq!(project.judge(script), ["error not-installed"]);
        let report = project.report();
        assert!(report.contains(error) && report.contains("is a folder without code"), "{report}");
    }
}

#[test]
fn a_link_to_a_script_searches_the_scripts_own_folder() {
    let project = with(&[("tools/fit.py", "import spool\n"), ("tools/spool.py", "")]);
    std::os::unix::fs::symlink("tools/fit.py", project.root.join("fit.py")).unwrap();
    assert_eq!(project.findings(&["fit.py"]), QUIET);
}

#[test]
fn a_folder_that_is_taken_off_the_path_is_gone_unless_it_may_still_be_there() {
    let project =
        with(&[("lib/spool.py", ""), ("other/x.py", ""), ("paths.py", "import sys\nsys.path.insert(0, 'other')\n")]);
    let judge = |edits: &str| project.judge(&format!("{HEAD}{edits}\nimport spool\n"));
    for edits in [
        "sys.path.insert(0, 'lib')\nsys.path.pop(0)",
        "sys.path.insert(0, 'lib')\ndel sys.path[0]",
        "sys.path.append('lib')\nsys.path.pop()",
        "sys.path.append('lib')\nif 'lib' in sys.path:\n    sys.path.remove('lib')",
    ] {
        assert_eq!(judge(edits), ["error not-on-path"], "{edits}");
        assert!(project.report().contains("Import spool above"), "{edits}");
    }
    for edits in [
        "sys.path.insert(0, 'lib')\nimport spool\nsys.path.pop(0)",
        "sys.path.append('lib')\nsys.path.insert(0, 'lib')\nsys.path.remove('lib')",
        "sys.path.insert(0, 'lib')\nif len(sys.argv) > 1:\n    sys.path.pop(0)",
        "sys.path.insert(0, 'lib')\nimport paths\nsys.path.pop(0)",
        "sys.path.insert(0, 'lib')\nsys.path.insert(0, Path('other'))\nsys.path.pop(0)",
        "def load():\n    sys.path.insert(0, 'lib')\n    import spool\n    sys.path.pop(0)\nload()",
    ] {
        assert_eq!(judge(edits), QUIET, "{edits}");
    }
    assert_eq!(project.judge("import sys\nsys.path.pop(0)\nimport paths\n"), ["error not-on-path"]);
}
