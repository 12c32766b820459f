//! The diffs that fixes hold: whole for `git apply`, and abridged for people.

use crate::model::{Action, Fix, Report};

const MOST_LINES: usize = 24;

pub fn is_diff(text: &str) -> bool {
    text.starts_with("--- a/") && text.lines().nth(1).is_some_and(|line| line.starts_with("+++ b/"))
}

pub fn render(report: &Report) -> String {
    let fixes = report.findings.iter().flat_map(|finding| &finding.fixes);
    fixes.filter_map(|fix| fix.code.as_deref()).filter(|code| is_diff(code)).collect()
}

/// A diff's first lines. Other code is left whole.
pub fn abridged(code: &str) -> String {
    let more = code.lines().count().saturating_sub(MOST_LINES);
    if more < 2 || !is_diff(code) {
        return code.to_owned();
    }
    let shown: String = code.split_inclusive('\n').take(MOST_LINES).collect();
    format!("{shown}and {more} more lines in --format patch\n")
}

/// Masking drops every control code, but an edit must match its file, and tabs and line endings are harmless.
pub fn restore_spacing(masked: &mut Report, original: &Report) {
    let fixes = masked.findings.iter_mut().flat_map(|finding| &mut finding.fixes);
    for (fix, before) in fixes.zip(original.findings.iter().flat_map(|finding| &finding.fixes)) {
        let Fix { code, actions, .. } = fix;
        if let (Some(code), Some(before)) = (code, before.code.as_deref().filter(|code| is_diff(code))) {
            restore(code, before);
        }
        for pair in actions.iter_mut().zip(&before.actions) {
            if let (Action::Edit { span, new }, Action::Edit { span: span_before, new: new_before }) = pair {
                restore(&mut span.old, &span_before.old);
                restore(new, new_before);
            }
        }
    }
}

/// Whether masking would change more of a diff than `restore_spacing` puts back.
pub fn would_be_masked(diff: &str) -> bool {
    super::clean(diff) != plainly_spaced(diff)
}

fn restore(masked: &mut String, original: &str) {
    if *masked == plainly_spaced(original) {
        original.clone_into(masked);
    }
}

fn plainly_spaced(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\t', " ")
}
