//! Pulls a stored lever again, to see the failure.

use super::answer::Reproducer;
use super::bench::{Bench, Company, Stopped};
use super::lever::Lever;
use super::runs::Runs;
use super::spot::Spot;
use super::symptom::Fault;
use super::wording;
use crate::model::{Flakiness, TestId};

/// A lever may miss twice in twenty.
const ATTEMPTS: usize = 3;
/// An edit may have moved a spot nearer to where another was.
const CANDIDATES: usize = 3;
/// How often a test is recorded anew for a spot that has not shown itself.
const SEARCHES: usize = 3;

pub struct Replay {
    /// The one that made the test fail, or else the likeliest.
    pub lever: Lever,
    pub fault: Option<Fault>,
    pub flakiness: Flakiness,
    /// Whether it has passed or failed in any run.
    pub has_a_result: bool,
}

/// `None` if the lever's spot is no longer there.
pub fn replay(bench: &mut dyn Bench, reproducer: &Reproducer) -> Result<Option<Replay>, Stopped> {
    let mut runs = Runs::new(bench);
    let levers = in_this_build(&mut runs, &reproducer.lever)?;
    let Some(mut lever) = levers.first() else {
        return Ok(None);
    };
    let (mut flakiness, mut fault) = (Flakiness::default(), None);
    let mut has_passed = false;
    for attempt in levers.iter().flat_map(|lever| [lever; ATTEMPTS]) {
        let run = runs.run(attempt, Company::Alone)?;
        has_passed |= run.has_passed();
        fault = run.fault().cloned();
        if let Some(fault) = &fault {
            lever = attempt;
            flakiness.trigger = Some(format!("it fails {}", wording::trigger(lever)));
            flakiness.location = lever.spot().and_then(|spot| spot.location().cloned());
            if !reproducer.symptom.on_any_line().fits(&fault.symptom) {
                flakiness
                    .notes
                    .push("this is not the failure that it had before".to_owned());
            }
            break;
        }
    }
    let lever = lever.clone();
    Ok(Some(Replay {
        lever,
        has_a_result: has_passed || fault.is_some(),
        fault,
        flakiness,
    }))
}

/// A spot's addresses hold for one build, so it is looked for again. The likeliest come first.
pub fn in_this_build(runs: &mut Runs<'_>, stored: &Lever) -> Result<Vec<Lever>, Stopped> {
    let Some(wanted) = stored.spot() else {
        return Ok(vec![stored.clone()]);
    };
    let mut stored = stored.clone();
    if let Some((wanted, test)) = stored.second_spot() {
        let found = look_for(runs, wanted, test)?.into_iter().next();
        match (&mut stored, found) {
            (Lever::Hold(hold), Some(spot)) => hold.second_spot = Some(spot),
            _ => return Ok(Vec::new()),
        }
    }
    let found = look_for(runs, wanted, stored.held_test())?.into_iter();
    Ok(found.take(CANDIDATES).map(|spot| stored.at(spot)).collect())
}

/// The spots of the subject, or of this other test, that may be the one that is `wanted`.
fn look_for(
    runs: &mut Runs<'_>,
    wanted: &Spot,
    test: Option<&TestId>,
) -> Result<Vec<Spot>, Stopped> {
    let mut found = Vec::new();
    for _ in 0..SEARCHES {
        runs.forget_traces();
        found.extend(runs.spots(test, wanted.call.is_memory())?);
        found.retain(|spot| spot.distance(wanted).may_be_none());
        if !found.is_empty() {
            break;
        }
    }
    found.sort_by_key(|spot| spot.distance(wanted));
    Ok(found)
}
