//! Notices when no test runs, or a filter matches none. Cargo passes such a run without a word.

use crate::cargo::CargoArgs;
use crate::model::{Observation, SuiteRun};

/// A warning for each filter that matches no test, or else one if no test ran. `is_a_part` says
/// that other runs have the rest of the tests.
pub fn complaints(args: &CargoArgs, observation: &Observation, is_a_part: bool) -> Vec<String> {
    let suites = &observation.suites;
    let mut unmatched = Vec::new();
    for filter in args.libtest().filters {
        let filter = filter.to_string_lossy();
        if !suites.iter().any(|run| may_match(run, &filter)) {
            unmatched.push(format!("the filter `{filter}` matches no test"));
        }
    }
    let has_a_result =
        suites.iter().any(|run| run.counts.passed > 0) || observation.failures().next().is_some();
    if unmatched.is_empty() && !has_a_result && !is_a_part {
        return vec!["no test ran".to_owned()];
    }
    unmatched
}

/// Whether the suite may have a test that matches the filter. One that was neither run nor listed
/// may hold anything, and so may one whose output was terse.
fn may_match(run: &SuiteRun, filter: &str) -> bool {
    let listed = run.listed.as_deref().unwrap_or_default();
    let names: Vec<&String> = if !listed.is_empty() {
        listed.iter().collect()
    } else if run.has_run() {
        run.names().collect()
    } else {
        return true;
    };
    let is_terse = (names.len() as u64) < run.counts.passed + run.counts.ignored;
    is_terse || names.iter().any(|name| name.contains(filter))
}
