//! Compares the installed frameworks with the driver, the GPUs and the CPU.

use super::choose::needs_avx;
use super::cuda::{self, Driver, Fit};
use super::machine::{self, Machine};
use super::release::Build;
use super::{cudnn, install};
use crate::model::facts::{Installation, Package, Source, Vendor};
use crate::model::kinds::Seen;
use crate::model::kinds::versions::{
    CudnnTooNew, CudnnTooOld, DriverTooOld, ForwardUnsupported, GpuArchitecture, GpuLibrariesMissing, GpuUnused, NoAvx,
};
use crate::model::words::ArchitectureProblem;
use crate::model::{Evidence, Facts, Observation};
use crate::python::frameworks;
use crate::python::version;
use crate::system::table::Tables;

pub fn observe(facts: &Facts, tables: &Tables) -> Vec<Observation> {
    let mut seen = Vec::from_iter(forward_unsupported(facts));
    for framework in frameworks::all() {
        let Some((name, package)) = install::installed(framework, facts) else { continue };
        let subject = Subject { framework, name, package, facts, tables, planned: false };
        seen.extend(subject.without_avx());
        seen.extend(subject.unused_gpu());
        seen.extend(subject.against_gpus());
        if subject.meets_nvidia() {
            let new_cudnn = || subject.new_cudnn(Some(cudnn::loaded(framework, package, facts)?));
            seen.extend(subject.missing_libraries().or_else(|| subject.old_cudnn()).or_else(new_cudnn));
        }
    }
    seen
}

fn forward_unsupported(facts: &Facts) -> Option<Observation> {
    let forward = facts.cuda.forward_compatibility.value().filter(|it| it.active)?;
    let gpu = cuda::visible(facts, Vendor::Nvidia).find(|gpu| cuda::is_consumer(gpu))?;
    let evidence = Evidence::new("loader", format!("libcuda.so.1 is {}'s, from {}", forward.driver, forward.folder));
    let seen = ForwardUnsupported { gpu: gpu.name.clone(), folder: forward.folder.clone() };
    Some(Observation::new(seen).with_evidence(evidence))
}

/// A build that is installed, or that a requirements file would install.
pub struct Subject<'a> {
    pub framework: &'a str,
    pub name: &'a str,
    pub package: &'a Package,
    pub facts: &'a Facts,
    pub tables: &'a Tables,
    pub planned: bool,
}

impl Subject<'_> {
    pub fn against_gpus(&self) -> Vec<Observation> {
        if !self.meets_nvidia() {
            return Vec::new();
        }
        let architecture = self.architecture();
        // A Jetson's driver comes with its system, and is not updated alone.
        let is_jetson = architecture
            .iter()
            .any(|it| matches!(&it.seen, Seen::GpuArchitecture(it) if it.problem == ArchitectureProblem::Jetson));
        self.old_driver().filter(|_| !is_jetson).into_iter().chain(architecture).collect()
    }

    fn meets_nvidia(&self) -> bool {
        self.package.build.as_deref() == Some("cuda") && cuda::visible(self.facts, Vendor::Nvidia).next().is_some()
    }

    fn observation(
        &self,
        seen: impl Into<Seen>,
        about_package: &str,
        (source, about_machine): (&str, String),
    ) -> Observation {
        Observation::new(seen)
            .with_evidence(Evidence::new(self.name, format!("{}, {about_package}", self.package.version)))
            .with_evidence(Evidence::new(source, about_machine))
    }

    fn old_driver(&self) -> Option<Observation> {
        let driver = Driver::of(self.facts, self.tables);
        let cuda = self.package.cuda.as_ref().filter(|cuda| driver.is_too_old_for(cuda))?;
        let seen = DriverTooOld {
            package: self.name.to_owned(),
            version: self.package.version.clone(),
            cuda: cuda.clone(),
            needed: driver.needed_for(cuda).map(str::to_owned),
            data_centre: cuda::all_data_centre(self.facts),
            planned: self.planned,
        };
        let parts: Vec<_> = driver.version.into_iter().chain(driver.cuda.map(|it| format!("for CUDA {it}"))).collect();
        Some(self.observation(seen, &format!("built for CUDA {cuda}"), ("driver", parts.join(", "))))
    }

    /// The GPU that fares worst speaks for all.
    fn architecture(&self) -> Option<Observation> {
        let built = &self.package.architectures;
        let fits: Vec<_> = cuda::visible(self.facts, Vendor::Nvidia)
            .filter_map(|gpu| {
                let capability = gpu.compute_capability.as_ref()?;
                Some((cuda::fit(built, capability)?, gpu, capability))
            })
            .collect();
        let (fit, gpu, capability) = *fits.iter().max_by_key(|(fit, ..)| *fit)?;
        let is_for_it = cuda::code(capability).is_some_and(|code| built.contains(&format!("sm_{code}")));
        let jetson = self
            .package
            .cuda
            .as_ref()
            .and_then(|it| cuda::jetson_against(gpu, it, &Driver::of(self.facts, self.tables)));
        let problem = match fit {
            _ if jetson.is_some() && !is_for_it => ArchitectureProblem::Jetson,
            Fit::Native => return None,
            // JAX compiles nearly everything as it runs, in any case.
            Fit::Ptx if self.framework == "jax" => return None,
            Fit::Ptx => ArchitectureProblem::Ptx,
            Fit::TooOld => ArchitectureProblem::TooOld,
            Fit::TooNew => ArchitectureProblem::TooNew,
        };
        let seen = GpuArchitecture {
            package: self.name.to_owned(),
            version: self.package.version.clone(),
            cuda: self.package.cuda.clone(),
            architectures: built.clone(),
            gpu: gpu.name.clone(),
            capability: capability.clone(),
            problem,
            others_fit: fits.iter().any(|(fit, ..)| *fit <= Fit::Ptx),
            planned: self.planned,
        };
        let about_gpu = format!("{}, compute capability {capability}", gpu.name);
        Some(self.observation(seen, &format!("built for {}", built.join(" ")), ("GPU", about_gpu)))
    }

    pub fn unused_gpu(&self) -> Option<Observation> {
        let build = self.package.build.as_deref().filter(|build| matches!(*build, "cpu" | "cuda" | "rocm"))?;
        let first = |vendor| cuda::visible(self.facts, vendor).next();
        let (gpu, vendor) = match (build, first(Vendor::Nvidia), first(Vendor::Amd)) {
            ("cuda", Some(_), _) | ("rocm", _, Some(_)) | (_, None, None) => return None,
            (_, Some(gpu), _) => (gpu, Vendor::Nvidia),
            (_, None, Some(gpu)) => (gpu, Vendor::Amd),
        };
        let seen = GpuUnused {
            package: self.name.to_owned(),
            framework: self.framework.to_owned(),
            version: self.package.version.clone(),
            build: build.to_owned(),
            gpu: gpu.name.clone(),
            vendor,
        };
        let target = match build {
            "cuda" => "built for CUDA",
            "rocm" => "built for ROCm",
            _ => "built for the CPU only",
        };
        Some(self.observation(seen, target, ("GPU", gpu.name.clone())))
    }

    fn without_avx(&self) -> Option<Observation> {
        let predates_avx = self.framework == "tensorflow" && version::is_older(&self.package.version, "1.6");
        let seen = NoAvx { package: self.name.to_owned(), version: self.package.version.clone() };
        let cpu = format!("{}, without AVX", self.facts.system.cpu.as_str().unwrap_or("x86-64"));
        (needs_avx(self.framework) && machine::lacks_avx(self.facts) && !predates_avx)
            .then(|| self.observation(seen, "whose wheels use AVX", ("CPU", cpu)))
    }

    fn missing_libraries(&self) -> Option<Observation> {
        let missing = self.package.gpu_libraries.iter().filter(|library| library.path.is_none());
        let libraries: Vec<_> = missing.map(|library| library.name.clone()).collect();
        let (mut others, mut unused_folders) = (Vec::new(), Vec::new());
        for (title, copies, built) in [
            ("CUDA", &self.facts.cuda.toolkits, &self.package.cuda),
            ("cuDNN", &self.facts.cuda.cudnns, &self.package.cudnn),
        ] {
            let is_lacking = libraries.iter().any(|name| name.contains("cudnn") == (title == "cuDNN"));
            for copy in copies.value().into_iter().flatten().filter(|_| is_lacking) {
                match built.as_ref().map(|built| cuda::serves(&copy.version, built)) {
                    Some(true) => unused_folders.extend(copy.libraries.clone().filter(|_| !copy.on_loader_path)),
                    Some(false) => others.push(format!("{title} {}", copy.version)),
                    None => {}
                }
            }
        }
        others.dedup();
        unused_folders.dedup();
        let not_found = (!libraries.is_empty()).then(|| libraries.join(", "))?;
        let built = self.package.cuda.as_ref().map_or("built for CUDA".to_owned(), |it| format!("built for CUDA {it}"));
        let seen = GpuLibrariesMissing {
            package: self.name.to_owned(),
            framework: self.framework.to_owned(),
            version: self.package.version.clone(),
            cuda: self.package.cuda.clone(),
            cudnn: self.package.cudnn.clone(),
            libraries,
            others,
            unused_folders,
        };
        Some(self.observation(seen, &built, ("not found", not_found)))
    }

    fn old_cudnn(&self) -> Option<Observation> {
        let (release, platform) =
            (version::release(&self.package.version)?, Machine::of(self.facts, self.tables).platform);
        // Another CUDA than the table's shows that this is not PyPI's build.
        let build = Build::of(self.framework, &release, &platform, self.tables)
            .find(|it| it.runtime() == self.package.cuda.as_deref())?;
        let needed = build.0.get("cudnn").filter(|_| self.framework == "tensorflow")?;
        let copy = cudnn::loaded(self.framework, self.package, self.facts)?;
        let seen = CudnnTooOld {
            version: self.package.version.clone(),
            found: copy.version.clone(),
            needed: needed.to_owned(),
        };
        (copy.version.contains('.') && version::is_older(&copy.version, needed))
            .then(|| self.observation(seen, &format!("built with cuDNN {needed}"), ("cuDNN", described(copy))))
    }

    /// Without a copy, the newest that an install would bring.
    pub fn new_cudnn(&self, copy: Option<&Installation>) -> Option<Observation> {
        let gpus = || cuda::visible(self.facts, Vendor::Nvidia);
        let is_too_new = |limit: &&str| copy.is_none_or(|copy| !version::is_older(&copy.version, limit));
        let limit = |gpu| cudnn::first_without(gpu, self.tables).filter(is_too_new);
        let (gpu, first) = gpus().find_map(|gpu| Some((gpu, limit(gpu)?)))?;
        let capability = gpu.compute_capability.clone()?;
        // No other cuDNN helps a build that has no code for the GPU.
        let is_cuda_too_new =
            self.package.cuda.as_ref().is_some_and(|it| !cuda::compiles_for(it, &capability, self.tables));
        if is_cuda_too_new || cuda::fit(&self.package.architectures, &capability) > Some(Fit::Ptx) {
            return None;
        }
        let about_gpu = format!("{}, compute capability {capability}", gpu.name);
        let seen = CudnnTooNew {
            package: self.name.to_owned(),
            found: copy.map(|copy| copy.version.clone()),
            source: copy.map_or(Source::Wheel, |copy| copy.source),
            limit: first.to_owned(),
            gpu: gpu.name.clone(),
            capability,
            others_fit: gpus().any(|gpu| limit(gpu).is_none()),
        };
        let mut observation = self.observation(seen, "which uses cuDNN", ("GPU", about_gpu));
        observation.evidence.extend(copy.map(|copy| Evidence::new("cuDNN", described(copy))));
        Some(observation)
    }
}

fn described(copy: &Installation) -> String {
    format!("{}, {}", copy.version, copy.libraries.as_ref().unwrap_or(&copy.home))
}
