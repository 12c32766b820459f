//! Chooses the release and build of a framework that a machine can run.

use std::cmp::Reverse;

use super::cuda::{self, Fit};
use super::cudnn;
use super::machine::Machine;
use super::release::{self, Build, Wheels};
use crate::model::facts::Gpu;
use crate::model::words::Constraint;
use crate::python::frameworks;
use crate::python::requirement::Request;
use crate::python::version::{self, Version};
use crate::system::table::Tables;

/// A constraint that a build fails.
#[derive(Clone, Debug)]
pub struct Miss {
    pub constraint: Constraint,
    pub needed: Option<String>,
    pub found: Option<String>,
}

impl Miss {
    fn new(constraint: Constraint, needed: impl Into<String>, found: impl Into<String>) -> Self {
        Self { constraint, needed: Some(needed.into()), found: Some(found.into()) }
    }

    fn jetson(kind: &str) -> Self {
        Self { constraint: Constraint::Jetson, needed: None, found: Some(kind.to_owned()) }
    }

    /// How much the user would have to change.
    fn cost(&self) -> u32 {
        match self.constraint {
            Constraint::Python => 1,
            Constraint::Driver => 2,
            Constraint::Glibc | Constraint::Macos => 3,
            Constraint::Gpu | Constraint::Avx => 7,
            Constraint::Jetson => 14,
            Constraint::NoGpuBuild => 15,
            Constraint::Platform => 31,
            _ => 63,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Choice<'a> {
    pub version: Version,
    pub build: Build<'a>,
    pub wheels: Wheels<'a>,
    /// The companions that were asked for, each with its version.
    pub companions: Vec<(String, Version)>,
    /// The place among the machine's GPUs of one that gets only PTX.
    pub through_ptx: Option<usize>,
    /// The value of `HSA_OVERRIDE_GFX_VERSION` that some GPU needs.
    pub gfx_override: Option<&'static str>,
    /// The first cuDNN that is too new for some GPU, if the install would otherwise bring one.
    pub cudnn_below: Option<&'a str>,
}

impl Choice<'_> {
    /// What conda must supply, where no wheel brings NVIDIA's libraries.
    pub fn conda(&self) -> Vec<String> {
        let bounded = |spec: String| match spec.strip_prefix("cudnn=").zip(self.cudnn_below) {
            Some((major, limit)) => format!("cudnn>={major},<{limit}"),
            None => spec,
        };
        self.build.0.list("conda").into_iter().map(bounded).collect()
    }
}

/// The release that comes nearest, and all that it fails, the gravest first.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub version: Option<Version>,
    pub misses: Vec<Miss>,
}

/// The release that is there already.
pub struct Installed {
    pub version: Version,
    /// Such as `cu121`, or `cu12` where only that much is known.
    pub tag: Option<String>,
}

/// Requests for one framework and its companions.
pub struct Wanted<'a> {
    pub framework: &'static str,
    pub requests: &'a [Request],
}

impl Wanted<'_> {
    /// The newest release that fits, unless `installed` does. Machine code is preferred to PTX.
    pub fn choose<'t>(&self, machine: &Machine<'t>, installed: Option<&Installed>) -> Result<Choice<'t>, Refusal> {
        if self.requests.iter().any(|request| request.is_early && request.pinned().is_some()) {
            return Err(self.unlisted(machine.tables));
        }
        let as_installed = |version: &Version| installed.filter(|it| it.version == *version);
        let (mut fitting, mut refusals) = (Vec::new(), Vec::new());
        for version in self.releases(machine.tables) {
            match self.fit(&version, machine, as_installed(&version).and_then(|it| it.tag.as_deref())) {
                Ok(choice) => fitting.push(choice),
                Err(misses) => refusals.push(Refusal { version: Some(version), misses }),
            }
        }
        let best = fitting.into_iter().min_by_key(|it| (it.through_ptx.is_some(), as_installed(&it.version).is_none()));
        match best {
            Some(choice) => Ok(choice),
            // A Mac's GPU is a bonus: few releases of anything but torch can use it.
            None if machine.wants == Some("mps") => self.choose(&machine.for_cpu(), installed),
            None if refusals.is_empty() => Err(self.unlisted(machine.tables)),
            None => Err(nearest(refusals, machine)),
        }
    }

    /// Those that the requests allow, newest first.
    pub fn releases(&self, tables: &Tables) -> impl Iterator<Item = Version> {
        release::releases(self.framework, tables).filter(|version| self.leads().all(|request| request.allows(version)))
    }

    /// The first build of this release that fits, trying `preferred` first, or what the nearest one fails.
    pub fn fit<'t>(
        &self,
        version: &Version,
        machine: &Machine<'t>,
        preferred: Option<&str>,
    ) -> Result<Choice<'t>, Vec<Miss>> {
        let tag = self.requests.iter().find_map(|request| request.tag.as_ref());
        let is_wanted = |build: &Build| tag.map_or(Some(build.kind()) == machine.wants, |tag| *tag == build.tag());
        let mut builds: Vec<_> =
            Build::of(self.framework, version, &machine.platform, machine.tables).filter(is_wanted).collect();
        builds.sort_by_key(|build| preferred.is_some_and(|tag| !build.tag().starts_with(tag)));
        let mut failures = Vec::new();
        for (build, wheels) in
            builds.into_iter().filter_map(|it| Some((it, it.wheels(version, &machine.platform, machine.tables)?)))
        {
            let (version, companions) = (version.clone(), Vec::new());
            let takes_newest = |limit: &&str| {
                let open_ended = format!("cudnn={}", version::major(limit).unwrap_or(0));
                build.0.get("newest_cudnn").is_some() || build.0.has("conda", &open_ended)
            };
            let cudnn_below = cudnn::limit(&machine.gpus, machine.tables).filter(takes_newest);
            let mut choice =
                Choice { version, build, wheels, companions, through_ptx: None, gfx_override: None, cudnn_below };
            let mut misses = wheel_misses(wheels, machine);
            misses.extend(self.add_companions(&mut choice, machine));
            misses.extend(hardware_misses(&mut choice, machine));
            if misses.is_empty() {
                return Ok(choice);
            }
            misses.sort_by_key(|miss| (Reverse(miss.cost()), miss.constraint));
            misses.dedup_by_key(|miss| miss.constraint);
            failures.push(misses);
        }
        Err(failures.into_iter().min_by_key(|misses| distance(misses)).unwrap_or_else(|| {
            let has_wheels = Wheels::of(self.framework, version, &machine.platform, machine.tables).is_some();
            let build = tag.cloned().or(machine.wants.map(str::to_owned));
            let constraint = if has_wheels { Constraint::NoGpuBuild } else { Constraint::Platform };
            vec![Miss { constraint, needed: build, found: Some(machine.platform.clone()) }]
        }))
    }

    fn leads(&self) -> impl Iterator<Item = &Request> {
        self.requests.iter().filter(|request| !frameworks::is_companion(&request.name))
    }

    fn add_companions(&self, choice: &mut Choice, machine: &Machine) -> Vec<Miss> {
        let mut misses = Vec::new();
        for companion in release::companions(self.framework, &choice.version, machine.tables) {
            let asked: Vec<_> = self.requests.iter().filter(|request| request.name == companion.name).collect();
            let Some(first) = asked.first() else { continue };
            let best = companion.best.parse::<Request>().ok().and_then(|best| best.pinned().cloned());
            let works =
                release::releases(companion.name, machine.tables).filter(|version| companion.works.allows(version));
            match best.into_iter().chain(works).find(|version| asked.iter().all(|request| request.allows(version))) {
                Some(version) => {
                    match Wheels::of(companion.name, &version, &machine.platform, machine.tables) {
                        Some(wheels) => misses.extend(wheel_misses(wheels, machine)),
                        // jaxlib's wheels are those listed for jax.
                        None if self.framework == "jax" => {}
                        None => misses.push(Miss::new(Constraint::Platform, companion.name, &machine.platform)),
                    }
                    choice.companions.push((companion.name.to_owned(), version));
                }
                None => misses.push(Miss::new(Constraint::Companions, &companion.best, &first.text)),
            }
        }
        misses
    }

    /// Why no release is allowed at all.
    fn unlisted(&self, tables: &Tables) -> Refusal {
        let outside = self.requests.iter().any(|request| request.is_early)
            || self.leads().all(|request| release::reaches_outside(self.framework, request, tables));
        let known: Vec<_> = release::releases(self.framework, tables).collect();
        let span = known.last().zip(known.first()).map(|(oldest, newest)| format!("{oldest} to {newest}"));
        let miss = Miss {
            constraint: if outside { Constraint::Unknown } else { Constraint::NoRelease },
            needed: span,
            found: None,
        };
        Refusal { version: None, misses: vec![miss] }
    }
}

/// On a Jetson that runs no desktop build at all, nothing else is worth changing.
fn nearest(refusals: Vec<Refusal>, machine: &Machine) -> Refusal {
    let driver_cuda = machine.driver.cuda.as_deref().unwrap_or("0");
    let jetson = machine.gpus.iter().find_map(|gpu| cuda::jetson_against(gpu, driver_cuda, &machine.driver));
    let nearest = refusals.into_iter().min_by_key(|it| distance(&it.misses)).filter(|_| jetson.is_none());
    nearest.unwrap_or(Refusal { version: None, misses: vec![Miss::jetson(jetson.unwrap_or_default())] })
}

/// Among drivers to upgrade to, the oldest is the smallest change.
fn distance(misses: &[Miss]) -> (u32, Option<Version>) {
    let driver = misses.iter().find(|miss| miss.constraint == Constraint::Driver);
    (misses.iter().map(Miss::cost).sum(), driver.and_then(|miss| version::release(miss.needed.as_ref()?)))
}

fn wheel_misses(wheels: Wheels, machine: &Machine) -> Vec<Miss> {
    let python = machine.python.as_ref().filter(|python| !wheels.serve(python));
    let system = wheels.system.zip(machine.system.as_ref()).filter(|(needed, found)| version::is_older(found, needed));
    let library = if machine.platform.starts_with("macos") { Constraint::Macos } else { Constraint::Glibc };
    let python = python.map(|found| Miss::new(Constraint::Python, wheels.pythons(), found));
    python.into_iter().chain(system.map(|(needed, found)| Miss::new(library, needed, found))).collect()
}

fn hardware_misses(choice: &mut Choice, machine: &Machine) -> Vec<Miss> {
    let (build, driver) = (choice.build, &machine.driver);
    let mut misses = Vec::new();
    if machine.lacks_avx && needs_avx(build.0.text("framework")) {
        misses.push(Miss { constraint: Constraint::Avx, needed: None, found: None });
    }
    let cuda = build.runtime().filter(|_| build.kind() == "cuda");
    if let Some(jetson) = machine.gpus.iter().find_map(|gpu| cuda::jetson_against(gpu, cuda?, driver)) {
        return vec![Miss::jetson(jetson)];
    }
    if let Some(cuda) = cuda.filter(|cuda| driver.is_too_old_for(cuda)) {
        let needed = driver.needed_for(cuda).map(str::to_owned);
        misses.push(Miss { constraint: Constraint::Driver, needed, found: driver.version.clone() });
    }
    for gpu in &machine.gpus {
        let runs = match cuda {
            Some(cuda) => runs_cuda(choice, cuda, gpu, machine),
            None => build.kind() != "rocm" || runs_rocm(choice, gpu),
        };
        if !runs {
            let target =
                gpu.compute_capability.as_ref().map(|it| format!("compute capability {it}")).or(gpu.gfx.clone());
            let found = format!("{} ({})", gpu.name, target.unwrap_or_default());
            misses.push(Miss {
                constraint: Constraint::Gpu,
                needed: build.0.get("architectures").map(Into::into),
                found: Some(found),
            });
        }
    }
    misses
}

pub fn needs_avx(framework: &str) -> bool {
    matches!(framework, "tensorflow" | "jax")
}

fn runs_cuda(choice: &mut Choice, cuda: &str, gpu: &Gpu, machine: &Machine) -> bool {
    let Some(capability) = &gpu.compute_capability else { return true };
    match cuda::fit(&choice.build.0.list("architectures"), capability) {
        Some(Fit::Native) => true,
        // The libraries of CUDA 10 give wrong results on newer GPUs.
        Some(Fit::Ptx) => {
            choice.through_ptx = machine.gpus.iter().position(|it| it == gpu);
            version::major(cuda) > Some(10) && !machine.driver.predates(cuda)
        }
        Some(Fit::TooOld | Fit::TooNew) => false,
        None => cuda::compiles_for(cuda, capability, machine.tables),
    }
}

fn runs_rocm(choice: &mut Choice, gpu: &Gpu) -> bool {
    let row = choice.build.0;
    let Some(gfx) = gpu.gfx.as_ref().filter(|gfx| row.get("architectures").is_some() && !row.has("architectures", gfx))
    else {
        return true;
    };
    // The chips of one generation run its flagship's code.
    let twins = [("gfx103", "10.3.0"), ("gfx110", "11.0.0")];
    let twin = twins.iter().find(|(family, _)| gfx.starts_with(family)).map(|(_, flagship)| *flagship);
    choice.gfx_override = choice.gfx_override.or(twin);
    twin.is_some()
}
