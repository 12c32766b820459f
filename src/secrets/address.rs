//! The password or token before the `@` of an address.

use std::ops::Range;

use super::chance::is_generated;
use super::is_placeholder;

const LONGEST: usize = 4096;

pub fn find(text: &str, found: &mut Vec<Range<usize>>) {
    for start in memchr::memmem::find_iter(text.as_bytes(), "://").map(|at| at + 3) {
        let rest = &text[start..text.floor_char_boundary(start + LONGEST)];
        let is_apostrophe =
            |at: usize| rest[at..].starts_with('\'') && rest[at + 1..].starts_with(char::is_alphanumeric);
        let mut ends = rest.match_indices(|c: char| c.is_whitespace() || "\"'`".contains(c)).map(|(at, _)| at);
        let rest = &rest[..ends.find(|&at| !is_apostrophe(at)).unwrap_or(rest.len())];
        let address = rest.split("://").next().unwrap_or(rest);
        let Some((user, password)) = credentials(address) else { continue };
        // A token may stand in the user's place, with or without a password that means nothing.
        if (is_generated(user) && !user.contains('@') && user.len() >= 16) || (password.is_none() && is_long(user)) {
            found.push(start..start + user.len());
        }
        let password = password.filter(|password| !is_placeholder(password));
        found.extend(password.map(|password| start + user.len() + 1..start + user.len() + 1 + password.len()));
    }
    // An address within another's query.
    for start in memchr::memmem::find_iter(text.as_bytes(), "%3A%2F%2F").map(|at| at + 9) {
        let rest =
            text[start..text.floor_char_boundary(start + LONGEST)].split([' ', '&', '\n']).next().unwrap_or_default();
        let credentials = rest.split("%2F").next().and_then(|authority| authority.rsplit_once("%40"));
        found.extend(credentials.and_then(|(both, _)| Some(start + both.find("%3A")? + 3..start + both.len())));
    }
}

fn is_long(user: &str) -> bool {
    user.len() >= 20 && user.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

/// People leave an `@` in the user's name, and an `@` or a slash in the password, unescaped.
fn credentials(address: &str) -> Option<(&str, Option<&str>)> {
    let authority = address.split('/').next()?;
    let with_password = authority.find(':').and_then(|colon| {
        let (user, rest) = (&address[..colon], &address[colon + 1..]);
        let first_at = rest.find('@')?;
        let host_end = rest[first_at..].find(['/', '?', ',']).map_or(rest.len(), |end| first_at + end);
        let (password, host) = rest[..host_end].rsplit_once('@')?;
        is_password(user, password, host).then_some((user, Some(password)))
    });
    with_password.or_else(|| Some((authority.rsplit_once('@')?.0, None)))
}

/// As opposed to a port, a tag or a path, with an `@` further on that pins a revision.
fn is_password(user: &str, password: &str, host: &str) -> bool {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let labels = || host.split(':').next().unwrap_or_default().split('.');
    let is_domain = labels().count() > 1 && labels().all(|label| label.starts_with(char::is_alphabetic));
    let is_port = password.split_once(['/', ',', '?']).is_some_and(|(port, _)| is_number(port))
        && !user.contains('@')
        && (!is_domain || password.contains('='));
    let is_drive = user.len() == 1 && password.starts_with(['/', '\\']);
    !(is_port || is_drive || user.starts_with('[') || user.starts_with("git@") || host.starts_with("sha256:"))
}
