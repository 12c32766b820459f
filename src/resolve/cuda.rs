//! Which drivers run a CUDA release, and which GPUs run a build's code.

use crate::model::Facts;
use crate::model::facts::{Gpu, Os, Vendor};
use crate::python::version::{is_older, major, minor};
use crate::system::table::{Row, Tables};

/// From this release on, a driver runs every CUDA of its major version.
const MINOR_COMPATIBILITY: u64 = 11;

#[derive(Clone, Debug)]
pub struct Driver<'a> {
    pub version: Option<String>,
    /// The newest CUDA that it supports in full.
    pub cuda: Option<String>,
    pub is_windows: bool,
    tables: &'a Tables,
}

impl<'a> Driver<'a> {
    /// The one that programs get, which is the forward-compatibility library where that is in use and works.
    pub fn of(facts: &Facts, tables: &'a Tables) -> Self {
        let is_windows = facts.system.os.value() == Some(&Os::Windows);
        match facts.cuda.forward_compatibility.value().filter(|it| it.active && all_data_centre(facts)) {
            Some(forward) => Self { version: Some(forward.driver.clone()), cuda: None, is_windows, tables },
            None => Self {
                version: facts.cuda.driver.value().cloned(),
                cuda: facts.cuda.driver_cuda.value().cloned(),
                is_windows,
                tables,
            },
        }
    }

    pub fn needed_for(&self, cuda: &str) -> Option<&'a str> {
        let same_major = || self.tables.rows("cuda").filter(|row| major(row.text("cuda")) == major(cuda)).last();
        Some(toolkit(cuda, self.tables).or_else(same_major)?.text(if self.is_windows { "windows" } else { "linux" }))
    }

    /// Only what is known counts against it.
    pub fn is_too_old_for(&self, cuda: &str) -> bool {
        match (&self.cuda, self.version.as_ref().zip(self.needed_for(cuda))) {
            (Some(newest), _) if !is_older(newest, &minor(cuda)) => false,
            (Some(newest), _) if major(newest) < major(cuda) || major(cuda) < Some(MINOR_COMPATIBILITY) => true,
            (_, Some((version, needed))) => is_older(version, needed),
            _ => false,
        }
    }

    /// A driver that is older within the major version runs machine code, but cannot compile the release's PTX.
    pub fn predates(&self, cuda: &str) -> bool {
        self.cuda.as_ref().is_some_and(|newest| is_older(newest, &minor(cuda)))
    }
}

/// The row of `cuda.tsv` for this release.
pub fn toolkit<'a>(cuda: &str, tables: &'a Tables) -> Option<Row<'a>> {
    tables.find("cuda", &minor(cuda)).next()
}

/// False only for a GPU that this CUDA is known to have dropped.
pub fn compiles_for(cuda: &str, capability: &str, tables: &Tables) -> bool {
    let row = toolkit(cuda, tables).or_else(|| toolkit(&format!("{cuda}.0"), tables));
    row.is_none_or(|row| !is_older(capability, row.text("oldest_gpu")))
}

/// Whether the libraries of one CUDA or cuDNN have the names that a build for another loads.
pub fn serves(found: &str, built: &str) -> bool {
    // Each minor release of CUDA 10 had names of its own.
    if built.starts_with("10.") { minor(found) == minor(built) } else { major(found) == major(built) }
}

/// The first CUDA that compiles for this compute capability.
pub fn first_for<'a>(capability: &str, tables: &'a Tables) -> Option<&'a str> {
    tables.rows("cuda").find(|row| !is_older(row.text("newest_gpu"), capability)).map(|row| row.text("cuda"))
}

/// The GPUs of this maker that programs would be shown.
pub fn visible(facts: &Facts, vendor: Vendor) -> impl Iterator<Item = &Gpu> {
    facts.gpus.devices.value().into_iter().flatten().filter(move |gpu| gpu.vendor == vendor && gpu.is_cuda_device())
}

/// Forward compatibility is for data-centre cards. Those of workstations are left in doubt, and so pass.
pub fn is_consumer(gpu: &Gpu) -> bool {
    ["geforce", "titan"].iter().any(|brand| gpu.name.to_lowercase().contains(brand))
}

pub fn all_data_centre(facts: &Facts) -> bool {
    let mut gpus = visible(facts, Vendor::Nvidia).peekable();
    facts.system.os.value() != Some(&Os::Windows) && gpus.peek().is_some() && !gpus.any(is_consumer)
}

fn shared_memory_row<'a>(gpu: &Gpu, tables: &'a Tables) -> Option<Row<'a>> {
    tables.find("shared-memory-gpus", gpu.compute_capability.as_ref()?).next()
}

pub fn shares_memory(gpu: &Gpu, tables: &Tables) -> bool {
    shared_memory_row(gpu, tables).is_some()
}

/// The kind of Jetson that this is, if it cannot run a build for desktop and server GPUs with this CUDA. Its driver is
/// part of JetPack, so one that is too old, or that does not answer, is of a JetPack without such support.
pub fn jetson_against<'a>(gpu: &Gpu, cuda: &str, driver: &Driver<'a>) -> Option<&'a str> {
    let row = shared_memory_row(gpu, driver.tables)?;
    let is_new = |first| !is_older(cuda, first) && driver.cuda.is_some() && !driver.is_too_old_for(cuda);
    let runs = row.get("desktop_from").is_some_and(|first| first == "0" || is_new(first));
    (!runs).then(|| row.text("machine"))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Native,
    /// The driver must compile the build's PTX first.
    Ptx,
    TooOld,
    TooNew,
}

/// `8.6` as 86.
pub fn code(capability: &str) -> Option<u32> {
    capability.replace('.', "").parse().ok()
}

/// How a GPU fares with code such as `sm_86`, `sm_90a` and `compute_90`. None if either is not understood.
pub fn fit(architectures: &[String], capability: &str) -> Option<Fit> {
    let gpu = code(capability)?;
    let fit = |name: &String| {
        let (kind, target) = name.split_once('_')?;
        let built: u32 = target.trim_end_matches(['a', 'f']).parse().ok()?;
        let in_family = built / 10 == gpu / 10 && built <= gpu;
        let runs = match (kind, target.chars().last()) {
            (_, Some('a')) => built == gpu,
            ("compute", Some('0'..='9')) => built <= gpu,
            _ => in_family,
        };
        Some(match kind {
            "sm" if runs => Fit::Native,
            _ if runs => Fit::Ptx,
            _ if gpu < built => Fit::TooOld,
            _ => Fit::TooNew,
        })
    };
    architectures.iter().filter_map(fit).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_driver_runs_its_whole_major_version_from_cuda_11() {
        let tables = &Tables::built_in();
        for (version, newest, cuda, too_old) in [
            ("525.60.13", "12.0", "12.1", false),
            ("525.60.13", "12.0", "12.9", false),
            ("575.57.08", "12.9", "13.0", true),
            ("470.82.01", "11.4", "11.8", false),
            ("450.51.06", "11.0", "11.8", true),
            ("418.87", "10.1", "10.2", true),
            ("580.65", "13.0", "10.2", false),
            ("580.65", "13.0", "13.9", false),
            ("580.65", "13.0", "14.0", true),
        ] {
            let driver = Driver { version: Some(version.into()), cuda: Some(newest.into()), is_windows: false, tables };
            assert_eq!(driver.is_too_old_for(cuda), too_old, "{version} and CUDA {cuda}");
        }
        assert!(!Driver::of(&Facts::default(), tables).is_too_old_for("13.0"));
    }

    #[test]
    fn machine_code_runs_upwards_within_its_family_and_ptx_beyond() {
        for (built, gpu, expected) in [
            ("sm_75 sm_86", "8.9", Fit::Native),
            ("sm_75 sm_86", "8.0", Fit::TooOld),
            ("sm_75 sm_120", "6.1", Fit::TooOld),
            ("sm_50 sm_90", "12.0", Fit::TooNew),
            ("sm_80 compute_80", "12.0", Fit::Ptx),
            ("sm_100a compute_100a", "10.3", Fit::TooNew),
            ("sm_100f", "10.3", Fit::Native),
        ] {
            let built: Vec<_> = built.split(' ').map(str::to_owned).collect();
            assert_eq!(fit(&built, gpu), Some(expected), "{built:?} on {gpu}");
        }
        assert_eq!(fit(&[], "8.6"), None);
    }
}
