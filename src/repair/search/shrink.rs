//! Makes a repair that works smaller: fewer packages, and each taken back no further than it must.

use std::cmp::Ordering;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::bench::{Attempt, Bench};
use super::moves::Planner;
use super::wish::Wish;
use crate::repair::clock::while_time_lasts;
use crate::repair::probe::{Failure, Outcome, Proof};
use crate::repair::releases::Pick;

/// A few releases more or less are not worth a longer wait.
const TIME_TO_NARROW: Duration = Duration::from_secs(20);

pub struct Shrinker<'a, 'b> {
    pub bench: &'a mut Bench<'b>,
    pub planner: &'a Planner<'a>,
    /// The last failure that was passed, if all were at import.
    pub head: Option<&'a Failure>,
    /// The packages that were suspected, the likeliest first.
    pub suspects: Vec<String>,
}

impl Shrinker<'_, '_> {
    /// What it gives came as far as `found` did, with the whole command.
    pub fn shrink(&mut self, found: Attempt) -> Result<Attempt> {
        let mut best = found.clone();
        while_time_lasts(self.drop_needless(&mut best))?;
        let fewest = best.clone();
        // Each trial of a command that never ends takes the longest.
        if self.head.is_some() || !matches!(found.outcome, Outcome::Passed(Proof::Outlasted(_))) {
            while_time_lasts(self.narrow(&mut best))?;
            // A later release may not need what the earlier one did.
            if best.changes != fewest.changes {
                while_time_lasts(self.drop_needless(&mut best))?;
            }
        }
        for smaller in [best, fewest] {
            let whole = while_time_lasts(self.bench.attempt(&smaller.wish, None))?;
            if let Some(whole) = whole.filter(|whole| is_as_good(whole, &found)) {
                return Ok(whole);
            }
        }
        Ok(found)
    }

    /// Tries to do without half of the guesses, then a quarter, and so on, the least suspect first; then without each
    /// piece of advice.
    fn drop_needless(&mut self, best: &mut Attempt) -> Result<()> {
        let (mut names, advised): (Vec<_>, Vec<_>) =
            best.wish.wanted.keys().cloned().partition(|name| best.wish.guessed.contains(name));
        names.sort_by_key(|name| {
            std::cmp::Reverse(self.suspects.iter().position(|it| it == name).unwrap_or(usize::MAX))
        });
        let mut size = names.len().div_ceil(2);
        while size > 0 {
            for part in names.clone().chunks(size) {
                if part.len() < best.wish.wanted.len() && self.improve(best, &best.wish.without(part))? {
                    names.retain(|name| !part.contains(name));
                }
            }
            size = if size == 1 { 0 } else { size.div_ceil(2).min(names.len().div_ceil(2)) };
        }
        for name in advised {
            self.improve(best, &best.wish.without(&[name]))?;
        }
        Ok(())
    }

    /// Bisects by date between each release that was gone back to and the version that failed.
    fn narrow(&mut self, best: &mut Attempt) -> Result<()> {
        let (started, releases) = (Instant::now(), self.planner.releases);
        let is_open = |name: &&String| best.wish.guessed.contains(*name) || best.changes.len() > 1;
        for name in Vec::from_iter(best.wish.wanted.keys().filter(is_open).cloned()) {
            // Advice mostly knows the very release, which one trial of the next shows.
            let mut is_advised = !best.wish.guessed.contains(&name);
            let Some(mut bad) = self.bench.solver.original.version(&name).map(|it| it.without_local()) else {
                continue;
            };
            let Some(mut low) = self.planner.dates(std::slice::from_ref(&name), &best.versions)?.remove(&name) else {
                continue;
            };
            while let Some(good) =
                best.versions.get(&name).filter(|good| **good < bad && started.elapsed() < TIME_TO_NARROW)
            {
                let between = format!("{name}>{},<{bad}", good.clone().without_local());
                let Some(last) = releases.one(&between, Pick::Newest)?.filter(|it| !it.version.any_prerelease()) else {
                    break;
                };
                let middle = low.saturating_add(low.duration_until(last.date.unwrap_or(low)) / 2);
                let picked = releases
                    .one(&between, Pick::NewestOn(middle))?
                    .filter(|it| !it.version.any_prerelease() && !is_advised);
                let Some(picked) = picked.map_or_else(|| releases.one(&between, Pick::Oldest), |it| Ok(Some(it)))?
                else {
                    break;
                };
                let mut wish = best.wish.without(std::slice::from_ref(&name));
                wish.guess(&format!("{name}=={}", picked.version));
                if self.improve(best, &wish)? {
                    (low, is_advised) = (picked.date.unwrap_or(middle), false);
                } else if is_advised {
                    break;
                } else {
                    bad = picked.version;
                }
            }
        }
        Ok(())
    }

    fn improve(&mut self, best: &mut Attempt, wish: &Wish) -> Result<bool> {
        if self.bench.solver.solve(wish)?.is_none_or(|changes| changes.len() > best.changes.len()) {
            return Ok(false);
        }
        let better = self.bench.attempt(wish, self.head)?.filter(|it| is_as_good(it, best));
        Ok(better.map(|better| *best = better).is_some())
    }
}

fn is_as_good(one: &Attempt, other: &Attempt) -> bool {
    match (one.failure(), other.failure()) {
        (None, _) => true,
        (Some(one), Some(other)) => one.is_like(other) || one.compare(other) == Ordering::Greater,
        (Some(_), None) => false,
    }
}
