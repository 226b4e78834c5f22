//! Runs the base's tests against the patched code, which shows the gate what reading cannot.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;

use super::compare::seen;
use super::{Lab, Place, Scenario, Slot};
use crate::gate::BaseTests;
use crate::git::Tree;
use crate::model::{Attempt, Failure, Observation, TestId};
use crate::runner::{Output, Selection};

/// How often an old test must fail again before the patch is blamed.
const REPEATS: u32 = 2;

/// Runs the base's tests on the patched code, and keeps the failures that the patch is to blame
/// for. `own` is the run of the patch's tests, `patched` its tree, and `graft` that with the old
/// tests.
pub fn run_base_tests(
    lab: &mut Lab<'_>,
    own: &Observation,
    patched: &Tree,
    graft: &Tree,
) -> Result<BaseTests> {
    let observation = lab.run(&Scenario {
        description: Some("the base's tests on the patched code".to_owned()),
        place: Place::sandbox(Slot::Work, graft),
        ..Scenario::default()
    })?;
    let fails_anyway: HashSet<_> = own.failures().map(Failure::id).collect();
    let mut failures: Vec<Failure> = observation.failures().cloned().collect();
    failures.retain(|failure| !fails_anyway.contains(&failure.id()));

    let mut warnings = Vec::new();
    let shortfall = lab.shortfall(Place::sandbox(Slot::Work, graft));
    for lack in shortfall
        .into_iter()
        .chain(lab.ignored_files()?.shortfall())
    {
        warnings.push(format!("the base's tests may not have run in full: {lack}"));
    }
    for _ in 0..REPEATS {
        if failures.is_empty() {
            break;
        }
        let again = lab.run(&suites_of(&failures, graft, "the base's tests again"))?;
        let why = "fails on the patched code only some of the time, so it is no finding";
        for failure in failures.extract_if(.., |known| seen(known, &again).passed()) {
            warnings.push(format!("the old `{}` {why}", failure.id()));
        }
    }
    if !failures.is_empty() {
        let control = lab.run(&suites_of(
            &failures,
            patched,
            "the patch's tests in a copy",
        ))?;
        let why = "could not be checked: in a copy of the workspace, the patch's own fails too";
        for failure in failures.extract_if(.., |known| seen(known, &control).failed_alike()) {
            warnings.push(format!("the old `{}` {why}", failure.id()));
        }
    }
    Ok(BaseTests {
        observation,
        failures,
        warnings,
    })
}

/// Those of these tests that pass in `own`, and fail every time on the old code.
pub fn failing_without_the_patch(
    lab: &mut Lab<'_>,
    own: &Observation,
    mut tests: BTreeSet<TestId>,
    on_old_code: &Tree,
) -> Result<BTreeSet<TestId>> {
    tests.retain(|id| {
        own.suite(id.suite())
            .is_some_and(|run| run.attempts(id) == [Attempt::Passed])
    });
    for _ in 0..=REPEATS {
        if tests.is_empty() {
            break;
        }
        let observation = lab.run(&Scenario {
            description: Some("the new tests without an assertion on the old code".to_owned()),
            place: Place::sandbox(Slot::Work, on_old_code),
            targets: tests
                .iter()
                .filter_map(|id| id.suite().target().cloned())
                .collect(),
            select: Selection::Only(tests.clone()),
            output: Output::Named,
            ..Scenario::default()
        })?;
        tests.retain(|id| {
            observation
                .suite(id.suite())
                .is_some_and(|run| run.failure(id).is_some())
        });
    }
    Ok(tests)
}

/// A scenario that runs the whole suites of these failures on `tree`.
fn suites_of<'a>(failures: &[Failure], tree: &'a Tree, description: &str) -> Scenario<'a> {
    let targets = Scenario::targets_of(failures);
    let select = if targets.is_empty() {
        Selection::nothing()
    } else {
        Selection::All
    };
    Scenario {
        description: Some(description.to_owned()),
        place: Place::sandbox(Slot::Work, tree),
        targets,
        select,
        output: Output::Named,
        ..Scenario::default()
    }
}
