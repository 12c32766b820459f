//! The keys of requirements, and the facts that each speaks of.

use crate::model::facts::Gpu;
use crate::model::{Fact, Facts, size};
use crate::resolve::cuda;
use crate::system::table::Tables;

const GIB: u64 = 1 << 30;

#[derive(Debug)]
pub struct Key {
    pub name: &'static str,
    pub unit: Unit,
    pub example: &'static str,
    pub measure: fn(&Facts, &Tables) -> Measure,
}

#[derive(Debug)]
pub enum Unit {
    Count,
    Size,
    Version,
}

pub enum Measure {
    All(Vec<Sample>),
    /// Only some of these count, and it is not known which.
    SomeOf(Vec<Sample>),
    /// The machine has no such thing, as this clause says.
    Nothing(String),
    Unknown(String),
}

pub struct Sample {
    pub figure: Vec<u64>,
    /// The same in words: `the driver is 535.104.05`.
    pub clause: String,
}

const fn key(name: &'static str, unit: Unit, example: &'static str, measure: fn(&Facts, &Tables) -> Measure) -> Key {
    Key { name, unit, example, measure }
}

pub const KEYS: &[Key] = &[
    key("gpus", Unit::Count, "2", |it, _| count(&it.gpus.count, "CUDA sees", "GPU")),
    key("gpu-memory", Unit::Size, "24GiB", |it, tables| each_gpu(it, |gpu| gpu_memory(gpu, it, tables))),
    key("compute-capability", Unit::Version, "8.0", |it, _| each_gpu(it, capability)),
    key("driver", Unit::Version, "535", |it, _| version(&it.cuda.driver, "the driver is", "NVIDIA driver")),
    key("driver-cuda", Unit::Version, "12.4", |it, _| {
        version(&it.cuda.driver_cuda, "the driver supports CUDA", "NVIDIA driver")
    }),
    key("toolkit-cuda", Unit::Version, "12.4", |it, _| {
        version(&it.cuda.toolkit, "the toolkit is CUDA", "CUDA toolkit")
    }),
    key("framework-cuda", Unit::Version, "12.4", |it, _| framework_cuda(it)),
    key("cudnn", Unit::Version, "9.1", |it, _| version(&it.cuda.cudnn, "cuDNN is", "cuDNN")),
    key("python", Unit::Version, "3.10", |it, _| version(&it.python.version, "Python is", "Python")),
    key("cpus", Unit::Count, "8", |it, _| count(&it.system.cpus, "a job may use", "CPU")),
    key("ram", Unit::Size, "32GiB", |it, _| bytes(&it.system.ram, "RAM")),
    key("shm", Unit::Size, "8GiB", |it, _| bytes(&it.system.shm, "/dev/shm")),
    key("disk", Unit::Size, "100GiB", |it, _| bytes(&it.system.disk, "free disk")),
];

pub fn why_not<T>(fact: &Fact<T>) -> String {
    match fact {
        Fact::Unknown(why) => why.clone(),
        _ => "it was not examined".to_owned(),
    }
}

fn of_fact<T>(fact: &Fact<T>, noun: &str, measure: impl FnOnce(&T) -> Measure) -> Measure {
    match fact {
        Fact::Known { value, .. } => measure(value),
        Fact::Absent => Measure::Nothing(format!("there is no {noun}")),
        _ => Measure::Unknown(why_not(fact)),
    }
}

fn count(fact: &Fact<u64>, lead: &str, noun: &str) -> Measure {
    of_fact(fact, noun, |&count| {
        let clause = format!("{lead} {count} {noun}{}", if count == 1 { "" } else { "s" });
        Measure::All(vec![Sample { figure: vec![count], clause }])
    })
}

fn bytes(fact: &Fact<u64>, noun: &str) -> Measure {
    of_fact(fact, noun, |&bytes| {
        Measure::All(vec![Sample { figure: vec![bytes], clause: format!("there is {} of {noun}", size::show(bytes)) }])
    })
}

fn version(fact: &Fact<String>, lead: &str, noun: &str) -> Measure {
    of_fact(fact, noun, |version| Measure::All(vec![version_sample(lead, version)]))
}

fn version_sample(lead: &str, version: &str) -> Sample {
    Sample { figure: crate::model::facts::version_numbers(version), clause: format!("{lead} {version}") }
}

fn each_gpu(facts: &Facts, sample: impl Fn(&Gpu) -> Option<Sample>) -> Measure {
    of_fact(&facts.gpus.devices, "GPU", |devices| {
        let samples = devices.iter().filter(|gpu| gpu.is_cuda_device()).map(|gpu| sample(gpu).ok_or(gpu));
        match samples.collect::<Result<Vec<_>, _>>() {
            Err(gpu) => Measure::Unknown(format!("{} does not report it", gpu.name)),
            Ok(samples) if samples.is_empty() => Measure::Nothing("CUDA sees no GPU".to_owned()),
            Ok(_) if facts.gpus.count.value().is_none() => Measure::Unknown(why_not(&facts.gpus.count)),
            Ok(samples) if facts.gpus.ambiguous.value() == Some(&true) => Measure::SomeOf(samples),
            Ok(samples) => Measure::All(samples),
        }
    })
}

/// A card that is sold as 24 GB reports 24564 MiB.
fn gpu_memory(gpu: &Gpu, facts: &Facts, tables: &Tables) -> Option<Sample> {
    let (bytes, verb) = match gpu.memory.filter(|&bytes| bytes > 0) {
        None if cuda::shares_memory(gpu, tables) => (*facts.system.ram.value()?, "shares the machine's"),
        own => (own?, "has"),
    };
    let rounded = bytes.saturating_add(GIB / 2) / GIB * GIB;
    Some(Sample { figure: vec![rounded], clause: format!("{} {verb} {}", gpu.name, size::show(rounded)) })
}

fn capability(gpu: &Gpu) -> Option<Sample> {
    Some(version_sample(&format!("{} has compute capability", gpu.name), gpu.compute_capability.as_ref()?))
}

/// A CPU build of JAX or TensorFlow often comes along as a dependency. One of torch is taken as meant.
fn framework_cuda(facts: &Facts) -> Measure {
    let built = facts.packages.iter().filter_map(|(name, package)| Some((name, package.value()?.cuda.as_ref()?)));
    let samples: Vec<_> =
        built.map(|(name, cuda)| version_sample(&format!("{name} is built for CUDA"), cuda)).collect();
    match facts.package("torch").filter(|torch| torch.cuda.is_none()) {
        Some(torch) if torch.build.is_none() => Measure::Unknown("torch's files do not tell".to_owned()),
        Some(torch) => Measure::Nothing(format!("torch {} is built without CUDA", torch.version)),
        None if !samples.is_empty() => Measure::All(samples),
        None if facts.lists_all_packages() || facts.python.executable.is_absent() => {
            Measure::Nothing("no framework that is built for CUDA is installed".to_owned())
        }
        None => Measure::Unknown(why_not(&facts.python.site_packages)),
    }
}
