//! Which rules matched, and why one led.

use super::text::LABEL_WIDTH;
use super::{Style, words};
use crate::model::why::Candidate;

const MOST_QUOTED: usize = 120;

pub fn text(candidates: &[Candidate], style: Style) -> String {
    if candidates.is_empty() {
        return "No rule matched, and no line looks like an error.\n".to_owned();
    }
    let rows = |it: &Candidate| {
        let name = it.rule.as_deref().unwrap_or("no rule");
        let mut rows = style.row(&style.bold(it.outcome.name()), LABEL_WIDTH, &format!("{name}: {}", it.reason));
        if let Some(evidence) = &it.evidence {
            let quoted = words::shorten(evidence.text.lines().next().unwrap_or_default(), MOST_QUOTED);
            rows += &style.row("", LABEL_WIDTH, &style.dim(&format!("{}: {quoted}", words::origin(evidence))));
        }
        rows
    };
    format!("{}\n{}", style.bold("What matched, and why:"), candidates.iter().map(rows).collect::<String>())
}
