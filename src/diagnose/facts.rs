//! What is known about one failure.

use super::{Hint, Printed, Series};
use crate::model::{Ending, ErrorKind, Match, Seen, SpecLink};

/// The most that a flake of any rate may risk of passing for the effect of one experiment.
const CHANCE: f64 = 1.0 / 2000.0;
/// Besides the first. Nine flakes in ten have passed by then.
const FAILURES: u32 = 9;
/// Each costs the time limit, so the side that passes is repeated instead.
const HANGS: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Experiment {
    /// In the same place, in the same way.
    Again,
    /// Only this test.
    Alone,
    /// The working tree, in a copy. It shows that a copy can stand for the original.
    Copy,
    Base,
    /// The base without the ignored files, which the changed code may have written.
    CleanBase,
    /// The base with all that the run had: a test may need another target's program or output.
    WholeBase,
    /// Both versions, with a test that says how far it gets.
    Statement,
    OldTestsOnNewCode,
    NewTestsOnOldCode,
    /// With fewer and fewer of the suite's other tests.
    Interference,
    /// With only those that were found.
    Interferers,
}

impl Experiment {
    /// Its name in reports.
    pub fn id(self, is_a_repeat: bool) -> &'static str {
        match self {
            Self::Again => "again",
            Self::Alone => "alone",
            Self::Copy => "copy",
            Self::Base if is_a_repeat => "base-again",
            Self::Base => "base",
            Self::CleanBase => "base-without-ignored-files",
            Self::WholeBase => "base-with-all-targets",
            Self::Statement => "statement",
            Self::OldTestsOnNewCode => "old-tests-on-new-code",
            Self::NewTestsOnOldCode => "new-tests-on-old-code",
            Self::Interference | Self::Interferers => "interference",
        }
    }
}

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

    /// It begins with the run that is being explained.
    pub again: Series,
    pub alone: Series,
    pub copy: Series,
    /// The search has one result, which says only that it is over.
    pub interference: Series,
    /// The fewest other tests that were seen to make it fail.
    pub interferers: Vec<String>,
    pub with_interferers: Series,
    /// It is gathered only where the failure could be excused.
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

    pub base: Series,
    pub clean_base: Series,
    pub whole_base: Series,
    pub statement: Series,
    pub old_tests_on_new_code: Series,
    pub new_tests_on_old_code: Series,
    /// Where the hunks are that broke it, once they are found.
    pub guilty: Option<Guilty>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Guilty {
    Product,
    /// With those that changed their version, in words.
    Dependencies(Vec<String>),
    Tests,
}

/// Expands to the experiment's field, behind either kind of reference.
macro_rules! series {
    ($experiment:expr, $($facts:tt)+) => {
        match $experiment {
            Experiment::Again => $($facts)+.again,
            Experiment::Alone => $($facts)+.alone,
            Experiment::Copy => $($facts)+.copy,
            Experiment::Base => $($facts)+.change.base,
            Experiment::CleanBase => $($facts)+.change.clean_base,
            Experiment::WholeBase => $($facts)+.change.whole_base,
            Experiment::Statement => $($facts)+.change.statement,
            Experiment::OldTestsOnNewCode => $($facts)+.change.old_tests_on_new_code,
            Experiment::NewTestsOnOldCode => $($facts)+.change.new_tests_on_old_code,
            Experiment::Interference => $($facts)+.interference,
            Experiment::Interferers => $($facts)+.with_interferers,
        }
    };
}

impl Facts {
    /// Before any experiment.
    pub fn new() -> Self {
        Self {
            again: Seen::Failed(Match::Same).into(),
            change: ChangeFacts {
                base_name: "the base".to_owned(),
                ..ChangeFacts::default()
            },
            ..Self::default()
        }
    }

    pub fn series(&self, experiment: Experiment) -> &Series {
        series!(experiment, &self)
    }

    pub fn series_mut(&mut self, experiment: Experiment) -> &mut Series {
        series!(experiment, &mut self)
    }

    /// Whether it has passed and failed on the same files, in the same way of running it.
    pub fn is_flaky(&self) -> bool {
        [&self.again, &self.copy, &self.alone]
            .iter()
            .any(|it| it.is_mixed())
    }

    /// On the files that were tested, besides the first.
    pub(super) fn failures(&self) -> u32 {
        self.again.failures().saturating_sub(1) + self.copy.failures()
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
        let failures = match series.narrow_misleads() {
            true => self.again.suite_failures().saturating_sub(1) + self.copy.suite_failures(),
            false => self.failures(),
        };
        let failures = f64::from(failures.max(2));
        // The rate of failure at which this many failures and then this many passes are likeliest.
        let chance = |passes: f64| {
            let rate = failures / (failures + passes);
            rate.powf(failures) * (1.0 - rate).powf(passes)
        };
        (2..)
            .find(|&passes| chance(f64::from(passes)) < CHANCE)
            .unwrap_or(u32::MAX)
    }

    /// Whether it passes in that experiment, and not by chance.
    pub fn passes_in(&self, series: &Series) -> bool {
        self.is_steady() && series.always_passes() && series.runs() >= self.passes_needed(series)
    }

    /// Unless a copy fails as the working tree does, what happens in copies proves nothing.
    pub fn copy_is_faithful(&self) -> bool {
        self.copy.first().failed_alike() && self.copy.always_fails()
    }

    /// Whether its own suite, built and run by itself, cannot stand for the whole run.
    pub fn needs_other_targets(&self) -> bool {
        let differs = |series: &Series| series.runs() > 0 && !series.first().failed_alike();
        self.is_steady() && (differs(&self.copy) || differs(&self.change.whole_base))
    }

    /// Has the experiments in copies made afresh.
    pub fn forget_copies(&mut self) {
        use Experiment::*;
        for experiment in [
            Copy,
            Base,
            WholeBase,
            CleanBase,
            Statement,
            OldTestsOnNewCode,
            NewTestsOnOldCode,
        ] {
            *self.series_mut(experiment) = Series::default();
        }
    }

    pub fn passes_at_base(&self) -> bool {
        self.copy_is_faithful() && self.passes_in(&self.change.base)
    }

    /// Whether the test, or the assertion in it that failed, came with the change.
    pub fn is_new(&self) -> bool {
        let change = &self.change;
        let is_new_check = change.is_new_check && change.base.alike() == 0;
        change.is_new_test || is_new_check || *change.base.first() == Seen::Absent
    }

    /// An expectation that was edited, or added, may describe code that is still to be written.
    pub fn may_be_ahead_of_its_code(&self) -> bool {
        self.is_new() || self.change.is_edited_test && self.is_asserted()
    }

    /// Whether it fails without the suite's other tests, so that a pass without them means something.
    pub fn fails_narrowly(&self) -> bool {
        self.again.fails_narrowly() || self.copy.fails_narrowly()
    }

    pub fn is_asserted(&self) -> bool {
        matches!(self.error, ErrorKind::Comparison | ErrorKind::Assertion)
    }

    /// Whether it passes alone, and fails every time beside the tests that were found.
    pub fn is_upset(&self) -> bool {
        let beside = &self.with_interferers;
        self.passes_in(&self.alone) && beside.always_fails() && beside.runs() >= self.alone.runs()
    }
}
