//! Says why a test fails. A cause is a pure function of what the experiments showed.
//!
//! `docs/causes.md` has the decision table.

mod evidence;
mod facts;
mod hint;
mod marks;
mod plan;
mod precedent;
mod printed;
mod series;
mod table;
#[cfg(test)]
mod tests;
mod wording;

use crate::model::{Match, Seen};
pub use facts::{ChangeFacts, Experiment, Facts, FailedIn, Guilty};
pub use hint::Hint;
pub use plan::{Plan, Step};
pub use printed::Printed;
pub use series::{Scope, Series};
pub use table::{is_product_cleared, is_worth_a_search};
pub use wording::diagnose;
