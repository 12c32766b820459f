//! Phrases that every format shares.

use crate::model::facts::Os;
use crate::model::{Confidence, Evidence, Finding, FixKind, Location, Report, Severity, Verdict};

/// Such as `error[spawn.no-main-guard]`.
pub fn tag(finding: &Finding) -> String {
    let severity = finding.severity.name();
    finding.rule.as_ref().map_or(severity.to_owned(), |id| format!("{severity}[{id}]"))
}

pub fn fix_label(kind: FixKind) -> &'static str {
    match kind {
        FixKind::Fix => "fix",
        FixKind::Workaround => "workaround",
        FixKind::Verify => "verify",
        FixKind::Avoid => "won't help",
    }
}

/// The cause, or what is to be said for want of one.
pub fn cause(finding: &Finding) -> String {
    match (&finding.cause, &finding.rule) {
        (Some(cause), _) if finding.confidence == Confidence::Possible => format!("A possible cause: {cause}"),
        (Some(cause), _) => cause.clone(),
        (None, None) => "No rule knows this failure, so mldoctor can only show where it happened.".to_owned(),
        (None, Some(_)) => String::new(),
    }
}

/// Such as `train.py:78, in main` or `cell 70, line 2`.
pub fn place(location: &Location) -> String {
    let mut parts: Vec<String> = location.file.iter().cloned().collect();
    parts.extend(location.cell.map(|cell| format!("cell {cell}")));
    match (location.line, &mut parts[..]) {
        (Some(line), [file]) if location.cell.is_none() => *file = format!("{file}:{line}"),
        (Some(line), _) => parts.push(format!("line {line}")),
        (None, _) => {}
    }
    parts.extend(location.function.iter().filter(|name| !name.starts_with('<')).map(|name| format!("in {name}")));
    parts.join(", ")
}

/// Such as `job.log:142, rank 3`.
pub fn origin(evidence: &Evidence) -> String {
    let mut origin = evidence.source.clone();
    origin.extend(evidence.line.map(|line| format!(":{line}")));
    origin.extend(evidence.rank.map(|rank| format!(", rank {rank}")));
    origin
}

/// Such as `line 142, rank 3`.
pub fn position(evidence: &Evidence) -> String {
    let parts = [evidence.line.map(|line| format!("line {line}")), evidence.rank.map(|rank| format!("rank {rank}"))];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

pub fn repeats(evidence: &Evidence) -> String {
    if evidence.count > 1 { format!(" ({} times)", evidence.count) } else { String::new() }
}

pub fn verdict(report: &Report) -> String {
    if let Some(repair) = &report.repair {
        return repair.summary.clone();
    }
    let counts = [(Severity::Error, "error"), (Severity::Warning, "warning")]
        .map(|(severity, noun)| (report.count(severity), noun));
    let counts: Vec<_> =
        counts.iter().filter(|(count, _)| *count > 0).map(|&(count, noun)| counted(count, noun)).collect();
    match (report.verdict, report.command.as_str()) {
        (Verdict::Warning, "check") if !report.skipped.is_empty() => counts.join(", ") + ". Some things were skipped.",
        (Verdict::Error | Verdict::Warning, _) => counts.join(", "),
        (Verdict::Ok, _) if report.skipped.is_empty() => "No problems found.".to_owned(),
        (Verdict::Ok, _) => "No problems found in what was checked. Some things were skipped.".to_owned(),
        (Verdict::Unknown, "explain") if !report.checked.is_empty() => {
            "No failure recognised. That does not show that the run succeeded: \
            errors go to standard error, so capture it too, with 2>&1."
                .to_owned()
        }
        (Verdict::Unknown, "run") => "No failure recognised in the command's output.".to_owned(),
        (Verdict::Unknown, _) => "No verdict: not everything could be checked.".to_owned(),
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// At most `limit` characters, the last three of them dots if any were cut.
pub fn shorten(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    text.chars().take(limit.saturating_sub(3)).chain("...".chars()).collect()
}

pub fn system_name(os: Os) -> &'static str {
    match os {
        Os::Linux => "Linux",
        Os::Windows => "Windows",
        Os::Macos => "macOS",
    }
}
