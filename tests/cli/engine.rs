//! The engine in this process, as a server would call it. This process's own folder and variables are no caller's.

#![cfg(unix)]

use std::fs::{self, File};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use mldoctor::engine::explain::{self, Input};
use mldoctor::engine::{Context, Options, check, diff, plan, run};
use mldoctor::model::Verdict;
use mldoctor::report::Masked;
use mldoctor::system::Caller;
use mldoctor::system::progress::Listener;
use mldoctor::watch::{Launch, Outputs, Watch};
use serde_json::Value;

use crate::support::{Outcome, Sandbox};

const RULE: &str = r#"
schema = 1
[[rule]]
id = "team.NAME"
title = "NAME is over quota"
cause = "Too much was used."
[[rule.trigger]]
on = "exception"
message = "quota of NAME exceeded"
[[rule.fix]]
text = "Ask for more."
"#;
const WORKERS: &str = "\
from torch.utils.data import DataLoader
import helper
if __name__ == '__main__':
    for batch in DataLoader([], num_workers=2, collate_fn=helper.collate): pass
";

/// One caller's folder and variables, in which nearly everything is relative and named after it.
struct Project {
    sandbox: Sandbox,
    caller: Caller,
}

impl Project {
    fn new(name: &str, gpus: &str) -> Self {
        let sandbox = Sandbox::new();
        let mut venv = Command::new("python3");
        assert!(
            venv.args(["-m", "venv", "--without-pip", name]).current_dir(sandbox.path()).status().unwrap().success()
        );
        sandbox.write("mldoctor.toml", "rules = ['team']\n");
        sandbox.write("team/rules.toml", RULE.replace("NAME", name));
        sandbox.write("logs/rank0.log", traceback(name));
        sandbox.write(&format!("lib/{name}_tools.py"), "");
        sandbox.write("src/tools.py", "import one_tools\nimport two_tools\n");
        sandbox.write("src/train.py", WORKERS);
        sandbox.write("src/helper.py", "collate = lambda batch: batch  # for the DataLoader\n");
        sandbox.write("requirements.txt", format!("-r {name}.txt\n"));
        sandbox.write(&format!("{name}.txt"), format!("{name}=1.0\n"));
        sandbox.write("data.yaml", format!("path: {name}-set\ntrain: images\nval: images\nnames: [cat]\n"));
        sandbox.write(&format!("{name}-set/images/a.jpg"), "");
        sandbox.write(&format!("{name}-set/labels/a.txt"), "7 0.5 0.5 0.1 0.1\n");

        let mut caller = Caller::at(sandbox.path().canonicalize().unwrap());
        let path = format!("{name}/bin:/usr/bin:/bin");
        let variables =
            [("PATH", &*path), ("PYTHONPATH", "lib"), ("CUDA_VISIBLE_DEVICES", gpus), ("SLURMD_NODENAME", name)];
        caller.variables.extend(variables.map(|(name, value)| (name.into(), value.into())));
        caller.variables.insert("HOME".into(), sandbox.path().into());
        caller.mldoctor = Some(env!("CARGO_BIN_EXE_mldoctor").into());
        Self { sandbox, caller }
    }

    fn context(&self) -> Context {
        Context::new(self.caller.clone(), Options::default()).unwrap()
    }

    fn check(&self) -> Masked {
        let paths = ["src", "data.yaml", "requirements.txt"].map(Into::into).into();
        check::check(&self.context(), &check::Request { paths, ..Default::default() }).unwrap()
    }

    fn explain(&self) -> Masked {
        let request = explain::Request { inputs: vec![Input::Path("logs".into())], why: true };
        explain::explain(&self.context(), request).unwrap()
    }

    fn plan(&self) -> Masked {
        plan::plan(&self.context(), &plan::Request::Install { requirements: vec!["torch".into()], cpu: true }).unwrap()
    }

    /// The binary, started there with those variables, must say the same.
    fn assert_as_the_binary(&self, report: &Masked, args: &[&str]) {
        let mut command = self.sandbox.command(&[args, &["--format", "json"]].concat());
        let theirs = Outcome::of(command.env_clear().envs(&self.caller.variables), b"").json();
        let ours = json(report);
        for part in ["/findings", "/checked", "/skipped", "/why", "/plan", "/facts/python", "/facts/env"] {
            assert_eq!(ours.pointer(part), theirs.pointer(part), "{part} of {args:?}");
        }
    }

    fn outputs(&self) -> Outputs {
        let file = File::create(self.caller.path("printed")).unwrap();
        Outputs { output: file.try_clone().unwrap(), error: file }
    }
}

fn traceback(name: &str) -> String {
    format!(
        "Traceback (most recent call last):\n  File \"train.py\", line 1, in <module>\n    go()\n\
         OSError: quota of {name} exceeded, password=hunter2hunter2\n"
    )
}

fn json(report: &Masked) -> Value {
    serde_json::to_value(&**report).unwrap()
}

#[test]
fn two_callers_at_once_each_get_what_the_binary_would_tell_them() {
    let serve = |name: &str, other: &str, gpus| {
        let project = Project::new(name, gpus);
        let report = project.check();
        project.assert_as_the_binary(&report, &["check", "src", "data.yaml", "requirements.txt"]);
        assert_eq!(report.facts.env["CUDA_VISIBLE_DEVICES"].as_str(), Some(gpus));
        assert_eq!(report.facts.system.hostname.as_str(), Some(name));
        assert_eq!(report.facts.python.prefix.as_str(), project.caller.path(name).to_str());
        let places: Vec<_> = report.findings.iter().filter_map(|it| it.location.as_ref()).collect();
        for file in [format!("{name}-set/labels/a.txt"), format!("{name}.txt")] {
            assert!(places.iter().any(|it| it.file.as_ref() == Some(&file)), "{file} in {places:#?}");
        }
        let findings = json(&report)["findings"].to_string();
        assert!(findings.contains(&format!("{other}_tools")) && !findings.contains(&format!("{name}_tools")));

        let explained = project.explain();
        project.assert_as_the_binary(&explained, &["explain", "--why", "logs"]);
        assert_eq!(explained.findings[0].rule, Some(format!("team.{name}")));
        assert!(!json(&explained).to_string().contains("hunter2"));
        project.assert_as_the_binary(&project.plan(), &["plan", "install", "torch", "--cpu"]);

        for saved in ["saved/a.json", "saved/b.json"] {
            project.sandbox.write(saved, json(&report).to_string());
        }
        let compared = diff::diff(&project.context(), &diff::Request { reports: vec!["saved".into()], all: false });
        assert_eq!(compared.unwrap().diff.as_ref().unwrap().reports.len(), 2);
    };
    std::thread::scope(|scope| {
        scope.spawn(|| serve("one", "two", ""));
        serve("two", "one", "-1");
    });
}

#[derive(Default)]
struct Heard(Mutex<Vec<String>>);

impl Listener for Heard {
    fn notice(&self, message: &str) {
        self.0.lock().unwrap().push(message.to_owned());
    }

    fn progress(&self, text: Option<&str>) {
        self.notice(text.unwrap_or("done"));
    }
}

#[test]
fn notices_and_progress_go_to_the_caller() {
    let (sandbox, heard) = (Sandbox::new(), Arc::new(Heard::default()));
    sandbox.write("mldoctor.toml", "ignore = ['no.such-rule']\n");
    sandbox.write("job.log", traceback("one"));
    let mut caller = Caller::at(sandbox.path());
    caller.listener = heard.clone();
    let request = explain::Request { inputs: vec![Input::Path("job.log".into())], why: false };
    explain::explain(&Context::new(caller, Options::default()).unwrap(), request).unwrap();
    let heard = heard.0.lock().unwrap();
    assert!(heard[0].contains("no.such-rule"), "{heard:?}");
    assert_eq!([&heard[1], &heard[heard.len() - 1]], ["reading job.log", "done"]);
}

/// One test, since a process runs one command at a time.
#[test]
fn a_command_starts_as_its_caller_would_start_it_and_can_be_asked_about_while_it_runs() {
    let project = Project::new("one", "");
    let context = project.context();
    let command = ["sh", "-c", "echo $SLURMD_NODENAME $CARGO; cat logs/rank0.log; exit 3"].map(Into::into);
    let outcome = run::run(&context, run::Request { command: &command, outputs: project.outputs() }).unwrap();
    let run::Outcome::Ended(ended, Some(report)) = outcome else { panic!("there is no report") };
    assert_eq!((ended.status.code(), report.findings[0].rule.as_deref()), (Some(3), Some("team.one")));
    assert_eq!(fs::read_to_string(project.caller.path("printed")).unwrap(), format!("one\n{}", traceback("one")));

    let script = "echo step 1; until [ -e fail ]; do sleep 0.05; done; cat logs/rank0.log; until [ -e end ]; do sleep 0.05; done";
    let arguments = ["-c", script].map(Into::into);
    let launch =
        Launch { caller: &project.caller, program: "sh".as_ref(), arguments: &arguments, outputs: project.outputs() };
    let running = Watch::prepare(
        launch,
        context.options.encoding,
        &context.catalogue.line_literals(),
        context.catalogue.tables(),
    )
    .unwrap()
    .start()
    .unwrap();
    let (output, patience) = (running.output(), Duration::from_secs(600));
    let verdict_at = |lines| loop {
        match output.so_far(patience).unwrap() {
            log if log.lines == lines => break explain::explain_log(&context, log).unwrap().verdict,
            _ => std::thread::sleep(Duration::from_millis(10)),
        }
    };
    assert_eq!(verdict_at(1), Verdict::Unknown);
    project.sandbox.write("fail", "");
    assert_eq!(verdict_at(5), Verdict::Error);
    project.sandbox.write("end", "");
    assert_eq!(running.wait().unwrap().log(patience).unwrap().observations[0].evidence[0].line, Some(5));
    assert!(output.so_far(patience).is_none());
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "a measurement that takes minutes; run it alone, with --nocapture"]
fn a_thousand_calls_stay_in_steady_memory() {
    let resident = || {
        let status = fs::read_to_string("/proc/self/status").unwrap();
        let line = status.lines().find(|line| line.starts_with("RssAnon:")).unwrap();
        line.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap()
    };
    let mut projects = [Project::new("one", ""), Project::new("two", "-1")];
    let mut samples = Vec::new();
    for call in 0..1000 {
        let project = &mut projects[call % 2];
        // No two calls have the same folder.
        let folder = project.caller.folder.with_file_name(format!("mldoctor-{}-{call}", std::process::id()));
        fs::rename(project.sandbox.path(), &folder).unwrap();
        project.caller.folder = folder;
        let report = [Project::check, Project::explain, Project::plan][call % 3](project);
        fs::rename(&project.caller.folder, project.sandbox.path()).unwrap();
        assert!(!report.findings.is_empty() || report.plan.is_some());
        if call % 100 == 99 {
            samples.push(resident());
            println!(
                "after {} calls: {} KiB, {} descriptors",
                call + 1,
                resident(),
                fs::read_dir("/proc/self/fd").unwrap().count()
            );
        }
    }
    assert!(samples[9] < samples[2] + (4 << 10), "{samples:?}");
}
