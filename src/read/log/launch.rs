//! The Python programs that a log shows being started, at a prompt or under `set -x`.

use super::line::Line;
use super::text::{cut, hash};
use super::timeline::Activity;

#[derive(Clone)]
pub struct Launch {
    pub line: u64,
    /// The hash of its name.
    pub program: u64,
    pub activity: Activity,
}

impl Launch {
    pub fn read(line: &Line, activity: Activity) -> Option<Self> {
        let traced = line.text.strip_prefix('+').and_then(|rest| rest.trim_start_matches('+').strip_prefix(' '));
        let command = cut(traced.or_else(|| line.command())?, 1000);
        let words = command.split_whitespace().map(|word| word.trim_matches(['"', '\'']));
        let first = words.clone().next().filter(|word| !matches!(*word, "echo" | "printf"))?;
        let mut arguments = words.skip_while(|word| !is_runner(file_name(word)));
        let script = std::iter::once(first).chain(arguments.clone()).find(|word| word.ends_with(".py"));
        let module = || arguments.find(|word| *word == "-m").and_then(|_| arguments.next()?.rsplit('.').next());
        // An installation between two tries is no step of the job.
        let name = script.or_else(module).filter(|name| *name != "pip")?;
        Some(Self { line: line.number, program: program(name), activity })
    }
}

/// The same for `src/train.py` as for the module `train`.
pub fn program(script: &str) -> u64 {
    hash(file_name(script).trim_end_matches(".py"))
}

fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

fn is_runner(name: &str) -> bool {
    name.starts_with("python") || matches!(name, "torchrun" | "accelerate" | "deepspeed" | "uv")
}
