//! Runs a scenario again and again on one build, and merges the rounds into one observation.
//!
//! Each test keeps its worst result, so nothing that reads the observation can take a test that failed
//! in some round for one that passed.

use std::collections::HashMap;

use anyhow::Result;

use super::compare::compare;
use super::{Lab, Scenario};
use crate::classify::text_with_snapshot;
use crate::model::{Failure, Match, Observation, RoundResult, Rounds, SuiteState, TestId};
use crate::runner::{Event, Output};

impl Lab<'_> {
    /// With no `times`, this is [`Self::run`]. The result has no rounds if no test ran, as after a
    /// build error.
    pub fn run_rounds(
        &mut self,
        scenario: &Scenario<'_>,
        times: Option<u32>,
    ) -> Result<Observation> {
        let Some(times) = times else {
            return self.run(scenario);
        };
        // Terse output does not say which tests passed.
        let scenario = Scenario {
            output: Output::Round,
            ..scenario.clone()
        };
        self.reporter.report(Event::Round(1, times));
        let first = self.run(&scenario)?;
        if !first.build_errors.is_empty() || !has_a_result(&first) {
            return Ok(first);
        }
        // Only the first round is watched for the record of passes. The others can only take from it.
        let book = self.book.take();
        let merged = self.run_later_rounds(first, &scenario, times);
        self.book = book;
        merged
    }

    /// As [`Self::run_rounds`], with the results of an `earlier` run of the same build taken in.
    pub fn run_after(
        &mut self,
        earlier: Observation,
        scenario: &Scenario<'_>,
        times: Option<u32>,
    ) -> Result<Observation> {
        let mut later = self.run_rounds(scenario, times)?;
        take_in(earlier, &mut later);
        Ok(later)
    }

    fn run_later_rounds(
        &mut self,
        mut merged: Observation,
        scenario: &Scenario<'_>,
        times: u32,
    ) -> Result<Observation> {
        let mut rounds = Rounds::default();
        count(&mut rounds, &merged, &merged);
        for number in 2..=times {
            let has_failed = merged.failures().next().is_some();
            if rounds.is_cut_short || self.options.fail_fast && has_failed {
                rounds.is_cut_short = true;
                break;
            }
            self.reporter.report(Event::Round(number, times));
            let round = self.run(scenario)?;
            count(&mut rounds, &round, &merged);
            keep_the_worst(&mut merged, round);
        }
        merged.rounds = Some(rounds);
        Ok(merged)
    }
}

/// Adds to `later` the results of an `earlier` run, which had other tests or fewer. The counts of
/// the two are not added: a test that fails only in company is no flake.
fn take_in(mut earlier: Observation, later: &mut Observation) {
    if let Some(rounds) = earlier.rounds.take() {
        let all = later.rounds.get_or_insert_default();
        all.ran = all.ran.max(rounds.ran);
        all.is_cut_short |= rounds.is_cut_short;
        for (id, results) in rounds.tests {
            let own = all.tests.entry(id).or_default();
            if own.results.is_empty() || own.tally().failed == 0 && results.tally().failed > 0 {
                *own = results;
            }
        }
    }
    for mut run in std::mem::take(&mut earlier.suites) {
        match later.suites.iter_mut().find(|it| it.suite == run.suite) {
            Some(own) if own.state == SuiteState::NotSelected => *own = run,
            Some(own) => own.keep_the_worst_of(run),
            // The later run was stopped before it began, so a part must not pass for the whole.
            None => {
                run.state = if run.has_run() {
                    SuiteState::Stopped
                } else {
                    SuiteState::NotReached
                };
                later.suites.push(run);
            }
        }
    }
    keep_the_worst(later, earlier);
}

fn has_a_result(round: &Observation) -> bool {
    let has_a_pass = round.suites.iter().any(|run| run.counts.passed > 0);
    has_a_pass || round.failures().next().is_some()
}

/// Adds each result of the `round`. `earlier` has the failures that are reported.
fn count(rounds: &mut Rounds, round: &Observation, earlier: &Observation) {
    let mut results: HashMap<TestId, RoundResult> = HashMap::new();
    for run in &round.suites {
        for (id, _) in run.passed() {
            results.insert(id.clone(), RoundResult::Passed);
        }
        // A suite may fail as a whole, as one with no harness does.
        if run.state == SuiteState::Complete && run.failures().next().is_none() {
            results.insert(TestId::new(&run.suite, None), RoundResult::Passed);
        }
        for failure in run.failures() {
            let id = failure.id();
            let first = earlier.suite(&run.suite).and_then(|run| run.failure(&id));
            // A run that is stopped may not have printed the error yet.
            let result = match first {
                Some(first) if !round.was_stopped && !is_the_same(first, failure) => {
                    RoundResult::FailedOtherwise
                }
                _ => RoundResult::Failed,
            };
            results.insert(id, result);
        }
    }
    for (id, result) in results {
        rounds.tests.entry(id).or_default().results.push(result);
    }
    rounds.ran += u32::from(has_a_result(round));
    rounds.is_cut_short |=
        round.was_stopped || !round.ran_everything() || !round.build_errors.is_empty();
}

/// Whether whatever excuses the `first` failure would excuse the `other`.
fn is_the_same(first: &Failure, other: &Failure) -> bool {
    compare(first, other) == Match::Same
        && first.site() == other.site()
        && first.exit_code == other.exit_code
        && text_with_snapshot(first) == text_with_snapshot(other)
}

fn keep_the_worst(merged: &mut Observation, round: Observation) {
    merged.was_stopped |= round.was_stopped;
    merged.build_errors.extend(round.build_errors);
    for run in round.suites {
        let mut known = merged.suites.iter_mut();
        match known.find(|known| known.suite == run.suite) {
            Some(known) => known.keep_the_worst_of(run),
            None => merged.suites.push(run),
        }
    }
}
