//! Refuses a rule that names something unknown, before it can fail silently.

use std::collections::HashMap;

use super::rule::{Rule, RuleError, Trigger};
use super::scope::Scope;
use super::spelling::{self, suggestion};
use crate::model::Shape;
use crate::model::kinds::Kind;
use crate::system::table::Tables;

/// The stream is searched for a line trigger's literals, and shorter ones would stop it at every line.
pub const SHORTEST_LINE_LITERAL: usize = 6;

/// Checks `rules[from..]`, and their ids against all of `rules`.
pub fn validate(rules: &[Rule], from: usize, functions: &[String], tables: &Tables) -> Vec<RuleError> {
    let mut errors = Vec::new();
    let mut owners = HashMap::new();
    for rule in rules {
        for id in std::iter::once(rule.id.as_str()).chain(rule.aliases.iter().copied()) {
            if let Some(first) = owners.insert(id, rule) {
                errors.push(rule.error(rule.line, format!("the id `{id}` is taken, at {}:{}", first.file, first.line)));
            }
        }
    }
    let empty = Scope::new(functions, tables);
    for rule in &rules[from..] {
        let checked = check_header(rule, &owners).and_then(|()| check_body(rule, &empty));
        errors.extend(checked.err());
    }
    errors
}

fn check_header(rule: &Rule, owners: &HashMap<&str, &Rule>) -> Result<(), RuleError> {
    let is_word = |word: &str| {
        !word.is_empty() && word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-' || c == '_')
    };
    let reason = if !rule.id.contains('.') || !rule.id.split('.').all(is_word) {
        "an id is lower-case words joined by dots and hyphens, such as `local.stale-cache`".to_owned()
    } else if rule.title.trim().is_empty() || rule.cause.trim().is_empty() {
        "`title` and `cause` cannot be empty".to_owned()
    } else if rule.triggers.is_empty() {
        "it needs a [[rule.trigger]]".to_owned()
    } else if let Some(id) = rule.explains.iter().find(|id| !owners.contains_key(**id)) {
        format!("`explains` names `{id}`, which is no rule{}", suggestion(id, owners.keys().copied()))
    } else if rule.explains(rule) {
        "a rule cannot explain itself".to_owned()
    } else {
        return Ok(());
    };
    Err(rule.error(rule.line, reason))
}

/// The rule's own texts see what any of its triggers defines.
fn check_body<'a>(rule: &Rule<'a>, empty: &Scope<'a>) -> Result<(), RuleError> {
    let mut whole = empty.clone();
    for trigger in &rule.triggers {
        let mut scope = empty.clone();
        check_trigger(trigger, &mut scope).map_err(|reason| rule.error(trigger.line, reason))?;
        whole.absorb(scope);
    }
    let texts = [("title", Some(rule.title)), ("cause", Some(rule.cause))];
    check_texts(&whole, None, &texts).map_err(|reason| rule.error(rule.line, reason))?;
    for fix in &rule.fixes {
        let texts = [("text", Some(fix.text)), ("command", fix.command), ("code", fix.code), ("edit", fix.edit)];
        check_texts(&whole, fix.when, &texts).map_err(|reason| rule.error(fix.line, reason))?;
    }
    Ok(())
}

fn check_trigger<'a>(trigger: &Trigger<'a>, scope: &mut Scope<'a>) -> Result<(), String> {
    let shape_of = |name: &&str| match Kind::named(name) {
        Some(kind) => Ok(kind.shape().clone()),
        None => Err(format!("`on`: unknown kind `{name}`{}", suggestion(name, Kind::all().map(|kind| kind.name)))),
    };
    let observation = Shape::one_of(trigger.on.iter().map(shape_of).collect::<Result<Vec<_>, _>>()?);
    let kinds = trigger.on.join("` or `");
    if !trigger.types.is_empty() {
        spelling::field(&observation, &kinds, "type")?;
    }
    for pattern in &trigger.patterns {
        spelling::pattern(&spelling::field(&observation, &kinds, pattern.field)?, pattern.field, pattern.regex)?;
        pattern.captures.iter().try_for_each(|name| define(scope, name, Shape::Text))?;
    }
    if trigger.on.contains(&"line") {
        check_line_literals(trigger)?;
    }
    scope.widen("obs", observation);
    for (name, expression) in &trigger.lets {
        let shape = scope.expression(expression).map_err(|reason| format!("`let`: {reason}"))?;
        define(scope, name, shape)?;
    }
    check_texts(scope, trigger.when, &[("title", trigger.title), ("cause", trigger.cause)])
}

fn define<'a>(scope: &mut Scope<'a>, name: &'a str, shape: Shape) -> Result<(), String> {
    if scope.is_reserved(name) {
        return Err(format!("the name `{name}` is taken by a function or a group of facts; choose another"));
    }
    scope.widen(name, shape);
    Ok(())
}

fn check_texts<'a>(scope: &Scope<'a>, when: Option<&str>, templates: &[(&str, Option<&'a str>)]) -> Result<(), String> {
    if let Some(when) = when {
        scope.expression(when).map_err(|reason| format!("`when`: {reason}"))?;
    }
    templates.iter().try_for_each(|(key, template)| {
        scope.template(template.unwrap_or_default()).map_err(|reason| format!("`{key}`: {reason}"))
    })
}

fn check_line_literals(trigger: &Trigger) -> Result<(), String> {
    let message = trigger.patterns.iter().find(|pattern| pattern.field == "message" && !pattern.negated);
    let shortest = message.and_then(|pattern| pattern.literals.iter().map(|literal| literal.len()).min());
    if shortest.is_some_and(|length| length >= SHORTEST_LINE_LITERAL) {
        return Ok(());
    }
    Err(format!(
        "a `line` trigger needs a `message` with {SHORTEST_LINE_LITERAL} fixed characters in a row in each alternative"
    ))
}
