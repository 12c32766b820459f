//! Whether a finding is about a renamed thing on its own line. Each test is dearer than the one before.

use std::collections::HashSet;
use std::path::PathBuf;

use ruff_text_size::TextRange;

use crate::forward::listed::Listed;
use crate::forward::renames::Renames;
use crate::forward::rewrite::rewrite;
use crate::forward::{Site, dotted};
use crate::model::{Finding, Location};
use crate::python::source::uses::{self, Form, Use};
use crate::python::source::{Source, walk};
use crate::system::Caller;
use crate::system::table::Tables;

/// What a removed name or keyword raises.
const ERRORS: &[&str] = &["ImportError", "ModuleNotFoundError", "AttributeError", "TypeError", "ValueError"];

pub struct Suspect<'a> {
    /// Its place among the findings.
    pub at: usize,
    /// Canonical.
    pub file: PathBuf,
    source: Source,
    location: &'a Location,
    /// Those of its title and its evidence, less the quoted line itself.
    words: HashSet<&'a str>,
}

pub fn is_about_a_name(finding: &Finding) -> bool {
    let is_of_imports = finding.rule.as_ref().is_some_and(|id| id.starts_with("import.") || id.starts_with("api."));
    let raises = || finding.evidence.iter().any(|it| ERRORS.iter().any(|error| it.text.contains(error)));
    finding.location.as_ref().is_some_and(|at| at.file.is_some() && at.line.is_some()) && (is_of_imports || raises())
}

impl<'a> Suspect<'a> {
    pub fn of(at: usize, finding: &'a Finding, listed: &Listed, tables: &Tables, caller: &Caller) -> Option<Self> {
        let location = finding.location.as_ref()?;
        // Opening a share would reach out to the machine that the log names.
        let file = location.file.as_ref().filter(|file| !file.chars().take(2).all(|it| matches!(it, '/' | '\\')))?;
        let file = caller.path(file).canonicalize().ok().filter(|it| it.is_file() && walk::has_code_extension(it))?;
        let evidence = finding.evidence.iter().map(|it| it.text.as_str());
        let said = evidence.filter(|text| Some(text.trim()) != location.code.as_deref().map(str::trim));
        let words =
            said.chain([finding.title.as_str()]).flat_map(|it| it.split(|c: char| !c.is_alphanumeric() && c != '_'));
        let suspect = Self { at, source: Source::read(&file, None).ok()?, file, location, words: words.collect() };
        suspect.may_be_renamed(listed, tables).then_some(suspect)
    }

    /// The mechanical rename that the finding names.
    pub fn cause(&self, renames: &Renames) -> Option<Site> {
        let sites = rewrite(&self.source, &uses::survey(&self.source), renames).sites;
        sites.into_iter().find(|site| site.new.is_some() && self.names(&site.old) && self.is_at(site.range))
    }

    /// By the tables alone.
    fn may_be_renamed(&self, listed: &Listed, tables: &Tables) -> bool {
        let has_moved = |name: &str| tables.find("api", name).any(|row| row.get("replacement").is_some());
        let is_known = |it: &&Use| {
            listed.name(&it.dotted).is_some()
                || it.keywords().any(|keyword| self.words.contains(keyword))
                || dotted::prefixes(&it.dotted).any(|name| self.names(name) && has_moved(name))
        };
        let extent = |it: &Use| match (it.form, it.call) {
            (Form::Import(_) | Form::From(..), _) => it.statement,
            (_, call) => call.map_or(it.range, |call| it.range.cover(call.arguments.range)),
        };
        let survey = uses::survey(&self.source);
        survey.uses.iter().chain(&survey.methods).filter(is_known).any(|it| self.is_at(extent(it)))
    }

    /// A message may stop at the first part that is missing.
    fn names(&self, old: &str) -> bool {
        let mut parts = old.trim_end_matches('=').rsplit('.').take(dotted::length(old).max(2) - 1);
        parts.any(|part| self.words.contains(part))
    }

    /// The line must still read as the finding quotes it.
    fn is_at(&self, range: TextRange) -> bool {
        let (Location { cell, line, code, .. }, start) = (self.location, self.source.locate("", range.start()));
        let offset =
            line.zip(start.line).and_then(|(line, start)| line.checked_sub(start)).filter(|_| start.cell == *cell);
        let text = offset.and_then(|offset| self.source.lines(range).split('\n').nth(offset as usize));
        text.is_some_and(|text| {
            code.as_ref().is_none_or(|code| text.contains(code.lines().next().unwrap_or_default().trim()))
        })
    }
}
