//! The times that loggers print. Each parser gives milliseconds since midnight, and the rest of the text.

use super::number;

/// A date and time, a time, or the kernel's uptime; any of them in brackets.
pub fn time(text: &str) -> Option<(Option<u32>, &str)> {
    let Some(inside) = text.strip_prefix('[') else { return clock(text).map(|(time, rest)| (Some(time), rest)) };
    if let Some((time, rest)) = clock(inside) {
        return Some((Some(time), rest.strip_prefix(']')?));
    }
    let fraction = number(inside.trim_start_matches(' '))?.1.strip_prefix('.')?;
    let rest = number(fraction)?.1;
    (fraction.len() - rest.len() == 6).then_some((None, rest.strip_prefix(']')?))
}

pub fn clock(text: &str) -> Option<(u32, &str)> {
    let rest = date(text).unwrap_or(text);
    let [h1, h2, b':', m1, m2, b':', s1, s2] = *rest.as_bytes().first_chunk()? else { return None };
    let pair = |tens: u8, units: u8| Some(char::from(tens).to_digit(10)? * 10 + char::from(units).to_digit(10)?);
    let mut time = ((pair(h1, h2)? * 60 + pair(m1, m2)?) * 60 + pair(s1, s2)?) * 1000;
    let mut rest = &rest[8..];
    if let Some(fraction) = rest.strip_prefix(['.', ',', ':']).filter(|it| it.starts_with(|c: char| c.is_ascii_digit()))
    {
        rest = fraction.trim_start_matches(|c: char| c.is_ascii_digit());
        let digits = fraction[..fraction.len() - rest.len()].bytes();
        time += digits.zip([100, 10, 1]).map(|(digit, worth)| u32::from(digit - b'0') * worth).sum::<u32>();
    }
    let signed = rest.strip_prefix(['+', '-']).or(rest.strip_prefix(" +")).or(rest.strip_prefix(" -0"));
    if let Some((_, zone)) = signed.and_then(number) {
        rest = zone.strip_prefix(':').and_then(number).map_or(zone, |(_, rest)| rest);
    }
    Some((time, rest.strip_prefix('Z').or(rest.strip_prefix(" UTC")).unwrap_or(rest)))
}

/// `2026-01-31T`, `01/31/2026 `, `01-31 ` or `Jan 31 `.
fn date(text: &str) -> Option<&str> {
    const MONTHS: &[&str] =
        &["Jan ", "Feb ", "Mar ", "Apr ", "May ", "Jun ", "Jul ", "Aug ", "Sep ", "Oct ", "Nov ", "Dec "];
    let rest = if text.starts_with(|c: char| c.is_ascii_digit()) {
        let rest = number(number(text)?.1.strip_prefix(['-', '/'])?)?.1;
        rest.strip_prefix(['-', '/']).and_then(number).map_or(rest, |(_, rest)| rest)
    } else if text.as_bytes().get(3) == Some(&b' ') && super::starts_with_any(text, MONTHS) {
        number(text[4..].trim_start())?.1
    } else {
        return None;
    };
    rest.strip_prefix(", ").or(rest.strip_prefix([' ', 'T', '_', '-', ':']))
}
