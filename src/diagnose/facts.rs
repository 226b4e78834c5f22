//! What is known about one failure.

use std::collections::BTreeMap;

use super::experiment::{AGAIN, ALONE, BASE, COPY, Experiment, INTERFERERS, Version, WHOLE_BASE};
use super::hint::Hint;
use super::printed::Printed;
use super::series::{Scope, Series};
use crate::model::{Ending, ErrorKind, Match, RoundResult, Seen, SpecLink, Tally, TestRounds};

/// How often a test must fail again to be steady. Nine flakes in ten have passed by then.
const FAILURES: u32 = 9;
/// The same for a hang. Each costs the time limit, so the side that passes is repeated instead.
const HANGS: u32 = 3;

static NOT_TRIED: Series = Series::EMPTY;

/// Whose code a failure happened in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FailedIn {
    Product,
    Test,
    /// A dependency, or nobody knows.
    #[default]
    Elsewhere,
}

#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub ending: Ending,
    pub error: ErrorKind,
    pub hint: Hint,
    pub failed_in: FailedIn,
    /// False for a doctest, which always is alone, and for a failure with no test.
    pub can_run_alone: bool,
    /// False for a failure with no test.
    pub has_a_name: bool,
    /// The failures in its suite that did not come from a poisoned lock.
    pub first_failures: Vec<String>,
    /// What probes of the machine found to be lacking.
    pub lacking: Vec<String>,
    pub spec: Vec<SpecLink>,
    /// Whether the files that were tested have been written to. Reruns are then made in a copy.
    pub tree_has_changed: bool,
    /// Whether it fails as it did only if the run's other targets are built and run too.
    pub needs_all_targets: bool,
    /// Whether a search for its culprit may go behind the base.
    pub may_look_back: bool,
    /// Whether the search for its culprit is over, or will not be made.
    pub is_searched: bool,
    /// Whether it has passed in some experiment since it last failed on the tested files. The world
    /// may have changed in between, and then that pass shows nothing.
    pub awaits_a_failure: bool,

    /// The results of each experiment that has been made.
    pub series: BTreeMap<Experiment, Series>,
    /// How many results of [`AGAIN`], besides the first, are from the rounds of `--repeat`.
    pub rounds: u32,
    /// The fewest other tests that were seen to make it fail.
    pub interferers: Vec<String>,
    /// What it printed in each run. That is gathered only if the failure could be excused.
    pub printed: Option<Printed>,
    pub change: ChangeFacts,
}

/// What is known of a failure in the light of one base.
#[derive(Clone, Debug, Default)]
pub struct ChangeFacts {
    /// What the base is called.
    pub base_name: String,
    pub is_new_test: bool,
    pub is_edited_test: bool,
    /// Whether the assertion that failed was added by the change.
    pub is_new_check: bool,
    pub tests_changed: bool,
    pub product_changed: bool,
    /// Whether the change's edits to tests are all seen to be beside this test and its helpers.
    pub test_edits_are_beside_it: bool,
    /// If it runs many cases and some fail at the base too: the others, and then those.
    pub cases: Option<[Vec<String>; 2]>,
    /// Whether the product's half of the change is all in manifests.
    pub only_dependencies_changed: bool,
    /// The id of a linked clause that has changed since the base.
    pub changed_clause: Option<String>,

    /// Why a copy is not wholly the world of its version, in words.
    pub not_isolated: Vec<String>,
    pub has_ignored_files: bool,
    /// A Rust file that the base was built with, and that git ignores.
    pub ignored_source: Option<String>,
    /// An ignored file that was written after the change began, and so may be made from it.
    pub newer_ignored_file: Option<String>,
    /// Whether the history saw it pass on the base's files.
    pub passed_there_before: bool,
    /// Whether its error could come from more than one of its steps.
    pub is_ambiguous: bool,

    /// Where the hunks are that broke it, once they are found.
    pub guilty: Option<Guilty>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Guilty {
    Product,
    /// The packages that changed their version, such as "semver 1.0.20 → 1.0.27".
    Dependencies(Vec<String>),
    Tests,
}

impl Facts {
    /// Before any experiment. The run that is being explained is the first result of [`AGAIN`].
    pub fn new() -> Self {
        let mut facts = Self::default();
        facts.change.base_name = "the base".to_owned();
        facts.record(&AGAIN, Scope::Suite, Seen::Failed(Match::Same));
        facts
    }

    pub fn series(&self, experiment: &Experiment) -> &Series {
        self.series.get(experiment).unwrap_or(&NOT_TRIED)
    }

    pub fn record(&mut self, experiment: &Experiment, scope: Scope, seen: Seen) {
        if *experiment != AGAIN && *experiment != COPY {
            self.awaits_a_failure |= seen.passed();
        } else if seen.failed() && *experiment == self.rerun() {
            self.awaits_a_failure = false;
        }
        let series = self.series.entry(experiment.clone()).or_default();
        series.add(scope, seen);
    }

    /// Takes the rounds of `--repeat` for reruns, if they show a flake. A test
    /// that failed in all must still fail its reruns, which also show what company it needs.
    pub fn add_rounds(&mut self, rounds: &TestRounds) {
        if !rounds.is_flaky() {
            return;
        }
        let mut results = Vec::new();
        for result in &rounds.results {
            results.push(match result {
                RoundResult::Passed => Seen::Passed,
                RoundResult::Failed => Seen::Failed(Match::Same),
                RoundResult::FailedOtherwise => Seen::Failed(Match::Different),
            });
        }
        // The failure that is being explained is there already.
        if let Some(first) = results.iter().position(Seen::failed) {
            results.remove(first);
        }
        self.rounds = results.len() as u32;
        let series = self.series.entry(AGAIN).or_default();
        series.add_all(Scope::Suite, results);
    }

    /// The experiment that runs it again on the tested files.
    pub fn rerun(&self) -> Experiment {
        if self.tree_has_changed { COPY } else { AGAIN }
    }

    /// Takes up a base, and drops what was learnt from another.
    pub fn compare_with(&mut self, change: ChangeFacts) {
        self.change = change;
        self.series
            .retain(|experiment, _| !experiment.version.depends_on_the_base());
    }

    /// If its own suite, built and run by itself, has turned out not to stand for the whole run, has
    /// the experiments in copies made again with every target.
    pub fn widen_if_needed(&mut self) {
        let differs = |series: &Series| series.runs() > 0 && !series.first().failed_alike();
        if self.is_steady() && (differs(self.series(&COPY)) || differs(self.series(&WHOLE_BASE))) {
            self.needs_all_targets = true;
            self.series
                .retain(|experiment, _| experiment.version == Version::Tested);
        }
    }

    /// The experiments on the tested files in which it has both passed and failed.
    pub(super) fn varying(&self) -> impl Iterator<Item = &Series> {
        let on_tested_files = [&AGAIN, &COPY, &ALONE].map(|experiment| self.series(experiment));
        on_tested_files
            .into_iter()
            .filter(|series| series.is_mixed())
    }

    /// Whether it has passed and failed on the same files, in the same way of running it.
    pub fn is_flaky(&self) -> bool {
        self.varying().next().is_some()
    }

    /// How often it has failed on the tested files, besides the first time.
    pub(super) fn failures(&self) -> u32 {
        self.series(&AGAIN).failures().saturating_sub(1) + self.series(&COPY).failures()
    }

    pub(super) fn failures_needed(&self) -> u32 {
        match self.ending {
            Ending::BuildError => 0,
            Ending::TimedOut => HANGS,
            _ => FAILURES,
        }
    }

    /// Whether it has failed often enough, and never passed, for a cause to be named.
    pub fn is_steady(&self) -> bool {
        !self.is_flaky() && self.failures() >= self.failures_needed()
    }

    /// How often it must pass in an experiment before chance is ruled out.
    pub fn passes_needed(&self, series: &Series) -> u32 {
        if self.ending == Ending::BuildError {
            return 1;
        }
        // Passes of the whole suite are weighed against failures of the whole suite.
        let failed = if series.narrow_misleads() {
            let reruns = self.series(&AGAIN).suite_failures().saturating_sub(1);
            reruns + self.series(&COPY).suite_failures()
        } else {
            self.failures()
        };
        let here = Tally {
            passed: 0,
            failed: failed.max(2),
        };
        let mut there = Tally {
            passed: 2,
            failed: 0,
        };
        while !Series::is_rarer(there, here) {
            there.passed += 1;
        }
        there.passed
    }

    /// Whether it passes in that experiment, and not by chance.
    pub fn passes_in(&self, experiment: &Experiment) -> bool {
        let series = self.series(experiment);
        series.always_passes() && self.is_steady() && series.runs() >= self.passes_needed(series)
    }

    /// Unless a copy fails as the working tree does, what happens in copies proves nothing.
    pub fn copy_is_faithful(&self) -> bool {
        let copy = self.series(&COPY);
        copy.first().failed_alike() && copy.always_fails()
    }

    pub fn passes_at_base(&self) -> bool {
        self.copy_is_faithful() && self.passes_in(&BASE)
    }

    /// Whether the test, or the assertion in it that failed, came with the change.
    pub fn is_new(&self) -> bool {
        let base = self.series(&BASE);
        let is_new_check = self.change.is_new_check && base.alike() == 0;
        self.change.is_new_test || is_new_check || *base.first() == Seen::Absent
    }

    /// An expectation that was edited, or added, may describe code that is still to be written.
    pub fn may_be_ahead_of_its_code(&self) -> bool {
        self.is_new() || self.change.is_edited_test && self.is_asserted()
    }

    /// Whether it fails without the suite's other tests, so that a pass without them means something.
    pub fn fails_narrowly(&self) -> bool {
        self.series(&AGAIN).fails_narrowly() || self.series(&COPY).fails_narrowly()
    }

    pub fn is_asserted(&self) -> bool {
        matches!(self.error, ErrorKind::Comparison | ErrorKind::Assertion)
    }

    /// Whether it passes alone, and fails every time beside the tests that were found.
    pub fn is_upset(&self) -> bool {
        let beside = self.series(&INTERFERERS);
        self.passes_in(&ALONE)
            && beside.always_fails()
            && beside.runs() >= self.series(&ALONE).runs()
    }
}
