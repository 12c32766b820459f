//! Python's side: modules, names, the path and version checks.

use super::{Project, QUIET};

const LAZY_HUB: &str = r#"
import importlib
from typing import TYPE_CHECKING
_SUBMOD_ATTRS = {"download": ["hf_hub_download"]}
def __getattr__(name):
    if name not in _SUBMOD_ATTRS["download"]:
        raise AttributeError(name)
    return getattr(importlib.import_module("huggingface_hub.download"), name)
if TYPE_CHECKING:
    from .download import hf_hub_download
"#;

fn with_hub(download: &str) -> Project {
    let project = Project::new();
    let files = [("huggingface_hub/__init__.py", LAZY_HUB), ("huggingface_hub/download.py", download)];
    project.install("huggingface-hub 0.26.5", &["tqdm"], &files);
    project
}

#[test]
fn a_name_gone_from_a_lazy_table_names_both_packages_and_a_version() {
    let project = with_hub("def hf_hub_download(): pass\n");
    let files = [
        ("diffusers/__init__.py", "from . import utils\n"),
        ("diffusers/utils.py", "from huggingface_hub import hf_hub_download, cached_download\n"),
    ];
    project.install("diffusers 0.27.2", &["huggingface-hub>=0.20.2"], &files);
    assert_eq!(project.judge("from huggingface_hub import hf_hub_download\n"), QUIET);
    assert_eq!(project.judge("import diffusers\n"), ["error name-removed"]);
    insta::assert_snapshot!(project.report());
    assert_eq!(project.findings(&[]), ["error name-removed"], "with no path");

    project.install("newer 1.0", &["huggingface-hub>=0.26"], &[]);
    assert!(project.first_command().ends_with("<0.26\" \"newer<1.0\""), "a downgrade alone would break `newer`");
}

#[test]
fn a_lazy_name_is_followed_only_when_asked_for() {
    let project = with_hub("import tqdm\ndef hf_hub_download(): pass\n");
    assert_eq!(project.judge("import huggingface_hub\n"), QUIET);
    assert_eq!(project.judge("from huggingface_hub import hf_hub_download\n"), ["error not-installed"]);
}

#[test]
fn handlers_are_obeyed() {
    let project = Project::new();
    project.install("lib 1.0", &[], &[("lib/__init__.py", "from .parts import *\n"), ("lib/parts.py", "old = 1\n")]);
    let attempt =
        |body: &str, handler: &str| project.judge(&format!("import lib\ntry:\n    {body}\nexcept {handler}\n"));
    assert_eq!(attempt("from lib import new", "ImportError: from lib import old"), QUIET);
    assert_eq!(attempt("from lib import new", "ImportError: raise RuntimeError('too old')"), ["error name-missing"]);
    assert_eq!(attempt("lib.new", "ImportError: pass"), ["error name-missing"]);
    assert_eq!(attempt("int('x'); import absent", "ValueError: pass"), QUIET);
}

#[test]
fn names_and_modules_made_at_run_time_raise_no_alarm() {
    let project = Project::new();
    let files = [
        ("by_globals.py", "for name in 'ab':\n    globals()[name * 2] = 1\n"),
        ("by_shim.py", "from sys import modules\nsetattr(modules[__name__], 'a' * 2, 1)\n"),
        ("by_alias/__init__.py", "import sys, json\nsys.modules[__name__ + '.in' + 'ner'] = json\n"),
        ("by_path/__init__.py", "import sys\nsys.path.append(__path__[0] + '/vendor')\nimport hidden\n"),
        ("by_path/vendor/hidden.py", ""),
        ("by_call/__init__.py", "from . import paths\npaths.extend()\nfrom . import client\n"),
        ("by_call/paths.py", "import sys\ndef extend():\n    sys.path.append(__file__[:-8] + 'vendor')\n"),
        ("by_call/client.py", "import bundled\n"),
        ("by_call/vendor/bundled.py", ""),
        ("by_helper.py", "__all__ = []\nimport by_helper as me\n__all__.append('a' * 2)\nsetattr(me, __all__[0], 1)\n"),
        ("plain.py", "own = 1\n"),
    ];
    project.install("tricks 1.0", &[], &files);
    let script = "from by_globals import aa\nfrom by_shim import aa\nfrom by_helper import aa\n\
                  import by_alias.inner, by_call, by_path, plain\n\
                  plain.patched = 1\nfrom plain import patched\nimport os.path\n";
    assert_eq!(project.judge(script), QUIET);
}

#[test]
fn one_command_installs_all_that_is_absent() {
    let project = Project::new();
    assert_eq!(
        project.judge("import cv2\nimport yaml\nfrom google.protobuf import text_format\n"),
        ["error not-installed"]
    );
    assert!(project.first_command().ends_with(" opencv-python pyyaml protobuf"));
}

#[test]
fn only_a_file_that_python_would_pick_shadows() {
    let project = Project::new();
    let options = "import colorsys\ndef register_option():\n    colorsys.ONE_THIRD\nregister_option()\n";
    project.install(
        "lib 1.0",
        &[],
        &[("lib/__init__.py", "import time\nfrom random import Random\n"), ("options.py", options)],
    );
    project.sandbox.write("time.py", "");
    project.sandbox.write("lib/data.csv", "");
    assert_eq!(project.judge("from lib import Random\n"), QUIET);
    project.sandbox.write("random.py", "SEED = 1\n");
    assert_eq!(project.judge("import lib\n"), ["error shadowed"]);
    project.sandbox.write("colorsys.py", "");
    assert_eq!(project.judge("import options\n"), ["error shadowed"]);

    project.install("harmless 1.0", &[], &[("harmless.py", "import colorsys\n")]);
    project.sandbox.write("first.py", "import harmless\n");
    assert_eq!(project.findings(&["first.py", "train.py"]), ["error shadowed"]);
}

#[test]
fn pythonpath_is_blamed_for_what_it_brings() {
    let mut project = Project::new();
    project.install("lib 2.0", &[], &[("lib/__init__.py", "new = 1\n")]);
    project.sandbox.write("old/lib/__init__.py", "");
    project.variables.push(("PYTHONPATH", "old".into()));
    assert_eq!(project.judge("from lib import new\n"), ["error hidden-by-other-copy"]);
    assert_eq!(project.first_command(), "unset PYTHONPATH");

    project.sandbox.write("old/lib/__init__.py", "from . import _core\n");
    project.sandbox.write("old/lib/_core.cpython-35-x86_64-linux-gnu.so", "");
    assert_eq!(project.judge("import lib\n"), ["error built-for-other-python"]);
}

#[test]
fn pth_files_and_editable_installs_add_to_the_path() {
    let project = Project::new();
    let source = project.sandbox.write("elsewhere/mine/__init__.py", "import yaml\n");
    project.install("mine 0.1", &[], &[("mine.pth", &format!("{}/elsewhere\n", project.root.display()))]);
    project
        .put("mine-0.1.dist-info/direct_url.json", r#"{"url": "file:///elsewhere", "dir_info": {"editable": true}}"#);
    assert_eq!(project.judge("import mine\n"), ["error not-installed"]);
    std::fs::remove_dir_all(source.parent().unwrap()).unwrap();
    assert_eq!(project.judge("import mine\n"), ["error editable-source-gone"]);
}

#[test]
fn a_pin_is_an_error_only_where_it_is_enforced() {
    let project = Project::new();
    project.install("numpy 2.1.3", &[], &[("numpy/__init__.py", "")]);
    project.install("lenient 1.0", &["numpy<2", "absent"], &[("lenient.py", "import numpy\n")]);
    assert_eq!(project.judge("import lenient\n"), ["warning pin-violated"]);
    let gate = "import numpy\ndef check(): raise ImportError('Numba needs NumPy 2.0 or less.')\ncheck()\n";
    project.install("numba 0.60.0", &[], &[("numba/__init__.py", gate)]);
    assert_eq!(project.judge("import numba\n"), ["error pin-violated"]);
}

#[test]
fn a_broken_pin_settles_a_name_that_an_open_module_never_spells() {
    let project = Project::new();
    project.install("typing-extensions 4.5.0", &[], &[("typing_extensions.py", "globals()['Self'] = 1\n")]);
    project.install("lib 2.0", &["typing-extensions>=4.10"], &[("lib.py", "from typing_extensions import TypeIs\n")]);
    assert_eq!(project.judge("import lib\n"), ["error typing-extensions-too-old"]);
}

#[test]
fn old_generated_code_fails_unless_protobuf_is_pure_python() {
    let mut project = Project::new();
    project.install(
        "protobuf 5.29.5",
        &[],
        &[("google/protobuf/__init__.py", ""), ("google/_upb/_message.abi3.so", "")],
    );
    project.sandbox.write("event_pb2.py", "field = _descriptor.FieldDescriptor(name='step')\n");
    project.sandbox.write("train.py", "import event_pb2\n");
    assert_eq!(project.findings(&["train.py"]), ["error old-generated-protobuf"]);
    project.variables.push(("PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION", "python".into()));
    assert_eq!(project.findings(&["train.py"]), QUIET);
}

#[test]
fn a_project_is_not_failed_by_its_docs_or_by_a_notebook_that_installs() {
    let project = Project::new();
    project.sandbox.write("app/src/tool/__init__.py", "from . import logging\n");
    project.sandbox.write("app/src/tool/logging.py", "import logging\nlogging.getLogger()\n");
    project.sandbox.write("app/src/main.py", "import tool\nif __name__ == '__main__':\n    pass\n");
    project.sandbox.write("app/docs/conf.py", "import yaml\n");
    let notebook = r#"{"cells": [{"cell_type": "code", "source": "%pip install timm\nimport timm"}]}"#;
    project.sandbox.write("app/try.ipynb", notebook);
    assert_eq!(project.findings(&["app"]), ["warning not-installed"]);
    project.sandbox.write("app/src/tool/logging.py", "import yaml\n");
    assert_eq!(project.findings(&["app"]), ["error not-installed"]);
}

#[test]
fn with_no_path_another_packages_extra_is_only_a_warning() {
    let project = Project::new();
    project.install("numpy 2.1.3", &[], &[("numpy/__init__.py", "")]);
    project.install("speedup 1.0", &["numpy"], &[("speedup/__init__.py", "import yaml\n")]);
    assert_eq!(project.findings(&[]), ["error not-installed"]);
    project.install("pandas 2.2.3", &["speedup; extra == 'performance'"], &[("pandas/__init__.py", "")]);
    assert_eq!(project.findings(&[]), ["warning not-installed"]);
}

#[test]
fn a_dataclass_that_newer_pythons_refuse_is_foreseen() {
    let conf = "from dataclasses import dataclass\n@dataclass\nclass OverrideDirname: pass\n\
                @dataclass\nclass Job:\n    name: OverrideDirname = OverrideDirname()\n";
    let project = Project::new();
    project.install("hydra-core 1.1.2", &[], &[("hydra/__init__.py", "from . import conf\n"), ("hydra/conf.py", conf)]);
    project.sandbox.write("train.py", "import hydra\n");
    let python = std::process::Command::new(project.root.join("env/bin/python")).args(["-Bc", "import hydra"]).output();
    let rules = project.check(&["--format", "json", "train.py"]).rules();
    assert_eq!(rules.contains(&"api.dataclass-mutable-default".to_owned()), !python.unwrap().status.success());
}

#[test]
fn a_downgrade_takes_along_what_must_follow() {
    for (leader, range, follower, expected) in [
        ("jax", "<0.5", "jaxlib 9.0", r#" "jax<0.5" "jaxlib<0.5""#),
        ("scipy", "<1.12", "numpy 2.1.0", r#" "scipy<1.12" "numpy<2""#),
        ("scipy", "<1.12", "numpy 1.26.4", r#" "scipy<1.12""#),
        ("scipy", "<1.14", "numpy 2.1.0", r#" "scipy<1.14""#),
    ] {
        let project = Project::new();
        project.install(&format!("{leader} 9.0"), &[], &[(&format!("{leader}/__init__.py"), "")]);
        project.install(follower, &[], &[]);
        let code = format!("from {leader} import gone\n");
        project.install("lib 1.0", &[&format!("{leader}{range}")], &[("lib.py", &code)]);
        project.sandbox.write("train.py", "import lib\n");
        assert!(project.first_command().ends_with(expected), "{}", project.report());
    }
}
