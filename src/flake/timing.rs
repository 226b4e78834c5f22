//! The levers that change which thread is quicker.

use std::time::Duration;

use super::answer::{Claim, Findings};
use super::bench::{Company, Stopped};
use super::lever::Lever;
use super::proof::{Standard, State};
use super::protocol::{Call, TEST_THREAD, childs_thread};
use super::runs::Runs;
use super::symptom::Fault;
use crate::model::FlakeSource;
use crate::text::count;

/// One turn of the scheduler. Any busy machine makes a thread this late.
const SHORT_PAUSE: Duration = Duration::from_millis(4);
/// How many spots of each kind are tried in a test that has never failed.
const MAX_NUDGES: usize = 100;
/// How many of the processes that a test starts are made late, in turn.
const MAX_CHILDREN: usize = 3;
const MIN_SLOWDOWN: Duration = Duration::from_millis(4);

/// Pauses the test at one spot in each run: at its calls for memory, or else at its other calls.
/// Returns how the last proof ended, and [`State::Unreliable`] if no pause gives the failure.
pub fn try_pauses(
    runs: &mut Runs<'_>,
    findings: &mut Findings,
    at_memory: bool,
) -> Result<State, Stopped> {
    let trace = runs.trace()?;
    let reads_a_clock = trace.count(Call::Instant) + trace.count(Call::Clock) > 0;
    if at_memory && !trace.has_helpers() && !reads_a_clock {
        return Ok(State::Unreliable);
    }
    let (spots, length) = (runs.spots(None, at_memory)?, runs.pause());
    let what = if at_memory {
        "where it locks, allocates or frees"
    } else {
        "around its calls to the system"
    };
    let step = format!("a pause at {} {what}", count(spots.len(), "place"));
    if spots.is_empty() {
        return Ok(State::Unreliable);
    }
    runs.bench.begin(&step);
    for spot in &spots {
        let lever = Lever::Pause {
            spot: spot.clone(),
            length,
        };
        if !runs.is_promising(&lever)? {
            continue;
        }
        let cures = cures(runs, Some(spot.thread))?;
        let short = Lever::Pause {
            spot: spot.clone(),
            length: SHORT_PAUSE,
        };
        let mut state = State::Unreliable;
        if runs.fails(&short, 5)? {
            state = findings.prove(runs, claim(short, cures.clone(), Standard::Margin))?;
        }
        if state == State::Unreliable {
            state = findings.prove(runs, claim(lever, cures, Standard::Rate))?;
        }
        match state {
            State::Unreliable => runs.bench.begin(&step),
            state => return Ok(state),
        }
    }
    findings.tried.push(step);
    Ok(State::Unreliable)
}

/// For a test that has not failed by itself: the first failure that a short pause gives twice.
pub fn nudge(runs: &mut Runs<'_>) -> Result<Option<Fault>, Stopped> {
    runs.bench.begin("the short delays of a busy machine");
    let mut spots = runs.spots(None, false)?;
    spots.truncate(MAX_NUDGES);
    if runs.trace()?.has_helpers() {
        let at_locks = runs.spots(None, true)?.into_iter();
        spots.extend(at_locks.filter(|it| it.call == Call::Lock).take(MAX_NUDGES));
    }
    for spot in spots {
        let lever = Lever::Pause {
            spot,
            length: SHORT_PAUSE,
        };
        if let Some(first) = runs.run(&lever, Company::Alone)?.fault()
            && let Some(second) = runs.run(&lever, Company::Alone)?.fault()
            && first.symptom.fits(&second.symptom)
        {
            return Ok(Some(first.clone()));
        }
    }
    Ok(None)
}

/// For a test that gives a server some time to start. No call can be chosen in another program.
pub fn try_late_children(runs: &mut Runs<'_>, findings: &mut Findings) -> Result<(), Stopped> {
    let children = runs.trace()?.children().min(MAX_CHILDREN) as u64;
    if children == 0 {
        return Ok(());
    }
    let step = "a late start of its processes";
    runs.bench.begin(step);
    for index in 0..children {
        let lever = Lever::LateChild {
            index,
            pause: runs.pause(),
        };
        if runs.is_promising(&lever)? {
            let cures = cures(runs, Some(childs_thread(index)))?;
            if findings.prove(runs, claim(lever, cures, Standard::Rate))? != State::Unreliable {
                break;
            }
        }
    }
    findings.tried.push(step.to_owned());
    Ok(())
}

/// For a race that has no call in its window.
pub fn try_starting_together(runs: &mut Runs<'_>, findings: &mut Findings) -> Result<(), Stopped> {
    if runs.trace()?.count(Call::Start) < 2 {
        return Ok(());
    }
    let step = "its threads started together";
    runs.bench.begin(step);
    if runs.is_promising(&Lever::StartTogether)? {
        let cures = cures(runs, None)?;
        findings.prove(runs, claim(Lever::StartTogether, cures, Standard::Margin))?;
    }
    findings.tried.push(step.to_owned());
    Ok(())
}

fn claim(lever: Lever, cures: Vec<Lever>, standard: Standard) -> Claim {
    Claim {
        source: FlakeSource::Timing,
        lever,
        cures,
        standard,
    }
}

/// The ways to make sure that this thread is not late. With none, that threads start one by one.
fn cures(runs: &mut Runs<'_>, late: Option<u64>) -> Result<Vec<Lever>, Stopped> {
    let (gentle, pause) = (MIN_SLOWDOWN.max(runs.duration() / 2), runs.pause());
    let trace = runs.trace()?;
    let slow = |thread: u64, is_spared: bool, at_every_call: bool, pause: Duration| Lever::Slow {
        thread,
        is_spared,
        at_every_call,
        pause,
    };
    // A test that makes many calls would take too long with a full pause after each.
    let strong = (pause * 4 / (trace.events.len() as u32).max(8)).max(MIN_SLOWDOWN / 4);
    let mut cures = Vec::new();
    if trace.has_helpers() {
        let is_the_tests = late == Some(TEST_THREAD);
        cures.push(slow(TEST_THREAD, is_the_tests, false, gentle));
        cures.push(slow(TEST_THREAD, is_the_tests, true, strong));
        if let Some(helper) = late.filter(|_| !is_the_tests) {
            cures.push(slow(helper, true, true, strong));
        }
    }
    if trace.count(Call::Instant) > 0 {
        cures.push(Lever::SlowClock);
    }
    Ok(cures)
}
