//! What sysinfo tells on Windows and macOS.

use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind};

use crate::model::Fact;
use crate::model::facts::System;

pub fn probe() -> System {
    let wanted = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let machine = sysinfo::System::new_with_specifics(wanted.with_cpu(CpuRefreshKind::nothing())).ok();
    let machine = machine.as_ref();
    let release = sysinfo::System::os_version().ok();
    System {
        os_version: told(sysinfo::System::long_os_version().ok()),
        os_release: told(release.and_then(|release| release.split(' ').next().map(str::to_owned))),
        kernel: told(sysinfo::System::kernel_version().ok()),
        wsl: told(Some(false)),
        container: Fact::Absent,
        glibc: Fact::Absent,
        cpu: told(machine.and_then(|it| it.cpus().first()).map(|cpu| cpu.brand().trim().to_owned())),
        cpus: told(machine.map(|it| it.cpus().len() as u64).filter(|count| *count > 0)),
        ram: told(machine.map(sysinfo::System::total_memory).filter(|bytes| *bytes > 0)),
        ram_limit: Fact::Absent,
        shm: Fact::Absent,
        ..System::default()
    }
}

fn told<T>(value: Option<T>) -> Fact<T> {
    value.map_or(Fact::unknown("the system does not tell"), |value| Fact::known(value, "the system"))
}
