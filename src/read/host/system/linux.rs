//! Linux, from `/proc`, `/sys` and `/etc`.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use super::cgroup::Cgroup;
use super::unix;
pub use super::unix::space;
use crate::model::Fact;
use crate::model::facts::System;
use crate::system::Caller;
use crate::system::small_text::{self, field};

pub fn probe(caller: &Caller) -> System {
    let release = ["/etc/os-release", "/usr/lib/os-release"].into_iter().find_map(small_text::read).unwrap_or_default();
    let released = |key| match field(&release, key, '=') {
        Some(value) => Fact::known(value.trim_matches(['"', '\'']), "/etc/os-release"),
        None => Fact::unknown(format!("/etc/os-release has no {key}")),
    };
    let kernel = small_text::read("/proc/sys/kernel/osrelease").map(|text| text.trim().to_owned());
    let is_wsl = kernel.as_ref().is_some_and(|kernel| kernel.to_lowercase().contains("microsoft"));
    let meminfo = small_text::read("/proc/meminfo").unwrap_or_default();
    let total = field(&meminfo, "MemTotal", ':').and_then(crate::model::size::parse);
    let limit = Cgroup::of_this_process().memory_limit().filter(|limit| total.is_none_or(|total| *limit < total));
    System {
        os_version: released("PRETTY_NAME"),
        os_release: released("VERSION_ID"),
        kernel: kernel.map_or(Fact::unknown("/proc is not mounted"), |kernel| Fact::known(kernel, "/proc")),
        shell: unix::shell(caller),
        wsl: Fact::known(is_wsl, "the kernel's name"),
        container: container(caller),
        glibc: glibc(),
        cpu: cpu_name().map_or(Fact::unknown("/proc/cpuinfo names none"), |name| Fact::known(name, "/proc/cpuinfo")),
        ram: match (limit, total) {
            (Some(limit), _) => Fact::known(limit, "the cgroup"),
            (None, Some(total)) => Fact::known(total, "/proc/meminfo"),
            (None, None) => Fact::unknown("/proc/meminfo cannot be read"),
        },
        ram_limit: Fact::known_or_absent(limit, "the cgroup"),
        shm: Fact::known_or_absent(space(Path::new("/dev/shm")).ok().map(|space| space.total), "/dev/shm"),
        ..System::default()
    }
}

fn container(caller: &Caller) -> Fact<String> {
    let variables = [
        ("KUBERNETES_SERVICE_HOST", "kubernetes"),
        ("APPTAINER_CONTAINER", "apptainer"),
        ("SINGULARITY_CONTAINER", "singularity"),
        ("ENROOT_PID", "enroot"),
    ];
    let files = [("/.singularity.d", "singularity"), ("/run/.containerenv", "podman"), ("/.dockerenv", "docker")];
    let by_variable = variables.into_iter().find(|(name, _)| caller.variable(name).is_some());
    if let Some((sign, kind)) = by_variable.or_else(|| files.into_iter().find(|(file, _)| Path::new(file).exists())) {
        return Fact::known(kind, sign);
    }
    // WSL calls itself a container here.
    let by_systemd = small_text::read("/run/systemd/container").map(|kind| kind.trim().to_owned());
    Fact::known_or_absent(by_systemd.filter(|kind| kind != "wsl"), "/run/systemd/container")
}

#[cfg(target_env = "gnu")]
fn glibc() -> Fact<String> {
    // SAFETY: the call returns a static string that ends in a NUL.
    let version = unsafe { std::ffi::CStr::from_ptr(libc::gnu_get_libc_version()) };
    Fact::known(version.to_string_lossy(), "the C library")
}

#[cfg(not(target_env = "gnu"))]
fn glibc() -> Fact<String> {
    match crate::system::ld_cache::LdCache::load().entries().find(|(name, _)| *name == "libc.so.6") {
        Some(_) => Fact::unknown("this build of mldoctor does not use it"),
        None => Fact::Absent,
    }
}

/// Reads no further than the first processor: the kernel takes a while over each.
fn cpu_name() -> Option<String> {
    let lines = BufReader::with_capacity(1024, File::open("/proc/cpuinfo").ok()?).lines().map_while(Result::ok);
    let name = lines.take(32).find_map(|line| field(&line, "model name", ':').map(str::to_owned))?;
    Some(name.split_whitespace().collect::<Vec<_>>().join(" "))
}
