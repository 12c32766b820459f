//! Between reading and judging: finds out whose code failed in a log, and which fault of `check`'s it was.

mod complaint;
mod inquiry;
mod replay;
mod suspects;

use crate::model::kinds::log::Frame;
use crate::model::{Aftermath, Basis, Facts, Fault, Observation, Seen};
use crate::read::imports::Environment;
use crate::read::imports::knowledge::Knowledge;
use crate::system::Caller;
use crate::system::table::Tables;
use complaint::Complaint;
use inquiry::{Inquiry, distribution_of};

/// Names the distribution of each frame, and gives each error that it can the `fault` that it shows.
/// `local` is given if the facts are this machine's, so that installed files may be read.
pub fn investigate(
    observations: &mut [Observation],
    knowledge: &Knowledge,
    tables: &Tables,
    facts: &Facts,
    local: Option<&Caller>,
) {
    // A log that names other versions was written before the environment changed, or in another.
    let installed = local.and_then(|caller| Environment::new(facts, knowledge, caller)).filter(Environment::fits_facts);
    let (is_here, nobody) = (installed.is_some(), Caller::at(""));
    let environment = installed.unwrap_or_else(|| Environment::reported(facts, knowledge, &nobody));
    for observation in observations.iter_mut() {
        if let Seen::Exception(exception) = &mut observation.seen {
            name_distributions(&mut exception.stack, &environment);
        }
        observation.fault = fault(&observation.seen, &environment).map(Box::new);
    }
    if is_here {
        confirm(observations, &environment);
    }
    observations.iter_mut().for_each(|observation| suspect_versions(observation, &environment, tables));
}

/// For an exception that neither the API table nor the files explain.
fn suspect_versions(observation: &mut Observation, environment: &Environment, tables: &Tables) {
    let (Seen::Exception(exception), fault) = (&observation.seen, observation.fault.as_deref()) else { return };
    let is_open = match fault.map(|fault| &fault.seen) {
        Some(Seen::MissingName(it)) => it.agreement.is_none() && it.internal,
        Some(Seen::MissingAttribute(it)) => it.agreement.is_none(),
        Some(Seen::BadKeyword(it)) => it.agreement.is_none() && it.earlier.is_none(),
        seen => seen.is_none(),
    };
    let wording = fault.map_or(0, |fault| fault.wording);
    let seen = is_open.then(|| {
        suspects::failed_assert(exception, environment, tables)
            .or_else(|| suspects::unmet_requirement(exception, environment))
            .or_else(|| suspects::drift(exception, environment, tables).filter(|_| fault.is_none()))
    });
    if let Some(seen) = seen.flatten() {
        observation.fault = Some(Box::new(Fault { seen, basis: Basis::Error, wording }));
    }
}

fn name_distributions(stack: &mut [Frame], environment: &Environment) {
    for frames in stack.chunk_by_mut(|one, next| (one.owner, &one.package) == (next.owner, &next.package)) {
        let distribution = distribution_of(&frames[0], environment);
        frames.iter_mut().for_each(|frame| frame.distribution.clone_from(&distribution));
    }
}

fn fault(seen: &Seen, environment: &Environment) -> Option<Fault> {
    let (message, class, stack) = match seen {
        Seen::Exception(it) => (&it.message, it.r#type.as_deref(), it.stack.as_slice()),
        Seen::Line(it) => (&it.message, None, [].as_slice()),
        _ => return None,
    };
    let complaint = Complaint::read(message, class, stack.first().and_then(|frame| frame.source.as_deref()))?;
    let is_raised = matches!(seen, Seen::Exception(_)) || matches!(complaint, Complaint::Module { is_main: true, .. });
    let seen = Inquiry { environment, stack }.settle(complaint);
    // Healthy programs mention what they do without. That is worth a word only where a known package is concerned.
    let is_telling = match &seen {
        Seen::MissingModule(it) => !it.requirements.is_empty(),
        Seen::MissingName(it) => it.provider.is_some(),
        _ => false,
    };
    let basis = if is_raised { Basis::Error } else { Basis::Mention };
    (is_raised || is_telling).then(|| Fault { seen, basis, wording: complaint.wording() })
}

/// Replaces what a message said by what the files show, for the first failure where they may show more.
fn confirm(observations: &mut [Observation], environment: &Environment) {
    let incident = |it: &Observation| it.moment.map(|moment| (moment.log, moment.incident));
    // The exceptions of a chain come likeliest cause first, and only the outermost has the script's frames.
    for chain in observations.chunk_by_mut(|one, next| incident(one) == incident(next)) {
        let Seen::Exception(cause) = &chain[0].seen else { continue };
        let said = chain[0].fault.as_deref();
        let seen = said.map(|fault| &fault.seen);
        if chain[0].aftermath != Aftermath::Current || !replay::is_worthwhile(cause, seen, environment) {
            continue;
        }
        let mut stacks = chain.iter().filter_map(|it| match &it.seen {
            Seen::Exception(exception) => Some(exception.stack.as_slice()),
            _ => None,
        });
        let Some((script, stack)) = stacks.find_map(|stack| Some((replay::script(stack, seen, environment)?, stack)))
        else {
            continue;
        };
        let foreseen = replay::failures(script, environment);
        if let Some(same) =
            foreseen.into_iter().find(|it| replay::is_same(it, &cause.message, stack, &environment.caller.folder))
        {
            let wording = said.map_or(0, |fault| fault.wording);
            chain[0].fault = Some(Box::new(Fault { seen: same.seen, basis: Basis::Files, wording }));
            // The log has the error and the way to it already.
            let is_new = |source: &str| !matches!(source, "expected" | "import chain");
            chain[0].evidence.extend(same.evidence.into_iter().filter(|it| it.line.is_none() && is_new(&it.source)));
        }
        return;
    }
}
