//! The operating system and the hardware, other than GPUs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Os {
    Linux,
    Windows,
    Macos,
}

impl Os {
    /// The one that this binary was built for.
    pub const HERE: Self = if cfg!(windows) {
        Self::Windows
    } else if cfg!(target_os = "macos") {
        Self::Macos
    } else {
        Self::Linux
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Shell {
    Posix,
    Fish,
    Powershell,
    Cmd,
}

group! {
    /// The machine.
    System {
        /// The operating system.
        os: Os,
        /// The distribution or edition, with its version.
        os_version: String,
        /// The version alone: `22.04` on Ubuntu, `14.5` on macOS, `11` on Windows.
        os_release: String,
        /// The kernel's version; on Windows, the build number.
        kernel: String,
        /// `x86_64` or `aarch64`.
        arch: String,
        /// The machine's name.
        hostname: String,
        /// The shell that commands are written for.
        shell: Shell,
        /// Whether this is the Windows Subsystem for Linux.
        wsl: bool,
        /// The kind of container, such as `docker`.
        container: String,
        /// The version of the GNU C library; absent on musl.
        glibc: String,
        /// The processor's name.
        cpu: String,
        /// Its vector instruction sets, in lower case: `avx`, `avx2`, `avx512f`, `neon`.
        cpu_features: Vec<String>,
        /// Logical CPUs, within cgroup and affinity limits.
        cpus: u64,
        /// Memory, within cgroup limits.
        ram: u64,
        /// The cgroup's memory limit, if that is less than the machine has.
        ram_limit: u64,
        /// The size of `/dev/shm`.
        shm: u64,
        /// Free space on the disk of the working directory.
        disk: u64,
    }
}
