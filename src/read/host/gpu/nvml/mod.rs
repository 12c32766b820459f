//! NVML, asked in a second copy of this program, because a sick driver can hang, crash or print.

mod calls;

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::model::facts::Gpu;
pub use crate::model::words::NvmlProblem as Problem;
use crate::system::Caller;
use crate::system::child::{self, Failure};

/// The only argument of the child.
pub const ARGUMENT: &str = "--nvml-child";
const MARK: &str = "\nmldoctor-nvml ";

pub type Answer = Result<Driver, Trouble>;

#[derive(Default, Serialize, Deserialize)]
pub struct Driver {
    pub version: Option<String>,
    pub cuda: Option<String>,
    /// A GPU in MIG mode is hidden, and followed by its instances.
    pub devices: Vec<Gpu>,
    /// The GPUs that did not answer, by index.
    pub failed: Vec<(u32, Trouble)>,
    /// Whether there may be MIG instances that could not be listed.
    pub mig_unknown: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Trouble {
    pub problem: Problem,
    pub message: String,
}

pub fn ask(timeout: Duration, caller: &Caller) -> Answer {
    let trouble = |problem, message| Err(Trouble { problem, message });
    if cfg!(target_os = "macos") {
        return trouble(Problem::NoLibrary, String::new());
    }
    // After a week under `run`, an upgrade may have replaced the file that we were started from.
    let us = || std::env::current_exe().ok().filter(|path| path.exists()).unwrap_or("/proc/self/exe".into());
    let outcome = child::run(caller.command(caller.mldoctor.clone().unwrap_or_else(us)).arg(ARGUMENT), timeout);
    match outcome {
        Ok(output) => parse(&output.stdout).unwrap_or_else(|| {
            trouble(Problem::Crash, format!("the process that called NVML {}", child::describe(output.status)))
        }),
        Err(ref failure @ Failure::Deadline { ref stdout, .. }) => {
            parse(stdout).unwrap_or_else(|| trouble(Problem::Hang, format!("NVML {failure}")))
        }
        Err(failure) => trouble(Problem::Other, format!("the process that calls NVML {failure}")),
    }
}

/// The child's work, and what it is to print.
pub fn answer(caller: &Caller) -> String {
    let reply = serde_json::to_string(&calls::examine(caller)).unwrap_or_default();
    format!("{MARK}{reply}\n")
}

fn parse(printed: &[u8]) -> Option<Answer> {
    serde_json::from_str(String::from_utf8_lossy(printed).rsplit_once(MARK)?.1.lines().next()?).ok()
}
