//! Runs rules' examples against the whole catalogue, so that no rule can take another's case.

use anyhow::{Context, Error, Result, bail, ensure};
use rayon::prelude::*;
use serde_json::{Map, Value, json};

use super::Judge;
use crate::model::kinds::{Given, Kind, Seen};
use crate::model::{Evidence, Facts, Finding, Observation};
use crate::rules::spelling;
use crate::rules::{Catalogue, Example, ExampleInput, Rule, Trigger};

/// Turns the text of a log into what `explain` would read from it.
type ReadLog<'a> = &'a dyn Fn(&str) -> (Vec<Observation>, Facts);

#[derive(Default)]
pub struct Outcome<'a> {
    /// What went wrong, with the example's file and line.
    pub failures: Vec<String>,
    /// What each example that fires was told, in the order of the examples.
    pub findings: Vec<Finding>,
    /// The triggers without which every example of their rule would be told the same.
    pub unneeded: Vec<(&'a Rule<'a>, &'a Trigger<'a>)>,
}

/// `reader` makes a `ReadLog` for each thread.
pub fn run_all<'a, R: Fn(&str) -> (Vec<Observation>, Facts)>(
    catalogue: &'a Catalogue,
    examples: &[Example],
    reader: impl Fn() -> R + Sync,
) -> Outcome<'a> {
    let by_rule: Vec<_> = examples.chunk_by(|one, next| one.rule == next.rule).collect();
    // Each share compiles its own patterns, so there are no more shares than threads.
    let shares = by_rule.par_chunks(by_rule.len().div_ceil(rayon::current_num_threads()).max(1));
    shares.map(|share| run_share(catalogue, share, &reader())).reduce(Outcome::default, |mut all, more| {
        all.failures.extend(more.failures);
        all.findings.extend(more.findings);
        all.unneeded.extend(more.unneeded);
        all
    })
}

fn run_share<'a>(catalogue: &'a Catalogue, by_rule: &[&[Example]], read_log: ReadLog) -> Outcome<'a> {
    let (mut judge, mut outcome) = (Judge::new(catalogue), Outcome::default());
    for &examples in by_rule {
        let (mut fired, failed_before) = (Vec::new(), outcome.failures.len());
        for example in examples {
            judge.matcher.fired = Some(Vec::new());
            match run(&mut judge, example, read_log) {
                Ok(finding) => {
                    let triggers = judge.matcher.fired.take().unwrap_or_default();
                    fired.extend(finding.map(|finding| Fired { example, finding, triggers }));
                }
                Err(error) => {
                    outcome.failures.push(format!("{}:{}: {}: {error:#}", example.file, example.line, example.rule));
                }
            }
        }
        if let Ok(rule) = catalogue.rule(&examples[0].rule)
            && rule.triggers.len() > 1
            && outcome.failures.len() == failed_before
        {
            let unneeded = rule.triggers.iter().filter(|it| !is_needed(rule, it, &fired, &mut judge, read_log));
            outcome.unneeded.extend(unneeded.map(|trigger| (rule, trigger)));
        }
        outcome.findings.extend(fired.into_iter().map(|it| it.finding));
    }
    outcome
}

/// An example that got its rule's finding.
struct Fired<'a, 'e> {
    example: &'e Example,
    finding: Finding,
    /// Those of any rule that fired on it.
    triggers: Vec<&'a Trigger<'a>>,
}

/// Whether one of the examples fails, or is told something else, once the trigger is switched off.
fn is_needed<'a>(
    rule: &Rule<'a>,
    trigger: &'a Trigger<'a>,
    fired: &[Fired<'a, '_>],
    judge: &mut Judge<'a>,
    read_log: ReadLog,
) -> bool {
    let fires = |trigger: &Trigger<'a>, on: &Fired<'a, '_>| on.triggers.iter().any(|&it| std::ptr::eq(it, trigger));
    let mut reached = fired.iter().filter(|on| fires(trigger, on));
    // Where it is the only one of its rule that fires, there is no need to try without it.
    if reached.clone().any(|on| rule.triggers.iter().filter(|it| fires(it, on)).count() == 1) {
        return true;
    }
    let advice = |it: &Finding| json!([it.severity, it.confidence, it.title, it.cause, it.fixes]);
    judge.matcher.switched_off = Some(trigger);
    let is_needed = reached.any(|on| {
        run(judge, on.example, read_log).ok().flatten().is_none_or(|now| advice(&now) != advice(&on.finding))
    });
    judge.matcher.switched_off = None;
    is_needed
}

fn run(judge: &mut Judge, example: &Example, read_log: ReadLog) -> Result<Option<Finding>> {
    let mut facts = given_facts(&example.facts)?;
    let observations = match &example.input {
        ExampleInput::Log(text) => {
            let (mut observations, from_log) = read_log(text);
            facts.fill_from(from_log);
            judge.investigate(&mut observations, &facts)?;
            observations
        }
        ExampleInput::Observation { kind, fields } => vec![given_observation(kind, fields)?],
    };
    let mut diagnosis = judge.diagnose(&facts, &observations);
    ensure!(diagnosis.defects.is_empty(), "{}", diagnosis.defects.join("; "));

    let place = diagnosis.findings.iter().position(|finding| finding.rule.as_ref() == Some(&example.rule));
    let must_lead = matches!(example.input, ExampleInput::Log(_));
    match place {
        Some(_) if !example.fires => bail!("it fires, and should not"),
        None if !example.fires => Ok(None),
        Some(place) if place == 0 || !must_lead => {
            let finding = diagnosis.findings.swap_remove(place);
            check_words(&finding, &example.says)?;
            Ok(Some(finding))
        }
        _ => match diagnosis.findings.first() {
            Some(Finding { rule: Some(other), .. }) => bail!("`{other}` takes this example"),
            Some(unexplained) => bail!("it does not explain the failure that leads: {}", unexplained.title),
            None => bail!("it does not fire"),
        },
    }
}

fn check_words(finding: &Finding, says: &[String]) -> Result<()> {
    let fixes = finding.fixes.iter().flat_map(|fix| [Some(&fix.text), fix.command.as_ref(), fix.code.as_ref()]);
    let texts = [Some(&finding.title), finding.cause.as_ref()].into_iter().chain(fixes).flatten();
    let said = texts.map(String::as_str).collect::<Vec<_>>().join(" | ");
    match says.iter().find(|words| !said.contains(words.as_str())) {
        Some(words) => bail!("it does not say \"{words}\", but: {said}"),
        None => Ok(()),
    }
}

fn given_observation(kind: &str, fields: &str) -> Result<Observation> {
    let kind = Kind::named(kind).with_context(|| format!("unknown kind `{kind}`"))?;
    let mut fields: Map<String, Value> = toml::from_str(fields)?;
    spelling::value(kind.shape(), "obs", &fields.clone().into()).map_err(Error::msg)?;
    for field in kind.shape().fields() {
        fields.entry(&field.name).or_insert(Value::Null);
    }
    Ok(Observation::new(Seen::Given(Given { kind, fields })).with_evidence(Evidence::new("example", kind.name)))
}

/// Reads facts written as plain values. `{}` is an absent fact, and a package may be just its version.
fn given_facts(text: &str) -> Result<Facts> {
    let mut groups: Map<String, Value> = toml::from_str(text)?;
    for (group, facts) in &mut groups {
        let shape = spelling::field(Facts::shape(), "facts", group).map_err(Error::msg)?;
        for (name, fact) in facts.as_object_mut().with_context(|| format!("`facts.{group}` is not a table"))? {
            let check = |shape| spelling::value(&shape, &format!("{group}.{name}"), fact);
            spelling::fact(&shape, group, name).and_then(check).map_err(Error::msg)?;
            *fact = match fact.take() {
                Value::Object(table) if table.is_empty() => json!({"absent": true}),
                Value::String(version) if group == "packages" => json!({"value": {"version": version}}),
                value => json!({"value": value}),
            };
        }
    }
    serde_json::from_value(Value::Object(groups)).context("`facts`")
}
