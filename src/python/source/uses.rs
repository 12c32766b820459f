//! Every place where a file uses something that it imports.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Alias, Comprehension, Expr, ExprCall, ExprName, Stmt, StmtImportFrom};
use ruff_text_size::{Ranged, TextRange};

use super::Source;
use super::guards::Guards;
use super::scopes::Scope;
pub use super::scopes::local_name;

const OBJECT: &str = "object.";

#[derive(Debug)]
pub struct Use<'a> {
    /// With aliases resolved, and as far as the dots go: `np.random.rand(3)` gives `numpy.random.rand`.
    pub dotted: String,
    pub range: TextRange,
    /// The last statement to begin before it: for an import, its own.
    pub statement: TextRange,
    pub form: Form<'a>,
    /// The call, if it is called here.
    pub call: Option<&'a ExprCall>,
    /// Whether it stands behind a test of a version, or in a `try` with a fallback.
    pub is_guarded: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Form<'a> {
    /// `import a.b`.
    Import(&'a Alias),
    /// `from a import b`. For `*`, `dotted` is the module.
    From(&'a StmtImportFrom, &'a Alias),
    /// An imported name, with any attributes after it.
    Read(&'a Expr),
    /// The same, assigned to or deleted, as in `np.float = float`.
    Written,
}

impl<'a> Use<'a> {
    /// The names of the call's keyword arguments.
    pub fn keywords(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.call.into_iter().flat_map(|call| &call.arguments.keywords).filter_map(|it| Some(it.arg.as_ref()?.as_str()))
    }
}

#[derive(Default)]
pub struct Survey<'a> {
    pub uses: Vec<Use<'a>>,
    /// Calls of methods on objects of unknown class. Each is `object.NAME`, with the range of the name.
    pub methods: Vec<Use<'a>>,
    /// What all of the file's scopes bind, as if they were one.
    pub names: Scope<'a>,
}

/// In the order of the text. Relative imports are left out, and so is a name that its scope also binds otherwise.
pub fn of(source: &Source) -> Vec<Use<'_>> {
    survey(source).uses
}

pub fn survey(source: &Source) -> Survey<'_> {
    let mut finder = Finder::default();
    finder.within(Scope::of(std::iter::empty(), source.statements()), |finder| finder.visit_body(source.statements()));
    finder.found.uses.sort_by_key(|it| it.range.start());
    finder.found
}

#[derive(Default)]
struct Finder<'a> {
    scopes: Vec<Scope<'a>>,
    guards: Guards<'a>,
    is_guarded: bool,
    statement: TextRange,
    found: Survey<'a>,
}

impl<'a> Finder<'a> {
    fn add(&mut self, dotted: String, range: TextRange, form: Form<'a>, call: Option<&'a ExprCall>) {
        let Self { statement, is_guarded, .. } = *self;
        let is_method = call.is_some() && dotted.starts_with(OBJECT);
        let list = if is_method { &mut self.found.methods } else { &mut self.found.uses };
        list.push(Use { dotted, range, statement, form, call, is_guarded });
    }

    /// A class's names are not seen from the functions in it.
    fn resolve(&self, name: &ExprName) -> Option<&str> {
        let mut visible = self.scopes.iter().rev().enumerate().filter(|(depth, scope)| *depth == 0 || !scope.is_class);
        visible.find_map(|(_, scope)| scope.get(name.id.as_str()))?
    }

    fn chain(&mut self, expression: &'a Expr, call: Option<&'a ExprCall>) {
        let (mut head, mut attributes) = (expression, Vec::new());
        while let Expr::Attribute(it) = head {
            attributes.push(it.attr.as_str());
            head = &it.value;
        }
        let Some((name, imported)) = head.as_name_expr().and_then(|name| Some((name, self.resolve(name)?))) else {
            if let (Expr::Attribute(method), Some(_)) = (expression, call) {
                self.add(format!("{OBJECT}{}", method.attr), method.attr.range, Form::Read(expression), call);
            }
            if !head.is_name_expr() {
                self.visit_expr(head);
            }
            return;
        };
        let dotted = Vec::from_iter([imported].into_iter().chain(attributes.into_iter().rev())).join(".");
        let is_read = expression.as_attribute_expr().map_or(name.ctx, |it| it.ctx).is_load();
        self.add(dotted, expression.range(), if is_read { Form::Read(expression) } else { Form::Written }, call);
    }

    fn within(&mut self, scope: Scope<'a>, visit: impl FnOnce(&mut Self)) {
        self.found.names.absorb(&scope);
        self.scopes.push(scope);
        visit(self);
        self.scopes.pop();
    }

    fn guarded_if(&mut self, is_guard: bool, visit: impl FnOnce(&mut Self)) {
        let outside = self.is_guarded;
        self.is_guarded |= is_guard;
        visit(self);
        self.is_guarded = outside;
    }

    fn comprehension(&mut self, generators: &'a [Comprehension], whole: &'a Expr) {
        self.within(Scope::of_comprehension(generators), |finder| visitor::walk_expr(finder, whole));
    }
}

impl<'a> Visitor<'a> for Finder<'a> {
    fn visit_body(&mut self, body: &'a [Stmt]) {
        self.guarded_if(false, |finder| {
            for statement in body {
                finder.guards.note(statement, finder.is_guarded);
                finder.guarded_if(finder.guards.encloses(statement), |finder| finder.visit_stmt(statement));
                finder.is_guarded |= finder.guards.diverts(statement);
            }
        });
    }

    fn visit_stmt(&mut self, statement: &'a Stmt) {
        self.statement = statement.range();
        match statement {
            Stmt::Import(it) => {
                it.names.iter().for_each(|it| self.add(it.name.to_string(), it.name.range, Form::Import(it), None));
            }
            Stmt::ImportFrom(it) => {
                let Some(module) = it.module.as_ref().filter(|_| it.level == 0) else { return };
                for alias in &it.names {
                    let is_star = alias.name.as_str() == "*";
                    let dotted = if is_star { module.to_string() } else { format!("{module}.{}", alias.name) };
                    self.add(dotted, alias.name.range, Form::From(it, alias), None);
                }
            }
            Stmt::FunctionDef(it) => {
                it.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
                self.visit_parameters(&it.parameters);
                it.returns.iter().for_each(|returns| self.visit_expr(returns));
                let scope = Scope::of(it.parameters.iter().map(|it| it.as_parameter()), &it.body);
                self.within(scope, |finder| finder.visit_body(&it.body));
            }
            Stmt::ClassDef(it) => {
                it.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
                it.arguments.iter().for_each(|arguments| self.visit_arguments(arguments));
                let mut scope = Scope::of(std::iter::empty(), &it.body);
                scope.is_class = true;
                self.within(scope, |finder| finder.visit_body(&it.body));
            }
            _ => visitor::walk_stmt(self, statement),
        }
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        let walk = |finder: &mut Self| visitor::walk_expr(finder, expression);
        match expression {
            Expr::Name(_) | Expr::Attribute(_) => self.chain(expression, None),
            Expr::Call(it) => {
                self.chain(&it.func, Some(it));
                let is_fallback = it.func.as_name_expr().is_some_and(|name| name.id.as_str() == "getattr");
                self.guarded_if(is_fallback, |finder| finder.visit_arguments(&it.arguments));
            }
            Expr::If(it) => self.guarded_if(self.guards.asks(&it.test), walk),
            Expr::BoolOp(_) => self.guarded_if(self.guards.asks(expression), walk),
            Expr::Lambda(it) => {
                it.parameters.iter().for_each(|parameters| self.visit_parameters(parameters));
                let parameters = it.parameters.iter().flat_map(|it| it.iter()).map(|it| it.as_parameter());
                self.within(Scope::of(parameters, &[]), |finder| finder.visit_expr(&it.body));
            }
            Expr::ListComp(it) => self.comprehension(&it.generators, expression),
            Expr::SetComp(it) => self.comprehension(&it.generators, expression),
            Expr::DictComp(it) => self.comprehension(&it.generators, expression),
            Expr::Generator(it) => self.comprehension(&it.generators, expression),
            _ => walk(self),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each name that is read, with `?` if it is guarded, and its keywords.
    fn reads(code: &str) -> Vec<String> {
        let source = Source::script(code.to_owned());
        assert!(source.errors.is_empty(), "{:?}", source.errors);
        let show = |it: &Use| {
            let keywords: String = it.keywords().map(|keyword| format!(" {keyword}=")).collect();
            format!("{}{keywords}{}", it.dotted, if it.is_guarded { "?" } else { "" })
        };
        of(&source).iter().filter(|it| matches!(it.form, Form::Read(_))).map(show).collect()
    }

    #[test]
    fn imports_and_aliases_are_resolved() {
        let code = "import a.b, c.d as e\nfrom f.g import h as i\nfrom j import *\nfrom . import k\nk.x\ne.y = i.z";
        let source = Source::script(code.to_owned());
        let found: Vec<_> = of(&source).into_iter().map(|it| (it.dotted, source.code(it.range))).collect();
        let expected =
            [("a.b", "a.b"), ("c.d", "c.d"), ("f.g.h", "h"), ("j", "*"), ("c.d.y", "e.y"), ("f.g.h.z", "i.z")];
        assert_eq!(found, expected.map(|(dotted, code)| (dotted.to_owned(), code)));
    }

    #[test]
    fn calls_bring_their_keywords_wherever_they_stand() {
        let code = "def f(x=np.pi):\n    return f'{np.zeros(3, dtype=np.int, **x).sum(axis=0)}'\nimport numpy as np";
        assert_eq!(reads(code), ["numpy.pi", "numpy.zeros dtype=", "numpy.int"]);
    }

    #[test]
    fn shadowed_names_are_left_out() {
        let shadows = [
            "def f(np): np.a",
            "def f():\n    np.a\n    for np in x: pass",
            "def f():\n    from . import np\n    np.a",
            "def f():\n    try: pass\n    except E as np: np.a",
            "lambda *np: np.a",
            "[np.a for np in x]",
            "class C:\n    np = 1\n    np.a",
        ];
        for shadow in shadows {
            assert_eq!(reads(&format!("import numpy as np\n{shadow}\nnp.b")), ["numpy.b"], "{shadow}");
        }
        assert_eq!(reads("import numpy as np\nclass C:\n    np = 1\n    def f(self): np.a"), ["numpy.a"]);
        assert_eq!(reads("import numpy as np\nimport cupy as np\nnp.a"), [""; 0]);
        assert_eq!(reads("try: import cv2\nexcept ImportError: cv2 = None\ncv2.a"), ["cv2.a"]);
    }

    #[test]
    fn version_tests_and_fallbacks_guard() {
        let last = |code: &str| reads(&format!("import m\n{code}")).pop().unwrap();
        let guarded = [
            "if m.__version__ < '2': m.a",
            "if hasattr(m, 'b'): pass\nelse: m.a",
            "major, minor = m.__version__.split('.')\ndef f():\n    if major == '1': m.a",
            "try: m.b\nexcept (AttributeError, KeyError): m.a",
            "try: m.a\nexcept: pass",
            "try:\n    import n\n    NEW = True\nexcept ImportError: NEW = False\nif not NEW: m.a",
            "x = 1 if IS_TF2 else m.a",
            "getattr(m, 'b', None) or m.a",
            "def f():\n    if hasattr(m, 'b'): return m.b\n    return m.a",
            "with suppress(AttributeError): m.a",
        ];
        guarded.iter().for_each(|code| assert_eq!(last(code), "m.a?", "{code}"));
        let plain = [
            "if conversion: m.a",
            "try: m.a\nexcept KeyboardInterrupt: pass",
            "try: a(); b(); c(); m.a\nexcept Exception: log()",
            "if m.__version__ < '2': pass\nm.a",
        ];
        plain.iter().for_each(|code| assert_eq!(last(code), "m.a", "{code}"));
    }
}
