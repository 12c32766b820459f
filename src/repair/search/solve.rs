//! From a wish to the fewest changes that meet it and leave no requirement violated.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::wish::Wish;
use crate::model::repair::Change;
use crate::python::frameworks;
use crate::python::requirement::Parts;
use crate::python::version::Version;
use crate::repair::environment::Environment;
use crate::repair::holds::{Holds, is_framework};
use crate::repair::inventory::Inventory;
use crate::repair::uv::{self, Refusal, Uv};

pub struct Solver<'a> {
    uv: &'a Uv<'a>,
    outline: &'a Environment,
    pub original: &'a Inventory,
    pub holds: &'a Holds,
    /// The packages whose sources would have to be compiled.
    wheels_only: RefCell<BTreeSet<String>>,
    answers: RefCell<BTreeMap<Wish, Option<Vec<Change>>>>,
}

impl<'a> Solver<'a> {
    pub fn new(uv: &'a Uv<'a>, outline: &'a Environment, original: &'a Inventory, holds: &'a Holds) -> Self {
        let compiled = original.packages.iter().filter(|(_, it)| it.is_compiled).map(|(name, _)| name.clone());
        Self {
            uv,
            outline,
            original,
            holds,
            wheels_only: RefCell::new(compiled.collect()),
            answers: RefCell::default(),
        }
    }

    pub fn needs_wheel(&self, name: &str) -> bool {
        self.wheels_only.borrow().contains(name)
    }

    /// Whether that is news.
    pub fn build_no_more(&self, name: String) -> bool {
        self.answers.borrow_mut().clear();
        self.wheels_only.borrow_mut().insert(name)
    }

    /// None if it cannot be met.
    pub fn solve(&self, wish: &Wish) -> Result<Option<Vec<Change>>> {
        if let Some(answer) = self.answers.borrow().get(wish) {
            return Ok(answer.clone());
        }
        let answer = self.settle(wish)?;
        self.answers.borrow_mut().insert(wish.clone(), answer.clone());
        Ok(answer)
    }

    /// `wish` with as many of `limits` as can be met together. The first are the last to be given up.
    pub fn with_most(&self, wish: &Wish, limits: &[String]) -> Result<Wish> {
        let mut whole = wish.clone();
        limits.iter().for_each(|limit| whole.guess(limit));
        if limits.is_empty() || self.solve(&whole)?.is_some() {
            return Ok(whole);
        }
        let (first, second) = limits.split_at(limits.len() / 2);
        if first.is_empty() { Ok(wish.clone()) } else { self.with_most(&self.with_most(wish, first)?, second) }
    }

    /// An installer minds only what it is asked for, so each package that a change would break is asked for too.
    fn settle(&self, wish: &Wish) -> Result<Option<Vec<Change>>> {
        let (mut along, mut left, mut removed) = (BTreeSet::new(), BTreeSet::new(), wish.removed.clone());
        let Some(mut changes) = self.ask(wish, &along)? else { return Ok(None) };
        loop {
            let is_open = |name: &String| !along.contains(name) && !left.contains(name) && !removed.contains(name);
            let broken: BTreeMap<_, _> =
                self.broken_by(&changes).into_iter().filter(|(name, _)| is_open(name)).collect();
            if broken.is_empty() {
                break;
            }
            if let Some(moved) = self.ask(wish, &along.iter().chain(broken.keys()).cloned().collect())? {
                (changes, _) = (moved, along.extend(broken.into_keys()));
                continue;
            }
            let mut is_stuck = true;
            for (name, was_broken) in broken {
                if was_broken {
                    is_stuck &= !left.insert(name);
                } else if let Some(hangers_on) = self.hangers_on(&name, &changes, &mut BTreeSet::new()) {
                    (is_stuck, _) = (false, removed.extend(hangers_on));
                }
            }
            if is_stuck {
                return Ok(None);
            }
        }
        let version = |name: &String| self.original.packages.get(name).map(|it| it.version.clone());
        removed.retain(|name| version(name).is_some() && changes.iter().all(|change| change.package != *name));
        changes.extend(removed.into_iter().map(|package| Change { from: version(&package), package, to: None }));
        changes.sort();
        Ok(Some(changes))
    }

    /// The packages that stay and would not accept a change, each with whether it is unhappy already.
    fn broken_by(&self, changes: &[Change]) -> BTreeMap<String, bool> {
        let mut broken = BTreeMap::new();
        for change in changes {
            let Some(new) = change.to.as_ref().and_then(|to| to.parse::<Version>().ok()) else { continue };
            let old = self.original.version(&change.package);
            for (dependant, range) in self.original.dependants(&change.package) {
                if !range.contains(&new) && changes.iter().all(|it| it.package != *dependant) {
                    *broken.entry(dependant.clone()).or_insert(true) &=
                        old.as_ref().is_none_or(|old| !range.contains(old));
                }
            }
        }
        broken
    }

    /// `name` and those that require it, if they all came only with versions that are being replaced.
    fn hangers_on(&self, name: &String, changes: &[Change], seen: &mut BTreeSet<String>) -> Option<BTreeSet<String>> {
        let dependants: Vec<_> = self.original.dependants(name).map(|(dependant, _)| dependant).collect();
        let is_own = self.holds.asked.contains_key(name)
            || is_framework(name)
            || self.original.packages.get(name)?.is_irreplaceable;
        if dependants.is_empty() || is_own {
            return None;
        }
        if seen.insert(name.clone()) {
            for dependant in dependants.into_iter().filter(|name| changes.iter().all(|it| it.package != **name)) {
                self.hangers_on(dependant, changes, seen)?;
            }
        }
        Some(seen.clone())
    }

    fn ask(&self, wish: &Wish, along: &BTreeSet<String>) -> Result<Option<Vec<Change>>> {
        let asked: Vec<_> = wish.wanted.values().chain(along).map(|it| self.with_extras(it)).collect();
        if asked.is_empty() {
            return Ok(Some(Vec::new()));
        }
        loop {
            let mut install = self.uv.pip("install", &self.outline.python);
            install.args(wish.reinstalled.iter().map(|name| format!("--reinstall-package={name}")));
            install.args(self.wheels_only.borrow().iter().map(|name| format!("--only-binary={name}")));
            if wish.liberty.framework || wish.wanted.keys().any(|name| frameworks::framework_of(name) == Some("torch"))
            {
                let builds: Vec<_> = asked.iter().cloned().chain(self.original.pin("torch")).collect();
                install.args(uv::torch_backend(&builds));
            }
            self.uv.give(&mut install, "-c", self.constraints(wish))?;
            self.uv.give(&mut install, "-r", &asked)?;
            match self.uv.foresee(&mut install)? {
                Ok(changes) => return Ok(Some(changes).filter(|all| !all.iter().any(|it| is_new_preview(it, wish)))),
                Err(Refusal::Unbuilt(name)) if self.build_no_more(name.clone()) => {}
                Err(_) => return Ok(None),
            }
        }
    }

    /// A framework's plug-ins for a GPU hang on its extras, and must move with it.
    fn with_extras(&self, requirement: &str) -> String {
        let parts = Parts::of(requirement);
        let extras = Vec::from_iter(self.original.extras_in_use(parts.name));
        match is_framework(parts.name) && parts.extras.is_empty() && !extras.is_empty() {
            true => format!("{}[{}]{}", parts.name, extras.join(","), &requirement[parts.name.len()..]),
            false => requirement.to_owned(),
        }
    }

    fn constraints(&self, wish: &Wish) -> Vec<String> {
        let is_held = |name: &String| {
            let is_lead = is_framework(name) && !frameworks::is_companion(name);
            self.original.packages[name].is_irreplaceable || (is_lead && !wish.liberty.framework)
        };
        let held = self.original.packages.keys().filter(|name| is_held(name) && self.original.version(name).is_some());
        // Not even a fix overrules the user's choice of a framework.
        let pinned = self.holds.asked.keys().filter(|name| !wish.liberty.pins || is_framework(name));
        let pins = pinned.filter_map(|name| self.holds.pin(name, self.original)).map(|asked| {
            let parts = Parts::of(&asked.request.text);
            format!("{}{}{}", parts.name, parts.range, parts.marker.map(|it| format!("; {it}")).unwrap_or_default())
        });
        held.filter_map(|name| self.original.pin(name)).chain(pins).collect()
    }
}

/// A pre-release in the place of a final one, which nobody asked for.
fn is_new_preview(change: &Change, wish: &Wish) -> bool {
    let is_preview =
        |it: &Option<String>| it.as_ref().and_then(|it| it.parse::<Version>().ok()).map(|it| it.any_prerelease());
    (is_preview(&change.from), is_preview(&change.to)) == (Some(false), Some(true))
        && wish.wanted.get(&change.package).is_none_or(|wanted| change.pin().as_ref() != Some(wanted))
}
