//! What is known about one failure.

use std::collections::HashMap;

use super::Hint;
use crate::model::{Ending, ErrorKind, Match, Seen, SpecLink};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Experiment {
    /// The same suite, in the same way.
    Again,
    /// Only this test.
    Alone,
    /// The working tree, in a copy. It shows that a copy can stand for the original.
    Copy,
    Base,
    /// The base several times, to see whether it is steady.
    BaseAgain,
    OldTestsOnNewCode,
    NewTestsOnOldCode,
    /// With fewer and fewer of the suite's other tests.
    Interference,
}

impl Experiment {
    /// Its name in reports.
    pub fn id(self) -> &'static str {
        match self {
            Self::Again => "again",
            Self::Alone => "alone",
            Self::Copy => "copy",
            Self::Base => "base",
            Self::BaseAgain => "base-again",
            Self::OldTestsOnNewCode => "old-tests-on-new-code",
            Self::NewTestsOnOldCode => "new-tests-on-old-code",
            Self::Interference => "interference",
        }
    }
}

/// The results of one condition, repeated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Repeats {
    pub passed: u32,
    pub failed: u32,
    /// How many of the failures had the same signature.
    pub alike: u32,
}

impl Repeats {
    pub fn add(&mut self, seen: &Seen) {
        self.passed += u32::from(seen.passed());
        self.failed += u32::from(seen.failed());
        self.alike += u32::from(*seen == Seen::Failed(Match::Same));
    }

    pub fn runs(self) -> u32 {
        self.passed + self.failed
    }

    pub fn is_mixed(self) -> bool {
        self.passed > 0 && self.failed > 0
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
    /// The failures in its suite that did not come from a poisoned lock.
    pub first_failures: Vec<String>,
    /// What probes of the machine found to be lacking.
    pub lacking: Vec<String>,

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
    pub spec: Vec<SpecLink>,
    /// The id of a linked clause that has changed since the base.
    pub changed_clause: Option<String>,

    /// The reruns, without the run that is being explained.
    pub again: Repeats,
    pub alone: Seen,
    pub copy: Seen,
    pub base: Seen,
    /// Every run at the base, the first included.
    pub at_base: Repeats,
    pub old_tests_on_new_code: Seen,
    pub new_tests_on_old_code: Seen,
    /// How many results each experiment has given, even if they tell nothing.
    pub tries: HashMap<Experiment, u32>,
    /// The fewest other tests that were seen to make it fail.
    pub interferers: Vec<String>,
}

impl Facts {
    pub fn record(&mut self, experiment: Experiment, seen: Seen) {
        *self.tries.entry(experiment).or_default() += 1;
        match experiment {
            Experiment::Again => self.again.add(&seen),
            Experiment::Alone => self.alone = seen,
            Experiment::Copy => self.copy = seen,
            Experiment::Base => {
                self.at_base.add(&seen);
                self.base = seen;
            }
            Experiment::BaseAgain => self.at_base.add(&seen),
            Experiment::OldTestsOnNewCode => self.old_tests_on_new_code = seen,
            Experiment::NewTestsOnOldCode => self.new_tests_on_old_code = seen,
            Experiment::Interference => {}
        }
    }

    /// What was seen of the base, or else of the copy.
    pub fn seen(&self, experiment: Experiment) -> &Seen {
        match experiment {
            Experiment::Base => &self.base,
            _ => &self.copy,
        }
    }

    pub fn is_flaky(&self) -> bool {
        self.again.passed > 0
    }

    /// Unless a copy fails as the working tree does, what happens in copies proves nothing.
    pub fn copy_is_faithful(&self) -> bool {
        self.copy.failed_alike()
    }

    pub fn passes_at_base(&self) -> bool {
        self.copy_is_faithful() && self.base.passed()
    }

    /// Whether the test, or the assertion in it that failed, came with the change.
    pub fn is_new(&self) -> bool {
        self.is_new_test || self.is_new_check || self.base == Seen::Absent
    }

    pub fn depends_on_its_suite(&self) -> bool {
        self.alone.passed() && self.again.failed > 0
    }
}
