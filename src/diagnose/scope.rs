//! Evaluates the conditions and templates of rules against the facts.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use minijinja::value::Serde;
use minijinja::{Environment, Error, ErrorKind, UndefinedBehavior, Value};

use super::functions;
use super::ledger::Ledger;
use super::missing::GAP;
use crate::model::Facts;
use crate::resolve::command;
use crate::rules::expression::{Form, with_numeric_ordering};
use crate::rules::{Rule, RuleError, Tables, Trigger};

/// Captures, `let` names and `obs`.
pub type Variables = BTreeMap<String, Value>;

#[derive(Clone, Copy)]
pub enum Output {
    Prose,
    /// Values are quoted for the user's shell.
    Command,
}

pub struct Interpreter {
    pub ledger: Arc<Ledger>,
    /// Reading an unknown fact is an error here, and so the condition does not hold.
    conditions: Environment<'static>,
    prose: Environment<'static>,
    commands: Environment<'static>,
    defects: RefCell<Vec<String>>,
}

impl Interpreter {
    pub fn new(facts: &Facts, tables: Tables) -> Self {
        let facts = Arc::new(facts.clone());
        let ledger = Arc::new(Ledger::new(Arc::clone(&facts)));
        let mut conditions = functions::environment(&ledger, tables);
        for (group, values) in plain_values(&facts) {
            conditions.add_global(group, Value::from(Serde(values)));
        }
        conditions.set_undefined_behavior(UndefinedBehavior::Strict);

        let mut prose = conditions.clone();
        prose.set_undefined_behavior(UndefinedBehavior::Chainable);
        let mut commands = prose.clone();
        prose.set_formatter(|out, _, value| Ok(out.write_str(&shown(value))?));
        commands.set_formatter(move |out, _, value| {
            let text = shown(value);
            Ok(out.write_str(&if value.is_safe() { text } else { command::quote(&text, &facts) })?)
        });
        Self { ledger, conditions, prose, commands, defects: RefCell::default() }
    }

    /// Completes `variables` with the trigger's `let` names, and tests its `when`.
    pub fn admit(&self, rule: &Rule, trigger: &Trigger, mut variables: Variables) -> Option<Variables> {
        for trigger in &rule.triggers {
            let captures = trigger.patterns.iter().flat_map(|pattern| &pattern.captures);
            for name in captures.chain(trigger.lets.iter().map(|(name, _)| name)) {
                variables.entry(name.to_string()).or_insert_with(|| ().into());
            }
        }
        for (name, expression) in &trigger.lets {
            let value = self.evaluate(rule, trigger.line, expression, &variables);
            variables.insert(name.to_string(), value);
        }
        self.holds(rule, trigger.line, trigger.when, &variables).then_some(variables)
    }

    pub fn holds(&self, rule: &Rule, line: u32, condition: Option<&str>, variables: &Variables) -> bool {
        condition.is_none_or(|condition| self.evaluate(rule, line, condition, variables).is_true())
    }

    fn evaluate(&self, rule: &Rule, line: u32, expression: &str, variables: &Variables) -> Value {
        let source = with_numeric_ordering(expression, Form::Expression).into_owned();
        let value = self.conditions.compile_expression_owned(source).and_then(|it| it.eval(variables.clone()));
        value.unwrap_or_else(|error| {
            if !is_for_want_of_a_value(&error) {
                self.note_defect(rule.error(line, error));
            }
            Value::UNDEFINED
        })
    }

    pub fn render(&self, template: &str, output: Output, variables: &Variables) -> Result<String, Error> {
        if !template.contains('{') {
            return Ok(template.to_owned());
        }
        let environment = match output {
            Output::Prose => &self.prose,
            Output::Command => &self.commands,
        };
        environment.render_str(&with_numeric_ordering(template, Form::Template), variables.clone())
    }

    pub fn note_defect(&self, defect: RuleError) {
        let (mut defects, defect) = (self.defects.borrow_mut(), defect.to_string());
        if !defects.contains(&defect) {
            defects.push(defect);
        }
    }

    pub fn into_defects(self) -> Vec<String> {
        self.defects.into_inner()
    }
}

/// Whether the expression only met an unknown or absent value, which is no mistake of the rule's.
fn is_for_want_of_a_value(error: &Error) -> bool {
    error.kind() == ErrorKind::UndefinedError
        || (error.kind() == ErrorKind::InvalidOperation
            && error.detail().is_some_and(|detail| detail.contains("none") || detail.contains("undefined")))
}

fn shown(value: &Value) -> String {
    if value.is_undefined() || value.is_none() { GAP.to_owned() } else { value.to_string() }
}

/// Each group's facts as plain values: an absent fact is none, and an unknown one is left out.
fn plain_values(facts: &Facts) -> serde_json::Map<String, serde_json::Value> {
    let Ok(serde_json::Value::Object(mut groups)) = serde_json::to_value(facts) else { return Default::default() };
    for group in groups.values_mut().filter_map(serde_json::Value::as_object_mut) {
        group.retain(|_, fact| {
            let is_settled = fact.get("value").or(fact.get("absent")).is_some();
            *fact = fact["value"].take();
            is_settled
        });
    }
    groups
}
