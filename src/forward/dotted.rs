//! Parts of dotted names.

/// No library has a longer name, and looking up each part of one would take quadratic time.
const LONGEST: usize = 256;

/// The name itself, and then each shorter one.
pub fn prefixes(dotted: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(dotted), |name| Some(name.rsplit_once('.')?.0)).filter(|name| name.len() <= LONGEST)
}

pub fn top(dotted: &str) -> &str {
    dotted.split_once('.').map_or(dotted, |(top, _)| top)
}

/// What comes before the last part, which may be nothing, and that part.
pub fn split(dotted: &str) -> (&str, &str) {
    dotted.rsplit_once('.').unwrap_or(("", dotted))
}

pub fn length(dotted: &str) -> usize {
    dotted.split('.').count()
}

pub fn first(dotted: &str, parts: usize) -> &str {
    prefixes(dotted).find(|prefix| length(prefix) <= parts).unwrap_or_default()
}

/// What follows `outer` in a name that is it or lies within it, with its dot.
pub fn within<'a>(dotted: &'a str, outer: &str) -> Option<&'a str> {
    dotted.strip_prefix(outer).filter(|rest| rest.is_empty() || rest.starts_with('.'))
}
