//! Lists the catalogue's rules, and runs their examples.

use std::collections::HashSet;

use anyhow::{Result, ensure};

use super::{Context, explain};
use crate::diagnose::{self, examples::Outcome};
use crate::report;
use crate::rules::Rule;

/// What running the examples of some rules gave. Its texts are masked.
pub struct Tested {
    pub rules: usize,
    pub examples: usize,
    /// Each with its file and line.
    pub failures: Vec<String>,
    /// What each example was told, if that was asked.
    pub advice: Option<String>,
}

/// The rules whose id or title holds `word`, in the order of their ids.
pub fn list<'a>(context: &'a Context, word: &str) -> Result<Vec<&'a Rule<'a>>> {
    let word = word.to_lowercase();
    let mut rules: Vec<&Rule> = context.catalogue.rules().iter().collect();
    rules.retain(|rule| rule.id.contains(&word) || rule.title.to_lowercase().contains(&word));
    ensure!(!rules.is_empty(), "no rule's id or title holds `{word}`; `mldoctor rules list` shows them all");
    rules.sort_by_key(|rule| &rule.id);
    Ok(rules)
}

/// `only` holds starts of ids and ends of files' names. If it is empty, every rule is tested.
pub fn test(context: &Context, only: &[String], with_advice: bool) -> Result<Tested> {
    let catalogue = &context.catalogue;
    catalogue.validate_all(&diagnose::function_names())?;
    let is_chosen =
        |id: &str, file: &str| only.is_empty() || only.iter().any(|part| id.starts_with(part) || file.ends_with(part));
    let rules: Vec<_> = catalogue.rules().iter().filter(|rule| is_chosen(&rule.id, rule.file)).collect();
    ensure!(!rules.is_empty(), "no rule's id starts with, and no rule file ends with, {}", only.join(" or "));
    let mut examples = catalogue.examples()?;
    examples.retain(|example| is_chosen(&example.rule, &example.file));

    let Outcome { mut failures, findings, unneeded } =
        diagnose::examples::run_all(catalogue, &examples, || explain::text_reader(catalogue));
    let tested: HashSet<_> = examples.iter().filter(|it| it.fires).map(|it| &it.rule).collect();
    let untested = rules.iter().filter(|rule| !tested.contains(&rule.id));
    failures.extend(untested.map(|rule| rule.error(rule.line, "it has no example with `fires = true`").to_string()));
    for (rule, trigger) in unneeded {
        let reason = "no example needs this trigger; add one with its real message, or delete it";
        let defect = rule.error(trigger.line, reason).to_string();
        if catalogue.is_built_in(rule) { failures.push(defect) } else { context.notice(&defect) }
    }
    Ok(Tested {
        rules: rules.len(),
        examples: examples.len(),
        failures: failures.iter().map(|failure| report::clean(failure)).collect(),
        advice: with_advice.then(|| report::advice::pages(&rules, &findings)),
    })
}
