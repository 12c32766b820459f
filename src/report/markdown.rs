//! A report to paste into a bug tracker or a chat.

use super::{Style, diff, plan, repair, summary, text, why, words};
use crate::model::{Finding, Fix, Report};

pub fn render(report: &Report) -> String {
    let mut sections = vec![format!("# mldoctor {}\n\n{}\n", report.command, escape(&words::verdict(report)))];
    sections.extend(report.plan.iter().map(|it| fenced("text", &plan::text(it, Style::PLAIN))));
    sections.extend(report.diff.iter().map(|it| fenced("text", &diff::text(it, Style::PLAIN))));
    sections.extend(report.findings.iter().map(finding));
    let repair = report.repair.iter().map(|it| repair::text(it, Style::PLAIN)).filter(|text| !text.is_empty());
    sections.extend(repair.map(|text| fenced("text", &text)));
    sections.extend(report.why.iter().map(|it| fenced("text", &why::text(it, Style::PLAIN))));

    let mut rows = summary::rows(&report.facts);
    rows.extend(text::seen(report).map(|seen| ("Run".to_owned(), seen)));
    rows.extend(report.checked.iter().map(|it| ("Checked".to_owned(), format!("{}: {}", it.what, it.summary))));
    rows.extend(report.skipped.iter().map(|it| ("Skipped".to_owned(), format!("{}: {}", it.what, it.why))));
    rows.push(("mldoctor".to_owned(), report.version.clone()));
    let rows: String = rows.iter().map(|(label, text)| format!("| {} | {} |\n", escape(label), escape(text))).collect();
    sections.push(format!("## Environment\n\n| | |\n|---|---|\n{rows}"));
    sections.join("\n")
}

fn finding(finding: &Finding) -> String {
    let mut parts = vec![format!("## {}: {}\n", finding.severity.name(), escape(&finding.title))];
    let mut about: Vec<_> = finding.rule.iter().map(|id| format!("Rule `{id}`.")).collect();
    about.extend(finding.location.iter().map(|location| format!("At {}.", escape(&words::place(location)))));
    about.extend((!finding.folded.is_empty()).then(|| format!("It led to `{}`.", finding.folded.join("`, `"))));
    parts.extend((!about.is_empty()).then(|| about.join(" ") + "\n"));
    parts.extend(finding.location.iter().flat_map(|location| &location.code).map(|code| fenced("python", code)));
    if !finding.evidence.is_empty() {
        let lines =
            finding.evidence.iter().map(|it| format!("{}: {}{}\n", words::origin(it), it.text, words::repeats(it)));
        parts.push(fenced("text", &lines.collect::<String>()));
    }
    parts.push(escape(&words::cause(finding)) + "\n");
    parts.extend(finding.fixes.iter().map(fix));
    parts.join("\n")
}

fn fix(fix: &Fix) -> String {
    let mut parts = vec![format!("**{}:** {}\n", words::fix_label(fix.kind), escape(&fix.text))];
    parts.extend(fix.command.iter().map(|command| fenced("sh", command)));
    parts.extend(fix.code.iter().map(|code| fenced("", &super::patch::abridged(code))));
    parts.join("\n")
}

/// The fence is longer than any run of backticks in the text, so that the text cannot close it.
fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat((longest + 1).max(3));
    format!("{fence}{language}\n{}\n{fence}\n", text.trim_end())
}

/// One line of text that forms no markup, link, image or mention.
pub fn escape(text: &str) -> String {
    let characters: Vec<_> = text.chars().collect();
    let is_word = |at: Option<usize>| at.and_then(|at| characters.get(at)).is_some_and(|c| c.is_alphanumeric());
    let mut escaped = String::new();
    for (at, &c) in characters.iter().enumerate() {
        match c {
            '\n' => escaped.push(' '),
            '_' if is_word(at.checked_sub(1)) && is_word(Some(at + 1)) => escaped.push(c),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' => escaped.extend(['\\', c]),
            '-' | '+' | '=' if at == 0 => escaped.extend(['\\', c]),
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            // A backslash does not stop a tracker from notifying the name that follows; a word joiner does.
            '@' => escaped += "@&#8288;",
            _ => escaped.push(c),
        }
    }
    escaped
}
