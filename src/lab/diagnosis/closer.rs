//! A closer look at two kinds of failure, once their causes are known: why a flaky test fails, and
//! where a hung one waits.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::phase_log::PhaseLog;
use super::request::{DiagnoseOptions, Tested};
use crate::diagnose;
use crate::flake::{self, Fault, Known};
use crate::lab::Lab;
use crate::lab::flake::where_stuck;
use crate::model::{Case, Cause, Ending};
use crate::process::{Deadline, masker, must_stop};
use crate::runner::{Event, Suite};

const SOURCE_PHASE: &str = "flaky-source";
const STUCK_PHASE: &str = "stuck";
/// With no `--budget`: for each flaky test, and for all.
const TIME_FOR_ONE: Duration = Duration::from_secs(30);
const TIME_FOR_ALL: Duration = Duration::from_secs(90);
/// What is kept for the last run, before a deadline that would stop it.
const TIME_TO_FINISH: Duration = Duration::from_secs(10);
const STOPPED: &str = "the diagnosis was stopped";

pub struct CloserLook<'a, 'l> {
    pub lab: &'a mut Lab<'l>,
    pub tested: &'a Tested<'a>,
    pub options: &'a DiagnoseOptions<'a>,
    pub suites: &'a [Suite],
    pub log: &'a mut PhaseLog,
}

impl CloserLook<'_, '_> {
    /// The hung tests of a suite run together, so they cost one time-out. Where tests may not,
    /// only the first is run.
    pub fn at_hangs(&mut self, cases: &mut [Case]) {
        for suite in self.suites.iter().filter(|suite| suite.runs_by_itself()) {
            let mut hung: Vec<&mut Case> = cases.iter_mut().collect();
            hung.retain(|case| {
                let failure = &case.failure;
                failure.suite == suite.name
                    && failure.ending == Ending::TimedOut
                    && failure.test.is_some()
            });
            if hung.is_empty() {
                continue;
            }
            hung.sort_by_key(|case| case.failure.test.clone());
            if !suite.may_overlap() {
                hung.truncate(1);
            }
            let tests: Vec<&str> = hung
                .iter()
                .filter_map(|case| case.failure.test.as_deref())
                .collect();
            // Nextest's own limit may be shorter than ours, and the suite took at least that long.
            let took = self
                .tested
                .observation
                .suite(&suite.name)
                .map(|run| run.duration);
            let limit = self
                .lab
                .options
                .timeout
                .into_iter()
                .chain(took)
                .min()
                .unwrap_or_default();
            self.lab.announce("where the hung tests wait");
            match where_stuck(self.lab, self.tested.place, suite, &tests, limit) {
                _ if must_stop() => self.log.skip(STUCK_PHASE, STOPPED),
                Err(error) => self.log.skip(STUCK_PHASE, &format!("{error:#}")),
                Ok(found) => {
                    self.log.complete(STUCK_PHASE);
                    for (case, threads) in hung.into_iter().zip(found) {
                        if let Some(diagnosis) = &mut case.diagnosis {
                            diagnosis.stuck = threads;
                        }
                    }
                }
            }
        }
    }

    /// `time_left` is that of the `--budget`, which the flaky tests share.
    pub fn at_flakes(&mut self, cases: &mut [Case], time_left: Option<Duration>) {
        let mut flaky: Vec<&mut Case> = cases.iter_mut().collect();
        flaky.retain(|case| {
            let is_its_suite =
                |suite: &Suite| suite.name == case.failure.suite && suite.executable.is_some();
            case.diagnosis
                .as_ref()
                .is_some_and(|it| it.cause == Cause::Flaky && it.flakiness.is_some())
                && case.failure.test.is_some()
                && self.suites.iter().any(is_its_suite)
        });
        let mut time_for_all = time_left.unwrap_or(TIME_FOR_ALL);
        if let Some(until_the_deadline) = Deadline::time_left() {
            time_for_all = time_for_all.min(until_the_deadline.saturating_sub(TIME_TO_FINISH));
        }
        let (started, total) = (Instant::now(), flaky.len());
        for (index, case) in flaky.into_iter().enumerate() {
            let left = time_for_all.saturating_sub(started.elapsed());
            let share = (left / (total - index) as u32).max(left.min(TIME_FOR_ONE / 3));
            let budget = if time_left.is_some() {
                share
            } else {
                share.min(TIME_FOR_ONE)
            };
            if must_stop() || budget.is_zero() {
                self.log.skip(SOURCE_PHASE, STOPPED);
            } else if let Err(error) = self.find_the_source(case, budget) {
                self.log.skip(SOURCE_PHASE, &format!("{error:#}"));
            } else {
                self.log.complete(SOURCE_PHASE);
            }
        }
    }

    fn find_the_source(&mut self, case: &mut Case, budget: Duration) -> Result<()> {
        let (failure, id) = (&case.failure, case.failure.id());
        self.lab
            .reporter
            .report(Event::ManyRuns(&case.name, budget));
        let message = masker().mask(&failure.error.message).into_owned();
        let known = Known {
            fault: Fault::new(failure.ending, message, failure.site().cloned()),
            origin: "this run".to_owned(),
        };
        let mut rig = self.lab.rig(self.tested.place, self.suites, &id, budget)?;
        let mut answer = flake::investigate(&mut rig, Some(known), None, budget);
        if let Some(reproducer) = &answer.reproducer {
            // Another suite may have a test of that name.
            let name = id.test().filter(|_| self.suites.len() == 1).unwrap_or(&id);
            answer.flakiness.command = (self.options.keep_reproducer)(&id, name, reproducer);
        }
        if let Some(diagnosis) = &mut case.diagnosis {
            diagnose::add_source(diagnosis, answer.flakiness);
        }
        Ok(())
    }
}
