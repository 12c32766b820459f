//! Writes a rule's texts out for one match.

use super::matcher::Match;
use super::missing::GAP;
use super::scope::{Interpreter, Output};
use crate::model::{Action, Finding, Fix, Observation, Span};
use crate::resolve::command;
use crate::rules::FixTemplate;

pub fn fill_in(finding: &mut Finding, observation: &Observation, matched: &Match, interpreter: &Interpreter) {
    let Match { rule, trigger, variables, .. } = matched;
    let writer = Writer { matched, interpreter, span: observation.span.as_ref() };
    interpreter.ledger.note(&observation.actions);
    finding.rule = Some(rule.id.clone());
    finding.confidence = trigger.confidence;
    finding.title = writer.prose(trigger.title.unwrap_or(rule.title), rule.line).unwrap_or(rule.id.clone());
    finding.cause = writer.prose(trigger.cause.unwrap_or(rule.cause), rule.line);
    finding.links = rule.links().map(str::to_owned).collect();
    finding.fixes = (rule.fixes.iter())
        .filter(|fix| interpreter.holds(rule, fix.line, fix.when, variables))
        .filter_map(|fix| writer.fix(fix))
        .collect();
}

struct Writer<'a> {
    matched: &'a Match<'a>,
    interpreter: &'a Interpreter,
    span: Option<&'a Span>,
}

impl Writer<'_> {
    fn fix(&self, fix: &FixTemplate) -> Option<Fix> {
        let block = |template: Option<&str>, output| {
            let text = self.render(template?, output, fix.line)?;
            Some(text.trim_start_matches('\n').trim_end().to_owned()).filter(|text| !text.is_empty())
        };
        // Better no action than one with a hole in it.
        let whole = |template, output| block(template, output).filter(|text| !text.contains(GAP));
        let (text, ledger) = (self.prose(fix.text, fix.line)?, &self.interpreter.ledger);
        let mut actions = ledger.actions_in(&whole(fix.command, Output::Command).unwrap_or_default());
        let edit = self.span.cloned().zip(whole(fix.edit, Output::Prose));
        actions.extend(edit.map(|(span, new)| Action::Edit { span, new }));
        Some(Fix {
            kind: fix.kind,
            text,
            command: command::render(&actions, &ledger.facts),
            code: block(fix.code, Output::Prose).map(|code| code.replace(GAP, "...")),
            actions,
        })
    }

    /// One paragraph: the line breaks of a rule file are only for its reader.
    fn prose(&self, template: &str, line: u32) -> Option<String> {
        let text = self.render(template, Output::Prose, line)?.replace(GAP, "(unknown)");
        Some(text.split_whitespace().collect::<Vec<_>>().join(" ")).filter(|text| !text.is_empty())
    }

    fn render(&self, template: &str, output: Output, line: u32) -> Option<String> {
        let note = |reason: String| self.interpreter.note_defect(self.matched.rule.error(line, reason));
        let text = self.interpreter.render(template, output, &self.matched.variables);
        let text = text.map_err(|error| note(error.to_string())).ok()?;
        if text.contains(GAP) {
            note(format!("prints a value that is missing: {}", text.trim().replace(GAP, "<MISSING>")));
        }
        Some(text)
    }
}
