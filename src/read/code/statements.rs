//! Runs statements.

use ruff_python_ast::{self as ast, ElifElseClause, ExceptHandler, Expr, Stmt};

use super::heap::Shape;
use super::machine::{Context, Flow, Machine};
use super::value::{Args, Value};

/// A loop over a list this short runs once for each item; any other runs once.
const MOST_UNROLLED: usize = 8;

impl<'a> Machine<'a> {
    pub fn run(&mut self, body: &'a [Stmt]) -> Flow {
        let mut flows = body.iter().map(|statement| self.step(|it| it.statement(statement)).unwrap_or(Flow::Raise));
        flows.find(|flow| *flow != Flow::Next).unwrap_or(Flow::Next)
    }

    fn statement(&mut self, statement: &'a Stmt) -> Flow {
        let is_bare_call =
            matches!(statement, Stmt::Expr(it) if it.value.as_call_expr().is_some_and(|it| it.func.is_name_expr()));
        self.acts_as_script |= self.callers.is_empty() && (is_bare_call || statement.is_for_stmt());
        match statement {
            Stmt::Expr(it) if self.eval(&it.value) == Value::Never => return Flow::Raise,
            Stmt::Assign(it) => {
                let value = self.eval(&it.value);
                it.targets.iter().for_each(|target| self.assign(target, value.clone()));
            }
            Stmt::AnnAssign(ast::StmtAnnAssign { target, value: Some(value), .. }) => {
                let value = self.eval(value);
                self.assign(target, value);
            }
            Stmt::AugAssign(it) => {
                let (before, operand) = (self.eval(&it.target), self.eval(&it.value));
                let value = match self.arithmetic(&before, it.op, &operand, self.site(it)) {
                    // A loop's body runs once here, so a counter's value would be wrong.
                    Value::Int(1..) if it.op.is_add() => Value::Positive,
                    Value::Int(_) => Value::Unknown,
                    value => value,
                };
                self.assign(&it.target, value);
            }
            Stmt::Delete(it) => it.targets.iter().for_each(|target| self.delete(target)),
            Stmt::Return(it) => {
                let value = it.value.as_ref().map_or(Value::None, |value| self.eval(value));
                self.give(value);
                return Flow::Return;
            }
            Stmt::Raise(it) => {
                it.exc.iter().for_each(|exception| _ = self.eval(exception));
                return Flow::Raise;
            }
            Stmt::Assert(it) => _ = self.eval(&it.test),
            Stmt::Break(_) => return Flow::Break,
            Stmt::Continue(_) => return Flow::Continue,
            Stmt::FunctionDef(it) => self.define_function(it),
            Stmt::ClassDef(it) => self.define_class(it),
            Stmt::Import(it) => self.import(it),
            Stmt::ImportFrom(it) => self.import_from(it),
            Stmt::Global(it) => {
                let globals = self.globals();
                self.frame.outer_names.extend(it.names.iter().map(|name| (name.as_str(), globals)));
            }
            Stmt::Nonlocal(it) => {
                for name in &it.names {
                    let holder = self.scopes(self.frame.scope).find(|&scope| self.heap.get(scope, name).is_some());
                    self.frame.outer_names.extend(holder.map(|scope| (name.as_str(), scope)));
                }
            }
            Stmt::If(it) => return self.choose(&it.test, &it.body, &it.elif_else_clauses),
            Stmt::Match(it) => return self.run_match(it),
            Stmt::For(it) => return self.run_for(it),
            Stmt::While(it) => {
                let test = self.eval(&it.test);
                if self.truth(&test) != Some(false) {
                    return self.run_loop(&it.body, None, vec![Value::Unknown]);
                }
            }
            Stmt::With(it) => return self.run_with(it),
            Stmt::Try(it) => return self.run_try(it),
            _ => {}
        }
        Flow::Next
    }

    /// Adds to what the running function returns or yields.
    pub fn give(&mut self, value: Value<'a>) {
        self.frame.result = std::mem::take(&mut self.frame.result).join(value);
    }

    fn choose(&mut self, test: &'a Expr, body: &'a [Stmt], others: &'a [ElifElseClause]) -> Flow {
        let arm = |machine: &mut Self, taken: bool| match (taken, others) {
            (true, _) => machine.run(body),
            (false, []) => Flow::Next,
            (false, [clause, rest @ ..]) => match &clause.test {
                Some(test) => machine.step(|it| it.choose(test, &clause.body, rest)).unwrap_or(Flow::Next),
                None => machine.run(&clause.body),
            },
        };
        match self.eval(test) {
            Value::Guard(taken) => {
                let flow = self.within(Context { guarded: true, ..self.context }, |it| arm(it, taken));
                // `if __name__ != "__main__": return` guards all that follows.
                self.context.guarded |= !taken && matches!(body.last(), Some(Stmt::Return(_) | Stmt::Raise(_)));
                flow
            }
            Value::Switch(taken) => {
                let result = self.frame.result.clone();
                self.aside(Context { speculative: true, conditional: true, ..self.context }, |it| arm(it, !taken));
                self.frame.result = result;
                arm(self, taken)
            }
            test => match self.truth(&test) {
                Some(taken) => arm(self, taken),
                None => self.branch(2, |it, index| arm(it, index == 0)),
            },
        }
    }

    fn run_match(&mut self, statement: &'a ast::StmtMatch) -> Flow {
        let subject = self.eval(&statement.subject);
        let mut possible = Vec::new();
        let mut is_settled = false;
        for case in &statement.cases {
            let fits = match &case.pattern {
                ast::Pattern::MatchValue(pattern) => {
                    let wanted = self.eval(&pattern.value);
                    self.equals(&subject, &wanted)
                }
                pattern => pattern.is_irrefutable().then_some(true),
            };
            possible.extend((fits != Some(false)).then_some(&case.body));
            is_settled = fits == Some(true) && case.guard.is_none();
            if is_settled {
                break;
            }
        }
        let arms = possible.len() + usize::from(!is_settled);
        self.branch(arms, |it, arm| possible.get(arm).map_or(Flow::Next, |body| it.run(body)))
    }

    fn run_for(&mut self, statement: &'a ast::StmtFor) -> Flow {
        let iterable = self.eval(&statement.iter);
        let site = self.enter(&*statement.iter);
        let most = if self.context.loops < 2 { MOST_UNROLLED } else { 1 };
        let (items, _) = self.unroll(&iterable, most, site);
        self.run_loop(&statement.body, Some(&statement.target), items)
    }

    fn run_loop(&mut self, body: &'a [Stmt], target: Option<&'a Expr>, items: Vec<Value<'a>>) -> Flow {
        self.within(Context { loops: self.context.loops.saturating_add(1), ..self.context }, |machine| {
            for item in items {
                target.into_iter().for_each(|target| machine.assign(target, item.clone()));
                match machine.run(body) {
                    Flow::Next | Flow::Continue => {}
                    Flow::Break | Flow::Raise => break,
                    Flow::Return => return Flow::Return,
                }
            }
            Flow::Next
        })
    }

    fn run_with(&mut self, statement: &'a ast::StmtWith) -> Flow {
        let mut context = self.context;
        for item in &statement.items {
            let manager = self.eval(&item.context_expr);
            let site = self.enter(&item.context_expr);
            let entered = match self.heap.path(&manager) {
                Some("types.GeneratorType") => self.iterate(&manager, site),
                Some("contextlib.closing" | "contextlib.nullcontext") => self.argument(&manager, 0, "thing"),
                Some("tensorflow.init_scope") => {
                    context.tracing = Default::default();
                    Value::Unknown
                }
                _ => self.call_special(&manager, "__enter__", Args::default(), site).unwrap_or(manager),
            };
            item.optional_vars.iter().for_each(|target| self.assign(target, entered.clone()));
        }
        self.within(context, |it| it.run(&statement.body))
    }

    /// Only an explicit `raise` is taken to reach a handler.
    fn run_try(&mut self, statement: &'a ast::StmtTry) -> Flow {
        let handlers = || statement.handlers.iter().map(|ExceptHandler::ExceptHandler(handler)| handler);
        let shields = handlers().any(|handler| {
            let caught = handler.type_.as_ref().map_or("BaseException", |types| self.site(&**types).code());
            ["Exception", "AttributeError", "TypeError"].iter().any(|name| caught.contains(name))
                && !matches!(handler.body.last(), Some(Stmt::Raise(_)))
        });
        let recovery = self.context.recovery.max(super::recovery::of(statement));
        let context = Context { shielded: self.context.shielded || shields, recovery, ..self.context };
        let flow = match self.within(context, |it| it.run(&statement.body)) {
            Flow::Next => self.run(&statement.orelse),
            Flow::Raise => handlers().next().map_or(Flow::Raise, |handler| self.run(&handler.body)),
            flow => flow,
        };
        match self.run(&statement.finalbody) {
            Flow::Next => flow,
            last => last,
        }
    }

    pub fn assign(&mut self, target: &'a Expr, value: Value<'a>) {
        match target {
            Expr::Name(name) => self.bind(&name.id, value),
            Expr::Attribute(attribute) => {
                let holder = self.eval(&attribute.value);
                self.set_attribute(&holder, &attribute.attr, value);
            }
            Expr::Subscript(subscript) => {
                let (holder, key) = (self.eval(&subscript.value), self.eval(&subscript.slice));
                self.set_item(&holder, &key, value, self.site(subscript));
            }
            Expr::Tuple(ast::ExprTuple { elts, .. }) | Expr::List(ast::ExprList { elts, .. }) => {
                for (index, target) in elts.iter().enumerate() {
                    let site = self.site(target);
                    let parts = value.alternatives().iter().map(|whole| match self.heap.exact_items(whole) {
                        Some(items) if items.len() == elts.len() => items[index].clone(),
                        Some(_) => Value::Unknown,
                        None => self.iterate(whole, site),
                    });
                    let part = Value::join_all(parts);
                    self.assign(target, part);
                }
            }
            Expr::Starred(starred) => self.assign(&starred.value, Value::Unknown),
            _ => {}
        }
    }

    fn delete(&mut self, target: &'a Expr) {
        match target {
            Expr::Name(name) => self.bind(&name.id, Value::Unknown),
            Expr::Attribute(attribute) => {
                let holder = self.eval(&attribute.value);
                holder.id().into_iter().for_each(|id| self.heap.remove(id, &attribute.attr));
            }
            Expr::Subscript(subscript) => {
                let (holder, key) = (self.eval(&subscript.value), self.eval(&subscript.slice));
                match self.heap.shape(&holder) {
                    Some((id, Shape::List)) => self.forget_items(id),
                    Some((id, _)) => drop(self.take_entry(id, &key)),
                    None => {}
                }
            }
            _ => {}
        }
    }
}
