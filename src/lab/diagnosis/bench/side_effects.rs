//! Finds the other tests that a trial makes fail.

use anyhow::Result;

use super::{LabBench, targets_of};
use crate::culprit::{Test, Trial};
use crate::git::Tree;
use crate::lab::Scenario;
use crate::lab::compare::seen;
use crate::model::{Attempt, Failure, Observation, SuiteRun};
use crate::process::must_stop;
use crate::runner::{Event, Selection};

/// Of each version. A test that fails at random gets through about once in 1,000 times at most.
const RUNS_TO_CONFIRM: u32 = 5;

/// The files without the culprit's lines, and with them.
#[derive(Clone, Copy)]
struct Versions<'a> {
    mended: &'a Tree,
    control: &'a Tree,
}

impl LabBench<'_, '_> {
    /// As [`crate::culprit::Bench::broken_by`].
    pub(super) fn other_failures(
        &mut self,
        test: Test<'_>,
        trial: &Trial<'_, Tree>,
        control: Option<&Tree>,
        what: &str,
    ) -> Result<Option<Vec<String>>> {
        if must_stop() {
            return Ok(None);
        }
        let mut targets = targets_of(test);
        if trial.switches.is_none()
            && let Some(own) = targets.first().cloned()
        {
            let ran = self.observation.suites.iter().filter(|run| run.has_run());
            for other in ran.filter_map(|run| run.suite.target()) {
                if other.package == own.package && !targets.contains(other) {
                    targets.push(other.clone());
                }
            }
        }
        self.lab.reporter.report(Event::Trial(what));
        let mended = self
            .observe(test, trial, targets.clone(), self.select)?
            .observation;
        let mut builds: Vec<&Failure> = mended.build_errors.values().flatten().collect();
        let mut tests = new_failures(self.observation, &mended);
        if let Some(control) = control {
            let versions = Versions {
                mended: trial.files,
                control,
            };
            tests = self.confirm(test, tests, versions)?;
            if !builds.is_empty() {
                let built =
                    self.observe(test, &Trial::of(control), targets, &Selection::nothing())?;
                builds.retain(|_| built.observation.build_errors.is_empty());
            }
        }
        if mended.was_stopped || must_stop() {
            return Ok(None);
        }
        let mut names: Vec<String> = Vec::new();
        for failure in builds {
            names.push(format!("the build of {}", failure.suite));
        }
        for failure in tests {
            names.push(failure.test.clone().unwrap_or(failure.id().to_string()));
        }
        Ok(Some(names))
    }

    /// Those of the suspects that are neither flaky nor fail in any copy. It is quickest to run them
    /// by themselves, but a test may need its suite to fail, or to pass.
    fn confirm<'f>(
        &mut self,
        test: Test<'_>,
        mut suspects: Vec<&'f Failure>,
        versions: Versions<'_>,
    ) -> Result<Vec<&'f Failure>> {
        let by_themselves = Selection::Only(suspects.iter().map(|it| it.id()).collect());
        let mut confirmed = self.steady(test, suspects.clone(), versions, &by_themselves)?;
        suspects.retain(|suspect| !confirmed.contains(suspect));
        confirmed.extend(self.steady(test, suspects, versions, self.select)?);
        Ok(confirmed)
    }

    /// Those that fail in each run of the mended version, and pass in each of the control.
    fn steady<'f>(
        &mut self,
        test: Test<'_>,
        mut suspects: Vec<&'f Failure>,
        versions: Versions<'_>,
        select: &Selection,
    ) -> Result<Vec<&'f Failure>> {
        for (files, must_fail) in [(versions.mended, true), (versions.control, false)] {
            for _ in 0..RUNS_TO_CONFIRM {
                if suspects.is_empty() || must_stop() {
                    return Ok(Vec::new());
                }
                let what = "the tests that undoing it seems to break";
                self.lab.reporter.report(Event::Trial(what));
                let targets = Scenario::targets_of(suspects.iter().copied());
                let run = self.observe(test, &Trial::of(files), targets, select)?;
                suspects.retain(|suspect| match seen(suspect, &run.observation) {
                    result if must_fail => result.failed(),
                    result => result.passed(),
                });
            }
        }
        Ok(suspects)
    }
}

/// The tests that fail in the `trial`, and did not in the user's run.
fn new_failures<'t>(users: &Observation, trial: &'t Observation) -> Vec<&'t Failure> {
    let mut failures = Vec::new();
    for failure in trial.suites.iter().flat_map(SuiteRun::failures) {
        let Some(before) = users.suite(&failure.suite) else {
            continue;
        };
        let id = failure.id();
        let was_retried = |attempt: &Attempt| matches!(attempt, Attempt::Retried(_));
        let had_failed =
            before.failure(&id).is_some() || before.attempts(&id).iter().any(was_retried);
        if before.has_run() && !had_failed {
            failures.push(failure);
        }
    }
    failures
}
