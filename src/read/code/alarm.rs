//! Observations with what is needed to merge, drop and silence them once every script has run.

use std::path::PathBuf;

use ruff_text_size::{Ranged, TextSize};

use super::machine::Machine;
use super::project::File;
use super::value::{Body, Function, Site};
use crate::model::kinds::Seen;
use crate::model::words::Outlook;
use crate::model::{Evidence, Location, Observation};
use crate::python::source::silenced_ids;

/// A function, or the top level of a module.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Unit(PathBuf, Option<TextSize>);

impl Unit {
    pub fn module(file: &File) -> Self {
        Self(file.path.clone(), None)
    }

    pub fn of(function: &Function) -> Self {
        let start = match function.body {
            Body::Def(def) => def.start(),
            Body::Lambda(lambda) => lambda.start(),
        };
        Self(function.file.path.clone(), Some(start))
    }
}

/// Which alarms of one kind make one finding.
#[derive(Clone, Copy, PartialEq)]
pub enum Group {
    /// Those at one place.
    Site,
    /// Those in one file, which one change mends.
    Entry,
}

pub struct Alarm {
    pub observation: Observation,
    pub group: Group,
    /// The rule ids that comments on its lines name. An empty one stands for all.
    pub silenced: Vec<String>,
    /// Set if the start method decides what comes of it.
    pub outlook: Option<Outlook>,
    /// It rests on running this with nothing to go by, so that a real use of it elsewhere knows better.
    pub assumes: Option<Unit>,
}

impl Machine<'_> {
    /// The first site is the one to change.
    pub fn raise(&mut self, seen: impl Into<Seen>, sites: &[Site], group: Group) -> &mut Alarm {
        let mut observation = Observation::new(seen);
        for site in sites {
            let location = site.file.source.locate(&site.file.name, site.range.start());
            let evidence = evidence(&location);
            if !observation.evidence.contains(&evidence) {
                observation.evidence.push(evidence);
            }
            observation.location.get_or_insert(Location { function: site.function.map(str::to_owned), ..location });
        }
        let silenced = sites.iter().flat_map(|site| silenced_ids(site.file.source.lines(site.range))).collect();
        self.alarms.push_mut(Alarm { observation, group, silenced, outlook: None, assumes: None })
    }
}

pub fn evidence(location: &Location) -> Evidence {
    let file = location.file.clone().unwrap_or_default();
    let source = location.cell.map_or(file.clone(), |cell| format!("{file} cell {cell}"));
    Evidence { line: location.line, ..Evidence::new(source, location.code.clone().unwrap_or_default()) }
}
