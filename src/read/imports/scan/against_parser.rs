//! Holds the scanner to what ruff's syntax tree says of real source.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, BoolOp, CmpOp, Expr, ExprContext, Pattern, Stmt, UnaryOp};
use ruff_text_size::Ranged;

use super::{Place, Scan, Setting, Step, scan};
use crate::model::facts::Os;
use crate::python::finder::absolute_name;
use crate::python::installed::read_text;

/// Deep enough for any relative import.
const PACKAGE: &str = "a.b.c.d.e.f.g.h.i.j";
const VERSION: [u64; 3] = [3, 11, 7];

/// The top level of the standard library, or everything under the folder in `MLDOCTOR_SOURCES`.
#[test]
fn the_scanner_agrees_with_the_parser_on_real_source() {
    let (folder, depth) = match std::env::var_os("MLDOCTOR_SOURCES") {
        Some(folder) => (PathBuf::from(folder), None),
        None => (standard_library(), Some(1)),
    };
    let entries = ignore::WalkBuilder::new(&folder).standard_filters(false).max_depth(depth).build().flatten();
    let (mut compared, mut refused, mut disagreeing) = (0, 0, 0);
    for entry in entries.filter(|entry| entry.path().extension().is_some_and(|it| it == "py")) {
        let is_package = entry.file_name() == "__init__.py";
        let Some(differences) = read_text(entry.path()).and_then(|text| differences(&text, is_package)) else {
            refused += 1;
            continue;
        };
        compared += 1;
        if !differences.is_empty() {
            disagreeing += 1;
            println!("{}: {}", entry.path().display(), differences.join("; "));
        }
    }
    println!("{compared} files compared, {disagreeing} with a disagreement; {refused} more are not Python 3");
    assert!(compared > 0, "{} holds no Python source", folder.display());
    assert_eq!(disagreeing, 0);
}

#[test]
fn the_scanner_agrees_with_the_parser_on_rare_forms() {
    for text in include_str!("../../../../fixtures/imports/rare-forms.txt").split("\n---\n") {
        assert_eq!(differences(text, false), Some(Vec::new()), "{text}");
    }
}

fn standard_library() -> PathBuf {
    let ask = |name| Command::new(name).args(["-c", "import os; print(os.__file__)"]).output().ok();
    let reply = ["python3", "python"].into_iter().filter_map(ask).find(|reply| reply.status.success());
    let file = String::from_utf8(reply.expect("the tests need python3").stdout).unwrap();
    Path::new(file.trim()).parent().unwrap().to_owned()
}

/// None if the parser refuses the text.
fn differences(text: &str, is_package: bool) -> Option<Vec<String>> {
    let suite = ruff_python_parser::parse_module(text).ok()?.into_suite();
    let setting = Setting { version: VERSION, os: Os::Linux, is_main: false, guard: &|_| None };
    let scan = scan(text, &Place { package: PACKAGE, is_package, runs: true }, &setting);
    let mut bindings = Bindings { is_package, ..Bindings::default() };
    bindings.visit_body(&suite);

    let mut differences = Vec::new();
    let mut compare = |what: &str, expected: BTreeSet<String>, found: BTreeSet<String>| {
        differences.extend(expected.difference(&found).map(|it| format!("misses the {what} {it}")));
        differences.extend(found.difference(&expected).map(|it| format!("invents the {what} {it}")));
    };
    compare("import", sure_imports(&suite, "").into_iter().collect(), imports(&scan.steps, "").into_iter().collect());
    compare("name", bindings.names, scan.bound.split_whitespace().map(str::to_owned).collect());
    compare("star", bindings.stars, scan.stars.iter().cloned().collect());
    if let Scan { exported: Some(exported), .. } = &scan {
        compare("export", bindings.exported, exported.iter().cloned().collect());
    }
    differences.extend(scan.incomplete.then(|| "gives up".to_owned()));
    Some(differences)
}

/// Each with its offset, after the parts of `try` statements that it is `within`.
fn imports(steps: &[Step], within: &str) -> Vec<String> {
    let mut found = Vec::new();
    for step in steps {
        match step {
            Step::Import { module, at } => found.push(format!("{within}{module} at {at}")),
            Step::From { module, names, at } => found.push(format!("{within}{module}:{} at {at}", names.join(","))),
            Step::Try(attempt) => {
                found.extend(imports(&attempt.body, &format!("{within}try/")));
                for (index, handler) in attempt.handlers.iter().enumerate() {
                    found.extend(imports(&handler.body, &format!("{within}except {index}/")));
                }
                found.extend(imports(&attempt.otherwise, &format!("{within}else/")));
            }
            _ => {}
        }
    }
    found
}

/// The same from the tree. Loops, `match`, `finally` and most of `with` are not followed.
fn sure_imports(body: &[Stmt], within: &str) -> Vec<String> {
    let mut found = Vec::new();
    for statement in body {
        let at = statement.start().to_usize();
        match statement {
            Stmt::Import(import) => found.extend(import.names.iter().map(|it| format!("{within}{} at {at}", it.name))),
            Stmt::ImportFrom(import) if source_of(import) != "__future__" => {
                let names: Vec<_> = import.names.iter().map(|it| it.name.as_str()).filter(|it| *it != "*").collect();
                found.push(format!("{within}{}:{} at {at}", source_of(import), names.join(",")));
            }
            Stmt::ClassDef(class) => found.extend(sure_imports(&class.body, within)),
            Stmt::With(with) if with.items.iter().any(|item| is_call_of(&item.context_expr, "catch_warnings")) => {
                found.extend(sure_imports(&with.body, within));
            }
            Stmt::If(choice) => {
                let others = choice.elif_else_clauses.iter().map(|it| (it.test.as_ref(), &it.body[..]));
                let branches = [(Some(&*choice.test), &choice.body[..])].into_iter().chain(others);
                let mut outcomes = branches.map(|(test, body)| (test.map_or(Some(true), decide), body));
                if let Some((Some(true), body)) = outcomes.find(|(outcome, _)| *outcome != Some(false)) {
                    found.extend(sure_imports(body, within));
                }
            }
            Stmt::Try(attempt) => {
                found.extend(sure_imports(&attempt.body, &format!("{within}try/")));
                for (index, ast::ExceptHandler::ExceptHandler(handler)) in attempt.handlers.iter().enumerate() {
                    found.extend(sure_imports(&handler.body, &format!("{within}except {index}/")));
                }
                found.extend(sure_imports(&attempt.orelse, &format!("{within}else/")));
            }
            _ => {}
        }
    }
    found
}

fn source_of(import: &ast::StmtImportFrom) -> String {
    absolute_name(PACKAGE, import.level as usize, import.module.as_ref().map_or("", |it| it.as_str())).unwrap()
}

fn is_call_of(expression: &Expr, function: &str) -> bool {
    expression.as_call_expr().is_some_and(|call| dotted(&call.func).rsplit('.').next() == Some(function))
}

/// `a.b.c`, with `?` for what is not a name. `_sys` is taken for `sys`.
fn dotted(expression: &Expr) -> String {
    match expression {
        Expr::Name(name) => name.id.strip_prefix('_').filter(|it| !it.starts_with('_')).unwrap_or(&name.id).to_owned(),
        Expr::Attribute(it) => format!("{}.{}", dotted(&it.value), it.attr),
        Expr::Call(call) if call.arguments.is_empty() => format!("{}()", dotted(&call.func)),
        _ => "?".to_owned(),
    }
}

#[derive(PartialEq, PartialOrd)]
enum Constant<'a> {
    Text(&'a str),
    Numbers(Vec<u64>),
}

fn decide(test: &Expr) -> Option<bool> {
    match test {
        Expr::BooleanLiteral(literal) => Some(literal.value),
        Expr::UnaryOp(it) if it.op == UnaryOp::Not => decide(&it.operand).map(|value| !value),
        Expr::BoolOp(it) => {
            let (decisive, parts) = (it.op == BoolOp::Or, Vec::from_iter(it.values.iter().map(decide)));
            if parts.contains(&Some(decisive)) { Some(decisive) } else { (!parts.contains(&None)).then_some(!decisive) }
        }
        Expr::Name(_) | Expr::Attribute(_) => {
            ["TYPE_CHECKING", "_SETUP__"].iter().any(|end| dotted(test).ends_with(end)).then_some(false)
        }
        Expr::Call(call) => {
            let method = call.func.as_attribute_expr().filter(|it| it.attr.as_str() == "startswith")?;
            match (setting(&method.value)?, &call.arguments.args[..]) {
                (Constant::Text(text), [Expr::StringLiteral(start)]) => Some(text.starts_with(start.value.to_str())),
                _ => None,
            }
        }
        Expr::Compare(it) => {
            let ([operator], [other]) = (&it.ops[..], &it.comparators[..]) else { return None };
            let (own, other) = (setting(&it.left)?, literal(other)?);
            match operator {
                CmpOp::Eq => Some(own == other),
                CmpOp::NotEq => Some(own != other),
                CmpOp::Lt => Some(own < other),
                CmpOp::LtE => Some(own <= other),
                CmpOp::Gt => Some(own > other),
                CmpOp::GtE => Some(own >= other),
                _ => None,
            }
        }
        _ => None,
    }
}

fn setting(expression: &Expr) -> Option<Constant<'static>> {
    let numbers = |part: &[u64]| Some(Constant::Numbers(part.to_vec()));
    if let Expr::Subscript(it) = expression
        && dotted(&it.value) == "sys.version_info"
    {
        return match &*it.slice {
            Expr::Slice(slice) if slice.lower.as_deref().is_none_or(|lower| number(lower) == Some(0)) => {
                numbers(VERSION.get(..number(slice.upper.as_ref()?)? as usize)?)
            }
            index => numbers(&[*VERSION.get(number(index)? as usize)?]),
        };
    }
    match dotted(expression).as_str() {
        "__name__" => Some(Constant::Text("")),
        "sys.platform" => Some(Constant::Text("linux")),
        "os.name" => Some(Constant::Text("posix")),
        "platform.system()" => Some(Constant::Text("Linux")),
        "sys.version_info" => numbers(&[&VERSION[..], &[0]].concat()),
        "sys.version_info.major" => numbers(&VERSION[..1]),
        "sys.version_info.minor" => numbers(&VERSION[1..2]),
        _ => None,
    }
}

fn literal(expression: &Expr) -> Option<Constant<'_>> {
    match expression {
        Expr::StringLiteral(text) => Some(Constant::Text(text.value.to_str())),
        Expr::Tuple(tuple) => tuple.elts.iter().map(number).collect::<Option<_>>().map(Constant::Numbers),
        other => Some(Constant::Numbers(vec![number(other)?])),
    }
}

fn number(expression: &Expr) -> Option<u64> {
    expression.as_number_literal_expr()?.value.as_int()?.as_u64()
}

/// What the module's own scope binds or declares, in any branch.
#[derive(Default)]
struct Bindings {
    is_package: bool,
    names: BTreeSet<String>,
    stars: BTreeSet<String>,
    exported: BTreeSet<String>,
}

impl Bindings {
    fn bind(&mut self, name: Option<&ast::Identifier>) {
        self.names.extend(name.map(ToString::to_string));
    }

    fn export(&mut self, target: &Expr, value: Option<&Expr>) {
        let items = match value.filter(|_| dotted(target) == "__all__") {
            Some(Expr::List(list)) => &list.elts[..],
            Some(Expr::Tuple(tuple)) => &tuple.elts[..],
            _ => &[],
        };
        self.exported.extend(items.iter().filter_map(|it| Some(it.as_string_literal_expr()?.value.to_string())));
    }
}

impl<'a> Visitor<'a> for Bindings {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::FunctionDef(function) => return self.bind(Some(&function.name)),
            Stmt::ClassDef(class) => return self.bind(Some(&class.name)),
            // Its target is bound already.
            Stmt::AugAssign(it) => return self.visit_expr(&it.value),
            Stmt::Assign(it) => it.targets.iter().for_each(|target| self.export(target, Some(&it.value))),
            Stmt::AnnAssign(it) => self.export(&it.target, it.value.as_deref()),
            Stmt::Import(import) => {
                let written = import.names.iter().map(|it| it.asname.as_ref().unwrap_or(&it.name));
                self.names.extend(written.filter_map(|name| name.as_str().split('.').next()).map(str::to_owned));
            }
            Stmt::ImportFrom(import) => {
                for alias in &import.names {
                    let (source, name) = (source_of(import), alias.asname.as_ref().unwrap_or(&alias.name));
                    let is_submodule = self.is_package && source == PACKAGE && name.as_str() == alias.name.as_str();
                    if name.as_str() == "*" {
                        self.stars.insert(source);
                    } else if !is_submodule {
                        self.bind(Some(name));
                    }
                }
            }
            _ => {}
        }
        visitor::walk_stmt(self, statement);
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        match expression {
            Expr::Name(name) if name.ctx == ExprContext::Store => _ = self.names.insert(name.id.to_string()),
            Expr::Lambda(_) => {}
            _ => visitor::walk_expr(self, expression),
        }
    }

    fn visit_comprehension(&mut self, comprehension: &'a ast::Comprehension) {
        comprehension.ifs.iter().chain([&comprehension.iter]).for_each(|it| self.visit_expr(it));
    }

    fn visit_except_handler(&mut self, clause: &'a ast::ExceptHandler) {
        let ast::ExceptHandler::ExceptHandler(handler) = clause;
        self.bind(handler.name.as_ref());
        visitor::walk_except_handler(self, clause);
    }

    fn visit_pattern(&mut self, pattern: &'a Pattern) {
        match pattern {
            Pattern::MatchAs(it) => self.bind(it.name.as_ref()),
            Pattern::MatchStar(it) => self.bind(it.name.as_ref()),
            Pattern::MatchMapping(it) => self.bind(it.rest.as_ref()),
            _ => {}
        }
        visitor::walk_pattern(self, pattern);
    }
}
