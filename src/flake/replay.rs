//! Pulls a stored lever again: to see the failure, or to see that it is gone.

use super::answer::Reproducer;
use super::bench::{Bench, Company, Outcome, Stopped};
use super::lever::{Hold, Lever};
use super::proof::RUNS;
use super::runs::{Count, Runs};
use super::symptom::Fault;
use super::{families, neighbours, wording};
use crate::model::{FlakeVerdict, Flakiness};
use crate::text::count;

/// A lever may miss twice in twenty.
const ATTEMPTS: usize = 3;
/// An edit may have moved a spot nearer to where another was.
const CANDIDATES: usize = 3;
/// How often a test is recorded anew for a spot that has not shown itself.
const SEARCHES: usize = 3;
const MAX_NEIGHBOURS: usize = 100;
/// One would do for the verdict. Three show that it is no accident.
const FAILURES_TO_STOP: u32 = 3;

pub struct Replay {
    /// The one that made the test fail, or else the likeliest.
    pub lever: Lever,
    pub fault: Option<Fault>,
    pub flakiness: Flakiness,
}

/// `None` if the lever's spot is no longer there.
pub fn replay(bench: &mut dyn Bench, reproducer: &Reproducer) -> Result<Option<Replay>, Stopped> {
    let mut runs = Runs::new(bench);
    let levers = in_this_build(&mut runs, &reproducer.lever)?;
    let Some(mut lever) = levers.first() else {
        return Ok(None);
    };
    let (mut flakiness, mut fault) = (Flakiness::default(), None);
    for attempt in levers.iter().flat_map(|lever| [lever; ATTEMPTS]) {
        fault = runs.run(attempt, Company::Alone)?.fault().cloned();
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
        fault,
        flakiness,
    }))
}

/// A spot's addresses hold for one build, so it is looked for again. The likeliest come first.
fn in_this_build(runs: &mut Runs<'_>, stored: &Lever) -> Result<Vec<Lever>, Stopped> {
    let Some(wanted) = stored.spot() else {
        return Ok(vec![stored.clone()]);
    };
    let mut found = Vec::new();
    for _ in 0..SEARCHES {
        runs.forget_traces();
        found.extend(runs.spots(stored.held_test(), wanted.call.is_memory())?);
        found.retain(|spot| spot.distance(wanted).may_be_none());
        if !found.is_empty() {
            break;
        }
    }
    found.sort_by_key(|spot| spot.distance(wanted));
    Ok(found
        .into_iter()
        .take(CANDIDATES)
        .map(|spot| stored.at(spot))
        .collect())
}

pub struct Verification {
    /// [`FlakeVerdict::Fixed`], [`FlakeVerdict::StillFails`] or [`FlakeVerdict::FailsOtherwise`].
    pub verdict: FlakeVerdict,
    /// The failure that decided.
    pub fault: Option<Fault>,
    pub flakiness: Flakiness,
}

/// Runs the test as it is, with the lever, and with the lever's neighbours.
pub fn verify(bench: &mut dyn Bench, reproducer: &Reproducer) -> Result<Verification, Stopped> {
    let mut check = Check {
        runs: Runs::new(bench),
        reproducer,
        found: Verification {
            verdict: FlakeVerdict::Fixed,
            fault: None,
            flakiness: Flakiness::default(),
        },
    };
    let twenty = |lever: &Lever| vec![lever.clone(); RUNS as usize];
    check.try_each(
        wording::company(Company::Alone),
        &twenty(&Lever::Nothing),
        true,
    )?;
    let natural = check.runs.natural_count(None);
    (check.found.flakiness.failed, check.found.flakiness.runs) =
        (natural.runs - natural.passed, natural.runs);

    // A longer sleep is no fix, and the pause grows with the test to show that.
    let mut stored = reproducer.lever.clone();
    if let Lever::Pause { length, .. }
    | Lever::Hold(Hold {
        patience: length, ..
    }) = &mut stored
    {
        *length = check.runs.pause().max(*length);
    }
    match in_this_build(&mut check.runs, &stored)?.first() {
        Some(Lever::Nothing) => {}
        Some(lever) => check.try_each(&wording::condition(lever), &twenty(lever), true)?,
        None => check
            .found
            .flakiness
            .notes
            .push("the call at which it was made to wait is gone".to_owned()),
    }
    if check.found.verdict == FlakeVerdict::Fixed {
        let (name, levers) = neighbours_of(&mut check.runs, &stored, reproducer.runs_per_failure)?;
        check.try_each(name, &levers, false)?;
    }
    Ok(check.found)
}

struct Check<'a> {
    runs: Runs<'a>,
    reproducer: &'a Reproducer,
    found: Verification,
}

impl Check<'_> {
    /// Makes one run with each lever. If it `must_pass`, any failure counts, and else only the old
    /// one: a pause in a new place may trip a time-out that was never at fault.
    fn try_each(
        &mut self,
        condition: &str,
        levers: &[Lever],
        must_pass: bool,
    ) -> Result<(), Stopped> {
        if levers.is_empty() {
            return Ok(());
        }
        self.runs.bench.begin(&format!("it {condition}"));
        let symptom = self.reproducer.symptom.on_any_line();
        let mut tally = Count::default();
        for lever in levers {
            let run = self.runs.run(lever, Company::Alone)?;
            tally.add(&run, Some(&symptom));
            let verdict = match &run.outcome {
                Outcome::Failed(fault) if symptom.fits(&fault.symptom) => FlakeVerdict::StillFails,
                Outcome::Failed(_) | Outcome::NoResult if must_pass => FlakeVerdict::FailsOtherwise,
                _ => continue,
            };
            if self.found.verdict != FlakeVerdict::StillFails {
                (self.found.verdict, self.found.fault) = (verdict, run.fault().cloned());
            }
            if tally.alike == 1 && !must_pass {
                self.found
                    .flakiness
                    .notes
                    .push(format!("it fails {}", wording::trigger(lever)));
            }
            if tally.alike >= FAILURES_TO_STOP || !must_pass {
                break;
            }
        }
        let otherwise = tally.misses() - tally.passed;
        if otherwise > 0 {
            let runs = count(otherwise, "run");
            self.found.flakiness.notes.push(format!(
                "{runs} {condition} did not pass, but not with the old failure"
            ));
        }
        self.found
            .flakiness
            .series
            .push(wording::series(condition, tally));
        Ok(())
    }
}

/// The levers of the same kind, with words for them. A fix may only have moved the fault.
fn neighbours_of(
    runs: &mut Runs<'_>,
    stored: &Lever,
    runs_per_failure: Option<u32>,
) -> Result<(&'static str, Vec<Lever>), Stopped> {
    Ok(match stored {
        Lever::Seed(_) => ("with other seeds", families::seeds(runs_per_failure)),
        Lever::Listing(_) => ("with other orders", families::listings(runs)?),
        Lever::Clock(_) => {
            let clocks = families::clocks(runs)?.into_iter();
            ("at other times", clocks.map(Lever::Clock).collect())
        }
        Lever::Pause { spot: wanted, .. } => {
            let mut spots = [runs.spots(None, false)?, runs.spots(None, true)?].concat();
            spots.sort_by_cached_key(|spot| {
                (
                    spot.call.is_memory() != wanted.call.is_memory(),
                    spot.distance(wanted),
                )
            });
            let nearest = spots.into_iter().take(MAX_NEIGHBOURS);
            (
                "with the pause elsewhere",
                nearest.map(|spot| stored.at(spot)).collect(),
            )
        }
        Lever::Hold(hold) => {
            let mut levers = Vec::new();
            for holds_the_other in [false, true] {
                let lever = Lever::Hold(Hold {
                    holds_the_other,
                    spot: None,
                    ..hold.clone()
                });
                let spots = neighbours::spots_to_hold(runs, lever.held_test())?;
                levers.extend(spots.into_iter().map(|spot| lever.at(spot)));
                levers.push(lever);
            }
            ("in other turns", levers)
        }
        _ => ("", Vec::new()),
    })
}
