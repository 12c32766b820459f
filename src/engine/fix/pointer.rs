//! Points the other commands' users to `fix`, where versions are in question.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::engine::{Context, host};
use crate::model::{Action, Finding, Fix, FixKind, Observation, Report, Severity};
use crate::python::requirement::Parts;
use crate::repair::probe::{Failure, advice_in};
use crate::resolve::command::quote;

const START: &str = "mldoctor fix";
const TEXT: &str = "To find versions that work, and prove them in a copy of the environment:";

pub fn for_command(report: &mut Report, observations: &[Observation], command: &[OsString], context: &Context) {
    let failure = Failure::new(report.clone(), observations);
    let is_installing = command.iter().any(|word| ["install", "sync", "add"].iter().any(|verb| word == verb));
    let is_only_missing = failure.provider.is_none() && failure.missing_module().is_some();
    if failure.is_a_clash() && !is_installing && !is_only_missing && !failure.exception.stack.is_empty() {
        let words = ["--".into()].into_iter().chain(command.iter().map(|word| word.to_string_lossy().into_owned()));
        add(report, 0, words.collect(), context);
    }
}

pub fn for_paths(report: &mut Report, paths: &[PathBuf], context: &Context) {
    let moves = |action: &Action| match action {
        Action::Install(install) => {
            install.requirements.iter().any(|it| report.facts.package(Parts::of(it).name).is_some())
        }
        _ => false,
    };
    let is_of_imports =
        |it: &Finding| it.rule.as_ref().is_some_and(|id| id.starts_with("import.") || id.starts_with("api."));
    let is_clash =
        |it: &Finding| it.severity == Severity::Error && is_of_imports(it) && advice_in(it).flatten().any(moves);
    if let Some(at) = report.findings.iter().position(is_clash) {
        add(report, at, paths.iter().map(|path| path.display().to_string()).collect(), context);
    }
}

pub fn is_one(fix: &Fix) -> bool {
    fix.text == TEXT
}

fn add(report: &mut Report, at: usize, arguments: Vec<String>, context: &Context) {
    let (facts, named) = (&report.facts, context.options.python.as_ref().map(|it| it.display().to_string()));
    let python = named.or(facts.python.prefix.value().filter(|_| facts.python.is_unchosen()).cloned());
    let words = python.into_iter().flat_map(|python| ["--python".to_owned(), python]).chain(arguments);
    let command = words.fold(START.to_owned(), |all, word| all + " " + &quote(&word, facts));
    if let Some(finding) = report.findings.get_mut(at).filter(|_| host::is_local(context)) {
        let actions = vec![Action::Run { command: command.clone() }];
        finding.fixes.push(Fix {
            kind: FixKind::Verify,
            text: TEXT.into(),
            command: Some(command),
            code: None,
            actions,
        });
    }
}
