//! The advice that rules give for their examples, as text to read and to compare. `tests/advice/` keeps it.

use minijinja::machinery::{Token, tokenize};

use super::words::fix_label;
use crate::model::{Confidence, Finding};
use crate::rules::Rule;

/// What `rules` said in `findings`, under the name of each rule file.
pub fn pages(rules: &[&Rule], findings: &[Finding]) -> String {
    let mut text = String::new();
    for rules in rules.chunk_by(|one, next| one.file == next.file) {
        text += &format!("# {}\n\n", rules[0].file);
        for rule in rules {
            let own: Vec<_> = findings.iter().filter(|finding| finding.rule.as_ref() == Some(&rule.id)).collect();
            text += &advice(rule, &own);
        }
    }
    super::clean(&text)
}

fn advice(rule: &Rule, findings: &[&Finding]) -> String {
    let said: Vec<_> = findings.iter().map(|finding| parts(finding)).collect();
    let mut page = format!("## {}\n", rule.id);
    for (at, (finding, parts)) in findings.iter().zip(&said).enumerate() {
        let confidence = match finding.confidence {
            Confidence::Certain => ", certain",
            Confidence::Likely => "",
            Confidence::Possible => ", possible",
        };
        page += &format!("{}. {}{confidence}: {}\n", at + 1, finding.severity.name(), finding.title);
        for (place, (label, text)) in parts.iter().enumerate() {
            // What repeats is written once, so that a change to it is one line of a diff.
            match said[..at].iter().position(|earlier| earlier.get(place) == parts.get(place)) {
                Some(earlier) => page += &row(label, &format!("as in {}", earlier + 1)),
                None => page += &row(label, text),
            }
        }
    }
    let titles = findings.iter().map(|finding| finding.title.as_str());
    let all = squeezed(&titles.chain(said.iter().flatten().map(|(_, text)| text.as_str())).collect::<String>());
    for template in templates(rule).filter(|template| words(template).any(|words| !all.contains(&words))) {
        page += &row("not all shown", template.trim());
    }
    page + "\n"
}

/// The cause and each fix, with its label.
fn parts(finding: &Finding) -> Vec<(&'static str, String)> {
    let fixes = finding.fixes.iter().map(|fix| {
        let command = fix.command.iter().map(|command| format!("\n$ {command}"));
        let code = fix.code.iter().map(|code| format!("\n{code}"));
        (fix_label(fix.kind), std::iter::once(fix.text.clone()).chain(command).chain(code).collect())
    });
    finding.cause.iter().map(|cause| ("cause", cause.clone())).chain(fixes).collect()
}

fn row(label: &str, text: &str) -> String {
    let lines: Vec<_> = text.lines().map(|line| format!("     {line}").trim_end().to_owned()).collect();
    format!("   {label}: {}\n", lines.join("\n").trim_start())
}

fn templates<'a>(rule: &'a Rule) -> impl Iterator<Item = &'a str> {
    let of_triggers = rule.triggers.iter().flat_map(|trigger| [trigger.title, trigger.cause]);
    let of_fixes = rule.fixes.iter().flat_map(|fix| [Some(fix.text), fix.command, fix.code]);
    [rule.title, rule.cause].into_iter().chain(of_triggers.chain(of_fixes).flatten())
}

/// The fixed text of a template, piece by piece. A branch that no example takes leaves a piece unsaid.
fn words(template: &str) -> impl Iterator<Item = String> {
    let mut is_printed = false;
    tokenize(template, false, Default::default()).map_while(Result::ok).filter_map(move |(token, _)| match token {
        Token::TemplateData(text) => Some(squeezed(text)),
        Token::Str(text) if is_printed => Some(squeezed(text)),
        Token::String(text) if is_printed => Some(squeezed(&text)),
        Token::VariableStart | Token::VariableEnd => {
            is_printed = matches!(token, Token::VariableStart);
            None
        }
        _ => None,
    })
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}
