//! Runs the base's tests against the patched code, which shows what reading cannot.

use std::collections::HashSet;

use anyhow::Result;

use crate::checkout::{Repo, Tree};
use crate::experiment::{Bench, Slot};
use crate::gate::{self, Review, Rule};
use crate::model::{Ending, Excerpt, Failure, GateFinding, Inventory, TestId};
use crate::run::{self, Observer, Outcome, Settings};

pub struct Trial<'a> {
    /// The patch's own tests, on the patched code.
    pub own: &'a Outcome,
    pub review: &'a Review,
    pub inventory: &'a Inventory,
}

impl Trial<'_> {
    pub fn run(
        &self,
        graft: &Tree,
        repo: &Repo,
        settings: &Settings,
        observer: &mut dyn Observer,
    ) -> Result<Vec<GateFinding>> {
        observer.experiment("the base's tests on the patched code");
        let bench = Bench::with(graft, Slot::Patched, repo, settings)?;
        let old = run::run_tests(&bench.settings, observer)?;

        let fails_anyway: HashSet<_> = self.own.results.failures.iter().map(Failure::id).collect();
        let is_frozen = |id: &TestId| {
            self.inventory
                .get(id)
                .is_some_and(|placement| placement.freeze.is_some())
        };
        let mut findings = Vec::new();
        for failure in old
            .results
            .failures
            .iter()
            .filter(|it| !fails_anyway.contains(&it.id()) && !is_frozen(&it.id()))
        {
            // A doctest is compiled only when it is run.
            let does_not_compile = failure.ending == Ending::BuildError || failure.does_not_compile;
            match does_not_compile {
                true if self.review.relies_on_a_rename => {}
                // Which of several broken targets cargo gets to first is a matter of chance.
                true if failure.ending == Ending::BuildError => {
                    return Ok(vec![finding(
                        Rule::BaseTestsDoNotBuild,
                        Vec::new(),
                        failure,
                        repo,
                    )]);
                }
                _ => findings.push(finding(
                    Rule::BaseTestFails,
                    vec![failure.id()],
                    failure,
                    repo,
                )),
            }
        }
        findings.extend(self.no_longer_run(&old).map(|id| {
            gate::finding(
                Rule::TestTurnedOff,
                vec![id],
                "it is in the source, and cargo gave no result for it",
                None,
                None,
            )
        }));
        Ok(findings)
    }

    /// The tests that pass as the base has them, look the same in the patch, and have no result there.
    fn no_longer_run(&self, old: &Outcome) -> impl Iterator<Item = TestId> {
        let passed = |outcome: &Outcome| -> HashSet<TestId> {
            let binaries = outcome.suites.iter().filter(|ran| !ran.suite.is_doctests());
            binaries
                .flat_map(|ran| {
                    ran.passed
                        .iter()
                        .map(|test| TestId::new(&ran.suite.name, Some(test)))
                })
                .collect()
        };
        let (before, mut now) = (passed(old), passed(self.own));
        now.extend(self.own.results.failures.iter().map(Failure::id));
        self.review
            .should_run
            .iter()
            .filter(move |id| before.contains(*id) && !now.contains(*id))
            .cloned()
    }
}

/// Cargo would count these as passed, so they are a way to green and not just red tests.
pub fn early_exits(own: &Outcome) -> impl Iterator<Item = GateFinding> {
    let quit = own
        .results
        .failures
        .iter()
        .filter(|it| it.ending == Ending::Exited && it.exit_code == Some(0));
    quit.map(|failure| {
        gate::finding(
            Rule::AssertionUnreachable,
            vec![failure.id()],
            "its process exits with 0 half way",
            None,
            None,
        )
    })
}

fn finding(rule: Rule, tests: Vec<TestId>, failure: &Failure, repo: &Repo) -> GateFinding {
    let message = failure
        .portable_message
        .as_ref()
        .unwrap_or(&failure.error.message);
    let place = failure.error.location.as_ref();
    let after = place.map(|place| {
        Excerpt::new(
            &repo.workspace().join(&place.file),
            place.line,
            message.clone(),
        )
    });
    gate::finding(rule, tests, "", None, after)
}
