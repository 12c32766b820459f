//! `fix --undo`

use std::ffi::OsString;

use anyhow::{Result, ensure};

use super::target;
use crate::engine::Context;
use crate::model::repair::Repair;
use crate::model::{Report, Verdict};
use crate::repair::apply::journal::Journal;
use crate::repair::environment::Environment;
use crate::report::Masked;

/// `command` only says which environment is meant.
pub fn undo(context: &Context, command: &[OsString]) -> Result<Masked> {
    let facts = target::examine(command, context)?;
    let home = Environment::of(&facts).ok_or_else(|| target::no_python(&facts))?;
    ensure!(
        Journal::state(&home)?.is_some(),
        "`fix --apply` has changed nothing in {}, so there is nothing to undo. To be rid of a new environment, delete its folder",
        home.prefix.display()
    );
    let undone = Journal::open(&home)?.undo()?;
    let repair = Repair {
        applied: true,
        python: facts.python.executable.value().cloned(),
        changes: undone.changes,
        summary: "Undone: the packages are as they were before the repair.".into(),
        notes: undone
            .left
            .iter()
            .map(|it| format!("{} was edited since, so it is left as it is.", it.display()))
            .collect(),
        ..Repair::default()
    };
    Masked::new(&Report { repair: Some(repair), ..Report::new("fix", Vec::new(), facts, Verdict::Ok) })
}
