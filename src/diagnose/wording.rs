//! Writes a rule's texts out for one match.

use super::matcher::Match;
use super::missing::GAP;
use super::scope::{Interpreter, Output};
use crate::model::{Finding, Fix};
use crate::rules::FixTemplate;

pub fn fill_in(finding: &mut Finding, matched: &Match, interpreter: &Interpreter) {
    let Match { rule, trigger, variables } = matched;
    let writer = Writer { matched, interpreter };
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
}

impl Writer<'_> {
    fn fix(&self, fix: &FixTemplate) -> Option<Fix> {
        let block = |template: Option<&str>, output| {
            let text = self.render(template?, output, fix.line)?;
            Some(text.trim_start_matches('\n').trim_end().to_owned()).filter(|text| !text.is_empty())
        };
        Some(Fix {
            kind: fix.kind,
            text: self.prose(fix.text, fix.line)?,
            // Better no command than one with a hole in it.
            command: block(fix.command, Output::Command).filter(|command| !command.contains(GAP)),
            code: block(fix.code, Output::Prose).map(|code| code.replace(GAP, "...")),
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
