//! Follows a failed import on the installed files, as `check` does. That shows what no message tells, such as
//! which copy of a library the loader took.

use std::path::Path;

use super::inquiry::is_local;
use crate::model::kinds::log::{Exception, Frame};
use crate::model::words::Owner;
use crate::model::{Aftermath, Observation, Seen};
use crate::python::finder::Form;
use crate::python::source::Source;
use crate::read::imports::{self, Environment, Request, Script};
use crate::system::small_text;

/// What the failures that `check` foresees are raised as.
const CLASSES: &[&str] =
    &["ImportError", "ModuleNotFoundError", "OSError", "AttributeError", "TypeError", "ValueError", "RuntimeError"];

/// Whether the files may show more than the message did. Following an import takes time.
pub fn is_worthwhile(exception: &Exception, said: Option<&Seen>, environment: &Environment) -> bool {
    let copies = |name: &str| environment.installed.distributions.iter().filter(|it| it.name == name).count();
    // Code that changes the path may mean a module of its own, and not the package of that name.
    let edits_path = || {
        let own = exception.stack.iter().filter(|frame| frame.owner == Owner::User && is_local(&frame.file));
        own.filter_map(|frame| small_text::read(environment.caller.path(&frame.file)))
            .any(|text| text.contains("sys.path"))
    };
    match said {
        Some(Seen::MissingModule(it)) => it.requirements.is_empty() || it.provider.is_some() || edits_path(),
        Some(Seen::MissingName(it)) => {
            let found = environment.resolver.find(&it.module, &environment.path);
            let is_emptied = found.is_some_and(|found| found.form == Form::Namespace);
            // A package that misses one name often misses more, and one move should bring them all.
            let may_miss_more = it.change.is_some() && it.package.is_some();
            it.internal
                || may_miss_more
                || is_emptied
                || it.provider.as_ref().is_none_or(|provider| copies(&provider.name) != 1)
        }
        Some(_) => false,
        None => exception.r#type.as_deref().is_some_and(|class| CLASSES.contains(&class)),
    }
}

/// The script of a stack that failed at an import, or at a name of a module, if its packages are this environment's.
pub fn script<'s>(stack: &'s [Frame], said: Option<&Seen>, environment: &Environment) -> Option<&'s str> {
    let is_own = |frame: &&Frame| frame.owner == Owner::User;
    let script = stack.last().filter(is_own).filter(|frame| is_local(&frame.file))?;
    let statement = stack.iter().find(is_own)?.source.as_deref()?;
    // A module's own `__getattr__` words its refusals as it likes.
    let is_refusal = matches!(said, Some(Seen::MissingName(_)))
        || stack[0].function == "__getattr__" && stack[0].file.ends_with("__init__.py");
    let is_import = statement.starts_with("import ") || statement.starts_with("from ") || is_refusal;
    let is_here = |frame: &Frame| environment.path.iter().any(|entry| Path::new(&frame.file).starts_with(entry));
    let mut installed = stack.iter().filter(|frame| frame.owner == Owner::Package && frame.package.is_some());
    (is_import && stack.iter().filter(is_own).all(|frame| frame.function == "<module>") && installed.all(is_here))
        .then_some(&script.file)
}

/// The failures that `check` foresees in a script.
pub fn failures(script: &str, environment: &Environment) -> Vec<Observation> {
    let folder = &environment.caller.folder;
    let Some(source) = Source::read(&folder.join(script), None).ok().filter(|it| it.errors.is_empty()) else {
        return Vec::new();
    };
    let path = Path::new(script).strip_prefix(folder).unwrap_or(Path::new(script)).to_owned();
    let mut reading = imports::examine(&Request {
        facts: environment.facts,
        knowledge: environment.knowledge,
        caller: environment.caller,
        given: std::slice::from_ref(&path),
        scripts: &[Script { path: path.clone(), source: source.into(), project: None }],
    });
    // A script that `python -m` could start gets only a warning from `check`, but this one was run by its path.
    reading.observations.retain_mut(|it| match &mut it.seen {
        Seen::OffPathModule(off_path) => {
            off_path.fails = true;
            true
        }
        _ => it.aftermath == Aftermath::Current,
    });
    reading.observations
}

/// Whether a foreseen failure is the one that happened: at the same statement, and about the same thing.
pub fn is_same(foreseen: &Observation, message: &str, stack: &[Frame], folder: &Path) -> bool {
    // A module that is replaced or emptied imports well enough, and fails only where it is used.
    let hollow = match &foreseen.seen {
        Seen::ShadowedModule(it) => Some(&it.module),
        Seen::MissingFiles(it) => it.import.as_ref(),
        Seen::MissingModule(it) if message.contains("has no attribute") => Some(&it.module),
        _ => None,
    };
    if hollow.is_some_and(|module| message.contains(&format!("'{module}'"))) {
        return true;
    }
    let Some((place, line)) = foreseen.location.as_ref().and_then(|at| Some((at.file.as_ref()?, at.line?))) else {
        return false;
    };
    let code = foreseen.location.as_ref().and_then(|at| at.code.as_deref());
    let is_there = |frame: &Frame| {
        let goes_on = frame.source.as_deref().is_some_and(|source| source.ends_with(['(', ',', '\\']));
        let is_line = |first: u32| match line.checked_sub(first.into()) {
            Some(0) => frame.source.as_deref() == code,
            later => later.is_some() && goes_on,
        };
        folder.join(&frame.file) == folder.join(place) && frame.line.is_some_and(is_line)
    };
    let subject = match &foreseen.seen {
        Seen::MissingModule(it) => it.module.split('.').next().unwrap_or_default(),
        Seen::MissingName(it) => &it.name,
        Seen::OffPathModule(it) => &it.module,
        _ => "",
    };
    message.contains(subject) && stack.iter().any(is_there)
}
