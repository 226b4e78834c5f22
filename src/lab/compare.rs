//! Looks for a known failure in another observation. This is the one meaning of "the same failure".

use crate::classify::signature_text;
use crate::model::{Attempt, Ending, Failure, Match, Observation, Seen, SuiteRun, SuiteState};
use crate::parse::FailureText;
use crate::text::BoundedText;

pub fn compare(known: &Failure, other: &Failure) -> Match {
    let values =
        |failure: &Failure| FailureText::unsigned_values(&failure.error.message, &failure.output);
    if signature_text(known) == signature_text(other) && values(known) == values(other) {
        Match::Same
    } else if (known.ending, known.site()) == (other.ending, other.site()) {
        Match::SamePlace
    } else {
        Match::Different
    }
}

/// Only the test's own result counts: a run in which it has none shows nothing.
pub fn seen(known: &Failure, observation: &Observation) -> Seen {
    let target = known.suite.target().cloned();
    let errors = observation.build_errors.get(&target);
    let errors = errors.or(observation.build_errors.get(&None));
    match (observation.suite(&known.suite), errors) {
        (Some(run), _) if known.ending != Ending::BuildError => seen_in_suite(known, run),
        (_, Some(errors)) => match errors.iter().find(|error| error.suite == known.suite) {
            Some(error) if known.ending == Ending::BuildError => {
                Seen::Failed(compare(known, error))
            }
            _ => {
                let first = errors
                    .iter()
                    .flat_map(|failure| failure.error.message.lines())
                    .next();
                Seen::NoResult(format!("it does not build: {}", first.unwrap_or_default()))
            }
        },
        _ if observation.was_stopped => stopped(),
        _ if known.ending == Ending::BuildError => Seen::Passed,
        _ => Seen::Absent,
    }
}

fn seen_in_suite(known: &Failure, run: &SuiteRun) -> Seen {
    let is_stopped = matches!(run.state, SuiteState::Stopped | SuiteState::NotReached);
    let id = known.id();
    if let Some(failure) = run.failure(&id) {
        if let Some(seen) = seen_of_new_cases(known, failure) {
            return seen;
        }
        return match compare(known, failure) {
            // Errors are printed last, so a stopped run may not have got to this one.
            Match::Different if is_stopped => stopped(),
            found => Seen::Failed(found),
        };
    }
    let mut others = run.failures().peekable();
    match id.test() {
        Some(_) if run.attempts(&id).contains(&Attempt::Passed) => Seen::Passed,
        _ if is_stopped => stopped(),
        None if run.has_run() && others.peek().is_none() => Seen::Passed,
        // The suite's death has a name this time, or a test died in this one's place.
        _ if others.any(|failure| failure.ending != Ending::Failed) => {
            Seen::NoResult("its suite died".to_owned())
        }
        None if run.has_run() => Seen::NoResult("other tests failed in its place".to_owned()),
        _ => Seen::Absent,
    }
}

/// For a test of which only some cases are followed, what became of those.
fn seen_of_new_cases(known: &Failure, other: &Failure) -> Option<Seen> {
    if known.new_cases.is_empty() {
        return None;
    }
    let failing = FailureText::failing_cases(&other.output);
    let still_failing = known
        .new_cases
        .iter()
        .filter(|case| failing.contains(*case));
    match still_failing.count() {
        // It did not get as far as its cases, or some of its output is lost.
        _ if failing.is_empty() || BoundedText::was_cut(&other.output) => None,
        // Each case that is run is named, whatever its result.
        0 if !known
            .new_cases
            .iter()
            .all(|case| other.output.contains(case)) =>
        {
            Some(Seen::Absent)
        }
        0 => Some(Seen::Passed),
        all if all == known.new_cases.len() => Some(Seen::Failed(Match::Same)),
        _ => Some(Seen::Failed(Match::Different)),
    }
}

fn stopped() -> Seen {
    Seen::NoResult("it was stopped".to_owned())
}
