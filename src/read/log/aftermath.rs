//! Judges what became of the program after each event.

use super::cues::Cues;
use super::events::{Event, Said, What};
use super::launch;
use super::line_form;
use super::text::prefix::{Level, Prefixes};
use super::timeline::{Activity, End};
use super::traceback::{Raised, Traceback};
use crate::model::{Aftermath, Force};

/// Other processes may print this much progress between one's death and the launcher's notice of it.
const STRAGGLING_PROGRESS: u64 = 20;
/// A log this short is an excerpt, chosen because something in it is wrong.
const EXCERPT_LINES: u64 = 80;
/// A program that prints this many lines between a caught error and its next has got past the first.
const LEFT_BEHIND: u64 = 12;

#[derive(Clone, Copy, Debug)]
pub struct Fate {
    pub aftermath: Aftermath,
    pub force: Force,
    /// Whether it deserves a finding even if no rule knows it.
    pub is_notable: bool,
    /// Whether the program did much else afterwards.
    pub is_outlived: bool,
}

pub fn judge(events: &[Event], end: &End, cues: &Cues) -> Vec<Fate> {
    let is_ending = |event: &&Event| {
        matches!(&event.what, What::Line(said) if said.sign.force == Force::Ending || is_death(said, cues))
            || matches!(&event.what, What::Traceback(traceback) if is_launchers(traceback, cues))
    };
    let endings: Vec<_> = events.iter().filter(is_ending).filter(|event| !is_survived(event, end, cues)).collect();
    let rerun = last_rerun(events, end, cues);
    let fate = |event: &Event| {
        let moments = endings
            .iter()
            .flat_map(|ending| [(ending.line, ending.first, *ending), (ending.last_line, ending.last, *ending)]);
        let next = moments
            .filter(|(line, at, _)| *line > event.last_line && at.run == event.last.run)
            .min_by_key(|(line, ..)| *line);
        let to_ending = next.map(|(_, at, _)| at.since(event.last));
        let after = end.activity.since(event.last);
        let is_later_traceback = |other: &&Event| {
            other.last_line > event.last_line
                && other.last.run == event.last.run
                && matches!(&other.what, What::Traceback(it) if !is_launchers(it, cues))
        };
        let next_traceback = events.iter().find(is_later_traceback);
        let has_last_word = next.is_some_and(|(line, ..)| next_traceback.is_none_or(|other| other.line > line));
        let mut fate = match &event.what {
            What::Traceback(traceback) => {
                let is_left_behind = traceback.is_caught()
                    && traceback.frames().next().is_some()
                    && next_traceback.is_some_and(|next| next.last.since(event.last).lines >= LEFT_BEHIND);
                let is_handled = is_left_behind || is_handled(traceback, event, after, to_ending, end, cues);
                let aftermath = if is_handled { Aftermath::Handled } else { Aftermath::Current };
                Fate { aftermath, force: event.force(), is_notable: true, is_outlived: is_handled && after.went_on() }
            }
            What::Line(said) => {
                // Between a fatal line and the exit that it causes, a mere mention is part of the dying.
                let is_aftermath = said.sign.force == Force::Mention && follows_fatal_line(event, events);
                line_fate(said, event, after, to_ending, is_aftermath, end, cues)
            }
        };
        // Once a task has exited, Slurm cancels the others, and what they raise then comes of that.
        let ends_step = next
            .is_some_and(|(.., ending)| matches!(&ending.what, What::Line(said) if cues.step_ended.start(&said.text)));
        if ends_step
            && has_last_word
            && fate.force == Force::Error
            && fate.is_notable
            && fate.aftermath == Aftermath::Current
        {
            fate.force = Force::Fatal;
        }
        // Two programs of one job may start with the same words, as a rerun does.
        let is_followed_by_another = matches!(&event.what, What::Traceback(it)
            if it.ends_program() && (has_other_metrics(event.last, after) || names_another_program(it, event, end)))
            && !events.iter().any(|other| other.last_line > event.last_line && other.force() == Force::Fatal);
        if (is_superseded(event, after) && !is_followed_by_another)
            || (event.last_line <= rerun && fate.aftermath == Aftermath::Current)
        {
            fate.aftermath = Aftermath::Superseded;
        }
        fate
    };
    events.iter().map(fate).collect()
}

/// The last line of the runs before the latest, where nothing marks a run but that one script died twice.
fn last_rerun(events: &[Event], end: &End, cues: &Cues) -> u64 {
    let tracebacks = events.iter().filter_map(|event| match &event.what {
        What::Traceback(traceback) if event.last.run == end.activity.run => Some((event, traceback)),
        _ => None,
    });
    let mut tracebacks: Vec<_> = tracebacks.collect();
    tracebacks.sort_by_key(|(event, _)| event.last_line);
    let Some(at) = tracebacks.iter().rposition(|(_, traceback)| traceback.script().is_some()) else { return 0 };
    let (last, script) = (tracebacks[at].0, tracebacks[at].1.script());
    let is_launched = tracebacks[at..].iter().any(|(_, traceback)| is_launchers(traceback, cues));
    let is_alone = |(event, traceback): &(&Event, &Traceback)| event.rank.is_none() && !traceback.is_mixed;
    let before = tracebacks[..at].iter().filter(|(event, _)| event.last_line < last.first_line || last.count > 1);
    let launcher_lines =
        events.iter().filter(|event| matches!(&event.what, What::Traceback(it) if is_launchers(it, cues)));
    let launcher_ended = launcher_lines
        .flat_map(|event| [event.line, event.previous_line, event.last_line])
        .filter(|&line| line < last.last_line)
        .max();
    let died = before.filter(|it| it.1.script() == script && !is_launched && is_alone(it) && is_alone(&tracebacks[at]));
    // A report's first error is its subject; the rest is what its author tried.
    if end.has_prose { 0 } else { died.map(|(event, _)| event.last_line).chain(launcher_ended).max().unwrap_or(0) }
}

fn follows_fatal_line(event: &Event, events: &[Event]) -> bool {
    events.iter().take_while(|other| other.line < event.line).any(|other| {
        let since = event.first.since(other.first);
        matches!(other.what, What::Line(_)) && other.force() == Force::Fatal && since.run == 0 && !since.went_on()
    })
}

fn is_death(said: &Said, cues: &Cues) -> bool {
    said.sign.force == Force::Fatal && cues.death.are_in(&said.text)
}

fn is_launchers(traceback: &Traceback, cues: &Cues) -> bool {
    let names = traceback.chain.iter().filter_map(|raised| raised.name.as_deref());
    names.into_iter().any(|name| cues.launcher.end(name))
}

fn is_in_script(event: &Event) -> bool {
    matches!(&event.what, What::Line(said) if line_form::is_seen_by_script(&said.text))
}

/// A script that goes on to its next command is still the same job, and has failed.
fn is_superseded(event: &Event, after: Activity) -> bool {
    after.run > 0 || (after.restarts > 0 && after.went_on() && !is_in_script(event))
}

fn is_survived(event: &Event, end: &End, cues: &Cues) -> bool {
    let after = end.activity.since(event.last);
    // A compiler's error or an exit code may be a helper's, which the program can do without.
    let may_be_helpers = matches!(&event.what, What::Line(said) if !cues.last.are_in(&said.text));
    let enough = if may_be_helpers { 3 } else { STRAGGLING_PROGRESS };
    let did_much = (after.progress >= enough && after.resumptions == 0) || (may_be_helpers && after.routine >= 300);
    after.run == 0 && !is_in_script(event) && (did_much || after.installs > 0 || (after.went_on() && end.is_well))
}

/// Errors in finalisers, and in the threads of an experiment tracker, do not stop the work.
fn is_housekeeping(traceback: &Traceback, cues: &Cues) -> bool {
    let Some(top) = traceback.top_frame() else { return false };
    let is_trackers = |function: &str| {
        function == "_bootstrap_inner"
            && traceback.frames().any(|frame| frame.package().is_some_and(|name| cues.tracker.hold(&name)))
    };
    matches!(&*top.function, "__del__" | "_run_finalizers" | "_exitfunc")
        || top.path.ends_with("resource_tracker.py")
        || (is_trackers(&top.function) && !traceback.frames().any(|frame| frame.is_users()))
}

/// A library's thread finds its pipe closed when the program ends, well or badly.
fn is_thread_left_over(traceback: &Traceback) -> bool {
    let name = traceback.chain.last().and_then(|raised| raised.name.as_deref());
    traceback.top_frame().is_some_and(|top| &*top.function == "_bootstrap_inner")
        && matches!(name, Some("EOFError" | "BrokenPipeError"))
        && !traceback.frames().any(|frame| frame.is_users())
}

fn is_clean_exit(raised: &Raised) -> bool {
    raised.name.as_deref() == Some("SystemExit") && matches!(raised.message.lines().next(), None | Some("0" | "None"))
}

fn is_handled(
    traceback: &Traceback,
    event: &Event,
    after: Activity,
    to_ending: Option<Activity>,
    end: &End,
    cues: &Cues,
) -> bool {
    let intro = traceback.before.last().map_or("", |line| line);
    if cues.ignored.start(intro.trim_start()) {
        return true;
    }
    let is_passing = |raised: &Raised| raised.stack.0.is_empty() && cues.passing.are_in(&raised.message);
    if is_housekeeping(traceback, cues) || (traceback.chain.iter().any(is_passing) && after.lines > 0) {
        return true;
    }
    if traceback.chain.last().is_some_and(is_clean_exit) || (is_thread_left_over(traceback) && event.first.progress > 0)
    {
        return true;
    }
    let logged = Prefixes::default().split(intro);
    let is_light = |level: Option<Level>| level.is_some_and(|level| level <= Level::Warning);
    let is_caught = traceback.is_caught();
    let is_warning = is_caught && (is_light(traceback.level) || logged.level == Some(Level::Warning));
    let says_it_goes_on =
        cues.going_on.are_in(&intro.to_ascii_lowercase()) && (is_caught || logged.level >= Some(Level::Warning));
    let is_excused = is_warning || says_it_goes_on;
    let recurs = event.last.since(event.first).progress >= STRAGGLING_PROGRESS && event.count > 1;

    let span = to_ending.unwrap_or(after);
    let shows_life = span.progress > 0 || span.successes > 0;
    if (is_excused && (span.lines > 0 && is_caught || shows_life))
        || (span.recoveries > 0 && (span.progress > 1 || shows_life && is_caught))
    {
        return true;
    }
    if is_caught || logged.level == Some(Level::Error) && to_ending.is_none() {
        let is_passing_remark = traceback.frames().next().is_none() && (span.routine >= 5 || span.progress >= 2);
        let goes_on =
            recurs || is_passing_remark || (end.is_well && span.successes > 0 && (span.routine >= 3 || is_caught));
        return span.went_on() || span.installs > 0 || (to_ending.is_none() && goes_on);
    }
    let is_final = traceback.ends_program() && after.installs == 0;
    if is_final && names_another_program(traceback, event, end) {
        return false;
    }
    if to_ending.is_some() {
        return span.progress >= 2 * STRAGGLING_PROGRESS && span.resumptions == 0;
    }
    if is_final && (has_other_metrics(event.last, after) || !may_be_same_program(event.last, after)) {
        return false;
    }
    // It reached the top of its process, so progress that goes straight on is another process's.
    let is_surely_uncaught =
        traceback.rank.is_some() || traceback.top_frame().is_some_and(|top| &*top.function == "_run_module_as_main");
    let enough = if is_surely_uncaught { STRAGGLING_PROGRESS } else { 3 };
    (after.progress >= enough && (after.resumptions == 0 || recurs))
        || (after.went_on() && end.is_well && !is_surely_uncaught)
        || after.installs > 0
}

fn has_other_metrics(before: Activity, after: Activity) -> bool {
    // A rerun's own metrics may be among the lines that were passed over.
    let has_others = after.metrics >= 3 || after.new_scores >= if after.unread == 0 { 1 } else { 3 };
    before.metrics >= 2 && has_others && after.familiar_progress == 0
}

/// Whether the log shows another program being started after this one's death, and never this one again.
fn names_another_program(traceback: &Traceback, event: &Event, end: &End) -> bool {
    let (earlier, later) = end.launches.split_at(end.launches.partition_point(|it| it.line <= event.last_line));
    // Scripts try things with `python -c`, and expect some of them to fail.
    let is_probe = traceback.top_frame().is_some_and(|top| matches!(&*top.path, "<string>" | "<stdin>"));
    let own = [traceback.script().map(launch::program), earlier.last().map(|it| it.program)];
    !is_probe
        && own.iter().any(Option::is_some)
        && later.first().is_some_and(|next| !next.activity.since(event.last).went_on())
        && later.iter().all(|it| !own.contains(&Some(it.program)))
}

/// Whether the output after a death can be the program's own, rather than the next program's or the scheduler's.
fn may_be_same_program(before: Activity, after: Activity) -> bool {
    let has_metrics = after.series > 0;
    // Nothing tells how the output of a program looks if it died before it printed any.
    let is_unheard = before.lines < 3 && after.summaries == 0 && !has_metrics;
    // Two programs print the same libraries' notices, so where both print metrics, those decide.
    let is_familiar = if before.series > 0 && has_metrics { after.familiar_progress > 0 } else { after.familiar >= 2 };
    is_familiar || is_unheard || after.summaries > 1
}

fn line_fate(
    said: &Said,
    event: &Event,
    after: Activity,
    to_ending: Option<Activity>,
    is_aftermath: bool,
    end: &End,
    cues: &Cues,
) -> Fate {
    let fate = |is_handled: bool, force, is_notable, is_outlived| Fate {
        aftermath: if is_handled { Aftermath::Handled } else { Aftermath::Current },
        force,
        is_notable,
        is_outlived,
    };
    let force = said.sign.force;
    let span = to_ending.unwrap_or(after);
    if matches!(force, Force::Fatal | Force::Ending) {
        let is_survived = is_survived(event, end, cues)
            && !(to_ending.is_some() && span.progress < STRAGGLING_PROGRESS && span.installs == 0);
        return fate(is_survived, force, !is_survived || force == Force::Fatal, is_survived);
    }
    let is_outlived = span.went_on() || span.installs > 0;
    let between = event.last.since(event.first);
    let recurs = between.progress >= STRAGGLING_PROGRESS || (between.went_on() && event.count >= 5);
    let reach = if force == Force::Error { 25 } else { 4 };
    let is_last_word = to_ending.is_some_and(|span| span.lines <= reach && !span.went_on()) && !recurs && !is_aftermath;
    if is_last_word && said.sign.is_alarming && !said.sign.is_excused {
        return fate(false, Force::Error, true, false);
    }
    if said.is_parting && is_last_word {
        return fate(false, Force::Mention, true, false);
    }
    let shows_life = span.progress > 0 || span.successes > 0;
    let is_handled = line_form::is_from_chore(&said.text, after.lines >= 2)
        || said.sign.is_excused
        || is_outlived
        || recurs
        || (shows_life && (force == Force::Mention || end.is_well));
    let is_excerpt = end.activity.lines <= EXCERPT_LINES;
    if force == Force::Error
        && said.sign.is_alarming
        && !is_handled
        && !shows_life
        && (after.lines <= 8 && after.routine < 3 || after.routine == 0 && (is_excerpt || end.has_prose))
    {
        return fate(false, force, true, false);
    }
    // Too weak for an error, but the best lead if nothing else is found.
    let is_lead = said.sign.is_alarming && !is_outlived && !recurs && !end.is_well && after.progress == 0;
    let is_routine_warning =
        said.sign.is_excused && (end.activity.lines > EXCERPT_LINES / 2 || cues.routine.are_in(&said.text));
    let is_near = (is_excerpt && !is_routine_warning)
        || (force == Force::Error && after.routine < 10)
        || (after.lines <= 2 && !said.sign.is_excused);
    fate(is_handled, if is_lead && is_near { Force::Mention } else { force }, is_lead && is_near, is_outlived)
}
