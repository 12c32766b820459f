//! The needs that every build with nvcc shares.

use super::survey::{Survey, mismatch, problem};
use crate::model::facts::{Compiler, Nvcc, Vendor};
use crate::model::kinds::versions::BuildObstacle;
use crate::model::words::BuildProblem;
use crate::model::{Fact, Facts, size};
use crate::python::version::{self, is_older};
use crate::resolve::cuda;
use crate::system::table::Tables;

const GIGABYTE: u64 = 1_000_000_000;

pub fn title(compiler: &Compiler) -> String {
    let name = match compiler.kind.as_str() {
        "clang" => "Clang",
        "msvc" => "MSVC",
        _ => "GCC",
    };
    format!("{name} {}", compiler.version)
}

pub fn installed<'a>(facts: &'a Facts, kind: &'a str) -> impl Iterator<Item = &'a Compiler> {
    facts.compilers.installed.value().into_iter().flatten().filter(move |compiler| compiler.kind == kind)
}

/// Lists nvcc as a need. `fits` tells a toolkit that would do from one that would not.
pub fn nvcc<'a>(
    survey: &mut Survey,
    needed: &str,
    best: &str,
    fits: &dyn Fn(&str) -> bool,
    unfit: BuildProblem,
    facts: &'a Facts,
) -> Option<&'a Nvcc> {
    let toolkits = facts.cuda.toolkits.value().into_iter().flatten();
    let alternative = toolkits.filter(|it| it.nvcc.is_some() && fits(&it.version)).map(|it| it.home.clone()).next();
    let missing = BuildObstacle {
        best: Some(best.to_owned()).filter(|best| !best.is_empty()),
        path: ["CUDA_HOME", "CUDA_PATH"].iter().find_map(|name| facts.env.get(*name)?.value().cloned()),
        alternative: alternative.clone(),
        ..problem(BuildProblem::NvccMissing)
    };
    let show = |nvcc: &Nvcc| format!("{} in {}", nvcc.version, nvcc.home);
    let nvcc = survey.look_for("CUDA", needed, &facts.compilers.nvcc, show, missing)?;
    if !fits(&nvcc.version) {
        survey.obstacle(BuildObstacle { alternative, ..mismatch(unfit, &nvcc.version, needed, best) });
    }
    Some(nvcc)
}

/// The newest compiler of this kind that nvcc accepts: by its own header, or else by the table.
pub fn newest_for(nvcc: &Nvcc, kind: &str, tables: &Tables) -> Option<String> {
    match kind {
        "clang" => nvcc.newest_clang.clone(),
        "msvc" => nvcc.newest_msvc.clone(),
        _ => nvcc.newest_gcc.clone().or_else(|| Some(cuda::toolkit(&nvcc.version, tables)?.get("gcc")?.to_owned())),
    }
}

pub fn exceeds(compiler: &Compiler, limit: &str) -> bool {
    let parts: Vec<_> = compiler.version.split('.').take(limit.split('.').count()).collect();
    is_older(limit, &parts.join("."))
}

/// Lists the compiler as a need, within nvcc's limit if there is an nvcc.
pub fn host<'a>(survey: &mut Survey, needed: &str, nvcc: Option<&Nvcc>, facts: &'a Facts) -> Option<&'a Compiler> {
    let fact = &facts.compilers.host;
    let limit = nvcc.and_then(|nvcc| newest_for(nvcc, fact.value().map_or("gcc", |host| &host.kind), &survey.tables));
    let needed = limit.as_ref().map_or(needed.to_owned(), |limit| format!("{needed}, at most {limit}"));
    let host = survey.look_for("compiler", &needed, fact, title, problem(BuildProblem::CompilerMissing))?;
    if let Some(limit) = limit.filter(|limit| exceeds(host, limit)) {
        let older = installed(facts, &host.kind).filter(|it| !exceeds(it, &limit));
        let alternative = older.max_by_key(|it| version::release(&it.version)).map(|it| it.path.clone());
        let name = match host.kind.as_str() {
            "clang" => BuildProblem::ClangTooNew,
            "msvc" => BuildProblem::MsvcTooNew,
            _ => BuildProblem::GccTooNew,
        };
        let too_new = mismatch(name, &host.version, needed, limit);
        survey.obstacle(BuildObstacle { alternative, ..too_new });
    }
    Some(host)
}

/// The distinct compute capabilities of the NVIDIA GPUs, hidden or not, lowest first.
pub fn capabilities(facts: &Facts) -> Vec<String> {
    let gpus = facts.gpus.devices.value().into_iter().flatten().filter(|gpu| gpu.vendor == Vendor::Nvidia);
    let mut capabilities: Vec<_> = gpus.filter_map(|gpu| gpu.compute_capability.clone()).collect();
    capabilities.sort_by_key(|capability| cuda::code(capability));
    capabilities.dedup();
    capabilities
}

/// Lists the GPUs as a need, and gives what to compile for. A GPU that is newer than nvcc within its family
/// runs that family's code.
pub fn targets(survey: &mut Survey, nvcc: Option<&Nvcc>, wanted: &[String]) -> Vec<String> {
    let known = nvcc.map(|nvcc| known_targets(nvcc, &survey.tables)).unwrap_or_default();
    let needed = known.first().zip(known.last()).map_or("any".to_owned(), |(first, last)| format!("{first} to {last}"));
    survey.need("GPUs", needed, if wanted.is_empty() { "none".to_owned() } else { wanted.join(", ") });
    let mut targets = Vec::new();
    for capability in wanted {
        let serves = |it: &&String| version::major(it) == version::major(capability) && !is_older(capability, it);
        match known
            .iter()
            .filter(serves)
            .rfind(|it| *it == capability || !["8.7", "7.2", "6.2", "5.3"].contains(&it.as_str()))
        {
            Some(target) => targets.push(target.clone()),
            None if known.is_empty() => targets.push(capability.clone()),
            None => survey
                .obstacle(BuildObstacle { found: Some(capability.clone()), ..problem(BuildProblem::Architecture) }),
        }
    }
    targets.dedup();
    targets
}

fn known_targets(nvcc: &Nvcc, tables: &Tables) -> Vec<String> {
    const USUAL: [u32; 22] =
        [30, 35, 37, 50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90, 100, 103, 110, 120, 121];
    let mut codes: Vec<u32> = nvcc.architectures.iter().filter_map(|it| it.strip_prefix("sm_")?.parse().ok()).collect();
    if let Some(row) = cuda::toolkit(&nvcc.version, tables).filter(|_| codes.is_empty()) {
        let range = cuda::code(row.text("oldest_gpu"))..=cuda::code(row.text("newest_gpu"));
        codes.extend(USUAL.into_iter().filter(|code| range.contains(&Some(*code))));
    }
    codes.sort_unstable();
    codes.iter().map(|code| format!("{}.{}", code / 10, code % 10)).collect()
}

pub fn python_headers(survey: &mut Survey, facts: &Facts) {
    if facts.python.version.value().is_some() {
        let fact = &facts.compilers.python_headers;
        survey.look_for("Python.h", "present", fact, |_| "present".to_owned(), problem(BuildProblem::PythonHeaders));
    }
}

/// Lists memory as a need, and gives the number of jobs that is safe if each takes up to `gigabytes`.
pub fn jobs(survey: &mut Survey, gigabytes: u64, facts: &Facts) -> u64 {
    let needed = format!("{} to {gigabytes} GB a job", gigabytes / 2);
    let (Fact::Known { value: ram, .. }, Fact::Known { value: cpus, .. }) = (&facts.system.ram, &facts.system.cpus)
    else {
        survey.unknown("memory", needed, "the report does not tell");
        return 1;
    };
    let found = format!("{} for {cpus} core{}", size::show(*ram), if *cpus == 1 { "" } else { "s" });
    let jobs = (ram / (gigabytes * GIGABYTE)).clamp(1, (*cpus).max(1));
    survey.need("memory", &needed, &found);
    if *ram < gigabytes * GIGABYTE / 2 {
        survey.obstacle(mismatch(BuildProblem::Memory, found, needed, jobs));
    } else if *ram < cpus.saturating_mul(gigabytes * GIGABYTE) {
        survey.obstacle(mismatch(BuildProblem::MemoryPerCore, found, needed, jobs));
    }
    jobs
}
