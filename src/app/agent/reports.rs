//! What the hook reads from the reports of the tests and of the gate.

use std::collections::BTreeSet;

use crate::model::{Allowance, Ending, Report, TestAnalysis, TestId};
use crate::process::must_stop;
use crate::render::agent::names;

/// The failures and the findings that nothing excuses.
pub fn due_in(reports: &[Report]) -> Vec<&TestAnalysis> {
    let all = reports.iter().flat_map(|report| &report.per_test_analysis);
    all.filter(|test| test.allowed.is_none()).collect()
}

/// The tests that did not pass. `None` if some may have had no result.
pub fn failing_in(report: &Report) -> Option<BTreeSet<TestId>> {
    let tests = &report.per_test_analysis;
    if tests
        .iter()
        .any(|test| test.test.is_none() || test.ending == Ending::BuildError)
    {
        return None;
    }
    Some(tests.iter().map(|test| test.id.clone()).collect())
}

/// What the person is told: the failures that were excused, and whether the run ended.
pub fn notes_on(report: &Report) -> Vec<String> {
    let (mut flaky, mut older) = (Vec::new(), Vec::new());
    for test in &report.per_test_analysis {
        match test.allowed {
            Some(Allowance::Flaky) => flaky.push(test),
            Some(_) => older.push(test),
            None => {}
        }
    }
    flaky.extend(&report.passed_on_retry);
    let mut notes = Vec::new();
    for (what, tests) in [("failing before this change too", older), ("flaky", flaky)] {
        if !tests.is_empty() {
            notes.push(format!("{what}: {}", names(&tests)));
        }
    }
    if !report.run.complete {
        let note = if must_stop() {
            "the tests did NOT finish within the budget; raise --budget, or run them yourself"
        } else {
            "the tests did NOT finish"
        };
        notes.push(note.to_owned());
    }
    notes
}
