//! Checks a fix: the test as it is, with the stored lever, and with that lever's neighbours.

use std::time::Duration;

use super::answer::Reproducer;
use super::bench::{Bench, Company, Outcome, Stopped};
use super::lever::{Hold, Lever};
use super::proof::RUNS;
use super::protocol::Call;
use super::replay::in_this_build;
use super::runs::{Count, Runs};
use super::spot::Spot;
use super::symptom::Fault;
use super::{families, holds, wording};
use crate::model::{FlakeVerdict, Flakiness};
use crate::text::count;

const MAX_NEIGHBOURS: usize = 100;
/// One would do for the verdict. Three show that it is no accident.
const FAILURES_TO_STOP: u32 = 3;
/// No further run of the whole suite is begun after this long.
const TIME_FOR_THE_SUITE: Duration = Duration::from_secs(20);

pub struct Verification {
    pub verdict: FlakeVerdict,
    /// The failure that decided.
    pub fault: Option<Fault>,
    pub flakiness: Flakiness,
}

pub fn verify(bench: &mut dyn Bench, reproducer: &Reproducer) -> Result<Verification, Stopped> {
    let mut check = Check {
        runs: Runs::new(bench),
        reproducer,
        verdict: FlakeVerdict::Fixed,
        fault: None,
        flakiness: Flakiness::default(),
    };
    check.as_it_is(Company::Alone)?;
    if !reproducer.lever.others().is_empty() {
        // Another test may do what the one that was named did.
        check.as_it_is(Company::Suite)?;
    }
    let natural = check.runs.natural_count(None);
    (check.flakiness.failed, check.flakiness.runs) = (natural.runs - natural.passed, natural.runs);
    let neighbours = check.runs.bench.neighbours();
    let is_kept_apart =
        matches!(reproducer.lever, Lever::Hold(_)) && !check.runs.bench.may_overlap();
    let mut others = reproducer.lever.others().iter();
    match others.find(|other| !neighbours.iter().any(|it| it.id == **other)) {
        Some(gone) => check.doubt(&format!("`{gone}` no longer runs with it")),
        None if is_kept_apart => {
            check.doubt("your settings now keep tests apart, so the two were not made to overlap")
        }
        None => check.with_the_levers()?,
    }
    Ok(Verification {
        verdict: check.verdict,
        fault: check.fault,
        flakiness: check.flakiness,
    })
}

struct Check<'a> {
    runs: Runs<'a>,
    reproducer: &'a Reproducer,
    verdict: FlakeVerdict,
    fault: Option<Fault>,
    flakiness: Flakiness,
}

impl Check<'_> {
    fn as_it_is(&mut self, company: Company) -> Result<(), Stopped> {
        let levers = vec![Lever::Nothing; RUNS as usize];
        self.try_each(wording::company(company), &levers, company, true)
            .map(drop)
    }

    fn with_the_levers(&mut self) -> Result<(), Stopped> {
        // A longer sleep is no fix, and the pause grows with the test to show that.
        let mut stored = self.reproducer.lever.clone();
        if let Lever::Pause { length, .. }
        | Lever::LateChild { pause: length, .. }
        | Lever::Hold(Hold {
            patience: length, ..
        }) = &mut stored
        {
            *length = self.runs.pause().max(*length);
        }
        let found = in_this_build(&mut self.runs, &stored)?.into_iter().next();
        match &found {
            Some(Lever::Nothing) => return Ok(()),
            Some(lever) => {
                let levers = vec![lever.clone(); RUNS as usize];
                self.try_each(&wording::condition(lever), &levers, Company::Alone, true)?;
            }
            None => self.flakiness.notes.push(
                "the call at which it was made to wait was not found in this build".to_owned(),
            ),
        }
        if let Lever::LateChild { index, .. } = stored {
            let trace = self.runs.trace()?;
            let (children, reaches_each) = (trace.children(), trace.reaches_each_child());
            if children as u64 <= index {
                self.doubt(
                    "the process that was made late is not started now, or cannot be reached",
                );
            } else if !reaches_each {
                self.doubt("a process that it starts could not be made late; it may be static, or get no variables");
            }
        }
        let is_at_a_lock = |spot: &Spot| spot.call == Call::Lock;
        if found.is_none()
            && stored.spot().is_some_and(is_at_a_lock)
            && !self
                .runs
                .spots(stored.held_test(), true)?
                .iter()
                .any(is_at_a_lock)
        {
            self.doubt("no lock or atomic can be seen in this build; an optimised one hides them");
        }
        if self.verdict != FlakeVerdict::Fixed {
            return Ok(());
        }
        // Any seed or order can come by itself. A wait in a new place may trip a time-out that was
        // never at fault, and a moved clock may disagree with the times of files.
        let must_pass = matches!(stored, Lever::Seed(_) | Lever::Listing(_));
        let (name, levers) =
            neighbours_of(&mut self.runs, &stored, self.reproducer.runs_per_failure)?;
        let tally = self.try_each(name, &levers, Company::Alone, must_pass)?;
        if found.is_none() && tally.runs == 0 {
            self.doubt("no place to make it wait was found");
        } else if tally.passed < tally.runs {
            self.doubt("that may be the old failure in new words");
        }
        Ok(())
    }

    fn doubt(&mut self, reason: &str) {
        if self.verdict == FlakeVerdict::Fixed {
            self.verdict = FlakeVerdict::Unclear;
            self.flakiness.notes.push(reason.to_owned());
        }
    }

    /// Makes one run with each lever. If it `must_pass`, any failure counts, and else only the old one.
    fn try_each(
        &mut self,
        condition: &str,
        levers: &[Lever],
        company: Company,
        must_pass: bool,
    ) -> Result<Count, Stopped> {
        let mut tally = Count::default();
        if levers.is_empty() {
            return Ok(tally);
        }
        self.runs.bench.begin(&format!("it {condition}"));
        let symptom = self.reproducer.symptom.on_any_line();
        let mut has_lacked_a_result = false;
        for lever in levers {
            let run = self.runs.run(lever, company)?;
            tally.add(&run, Some(&symptom));
            has_lacked_a_result |= matches!(run.outcome, Outcome::NoResult);
            let verdict = match &run.outcome {
                Outcome::Failed(fault) if symptom.fits(&fault.symptom) => {
                    Some(FlakeVerdict::StillFails)
                }
                Outcome::Failed(_) if must_pass => Some(FlakeVerdict::FailsOtherwise),
                _ => None,
            };
            if self.fault.is_none() {
                self.fault = run.fault().cloned();
            }
            if let Some(verdict) = verdict.filter(|_| self.verdict != FlakeVerdict::StillFails) {
                (self.verdict, self.fault) = (verdict, run.fault().cloned());
                if levers.first() != levers.last() {
                    self.flakiness.trigger = Some(format!("it fails {}", wording::trigger(lever)));
                }
            }
            let is_out_of_time = self.runs.time_spent(Company::Suite) > TIME_FOR_THE_SUITE
                && company == Company::Suite;
            if tally.alike >= FAILURES_TO_STOP || is_out_of_time {
                break;
            }
        }
        // An ignored test has no result in its suite, and that is no reason for doubt.
        if has_lacked_a_result && company == Company::Alone {
            self.doubt("it gave no result in some runs; at another time of day, it is ended before it changes anything outside its process");
        }
        let otherwise = tally.misses() - tally.passed;
        if otherwise > 0 {
            let runs = count(otherwise, "run");
            self.flakiness.notes.push(format!(
                "{runs} {condition} did not pass, but not with the old failure"
            ));
        }
        self.flakiness
            .series
            .push(wording::series(condition, tally));
        Ok(tally)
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
        &Lever::LateChild { pause, .. } => {
            let children = runs.trace()?.children().min(MAX_NEIGHBOURS) as u64;
            let late = |index| Lever::LateChild { index, pause };
            ("with each process late", (0..children).map(late).collect())
        }
        Lever::Hold(hold) => {
            let mut levers = Vec::new();
            for holds_the_other in [false, true] {
                let lever = Lever::Hold(Hold {
                    holds_the_other,
                    spot: None,
                    second_spot: None,
                    ..hold.clone()
                });
                let spots = holds::spots_to_hold(runs, lever.held_test())?;
                levers.extend(spots.into_iter().map(|spot| lever.at(spot)));
                levers.push(lever);
            }
            if let (Some(_), [other]) = (&hold.second_spot, &hold.others[..]) {
                levers.extend(holds::overlaps(runs, other, hold.patience)?);
            }
            ("in other turns", levers)
        }
        _ => ("", Vec::new()),
    })
}
