//! Says what else an install moves, or why it cannot work.

use std::collections::BTreeSet;

use super::naming::Named;
use super::outlook::{Move, Outlook, Reason, beyond, is_framework, other_python, search};
use super::world::World;
use crate::model::listed;
use crate::model::words::Constraint;
use crate::python::frameworks;
use crate::resolve::choose::Wanted;
use crate::resolve::history::Release;
use crate::resolve::machine::Machine;
use crate::system::search::file_name;

const MOST_NAMES: usize = 6;

/// What a user gives up for a fix, the least first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cost {
    #[default]
    Nothing,
    Pin,
    /// A framework moves, though the fix is about another package.
    Framework,
    /// Something that works now will not.
    Breakage,
    /// It has no command.
    Impossible,
}

#[derive(Default)]
pub struct Told {
    pub sentences: Vec<String>,
    pub cost: Cost,
}

impl Told {
    pub fn say(&mut self, cost: Cost, sentence: String) {
        // What it would move no longer matters.
        match (self.cost == Cost::Impossible, cost == Cost::Impossible) {
            (true, false) => return,
            (false, true) => self.sentences.clear(),
            _ => {}
        }
        self.sentences.push(sentence);
        self.cost = self.cost.max(cost);
    }

    pub fn outlook(&mut self, outlook: &Outlook, named: &Named, orphans: &BTreeSet<String>, world: &World) {
        let replacing: Vec<_> = outlook.moves.iter().filter(|it| world.packages.contains_key(&it.name)).collect();
        let (asked, others): (Vec<&Move>, Vec<&Move>) = replacing.iter().partition(|it| it.reason == Reason::Asked);
        let is_back = |it: &&&Move| it.is_below(&world.packages[&it.name].version);
        if let Some((moved, to)) = asked.iter().filter(is_back).find_map(|it| Some((it, it.to.as_ref()?))) {
            self.say(Cost::Nothing, format!("That is {} {}, from {}.", moved.name, to.version, month(to)));
        }
        let is_in_fix = |name: &str| asked.iter().any(|it| it.name == name);
        for moved in replacing.iter().filter(|it| is_framework(&it.name)) {
            let (cost, to) = match (is_in_fix(&moved.name), &moved.to) {
                (true, _) => (Cost::Nothing, String::new()),
                (false, to) => {
                    (Cost::Framework, to.as_ref().map(|it| format!(" with {}", it.version)).unwrap_or_default())
                }
            };
            self.say(cost, format!("It replaces {}{to}.", build_of(&moved.name, world)));
            self.hardware(moved, world);
        }
        let names: Vec<_> = others.iter().filter(|it| !is_framework(&it.name)).map(|it| it.name.clone()).collect();
        if !names.is_empty() {
            self.say(Cost::Nothing, format!("It also moves {}.", some_of(names)));
        }
        if !orphans.is_empty() {
            let names = some_of(orphans.iter().cloned().collect());
            self.say(Cost::Nothing, format!("It removes {names}, which came only with what is replaced."));
        }
        let is_foreseen = world.is_whole() && outlook.moves.iter().all(|it| it.needs.is_some());
        if is_foreseen && !asked.is_empty() && others.is_empty() && orphans.is_empty() && outlook.unmet.is_empty() {
            self.say(Cost::Nothing, "Nothing else has to move.".to_owned());
        } else if !named.held.is_empty() {
            self.say(Cost::Nothing, format!("It keeps {} in place.", listed(&named.held)));
        }
        if named.has_bystanders {
            self.say(Cost::Nothing, "The other names keep the installed packages' requirements met.".to_owned());
        }
        for (name, moved) in &outlook.unmet {
            self.say(
                Cost::Breakage,
                format!("That breaks what {name}, which did not come from an index, requires of {moved}."),
            );
        }
        outlook.moves.iter().for_each(|moved| self.project(moved, world));
    }

    fn hardware(&mut self, moved: &Move, world: &World) -> Option<()> {
        let machine = Some(Machine::of(world.facts, world.tables)).filter(|it| !it.gpus.is_empty())?;
        let exact = moved.to.as_ref().filter(|_| moved.reason != Reason::Asked).map(|to| beyond("==", &to.version));
        let request = format!("{}{}", moved.name, exact.as_ref().unwrap_or(&moved.range)).parse().ok()?;
        let wanted = Wanted { framework: frameworks::framework_of(&moved.name)?, requests: &[request] };
        let part = wanted.choose(&machine, None).err()?.misses.iter().find_map(|miss| match miss.constraint {
            Constraint::Gpu => Some("GPU"),
            Constraint::Driver => Some("driver"),
            _ => None,
        })?;
        self.say(Cost::Breakage, format!("No such {} has a build for this {part}.", moved.name));
        Some(())
    }

    fn project(&mut self, moved: &Move, world: &World) {
        let present = world.packages.get(&moved.name).map(|it| &it.version);
        if let Some((wanted, pin)) = world.kept_pins(&moved.name).iter().find(|(_, pin)| !moved.may_be_in(pin.range()))
        {
            let (pin_text, file) = (format!("{}{}", pin.name, pin.range()), file_name(&wanted.file));
            let (asked, none) = (&[(pin.name.clone(), pin.range().clone())], &BTreeSet::new());
            let is_out_of_reach = present.is_none() && search(asked, none, world.python, world).is_none();
            if let Some(python) = is_out_of_reach.then(|| other_python(asked, none, world)).flatten() {
                let why = format!("{file} asks for {pin_text}, which takes an environment with Python 3.{python}.");
                return self.say(Cost::Impossible, why);
            }
            let sentence = format!("That leaves {pin_text}, which {file} asks for; change it there too.");
            let is_framework = frameworks::framework_of(&moved.name).is_some();
            self.say(if is_framework { Cost::Framework } else { Cost::Pin }, sentence);
        }
        let mut uses = world.uses(&moved.name).into_iter();
        if let Some(lost) =
            uses.find(|it| present.is_some_and(|version| it.range.admits(version)) && !moved.may_be_in(&it.range))
        {
            self.say(
                Cost::Breakage,
                format!("The code also uses `{}`, which needs {}{}.", lost.name, moved.name, lost.range),
            );
        }
    }
}

/// As YYYY-MM.
pub fn month<'a>(release: &Release<'a>) -> &'a str {
    release.date().get(..7).unwrap_or_default()
}

/// Such as `torch 2.5.1 for CUDA 12.4`.
fn build_of(name: &str, world: &World) -> String {
    let cuda = world.facts.package(name).and_then(|it| it.cuda.as_ref()).map(|cuda| format!(" for CUDA {cuda}"));
    format!("{name} {}{}", world.packages[name].version.clone().without_local(), cuda.unwrap_or_default())
}

fn some_of(mut names: Vec<String>) -> String {
    if names.len() > MOST_NAMES {
        let rest = names.split_off(MOST_NAMES - 1);
        names.push(format!("{} more", rest.len()));
    }
    listed(&names)
}
