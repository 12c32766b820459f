//! The triggers of one kind of observation, and which of them are worth trying on a message.

use std::collections::HashMap;

use crate::rules::{Catalogue, Rule, Trigger};

const RUN: usize = 6;
/// Most runs meet only a few observations, and the index costs as much as trying every trigger on those.
const USES_BEFORE_INDEX: usize = 4;

pub struct Shortlist<'a> {
    triggers: Vec<(&'a Rule<'a>, &'a Trigger<'a>)>,
    uses: usize,
    index: Option<Index<'a>>,
}

/// Places in the list of triggers.
#[derive(Default)]
struct Index<'a> {
    /// Under one run of bytes from each literal of the `message`.
    by_run: HashMap<&'a [u8], Vec<usize>>,
    always: Vec<usize>,
}

impl<'a> Shortlist<'a> {
    pub fn new(kind: &str, catalogue: &'a Catalogue) -> Self {
        let all = catalogue.rules().iter().flat_map(|rule| rule.triggers.iter().map(move |trigger| (rule, trigger)));
        Self { triggers: all.filter(|(_, trigger)| trigger.on.contains(&kind)).collect(), uses: 0, index: None }
    }

    /// In the catalogue's order. Those left out need a literal that `message` lacks.
    pub fn of(&mut self, message: Option<&str>) -> Vec<(&'a Rule<'a>, &'a Trigger<'a>)> {
        self.uses += 1;
        let Some(message) = message.filter(|_| self.uses > USES_BEFORE_INDEX) else { return self.triggers.clone() };
        let index = self.index.get_or_insert_with(|| Index::new(&self.triggers));
        let (message, mut places) = (message.to_ascii_lowercase(), index.always.clone());
        places.extend(message.as_bytes().windows(RUN).filter_map(|run| index.by_run.get(run)).flatten());
        places.sort_unstable();
        places.dedup();
        places.into_iter().map(|at| self.triggers[at]).collect()
    }
}

impl<'a> Index<'a> {
    fn new(triggers: &[(&'a Rule<'a>, &'a Trigger<'a>)]) -> Self {
        let mut index = Self::default();
        for (at, (_, trigger)) in triggers.iter().enumerate() {
            let message = trigger.patterns.iter().find(|it| it.field == "message" && !it.negated);
            let literals = message.map_or(&[][..], |pattern| &pattern.literals);
            if literals.is_empty() || literals.iter().any(|literal| literal.len() < RUN) {
                index.always.push(at);
                continue;
            }
            for literal in literals {
                let middle = &literal.as_bytes()[(literal.len() - RUN) / 2..][..RUN];
                index.by_run.entry(middle).or_default().push(at);
            }
        }
        index
    }
}
