//! Whether a `try` statement makes up for a failure to pickle.

use ruff_python_ast::statement_visitor::{self, StatementVisitor};
use ruff_python_ast::{self as ast, ExceptHandler, Expr, Stmt};

use super::machine::Recovery;

/// What pickle raises, depending on the object and on Python's version, and the classes above those.
const CATCHERS: &[&str] =
    &["BaseException", "Exception", "PickleError", "PicklingError", "AttributeError", "TypeError"];

pub fn of(statement: &ast::StmtTry) -> Recovery {
    let mut handlers = statement.handlers.iter().map(|ExceptHandler::ExceptHandler(handler)| handler);
    let Some(handler) = handlers.find(|handler| handler.type_.as_deref().is_none_or(catches)) else {
        return Recovery::None;
    };
    let (tried, instead) = (Results::of(&statement.body), Results::of(&handler.body));
    match handler.body.last() {
        Some(Stmt::Raise(_)) => Recovery::None,
        Some(Stmt::Expr(it)) if it.value.as_call_expr().is_some_and(|call| is_exit(&call.func)) => Recovery::None,
        _ if instead.0.iter().any(|result| tried.0.contains(result)) => Recovery::FallsBack,
        _ => Recovery::Survives,
    }
}

fn catches(classes: &Expr) -> bool {
    match classes {
        Expr::Tuple(classes) => classes.iter().any(catches),
        class => CATCHERS.contains(&last_name(class)),
    }
}

fn is_exit(function: &Expr) -> bool {
    ["exit", "_exit", "quit"].contains(&last_name(function))
}

fn last_name(expression: &Expr) -> &str {
    match expression {
        Expr::Name(name) => &name.id,
        Expr::Attribute(attribute) => &attribute.attr,
        _ => "",
    }
}

/// The names that some statements give a computed value, and `return` if they return one.
struct Results<'a>(Vec<&'a str>);

impl<'a> Results<'a> {
    fn of(body: &'a [Stmt]) -> Self {
        let mut results = Self(Vec::new());
        results.visit_body(body);
        results.0.retain(|name| !name.is_empty());
        results
    }
}

impl<'a> StatementVisitor<'a> for Results<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::Assign(it) if !it.value.is_literal_expr() => self.0.extend(it.targets.iter().map(last_name)),
            Stmt::Return(it) if it.value.as_ref().is_some_and(|value| !value.is_literal_expr()) => {
                self.0.push("return")
            }
            _ => statement_visitor::walk_stmt(self, statement),
        }
    }
}
