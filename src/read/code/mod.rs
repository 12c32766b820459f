//! Checks scripts and notebooks by running them in the abstract: values are followed through
//! variables, calls, classes and the project's modules, and whatever cannot be known stays unknown.

mod alarm;
mod builtins;
mod classes;
mod collections;
mod expressions;
mod functions;
mod heap;
mod imports;
mod library;
mod machine;
mod operators;
mod options;
mod pickle;
mod project;
mod recovery;
mod settings;
mod statements;
mod sweep;
mod tensorflow;
mod tensors;
mod value;
mod workers;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use ruff_text_size::TextRange;

use super::files::{Meters, count, shown, unreadable};
use crate::model::facts::Os;
use crate::model::kinds::Seen;
use crate::model::kinds::files::{SentToWorker, SyntaxError, UnpicklableSent, WorkersOnImport};
use crate::model::words::Outlook;
use crate::model::{Checked, Observation, Reading, Skipped};
use crate::python::source::{Source, silenced_ids};
use crate::system::Caller;
use crate::system::path::tidy_on_disk;
use alarm::{Alarm, Group, Unit};
use machine::Machine;
use project::{File, Project};
pub use settings::{Settings, Silencer, Unpicklable};

/// Enough for any script written by hand, and a small part of a second at worst.
const STEPS: u32 = 200_000;

/// The scripts and notebooks that one of the user's paths stands for. All paths are absolute.
pub struct Scripts {
    pub given: PathBuf,
    pub files: Vec<PathBuf>,
}

#[derive(Default)]
struct Outcome {
    alarms: Vec<Alarm>,
    /// What ran for a real reason, and not only to be tried out.
    reached: HashSet<Unit>,
    reading: Reading,
}

/// `is_silenced` is asked about an observation on a line whose comment names rule ids.
pub fn examine(
    all: &[Scripts],
    settings: &Settings,
    meters: Meters,
    is_silenced: Silencer,
    caller: &Caller,
) -> Reading {
    let project = Project::new(settings, caller);
    let entries: Vec<_> = all.iter().flat_map(|it| it.files.iter().map(|file| (file, &it.given))).collect();
    let meter = meters("scripts", entries.len() as u64);
    let outcomes: Vec<_> = (entries.par_iter())
        .map(|(path, given)| {
            meter.advance(1);
            examine_file(&project, path, given)
        })
        .collect();

    let reached: HashSet<_> = outcomes.iter().flat_map(|outcome| outcome.reached.iter().cloned()).collect();
    let mut reading = Reading::default();
    let mut alarms = Vec::new();
    for outcome in outcomes {
        reading.absorb(outcome.reading);
        alarms
            .extend(outcome.alarms.into_iter().filter(|it| it.assumes.as_ref().is_none_or(|it| !reached.contains(it))));
    }
    alarms.retain(|alarm| alarm.silenced.is_empty() || !is_silenced(&alarm.observation, &alarm.silenced));
    reading.observations = merged(alarms);
    for scripts in all.iter().filter(|it| !it.files.is_empty()) {
        let notebooks = scripts.files.iter().filter(|it| it.extension() == Some("ipynb".as_ref())).count();
        let counts = [(scripts.files.len() - notebooks, "Python file"), (notebooks, "notebook")];
        let parts: Vec<_> = counts.iter().filter(|it| it.0 > 0).map(|&(n, noun)| count(n as u64, noun)).collect();
        reading.checked.push(Checked { what: shown(&scripts.given, caller), summary: parts.join(", ") });
    }
    reading
}

fn examine_file(project: &Project, path: &Path, given: &Path) -> Outcome {
    let file = match project.settings.sources.read(path) {
        Ok(source) => File::new(tidy_on_disk(path), source, project.caller),
        Err(error) => return Outcome { reading: unreadable(path, error, project.caller), ..Outcome::default() },
    };
    let is_python_2 = project.settings.sources.release.is_some_and(|(major, _)| major < 3);
    if let Some(language) = file.source.other_language.as_deref().or(is_python_2.then_some("Python 2")) {
        let skipped = vec![Skipped::new(&file.name, format!("{language} is not checked"))];
        return Outcome { reading: Reading { skipped, ..Reading::default() }, ..Outcome::default() };
    }
    let written = file.source.written.iter().filter(|(name, _)| name.ends_with(".py"));
    let written: Vec<_> = written
        .map(|(name, text)| File::new(file.folder().join(name), Source::script(text.clone()).into(), project.caller))
        .collect();

    let has_guard = file.source.text.contains("__main__");
    let is_module = !has_guard && !file.source.is_notebook && path != given && project.is_package(file.folder());
    let mut outcome = Outcome::default();
    if !is_module || file.is_telling {
        let run = |platform| run_script(project, &file, &written, &tidy_on_disk(given), platform);
        let (asked_platform, here) = run(project.settings.os);
        outcome = here;
        // Code that asks where it runs has its own answer to what would happen on Windows.
        if asked_platform && project.settings.start_method(project.settings.os) == "fork" {
            outcome.alarms.retain(|alarm| alarm.outlook != Some(Outlook::NotPortable));
            outcome.alarms.extend(run(Os::Windows).1.alarms.into_iter().filter_map(as_seen_from_elsewhere));
        }
    }
    report_syntax_errors(&file, is_module, has_guard || path == given, &mut outcome);
    outcome
}

fn as_seen_from_elsewhere(mut alarm: Alarm) -> Option<Alarm> {
    let (Seen::WorkersOnImport(WorkersOnImport { outlook, start_method, .. })
    | Seen::SentToWorker(SentToWorker { outlook, start_method, .. })
    | Seen::UnpicklableSent(UnpicklableSent { outlook, start_method, .. })) = &mut alarm.observation.seen
    else {
        return None;
    };
    (*outlook, *start_method) = (Outlook::NotPortable, "fork".to_owned());
    alarm.outlook = Some(*outlook);
    Some(alarm)
}

/// Also tells whether the code asked which platform it is on.
fn run_script(project: &Project, file: &File, written: &[File], given: &Path, platform: Os) -> (bool, Outcome) {
    let mut machine = Machine::new(project, file, written, platform);
    // Python looks beside the script; people also run from the project's root, or install it.
    let is_in_project = |folder: &&Path| folder.starts_with(given) || folder.starts_with(&project.caller.folder);
    let above = file.folder().ancestors().skip(1).take_while(is_in_project);
    let roots = std::iter::once(file.folder()).chain(above).flat_map(|root| [root.to_owned(), root.join("src")]);
    machine.search_path = roots.filter(|root| root == file.folder() || project.is_folder(root)).collect();
    machine.follow_path_edits(file);

    machine.steps_left = STEPS;
    if file.source.is_notebook {
        // A cell that raises does not stop the user from running the next.
        file.source.body.iter().for_each(|statement| _ = machine.run(std::slice::from_ref(statement)));
    } else {
        machine.run(&file.source.body);
    }
    let mut outcome = Outcome { reached: machine.reached.clone(), ..Outcome::default() };
    if machine.steps_left == 0 {
        outcome.reading.skipped.push(Skipped::new(&file.name, "it does too much to be followed to its end"));
    }
    let has_guard = file.source.text.contains("__main__");
    for alarm in
        machine.alarms.iter_mut().filter(|it| !has_guard && matches!(it.observation.seen, Seen::WorkersOnImport(_)))
    {
        // If another script imports this one, that script's guard is the one that counts.
        alarm.assumes = Some(Unit::module(file));
    }
    machine.sweep(file.source.is_notebook || has_guard || machine.acts_as_script);
    outcome.alarms = machine.alarms;
    (machine.asked_platform, outcome)
}

fn report_syntax_errors(file: &File, is_module: bool, is_script: bool, outcome: &mut Outcome) {
    let if_run = file.source.error_if_run.iter().filter(|_| !is_module).map(|error| (error, !is_script));
    for (error, only_if_run) in file.source.errors.iter().map(|error| (error, false)).chain(if_run) {
        let Some(seen) = file.source.refusal(error) else {
            outcome.reading.unreadable.push(format!("cannot check {}: {}", file.name, error.message));
            continue;
        };
        let location = file.source.locate(&file.name, error.at);
        let seen = SyntaxError { only_if_run, ..seen };
        let observation = Observation::new(seen).with_evidence(alarm::evidence(&location)).at(location);
        let silenced = silenced_ids(file.source.lines(TextRange::empty(error.at)));
        outcome.alarms.push(Alarm { observation, group: Group::Site, silenced, outlook: None, assumes: None });
    }
}

/// One observation for each group, led by its gravest alarm, with the places of the others as evidence.
fn merged(mut alarms: Vec<Alarm>) -> Vec<Observation> {
    alarms.sort_by_key(|alarm| (alarm.assumes.is_some() && alarm.group == Group::Site, alarm.outlook));
    let mut kept: Vec<Observation> = Vec::new();
    let mut groups = std::collections::HashMap::new();
    for Alarm { observation, group, .. } in alarms {
        let location = observation.location.clone().unwrap_or_default();
        let place = (group == Group::Site).then_some((location.cell, location.line));
        let variety = match &observation.seen {
            Seen::SyntaxError(it) => it.problem.name(),
            Seen::SentToWorker(it) => it.defined_in.name(),
            Seen::UnpicklableSent(it) => &it.constructor,
            Seen::TensorMisuse(it) => it.problem.name(),
            _ => "",
        };
        let key = (observation.seen.kind().name, location.file, place, variety.to_owned());
        let index = *groups.entry(key).or_insert(kept.len());
        match kept.get_mut(index) {
            None => kept.push(observation),
            Some(first) => {
                let new = observation.evidence.into_iter().take(1).find(|it| !first.evidence.contains(it));
                first.evidence.extend(new);
            }
        }
    }
    kept
}
