//! Removes what terminals, Markdown and HTML add to a line.

use std::borrow::Cow;

use memchr::{memchr, memchr_iter, memchr3};

use super::number;

pub fn clean(line: Cow<'_, str>) -> Cow<'_, str> {
    let mut line = line;
    // 0xc2, 0xe2 and 0xef begin no-break spaces, curly quotes and characters of no width.
    let is_odd = |byte: u8| (byte < b' ' && byte != b'\t') | matches!(byte, 0x7f | 0xc2 | 0xe2 | 0xef);
    if line.bytes().fold(false, |any, byte| any | is_odd(byte)) || has_bare_colour(&line) {
        line = without_controls(&line).into();
    }
    if memchr3(b'&', b'<', b'(', line.as_bytes()).is_some() {
        if line.contains("](") {
            line = without_links(&line).into();
        }
        if memchr(b'&', line.as_bytes()).is_some() || line.contains("</") || line.contains("<br") {
            line = without_html(&line).into();
        }
    }
    line
}

/// GCC and coreutils print curly single quotes, so evidence keeps them. Rules see straight ones.
pub fn with_straight_quotes(text: &str) -> Cow<'_, str> {
    let is_curly = |at: usize| text[at..].starts_with(['‘', '’']);
    if memchr_iter(0xe2, text.as_bytes()).any(is_curly) {
        text.replace(['‘', '’'], "'").into()
    } else {
        text.into()
    }
}

/// Colour codes lose their escape character in many pastes.
fn has_bare_colour(line: &str) -> bool {
    memchr_iter(b'[', line.as_bytes()).any(|at| super::starts_with_any(&line[at + 1..], &["0m", "39m", "0;3", "1;3"]))
}

fn without_controls(line: &str) -> String {
    let is_coloured = has_bare_colour(line);
    let mut clean = String::with_capacity(line.len());
    let mut rest = line;
    while let Some(first) = rest.chars().next() {
        rest = &rest[first.len_utf8()..];
        match first {
            '\x1b' => rest = after_escape(rest),
            '␛' | '←' if rest.starts_with('[') => rest = after_escape(rest),
            // It may as well be the end of a word in a legacy code page.
            '\u{fffd}' if let Some(after) = rest.strip_prefix('[').and_then(after_colour) => rest = after,
            '[' if is_coloured && let Some(after) = after_colour(rest) => {
                clean.truncate(
                    ["^[", "\\x1b", "\\033", "\\u001b", "#033"]
                        .iter()
                        .find_map(|it| clean.strip_suffix(it))
                        .unwrap_or(&clean)
                        .len(),
                );
                rest = after;
            }
            '\u{a0}' | '\u{2002}' | '\u{2003}' => clean.push(' '),
            '“' | '”' => clean.push('"'),
            '\t' => clean.push('\t'),
            '\u{feff}' | '\u{200b}' => {}
            _ if first.is_control() => {}
            _ => clean.push(first),
        }
    }
    clean
}

fn after_colour(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
    rest.strip_prefix('m').filter(|_| rest.len() < text.len())
}

fn after_escape(text: &str) -> &str {
    let mut chars = text.chars();
    match chars.next() {
        Some('[') => {
            let rest = chars.as_str().trim_start_matches(|c| matches!(c, ' '..='?'));
            rest.strip_prefix(|c| matches!(c, '@'..='~')).unwrap_or(rest)
        }
        // A title or a hyperlink, which runs to a bell or to another escape.
        Some(']') => text.find(['\x07', '\x1b']).map_or(chars.as_str(), |end| &text[end..]),
        Some('(') => text.get(2..).unwrap_or_default(),
        _ => chars.as_str(),
    }
}

/// `[text](address)` becomes `text`.
fn without_links(line: &str) -> String {
    const SCHEMES: &[&str] = &["http", "file:", "vscode-", "command:"];
    let mut clean = String::with_capacity(line.len());
    let mut rest = line;
    while let Some((head, tail)) = rest.split_once("](") {
        let link = head.rfind('[').filter(|_| super::starts_with_any(tail, SCHEMES));
        match link.zip(super::cut(tail, 2000).find(')')) {
            Some((open, close)) => {
                clean.extend([&head[..open], &head[open + 1..]]);
                rest = &tail[close + 1..];
            }
            None => {
                clean.extend([head, "]("]);
                rest = tail;
            }
        }
    }
    clean + rest
}

fn without_html(line: &str) -> String {
    const MARKUP: &[(&str, &str)] = &[
        ("&quot;", "\""),
        ("&lt;", "<"),
        ("&gt;", ">"),
        ("&amp;", "&"),
        ("&apos;", "'"),
        ("&nbsp;", " "),
        ("<br>", "\n"),
        ("<br/>", "\n"),
        ("<br />", "\n"),
        ("<pre>", ""),
        ("</pre>", ""),
        ("<code>", ""),
        ("</code>", ""),
        ("<p>", ""),
        ("</p>", ""),
    ];
    let mut clean = String::with_capacity(line.len());
    let mut rest = line;
    while let Some(at) = rest.find(['&', '<']) {
        clean.push_str(&rest[..at]);
        rest = &rest[at..];
        if let Some((markup, text)) = MARKUP.iter().find(|(markup, _)| rest.starts_with(markup)) {
            clean.push_str(text);
            rest = &rest[markup.len()..];
        } else if let Some((character, after)) = numeric_entity(rest) {
            clean.push(character);
            rest = after;
        } else {
            clean.push_str(&rest[..1]);
            rest = &rest[1..];
        }
    }
    clean + rest
}

fn numeric_entity(text: &str) -> Option<(char, &str)> {
    let (code, rest) =
        super::cut(text, 10).strip_prefix("&#")?.split_once(';').map(|(code, _)| (code, &text[code.len() + 3..]))?;
    let code = code.strip_prefix('x').map_or_else(|| code.parse(), |hex| u32::from_str_radix(hex, 16)).ok()?;
    char::from_u32(code).filter(|character| !character.is_control()).map(|character| (character, rest))
}

/// Splits a line after the progress bars that it starts with.
pub fn split_bar(line: &str) -> Option<(&str, &str)> {
    let mut end = None;
    while let Some(length) = bar_length(&line[end.unwrap_or(0)..]) {
        end = Some(end.unwrap_or(0) + length);
    }
    end.map(|end| line.split_at(end))
}

/// tqdm's bars end in `[00:01<00:09, 2.1it/s, loss=0.3]`, or in `[00:01, 2.1it/s]` without a total.
fn bar_length(text: &str) -> Option<usize> {
    let head = super::cut(text, 700);
    memchr::memchr_iter(b'[', head.as_bytes()).find_map(|open| {
        let (_, rest) = number(&head[open + 1..])?;
        let rest = rest.strip_prefix(':')?.trim_start_matches(|c: char| c.is_ascii_digit() || c == ':');
        let inside = &rest[..rest.find(']').filter(|_| rest.starts_with(['<', ',']))?];
        let is_lead_in = super::contains_any(&head[..open], &["Error", "Traceback"]);
        (inside.contains('/') && !is_lead_in).then(|| head.len() - rest.len() + inside.len() + 1)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn leaves_the_words() {
        for (raw, words) in [
            ("\x1b[1;31mError\x1b[0m\x07: \x1b]0;title\x07x", "Error: x"),
            ("[0;31mKeyError[0m: a[0]", "KeyError: a[0]"),
            ("File &quot;a.py&quot;, in &lt;module&gt; &#39;x&#x27; && y", "File \"a.py\", in <module> 'x' && y"),
            ("File [c:\\a.py:3](file:///C:/a.py:3), in f[0](x)", "File c:\\a.py:3, in f[0](x)"),
        ] {
            assert_eq!(clean(raw.into()), words);
        }
    }

    #[test]
    fn finds_the_text_after_a_bar() {
        assert_eq!(split_bar(" 5%|█ | 1/20 [00:01<00:19, 1.0it/s, loss=2]Killed").unwrap().1, "Killed");
        assert_eq!(split_bar("x[1:2, 3] / 2"), None);
    }
}
