//! Whether an import would succeed: Python's resolution and the dynamic loader's, replayed on the files.
//!
//! `scan` reduces each module to the steps that it is sure to take, `walk` takes them in Python's order
//! and hands compiled files to `linker`, `patches` looks for reasons why a failure might not happen, and
//! `describe` turns what is left into observations. `search` has each program's module path.

mod describe;
mod dynamic;
mod environment;
mod extras;
mod failure;
mod hooks;
mod integrity;
pub mod knowledge;
mod linker;
pub mod lookup;
mod modules;
mod names;
mod patches;
mod pins;
mod programs;
mod scan;
mod search;
mod tally;
mod walk;

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::model::{Checked, Facts, Reading, Skipped};
use crate::system::Caller;
pub use describe::missing::{Asker, Holder};
pub use environment::Environment;
use failure::{Problem, Raised};
use hooks::Hooks;
use knowledge::Knowledge;
pub use modules::entry_of;
use modules::{Module, Modules, top_of};
pub use programs::Script;
use scan::Place;
use search::ProjectNames;
use tally::Tally;
use walk::{Compiled, Walk};

/// The walk recurses through every import of a chain, and every `try` around each.
const STACK: usize = 256 << 20;

pub struct Request<'a> {
    pub facts: &'a Facts,
    pub knowledge: &'a Knowledge<'a>,
    /// Whose folder and variables a program would start with.
    pub caller: &'a Caller,
    /// With none, the installed ML packages are followed.
    pub scripts: &'a [Script],
    /// The files whose syntax is judged elsewhere, as the user named them or their folder.
    pub given: &'a [std::path::PathBuf],
}

pub fn examine(request: &Request) -> Reading {
    let skipped = |why: String| Reading { skipped: vec![Skipped::new("imports", why)], ..Reading::default() };
    let Some(mut environment) = Environment::new(request.facts, request.knowledge, request.caller) else {
        return skipped("there is no working Python to judge them by".into());
    };
    environment.scripts = request.scripts.iter().map(|script| script.source.text.as_str()).collect();
    std::thread::scope(|scope| {
        let walker =
            std::thread::Builder::new().stack_size(STACK).spawn_scoped(scope, || follow(&environment, request));
        let damage = integrity::observe(&environment);
        match walker.map(|walker| walker.join()) {
            Ok(Ok((tally, reading))) => Reading { observations: tally.conclude(&environment, damage), ..reading },
            Ok(Err(panic)) => std::panic::resume_unwind(panic),
            Err(error) => skipped(format!("no thread could be started: {error}")),
        }
    })
}

fn follow(environment: &Environment, request: &Request) -> (Tally, Reading) {
    let programs = match request.scripts {
        [] => programs::of_installed(environment, &request.caller.folder),
        scripts => programs::of_scripts(environment, scripts, &request.caller.folder),
    };
    let (mut tally, mut reading) = (Tally::default(), Reading::default());
    if programs.is_empty() {
        return (tally, reading);
    }
    let hooks = Hooks::read(environment);
    let shipped = |name: &str| environment.shipped(name);
    let mut compiled = Compiled::new(linker::loader(environment.os, environment.process(&shipped)));
    let project = ProjectNames::new(programs.iter().map(|program| program.root.clone()).collect());

    let early = start_up(&Modules::new(environment, &hooks, &FxHashSet::default()), &mut compiled, &project);
    let modules = Modules::new(environment, &hooks, &early);
    rayon::in_place_scope(|scope| {
        let mut walk = Walk::new(&modules, scope, &mut compiled, &project);
        // The installed packages share one path, so all of them can be read ahead at once.
        let main_of = |program: &programs::Program| {
            let file = program.script.map(|_| program.start.script.as_path());
            main_module(&modules, &program.code, file, &program.package)
        };
        let ahead: Vec<_> = programs.iter().map(|it| it.script.is_none().then(|| main_of(it))).collect();
        ahead.iter().flatten().for_each(|main| modules.read_ahead_of(main, scope));
        let mut strays = Vec::new();
        for (program, main) in programs.iter().zip(ahead) {
            if program.is_only_a_module() && walk.reached.contains_key(&program.start.script) {
                continue;
            }
            let failures = walk.run_program(program, &main.unwrap_or_else(|| main_of(program)));
            tally.add(&modules, &walk, program, (&failures, &walk.risks), &programs, &request.caller.folder);
            let is_stray = |risk: &Raised| matches!(risk.problem(), Some(Problem::Shadow(_)));
            strays.extend(walk.risks.drain(..).filter(is_stray).map(|risk| (program, risk)));
        }
        // A stray file is met once, but it may be a later program's library that trips on it.
        for (program, risk) in strays {
            tally.add(&modules, &walk, program, (&[], &[risk]), &programs, &request.caller.folder);
        }
        modules.stop_reading_ahead();
        tally.add_imported(&walk, request);
    });
    let libraries = compiled.loader.as_ref().map(|loader| loader.count());
    let summary = format!("modules followed: {}, libraries linked: {}", tally.modules(), libraries.unwrap_or(0));
    reading.checked.push(Checked { what: "imports".into(), summary });
    reading.skipped = tally.skipped();
    let unreplayed =
        Skipped::new("compiled libraries", "this Python is not a 64-bit program that glibc's loader starts");
    reading.skipped.extend(libraries.is_none().then_some(unreplayed));
    (tally, reading)
}

/// The top-level modules that `.pth` files import. Python only warns of their failures.
fn start_up(modules: &Modules, compiled: &mut Compiled, project: &ProjectNames) -> FxHashSet<String> {
    let main = main_module(modules, &modules.hooks.code, None, "");
    rayon::in_place_scope(|scope| {
        let mut walk = Walk::new(modules, scope, compiled, project);
        walk.run_main(&main);
        walk.imported.iter().map(|module| top_of(&module.name).to_owned()).collect()
    })
}

fn main_module(modules: &Modules, code: &str, file: Option<&Path>, package: &str) -> Arc<Module> {
    let scan = modules.scan_text(code, &Place { package, is_package: false, runs: true }, None);
    Module::main(file, scan, code).into()
}
