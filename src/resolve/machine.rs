//! What a machine asks of a wheel.

use super::cuda::{self, Driver};
use crate::model::Facts;
use crate::model::facts::{Gpu, Os, Package, Vendor};
use crate::python::version;
use crate::system::table::Tables;

/// What is not known rules nothing out.
#[derive(Clone, Debug)]
pub struct Machine<'a> {
    /// Such as `linux-x86_64`, as the tables name it.
    pub platform: String,
    /// Such as `3.12`, or `3.14t` without the GIL.
    pub python: Option<String>,
    /// The version of glibc or of macOS.
    pub system: Option<String>,
    pub lacks_avx: bool,
    pub driver: Driver<'a>,
    /// `cuda`, `rocm`, `mps` or `cpu`: the kind of build that suits it. None if its GPUs are not known.
    pub wants: Option<&'static str>,
    /// The GPUs that the build must run on.
    pub gpus: Vec<Gpu>,
    /// What it is judged by.
    pub tables: &'a Tables,
}

impl<'a> Machine<'a> {
    pub fn of(facts: &Facts, tables: &'a Tables) -> Self {
        let os = facts.system.os.value().copied().unwrap_or(Os::Linux);
        let arch = facts.python.arch.as_str().or(facts.system.arch.as_str()).unwrap_or("x86_64");
        let (name, system) = match os {
            Os::Linux if facts.system.glibc.is_absent() => ("musl", None),
            Os::Linux => ("linux", facts.system.glibc.value()),
            Os::Windows => ("windows", None),
            Os::Macos => ("macos", facts.system.os_release.value()),
        };
        let platform = format!("{name}-{arch}");
        let gpus = gpus(facts, tables);
        let wants = match gpus.first().map(|gpu| gpu.vendor) {
            _ if platform == "macos-aarch64" => Some("mps"),
            Some(Vendor::Nvidia) => Some("cuda"),
            Some(Vendor::Amd) if os != Os::Macos => Some("rocm"),
            _ if os == Os::Macos || facts.gpus.devices.value().is_some() || facts.gpus.devices.is_absent() => {
                Some("cpu")
            }
            _ => None,
        };
        Self {
            platform,
            python: python(facts),
            system: system.cloned(),
            lacks_avx: lacks_avx(facts),
            driver: Driver::of(facts, tables),
            wants,
            gpus,
            tables,
        }
    }

    /// Where a build for a GPU is installed and none is here, as on a login node, the environment is for other machines.
    /// Their driver is known only to run that build.
    pub fn keeping(mut self, installed: Option<&Package>) -> Self {
        match installed.filter(|_| self.wants == Some("cpu")).map(|it| (it.build.as_deref(), it)) {
            Some((Some("cuda"), it)) => {
                self.wants = Some("cuda");
                self.driver.cuda = self.driver.cuda.take().or(it.cuda.clone());
            }
            Some((Some("rocm"), _)) => self.wants = Some("rocm"),
            _ => {}
        }
        self
    }

    pub fn for_cpu(&self) -> Self {
        Self { wants: Some("cpu"), gpus: Vec::new(), ..self.clone() }
    }

    /// For a CUDA build that is asked for by name, as on a login node. GPUs that did not answer stay unknown.
    pub fn for_cuda(&self) -> Self {
        let gpus = self.gpus.iter().filter(|gpu| gpu.vendor == Vendor::Nvidia).cloned().collect();
        Self { wants: self.wants.and(Some("cuda")), gpus, ..self.clone() }
    }
}

pub fn lacks_avx(facts: &Facts) -> bool {
    let features = facts.system.cpu_features.value().filter(|_| facts.system.arch.as_str() == Some("x86_64"));
    features.is_some_and(|features| !features.iter().any(|feature| feature == "avx"))
}

fn python(facts: &Facts) -> Option<String> {
    let minor = version::minor(facts.python.version.as_str()?);
    Some(match (facts.python.implementation.as_str(), facts.python.free_threaded.value()) {
        (Some("pypy"), _) => format!("PyPy {minor}"),
        (_, Some(true)) => format!("{minor}t"),
        _ => minor,
    })
}

/// Hiding every GPU is a passing choice, which an install should outlast.
fn gpus(facts: &Facts, tables: &Tables) -> Vec<Gpu> {
    let all = || facts.gpus.devices.value().into_iter().flatten();
    let has_rocm_build =
        |gfx: &String| super::release::Build::all("torch", tables).any(|it| it.0.has("architectures", gfx));
    let choices: [Vec<&Gpu>; 4] = [
        cuda::visible(facts, Vendor::Nvidia).collect(),
        all().filter(|gpu| gpu.vendor == Vendor::Nvidia).collect(),
        all().filter(|gpu| gpu.vendor == Vendor::Amd && !gpu.integrated).collect(),
        all().filter(|gpu| gpu.gfx.as_ref().is_some_and(has_rocm_build)).collect(),
    ];
    choices.into_iter().find(|gpus| !gpus.is_empty()).unwrap_or_default().into_iter().cloned().collect()
}
