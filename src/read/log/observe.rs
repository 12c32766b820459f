//! Turns a log's events into observations for the rules.

use std::borrow::Cow;

use super::aftermath::Fate;
use super::events::{Event, Said, What};
use super::excerpt;
use super::listener::SHORT_PASTE;
use super::text::clean::with_straight_quotes;
use super::text::{after, cut, raised};
use super::traceback::frame::Frame;
use super::traceback::{Dialect, Link, Raised, Traceback};
use crate::model::kinds::log::{Exception, Line};
use crate::model::{Aftermath, Evidence, Force, Moment, Observation, Seen};
use crate::secrets;

const LONGEST_HEADLINE: usize = 160;

pub fn observations(source: &str, lines: u64, events: &[Event], fates: &[Fate]) -> Vec<Observation> {
    let is_bare_paste = lines <= SHORT_PASTE && fates.iter().all(|fate| fate.force != Force::Fatal);
    let mut all = Vec::new();
    let mut episode = 0;
    for (index, (event, fate)) in events.iter().zip(fates).enumerate() {
        let since = event.first.since(events[index.saturating_sub(1)].first);
        let is_test = matches!(&event.what, What::Traceback(traceback) if traceback.dialect == Dialect::Pytest);
        episode += u32::from(since.run > 0 || since.went_on() || is_test);
        let evidence = |line, text: &str| Evidence {
            rank: event.rank,
            count: event.count,
            ..Evidence::new(source, text).at_line(line)
        };
        let found = match &event.what {
            What::Traceback(traceback) => exceptions(traceback, &evidence),
            What::Line(said) => line(said, fate, is_bare_paste, evidence(event.line, &excerpt::of_line(said))),
        };
        // What the program had often got past counts from the last time.
        let recurs = event.last.since(event.first).progress >= 20;
        let (first_line, last_line) =
            if recurs { (event.last_line, event.last_line) } else { (event.first_line, event.line) };
        let moment = Moment {
            log: 0,
            incident: index as u32,
            episode,
            first_line,
            last_line,
            time: event.time,
            force: fate.force,
        };
        all.extend(found.into_iter().map(|it| Observation { aftermath: fate.aftermath, moment: Some(moment), ..it }));
    }
    all.iter_mut().for_each(|observation| straighten_quotes(&mut observation.seen));
    all
}

fn straighten_quotes(seen: &mut Seen) {
    let (message, lists) = match seen {
        Seen::Exception(it) => (&mut it.message, vec![&mut it.frame, &mut it.chain, &mut it.before]),
        Seen::Line(it) => (&mut it.message, vec![&mut it.before, &mut it.after]),
        _ => return,
    };
    for text in lists.into_iter().flatten().chain([message]) {
        if let Cow::Owned(straight) = with_straight_quotes(text) {
            *text = straight;
        }
    }
}

fn headline(text: &str) -> String {
    let text = text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default().trim();
    if text.len() > LONGEST_HEADLINE { format!("{}…", secrets::cut(text, LONGEST_HEADLINE)) } else { text.to_owned() }
}

fn titled(raised: &Raised, message: &str) -> String {
    match &raised.name {
        Some(name) if message.is_empty() => name.clone(),
        Some(name) => format!("{name}: {message}"),
        None => message.to_owned(),
    }
}

/// Exceptions that libraries raise and catch in the normal course of things.
fn is_control_flow(raised: &Raised) -> bool {
    let class = raised.name.as_deref().and_then(|name| name.rsplit('.').next()).unwrap_or_default();
    matches!(class, "Empty" | "StopIteration" | "_FallbackException" | "SimplifiedTraceback")
        || class.ends_with("RemoteTraceback")
}

/// The chain's indices, the likeliest root cause first.
fn by_preference(chain: &[Raised]) -> Vec<usize> {
    let mut order = Vec::new();
    let mut end = chain.len();
    while end > 0 {
        let start = (0..end).rfind(|&at| chain[at].link != Link::Cause).unwrap_or(0);
        order.extend(start..end);
        end = start;
    }
    order.sort_by_key(|&at| (is_control_flow(&chain[at]), !chain[at].is_whole));
    order
}

fn exceptions(traceback: &Traceback, evidence: &impl Fn(u64, &str) -> Evidence) -> Vec<Observation> {
    let chain = &traceback.chain;
    let order = by_preference(chain);
    let quote = |at: usize| evidence(chain[at].line, &titled(&chain[at], &excerpt::of_message(&chain[at].message).0));
    let observe = |&at: &usize| {
        let raised = &chain[at];
        let frames = stack_of(traceback, at);
        let mut observation = Observation::new(fields(traceback, at, &frames));
        let own = frames.iter().copied().chain(traceback.frames().rev()).find(|frame| frame.is_users());
        observation.location = own.map(Frame::location);
        observation.evidence = quotes(raised, frames.first().copied(), evidence);

        let mut others = vec![traceback.outermost(), order[0], 0, chain.len().saturating_sub(2)];
        others.retain(|&other| other != at && !is_control_flow(&chain[other]));
        let adds_nothing = |other: usize| {
            let words = chain[other].message.trim();
            (!raised.message.is_empty() && words.contains(cut(&raised.message, 60)))
                || (other < at && words.ends_with(':') && words.len() < 40)
        };
        let others = others.into_iter().filter(|&other| !adds_nothing(other) && chain[other].is_whole);
        let place = observation.evidence.len().min(2);
        observation.evidence.splice(place..place, others.map(quote));
        // A wrapper speaks only through a rule; so does an exception that led to a more telling one.
        let wraps = chain.get(at + 1).is_some_and(|next| next.link == Link::Inner && next.is_whole);
        let is_telling = at == order[0] || !(wraps || is_control_flow(raised));
        observation.headline = is_telling.then(|| match raised.name.is_some() || !raised.message.is_empty() {
            true => headline(&titled(raised, raised.message.trim_start())),
            false => "a traceback that is cut off before it names its error".to_owned(),
        });
        observation
    };
    order.iter().map(observe).collect()
}

/// Innermost first. An exception quoted in a message, or sent by a worker, goes on through the frames around it.
fn stack_of(traceback: &Traceback, at: usize) -> Vec<&Frame> {
    let chain = &traceback.chain;
    let mut frames: Vec<_> = chain[at].stack.0.iter().rev().collect();
    if at > traceback.outermost() {
        frames.extend(chain[traceback.outermost()].stack.0.iter().rev());
    }
    frames
}

fn fields(traceback: &Traceback, at: usize, frames: &[&Frame]) -> Exception {
    let raised = &traceback.chain[at];
    let others = traceback.chain.iter().enumerate().filter(|(other, _)| *other != at);
    Exception {
        r#type: raised.name.clone(),
        message: raised.message.clone(),
        chain: others.map(|(_, other)| titled(other, &other.message)).collect(),
        before: traceback.before.iter().map(ToString::to_string).collect(),
        rank: traceback.rank,
        ..Exception::through(frames.iter().map(|frame| frame.observed()).collect())
    }
}

fn quotes(raised: &Raised, innermost: Option<&Frame>, evidence: &impl Fn(u64, &str) -> Evidence) -> Vec<Evidence> {
    let (opening, further) = excerpt::of_message(&raised.message);
    let text = titled(raised, &opening);
    let mut pieces = Vec::new();
    let head = secrets::head(&text, Evidence::LIMIT);
    if !text.is_empty() {
        pieces.push(evidence(raised.line, head));
    }
    // Long messages often keep the reason for last.
    if head.len() < text.len() && further.is_empty() {
        // The name that shows a value to be secret may come before the cut.
        let text = secrets::mask(&text, &[]);
        let tail = text.char_indices().rev().nth(Evidence::LIMIT * 2 / 3).map_or(0, |(at, _)| at);
        pieces.push(evidence(raised.line, &format!("…{}", &text[tail..])));
    }
    pieces.extend(further.into_iter().map(|(index, line)| evidence(raised.line + index as u64, line)));
    if let Some(frame) = innermost.filter(|_| raised.message.is_empty() || !raised.is_whole) {
        pieces.push(evidence(raised.line, frame.source.as_deref().unwrap_or(&frame.path)));
    }
    pieces
}

fn line(said: &Said, fate: &Fate, is_bare_paste: bool, evidence: Evidence) -> Vec<Observation> {
    let body = said.text[said.body..].trim();
    let mut found = Vec::new();
    if said.may_match || fate.is_notable {
        let line = Line {
            message: said.text.clone(),
            before: said.before.clone(),
            after: said.after.clone(),
            rank: evidence.rank,
        };
        // Tools wrap a sentence over lines, or give the reason below a heading.
        let joined =
            evidence.text.contains('\n').then(|| Line { message: evidence.text.replace('\n', " "), ..line.clone() });
        found.push(Observation { headline: fate.is_notable.then(|| headline(body)), ..Observation::new(line) });
        found.extend(joined.map(Observation::new));
    }
    let is_current = !fate.is_outlived && fate.aftermath != Aftermath::Superseded;
    if is_current && (said.sign.is_alarming || (is_bare_paste && !said.is_parting)) {
        let exception = |name: Option<&str>, message: &str| {
            let (message, before) = (message.to_owned(), said.before.clone());
            Observation::new(Exception {
                r#type: name.map(str::to_owned),
                message,
                before,
                rank: evidence.rank,
                ..Exception::default()
            })
        };
        match raised::quoted(body) {
            Some(raise) => found.push(exception(Some(raise.name), raise.message)),
            // Its words may be an exception's, but the program chose to go on.
            None if said.sign.is_excused && !is_bare_paste => {}
            None => {
                // `Cannot load the model: <message>`, or C++'s `what():  <message>`.
                let reason = evidence
                    .text
                    .get(said.body..)
                    .and_then(|text| after(text, ": ").or(after(text, ":\n")))
                    .map(str::trim);
                found.extend([Some(body), reason].into_iter().flatten().map(|message| exception(None, message)));
            }
        }
    }
    let location = said.frames.iter().find(|frame| frame.is_users()).map(Frame::location);
    let crashed_in = said.frames.first().filter(|frame| !frame.is_users());
    let crashed_in = crashed_in
        .map(|frame| Evidence { text: format!("in {} of {}", frame.function, frame.path), ..evidence.clone() });
    for observation in &mut found {
        observation.evidence = [evidence.clone()].into_iter().chain(crashed_in.clone()).collect();
        observation.location.clone_from(&location);
    }
    found
}
