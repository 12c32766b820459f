//! The edits that one source needs.

use std::collections::{HashMap, HashSet};

use ruff_python_ast::{Expr, Keyword};
use ruff_text_size::{Ranged, TextRange};

use super::dotted::{first, length, split, top, within};
use super::listed::suits;
use super::renames::{Gone, Renames};
use super::spelling::{Binding, spell};
use super::{Edit, Site, from_import};
use crate::python::source::Source;
use crate::python::source::uses::{Form, Survey, Use};

#[derive(Debug, Default)]
pub struct Rewrite {
    pub sites: Vec<Site>,
    /// In order, and none overlaps another.
    pub edits: Vec<Edit>,
}

pub fn rewrite(source: &Source, survey: &Survey, renames: &Renames) -> Rewrite {
    let mut rewriter = Rewriter { source, survey, renames, stuck: HashSet::new(), done: Rewrite::default() };
    rewriter.stuck = survey.uses.iter().filter_map(|read| rewriter.stuck_import(read)).collect();
    let mut moved = HashMap::new();
    for it in survey.uses.iter().filter(|it| !it.is_guarded) {
        match it.form {
            Form::Import(_) | Form::From(..) => moved.extend(rewriter.import(it).map(|new| (it.range, new))),
            Form::Read(expression) => rewriter.read(it, expression),
            Form::Written => {}
        }
        if let Form::From(statement, alias) = it.form
            && statement.names.last() == Some(alias)
        {
            let new_name = |alias: &ruff_python_ast::Alias| moved.get(&alias.name.range).map(String::as_str);
            rewriter.done.edits.extend(from_import::edits(source, statement, new_name));
        }
    }
    survey.methods.iter().filter(|it| !it.is_guarded).for_each(|it| rewriter.method(it));
    let mut done = rewriter.done;
    done.sites.sort_by_key(|site| site.range.start());
    done.edits.sort_by_key(|edit| (edit.range.start(), edit.range.end(), edit.new.clone()));
    done.edits.dedup();
    done
}

struct Rewriter<'a> {
    source: &'a Source,
    survey: &'a Survey<'a>,
    renames: &'a Renames<'a>,
    /// Imported names that stay as they are, because the new one would not serve all of their uses.
    stuck: HashSet<&'a str>,
    done: Rewrite,
}

impl<'a> Rewriter<'a> {
    fn stuck_import(&self, read: &'a Use) -> Option<&'a str> {
        let Form::Read(expression) = read.form else { return None };
        let head = head(read, expression)?.dotted;
        let wanted = self.renames.gone(head)?.new? + &read.dotted[head.len()..];
        (self.renames.gone(&read.dotted).and_then(|gone| for_call(&gone, read)) != Some(wanted)).then_some(head)
    }

    fn note(&mut self, range: TextRange, gone: Gone, new: Option<String>) {
        self.done.sites.push(Site { range, dist: gone.dist.to_owned(), old: gone.old, new });
    }

    fn edit(&mut self, range: TextRange, new: &str) {
        self.done.edits.push(Edit { range, new: new.to_owned() });
    }

    /// Gives the new name. A `from` statement is rewritten once all of its names are known.
    fn import(&mut self, import: &Use) -> Option<String> {
        let gone = self.renames.gone(&import.dotted)?;
        let mut new = gone.new.clone().filter(|_| !self.stuck.contains(import.dotted.as_str()));
        match import.form {
            // Another module would bring other names.
            Form::From(_, alias) if alias.name.as_str() == "*" => new = None,
            Form::Import(alias) => {
                new = new.filter(|new| self.renames.lookup.reach(new).modules + 1 != length(new));
                // `import a.b` also binds `a`, which must stay bound.
                let old_top = top(&import.dotted);
                match &new {
                    Some(new) if alias.asname.is_some() || top(new) == old_top => self.edit(import.range, new),
                    Some(_) => self.edit(import.range, old_top),
                    None => {}
                }
            }
            _ => {}
        }
        self.note(import.statement, gone, new.clone());
        new
    }

    fn read(&mut self, read: &Use, expression: &Expr) {
        let Some(head) = head(read, expression) else { return };
        let Some(gone) = self.renames.gone(&read.dotted) else { return self.keywords(read, &read.dotted) };
        let mut new = for_call(&gone, read).filter(|_| !self.stuck.contains(head.dotted));
        match self.renames.gone(head.dotted) {
            // Its import says all that there is to say.
            Some(import) if import.new.is_some() || new.is_none() => {}
            _ => {
                new = new.filter(|new| self.respell(read, &head, new));
                self.note(read.range, gone, new.clone());
            }
        }
        new.iter().for_each(|new| self.keywords(read, new));
    }

    fn respell(&mut self, read: &Use, head: &Binding, new: &str) -> bool {
        let Self { source, survey, renames, .. } = *self;
        let is_plain = !source.code(read.range).contains(['\n', '(']);
        let Some(spelling) = spell(new, read, head, source, survey, renames.lookup).filter(|_| is_plain) else {
            return false;
        };
        self.edit(read.range, &spelling.code);
        let Some(module) = spelling.import else { return true };
        // Whichever import brought the old name is in scope, and has run.
        for import in survey.uses.iter().filter(|it| Binding::of(it).is_some_and(|it| it.local == head.local)) {
            let becomes = renames.gone(&import.dotted).and_then(|gone| gone.new);
            if !becomes.is_some_and(|it| top(&it) == head.local && within(&it, &module).is_some()) {
                self.done.edits.push(from_import::before(source, import.statement, &format!("import {module}")));
            }
        }
        true
    }

    fn method(&mut self, method: &Use) {
        if self.renames.listed.name(&method.dotted).is_some() {
            let Some(gone) = self.renames.gone(&method.dotted) else { return };
            let new = for_call(&gone, method);
            self.note(method.range, gone, new.clone());
            let Some(new) = new else { return };
            self.edit(method.range, split(&new).1);
        }
        if !self.renames.supplied.contains(&method.dotted) {
            self.keywords(method, &method.dotted);
        }
    }

    fn keywords(&mut self, called: &Use, callee: &str) {
        let Some(call) = called.call else { return };
        for Keyword { arg, value, range, .. } in &call.arguments.keywords {
            let Some(name) = arg else { continue };
            let mut rows = self.renames.listed.keywords(callee, name);
            rows.retain(|it| self.renames.heeds(it.row.text("dist")));
            let Some(dist) = rows.first().map(|it| it.row.text("dist").to_owned()) else { continue };
            let row = rows.iter().find(|it| ["", self.source.code(value)].contains(&it.value)).map(|it| it.row);
            let new = row.filter(|row| suits(row.text("unless"), call)).and_then(|row| row.text("new").split_once('='));
            let new = new.filter(|(new, _)| called.keywords().all(|given| given != *new));
            if let Some((new_name, new_value)) = new {
                self.edit(name.range, new_name);
                if !new_value.is_empty() {
                    self.edit(value.range(), new_value);
                }
            }
            let (range, new) = (call.range().cover(*range), new.map(|(new, _)| format!("{new}=")));
            self.done.sites.push(Site { range, dist, old: format!("{name}="), new });
        }
    }
}

/// The new name, unless it would take this call's arguments otherwise.
fn for_call(gone: &Gone, it: &Use) -> Option<String> {
    gone.new.clone().filter(|_| it.call.is_none_or(|call| suits(gone.unless, call)))
}

/// The imported name that a chain of attributes starts with.
fn head<'u>(read: &'u Use, expression: &'u Expr) -> Option<Binding<'u>> {
    let links = std::iter::successors(Some(expression), |it| Some(&*it.as_attribute_expr()?.value));
    let (attributes, name) = links.enumerate().last()?;
    let dotted = first(&read.dotted, length(&read.dotted) - attributes);
    Some(Binding { local: name.as_name_expr()?.id.as_str(), dotted })
}
