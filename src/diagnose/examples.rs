//! Runs rules' examples against the whole catalogue, so that no rule can take another's case.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value, json};

use super::Judge;
use crate::model::kinds::{Given, Kind, Seen};
use crate::model::{Evidence, Facts, Finding, Observation};
use crate::rules::{Catalogue, Example, ExampleInput};

/// Turns the text of a log into what `explain` would read from it.
pub type ReadLog<'a> = &'a dyn Fn(&str) -> (Vec<Observation>, Facts);

#[derive(Default)]
pub struct Outcome {
    /// What went wrong, with the example's file and line.
    pub failures: Vec<String>,
    /// What each example that fires was told, in the order of the examples.
    pub findings: Vec<Finding>,
}

pub fn run_all(catalogue: &Catalogue, examples: &[Example], read_log: ReadLog) -> Outcome {
    let (mut judge, mut outcome) = (Judge::new(catalogue), Outcome::default());
    for example in examples {
        match run(&mut judge, example, read_log) {
            Ok(finding) => outcome.findings.extend(finding),
            Err(error) => {
                outcome.failures.push(format!("{}:{}: {}: {error:#}", example.file, example.line, example.rule));
            }
        }
    }
    outcome
}

fn run(judge: &mut Judge, example: &Example, read_log: ReadLog) -> Result<Option<Finding>> {
    let mut facts = given_facts(&example.facts)?;
    let observations = match &example.input {
        ExampleInput::Log(text) => {
            let (observations, from_log) = read_log(text);
            facts.fill_from(from_log);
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
    if let Some(unknown) = fields.keys().find(|name| !kind.has_field(name)) {
        bail!("`{}` has no field `{unknown}`", kind.name);
    }
    for field in kind.fields {
        fields.entry(field.name).or_insert(Value::Null);
    }
    Ok(Observation::new(Seen::Given(Given { kind, fields })).with_evidence(Evidence::new("example", kind.name)))
}

/// Reads facts written as plain values. `{}` is an absent fact, and a package may be just its version.
fn given_facts(text: &str) -> Result<Facts> {
    let mut groups: Map<String, Value> = toml::from_str(text)?;
    for (group, facts) in &mut groups {
        let fields = Facts::GROUPS.iter().find(|(name, _)| name == group).map(|(_, fields)| fields);
        ensure!(fields.is_some() || group == "packages" || group == "env", "unknown group of facts `{group}`");
        for (name, fact) in facts.as_object_mut().with_context(|| format!("`facts.{group}` is not a table"))? {
            let is_known = fields.is_none_or(|fields| fields.iter().any(|field| field.name == name));
            ensure!(is_known, "unknown fact `{group}.{name}`");
            *fact = match fact.take() {
                Value::Object(table) if table.is_empty() => json!({"absent": true}),
                Value::String(version) if group == "packages" => json!({"value": {"version": version}}),
                value => json!({"value": value}),
            };
        }
    }
    serde_json::from_value(Value::Object(groups)).context("`facts`")
}
