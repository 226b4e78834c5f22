//! Notices when no test runs, or a filter matches none. Cargo passes such a run without a word.

use crate::cargo::CargoArgs;
use crate::model::{Observation, SuiteRun};

/// `is_a_part` says that other runs have the rest of the tests.
pub fn complaints(args: &CargoArgs, observation: &Observation, is_a_part: bool) -> Vec<String> {
    let filters = args.libtest().filters;
    let filters = filters.iter().map(|filter| filter.to_string_lossy());
    let suites = &observation.suites;
    let unmatched: Vec<_> = filters
        .filter(|filter| !suites.iter().any(|run| may_match(run, filter)))
        .map(|filter| format!("the filter `{filter}` matches no test"))
        .collect();
    let has_a_result =
        suites.iter().any(|run| run.counts.passed > 0) || observation.failures().next().is_some();
    if unmatched.is_empty() && !has_a_result && !is_a_part {
        return vec!["no test ran".to_owned()];
    }
    unmatched
}

/// A suite that was neither run nor listed may hold anything, and so may terse output.
fn may_match(run: &SuiteRun, filter: &str) -> bool {
    let names: Vec<&String> = match &run.listed {
        Some(listed) if !listed.is_empty() => listed.iter().collect(),
        _ if run.has_run() => run.names().collect(),
        _ => return true,
    };
    (names.len() as u64) < run.counts.passed + run.counts.ignored
        || names.iter().any(|name| name.contains(filter))
}
