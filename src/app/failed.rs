//! `--failed`: run only what failed last time.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};

use super::session::Session;
use crate::cargo::CargoArgs;
use crate::lab::{Lab, Place};
use crate::model::{Ending, Observation, Origin, TestAnalysis, TestId};
use crate::runner::{Harness, Selection};
use crate::text::Masker;

pub struct LastFailures {
    pub ids: BTreeSet<TestId>,
    /// After a build error, no test is known to pass.
    had_a_build_error: bool,
    /// If so, a test that cannot be found was not left out on purpose.
    has_the_same_arguments: bool,
}

impl LastFailures {
    /// With no arguments of its own, the session takes the last run's.
    pub fn read(session: &mut Session<'_>) -> Result<Self> {
        let store = session.store.as_ref();
        let last = store.context("--failed needs a stored run")?.load(None)?;
        ensure!(
            last.run.origin == Origin::Run && last.gate.is_none() && last.run.complete,
            "the last stored run is a log, a gate check or was interrupted; run the tests once without --failed"
        );
        let args = &mut session.project.args;
        let has_the_same_arguments =
            args.without(&["--color", "--quiet", "--verbose"]) == CargoArgs::default();
        if has_the_same_arguments {
            ensure!(
                !last
                    .run
                    .arguments
                    .iter()
                    .any(|it| Masker::hid_something(it)),
                "the last run's arguments held a secret, which is not stored; give them again beside --failed"
            );
            *args = CargoArgs::parse(last.run.arguments.iter().map(Into::into));
        }
        let failures = last.per_test_analysis;
        // A suite that died twice has a number in its id, and is run whole.
        let id = |test: TestAnalysis| match test.test {
            Some(_) => test.id,
            None => TestId::new(&test.suite, None),
        };
        Ok(Self {
            had_a_build_error: failures.iter().any(|it| it.ending == Ending::BuildError),
            ids: failures.into_iter().map(id).collect(),
            has_the_same_arguments,
        })
    }

    /// A failure may go on under another name, so what is not found is sought more widely.
    pub fn selection(&self, lab: &mut Lab<'_>, place: Place<'_>) -> Result<Selection> {
        let suites = lab.build(place, &[])?.suites;
        let is_there = |id: &TestId| {
            suites.iter().any(|it| it.name == id.suite()) || Masker::hid_something(id)
        };
        if self.had_a_build_error || self.has_the_same_arguments && !self.ids.iter().all(is_there) {
            return Ok(Selection::All);
        }
        let mut ids = self.ids.clone();
        for suite in suites.iter().filter(|it| it.harness != Harness::Custom) {
            let wanted = Vec::from_iter(self.ids.iter().filter(|id| id.suite() == suite.name));
            if wanted.is_empty() {
                continue;
            }
            lab.list(suite);
            let listed = BTreeSet::from_iter(suite.tests().into_iter().map(|(id, _)| id));
            if self.has_the_same_arguments && !wanted.iter().all(|id| listed.contains(*id)) {
                ids.insert(TestId::new(&suite.name, None));
            }
            // A doctest's number moves when another is put before it.
            let item = |id: &TestId| Some(id.rsplit_once(" #")?.0.to_owned());
            let items = BTreeSet::from_iter(wanted.into_iter().filter_map(item));
            ids.extend(
                listed
                    .into_iter()
                    .filter(|id| item(id).is_some_and(|it| items.contains(&it))),
            );
        }
        Ok(Selection::AtLeast(ids))
    }

    /// What a reader must know before taking this run for good news.
    pub fn caveat(&self, observation: &Observation) -> Option<String> {
        let wanted = Some(&self.ids).filter(|_| !self.had_a_build_error)?;
        if wanted.is_empty() {
            return Some(
                "the last run had no failures, so there is nothing to run again".to_owned(),
            );
        }
        let has_run = |id: &TestId| {
            let run = observation.suite(id.suite()).filter(|run| run.has_run());
            run.is_some_and(|run| {
                // Terse output names no test that passes.
                let is_terse = (run.passed().count() as u64) < run.counts.passed;
                id.test().is_none()
                    || is_terse
                    || run.attempts(id).iter().any(|it| !it.is_ignored())
            })
        };
        // All that a masked name may stand for was run.
        let is_missed = |id: &&TestId| !has_run(id) && !Masker::hid_something(id);
        let missed: Vec<_> = wanted.iter().filter(is_missed).collect();
        let first = missed.first()?;
        Some(format!(
            "{} of the last run's failures did not run, such as `{first}`; they are gone, or these arguments leave them out",
            missed.len()
        ))
    }
}
