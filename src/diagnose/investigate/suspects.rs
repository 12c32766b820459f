//! Where no name explains a failure: what the versions of the packages in its traceback suggest.

use super::complaint::trailing;
use super::inquiry::file_of;
use crate::model::Seen;
use crate::model::kinds::imports::Drift;
use crate::model::kinds::log::Exception;
use crate::model::words::Owner;
use crate::python::frameworks;
use crate::python::source::Source;
use crate::read::imports::Environment;
use crate::read::manifests::project::code::Code;
use crate::resolve::history;
use crate::system::table::Tables;

/// What packages that do not go together raise.
const CLASSES: [&str; 5] = ["ImportError", "ModuleNotFoundError", "AttributeError", "TypeError", "KeyError"];
/// Libraries keep what they deprecate for about this many months.
const GRACE: i32 = 18;

/// A requirement that the package in which it failed has, and that the environment breaks.
pub fn unmet_requirement(exception: &Exception, environment: &Environment) -> Option<Seen> {
    let innermost = exception.stack.iter().find(|frame| frame.owner != Owner::Python)?;
    let is_import = exception.stack.iter().any(|it| it.owner == Owner::Package && it.function == "<module>");
    let package = environment.installed.get(innermost.distribution.as_deref()?)?;
    let unmet = environment.violated_pin(package).filter(|_| is_import || is_of_versions(exception))?;
    Some(unmet.into())
}

/// A failure in one library that another, much older one called.
pub fn drift(exception: &Exception, environment: &Environment, tables: &Tables) -> Option<Seen> {
    let mut frames = exception.stack.iter().filter(|frame| frame.owner != Owner::Python);
    let callee = frames.next()?.distribution.as_deref()?;
    let caller = frames.find(|frame| frame.distribution.as_deref() != Some(callee))?.distribution.as_deref()?;
    let date = |name| history::released(name, &environment.version_of(name)?, tables);
    let (old, new) = (date(caller)?, date(callee)?);
    let is_apart = months(&new)? - months(&old)? > GRACE && frameworks::framework_of(callee).is_none();
    let then = history::current_on(callee, &old, tables).filter(|_| is_apart)?;
    // The oldest series from then on that this Python can install.
    let python = environment.version[1];
    let mut releases = history::all(callee, tables);
    releases
        .retain(|it| it.version >= then.version && it.requirements().is_some() && (python == 0 || it.serves(python)));
    let last = releases.last().filter(|it| Some(&it.version) < environment.version_of(callee).as_ref())?;
    let seen = Drift {
        package: environment.package_named(caller),
        released: old.get(..7)?.to_owned(),
        provider: environment.package_named(callee),
        provider_released: new.get(..7)?.to_owned(),
        requirement: format!("{callee}<={}", last.version),
    };
    Some(seen.into())
}

fn months(date: &str) -> Option<i32> {
    Some(date.get(..4)?.parse::<i32>().ok()? * 12 + date.get(5..7)?.parse::<i32>().ok()?)
}

fn is_of_versions(exception: &Exception) -> bool {
    exception.r#type.as_deref().is_some_and(|class| CLASSES.contains(&class))
}

/// An `assert` on a library's version that has failed.
pub fn failed_assert(exception: &Exception, environment: &Environment, tables: &Tables) -> Option<Seen> {
    let frame = exception.stack.first().filter(|_| exception.r#type.as_deref() == Some("AssertionError"))?;
    let statement = frame.source.as_deref().filter(|it| it.contains(".__version__"))?;
    let (_, name) = trailing(statement.split(".__version__").next()?)?;
    // Only the file tells what an alias stands for.
    let file = file_of(frame, environment).unwrap_or_default();
    let imports: Vec<_> = file.lines().filter(|line| line.starts_with("import ") && !line.ends_with('\\')).collect();
    let code = Code::of(&Source::script(format!("import {name}\n{}\n{statement}", imports.join("\n"))));
    let mut known = code
        .asserts
        .iter()
        .filter(|it| environment.is_listed_module(&it.subject) || environment.version_of(&it.subject).is_some());
    known.find_map(|assert| assert.failure(environment.facts, tables, true)).map(Seen::from)
}
