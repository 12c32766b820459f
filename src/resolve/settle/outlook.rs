//! Foresees what an install would move. Where a package's releases are recorded it picks one, as the installer would;
//! elsewhere it knows only a range.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

use super::world::{Need, World};
use crate::python::frameworks;
use crate::python::range::Range;
use crate::python::requirement::Parts;
use crate::python::version::Version;
use crate::resolve::history::{self, Release};

/// How many releases one search may try.
const MOST_TRIES: u32 = 2000;
/// The minor versions of Python 3 that are worth naming.
const PYTHONS: std::ops::RangeInclusive<u64> = 6..=14;

#[derive(Clone, Debug, Default)]
pub struct Outlook<'a> {
    /// In the order in which they proved necessary.
    pub moves: Vec<Move<'a>>,
    pub removed: BTreeSet<String>,
    /// Packages from a folder or an address, each with the one that leaves its range.
    pub unmet: BTreeMap<String, String>,
    limits: BTreeMap<String, Range>,
}

#[derive(Clone, Debug)]
pub struct Move<'a> {
    pub name: String,
    pub reason: Reason,
    pub range: Range,
    pub to: Option<Release<'a>>,
    /// What that release requires, if it is known.
    pub needs: Option<Vec<Need>>,
    /// Whether an installer that is not told would take a newer release.
    pub is_steered: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reason {
    Asked,
    /// The metadata of a package that moves requires it.
    Required,
    /// It would be left with a requirement unmet, or no metadata ties it. An installer moves it only if it is named.
    Along,
}

/// What may be given up.
#[derive(Clone, Copy, Debug, Default)]
struct Freedom {
    pins: bool,
    framework: bool,
}

struct Search<'w, 'a> {
    world: &'w World<'a>,
    python: Option<u64>,
    freedom: Freedom,
    asked: &'w [(String, Range)],
    tries: Cell<u32>,
}

impl<'a> Outlook<'a> {
    pub fn move_of(&self, name: &str) -> Option<&Move<'a>> {
        self.moves.iter().find(|it| it.name == name)
    }

    pub fn stays(&self, name: &str) -> bool {
        self.move_of(name).is_none() && !self.removed.contains(name)
    }

    fn limit(&mut self, name: &str, range: &Range) {
        let limit = self.limits.entry(name.to_owned()).or_default();
        *limit = limit.and(range);
    }
}

impl Move<'_> {
    pub fn may_be_in(&self, range: &Range) -> bool {
        self.to.as_ref().map_or_else(|| self.range.meets(range), |to| range.admits(&to.version))
    }

    pub fn is_below(&self, version: &Version) -> bool {
        !self.may_be_in(&beyond(">=", version))
    }

    pub fn is_above(&self, version: &Version) -> bool {
        !self.may_be_in(&beyond("<", version))
    }
}

/// Such as all below `version`.
pub fn beyond(sign: &str, version: &Version) -> Range {
    Range::lenient(&format!("{sign}{}", version.clone().without_local()))
}

/// Whether it is a framework itself, and no companion.
pub fn is_framework(name: &str) -> bool {
    frameworks::framework_of(name).is_some() && !frameworks::is_companion(name)
}

/// None if the releases that are known allow no such install. `removed` go before it. The project's pins are given up
/// before the framework, and neither if that can be helped.
pub fn search<'a>(
    asked: &[(String, Range)],
    removed: &BTreeSet<String>,
    python: Option<u64>,
    world: &World<'a>,
) -> Option<Outlook<'a>> {
    [(false, false), (true, false), (false, true), (true, true)].into_iter().find_map(|(pins, framework)| {
        Search { world, python, freedom: Freedom { pins, framework }, asked, tries: Cell::new(0) }.run(removed)
    })
}

/// The minor version of the nearest other Python on which the install can be done, an older one first.
pub fn other_python(asked: &[(String, Range)], removed: &BTreeSet<String>, world: &World) -> Option<u64> {
    let this = world.python?;
    let mut others = PYTHONS.rev().filter(|it| *it < this).chain(PYTHONS.filter(|it| *it > this));
    others.find(|other| search(asked, removed, Some(*other), world).is_some())
}

impl<'w, 'a> Search<'w, 'a> {
    fn run(&self, removed: &BTreeSet<String>) -> Option<Outlook<'a>> {
        let mut outlook = Outlook { removed: removed.clone(), ..Outlook::default() };
        self.asked.iter().for_each(|(name, range)| outlook.limit(name, range));
        for (name, _) in self.asked {
            outlook = self.satisfy(outlook, name, Reason::Asked)?;
        }
        while let Some((blocker, moved)) = self.blocker(&outlook) {
            if self.world.is_from_source(blocker) {
                outlook.unmet.insert(blocker.to_owned(), moved.name);
            } else if let Some(orphans) = self.orphans(&outlook, blocker) {
                outlook.removed.extend(orphans);
            } else {
                let is_up = self.world.packages.get(&moved.name).is_some_and(|it| moved.is_above(&it.version));
                outlook.limit(blocker, &beyond(if is_up { ">" } else { "<" }, &self.world.packages[blocker].version));
                outlook = self.place(outlook, blocker, Reason::Along)?;
            }
        }
        Some(outlook)
    }

    fn is_asked(&self, name: &str) -> bool {
        self.asked.iter().any(|(asked, _)| asked == name)
    }

    fn version_of(&self, outlook: &Outlook, name: &str) -> Option<&'w Version> {
        self.world.packages.get(name).filter(|_| !outlook.removed.contains(name)).map(|it| &it.version)
    }

    /// Whether it has to stay just as it is.
    fn is_held(&self, name: &str) -> bool {
        let pins = self.world.kept_pins(name);
        let is_pinned = pins.iter().any(|(_, pin)| pin.pinned().is_some());
        self.world.packages.contains_key(name)
            && !self.is_asked(name)
            && if is_framework(name) { is_pinned || !self.freedom.framework } else { is_pinned && !self.freedom.pins }
    }

    /// Brings `name` within its limits, unless it is there.
    fn satisfy(&self, outlook: Outlook<'a>, name: &str, reason: Reason) -> Option<Outlook<'a>> {
        let limit = &outlook.limits[name];
        let is_met = match (outlook.move_of(name), self.version_of(&outlook, name)) {
            (Some(moved), _) => moved.to.as_ref().is_some_and(|to| limit.admits(&to.version)),
            (None, Some(version)) => limit.admits(version),
            // Of what merely comes along, only the recorded can be followed further.
            (None, None) => reason != Reason::Asked && self.world.releases(name).is_empty(),
        };
        if is_met { Some(outlook) } else { self.place(outlook, name, reason) }
    }

    fn place(&self, mut outlook: Outlook<'a>, name: &str, reason: Reason) -> Option<Outlook<'a>> {
        if self.is_held(name) {
            return None;
        }
        let earlier = outlook.moves.iter().position(|it| it.name == name);
        let reason = match earlier.map(|at| outlook.moves[at].reason) {
            _ if self.is_asked(name) => Reason::Asked,
            Some(Reason::Along) => Reason::Along,
            _ => reason,
        };
        let limit = outlook.limits[name].clone();
        let (firm, wishes) = self.wishes(&outlook, name);
        let range = limit.and(&firm);
        let at = earlier.unwrap_or(outlook.moves.len());
        let mut moved = Move { name: name.to_owned(), reason, range, to: None, needs: None, is_steered: false };
        let Some(mut releases) = self.candidates(name, &moved.range) else {
            // What only moves along is given room: its own dependants are named, and can move too.
            for wish in wishes.iter().flatten().filter(|_| reason == Reason::Asked) {
                if moved.range.meets(wish) {
                    moved.range = moved.range.and(wish);
                }
            }
            let is_possible = moved.range.meets(&Range::default());
            outlook.moves.splice(at..at + usize::from(earlier.is_some()), [moved]);
            return is_possible.then_some(outlook);
        };
        let newest = self.candidates(name, &limit).and_then(|all| Some(all.first()?.version.clone()));
        releases.sort_by_cached_key(|release| {
            let missed = |wishes: &Vec<Range>| wishes.iter().filter(|wish| !wish.admits(&release.version)).count();
            let mut needs = release.likely_requirements().map(Parts::of);
            let upsets = needs
                .any(|it| outlook.move_of(it.name).is_some_and(|moved| !moved.may_be_in(&Range::lenient(it.range))));
            (upsets, wishes.each_ref().map(missed))
        });
        releases.dedup_by(|it, better| {
            it.requirements().is_none() && history::is_same_series(&it.version, &better.version)
        });
        releases.into_iter().find_map(|release| {
            self.tries.set(Some(self.tries.get() + 1).filter(|tries| *tries < MOST_TRIES)?);
            let needs = self.world.needs(name, &release.version, release.likely_requirements());
            let mut outlook = outlook.clone();
            let moved = Move {
                is_steered: Some(&release.version) != newest.as_ref(),
                needs: release.requirements().map(|_| needs.clone()),
                to: Some(release),
                ..moved.clone()
            };
            outlook.moves.splice(at..at + usize::from(earlier.is_some()), [moved]);
            needs.iter().for_each(|need| outlook.limit(&need.name, &need.range));
            needs.iter().try_fold(outlook, |outlook, need| {
                let is_there = outlook.move_of(&need.name).is_some() || self.version_of(&outlook, &need.name).is_some();
                match need.is_hidden {
                    true if !is_there => Some(outlook),
                    true => self.satisfy(outlook, &need.name, Reason::Along),
                    false => self.satisfy(outlook, &need.name, Reason::Required),
                }
            })
        })
    }

    /// What `name` has to keep to; then what it had better keep to, for the pins, the code and its dependants.
    fn wishes(&self, outlook: &Outlook, name: &str) -> (Range, [Vec<Range>; 3]) {
        let world = self.world;
        let dependants = || world.dependants(name).filter(|(dependant, _)| outlook.stays(dependant));
        // A requirement that is broken already says nothing of what may move.
        let is_met = |need: &Need| world.packages.get(name).is_none_or(|it| need.range.admits(&it.version));
        let held = dependants().filter(|(dependant, need)| is_met(need) && self.is_held(dependant));
        let kept = world.kept_pins(name).into_iter().filter(|_| !self.freedom.pins && !self.is_asked(name));
        let firm = held.map(|(_, need)| need.range.clone()).chain(kept.map(|(_, pin)| pin.range().clone()));
        // Companions follow their framework, and do not lead it.
        let others = dependants().filter(|(dependant, _)| !frameworks::is_companion(dependant) || !is_framework(name));
        let wishes = [
            world.pins(name).into_iter().map(|(_, pin)| pin.range().clone()).collect(),
            world.uses(name).into_iter().map(|it| it.range).collect(),
            others.map(|(_, need)| need.range.clone()).collect(),
        ];
        (firm.fold(Range::default(), |all, range| all.and(&range)), wishes)
    }

    /// The releases in `range` that have a wheel, newest first. None if the record cannot tell.
    fn candidates(&self, name: &str, range: &Range) -> Option<Vec<Release<'a>>> {
        let all = self.world.releases(name);
        let (newest, oldest) = (all.first()?, all.last()?);
        let mut within: Vec<_> = all.iter().filter(|it| range.contains(&it.version)).cloned().collect();
        if within.is_empty() {
            within.extend(
                range
                    .pinned()
                    .and_then(|version| Some(history::find(name, version, self.world.tables)?.standing_for(version))),
            );
        }
        let is_older = !range.meets(&beyond(">=", &oldest.version));
        let is_too_new =
            |release: &Release| self.python.zip(release.pythons().1).is_some_and(|(this, last)| this > last);
        if within.is_empty() {
            return (is_older && is_too_new(oldest)).then_some(within);
        }
        within.retain(|it| self.python.is_none_or(|python| it.serves(python)));
        let awaits_release = is_too_new(newest) && range.meets(&beyond(">", &newest.version));
        (!within.is_empty() || !awaits_release).then_some(within)
    }

    /// A package that stays, and whose requirement a move would break.
    fn blocker(&self, outlook: &Outlook<'a>) -> Option<(&'w str, Move<'a>)> {
        outlook.moves.iter().find_map(|moved| {
            let is_left = |name: &str| outlook.stays(name) && !outlook.unmet.contains_key(name);
            let (blocker, _) = self
                .world
                .dependants(&moved.name)
                .find(|(name, need)| is_left(name) && !moved.may_be_in(&need.range))?;
            Some((self.world.packages.get_key_value(blocker)?.0.as_str(), moved.clone()))
        })
    }

    /// `name` with all that requires it, if they came only with releases that give way to ones which do without.
    fn orphans(&self, outlook: &Outlook, name: &str) -> Option<BTreeSet<String>> {
        let (mut found, mut left) = (BTreeSet::new(), vec![name.to_owned()]);
        while let Some(name) = left.pop() {
            let parents: Vec<_> =
                self.world.dependants(&name).filter(|(_, need)| !need.is_hidden).map(|it| it.0).collect();
            if parents.is_empty()
                || outlook.limits.contains_key(&name)
                || is_framework(&name)
                || self.world.is_wanted(&name)
            {
                return None;
            }
            for parent in parents {
                match outlook.move_of(parent) {
                    Some(Move { needs: None, .. }) => return None,
                    Some(_) => {}
                    None if outlook.removed.contains(parent) || found.contains(parent) => {}
                    None => left.push(parent.to_owned()),
                }
            }
            found.insert(name);
        }
        Some(found)
    }
}
