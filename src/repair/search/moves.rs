//! What to try for a failure, the likeliest and the gentlest first.

use std::collections::{BTreeMap, VecDeque};

use anyhow::Result;
use jiff::ToSpan;
use jiff::civil::Date;

use super::solve::Solver;
use super::suspects::Suspects;
use super::wish::{Liberty, Wish};
use crate::model::Action;
use crate::python::requirement::{Parts, Request};
use crate::python::version::Version;
use crate::repair::holds::{allows, is_framework};
use crate::repair::inventory::Inventory;
use crate::repair::probe::{Blame, Failure, advice_in};
use crate::repair::releases::{Pick, Releases};

/// How far to go back, in months, when nothing tells when the code last worked.
const STEPS: [i32; 8] = [6, 12, 18, 24, 36, 48, 66, 90];
const LONG_STEPS: [i32; 3] = [12, 30, 54];
/// A release is at ease with what came out this many days after it.
const GRACE: i32 = 14;
/// A package this many months older than the newest suspect may have been left behind.
const OLD: i32 = 4;
const VERY_OLD: i32 = 12;

#[derive(Debug)]
pub struct Move {
    step: Step,
    /// They are tried in turn, until one lets the step be met.
    liberties: Vec<Liberty>,
}

#[derive(Debug)]
enum Step {
    /// The diagnosis's own.
    Advice(Vec<Action>),
    /// Meet what these packages require, and what the project asks of them.
    Reconcile(Vec<String>),
    /// Take these back to what was newest on that day.
    Back(Vec<String>, Date),
    /// Take it back so many series, for an index that keeps no dates.
    Older(String, usize),
    /// Take it on to the next release, or to what was newest so many months after it.
    Forward(String, Option<i32>),
}

/// The installed versions that a failure was seen with.
pub type Versions = BTreeMap<String, Version>;

pub struct Planner<'a> {
    pub solver: &'a Solver<'a>,
    pub releases: &'a Releases<'a>,
    /// When the project last worked, if that is known.
    pub era: Option<Date>,
}

impl Planner<'_> {
    /// Those that need no dates, and so no question to the index.
    pub fn advised(&self, failure: &Failure, suspects: &Suspects) -> VecDeque<Move> {
        let all_foreseen = failure.foreseen.iter().filter_map(|it| advice_in(it).next()).flatten().cloned().collect();
        let advice = [all_foreseen].into_iter().chain(failure.advice().map(<[_]>::to_vec));
        let advice = advice.filter(|actions: &Vec<_>| !actions.is_empty()).map(|actions| {
            let is_asked = |text: &String| is_framework(Parts::of(text).name);
            let names_framework =
                actions.iter().any(|it| matches!(it, Action::Install(it) if it.requirements.iter().any(is_asked)));
            let liberties = [Liberty::NONE].into_iter().chain(names_framework.then_some(Liberty::FRAMEWORK));
            Move { step: Step::Advice(actions), liberties: liberties.collect() }
        });
        let involved = suspects.callers.iter().chain(&suspects.prime).cloned().collect();
        advice.chain([Move::plain(Step::Reconcile(involved))]).collect()
    }

    /// All the others.
    pub fn guessed(&self, failure: &Failure, suspects: &Suspects, versions: &Versions) -> Result<VecDeque<Move>> {
        let Suspects { prime, near, far, callers, used, .. } = suspects;
        let dates = self.dates(near, versions)?;
        let newest = dates.values().max().copied();
        let is_doubtful = failure.blame() < Blame::Likely;
        let is_old =
            |date: &Date| newest.is_some_and(|newest| *date < before(newest, if is_doubtful { VERY_OLD } else { OLD }));
        let old: Vec<_> = callers
            .iter()
            .chain(prime)
            .chain(used)
            .filter_map(|name| dates.get(name).copied())
            .filter(is_old)
            .collect();
        let era = self.era.filter(|era| !is_doubtful || is_old(era));
        let mut eras: Vec<_> =
            era.into_iter().chain(old.iter().map(|date| date.saturating_add(GRACE.days()))).collect();
        eras.dedup_by(|one, other| before(*one, 2) < *other && before(*other, 2) < *one);
        eras.truncate(3);

        // The framework is the fix when the error names it, or names what it holds in place, or when it is alone.
        let is_held_by_framework = |name: &String| {
            is_framework(name) || (failure.provider.as_ref() == Some(name) && self.is_asked_by_user(failure, name))
        };
        let has_old_caller = callers.iter().any(|name| !prime.contains(name) && dates.get(name).is_some_and(is_old));
        let is_framework_s =
            !is_doubtful && (suspects.is_named || callers.len() == 1) && prime.iter().any(is_held_by_framework);
        let for_prime = |step| Move {
            step,
            liberties: [Liberty::NONE]
                .into_iter()
                .chain((is_framework_s && !has_old_caller).then_some(Liberty::FRAMEWORK))
                .collect(),
        };
        let steps =
            |months: &'static [i32], from: Option<Date>| months.iter().filter_map(move |it| Some(before(from?, *it)));
        let prime_s = prime.iter().filter_map(|name| dates.get(name)).max().copied();

        let mut moves = VecDeque::new();
        moves.push_back(Move::plain(Step::Reconcile(far.clone())));
        for era in &eras {
            moves.push_back(for_prime(Step::Back(prime.clone(), *era)));
            moves.extend([near, far].map(|names| Move::plain(Step::Back(names.clone(), *era))));
        }
        if is_doubtful {
            return Ok(moves);
        }
        moves.extend(steps(&STEPS, prime_s).map(|date| for_prime(Step::Back(prime.clone(), date))));
        for count in [1, 2, 3, 5, 8].into_iter().filter(|_| dates.is_empty()) {
            moves.extend(near.iter().map(|name| for_prime(Step::Older(name.clone(), count))));
        }
        let unpinning = |step| Move { step, liberties: vec![Liberty::NONE, Liberty::PINS] };
        moves.extend(failure.advice().map(|actions| unpinning(Step::Advice(actions.to_vec()))));
        let behind = callers.iter().chain(prime).filter(|name| !is_framework(name)).take(3);
        for months in [None, Some(12), Some(1200)] {
            moves.extend(behind.clone().map(|name| unpinning(Step::Forward(name.clone(), months))));
        }
        for date in steps(&LONG_STEPS, newest) {
            moves.extend([near, far].map(|names| Move::plain(Step::Back(names.clone(), date))));
        }
        let frameworks: Vec<_> = callers.iter().chain(prime).filter(|name| is_framework(name)).cloned().collect();
        for date in eras.iter().copied().chain(steps(&LONG_STEPS, newest)) {
            moves.push_back(Move { step: Step::Back(frameworks.clone(), date), liberties: vec![Liberty::FRAMEWORK] });
        }
        moves.extend(
            steps(&LONG_STEPS, prime_s)
                .map(|date| Move { step: Step::Back(prime.clone(), date), liberties: vec![Liberty::PINS] }),
        );
        Ok(moves)
    }

    /// `base` after the move. None if it asks for nothing new, or cannot be met.
    pub fn make(&self, next: &Move, base: &Wish, versions: &Versions) -> Result<Option<Wish>> {
        for liberty in &next.liberties {
            let start = base.with(*liberty);
            let wish = self.wish(&next.step, &start, versions)?;
            if wish != start && self.solver.solve(&wish)?.is_some() {
                return Ok(Some(wish));
            }
        }
        Ok(None)
    }

    fn wish(&self, step: &Step, start: &Wish, versions: &Versions) -> Result<Wish> {
        let (mut wish, original) = (start.clone(), self.solver.original);
        match step {
            Step::Advice(actions) => {
                wish.follow(actions, |name| versions.get(name).map(|it| it.clone().without_local().to_string()))
            }
            Step::Reconcile(names) => {
                for name in names.iter().filter(|name| !start.wanted.contains_key(*name)) {
                    let unhappy = is_unhappy(name, original).then(|| Request::any(name));
                    self.solver
                        .holds
                        .unmet(name, original)
                        .cloned()
                        .or(unhappy)
                        .into_iter()
                        .for_each(|it| wish.want(it));
                }
            }
            Step::Back(names, date) => {
                wish = self.solver.with_most(start, &self.limits(names, *date, start, versions)?)?
            }
            Step::Older(name, count) => {
                let mut version = versions.get(name).cloned();
                for _ in 0..*count {
                    let series = version.map(|it| Version::new(it.release().iter().take(2)));
                    let older =
                        series.map(|it| self.releases.one(&format!("{name}<{it}"), Pick::Newest)).transpose()?;
                    version = older.flatten().map(|it| it.version);
                }
                version.into_iter().for_each(|version| wish.guess(&format!("{name}<={version}")));
            }
            Step::Forward(name, months) => {
                let date = self.dates(std::slice::from_ref(name), versions)?.remove(name);
                let pick = match months.zip(date) {
                    Some((months @ ..100, date)) => Pick::NewestOn(before(date, -months)),
                    _ if months.is_some() => Pick::Newest,
                    _ => Pick::Oldest,
                };
                let later = versions
                    .get(name)
                    .map(|now| self.releases.one(&format!("{name}>{}", now.clone().without_local()), pick));
                let later = later.transpose()?.flatten().and_then(|it| format!("{name}=={}", it.version).parse().ok());
                later.into_iter().for_each(|it| wish.want(it));
            }
        }
        Ok(wish)
    }

    /// An upper limit for each of `names` that has changed since `date` and is free to go back.
    fn limits(&self, names: &[String], date: Date, wish: &Wish, versions: &Versions) -> Result<Vec<String>> {
        let is_free = |name: &&String| {
            let is_irreplaceable = self.solver.original.packages.get(*name).is_some_and(|it| it.is_irreplaceable);
            !is_irreplaceable && (wish.liberty.framework || !is_framework(name))
        };
        let names: Vec<_> = names.iter().filter(is_free).filter(|name| versions.contains_key(*name)).cloned().collect();
        // As low as the user's pins, and what the packages that are held require, let each go.
        let allowed: Vec<_> = names.iter().map(|name| format!("{name}{}", self.floor(name, wish))).collect();
        let first = self.releases.each(&allowed, Pick::Oldest)?;
        let existed = |it: &&String| {
            first.get(Parts::of(it).name).is_some_and(|first| first.date.is_some_and(|first| first <= date))
        };
        let then =
            self.releases.each(&allowed.iter().filter(existed).cloned().collect::<Vec<_>>(), Pick::NewestOn(date))?;
        let lacks_wheel = |it: &&String| {
            let name = Parts::of(it).name;
            self.solver.needs_wheel(name) && then.get(name).or(first.get(name)).is_some_and(|it| !it.has_wheel)
        };
        let wheels =
            self.releases.each(&allowed.iter().filter(lacks_wheel).cloned().collect::<Vec<_>>(), Pick::OldestWheel)?;
        let limit = |(name, allowed): (&String, &String)| {
            // One that did not exist yet goes, if at all, with the version that brought it.
            let lowest = first.get(name).filter(|_| allowed != name);
            let version = wheels.get(name).into_iter().chain(then.get(name).or(lowest)).map(|it| &it.version).max()?;
            (*version < versions[name].clone().without_local()).then(|| format!("{name}<={version}"))
        };
        Ok(names.iter().zip(&allowed).filter_map(limit).collect())
    }

    fn floor(&self, name: &str, wish: &Wish) -> String {
        let (original, holds) = (self.solver.original, self.solver.holds);
        let pin = |name: &str| holds.pin(name, original).filter(|_| !wish.liberty.pins || is_framework(name));
        let stays = |name: &str| {
            (is_framework(name) && !wish.liberty.framework) || pin(name).is_some_and(|it| it.request.pinned().is_some())
        };
        let now = original.version(name);
        let ranges = original
            .dependants(name)
            .filter(|(by, range)| stays(by) && now.as_ref().is_some_and(|it| range.contains(it)));
        let own = pin(name).filter(|it| now.as_ref().is_none_or(|now| allows(&it.request, now)));
        let ranges = ranges
            .map(|(_, range)| range.to_string())
            .chain(own.map(|it| Parts::of(&it.request.text).range.to_owned()));
        ranges.filter(|range| !range.is_empty()).collect::<Vec<_>>().join(",")
    }

    /// When each installed version came out.
    pub fn dates(&self, names: &[String], versions: &Versions) -> Result<BTreeMap<String, Date>> {
        let is_public =
            |name: &&String| !self.solver.original.packages.get(*name).is_some_and(|it| it.is_irreplaceable);
        let pin = |name: &String| Some(format!("{name}=={}", versions.get(name)?.clone().without_local()));
        let found =
            self.releases.each(&names.iter().filter(is_public).filter_map(pin).collect::<Vec<_>>(), Pick::Newest)?;
        Ok(found.into_iter().filter_map(|(name, release)| Some((name, release.date?))).collect())
    }

    /// Whether the user's own code uses a package that a framework brings, as with Keras.
    fn is_asked_by_user(&self, failure: &Failure, name: &str) -> bool {
        failure.packages().all(|it| it == name || is_framework(it))
            && self.solver.original.dependants(name).any(|(dependant, _)| is_framework(dependant))
    }
}

impl Move {
    fn plain(step: Step) -> Self {
        Self { step, liberties: vec![Liberty::NONE] }
    }
}

/// Whether the installed version of something that it requires is outside its range.
fn is_unhappy(name: &str, inventory: &Inventory) -> bool {
    let mut needs = inventory.packages.get(name).into_iter().flat_map(|it| &it.needs).filter(|it| it.extra.is_none());
    needs.any(|need| inventory.version(&need.name).is_some_and(|version| !need.range.contains(&version)))
}

fn before(date: Date, months: i32) -> Date {
    date.saturating_sub(months.months())
}
