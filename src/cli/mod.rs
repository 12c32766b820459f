//! The command line: arguments in, and a rendered report and an exit code out. `engine` does the work.

mod check;
mod diff;
mod explain;
mod fix;
mod generate;
mod interrupt;
mod options;
mod output;
mod plan;
mod rules;
mod run;
mod session;
#[cfg(unix)]
mod signals;
mod terminal;

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::error::{ContextKind, ContextValue};
use clap::{Parser, Subcommand};

use crate::read::host::gpu::nvml;
use options::Options;
use session::Session;

const EXAMPLES: &str = "\
Examples:
  mldoctor check train.py                   before a run
  python train.py 2>&1 | mldoctor explain   after a crash
  mldoctor fix -- python train.py           find the versions that work
  mldoctor check --require 'gpus>=2'        as a gate in CI

Exit codes: 0 no finding at or above --fail-on, 1 some finding is,
2 mldoctor could not do its job.";

/// Tells why an ML run failed, or is about to, and what to do. Works offline.
#[derive(Parser)]
#[command(name = "mldoctor", bin_name = "mldoctor", version, after_help = EXAMPLES, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    options: Options,
}

#[derive(Subcommand)]
enum Command {
    Check(check::Args),
    Explain(explain::Args),
    Run(run::Args),
    Fix(fix::Args),
    Plan(plan::Args),
    Diff(diff::Args),
    Rules(rules::Args),
    Generate(generate::Args),
}

pub fn main() -> ExitCode {
    if let Some(code) = serve_as_child() {
        return code;
    }
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return refuse_arguments(&error),
    };
    #[cfg(unix)]
    signals::take_probes_along();
    let trouble = if matches!(cli.command, Command::Run(_)) { session::RUN_TROUBLE } else { session::TROUBLE };
    dispatch(cli).unwrap_or_else(|error| {
        session::complain(&format!("{error:#}"));
        ExitCode::from(trouble)
    })
}

/// Does the work of a probe that must run in a child process, if this process is that child.
fn serve_as_child() -> Option<ExitCode> {
    std::env::args_os().nth(1).filter(|argument| argument == nvml::ARGUMENT)?;
    let _ = session::print(&nvml::answer(&session::this_process()), session::Stream::Output);
    Some(ExitCode::SUCCESS)
}

fn dispatch(cli: Cli) -> Result<ExitCode> {
    // Never dropped: freeing the rules one by one would take a tenth of a run.
    let session = || Session::start(cli.options).map(|session| &*Box::leak(Box::new(session)));
    match cli.command {
        Command::Check(args) => check::main(args, session()?),
        Command::Explain(args) => explain::main(&args, session()?),
        Command::Run(args) => run::main(&args, session()?),
        Command::Fix(args) => fix::main(args, session()?),
        Command::Plan(args) => plan::main(args, session()?),
        Command::Diff(args) => diff::main(args, session()?),
        Command::Rules(args) => rules::main(&args, session()?),
        Command::Generate(args) => generate::main(&args),
    }
}

fn refuse_arguments(error: &clap::Error) -> ExitCode {
    let _ = error.print();
    if !error.use_stderr() {
        return ExitCode::SUCCESS;
    }
    if let Some(ContextValue::String(word)) = error.get(ContextKind::InvalidSubcommand)
        && Path::new(word).is_file()
    {
        session::complain(&format!("for a log, try `mldoctor explain {word}`; otherwise `mldoctor check {word}`"));
    }
    let mut words = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    let is_run = words.find(|word| Command::has_subcommand(word)).is_some_and(|command| command == "run");
    ExitCode::from(if is_run { session::RUN_TROUBLE } else { session::TROUBLE })
}
