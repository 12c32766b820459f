//! The flags that every command takes.

use std::path::PathBuf;
use std::time::Duration;

use clap::ColorChoice;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::engine;
use crate::engine::config::{FailOn, deadline};
use crate::model::facts::Os;
use crate::report::Format;
use crate::system::text::Encoding;

#[derive(clap::Args)]
pub struct Options {
    /// How to write the report
    #[arg(long, global = true, value_enum, default_value_t, help_heading = "Report")]
    pub format: Format,

    /// Write the report to a file; {host} stands for this machine's name
    #[arg(long, short, global = true, value_name = "FILE", help_heading = "Report")]
    pub output: Option<PathBuf>,

    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value_t, help_heading = "Report")]
    pub color: ColorChoice,

    /// What logs and the output of `run` are written in, such as gbk or cp1251; a byte-order mark overrides it [default: utf-8]
    #[arg(long, global = true, value_name = "LABEL", help_heading = "Input")]
    pub encoding: Option<Encoding>,

    /// Examine this interpreter or environment folder
    #[arg(long, global = true, value_name = "PATH", conflicts_with_all = ["host", "no_host"], help_heading = "Machine")]
    pub python: Option<PathBuf>,

    /// Judge by a report saved with `check --format json`, not by this machine
    #[arg(long, global = true, value_name = "REPORT", conflicts_with = "no_host", help_heading = "Machine")]
    pub host: Option<PathBuf>,

    /// Judge by no machine at all
    #[arg(long, global = true, help_heading = "Machine")]
    pub no_host: bool,

    /// Judge code as if it ran on this system
    #[arg(long, global = true, value_name = "OS", value_parser = platform(), help_heading = "Machine")]
    pub platform: Option<Os>,

    /// The deadline for each probe [default: 20]
    #[arg(long, global = true, value_name = "SECONDS", value_parser = timeout, help_heading = "Machine")]
    pub timeout: Option<Duration>,

    /// The least severe finding that makes the exit code 1 [default: error]
    #[arg(long, global = true, value_enum, value_name = "LEVEL", help_heading = "Policy")]
    pub fail_on: Option<FailOn>,

    /// Leave out this rule's findings; repeatable
    #[arg(long, global = true, value_name = "ID", value_delimiter = ',', help_heading = "Policy")]
    pub ignore: Vec<String>,

    /// Add a rule file, or a folder of them; repeatable
    #[arg(long, global = true, value_name = "PATH", help_heading = "Policy")]
    pub rules: Vec<PathBuf>,

    /// Use only the rules given by --rules
    #[arg(long, global = true, help_heading = "Policy")]
    pub no_builtin_rules: bool,

    /// Read this file instead of the nearest mldoctor.toml or pyproject.toml
    #[arg(long, global = true, value_name = "FILE", help_heading = "Policy")]
    pub config: Option<PathBuf>,
}

impl Options {
    /// Those that decide what a report says, as opposed to how it is written.
    pub fn for_engine(&self) -> engine::Options {
        engine::Options {
            encoding: self.encoding.unwrap_or_default(),
            python: self.python.clone(),
            host: self.host.clone(),
            no_host: self.no_host,
            platform: self.platform,
            timeout: self.timeout,
            fail_on: self.fail_on,
            ignore: self.ignore.clone(),
            rules: self.rules.clone(),
            no_builtin_rules: self.no_builtin_rules,
            config: self.config.clone(),
        }
    }
}

fn platform() -> impl TypedValueParser<Value = Os> {
    PossibleValuesParser::new(["linux", "windows", "macos"]).try_map(|name| serde_json::from_value::<Os>(name.into()))
}

fn timeout(text: &str) -> Result<Duration, String> {
    deadline(text.parse().unwrap_or(f64::NAN))
}
