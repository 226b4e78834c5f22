//! Runs the test as it is, until it has failed or is not likely to.

use std::time::Duration;

use super::bench::{Company, Outcome, Stopped};
use super::lever::Lever;
use super::runs::{Count, Runs};
use super::symptom::Fault;

/// Enough to tell roughly how often it fails, and what varies in its message.
const FAILURES: u32 = 3;
/// So many runs alone come before any other test is run.
const HEAD_START: u32 = 60;
const RUNS_TO_BE_STEADY: u32 = 20;
const TIME_TO_BE_STEADY: Duration = Duration::from_secs(1);
/// Without a failure. Some come in bursts, so it takes time as well as runs: this, or a tenth of the budget.
const RUNS_TO_GIVE_UP: u32 = 300;
const TIME_TO_GIVE_UP: Duration = Duration::from_secs(10);
/// A test that has hung in each of so many runs is run no more, since each costs a time-out.
const HANGS: u32 = 3;
/// A company that gives no result so often is left out.
const MAX_SPOILT: u32 = 5;

/// Leaves the failure to explain in `runs.fault`. If one is there already, it is the only one that
/// counts. `has_fallback` says that there is one to turn to, so that the wait need not be long.
pub fn make_it_fail(
    runs: &mut Runs<'_>,
    budget: Duration,
    has_fallback: bool,
) -> Result<(), Stopped> {
    let is_given = runs.fault.is_some();
    let (mut spoilt_alone, mut spoilt_in_the_suite) = (0, 0);
    loop {
        let has_company = runs.bench.has_company() && spoilt_in_the_suite < MAX_SPOILT;
        let progress = Progress {
            alone: runs.natural_count(Some(Company::Alone)),
            suite: runs.natural_count(Some(Company::Suite)),
            has_company,
            has_always_hung: runs.has_always_hung(),
            elapsed: runs.bench.elapsed(),
            budget,
        };
        if progress.is_enough(is_given || has_fallback) || spoilt_alone >= MAX_SPOILT {
            return Ok(());
        }
        // Each kind gets as much time as the other.
        let is_the_suites_turn = has_company
            && progress.has_had_its_head_start()
            && runs.time_spent(Company::Suite) < runs.time_spent(Company::Alone);
        let company = if is_the_suites_turn {
            Company::Suite
        } else {
            Company::Alone
        };
        match runs.run(&Lever::Nothing, company)?.outcome {
            Outcome::Passed => {}
            Outcome::NoResult if is_the_suites_turn => spoilt_in_the_suite += 1,
            Outcome::NoResult => spoilt_alone += 1,
            Outcome::Failed(fault) => take_in(&mut runs.fault, *fault),
        }
    }
}

/// The first failure is the one to explain.
fn take_in(chosen: &mut Option<Fault>, seen: Fault) {
    match chosen {
        None => *chosen = Some(seen),
        Some(chosen) if chosen.symptom.is_at_the_place_of(&seen.symptom) => {
            chosen.symptom.widen(&seen.symptom);
        }
        Some(_) => {}
    }
}

struct Progress {
    alone: Count,
    suite: Count,
    has_company: bool,
    has_always_hung: bool,
    elapsed: Duration,
    budget: Duration,
}

impl Progress {
    fn has_had_its_head_start(&self) -> bool {
        let enough = if self.has_always_hung {
            HANGS - 1
        } else if self.alone.passed == 0 {
            FAILURES
        } else {
            HEAD_START
        };
        self.alone.runs >= enough || self.alone.runs > 0 && self.elapsed > self.budget / 20
    }

    fn is_enough(&self, has_a_failure_from_elsewhere: bool) -> bool {
        let (alone, suite) = (self.alone, self.suite);
        let has_seen_the_suite = |runs: u32| !self.has_company || suite.runs >= runs;
        let has_used = |share: u32| self.elapsed > self.budget / share && has_seen_the_suite(1);
        if self.has_always_hung {
            alone.runs + suite.runs >= HANGS && has_seen_the_suite(1)
        } else if alone.runs < FAILURES {
            false
        } else if alone.passed == 0 {
            let is_steady = alone.runs >= RUNS_TO_BE_STEADY && self.elapsed >= TIME_TO_BE_STEADY;
            is_steady && has_seen_the_suite(RUNS_TO_BE_STEADY) || has_used(4)
        } else if alone.alike + suite.alike > 0 {
            let has_waited = alone.runs >= RUNS_TO_GIVE_UP && self.elapsed >= TIME_TO_GIVE_UP / 2;
            alone.alike.max(suite.alike) >= FAILURES || has_waited || has_used(4)
        } else if has_a_failure_from_elsewhere {
            alone.runs >= 2 * HEAD_START && has_seen_the_suite(HEAD_START / 2) || has_used(8)
        } else {
            let has_run_enough =
                alone.runs >= RUNS_TO_GIVE_UP && has_seen_the_suite(RUNS_TO_GIVE_UP);
            has_run_enough && self.elapsed >= TIME_TO_GIVE_UP.max(self.budget / 10) || has_used(2)
        }
    }
}
