//! Runs the known failures ahead of the other tests, for someone who is waiting to see a fix work.

use std::collections::BTreeSet;

use anyhow::Result;

use super::arguments;
use crate::app::session::Session;
use crate::lab::{Lab, Scenario};
use crate::model::{Attempt, Failure, Observation, TestId};
use crate::runner::{Event, Reporter, Selection};

/// Runs the tests that are known to fail in this build, and then the whole scenario. Only that counts,
/// since a test may need another before it, and would then be red for good.
pub fn run_them_first(
    session: &Session<'_>,
    lab: &mut Lab<'_>,
    scenario: &Scenario<'_>,
) -> Result<Observation> {
    let known = failing_in_this_build(session);
    if known.is_empty() {
        return lab.run(scenario);
    }
    let narrow = Scenario {
        select: Selection::AtLeast(known),
        ..scenario.clone()
    };
    let first = lab.run(&narrow)?;
    if !first.was_stopped && first.suites.iter().any(|run| run.has_run()) {
        let news = match first.failures().count() {
            0 => "no known failure is left".to_owned(),
            left => format!("known failures left: {left}"),
        };
        let line = format!("  Continuing with the other tests; {news}");
        session.recorder.report(Event::BuildLine(&line));
    }
    let mut whole = lab.run(scenario)?;
    for id in first.failures().map(Failure::id) {
        for run in &mut whole.suites {
            if run.attempts(&id) == [Attempt::Passed] {
                run.warnings.push(format!(
                    "`{id}` failed when it ran first, and passed with the other tests; why-flaky may tell why"
                ));
            }
        }
    }
    Ok(whole)
}

/// Without whole suites, which would end no sooner for being first.
fn failing_in_this_build(session: &Session<'_>) -> BTreeSet<TestId> {
    let now = arguments::parse(&arguments::to_store(&session.project));
    let runs = session.store.as_ref().and_then(|it| it.failing().ok()?);
    let mut tests = BTreeSet::new();
    for run in runs.unwrap_or_default() {
        if now.can_be_joined_with(&arguments::of(&run)) {
            tests.extend(run.tests.into_iter().filter(|id| id.test().is_some()));
        }
    }
    tests
}
