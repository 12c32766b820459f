//! The install or the source build that will work on a machine.

use std::slice;

use anyhow::{Result, bail, ensure};

use super::{Context, host};
use crate::diagnose;
use crate::model::plan::{Plan, Status};
use crate::model::{Facts, Observation, Reading, Report, Seen, Severity, Verdict};
use crate::plan::tensorflow::{self, Release};
use crate::plan::{Survey, extension, install};
use crate::python::requirement;
use crate::read::host::compilers::{self, Effort};
use crate::report::Masked;
use crate::resolve::machine::Machine;

#[derive(Debug)]
pub enum Request {
    Install {
        /// Names, with or without version limits.
        requirements: Vec<String>,
        /// Whether to plan for the CPU, whatever GPUs there are.
        cpu: bool,
    },
    Build(Build),
}

#[derive(Debug, Default)]
pub struct Build {
    /// `tensorflow`, with or without a version; or `cuda-extension`.
    pub project: String,
    /// For `cuda-extension`: the requirement or folder to build.
    pub package: Option<String>,
    pub cuda: bool,
    pub mkl: bool,
    pub portable: bool,
}

pub fn plan(context: &Context, request: &Request) -> Result<Masked> {
    ensure!(!context.options.no_host, "a plan is made for a machine; leave out --no-host, or give --host REPORT.json");
    Masked::new(&match request {
        Request::Install { requirements, cpu } => plan_install(requirements, *cpu, context)?,
        Request::Build(build) => plan_build(build, context)?,
    })
}

fn plan_install(requirements: &[String], cpu: bool, context: &Context) -> Result<Report> {
    let tables = &context.catalogue.tables();
    let groups = install::group(requirements, tables)?;
    let (facts, mut reading) = examine(context, !cpu)?;
    let mut machine = Machine::of(&facts, tables);
    if cpu {
        machine = machine.for_cpu();
    } else if machine.gpus.is_empty() && facts.cuda.driver_problem.value().is_some() {
        // There is a card, which a CPU build would leave idle.
        machine.wants = None;
    }
    let (settings, obstacles) = install::plan(&groups, &machine, &facts);
    reading.observations.extend(obstacles);
    let plan = put_into_words(&settings, &facts, context)?;
    let mut report = context.report("plan", facts, &reading, Verdict::Ok);
    report.plan = Some(plan);
    Ok(report)
}

fn plan_build(build: &Build, context: &Context) -> Result<Report> {
    let tables = &context.catalogue.tables();
    let request: requirement::Request = build.project.parse()?;
    let is_tensorflow = matches!(request.name.as_str(), "tensorflow" | "tensorflow-gpu" | "tensorflow-cpu");
    let target = match (request.name.as_str(), &build.package) {
        ("cuda-extension", package) => package.as_deref().unwrap_or("."),
        (_, Some(package)) => {
            bail!("`{package}` is one argument too many; a version goes with the name: tensorflow==2.18.1")
        }
        (name, None) if is_tensorflow || tables.find("cuda-extensions", name).next().is_some() => &build.project,
        (name, None) => bail!(
            "`plan build` knows tensorflow and cuda-extension; if {name} is a torch extension, \
             use `mldoctor plan build cuda-extension {name}`"
        ),
    };
    ensure!(is_tensorflow || !(build.mkl || build.portable), "--mkl and --portable are for building TensorFlow");
    let release = is_tensorflow.then(|| Release::of(&request, tables)).transpose()?;
    let cuda = build.cuda || request.name == "tensorflow-gpu";

    let (mut facts, mut reading) = examine(context, false)?;
    if host::is_local(context) {
        facts.compilers =
            compilers::probe(&facts, Effort { thorough: true, timeout: context.timeout, caller: &context.caller });
    }
    let (Survey { mut needs, reading: surveyed, .. }, settings) = match release {
        Some(release) => tensorflow::plan(
            &release,
            tensorflow::Options { cuda, mkl: build.mkl, portable: build.portable },
            &facts,
            tables,
        ),
        None => extension::plan(target, &facts, tables),
    };
    reading.absorb(surveyed);
    let plan = put_into_words(&[settings], &facts, context)?;
    let is_complete = needs.iter().all(|need| need.status != Status::Unknown);
    let mut report = context.report("plan", facts, &reading, if is_complete { Verdict::Ok } else { Verdict::Unknown });
    // The rules say how grave each obstacle is.
    for finding in report.findings.iter().filter(|finding| finding.severity == Severity::Error) {
        let blocked = needs.iter_mut().filter(|need| finding.evidence.iter().any(|it| it.source == need.what));
        blocked.filter(|need| need.status == Status::Warning).for_each(|need| need.status = Status::Blocker);
    }
    report.plan = Some(Plan { needs, ..plan });
    Ok(report)
}

/// Of what is wrong with the machine, only what would make the plan wrong is kept.
fn examine(context: &Context, needs_driver: bool) -> Result<(Facts, Reading)> {
    let (facts, mut reading) = host::examine(context)?;
    reading
        .observations
        .retain(|it| matches!((&it.seen, needs_driver), (Seen::InterpreterBroken(_), _) | (Seen::NvmlFailed(_), true)));
    Ok((facts, reading))
}

/// A plan's words are those of the rule that fires on its settings.
fn put_into_words(settings: &[Observation], facts: &Facts, context: &Context) -> Result<Plan> {
    let (mut goals, mut reasons, mut steps) = (Vec::new(), Vec::new(), Vec::new());
    for observation in settings {
        let findings = diagnose::diagnose(&context.catalogue, facts, slice::from_ref(observation)).findings;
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
