//! Finds the rules that fire on one observation, and which of them speak for it.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::HashMap;

use minijinja::Value;
use regex_automata::PatternID;
use regex_automata::meta::Regex;
use regex_automata::util::syntax;

use super::haystack::Haystack;
use super::scope::{Interpreter, Variables};
use super::shortlist::Shortlist;
use super::trace::Trace;
use crate::model::why::Outcome;
use crate::model::{Basis, Confidence, Fault, Observation, Seen, Severity};
use crate::rules::{Catalogue, Pattern, Role, Rule, Trigger};

pub struct Match<'a> {
    pub rule: &'a Rule<'a>,
    pub trigger: &'a Trigger<'a>,
    pub variables: Variables,
    /// Set if the trigger is on what an error in a log comes down to, and not on the error itself.
    fault: Option<(Basis, u32)>,
}

impl Match<'_> {
    pub fn severity(&self) -> Severity {
        if self.rests_on(Basis::Mention) { self.trigger.severity.min(Severity::Warning) } else { self.trigger.severity }
    }

    fn rests_on(&self, basis: Basis) -> bool {
        self.fault.is_some_and(|fault| fault.0 == basis)
    }
}

pub struct Matcher<'a> {
    catalogue: &'a Catalogue,
    /// The triggers of each kind of observation that has been met.
    by_kind: HashMap<&'a str, Shortlist<'a>>,
    /// A pattern is compiled only once its literal has been seen.
    compiled: HashMap<&'a str, Result<Regex, String>>,
    /// A trigger that is passed over, to learn whether an example needs it.
    pub switched_off: Option<&'a Trigger<'a>>,
    /// If this is set, it gathers every trigger that fires.
    pub fired: Option<Vec<&'a Trigger<'a>>>,
}

impl<'a> Matcher<'a> {
    pub fn new(catalogue: &'a Catalogue) -> Self {
        Self { catalogue, by_kind: HashMap::new(), compiled: HashMap::new(), switched_off: None, fired: None }
    }

    /// The matches that speak for `observation`, each with the ids of the symptoms that it explains.
    pub fn winners(
        &mut self,
        observation: &Observation,
        interpreter: &Interpreter,
        trace: &mut Trace,
    ) -> Vec<(Match<'a>, Vec<String>)> {
        let mut matches = self.matches(&observation.seen, None, interpreter);
        if let Some(fault) = &observation.fault {
            matches.extend(self.matches(&fault.seen, Some(fault), interpreter));
        }
        self.fired.iter_mut().for_each(|fired| fired.extend(matches.iter().map(|it| it.trigger)));
        matches.sort_by_key(precedence);
        // A rule that fires on the installed files as well as on the message speaks from the files.
        for at in 0..matches.len() {
            let first = matches.iter().position(|it| it.rule.id == matches[at].rule.id);
            if let Some(first) = first.filter(|&first| !matches[first].rests_on(Basis::Files))
                && matches[at].rests_on(Basis::Files)
            {
                matches.swap(first, at);
            }
        }
        let rules: Vec<_> = matches.iter().map(|it| it.rule).collect();
        let mut winners: Vec<(Match, _)> = Vec::new();
        let mut losers = Vec::new();
        for it in matches {
            let is_outranked = winners.first().is_some_and(|(first, _)| {
                observation.seen.kind().has_one_cause()
                    || (first.rule.role == Role::Cause && it.rule.role != Role::Cause)
            });
            let is_repeat = winners.iter().any(|(winner, _)| winner.rule.id == it.rule.id);
            let explainer = rules.iter().copied().find(|other| other.explains(it.rule) && !it.rule.explains(other));
            if !(is_outranked || is_repeat || explainer.is_some()) {
                let mut folded: Vec<_> = rules
                    .iter()
                    .filter(|by| by.role == Role::Symptom && it.rule.explains(by))
                    .map(|by| by.id.clone())
                    .collect();
                folded.dedup();
                winners.push((it, folded));
            } else if !is_repeat {
                losers.push((it, explainer));
            }
        }
        for (loser, explainer) in &losers {
            trace.note(Some(loser.rule), observation, Outcome::Outranked, || match (explainer, winners.first()) {
                (Some(by), _) => format!("{} explains it", by.id),
                (None, winner) => winner.map(|(winner, _)| advantage(winner, loser)).unwrap_or_default(),
            });
        }
        winners
    }

    fn matches(&mut self, seen: &Seen, fault: Option<&Fault>, interpreter: &Interpreter) -> Vec<Match<'a>> {
        let fields = fields_of(seen);
        let subject = Subject::new(&fields);
        let mut matches = Vec::new();
        let (kind, fault) = (seen.kind().name, fault.map(|fault| (fault.basis, fault.wording)));
        let shortlist = self.by_kind.entry(kind).or_insert_with(|| Shortlist::new(kind, self.catalogue));
        for (rule, trigger) in shortlist.of(fields.get("message").and_then(|it| it.as_str())) {
            if !subject.has_type_of(trigger) || !trigger.patterns.iter().all(|it| it.negated || subject.may_match(it)) {
                continue;
            }
            let mut variables = Variables::new();
            let fits = trigger.patterns.iter().all(|pattern| {
                if !subject.may_match(pattern) {
                    return pattern.negated;
                }
                match self.compiled.entry(pattern.regex).or_insert_with(|| compile(pattern)) {
                    Ok(regex) => subject.capture(pattern.field, regex, &mut variables) != pattern.negated,
                    Err(error) => {
                        interpreter.note_defect(rule.error(trigger.line, error));
                        false
                    }
                }
            });
            if fits && !self.switched_off.is_some_and(|off| std::ptr::eq(off, trigger)) {
                variables.insert("obs".to_owned(), subject.as_value());
                matches.extend(interpreter.admit(rule, trigger, variables).map(|variables| Match {
                    rule,
                    trigger,
                    variables,
                    fault,
                }));
            }
        }
        matches
    }
}

/// A pattern meets a few short texts, so the engines that take long to build would never repay it.
fn compile(pattern: &Pattern) -> Result<Regex, String> {
    let engines = Regex::config().auto_prefilter(false).dfa(false).hybrid(false).onepass(false);
    let syntax = syntax::Config::new().multi_line(true);
    Regex::builder().configure(engines).syntax(syntax).build(pattern.regex).map_err(|error| error.to_string())
}

type Precedence<'a> = (Role, Reverse<bool>, Reverse<usize>, Reverse<u32>, Reverse<Confidence>, &'a str);

/// Specific before general. The id only makes the order independent of the files'.
fn precedence<'a>(it: &Match<'a>) -> Precedence<'a> {
    let trigger = it.trigger;
    let positive = || trigger.patterns.iter().filter(|pattern| !pattern.negated);
    // The fields of a fault all come from one message, and so count as one pattern for it.
    let (patterns, wording) = it.fault.map_or((positive().count(), 0), |(_, wording)| (1, wording));
    let conditions = patterns + usize::from(trigger.when.is_some());
    let weight = wording + positive().map(|pattern| pattern.weight).sum::<u32>();
    // Between two general answers, the files know better than a message.
    let is_shown = it.rule.role != Role::Cause && it.rests_on(Basis::Files);
    (
        it.rule.role,
        Reverse(is_shown),
        Reverse(conditions),
        Reverse(weight),
        Reverse(trigger.confidence),
        it.rule.id.as_str(),
    )
}

/// The first part of their precedence that tells the two apart.
fn advantage(winner: &Match, loser: &Match) -> String {
    let (one, other) = (precedence(winner), precedence(loser));
    let why = match other.0 {
        Role::Symptom if one.0 != other.0 => "says more than this symptom",
        _ if one.0 != other.0 => "names a particular cause, and this is a general rule",
        _ if one.1 != other.1 => "is borne out by the installed files",
        _ if one.2 != other.2 => "meets more conditions",
        _ if one.3 != other.3 => "matches more of the text",
        _ if one.4 != other.4 => "is surer",
        _ => "fits as well, and its id sorts first",
    };
    format!("{} {why}", winner.rule.id)
}

type Fields = serde_json::Map<String, serde_json::Value>;

/// Rules name fields by strings, so here, and only here, an observation becomes plain values.
fn fields_of(seen: &Seen) -> Fields {
    match serde_json::to_value(seen) {
        Ok(serde_json::Value::Object(fields)) => fields,
        _ => Fields::new(),
    }
}

/// An observation's fields, with the forms of them that triggers need worked out once.
struct Subject<'a> {
    fields: &'a Fields,
    haystacks: Vec<(&'a str, OnceCell<Haystack>)>,
    value: OnceCell<Value>,
}

impl<'a> Subject<'a> {
    fn new(fields: &'a Fields) -> Self {
        let haystacks = fields.keys().map(|field| (field.as_str(), OnceCell::new())).collect();
        Self { fields, haystacks, value: OnceCell::new() }
    }

    fn as_value(&self) -> Value {
        self.value.get_or_init(|| minijinja::value::Serde(self.fields).into()).clone()
    }

    /// The field's text, or each text of its list.
    fn texts(&self, field: &str) -> impl Iterator<Item = &'a str> {
        let values = match self.fields.get(field) {
            Some(serde_json::Value::Array(items)) => items.as_slice(),
            Some(value) => std::slice::from_ref(value),
            None => &[],
        };
        values.iter().filter_map(serde_json::Value::as_str)
    }

    fn has_type_of(&self, trigger: &Trigger) -> bool {
        let is_named = |found: &str, wanted: &str| {
            found.strip_suffix(wanted).is_some_and(|module| module.is_empty() || module.ends_with('.'))
        };
        trigger.types.is_empty()
            || match self.texts("type").next() {
                Some(found) => trigger.types.iter().any(|wanted| is_named(found, wanted)),
                // The type was lost, so only a message can vouch for it.
                None => trigger.patterns.iter().any(|it| it.field == "message" && !it.negated && it.weight >= 10),
            }
    }

    fn may_match(&self, pattern: &Pattern) -> bool {
        let Some((field, haystacks)) = self.haystacks.iter().find(|(field, _)| *field == pattern.field) else {
            return false;
        };
        let text = haystacks.get_or_init(|| Haystack::new(self.texts(field)));
        pattern.literals.is_empty() || pattern.literals.iter().any(|literal| text.contains(literal))
    }

    fn capture(&self, field: &str, regex: &Regex, variables: &mut Variables) -> bool {
        let mut captures = regex.create_captures();
        let matches = |text: &&str| {
            regex.captures(*text, &mut captures);
            captures.is_match()
        };
        let Some(text) = self.texts(field).find(matches) else { return false };
        for name in regex.group_info().pattern_names(PatternID::ZERO).flatten() {
            variables.extend(captures.get_group_by_name(name).map(|span| (name.to_owned(), captured(&text[span]))));
        }
        true
    }
}

fn captured(text: &str) -> Value {
    match text.parse::<i64>() {
        Ok(number) if number.to_string() == text => number.into(),
        _ => text.into(),
    }
}
