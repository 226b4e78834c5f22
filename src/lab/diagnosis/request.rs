//! What a diagnosis is given.

use std::time::Duration;

use anyhow::Result;

use crate::classify::Classifier;
use crate::diagnose::Effort;
use crate::flake::Reproducer;
use crate::git::{Baseline, Repo, Tree};
use crate::lab::Place;
use crate::model::{Base, Observation, TestId};
use crate::runner::Selection;
use crate::source::SpecFiles;

pub struct DiagnoseOptions<'a> {
    pub effort: Effort,
    pub budget: Option<Duration>,
    /// Whether a search for a culprit may go behind the base.
    pub may_look_back: bool,
    pub spec: &'a SpecFiles,
    pub classifier: &'a Classifier,
    /// Whether the test is on record as passing on the base's files.
    pub passed_before: &'a dyn Fn(&Base, &TestId) -> bool,
    /// Stores what makes a test fail, and gives the command that uses it, with this name for the test.
    pub keep_reproducer: &'a dyn Fn(&TestId, &str, &Reproducer) -> Option<String>,
}

/// The run that is to be explained.
pub struct Tested<'a> {
    pub place: Place<'a>,
    pub select: &'a Selection,
    pub observation: &'a Observation,
    /// The error says why there is nothing to compare with.
    pub origin: Result<Origin<'a>>,
    /// Whether its files are still as they were before the run.
    pub is_unchanged: &'a dyn Fn() -> bool,
}

/// What was tested, and what to compare it with, as they were before any test ran.
pub struct Origin<'a> {
    pub repo: &'a Repo,
    pub tree: Tree,
    /// The commit that it is, or is on top of.
    pub head: Option<String>,
    pub base: Baseline,
    /// Where to look for a failure that the base shows too.
    pub earlier_base: Option<Baseline>,
}
