//! Finds the commit and the lines that broke a test. Every choice is made here, and a [`Bench`] runs
//! the test.
//!
//! `search` takes one failing test after another. For each, `find` has `bisect` name a commit, and
//! `lines` have `sift` name its hunks. `docs/culprits.md` has the method.

mod bench;
mod bisect;
mod blame;
mod compiler;
mod describe;
mod fewest;
mod find;
mod history;
mod lines;
mod outcome;
mod search;
mod sift;
mod suspects;
#[cfg(test)]
mod tests;
mod trials;
mod verdict;

pub use bench::{Bench, Sighting, Test};
pub use fewest::fewest;
pub use history::History;
pub use outcome::{Outcome, PHASE};
pub use search::Search;
