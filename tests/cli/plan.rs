//! `plan`, and what `check` says of versions that must go together.

mod build;
mod gpus;
mod install;
mod installed;
mod manifests;
mod tables;

use serde_json::{Value, json};

use crate::support::{Outcome, Sandbox};

const GTX_1080: (&str, &str) = ("NVIDIA GeForce GTX 1080", "6.1");
const T4: (&str, &str) = ("Tesla T4", "7.5");
const RTX_4090: (&str, &str) = ("NVIDIA GeForce RTX 4090", "8.9");
const RTX_5090: (&str, &str) = ("NVIDIA GeForce RTX 5090", "12.0");

/// The facts of a saved report.
#[derive(Clone)]
struct Host(Value);

impl Host {
    /// Linux and Python 3.12, with no GPU and no packages.
    fn new() -> Self {
        Self(json!({}))
            .with("system.os", "linux")
            .with("system.arch", "x86_64")
            .with("system.glibc", "2.35")
            .with("system.cpu_features", json!(["sse4.1", "sse4.2", "avx", "avx2", "fma"]))
            .with("system.cpus", 16)
            .with("system.ram", 128u64 << 30)
            .with("python.version", "3.12.3")
            .with("python.site_packages", json!(["/env/site-packages"]))
            .with("gpus.devices", json!([]))
            .with("gpus.count", 0)
    }

    /// Null makes the fact absent.
    fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        let (group, name) = name.split_once('.').unwrap();
        self.0[group][name] = match value.into() {
            Value::Null => json!({"absent": true}),
            value => json!({"value": value, "from": "test"}),
        };
        self
    }

    fn nvidia(driver: &str, cuda: &str, gpus: &[(&str, &str)]) -> Self {
        let devices: Vec<_> = gpus.iter().map(|(name, it)| json!({"name": name, "compute_capability": it})).collect();
        let host = Self::new().with("gpus.count", devices.len()).with("gpus.devices", devices);
        host.with("cuda.driver", driver).with("cuda.driver_cuda", cuda)
    }

    fn torch(self, version: &str, cuda: &str, architectures: &str) -> Self {
        let architectures: Vec<_> = architectures.split(' ').collect();
        let torch = json!({"version": version, "build": "cuda", "cuda": cuda, "architectures": architectures});
        self.with("packages.torch", torch)
    }

    fn run_in(&self, sandbox: &Sandbox, command: &str) -> Outcome {
        let report = json!({"schema": 1, "version": "0.1.0", "command": "check", "verdict": "ok", "facts": self.0});
        sandbox.write("host.json", report.to_string());
        sandbox.run(&command.split(' ').chain(["--host", "host.json"]).collect::<Vec<_>>())
    }

    fn text(&self, command: &str) -> Outcome {
        self.run_in(&Sandbox::new(), command)
    }

    fn json(&self, command: &str) -> Outcome {
        self.text(&format!("{command} --format json"))
    }
}

/// All the commands of a list of steps or fixes.
fn commands(steps: &Value) -> String {
    let commands = steps.as_array().unwrap().iter().filter_map(|step| step["command"].as_str());
    commands.collect::<Vec<_>>().join("\n")
}
