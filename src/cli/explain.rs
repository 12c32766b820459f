//! `mldoctor explain`

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};

use super::Session;
use crate::engine::explain::{Input, Request, explain};
use crate::read::log;
use crate::report::Format;

const EXAMPLES: &str = "\
Examples:
  python train.py 2>&1 | mldoctor explain
  mldoctor explain slurm-4242.out
  mldoctor explain logs/ --format markdown";

/// Find the cause of a failure in a log
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Logs, .gz files, notebooks or folders, judged as one job [default: standard input]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Show which rules matched, and why one led
    #[arg(long)]
    why: bool,
}

pub fn main(args: &Args, session: &Session) -> Result<ExitCode> {
    let has_room = matches!(session.options.format, Format::Text | Format::Markdown | Format::Json);
    ensure!(has_room || !args.why, "--why has no place in this format; use --format text, markdown or json");
    if session.guard.is_needed() {
        session.guard.spare(&args.paths)?;
        let folders = args.paths.iter().filter(|path| path.is_dir());
        session.guard.spare(folders.flat_map(|folder| log::files_in(folder)).flatten())?;
    }
    let input = |path: &PathBuf| if path == Path::new("-") { stdin() } else { Input::Path(path.clone()) };
    let inputs = if args.paths.is_empty() { vec![stdin()] } else { args.paths.iter().map(input).collect() };
    session.conclude(&explain(&session.context, Request { inputs, why: args.why })?)
}

fn stdin() -> Input<'static> {
    if io::stdin().is_terminal() {
        let end = if cfg!(windows) { "Ctrl+Z and Enter" } else { "Ctrl+D" };
        let _ = writeln!(
            io::stderr(),
            "Paste the error, then press {end} on a new line. To read a file: mldoctor explain job.log"
        );
    }
    Input::Stream("stdin", Box::new(io::stdin()))
}
