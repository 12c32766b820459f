//! Several logs, judged as one job.

use std::path::Path;

use super::facts::Witness;
use super::reader::Log;
use super::text::number;
use crate::model::{Aftermath, Checked, Facts, Reading};

#[derive(Default)]
pub struct Job {
    pub reading: Reading,
    pub facts: Facts,
    pub witnesses: Vec<Witness>,
    pub is_garbled: bool,
    /// Which of torchrun's attempts each log belongs to.
    attempts: Vec<Option<u64>>,
}

impl Job {
    const MOST_WITNESSES: usize = 64;
    /// Past this many observations, later logs add only their failures.
    const ROOM_FOR_ASIDES: usize = 2000;

    pub fn add(&mut self, mut log: Log) {
        let (attempt, rank) = place_in_job(Path::new(&log.source));
        if self.reading.observations.len() > Self::ROOM_FOR_ASIDES {
            log.observations.retain(|observation| observation.aftermath == Aftermath::Current);
        }
        for mut observation in log.observations {
            observation.evidence.iter_mut().for_each(|evidence| evidence.rank = evidence.rank.or(rank));
            observation.moment.iter_mut().for_each(|moment| moment.log = self.attempts.len() as u32);
            // Thousands of ranks say the same, and one observation can speak for them all.
            let is_same = |other: &&mut crate::model::Observation| {
                other.headline.is_some()
                    && (&other.headline, other.aftermath, &other.location)
                        == (&observation.headline, observation.aftermath, &observation.location)
                    && other.moment.and_then(|moment| self.attempts.get(moment.log as usize)) == Some(&attempt)
            };
            match (
                self.reading.observations.iter_mut().take(Self::ROOM_FOR_ASIDES).find(is_same),
                observation.evidence.first(),
            ) {
                (Some(same), Some(more)) => same.evidence.iter_mut().for_each(|evidence| evidence.count += more.count),
                _ => self.reading.observations.push(observation),
            }
        }
        self.attempts.push(attempt);
        self.is_garbled |= log.is_garbled;
        self.facts.fill_from(log.facts);
        self.witnesses
            .extend(log.witnesses.into_iter().take(Self::MOST_WITNESSES.saturating_sub(self.witnesses.len())));
        let lines = format!("{} line{}", log.lines, if log.lines == 1 { "" } else { "s" });
        let summary =
            log.latest_run.map_or(lines.clone(), |start| format!("{lines}; the latest run starts at line {start}"));
        self.reading.checked.push(Checked { what: log.source, summary });
    }

    /// Call when every log is added: a restart replaces the attempts before it.
    pub fn settle(&mut self) {
        let latest = self.attempts.iter().max().copied().flatten();
        for observation in &mut self.reading.observations {
            let attempt = observation.moment.and_then(|moment| self.attempts[moment.log as usize]);
            if attempt.is_some() && attempt < latest {
                observation.aftermath = Aftermath::Superseded;
            }
        }
    }
}

/// The attempt and the rank that a path names, as in `attempt_0/3/stderr.log` or `rank3.log`.
fn place_in_job(path: &Path) -> (Option<u64>, Option<u32>) {
    let parts: Vec<_> = path.iter().filter_map(|part| part.to_str()).collect();
    let numbered =
        |part: &str, name: &str| Some(number(part.rsplit_once(name)?.1.trim_start_matches(['_', '-', '.']))?.0);
    let attempt = parts.iter().find_map(|part| numbered(part, "attempt_"));
    let named = parts.iter().rev().take(2).find_map(|part| numbered(part, "rank"));
    let folder = parts.iter().rev().nth(1).filter(|_| attempt.is_some()).and_then(|folder| folder.parse().ok());
    (attempt, named.or(folder).and_then(|rank| rank.try_into().ok()))
}
