//! What every command does first and last: load the settings and rules, and deliver the report.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use clap::ColorChoice;

use super::config::Config;
use super::options::{self, FailOn, Options};
use super::output::{self, Guard};
use crate::diagnose;
use crate::model::{Facts, Reading, Report, Severity, Skipped, Verdict};
use crate::read::host::system::host_name;
use crate::report::{self, Style, Surroundings};
use crate::rules::Catalogue;

/// The exit code when mldoctor could not do its job.
pub const TROUBLE: u8 = 2;
/// The same for `run`, whose command may well exit with 2.
pub const RUN_TROUBLE: u8 = 125;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(20);

pub struct Session {
    pub options: Options,
    pub config: Config,
    pub catalogue: Catalogue,
    /// The deadline for each probe.
    pub timeout: Duration,
    /// Each command shows it its inputs, before reading them.
    pub guard: Guard,
    ignored: Vec<String>,
}

#[derive(Clone, Copy)]
pub enum Stream {
    Output,
    Error,
}

impl Session {
    pub fn start(mut options: Options) -> Result<Self> {
        options.output = options.output.map(output::with_host_name);
        let config = Config::load(options.config.as_deref())?;
        let mut catalogue = if options.no_builtin_rules { Catalogue::without_rules() } else { Catalogue::built_in()? };
        let mut paths = Vec::<PathBuf>::new();
        for path in config.rules.iter().chain(&options.rules) {
            if !paths.iter().any(|other| is_same_file(path, other)) {
                paths.push(path.clone());
            }
        }
        if !paths.is_empty() {
            catalogue.add(&paths, &diagnose::function_names())?;
            catalogue.broken_links().for_each(|defect| complain(&defect.to_string()));
        }
        let guard = Guard::new(options.output.as_deref());
        guard.spare(catalogue.files().iter().chain([&config.file]).chain(&options.host).chain(&options.python))?;
        guard.spare_unnamed()?;
        let ignored = config.ignore.iter().chain(&options.ignore).map(|id| Ok(catalogue.rule(id)?.id.clone()));
        let ignored = ignored.collect::<Result<_>>().context("cannot ignore it")?;
        let configured = config.timeout.map(options::deadline).transpose();
        let configured = configured.map_err(|why| anyhow!("{}: {why}", config.file.display()))?;
        let timeout = options.timeout.or(configured).unwrap_or(DEFAULT_TIMEOUT);
        Ok(Self { options, config, catalogue, timeout, guard, ignored })
    }

    /// Judges what the readers saw. `otherwise` is the verdict if nothing is wrong.
    pub fn report(&self, command: &str, facts: Facts, reading: &Reading, otherwise: Verdict) -> Report {
        let mut diagnosis = diagnose::diagnose(&self.catalogue, &facts, &reading.observations);
        if !self.options.rules.is_empty() || !self.config.rules.is_empty() {
            diagnosis.defects.iter().for_each(|defect| complain(defect));
        }
        let mut skipped = reading.skipped.clone();
        diagnosis.findings.retain(|finding| {
            let ignored = finding.rule.as_ref().filter(|id| self.ignored.contains(id));
            skipped.extend(ignored.map(|id| Skipped::new(id, "found, but ignored as asked")));
            ignored.is_none()
        });
        skipped.dedup();
        skipped.extend(reading.unreadable.iter().map(|why| Skipped::new(Skipped::UNREADABLE, why)));
        let otherwise = if reading.unreadable.is_empty() { otherwise } else { Verdict::Unknown };
        let report = Report::new(command, diagnosis.findings, facts, otherwise);
        Report { checked: reading.checked.clone(), skipped, ..report }
    }

    /// Writes the report to standard output or `--output`, and gives the exit code that agrees with it.
    pub fn conclude(&self, report: Report, reading: &Reading) -> Result<ExitCode> {
        let fails = self.failing().is_some_and(|least| report.findings.iter().any(|it| it.severity >= least));
        self.deliver(report, Stream::Output)?;
        reading.unreadable.iter().for_each(|why| complain(why));
        Ok(ExitCode::from(if reading.unreadable.is_empty() { fails.into() } else { TROUBLE }))
    }

    pub fn deliver(&self, report: Report, stream: Stream) -> Result<()> {
        let folder = std::env::current_dir().unwrap_or_default();
        let repository = || folder.ancestors().find(|it| it.join(".git").exists()).unwrap_or(&folder).to_owned();
        let surroundings = Surroundings {
            style: self.style(stream),
            failing: self.failing(),
            workspace: std::env::var_os("GITHUB_WORKSPACE").map_or_else(repository, PathBuf::from),
            folder,
            home: std::env::home_dir().map(|home| home.display().to_string()),
            host: host_name(),
        };
        self.write(&report::render(report, self.options.format, &surroundings)?, stream)
    }

    fn failing(&self) -> Option<Severity> {
        match self.options.fail_on.or(self.config.fail_on).unwrap_or_default() {
            FailOn::Error => Some(Severity::Error),
            FailOn::Warning => Some(Severity::Warning),
            FailOn::Never => None,
        }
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
        Style::new(columns, colour)
    }

    /// Writes to `--output` if there is one, and to `stream` otherwise.
    pub fn write(&self, text: &str, stream: Stream) -> Result<()> {
        self.options.output.as_ref().map_or_else(|| print(text, stream), |path| output::write(path, text))
    }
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

fn is_same_file(one: &Path, other: &Path) -> bool {
    matches!((one.canonicalize(), other.canonicalize()), (Ok(one), Ok(other)) if one == other)
}
