//! Makes the installs that rules ask for safe for the whole environment. A rule knows one failure; this knows what
//! else is installed and pinned. It rewrites each command, says what else moves, and puts the cheapest fix first.

mod naming;
mod outlook;
mod telling;
#[cfg(test)]
mod tests;
mod world;

use std::collections::BTreeSet;

use super::command;
use crate::model::facts::{Installer, normalise_name};
use crate::model::{Action, Finding, Fix, FixKind, Install, listed};
use crate::python::range::Range;
use crate::python::requirement::Request;
use outlook::{beyond, is_framework, other_python, search};
use telling::{Cost, Told, month};
pub use world::World;

pub fn has_install(fix: &Fix) -> bool {
    fix.actions.iter().any(|action| matches!(action, Action::Install(_)))
}

pub fn settle(finding: &mut Finding, world: &World) {
    let mut fixes: Vec<_> = std::mem::take(&mut finding.fixes).into_iter().map(|fix| settle_fix(fix, world)).collect();
    // Advice to upgrade what cannot be upgraded is only in the way.
    let is_idle = |(fix, told): &(Fix, Told)| told.cost == Cost::Impossible && is_only_an_upgrade(&fix.text);
    if fixes.iter().any(|it| it.0.kind != FixKind::Verify && !is_idle(it)) {
        fixes.retain(|it| !is_idle(it));
    }
    // Installs change places only with each other, as the rule's order says what suits this failure.
    let places: Vec<_> =
        (0..fixes.len()).filter(|at| has_install(&fixes[*at].0) || fixes[*at].1.cost == Cost::Impossible).collect();
    let mut order: Vec<_> = (0..fixes.len()).collect();
    let mut cheapest = places.clone();
    cheapest.sort_by_key(|at| fixes[*at].1.cost);
    places.iter().zip(cheapest).for_each(|(place, at)| order[*place] = at);
    finding.fixes = order.iter().map(|at| worded(&fixes[*at].0, &fixes[*at].1)).collect();
    if let Some(first) = finding.fixes.first_mut()
        && let Some((initial, rest)) = first.text.strip_prefix("Or ").and_then(|rest| rest.split_at_checked(1))
    {
        first.text = initial.to_uppercase() + rest;
    }
}

fn is_only_an_upgrade(text: &str) -> bool {
    text.to_lowercase().trim_start_matches("or ").starts_with("upgrade ") && !text.contains(" or ")
}

fn worded(fix: &Fix, told: &Told) -> Fix {
    let mut fix = fix.clone();
    if !told.sentences.is_empty() {
        let text = format!("{}. {}", fix.text.trim_end_matches([':', '.']), told.sentences.join(" "));
        let leads_on = fix.text.ends_with(':') && (fix.command.is_some() || fix.code.is_some());
        fix.text = if leads_on { format!("{}:", text.trim_end_matches('.')) } else { text };
    }
    fix
}

fn settle_fix(mut fix: Fix, world: &World) -> (Fix, Told) {
    let (mut told, mut actions, mut removed) = (Told::default(), Vec::new(), BTreeSet::new());
    for action in std::mem::take(&mut fix.actions) {
        // After a line for the shell, the install may be for another environment.
        let is_here = !actions.iter().any(|it| matches!(it, Action::Run { .. }));
        match action {
            Action::Install(install) if is_here => actions.extend(settle_install(install, &removed, world, &mut told)),
            Action::Uninstall { ref packages } => {
                removed.extend(packages.iter().map(|name| normalise_name(name)));
                actions.push(action);
            }
            action => actions.push(action),
        }
    }
    if told.cost == Cost::Impossible {
        actions.clear();
    }
    (Fix { command: command::render(&actions, world.facts), actions, ..fix }, told)
}

fn settle_install(mut install: Install, removed: &BTreeSet<String>, world: &World, told: &mut Told) -> Vec<Action> {
    let requests: Vec<Request> = install.requirements.iter().filter_map(|it| it.parse().ok()).collect();
    let is_condas = matches!(world.facts.python.installer.value(), Some(Installer::Conda | Installer::Pixi))
        && install.index.is_none()
        && requests.first().is_some_and(|it| !is_framework(&it.name) && world.is_from_conda(&it.name));
    install.conda |= is_condas && !install.no_deps && !install.no_build_isolation;
    // conda resolves the whole environment by itself, and a file of requirements is the user's own word.
    if install.conda || install.no_deps || install.requirements.iter().any(|it| it.starts_with('-')) {
        return vec![Action::Install(install)];
    }
    let mut asked = Vec::new();
    let mut idle = Vec::new();
    for (at, request) in requests.iter().enumerate() {
        match limit_for(request, &install, &requests, world) {
            // A bare name after the first only stands for what may have to move along.
            Ok(range)
                if at > 0
                    && range.limits().is_empty()
                    && !install.reinstall
                    && world.packages.contains_key(&request.name) => {}
            Ok(range) => asked.push((request.name.clone(), range)),
            Err(why) => {
                install.requirements.retain(|it| it.trim() != request.text);
                idle.push(why);
            }
        }
    }
    if install.requirements.is_empty() {
        idle.into_iter().for_each(|why| told.say(Cost::Impossible, why));
        return Vec::new();
    }
    // What is reinstalled may come back in any version.
    let afresh = asked.iter().filter(|_| install.reinstall).map(|(name, _)| name.clone());
    let removed: BTreeSet<_> = removed.iter().cloned().chain(afresh).collect();
    let Some(outlook) = search(&asked, &removed, world.python, world) else {
        // Another index has other releases.
        if install.index.is_none() {
            told.say(Cost::Impossible, obstacle(&asked, &removed, world));
        }
        return vec![Action::Install(install)];
    };
    let mut named = naming::name(&install, &outlook, world);
    let orphans: BTreeSet<_> = outlook.removed.difference(&removed).cloned().collect();
    told.outlook(&outlook, &named, &orphans, world);
    if !orphans.is_empty() && !command::managed::takes(&install, world.facts) {
        named.actions.push(Action::Uninstall { packages: orphans.into_iter().collect() });
    }
    named.actions
}

/// The versions that would answer a request, or why no upgrade can.
fn limit_for(request: &Request, install: &Install, all: &[Request], world: &World) -> Result<Range, String> {
    let (name, range) = (&request.name, request.range());
    let Some(present) = world.packages.get(name).filter(|it| range.admits(&it.version) && !install.reinstall) else {
        return Ok(range.clone());
    };
    if !install.upgrade || request.pinned().is_some() {
        // Named beside a version that it rules out, it is what has to give way.
        let clashes =
            |other: &Request| present.needs.iter().any(|it| it.name == other.name && !it.range.meets(other.range()));
        let gives_way = all[0].name == *name && all.iter().any(clashes);
        return Ok(if gives_way { range.and(&beyond("!=", &present.version)) } else { range.clone() });
    }
    if world.is_from_source(name) {
        return Err(format!("{name} did not come from an index, so update it where it came from."));
    }
    let (newer, releases) = (range.and(&beyond(">", &present.version)), world.releases(name));
    let is_listed = releases.iter().any(|it| it.version == present.version.clone().without_local());
    let next = releases.iter().rfind(|it| newer.contains(&it.version));
    if let Some(newest) = releases.iter().find(|it| range.contains(&it.version)).filter(|_| is_listed && next.is_none())
    {
        return Err(format!("{name} {} of {} is the newest that mldoctor knows.", newest.version, month(newest)));
    }
    let mut uses = world.uses(name).into_iter().filter(|it| it.range.admits(&present.version));
    match next.and_then(|next| uses.find(|it| !it.range.admits(&next.version))) {
        Some(lost) => Err(format!("No newer {name} has `{}`, which the code uses.", lost.name)),
        None => Ok(newer),
    }
}

fn obstacle(asked: &[(String, Range)], removed: &BTreeSet<String>, world: &World) -> String {
    if let Some((this, other)) = world.python.zip(other_python(asked, removed, world)) {
        let side = if other < this { "older" } else { "newer" };
        return format!(
            "That has no wheels for Python 3.{this}: it needs an environment with the {side} Python 3.{other}."
        );
    }
    let pinned = world.packages.keys().filter(|name| is_framework(name) && !world.kept_pins(name).is_empty());
    let pinned: Vec<_> = pinned.map(|name| format!("{name} {}", world.packages[name].version)).collect();
    match pinned.is_empty() {
        true => "No such release goes with the other packages here, so it needs an environment of its own.".to_owned(),
        false => format!("No such release goes with {}, which the project pins.", listed(&pinned)),
    }
}
