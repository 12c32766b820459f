//! What the check of code is told of the machine and of the rules' tables.

use std::collections::HashMap;
use std::rc::Rc;

use crate::model::Observation;
use crate::model::facts::Os;
use crate::python::source::Sources;

/// A row of the table of objects that pickle refuses.
#[derive(Clone)]
pub struct Unpicklable {
    pub type_name: String,
    pub what: String,
    pub kind: String,
    pub distribution: Option<String>,
    pub fixed_in: Option<String>,
    pub pickled_by: Vec<String>,
}

pub struct Settings {
    pub os: Os,
    pub sources: Sources,
    /// The default start method there.
    pub start_method: String,
    /// By the full name of the call that makes each.
    pub unpicklable: HashMap<String, Unpicklable>,
    /// Other spellings of the names that are modelled, by their beginnings, each with the usual one.
    pub aliases: Vec<(String, String)>,
}

impl Settings {
    pub(super) fn canonical(&self, path: String) -> Rc<str> {
        let renamed = self.aliases.iter().find_map(|(alias, name)| {
            let rest = path.strip_prefix(alias).filter(|rest| rest.is_empty() || rest.starts_with('.'))?;
            Some(format!("{name}{rest}"))
        });
        renamed.unwrap_or(path).into()
    }

    pub(super) fn start_method(&self, os: Os) -> &str {
        if os == self.os { &self.start_method } else { "spawn" }
    }
}

/// Whether a comment that names these rule ids silences an observation. An empty id stands for all.
pub type Silencer<'a> = &'a (dyn Fn(&Observation, &[String]) -> bool + Sync);
