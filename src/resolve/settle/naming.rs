//! Turns an outlook into actions. pip and `uv pip` heed only the packages on their command line and what those
//! require, so whatever else must move or hold is named there.

use std::collections::BTreeSet;

use pep440_rs::Operator;

use super::outlook::{Move, Outlook, Reason, beyond, is_framework};
use super::world::World;
use crate::model::{Action, Install};
use crate::python::frameworks;
use crate::python::range::Range;
use crate::python::requirement::Request;
use crate::resolve::command::{self, managed};
use crate::resolve::install::index_to_keep;

/// A package with more dependants at risk than this is held within their ranges, to keep the command short.
const MOST_DEPENDANTS: usize = 3;

pub struct Named {
    pub actions: Vec<Action>,
    /// The frameworks that are named so that they stay.
    pub held: Vec<String>,
    /// Whether others are named, which may or may not have to move.
    pub has_bystanders: bool,
}

pub fn name<'a>(install: &Install, outlook: &Outlook<'a>, world: &World<'a>) -> Named {
    let naming = Naming { install, outlook, world, is_managed: managed::takes(install, world.facts) };
    let asked: Vec<_> = install.requirements.iter().filter_map(|text| naming.asked(text)).collect();
    let mut beside: Vec<_> = outlook.moves.iter().filter_map(|moved| naming.along(moved)).collect();
    let is_new = |word: &String| asked.iter().all(|it| name_in(it) != name_in(word));
    let bystanders: Vec<_> = naming.bystanders().into_iter().filter(is_new).collect();
    let held: Vec<_> = naming.frameworks_at_risk().into_iter().filter(is_new).collect();
    let has_bystanders = !bystanders.is_empty();
    beside.extend(bystanders.into_iter().chain(held.iter().map(|name| naming.as_it_is(name))));
    Named { actions: naming.actions(asked, beside), held, has_bystanders }
}

struct Naming<'w, 'a> {
    install: &'w Install,
    outlook: &'w Outlook<'a>,
    world: &'w World<'a>,
    /// Whether the project's tool resolves everything, and writes down whatever is named.
    is_managed: bool,
}

impl Naming<'_, '_> {
    fn asked(&self, text: &str) -> Option<String> {
        let Ok(request) = text.parse::<Request>() else { return Some(text.to_owned()) };
        let Some(moved) = self.outlook.move_of(&request.name).filter(|_| request.pinned().is_none()) else {
            let is_left =
                self.outlook.removed.contains(&request.name) || self.outlook.unmet.contains_key(&request.name);
            return (!is_left || request.is_limited()).then(|| text.to_owned());
        };
        if moved.reason != Reason::Asked {
            return None;
        }
        let pins = self.world.pins(&request.name).into_iter().map(|(_, pin)| pin);
        let pins: Vec<_> = pins.filter(|pin| moved.may_be_in(pin.range())).collect();
        // The installer reads these for itself.
        let stated = self.outlook.moves.iter().flat_map(|it| it.needs.iter().flatten());
        let stated = stated.filter(|need| need.name == request.name && !need.is_hidden);
        let range = stated.fold(moved.range.clone(), |all, need| all.without(&need.range)).and(request.range());
        let mut range = pins.iter().fold(range, |all, pin| all.and(pin.range()));
        if let Some(to) = moved.to.as_ref().filter(|to| moved.is_steered && range.pinned() != Some(&to.version)) {
            range = range.and(&beyond("<=", &to.version));
        }
        // The flag says that it is to rise.
        if let Some(present) = self.world.packages.get(&request.name).filter(|_| self.install.upgrade) {
            range = range.without(&beyond(">", &present.version));
        }
        let extras: BTreeSet<_> = pins.iter().chain([&request]).flat_map(|it| it.extras.iter().cloned()).collect();
        let (range, extras) = (range.simplest().to_string(), Vec::from_iter(extras));
        Some(match extras.len() {
            count if count == request.extras.len() && range == request.range().clone().simplest().to_string() => {
                text.to_owned()
            }
            0 => format!("{}{range}", request.name),
            _ => format!("{}[{}]{range}", request.name, extras.join(",")),
        })
    }

    fn along(&self, moved: &Move) -> Option<String> {
        let name = &moved.name;
        let is_pinned = || self.world.kept_pins(name).iter().any(|(_, pin)| !moved.may_be_in(pin.range()));
        let is_hidden_from_tool = || {
            let needs = self.outlook.moves.iter().flat_map(|it| it.needs.iter().flatten());
            needs.chain(self.world.packages.get(name).into_iter().flat_map(|it| &it.needs)).any(|need| {
                need.is_hidden && self.outlook.move_of(&need.name).is_some_and(|it| it.reason != Reason::Required)
            })
        };
        let is_named = match moved.reason {
            Reason::Asked => false,
            _ if self.is_managed => is_pinned() || (moved.reason == Reason::Along && is_hidden_from_tool()),
            Reason::Required => moved.is_steered || (is_framework(name) && self.world.packages.contains_key(name)),
            Reason::Along => true,
        };
        let range = match &moved.to {
            Some(to) if frameworks::framework_of(name).is_some() => beyond("==", &to.version),
            Some(to) if self.world.packages.get(name).is_some_and(|it| it.version < to.version) => {
                beyond(if moved.is_steered { "==" } else { ">=" }, &to.version)
            }
            Some(to) => beyond("<=", &to.version),
            None => moved.range.clone().simplest(),
        };
        is_named.then(|| format!("{name}{range}"))
    }

    /// The moves whose new requirements are not known.
    fn unforeseen(&self) -> impl Iterator<Item = &Move<'_>> {
        self.outlook.moves.iter().filter(|it| it.needs.is_none())
    }

    /// What stays if it can, but whose pin or requirement a move that cannot be foreseen might break.
    fn bystanders(&self) -> BTreeSet<String> {
        let (world, outlook, mut words) = (self.world, self.outlook, BTreeSet::new());
        let mut at_risk = BTreeSet::new();
        for moved in self.unforeseen().filter(|_| !self.is_managed) {
            let Some(present) = world.packages.get(&moved.name) else {
                // Nearly all that is new could ask for a newer NumPy.
                at_risk.extend(world.packages.contains_key("numpy").then_some(("numpy", true)));
                continue;
            };
            let is_up = moved.is_above(&present.version);
            at_risk
                .extend((moved.to.is_none() && moved.reason != Reason::Asked).then_some((moved.name.as_str(), is_up)));
            let needs =
                present.needs.iter().filter(|it| !it.is_hidden && outlook.stays(&it.name) && !is_framework(&it.name));
            at_risk
                .extend(needs.filter(|it| world.packages.contains_key(&it.name)).map(|it| (it.name.as_str(), is_up)));
        }
        for (name, is_up) in at_risk {
            let version = &world.packages[name].version;
            let binds = |range: &Range| range.admits(version) && is_bounded(range, is_up);
            let mut dependants: Vec<_> =
                world.dependants(name).filter(|(it, need)| outlook.stays(it) && binds(&need.range)).collect();
            // The installer reads the requirements of all that lies beneath what is named.
            dependants.retain(|(it, need)| {
                need.is_hidden || !self.unforeseen().any(|moved| world.beneath(&moved.name).contains(it))
            });
            let pins: Vec<_> =
                world.kept_pins(name).into_iter().map(|(_, pin)| pin.range().clone()).filter(binds).collect();
            let can_name = |it: &str| !world.is_from_source(it) && !is_framework(it) && world.kept_pins(it).is_empty();
            let is_few = dependants.len() <= MOST_DEPENDANTS && !is_up;
            let (named, ranged): (Vec<_>, Vec<_>) =
                dependants.into_iter().partition(|(it, need)| is_few && !need.is_hidden && can_name(it));
            words.extend(
                named.into_iter().map(|(it, _)| if self.install.upgrade { self.as_it_is(it) } else { it.to_owned() }),
            );
            let range =
                ranged.iter().map(|(_, need)| &need.range).chain(&pins).fold(Range::default(), |all, it| all.and(it));
            match range.limits().is_empty() || outlook.move_of(name).is_some_and(|moved| !moved.may_be_in(&range)) {
                true => {}
                // Named with a range, it would be upgraded too.
                false if self.install.upgrade && outlook.stays(name) => {
                    words.insert(self.as_it_is(name));
                }
                false => drop(words.insert(format!("{name}{}", range.simplest()))),
            }
        }
        words
    }

    /// Those that something on the move may require in another version.
    fn frameworks_at_risk(&self) -> Vec<String> {
        let world = self.world;
        let has_source = self.install.requirements.iter().any(|it| it.parse::<Request>().is_err());
        let reaches = |moved: &Move, framework: &str| match &moved.needs {
            Some(needs) => !self.is_managed && needs.iter().any(|it| it.name == framework && !it.is_hidden),
            None if world.packages.contains_key(&moved.name) => world.beneath(&moved.name).contains(framework),
            None => !self.is_managed && moved.to.is_none(),
        };
        let staying = world.packages.keys().filter(|it| is_framework(it) && self.outlook.stays(it));
        staying
            .filter(|name| has_source || self.outlook.moves.iter().any(|moved| reaches(moved, name)))
            .cloned()
            .collect()
    }

    fn as_it_is(&self, name: &str) -> String {
        format!("{name}{}", beyond("==", &self.world.packages[name].version))
    }

    fn actions(&self, asked: Vec<String>, beside: Vec<String>) -> Vec<Action> {
        let (world, mut install, mut actions) = (self.world, self.install.clone(), Vec::new());
        let is_torch = |word: &String| frameworks::framework_of(&name_in(word)) == Some("torch");
        // pip would reinstall all that it requires too, and uv all that is named beside it.
        let present: Vec<_> = asked.iter().map(|it| name_in(it)).filter(|it| world.packages.contains_key(it)).collect();
        let reaches_others = !beside.is_empty()
            || (!command::uses_uv(world.facts) && present.iter().any(|it| !world.beneath(it).is_empty()));
        if install.reinstall
            && reaches_others
            && world.is_whole()
            && !self.is_managed
            && !present.iter().any(|it| it == "pip")
        {
            install.reinstall = false;
            actions.extend((!present.is_empty()).then_some(Action::Uninstall { packages: present }));
        }
        install.requirements = [asked, if install.reinstall { Vec::new() } else { beside }].concat();
        let moves_torch = self.outlook.moves.iter().any(|it| is_torch(&it.name));
        let family: Vec<_> = install.requirements.iter().filter(|it| is_torch(it)).cloned().collect();
        let mut first = Install { requirements: family, only_binary: Vec::new(), ..install.clone() };
        first.index =
            install.index.clone().or_else(|| index_to_keep(&first, world.facts, world.tables).filter(|_| moves_torch));
        // The index of torch's builds has little else, so the rest follows with torch in place.
        let is_elsewhere =
            |word: &String| !is_torch(word) && (install.index.is_none() || !self.install.requirements.contains(word));
        if first.index.is_some() && !first.requirements.is_empty() && install.requirements.iter().any(is_elsewhere) {
            first.requirements = install.requirements.iter().filter(|it| !is_elsewhere(it)).cloned().collect();
            actions.push(Action::Install(first));
            install = Install { index: None, upgrade: install.upgrade && install.index.is_none(), ..install };
        }
        // Old releases have no wheels for a new Python, and the installer would try to build one after another.
        let means_to_build = install.no_build_isolation || install.no_cache;
        let is_unrecorded = |it: &&Move| {
            let goes_back = world.packages.get(&it.name).is_some_and(|present| it.is_below(&present.version));
            it.to.is_none()
                && it.reason != Reason::Required
                && goes_back
                && !means_to_build
                && world.has_binary_wheels(&it.name)
        };
        install.only_binary = self.outlook.moves.iter().filter(is_unrecorded).map(|it| it.name.clone()).collect();
        actions.push(Action::Install(install));
        actions
    }
}

fn name_in(word: &str) -> String {
    word.parse::<Request>().map_or_else(|_| word.to_owned(), |it| it.name)
}

fn is_bounded(range: &Range, above: bool) -> bool {
    range.limits().iter().any(|limit| match limit.operator() {
        Operator::LessThan | Operator::LessThanEqual => above,
        Operator::GreaterThan | Operator::GreaterThanEqual => !above,
        Operator::NotEqual | Operator::NotEqualStar => false,
        _ => true,
    })
}
