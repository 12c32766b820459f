//! Tries a wish in the trial environment, and remembers how each set of changes fared.

use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::Result;

use super::moves::Versions;
use super::solve::Solver;
use super::suspects::Suspects;
use super::wish::Wish;
use crate::model::repair::Change;
use crate::repair::environment::Environment;
use crate::repair::probe::{Failure, Outcome, Probe, Proof};
use crate::repair::trial::Trial;
use crate::repair::uv::{Refusal, Uv};

const MOST_NAMED: usize = 3;

#[derive(Clone)]
pub struct Attempt {
    pub wish: Wish,
    pub changes: Vec<Change>,
    pub outcome: Outcome,
    /// Of the environment in which it ran.
    pub versions: Rc<Versions>,
    pub suspects: Rc<Suspects>,
}

pub struct Bench<'a> {
    pub solver: &'a Solver<'a>,
    pub probe: &'a Probe<'a>,
    pub uv: &'a Uv<'a>,
    pub original: &'a Environment,
    /// It is copied when the first candidate needs it.
    pub trial: Option<Trial<'a>>,
    /// None for changes that could not be made.
    pub tried: BTreeMap<Vec<Change>, Option<Attempt>>,
}

impl Bench<'_> {
    /// With `head`, a failure at import, it runs only the imports if it can. None if the wish cannot be met.
    pub fn attempt(&mut self, wish: &Wish, head: Option<&Failure>) -> Result<Option<Attempt>> {
        let Some(changes) = self.solver.solve(wish)? else { return Ok(None) };
        match self.tried.get(&changes) {
            Some(Some(Attempt { outcome: Outcome::Passed(Proof::Started), .. })) if head.is_none() => {}
            Some(known) => return Ok(known.clone().map(|known| Attempt { wish: wish.clone(), ..known })),
            None => {}
        }
        let (uv, probe, number) = (self.uv, self.probe, self.probe.trials.get() + 1);
        let trial = match &mut self.trial {
            Some(trial) => trial,
            none => {
                let _progress = uv.caller.progress("copying the environment");
                none.insert(Trial::copy(self.original, uv, &uv.scratch.path("trial"))?)
            }
        };
        let named = describe(&changes, wish);
        let progress = uv.caller.progress(&format!("trial {number}: installing {named}"));
        match trial.set(&changes)? {
            Ok(()) => {}
            Err(Refusal::Unbuilt(name)) if self.solver.build_no_more(name.clone()) => return self.attempt(wish, head),
            Err(_) => return Ok(self.tried.insert(changes, None).flatten()),
        }
        progress.set(&format!("trial {number}: running with {named}"));
        let started = head.map(|head| probe.start(head, &trial.environment, uv.clock)).transpose()?.flatten();
        let outcome = started.map_or_else(|| probe.run(&trial.environment, None, uv.clock), Ok)?;
        drop(progress);
        probe.record(&named, &outcome);
        let attempt = Attempt::new(wish.clone(), changes.clone(), outcome, &trial.environment, probe);
        self.tried.insert(changes, Some(attempt.clone()));
        Ok(Some(attempt))
    }
}

impl Attempt {
    pub fn new(wish: Wish, changes: Vec<Change>, outcome: Outcome, environment: &Environment, probe: &Probe) -> Self {
        let inventory = &environment.inventory;
        let versions = inventory.packages.keys().filter_map(|name| Some((name.clone(), inventory.version(name)?)));
        let suspects = match &outcome {
            Outcome::Failed(failure) => Suspects::of(failure, inventory, probe.caller),
            Outcome::Passed(_) => Suspects::default(),
        };
        Self { wish, changes, outcome, versions: Rc::new(versions.collect()), suspects: suspects.into() }
    }

    pub fn failure(&self) -> Option<&Rc<Failure>> {
        self.outcome.failure()
    }
}

fn describe(changes: &[Change], wish: &Wish) -> String {
    let mut changes: Vec<_> = changes.iter().collect();
    changes.sort_by_key(|change| !wish.wanted.contains_key(&change.package));
    let one = |it: &&Change| it.to.as_ref().map_or(format!("no {}", it.package), |to| format!("{} {to}", it.package));
    let named = changes.iter().take(MOST_NAMED).map(one).collect::<Vec<_>>().join(", ");
    match changes.len() {
        0 => "no change".to_owned(),
        1..=MOST_NAMED => named,
        all => format!("{named} and {} more", all - MOST_NAMED),
    }
}
