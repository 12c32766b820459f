//! The Python programs that a log shows being started, at a prompt or under `set -x`.

use super::line::Line;
use super::text::{cut, file_name, hash};

/// The hash of the name of the program that a line starts.
pub fn program_started(line: &Line) -> Option<u64> {
    let traced = line.text.strip_prefix('+').and_then(|rest| rest.trim_start_matches('+').strip_prefix(' '));
    let command = cut(traced.or_else(|| line.command())?, 1000);
    let words = command.split_whitespace().map(|word| word.trim_matches(['"', '\'']));
    let first = words.clone().next().filter(|word| !matches!(*word, "echo" | "printf"))?;
    let mut arguments = words.skip_while(|word| !is_runner(file_name(word)));
    let script = std::iter::once(first).chain(arguments.clone()).find(|word| word.ends_with(".py"));
    let module = || arguments.find(|word| *word == "-m").and_then(|_| arguments.next()?.rsplit('.').next());
    // An installation between two tries is no step of the job.
    let name = script.or_else(module).filter(|name| *name != "pip")?;
    Some(program(name))
}

/// The same for `src/train.py` as for the module `train`.
pub fn program(script: &str) -> u64 {
    hash(file_name(script).trim_end_matches(".py"))
}

fn is_runner(name: &str) -> bool {
    name.starts_with("python") || matches!(name, "torchrun" | "accelerate" | "deepspeed" | "uv")
}
