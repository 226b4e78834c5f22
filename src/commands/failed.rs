//! `--failed`: run only what failed last time.

use std::collections::{BTreeSet, HashSet};

use anyhow::{Context, Result, ensure};

use super::session::Session;
use crate::model::{Ending, Origin};
use crate::run::{CargoArgs, Outcome};

/// Narrows the session to the last run's failures. With no arguments of its own, it takes that run's.
pub fn narrow(session: &mut Session) -> Result<()> {
    let last = session
        .store
        .as_ref()
        .context("--failed needs a stored run")?
        .load(None)?;
    ensure!(
        last.run.origin == Origin::Run && last.gate.is_none() && last.run.complete,
        "the last stored run is a log, a gate check or was interrupted; run the tests once without --failed"
    );
    let args = &mut session.settings.args;
    if args.without(&["--color", "--quiet", "--verbose"]) == CargoArgs::default() {
        *args = CargoArgs::parse(last.run.arguments.iter().map(Into::into));
    }
    // After a build error, no test is known to pass.
    if last
        .per_test_analysis
        .iter()
        .all(|test| test.ending != Ending::BuildError)
    {
        session.settings.only = Some(
            last.per_test_analysis
                .into_iter()
                .map(|test| test.id.into())
                .collect(),
        );
    }
    Ok(())
}

/// What a reader must know before taking this run for good news.
pub fn caveat(wanted: &BTreeSet<String>, outcome: &Outcome) -> Option<String> {
    if wanted.is_empty() {
        return Some("the last run had no failures, so there is nothing to run again".to_owned());
    }
    let mut seen: HashSet<_> = outcome
        .results
        .failures
        .iter()
        .map(|it| it.id().to_string())
        .collect();
    for ran in outcome.suites.iter().filter(|ran| !ran.took.is_zero()) {
        seen.insert(ran.suite.name.clone());
        seen.extend(
            ran.passed
                .iter()
                .map(|test| format!("{} {test}", ran.suite.name)),
        );
    }
    // A doctest's id has no line, and terse output names no test that passes.
    let is_named = outcome
        .suites
        .iter()
        .map(|ran| ran.passed.len() as u64)
        .sum::<u64>()
        == outcome.results.counts.passed;
    let has_result = |id: &&String| {
        seen.contains(*id)
            || (id.contains("::doc/") || !is_named)
                && id
                    .split(' ')
                    .next()
                    .is_some_and(|suite| seen.contains(suite))
    };
    let missed: Vec<_> = wanted.iter().filter(|id| !has_result(id)).collect();
    let first = missed.first()?;
    Some(format!(
        "{} of the last run's failures did not run, such as `{first}`; they are gone, or these arguments leave them out",
        missed.len()
    ))
}
