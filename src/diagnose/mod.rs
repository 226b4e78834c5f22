//! Says why a test fails. A cause is a pure function of what the experiments showed.
//!
//! `docs/causes.md` has the decision table.

mod facts;
mod hint;
mod plan;
mod precedent;
mod table;
#[cfg(test)]
mod tests;
mod wording;

use crate::model::{Match, Seen};
pub use facts::{Experiment, Facts, FailedIn};
pub use hint::Hint;
pub use plan::Plan;
pub use wording::diagnose;
