//! The calls to NVML, with the older entry points for drivers that lack the newer.

use std::error::Error;
use std::mem::{self, ManuallyDrop};
use std::path::PathBuf;

use nvml_wrapper::enums::device::UsedGpuMemory;
use nvml_wrapper::error::NvmlError;
use nvml_wrapper::{Device, Nvml};

use super::{Answer, Driver, Problem, Trouble};
use crate::model::facts::{Gpu, GpuProcess};
use crate::system::Caller;

const GPU_NOT_FOUND: u32 = 28;
/// More than any machine has; a bound for a library that answers nonsense.
const MOST_DEVICES: u32 = 256;

pub fn examine(caller: &Caller) -> Answer {
    // Shutting down is one more call that can hang, and the process is about to end.
    let nvml = ManuallyDrop::new(open(caller)?);
    let mut driver = Driver { version: nvml.sys_driver_version().ok(), cuda: cuda_version(&nvml), ..Driver::default() };
    for index in 0..nvml.device_count().map_err(trouble)?.min(MOST_DEVICES) {
        match nvml.device_by_index(index).and_then(|device| Ok((describe(&device, index)?, device))) {
            Ok((gpu, device)) => add_with_instances(gpu, &device, &mut driver),
            // This is how a GPU that fell off the bus shows when its handle is asked for.
            Err(NvmlError::Unknown) => {
                driver.failed.push((index, Trouble { problem: Problem::GpuLost, ..trouble(NvmlError::Unknown) }));
            }
            Err(error) => driver.failed.push((index, trouble(error))),
        }
    }
    Ok(driver)
}

/// The first library that exists decides, unless a later one works.
fn open(caller: &Caller) -> Result<Nvml, Trouble> {
    let mut first = None;
    for library in libraries(caller) {
        match Nvml::builder().lib_path(library.as_os_str()).init().map_err(trouble) {
            Ok(nvml) => return Ok(nvml),
            Err(trouble) if trouble.problem == Problem::NoLibrary => {}
            Err(trouble) => drop(first.get_or_insert(trouble)),
        }
    }
    Err(first.unwrap_or(Trouble { problem: Problem::NoLibrary, message: "NVML is not installed".to_owned() }))
}

fn libraries(caller: &Caller) -> Vec<PathBuf> {
    const ON_LINUX: &str = "libnvidia-ml.so.1";
    if cfg!(windows) {
        // A bare name would also be looked for in the working directory.
        let usual = [("SystemRoot", "System32"), ("ProgramFiles", r"NVIDIA Corporation\NVSMI")];
        let usual = usual.into_iter().filter_map(|(variable, folder)| Some(caller.path_in(variable)?.join(folder)));
        return usual.chain(caller.folders("PATH")).map(|it| it.join("nvml.dll")).filter(|it| it.is_file()).collect();
    }
    let off_the_path =
        ["/usr/lib/wsl/lib", "/run/opengl-driver/lib"].map(|folder| PathBuf::from(folder).join(ON_LINUX));
    [ON_LINUX.into()].into_iter().chain(off_the_path.into_iter().filter(|path| path.is_file())).collect()
}

fn trouble(error: NvmlError) -> Trouble {
    let (problem, message) = match &error {
        NvmlError::LibloadingError(error) => {
            let message = error.source().map_or(error.to_string(), ToString::to_string);
            let is_absent = message.starts_with("libnvidia-ml.so.1: cannot open") || message.contains("not supported");
            (if is_absent { Problem::NoLibrary } else { Problem::Other }, message)
        }
        NvmlError::DriverNotLoaded => (Problem::DriverNotLoaded, "Driver Not Loaded".to_owned()),
        NvmlError::LibRmVersionMismatch => (Problem::Mismatch, "Driver/library version mismatch".to_owned()),
        NvmlError::UnexpectedVariant(GPU_NOT_FOUND) => (Problem::NoDevice, "No devices were found".to_owned()),
        NvmlError::UnexpectedVariant(code) => (Problem::Other, format!("error {code}")),
        NvmlError::NoPermission => (Problem::NoPermission, "Insufficient Permissions".to_owned()),
        NvmlError::OperatingSystem => (Problem::NoPermission, "GPU access blocked by the operating system".to_owned()),
        NvmlError::GpuLost => (Problem::GpuLost, "GPU is lost".to_owned()),
        NvmlError::ResetRequired => (Problem::GpuLost, "GPU requires reset".to_owned()),
        NvmlError::Unknown => (Problem::Other, "Unknown Error".to_owned()),
        other => (Problem::Other, other.to_string()),
    };
    Trouble { problem, message: format!("NVML: {message}") }
}

fn cuda_version(nvml: &Nvml) -> Option<String> {
    let older = || {
        let (call, mut version) = (nvml.lib().nvmlSystemGetCudaDriverVersion.as_ref().ok()?, 0);
        // SAFETY: NVML is initialised, and writes one integer.
        (unsafe { call(&mut version) } == 0).then_some(version)
    };
    let version = nvml.sys_cuda_driver_version().ok().or_else(older).filter(|version| *version > 0)?;
    Some(format!("{}.{}", version / 1000, version % 1000 / 10))
}

fn describe(device: &Device, index: u32) -> Result<Gpu, NvmlError> {
    let memory =
        optional(device.memory_info())?.map(|memory| (memory.total, memory.free)).or_else(|| older_memory(device));
    let capability = optional(device.cuda_compute_capability())?;
    Ok(Gpu {
        name: optional(device.name())?.unwrap_or("NVIDIA GPU".to_owned()),
        index: Some(index),
        uuid: optional(device.uuid())?,
        memory: memory.map(|(total, _)| total),
        memory_free: memory.map(|(_, free)| free),
        compute_capability: capability.map(|it| format!("{}.{}", it.major, it.minor)),
        processes: processes(device),
        ..Gpu::default()
    })
}

/// Many GPUs and drivers lack some figure. Only a dead GPU is an error.
fn optional<T>(result: Result<T, NvmlError>) -> Result<Option<T>, NvmlError> {
    match result {
        Err(error @ (NvmlError::GpuLost | NvmlError::ResetRequired)) => Err(error),
        result => Ok(result.ok()),
    }
}

fn older_memory(device: &Device) -> Option<(u64, u64)> {
    let call = device.nvml().lib().nvmlDeviceGetMemoryInfo.as_ref().ok()?;
    // SAFETY: the handle is live, and the call fills a struct of three integers.
    unsafe {
        let mut memory = mem::zeroed();
        (call(device.handle(), &mut memory) == 0).then_some((memory.total, memory.free))
    }
}

fn processes(device: &Device) -> Vec<GpuProcess> {
    let running = device.running_compute_processes().or_else(|_| device.running_compute_processes_v2());
    let program = |command: String| {
        let path = if cfg!(windows) { command.as_str() } else { command.split(' ').next()? };
        path.rsplit(['/', '\\']).next().filter(|name| !name.is_empty()).map(str::to_owned)
    };
    let described = running.unwrap_or_default().into_iter().map(|process| GpuProcess {
        pid: process.pid,
        name: device.nvml().sys_process_name(process.pid, 256).ok().and_then(program),
        memory: match process.used_gpu_memory {
            UsedGpuMemory::Used(bytes) => Some(bytes),
            UsedGpuMemory::Unavailable => None,
        },
    });
    described.collect()
}

fn add_with_instances(gpu: Gpu, device: &Device, driver: &mut Driver) {
    let mode = device.mig_mode();
    driver.mig_unknown |= mode.as_ref().is_err_and(|error| !matches!(error, NvmlError::NotSupported));
    let is_split = mode.is_ok_and(|mode| mode.current == 1);
    driver.devices.push(Gpu { hidden: is_split, ..gpu.clone() });
    if !is_split {
        return;
    }
    let slots = device.mig_device_count();
    driver.mig_unknown |= slots.is_err();
    for slot in 0..slots.unwrap_or(0).min(MOST_DEVICES) {
        match device.mig_device_by_index(slot).and_then(|it| describe(&it, gpu.index.unwrap_or(0))) {
            Ok(instance) => {
                driver.devices.push(Gpu { mig: true, compute_capability: gpu.compute_capability.clone(), ..instance });
            }
            Err(NvmlError::NotFound) => {}
            Err(_) => driver.mig_unknown = true,
        }
    }
}
