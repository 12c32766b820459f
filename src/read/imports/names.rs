//! Whether a module has a name.

use rustc_hash::FxHashSet;

use super::dynamic::{around, prepares};
use super::environment::Zone;
use super::linker::markers;
use super::modules::{Module, Modules};
use super::scan::Scan;
use crate::python::finder::Form;

const OF_EVERY_MODULE: &[&str] = &[
    "__annotations__",
    "__builtins__",
    "__cached__",
    "__class__",
    "__dict__",
    "__doc__",
    "__file__",
    "__loader__",
    "__name__",
    "__package__",
    "__path__",
    "__spec__",
];
/// Names of the machinery with which packages import on demand what `if TYPE_CHECKING` lists.
const LAZY_MARKS: &[&str] = &["_LazyModule", "_SUBMOD_ATTRS", "_dynamic_imports"];
/// Beyond this many, a lazy package's `*` imports are searched only where the names look alike.
const MANY_STARS: usize = 40;
const LONGEST_SEARCH: usize = 500;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Presence {
    Missing,
    Unsure,
    Submodule,
    /// Asking for it imports this module.
    Lazy(String),
    Bound,
}

impl Modules<'_> {
    pub fn presence(&self, module: &Module, name: &str) -> Presence {
        match self.search(module, name, &mut FxHashSet::default()) {
            Presence::Unsure if module.zone == Zone::Site && self.is_known_gone(module, name) => Presence::Missing,
            presence => presence,
        }
    }

    /// History also records a submodule that went while a function of its name stayed, as `torch.tensor` did.
    fn is_known_gone(&self, module: &Module, name: &str) -> bool {
        let dotted = format!("{}.{name}", module.name);
        let is_starred = |star: &String| self.export(star, name, &mut FxHashSet::default()) == Presence::Bound;
        self.environment.absence(&dotted).is_some()
            && !module.text().is_some_and(|text| text.contains(&format!("{dotted}(")))
            && (self.is_lazy(module) || !self.scan(module).stars.iter().any(is_starred))
    }

    /// Whether the module stands for a table of names that it imports on demand.
    pub fn is_lazy(&self, module: &Module) -> bool {
        let scan = self.scan(module);
        let is_marked = || scan.has_stub || LAZY_MARKS.iter().any(|mark| scan.binds(mark));
        !scan.unfollowed.is_empty() && *module.is_lazy.get_or_init(is_marked)
    }

    fn search(&self, module: &Module, name: &str, seen: &mut FxHashSet<String>) -> Presence {
        if OF_EVERY_MODULE.contains(&name) {
            return Presence::Bound;
        }
        match module.form() {
            Some(Form::Source) if self.is_lazy(module) => self.search_lazy(module, name, seen),
            Some(Form::Source) => self.search_source(module, name, seen),
            _ if self.has_submodule(module, name) => Presence::Submodule,
            Some(Form::Namespace) => Presence::Missing,
            Some(Form::Extension) if !markers::may_define(module.file(), name) => Presence::Missing,
            _ => Presence::Unsure,
        }
    }

    fn search_source(&self, module: &Module, name: &str, seen: &mut FxHashSet<String>) -> Presence {
        let scan = self.scan(module);
        if scan.binds(name) {
            return Presence::Bound;
        }
        if self.has_submodule(module, name) {
            // `from .fft import *` may well replace the submodule with a function of its name.
            let own = format!("{}.{name}", module.name);
            let is_replaced = scan.stars.contains(&own) && self.export(&own, name, seen) == Presence::Bound;
            return if is_replaced { Presence::Bound } else { Presence::Submodule };
        }
        // A library's empty file is there to be filled from outside.
        let is_placeholder = module.zone == Zone::Site && module.folders().is_empty() && scan.defines_nothing();
        let is_open =
            is_placeholder || scan.incomplete || scan.binds("__getattr__") || module.dynamic_use().makes_names;
        if is_open {
            return Presence::Unsure;
        }
        let mut exports = scan.stars.iter().map(|star| self.export(star, name, seen));
        match exports.find(|presence| *presence != Presence::Missing) {
            Some(presence) => presence,
            None if module.text().is_some_and(|text| prepares(&text, name)) => Presence::Unsure,
            None => Presence::Missing,
        }
    }

    fn search_lazy(&self, module: &Module, name: &str, seen: &mut FxHashSet<String>) -> Presence {
        let scan = self.scan(module);
        let mut homes =
            scan.unfollowed.iter().filter(|(home, names)| *home != module.name && names.iter().any(|it| it == name));
        match (homes.next(), self.has_submodule(module, name)) {
            (Some((home, _)), _) => return Presence::Lazy(home.clone()),
            _ if scan.binds(name) => return Presence::Bound,
            (_, true) => return Presence::Submodule,
            _ => {}
        }
        let squeezed = name.to_ascii_lowercase().replace('_', "");
        let is_alike =
            |star: &&String| squeezed.contains(&star.rsplit('.').next().unwrap_or_default().replace('_', ""));
        let mut stars: Vec<_> =
            scan.stars.iter().filter(|star| scan.stars.len() <= MANY_STARS || is_alike(star)).collect();
        // Stand-ins for what needs an absent package come last.
        stars.sort_by_key(|star| (star.contains("dummy"), std::cmp::Reverse(star.len())));
        let mut is_open = stars.len() < scan.stars.len();
        for star in stars {
            match self.export(star, name, seen) {
                Presence::Bound => return Presence::Lazy(star.clone()),
                Presence::Missing => {}
                _ => is_open = true,
            }
        }
        let is_computed = |text: &str| around(text, "define_import_structure").next().is_some() || prepares(text, name);
        if is_open || !has_table(scan) || module.text().is_none_or(|text| is_computed(&text)) {
            Presence::Unsure
        } else {
            Presence::Missing
        }
    }

    /// What `from source import *` does for a name: bound, missing or unsure.
    fn export(&self, source: &str, name: &str, seen: &mut FxHashSet<String>) -> Presence {
        let Some(module) = self.get(source).filter(|_| seen.len() < LONGEST_SEARCH) else { return Presence::Unsure };
        if !seen.insert(source.to_owned()) {
            return Presence::Missing;
        }
        if let Some(exported) = &self.scan(&module).exported {
            return if exported.iter().any(|it| it == name) { Presence::Bound } else { Presence::Missing };
        }
        match self.search(&module, name, seen) {
            Presence::Lazy(_) => Presence::Bound,
            Presence::Submodule => Presence::Unsure,
            presence => presence,
        }
    }
}

fn has_table(scan: &Scan) -> bool {
    !scan.incomplete && (scan.binds("_import_structure") || scan.binds("_SUBMOD_ATTRS"))
}
