//! A project's imports of code that is not its own. To run them runs nothing of the project.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use ruff_python_ast::Stmt;
use ruff_text_size::Ranged;

use crate::model::Location;
use crate::python::source::{Source, walk};
use crate::system::search::{self, file_name};

#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub file: PathBuf,
    pub line: u64,
    pub code: String,
    /// The top-level module.
    pub module: String,
}

/// The files at `paths`, and the modules beside a script that it imports.
pub fn sources(paths: &[PathBuf]) -> Vec<(PathBuf, Source)> {
    let files = paths.iter().flat_map(|it| if it.is_dir() { code_in(it) } else { vec![it.clone()] });
    let roots: Vec<_> = paths.iter().filter(|path| !path.is_dir()).filter_map(|path| path.parent()).collect();
    let (mut waiting, mut seen, mut sources) = (files.collect::<VecDeque<_>>(), BTreeSet::new(), Vec::new());
    while let Some(file) = waiting.pop_front() {
        let is_new = walk::has_code_extension(&file) && seen.insert(file.clone());
        let Some(source) = is_new.then(|| Source::read(&file, None).ok()).flatten() else { continue };
        for (level, module) in source.statements().iter().flat_map(modules_of) {
            let starts = file.ancestors().nth(level).filter(|_| level > 0).map_or(roots.clone(), |it| vec![it]);
            for mut path in starts.into_iter().filter(|_| !roots.is_empty()).map(Path::to_owned) {
                for part in module.split('.') {
                    path.push(part);
                    waiting.extend(
                        [path.join("__init__.py"), path.with_extension("py")].into_iter().filter(|it| it.is_file()),
                    );
                }
            }
        }
        sources.push((file, source));
    }
    sources
}

/// A project's notebooks often set up an environment of their own, so they count only where it has no scripts.
fn code_in(folder: &Path) -> Vec<PathBuf> {
    let (scripts, notebooks): (Vec<_>, Vec<_>) =
        walk::code(folder).files.into_iter().partition(|it| it.extension().is_some_and(|it| it != "ipynb"));
    if scripts.is_empty() { notebooks } else { scripts }
}

/// Those that are sure to run when their file does, each once. `is_installed` settles a name that both have.
pub fn of(sources: &[(PathBuf, Source)], is_installed: impl Fn(&str) -> bool) -> Vec<Statement> {
    // A package's modules are not found by their own names.
    let holder =
        |file: &'_ PathBuf| file.ancestors().skip(1).find(|it| !it.join("__init__.py").exists()).map(Path::to_owned);
    let stem = |path: &Path| file_name(path).split('.').next().unwrap_or_default().to_owned();
    let names_in = |folder: &Path| {
        let is_code = |it: &PathBuf| {
            it.extension().is_some_and(|it| it == "py" || it == "pyx") || it.join("__init__.py").exists()
        };
        search::entries(folder, |_| true).into_iter().filter(is_code).map(|it| stem(&it)).collect::<Vec<_>>()
    };
    let holders: BTreeSet<_> = sources.iter().filter_map(|(file, _)| holder(file)).collect();
    let importable: BTreeSet<_> = holders.iter().flat_map(|folder| names_in(folder)).collect();
    let common =
        holders.first().and_then(|first| first.ancestors().find(|it| holders.iter().all(|one| one.starts_with(it))));
    let inside = sources.iter().filter_map(|(file, _)| file.strip_prefix(common?).ok());
    let mentioned: BTreeSet<_> = inside.flat_map(|file| file.iter().map(|part| stem(part.as_ref()))).collect();
    let is_own = |name: &str| importable.contains(name) || (mentioned.contains(name) && !is_installed(name));

    let (mut statements, mut seen) = (Vec::new(), BTreeSet::new());
    for (file, source) in sources {
        for statement in source.statements() {
            let imports = match statement {
                Stmt::Import(it) => {
                    it.names.iter().map(|it| (it.name.as_str(), format!("import {}", it.name))).collect()
                }
                Stmt::ImportFrom(it) if it.level == 0 => {
                    let names: Vec<_> = it.names.iter().map(|it| it.name.as_str()).collect();
                    Vec::from_iter(
                        it.module.as_ref().map(|it| (it.as_str(), format!("from {it} import {}", names.join(", ")))),
                    )
                }
                _ => Vec::new(),
            };
            for (module, code) in imports {
                let module = module.split('.').next().unwrap_or_default().to_owned();
                if !is_own(&module) && module != "__future__" && seen.insert(code.clone()) {
                    let Location { line, cell, .. } = source.locate("", statement.start());
                    // Python would quote the notebook's JSON.
                    let file = cell.map_or(file.clone(), |cell| format!("{}, cell {cell}", file.display()).into());
                    statements.push(Statement { file, line: line.unwrap_or(1), code, module });
                }
            }
        }
    }
    statements
}

/// Each module that a statement may load, after its number of leading dots.
fn modules_of(statement: &Stmt) -> Vec<(usize, String)> {
    match statement {
        Stmt::Import(it) => it.names.iter().map(|it| (0, it.name.to_string())).collect(),
        Stmt::ImportFrom(from) => {
            let start = from.module.as_ref().map(|it| format!("{it}.")).unwrap_or_default();
            from.names.iter().map(|it| (from.level as usize, format!("{start}{}", it.name))).collect()
        }
        _ => Vec::new(),
    }
}
