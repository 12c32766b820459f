//! Follows imports into the project's own modules. A module runs when it is first needed.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use ruff_python_ast::{StmtImport, StmtImportFrom};

use super::alarm::Unit;
use super::heap::{Id, Module, Shape};
use super::library;
use super::machine::{Context, Frame, Machine};
use super::project::File;
use super::value::{Site, Value};
use crate::python::path_edits::{self, Start};

/// Names that `from library import *` is known to bring.
const STARRED: &[(&str, &[&str])] = &[
    ("torch.utils.data", &["DataLoader", "Dataset", "IterableDataset", "Subset", "random_split"]),
    ("multiprocessing", &["Pool", "Process", "Manager", "cpu_count", "get_context", "set_start_method"]),
    ("concurrent.futures", &["ProcessPoolExecutor"]),
    ("torchvision.transforms", &["Compose", "Lambda"]),
];

impl<'a> Machine<'a> {
    pub fn import(&mut self, statement: &'a StmtImport) {
        let site = self.enter(statement);
        for alias in &statement.names {
            let module = self.find_module(&alias.name, site);
            let top = alias.name.split('.').next().unwrap_or_default();
            let value = if alias.asname.is_some() { module } else { self.find_module(top, site) };
            self.bind(alias.asname.as_deref().unwrap_or(top), value);
        }
    }

    pub fn import_from(&mut self, statement: &'a StmtImportFrom) {
        let site = self.enter(statement);
        let dotted = statement.module.as_deref().unwrap_or_default();
        let module = match statement.level {
            0 => self.find_module(dotted, site),
            level => {
                let package = site.file.path.ancestors().nth(level as usize).and_then(|it| self.module_at(it, ""));
                let found = dotted.split_terminator('.').try_fold(package, |id, part| Some(self.submodule(id?, part)));
                found.flatten().map_or(Value::Unknown, Value::Object)
            }
        };
        for alias in &statement.names {
            if alias.name == *"*" {
                let globals = self.globals();
                self.heap[globals].items.push(module.clone());
                continue;
            }
            let value = match &module {
                Value::Object(id) => {
                    self.submodule(*id, &alias.name);
                    Value::Member(module.clone().into(), alias.name.as_str().into())
                }
                _ => self.attribute(&module, &alias.name, site),
            };
            self.bind(alias.asname.as_ref().unwrap_or(&alias.name), value);
        }
    }

    /// Adds the folders that a file puts on `sys.path`, or means to.
    pub fn follow_path_edits(&mut self, file: &File) {
        if !file.may_edit_path {
            return;
        }
        let (script, folder) = (self.entry.path.clone(), self.entry.folder());
        let start =
            Start { script, folders: vec![folder.to_owned()], other_folder: None, home: self.project.caller.home() };
        let edits = path_edits::edits_in(&file.source, &file.path, &start, Some(folder));
        self.search_path.extend(edits.iter().filter_map(|edit| edit.change.meant_folder()).map(Path::to_owned));
    }

    fn find_module(&mut self, dotted: &str, site: Site<'a>) -> Value<'a> {
        let mut parts = dotted.split('.');
        let top = parts.next().unwrap_or_default();
        let mut found = None;
        if !library::is_modelled(top) {
            // A package's own name leads to it from anywhere inside.
            let packages = site.file.path.ancestors().skip(1).take_while(|folder| self.project.is_package(folder));
            let own = packages.last().filter(|folder| folder.ends_with(top)).map(Path::to_owned);
            let candidates: Vec<_> = own.into_iter().chain(self.search_path.iter().map(|it| it.join(top))).collect();
            let regular = candidates.iter().find(|base| self.module_file(base).is_some());
            found = regular.or_else(|| candidates.iter().find(|base| self.project.is_folder(base))).cloned();
        }
        let top = found.and_then(|base| self.module_at(&base, top));
        match parts.try_fold(top, |id, part| Some(self.submodule(id?, part))).flatten() {
            Some(id) => Value::Object(id),
            None => Value::Name(self.project.settings.canonical(dotted.to_owned())),
        }
    }

    fn module_file(&self, base: &Path) -> Option<PathBuf> {
        let exists = |path: &PathBuf| self.written.iter().any(|it| it.path == *path) || self.project.is_file(path);
        [base.join("__init__.py"), base.with_added_extension("py")].into_iter().find(exists)
    }

    /// The module that is `base.py`, or the package that is `base/`.
    fn module_at(&mut self, base: &Path, name: &str) -> Option<Id> {
        if let Some(id) = self.modules.get(base) {
            return Some(*id);
        }
        let file = self.module_file(base);
        let folder = Some(base.to_owned()).filter(|base| self.project.is_folder(base));
        let is_telling = file.as_ref().map(|file| self.project.is_telling(file)).or(folder.as_ref().map(|_| false))?;
        let imported_unguarded = self.context.outermost.filter(|_| !self.context.guarded);
        let id = self.heap.add(Shape::Module(Rc::new(Module { name: name.into(), file, folder, imported_unguarded })));
        self.heap[id].open = true;
        self.modules.insert(base.to_owned(), id);
        if is_telling {
            self.load(id);
        }
        Some(id)
    }

    fn submodule(&mut self, package: Id, name: &str) -> Option<Id> {
        let Shape::Module(module) = self.heap[package].shape.clone() else { return None };
        self.module_at(&module.folder.as_ref()?.join(name), &format!("{}.{name}", module.name))
    }

    /// Runs a module's code, unless it has run. Any other object is left alone.
    pub fn load(&mut self, id: Id) {
        let Shape::Module(module) = self.heap[id].shape.clone() else { return };
        if !std::mem::take(&mut self.heap[id].open) {
            return;
        }
        let Some(path) = &module.file else { return };
        let Some(file) = self.written.iter().find(|it| it.path == *path).or_else(|| self.project.module(path)) else {
            return;
        };
        if file.path != self.entry.path {
            self.reached.insert(Unit::module(file));
        }
        self.follow_path_edits(file);
        let outermost = module.imported_unguarded;
        let context = Context { guarded: outermost.is_none(), outermost, ..Context::default() };
        // It ran when it was imported, so no branch that is open now may undo it.
        let floor = self.heap.suspend();
        self.heap.set(id, "__name__", Value::Str(Some(module.name.clone())));
        self.heap.set(id, "__file__", Value::text(&path.to_string_lossy()));
        self.within(context, |it| it.in_frame(Frame::new(file, id), |it| _ = it.run(&file.source.body)));
        self.heap.resume(floor);
    }

    pub fn module_attribute(&mut self, id: Id, name: &str) -> Value<'a> {
        self.load(id);
        // `from . import part` in a package's own `__init__.py` names the submodule.
        let itself = Value::Member(Value::Object(id).into(), name.into());
        if let Some(value) = self.heap.get(id, name).filter(|it| **it != itself).cloned() {
            return self.settle(value);
        }
        let found = self.submodule(id, name).map(Value::Object).or_else(|| self.starred(id, name));
        found.unwrap_or_else(|| match &self.heap[id].shape {
            // A mere folder of that name does not hide an installed package.
            Shape::Module(module) if module.file.is_none() => Value::Name(format!("{}.{name}", module.name).into()),
            _ => Value::Unknown,
        })
    }

    /// Looks up a name that was imported from one of the project's modules.
    pub fn settle(&mut self, value: Value<'a>) -> Value<'a> {
        match &value {
            Value::Member(holder, name) => match self.heap.shape(holder) {
                Some((id, Shape::Module(_))) => self.step(|it| it.module_attribute(id, name)).unwrap_or_default(),
                _ => value,
            },
            _ => value,
        }
    }

    /// Looks a name up in the modules that `scope` took `*` from.
    pub fn starred(&mut self, scope: Id, name: &str) -> Option<Value<'a>> {
        let (mut pending, mut seen) = (self.heap[scope].items.clone(), vec![scope]);
        while let Some(module) = pending.pop() {
            match module {
                Value::Name(path) if STARRED.iter().any(|it| *it.0 == *path && it.1.contains(&name)) => {
                    return Some(Value::Name(format!("{path}.{name}").into()));
                }
                Value::Object(id) if !seen.contains(&id) => {
                    seen.push(id);
                    self.load(id);
                    if let Some(value) = self.heap.get(id, name).cloned() {
                        return Some(self.settle(value));
                    }
                    pending.extend(self.heap[id].items.clone());
                }
                _ => {}
            }
        }
        None
    }
}
