//! The machine, its Python environment and the user's files, before a run.

mod deep;
mod files;
mod manifests;

use std::path::PathBuf;

use anyhow::{Context as _, Result};

use super::{Context, host, imports};
use crate::diagnose::requirement::{self, Requirement};
use crate::model::Verdict;
use crate::python::source::{Sources, release_of};
use crate::report::Masked;
use crate::resolve;

#[derive(Debug, Default)]
pub struct Request {
    /// Scripts, notebooks, datasets, models, requirement files or folders.
    pub paths: Vec<PathBuf>,
    /// Conditions such as `gpus>=2`, besides those of the configuration.
    pub require: Vec<String>,
    /// Whether to run the installed frameworks.
    pub deep: bool,
}

pub fn check(context: &Context, request: &Request) -> Result<Masked> {
    let requirements = requirements(request, context)?;
    let (facts, mut reading) = host::examine(context)?;
    let tables = &context.catalogue.tables();
    reading.observations.extend(requirement::observe(&requirements, &facts, tables));
    reading.observations.extend(resolve::observe(&facts, tables));
    let (missing, paths): (Vec<_>, Vec<_>) = request
        .paths
        .iter()
        .cloned()
        .partition(|path| context.caller.path(path).try_exists().is_ok_and(|exists| !exists));
    reading.unreadable.extend(missing.iter().map(|path| format!("there is no {}; check the path", path.display())));
    let mut sources = Sources::new(facts.python.version.as_str().and_then(release_of));
    if host::is_local(context) {
        reading.absorb(imports::examine(&request.paths, &facts, &mut sources, context)?);
    }
    let others: Vec<_> = paths.iter().filter(|path| !manifests::claims(&context.caller.path(path))).cloned().collect();
    reading.absorb(files::examine(&others, &facts, sources, context)?);
    reading.absorb(manifests::examine(&paths, &facts, tables, &context.caller));
    if request.deep {
        reading.absorb(deep::examine(&facts, context)?);
    }
    let mut report = context.report("check", facts, &reading, Verdict::Ok);
    super::forward::offer(&mut report, context)?;
    super::fix::pointer::for_paths(&mut report, &request.paths, context);
    Masked::new(&report)
}

fn requirements(request: &Request, context: &Context) -> Result<Vec<Requirement>> {
    let file = context.config.file.display();
    let configured = context.config.require.iter().map(|text| text.parse().with_context(|| file.to_string()));
    configured.chain(request.require.iter().map(|text| text.parse())).collect()
}
