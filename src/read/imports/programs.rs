//! What to start from: the user's code, or else the installed ML packages.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ruff_python_ast::Stmt;

use super::dynamic::around;
use super::environment::{Environment, Zone};
use super::linker::{file_name, tidy};
use super::pins::{all_pins_on, base_pins};
use super::scan::is_word;
use super::search::Folders;
use crate::python::finder::Form;
use crate::python::installed::Distribution;
use crate::python::path_edits::{self, Change, Start};
use crate::python::source::Source;

/// Code in these is not what the project is run for, and often has requirements of its own.
const SIDE_FOLDERS: &[&str] = &[
    "archive",
    "benchmark",
    "benchmarks",
    "build",
    "contrib",
    "demo",
    "demos",
    "deprecated",
    "doc",
    "docs",
    "example",
    "examples",
    "external",
    "legacy",
    "test",
    "tests",
    "third_party",
    "thirdparty",
    "tutorials",
    "vendor",
];
const SIDE_FILES: &[&str] = &["conftest.py", "noxfile.py", "setup.py", "hubconf.py"];

/// One of the user's scripts or notebooks.
pub struct Script {
    /// As the user would write it.
    pub path: PathBuf,
    pub source: Arc<Source>,
    /// The folder that was named in its place, if it was not named itself.
    pub project: Option<PathBuf>,
}

/// How sure it is that the user runs a program in this environment as it stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    Sure,
    /// A module of a package, which may serve an optional feature.
    Likely,
    Unsure,
}

pub struct Program<'a> {
    pub code: Cow<'a, str>,
    pub script: Option<&'a Script>,
    /// What its relative imports start from.
    pub package: String,
    pub need: Need,
    /// Whether it installs or writes modules before it imports them.
    pub provides_for_itself: bool,
    /// Whether a process begins with it. Otherwise other code of the project may have run first.
    pub is_entry: bool,
    /// Whether `python FILE` is the way to start it, so that its path is known exactly.
    pub runs_directly: bool,
    pub start: Start,
    pub folders: Folders,
    /// A file that may run first, and that changes the path in a way that cannot be worked out.
    pub unknown_edit: Option<String>,
    /// The folder of its project.
    pub root: PathBuf,
}

impl<'a> Program<'a> {
    /// Code that is given to `python -c`.
    pub fn of_code(code: Cow<'a, str>, need: Need, folders: Folders) -> Self {
        Self {
            code,
            script: None,
            package: String::new(),
            need,
            provides_for_itself: false,
            is_entry: true,
            runs_directly: false,
            start: Start::default(),
            folders,
            unknown_edit: None,
            root: PathBuf::new(),
        }
    }

    fn of_script(environment: &Environment, script: &'a Script, here: &Path, is_imported: bool) -> Self {
        let Script { source, project, .. } = script;
        let file = tidy(&here.join(&script.path));
        let folder = file.parent().unwrap_or(here).to_owned();
        let (base, package) = package_base(&folder);
        let root = match project {
            Some(project) => tidy(&here.join(project)),
            None if file.starts_with(here) => here.to_owned(),
            None => folder.ancestors().find(|it| it.join(".git").exists()).unwrap_or(&base).to_owned(),
        };
        let provides_for_itself = provides_for_itself(source);
        let need = match need(script) {
            _ if provides_for_itself => Need::Unsure,
            Need::Likely if !is_imported && package.is_empty() && does_work(source) => Need::Sure,
            need => need,
        };
        let is_entry = project.is_none() || source.is_notebook || need == Need::Sure && !is_imported;
        // A file of a package is meant for `python -m`, unless it was named from inside the package.
        let is_module = source.text.lines().any(|line| line.trim_start().starts_with("from ."))
            || !package.is_empty() && (project.is_some() || !here.starts_with(&base) || here == base);
        let is_direct = source.is_notebook || is_entry && !is_module;
        let front = match project {
            // Python follows a link to the script.
            _ if is_direct && file.is_symlink() => {
                file.canonicalize().map_or(folder.clone(), |real| real.ancestors().nth(1).unwrap_or(&real).to_owned())
            }
            _ if is_direct => folder.clone(),
            Some(_) if root == here => root.clone(),
            Some(_) => package_base(&root).0,
            None => base.clone(),
        };
        let mut folders = front_only(environment, &front, source.is_notebook);
        let above = base.ancestors().take_while(|above| above.starts_with(&root)).map(Path::to_owned);
        let beside = (is_entry || is_script(script) || folder == root).then(|| folder.clone());
        let guesses = [base.clone(), root.clone(), root.join("src")].into_iter().chain(above).chain(beside);
        guesses.for_each(|guess| folders.guess(guess));

        let (mut working, other_folder) = match project {
            _ if source.is_notebook => (vec![folder], Some(root.clone())),
            Some(_) => (vec![root.clone(), folder], None),
            None => (vec![here.to_owned()], Some(folder)),
        };
        working.dedup();
        Self {
            script: Some(script),
            package,
            provides_for_itself,
            is_entry,
            runs_directly: is_direct && need == Need::Sure,
            start: Start { script: file, folders: working, other_folder, home: environment.caller.home() },
            root,
            ..Self::of_code(source.text.as_str().into(), need, folders)
        }
    }

    /// Whether it has nothing to run but what importing it runs.
    pub fn is_only_a_module(&self) -> bool {
        !self.is_entry && self.script.is_some_and(|script| !is_script(script))
    }

    /// Whether `other` may have run in its process before it.
    pub fn may_follow(&self, other: &Self) -> bool {
        !self.is_entry && (other.need != Need::Unsure || self.need == Need::Unsure)
    }
}

/// In the order in which to run them: the surest first, and entries before what they import.
pub fn of_scripts<'a>(environment: &Environment, scripts: &'a [Script], here: &Path) -> Vec<Program<'a>> {
    let imported: HashSet<_> = scripts.iter().flat_map(imported_names).collect();
    let program = |script| Program::of_script(environment, script, here, imported.contains(stem(script)));
    let mut programs: Vec<_> = scripts.iter().map(program).collect();

    // Code that is no entry may be imported inside a function, after any script's change to the path.
    let editors = (0..programs.len()).filter(|at| path_edits::may_edit(&programs[*at].code));
    let edits_of = |at: usize| {
        let Program { script, start, .. } = &programs[at];
        Some((at, path_edits::edits_in(&script.as_ref()?.source, &start.script, start, start.script.parent())))
    };
    for (editor, edits) in editors.filter_map(edits_of).collect::<Vec<_>>() {
        let file = programs[editor].start.script.display().to_string();
        for at in (0..programs.len()).filter(|at| *at != editor) {
            if !programs[at].may_follow(&programs[editor]) {
                continue;
            }
            for edit in &edits {
                if edit.change == Change::Unknown {
                    programs[at].unknown_edit.get_or_insert_with(|| file.clone());
                } else if let Some(folder) = edit.change.meant_folder() {
                    programs[at].folders.guess(folder.to_owned());
                }
            }
        }
    }
    if programs.iter().all(|program| program.need != Need::Sure) {
        // With no script, the modules are all that there is to run.
        programs.iter_mut().filter(|it| it.need == Need::Likely).for_each(|program| program.need = Need::Sure);
    }
    programs.sort_by_key(|program| (program.need, !program.is_entry));
    programs
}

fn stem(script: &Script) -> &str {
    script.path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
}

/// Every word of its import lines that may name another file of the project.
fn imported_names(script: &Script) -> impl Iterator<Item = &str> {
    let lines = script.source.text.lines().map(str::trim_start);
    let imports =
        lines.filter(|line| line.starts_with("import ") || line.starts_with("from ") && line.contains(" import"));
    let words = imports.flat_map(|line| line.split(|letter: char| !letter.is_alphanumeric() && letter != '_'));
    words.filter(|word| *word != stem(script))
}

fn front_only(environment: &Environment, folder: &Path, is_notebook: bool) -> Folders {
    let is_safe =
        environment.caller.text("PYTHONSAFEPATH").is_some_and(|it| !it.is_empty()) && environment.version >= [3, 11, 0];
    Folders { front: (!is_safe).then(|| folder.to_owned()).into_iter().collect(), is_notebook, ..Folders::default() }
}

/// The folder above the outermost package that holds `folder`, and the dotted name from there.
fn package_base(folder: &Path) -> (PathBuf, String) {
    let is_package = |folder: &&Path| folder.join("__init__.py").is_file() && file_name(folder).bytes().all(is_word);
    let mut names: Vec<_> = folder.ancestors().take_while(is_package).map(file_name).collect();
    names.reverse();
    (folder.ancestors().nth(names.len()).unwrap_or(folder).to_owned(), names.join("."))
}

fn is_script(script: &Script) -> bool {
    script.source.is_notebook || script.source.text.contains("__main__")
}

fn need(script: &Script) -> Need {
    let Some(inside) = script.project.as_ref().and_then(|project| script.path.strip_prefix(project).ok()) else {
        return Need::Sure;
    };
    let name = file_name(inside);
    let in_side_folder = inside.iter().any(|part| SIDE_FOLDERS.iter().any(|side| part == *side));
    let depth = inside.iter().count();
    // A library has no scripts, and its project is for importing it.
    let is_the_package = name == "__init__.py" && depth == 2 + usize::from(inside.starts_with("src"));
    if in_side_folder
        || SIDE_FILES.contains(&name)
        || name.starts_with("test_")
        || name.ends_with("_test.py") && depth > 1
    {
        Need::Unsure
    } else if depth == 1 || is_script(script) || name == "__main__.py" || is_the_package {
        Need::Sure
    } else {
        Need::Likely
    }
}

/// Whether its top level does more than define things, as a script without a main guard does.
fn does_work(source: &Source) -> bool {
    source.body.iter().any(|statement| match statement {
        Stmt::Expr(it) => it.value.as_call_expr().is_some_and(|call| !source.code(call).starts_with("sys.path")),
        Stmt::For(_) | Stmt::While(_) | Stmt::With(_) => true,
        Stmt::Assign(it) => source.code(it).contains("parse_args("),
        _ => false,
    })
}

fn provides_for_itself(source: &Source) -> bool {
    let text = &source.text;
    let mut code = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let runs_commands =
        source.is_notebook || ["subprocess", "os.system", "get_ipython", "\n!"].iter().any(|it| text.contains(it));
    let installs = |line: &str| {
        // A command begins a string or follows the interpreter. Amid other words it is a hint for a person.
        let is_command = |tool: &&str| {
            around(line, tool).any(|(before, _)| {
                let before = before.trim_end().trim_end_matches("uv").trim_end();
                source.is_notebook || before.ends_with(['"', '\'', '!', '%', '&', ';', '/']) || before.ends_with("-m")
            })
        };
        line.contains("install") && ["pip", "pip3", "conda", "mamba", "micromamba"].iter().any(is_command)
            || line.contains("git clone")
    };
    let moves = source.is_notebook && ["%cd ", "chdir("].iter().any(|it| text.contains(it));
    runs_commands && code.any(installs) || moves || !source.written.is_empty() || text.contains("# /// script")
}

/// The listed ML packages, and whatever else was installed for its own sake on top of one.
pub fn of_installed<'a>(environment: &Environment<'a>, here: &Path) -> Vec<Program<'a>> {
    // Inside a package, Python is started from somewhere else.
    let folders =
        if here.join("__init__.py").exists() { Folders::default() } else { front_only(environment, here, false) };
    let program = |code, need| Program::of_code(code, need, folders.clone());
    let entries = &environment.knowledge.entries;
    let listed = entries.iter().filter(|entry| environment.installed.get(entry.distribution).is_some());
    let mut programs: Vec<_> =
        listed.map(|it| program(it.code.into(), if it.optional { Need::Unsure } else { Need::Sure })).collect();

    let known: HashSet<_> = entries.iter().map(|entry| entry.distribution).collect();
    let required: HashSet<_> = environment.installed.active().flat_map(base_pins).map(|pin| pin.name).collect();
    for distribution in environment.installed.active() {
        let is_leaf = !known.contains(distribution.name.as_str()) && !required.contains(&distribution.name);
        if is_leaf && base_pins(distribution).any(|pin| known.contains(pin.name.as_str())) {
            let module = main_module(environment, distribution);
            // Another package's extra may never be imported but under that one's guard.
            let is_extra =
                environment.installed.active().any(|it| all_pins_on(it, &distribution.name).next().is_some());
            let need = if is_extra { Need::Unsure } else { Need::Sure };
            programs.extend(module.map(|module| program(format!("import {module}").into(), need)));
        }
    }
    programs.sort_by_key(|program| program.need);
    programs
}

fn main_module(environment: &Environment, distribution: &Distribution) -> Option<String> {
    if environment.zone(&distribution.site) != Zone::Site {
        return None;
    }
    let exists = |name: &&str| {
        let found = environment.resolver.find_in(name, std::slice::from_ref(&distribution.site));
        found.is_some_and(|found| found.form != Form::Namespace)
    };
    let tops = distribution.record()?.files().filter_map(|file| file.path.split(['/', '.']).next());
    let mut tops: Vec<_> = tops.filter(|top| !top.starts_with('_') && top.bytes().all(is_word)).collect();
    tops.dedup();
    tops.retain(|top| !SIDE_FOLDERS.contains(top) && exists(top));
    let named = tops.iter().find(|top| top.replace('_', "-").eq_ignore_ascii_case(&distribution.name));
    named.or(tops.first().filter(|first| tops.iter().all(|top| top == *first))).map(|top| (*top).to_owned())
}
