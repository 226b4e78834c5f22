//! What the lab can be asked to try: which files, which tests, and why.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::copy::Version;
use crate::git::Tree;
use crate::model::{Conditions, Ending, Failure, Target};
use crate::runner::{Output, Selection};

/// Which sandbox to use. Each keeps its build from one run to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    /// Today's code: the index, or the commit at `HEAD`. It alone has links to the user's folders,
    /// whose real paths its kept build may have learnt.
    Staged,
    /// Any other commit that the user names.
    Commit,
    Work,
    Base,
}

/// Which files are tested.
#[derive(Clone, Copy, Default)]
pub enum Place<'a> {
    /// The user's own, where they are.
    #[default]
    WorkingTree,
    Sandbox(Slot, Version<'a>),
}

impl<'a> Place<'a> {
    pub fn sandbox(slot: Slot, tree: &'a Tree) -> Self {
        let version = Version {
            tree,
            has_ignored_files: true,
        };
        Self::Sandbox(slot, version)
    }

    pub(super) fn without_ignored_files(slot: Slot, tree: &'a Tree) -> Self {
        let version = Version {
            tree,
            has_ignored_files: false,
        };
        Self::Sandbox(slot, version)
    }
}

/// Why tests are run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    /// The user asked for these tests, as they would ask `cargo test`.
    Run,
    /// We want to learn something from them.
    #[default]
    Experiment,
    /// An experiment of the search for a culprit, which also learns from a build that fails.
    Trial,
}

/// One thing to try.
#[derive(Clone, Default)]
pub struct Scenario<'a> {
    pub purpose: Purpose,
    /// What the user is told. The run itself has none.
    pub description: Option<String>,
    pub place: Place<'a>,
    /// With none, all that the user's arguments choose.
    pub targets: Vec<Target>,
    pub select: Selection,
    pub conditions: Conditions,
    pub output: Output,
    /// It applies if it is shorter than the lab's.
    pub timeout: Option<Duration>,
}

impl Scenario<'_> {
    pub(super) fn span(&self) -> tracing::Span {
        let place = match self.place {
            Place::WorkingTree => "working tree".to_owned(),
            Place::Sandbox(slot, _) => format!("{slot:?} copy"),
        };
        let targets: Vec<String> = self.targets.iter().map(Target::suite).collect();
        tracing::info_span!("scenario", purpose = ?self.purpose, place, ?targets)
    }

    /// The targets that show these failures again. A failure of the build has none.
    pub(super) fn targets_of<'f>(failures: impl IntoIterator<Item = &'f Failure>) -> Vec<Target> {
        let mut targets: BTreeSet<Target> = BTreeSet::new();
        for failure in failures {
            if failure.ending != Ending::BuildError {
                targets.extend(failure.suite.target().cloned());
            }
        }
        targets.into_iter().collect()
    }
}
