//! Runs a project's imports, and then `check`.

use std::path::Path;
use std::rc::Rc;

use anyhow::Result;

use super::statements::Statement;
use super::{Failure, Outcome, Place, Probe, Proof, Subject, advice_in};
use crate::model::{Finding, Severity};
use crate::repair::clock::Clock;
use crate::repair::process;

impl Probe<'_> {
    pub(super) fn imports(&self, statements: &[Statement], place: &Place, clock: &Clock) -> Result<Outcome> {
        let listed: Vec<_> = statements.iter().map(|it| (&it.file, it.line, &it.code)).collect();
        let script = self.stand_in("each_import", include_str!("each_import.py"), listed)?;
        let mut command = place.caller.command(&place.environment.python);
        let status = process::run(command.arg(script), &self.scratch.path("output"), clock, |_| true)?;
        let mut checked = self.judge.check(place)?;
        checked.findings.retain(|it| it.severity == Severity::Error && advice_in(it).next().is_some());
        if !status.is_some_and(|status| status.success()) {
            let mut failure = self.failure(status, place)?;
            let frame = failure.user_frames().next();
            let is_there = |it: &Statement| {
                let is_in = |file: &str| Path::new(file) == it.file;
                !it.code.is_empty() && frame.is_some_and(|at| is_in(&at.file) && at.line == Some(it.line as u32))
            };
            let there: Vec<_> = (0..statements.len()).filter(|at| is_there(&statements[*at])).collect();
            // One line may import several modules.
            let is_named = |at: &&usize| failure.exception.message.contains(&statements[**at].module);
            failure.step = there.iter().find(is_named).or(there.first()).copied().unwrap_or(statements.len());
            failure.foreseen = checked.findings;
            return Ok(Outcome::Failed(failure.into()));
        }
        checked.findings.retain(|finding| !self.has_run(finding));
        Ok(match checked.findings.is_empty() {
            true => Outcome::Passed(Proof::Imported(statements.iter().filter(|it| !it.code.is_empty()).count())),
            // The fewer errors are left, the further on it is.
            false => Outcome::Failed(Rc::new(Failure {
                step: usize::MAX - checked.findings.len(),
                ..Failure::new(checked, &[])
            })),
        })
    }

    /// Leaves out the import that `failure` stopped, if there are others to prove.
    pub fn set_aside(&self, failure: &Failure) -> Option<Statement> {
        let Subject::Imports(statements) = &self.subject else { return None };
        let mut statements = statements.borrow_mut();
        let statement = statements.get(failure.step)?.clone();
        let is_absent = failure.missing_module() == Some(&statement.module);
        // Its place stays, so that the others keep their numbers.
        let alike =
            statements.iter_mut().filter(|it| **it == statement || (is_absent && it.module == statement.module));
        alike.for_each(|it| it.code.clear());
        Some(statement)
    }

    /// Whether `check` foretells the failure of an import that was run. What happened then counts for more.
    pub fn has_run(&self, finding: &Finding) -> bool {
        let code = finding.location.as_ref().and_then(|it| it.code.as_deref()).unwrap_or_default();
        let words = |code: &str| code.split(" as ").next().unwrap_or_default().replace([' ', '(', ')'], "");
        finding.severity == Severity::Error
            && self.imports_left().iter().any(|it| !it.code.is_empty() && words(&it.code) == words(code))
    }

    pub fn imports_left(&self) -> Vec<Statement> {
        if let Subject::Imports(statements) = &self.subject { statements.borrow().clone() } else { Vec::new() }
    }

    pub fn take_up(&self, imports: Vec<Statement>) {
        if let Subject::Imports(statements) = &self.subject {
            statements.replace(imports);
        }
    }
}
