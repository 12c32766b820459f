//! How a file can write a dotted name, given what it imports.

use super::dotted::{first, top, within};
use crate::python::source::Source;
use crate::python::source::uses::{Form, Survey, Use, local_name};
use crate::read::imports::lookup::Lookup;

/// A name that an import leaves in the file.
pub struct Binding<'a> {
    pub local: &'a str,
    pub dotted: &'a str,
}

pub struct Spelling {
    pub code: String,
    /// A module that the file must import for it.
    pub import: Option<String>,
}

impl<'a> Binding<'a> {
    pub fn of(import: &'a Use) -> Option<Self> {
        match import.form {
            Form::Import(alias) if alias.asname.is_none() => {
                Some(Self { local: top(&alias.name), dotted: top(&alias.name) })
            }
            Form::Import(alias) | Form::From(_, alias) => {
                Some(Self { local: local_name(alias), dotted: &import.dotted })
            }
            Form::Read(_) | Form::Written => None,
        }
    }
}

/// `new` in place of `read`, which starts with `head`. None if a name that it needs is taken.
pub fn spell(
    new: &str,
    read: &Use,
    head: &Binding,
    source: &Source,
    survey: &Survey,
    lookup: &Lookup,
) -> Option<Spelling> {
    if let Some(builtin) = new.strip_prefix("builtins.") {
        return survey.names.get(top(builtin)).is_none().then(|| Spelling { code: builtin.to_owned(), import: None });
    }
    let is_in_force = |import: &&Use| {
        let before = &source.text[..import.statement.start().to_usize()];
        !import.is_guarded && import.range.end() < read.range.start() && (before.is_empty() || before.ends_with('\n'))
    };
    let imports: Vec<_> = survey.uses.iter().filter(is_in_force).collect();
    let others: Vec<_> = imports.iter().filter_map(|it| Binding::of(it)).collect();
    let unshadowed = others.iter().filter(|it| survey.names.get(it.local) == Some(Some(it.dotted)));
    let usable = unshadowed.chain([head]).filter(|it| within(new, it.dotted).is_some());
    let nearest = usable.max_by_key(|it| it.dotted.len());

    let reach = lookup.reach(new);
    let module = first(new, reach.modules);
    let is_loaded = !reach.needs_import
        || nearest.is_some_and(|it| within(it.dotted, module).is_some())
        || imports.iter().any(|it| Binding::of(it).is_some() && within(&it.dotted, module).is_some());
    let import = (nearest.is_none() || !is_loaded).then(|| module.to_owned());
    // A new import within a function would hide the file's own from the lines above it.
    let is_global = || others.iter().any(|it| it.local == head.local);
    let is_same = |bound| bound == Some(top(new)) && (head.local == top(new) || is_global());
    let is_free = survey.names.get(top(new)).is_none_or(is_same);
    let code = nearest.map_or(new.to_owned(), |it| format!("{}{}", it.local, &new[it.dotted.len()..]));
    (import.is_none() || is_free).then_some(Spelling { code, import })
}
