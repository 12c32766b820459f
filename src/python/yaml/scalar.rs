//! The types that PyYAML gives to scalars: `no` is false, `010` is 8, and `1e3` is text.

use std::sync::LazyLock;

use regex::Regex;

use super::Yaml;

static INTEGER: LazyLock<Regex> =
    LazyLock::new(|| whole("[-+]?(0b[01_]+|0x[0-9a-fA-F_]+|0[0-7_]*|[1-9][0-9_]*(:[0-5]?[0-9])*)"));
static REAL: LazyLock<Regex> = LazyLock::new(|| {
    whole(concat!(
        r"([-+]?[0-9][0-9_]*\.[0-9_]*|\.[0-9][0-9_]*)([eE][-+][0-9]+)?",
        r"|[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+\.[0-9_]*|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)"
    ))
});
static DATE: LazyLock<Regex> = LazyLock::new(|| {
    whole(concat!(
        "[0-9]{4}-([0-9]{2}-[0-9]{2}|[0-9]{1,2}-[0-9]{1,2}([Tt]|[ \t]+)[0-9]{1,2}:[0-9]{2}:[0-9]{2}",
        r"(\.[0-9]*)?([ \t]*(Z|[-+][0-9]{1,2}(:[0-9]{2})?))?)"
    ))
});

fn whole(pattern: &str) -> Regex {
    Regex::new(&format!("^(?:{pattern})$")).expect("a valid pattern")
}

/// A scalar without quotes or a tag.
pub fn plain(text: String) -> Result<Yaml, String> {
    let name = match &*text {
        "" | "~" | "null" | "Null" | "NULL" => "null",
        "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => "bool",
        "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => "bool",
        text if !text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first)) => "str",
        text if INTEGER.is_match(text) => "int",
        text if REAL.is_match(text) => "float",
        text if DATE.is_match(text) => "timestamp",
        _ => "str",
    };
    tagged(name, text).unwrap_or(Ok(Yaml::Other))
}

/// None if the standard has no scalar of that name.
pub fn tagged(name: &str, text: String) -> Option<Result<Yaml, String>> {
    let value = match name {
        "str" => return Some(Ok(Yaml::String(text))),
        "null" => Some(Yaml::Null),
        "bool" => match &*text.to_lowercase() {
            "yes" | "true" | "on" => Some(Yaml::Boolean(true)),
            "no" | "false" | "off" => Some(Yaml::Boolean(false)),
            _ => None,
        },
        "int" => integer(&text.replace('_', "")),
        "float" => real(&text.replace('_', "").to_lowercase()).map(Yaml::Real),
        "timestamp" => is_date(&text).then_some(Yaml::Other),
        "binary" => Some(Yaml::Other),
        _ => return None,
    };
    Some(value.ok_or_else(|| format!("{text} is not a valid {name}")))
}

fn unsigned(text: &str) -> (i8, &str) {
    text.strip_prefix('-').map_or((1, text.strip_prefix('+').unwrap_or(text)), |rest| (-1, rest))
}

fn integer(text: &str) -> Option<Yaml> {
    let (sign, text) = unsigned(text);
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'b', ..] => (2, &text[2..]),
        [b'0', b'x', ..] => (16, &text[2..]),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    let are_digits = digits.split(':').all(|part| !part.is_empty() && part.chars().all(|it| it.is_digit(radix)));
    let add = |sum: i64, part| sum.checked_mul(60)?.checked_add(i64::from_str_radix(part, radix).ok()?);
    // Python's integers have no limit.
    are_digits.then(|| digits.split(':').try_fold(0, add).map_or(Yaml::Other, |it| Yaml::Integer(it * i64::from(sign))))
}

fn real(text: &str) -> Option<f64> {
    let (sign, text) = unsigned(text);
    let text = if matches!(text, ".inf" | ".nan") { &text[1..] } else { text };
    let size = text.split(':').try_fold(0.0, |sum, part| Some(sum * 60.0 + part.parse::<f64>().ok()?))?;
    Some(size * f64::from(sign))
}

fn is_date(text: &str) -> bool {
    let numbers: Vec<u32> = text.split(|it: char| !it.is_ascii_digit()).filter_map(|it| it.parse().ok()).collect();
    let [year, month, day, ref time @ ..] = numbers[..] else { return false };
    let days = match month {
        2 => 28 + u32::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
        4 | 6 | 9 | 11 => 30,
        1..=12 => 31,
        _ => 0,
    };
    let is_time = time.iter().zip([24, 60, 60]).all(|(number, end)| *number < end);
    DATE.is_match(text) && year > 0 && (1..=days).contains(&day) && is_time
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_are_those_of_yaml_1_1() {
        let read = |text: &str| plain(text.to_owned());
        for (text, number) in [("010", 8), ("0x1F", 31), ("-0b11", -3), ("1_000", 1000), ("1:30", 90), ("+0", 0)] {
            assert_eq!(read(text), Ok(Yaml::Integer(number)));
        }
        for text in ["1e3", "1.0e3", "08", "0o7", "y", "None", "-.5", "1.2.3", "2024-1-2"] {
            assert_eq!(read(text), Ok(Yaml::String(text.to_owned())));
        }
        assert_eq!((read("Off"), read("1.0e+3")), (Ok(Yaml::Boolean(false)), Ok(Yaml::Real(1000.0))));
        assert_eq!((read("2024-02-29"), read("2023-02-29").is_err()), (Ok(Yaml::Other), true));
    }
}
