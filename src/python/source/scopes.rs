//! Which names of a scope stand for something imported.

use std::collections::HashMap;

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Alias, Comprehension, ExceptHandler, Expr, Parameter, Pattern, Stmt};

/// The order of statements is ignored: a name that is bound to two things stands for neither.
#[derive(Default)]
pub struct Scope<'a> {
    names: HashMap<&'a str, Option<String>>,
    /// The names that it declares `global` or `nonlocal`.
    outer: Vec<&'a str>,
    pub is_class: bool,
}

impl<'a> Scope<'a> {
    pub fn of(parameters: impl Iterator<Item = &'a Parameter>, body: &'a [Stmt]) -> Self {
        let mut scope = Self::default();
        parameters.for_each(|parameter| scope.bind(parameter.name.as_str(), None));
        scope.visit_body(body);
        scope.names.retain(|name, imported| imported.is_some() || !scope.outer.contains(name));
        scope
    }

    pub fn of_comprehension(generators: &'a [Comprehension]) -> Self {
        let mut scope = Self::default();
        generators.iter().for_each(|generator| scope.visit_expr(&generator.target));
        scope
    }

    /// None if the name is not bound here, and then None if it is not bound to one imported thing.
    pub fn get(&self, name: &str) -> Option<Option<&str>> {
        self.names.get(name).map(Option::as_deref)
    }

    pub fn absorb(&mut self, other: &Self) {
        other.names.iter().for_each(|(name, imported)| self.bind(name, imported.clone()));
    }

    fn bind(&mut self, name: &'a str, imported: Option<String>) {
        let is_other = self.names.get(name).is_some_and(|before| *before != imported);
        self.names.insert(name, imported.filter(|_| !is_other));
    }
}

/// The name under which an import leaves what it brings.
pub fn local_name(alias: &Alias) -> &str {
    alias.asname.as_ref().map_or(alias.name.split('.').next().unwrap_or_default(), |name| name.as_str())
}

impl<'a> Visitor<'a> for Scope<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::FunctionDef(it) => self.bind(it.name.as_str(), None),
            Stmt::ClassDef(it) => self.bind(it.name.as_str(), None),
            Stmt::Global(it) => self.outer.extend(it.names.iter().map(|name| name.as_str())),
            Stmt::Nonlocal(it) => self.outer.extend(it.names.iter().map(|name| name.as_str())),
            Stmt::Import(it) => {
                for alias in &it.names {
                    let dotted = if alias.asname.is_some() { alias.name.as_str() } else { local_name(alias) };
                    self.bind(local_name(alias), Some(dotted.to_owned()));
                }
            }
            Stmt::ImportFrom(it) => {
                let module = it.module.as_ref().filter(|_| it.level == 0);
                for alias in &it.names {
                    self.bind(local_name(alias), module.map(|module| format!("{module}.{}", alias.name)));
                }
            }
            // As in `except ImportError: cv2 = None`.
            Stmt::Assign(it) if it.value.is_none_literal_expr() => {}
            _ => visitor::walk_stmt(self, statement),
        }
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        match expression {
            Expr::Name(it) if it.ctx.is_store() => self.bind(it.id.as_str(), None),
            Expr::Lambda(_) => {}
            _ => visitor::walk_expr(self, expression),
        }
    }

    fn visit_comprehension(&mut self, generator: &'a Comprehension) {
        generator.ifs.iter().for_each(|test| self.visit_expr(test));
    }

    fn visit_except_handler(&mut self, handler: &'a ExceptHandler) {
        let ExceptHandler::ExceptHandler(it) = handler;
        it.name.iter().for_each(|name| self.bind(name.as_str(), None));
        visitor::walk_except_handler(self, handler);
    }

    fn visit_pattern(&mut self, pattern: &'a Pattern) {
        let name = match pattern {
            Pattern::MatchAs(it) => &it.name,
            Pattern::MatchStar(it) => &it.name,
            Pattern::MatchMapping(it) => &it.rest,
            _ => &None,
        };
        name.iter().for_each(|name| self.bind(name.as_str(), None));
        visitor::walk_pattern(self, pattern);
    }
}
