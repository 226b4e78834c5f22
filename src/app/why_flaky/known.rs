//! A failure of the test that was seen earlier, or on another machine.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, bail};
use jiff::{SignedDuration, Timestamp};

use crate::app::session::Session;
use crate::app::{StoreLocation, stored};
use crate::flake::{Fault, Known};
use crate::lab::Found;
use crate::model::{Origin, Report, TestAnalysis, TestId};
use crate::parse::read_log;
use crate::process::masker;
use crate::text::escape::printable;

/// How many of the latest runs are searched.
const RUNS: usize = 10;

/// The one in the log or the run that the user named, if they did.
pub fn given(
    session: &Session<'_>,
    test: &Found<'_>,
    log: Option<&Path>,
    run: Option<&Path>,
) -> Result<Option<Known>> {
    let (known, place) = match (log, run) {
        (Some(log), _) => (
            in_log(log, test).with_context(|| format!("cannot read {}", log.display()))?,
            log,
        ),
        (None, Some(run)) => {
            let store = StoreLocation(session.store.as_ref().map(|store| store.dir().to_owned()));
            (in_report(&stored::report(Some(run), &store)?, test), run)
        }
        (None, None) => return Ok(None),
    };
    if known.is_none() {
        bail!(
            "{} has no failure of `{}`; name a log or a run in which it failed",
            place.display(),
            printable(test.name)
        );
    }
    Ok(known)
}

/// The latest that is stored from a log, or from a run of this very build. An older one may have
/// been a bug that is fixed by now, and a lever could imitate it.
pub fn latest(session: &Session<'_>, test: &Found<'_>) -> Option<Known> {
    let built = test
        .suite
        .executable
        .as_ref()?
        .metadata()
        .ok()?
        .modified()
        .ok()?;
    let built = Timestamp::try_from(built).ok()?;
    for report in session.store.as_ref()?.latest_reports().take(RUNS) {
        let run = &report.run;
        let took = SignedDuration::try_from_secs_f64(run.duration_seconds).unwrap_or_default();
        let is_of_this_build =
            built.duration_since(run.started) <= took && !run.staged && !run.commit_only;
        if let Some(known) =
            in_report(&report, test).filter(|_| is_of_this_build || run.origin == Origin::Log)
        {
            return Some(known);
        }
    }
    None
}

fn in_report(report: &Report, test: &Found<'_>) -> Option<Known> {
    let failures: Vec<&TestAnalysis> = report
        .per_test_analysis
        .iter()
        .chain(&report.passed_on_retry)
        .collect();
    let failure = the_tests(&failures, test, |failure| failure.id.clone())?;
    Some(Known {
        fault: Fault::new(
            failure.ending,
            failure.message.clone(),
            failure.location.clone(),
        ),
        origin: report
            .run
            .id
            .as_ref()
            .map_or("that report".to_owned(), |id| format!("run {id}")),
    })
}

fn in_log(log: &Path, test: &Found<'_>) -> Result<Option<Known>> {
    let results = read_log(File::open(log)?, None)?.context("no test runner was recognised")?;
    let failures = [results.failures, results.retried].concat();
    let Some(failure) = the_tests(&failures, test, |failure| failure.id()) else {
        return Ok(None);
    };
    Ok(Some(Known {
        fault: Fault::of(failure, masker()),
        origin: log.display().to_string(),
    }))
}

/// A pasted log may name no suite.
fn the_tests<'f, F>(failures: &'f [F], test: &Found<'_>, id_of: fn(&F) -> TestId) -> Option<&'f F> {
    let has_only_its_name = |failure: &&F| id_of(failure) == TestId::new("", Some(test.name));
    let exact = failures
        .iter()
        .find(|failure| id_of(failure).may_be(&test.id));
    exact.or_else(|| failures.iter().find(has_only_its_name))
}
