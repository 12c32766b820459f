//! The syntax of a rule file. `build.rs` compiles this file too.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::{Spanned, Table, Value};

use super::literals;
use super::rule::{Example, ExampleInput, FixTemplate, Pattern, Role, Rule, RuleError, Trigger};
use crate::model::{Confidence, FixKind, Severity};

const SCHEMA: u32 = 1;
/// More than the log reader takes for a paste, in which any line may be an exception's message.
const LINES_OF_A_LONG_LOG: u32 = 20;

/// Owns the texts of parsed rules. It only grows, so that they can point into it.
pub type Texts = elsa::sync::FrozenVec<String>;

#[derive(Default)]
pub struct Parsed<'a> {
    pub rules: Vec<Rule<'a>>,
    pub examples: Vec<Example>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FileSpec {
    schema: u32,
    #[serde(default)]
    rule: Vec<Spanned<RuleSpec>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RuleSpec {
    id: String,
    title: String,
    cause: String,
    #[serde(default)]
    severity: Severity,
    #[serde(default)]
    confidence: Confidence,
    #[serde(default)]
    role: Role,
    #[serde(default)]
    aliases: Vec<String>,
    #[serde(default)]
    explains: Vec<String>,
    #[serde(default)]
    sources: Vec<String>,
    #[serde(default)]
    proven: bool,
    trigger: Vec<Spanned<TriggerSpec>>,
    #[serde(default)]
    fix: Vec<Spanned<FixSpec>>,
    #[serde(default)]
    example: Vec<Spanned<ExampleSpec>>,
}

/// Open, because a key that is not a keyword names a field of the observation.
type TriggerSpec = BTreeMap<String, Spanned<Value>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FixSpec {
    #[serde(default)]
    kind: FixKind,
    text: String,
    command: Option<String>,
    code: Option<String>,
    edit: Option<String>,
    when: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ExampleSpec {
    fires: bool,
    log: Option<String>,
    #[serde(default)]
    in_long_log: bool,
    on: Option<String>,
    #[serde(default)]
    obs: Table,
    #[serde(default)]
    facts: Table,
    #[serde(default)]
    says: Vec<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
enum Strings {
    One(String),
    Many(Vec<String>),
}

pub fn parse<'a>(file: &str, text: &str, texts: &'a Texts) -> Result<Parsed<'a>, RuleError> {
    let source = Source {
        texts,
        file: texts.push_get(file.to_owned()),
        newlines: text.match_indices('\n').map(|(at, _)| at).collect(),
    };
    let spec: FileSpec = toml::from_str(text).map_err(|error| {
        let schema = text.parse::<Table>().ok().and_then(|table| table.get("schema")?.as_integer());
        match schema {
            Some(schema) if schema != i64::from(SCHEMA) => source.other_schema(schema),
            _ => source.error(error.span().map_or(0, |span| span.start), error.message()),
        }
    })?;
    if spec.schema != SCHEMA {
        return Err(source.other_schema(spec.schema.into()));
    }
    let mut parsed = Parsed::default();
    for rule in spec.rule {
        source.add_rule(rule, &mut parsed)?;
    }
    Ok(parsed)
}

struct Source<'a> {
    texts: &'a Texts,
    file: &'a str,
    newlines: Vec<usize>,
}

impl<'a> Source<'a> {
    fn line(&self, offset: usize) -> u32 {
        self.newlines.partition_point(|&at| at < offset) as u32 + 1
    }

    fn error(&self, offset: usize, reason: impl Into<String>) -> RuleError {
        RuleError { file: self.file.to_owned(), line: self.line(offset), reason: reason.into() }
    }

    fn other_schema(&self, schema: i64) -> RuleError {
        self.error(0, format!("schema {schema} is not known to this release, which reads schema {SCHEMA}"))
    }

    fn add_rule(&self, spec: Spanned<RuleSpec>, parsed: &mut Parsed<'a>) -> Result<(), RuleError> {
        let texts = self.texts;
        let line = self.line(spec.span().start);
        let spec = spec.into_inner();
        for example in spec.example {
            parsed.examples.push(self.example(&spec.id, example)?);
        }
        let triggers = spec.trigger.into_iter().map(|trigger| self.trigger(trigger, spec.severity, spec.confidence));
        parsed.rules.push(Rule {
            id: spec.id,
            aliases: keep_all(spec.aliases, texts),
            title: texts.push_get(spec.title),
            cause: texts.push_get(spec.cause),
            role: spec.role,
            explains: keep_all(spec.explains, texts),
            sources: keep_all(spec.sources, texts),
            proven: spec.proven,
            triggers: triggers.collect::<Result<_, _>>()?,
            fixes: spec.fix.into_iter().map(|fix| self.fix(fix)).collect(),
            file: self.file,
            line,
        });
        Ok(())
    }

    fn trigger(
        &self,
        spec: Spanned<TriggerSpec>,
        severity: Severity,
        confidence: Confidence,
    ) -> Result<Trigger<'a>, RuleError> {
        let texts = self.texts;
        let start = spec.span().start;
        let mut trigger = Trigger {
            on: Vec::new(),
            types: Vec::new(),
            patterns: Vec::new(),
            lets: Vec::new(),
            when: None,
            severity,
            confidence,
            title: None,
            cause: None,
            line: self.line(start),
        };
        for (key, value) in spec.into_inner() {
            let at = value.span().start;
            set_key(&mut trigger, &key, value.into_inner(), texts)
                .map_err(|why| self.error(at, format!("`{key}`: {why}")))?;
        }
        if trigger.on.is_empty() {
            return Err(self.error(start, "a trigger needs `on`, such as on = \"exception\""));
        }
        Ok(trigger)
    }

    fn fix(&self, spec: Spanned<FixSpec>) -> FixTemplate<'a> {
        let texts = self.texts;
        let line = self.line(spec.span().start);
        let FixSpec { kind, text, command, code, edit, when } = spec.into_inner();
        FixTemplate {
            kind,
            text: texts.push_get(text),
            command: command.map(|text| texts.push_get(text)),
            code: code.map(|text| texts.push_get(text)),
            edit: edit.map(|text| texts.push_get(text)),
            when: when.map(|text| texts.push_get(text)),
            line,
        }
    }

    fn example(&self, rule: &str, spec: Spanned<ExampleSpec>) -> Result<Example, RuleError> {
        let start = spec.span().start;
        let spec = spec.into_inner();
        let input = match (spec.log, spec.on) {
            (Some(log), None) if spec.obs.is_empty() => {
                let before = if spec.in_long_log { LINES_OF_A_LONG_LOG } else { 0 };
                ExampleInput::Log((0..before).map(|step| format!("step {step} done\n")).chain([log]).collect())
            }
            (None, Some(kind)) => ExampleInput::Observation { kind, fields: spec.obs.to_string() },
            _ => return Err(self.error(start, "an example has either `log`, or `on` with `obs`")),
        };
        Ok(Example {
            rule: rule.to_owned(),
            fires: spec.fires,
            input,
            facts: spec.facts.to_string(),
            says: spec.says,
            file: self.file.to_owned(),
            line: self.line(start),
        })
    }
}

fn set_key<'a>(trigger: &mut Trigger<'a>, key: &str, value: Value, texts: &'a Texts) -> Result<(), String> {
    match key {
        "on" => trigger.on = keep_all(strings(value)?, texts),
        "type" => trigger.types = keep_all(strings(value)?, texts),
        "let" => trigger.lets = strings(value)?.iter().map(|text| binding(text, texts)).collect::<Result<_, _>>()?,
        "when" => trigger.when = Some(texts.push_get(typed(value)?)),
        "severity" => trigger.severity = typed(value)?,
        "confidence" => trigger.confidence = typed(value)?,
        "title" => trigger.title = Some(texts.push_get(typed(value)?)),
        "cause" => trigger.cause = Some(texts.push_get(typed(value)?)),
        "unless" => {
            for (field, regex) in typed::<BTreeMap<String, String>>(value)? {
                trigger.patterns.push(pattern(field, regex, true, texts)?);
            }
        }
        field => trigger.patterns.push(pattern(field.to_owned(), typed(value)?, false, texts)?),
    }
    Ok(())
}

fn keep_all(all: Vec<String>, texts: &Texts) -> Vec<&str> {
    all.into_iter().map(|text| texts.push_get(text)).collect()
}

fn typed<T: DeserializeOwned>(value: Value) -> Result<T, String> {
    value.try_into().map_err(|error: toml::de::Error| error.message().to_owned())
}

fn strings(value: Value) -> Result<Vec<String>, String> {
    Ok(match typed(value)? {
        Strings::One(one) => vec![one],
        Strings::Many(many) => many,
    })
}

fn binding<'a>(text: &str, texts: &'a Texts) -> Result<(&'a str, &'a str), String> {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    match text.split_once('=') {
        Some((name, expression)) if is_name(name.trim()) => {
            Ok((texts.push_get(name.trim().into()), texts.push_get(expression.trim().into())))
        }
        _ => Err(format!("expected \"name = expression\", found \"{text}\"")),
    }
}

fn pattern<'a>(field: String, regex: String, negated: bool, texts: &'a Texts) -> Result<Pattern<'a>, String> {
    let hir = regex_syntax::parse(&regex).map_err(|error| match error {
        regex_syntax::Error::Parse(error) => format!("invalid regular expression: {}", error.kind()),
        other => other.to_string(),
    })?;
    Ok(Pattern {
        field: texts.push_get(field),
        regex: texts.push_get(regex),
        negated,
        literals: keep_all(literals::required(&hir), texts),
        weight: literals::weight(&hir),
        captures: keep_all(literals::capture_names(&hir), texts),
    })
}
