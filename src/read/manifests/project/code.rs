//! What Python code asks of its libraries: the versions that it asserts, and the names that it uses.

use std::collections::{HashMap, VecDeque};
use std::mem;
use std::path::{Path, PathBuf};

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, CmpOp, Expr, Stmt};
use ruff_text_size::{Ranged, TextSize};

use crate::model::kinds::imports::{FailedAssert, InstalledPackage};
use crate::model::{Evidence, Facts, Observation};
use crate::python::requirement::Request;
use crate::python::source::{Source, walk};
use crate::system::search::file_name;
use crate::system::table::Tables;

/// These keep a project with its data inside as quick to read as any other.
const MOST_ENTRIES: usize = 20_000;
const MOST_IN_FOLDER: usize = 1000;
const LONGEST_NAME: usize = 200;
const MOST_BYTES: u64 = 4 << 20;

#[derive(Debug, Default)]
pub struct Code {
    pub asserts: Vec<Assert>,
    /// As `Project::uses`. What is under `try` or a test of a version is left out.
    pub uses: Vec<String>,
}

#[derive(Debug)]
pub struct Assert {
    /// A top-level module, or a distribution.
    pub subject: String,
    pub range: String,
    pub at: TextSize,
    /// Whether it runs whenever its module does.
    pub is_unconditional: bool,
    /// Whether it orders versions as text, so that Python's verdict may differ from the range's.
    pub is_textual: bool,
}

impl Assert {
    pub fn requirement(&self, tables: &Tables) -> String {
        let listed = tables.find("modules", &self.subject).find_map(|row| row.get("dist"));
        format!("{}{}", listed.unwrap_or(&self.subject), self.range)
    }

    /// `has_failed` if a log shows that it did, which needs no installed version to be known.
    pub fn failure(&self, facts: &Facts, tables: &Tables, has_failed: bool) -> Option<FailedAssert> {
        let request: Request = self.requirement(tables).parse().ok()?;
        let provider = match facts.package(&request.name) {
            Some(it) if request.range().admits(&it.version.parse().ok()?) || self.is_textual && !has_failed => {
                return None;
            }
            Some(it) => InstalledPackage::new(&request.name, &it.version, false),
            None => has_failed.then(|| InstalledPackage::named(&request.name))?,
        };
        Some(FailedAssert { requirement: request.text, provider })
    }
}

/// The asserts that would stop `file` as it starts.
pub fn failing_asserts(file: &Path, source: &Source, facts: &Facts, tables: &Tables) -> Vec<Observation> {
    if !["__version__", "_version("].iter().any(|it| source.text.contains(it)) {
        return Vec::new();
    }
    let observe = |assert: &Assert| {
        let (seen, file) = (assert.failure(facts, tables, false)?, file.display().to_string());
        let evidence = Evidence::new("installed", &seen.provider.label);
        Some(Observation::new(seen).with_evidence(evidence).at(source.locate(&file, assert.at)))
    };
    Code::of(source).asserts.iter().filter(|it| it.is_unconditional).filter_map(observe).collect()
}

/// The scripts and notebooks nearest to the top of `root`.
pub fn sources(root: &Path, descends: bool) -> Vec<(PathBuf, Source)> {
    let (mut folders, mut found, mut seen, mut bytes) = (VecDeque::from([root.to_owned()]), Vec::new(), 0, 0);
    while let Some(folder) = folders.pop_front().filter(|_| seen < MOST_ENTRIES) {
        let mut entries: Vec<_> = folder.read_dir().into_iter().flatten().flatten().take(MOST_IN_FOLDER).collect();
        entries.sort_by_key(|entry| entry.file_name());
        seen += entries.len();
        for entry in entries {
            let path = entry.path();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                let is_own = descends && !file_name(&path).starts_with('.') && !walk::is_foreign(&path);
                folders.extend(is_own.then_some(path));
            } else if walk::has_code_extension(&path)
                && let Some(size) = path.metadata().ok().map(|it| it.len()).filter(|it| bytes + it <= MOST_BYTES)
                && let Ok(source) = Source::read(&path, None)
            {
                bytes += size;
                found.push((path, source));
            }
        }
    }
    found
}

impl Code {
    pub fn of(source: &Source) -> Self {
        let mut reader = Reader { source, code: Self::default(), names: HashMap::new(), depth: 0, is_guarded: false };
        reader.visit_body(&source.body);
        reader.code
    }
}

struct Reader<'a> {
    source: &'a Source,
    code: Code,
    /// What each imported name stands for.
    names: HashMap<&'a str, String>,
    depth: usize,
    is_guarded: bool,
}

impl<'a> Visitor<'a> for Reader<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::Import(import) => import.names.iter().for_each(|alias| self.import(None, alias)),
            Stmt::ImportFrom(ast::StmtImportFrom { module: Some(module), names, level: 0, .. }) => {
                names.iter().for_each(|alias| self.import(Some(module), alias));
            }
            Stmt::Assert(assert) => self.assert(&assert.test, statement.start()),
            Stmt::Expr(it) => drop(it.value.as_call_expr().and_then(|call| self.gate(call))),
            _ => {}
        }
        let is_about_versions = |test: &Expr| {
            let text = self.source.code(test).to_lowercase();
            ["version", "hasattr", "available", "type_checking"].iter().any(|word| text.contains(word))
        };
        let guards = statement.is_try_stmt() || statement.as_if_stmt().is_some_and(|it| is_about_versions(&it.test));
        let is_guarded = self.is_guarded || guards;
        let outer = mem::replace(&mut self.is_guarded, is_guarded);
        self.depth += 1;
        visitor::walk_stmt(self, statement);
        self.depth -= 1;
        self.is_guarded = outer;
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        match expression {
            Expr::Attribute(it) if it.ctx.is_load() => {
                if let Some(name) = self.dotted(expression) {
                    return self.use_name(&name);
                }
            }
            Expr::Call(call) if !self.is_guarded => {
                if let Some(callee) = self.dotted(&call.func) {
                    let last = callee.rsplit('.').next().unwrap_or_default();
                    let method = if last.starts_with(char::is_uppercase) { ".__init__" } else { "" };
                    let top = callee.split('.').next().unwrap_or_default();
                    let keywords = call.arguments.keywords.iter().filter_map(|it| it.arg.as_ref());
                    self.code.uses.extend(keywords.map(|keyword| format!("{top}:{last}{method}({keyword})")));
                }
            }
            _ => {}
        }
        visitor::walk_expr(self, expression);
    }
}

impl<'a> Reader<'a> {
    fn import(&mut self, from: Option<&ast::Identifier>, alias: &'a ast::Alias) {
        let whole = from.map_or(alias.name.to_string(), |from| format!("{from}.{}", alias.name));
        self.use_name(&whole);
        let top = alias.name.split('.').next().unwrap_or_default();
        match &alias.asname {
            Some(name) => self.names.insert(name, whole),
            None => self.names.insert(top, if from.is_some() { whole } else { top.to_owned() }),
        };
    }

    /// With each module on the way to it.
    fn use_name(&mut self, name: &str) {
        let names = std::iter::successors(Some(name), |name| Some(name.rsplit_once('.')?.0));
        self.code.uses.extend(names.filter(|it| !self.is_guarded && it.len() <= LONGEST_NAME).map(str::to_owned));
    }

    fn dotted(&self, expression: &Expr) -> Option<String> {
        match expression {
            Expr::Name(name) => self.names.get(name.id.as_str()).cloned(),
            Expr::Attribute(it) => Some(format!("{}.{}", self.dotted(&it.value)?, it.attr)),
            _ => None,
        }
    }

    fn assert(&mut self, test: &Expr, at: TextSize) {
        match test {
            Expr::BoolOp(all) if all.op.is_and() => all.values.iter().for_each(|it| self.assert(it, at)),
            Expr::Compare(it) => {
                let sides = || [&*it.left].into_iter().chain(&it.comparators);
                for ((left, right), operator) in sides().zip(sides().skip(1)).zip(&it.ops) {
                    let Some((sign, mirrored)) = signs(*operator) else { continue };
                    for (subject, limit, sign) in [(left, right, sign), (right, left, mirrored)] {
                        if let Some((module, version)) = self.versioned(unparsed(subject)).zip(text(unparsed(limit))) {
                            let is_textual = sign != "==" && !subject.is_call_expr() && !limit.is_call_expr();
                            self.note(module, format!("{sign}{version}"), at, is_textual);
                        }
                    }
                }
            }
            Expr::Call(call) => {
                let method = call.func.as_attribute_expr().filter(|it| it.attr.as_str() == "startswith");
                let start = call.arguments.args.first().and_then(text);
                if let Some((module, start)) = method.and_then(|it| self.versioned(&it.value)).zip(start) {
                    // `1.2` starts `1.26` too.
                    self.note(module, format!("=={}.*", start.trim_end_matches('.')), at, !start.ends_with('.'));
                }
            }
            _ => {}
        }
    }

    /// The checks at the top of Hugging Face's example scripts.
    fn gate(&mut self, call: &ast::ExprCall) -> Option<()> {
        let argument = text(call.arguments.args.first()?)?;
        let (subject, range) = match self.source.code(&*call.func).rsplit('.').next()? {
            "require_version" => {
                let (name, range) = argument.split_at(argument.find(['<', '>', '=', '!'])?);
                (name.to_owned(), range.to_owned())
            }
            "check_min_version" => {
                let release = argument.split(".dev").next()?;
                (self.dotted(&call.func)?.split('.').next()?.to_owned(), format!(">={release}"))
            }
            _ => return None,
        };
        self.note(subject, range, call.start(), false);
        Some(())
    }

    /// The module whose `__version__` this is.
    fn versioned(&self, expression: &Expr) -> Option<String> {
        Some(self.dotted(expression)?.strip_suffix(".__version__").filter(|it| !it.contains('.'))?.to_owned())
    }

    fn note(&mut self, subject: String, range: String, at: TextSize, is_textual: bool) {
        self.code.asserts.push(Assert { subject, range, at, is_unconditional: self.depth == 0, is_textual });
    }
}

/// As written, and for the sides changed over.
fn signs(operator: CmpOp) -> Option<(&'static str, &'static str)> {
    Some(match operator {
        CmpOp::Eq => ("==", "=="),
        CmpOp::Lt => ("<", ">"),
        CmpOp::LtE => ("<=", ">="),
        CmpOp::Gt => (">", "<"),
        CmpOp::GtE => (">=", "<="),
        _ => return None,
    })
}

/// What `Version(...)` and its kin are given.
fn unparsed(expression: &Expr) -> &Expr {
    match expression.as_call_expr().map(|call| &*call.arguments.args) {
        Some([only]) => only,
        _ => expression,
    }
}

fn text(expression: &Expr) -> Option<&str> {
    Some(expression.as_string_literal_expr()?.value.to_str())
}
