//! Whether versions may be behind a failure.

use super::Failure;
use crate::model::Confidence;
use crate::repair::holds::is_framework;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Blame {
    No,
    /// It looks like a mistake in the code or the data. Only a package that has been left far behind speaks otherwise.
    Doubtful,
    Likely,
}

/// These come of the machine, the data or the user's own wish.
const OF_THE_WORLD: &[&str] = &[
    "BrokenPipeError",
    "ConnectionError",
    "ConnectionRefusedError",
    "EOFError",
    "FileExistsError",
    "FileNotFoundError",
    "IsADirectoryError",
    "KeyboardInterrupt",
    "MemoryError",
    "NotADirectoryError",
    "OutOfMemoryError",
    "PermissionError",
    "TimeoutError",
    "URLError",
];
/// A library raises these for a key or a value that it was given.
const OF_VALUES: &[&str] = &["AssertionError", "IndexError", "KeyError", "ZeroDivisionError"];
const BUILT_IN_TYPES: &[&str] = &["NoneType", "bool", "dict", "float", "int", "list", "str", "tuple"];
/// A rule that knows a failure and says none of these has put it down to something else.
const OF_RELEASES: &[&str] =
    &["deprecat", "newer", "no longer", "older", "release", "dropped", "removed", "renamed", "upgrad", "version"];

impl Failure {
    pub fn blame(&self) -> Blame {
        let (class, message) = (self.class(), &self.exception.message);
        let mut packages: Vec<_> = self.packages().collect();
        packages.dedup();
        let speaks_of_releases = |text: &String| {
            let text = format!(" {}", text.to_lowercase());
            OF_RELEASES.iter().any(|start| text.contains(&format!(" {start}")))
        };
        let rule = self.report.findings.first().filter(|it| it.rule.is_some() && it.confidence > Confidence::Possible);
        let rule_agrees = rule.map(|it| {
            [&it.title].into_iter().chain(&it.cause).chain(it.fixes.iter().map(|it| &it.text)).any(speaks_of_releases)
        });
        let is_of_interface = match class {
            "ImportError" | "ModuleNotFoundError" => true,
            "AttributeError" => !BUILT_IN_TYPES.iter().any(|name| message.starts_with(&format!("'{name}'"))),
            "TypeError" => message.contains("argument"),
            _ => false,
        };
        match () {
            () if self.advice().next().is_some() => Blame::Likely,
            () if self.is_charted && self.exception.in_user_code && message.contains("Did you mean") => Blame::Doubtful,
            () if self.provider.is_some() => Blame::Likely,
            () if rule.is_some_and(|it| it.rule.as_ref().is_some_and(|id| id.starts_with("api.")))
                && rule_agrees == Some(true) =>
            {
                Blame::Likely
            }
            () if OF_THE_WORLD.contains(&class) || class.is_empty() => Blame::No,
            () if packages.is_empty() && is_of_interface => Blame::Likely,
            // What a library returns may have changed.
            () if packages.is_empty()
                && (["AttributeError", "TypeError"].contains(&class) || message.contains("to unpack")) =>
            {
                Blame::Doubtful
            }
            () if packages.is_empty() => Blame::No,
            () if is_of_interface
                || self.is_in_import()
                || speaks_of_releases(message)
                || rule_agrees == Some(true) =>
            {
                Blame::Likely
            }
            () if rule_agrees == Some(false) => Blame::Doubtful,
            () if packages.len() == 1 && (OF_VALUES.contains(&class) || is_framework(packages[0])) => Blame::Doubtful,
            () => Blame::Likely,
        }
    }

    /// Whether a module is missing altogether, which no version of another package supplies.
    pub fn is_of_absence(&self) -> bool {
        let module = self.missing_module();
        let is_of_python = self.report.findings.first().is_some_and(|it| it.title.contains("Python 3"));
        module.is_some_and(|it| !it.contains('.'))
            && self.exception.in_user_code
            && !is_of_python
            && self.advice().next().is_none()
    }

    /// Whether it comes of what an earlier run has written.
    pub fn is_of_leftovers(&self) -> bool {
        self.class() == "FileExistsError"
    }

    /// Whether other versions should have mended it.
    pub fn is_a_clash(&self) -> bool {
        self.blame() == Blame::Likely && !self.is_of_absence()
    }
}
