//! `--deep`: confirms by importing and computing, each framework in a process of its own.

use std::process::ExitStatus;
use std::time::Duration;

use anyhow::{Result, bail};

use crate::engine::Context;
use crate::model::kinds::host::Exit;
use crate::model::kinds::imports::Trial;
use crate::model::words::TrialProblem;
use crate::model::{Aftermath, Checked, Evidence, Facts, Observation, Reading, Skipped};
use crate::read::log::Reader;
use crate::system::child::{self, Failure};
use crate::system::{Caller, status};

const SCRIPT: &str = include_str!("deep.py");
/// A first import from a network disk takes a minute, which is no hang.
const PATIENCE: Duration = Duration::from_secs(120);
/// Each module, with the distributions that provide it.
const FRAMEWORKS: &[(&str, &[&str])] = &[
    ("torch", &["torch"]),
    ("tensorflow", &["tensorflow", "tensorflow-cpu", "tensorflow-gpu", "tensorflow-macos", "tf-nightly"]),
    ("jax", &["jax"]),
];
/// Otherwise these two take nearly all of a GPU that someone may be using.
const MODEST: [(&str, &str); 2] = [("TF_FORCE_GPU_ALLOW_GROWTH", "true"), ("XLA_PYTHON_CLIENT_PREALLOCATE", "false")];
const FRAMES_SHOWN: usize = 3;

struct Attempt<'a> {
    framework: &'a str,
    /// Whether both the build and the machine have a GPU.
    expects_gpu: bool,
    deadline: Duration,
    /// None if it had to be stopped.
    status: Option<ExitStatus>,
    stdout: String,
    stderr: Vec<u8>,
}

pub fn examine(facts: &Facts, context: &Context) -> Result<Reading> {
    let mut reading = Reading::default();
    let installed = FRAMEWORKS
        .iter()
        .filter_map(|(module, names)| Some((*module, names.iter().find_map(|name| facts.package(name))?)));
    let installed: Vec<_> = installed.collect();
    let Some(python) = facts.python.executable.as_str().filter(|_| !installed.is_empty()) else {
        reading.skipped.push(Skipped::new("--deep", "no Python with torch, TensorFlow or JAX was found"));
        return Ok(reading);
    };
    if facts.python.is_unchosen() {
        let prefix = facts.python.prefix.as_str().unwrap_or(python);
        bail!("--deep would run {python}, which you did not choose; activate it, or add --python {prefix}");
    }
    let is_chosen = context.options.timeout.is_some() || context.config.timeout.is_some();
    let deadline = if is_chosen { context.timeout } else { PATIENCE };
    let has_gpu = facts.gpus.count.value().is_some_and(|&count| count > 0);
    let mut reader = Reader::new(&context.catalogue.line_literals(), &context.catalogue.tables());
    for (framework, package) in installed {
        let _progress = context.caller.progress(&format!("importing {framework} and computing"));
        let expects_gpu = has_gpu && matches!(package.build.as_deref(), Some("cuda" | "rocm"));
        reading.absorb(Attempt::run(python, framework, expects_gpu, deadline, &context.caller)?.judge(&mut reader));
    }
    context.investigate(&mut reading.observations, facts)?;
    Ok(reading)
}

impl<'a> Attempt<'a> {
    fn run(python: &str, framework: &'a str, expects_gpu: bool, deadline: Duration, caller: &Caller) -> Result<Self> {
        // The script shows its stack shortly before it is killed.
        let patience = (deadline.as_secs_f64() * 0.9).to_string();
        let mut command = caller.command(python);
        command.args(["-B", "-c", SCRIPT, framework, &patience, if expects_gpu { "gpu" } else { "" }]).envs(MODEST);
        let (status, stdout, stderr) = match child::run(&mut command, deadline) {
            Ok(output) => (Some(output.status), output.stdout, output.stderr),
            Err(Failure::Deadline { stdout, stderr, .. }) => (None, stdout, stderr),
            Err(failure) => bail!("--deep: {python} {failure}"),
        };
        Ok(Self { framework, expects_gpu, deadline, status, stdout: String::from_utf8_lossy(&stdout).into(), stderr })
    }

    fn said(&self, key: &'a str) -> impl Iterator<Item = &str> {
        self.stdout.lines().filter_map(move |line| Some(line.strip_prefix("mldoctor ")?.strip_prefix(key)?.trim()))
    }

    fn judge(&self, reader: &mut Reader) -> Reading {
        let source = format!("--deep {}", self.framework);
        let devices: Vec<_> = self.said("device").collect();
        let step = self.said("step").last().unwrap_or("starting");
        let trial = |problem, text: String| {
            let seen = Trial { framework: self.framework.into(), step: step.into(), problem };
            Observation::new(seen).with_evidence(Evidence::new(&source, text))
        };
        let mut reading = Reading::default();
        if !devices.is_empty() {
            let summary = format!("a matrix product and a convolution ran on {}", devices.join(", "));
            reading.checked.push(Checked { what: self.framework.into(), summary });
        }
        let ending = match (self.status, self.said("wrong").next()) {
            (None, _) => {
                let text = format!("was still {step} after {} s", self.deadline.as_secs_f64());
                self.stack(&source).into_iter().fold(trial(TrialProblem::Hang, text), Observation::with_evidence)
            }
            (Some(status), _) if !status.success() => self.exit(status, &source, step),
            (_, Some(wrong)) => trial(TrialProblem::WrongResult, format!("got {wrong} while {step}")),
            _ if self.expects_gpu && devices.iter().all(|device| device.starts_with("cpu")) => {
                trial(TrialProblem::NoGpu, "found no GPU".into())
            }
            _ => return reading,
        };
        reading.observations = reader.read(&source, &self.stderr[..]).observations;
        let is_fatal = |seen: &&mut Observation| seen.headline.is_some() && seen.aftermath == Aftermath::Current;
        let mut is_told = false;
        for seen in reading.observations.iter_mut().filter(is_fatal) {
            seen.evidence.push(Evidence::new(&source, format!("while {step}")));
            // The only frame that is no library's is the script's, which is not the user's code.
            seen.location = None;
            is_told = true;
        }
        if !is_told || self.status.is_none_or(|status| status.success() || status::crash_name(status).is_some()) {
            reading.observations.push(ending);
        }
        reading
    }

    fn exit(&self, status: ExitStatus, source: &str, step: &str) -> Observation {
        let signal = status::crash_name(status);
        let seen = Exit { program: self.framework.into(), signal, ..Exit::default() };
        let text = format!("{} while {step}", child::describe(status));
        let headline = Some(format!("{} {text}", self.framework));
        Observation { headline, ..Observation::new(seen) }.with_evidence(Evidence::new(source, text))
    }

    /// The innermost frames of the main thread, which faulthandler prints last.
    fn stack(&self, source: &str) -> Vec<Evidence> {
        let text = String::from_utf8_lossy(&self.stderr);
        let stack = text.rsplit_once("(most recent call first):").unwrap_or_default().1;
        let frames = stack.lines().map(str::trim).filter(|line| line.starts_with("File ") && !line.contains("\"<"));
        frames.take(FRAMES_SHOWN).map(|frame| Evidence::new(source, frame)).collect()
    }
}
