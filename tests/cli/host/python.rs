//! Which Python is examined, and what is learnt of it. These tests need python3.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use super::{check, fact};
use crate::support::{Outcome, Sandbox};

/// Makes a venv, and gives its folder and its site-packages.
pub fn venv(sandbox: &Sandbox, name: &str) -> (PathBuf, PathBuf) {
    let prefix = sandbox.path().canonicalize().unwrap().join(name);
    assert!(Command::new("python3").args(["-m", "venv", "--without-pip"]).arg(&prefix).status().unwrap().success());
    let site = fs::read_dir(prefix.join("lib")).unwrap().next().unwrap().unwrap().path().join("site-packages");
    (prefix, site)
}

pub fn text(path: impl AsRef<Path>) -> String {
    path.as_ref().display().to_string()
}

fn script(sandbox: &Sandbox, name: &str, content: &str) -> String {
    let path = sandbox.write(name, content);
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    text(path)
}

fn choice(outcome: &Outcome) -> (Value, Value) {
    (fact(outcome, "python/prefix"), outcome.json()["facts"]["python"]["executable"]["from"].clone())
}

#[test]
fn chooses_in_the_documented_order() {
    let sandbox = Sandbox::new();
    let [named, active, conda, project] =
        ["named", "active", "conda", ".venv"].map(|name| text(venv(&sandbox, name).0));
    let variables =
        [("VIRTUAL_ENV", active.clone()), ("CONDA_PREFIX", conda.clone()), ("PATH", format!("{named}/bin"))];
    let chosen = |args: &[&str], variables: &[_]| choice(&check(&sandbox, args, variables));
    assert_eq!(chosen(&["--python", "named"], &variables), (json!(named), json!("--python")));
    assert_eq!(chosen(&[], &variables), (json!(active), json!("VIRTUAL_ENV")));
    assert_eq!(chosen(&[], &variables[1..]), (json!(conda), json!("CONDA_PREFIX")));
    let in_base = [&variables[1..], &[("CONDA_DEFAULT_ENV", "base".to_owned())]].concat();
    assert_eq!(chosen(&[], &in_base), (json!(project), json!("the project's .venv")));
    fs::remove_dir_all(project).unwrap();
    assert_eq!(chosen(&[], &in_base), (json!(named), json!("PATH")));
}

#[test]
fn passes_over_the_tool_environment_that_we_run_from() {
    let sandbox = Sandbox::new();
    let (tool, users) = (text(venv(&sandbox, "cache/archive-v0/Xy").0), text(venv(&sandbox, "env").0));
    let variables = [("PATH", format!("{tool}/bin:{users}/bin")), ("VIRTUAL_ENV", tool)];
    assert_eq!(choice(&check(&sandbox, &[], &variables)), (json!(users), json!("PATH")));
}

#[test]
fn follows_a_pyenv_shim_without_running_it() {
    let sandbox = Sandbox::new();
    let prefix = text(venv(&sandbox, "pyenv/versions/ml").0);
    script(&sandbox, "pyenv/shims/python", "#!/bin/sh\nexit 1\n");
    sandbox.write(".python-version", "# ours\r\nml\r\n");
    let variables = [("PATH", prefix.replace("versions/ml", "shims")), ("PYENV_VERSION", String::new())];
    assert_eq!(choice(&check(&sandbox, &[], &variables)).0, prefix);
}

#[test]
fn knows_sys_path_without_running_the_users_files() {
    let sandbox = Sandbox::new();
    let (prefix, site) = venv(&sandbox, "env");
    let extra = prefix.join("extra");
    fs::create_dir(&extra).unwrap();
    fs::write(site.join("a.pth"), "# note\n../../../extra\nmissing\n").unwrap();
    let variables = [("PYTHONPATH", text(prefix.join("src")))];
    let mut python = Command::new(prefix.join("bin/python"));
    python.args(["-c", "import json, sys; print(json.dumps(sys.path[1:]))"]).envs(variables.clone());
    let real = Outcome::of(&mut python, b"").json();

    let trap = format!("import os; os.mkdir({:?})\n", prefix.join("ran"));
    for file in [site.join("b.pth"), site.join("sitecustomize.py")] {
        fs::write(file, &trap).unwrap();
    }
    for file in ["os.py", "site.py", "linecache.py", "env/src/encodings/__init__.py"] {
        sandbox.write(file, &trap);
    }
    assert_eq!(fact(&check(&sandbox, &["--python", "env"], &variables), "python/path"), real);
    assert!(!prefix.join("ran").exists());
}

#[test]
fn reads_what_torch_was_built_for() {
    let sandbox = Sandbox::new();
    let site = text(venv(&sandbox, "env").1);
    for (file, content) in [
        ("torch-2.5.1.dist-info/METADATA", "Version: 2.5.1\nRequires-Dist: nvidia-cudnn-cu12 (==9.1.0.70) ; x\n"),
        (
            "torch/version.py",
            "__version__ = '2.5.1+cu124'\r\ncuda: Optional[str] = '12.4'\r\nhip: Optional[str] = None\r\n",
        ),
        ("torch/include/ATen/cuda/CUDAConfig.h", "#define NVCC_FLAGS_EXTRA \"-gencode;arch=compute_86,code=sm_86\"\n"),
        ("google/protobuf/pyext/_message.so", ""),
    ] {
        sandbox.write(&format!("{site}/{file}"), content);
    }
    let outcome = check(&sandbox, &["--python", "env"], &[]);
    let torch = json!({"version": "2.5.1+cu124", "build": "cuda", "cuda": "12.4", "cudnn": "9.1.0", "architectures": ["sm_86"]});
    assert_eq!((fact(&outcome, "packages/torch"), fact(&outcome, "python/protobuf")), (torch, json!("cpp")));
}

#[test]
fn a_venv_whose_python_is_gone_is_a_finding() {
    let sandbox = Sandbox::new();
    let python = venv(&sandbox, "env").0.join("bin/python");
    fs::remove_file(&python).unwrap();
    symlink("/removed/bin/python3", &python).unwrap();
    for named in ["env", "env/bin/python"] {
        let outcome = check(&sandbox, &["--python", named], &[]);
        assert_eq!((outcome.code, outcome.rules()), (1, vec!["python.base-gone".to_owned()]));
    }
}

#[test]
fn other_interpreters_that_do_not_run() {
    let sandbox = Sandbox::new();
    let hangs = script(&sandbox, "hangs", "#!/bin/sh\nsleep 600\n");
    assert_eq!(check(&sandbox, &["--python", &hangs, "--timeout", "0.3"], &[]).rules().last().unwrap(), "python.hangs");
    assert_eq!(check(&sandbox, &["--python", "true"], &[]).rules(), ["python.does-not-start"]);
    assert_eq!(check(&sandbox, &[], &[("VIRTUAL_ENV", "/removed".into())]).rules(), ["python.environment-missing"]);
    let misspelt = check(&sandbox, &["--python", "no/python"], &[]);
    assert!(misspelt.code == 2 && misspelt.stderr.contains("no such file"), "{misspelt:#?}");
}

#[test]
fn looks_past_the_stores_placeholder() {
    let sandbox = Sandbox::new();
    let stub = script(&sandbox, "WindowsApps/python", "#!/bin/sh\necho Python was not found >&2\nexit 49\n");
    let aliases = stub.trim_end_matches("/python").to_owned();
    let alone = check(&sandbox, &[], &[("PATH", aliases.clone())]);
    assert_eq!((alone.code, alone.rules()), (0, vec!["python.store-stub".to_owned()]));
    let prefix = text(venv(&sandbox, "env").0);
    let beside = check(&sandbox, &[], &[("PATH", format!("{aliases}:{prefix}/bin"))]);
    assert_eq!([fact(&beside, "python/prefix"), fact(&beside, "python/command")], [prefix.as_str(), "python3"]);
}

#[test]
fn notices_a_pip_from_another_environment() {
    let sandbox = Sandbox::new();
    let (ours, other) = (text(venv(&sandbox, "ours").0), text(venv(&sandbox, "other").0));
    script(&sandbox, "other/bin/pip", &format!("#!{other}/bin/python3\n"));
    let path = [("PATH", format!("{ours}/bin:{other}/bin"))];
    assert_eq!(check(&sandbox, &[], &path).rules(), ["python.foreign-pip"]);
    script(&sandbox, "ours/bin/pip", &format!("#!{ours}/bin/python3\n"));
    assert_eq!(check(&sandbox, &[], &path).rules(), [""; 0]);
    let activated_too_early = [path[0].clone(), ("VIRTUAL_ENV", other)];
    assert_eq!(check(&sandbox, &[], &activated_too_early).rules(), ["python.environment-bypassed"]);
}

#[test]
fn notices_a_venv_whose_python_was_upgraded() {
    let sandbox = Sandbox::new();
    let (prefix, site) = venv(&sandbox, "env");
    fs::rename(site.parent().unwrap(), prefix.join("lib/python3.5")).unwrap();
    let config = fs::read_to_string(prefix.join("pyvenv.cfg")).unwrap();
    fs::write(prefix.join("pyvenv.cfg"), format!("version = 3.5.2\n{config}")).unwrap();
    assert_eq!(check(&sandbox, &["--python", "env"], &[]).rules(), ["python.venv-outdated"]);
}

/// A program that leaves a file named `ran` in the sandbox.
fn trap(sandbox: &Sandbox, name: &str) {
    let _ = fs::remove_file(sandbox.path().join(name));
    script(sandbox, name, &format!("#!/bin/sh\ntouch {}/ran\n", text(sandbox.path())));
}

fn assert_runs_nothing(sandbox: &Sandbox, variables: &[(&str, String)]) {
    sandbox.write("train.py", "import yaml\n");
    let commands: [&[&str]; 5] = [
        &["check", "."],
        &["check", "--deep"],
        &["plan", "install", "torch"],
        &["plan", "build", "cuda-extension"],
        &["run", "--", "false"],
    ];
    for args in commands {
        Outcome::of(sandbox.command(args).envs(variables.iter().cloned()), b"");
        assert!(!sandbox.path().join("ran").exists(), "{args:?}");
    }
}

#[test]
fn a_clones_venv_is_never_run_whatever_its_config_says() {
    let sandbox = Sandbox::new();
    trap(&sandbox, ".venv/bin/python");
    assert_runs_nothing(&sandbox, &[]);
    assert_eq!(choice(&check(&sandbox, &[], &[])).1, "PATH", "it is no environment");

    trap(&sandbox, "tools/bin/python3");
    trap(&sandbox, "tools/bin/nvcc");
    for file in ["tools/lib/python3.11/os.py", "tools/conda-meta/cuda-nvcc-12.4.0-0.json", "tools/version.txt"] {
        sandbox.write(file, "CUDA Version 12.4.0");
    }
    sandbox.write(".venv/lib/python3.11/site-packages/torch-2.5.1.dist-info/METADATA", "Version: 2.5.1\n");
    for home in ["tools/bin".to_owned(), text(sandbox.path().join("tools/bin"))] {
        sandbox.write(".venv/pyvenv.cfg", format!("home = {home}\nversion = 3.11.2\n"));
        assert_runs_nothing(&sandbox, &[]);
    }
    fs::remove_file(sandbox.path().join(".venv/bin/python")).unwrap();
    symlink("../../tools/bin/python3", sandbox.path().join(".venv/bin/python")).unwrap();
    assert_runs_nothing(&sandbox, &[]);
    let deep = sandbox.run(&["check", "--deep"]);
    assert!(deep.code == 2 && deep.stderr.contains("--python"), "{deep:#?}");
}

#[test]
fn a_clone_cannot_steer_path_or_a_shim_to_its_own_program() {
    let sandbox = Sandbox::new();
    trap(&sandbox, "python");
    assert_runs_nothing(&sandbox, &[("PATH", format!(".:{}", std::env::var("PATH").unwrap()))]);
    let shim = script(&sandbox, "asdf/shims/python", "#!/bin/sh\n[ -f .tool-versions ] && exec ./python\n");
    sandbox.write(".tool-versions", "python path:.\n");
    assert_runs_nothing(&sandbox, &[("PATH", format!("{}:/usr/bin:/bin", shim.trim_end_matches("/python")))]);
}

#[test]
fn a_real_venv_is_examined_as_well_without_being_run() {
    let sandbox = Sandbox::new();
    let (prefix, site) = venv(&sandbox, ".venv");
    fs::write(site.join("present.py"), "import json, subprocess, math, asyncio\n").unwrap();
    sandbox.write("train.py", "import present\nimport yaml\n");
    let named = check(&sandbox, &["train.py", "--python", ".venv"], &[]);
    let base = text(prefix.join("bin/python").canonicalize().unwrap().parent().unwrap());
    for (path, origin) in [(base, "the interpreter"), (String::new(), "its files")] {
        let variables = [("PATH", path), ("HOME", String::new()), ("PYENV_ROOT", String::new())];
        let found = check(&sandbox, &["train.py"], &variables);
        assert_eq!(found.json()["facts"]["python"]["version"]["from"], origin);
        for name in ["python/version", "python/prefix", "python/site_packages", "python/extension_suffixes"] {
            assert_eq!(fact(&found, name), fact(&named, name));
        }
        assert_eq!(found.rules(), ["import.not-installed"]);
    }
}
