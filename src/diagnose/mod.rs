//! Says why a test fails. A cause is a pure function of what the experiments showed.
//!
//! `recipes` lists the experiments, `plan` chooses the next, and `table` decides.

mod effort;
mod evidence;
mod experiment;
mod facts;
mod hint;
mod marks;
mod plan;
mod precedent;
mod printed;
mod recipes;
mod series;
mod table;
#[cfg(test)]
mod tests;
mod versions;
mod wording;

pub use effort::Effort;
pub use experiment::{ALONE, BASE, Company, Experiment, NEW_TESTS_ON_OLD_CODE, Version};
pub use facts::{ChangeFacts, Facts, FailedIn, Guilty};
pub use hint::Hint;
pub use plan::{Step, next_step};
pub use printed::Printed;
pub use series::Scope;
pub use table::{is_product_cleared, is_worth_a_search, row};
pub use versions::Versions;
pub use wording::{add_source, diagnose};
