//! What the program did between its failures: whether it carried on, and where a new run began.

use super::launch;
use super::line::Line;
use super::text::prefix::Level;
use super::text::{ByHash, after, cut, hash, number, shape};
use super::vocabulary::{ALARMING, BANNER, NOISE, RECOVERY, SUCCESS, SUMMARY};

/// The start of a Python program, at a prompt or under `set -x`.
#[derive(Clone)]
pub struct Launch {
    pub line: u64,
    /// The hash of its name.
    pub program: u64,
    pub activity: Activity,
}

/// Counts of ordinary output since the log began. Two of them tell what happened in between.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Activity {
    pub run: u32,
    pub lines: u64,
    /// Metrics, counters and bars.
    pub progress: u64,
    /// Progress that carries on a series. A summary gives each metric once, and copying files is not the work.
    pub series: u64,
    /// The part of that which is not bars.
    pub metrics: u64,
    /// Progress after a failure that is like the progress before it.
    pub familiar_progress: u64,
    /// Lines of named figures after a failure that are unlike any before it, such as `mAP 0.41`.
    pub new_scores: u64,
    /// Lines that were passed over.
    pub unread: u64,
    /// Other lines after a failure that are like those before it.
    pub familiar: u64,
    /// Jobs that a scheduler has summed up.
    pub summaries: u64,
    /// Lines that a program printed rather than a person: logged, repeated, or too many to read.
    pub routine: u64,
    pub recoveries: u64,
    pub successes: u64,
    pub installs: u64,
    /// Times that the progress printed before a failure went straight on after it.
    pub resumptions: u64,
    /// Times that start-up output came again, as from the next command of a script.
    pub restarts: u64,
}

impl Activity {
    pub fn since(self, earlier: Self) -> Self {
        let gap = |count: fn(&Self) -> u64| count(&self).saturating_sub(count(&earlier));
        Self {
            run: self.run.saturating_sub(earlier.run),
            lines: gap(|it| it.lines),
            progress: gap(|it| it.progress),
            series: gap(|it| it.series),
            metrics: gap(|it| it.metrics),
            familiar_progress: gap(|it| it.familiar_progress),
            new_scores: gap(|it| it.new_scores),
            unread: gap(|it| it.unread),
            familiar: gap(|it| it.familiar),
            summaries: gap(|it| it.summaries),
            routine: gap(|it| it.routine),
            recoveries: gap(|it| it.recoveries),
            successes: gap(|it| it.successes),
            installs: gap(|it| it.installs),
            resumptions: gap(|it| it.resumptions),
            restarts: gap(|it| it.restarts),
        }
    }

    pub fn went_on(self) -> bool {
        self.progress >= 3 || self.routine >= 30
    }
}

/// How the log ended.
pub struct End {
    pub activity: Activity,
    /// Whether its last lines tell of success.
    pub is_well: bool,
    pub has_prose: bool,
    /// The line at which the latest run began, if one came before it.
    pub latest_run: Option<u64>,
    pub launches: Vec<Launch>,
}

/// A run of which nothing is seen yet but `nvidia-smi`, which scripts also call as they end.
#[derive(Clone)]
struct Doubtful {
    earlier_start: u64,
    other_lines: u64,
}

#[derive(Clone, Default)]
pub struct Timeline {
    /// Whether a person wrote around the log, as in a bug report.
    pub has_prose: bool,
    pub now: Activity,
    /// The line at which the latest run began.
    run_start: u64,
    doubtful: Option<Doubtful>,
    /// The shape of the first heading of a scheduler's summary.
    summary_heading: Option<u64>,
    /// Up to this value of `now.lines`, the scheduler may be repeating its prologue.
    epilogue_end: u64,
    /// The value of `now.lines` at the last word of success.
    succeeded_at: Option<u64>,
    /// The shapes of the first lines of the log, and whether several processes printed the very first.
    opening: Vec<u64>,
    opens_in_chorus: bool,
    /// Which of `opening` have come again since the last failure.
    reopened: u32,
    /// Banners and commands seen in this run.
    starts: Vec<u64>,
    /// The value of `now.lines` at this run's last failure.
    failed_at: Option<u64>,
    /// The same for the last failure of any run.
    last_failure: u64,
    /// The first words of the latest progress lines.
    labels: [u64; 4],
    /// The words before the first number of each of the latest progress lines.
    headings: [u64; 8],
    progress_in_a_row: u64,
    bar_count: u64,
    /// The value of `now.lines` when each shape was first seen.
    shapes: ByHash<u64>,
    /// The same for progress.
    progress_shapes: ByHash<u64>,
    /// The same for lines of named figures.
    score_shapes: ByHash<u64>,
    launches: Vec<Launch>,
}

impl Timeline {
    const OPENING_LINES: usize = 16;
    const MOST_SHAPES: usize = 4096;
    const MOST_LAUNCHES: usize = 1024;
    const EPILOGUE_LINES: u64 = 15;
    const FAREWELL_LINES: u64 = 2;

    pub fn note_failure(&mut self) {
        self.failed_at = Some(self.now.lines);
        self.last_failure = self.now.lines;
        self.progress_in_a_row = 0;
        self.reopened = 0;
        self.doubtful = None;
    }

    pub fn note_skipped(&mut self, lines: u64, bytes: u64) {
        let lines = lines.max(bytes / 200);
        self.now.lines += lines;
        self.now.routine += lines;
        self.now.unread += lines;
        // No failure takes this much output to wind down.
        self.now.progress += lines / 2000;
    }

    pub fn note_bar(&mut self, bar: &str) {
        // A bar is drawn once more as its process dies, and starts again from nothing in the next run.
        let count = after(bar, "| ").and_then(number).map_or(0, |(count, _)| count);
        let has_advanced = count > std::mem::replace(&mut self.bar_count, count);
        // The rest of a bar changes as it fills.
        let title = bar.split(|c: char| c.is_ascii_digit()).next().unwrap_or_default().trim();
        self.note_progress(bar, hash(title), has_advanced);
    }

    fn note_progress(&mut self, text: &str, shape: u64, may_resume: bool) {
        if self.progress_shapes.len() < Self::MOST_SHAPES {
            self.progress_shapes.entry(shape).or_insert(self.now.lines);
        }
        let is_familiar = self.progress_shapes.get(&shape).is_some_and(|&seen| seen < self.last_failure);
        self.now.familiar_progress += u64::from(is_familiar);
        let label = hash(first_word(text));
        let since_failure =
            self.failed_at.map(|at| self.now.lines - at).filter(|&lines| lines <= self.progress_in_a_row.min(2));
        if since_failure.is_some() {
            self.now.resumptions += u64::from(may_resume && self.labels.contains(&label));
        } else {
            self.labels[self.now.progress as usize % 4] = label;
        }
        let heading = hash(text.split(|c: char| c.is_ascii_digit()).next().unwrap_or_default().trim());
        let is_series = self.headings[..self.now.progress.min(8) as usize].contains(&heading);
        self.now.series += u64::from(is_series && !text.contains("B/s"));
        self.headings[self.now.progress as usize % 8] = heading;
        self.doubtful = None;
        self.now.progress += 1;
        self.now.lines += 1;
        self.progress_in_a_row += 1;
    }

    /// Takes a line of ordinary output, and tells whether a new run begins with it.
    pub fn note(&mut self, line: &Line, may_be_message: bool) -> bool {
        let text = cut(line.text.trim(), 300);
        let shape = shape(text.as_bytes());
        let is_progress = !may_be_message && line.is_progress();
        if line.has(SUMMARY) {
            self.note_summary(text, shape);
        }
        if let Some(program) = launch::program_started(line) {
            let launch = Launch { line: line.number, program, activity: self.now };
            self.launches.drain(..self.launches.len().saturating_sub(Self::MOST_LAUNCHES));
            self.launches.push(launch);
        }
        if !may_be_message && self.score_shapes.len() < Self::MOST_SHAPES && line.is_scores() {
            let seen = *self.score_shapes.entry(shape).or_insert(self.now.lines);
            self.now.new_scores += u64::from(seen >= self.last_failure);
        }
        let starts_run = !is_progress && self.starts_run(line, text, shape);
        self.has_prose |= self.now.lines < 40 && line.is_prose();
        if starts_run {
            self.start_run(line.number, text.contains("NVIDIA-SMI"));
        }
        let is_table = text.starts_with(['|', '+']);
        if let Some(doubtful) = self.doubtful.as_mut().filter(|_| !is_table) {
            doubtful.other_lines += 1;
        }
        if line.has(RECOVERY) && self.failed_at.is_some_and(|at| self.now.lines - at < 3) {
            self.now.recoveries += 1;
        }
        if line.has(SUCCESS) && !line.has(ALARMING) && !text.starts_with("wandb:") && !text.contains("exit code") {
            self.now.successes += 1;
            self.now.installs += u64::from(text.starts_with("Successfully installed"));
            self.succeeded_at = Some(self.now.lines);
        }
        if is_progress {
            let series = self.now.series;
            self.note_progress(text, shape, true);
            self.now.metrics += self.now.series - series;
            return starts_run;
        }
        self.now.lines += 1;
        let is_familiar = self.failed_at.is_some_and(|at| self.shapes.get(&shape).is_some_and(|&seen| seen <= at));
        let is_programs = !is_table && self.now.lines > self.epilogue_end && text.contains(char::is_alphabetic);
        self.now.familiar += u64::from(is_familiar && is_programs);
        if !may_be_message && !line.has(NOISE) && !text.starts_with("wandb:") && text.len() >= 12 {
            if self.shapes.len() >= Self::MOST_SHAPES {
                self.shapes.clear();
            }
            let is_repeat = *self.shapes.entry(shape).or_insert(self.now.lines) < self.now.lines;
            self.now.routine +=
                u64::from((is_repeat && !line.has(ALARMING) && !self.has_prose) || line.level == Some(Level::Info));
        }
        starts_run
    }

    fn note_summary(&mut self, heading: &str, shape: u64) {
        self.now.summaries += u64::from(*self.summary_heading.get_or_insert(shape) == shape);
        let heading = heading.to_ascii_lowercase();
        if heading.contains("epilog") {
            self.epilogue_end = self.now.lines + if heading.contains("end ") { 0 } else { Self::EPILOGUE_LINES };
        }
    }

    fn start_run(&mut self, line: u64, is_doubtful: bool) {
        self.doubtful = is_doubtful.then_some(Doubtful { earlier_start: self.run_start, other_lines: 0 });
        self.now.run += 1;
        self.run_start = line;
        self.failed_at = None;
        self.starts.drain(..self.starts.len().saturating_sub(1));
    }

    /// Nothing marks a new run but that output of the last one's start comes again after its failure.
    fn starts_run(&mut self, line: &Line, text: &str, shape: u64) -> bool {
        let command = line.command().filter(|command| !command.is_empty());
        if let Some(start) = command.map(hash).or(line.has(BANNER).then_some(shape)) {
            let is_repeat = self.starts.contains(&start);
            self.starts.retain(|other| *other != start);
            self.starts.drain(..self.starts.len().saturating_sub(64));
            self.starts.push(start);
            return is_repeat && self.failed_at.is_some();
        }
        if text.bytes().filter(u8::is_ascii_alphabetic).count() < 8 || line.rank.is_some_and(|rank| rank > 0) {
            return false;
        }
        if line.is_date() || self.now.lines < self.epilogue_end {
            return false;
        }
        let place = self.opening.iter().position(|other| *other == shape);
        let Some(failed_at) = self.failed_at else {
            if self.now.run == 0
                && self.now.progress == 0
                && self.now.lines < 40
                && self.opening.len() < Self::OPENING_LINES
            {
                self.opens_in_chorus |= place == Some(0);
                self.opening.extend(place.is_none().then_some(shape));
            }
            return false;
        };
        let Some(place) = place.filter(|_| line.level < Some(Level::Error)) else { return false };
        let before = self.reopened.count_ones();
        self.reopened |= 1 << place;
        self.now.restarts += u64::from(before == 3 && self.reopened.count_ones() == 4);
        // A process that starts late prints its first line amid the others' failures.
        let is_alone = !self.opens_in_chorus
            || (self.reopened.count_ones() > before && self.now.lines - failed_at < 12 && self.now.progress > 0);
        place == 0 && is_alone && !(line.has(ALARMING) && line.level.is_none() && !text.contains("Warning"))
    }

    pub fn end(mut self) -> End {
        if let Some(doubtful) = self.doubtful.filter(|it| it.other_lines <= Self::FAREWELL_LINES) {
            self.now.run -= 1;
            self.run_start = doubtful.earlier_start;
        }
        End {
            activity: self.now,
            is_well: self.succeeded_at.is_some_and(|at| self.now.lines - at <= 5),
            has_prose: self.has_prose,
            latest_run: (self.now.run > 0).then_some(self.run_start),
            launches: self.launches,
        }
    }
}

fn first_word(text: &str) -> &str {
    text.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty()).unwrap_or_default()
}
