//! Puts a complaint in the terms of `check`: whose code asks, whose module it is, and which release has it.

use std::path::{Path, PathBuf};

use super::complaint::{Complaint, leading, trailing};
use crate::model::Seen;
use crate::model::kinds::imports::MissingModule;
use crate::model::kinds::log::Frame;
use crate::model::words::{NameForm, Owner};
use crate::python::finder::{Form, Found};
use crate::python::source::Source;
use crate::read::imports::{Asker, Environment, Holder, entry_of};
use crate::read::log::owner_of;
use crate::read::manifests::project::code::Code;
use crate::system::small_text;

pub struct Inquiry<'a> {
    pub environment: &'a Environment<'a>,
    /// Innermost first.
    pub stack: &'a [Frame],
}

/// The distribution that a frame's file belongs to. A name is never guessed.
pub fn distribution_of(frame: &Frame, environment: &Environment) -> Option<String> {
    let module = frame.package.as_deref().filter(|_| frame.owner == Owner::Package)?;
    let (name, file) = (environment.provider_of(module), Path::new(&frame.file));
    let installed = environment.installed.get(&name).or_else(|| {
        // Listing every distribution's files takes time, so the table is asked first.
        environment.path.iter().any(|entry| file.starts_with(entry)).then(|| environment.owner(file))?
    });
    installed.map(|it| it.name.clone()).or(environment.is_listed_module(module).then_some(name))
}

impl<'a> Inquiry<'a> {
    pub fn settle(&self, complaint: Complaint) -> Seen {
        let environment = self.environment;
        match complaint {
            Complaint::Module { name, .. } => {
                let (parent, last) = name.rsplit_once('.').unwrap_or(("", name));
                let has_parent = !parent.is_empty() && self.find(parent).is_none_or(|it| it.form != Form::Namespace);
                if environment.is_part_of_another(name, has_parent) {
                    return self.name(parent, last, NameForm::Module, None);
                }
                self.module(environment.telling_name(name, &self.imported().unwrap_or_default()))
            }
            Complaint::Name { module, name, form, file } => match environment.module_of_its_own(module, name, form) {
                Some(module) => self.module(&module),
                None => self.name(module, name, form, file),
            },
            Complaint::Attribute { class, name, of_object } => {
                environment.missing_attribute(&self.asker(name), class, name, of_object).into()
            }
            Complaint::Keyword { function, keyword } => {
                let asker = self.asker(keyword);
                let mut seen = environment.bad_keyword(&asker, function, &self.callees(function, keyword), keyword);
                if let Some((caller, function)) = asker.distribution.zip(function).filter(|_| seen.provider.is_none())
                    && let Some(name) = function.split('.').next()
                    && let Some(provider) = source_of(name, &self.stack[0], environment)
                {
                    seen.earlier = environment.earlier(caller, &provider);
                    seen.provider = seen.earlier.is_some().then(|| environment.package_named(&provider));
                }
                seen.into()
            }
        }
    }

    fn module(&self, name: &str) -> Seen {
        let seen = self.environment.missing_module(&self.asker(name), name);
        // Where the files cannot show it, as behind an editable install's hook, being installed must do.
        let is_there = self.environment.path.is_empty() || seen.source.is_some() || self.find(name).is_some();
        MissingModule { found: seen.provider.is_some() && is_there, source: None, ..seen }.into()
    }

    fn name(&self, module: &str, name: &str, form: NameForm, file: Option<&str>) -> Seen {
        self.environment.missing_name(&self.asker(module), &self.holder(module, file), module, name, form, &[]).into()
    }

    fn asker(&self, wanted: &str) -> Asker<'a> {
        let is_installed = |frame: &&Frame| frame.owner == Owner::Package;
        // A `__getattr__` only passes on the question of the frame before it.
        let frame = self.stack.iter().find(|frame| frame.function != "__getattr__").filter(is_installed);
        let name = frame.and_then(|frame| frame.distribution.as_deref());
        let outermost = self.stack.iter().rev().filter(is_installed).find_map(|frame| frame.package.as_deref());
        Asker {
            import: outermost.unwrap_or(wanted).to_owned(),
            module: frame.and_then(|frame| frame.package.clone()),
            distribution: name.and_then(|name| self.environment.installed.get(name)),
            package: name.map(|name| self.environment.package_named(name)),
        }
    }

    fn holder(&self, module: &str, file: Option<&str>) -> Holder {
        let environment = self.environment;
        if let Some(found) = self.find(module).filter(|found| found.form != Form::Namespace) {
            return environment.holder(&found.file, environment.zone(entry_of(module, &found)));
        }
        let mut names = std::iter::successors(Some(module), |name| Some(name.rsplit_once('.')?.0));
        let (owner, provider) = match names.find_map(|name| environment.knowledge.index.kind(name)) {
            Some("pypi") => (Some(Owner::Package), Some(environment.package_named(&environment.provider_of(module)))),
            Some("source") => (Some(Owner::Package), None),
            _ => (file.map(owner_of).map(|it| if it == Owner::ModelCode { Owner::User } else { it }), None),
        };
        Holder { owner, provider }
    }

    /// As the script would find it. Nothing is found unless the environment is on this machine.
    fn find(&self, module: &str) -> Option<Found> {
        let path = Some(&self.environment.path).filter(|path| !path.is_empty())?;
        let script = self.stack.last().filter(|frame| frame.owner == Owner::User && is_local(&frame.file));
        let folder = script.and_then(|frame| Path::new(&frame.file).parent()).filter(|it| it.is_absolute());
        let path: Vec<PathBuf> = folder.map(Path::to_owned).into_iter().chain(path.iter().cloned()).collect();
        self.environment.resolver.find(module, &path)
    }

    /// The dotted name that the failing statement imports.
    fn imported(&self) -> Option<String> {
        let statement = self.stack.first()?.source.as_deref()?;
        let (module, rest) = leading(statement.strip_prefix("from ").or(statement.strip_prefix("import "))?)?;
        let name = rest.strip_prefix(" import ").and_then(leading);
        Some(name.map_or(module.to_owned(), |(name, _)| format!("{module}.{name}")))
    }

    /// What the function may be called in the API table. Before 3.10 a message leaves out the class.
    fn callees(&self, function: Option<&str>, keyword: &str) -> Vec<String> {
        let lines = self.stack.iter().filter_map(|frame| frame.source.as_deref());
        let called = lines
            .filter(|line| function.is_some() || line.contains(keyword))
            .flat_map(|line| line.match_indices('(').filter_map(|(at, _)| trailing(&line[..at])?.1.rsplit('.').next()));
        match function {
            Some(function) => {
                let class = called.into_iter().find(|name| name.starts_with(char::is_uppercase));
                [function.to_owned()].into_iter().chain(class.map(|class| format!("{class}.{function}"))).collect()
            }
            None => called.map(str::to_owned).collect(),
        }
    }
}

/// The distribution that `frame`'s file takes a class or function from.
fn source_of(name: &str, frame: &Frame, environment: &Environment) -> Option<String> {
    let code = Code::of(&Source::script(file_of(frame, environment)?));
    let is_it = |used: &&String| !used.contains(':') && used.rsplit_once('.').is_some_and(|(_, last)| last == name);
    let mut modules: Vec<_> = code.uses.iter().filter(is_it).filter_map(|used| used.split('.').next()).collect();
    modules.dedup();
    let [module] = modules[..] else { return None };
    Some(environment.installed.get(&environment.provider_of(module))?.name.clone())
}

pub fn file_of(frame: &Frame, environment: &Environment) -> Option<String> {
    let is_here = !environment.path.is_empty() && is_local(&frame.file);
    is_here.then(|| small_text::read(environment.caller.path(&frame.file)))?
}

/// Opening a share would reach out to the machine that the log names.
pub fn is_local(path: &str) -> bool {
    !path.chars().take(2).all(|character| matches!(character, '/' | '\\'))
}
