//! The operating system, processor, memory and disk.

pub mod cgroup;
#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(not(any(target_os = "macos", windows)), path = "linux.rs")]
mod native;
#[cfg(not(target_os = "linux"))]
mod portable;
#[cfg(unix)]
mod unix;

use crate::model::Fact;
use crate::model::facts::{Os, Shell, System};
use crate::system::Caller;

pub use native::space;

/// The size of a file system, and how much of it this user may still fill.
pub struct Space {
    pub total: u64,
    pub free: u64,
}

pub fn probe(caller: &Caller) -> System {
    let disk = match space(&caller.path(".")) {
        Ok(space) => Fact::known(space.free, "the working directory"),
        Err(error) => Fact::unknown(format!("the working directory cannot be measured: {error}")),
    };
    let mut system = native::probe(caller);
    system.fill_from(System {
        os: Fact::known(Os::HERE, "this machine"),
        arch: Fact::known(std::env::consts::ARCH, "this machine"),
        hostname: Fact::known_or_absent(host_name(caller), "this machine"),
        cpu_features: cpu_features()
            .map_or(Fact::unknown("not known for this processor"), |it| Fact::known(it, "the CPU")),
        cpus: match std::thread::available_parallelism() {
            Ok(count) => Fact::known(count.get() as u64, "this process's limits"),
            Err(error) => Fact::unknown(error.to_string()),
        },
        disk,
        ..System::default()
    });
    system
}

/// The scheduler's name for the node comes first, as several nodes can share one host name.
pub fn host_name(caller: &Caller) -> Option<String> {
    caller.text("SLURMD_NODENAME").filter(|name| !name.is_empty()).or_else(|| sysinfo::System::host_name().ok())
}

fn shell_named(program: &str) -> Option<Shell> {
    match program.to_ascii_lowercase().trim_start_matches('-').trim_end_matches(".exe") {
        "sh" | "bash" | "zsh" | "dash" | "ksh" | "ash" => Some(Shell::Posix),
        "fish" => Some(Shell::Fish),
        "pwsh" | "powershell" => Some(Shell::Powershell),
        "cmd" => Some(Shell::Cmd),
        _ => None,
    }
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! detected {
    ($test:ident: $($feature:tt)*) => {
        [$(($feature, std::arch::$test!($feature))),*].into_iter().filter(|(_, has)| *has).map(|(name, _)| name.to_owned())
    };
}

/// The processor is asked, and not the kernel's list, so that an emulator's or a hypervisor's limits show.
#[cfg(target_arch = "x86_64")]
fn cpu_features() -> Option<Vec<String>> {
    let features = detected!(is_x86_feature_detected:
        "sse4.1" "sse4.2" "avx" "avx2" "fma" "f16c" "avxvnni" "avx512f" "avx512vnni" "avx512bf16" "avx512fp16");
    Some(features.collect())
}

#[cfg(target_arch = "aarch64")]
fn cpu_features() -> Option<Vec<String>> {
    Some(detected!(is_aarch64_feature_detected: "neon" "dotprod" "fp16" "bf16" "i8mm" "sve" "sve2").collect())
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
fn cpu_features() -> Option<Vec<String>> {
    None
}
