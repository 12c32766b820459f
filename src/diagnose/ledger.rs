//! Turns what a rule's `command` template printed into actions.
//!
//! To a template, `install(...)` and its kin are strings, which it may test, filter or put among other words. So each
//! action that is asked for is noted with its text, and is known again where that text fills whole lines.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use crate::model::{Action, Facts};
use crate::resolve::command;

pub struct Ledger {
    pub facts: Arc<Facts>,
    asked: Mutex<HashMap<String, Action>>,
}

impl Ledger {
    pub fn new(facts: Arc<Facts>) -> Self {
        Self { facts, asked: Mutex::default() }
    }

    /// Gives what stands for them in a template.
    pub fn note(&self, actions: &[Action]) -> String {
        let text = |actions| command::render(actions, &self.facts);
        let entries = actions.chunks(1).filter_map(|one| Some((text(one)?, one[0].clone())));
        self.asked.lock().unwrap_or_else(PoisonError::into_inner).extend(entries);
        text(actions).unwrap_or_default()
    }

    /// Lines that are no noted action are kept as they are, so that the list leaves nothing out.
    pub fn actions_in(&self, text: &str) -> Vec<Action> {
        let asked = self.asked.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut actions, mut left) = (Vec::new(), Some(text));
        while let Some(rest) = left {
            let is_continued = matches!(actions.last(), Some(Action::Run { command }) if command.ends_with(['\\', '|', '&', '`', '^']));
            let fills_lines =
                |text: &str| rest.strip_prefix(text).is_some_and(|after| after.is_empty() || after.starts_with('\n'));
            let found =
                asked.iter().filter(|(text, _)| !is_continued && fills_lines(text)).max_by_key(|(text, _)| text.len());
            let taken = found.map_or_else(|| rest.split('\n').next().unwrap_or(rest), |(text, _)| text.as_str());
            match (found, actions.last_mut()) {
                (Some((_, action)), _) => actions.push(action.clone()),
                (None, Some(Action::Run { command })) => command.extend(["\n", taken]),
                (None, _) if taken.trim().is_empty() => {}
                (None, _) => actions.push(Action::Run { command: taken.to_owned() }),
            }
            left = rest.get(taken.len() + 1..);
        }
        actions
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_action_is_known_only_where_it_stands_alone() {
        let ledger = Ledger::new(Arc::default());
        let unset = Action::UnsetVariable { name: "A".into() };
        let text = ledger.note(std::slice::from_ref(&unset));
        let run = |command: String| Action::Run { command };
        assert_eq!(
            ledger.actions_in(&format!("cd x\nmake\n{text}\n\n{text}")),
            [run("cd x\nmake".into()), unset.clone(), unset]
        );
        for command in [
            format!("{text}B"),
            format!("{text} B"),
            format!("test -d x &&\n{text}"),
            format!("if x; then\n  {text}\nfi"),
        ] {
            assert_eq!(ledger.actions_in(&command), [run(command.clone())]);
        }
    }
}
