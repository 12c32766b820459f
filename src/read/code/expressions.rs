//! Evaluates expressions.

use ruff_python_ast::{self as ast, BoolOp, Comprehension, Expr, InterpolatedStringElement, Number, UnaryOp};

use super::heap::{Id, Shape};
use super::machine::{Flow, Machine};
use super::value::{Args, Body, Value};

/// Enough for a comprehension over an object's attributes to be followed one by one.
const MOST_UNROLLED: usize = 64;

impl<'a> Machine<'a> {
    pub fn eval(&mut self, expression: &'a Expr) -> Value<'a> {
        self.step(|it| it.expression(expression)).unwrap_or_default()
    }

    fn expression(&mut self, expression: &'a Expr) -> Value<'a> {
        match expression {
            Expr::Name(it) => self.variable(&it.id),
            Expr::NoneLiteral(_) => Value::None,
            Expr::BooleanLiteral(it) => Value::Bool(it.value),
            Expr::StringLiteral(it) => Value::text(it.value.to_str()),
            Expr::NumberLiteral(it) => match &it.value {
                Number::Int(int) => int.as_i64().map_or(Value::Positive, Value::Int),
                _ => Value::Float,
            },
            Expr::FString(it) => self.format_string(it),
            Expr::Attribute(it) => {
                let holder = self.eval(&it.value);
                self.attribute(&holder, &it.attr, self.site(it))
            }
            Expr::Subscript(it) => {
                let (holder, key) = (self.eval(&it.value), self.eval(&it.slice));
                let site = self.enter(it);
                let part = it.slice.as_slice_expr().and_then(|slice| self.slice(&holder, slice));
                part.unwrap_or_else(|| self.item(&holder, &key, site))
            }
            Expr::Slice(_) => Value::Name("slice".into()),
            Expr::Call(it) => {
                let callee = self.eval(&it.func);
                let args = self.arguments(&it.arguments);
                let site = self.enter(it);
                match (&callee, &*it.func) {
                    (Value::Unknown, Expr::Attribute(method)) => self.call_method(&callee, &method.attr, args, site),
                    _ => self.call(&callee, args, site),
                }
            }
            Expr::Lambda(it) => self.function(Body::Lambda(it)),
            Expr::List(ast::ExprList { elts, .. })
            | Expr::Tuple(ast::ExprTuple { elts, .. })
            | Expr::Set(ast::ExprSet { elts, .. }) => {
                let items = self.spread(elts);
                let list = self.heap.filled(Shape::List, items);
                list.id().into_iter().for_each(|id| self.heap[id].is_tuple = expression.is_tuple_expr());
                list
            }
            Expr::Dict(it) => self.dict(it),
            Expr::ListComp(ast::ExprListComp { elt, generators, .. })
            | Expr::SetComp(ast::ExprSetComp { elt, generators, .. }) => self.comprehension(None, elt, generators),
            Expr::DictComp(it) => self.comprehension(it.key.as_deref(), &it.value, &it.generators),
            Expr::Generator(it) => {
                let items = self.comprehension(None, &it.elt, &it.generators);
                self.heap.foreign("types.GeneratorType", Args::of([items]), self.site(it))
            }
            Expr::BoolOp(it) => self.either_or(it.op == BoolOp::Or, &it.values),
            Expr::BinOp(it) => {
                let (left, right) = (self.eval(&it.left), self.eval(&it.right));
                self.arithmetic(&left, it.op, &right, self.site(it))
            }
            Expr::UnaryOp(it) => match (it.op, self.eval(&it.operand)) {
                (UnaryOp::Not, value) => self.negate(&value),
                (UnaryOp::USub, Value::Int(int)) => Value::Int(int.saturating_neg()),
                (_, value @ (Value::Float | Value::Tensor(_))) => value,
                _ => Value::Unknown,
            },
            Expr::Compare(it) => {
                let left = self.eval(&it.left);
                let right: Vec<_> = it.comparators.iter().map(|it| self.eval(it)).collect();
                match (&*it.ops, right.as_slice()) {
                    ([op], [right]) => self.compare(&left, *op, right, self.site(it)),
                    _ => Value::Unknown,
                }
            }
            Expr::If(it) => self.conditional(it),
            Expr::Named(it) => {
                let value = self.eval(&it.value);
                self.assign(&it.target, value.clone());
                value
            }
            Expr::Await(it) => self.eval(&it.value),
            Expr::Yield(it) => {
                let value = it.value.as_ref().map_or(Value::None, |value| self.eval(value));
                self.give(value);
                Value::Unknown
            }
            Expr::YieldFrom(it) => {
                let iterable = self.eval(&it.value);
                let value = self.iterate(&iterable, self.site(it));
                self.give(value);
                Value::Unknown
            }
            _ => Value::Unknown,
        }
    }

    fn conditional(&mut self, expression: &'a ast::ExprIf) -> Value<'a> {
        let arms = [&*expression.body, &*expression.orelse];
        let test = self.eval(&expression.test);
        if let Some(taken) = self.truth(&test) {
            let guarded = self.context.guarded || matches!(test, Value::Guard(_));
            let context = super::machine::Context { guarded, ..self.context };
            return self.within(context, |it| it.eval(arms[usize::from(!taken)]));
        }
        let mut results = Vec::new();
        self.branch(2, |it, arm| {
            results.push(it.eval(arms[arm]));
            Flow::Next
        });
        Value::join_all(results)
    }

    /// `or` stops at the first true operand, and `and` at the first false one.
    fn either_or(&mut self, stops_at: bool, operands: &'a [Expr]) -> Value<'a> {
        let mut undecided = Vec::new();
        let mut guard = None;
        let mut last = Value::Unknown;
        for (index, operand) in operands.iter().enumerate() {
            last = self.eval(operand);
            guard = guard.or(Some(last.clone()).filter(|it| matches!(it, Value::Guard(_))));
            match self.truth(&last) {
                Some(truth) if truth == stops_at => break,
                None if index + 1 < operands.len() => undecided.push(last.clone()),
                _ => {}
            }
        }
        match (guard, self.truth(&last)) {
            (Some(Value::Guard(truth)), last) if last != Some(!truth) => Value::Guard(truth),
            (_, Some(false)) if !stops_at && !undecided.is_empty() => Value::Bool(false),
            _ if stops_at && last.is_positive() && !undecided.is_empty() => Value::Positive,
            _ => undecided.into_iter().fold(last, Value::join),
        }
    }

    /// Items of a list or positional arguments, with each `*iterable` opened.
    fn spread(&mut self, expressions: &'a [Expr]) -> Args<'a> {
        let mut args = Args::default();
        for expression in expressions {
            if let Expr::Starred(starred) = expression {
                let iterable = self.eval(&starred.value);
                let (items, is_exact) = self.unroll(&iterable, MOST_UNROLLED, self.site(starred));
                args.rest = args.rest.or((!is_exact).then(|| Value::join_all(items.clone())));
                args.positional.extend(items);
            } else {
                args.positional.push(self.eval(expression));
            }
        }
        args
    }

    pub fn arguments(&mut self, arguments: &'a ast::Arguments) -> Args<'a> {
        let mut args = self.spread(&arguments.args);
        for keyword in &arguments.keywords {
            let value = self.eval(&keyword.value);
            match &keyword.arg {
                Some(name) => args.named.push((name.as_str().into(), value)),
                None => {
                    let entries = self.entries(&value);
                    args.named.extend(entries.named);
                    args.rest = entries.rest.or(args.rest);
                }
            }
        }
        args
    }

    fn dict(&mut self, literal: &'a ast::ExprDict) -> Value<'a> {
        let dict = self.heap.add(Shape::Dict);
        for item in &literal.items {
            let key = item.key.as_ref().map(|key| self.eval(key));
            let value = self.eval(&item.value);
            match key {
                Some(key) => self.put_entry(dict, &key, value),
                None => self.update(dict, self.entries(&value)),
            }
        }
        Value::Object(dict)
    }

    fn comprehension(&mut self, key: Option<&'a Expr>, value: &'a Expr, loops: &'a [Comprehension]) -> Value<'a> {
        let result = self.heap.add(if key.is_some() { Shape::Dict } else { Shape::List });
        let scope = self.heap.add(Shape::Scope(self.closure()));
        let outer = std::mem::replace(&mut self.frame.scope, scope);
        self.comprehend(result, loops, &|machine| {
            let key = key.map(|key| machine.eval(key));
            let value = machine.eval(value);
            match key {
                Some(key) => machine.put_entry(result, &key, value),
                None => machine.heap[result].items.push(value),
            }
        });
        self.frame.scope = outer;
        Value::Object(result)
    }

    fn comprehend(&mut self, result: Id, loops: &'a [Comprehension], add: &dyn Fn(&mut Self)) {
        let [first, inner @ ..] = loops else { return add(self) };
        let iterable = self.eval(&first.iter);
        let site = self.enter(&first.iter);
        let (items, is_exact) = self.unroll(&iterable, if inner.is_empty() { MOST_UNROLLED } else { 1 }, site);
        self.heap[result].open |= !is_exact;
        for item in items {
            self.assign(&first.target, item);
            let tests: Vec<_> = first.ifs.iter().map(|test| self.eval(test)).collect();
            let truths: Vec<_> = tests.iter().map(|test| self.truth(test)).collect();
            if truths.contains(&Some(false)) {
                continue;
            }
            let is_sure = !truths.contains(&None);
            self.heap[result].open |= !is_sure;
            // A filter that cannot be followed may be there to leave out just this entry.
            if is_sure || matches!(self.heap[result].shape, Shape::List) {
                self.step(|it| it.comprehend(result, inner, add));
            }
        }
    }

    fn format_string(&mut self, string: &'a ast::ExprFString) -> Value<'a> {
        let mut parts = Vec::new();
        for part in string.value.as_slice() {
            match part {
                ast::FStringPart::Literal(literal) => parts.push(Value::text(literal)),
                ast::FStringPart::FString(string) => {
                    parts.extend(string.elements.iter().map(|element| match element {
                        InterpolatedStringElement::Literal(literal) => Value::text(literal),
                        InterpolatedStringElement::Interpolation(field) => self.eval(&field.expression),
                    }))
                }
            }
        }
        self.concatenate(&parts)
    }
}
