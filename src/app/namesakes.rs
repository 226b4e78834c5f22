//! A command for several packages also runs another package's test of the same name.

use crate::model::{Case, Observation, SuiteRun, SuiteState, TestId};

/// Keeps a failure's `rerun_prefix` only if no such test can be failing too. A run `is_whole` if it
/// left out no test that the prefix could reach.
pub fn drop_shared_prefixes(cases: &mut [Case], observation: &Observation, is_whole: bool) {
    for Case { failure, .. } in cases {
        let Some(own) = failure
            .suite
            .target()
            .filter(|_| failure.rerun_prefix.is_some())
        else {
            continue;
        };
        let is_reached = |run: &&SuiteRun| {
            let other = run.suite.target();
            other.is_some_and(|it| it != own && (it.kind, &it.name) == (own.kind, &own.name))
        };
        let is_cleared = |run: &SuiteRun| {
            let namesake = TestId::new(&run.suite, failure.test.as_deref());
            is_whole
                && matches!(run.state, SuiteState::Complete | SuiteState::Skipped)
                && run.failure(&namesake).is_none()
        };
        if !observation.suites.iter().filter(is_reached).all(is_cleared) {
            failure.rerun_prefix = None;
        }
    }
}
