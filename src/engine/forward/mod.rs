//! Adds a diff to a finding about a name that the user's own code has outlived.

mod draft;
mod suspect;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use rayon::prelude::*;

use super::{Context, host};
use crate::diagnose::knowledge;
use crate::forward::listed::Listed;
use crate::forward::renames::Renames;
use crate::forward::rewrite::rewrite;
use crate::forward::{Site, dotted, project};
use crate::model::{Finding, Fix, FixKind, Report};
use crate::python::finder::Resolver;
use crate::python::source::{Source, uses};
use crate::read::imports::{Environment, lookup};
use crate::system::Caller;
use draft::{Draft, File};
use suspect::Suspect;

/// The first finding about a mechanical rename gets one diff for all of them, as two diffs of one file may clash.
pub fn offer(report: &mut Report, context: &Context) -> Result<()> {
    let (caller, facts) = (&context.caller, &report.facts);
    let findings = || report.findings.iter().enumerate().filter(|(_, finding)| suspect::is_about_a_name(finding));
    if !host::is_local(context) || facts.python.path.value().is_none() || findings().next().is_none() {
        return Ok(());
    }
    let tables = context.catalogue.tables();
    let listed = Listed::new(&tables, facts);
    let suspects: Vec<_> = findings().filter_map(|(at, it)| Suspect::of(at, it, &listed, &tables, caller)).collect();
    if suspects.is_empty() {
        return Ok(());
    }
    let knowledge = knowledge::of(&context.catalogue)?;
    let Some(environment) = Environment::new(facts, &knowledge, caller) else { return Ok(()) };
    let offer = lookup::with(&environment, |lookup| {
        let mut renames = Renames { listed: &listed, lookup, only: None, supplied: BTreeSet::new() };
        let causes: Vec<_> = suspects.iter().filter_map(|it| Some((it, it.cause(&renames)?))).collect();
        renames.only = Some(causes.iter().map(|(_, site)| site.dist.clone()).collect());
        let seeds = causes.iter().map(|(it, _)| it.file.clone()).collect();
        let draft = Draft::of(rewrite_all(project::files(&seeds, caller), &mut renames, caller), caller);
        let mut patched = causes.iter().filter(|(it, _)| draft.changes(&it.file));
        let (at, cause) = patched.find_map(|(it, _)| Some((it.at, it.cause(&renames)?)))?;
        Some((at, cause, draft.is_whole(), draft.into_fix(facts)))
    });
    if let Some((at, cause, is_whole, fix)) = offer {
        attach(&mut report.findings[at], &cause, fix, is_whole);
    }
    Ok(())
}

/// The files that use something removed. Those that cannot be read are left to `check` to report.
fn rewrite_all(paths: BTreeSet<PathBuf>, renames: &mut Renames, caller: &Caller) -> Vec<File> {
    let read = |path: PathBuf| Some((Source::read(&path, None).ok()?, path));
    let sources: Vec<_> = paths.into_par_iter().filter_map(read).collect();
    let (resolver, listed) = (Resolver::new(&[]), renames.listed);
    renames.supplied.par_extend(sources.par_iter().flat_map_iter(|(source, path)| {
        let survey = uses::survey(source);
        let names = project::supplied(path, project::root_of(path, caller), &survey, &resolver);
        names.into_iter().chain(project::own_methods(&survey, listed))
    }));
    let files = sources.into_par_iter().map(|(source, path)| {
        let rewrite = rewrite(&source, &uses::survey(&source), renames);
        File { path, source, rewrite }
    });
    files.filter(|file| !file.rewrite.sites.is_empty()).collect()
}

/// The diff joins the fix that asks for the same change in words. Otherwise it leads, unless it leaves work.
fn attach(finding: &mut Finding, cause: &Site, diff: Fix, is_whole: bool) {
    let new = cause.new.as_deref().unwrap_or_default().trim_start_matches("builtins.");
    let says_it = |fix: &&mut Fix| {
        let is_prose = fix.kind == FixKind::Fix && fix.command.is_none() && fix.code.is_none();
        is_prose
            && fix.text.split('`').skip(1).step_by(2).any(|it| dotted::within(new.trim_end_matches('='), it).is_some())
    };
    let place = if is_whole { 0 } else { finding.fixes.iter().take_while(|fix| fix.kind == FixKind::Fix).count() };
    match finding.fixes.iter_mut().find(says_it) {
        Some(fix) => *fix = Fix { text: format!("{} {}", fix.text, diff.text), ..diff },
        None => finding.fixes.insert(place, diff),
    }
}
