//! Keeps control codes and secrets out of a report.

use std::cell::RefCell;
use std::ops::Deref;

use anyhow::Result;
use serde_json::Value;

use super::words;
use crate::model::{Action, Evidence, Report};
use crate::secrets;

/// A report that is safe to print or serve. Only such a one can be rendered, so no command can forget to mask.
#[derive(Debug)]
pub struct Masked(Report);

impl Masked {
    pub fn new(original: &Report) -> Result<Self> {
        let mut report = mask(original)?;
        super::patch::restore_spacing(&mut report, original);
        let considered = report.why.iter_mut().flatten().flat_map(|candidate| &mut candidate.evidence);
        for evidence in report.findings.iter_mut().flat_map(|finding| &mut finding.evidence).chain(considered) {
            evidence.text = words::shorten(&evidence.text, Evidence::LIMIT);
        }
        let steps = report.plan.iter_mut().flat_map(|plan| &mut plan.steps);
        let fixes = report.findings.iter_mut().flat_map(|finding| &mut finding.fixes).chain(steps);
        for action in fixes.flat_map(|fix| &mut fix.actions) {
            // Here a value stands apart from the name that shows it to be a secret.
            if let Action::SetVariable { name, value } = action {
                let masked = secrets::mask(&format!("export {name}=\"{value}\""), &[]);
                *value =
                    masked.split_once("=\"").map_or("", |(_, rest)| rest.strip_suffix('"').unwrap_or(rest)).to_owned();
            }
        }
        Ok(Self(report))
    }
}

impl Deref for Masked {
    type Target = Report;

    fn deref(&self) -> &Report {
        &self.0
    }
}

/// Text that is safe to print: no control codes, and no tokens or keys.
pub fn clean(text: &str) -> String {
    secrets::mask(&without_controls(text), &[])
}

/// A rule may repeat a value without the name that showed it to be secret, so each is masked wherever it stands.
fn mask(report: &Report) -> Result<Report> {
    const MOST_KNOWN: usize = 1000;
    let known = RefCell::new(Vec::new());
    let report = everywhere(report, |text| {
        let text = without_controls(text);
        known.borrow_mut().extend(secrets::in_text(&text).map(str::to_owned));
        text
    })?;
    let mut known = known.into_inner();
    if known.is_empty() {
        return Ok(report);
    }
    known.retain(|value| secrets::is_distinctive(value));
    known.sort();
    known.dedup();
    known.truncate(MOST_KNOWN);
    everywhere(&report, |text| secrets::mask(text, &known))
}

fn without_controls(text: &str) -> String {
    let is_direction_override = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut cleaned = String::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    while let Some(c) = characters.next() {
        match c {
            '\x1b' if characters.next_if_eq(&'[').is_some() => {
                characters.by_ref().find(|c| !matches!(c, ' '..='?'));
            }
            '\n' => cleaned.push(c),
            '\t' => cleaned.push(' '),
            '\u{2028}' | '\u{2029}' | '\u{fffe}' | '\u{ffff}' => {}
            _ if c.is_control() || is_direction_override(c) => {}
            _ => cleaned.push(c),
        }
    }
    cleaned
}

/// Applies `change` to every string, so that a field added later cannot be forgotten.
pub fn everywhere(report: &Report, change: impl Fn(&str) -> String) -> Result<Report> {
    fn visit(value: &mut Value, change: &dyn Fn(&str) -> String) {
        match value {
            Value::String(text) => *text = change(text),
            Value::Array(items) => items.iter_mut().for_each(|item| visit(item, change)),
            Value::Object(fields) => fields.values_mut().for_each(|field| visit(field, change)),
            _ => {}
        }
    }
    let mut value = serde_json::to_value(report)?;
    visit(&mut value, &change);
    Ok(serde_json::from_value(value)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_advice_is_mistaken_for_a_secret() {
        let catalogue = crate::rules::Catalogue::built_in().unwrap();
        let mut texts = Vec::new();
        for rule in catalogue.rules() {
            texts.extend([rule.title, rule.cause].iter().chain(&rule.sources));
            texts.extend(rule.fixes.iter().flat_map(|fix| [Some(fix.text), fix.command, fix.code]).flatten());
        }
        texts.retain(|text| secrets::mask(text, &[]) != *text);
        assert!(texts.is_empty(), "{:#?}", texts.into_iter().map(clean).collect::<Vec<_>>());
    }

    #[test]
    fn drops_control_codes() {
        assert_eq!(clean("\x1b[31mred\x1b[0m\x07\r\u{9b}\u{202e} text\n"), "red text\n");
    }
}
