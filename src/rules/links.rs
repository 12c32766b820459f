//! The sources of a rule that a reader can open.

use url::Url;

use super::rule::{Rule, RuleError};

impl Rule<'_> {
    pub fn links(&self) -> impl Iterator<Item = &str> {
        self.sources.iter().copied().filter(|source| is_link(source))
    }
}

pub fn broken(rule: &Rule) -> impl Iterator<Item = RuleError> {
    let reason = |source| format!("the source `{source}` is no valid address; give a remark as a source of its own");
    let broken = rule.sources.iter().filter(|source| is_meant_as_link(source) && !is_link(source));
    broken.map(move |source| rule.error(rule.line, reason(source)))
}

fn is_meant_as_link(source: &str) -> bool {
    source.starts_with("http://") || source.starts_with("https://")
}

/// A parser of addresses would take a blank, and escape it.
fn is_link(source: &str) -> bool {
    is_meant_as_link(source) && !source.contains(char::is_whitespace) && Url::parse(source).is_ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_built_in_address_is_valid() {
        let catalogue = crate::rules::Catalogue::built_in().unwrap();
        let broken: Vec<_> = catalogue.rules().iter().flat_map(super::broken).map(|it| it.to_string()).collect();
        assert!(broken.is_empty(), "{broken:#?}");
    }
}
