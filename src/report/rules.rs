//! The catalogue, for `mldoctor rules`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::outline::{block, prose};
use super::text::{self, LABEL_WIDTH};
use super::{Style, clean};
use crate::model::{Fix, Severity};
use crate::rules::{Rule, Trigger};

pub fn list(rules: &[&Rule]) -> String {
    let width = rules.iter().map(|rule| rule.id.len()).max().unwrap_or(0).min(36);
    rules.iter().map(|rule| format!("{:width$}  {}\n", rule.id, prose(rule.title))).collect()
}

pub fn show(rule: &Rule, style: Style) -> String {
    let row = |label: &str, text: &str| style.row(&style.dim(label), LABEL_WIDTH, &clean(text));
    let tag = style.severity(&format!("{}[{}]", severity(rule).name(), rule.id), severity(rule));
    let mut page = style.wrap(&format!("{tag}: "), 2, &style.bold(&prose(rule.title)));
    page += &format!("\n{}\n", style.wrap("  ", 2, &prose(rule.cause)));
    for fix in &rule.fixes {
        let (command, code) = (fix.command.map(block), fix.code.map(block));
        page += &text::fix(&Fix { kind: fix.kind, text: prose(fix.text), command, code, actions: Vec::new() }, style);
    }
    page += "\n";
    page.extend(rule.triggers.iter().map(|it| row("fires on", &trigger(it))));
    for (label, ids) in [("explains", &rule.explains), ("formerly", &rule.aliases)] {
        page.extend((!ids.is_empty()).then(|| row(label, &ids.join(", "))));
    }
    page.extend(rule.sources.iter().map(|source| row("source", source)));
    let folder = rule.folder().map(|folder| format!("{folder}/")).unwrap_or_default();
    let proof = format!("yes: the failure was reproduced and the fix was run, in proofs/{folder}{}", rule.id);
    page + &row("proven", if rule.proven { &proof } else { "no" })
        + &row("file", &format!("{}:{}", rule.file, rule.line))
}

pub fn as_json(rule: &Rule) -> Value {
    let fixes = rule.fixes.iter().map(|fix| json!({"kind": fix.kind, "text": prose(fix.text)}));
    json!({
        "id": rule.id,
        "aliases": rule.aliases,
        "severity": severity(rule),
        "title": prose(rule.title),
        "cause": prose(rule.cause),
        "fixes": fixes.collect::<Vec<_>>(),
        "on": kinds(rule),
        "explains": rule.explains,
        "sources": rule.sources,
        "proven": rule.proven,
    })
}

/// A Markdown table for each topic.
pub fn reference(rules: &[&Rule]) -> String {
    let mut topics = BTreeMap::<_, String>::new();
    for rule in rules {
        let is_logged = |kind: &&str| crate::model::kinds::Kind::named(kind).is_some_and(|kind| kind.is_from_log());
        let seen = match (kinds(rule).iter().all(is_logged), kinds(rule).iter().any(is_logged)) {
            (true, _) => "in a log",
            (false, true) => "both",
            (false, false) => "directly",
        };
        let (title, proven) = (super::markdown::escape(&prose(rule.title)), if rule.proven { "yes" } else { "" });
        let row = format!("| `{}` | {title} | {} | {seen} | {proven} |\n", rule.id, severity(rule).name());
        topics.entry(rule.id.split('.').next().unwrap_or_default()).or_default().push_str(&row);
    }
    let head = "| Rule | Finding | Severity | Seen | Proven |\n|---|---|---|---|---|";
    topics.iter().map(|(topic, rows)| format!("## {topic}\n\n{head}\n{rows}")).collect::<Vec<_>>().join("\n")
}

fn severity(rule: &Rule) -> Severity {
    rule.triggers.iter().map(|trigger| trigger.severity).max().unwrap_or_default()
}

fn kinds<'a>(rule: &'a Rule) -> Vec<&'a str> {
    let mut kinds: Vec<_> = rule.triggers.iter().flat_map(|trigger| &trigger.on).copied().collect();
    kinds.sort_unstable();
    kinds.dedup();
    kinds
}

fn trigger(trigger: &Trigger) -> String {
    let mut parts = vec![trigger.on.join(" or ")];
    parts.extend((!trigger.types.is_empty()).then(|| trigger.types.join(" or ")));
    let patterns = trigger.patterns.iter();
    parts.extend(
        patterns.map(|it| format!("{} {} /{}/", it.field, if it.negated { "not" } else { "matches" }, it.regex)),
    );
    parts.extend(trigger.when.map(|_| "under a condition".to_owned()));
    parts.join(", ")
}
