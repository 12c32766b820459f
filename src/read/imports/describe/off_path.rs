//! A module of the project that a script would not find.

use super::{Case, without};
use crate::model::Observation;
use crate::model::kinds::imports::OffPathModule;
use crate::read::imports::modules::entry_of;
use crate::read::imports::scan::is_word;

impl Case<'_> {
    pub(super) fn off_path(&self, name: &str) -> Option<Observation> {
        let (module, script) = (self.modules.get(name)?, self.program.script?);
        let folder = entry_of(name, module.found.as_ref()?);
        let inside = self.program.start.script.strip_prefix(folder).ok().filter(|_| !script.source.is_notebook);
        let as_module = inside.and_then(|inside| {
            let parts: Option<Vec<_>> =
                inside.with_extension("").iter().map(|it| it.to_str().map(str::to_owned)).collect();
            Some(
                parts
                    .filter(|parts| parts.iter().all(|part| part.bytes().all(|it| is_word(it) || it == b'-')))?
                    .join("."),
            )
        });
        // From a folder of the project, `python -m` is as usual a way to start it. An editor may start a notebook there.
        let is_usual = folder.starts_with(&self.program.root) && inside.is_some() || script.source.is_notebook;
        let others = without(self.environment().caller.text("PYTHONPATH"), |_| false);
        let entries = [folder.into()].into_iter().chain(std::env::split_paths(&others).filter(|_| !others.is_empty()));
        let folders = self.modules.folders();
        let in_vain = folders.in_vain.iter().find(|(it, _)| it == folder);
        let (added_in_vain, removed) = (in_vain.is_some(), folders.removed.iter().any(|it| it == folder));
        let seen = OffPathModule {
            module: name.to_owned(),
            script: script.path.strip_prefix(".").unwrap_or(&script.path).display().to_string(),
            folder: folder.display().to_string(),
            as_module: as_module.filter(|_| folder == self.here),
            pythonpath: std::env::join_paths(entries).ok()?.to_string_lossy().into_owned(),
            fails: !is_usual || added_in_vain || removed,
            added_in_vain,
            mended_call: in_vain.and_then(|(_, call)| call.clone()),
            removed,
        };
        Some(self.raising(seen, &format!("ModuleNotFoundError: No module named '{name}'")))
    }
}
