//! Decides the few `if` tests whose outcome files alone settle.

use std::cmp::Ordering;

use super::lexer::Token;
use crate::model::facts::Os;

/// A longer test is not one of those that are understood.
const MOST_TOKENS: usize = 80;

/// What a module can find out about where it runs.
pub struct Setting<'a> {
    pub version: [u64; 3],
    pub os: Os,
    pub is_main: bool,
    /// The result of a call such as `is_torch_available()`, by the function's name.
    pub guard: &'a dyn Fn(&str) -> Option<bool>,
}

impl Setting<'_> {
    pub(super) fn decide(&self, test: &[Token]) -> Option<bool> {
        let depth = test.first().filter(|_| test.len() <= MOST_TOKENS)?.depth;
        // These bind more loosely than `or`.
        if test.iter().any(|token| token.depth == depth && matches!(token.text, "if" | ":=")) {
            return None;
        }
        for (operator, decisive) in [("or", true), ("and", false)] {
            let is_operator = |token: &Token| token.depth == depth && token.text == operator;
            if test.iter().any(is_operator) {
                let parts: Vec<_> = test.split(is_operator).map(|part| self.decide(part)).collect();
                let settled = parts.contains(&Some(decisive)).then_some(decisive);
                return settled.or_else(|| (!parts.contains(&None)).then_some(!decisive));
            }
        }
        match test {
            [not, rest @ ..] if not.text == "not" => self.decide(rest).map(|value| !value),
            [open, inner @ .., _] if open.text == "(" && inner.iter().all(|token| token.depth > depth) => {
                self.decide(inner)
            }
            _ if test.iter().any(|token| matches!(token.text, "in" | "is")) => None,
            _ => self.atom(&test.iter().map(|token| token.text).collect::<String>().replace('\'', "\"")),
        }
    }

    fn atom(&self, text: &str) -> Option<bool> {
        // NumPy and scikit-learn import nothing while `__NUMPY_SETUP__` is set, which is during their own build.
        if text.ends_with("TYPE_CHECKING") && !text.contains(['=', '(']) || text.ends_with("_SETUP__") {
            return Some(false);
        }
        if matches!(text, "True" | "False") {
            return Some(text == "True");
        }
        if let Some(function) = text.strip_suffix("()") {
            return (self.guard)(function.rsplit('.').next()?);
        }
        let text = text.strip_prefix('_').filter(|rest| !rest.starts_with('_')).unwrap_or(text);
        if let Some((subject, prefix)) = text.split_once(".startswith(") {
            return Some(self.text_of(subject)?.starts_with(literal(prefix.strip_suffix(')')?)?));
        }
        let (subject, rest) = text.split_at(text.find(['=', '!', '<', '>'])?);
        let (operator, other) = rest.split_at(rest.find(|c| !"=!<>".contains(c))?);
        let order = match subject.strip_prefix("sys.version_info") {
            Some(part) => self.version_order(part, other)?,
            None => self.text_of(subject)?.cmp(literal(other)?),
        };
        let accepts = match operator {
            "==" => Ordering::is_eq,
            "!=" => Ordering::is_ne,
            "<" => Ordering::is_lt,
            "<=" => Ordering::is_le,
            ">" => Ordering::is_gt,
            ">=" => Ordering::is_ge,
            _ => return None,
        };
        Some(accepts(order))
    }

    fn text_of(&self, subject: &str) -> Option<&'static str> {
        let [linux, macos, windows] = match subject {
            "__name__" => return Some(if self.is_main { "__main__" } else { "" }),
            "sys.platform" => ["linux", "darwin", "win32"],
            "os.name" => ["posix", "posix", "nt"],
            "platform.system()" => ["Linux", "Darwin", "Windows"],
            _ => return None,
        };
        Some(match self.os {
            Os::Linux => linux,
            Os::Macos => macos,
            Os::Windows => windows,
        })
    }

    fn version_order(&self, part: &str, other: &str) -> Option<Ordering> {
        let [major, minor, micro] = self.version;
        let own: &[u64] = match part {
            "" => &[major, minor, micro, 0],
            "[:3]" | "[0:3]" => &self.version,
            "[:2]" | "[0:2]" => &[major, minor],
            "[:1]" | "[0]" | ".major" => &[major],
            "[1]" | ".minor" => &[minor],
            "[2]" => &[micro],
            _ => return None,
        };
        let numbers = other.trim_matches(['(', ')', ',']).split(',').map(|number| number.parse().ok());
        Some(own.cmp(&numbers.collect::<Option<Vec<u64>>>()?))
    }
}

fn literal(text: &str) -> Option<&str> {
    text.strip_prefix('"')?.strip_suffix('"').filter(|inner| !inner.contains('"'))
}
