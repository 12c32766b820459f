//! `plan install`: one observation for each framework, of the build that fits or of why none does.

use anyhow::{Result, bail};

use crate::model::kinds::versions::{GpuArchitecture, InstallPlan, NoFit};
use crate::model::words::{ArchitectureProblem, Constraint};
use crate::model::{Evidence, Facts, Observation};
use crate::python::frameworks;
use crate::python::requirement::Request;
use crate::resolve::choose::{Miss, Refusal, Wanted};
use crate::resolve::command;
use crate::resolve::install::Installation;
use crate::resolve::machine::Machine;
use crate::resolve::release;
use crate::system::table::Tables;

/// A framework, and the requests for it and its companions.
pub type Group = (&'static str, Vec<Request>);

/// In the order in which the frameworks were first named.
pub fn group(requirements: &[String], tables: &Tables) -> Result<Vec<Group>> {
    let mut groups: Vec<Group> = Vec::new();
    for text in requirements {
        let mut request: Request = text.parse()?;
        if request.name == "pytorch" {
            request.name = "torch".to_owned();
        }
        let Some(framework) = frameworks::framework_of(&request.name).filter(|_| is_in_tables(&request.name, tables))
        else {
            bail!(
                "`plan install` knows torch, torchvision, torchaudio, tensorflow, jax and onnxruntime, not `{}`",
                request.name
            );
        };
        match groups.iter_mut().find(|(name, _)| *name == framework) {
            Some((_, requests)) => requests.push(request),
            None => groups.push((framework, vec![request])),
        }
    }
    Ok(groups)
}

fn is_in_tables(distribution: &str, tables: &Tables) -> bool {
    release::releases(distribution, tables).next().is_some() || matches!(distribution, "tensorflow-cpu" | "jaxlib")
}

/// The machine, with the kind of build that the requests name in place of the kind that suits it.
fn as_asked<'a>(machine: &Machine<'a>, requests: &[Request]) -> Machine<'a> {
    let for_cpu = |it: &Request| it.name.ends_with("-cpu") || it.tag.as_deref() == Some("cpu") || it.extras == ["cpu"];
    let for_cuda = |it: &Request| it.name.ends_with("-gpu") || it.extras.iter().any(|extra| extra.contains("cuda"));
    match () {
        () if requests.iter().any(for_cpu) => machine.for_cpu(),
        () if requests.iter().any(for_cuda) => machine.for_cuda(),
        () => machine.clone(),
    }
}

/// What to do for each framework that fits, and what stands in the way.
pub fn plan(groups: &[Group], machine: &Machine, facts: &Facts) -> (Vec<Observation>, Vec<Observation>) {
    let (mut plans, mut obstacles) = (Vec::<(InstallPlan, _)>::new(), Vec::new());
    for &(framework, ref requests) in groups {
        let machine = &as_asked(machine, requests);
        let outcome = match machine.wants {
            Some(_) => Installation::plan(framework, requests, machine, facts),
            None => Err(Refusal {
                version: None,
                misses: vec![Miss { constraint: Constraint::Gpus, needed: None, found: None }],
            }),
        };
        match outcome {
            Ok(installation) => {
                obstacles.extend(through_ptx(&installation, machine));
                let beside = plans.iter().map(|(plan, _)| plan.framework.clone()).collect();
                let actions = installation.actions();
                let plan = chosen(installation, Wanted { framework, requests }, machine, facts);
                plans.push((InstallPlan { beside, ..plan }, actions));
            }
            Err(refusal) => obstacles.push(refused(refusal, framework, requests, machine, facts)),
        }
    }
    if let Some((last, _)) = plans.last_mut() {
        last.is_last = true;
    }
    (plans.into_iter().map(|(plan, actions)| Observation { actions, ..Observation::new(plan) }).collect(), obstacles)
}

fn chosen(installation: Installation, wanted: Wanted, machine: &Machine, facts: &Facts) -> InstallPlan {
    let (choice, build) = (&installation.choice, installation.choice.build);
    let newest = wanted.releases(machine.tables).next().filter(|newest| *newest > choice.version);
    let misses = newest.as_ref().and_then(|newest| wanted.fit(newest, machine, None).err()).unwrap_or_default();
    let mut gpus: Vec<_> = machine.gpus.iter().map(|gpu| gpu.name.clone()).collect();
    gpus.dedup();
    InstallPlan {
        framework: wanted.framework.to_owned(),
        version: choice.version.to_string(),
        build: build.kind().to_owned(),
        runtime: build.runtime().map(str::to_owned),
        pythons: choice.wheels.pythons(),
        requirements: installation.install.requirements.clone(),
        command: command::render(&installation.actions(), facts).unwrap_or_default(),
        conda: choice.conda(),
        cudnn_below: choice.cudnn_below.map(str::to_owned),
        gpus,
        minor_compatibility: build.kind() == "cuda"
            && build.runtime().is_some_and(|cuda| machine.driver.predates(cuda)),
        own_index: installation.install.index.is_some(),
        kept: installation.kept,
        newest: newest.map(|newest| newest.to_string()),
        newest_fails: misses.iter().map(|miss| miss.constraint).collect(),
        gfx_override: choice.gfx_override.map(str::to_owned),
        carried: installation.carried,
        ..InstallPlan::default()
    }
}

fn through_ptx(installation: &Installation, machine: &Machine) -> Option<Observation> {
    let (build, gpu) = (installation.choice.build, &machine.gpus[installation.choice.through_ptx?]);
    let seen = GpuArchitecture {
        package: build.distribution().to_owned(),
        version: installation.choice.version.to_string(),
        cuda: build.runtime().map(str::to_owned),
        architectures: build.0.list("architectures"),
        gpu: gpu.name.clone(),
        capability: gpu.compute_capability.clone()?,
        problem: ArchitectureProblem::Ptx,
        others_fit: false,
        planned: true,
    };
    Some(Observation::new(seen).with_evidence(Evidence::new("GPU", &gpu.name)))
}

fn refused(
    refusal: Refusal,
    framework: &'static str,
    requests: &[Request],
    machine: &Machine,
    facts: &Facts,
) -> Observation {
    let unlimited: Vec<_> = requests.iter().map(|request| Request::any(&request.name)).collect();
    let is_limited = requests.iter().any(Request::is_limited);
    let instead = is_limited.then(|| Installation::plan(framework, &unlimited, machine, facts).ok()).flatten();
    let on_cpu = Installation::plan(framework, requests, &machine.for_cpu(), facts).ok();
    let on_cpu = on_cpu.filter(|it| it.choice.build.kind() == "cpu");
    let [instead_actions, cpu_actions] =
        [&instead, &on_cpu].map(|it| it.as_ref().map(Installation::actions).unwrap_or_default());
    let request = requests.iter().map(|request| request.text.as_str()).collect::<Vec<_>>().join(" ");
    let mut misses = refusal.misses.into_iter();
    let first = misses.next();
    let seen = NoFit {
        request: request.clone(),
        framework: framework.to_owned(),
        constraint: first.as_ref().map_or(Constraint::NoRelease, |miss| miss.constraint),
        version: refusal.version.map(|version| version.to_string()),
        needed: first.as_ref().and_then(|miss| miss.needed.clone()),
        found: first.and_then(|miss| miss.found),
        also: misses.map(|miss| format!("{} {}", miss.constraint, miss.needed.unwrap_or_default())).collect(),
        instead: instead.as_ref().map(|it| it.install.requirements.clone()).unwrap_or_default(),
        instead_command: command::render(&instead_actions, facts),
        cpu_command: command::render(&cpu_actions, facts),
    };
    let actions = [instead_actions, cpu_actions].concat();
    Observation { actions, ..Observation::new(seen) }.with_evidence(Evidence::new("request", request))
}
