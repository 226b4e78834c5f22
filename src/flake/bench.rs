//! What the search needs of the world.

use std::time::Duration;

use jiff::Timestamp;

use super::lever::Lever;
use super::symptom::Fault;
use super::trace::Trace;
use crate::model::TestId;

/// Runs one test, the subject, in the ways that it is asked to.
pub trait Bench {
    /// A lever that involves other tests brings them along, whatever the company.
    fn run(&mut self, lever: &Lever, company: Company) -> Result<Run, Stopped>;

    /// Runs the subject, or this other test, alone, and watches its calls. `None` if it is not there.
    fn record(
        &mut self,
        test: Option<&TestId>,
        with_memory: bool,
    ) -> Result<Option<Trace>, Stopped>;

    /// Why only the levers that need no library can be used, if that is so.
    fn without_library(&mut self) -> Result<Option<String>, Stopped>;

    /// Whether other tests run beside the subject in the user's own run.
    fn has_company(&self) -> bool;

    /// Whether each test has a process of its own there.
    fn is_isolated(&self) -> bool;

    /// Whether any two may run at the same time there. If not, that must not be made to happen.
    fn may_overlap(&self) -> bool;

    /// The tests that have run in its company, those that start nearest to it first.
    fn neighbours(&self) -> Vec<Neighbour>;

    /// Tells the user what the next runs are for.
    fn begin(&mut self, step: &str);

    fn elapsed(&self) -> Duration;
}

/// Time is up, or the user has interrupted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stopped;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Company {
    Alone,
    /// With the other tests, as in the user's own run.
    Suite,
}

#[derive(Clone, Debug)]
pub struct Neighbour {
    pub id: TestId,
    /// Whether the harness starts it before the subject.
    pub is_earlier: bool,
}

#[derive(Clone, Debug)]
pub struct Run {
    pub outcome: Outcome,
    pub started: Timestamp,
    pub took: Duration,
}

#[derive(Clone, Debug)]
pub enum Outcome {
    Passed,
    Failed(Box<Fault>),
    /// It did not run, or another test ended the process.
    NoResult,
}

impl Run {
    pub fn has_passed(&self) -> bool {
        matches!(self.outcome, Outcome::Passed)
    }

    pub fn fault(&self) -> Option<&Fault> {
        match &self.outcome {
            Outcome::Failed(fault) => Some(fault),
            _ => None,
        }
    }
}
