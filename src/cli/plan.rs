//! `mldoctor plan`

use std::process::ExitCode;
use std::slice;

use anyhow::{Result, bail, ensure};

use super::{Session, host};
use crate::diagnose;
use crate::model::plan::{Plan, Status};
use crate::model::{Facts, Observation, Reading, Severity, Verdict};
use crate::plan::tensorflow::{self, Release};
use crate::plan::{Survey, extension, install};
use crate::read::host::compilers::{self, Effort};
use crate::resolve::machine::Machine;
use crate::resolve::table::EXTENSIONS;
use crate::resolve::version::Request;

const EXAMPLES: &str = "\
Examples:
  mldoctor plan install torch torchvision
  mldoctor plan install 'tensorflow>=2.16' --host gpu-node.json
  mldoctor plan build tensorflow==1.15.2 --cuda
  mldoctor plan build cuda-extension flash-attn";

/// Print the install or the source build that will work on this machine
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Choose the build of torch, torchvision, torchaudio, tensorflow, jax or onnxruntime
    #[command(after_help = "Example:\n  mldoctor plan install 'torch>=2.4' torchvision")]
    Install {
        /// A name, with or without version limits, as in 'torch>=2.4'
        #[arg(value_name = "REQ", required = true)]
        requirements: Vec<String>,

        /// Plan for the CPU, whatever GPUs there are
        #[arg(long)]
        cpu: bool,
    },
    /// Check the tools for a build from source, and print its steps
    #[command(after_help = "Example:\n  mldoctor plan build tensorflow==1.15.2 --cuda")]
    Build(Build),
}

#[derive(clap::Args)]
struct Build {
    /// tensorflow, with or without a version; or cuda-extension
    #[arg(value_name = "REQ")]
    project: String,

    /// For cuda-extension: the requirement or folder to build [default: .]
    #[arg(value_name = "PACKAGE")]
    package: Option<String>,

    /// Build TensorFlow for NVIDIA GPUs
    #[arg(long)]
    cuda: bool,

    /// Build TensorFlow with Intel's MKL
    #[arg(long)]
    mkl: bool,

    /// Do not tune TensorFlow to this CPU
    #[arg(long)]
    portable: bool,
}

pub fn main(args: &Args, session: &Session) -> Result<ExitCode> {
    ensure!(!session.options.no_host, "a plan is made for a machine; leave out --no-host, or give --host REPORT.json");
    match &args.command {
        Command::Install { requirements, cpu } => plan_install(requirements, *cpu, session),
        Command::Build(build) => plan_build(build, session),
    }
}

fn plan_install(requirements: &[String], cpu: bool, session: &Session) -> Result<ExitCode> {
    let groups = install::group(requirements)?;
    let (facts, mut reading) = examine(session, !cpu)?;
    let mut machine = Machine::of(&facts);
    if cpu {
        machine = machine.for_cpu();
    } else if machine.gpus.is_empty() && facts.cuda.driver_problem.value().is_some() {
        // There is a card, which a CPU build would leave idle.
        machine.wants = None;
    }
    let (settings, obstacles) = install::plan(&groups, &machine, &facts);
    reading.observations.extend(obstacles);
    let plan = put_into_words(&settings, &facts, session)?;
    let mut report = session.report("plan", facts, &reading, Verdict::Ok);
    report.plan = Some(plan);
    session.conclude(report, &reading)
}

fn plan_build(build: &Build, session: &Session) -> Result<ExitCode> {
    let request: Request = build.project.parse()?;
    let is_tensorflow = matches!(request.name.as_str(), "tensorflow" | "tensorflow-gpu" | "tensorflow-cpu");
    let target = match (request.name.as_str(), &build.package) {
        ("cuda-extension", package) => package.as_deref().unwrap_or("."),
        (_, Some(package)) => {
            bail!("`{package}` is one argument too many; a version goes with the name: tensorflow==2.18.1")
        }
        (name, None) if is_tensorflow || EXTENSIONS.iter().any(|row| row.get("name") == name) => &build.project,
        (name, None) => bail!(
            "`plan build` knows tensorflow and cuda-extension; if {name} is a torch extension, \
             use `mldoctor plan build cuda-extension {name}`"
        ),
    };
    ensure!(is_tensorflow || !(build.mkl || build.portable), "--mkl and --portable are for building TensorFlow");
    let release = is_tensorflow.then(|| Release::of(&request)).transpose()?;
    let cuda = build.cuda || request.name == "tensorflow-gpu";

    let (mut facts, mut reading) = examine(session, false)?;
    if host::is_local(session) {
        facts.compilers = compilers::probe(&facts, Effort { thorough: true, timeout: session.timeout });
    }
    let (Survey { mut needs, reading: surveyed, .. }, settings) = match release {
        Some(release) => {
            tensorflow::plan(&release, tensorflow::Options { cuda, mkl: build.mkl, portable: build.portable }, &facts)
        }
        None => extension::plan(target, &facts),
    };
    reading.absorb(surveyed);
    let plan = put_into_words(&[settings], &facts, session)?;
    let is_complete = needs.iter().all(|need| need.status != Status::Unknown);
    let mut report = session.report("plan", facts, &reading, if is_complete { Verdict::Ok } else { Verdict::Unknown });
    // The rules say how grave each obstacle is.
    for finding in report.findings.iter().filter(|finding| finding.severity == Severity::Error) {
        let blocked = needs.iter_mut().filter(|need| finding.evidence.iter().any(|it| it.source == need.what));
        blocked.filter(|need| need.status == Status::Warning).for_each(|need| need.status = Status::Blocker);
    }
    report.plan = Some(Plan { needs, ..plan });
    session.conclude(report, &reading)
}

/// Of what is wrong with the machine, only what would make the plan wrong is kept.
fn examine(session: &Session, needs_driver: bool) -> Result<(Facts, Reading)> {
    let (facts, mut reading) = host::examine(session)?;
    reading
        .observations
        .retain(|it| it.kind.name == "interpreter-broken" || (needs_driver && it.kind.name == "nvml-failed"));
    Ok((facts, reading))
}

/// A plan's words are those of the rule that fires on its settings.
fn put_into_words(settings: &[Observation], facts: &Facts, session: &Session) -> Result<Plan> {
    let (mut goals, mut reasons, mut steps) = (Vec::new(), Vec::new(), Vec::new());
    for observation in settings {
        let findings = diagnose::diagnose(&session.catalogue, facts, slice::from_ref(observation)).findings;
        ensure!(!findings.is_empty(), "no rule writes this plan's steps; leave out --no-builtin-rules");
        goals.push(findings[0].title.clone());
        reasons.extend(findings[0].cause.clone());
        steps.extend(findings.into_iter().flat_map(|finding| finding.fixes));
    }
    Ok(Plan {
        goal: goals.join("; "),
        why: Some(reasons.join(" ")).filter(|why| !why.is_empty()),
        steps,
        needs: Vec::new(),
    })
}
