//! An experiment, as a value: which files, which other tests, and under what conditions.

use crate::model::Conditions;

/// Something to try with a failing test.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Experiment {
    pub version: Version,
    pub company: Company,
    pub conditions: Conditions,
}

/// The files that an experiment runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Version {
    /// Those that were tested, where they were tested.
    Tested,
    /// The same files in a copy, to show that a copy can stand for the original.
    Copy,
    Base,
    /// The base without the ignored files, which the changed code may have written.
    CleanBase,
    OldTestsOnNewCode,
    NewTestsOnOldCode,
    /// Both the tested files and the base, each with a test that says how far it gets. That test
    /// runs alone, under unchanged conditions.
    BothMarked,
}

/// The tests that run beside the failing one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Company {
    /// The rest of its suite. Repeats may leave out those that passed.
    Suite,
    /// All that the run had: a test may need another target's program or output.
    AllTargets,
    Nobody,
    /// Fewer and fewer of its suite's tests, to find those that make it fail.
    FewerAndFewer,
    /// Only those that were found in that way.
    Interferers,
}

pub const AGAIN: Experiment = Experiment::new(Version::Tested, Company::Suite);
pub const ALONE: Experiment = Experiment::new(Version::Tested, Company::Nobody);
pub const INTERFERENCE: Experiment = Experiment::new(Version::Tested, Company::FewerAndFewer);
pub const INTERFERERS: Experiment = Experiment::new(Version::Tested, Company::Interferers);
pub const COPY: Experiment = Experiment::new(Version::Copy, Company::Suite);
pub const BASE: Experiment = Experiment::new(Version::Base, Company::Suite);
pub const WHOLE_BASE: Experiment = Experiment::new(Version::Base, Company::AllTargets);
pub const CLEAN_BASE: Experiment = Experiment::new(Version::CleanBase, Company::Suite);
pub const OLD_TESTS_ON_NEW_CODE: Experiment =
    Experiment::new(Version::OldTestsOnNewCode, Company::Suite);
pub const NEW_TESTS_ON_OLD_CODE: Experiment =
    Experiment::new(Version::NewTestsOnOldCode, Company::Suite);
pub const STATEMENT: Experiment = Experiment::new(Version::BothMarked, Company::Nobody);

impl Experiment {
    /// Under the conditions of the user's own run.
    pub const fn new(version: Version, company: Company) -> Self {
        Self {
            version,
            company,
            conditions: Conditions::UNCHANGED,
        }
    }

    /// The same experiment on other files.
    pub fn on(&self, version: Version) -> Self {
        Self {
            version,
            ..self.clone()
        }
    }
}

impl Version {
    /// Whether another base would give other files.
    pub fn depends_on_the_base(self) -> bool {
        !matches!(self, Self::Tested | Self::Copy)
    }
}
