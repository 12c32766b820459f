//! The failures and near-failures of a log, each kept once, in bounded memory.

use super::line_form::{self, Sign};
use super::text::{ByHash, after, cut, hash, mix, shape};
use super::timeline::Activity;
use super::traceback::Traceback;
use super::traceback::frame::Frame;
use crate::model::Force;

#[derive(Clone)]
pub enum What {
    Traceback(Traceback),
    Line(Said),
}

#[derive(Clone)]
pub struct Said {
    pub text: String,
    /// Where the text starts after a logger's fields.
    pub body: usize,
    pub indent: usize,
    pub sign: Sign,
    /// Whether a rule's literal is in it.
    pub may_match: bool,
    /// Whether it is the last that a program printed before it exited, and so may be `sys.exit`'s message.
    pub is_parting: bool,
    pub before: Vec<String>,
    pub after: Vec<String>,
    /// Where faulthandler says that the crash was.
    pub frames: Vec<Frame>,
}

#[derive(Clone)]
pub struct Event {
    pub what: What,
    pub first_line: u64,
    /// Where it is named, the first time and the last.
    pub line: u64,
    pub last_line: u64,
    /// The time before the last.
    pub previous_line: u64,
    pub rank: Option<u32>,
    pub time: Option<u32>,
    pub count: u64,
    pub first: Activity,
    pub last: Activity,
}

impl Event {
    pub fn of_traceback(traceback: Traceback) -> (u64, Self) {
        let key = traceback.chain.iter().fold(traceback.is_caught().into(), |key, raised| {
            let message = shape(cut(raised.message.lines().next().unwrap_or_default(), 200).as_bytes());
            let frame =
                raised.stack.0.back().map_or(0, |frame| mix(hash(&frame.function), frame.line.unwrap_or(0).into()));
            [hash(raised.name.as_deref().unwrap_or_default()), message, frame].into_iter().fold(key, mix)
        });
        let line = traceback.chain.last().map_or(traceback.first_line, |raised| raised.line);
        let Traceback { first_line, time, activity, .. } = traceback;
        let blamed = traceback.chain.last().and_then(|raised| after(&raised.message, "Root Cause"));
        let rank = traceback.rank.or(blamed.and_then(line_form::rank_named));
        (key, Self { first_line, ..Self::new(What::Traceback(traceback), line, rank, time, activity) })
    }

    pub fn new(what: What, line: u64, rank: Option<u32>, time: Option<u32>, activity: Activity) -> Self {
        Self {
            what,
            first_line: line,
            line,
            last_line: line,
            previous_line: line,
            rank,
            time,
            count: 1,
            first: activity,
            last: activity,
        }
    }

    pub fn force(&self) -> Force {
        match &self.what {
            What::Traceback(traceback) if traceback.is_caught() => Force::Error,
            What::Traceback(_) => Force::Fatal,
            What::Line(said) => said.sign.force,
        }
    }

    /// Events compete for room only with their like.
    fn class(&self) -> usize {
        match &self.what {
            What::Traceback(_) => 0,
            What::Line(said) if said.sign.force == Force::Mention => 1 + usize::from(said.may_match),
            What::Line(said) => 3 + said.sign.force as usize,
        }
    }
}

#[derive(Clone, Default)]
pub struct Events {
    by_key: ByHash<Event>,
    in_class: [usize; 7],
}

impl Events {
    /// When a class is full, its first and its latest events stay.
    const MOST_IN_CLASS: usize = 240;
    const FIRST_KEPT: usize = 40;
    const LATEST_KEPT: usize = 80;

    pub fn key(shape: u64, activity: Activity) -> u64 {
        mix(shape, activity.run.into())
    }

    pub fn get_mut(&mut self, key: u64) -> Option<&mut Event> {
        self.by_key.get_mut(&key)
    }

    /// Counts one more of a known event, and gives it.
    pub fn repeat(&mut self, key: u64, line: u64, activity: Activity) -> Option<&Event> {
        let event = self.by_key.get_mut(&key)?;
        event.count += 1;
        if line >= event.last_line {
            (event.previous_line, event.last_line, event.last) = (event.last_line, line, activity);
        }
        Some(event)
    }

    pub fn insert(&mut self, key: u64, event: Event) {
        let class = event.class();
        self.by_key.insert(key, event);
        self.in_class[class] += 1;
        if self.in_class[class] < Self::MOST_IN_CLASS {
            return;
        }
        let members = self.by_key.iter().filter(|(_, event)| event.class() == class);
        let mut members: Vec<_> = members.map(|(key, event)| (event.last.run, event.last_line, *key)).collect();
        members.sort_unstable();
        let old = members.len().saturating_sub(Self::LATEST_KEPT);
        let run_start = members.partition_point(|member| Some(member.0) < members.last().map(|last| last.0));
        self.in_class[class] = members.len();
        for (at, (_, _, key)) in members[..old].iter().enumerate() {
            if !(run_start..run_start + Self::FIRST_KEPT).contains(&at) {
                self.by_key.remove(key);
                self.in_class[class] -= 1;
            }
        }
    }

    /// In the order of the log.
    pub fn into_sorted(self) -> Vec<Event> {
        let mut events: Vec<_> = self.by_key.into_iter().collect();
        events.sort_by_key(|(key, event)| (event.line, event.first.lines, event.first_line, *key));
        events.into_iter().map(|(_, event)| event).collect()
    }
}
