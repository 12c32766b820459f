//! What a build needs, beside what the machine has.

use std::fmt::Display;

use crate::model::kinds::versions::BuildObstacle;
use crate::model::plan::{Need, Status};
use crate::model::words::BuildProblem;
use crate::model::{Evidence, Fact, Observation, Reading, Skipped};
use crate::python::version::{Version, release};
use crate::system::table::Tables;

pub struct Survey {
    pub project: String,
    pub needs: Vec<Need>,
    /// The evidence of each obstacle has its need's name as its source.
    pub reading: Reading,
    pub(super) tables: Tables,
}

impl Survey {
    pub(super) fn new(project: impl Into<String>, tables: &Tables) -> Self {
        Self { project: project.into(), needs: Vec::new(), reading: Reading::default(), tables: tables.clone() }
    }

    pub(super) fn need(&mut self, what: &str, needed: impl Display, found: impl Display) {
        let (what, needed, found) = (what.to_owned(), needed.to_string(), found.to_string());
        self.needs.push(Need { what, needed, found, status: Status::Ok });
    }

    /// Lists a need, and gives the fact's value. `if_absent` is the obstacle if there is none.
    pub(super) fn look_for<'a, T>(
        &mut self,
        what: &str,
        needed: impl Display,
        fact: &'a Fact<T>,
        show: impl Fn(&T) -> String,
        if_absent: BuildObstacle,
    ) -> Option<&'a T> {
        match fact {
            Fact::Known { value, .. } => self.need(what, needed, show(value)),
            Fact::Absent => {
                self.need(what, needed, "none");
                self.obstacle(if_absent);
            }
            Fact::Unknown(why) => self.unknown(what, needed, why),
            Fact::Unexamined => self.unknown(what, needed, "the report does not tell"),
        }
        fact.value()
    }

    pub(super) fn unknown(&mut self, what: &str, needed: impl Display, why: &str) {
        let need =
            Need { what: what.to_owned(), needed: needed.to_string(), found: "?".to_owned(), status: Status::Unknown };
        self.needs.push(need);
        self.reading.skipped.push(Skipped::new(what, why));
    }

    /// Notes what is wrong with the need that was listed last.
    pub(super) fn obstacle(&mut self, obstacle: BuildObstacle) {
        let Some(need) = self.needs.last_mut() else { return };
        need.status = Status::Warning;
        let evidence = Evidence::new(&need.what, format!("needed {}; found {}", need.needed, need.found));
        let seen = BuildObstacle { project: self.project.clone(), ..obstacle };
        self.reading.observations.push(Observation::new(seen).with_evidence(evidence));
    }
}

pub fn problem(name: BuildProblem) -> BuildObstacle {
    BuildObstacle { problem: name, ..BuildObstacle::default() }
}

pub fn mismatch(name: BuildProblem, found: impl Display, needed: impl Display, best: impl Display) -> BuildObstacle {
    let (found, needed, best) = (Some(found.to_string()), Some(needed.to_string()), Some(best.to_string()));
    BuildObstacle { found, needed, best, ..problem(name) }
}

/// Versions such as `3.7.2-4`, where the end takes in all that starts with it.
#[derive(Clone, Copy)]
pub struct Span<'a> {
    first: &'a str,
    pub last: &'a str,
}

impl<'a> Span<'a> {
    pub fn new(text: &'a str) -> Self {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        Self { first, last }
    }

    pub fn holds(self, version: &str) -> bool {
        let Some(((first, last), version)) = release(self.first).zip(release(self.last)).zip(release(version)) else {
            return false;
        };
        first <= version && Version::new(version.release().iter().take(last.release().len())) <= last
    }
}

impl Display for Span<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let open = if self.last.contains('.') { "" } else { ".x" };
        if self.first != self.last {
            write!(out, "{} to ", self.first)?;
        }
        write!(out, "{}{open}", self.last)
    }
}
