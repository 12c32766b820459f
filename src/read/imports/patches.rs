//! The last, slow look for a reason why a failure might not happen: other code that patches it.
//!
//! It rereads everything that was imported, so it is taken only for failures about to be reported.

use std::sync::Arc;

use rayon::prelude::*;

use super::dynamic::{around, prepares};
use super::environment::{Environment, Zone};
use super::failure::{Failure, Problem};
use super::linker::{Trouble, file_name};
use super::modules::Module;
use super::walk::PROTOBUF_VARIABLE;

pub struct Patches<'a> {
    pub environment: &'a Environment<'a>,
    pub imported: &'a [Arc<Module>],
    /// The user's code that may have run by then.
    pub scripts: Vec<&'a str>,
}

impl Patches<'_> {
    pub fn clear(&self, failure: &Failure) -> bool {
        !self.undermine(failure) && !failure.premises.iter().any(|premise| self.undermine(premise))
    }

    fn undermine(&self, failure: &Failure) -> bool {
        match &failure.problem {
            Problem::Module(name) | Problem::OffPath(name) => self.any_source(|_| true, |text| registers(text, name)),
            Problem::Name { module, name, .. } => {
                let is_filled = |text: &str| module.contains('.') && text.contains(&format!("setattr({module},"));
                self.any_source(|_| true, |text| assigns(text, name) || is_filled(text))
            }
            Problem::OldProtobufCode => {
                let sets = |text: &str| around(text, PROTOBUF_VARIABLE).any(|(_, after)| after.contains("python"));
                self.any_source(|module| module.top() != "google", sets)
            }
            Problem::Native { fault, .. } => {
                let package = failure.within.top();
                let libraries = self.environment.knowledge.libraries.iter();
                let replayed = libraries.filter(|it| it.module.split('.').next() == Some(package));
                let is_replayed = replayed.clone().next().is_some();
                // A release from before its listed libraries may have its symbols bound only when they are called.
                let mut stems = replayed.filter_map(|it| file_name(it.file.as_ref()).split(['.', '*']).next());
                let stem = stems.next();
                let binds_lazily = |text: &str| text.contains("RTLD_LAZY") && stem.is_some_and(|it| !text.contains(it));
                let is_near = |module: &Module| module.zone == Zone::Project || !is_replayed && module.top() == package;
                match &fault.trouble {
                    Trouble::Missing { library } => self.any_source(is_near, |text| opens(text, library)),

                    Trouble::Undefined { symbol: Some(_), .. }
                        if self.any_source(|it| it.name == package, binds_lazily) =>
                    {
                        true
                    }
                    Trouble::Undefined { symbol: Some(_), winner: None, .. } => {
                        self.any_source(is_near, |text| text.contains("RTLD_GLOBAL") || text.contains("RTLD_LAZY"))
                    }
                    _ => false,
                }
            }
            Problem::Lost(_) | Problem::Numpy(_) | Problem::Gate { .. } | Problem::Shadow(_) => false,
        }
    }

    fn any_source(&self, is_wanted: impl Fn(&Module) -> bool + Sync, holds: impl Fn(&str) -> bool + Sync) -> bool {
        let modules = self.imported.par_iter().filter(|module| module.zone != Zone::Standard && is_wanted(module));
        self.scripts.iter().any(|text| holds(text)) || modules.filter_map(|it| it.text()).any(|text| holds(&text))
    }
}

/// `sys.modules["name"] = ...`, or a finder that knows the name.
fn registers(text: &str, module: &str) -> bool {
    let stores = |(before, after): (&str, &str)| {
        before.contains("modules")
            && (after.get(1..).is_some_and(|rest| rest.starts_with("] =")) || before.contains("setdefault("))
    };
    around(text, module).any(stores)
        || prepares(text, module) && (text.contains("meta_path") || text.contains("ModuleType("))
}

/// `module.name = ...` or `setattr(module, "name", ...)`
fn assigns(text: &str, name: &str) -> bool {
    around(text, name).any(|(before, after)| {
        let is_attribute = before.ends_with('.') && !before.ends_with("self.") && !before.ends_with("cls.");
        let is_stored = after.trim_start().starts_with('=') && !after.trim_start().starts_with("==");
        is_attribute && is_stored || before.contains("setattr(") && before.ends_with(['"', '\''])
    })
}

/// Whether the source opens libraries by hand, or adds folders to search, and may do so for this one.
fn opens(text: &str, library: &str) -> bool {
    let name = file_name(library.as_ref()).to_ascii_lowercase();
    let stem = name.trim_start_matches("lib").split(['.', '-', '_', '6']).next().unwrap_or_default();
    let by_hand =
        ["CDLL(", "LoadLibrary(", "WinDLL(", "load_nvidia_dynamic_lib"].iter().any(|call| text.contains(call));
    by_hand && text.to_ascii_lowercase().contains(stem) && stem.len() > 2
}
