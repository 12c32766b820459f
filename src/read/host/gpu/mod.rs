//! The GPUs: NVIDIA's through NVML, and the others from what the system lists.

#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(not(windows), path = "sysfs.rs")]
mod bus;
pub mod nvml;
mod tegra;
mod visible;

use std::path::Path;

use super::loader::Loader;
use super::{numbers, shown};
use crate::model::facts::{Cuda, Gpu, Gpus, System, Vendor};
use crate::model::kinds::host::{NvmlFailed, VisibleDevices};
use crate::model::words::SelectionProblem;
use crate::model::{Evidence, Fact, Facts, Observation};
use crate::system::{Caller, search, small_text};
use nvml::{Answer, Driver, Problem, Trouble};
use visible::Selector;

const VARIABLE: &str = "CUDA_VISIBLE_DEVICES";

#[derive(Default)]
pub struct Found {
    pub gpus: Gpus,
    /// Only the driver's facts.
    pub cuda: Cuda,
    pub observations: Vec<Observation>,
}

pub(super) fn probe(answer: Answer, system: &System, loader: &Loader) -> Found {
    let (nvidia, mut others): (Vec<_>, _) = bus::cards().into_iter().partition(|card| card.vendor == Vendor::Nvidia);
    others.extend(apple_gpu(system));
    let mut found = Found::default();
    found.gpus.rocm = rocm(loader.caller);
    let jetson =
        || tegra::gpu().filter(|_| has_device_file()).map(|gpu| Driver { devices: vec![gpu], ..Driver::default() });
    match answer.or_else(|trouble| jetson().filter(|_| trouble.problem == Problem::NoLibrary).ok_or(trouble)) {
        Ok(driver) => {
            if driver.devices.is_empty() && driver.failed.is_empty() && !nvidia.is_empty() {
                let message = "NVML: No devices were found".to_owned();
                found.note(&Trouble { problem: Problem::NoDevice, message }, None, &nvidia, loader);
            }
            for (index, trouble) in &driver.failed {
                found.note(trouble, Some(*index), &nvidia, loader);
            }
            let told =
                |it: Option<String>| it.map_or(Fact::unknown("NVML does not tell"), |it| Fact::known(it, "NVML"));
            (found.cuda.driver, found.cuda.driver_cuda) = (told(driver.version.clone()), told(driver.cuda.clone()));
            found.take_devices(driver, others, loader.caller);
        }
        Err(mut trouble) => {
            // Some containers have CUDA without NVML.
            if trouble.problem == Problem::NoLibrary && loader.find("libcuda.so.1").is_some() && has_device_file() {
                trouble.problem = Problem::Other;
            }
            let unknown = || trouble.message.clone();
            let driver = if trouble.problem == Problem::NoLibrary { Fact::Absent } else { Fact::Unknown(unknown()) };
            (found.cuda.driver, found.cuda.driver_cuda) = (driver.clone(), driver);
            let has_no_gpu = matches!(trouble.problem, Problem::NoLibrary | Problem::NoDevice);
            if !has_no_gpu || !nvidia.is_empty() {
                found.note(&trouble, None, &nvidia, loader);
            }
            if has_no_gpu {
                found.take_devices(Driver::default(), others, loader.caller);
            } else {
                (found.gpus.count, found.gpus.devices) = (Fact::Unknown(unknown()), Fact::Unknown(unknown()));
            }
        }
    }
    found.cuda.driver_problem.fill_from(Fact::Absent);
    found
}

/// What a saved report's facts tell of a driver that failed, or of a wrong `CUDA_VISIBLE_DEVICES`.
pub(super) fn recall(facts: &Facts) -> Option<Observation> {
    if let Fact::Known { value: problem, from: message } = &facts.cuda.driver_problem {
        let seen = NvmlFailed {
            problem: Problem::named(problem).unwrap_or(Problem::Other),
            message: message.clone(),
            ..NvmlFailed::default()
        };
        return Some(Observation::new(seen).with_evidence(Evidence::new("driver", message)));
    }
    let value = facts.env.get(VARIABLE)?.as_str()?;
    let mut devices = facts.gpus.devices.value()?.clone();
    devices.retain(|device| device.vendor == Vendor::Nvidia);
    let selector = Selector { value: Some(value), in_bus_order: true, one_instance_only: true, mig_unknown: false };
    let fault = selector.apply(&mut devices).fault.filter(|_| facts.cuda.driver.value().is_some())?;
    Some(wrong_selection(value, fault, &devices, *facts.gpus.count.value()?))
}

fn wrong_selection(
    value: &str,
    (problem, entry): (SelectionProblem, String),
    devices: &[Gpu],
    visible: u64,
) -> Observation {
    let present = devices.iter().filter(|device| !device.mig).count() as u64;
    let seen = VisibleDevices { value: value.to_owned(), problem, entry, present, visible };
    Observation::new(seen).with_evidence(Evidence::new("environment", format!("{VARIABLE}={value}")))
}

impl Found {
    fn note(&mut self, trouble: &Trouble, gpu: Option<u32>, cards: &[Gpu], loader: &Loader) {
        self.cuda.driver_problem.fill_from(Fact::known(trouble.problem.name(), &trouble.message));
        self.observations.push(failure(trouble, gpu, cards, loader));
    }

    fn take_devices(&mut self, driver: Driver, others: Vec<Gpu>, caller: &Caller) {
        let is_nvidia =
            !driver.devices.is_empty() || !driver.failed.is_empty() || !others.iter().any(Gpu::is_cuda_device);
        let from = if driver.version.is_some() { "NVML" } else { "the system" };
        let (mut devices, idle) = match is_nvidia {
            true => (driver.devices, others),
            false => others.into_iter().partition(Gpu::is_cuda_device),
        };
        let variables: &[_] =
            if is_nvidia { &[VARIABLE] } else { &["HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", VARIABLE] };
        let value = variables.iter().find_map(|name| caller.text(name));
        let selector = Selector {
            value: value.as_deref(),
            in_bus_order: !is_nvidia || caller.variable("CUDA_DEVICE_ORDER").is_some_and(|order| order == "PCI_BUS_ID"),
            one_instance_only: driver.version.is_some_and(|version| numbers(&version) < vec![570]),
            mig_unknown: driver.mig_unknown,
        };
        let selection = selector.apply(&mut devices);
        let visible = selection.count.map(|count| count as u64);
        // With a GPU lost, the variable is not what is wrong.
        let fault = selection.fault.filter(|_| is_nvidia && driver.failed.is_empty());
        if let (Some(value), Some(fault), Some(visible)) = (value, fault, visible) {
            self.observations.push(wrong_selection(&value, fault, &devices, visible));
        }
        // One process uses one maker's GPUs.
        devices.extend(idle.into_iter().map(|gpu| Gpu { hidden: gpu.is_cuda_device(), ..gpu }));
        self.gpus.count = match visible {
            Some(count) => Fact::known(count, from),
            None => Fact::unknown(format!("{VARIABLE} names a device that the driver does not let us look up")),
        };
        self.gpus.ambiguous = Fact::known(selection.ambiguous || visible.is_none(), VARIABLE);
        self.gpus.devices = Fact::known(devices, from);
    }
}

fn has_device_file() -> bool {
    ["/dev/nvidiactl", "/dev/nvhost-gpu", "/dev/nvgpu", "/dev/dxg"].iter().any(|file| Path::new(file).exists())
}

fn failure(trouble: &Trouble, gpu: Option<u32>, cards: &[Gpu], loader: &Loader) -> Observation {
    let library = loader.find(if cfg!(windows) { "nvml.dll" } else { "libnvidia-ml.so.1" });
    let seen = NvmlFailed {
        problem: trouble.problem,
        message: trouble.message.clone(),
        gpu,
        cards: cards.iter().map(|card| card.name.clone()).collect(),
        module_version: small_text::read("/sys/module/nvidia/version").map(|version| version.trim().to_owned()),
        library_version: library.as_deref().and_then(driver_release),
        library: library.as_deref().map(shown),
    };
    let source = gpu.map_or("driver".to_owned(), |index| format!("GPU {index}"));
    Observation::new(seen).with_evidence(Evidence::new(source, &trouble.message))
}

/// A driver's library is a link to a file such as `libcuda.so.550.54.15`.
pub(super) fn driver_release(library: &Path) -> Option<String> {
    let file = library.canonicalize().ok()?;
    let (_, release) = search::file_name(&file).split_once(".so.")?;
    (numbers(release) > vec![100]).then(|| release.to_owned())
}

fn apple_gpu(system: &System) -> Option<Gpu> {
    let chip = system.cpu.as_str().filter(|cpu| cfg!(target_os = "macos") && cpu.starts_with("Apple "))?;
    let memory = system.ram.value().copied();
    Some(Gpu { vendor: Vendor::Apple, name: chip.to_owned(), memory, integrated: true, ..Gpu::default() })
}

fn rocm(caller: &Caller) -> Fact<String> {
    let file = caller.path_in("ROCM_PATH").unwrap_or("/opt/rocm".into()).join(".info/version");
    let version = small_text::read(&file).and_then(|text| text.trim().split('-').next().map(str::to_owned));
    Fact::known_or_absent(version, shown(&file))
}
