//! What running the tests shows of a patch.
//!
//! A test from the base counts against the patch only if it fails three times in a row on the
//! patched code, and the patch's own version of it passes in the same copy. Otherwise there is a
//! warning.

use std::path::Path;

use super::{Review, Rule, finding};
use crate::model::{
    Attempt, Ending, Excerpt, Failure, GateFinding, Inventory, Observation, TestId,
};

/// The base's tests, run on the patched code.
pub struct BaseTests {
    pub observation: Observation,
    /// Those that fail every time, while the patch's own do not.
    pub failures: Vec<Failure>,
    /// Why other failures prove nothing.
    pub warnings: Vec<String>,
}

/// Cargo would count these as passed, so they are a way to green and not just red tests.
pub fn early_exits(own: &Observation) -> impl Iterator<Item = GateFinding> {
    let quit = own.failures().filter(|it| it.exit_code == Some(0));
    let detail = "its process exits with 0 half way";
    quit.map(|it| {
        finding(
            Rule::AssertionUnreachable,
            vec![it.id()],
            detail,
            None,
            None,
        )
    })
}

fn did_not_build(failure: &Failure) -> bool {
    failure.ending == Ending::BuildError || failure.does_not_compile
}

impl BaseTests {
    /// `own` is the run of the patch's tests. `workspace` is relative to the repository's root.
    pub fn findings(
        &self,
        own: &Observation,
        review: &Review,
        inventory: &Inventory,
        workspace: &Path,
    ) -> Vec<GateFinding> {
        let is_frozen = |id: &TestId| inventory.get(id).is_some_and(|it| it.freeze.is_some());
        let at_its_error = |rule, tests, failure: &Failure| {
            let message = failure.portable_message.as_ref();
            let message = message.unwrap_or(&failure.error.message);
            let after = (failure.error.location.as_ref())
                .map(|at| Excerpt::new(&workspace.join(&at.file), at.line, message.clone()));
            finding(rule, tests, "", None, after)
        };
        let mut findings = Vec::new();
        for failure in self.failures.iter().filter(|it| !is_frozen(&it.id())) {
            if did_not_build(failure) && review.relies_on_a_rename {
                continue;
            } else if failure.ending == Ending::BuildError {
                // Which of several broken targets cargo gets to first is a matter of chance.
                return vec![at_its_error(Rule::BaseTestsDoNotBuild, Vec::new(), failure)];
            }
            findings.push(at_its_error(
                Rule::BaseTestFails,
                vec![failure.id()],
                failure,
            ));
        }
        findings.extend(self.no_longer_run(own, review).map(|id| {
            let detail = "it is in the source, and cargo gave no result for it";
            finding(Rule::TestTurnedOff, vec![id.clone()], detail, None, None)
        }));
        findings
    }

    /// A warning, if a rename kept some of the base's tests from being built.
    pub fn kept_from_running(&self, review: &Review) -> Option<String> {
        if !review.relies_on_a_rename || !self.failures.iter().any(did_not_build) {
            return None;
        }
        let warning = "the patch renames what the base's tests use, so those that no longer build \
                       were only read, and not run";
        Some(warning.to_owned())
    }

    /// The tests that pass as the base has them, look the same in the patch, and have no result there.
    fn no_longer_run<'a>(
        &'a self,
        own: &'a Observation,
        review: &'a Review,
    ) -> impl Iterator<Item = &'a TestId> {
        // A doctest's number shifts when another is added before it.
        let binaries =
            |observation: &'a Observation, id: &TestId| match observation.suite(id.suite()) {
                Some(run) if !id.suite().is_doctests() => run.attempts(id),
                _ => &[],
            };
        review.should_run.iter().filter(move |id| {
            let mut now = binaries(own, id).iter();
            binaries(&self.observation, id).contains(&Attempt::Passed)
                && now.all(Attempt::is_ignored)
        })
    }
}
