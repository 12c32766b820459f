//! `mldoctor rules`

use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use clap::Subcommand;

use super::Session;
use super::session::{Stream, complain};
use crate::diagnose::{self, examples::Outcome};
use crate::engine::explain;
use crate::report::{self, Format};
use crate::rules::Rule;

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
    let word = word.to_lowercase();
    let mut rules: Vec<&Rule> = session.context.catalogue.rules().iter().collect();
    rules.retain(|rule| rule.id.contains(&word) || rule.title.to_lowercase().contains(&word));
    ensure!(!rules.is_empty(), "no rule's id or title holds `{word}`; `mldoctor rules list` shows them all");
    rules.sort_by_key(|rule| &rule.id);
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
    let catalogue = &session.context.catalogue;
    catalogue.validate_all(&diagnose::function_names())?;
    let is_chosen =
        |id: &str, file: &str| only.is_empty() || only.iter().any(|part| id.starts_with(part) || file.ends_with(part));
    let rules: Vec<_> = catalogue.rules().iter().filter(|rule| is_chosen(&rule.id, rule.file)).collect();
    ensure!(!rules.is_empty(), "no rule's id starts with, and no rule file ends with, {}", only.join(" or "));
    let mut examples = catalogue.examples()?;
    examples.retain(|example| is_chosen(&example.rule, &example.file));

    let Outcome { mut failures, findings, unneeded } =
        diagnose::examples::run_all(catalogue, &examples, &explain::text_reader(catalogue));
    let untested = rules.iter().filter(|rule| !examples.iter().any(|it| it.fires && it.rule == rule.id));
    failures.extend(untested.map(|rule| rule.error(rule.line, "it has no example with `fires = true`").to_string()));
    for (rule, trigger) in unneeded {
        let reason = "no example needs this trigger; add one with its real message, or delete it";
        let defect = rule.error(trigger.line, reason).to_string();
        if catalogue.is_built_in(rule) { failures.push(defect) } else { complain(&defect) }
    }

    let mut text = if advice { report::advice::pages(&rules, &findings) } else { String::new() };
    text.extend(failures.iter().map(|failure| report::clean(failure) + "\n"));
    let (rules, examples) = (report::counted(rules.len(), "rule"), report::counted(examples.len(), "example"));
    text += &format!("{rules}, {examples}, {} failed\n", failures.len());
    session.write(&text, Stream::Output)?;
    Ok(ExitCode::from(u8::from(!failures.is_empty())))
}
