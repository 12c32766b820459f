//! The commands that are printed suit the whole environment, and the project's own installer.

use std::process::Command;

use super::Project;
use crate::support::Sandbox;

impl Project {
    /// The rule and the first command for the failure of a script.
    fn after_running(&self, script: &str) -> (String, String) {
        self.sandbox.write("train.py", script);
        let run = Command::new(self.root.join("env/bin/python")).arg("train.py").current_dir(&self.root).output();
        let report = self.mldoctor(&["explain", "--python", "env", "--format", "json"], &run.unwrap().stderr).json();
        let text = |value: &serde_json::Value| value.as_str().unwrap_or_default().to_owned();
        let command = text(&report["findings"][0]["fixes"][0]["command"]);
        (text(&report["findings"][0]["rule"]), command.rsplit("bin/python ").next().unwrap().to_owned())
    }
}

#[test]
fn an_absent_package_comes_in_the_project_s_version_and_by_its_tool() {
    let mut project = Project::new();
    project.sandbox.write("train.py", "import einops\n");
    project.sandbox.write("pyproject.toml", "[project]\ndependencies = ['einops==0.6.1']\n");
    assert!(project.first_command().ends_with("bin/python einops==0.6.1"), "{}", project.first_command());
    project.sandbox.write("uv.lock", "");
    project.variables.push(("UV_PROJECT_ENVIRONMENT", "env".into()));
    assert_eq!(project.first_command(), "uv add einops==0.6.1");
}

#[test]
fn a_version_assert_is_foreseen_and_explained() {
    let project = Project::new();
    project.install("gadget 2.0", &[], &[("gadget/__init__.py", "__version__ = '2.0'")]);
    let script = "import gadget as g\nassert g.__version__ == '1.4'\n";
    assert_eq!(project.after_running(script), ("import.version-asserted".into(), "gadget==1.4".into()));
    assert_eq!(project.findings(&["train.py"]), ["error version-asserted"]);
    assert_eq!(project.judge("import gadget\nassert gadget.__version__ >= '10'\n"), super::QUIET);
}

#[test]
fn a_broken_requirement_of_the_package_that_failed_is_mended_with_what_broke_it() {
    let project = Project::new();
    project.install("tracker 1.0", &["wire<5"], &[("tracker/__init__.py", "raise TypeError('odd')")]);
    project.install("wire 7.0", &[], &[("wire.py", "")]);
    project.install("stubs 3.0", &["wire>=7"], &[("stubs.py", "")]);
    let expected = ("import.requirement-unmet".into(), r#""wire<5" "stubs<3.0""#.into());
    assert_eq!(project.after_running("import tracker"), expected);
}

#[test]
fn without_a_history_a_library_goes_back_to_what_its_caller_declares() {
    let project = Project::new();
    let caller = "import wire\ndef start():\n    wire.Client(app=1)\ndef stop():\n    wire.close()\n";
    project.install("server 1.0", &["wire>=0.22"], &[("server/__init__.py", caller)]);
    project.install("other 1.0", &["wire>=0.25"], &[("other.py", "")]);
    project.install("wire 0.29.0", &[], &[("wire/__init__.py", "class Client:\n    def __init__(self): pass\n")]);
    for call in ["start", "stop"] {
        let (_, command) = project.after_running(&format!("import server\nserver.{call}()"));
        assert_eq!(command, r#""wire>=0.25,<0.26""#, "{call}");
    }
}

#[test]
fn a_log_from_an_app_s_own_python_gets_that_python() {
    for (prefix, start) in [
        (r"D:\Comfy\python_embeded\Lib", r"D:\Comfy\python_embeded\python.exe -m pip install einops"),
        (r"C:\webui\venv\lib", r"C:\webui\venv\Scripts\python.exe -m pip install einops"),
        ("/srv/webui/venv/lib/python3.10", "/srv/webui/venv/bin/python -m pip install einops"),
        ("/srv/app/.pixi/envs/default/lib/python3.10", "pixi add --manifest-path /srv/app --pypi einops"),
        ("/usr/local/lib/python3.10", "python -m pip install einops"),
    ] {
        let file = format!("{prefix}/site-packages/node/a.py");
        let file = if prefix.contains('\\') { file.replace('/', "\\") } else { file };
        let log = format!(
            "Traceback (most recent call last):\n  File \"{file}\", line 1, in <module>\n    import einops\n\
             ModuleNotFoundError: No module named 'einops'\n"
        );
        let report = Sandbox::new().pipe(&["explain", "--format", "json"], log).json();
        assert_eq!(report["findings"][0]["fixes"][0]["command"], start);
    }
}
