//! The machine to judge by: this one, a saved one, or none.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use serde::Deserialize;

use super::Context;
use crate::model::facts::Os;
use crate::model::kinds::host::Host;
use crate::model::{Checked, Fact, Facts, Observation, Reading, Report, SCHEMA, Skipped};
use crate::read;
use crate::system::{Caller, config_text};

/// Honours `--host`, `--no-host`, `--python`, `--platform` and `--timeout`.
pub fn examine(context: &Context) -> Result<(Facts, Reading)> {
    examine_with(context.options.python.as_deref(), context)
}

/// The same, with `python` in place of `--python`.
pub fn examine_with(python: Option<&Path>, context: &Context) -> Result<(Facts, Reading)> {
    let mut reading = Reading::default();
    let mut facts = Facts::default();
    if let Some(path) = &context.options.host {
        facts = read_saved(path, &context.caller)?.facts;
        reading.observations = read::host::recall(&facts);
        let name = facts.system.hostname.as_str().unwrap_or("a machine");
        reading.checked.push(Checked { what: path.display().to_string(), summary: format!("saved report of {name}") });
    } else if context.options.no_host {
        reading.skipped.extend(["system", "GPUs", "Python"].map(|what| Skipped::new(what, "--no-host")));
    } else {
        let _progress = context.caller.progress("waiting for the GPU driver and Python");
        (facts, reading.observations) = read::host::this_machine(python, context.timeout, &context.caller)?;
    }
    if !context.options.no_host {
        reading.observations.push(Observation::new(Host {}));
        reading.skipped.extend(unanswered(&facts));
    }
    if let Some(os) = context.options.platform {
        pretend(os, &mut facts);
    }
    Ok((facts, reading))
}

/// Whether the facts describe this machine, so that its files may be read.
pub fn is_local(context: &Context) -> bool {
    !context.options.no_host && context.options.host.is_none()
}

/// Reads what `check --format json` wrote.
pub fn read_saved(path: &Path, caller: &Caller) -> Result<Report> {
    #[derive(Deserialize)]
    struct Envelope {
        schema: u64,
        version: Option<String>,
    }
    const HINT: &str = "make one with `mldoctor check --format json --output FILE`";
    let (text, shown) = (config_text::read(path, "report", caller)?, path.display());
    ensure!(!text.trim().is_empty(), "{shown} is empty; {HINT}");
    match serde_json::from_str::<Report>(&text) {
        Ok(report) if report.schema == SCHEMA => {
            ensure!(report.command == "check", "{shown} is a report of `{}`, not of `check`; {HINT}", report.command);
            ensure!(
                report.facts.system.arch.value().is_some(),
                "{shown} describes no machine; {HINT}, without --no-host"
            );
            Ok(report)
        }
        outcome => match (serde_json::from_str::<Envelope>(&text), outcome) {
            (Ok(Envelope { schema, version }), _) if schema > SCHEMA.into() => bail!(
                "{shown} has schema {schema}, from a newer mldoctor{}; this one reads schema {SCHEMA}, so upgrade it",
                version.map(|version| format!(" ({version})")).unwrap_or_default()
            ),
            (_, Err(error)) if error.is_eof() => {
                bail!("{shown} is not a whole mldoctor report: it is cut short; {HINT}")
            }
            (Ok(_), Err(error)) => bail!("{shown} is not a valid mldoctor report: {error}; {HINT}"),
            _ => bail!("{shown} is not a mldoctor report; {HINT}"),
        },
    }
}

fn unanswered(facts: &Facts) -> impl Iterator<Item = Skipped> {
    let gpus = why_unknown(&facts.gpus.count).map(|why| Skipped::new("GPUs", why));
    let is_python_2 = facts.python.version.as_str().is_some_and(|version| version.starts_with("2."));
    let why = why_unknown(&facts.python.site_packages).or(is_python_2.then_some("Python 2 is not examined"));
    gpus.into_iter().chain(why.map(|why| Skipped::new("packages", why)))
}

fn why_unknown<T>(fact: &Fact<T>) -> Option<&str> {
    if let Fact::Unknown(why) = fact { Some(why) } else { None }
}

fn pretend(os: Os, facts: &mut Facts) {
    if facts.system.os.value() != Some(&os) {
        facts.system.os = Fact::known(os, "--platform");
        let method = read::host::python::start_method(os, facts.python.version.as_str());
        facts.python.start_method = method.map_or(Fact::Unexamined, |method| Fact::known(method, "--platform"));
    }
}
