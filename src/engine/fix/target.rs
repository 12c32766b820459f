//! Which environment and which code a repair is about.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};

use super::Request;
use crate::engine::{Context, host};
use crate::model::Facts;
use crate::python::source::walk;
use crate::read::host::python;
use crate::repair::inventory::Inventory;
use crate::repair::probe::statements::Statement;
use crate::system::Caller;

/// Their `run` uses an environment that is activated, as a trial is.
const YIELDING_RUNNERS: &[&str] = &["uv", "poetry"];
const OTHER_RUNNERS: &[&str] = &["pixi", "conda", "mamba", "micromamba", "pipenv", "pdm", "hatch"];

pub fn examine(command: &[OsString], context: &Context) -> Result<Facts> {
    ensure!(host::is_local(context), "`fix` works on this machine, so it takes neither --host nor --no-host");
    let first = command.first().map(Path::new);
    let runner = first.and_then(|it| it.file_stem()?.to_str()).filter(|_| command.get(1).is_some_and(|it| it == "run"));
    let runner = runner.filter(|it| YIELDING_RUNNERS.contains(it) || OTHER_RUNNERS.contains(it));
    // uv's launchers for Windows do not show their Python, but their folder does.
    let around = || {
        Some(context.caller.absolute(first?).ancestors().nth(2)?.to_owned())
            .filter(|it| it.join("pyvenv.cfg").is_file())
    };
    let is_path = first.is_some_and(|it| it.components().count() > 1);
    let behind = || {
        python::behind(first?, &context.caller).or_else(|| around().filter(|_| is_path)).filter(|_| runner.is_none())
    };
    let (mut facts, _) = host::examine_with(context.options.python.clone().or_else(behind).as_deref(), context)?;
    if let Some(runner) =
        runner.filter(|it| OTHER_RUNNERS.contains(it) || facts.python.environment.as_str() != Some("venv"))
    {
        bail!(
            "`{runner} run` chooses its own environment, so put it first: `{runner} run mldoctor fix -- python train.py`"
        );
    }
    if facts.python.is_unchosen() {
        let prefix = facts.python.prefix.as_str().unwrap_or(".venv");
        ensure!(
            runner.is_some(),
            "`fix` runs the environment's code, and {prefix} is not activated; activate it, or name it with --python"
        );
        facts = host::examine_with(Some(Path::new(prefix)), context)?.0;
    }
    Ok(facts)
}

/// The paths that were given, or else the scripts that the command names.
pub fn code(request: &Request, caller: &Caller) -> Vec<PathBuf> {
    let scripts =
        request.command.iter().map(Path::new).filter(|it| walk::has_code_extension(it) && caller.path(it).is_file());
    let given = request.paths.iter().map(PathBuf::as_path).chain(scripts.filter(|_| request.paths.is_empty()));
    given.map(|path| caller.absolute(path)).collect()
}

/// With no code to go by, the installed ML packages are imported, as `check` follows them.
pub fn usual_imports(inventory: &Inventory, context: &Context) -> Vec<Statement> {
    let tables = context.catalogue.tables();
    let rows = tables
        .rows("import-entries")
        .filter(|row| inventory.packages.contains_key(row.text("dist")) && row.get("optional").is_none());
    let statement = |(at, code): (usize, &str)| {
        let module = code.split([' ', '.']).nth(1).unwrap_or_default().to_owned();
        Statement { file: "imports".into(), line: at as u64 + 1, code: code.to_owned(), module }
    };
    rows.map(|row| row.text("code")).enumerate().map(statement).collect()
}

pub fn no_python(facts: &Facts) -> anyhow::Error {
    let which =
        facts.python.executable.as_str().map_or("there is no Python".to_owned(), |it| format!("{it} does not run"));
    anyhow!("{which}, and no project here says what to build in its place; `mldoctor check` tells more")
}
