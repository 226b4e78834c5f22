//! `--failed`: run only what failed last time.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};

use super::session::Session;
use crate::cargo::CargoArgs;
use crate::model::{Ending, Observation, Origin, TestId};
use crate::runner::Selection;
use crate::text::Masker;

/// Selects the last run's failures. With no arguments of its own, the session takes that run's.
pub fn select(session: &mut Session<'_>) -> Result<Selection> {
    let store = session.store.as_ref();
    let last = store.context("--failed needs a stored run")?.load(None)?;
    ensure!(
        last.run.origin == Origin::Run && last.gate.is_none() && last.run.complete,
        "the last stored run is a log, a gate check or was interrupted; run the tests once without --failed"
    );
    let args = &mut session.project.args;
    if args.without(&["--color", "--quiet", "--verbose"]) == CargoArgs::default() {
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
    // After a build error, no test is known to pass.
    if failures.iter().any(|it| it.ending == Ending::BuildError) {
        return Ok(Selection::All);
    }
    // A suite that died twice has a number in its id, and is run whole.
    let id = |test: crate::model::TestAnalysis| match test.test {
        Some(_) => test.id,
        None => TestId::new(&test.suite, None),
    };
    Ok(Selection::AtLeast(failures.into_iter().map(id).collect()))
}

/// What a reader must know before taking this run for good news.
pub fn caveat(wanted: &BTreeSet<TestId>, observation: &Observation) -> Option<String> {
    if wanted.is_empty() {
        return Some("the last run had no failures, so there is nothing to run again".to_owned());
    }
    let has_run = |id: &TestId| {
        let run = observation.suite(id.suite()).filter(|run| run.has_run());
        run.is_some_and(|run| {
            // Terse output names no test that passes.
            let is_terse = (run.passed().count() as u64) < run.counts.passed;
            id.test().is_none() || is_terse || run.attempts(id).iter().any(|it| !it.is_ignored())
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
