//! Workflow commands that make GitHub Actions annotate the right lines.

use std::path::{Path, PathBuf};

use super::{Style, Surroundings, repair, text, words};
use crate::model::{Finding, Report, Severity};
use crate::system::path::tidy;

pub fn render(report: &Report, surroundings: &Surroundings) -> String {
    let mut prose = text::overview(report, Style::PLAIN);
    prose.extend(report.skipped.iter().map(|it| format!("skipped {}: {}\n", it.what, it.why)));
    prose.extend(report.repair.iter().map(|it| repair::text(it, Style::PLAIN)));
    let mut page: String = prose.lines().map(inert).collect();
    page.extend(report.findings.iter().map(|finding| annotation(finding, surroundings)));
    // A repair's summary may quote an installer.
    page + &if report.repair.is_some() {
        words::verdict(report).lines().map(inert).collect()
    } else {
        words::verdict(report) + "\n"
    }
}

/// The runner obeys `::` at the start of a line, even after blanks, and `##[` anywhere.
fn inert(line: &str) -> String {
    format!("| {}\n", line.replace("##[", "## ["))
}

fn annotation(finding: &Finding, surroundings: &Surroundings) -> String {
    let level = if finding.severity == Severity::Info { "notice" } else { finding.severity.name() };
    let mut properties = Vec::new();
    if let Some((file, line)) = place(finding, &surroundings.folder) {
        let file = from_workspace(Path::new(file), surroundings).to_string_lossy().replace('\\', "/");
        properties.push(format!("file={}", escape_property(file.trim_start_matches("./"))));
        properties.extend(line.map(|line| format!("line={line}")));
    }
    properties.push(format!("title={}", escape_property(finding.rule.as_deref().unwrap_or("mldoctor"))));
    let message = text::finding(finding, None, Style::PLAIN);
    format!("::{level} {}::{}\n", properties.join(","), escape(message.trim_end()).replace("##[", "## ["))
}

/// GitHub takes paths from the workspace's root, wherever the step ran.
fn from_workspace(file: &Path, Surroundings { workspace, folder, .. }: &Surroundings) -> PathBuf {
    // A log's paths are relative to where its program ran, which may have been the root.
    let is_from_root = !folder.join(file).exists() && workspace.join(file).exists();
    let whole = tidy(&if is_from_root { workspace } else { folder }.join(file));
    let within = |whole: &Path, root: &Path| Some(whole.strip_prefix(root).ok()?.to_owned());
    let through_links = || within(&whole.canonicalize().unwrap_or(whole.clone()), &workspace.canonicalize().ok()?);
    within(&whole, workspace).or_else(through_links).unwrap_or(file.to_owned())
}

/// The user's own code if it is known, and otherwise the line of the log.
fn place<'a>(finding: &'a Finding, folder: &Path) -> Option<(&'a str, Option<u64>)> {
    let in_code = finding.location.as_ref().and_then(|location| {
        // A line of a cell is not a line of the notebook's file.
        Some((location.file.as_deref()?, location.line.filter(|_| location.cell.is_none())))
    });
    let in_log = finding.evidence.first().filter(|it| it.line.is_some() && folder.join(&it.source).is_file());
    in_code.or(in_log.map(|evidence| (evidence.source.as_str(), evidence.line)))
}

fn escape(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape(text).replace(':', "%3A").replace(',', "%2C")
}
