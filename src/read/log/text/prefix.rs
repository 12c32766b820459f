//! Takes off what launchers, collectors and loggers put before each line.

use super::time::{clock, time};
use super::{cut, hash, mix, number};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Info,
    Warning,
    Error,
    Fatal,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Prefixed<'a> {
    /// Tells apart the processes that share the log.
    pub stream: u64,
    pub rank: Option<u32>,
    /// The line without launchers' prefixes and leading times.
    pub text: &'a str,
    /// The same without the logger's level, name and place.
    pub body: &'a str,
    pub level: Option<Level>,
    /// Equal for lines whose prefixes have the same form.
    pub stamp: u64,
    /// Whether a logger wrote the line, rather than a tool that begins with `ERROR:`.
    pub is_logged: bool,
    /// Whether it began with `>`.
    pub is_quoted: bool,
    /// The last time of day in the prefix, in milliseconds.
    pub time: Option<u32>,
}

/// Knows the common prefixes, and learns others from the tracebacks that carry them.
#[derive(Clone, Default)]
pub struct Prefixes {
    learned: Vec<String>,
}

impl Prefixes {
    const MOST_LEARNED: usize = 16;

    pub fn learn(&mut self, lead: &str) {
        if self.learned.len() == Self::MOST_LEARNED {
            self.learned.remove(0);
        }
        self.learned.push(lead.to_owned());
    }

    pub fn split<'a>(&self, line: &'a str) -> Prefixed<'a> {
        self.split_within(&Prefixed::default(), line)
    }

    /// Splits text that stood behind the prefixes of `outer`.
    pub fn split_within<'a>(&self, outer: &Prefixed, line: &'a str) -> Prefixed<'a> {
        let mut it = Prefixed { text: line, stream: outer.stream, rank: outer.rank, ..Prefixed::default() };
        for _ in 0..8 {
            let text = it.text;
            if let Some(rest) = text.strip_prefix('>').filter(|rest| rest.is_empty() || rest.starts_with(' ')) {
                (it.text, it.is_quoted) = (one_space(rest), true);
            } else if let Some((rank, rest)) = process(text) {
                it.stream = mix(it.stream, hash(text[..text.len() - rest.len()].trim()));
                let has_gap = !text[..text.len() - rest.len()].ends_with(">:");
                (it.text, it.rank) = (if has_gap { one_space(rest) } else { rest }, rank.or(it.rank));
            } else if let Some(rest) = collector(text) {
                it.text = one_space(rest);
            } else if let Some((time, rest)) = time(text) {
                (it.text, it.stamp, it.time) = (after_separator(rest), mix(it.stamp, 1), time.or(it.time));
            } else if let Some(rest) = self.learned.iter().rev().find_map(|lead| after_like(text, lead)) {
                let lead = &text[..text.len() - rest.len()];
                if names_a_process(lead) {
                    it.stream = mix(it.stream, hash(lead.trim_end()));
                }
                it.text = one_space(rest);
            } else {
                break;
            }
        }
        it.body = it.text;
        logger(&mut it);
        it
    }
}

/// As opposed to a prefix that holds a time or a counter, and so differs on every line.
fn names_a_process(lead: &str) -> bool {
    let bytes = lead.as_bytes();
    let has_clock = bytes.array_windows().any(|[a, b, c]| a.is_ascii_digit() && *b == b':' && c.is_ascii_digit());
    let has_word = bytes.array_windows().any(|[a, b]| a.is_ascii_alphabetic() && b.is_ascii_alphabetic());
    let is_address = lead.split('.').count() == 4;
    (has_word || is_address) && !has_clock && bytes.iter().filter(|byte| byte.is_ascii_digit()).count() <= 12
}

fn one_space(text: &str) -> &str {
    text.strip_prefix([' ', '\t']).unwrap_or(text)
}

fn after_separator(text: &str) -> &str {
    let bare = text.trim_start_matches(' ');
    let separated = ["--", "-", "|", ":"].iter().find_map(|separator| bare.strip_prefix(separator));
    // Further out, a bar is an exception group's margin.
    let is_near = text.len() - bare.len() <= 1;
    one_space(separated.filter(|rest| is_near && (rest.is_empty() || rest.starts_with(' '))).unwrap_or(text))
}

/// The rest of `text`, if it starts as `lead` does but for its numbers.
fn after_like<'a>(text: &'a str, lead: &str) -> Option<&'a str> {
    let is_digit = |c: char| c.is_ascii_digit();
    let (mut text, mut lead) = (text, lead);
    while let Some(next) = lead.chars().next() {
        if is_digit(next) {
            text = text.strip_prefix(is_digit)?.trim_start_matches(is_digit);
            lead = lead.trim_start_matches(is_digit);
        } else {
            text = text.strip_prefix(next)?;
            lead = &lead[next.len_utf8()..];
        }
    }
    Some(text)
}

/// A prefix that names the process, with its rank if it gives one.
fn process(text: &str) -> Option<(Option<u32>, &str)> {
    let ranked = |(rank, rest)| (u32::try_from(rank).ok(), rest);
    match *text.as_bytes().first()? {
        b'[' => {
            let inside = &text[1..];
            // torchrun: `[rank3]:` and `[default3]:`.
            if let Some(rest) = ["rank", "default", "Rank ", "rank "].iter().find_map(|name| inside.strip_prefix(name))
            {
                let (rank, rest) = number(rest)?;
                return Some(ranked((rank, rest.strip_prefix("]:")?)));
            }
            // Open MPI: `[1,3]<stderr>:`. Horovod: `[3]<stderr>:`.
            let (first, rest) = number(inside)?;
            let (rank, rest) = rest.strip_prefix(',').and_then(number).unwrap_or((first, rest));
            Some(ranked((rank, rest.strip_prefix("]<stderr>:").or(rest.strip_prefix("]<stdout>:"))?)))
        }
        // Ray and vLLM: `(Worker pid=12, ip=10.0.0.1)`.
        b'(' => {
            let pid = cut(text, 100).find("pid=").filter(|&at| !text[..at].contains(": "));
            let from = pid.or(text.starts_with("(raylet").then_some(0))?;
            let close = from + cut(&text[from..], 60).find(')')?;
            let rank = ["_TP", "rank="].iter().find_map(|name| number(super::after(&text[..close], name)?));
            Some((rank.and_then(|(rank, _)| rank.try_into().ok()), &text[close + 1..]))
        }
        // `srun --label`, which pads the number.
        b'0'..=b'9' | b' ' => {
            let bare = text.trim_start_matches(' ');
            let (rank, rest) = number(bare).filter(|(_, rest)| text.len() - rest.len() <= 5)?;
            rest.strip_prefix(':')
                .filter(|rest| rest.is_empty() || rest.starts_with(' '))
                .map(|rest| ranked((rank, rest)))
        }
        // Docker Compose: `trainer-1  |`.
        b'a'..=b'z' => {
            let (name, rest) = text.split_at(text.bytes().take(60).position(|byte| byte == b' ')?);
            // syslog, after its time: `node1 python[77]:`.
            let program = rest[1..].split(' ').next().unwrap_or_default();
            if program == "kernel:"
                || program
                    .strip_suffix("]:")
                    .and_then(|it| it.rsplit_once('['))
                    .is_some_and(|(_, pid)| pid.parse::<u32>().is_ok())
            {
                return Some((None, &rest[1 + program.len()..]));
            }
            let service = name.trim_end_matches(|c: char| c.is_ascii_digit());
            let rest = rest.trim_start_matches(' ').strip_prefix('|')?;
            (service.len() < name.len() && service.ends_with(['-', '_'])).then_some((None, rest))
        }
        _ => None,
    }
}

/// What container runtimes and CI services add.
fn collector(text: &str) -> Option<&str> {
    match *text.as_bytes().first()? {
        b's' => ["stderr F", "stdout F", "stderr P", "stdout P"].iter().find_map(|tag| text.strip_prefix(tag)),
        b'[' => text.strip_prefix("[pipenv.exceptions.").and_then(|rest| super::after(rest, "]:")),
        b'#' => text.strip_prefix("##[error]").or_else(|| {
            // BuildKit: `#12 3.456`.
            let (_, rest) = number(number(&text[1..])?.1.strip_prefix(' ')?)?;
            Some(number(rest.strip_prefix('.')?)?.1)
        }),
        _ => None,
    }
    .or_else(|| {
        // `gh run view --log`: the job and the step, then the time.
        let head = cut(text, 160);
        let second = memchr::memchr_iter(b'\t', head.as_bytes()).nth(1)?;
        let rest = &text[second + 1..];
        (rest.get(10..11) == Some("T") && time(rest).is_some()).then_some(rest)
    })
}

fn level(word: &str) -> Option<Level> {
    match word {
        "INFO" | "DEBUG" | "TRACE" | "NOTICE" => Some(Level::Info),
        "WARNING" | "WARN" => Some(Level::Warning),
        "ERROR" | "SEVERE" => Some(Level::Error),
        "CRITICAL" | "FATAL" => Some(Level::Fatal),
        _ => None,
    }
}

fn initial(letter: u8) -> Option<Level> {
    match letter {
        b'I' | b'D' => Some(Level::Info),
        b'W' => Some(Level::Warning),
        b'E' => Some(Level::Error),
        b'F' | b'C' => Some(Level::Fatal),
        _ => None,
    }
}

/// `E0131 12:00:00.1 42 file.cc:7] `, `[W131 12:00:00.1 file.cpp:7] ` or TensorFlow's `E file.cc:7] `.
fn glog(text: &str) -> Option<(Level, Option<u32>, &str)> {
    let text = text.strip_prefix('[').unwrap_or(text);
    let level = initial(*text.as_bytes().first()?)?;
    let rest = text[1..].trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(' ')?;
    let head = &rest[..cut(rest, 200).find(']')?];
    let time = clock(head).map(|(time, _)| time);
    let is_place = head.rsplit_once(':').is_some_and(|(file, line)| line.parse::<u32>().is_ok() && !file.contains(' '));
    if time.is_none() && !is_place {
        return None;
    }
    let body = one_space(&rest[head.len() + 1..]);
    // Dynamo adds the frame that it is compiling: `[0/1]`.
    let frame = body
        .strip_prefix('[')
        .and_then(number)
        .and_then(|(_, rest)| cut(rest.strip_prefix('/')?, 8).find(']').map(|at| &rest[at + 2..]));
    Some((level, time, frame.map_or(body, one_space)))
}

/// Reads fields up to the last that is surely a logger's: a level, a time, or a place after either.
fn logger(it: &mut Prefixed) {
    if let Some((level, time, body)) = glog(it.text) {
        *it = Prefixed {
            level: Some(level),
            body,
            is_logged: true,
            stamp: mix(it.stamp, level as u64 + 2),
            time: time.or(it.time),
            ..*it
        };
        return;
    }
    let has_time = it.stamp != 0;
    let mut rest = it.text;
    let mut guesses = 0;
    while guesses < if has_time || it.is_logged { 4 } else { 2 } && !rest.is_empty() && !rest.starts_with([' ', '\t']) {
        if let Some((time, after)) = time(rest).filter(|_| guesses == 0) {
            rest = after_separator(after.strip_prefix(':').unwrap_or(after));
            (it.body, it.is_logged, it.time) = (rest, true, time.or(it.time));
            continue;
        }
        let (field, after) = field(rest);
        let is_bracketed = rest.starts_with('[');
        let found = if is_bracketed { bracketed_level(field) } else { level(field) };
        let is_place = it.level.is_some()
            && guesses == 0
            && (is_bracketed || field.ends_with(".py"))
            && !field.starts_with("Errno");
        if let Some(found) = found.filter(|_| {
            it.level.is_none() && (guesses == 0 || has_time || it.body.starts_with('[') || it.body.contains(" - "))
        }) {
            it.is_logged |= has_time || is_bracketed || guesses > 0;
            it.level = Some(found);
            it.stamp = mix(it.stamp, found as u64 + 8);
            rest = after_level(after, &mut it.is_logged);
            (it.body, guesses) = (rest, 0);
        } else if is_place {
            rest = after_separator(
                after.strip_prefix(':').and_then(number).map_or(after, |(_, rest)| rest.trim_start_matches(']')),
            );
            it.body = rest;
        } else if it.level.is_none() && !field.ends_with("Error") && !field.ends_with("Exception") {
            rest = after_separator(after.strip_prefix(':').unwrap_or(after));
            guesses += 1;
        } else {
            break;
        }
    }
}

/// A bracketed group without its brackets, or a word.
fn field(text: &str) -> (&str, &str) {
    if text.starts_with('[')
        && let Some(close) = cut(text, 120).find(']')
    {
        return (&text[1..close], &text[close + 1..]);
    }
    text.split_at(text.find([' ', '\t', ':', '|']).unwrap_or(text.len()))
}

/// `[ERROR]`, `[error]`, `[E]`, `[E:onnxruntime:…]` or `[ERROR|trainer.py:7]`.
fn bracketed_level(field: &str) -> Option<Level> {
    let word = field.trim().split([':', '|', ' ']).next()?;
    match word.as_bytes() {
        // `[C]` and `[F]` more often label an answer.
        [letter] => initial(*letter).filter(|level| *level < Level::Fatal),
        _ if word.len() <= 8 => level(&word.to_ascii_uppercase()),
        _ => None,
    }
}

fn after_level<'a>(text: &'a str, is_logged: &mut bool) -> &'a str {
    // The default format of `logging`: `ERROR:name:message`.
    if let Some(rest) = text.strip_prefix(':').filter(|rest| !rest.starts_with(' ')) {
        *is_logged = true;
        let (name, after) = field(rest);
        return if time(rest).is_some() || name.is_empty() { rest } else { after.strip_prefix(':').unwrap_or(rest) };
    }
    let padded = text.trim_start_matches(' ');
    padded.strip_prefix("| ").unwrap_or_else(|| after_separator(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn leaves_the_body_with_its_indentation() {
        for (prefix, rank, level) in [
            ("[rank3]: ", Some(3), None),
            (" 12: [rank40]: ", Some(40), None),
            ("[1,2]<stderr>:", Some(2), None),
            ("2026-01-31T12:00:00.1234567Z ", None, None),
            ("test\tRun tests\t2026-01-31T12:00:00.1234567Z ", None, None),
            ("2026-01-31T12:00:00.123+01:00 stderr F ", None, None),
            ("#12 3.456 ", None, None),
            ("trainer-1  | ", None, None),
            ("> > ", None, None),
            ("(Worker_TP1 pid=7) ERROR 01-31 12:00:00 [core.py:70] ", Some(1), Some(Level::Error)),
            ("[rank0]:W0131 12:00:00.100000 42 torch/_dynamo/x.py:9] [0/1] ", Some(0), Some(Level::Warning)),
            ("2026-01-31 12:00:00,100 - app.main - ERROR - ", None, Some(Level::Error)),
            ("[2026-01-31 12:00:00,100] [INFO] [launch.py:3:main] ", None, Some(Level::Info)),
        ] {
            let line = format!("{prefix}  File \"a.py\", line 1");
            let split = Prefixes::default().split(&line);
            assert_eq!((split.body, split.rank, split.level), ("  File \"a.py\", line 1", rank, level), "{line}");
        }
    }

    #[test]
    fn takes_nothing_from_a_plain_line() {
        for line in [
            "ValueError: ERROR in 12:00:00",
            "      3 x = 1",
            "E   KeyError: 'a'",
            "[Errno 2] No such file",
            "lib.CoreError: [09:14:02] gbm.h:12: no",
        ] {
            assert_eq!(Prefixes::default().split(line).body, line);
        }
    }
}
