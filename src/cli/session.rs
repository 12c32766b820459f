//! What every command does first and last: set the engine up for this process, and deliver the report.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use clap::ColorChoice;

use super::options::Options;
use super::output::{self, Guard};
use super::terminal::Terminal;
use crate::engine::Context;
use crate::read::host::system::host_name;
use crate::report::{self, Masked, Style, Surroundings};
use crate::system::Caller;
pub use crate::watch::Stream;

/// The exit code when mldoctor could not do its job.
pub const TROUBLE: u8 = 2;
/// The same for `run`, whose command may well exit with 2.
pub const RUN_TROUBLE: u8 = 125;

pub struct Session {
    pub options: Options,
    pub context: Context,
    /// Each command shows it its inputs, before reading them.
    pub guard: Guard,
}

impl Session {
    pub fn start(mut options: Options) -> Result<Self> {
        let caller = this_process();
        options.output = options.output.map(|pattern| output::with_host_name(pattern, &caller));
        let context = Context::new(caller, options.for_engine())?;
        let guard = Guard::new(options.output.as_deref());
        let settings = context.catalogue.files().iter().chain([&context.config.file]);
        guard.spare(settings.chain(&options.host).chain(&options.python))?;
        guard.spare_unnamed()?;
        Ok(Self { options, context, guard })
    }

    /// Writes the report to standard output or `--output`, and gives the exit code that agrees with it.
    pub fn conclude(&self, report: &Masked) -> Result<ExitCode> {
        let fails = self.context.failing().is_some_and(|least| report.findings.iter().any(|it| it.severity >= least));
        self.deliver(report, Stream::Output)?;
        report.unreadable().for_each(complain);
        Ok(ExitCode::from(if report.unreadable().next().is_none() { fails.into() } else { TROUBLE }))
    }

    pub fn deliver(&self, report: &Masked, stream: Stream) -> Result<()> {
        let caller = &self.context.caller;
        let folder = &caller.folder;
        let repository = || folder.ancestors().find(|it| it.join(".git").exists()).unwrap_or(folder).to_owned();
        let surroundings = Surroundings {
            style: self.style(stream),
            failing: self.context.failing(),
            workspace: caller.variable("GITHUB_WORKSPACE").map_or_else(repository, PathBuf::from),
            folder: folder.clone(),
            home: caller.home().map(|home| home.display().to_string()),
            host: host_name(caller),
        };
        self.write(&report::render(report, self.options.format, &surroundings)?, stream)
    }

    pub fn style(&self, stream: Stream) -> Style {
        let is_terminal = self.options.output.is_none()
            && match stream {
                Stream::Output => io::stdout().is_terminal(),
                Stream::Error => io::stderr().is_terminal(),
            };
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        let is_dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
        let colour = match self.options.color {
            ColorChoice::Auto => is_terminal && !is_set("NO_COLOR") && !is_dumb,
            choice => choice == ColorChoice::Always,
        };
        let columns = terminal_size::terminal_size().filter(|_| is_terminal).map(|(width, _)| width.0.into());
        // Whether to paint is settled here, so `colored` must not judge the terminal for itself.
        if colour {
            colored::control::set_override(true);
            #[cfg(windows)]
            let _ = colored::control::set_virtual_terminal(true);
        }
        Style::new(columns, colour)
    }

    /// Writes to `--output` if there is one, and to `stream` otherwise.
    pub fn write(&self, text: &str, stream: Stream) -> Result<()> {
        self.options.output.as_ref().map_or_else(|| print(text, stream), |path| output::write(path, text))
    }
}

pub fn this_process() -> Caller {
    // After `sudo -u`, the folder may be open to us although those above it are not.
    let mut caller = Caller::at(std::env::current_dir().ok().filter(|folder| folder.is_dir()).unwrap_or_default());
    caller.variables = std::env::vars_os().collect();
    caller.listener = Arc::new(Terminal::default());
    caller
}

/// A reader that has gone, as `head` does, is no error.
pub fn print(text: &str, stream: Stream) -> Result<()> {
    let written = match stream {
        Stream::Output => io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()),
        Stream::Error => io::stderr().write_all(text.as_bytes()),
    };
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error).context("cannot write the report"),
        _ => Ok(()),
    }
}

/// Tells of a trouble of mldoctor's own, as opposed to a finding.
pub fn complain(message: &str) {
    let _ = writeln!(io::stderr(), "mldoctor: {}", report::clean(message));
}
