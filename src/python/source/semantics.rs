//! The faults that Python finds after parsing, such as `return` outside a function.
//! Ruff knows the rules; this walk tells it which scope each node is in.

use std::cell::RefCell;

use ruff_python_ast::statement_visitor::{self, StatementVisitor};
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Comprehension, Expr, Parameters, PythonVersion, Stmt};
use ruff_python_parser::semantic_errors::{
    LazyImportContext, SemanticSyntaxChecker, SemanticSyntaxContext, SemanticSyntaxError, SemanticSyntaxErrorKind,
};
use ruff_text_size::{Ranged, TextRange, TextSize};

pub fn first_error(body: &[Stmt], text: &str, version: PythonVersion, is_cell: bool) -> Option<SemanticSyntaxError> {
    let has_lazy_annotations = lazy_annotations(body).is_some();
    let scopes = vec![Scope::new(Kind::Module, TextRange::default(), None, body)];
    let context = Context { text, version, is_cell, has_lazy_annotations, scopes, errors: RefCell::default() };
    let mut walk = Walk { checker: SemanticSyntaxChecker::new(), context };
    walk.visit_body(body);
    walk.context.errors.take().into_iter().min_by_key(|error| error.range.start())
}

/// Where the module says `from __future__ import annotations`.
pub fn lazy_annotations(body: &[Stmt]) -> Option<TextSize> {
    let futures =
        body.iter().filter_map(Stmt::as_import_from_stmt).filter(|it| it.module.as_deref() == Some("__future__"));
    futures.flat_map(|it| &it.names).find(|it| &it.name == "annotations").map(Ranged::start)
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Module,
    Class,
    Function { is_async: bool },
    Comprehension { is_async: bool },
    Generator,
}

struct Scope<'a> {
    kind: Kind,
    range: TextRange,
    parameters: Option<&'a Parameters>,
    globals: Vec<&'a ast::Identifier>,
    loops: usize,
}

impl<'a> Scope<'a> {
    fn new(kind: Kind, range: TextRange, parameters: Option<&'a Parameters>, body: &'a [Stmt]) -> Self {
        let mut scope = Self { kind, range, parameters, globals: Vec::new(), loops: 0 };
        scope.visit_body(body);
        scope
    }

    fn is_function(&self) -> bool {
        matches!(self.kind, Kind::Function { .. })
    }
}

impl<'a> StatementVisitor<'a> for Scope<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::Global(declaration) => self.globals.extend(&declaration.names),
            Stmt::FunctionDef(_) | Stmt::ClassDef(_) => {}
            _ => statement_visitor::walk_stmt(self, statement),
        }
    }
}

struct Walk<'a> {
    checker: SemanticSyntaxChecker,
    context: Context<'a>,
}

impl<'a> Walk<'a> {
    fn within(&mut self, scope: Scope<'a>, visit: impl FnOnce(&mut Self)) {
        self.context.scopes.push(scope);
        visit(self);
        self.context.scopes.pop();
    }

    fn visit_loop(&mut self, body: &'a [Stmt], otherwise: &'a [Stmt]) {
        let at = self.context.scopes.len() - 1;
        self.context.scopes[at].loops += 1;
        self.visit_body(body);
        self.context.scopes[at].loops -= 1;
        self.visit_body(otherwise);
    }

    /// Only the first iterable is computed outside.
    fn visit_clauses(&mut self, whole: &Expr, clauses: &'a [Comprehension], results: [Option<&'a Expr>; 2]) {
        clauses.first().into_iter().for_each(|first| self.visit_expr(&first.iter));
        let is_async = clauses.iter().any(|clause| clause.is_async);
        let kind = if whole.is_generator_expr() { Kind::Generator } else { Kind::Comprehension { is_async } };
        self.within(Scope::new(kind, whole.range(), None, &[]), |walk| {
            for (index, clause) in clauses.iter().enumerate() {
                let parts = [&clause.target].into_iter().chain((index > 0).then_some(&clause.iter)).chain(&clause.ifs);
                parts.for_each(|part| walk.visit_expr(part));
            }
            results.into_iter().flatten().for_each(|result| walk.visit_expr(result));
        });
    }
}

impl<'a> Visitor<'a> for Walk<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        self.checker.visit_stmt(statement, &self.context);
        match statement {
            Stmt::FunctionDef(it) => {
                it.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
                self.visit_parameters(&it.parameters);
                let scope =
                    Scope::new(Kind::Function { is_async: it.is_async }, it.range, Some(&it.parameters), &it.body);
                self.within(scope, |walk| walk.visit_body(&it.body));
            }
            Stmt::ClassDef(it) => {
                it.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
                it.arguments.iter().for_each(|arguments| self.visit_arguments(arguments));
                self.within(Scope::new(Kind::Class, it.range, None, &it.body), |walk| walk.visit_body(&it.body));
            }
            Stmt::For(it) => {
                [&it.target, &it.iter].into_iter().for_each(|part| self.visit_expr(part));
                self.visit_loop(&it.body, &it.orelse);
            }
            Stmt::While(it) => {
                self.visit_expr(&it.test);
                self.visit_loop(&it.body, &it.orelse);
            }
            _ => visitor::walk_stmt(self, statement),
        }
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        self.checker.visit_expr(expression, &self.context);
        match expression {
            Expr::Lambda(it) => {
                it.parameters.iter().for_each(|parameters| self.visit_parameters(parameters));
                let scope = Scope::new(Kind::Function { is_async: false }, it.range, None, &[]);
                self.within(scope, |walk| walk.visit_expr(&it.body));
            }
            Expr::ListComp(ast::ExprListComp { elt, generators, .. })
            | Expr::SetComp(ast::ExprSetComp { elt, generators, .. })
            | Expr::Generator(ast::ExprGenerator { elt, generators, .. }) => {
                self.visit_clauses(expression, generators, [None, Some(elt)]);
            }
            Expr::DictComp(it) => self.visit_clauses(expression, &it.generators, [it.key.as_deref(), Some(&it.value)]),
            _ => visitor::walk_expr(self, expression),
        }
    }
}

struct Context<'a> {
    text: &'a str,
    version: PythonVersion,
    is_cell: bool,
    has_lazy_annotations: bool,
    /// Outermost first, and never empty.
    scopes: Vec<Scope<'a>>,
    errors: RefCell<Vec<SemanticSyntaxError>>,
}

impl<'a> Context<'a> {
    fn innermost(&self) -> &Scope<'a> {
        &self.scopes[self.scopes.len() - 1]
    }

    /// The innermost scope that is no comprehension, and the comprehensions within it.
    fn owner(&self) -> (Kind, &[Scope<'a>]) {
        let is_owner = |scope: &Scope| !matches!(scope.kind, Kind::Comprehension { .. } | Kind::Generator);
        let at = self.scopes.iter().rposition(is_owner).unwrap_or(0);
        (self.scopes[at].kind, &self.scopes[at + 1..])
    }
}

impl SemanticSyntaxContext for Context<'_> {
    fn future_annotations_or_stub(&self) -> bool {
        self.has_lazy_annotations
    }

    fn lazy_import_context(&self) -> Option<LazyImportContext> {
        match self.owner().0 {
            Kind::Function { .. } => Some(LazyImportContext::Function),
            Kind::Class => Some(LazyImportContext::Class),
            _ => None,
        }
    }

    fn python_version(&self) -> PythonVersion {
        self.version
    }

    fn source(&self) -> &str {
        self.text
    }

    fn global(&self, name: &str) -> Option<TextRange> {
        self.innermost().globals.iter().find(|global| global.as_str() == name).map(|global| global.range)
    }

    /// Any mention in an enclosing function is taken for a binding.
    fn has_nonlocal_binding(&self, name: &str) -> bool {
        let own = self.innermost().range;
        let Some(outer) = self.scopes[..self.scopes.len() - 1].iter().find(|scope| scope.is_function()) else {
            return name == "__class__";
        };
        let around = [TextRange::new(outer.range.start(), own.start()), TextRange::new(own.end(), outer.range.end())];
        let mut words =
            around.into_iter().flat_map(|it| self.text[it].split(|c: char| !c.is_alphanumeric() && c != '_'));
        name == "__class__" || words.any(|word| word == name)
    }

    fn in_async_context(&self) -> bool {
        let owner = self.owner().0;
        owner == Kind::Function { is_async: true } || owner == Kind::Module && self.is_cell
    }

    fn in_await_allowed_context(&self) -> bool {
        self.in_generator_context() || self.in_async_context() || matches!(self.owner().0, Kind::Function { .. })
    }

    fn in_yield_allowed_context(&self) -> bool {
        self.innermost().is_function() || self.version < PythonVersion::PY38 && !self.owner().1.is_empty()
    }

    fn in_sync_comprehension(&self) -> bool {
        !self.in_generator_context() && self.innermost().kind == Kind::Comprehension { is_async: false }
    }

    fn in_class_body_comprehension(&self) -> bool {
        self.owner().0 == Kind::Class
    }

    fn in_module_scope(&self) -> bool {
        self.innermost().kind == Kind::Module
    }

    fn in_function_scope(&self) -> bool {
        self.innermost().is_function()
    }

    fn in_generator_context(&self) -> bool {
        self.owner().1.iter().any(|scope| scope.kind == Kind::Generator)
    }

    fn in_notebook(&self) -> bool {
        self.is_cell
    }

    fn report_semantic_error(&self, error: SemanticSyntaxError) {
        use SemanticSyntaxErrorKind::{LateFutureImport, LoadBeforeGlobalDeclaration};
        // IPython compiles a cell's statements one by one.
        let spans_statements = matches!(error.kind, LateFutureImport | LoadBeforeGlobalDeclaration { .. });
        if !(self.is_cell && self.in_module_scope() && spans_statements) {
            self.errors.borrow_mut().push(error);
        }
    }

    fn in_loop_context(&self) -> bool {
        self.innermost().loops > 0
    }

    fn is_bound_parameter(&self, name: &str) -> bool {
        self.innermost().parameters.is_some_and(|parameters| parameters.includes(name))
    }
}
