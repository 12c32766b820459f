//! Settles the installs of a diagnosis against the environment and the project that they are for.

use std::path::Path;

use super::{Context, host};
use crate::model::{Facts, Finding};
use crate::python::installed::Installed;
use crate::read::manifests::project::Project;
use crate::resolve::settle::{self, World};

pub(super) fn settle(findings: &mut [Finding], facts: &Facts, context: &Context) {
    let mut findings: Vec<_> = findings.iter_mut().filter(|it| it.fixes.iter().any(settle::has_install)).collect();
    if findings.is_empty() {
        return;
    }
    let (caller, tables) = (&context.caller, context.catalogue.tables());
    let installed = facts.python.path.value().filter(|_| host::is_local(context)).map(|path| Installed::on_path(path));
    let project = match installed {
        Some(_) => {
            let sites = facts.python.site_packages.value().map(Vec::as_slice).unwrap_or_default();
            let files = findings.iter().filter_map(|it| it.location.as_ref()?.file.as_ref());
            let is_share = |file: &&String| file.chars().take(2).all(|it| matches!(it, '/' | '\\'));
            let mut files = files.filter(|file| !is_share(file)).map(|file| caller.absolute(file));
            let script = files.find(|file| file.is_file() && !sites.iter().any(|site| file.starts_with(site)));
            Project::find(script.as_deref().and_then(Path::parent).unwrap_or(&caller.folder), caller)
        }
        None => Project::default(),
    };
    let world = World::new(facts, &tables, installed, project);
    findings.iter_mut().for_each(|finding| settle::settle(finding, &world));
}
