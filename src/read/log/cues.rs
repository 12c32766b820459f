//! The phrases that tell whether a program survived an error. `rules/tables/log-aftermath.tsv` explains each kind.

use super::vocabulary;
use crate::system::table::Tables;

/// What the table calls the fields of `Cues`, in their order.
pub const MEANINGS: [&str; 9] =
    ["step-ended", "death", "launcher", "last", "tracker", "ignored", "passing", "going-on", "routine"];

pub struct Cues {
    pub step_ended: Phrases,
    pub death: Phrases,
    pub launcher: Phrases,
    pub last: Phrases,
    pub tracker: Phrases,
    pub ignored: Phrases,
    pub passing: Phrases,
    pub going_on: Phrases,
    pub routine: Phrases,
}

pub struct Phrases(Vec<String>);

impl Cues {
    pub fn of(tables: &Tables) -> Self {
        let phrases =
            |meaning| Phrases(vocabulary::phrases(tables, "log-aftermath", meaning).map(str::to_owned).collect());
        let [step_ended, death, launcher, last, tracker, ignored, passing, going_on, routine] = MEANINGS.map(phrases);
        Self { step_ended, death, launcher, last, tracker, ignored, passing, going_on, routine }
    }
}

impl Phrases {
    pub fn are_in(&self, text: &str) -> bool {
        self.0.iter().any(|phrase| text.contains(phrase))
    }

    pub fn start(&self, text: &str) -> bool {
        self.0.iter().any(|phrase| text.starts_with(phrase))
    }

    pub fn end(&self, text: &str) -> bool {
        self.0.iter().any(|phrase| text.ends_with(phrase))
    }

    pub fn hold(&self, text: &str) -> bool {
        self.0.iter().any(|phrase| phrase == text)
    }
}
