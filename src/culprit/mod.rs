//! Chooses the trials that find the commit and the hunks that broke a test.
//!
//! Whoever calls it makes each trial. `docs/culprits.md` has the method.

mod bisect;
mod compiler;
mod fewest;
mod search;
mod suspects;
#[cfg(test)]
mod tests;

pub use bisect::{Bracket, ancestry, bisect};
pub use compiler::{Implicated, implicated};
pub use fewest::fewest;
pub use search::{Answer, Question, search};
pub use suspects::{Clues, Suspect};

/// Some hunks of a change, by their places in it, in order.
pub type Set = Vec<usize>;

/// What one version of the files showed of the test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Too often for chance.
    Passed,
    /// It fails just as it does in the working tree. Only this clears anything.
    Same,
    Absent,
    /// It fails in another way, or only sometimes.
    Undecided,
    NoBuild(Implicated),
    Stopped,
}
