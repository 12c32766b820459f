//! Code that is written to run on some releases only.

use std::collections::HashSet;

use ruff_python_ast::helpers::any_over_expr;
use ruff_python_ast::{ExceptHandler, Expr, Stmt, StmtTry};

/// The errors that a missing module, name or keyword raises.
const ABSENCES: &[&str] = &["ImportError", "ModuleNotFoundError", "AttributeError", "TypeError"];
const PROBES: &[&str] = &["hasattr", "getattr", "dir", "find_spec", "signature", "getfullargspec", "get_distribution"];
/// A longer body under a catch-all is a program with an error handler, and no attempt with a fallback.
const LONGEST_ATTEMPT: usize = 3;

#[derive(Default)]
pub struct Guards<'a> {
    /// Variables that hold the answer to a question about releases.
    flags: HashSet<&'a str>,
}

impl<'a> Guards<'a> {
    /// Notes `OLD = np.__version__ < "2"`, and `HAS_IT = True` in guarded code.
    pub fn note(&mut self, statement: &'a Stmt, is_guarded: bool) {
        if let Stmt::Assign(it) = statement
            && (self.asks(&it.value) || is_guarded && it.value.is_boolean_literal_expr())
        {
            let targets =
                it.targets.iter().flat_map(|it| it.as_tuple_expr().map_or(std::slice::from_ref(it), |it| &it.elts));
            self.flags.extend(targets.filter_map(last_name));
        }
    }

    /// Whether a condition asks which release is installed, or what it has.
    pub fn asks(&self, test: &Expr) -> bool {
        any_over_expr(test, |part: &Expr| {
            let is_probe =
                part.as_call_expr().and_then(|it| last_name(&it.func)).is_some_and(|it| PROBES.contains(&it));
            is_probe || last_name(part).is_some_and(|name| self.flags.contains(name) || is_about_releases(name))
        })
    }

    /// Whether all that a statement holds is guarded.
    pub fn encloses(&self, statement: &Stmt) -> bool {
        match statement {
            Stmt::If(it) => {
                self.asks(&it.test) || it.elif_else_clauses.iter().flat_map(|it| &it.test).any(|it| self.asks(it))
            }
            Stmt::Try(it) => has_fallback(it),
            Stmt::With(it) => it.items.iter().any(|item| {
                item.context_expr.as_call_expr().is_some_and(|call| last_name(&call.func) == Some("suppress"))
            }),
            _ => false,
        }
    }

    /// Whether it returns on some releases, so that what follows runs only on the others.
    pub fn diverts(&self, statement: &Stmt) -> bool {
        let body = match statement {
            Stmt::If(it) => &it.body,
            Stmt::Try(it) => &it.body,
            _ => return false,
        };
        body.last().is_some_and(Stmt::is_return_stmt) && self.encloses(statement)
    }
}

fn has_fallback(statement: &StmtTry) -> bool {
    let is_attempt = statement.body.len() <= LONGEST_ATTEMPT
        || statement.body.iter().all(|it| it.is_import_stmt() || it.is_import_from_stmt());
    statement.handlers.iter().any(|ExceptHandler::ExceptHandler(handler)| match &handler.type_ {
        None => is_attempt,
        Some(caught) => any_over_expr(caught, |part: &Expr| {
            last_name(part)
                .is_some_and(|it| ABSENCES.contains(&it) || is_attempt && matches!(it, "Exception" | "BaseException"))
        }),
    })
}

/// Such as `__version__`, `LooseVersion`, `IS_TF2` or `TORCH_1_9`.
fn is_about_releases(name: &str) -> bool {
    let is_numbered_flag = !name.contains(char::is_lowercase) && name.contains(|it: char| it.is_ascii_digit());
    is_numbered_flag || name.split('_').any(|word| word.ends_with("Version") || word.eq_ignore_ascii_case("version"))
}

fn last_name(expression: &Expr) -> Option<&str> {
    match expression {
        Expr::Name(it) => Some(it.id.as_str()),
        Expr::Attribute(it) => Some(it.attr.as_str()),
        _ => None,
    }
}
