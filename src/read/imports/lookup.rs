//! Whether the installed files have a dotted name.

use super::environment::Environment;
use super::hooks::Hooks;
use super::modules::Modules;
use super::names::Presence;

pub struct Lookup<'a> {
    pub environment: &'a Environment<'a>,
    modules: Modules<'a>,
}

/// How far a dotted name can be followed.
#[derive(Clone, Copy, Debug)]
pub struct Reach {
    /// How many of its first parts are modules.
    pub modules: usize,
    /// Whether the part after those is there; true if there is none. None if the files do not tell.
    pub has_next: Option<bool>,
    /// Whether importing the top package may leave one of those modules unloaded.
    pub needs_import: bool,
}

pub fn with<T>(environment: &Environment, ask: impl FnOnce(&Lookup) -> T) -> T {
    let (hooks, early) = (Hooks::read(environment), Default::default());
    ask(&Lookup { environment, modules: Modules::new(environment, &hooks, &early) })
}

impl Lookup<'_> {
    pub fn reach(&self, dotted: &str) -> Reach {
        let mut parts = dotted.split('.');
        let mut reach = Reach { modules: 0, has_next: Some(false), needs_import: false };
        let Some(mut module) = parts.next().and_then(|top| self.modules.get(top)) else { return reach };
        for part in parts {
            reach.modules += 1;
            let presence = self.modules.presence(&module, part);
            let Some(inner) = self.modules.get(&format!("{}.{part}", module.name)) else {
                let has_next = (presence != Presence::Unsure).then_some(presence != Presence::Missing);
                return Reach { has_next, ..reach };
            };
            reach.needs_import |= presence != Presence::Bound;
            module = inner;
        }
        Reach { modules: reach.modules + 1, has_next: Some(true), ..reach }
    }
}
