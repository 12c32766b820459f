//! Works out how a module changes `sys.path`, by running its top level in the abstract.
//!
//! A change under a condition is taken to happen, since the condition is nearly always that it is needed.
//! A removal is sure only under no condition, or under the one that the entry is there.

mod values;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use ruff_python_ast::{self as ast, ExceptHandler, Expr, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::source::Source;
use values::{Scope, Value, combine};

const DEEPEST_CALL: usize = 4;
const MOST_STATEMENTS: usize = 50_000;

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Insert(usize, PathBuf),
    Append(PathBuf),
    Remove {
        folder: PathBuf,
        end: Option<End>,
        is_sure: bool,
    },
    /// It would be added if the program were started in another folder.
    Guess(PathBuf),
    /// The code means to add it, but in a form that has no effect. With it comes the call as it should be, if that is known.
    InVain(PathBuf, Option<String>),
    Unknown,
}

/// Where `pop` takes an entry from. That is the expected folder unless another module has added one there since.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    First,
    Last,
}

impl Change {
    /// The folder that the code adds, or means to.
    pub fn meant_folder(&self) -> Option<&Path> {
        match self {
            Self::Insert(_, folder) | Self::Append(folder) | Self::InVain(folder, _) => Some(folder),
            Self::Remove { .. } | Self::Guess(_) | Self::Unknown => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    /// A byte offset in the source, from which on it holds.
    pub at: usize,
    pub change: Change,
}

/// How a program is started.
#[derive(Clone, Default)]
pub struct Start {
    pub script: PathBuf,
    /// The working folders that it may be started in.
    pub folders: Vec<PathBuf>,
    /// One that the user is not in, but that the code may have been written for.
    pub other_folder: Option<PathBuf>,
    pub home: Option<PathBuf>,
}

/// A quick test that rules out most code.
pub fn may_edit(text: &str) -> bool {
    const WORDS: &str = r"sys\.path|from sys import|sys as |addsitedir|rootutils|autoroot|meta_path|import_module\(|__import__\(|exec\(";
    static SEARCH: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(WORDS).ok());
    SEARCH.as_ref().is_none_or(|words| words.is_match(text))
}

/// In the order of the source. `first_entry` is `sys.path[0]` as the module begins.
pub fn edits_in(source: &Source, file: &Path, start: &Start, first_entry: Option<&Path>) -> Vec<Edit> {
    let from = |folder: &PathBuf| {
        let own = (!source.is_notebook).then(|| ("__file__", Value::Text(file.to_string_lossy().into_owned())));
        let (working_folder, first_entry) = (folder.clone(), first_entry.map(Path::to_owned));
        let (script, home) = (&start.script, start.home.as_deref());
        let scope = Scope {
            names: HashMap::from_iter(own),
            path_objects: Default::default(),
            working_folder,
            home,
            script,
            first_entry,
        };
        Run::module(source, scope, file == start.script)
    };
    let as_guess = |edit: Edit| match edit.change {
        Change::Insert(_, folder) | Change::Append(folder) => Some(Edit { change: Change::Guess(folder), ..edit }),
        _ => None,
    };
    // The likeliest folder goes last, so that what it inserts comes first.
    let mut edits: Vec<_> = start.folders.iter().rev().flat_map(from).collect();
    edits.extend(start.other_folder.iter().flat_map(from).filter_map(as_guess));
    edits.sort_by_key(|edit| edit.at);
    edits
}

struct Run<'a> {
    source: &'a Source,
    scope: Scope<'a>,
    is_main: bool,
    /// Each with whether it has been called.
    functions: Vec<(&'a ast::StmtFunctionDef, bool)>,
    /// Those whose methods change the path. Calls of them are not followed.
    classes: Vec<&'a str>,
    /// Entries that follow the working folder when it changes.
    relative: Vec<String>,
    /// What the first entry was before each insertion there, and each appended entry, as far as they are known.
    covered: Vec<Option<PathBuf>>,
    appended: Vec<Option<PathBuf>>,
    /// How many enclosing statements may keep this one from running.
    conditions: usize,
    at: usize,
    calls: usize,
    statements: usize,
    edits: Vec<Edit>,
}

impl<'a> Run<'a> {
    fn module(source: &'a Source, scope: Scope<'a>, is_main: bool) -> Vec<Edit> {
        let (functions, classes, relative, covered, appended, conditions, at, calls, statements, edits) =
            Default::default();
        let mut run = Self {
            source,
            scope,
            is_main,
            functions,
            classes,
            relative,
            covered,
            appended,
            conditions,
            at,
            calls,
            statements,
            edits,
        };
        run.body(&source.body);
        // Whoever imports the module may call the rest.
        let (known, uncalled) = (run.edits.len(), run.functions.clone());
        run.at = source.text.len();
        uncalled.iter().filter(|(_, is_called)| !is_called).for_each(|(function, _)| run.enter(function, None));
        for edit in &mut run.edits[known..] {
            if let Change::Insert(_, folder) = &edit.change {
                edit.change = Change::Append(folder.clone());
            }
        }
        if run.statements >= MOST_STATEMENTS {
            run.change(Change::Unknown);
        }
        run.edits
    }

    fn body(&mut self, body: &'a [Stmt]) {
        for statement in body.iter().take(MOST_STATEMENTS.saturating_sub(self.statements)) {
            self.statements += 1;
            if self.calls == 0 {
                self.at = statement.start().to_usize();
            }
            self.statement(statement);
        }
    }

    fn statement(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::Import(it) => it.names.iter().for_each(|alias| self.import(None, alias)),
            Stmt::ImportFrom(it) => {
                it.names.iter().for_each(|alias| self.import(it.module.as_deref().or(Some(".")), alias))
            }
            Stmt::Expr(it) => self.effect(&it.value),
            Stmt::Assign(it) => it.targets.iter().for_each(|target| self.assign(target, &it.value)),
            Stmt::AnnAssign(ast::StmtAnnAssign { target, value: Some(value), .. }) => self.assign(target, value),
            Stmt::AugAssign(it) => {
                let value = combine(self.scope.value(&it.target), it.op, self.scope.value(&it.value));
                self.store(&it.target, value.unwrap_or(Value::Unknown));
            }
            Stmt::If(it) => {
                let test = self.source.code(&*it.test);
                let is_main_guard = test.starts_with("__name__") && test.contains("==") && !test.contains(" or ");
                let asks_for_entry =
                    test.ends_with(" in sys.path") && !test.contains("not ") && !test.contains(" and ");
                if it.elif_else_clauses.is_empty()
                    && (asks_for_entry || is_main_guard && self.is_main && !test.contains(" and "))
                {
                    return self.body(&it.body);
                }
                let own = ((self.is_main || !is_main_guard) && !is_for_another_system(test)).then_some(&it.body[..]);
                self.branches(own.into_iter().chain(it.elif_else_clauses.iter().map(|clause| &clause.body[..])));
            }
            Stmt::Try(it) => {
                let handlers = it.handlers.iter().map(|ExceptHandler::ExceptHandler(handler)| &handler.body[..]);
                self.body(&it.body);
                self.branches(handlers.chain([&it.orelse[..]]));
                self.body(&it.finalbody);
            }
            Stmt::For(it) => {
                let items =
                    if let Value::List(items) = self.scope.value(&it.iter) { items } else { vec![Value::Unknown] };
                let rounds_are_known = items != [Value::Unknown];
                for item in items {
                    self.store(&it.target, item);
                    if rounds_are_known { self.body(&it.body) } else { self.branches([&it.body[..]].into_iter()) }
                }
            }
            Stmt::Delete(it) => {
                for entry in it.targets.iter().filter_map(Expr::as_subscript_expr) {
                    if self.scope.value(&entry.value).is("sys.path") {
                        self.pop(self.scope.value(&entry.slice));
                    }
                }
            }
            Stmt::While(it) => self.branches([&it.body[..]].into_iter()),
            Stmt::With(it) => {
                it.items.iter().for_each(|item| self.effect(&item.context_expr));
                self.body(&it.body);
            }
            Stmt::FunctionDef(it)
                if may_edit(self.source.code(it))
                    || ["path.", "global "].iter().any(|word| self.source.code(it).contains(word)) =>
            {
                self.functions.push((it, false));
            }
            Stmt::ClassDef(it) => {
                self.branches([&it.body[..]].into_iter());
                self.classes.extend(self.source.code(it).contains("sys.path").then_some(it.name.as_str()));
            }
            _ => {}
        }
    }

    /// Afterwards a name is unknown if the branches may have left it with different values.
    fn branches(&mut self, bodies: impl Iterator<Item = &'a [Stmt]>) {
        let before = self.scope.names.clone();
        let mut after = before.clone();
        for body in bodies {
            self.conditions += 1;
            self.body(body);
            self.conditions -= 1;
            for (name, value) in std::mem::replace(&mut self.scope.names, before.clone()) {
                if before.get(name) != Some(&value) && *after.entry(name).or_insert(value.clone()) != value {
                    after.insert(name, Value::Unknown);
                }
            }
        }
        self.scope.names = after;
    }

    fn import(&mut self, from: Option<&str>, alias: &'a ast::Alias) {
        let top = alias.name.split('.').next().unwrap_or_default();
        let (name, meaning) = match (from, &alias.asname) {
            (Some(module), name) => (name.as_ref().unwrap_or(&alias.name).as_str(), format!("{module}.{}", alias.name)),
            (None, Some(name)) => (name.as_str(), alias.name.to_string()),
            (None, None) => (top, top.to_owned()),
        };
        if meaning.split('.').next() == Some("autoroot") {
            let root = self.scope.script.ancestors().find(|folder| folder.join(".project-root").exists());
            self.change(root.map_or(Change::Unknown, |root| Change::Insert(0, root.to_owned())));
        }
        self.scope.names.insert(name, Value::Named(meaning));
    }

    fn assign(&mut self, target: &'a Expr, value: &'a Expr) {
        self.effect(value);
        let is_path_object = self.scope.is_path_object(value);
        self.store(target, self.scope.value(value));
        self.scope.path_objects.extend(target.as_name_expr().filter(|_| is_path_object).map(|name| name.id.as_str()));
    }

    fn store(&mut self, target: &'a Expr, value: Value) {
        match target {
            Expr::Name(name) => {
                self.scope.path_objects.remove(name.id.as_str());
                self.scope.names.insert(&name.id, value);
            }
            Expr::Tuple(targets) => {
                let mut items = if let Value::List(items) = value { items.into_iter() } else { Default::default() };
                targets.iter().for_each(|target| self.store(target, items.next().unwrap_or(Value::Unknown)));
            }
            Expr::Attribute(_) if self.scope.value(target).is("sys.path") => self.splice(value),
            Expr::Subscript(it) if self.scope.value(&it.value).is("sys.path") => match it.slice.is_slice_expr() {
                true => self.splice(value),
                false => self.add(Some(0), &value),
            },
            _ => {}
        }
    }

    /// Entries that come before the old path, or without it, go in front.
    fn splice(&mut self, entries: Value) {
        let Value::List(entries) = entries else {
            return if !entries.is("sys.path") {
                self.change(Change::Unknown)
            };
        };
        let old = entries.iter().position(|entry| entry.is("sys.path")).unwrap_or(entries.len());
        for (index, entry) in entries.iter().enumerate().filter(|(index, _)| *index != old) {
            self.add((index < old).then_some(index), entry);
        }
    }

    fn effect(&mut self, expression: &'a Expr) {
        let call = match expression {
            Expr::Call(call) => call,
            Expr::ListComp(it) => return self.effect_for_each(it),
            Expr::If(it) => return self.possible_effects([&*it.body, &*it.orelse]),
            Expr::BoolOp(it) => return self.possible_effects(&it.values),
            _ => return,
        };
        let receiver = call.func.as_attribute_expr().map(|method| &*method.value);
        if let Some(list) = receiver.filter(|it| matches!(self.scope.value(it), Value::List(_))) {
            return self.store(list, Value::Unknown);
        }
        receiver.into_iter().for_each(|receiver| self.effect(receiver));
        let Value::Named(function) = self.scope.value(&call.func) else { return };
        if let ("sys.path.append" | "sys.path.insert", Some(entry)) = (function.as_str(), call.arguments.args.last())
            && let Value::Text(folder) = self.scope.value(entry)
            && self.scope.is_path_object(entry)
        {
            let [before, after] = [(call.start(), entry.start()), (entry.end(), call.end())]
                .map(|(start, end)| self.source.code(TextRange::new(start, end)));
            let mended = format!("{before}str({}){after}", self.source.code(entry));
            self.note_entry((function == "sys.path.insert").then_some(0), None);
            return self.change(Change::InVain(self.scope.absolute(&folder), Some(mended)));
        }
        let runs_unseen_code =
            ["importlib.import_module", "__import__", "exec"].contains(&function.as_str()) && self.calls == 0;
        if runs_unseen_code || function.split('.').next().is_some_and(|class| self.classes.contains(&class)) {
            return self.change(Change::Unknown);
        }
        let given = |name, position| call.arguments.find_argument_value(name, position).map(|it| self.scope.value(it));
        let [first, second] = [0, 1].map(|position| given("", position).unwrap_or(Value::Unknown));
        let asks_for_path = given("pythonpath", usize::MAX).map(|value| value != Value::Int(0));
        match (function.replace("pyrootutils", "rootutils").as_str(), first) {
            ("sys.path.append" | "site.addsitedir", entry) => self.add(None, &entry),
            ("sys.path.insert", Value::Int(index @ 0..=1)) => self.add(Some(index as usize), &second),
            ("sys.path.insert", _) => self.add(None, &second),
            ("sys.path.extend", Value::List(entries)) => entries.iter().for_each(|entry| self.add(None, entry)),
            ("sys.path.extend" | "sys.meta_path.append" | "sys.meta_path.insert", _) => self.change(Change::Unknown),
            ("sys.path.remove", Value::Text(entry)) => self.remove(self.scope.absolute(&entry), None),
            ("sys.path.pop", _) if call.arguments.is_empty() => self.pop(Value::Int(-1)),
            ("sys.path.pop", index) => self.pop(index),
            ("rootutils.set_root", root) if asks_for_path == Some(true) => self.add(Some(0), &root),
            ("rootutils.setup_root", _) if asks_for_path == Some(true) => {
                self.add(Some(0), &self.scope.value(expression))
            }
            ("rootutils.autosetup", _) if asks_for_path != Some(false) => {
                self.add(Some(0), &self.scope.value(expression))
            }
            ("os.chdir", Value::Text(folder)) => {
                self.scope.working_folder = self.scope.absolute(&folder);
                for entry in self.relative.clone() {
                    self.change(Change::Append(self.scope.absolute(&entry)));
                }
            }
            ("os.chdir", _) => self.scope.working_folder = PathBuf::new(),
            (name, _) => {
                if let Some((function, is_called)) = self.functions.iter_mut().rfind(|(it, _)| it.name.as_str() == name)
                {
                    *is_called = true;
                    let function = *function;
                    self.enter(function, Some(&call.arguments));
                }
            }
        }
    }

    fn possible_effects(&mut self, parts: impl IntoIterator<Item = &'a Expr>) {
        self.conditions += 1;
        parts.into_iter().for_each(|part| self.effect(part));
        self.conditions -= 1;
    }

    /// `[sys.path.append(folder) for folder in ...]`
    fn effect_for_each(&mut self, list: &'a ast::ExprListComp) {
        let Some(clause) = list.generators.last() else { return };
        let items = if let Value::List(items) = self.scope.value(&clause.iter) { items } else { vec![Value::Unknown] };
        for item in items {
            self.store(&clause.target, item);
            self.possible_effects([&*list.elt]);
        }
    }

    /// Without `arguments`, nothing is known of the call.
    fn enter(&mut self, function: &'a ast::StmtFunctionDef, arguments: Option<&ast::Arguments>) {
        if self.calls >= DEEPEST_CALL {
            return;
        }
        let outer = self.scope.clone();
        for (position, parameter) in function.parameters.iter().enumerate() {
            let name = parameter.name().as_str();
            let given = arguments.and_then(|it| it.find_argument_value(name, position).or(parameter.default()));
            let value = given.filter(|_| !parameter.is_variadic()).map_or(Value::Unknown, |it| outer.value(it));
            self.scope.path_objects.remove(name);
            self.scope.names.insert(name, value);
        }
        self.calls += 1;
        self.body(&function.body);
        self.calls -= 1;
        let inner = std::mem::replace(&mut self.scope.names, outer.names);
        self.scope.path_objects = outer.path_objects;
        for name in function.body.iter().filter_map(Stmt::as_global_stmt).flat_map(|it| &it.names) {
            self.scope.path_objects.remove(name.as_str());
            self.scope.names.insert(name, inner.get(name.as_str()).cloned().unwrap_or(Value::Unknown));
        }
    }

    /// `index` is none for the end.
    fn add(&mut self, index: Option<usize>, entry: &Value) {
        let folder = entry.as_str().map(|entry| self.scope.absolute(entry));
        self.note_entry(index, folder.clone().filter(|folder| folder.is_absolute()));
        // A file is an archive, and a relative path is what an unknown working folder leaves.
        let Some(folder) = folder.filter(|folder| folder.is_absolute() && !folder.is_file()) else {
            return self.change(Change::Unknown);
        };
        // Only Windows takes `file.py/..` for the file's folder.
        if !cfg!(windows) && entry.as_str().is_some_and(|entry| entry.contains(".py/..")) {
            return self.change(Change::InVain(folder, None));
        }
        if !folder.exists() {
            // A path from another machine may name a folder that the project has here.
            let parts: Vec<_> = folder.iter().skip(1).collect();
            let mut tails = (0..parts.len()).map(|at| self.scope.working_folder.join(PathBuf::from_iter(&parts[at..])));
            tails.find(|tail| tail.is_dir()).into_iter().for_each(|meant| self.change(Change::InVain(meant, None)));
        }
        self.relative.extend(entry.as_str().filter(|entry| Path::new(entry).is_relative()).map(str::to_owned));
        self.change(index.map_or(Change::Append(folder.clone()), |index| Change::Insert(index, folder)));
    }

    fn note_entry(&mut self, index: Option<usize>, folder: Option<PathBuf>) {
        match index {
            Some(0) => self.covered.push(std::mem::replace(&mut self.scope.first_entry, folder)),
            Some(_) => {}
            None => self.appended.push(folder),
        }
    }

    fn pop(&mut self, index: Value) {
        let (folder, end) = match index {
            Value::Int(0) => (self.scope.first_entry.clone(), End::First),
            Value::Int(-1) => (self.appended.last().cloned().flatten(), End::Last),
            _ => return,
        };
        match end {
            _ if self.conditions > 0 => {}
            End::First => self.scope.first_entry = self.covered.pop().flatten(),
            End::Last => drop(self.appended.pop()),
        }
        folder.into_iter().for_each(|folder| self.remove(folder, Some(end)));
    }

    /// A function may import from the folder first, and that is not followed.
    fn remove(&mut self, folder: PathBuf, end: Option<End>) {
        self.change(Change::Remove { folder, end, is_sure: self.conditions == 0 && self.calls == 0 });
    }

    fn change(&mut self, change: Change) {
        self.edits.push(Edit { at: self.at, change });
    }
}

/// Whether `test` is one of the usual ways to ask for Windows, and this is not Windows.
fn is_for_another_system(test: &str) -> bool {
    let test = test.replace('"', "'").replace(' ', "");
    let asks =
        ["sys.platform=='win32'", "os.name=='nt'", "platform.system()=='Windows'", "sys.platform.startswith('win')"];
    !cfg!(windows) && asks.contains(&test.as_str())
}
