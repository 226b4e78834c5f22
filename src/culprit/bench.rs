//! What a search needs from the world: somewhere to run a test.

use anyhow::Result;

use crate::diagnose::Facts;
use crate::model::{CompileError, Failure, Seen};

/// A failing test, and what its diagnosis has shown.
#[derive(Clone, Copy)]
pub struct Test<'a> {
    /// As the user is told it.
    pub name: &'a str,
    pub failure: &'a Failure,
    pub facts: &'a Facts,
}

/// What one run showed of one test.
#[derive(Clone, Default)]
pub struct Sighting {
    pub seen: Seen,
    pub failure: Option<Failure>,
    /// Empty unless the build failed.
    pub build_errors: Vec<CompileError>,
}

/// Runs tests on any version of the files, which a `T` holds.
pub trait Bench<T> {
    /// What the runs so far of these files have shown of the test, oldest first. A run that was made
    /// for another test may show this one too.
    fn sightings(&self, test: Test<'_>, files: &T) -> Vec<Sighting>;

    /// Runs the test once more. A run that is stopped adds no sighting. `what` describes the files.
    fn run(&mut self, test: Test<'_>, files: &T, what: &str) -> Result<()>;

    /// Whether the time is up, or the user has interrupted.
    fn must_stop(&self) -> bool;

    /// Is told that the search for this test's culprit begins.
    fn begin_search(&mut self, test: Test<'_>);
}
