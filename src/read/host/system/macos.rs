//! macOS.

pub use super::unix::space;
use super::{portable, unix};
use crate::model::Fact;
use crate::model::facts::System;
use crate::system::Caller;

pub fn probe(caller: &Caller) -> System {
    let system = portable::probe();
    // Under Rosetta this binary would take the machine for an Intel one.
    let is_apple_silicon = system.cpu.as_str().is_some_and(|cpu| cpu.starts_with("Apple "));
    let arch = if is_apple_silicon { Fact::known("aarch64", "the processor's name") } else { Fact::Unexamined };
    System { shell: unix::shell(caller), arch, ..system }
}
