//! The time that a repair may take, and the user's wish to end it sooner.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

#[derive(Clone)]
pub struct Clock {
    started: Instant,
    budget: Duration,
    interrupted: Arc<AtomicBool>,
}

/// Why the work must end now. It travels as an error, so that everything on the way is cleaned up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    Interrupted,
    OutOfTime,
}

impl Clock {
    pub fn start(budget: Duration, interrupted: Arc<AtomicBool>) -> Self {
        Self { started: Instant::now(), budget, interrupted }
    }

    /// One that starts now, and that the same Ctrl-C stops.
    pub fn anew(&self, budget: Duration) -> Self {
        Self::start(budget, Arc::clone(&self.interrupted))
    }

    pub fn left(&self) -> Duration {
        self.budget.saturating_sub(self.started.elapsed())
    }

    pub fn check(&self) -> Result<(), Halt> {
        match () {
            () if self.interrupted.load(Ordering::SeqCst) => Err(Halt::Interrupted),
            () if self.left().is_zero() => Err(Halt::OutOfTime),
            () => Ok(()),
        }
    }
}

impl Halt {
    pub fn of(error: &anyhow::Error) -> Option<Self> {
        error.downcast_ref().copied()
    }
}

impl fmt::Display for Halt {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Interrupted => "interrupted",
            Self::OutOfTime => "the time ran out; allow more with --budget",
        })
    }
}

impl std::error::Error for Halt {}

/// Gives the default in place of running out of time, for work that only improves on a result.
pub fn while_time_lasts<T: Default>(result: anyhow::Result<T>) -> anyhow::Result<T> {
    result.or_else(|error| if Halt::of(&error) == Some(Halt::OutOfTime) { Ok(T::default()) } else { Err(error) })
}
