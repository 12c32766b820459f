//! One failure of the command or the imports: what it is, how far they came, and whether versions may be behind it.

use std::cmp::Ordering;

use crate::model::kinds::log::{Exception, Frame};
use crate::model::words::Owner;
use crate::model::{Action, Aftermath, Finding, FixKind, Observation, Report, Seen, Severity};

#[derive(Clone, Debug)]
pub struct Failure {
    /// Its diagnosis.
    pub report: Report,
    /// Empty for a crash, and for what only `check` sees.
    pub exception: Exception,
    /// The distribution that lacks what was asked of it, where the diagnosis can tell.
    pub provider: Option<String>,
    /// Which of several things to be run it stopped.
    pub step: usize,
    /// Whether it may have come during the imports, though it does not show so: a crash, or all that was run was them.
    pub may_be_early: bool,
    /// Whether the table of names covers `provider`, and so would know of one that was removed.
    pub is_charted: bool,
    /// The errors that `check` finds beside it.
    pub foreseen: Vec<Finding>,
}

impl Failure {
    pub fn new(report: Report, observations: &[Observation]) -> Self {
        let quotes = |it: &Observation| {
            let lead = report.findings.first().and_then(|finding| finding.evidence.first());
            lead.is_some_and(|lead| it.evidence.first().is_some_and(|evidence| evidence.line == lead.line))
        };
        let fatal = observations.iter().filter(|it| it.aftermath == Aftermath::Current);
        let mut exceptions: Vec<_> = fatal
            .filter_map(|it| if let Seen::Exception(exception) = &it.seen { Some((it, exception)) } else { None })
            .collect();
        exceptions.sort_by_key(|(observation, exception)| (exception.stack.is_empty(), !quotes(observation)));
        let provider = exceptions.iter().find_map(|(it, _)| provider(&it.fault.as_ref()?.seen));
        let mut exception = exceptions.first().map(|(_, it)| (*it).clone()).unwrap_or_default();
        // The cause of a chain has only the frames below the place where it was caught.
        if !exception.stack.iter().any(|frame| frame.owner == Owner::User) {
            let outer = exceptions.iter().find(|(_, it)| it.stack.iter().any(|frame| frame.owner == Owner::User));
            exception.stack.extend(outer.into_iter().flat_map(|(_, it)| it.stack.iter().cloned()));
        }
        Self { report, exception, provider, step: 0, may_be_early: false, is_charted: false, foreseen: Vec::new() }
    }

    pub(super) fn class(&self) -> &str {
        self.exception.r#type.as_deref().and_then(|name| name.rsplit('.').next()).unwrap_or_default()
    }

    /// Whether it is only how the command took being stopped.
    pub fn is_of_stopping(&self) -> bool {
        ["SignalException", "KeyboardInterrupt", "SystemExit"].contains(&self.class())
            || ["signal: 15", "SIGTERM", "Terminated"].iter().any(|sign| self.exception.message.contains(sign))
    }

    pub fn missing_module(&self) -> Option<&str> {
        Some(self.exception.message.lines().next()?.strip_prefix("No module named ")?.trim_matches('\''))
    }

    pub fn title(&self) -> &str {
        self.report.findings.first().map_or("it failed", |finding| &finding.title)
    }

    /// Outermost first.
    pub fn user_frames(&self) -> impl DoubleEndedIterator<Item = &Frame> {
        self.exception.stack.iter().rev().filter(|frame| frame.owner == Owner::User)
    }

    /// The distributions that the traceback passes through, innermost first.
    pub fn packages(&self) -> impl Iterator<Item = &String> {
        self.exception.stack.iter().filter_map(|frame| frame.distribution.as_ref())
    }

    /// The line of the script at which it failed, if that imports.
    pub fn importing(&self) -> Option<&Frame> {
        self.user_frames().next().filter(|it| it.function == "<module>" && imports(it))
    }

    /// Whether a package was being imported.
    pub(super) fn is_in_import(&self) -> bool {
        // The first frame may be a package's `__main__`.
        let mut inner = self.exception.stack.iter().rev().filter(|frame| frame.owner != Owner::Python).skip(1);
        inner.any(|frame| frame.owner == Owner::Package && frame.function == "<module>")
    }

    /// The same words at the same place, whatever numbers and paths they hold.
    pub fn is_like(&self, other: &Self) -> bool {
        let words = |it: &Self| {
            let text = if it.exception.message.is_empty() { it.title() } else { &it.exception.message };
            let words = text.lines().next().unwrap_or_default().split(' ');
            let plain = words.filter(|word| !word.contains(|c: char| c.is_ascii_digit() || "/\\".contains(c)));
            (it.class().to_owned(), plain.collect::<String>(), it.exception.raised_in.clone())
        };
        words(self) == words(other) && self.compare_places(other) == Ordering::Equal
    }

    /// Greater if it came further in the user's code. Equal if that cannot be told.
    pub fn compare(&self, other: &Self) -> Ordering {
        // A program imports before it works, even where no frame shows how far it came.
        let by_stage = || other.is_before_work().cmp(&self.is_before_work());
        if self.is_like(other) { Ordering::Equal } else { self.compare_places(other).then_with(by_stage) }
    }

    fn compare_places(&self, other: &Self) -> Ordering {
        let pairs = self.user_frames().zip(other.user_frames());
        let comparable = pairs.take_while(|(one, other)| (&one.file, &one.function) == (&other.file, &other.function));
        comparable.fold(self.step.cmp(&other.step), |order, (one, other)| order.then(one.line.cmp(&other.line)))
    }

    fn is_before_work(&self) -> bool {
        let is_of_import = self.is_in_import() || self.class().contains("Import") || self.missing_module().is_some();
        self.may_be_early || (is_of_import && self.user_frames().next_back().is_none_or(imports))
    }

    /// What each fix of the diagnosis would install and remove, the best first.
    pub fn advice(&self) -> impl Iterator<Item = &[Action]> {
        let errors = self.report.findings.iter().filter(|finding| finding.severity == Severity::Error);
        errors.flat_map(advice_in)
    }
}

pub fn advice_in(finding: &Finding) -> impl Iterator<Item = &[Action]> {
    let changes_packages = |action: &Action| match action {
        // Without its isolation, a build is of something large, against the packages that are there.
        Action::Install(install) => !install.no_build_isolation,
        other => matches!(other, Action::Uninstall { .. }),
    };
    let fixes = finding.fixes.iter().filter(|fix| matches!(fix.kind, FixKind::Fix | FixKind::Workaround));
    fixes.map(|fix| &fix.actions[..]).filter(move |actions| actions.iter().any(changes_packages))
}

fn imports(frame: &Frame) -> bool {
    frame.source.as_deref().is_some_and(|source| source.starts_with("import ") || source.starts_with("from "))
}

fn provider(fault: &Seen) -> Option<String> {
    let provider = match fault {
        Seen::MissingName(it) => &it.provider,
        Seen::MissingAttribute(it) => &it.provider,
        Seen::BadKeyword(it) => &it.provider,
        Seen::NumpyAbi(it) => &it.provider,
        Seen::OldProtobufCode(it) => &it.provider,
        Seen::EnforcedPin(it) => &it.provider,
        _ => return None,
    };
    provider.as_ref().map(|it| it.name.clone())
}
