//! `plan build cuda-extension`

use super::survey::{Survey, mismatch, problem};
use super::toolchain;
use crate::model::facts::{Nvcc, Package};
use crate::model::kinds::versions::{BuildObstacle, ExtensionBuild};
use crate::model::words::BuildProblem;
use crate::model::{Fact, Facts, Observation, Seen};
use crate::python::version::{self, is_older};
use crate::resolve::{self, cuda};
use crate::system::table::Tables;

/// The first torch that needs each GCC: for C++20, for its own headers' test, and for C++14.
const OLDEST_GCC: [(&str, &str); 3] = [("2.12", "10"), ("2.2", "9"), ("0", "5")];

/// The survey, and the settings from which the steps are written.
pub fn plan(target: &str, facts: &Facts, tables: &Tables) -> (Survey, Observation) {
    let mut survey = Survey::new(if target == "." { "a CUDA extension" } else { target }, tables);
    let torch = torch(&mut survey, facts);
    let built = torch.and_then(|torch| torch.cuda.as_deref());
    let needed = built.and_then(version::major).map_or("torch's".to_owned(), |major| format!("{major}.x, as torch's"));
    let fits = |version: &str| built.is_none_or(|built| version::major(built) == version::major(version));
    let nvcc =
        toolchain::nvcc(&mut survey, &needed, built.unwrap_or_default(), &fits, BuildProblem::NvccDiffers, facts);
    compiler(&mut survey, torch, nvcc, facts);
    let cxx11_abi = torch.and_then(|torch| torch.cxx11_abi);
    if let Some(is_new) = cxx11_abi {
        survey.need("C++ ABI", "torch's", format!("_GLIBCXX_USE_CXX11_ABI={}", u8::from(is_new)));
    }
    if let Some(nvcc) = nvcc {
        cuda_headers(&mut survey, nvcc);
    }
    toolchain::python_headers(&mut survey, facts);
    survey.look_for("ninja", "on PATH", &facts.compilers.ninja, String::clone, problem(BuildProblem::NinjaMissing));
    let usable = nvcc.filter(|nvcc| fits(&nvcc.version));
    let build = ExtensionBuild {
        target: target.to_owned(),
        cuda_home: usable.map(|nvcc| nvcc.home.clone()),
        capabilities: architectures(&mut survey, target, usable, facts),
        cxx11_abi,
        // Each job of flash-attn runs several of nvcc's threads.
        jobs: toolchain::jobs(&mut survey, if is_flash_attention(target) { 10 } else { 4 }, facts),
    };
    // An extension for a torch that cannot run here is of no use.
    let about_torch = |observation: &Observation| match &observation.seen {
        Seen::DriverTooOld(it) => it.package == "torch",
        Seen::GpuArchitecture(it) => it.package == "torch",
        Seen::GpuLibrariesMissing(it) => it.package == "torch",
        Seen::CudnnTooNew(it) => it.package == "torch",
        Seen::NoAvx(it) => it.package == "torch",
        _ => false,
    };
    survey.reading.observations.extend(resolve::observe(facts, tables).into_iter().filter(about_torch));
    (survey, Observation::new(build))
}

fn is_flash_attention(target: &str) -> bool {
    target.replace('_', "-").starts_with("flash-attn")
}

fn torch<'a>(survey: &mut Survey, facts: &'a Facts) -> Option<&'a Package> {
    let lacking =
        if facts.lists_all_packages() || facts.python.version.is_absent() { &Fact::Absent } else { &Fact::Unexamined };
    let show = |torch: &Package| {
        torch.cuda.as_ref().map_or(torch.version.clone(), |cuda| format!("{}, CUDA {cuda}", torch.version))
    };
    let fact = facts.packages.get("torch").unwrap_or(lacking);
    let torch = survey.look_for("torch", "a CUDA build", fact, show, problem(BuildProblem::TorchMissing))?;
    if let Some(build) = torch.build.as_ref().filter(|build| *build != "cuda") {
        survey.obstacle(BuildObstacle { found: Some(build.clone()), ..problem(BuildProblem::TorchWithoutCuda) });
    }
    Some(torch)
}

fn compiler(survey: &mut Survey, torch: Option<&Package>, nvcc: Option<&Nvcc>, facts: &Facts) {
    let is_gcc = facts.compilers.host.value().is_none_or(|host| host.kind == "gcc");
    let applies = |(first, _): &&(&str, &str)| torch.is_some_and(|torch| !is_older(&torch.version, first));
    let oldest = OLDEST_GCC.iter().find(applies).map(|(_, gcc)| *gcc).filter(|_| is_gcc);
    let needed = oldest.map_or("C++".to_owned(), |oldest| format!("GCC {oldest} or later"));
    let host = toolchain::host(survey, &needed, nvcc, facts);
    if let Some((host, oldest)) = host.zip(oldest).filter(|(host, oldest)| is_older(&host.version, oldest)) {
        survey.obstacle(mismatch(BuildProblem::CompilerTooOld, &host.version, needed, oldest));
    }
}

fn cuda_headers(survey: &mut Survey, nvcc: &Nvcc) {
    let missing = nvcc.missing_headers.join(", ");
    survey.need("CUDA headers", "all", if missing.is_empty() { "all".to_owned() } else { format!("no {missing}") });
    if !missing.is_empty() {
        // Only extensions that use torch's CUDA context include the libraries' headers.
        let name = if missing.contains("cuda_runtime.h") {
            BuildProblem::CudaHeaders
        } else {
            BuildProblem::CudaLibraryHeaders
        };
        survey.obstacle(mismatch(name, missing, "", &nvcc.version));
    }
}

fn architectures(survey: &mut Survey, target: &str, nvcc: Option<&Nvcc>, facts: &Facts) -> Vec<String> {
    let present = toolchain::capabilities(facts);
    let listed = facts.env.get("TORCH_CUDA_ARCH_LIST").and_then(Fact::as_str).unwrap_or_default();
    let entries: Vec<_> = listed.split([';', ' ']).filter(|entry| !entry.is_empty()).collect();
    let numbers: Vec<_> = entries.iter().filter_map(|entry| Some(version::release(entry)?.to_string())).collect();
    let targets = toolchain::targets(survey, nvcc, if present.is_empty() { &numbers } else { &present });
    if present.is_empty() && entries.is_empty() {
        survey.obstacle(problem(BuildProblem::NoArchitectures));
    }
    if let Some(old) = present.first().filter(|oldest| is_flash_attention(target) && is_older(oldest, "8.0")) {
        survey.obstacle(BuildObstacle { found: Some(old.clone()), ..problem(BuildProblem::FlashAttentionGpu) });
    }
    // An entry may also be a name, such as Ampere, which is left to torch.
    if !present.is_empty() && !entries.is_empty() && numbers.len() == entries.len() {
        let name = |(entry, number): (&&str, &String)| {
            Some(format!("{}_{}", if entry.ends_with("+PTX") { "compute" } else { "sm" }, cuda::code(number)?))
        };
        let code: Vec<_> = entries.iter().zip(&numbers).filter_map(name).collect();
        survey.need("arch list", present.join(";"), listed);
        if present.iter().any(|gpu| cuda::fit(&code, gpu) > Some(cuda::Fit::Ptx)) {
            survey.obstacle(BuildObstacle {
                best: Some(present.join(";")),
                ..problem(BuildProblem::ArchitectureUnlisted)
            });
        }
    }
    targets
}
