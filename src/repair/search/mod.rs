//! The search for the smallest change that gets past a failure.
//!
//! Each failure that is met has its own `moves`. One that lies further on takes over; one at the same place or before
//! it takes turns with the failure that led to it. No set of changes is run twice, so the search cannot circle.

mod bench;
mod moves;
mod shrink;
mod solve;
mod suspects;
mod wish;

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use anyhow::{Result, ensure};
use jiff::civil::Date;

use super::clock::{Halt, while_time_lasts};
use super::environment::Environment;
use super::holds::Holds;
use super::probe::{Blame, Failure, Outcome, Probe, Proof, Subject};
use super::releases::Releases;
use super::trial;
use super::uv::Uv;
use crate::model::repair::Change;
use bench::{Attempt, Bench};
use moves::{Move, Planner};
use shrink::Shrinker;
use solve::Solver;
use wish::Wish;

/// The same failure may give way when it is reached by another road, but seldom.
const MOST_ALIKE: usize = 2;

pub struct Search<'a> {
    pub original: &'a Environment,
    pub holds: &'a Holds,
    pub probe: &'a Probe<'a>,
    pub uv: &'a Uv<'a>,
    /// When the project last worked, if that is known.
    pub era: Option<Date>,
}

/// The furthest that the search came.
#[derive(Clone)]
pub struct Found {
    /// Empty if no change helped.
    pub changes: Vec<Change>,
    pub outcome: Outcome,
    /// The failures of imports that nothing mended, and that were left out from then on.
    pub set_aside: Vec<Rc<Failure>>,
    /// The titles of the failures that outlived all of their own advice.
    pub refuted: Vec<String>,
    pub ran_out_of_time: bool,
}

impl Found {
    pub fn unchanged(outcome: Outcome) -> Self {
        Self { changes: Vec::new(), outcome, set_aside: Vec::new(), refuted: Vec::new(), ran_out_of_time: false }
    }

    /// How many failures are left that other versions should have mended.
    pub fn clashes(&self) -> usize {
        self.failure().into_iter().chain(&self.set_aside).filter(|it| it.is_a_clash()).count()
    }

    pub fn failure(&self) -> Option<&Rc<Failure>> {
        self.outcome.failure()
    }
}

struct Lead {
    attempt: Attempt,
    failure: Rc<Failure>,
    /// The lead that it came of.
    parent: Option<usize>,
    /// The lead with the lowest is followed next. It rises with each trial.
    turn: usize,
    moves: VecDeque<Move>,
    has_guessed: bool,
    has_been_tried: bool,
    is_closed: bool,
}

impl Lead {
    fn is_spent(&self) -> bool {
        self.has_guessed && self.moves.is_empty()
    }
}

struct Hunt<'a, 'b> {
    bench: Bench<'b>,
    planner: &'a Planner<'a>,
    leads: Vec<Lead>,
    /// The lead that came furthest.
    furthest: usize,
}

impl Search<'_> {
    pub fn run(&self, failure: Rc<Failure>) -> Result<Found> {
        let Self { original, holds, probe, uv, era } = *self;
        if failure.blame() == Blame::No && matches!(probe.subject, Subject::Command(_)) {
            return Ok(Found::unchanged(Outcome::Failed(failure)));
        }
        let _ = std::fs::remove_dir_all(uv.scratch.path("outline"));
        let outline = trial::outline(original, uv, &uv.scratch.path("outline"))?;
        let (solver, releases) =
            (Solver::new(uv, &outline, &original.inventory, holds), Releases::new(uv, &outline.python));
        let planner = Planner { solver: &solver, releases: &releases, era };
        let start = Attempt::new(Wish::default(), Vec::new(), Outcome::Failed(failure.clone()), original, probe);
        let tried = BTreeMap::from([(Vec::new(), Some(start.clone()))]);
        let bench = Bench { solver: &solver, probe, uv, original, trial: None, tried };
        let mut hunt = Hunt { bench, planner: &planner, leads: Vec::new(), furthest: 0 };
        hunt.follow(start, failure, None, 0);

        let mut set_aside = Vec::new();
        let (end, ran_out_of_time) = match hunt.follow_through(&mut set_aside) {
            Err(error) if Halt::of(&error) == Some(Halt::OutOfTime) => (None, true),
            ended => (ended?, false),
        };
        let end = end.unwrap_or_else(|| hunt.leads[hunt.furthest].attempt.clone());
        let end = if end.changes.is_empty() || ran_out_of_time { end } else { hunt.refine(end)? };
        let is_spent = |lead: &&Lead| lead.is_spent() && lead.has_been_tried;
        let refuted = hunt.leads.iter().filter(is_spent).map(|lead| lead.failure.title().to_owned()).collect();
        Ok(Found { changes: end.changes, outcome: end.outcome, set_aside, refuted, ran_out_of_time })
    }
}

impl Hunt<'_, '_> {
    /// An import that nothing mends must not keep the others from being mended.
    fn follow_through(&mut self, set_aside: &mut Vec<Rc<Failure>>) -> Result<Option<Attempt>> {
        loop {
            if let Some(passed) = self.pursue()? {
                return Ok(Some(passed));
            }
            let Lead { attempt, failure, .. } = &self.leads[self.furthest];
            if self.bench.probe.set_aside(failure).is_none() {
                return Ok(None);
            }
            set_aside.push(failure.clone());
            self.bench.tried.retain(|_, known| known.is_none());
            let Some(next) = self.bench.attempt(&attempt.wish.clone(), None)? else { return Ok(None) };
            let Some(failure) = next.failure().cloned() else { return Ok(Some(next)) };
            self.furthest = self.follow(next, failure, Some(self.furthest), 0);
        }
    }

    /// Tries moves until one passes, none is left, or the furthest failure is not one of versions.
    fn pursue(&mut self) -> Result<Option<Attempt>> {
        while self.leads[self.furthest].failure.blame() > Blame::No {
            let is_open = |at: &usize| !self.leads[*at].is_closed && !self.leads[*at].is_spent();
            // Of those whose turn it is, the latest.
            let Some(at) =
                (self.furthest..self.leads.len()).rev().filter(is_open).min_by_key(|at| self.leads[*at].turn)
            else {
                break;
            };
            let head = self.leads[self.furthest].failure.clone();
            let lead = &mut self.leads[at];
            let _progress = self.bench.uv.caller.progress("looking for versions that go together");
            let Some(next) = lead.moves.pop_front() else {
                lead.moves = self.planner.guessed(&lead.failure, &lead.attempt.suspects, &lead.attempt.versions)?;
                lead.has_guessed = true;
                continue;
            };
            let Some(wish) = self.planner.make(&next, &lead.attempt.wish, &lead.attempt.versions)? else { continue };
            if self.bench.solver.solve(&wish)?.is_some_and(|changes| self.bench.tried.contains_key(&changes)) {
                continue;
            }
            let mut attempt = self.bench.attempt(&wish, Some(&head))?;
            if attempt.as_ref().is_some_and(|it| matches!(it.outcome, Outcome::Passed(Proof::Started))) {
                attempt = self.bench.attempt(&wish, None)?;
            }
            let Some(attempt) = attempt else { continue };
            let Some(failure) = attempt.failure().cloned() else { return Ok(Some(attempt)) };
            ensure!(
                !failure.is_of_leftovers() || failure.compare(&head).is_gt(),
                "the command cannot be run twice, as it trips over what the last run left ({}). Have it remove that first",
                failure.exception.message
            );
            self.weigh(attempt, failure, at);
        }
        Ok(None)
    }

    fn weigh(&mut self, attempt: Attempt, failure: Rc<Failure>, parent: usize) {
        let turn = self.leads[parent].turn;
        self.leads[parent].turn += 2;
        self.leads[parent].has_been_tried = true;
        // A failure that a change brought with it has been got past, and other ways past it would end the same.
        if parent != self.furthest && failure.compare(&self.leads[parent].failure).is_gt() {
            self.leads[parent].is_closed = true;
        }
        let alike = self.leads.iter().filter(|lead| !lead.is_closed && lead.failure.is_like(&failure));
        let is_met_again = alike.count() >= MOST_ALIKE || self.path(parent).any(|lead| lead.failure.is_like(&failure));
        if failure.compare(&self.leads[self.furthest].failure).is_gt() {
            self.furthest = self.follow(attempt, failure, Some(parent), 0);
        } else if !is_met_again && failure.blame() == Blame::Likely {
            self.follow(attempt, failure, Some(parent), turn + 1);
        }
    }

    fn follow(&mut self, attempt: Attempt, failure: Rc<Failure>, parent: Option<usize>, turn: usize) -> usize {
        let moves = self.planner.advised(&failure, &attempt.suspects);
        self.leads.push(Lead {
            attempt,
            failure,
            parent,
            turn,
            moves,
            has_guessed: false,
            has_been_tried: false,
            is_closed: false,
        });
        self.leads.len() - 1
    }

    /// A lead, and those that it came of.
    fn path(&self, last: usize) -> impl Iterator<Item = &Lead> + Clone {
        std::iter::successors(self.leads.get(last), |lead| self.leads.get(lead.parent?))
    }

    fn refine(&mut self, found: Attempt) -> Result<Attempt> {
        let passed = self.leads.iter().take(self.furthest + usize::from(found.failure().is_none()));
        let head = passed.clone().next_back().filter(|_| passed.clone().all(|lead| lead.failure.importing().is_some()));
        let suspects = self.leads.iter().map(|lead| &lead.attempt.suspects);
        let (prime, near, far) = (
            suspects.clone().flat_map(|it| &it.prime),
            suspects.clone().flat_map(|it| &it.near),
            suspects.flat_map(|it| &it.far),
        );
        let suspects = prime.chain(near).chain(far).cloned().collect();
        let head = head.map(|lead| &*lead.failure);
        let small = Shrinker { bench: &mut self.bench, planner: self.planner, head, suspects }.shrink(found)?;

        // A failure that comes and goes would make any guess look like a repair.
        let first = &self.leads[0].failure;
        let mut others = self.bench.tried.iter().filter(|(changes, _)| !changes.is_empty()).flat_map(|(_, it)| it);
        if small.wish.guessed.is_empty() || others.any(|it| it.failure().is_some()) {
            return Ok(small);
        }
        self.bench.tried.remove(&Vec::new());
        let unchanged = while_time_lasts(self.bench.attempt(&Wish::default(), Some(first)))?;
        Ok(unchanged.filter(|it| it.failure().is_none()).unwrap_or(small))
    }
}
