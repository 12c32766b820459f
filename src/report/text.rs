//! The report for a person at a terminal.

use colored::Color;

use super::{Style, diff, plan, repair, summary, why, words};
use crate::model::{Evidence, Finding, Fix, FixKind, Report, Severity, Skipped, Verdict};

/// Wide enough for "workaround" and "won't help".
pub const LABEL_WIDTH: usize = 11;
const WIDEST_ORIGIN: usize = 22;
const MOST_EVIDENCE: usize = 5;
const MOST_EVIDENCE_CHARACTERS: usize = 400;

pub fn render(report: &Report, style: Style) -> String {
    let mut sections = vec![overview(report, style)];
    let mut seen = seen(report);
    sections.extend(report.findings.iter().map(|it| finding(it, seen.take().as_deref(), style)));
    sections.extend(report.why.iter().map(|it| why::text(it, style)));
    sections.extend(report.repair.iter().map(|it| repair::text(it, style)));
    sections.push(skipped(&report.skipped, style));
    sections.push(verdict(report, style));
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

/// What stands above the findings: the machine, the inputs, a plan or a comparison.
pub fn overview(report: &Report, style: Style) -> String {
    let mut sections = Vec::new();
    if report.command == "check" {
        let mut rows: Vec<_> = summary::rows(&report.facts);
        rows.extend(report.checked.iter().map(|it| ("checked".to_owned(), format!("{}: {}", it.what, it.summary))));
        let width = rows.iter().map(|(label, _)| label.len()).max().unwrap_or(0).max(LABEL_WIDTH);
        sections.push(rows.iter().map(|(label, text)| style.row(&style.bold(label), width, text)).collect());
    }
    sections.extend(report.plan.as_ref().map(|it| plan::text(it, style)));
    sections.extend(report.diff.as_ref().map(|it| diff::text(it, style)));
    sections.join("\n")
}

fn skipped(skipped: &[Skipped], style: Style) -> String {
    let row = |alike: &[Skipped]| {
        let what: Vec<_> = alike.iter().map(|it| it.what.as_str()).collect();
        style.row(&style.dim("skipped"), LABEL_WIDTH, &format!("{}: {}", what.join(", "), alike[0].why))
    };
    skipped.chunk_by(|one, next| one.why == next.why).map(row).collect()
}

fn verdict(report: &Report, style: Style) -> String {
    let words = words::verdict(report);
    match report.verdict {
        _ if report.repair.is_some() => style.wrap("", 0, &style.bold(&words)),
        Verdict::Error => style.severity(&words, Severity::Error) + "\n",
        Verdict::Warning => style.severity(&words, Severity::Warning) + "\n",
        Verdict::Ok if report.plan.is_some() || report.diff.is_some() => String::new(),
        Verdict::Ok => style.paint(&words, Color::Green) + "\n",
        Verdict::Unknown => style.wrap("", 0, &words),
    }
}

pub fn finding(finding: &Finding, seen: Option<&str>, style: Style) -> String {
    let tag = style.severity(&words::tag(finding), finding.severity);
    let mut head = style.wrap(&format!("{tag}: "), 2, &style.bold(&finding.title));
    if let Some(location) = &finding.location {
        head += &format!("  {} {}\n", style.paint("-->", Color::Blue), words::place(location));
        head.extend(
            location.code.iter().map(|code| format!("      {}\n", words::shorten(code.trim(), style.width - 6))),
        );
    }

    let is_shown_above = matches!((&finding.evidence[..], &finding.location), ([only], Some(at))
        if at.line == only.line && at.code.as_deref().map(str::trim) == Some(only.text.trim()));
    let mut shown = if is_shown_above { String::new() } else { evidence(&finding.evidence, style) };
    shown.extend(seen.map(|seen| style.row(&style.dim("seen"), LABEL_WIDTH, seen)));
    if !finding.folded.is_empty() {
        shown += &style.row(&style.dim("led to"), LABEL_WIDTH, &finding.folded.join(", "));
    }

    let cause = Some(words::cause(finding)).filter(|cause| !cause.is_empty());
    let cause = cause.map(|cause| style.wrap("  ", 2, &cause)).unwrap_or_default();
    let fixes = finding.fixes.iter().map(|it| fix(it, style)).collect();
    let mut parts = vec![head, shown, cause, fixes];
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

fn evidence(evidence: &[Evidence], style: Style) -> String {
    let shown = &evidence[..evidence.len().min(MOST_EVIDENCE)];
    let width_of = |label: fn(&Evidence) -> String| shown.iter().map(|it| label(it).chars().count()).max().unwrap_or(0);
    // A long name stands once, above its lines, and leaves them the room.
    let names_stand_apart = width_of(words::origin) > WIDEST_ORIGIN;
    let label = if names_stand_apart { words::position } else { words::origin };
    let mut text = String::new();
    for lines in shown.chunk_by(|one, next| one.source == next.source) {
        text.extend(names_stand_apart.then(|| format!("  {}\n", style.dim(&lines[0].source))));
        for line in lines {
            let quoted = words::shorten(&line.text, MOST_EVIDENCE_CHARACTERS) + &words::repeats(line);
            text += &style.row(&style.dim(&label(line)), width_of(label).max(LABEL_WIDTH), &quoted);
        }
    }
    if evidence.len() > shown.len() {
        text += &format!("  {}\n", style.dim(&format!("and {} more in --format json", evidence.len() - shown.len())));
    }
    text
}

pub fn fix(fix: &Fix, style: Style) -> String {
    let colour = match fix.kind {
        FixKind::Fix => Color::Green,
        FixKind::Workaround => Color::Yellow,
        FixKind::Verify => Color::Cyan,
        FixKind::Avoid => Color::Red,
    };
    let code = fix.code.as_deref().map(super::patch::abridged);
    let lines: Vec<_> = fix.command.iter().chain(&code).flat_map(|block| block.lines()).collect();
    style.row(&style.paint(words::fix_label(fix.kind), colour), LABEL_WIDTH, &fix.text) + &block(&lines, style)
}

/// Commands and code are never wrapped; long ones move left instead.
pub fn block(lines: &[&str], style: Style) -> String {
    let mut text = String::new();
    let longest = lines.iter().map(|line| line.chars().count()).max().unwrap_or(0);
    let indent = " ".repeat(if LABEL_WIDTH + 8 + longest <= style.width { LABEL_WIDTH + 8 } else { 4 });
    for line in lines {
        text += &if line.is_empty() { "\n".to_owned() } else { format!("{indent}{}\n", style.bold(line)) };
    }
    text
}

/// The circumstances of a failed run, such as "Windows, notebook, conda, Python 3.8".
pub fn seen(report: &Report) -> Option<String> {
    let facts = matches!(report.command.as_str(), "explain" | "run").then_some(&report.facts)?;
    let mut parts: Vec<String> = Vec::new();
    parts.extend(facts.system.os.value().map(|os| words::system_name(*os).to_owned()));
    parts.extend(facts.run.service.value().cloned());
    parts.extend((facts.run.notebook.value() == Some(&true)).then(|| "notebook".to_owned()));
    parts.extend(facts.run.launcher.value().cloned());
    parts.extend(facts.python.environment.value().cloned());
    parts.extend(facts.python.version.value().map(|version| format!("Python {version}")));
    parts.extend(facts.gpus.devices.value().and_then(|gpus| gpus.first()).map(|gpu| gpu.name.clone()));
    parts.extend(facts.cuda.driver.value().map(|version| format!("driver {version}")));
    parts.retain(|part| !part.is_empty());
    (!parts.is_empty()).then(|| parts.join(", "))
}
