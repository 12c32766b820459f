//! The password or token before the `@` of an address.

use std::ops::Range;

use super::chance::is_generated;
use super::{is_placeholder, run};

const LONGEST: usize = 4096;

pub fn find(text: &str, found: &mut Vec<Range<usize>>) {
    for start in memchr::memmem::find_iter(text.as_bytes(), "://").map(|at| at + 3) {
        let rest = &text[start..text.floor_char_boundary(start + LONGEST)];
        let rest = &rest[..run(rest.as_bytes(), |byte| !byte.is_ascii_whitespace() && !b"\"'`".contains(&byte))];
        let address = rest.split("://").next().unwrap_or(rest);
        let Some((user, password)) = credentials(address) else { continue };
        // A token may stand in the user's place, with or without a password that means nothing.
        if (is_generated(user) && !user.contains('@') && user.len() >= 16) || (password.is_none() && is_long(user)) {
            found.push(start..start + user.len());
        }
        let password = password.filter(|password| !is_placeholder(password));
        found.extend(password.map(|password| start + user.len() + 1..start + user.len() + 1 + password.len()));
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
    let is_host = user.contains('.') || user == "localhost" || !host.contains(['.', ':']);
    let is_port = is_host && password.split_once(['/', ',', '?']).is_some_and(|(port, _)| is_number(port));
    let is_drive = user.len() == 1 && password.starts_with(['/', '\\']);
    !(is_port || is_drive || user.starts_with('[') || user.starts_with("git@") || host.starts_with("sha256:"))
}
