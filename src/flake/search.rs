//! The order in which the levers are tried.

use std::time::Duration;

use super::answer::{Answer, Findings};
use super::bench::{Bench, Company, Stopped};
use super::proof::State;
use super::runs::Runs;
use super::symptom::Fault;
use super::{families, natural, neighbours, timing};

/// A failure of the test that was seen before the search.
pub struct Known {
    pub fault: Fault,
    /// Where it was seen, such as "run 2031-04-01-120000".
    pub origin: String,
}

/// A `given` failure is the one to explain, even if the test fails here in another way. A `fallback`
/// is explained only if it does not fail here. `budget` is the time after which the bench begins no run.
pub fn investigate(
    bench: &mut dyn Bench,
    given: Option<Known>,
    fallback: Option<Known>,
    budget: Duration,
) -> Answer {
    let (mut runs, mut findings) = (Runs::new(bench), Findings::default());
    runs.fault = given.as_ref().map(|known| known.fault.clone());
    let known = given.or(fallback);
    if search(&mut runs, &mut findings, known.as_ref(), budget) == Err(Stopped) {
        findings
            .notes
            .push("it was stopped early; a longer --budget may tell more".to_owned());
    }
    if let Some(Known { origin, .. }) = known
        && runs.fault.is_some()
        && runs.natural_count(None).alike == 0
    {
        findings.notes.push(format!(
            "the failure is that of {origin}, and has not come again by itself"
        ));
    }
    findings.conclude(&runs)
}

fn search(
    runs: &mut Runs<'_>,
    findings: &mut Findings,
    known: Option<&Known>,
    budget: Duration,
) -> Result<(), Stopped> {
    runs.bench.begin("it as it is, until it fails");
    natural::make_it_fail(runs, budget, known.is_some())?;
    runs.fault = runs.fault.take().or(known.map(|known| known.fault.clone()));
    let alone = runs.natural_count(Some(Company::Alone));
    // A proof takes 20 failures, and each of these would cost a time-out.
    if alone.runs == 0 || runs.has_always_hung() {
        return Ok(());
    }
    let without_library = runs.bench.without_library()?;
    let has_library = without_library.is_none();
    if runs.fault.is_none() {
        if has_library {
            runs.fault = timing::nudge(runs)?;
        }
        if runs.fault.is_some() {
            findings.notes.push(
                "it did not fail by itself here, but does with the delays of a busy machine"
                    .to_owned(),
            );
            try_timing(runs, findings)?;
        }
        return Ok(());
    }
    if let Some(reason) = without_library {
        findings.notes.push(format!(
            "only the order of the tests could be tried, since {reason}"
        ));
    }
    let passes_in_the_suite = runs.natural_count(Some(Company::Suite)).passed > 0;
    use Step::*;
    let steps: &[Step] = match (has_library, alone.passed, alone.alike) {
        (false, 0, _) | (false, _, 1..) => &[],
        (false, _, 0) => &[Neighbours],
        (true, 0, _) if passes_in_the_suite => &[Predecessors],
        // It may fail only at this hour, or on this file system.
        (true, 0, _) => &[AnotherTime, Listings],
        // Its runs alone have tried many seeds already.
        (true, _, 0) => &[Clocks, Listings, Neighbours, Timing, Seeds],
        // A pause can imitate many failures, so it comes last.
        (true, _, 1..) => &[Clocks, Listings, Seeds, Timing],
    };
    for step in steps {
        match step {
            _ if findings.is_proven() => break,
            Step::Neighbours => neighbours::try_neighbours(runs, findings, has_library)?,
            Step::Predecessors => neighbours::try_predecessors(runs, findings)?,
            Step::AnotherTime => families::try_another_time(runs, findings)?,
            Step::Clocks => families::try_clocks(runs, findings)?,
            Step::Listings => families::try_listings(runs, findings)?,
            Step::Seeds => families::try_seeds(runs, findings)?,
            Step::Timing => try_timing(runs, findings)?,
        }
    }
    Ok(())
}

enum Step {
    Neighbours,
    Predecessors,
    AnotherTime,
    Clocks,
    Listings,
    Seeds,
    Timing,
}

/// The pauses end at the first that is reliable, since the next would have the same cures.
fn try_timing(runs: &mut Runs<'_>, findings: &mut Findings) -> Result<(), Stopped> {
    for at_memory in [false, true] {
        if timing::try_pauses(runs, findings, at_memory)? != State::Unreliable {
            break;
        }
    }
    for try_next in [timing::try_late_children, timing::try_starting_together] {
        if !findings.is_proven() {
            try_next(runs, findings)?;
        }
    }
    Ok(())
}
