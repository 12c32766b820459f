//! This machine to facts. Nothing that is installed gets imported, and whatever may hang runs in a child.

mod binary;
pub mod compilers;
mod cuda;
pub mod gpu;
mod loader;
mod packages;
pub mod python;
pub mod system;
mod variables;

use std::path::Path;
use std::thread::{self, ScopedJoinHandle};
use std::time::Duration;

use crate::model::facts::version_numbers as numbers;
use crate::model::{Facts, Observation};
use crate::python::version::minor as minor_version;
use crate::system::Caller;
use loader::Loader;

/// `python` is the interpreter or environment that was asked for, and `timeout` each child's deadline.
pub fn this_machine(
    python: Option<&Path>,
    timeout: Duration,
    caller: &Caller,
) -> anyhow::Result<(Facts, Vec<Observation>)> {
    let (python, (system, loader), gpus) = thread::scope(|scope| {
        let python = scope.spawn(|| python::probe(python, timeout, caller));
        let driver = scope.spawn(|| gpu::nvml::ask(timeout, caller));
        let (system, loader) = (system::probe(caller), Loader::new(caller));
        let gpus = gpu::probe(joined(driver), &system, &loader);
        (joined(python), (system, loader), gpus)
    });
    let (python, mut observations) = python?;
    observations.extend(gpus.observations);
    let loader = loader.for_program(python.executable.as_str());
    let mut facts =
        Facts { system, python, gpus: gpus.gpus, cuda: gpus.cuda, env: variables::listed(caller), ..Facts::default() };
    packages::add_to(&mut facts, &loader);
    observations.extend(cuda::add_to(&mut facts, &loader));
    facts.compilers = compilers::probe(&facts, compilers::Effort { thorough: false, timeout, caller });
    Ok((facts, observations))
}

/// What probing showed on the machine of a saved report, as far as its facts tell.
pub fn recall(facts: &Facts) -> Vec<Observation> {
    python::recall(&facts.python).into_iter().chain(gpu::recall(facts)).collect()
}

fn joined<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Without developer tools, running one of Apple's stand-ins opens a window that offers to install them.
fn is_apples_installer(program: &Path) -> bool {
    let tools = ["/Library/Developer/CommandLineTools", "/Applications/Xcode.app", "/var/db/xcode_select_link"];
    cfg!(target_os = "macos") && program.starts_with("/usr/bin") && !tools.iter().any(|it| Path::new(it).exists())
}

fn shown(path: &Path) -> String {
    path.display().to_string()
}
