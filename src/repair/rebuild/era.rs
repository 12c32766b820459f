//! When a project was written, by its history, its pins and the names that it uses.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use jiff::ToSpan;
use jiff::civil::Date;

use crate::repair::holds::{Holds, is_framework};
use crate::repair::releases::{Pick, Releases};
use crate::system::table::Tables;
use crate::system::{Caller, child};

/// Projects take this many months to move to a new release of their framework.
const LAG: i32 = 6;

#[derive(Clone, Debug)]
pub struct Era {
    pub date: Date,
    /// It follows "from".
    pub basis: String,
}

impl Era {
    pub fn new(date: Date, basis: impl Into<String>) -> Self {
        Self { date, basis: basis.into() }
    }
}

pub fn today() -> Date {
    jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date()
}

/// The dates of the commits that changed code or requirements, newest first.
pub fn commits(folder: &Path, caller: &Caller) -> Vec<Date> {
    let Some(git) = caller.program("git") else { return Vec::new() };
    let mut log = caller.command(git);
    log.arg("-C").arg(folder).args([
        "log",
        "--no-show-signature",
        "--max-count=2000",
        "--date=short",
        "--format=%ad",
        "--",
    ]);
    let output = child::run(log.args(["*.py", "*.ipynb", "*requirements*.txt"]), Duration::from_secs(20));
    let mut dates: Vec<Date> = output
        .iter()
        .flat_map(|it| it.stdout.split(|byte| *byte == b'\n'))
        .filter_map(|line| str::from_utf8(line).ok()?.parse().ok())
        .collect();
    dates.sort_by(|one, other| other.cmp(one));
    dates
}

/// The likeliest first. Empty if nothing tells.
pub fn infer(
    commits: &[Date],
    holds: &Holds,
    uses: &[String],
    releases: &Releases,
    tables: &Tables,
) -> Result<Vec<Era>> {
    let dated = releases.each(&holds.pins(), Pick::Newest)?;
    let newest = |wanted: fn(&str) -> bool| {
        dated.iter().filter(|it| wanted(it.0)).filter_map(|(name, it)| Some((it.date?, name))).max()
    };

    let mut limits = Vec::from_iter(commits.first().map(|date| Era::new(*date, "its last commit")));
    let pinned = newest(is_framework).or(newest(|_| true).filter(|_| commits.is_empty()));
    limits
        .extend(pinned.map(|(date, name)| {
            Era::new(date.saturating_add(LAG.months()).min(today()), format!("its pin of {name}"))
        }));
    limits.extend(first_removal(uses, releases, tables)?);
    let Some(likeliest) = limits.into_iter().min_by_key(|era| era.date) else { return Ok(Vec::new()) };
    let middle = commits.get(commits.len() / 2).filter(|date| **date < likeliest.date.saturating_sub(LAG.months()));
    let earlier = middle.map_or_else(
        || {
            Era::new(
                likeliest.date.saturating_sub(18.months()),
                format!("a year and a half before {}", likeliest.basis),
            )
        },
        |date| Era::new(*date, "the middle of its history"),
    );
    Ok(vec![likeliest, earlier])
}

/// The day before the first of the names that it uses was removed.
fn first_removal(uses: &[String], releases: &Releases, tables: &Tables) -> Result<Option<Era>> {
    let mut first: Option<Era> = None;
    for name in uses {
        // A name that came back says nothing, and one that came later shows that the code has seen both.
        let rows: Vec<_> = tables.find("api", name).collect();
        let Some(row) = rows.first().filter(|_| rows.iter().all(|row| row.text("change") == "removed")) else {
            continue;
        };
        let removal = releases.one(&format!("{}>{}", row.text("dist"), row.text("last")), Pick::Oldest)?;
        if let Some(date) = removal
            .and_then(|it| it.date?.yesterday().ok())
            .filter(|date| first.as_ref().is_none_or(|it| *date < it.date))
        {
            first = Some(Era::new(date, format!("its use of {name}")));
        }
    }
    Ok(first)
}
