//! What a search needs from the world: somewhere to run a test.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::diagnose::Facts;
use crate::model::{CompileError, Failure, Location, Seen};
use crate::parse::FailureText;

/// A failing test, and what its diagnosis has shown.
#[derive(Clone, Copy)]
pub struct Test<'a> {
    /// As the user is told it.
    pub name: &'a str,
    pub failure: &'a Failure,
    pub facts: &'a Facts,
}

/// What a test is run on. A `T` holds one version's files.
pub struct Trial<'a, T> {
    pub files: &'a T,
    /// For files with a switchboard in them, the switches that are on.
    pub switches: Option<&'a [usize]>,
}

impl<'a, T> Trial<'a, T> {
    pub fn of(files: &'a T) -> Self {
        let switches = None;
        Self { files, switches }
    }
}

/// Where a test and its failure are, in one version.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Places {
    pub definition: Option<Location>,
    pub site: Option<Location>,
    /// Those in its backtrace.
    pub frames: Vec<Location>,
}

impl Places {
    pub fn of(failure: &Failure) -> Self {
        let frames = FailureText::read(&failure.error.message, &failure.output, None).frames;
        Self {
            definition: failure.definition.clone(),
            site: failure.site().cloned(),
            frames: frames
                .into_iter()
                .filter_map(|frame| frame.location)
                .collect(),
        }
    }
}

/// What one run showed of one test.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Sighting {
    pub seen: Seen,
    /// Set if the test failed.
    pub places: Option<Places>,
    /// Empty unless the build failed.
    pub build_errors: Vec<CompileError>,
    /// The functions of a switchboard that were called.
    pub called: BTreeSet<usize>,
}

/// Runs tests on any version of the files. `what` describes a trial to the user.
pub trait Bench<T> {
    /// What this run's trials have shown of the test so far, oldest first. One that was made for
    /// another test may show this one too.
    fn sightings(&self, test: Test<'_>, trial: &Trial<'_, T>) -> Vec<Sighting>;

    /// Runs the test once more. A run that is stopped adds no sighting.
    fn run(&mut self, test: Test<'_>, trial: &Trial<'_, T>, what: &str) -> Result<()>;

    /// Runs the tests of this test's package, or with switches those of its suite. Returns those that
    /// passed for the user and fail now, or `None` if it was stopped. With a `control`, only those that
    /// fail every time, and pass every time in that version.
    fn broken_by(
        &mut self,
        test: Test<'_>,
        trial: &Trial<'_, T>,
        control: Option<&T>,
        what: &str,
    ) -> Result<Option<Vec<String>>>;

    /// What an earlier diagnosis concluded from this trial.
    fn recollection(&self, test: Test<'_>, trial: &Trial<'_, T>) -> Option<Sighting>;

    /// Keeps a conclusion for a later diagnosis.
    fn remember(&mut self, test: Test<'_>, trial: &Trial<'_, T>, sighting: &Sighting);

    /// Whether two versions can be built in about the time of one.
    fn has_idle_cores(&self) -> bool;

    /// Builds two versions at once, for the runs that follow.
    fn build_ahead(&mut self, test: Test<'_>, versions: [&T; 2], what: &str) -> Result<()>;

    /// How many builds there have been.
    fn builds(&self) -> usize;

    /// Whether the time is up, or the user has interrupted.
    fn must_stop(&self) -> bool;

    /// Is told that the search for this test's culprit begins.
    fn begin_search(&mut self, test: Test<'_>);
}
