//! Truth, comparison and arithmetic, as far as they can be known.

use std::cmp::Ordering;

use ruff_python_ast::{CmpOp, Operator};

use super::heap::Shape;
use super::machine::Machine;
use super::value::{Site, Value};

const LONGEST_TEXT: usize = 4096;

/// The answer, if every alternative gives the same.
pub fn agreed(mut answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let first = answers.next()??;
    answers.all(|answer| answer == Some(first)).then_some(first)
}

impl<'a> Machine<'a> {
    pub fn truth(&self, value: &Value<'a>) -> Option<bool> {
        match value {
            Value::None => Some(false),
            Value::Bool(truth) | Value::Guard(truth) | Value::Switch(truth) => Some(*truth),
            Value::Int(int) => Some(*int != 0),
            Value::Str(text) => text.as_ref().map(|text| !text.is_empty()),
            Value::Positive | Value::MainName(_) | Value::Function(_) | Value::Method(..) => Some(true),
            Value::Either(all) => agreed(all.iter().map(|it| self.truth(it))),
            Value::Object(id) => match (&self.heap[*id], &self.heap[*id].shape) {
                (object, Shape::List | Shape::Dict) if object.open => None,
                (object, Shape::List | Shape::Dict) => Some(!object.items.is_empty() || !object.slots.is_empty()),
                (_, Shape::Foreign(..)) => self.is_none(value).map(|is_none| !is_none),
                _ => Some(true),
            },
            _ => None,
        }
    }

    pub fn negate(&self, value: &Value<'a>) -> Value<'a> {
        match value {
            Value::Guard(truth) => Value::Guard(!truth),
            Value::Switch(truth) => Value::Switch(!truth),
            _ => Value::known(self.truth(value).map(|truth| !truth)),
        }
    }

    fn is_none(&self, value: &Value<'a>) -> Option<bool> {
        match value {
            Value::None => Some(true),
            Value::Unknown | Value::Name(_) | Value::Member(..) => None,
            Value::Either(all) => agreed(all.iter().map(|it| self.is_none(it))),
            _ => self.heap.path(value).is_none_or(|path| self.makes_an_object(path)).then_some(false),
        }
    }

    pub fn equals(&self, left: &Value<'a>, right: &Value<'a>) -> Option<bool> {
        match (left, right) {
            (Value::None, other) | (other, Value::None) => self.is_none(other),
            (Value::Either(all), other) | (other, Value::Either(all)) => {
                agreed(all.iter().map(|it| self.equals(it, other)))
            }
            (Value::Bool(left) | Value::Switch(left), Value::Bool(right)) => Some(left == right),
            (Value::Name(left), Value::Name(right)) => (left == right).then_some(true),
            _ => match (left.as_str(), right.as_str()) {
                (Some(left), Some(right)) => Some(left == right),
                _ => order(left, right).map(Ordering::is_eq),
            },
        }
    }

    pub fn compare(&mut self, left: &Value<'a>, op: CmpOp, right: &Value<'a>, site: Site<'a>) -> Value<'a> {
        if let Some(result) = self.compare_tensors(left, op, right, site) {
            return result;
        }
        let ordered =
            |test: fn(Ordering) -> bool| agreed(left.alternatives().iter().map(|left| order(left, right).map(test)));
        let truth = match op {
            CmpOp::Eq | CmpOp::Is => self.equals(left, right),
            CmpOp::In => self.contains(right, left),
            CmpOp::NotEq | CmpOp::IsNot | CmpOp::NotIn => {
                let opposite = self.compare(left, op.negate(), right, site);
                return self.negate(&opposite);
            }
            CmpOp::GtE if left.is_positive() && *right == Value::Int(1) => Some(true),
            CmpOp::Lt => ordered(Ordering::is_lt),
            CmpOp::LtE => ordered(Ordering::is_le),
            CmpOp::Gt => ordered(Ordering::is_gt),
            CmpOp::GtE => ordered(Ordering::is_ge),
        };
        match (truth, [left, right]) {
            (Some(truth), [Value::MainName(_), _] | [_, Value::MainName(_)]) => Value::Guard(truth),
            (Some(truth), [Value::Guard(_), Value::None]) => Value::Guard(truth),
            (Some(truth), _) => Value::Bool(truth),
            // That it is a bool matters if it ends up in a tensor.
            (None, _) => Value::Bool(true).join(Value::Bool(false)),
        }
    }

    fn contains(&self, whole: &Value<'a>, part: &Value<'a>) -> Option<bool> {
        if let (Some(whole), Some(part)) = (whole.as_str(), part.as_str()) {
            return Some(whole.contains(part));
        }
        let object = &self.heap[whole.id()?];
        let found: Vec<_> = match object.shape {
            Shape::List if !object.open => object.items.iter().map(|item| self.equals(item, part)).collect(),
            Shape::Dict | Shape::Instance(_) => vec![Some(object.slots.contains_key(part.as_str()?))],
            _ => return None,
        };
        let is_exhaustive = !object.open && !found.contains(&None) && !matches!(object.shape, Shape::Instance(_));
        if found.contains(&Some(true)) { Some(true) } else { is_exhaustive.then_some(false) }
    }

    pub fn arithmetic(&mut self, left: &Value<'a>, op: Operator, right: &Value<'a>, site: Site<'a>) -> Value<'a> {
        if let Some(result) = self.tensor_arithmetic(left, op, right, site) {
            return result;
        }
        match (left, op, right) {
            (Value::Int(left), _, Value::Int(right)) => match op {
                Operator::Add => left.checked_add(*right),
                Operator::Sub => left.checked_sub(*right),
                Operator::Mult => left.checked_mul(*right),
                Operator::FloorDiv => left.checked_div_euclid(*right),
                Operator::Mod => left.checked_rem_euclid(*right),
                _ => None,
            }
            .map_or(Value::Unknown, Value::Int),
            // `cpu_count() - 1` and `cpu_count() // 2` are above zero on any machine that trains.
            (Value::Positive, Operator::Sub | Operator::FloorDiv | Operator::Div, Value::Int(1..=4)) => Value::Positive,
            (_, Operator::Add | Operator::Mult, _) if left.is_positive() && right.is_positive() => Value::Positive,
            (Value::Str(_), Operator::Add, _) | (_, Operator::Add, Value::Str(_)) => {
                self.concatenate(&[left.clone(), right.clone()])
            }
            (Value::Str(_), Operator::Mod, _) => {
                let parts = self.heap.items(right).map_or(vec![right.clone()], <[_]>::to_vec);
                self.concatenate(&[parts, vec![Value::Unknown]].concat())
            }
            (_, Operator::Div, _) if self.heap.path(left) == Some("pathlib.Path") => {
                self.make_path(&[left.clone(), right.clone()], site)
            }
            _ => self.combine(left, op, right, site),
        }
    }

    fn combine(&mut self, left: &Value<'a>, op: Operator, right: &Value<'a>, site: Site<'a>) -> Value<'a> {
        match (self.heap.shape(left), op) {
            (Some((list, Shape::List)), Operator::Add) => {
                let items = [&self.heap[list].items, self.heap.items(right).unwrap_or_default()].concat();
                let open = self.heap[list].open || self.heap.exact_items(right).is_none();
                self.sampled_list(items, open)
            }
            (Some((list, Shape::List)), Operator::Mult) => self.sampled_list(self.heap[list].items.clone(), true),
            (Some((_, Shape::Dict)), Operator::BitOr) => {
                let merged = self.heap.add(Shape::Dict);
                [left, right].into_iter().for_each(|part| self.update(merged, self.entries(part)));
                Value::Object(merged)
            }
            (Some((_, Shape::Instance(_) | Shape::Foreign(..))), Operator::Add) if self.is_torch_dataset(left) => {
                let parts = super::value::Args::of([left.clone(), right.clone()]);
                self.heap.foreign("torch.utils.data.ConcatDataset", parts, site)
            }
            _ => Value::Unknown,
        }
    }

    /// The text that `str()` of each part would make, end to end.
    pub fn concatenate(&self, parts: &[Value<'a>]) -> Value<'a> {
        if let Some(printed) = parts.iter().find_map(super::tensors::printed_form) {
            return printed;
        }
        let text: Option<String> = parts.iter().map(|part| self.text_of(part)).collect();
        Value::Str(text.filter(|text| text.len() <= LONGEST_TEXT).map(Into::into))
    }

    /// The text of a string, a number or a path.
    pub fn text_of(&self, value: &Value<'a>) -> Option<String> {
        match value {
            Value::Int(int) => Some(int.to_string()),
            Value::Object(id) if self.heap.path(value) == Some("pathlib.Path") => {
                self.heap[*id].items.first()?.as_str().map(str::to_owned)
            }
            _ => value.as_str().map(str::to_owned),
        }
    }
}

fn order(left: &Value, right: &Value) -> Option<Ordering> {
    match (left, right) {
        (Value::Int(left), Value::Int(right)) => Some(left.cmp(right)),
        (Value::Positive, Value::Int(..=0)) => Some(Ordering::Greater),
        (Value::Int(..=0), Value::Positive) => Some(Ordering::Less),
        _ => None,
    }
}
