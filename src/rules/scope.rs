//! Follows shapes through a rule's expressions and templates, to refuse a field or a word that cannot be there.

use std::collections::HashMap;
use std::sync::Arc;

use minijinja::machinery::ast::{BinOpKind, Call, CallArg, CompareOpKind, Expr, Filter, Stmt};
use minijinja::machinery::{parse, parse_expr};
use minijinja::syntax::SyntaxConfig;

use super::expression::{self, Form};
use super::spelling::{self, suggestion};
use crate::model::shape::{Field, Record};
use crate::model::{Facts, Shape};
use crate::system::table::Tables;

/// The names that an expression may use.
#[derive(Clone)]
pub struct Scope<'a> {
    functions: &'a [String],
    tables: &'a Tables,
    /// `obs`, the captures and the `let` names; in a template, also those of `set` and `for`.
    names: HashMap<&'a str, Shape>,
}

impl<'a> Scope<'a> {
    pub fn new(functions: &'a [String], tables: &'a Tables) -> Self {
        Self { functions, tables, names: HashMap::new() }
    }

    pub fn is_reserved(&self, name: &str) -> bool {
        name == "obs" || self.is_function(name) || Facts::shape().field(name).is_some()
    }

    /// The name may have this shape, as well as any that it had.
    pub fn widen(&mut self, name: &'a str, shape: Shape) {
        let earlier = self.names.remove(name);
        self.names.insert(name, Shape::one_of(earlier.into_iter().chain([shape])));
    }

    pub fn absorb(&mut self, other: Self) {
        other.names.into_iter().for_each(|(name, shape)| self.widen(name, shape));
    }

    pub fn expression(&self, source: &str) -> Result<Shape, String> {
        let tree = parse_expr(source).map_err(|error| error.to_string())?;
        expression::check_subset(source, Form::Expression)?;
        self.shape(&tree)
    }

    pub fn template(&self, source: &'a str) -> Result<(), String> {
        if !source.contains('{') {
            return Ok(());
        }
        let tree = parse(source, "<string>", SyntaxConfig::default()).map_err(|error| error.to_string())?;
        expression::check_subset(source, Form::Template)?;
        self.clone().statements(&[tree])
    }

    fn is_function(&self, name: &str) -> bool {
        self.functions.iter().any(|function| function == name)
    }

    fn statements(&mut self, statements: &[Stmt<'a>]) -> Result<(), String> {
        for statement in statements {
            match statement {
                Stmt::Template(template) => self.statements(&template.children)?,
                Stmt::EmitExpr(emit) => _ = self.shape(&emit.expr)?,
                Stmt::Set(set) => self.assign(&set.target, self.shape(&set.expr)?),
                Stmt::IfCond(choice) => {
                    self.shape(&choice.expr)?;
                    self.statements(&choice.true_body)?;
                    self.statements(&choice.false_body)?;
                }
                Stmt::ForLoop(each) => {
                    let mut inner = self.clone();
                    inner.widen("loop", Shape::Any);
                    inner.assign(&each.target, self.shape(&each.iter)?.item());
                    inner.shapes(&each.filter_expr)?;
                    inner.statements(&each.body)?;
                    self.statements(&each.else_body)?;
                }
                // Plain text, as the subset has no other blocks.
                _ => {}
            }
        }
        Ok(())
    }

    fn assign(&mut self, target: &Expr<'a>, shape: Shape) {
        match target {
            Expr::Var(variable) => self.widen(variable.id, shape),
            Expr::List(list) => list.items.iter().for_each(|item| self.assign(item, shape.item())),
            Expr::Tuple(tuple) => tuple.items.iter().for_each(|item| self.assign(item, shape.item())),
            _ => {}
        }
    }

    fn shapes<'e>(&self, expressions: impl IntoIterator<Item = &'e Expr<'e>>) -> Result<Shape, String> {
        let shapes: Result<Vec<_>, _> = expressions.into_iter().map(|it| self.shape(it)).collect();
        shapes.map(Shape::one_of)
    }

    fn shape(&self, expression: &Expr) -> Result<Shape, String> {
        Ok(match expression {
            Expr::Var(variable) => self.variable(variable.id)?,
            Expr::Const(constant) => match constant.value.as_str() {
                Some(text) => Shape::Literal(text.to_owned()),
                None if constant.value.is_none() => Shape::one_of([]),
                None => Shape::Number,
            },
            Expr::GetAttr(get) => self.member(&get.expr, get.name)?,
            Expr::GetItem(get) => match self.shape(&get.subscript_expr)? {
                Shape::Literal(name) => self.member(&get.expr, &name)?,
                _ => Shape::one_of(self.shape(&get.expr)?.alternatives().iter().map(|shape| match shape {
                    Shape::Map(value) => Shape::clone(value),
                    Shape::Record(_) => Shape::Any,
                    _ => shape.item(),
                })),
            },
            Expr::Slice(slice) => {
                self.shapes([&slice.start, &slice.stop, &slice.step].into_iter().flatten())?;
                Shape::one_of(self.shape(&slice.expr)?.alternatives().iter().map(|shape| match shape {
                    Shape::List(_) | Shape::Any => shape.clone(),
                    _ => Shape::Text,
                }))
            }
            Expr::UnaryOp(unary) => self.shape(&unary.expr).and(Ok(Shape::Number))?,
            Expr::BinOp(binary) => self.binary(&binary.left, binary.op, &binary.right)?,
            Expr::Compare(chain) => {
                let mut left = &chain.expr;
                for link in &chain.ops {
                    let operator = match link.op {
                        CompareOpKind::Eq | CompareOpKind::Ne => BinOpKind::Eq,
                        CompareOpKind::In | CompareOpKind::NotIn => BinOpKind::In,
                        _ => BinOpKind::Lt,
                    };
                    self.binary(left, operator, &link.expr)?;
                    left = &link.expr;
                }
                Shape::Flag
            }
            Expr::IfExpr(choice) => {
                self.shape(&choice.test_expr)?;
                self.shapes([&choice.true_expr].into_iter().chain(&choice.false_expr))?
            }
            Expr::Filter(filter) => self.filter(filter)?,
            Expr::Test(test) => self.shapes(test.args.iter().map(value_of).chain([&test.expr])).and(Ok(Shape::Flag))?,
            Expr::Call(call) => self.call(call)?,
            Expr::List(list) => Shape::list_of(self.shapes(&list.items)?),
            Expr::Tuple(tuple) => Shape::list_of(self.shapes(&tuple.items)?),
            Expr::Map(map) => self.shapes(map.keys.iter().chain(&map.values)).and(Ok(Shape::Any))?,
        })
    }

    fn variable(&self, name: &str) -> Result<Shape, String> {
        let function = || self.is_function(name).then_some(Shape::Any);
        self.names.get(name).cloned().or_else(function).or_else(|| Facts::shape().field(name)).ok_or_else(|| {
            let groups = Facts::shape().fields().map(|group| &group.name);
            let known = self.functions.iter().chain(groups).map(String::as_str).chain(self.names.keys().copied());
            format!("`{name}` is no capture, `let`, fact or function{}", suggestion(name, known))
        })
    }

    fn member(&self, owner: &Expr, name: &str) -> Result<Shape, String> {
        match (owner, self.shape(owner)?) {
            (Expr::Var(group), shape) if !self.names.contains_key(group.id) => spelling::fact(&shape, group.id, name),
            (_, shape) => spelling::field(&shape, &spelt(owner), name),
        }
    }

    fn binary(&self, left: &Expr, operator: BinOpKind, right: &Expr) -> Result<Shape, String> {
        let (one, other) = (self.shape(left)?, self.shape(right)?);
        Ok(match operator {
            BinOpKind::Eq | BinOpKind::Ne => {
                equality(&one, left, &other)?;
                equality(&other, right, &one)?;
                Shape::Flag
            }
            BinOpKind::In => {
                if other.alternatives().iter().all(|it| matches!(it, Shape::List(_))) {
                    other.item().alternatives().iter().try_for_each(|item| equality(&one, left, item))?;
                    equality(&other.item(), right, &one)?;
                }
                Shape::Flag
            }
            // The left side is the result only if it is empty, and then it has no fields and is no word.
            BinOpKind::ScAnd => other,
            BinOpKind::ScOr => Shape::one_of([one, other]),
            BinOpKind::Add | BinOpKind::Mul => match (&one, &other) {
                (Shape::List(_), Shape::List(_)) => Shape::list_of(Shape::one_of([one.item(), other.item()])),
                _ => Shape::Any,
            },
            BinOpKind::Concat => Shape::Text,
            _ => Shape::Number,
        })
    }

    fn filter(&self, filter: &Filter) -> Result<Shape, String> {
        let (input, arguments) = (self.shapes(&filter.expr)?, self.shapes(filter.args.iter().map(value_of))?);
        let Some(subject) = &filter.expr else { return Ok(Shape::Any) };
        let texts: Vec<_> = filter.args.iter().map(|argument| text_of(value_of(argument))).collect();
        let by_attribute = matches!(filter.name, "selectattr" | "rejectattr");
        let named = filter.args.iter().position(|argument| matches!(argument, CallArg::Kwarg("attribute", _)));
        let attribute = if by_attribute { Some(0) } else { named };
        // What the filter looks at in each item.
        let (mut part, mut owner) = (input.item(), format!("{}[…]", spelt(subject)));
        match attribute.map(|at| texts.get(at).copied().flatten()) {
            // `sort` takes several, between commas.
            Some(Some(path)) if !path.contains(',') => {
                for name in path.split('.') {
                    let is_index = name.parse::<usize>().is_ok();
                    part = if is_index { part.item() } else { spelling::field(&part, &owner, name)? };
                    owner = format!("{owner}.{name}");
                }
            }
            Some(_) => part = Shape::Any,
            None => {}
        }
        if let Some([Some("eq" | "ne" | "==" | "!=" | "equalto"), Some(word)]) = texts.get(usize::from(by_attribute)..)
            && (by_attribute || filter.name == "select")
        {
            spelling::word(&part, &owner, word)?;
        }
        Ok(match filter.name {
            "first" | "last" | "min" | "max" => input.item(),
            "list" | "select" | "selectattr" | "rejectattr" | "sort" | "unique" => Shape::list_of(input.item()),
            "map" if named.is_some() && texts.len() == 1 => Shape::list_of(part),
            "default" => Shape::one_of([input, arguments, Shape::Text]),
            "join" | "listed" | "lower" | "replace" | "size" | "trim" | "upper" => Shape::Text,
            _ => Shape::Any,
        })
    }

    fn call(&self, call: &Call) -> Result<Shape, String> {
        self.shapes([&call.expr].into_iter().chain(call.args.iter().map(value_of)))?;
        let (Expr::Var(function), Some(first)) = (&call.expr, call.args.first()) else { return Ok(Shape::Any) };
        Ok(match (function.id, self.shape(value_of(first))?) {
            ("lookup" | "lookup_in", Shape::Literal(table)) => self.row_of(&table)?,
            ("lookup_all", Shape::Literal(table)) => Shape::list_of(self.row_of(&table)?),
            _ => Shape::Any,
        })
    }

    fn row_of(&self, name: &str) -> Result<Shape, String> {
        let table = self
            .tables
            .get(name)
            .ok_or_else(|| format!("there is no table `{name}`{}", suggestion(name, self.tables.names())))?;
        let field = |column: &str| Field { name: column.to_owned(), doc: String::new(), shape: Shape::Text };
        Ok(Shape::Record(Arc::new(Record { name: name.to_owned(), fields: table.columns().map(field).collect() })))
    }
}

fn equality(shape: &Shape, expression: &Expr, other: &Shape) -> Result<(), String> {
    match other {
        Shape::Literal(word) => spelling::word(shape, &spelt(expression), word),
        _ => Ok(()),
    }
}

fn value_of<'e>(argument: &'e CallArg<'e>) -> &'e Expr<'e> {
    let (CallArg::Pos(value) | CallArg::Kwarg(_, value) | CallArg::PosSplat(value) | CallArg::KwargSplat(value)) =
        argument;
    value
}

fn text_of<'e>(expression: &'e Expr) -> Option<&'e str> {
    if let Expr::Const(constant) = expression { constant.value.as_str() } else { None }
}

/// Enough of an expression for its author to find it.
fn spelt(expression: &Expr) -> String {
    match expression {
        Expr::Var(variable) => variable.id.to_owned(),
        Expr::GetAttr(get) => format!("{}.{}", spelt(&get.expr), get.name),
        Expr::GetItem(get) => format!("{}[…]", spelt(&get.expr)),
        Expr::Filter(filter) => format!("({} | {})", filter.expr.as_ref().map_or(String::new(), spelt), filter.name),
        Expr::Call(call) => match call.args.first().and_then(|first| text_of(value_of(first))) {
            Some(first) => format!("{}('{first}', …)", spelt(&call.expr)),
            None => format!("{}(…)", spelt(&call.expr)),
        },
        _ => "(…)".to_owned(),
    }
}
