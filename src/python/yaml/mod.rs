//! YAML as PyYAML loads it: libyaml's syntax, the types of YAML 1.1, merges, and one document to a file.

mod scalar;
mod value;

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;

use libyaml_safer::{EventData, Parser, ScalarStyle};
use regex::Regex;

pub use value::Yaml;

const MOST_DEPTH: usize = 128;
const MOST_NODES: usize = 1_000_000;
const STANDARD_TAG: &str = "tag:yaml.org,2002:";

#[derive(Clone, Copy, PartialEq)]
pub enum Loader {
    /// One that may know any tag.
    Any,
    /// `yaml.CSafeLoader`.
    CSafe,
    /// `yaml.safe_load`, which also refuses a tab between words.
    Safe,
}

#[derive(Debug)]
pub struct Error {
    pub line: Option<u64>,
    pub problem: String,
    /// The limit is ours, and PyYAML may well load it.
    pub is_too_large: bool,
}

impl Error {
    fn new(line: u64, problem: impl Into<String>) -> Self {
        Self { line: Some(line), problem: problem.into(), is_too_large: false }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            Some(line) => write!(out, "{}, on line {line}", self.problem),
            None => out.write_str(&self.problem),
        }
    }
}

impl From<libyaml_safer::Error> for Error {
    fn from(error: libyaml_safer::Error) -> Self {
        let context = error.context().map(|context| format!(" {context}")).unwrap_or_default();
        let line = error.problem_mark().map(|mark| mark.line + 1);
        Self { line, problem: format!("{}{context}", error.problem()), is_too_large: false }
    }
}

pub fn parse(text: &str) -> Result<Yaml, Error> {
    load(text, Loader::Any)
}

pub fn load(text: &str, loader: Loader) -> Result<Yaml, Error> {
    // libyaml-safer 0.3 panics on a tag that touches a comma, and on a last line without its end.
    static TAG_AT_COMMA: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(![^\s,]*),").expect("a valid pattern"));
    let text = format!("{}\n", TAG_AT_COMMA.replace_all(text.strip_prefix('\u{feff}').unwrap_or(text), "$1 ,"));
    let mut parser = Parser::new();
    parser.set_input(text.as_bytes());
    let mut builder = Builder { loader, open: Vec::new(), anchors: HashMap::new(), nodes: 0, root: None };
    let mut quoted = Vec::new();
    loop {
        let event = parser.parse()?;
        match event.data {
            EventData::StreamEnd => break,
            EventData::Scalar { style, .. } if style != ScalarStyle::Plain => {
                quoted.push(event.start_mark.index as usize..event.end_mark.index as usize);
            }
            _ => {}
        }
        let line = event.start_mark.line + 1;
        builder.take(event.data).map_err(|problem| Error::new(line, problem))?;
        if builder.is_too_large() {
            return Err(Error { is_too_large: true, ..Error::new(line, "it is too large or too deeply nested") });
        }
    }
    match bare_tab(&text, &quoted).filter(|_| loader == Loader::Safe) {
        Some(line) => Err(Error::new(line, "found a tab, which cannot start any token")),
        None => Ok(builder.root.unwrap_or(Yaml::Null)),
    }
}

/// The line of the first tab that is neither in a comment nor in one of the `quoted` ranges.
fn bare_tab(text: &str, quoted: &[Range<usize>]) -> Option<u64> {
    let (mut quoted, mut line, mut in_comment, mut previous) = (quoted.iter().peekable(), 1, false, b' ');
    for (at, byte) in text.bytes().enumerate() {
        while quoted.next_if(|range| range.end <= at).is_some() {}
        let is_quoted = quoted.peek().is_some_and(|range| range.contains(&at));
        match byte {
            b'\n' => (line, in_comment) = (line + 1, false),
            b'#' if !is_quoted && b" \n'\",[]{}".contains(&previous) => in_comment = true,
            b'\t' if !is_quoted && !in_comment => return Some(line),
            _ => {}
        }
        previous = byte;
    }
    None
}

#[derive(Clone)]
struct Node {
    value: Yaml,
    /// With aliases written out.
    size: usize,
    depth: usize,
}

/// A list or a mapping whose end is still to come.
struct Open {
    is_mapping: bool,
    is_plain: bool,
    anchor: Option<String>,
    children: Vec<Yaml>,
    /// Which of a mapping's entries have the key `<<`.
    merges: Vec<usize>,
    size: usize,
    depth: usize,
}

struct Builder {
    loader: Loader,
    open: Vec<Open>,
    anchors: HashMap<String, Node>,
    nodes: usize,
    root: Option<Yaml>,
}

impl Builder {
    fn is_too_large(&self) -> bool {
        self.nodes > MOST_NODES || self.open.len() + self.open.last().map_or(0, |open| open.depth) > MOST_DEPTH
    }

    fn take(&mut self, event: EventData) -> Result<(), String> {
        match event {
            EventData::DocumentStart { .. } if self.root.is_some() => {
                return Err("found a second document, where one is expected".to_owned());
            }
            EventData::SequenceStart { anchor, tag, .. } => self.begin(false, anchor, tag)?,
            EventData::MappingStart { anchor, tag, .. } => self.begin(true, anchor, tag)?,
            EventData::SequenceEnd | EventData::MappingEnd => self.end()?,
            EventData::Scalar { anchor, tag, value, plain_implicit, .. } => {
                self.declare(&anchor)?;
                let size = 1 + value.len() / 64;
                self.nodes += size;
                let value = self.scalar(value, tag, plain_implicit)?;
                self.add(Node { value, size, depth: 0 }, anchor);
            }
            EventData::Alias { anchor } => {
                let node = self.anchors.get(&anchor).ok_or_else(|| format!("found the undefined alias *{anchor}"))?;
                self.nodes += node.size;
                self.add(node.clone(), None);
            }
            _ => {}
        }
        Ok(())
    }

    fn scalar(&mut self, text: String, tag: Option<String>, is_plain: bool) -> Result<Yaml, String> {
        let key_of = self.open.last_mut().filter(|open| open.is_mapping && open.children.len() % 2 == 0);
        match (tag.as_deref().filter(|tag| *tag != "!"), key_of) {
            (None, _) if !is_plain => Ok(Yaml::String(text)),
            (None, Some(mapping)) if text == "<<" => {
                mapping.merges.push(mapping.children.len() / 2);
                Ok(Yaml::Null)
            }
            (None, None) if matches!(&*text, "=" | "<<") => self.unknown(&format!("{text} without quotes")),
            (None, _) => scalar::plain(text),
            (Some(tag), _) => match tag.strip_prefix(STANDARD_TAG).and_then(|name| scalar::tagged(name, text)) {
                Some(value) => value,
                None => self.unknown(&format!("the tag {tag}")),
            },
        }
    }

    fn unknown(&self, what: &str) -> Result<Yaml, String> {
        if self.loader == Loader::Any { Ok(Yaml::Other) } else { Err(format!("a safe loader cannot make {what}")) }
    }

    /// Until its node ends, an alias to it is a cycle, which PyYAML allows.
    fn declare(&mut self, anchor: &Option<String>) -> Result<(), String> {
        let Some(name) = anchor else { return Ok(()) };
        match self.anchors.insert(name.clone(), Node { value: Yaml::Other, size: 1, depth: 0 }) {
            Some(_) if self.loader != Loader::Any => Err(format!("found the anchor &{name} twice")),
            _ => Ok(()),
        }
    }

    fn begin(&mut self, is_mapping: bool, anchor: Option<String>, tag: Option<String>) -> Result<(), String> {
        self.declare(&anchor)?;
        let is_plain = match tag.as_deref().filter(|tag| *tag != "!") {
            None => true,
            Some(tag) => match (tag.strip_prefix(STANDARD_TAG), is_mapping) {
                (Some("map"), true) | (Some("seq"), false) => true,
                (Some("set"), true) | (Some("omap" | "pairs"), false) => false,
                _ => self.unknown(&format!("the tag {tag}")).map(|_| false)?,
            },
        };
        self.nodes += 1;
        let (children, merges) = (Vec::new(), Vec::new());
        self.open.push(Open { is_mapping, is_plain, anchor, children, merges, size: 1, depth: 0 });
        Ok(())
    }

    fn end(&mut self) -> Result<(), String> {
        let Some(Open { is_mapping, is_plain, anchor, children, merges, size, depth }) = self.open.pop() else {
            return Ok(());
        };
        let value = match () {
            () if !is_plain => Yaml::Other,
            () if is_mapping => mapping(children, &merges)?,
            () => Yaml::Array(children),
        };
        self.add(Node { value, size, depth: depth + 1 }, anchor);
        Ok(())
    }

    fn add(&mut self, node: Node, anchor: Option<String>) {
        if let Some(anchor) = anchor {
            self.nodes += node.size;
            self.anchors.insert(anchor, node.clone());
        }
        match self.open.last_mut() {
            Some(parent) => {
                (parent.size, parent.depth) = (parent.size + node.size, parent.depth.max(node.depth));
                parent.children.push(node.value);
            }
            None => self.root = Some(node.value),
        }
    }
}

/// A repeated key replaces the first. A mapping's own keys beat merged ones, and of a list of those the first wins.
fn mapping(children: Vec<Yaml>, merges: &[usize]) -> Result<Yaml, String> {
    let (mut children, mut merged, mut own) = (children.into_iter(), Vec::new(), Vec::new());
    for (index, (key, value)) in std::iter::from_fn(|| children.next().zip(children.next())).enumerate() {
        if merges.binary_search(&index).is_err() {
            own.push((key, value));
            continue;
        }
        for source in (if let Yaml::Array(sources) = value { sources } else { vec![value] }).into_iter().rev() {
            match source {
                Yaml::Hash(entries) => merged.extend(entries),
                Yaml::Other => {}
                _ => return Err("<< takes a mapping or a list of mappings".to_owned()),
            }
        }
    }
    let (mut entries, mut places) = (Vec::<(Yaml, Yaml)>::new(), HashMap::new());
    for (key, value) in merged.into_iter().chain(own) {
        let identity = match &key {
            Yaml::Array(_) | Yaml::Hash(_) => return Err("found a list or a mapping as a key".to_owned()),
            Yaml::Other => format!("other {}", entries.len()),
            // Python takes 1, 1.0 and True for one key.
            Yaml::Boolean(truth) => u8::from(*truth).to_string(),
            Yaml::Integer(number) => number.to_string(),
            Yaml::Real(number) => number.to_string(),
            key => format!("{key:?}"),
        };
        let place = *places.entry(identity).or_insert(entries.len());
        match entries.get_mut(place) {
            Some(entry) => entry.1 = value,
            None => entries.push((key, value)),
        }
    }
    Ok(Yaml::Hash(entries))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn own_keys_beat_merged_ones_and_the_last_repeat_wins() {
        let document = parse("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nx: 0\nx: 3\n<<: [*a, *b]\n").unwrap();
        assert_eq!(["x", "y", "z"].map(|key| document[key].as_i64()), [Some(3), Some(1), Some(2)]);
    }

    #[test]
    fn each_loader_has_its_own_refusals() {
        let loads = |text| [Loader::Any, Loader::CSafe, Loader::Safe].map(|loader| load(text, loader).is_ok());
        assert_eq!(loads("a: 'é\t' # \t\nb: |\n  c\td"), [true; 3]);
        assert_eq!(loads("a:\t1\n"), [true, true, false]);
        assert_eq!(loads("a: !include b\n"), [true, false, false]);
        assert_eq!(loads("a:\n\tb: 1\n"), [false; 3]);
    }

    #[test]
    fn aliases_and_depth_are_bounded() {
        let chain = |link: fn(usize) -> String| format!("k0: &a0 [1]\n{}", (1..400).map(link).collect::<String>());
        let doubling = chain(|n| format!("k{n}: &a{n} [*a{0}, *a{0}]\n", n - 1));
        let deepening = chain(|n| format!("k{n}: &a{n} [*a{}]\n", n - 1));
        for text in [doubling, deepening, "- ".repeat(100_000), "[".repeat(100_000)] {
            assert!(parse(&text).unwrap_err().is_too_large);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(2000))]

        #[test]
        fn no_text_panics(text in r#"([-\[\]{},:?!&*|>'"\\%#@<= \t\n\r\x{85}\x{feff}aé1]|---|\.\.\.|: |%TAG |%YAML |\\x){0,16}"#) {
            let _ = load(&text, Loader::Safe);
        }
    }
}
