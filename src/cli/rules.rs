//! `mldoctor rules`

use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use clap::Subcommand;

use super::Session;
use super::session::Stream;
use crate::engine;
use crate::report::{self, Format};

const EXAMPLES: &str = "\
Examples:
  mldoctor rules list
  mldoctor rules show spawn.class-in-notebook
  mldoctor rules test --rules team-rules/";

/// List, show or test the rules
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// List the rules
    #[command(after_help = "Example:\n  mldoctor rules list spawn")]
    List {
        /// Only rules whose id or title holds this word
        word: Option<String>,
    },
    /// Show a rule: its triggers, advice and sources
    #[command(after_help = "Example:\n  mldoctor rules show spawn.class-in-notebook")]
    Show { id: String },
    /// Run the rules' examples against the whole catalogue
    #[command(after_help = "Example:\n  mldoctor rules test --rules team-rules/ local.")]
    Test {
        /// Only rules whose id starts with this, or whose file's name ends with it
        only: Vec<String>,
        /// Print the advice that each example gets
        #[arg(long)]
        advice: bool,
    },
}

pub fn main(args: &Args, session: &Session) -> Result<ExitCode> {
    let text = match &args.action {
        None => list("", session)?,
        Some(Action::List { word }) => list(word.as_deref().unwrap_or_default(), session)?,
        Some(Action::Show { id }) => show(id, session)?,
        Some(Action::Test { only, advice }) => return test(only, *advice, session),
    };
    session.write(&text, Stream::Output)?;
    Ok(ExitCode::SUCCESS)
}

fn list(word: &str, session: &Session) -> Result<String> {
    let rules = engine::rules::list(&session.context, word)?;
    match session.options.format {
        Format::Text => Ok(report::rules::list(&rules)),
        Format::Markdown => Ok(report::rules::reference(&rules)),
        Format::Json => report::json(&rules.into_iter().map(report::rules::as_json).collect::<Vec<_>>()),
        _ => bail!("`rules list` has no findings to annotate; use --format text, json or markdown"),
    }
}

fn show(id: &str, session: &Session) -> Result<String> {
    let rule = session.context.catalogue.rule(id)?;
    match session.options.format {
        Format::Text => Ok(report::rules::show(rule, session.style(Stream::Output))),
        Format::Json => report::json(&report::rules::as_json(rule)),
        _ => bail!("`rules show` writes --format text or json"),
    }
}

fn test(only: &[String], advice: bool, session: &Session) -> Result<ExitCode> {
    ensure!(session.options.format == Format::Text, "`rules test` writes text only; leave out --format");
    let tested = engine::rules::test(&session.context, only, advice)?;
    let mut text = tested.advice.unwrap_or_default();
    text.extend(tested.failures.iter().map(|failure| format!("{failure}\n")));
    let (rules, examples) = (report::counted(tested.rules, "rule"), report::counted(tested.examples, "example"));
    text += &format!("{rules}, {examples}, {} failed\n", tested.failures.len());
    session.write(&text, Stream::Output)?;
    Ok(ExitCode::from(u8::from(!tested.failures.is_empty())))
}
