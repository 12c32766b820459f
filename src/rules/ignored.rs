//! Which findings an id in `ignore` stands for.

use super::Catalogue;
use crate::model::Finding;

impl Catalogue {
    /// A retired rule's successor is often far wider, so its id stands only for the findings that it used to give:
    /// those whose title, cause or evidence holds one of its phrases in `tables/retired.tsv`.
    pub fn is_named_by(&self, finding: &Finding, id: &str) -> bool {
        let Some(rule) = self.rules().iter().find(|rule| finding.rule.as_ref() == Some(&rule.id)) else { return false };
        let code = finding.location.iter().flat_map(|location| &location.code);
        let evidence = finding.evidence.iter().map(|evidence| &evidence.text);
        let mut texts = [&finding.title].into_iter().chain(&finding.cause).chain(code).chain(evidence);
        let tables = self.tables();
        rule.answers_to(id)
            && tables
                .find("retired", id)
                .next()
                .is_none_or(|row| texts.any(|text| holds_one(text, row.text("phrases"))))
    }
}

/// `phrases` has `|` between them.
pub fn holds_one(text: &str, phrases: &str) -> bool {
    phrases.split('|').any(|phrase| !phrase.is_empty() && text.contains(phrase))
}
