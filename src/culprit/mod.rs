//! Finds the commit and the lines that broke a test. Every choice is made here, and a [`Bench`] runs
//! the test.
//!
//! `search` takes one failing test after another. For each, `find` has `bisect` name a commit, going
//! into the `past` if it must, and `visit` carries the test to each. Then `lines` asks `switched` for
//! the likely hunks, `sift` proves them, and `today` checks them against the working tree.
//! `docs/culprits.md` has the method.

mod bench;
mod bisect;
mod blame;
mod compiler;
mod describe;
mod explain;
mod fewest;
mod find;
mod history;
mod lines;
mod outcome;
mod past;
mod search;
mod sift;
mod suspects;
mod switched;
#[cfg(test)]
mod tests;
mod today;
mod trials;
mod verdict;
mod visit;

pub use bench::{Bench, Places, Sighting, Test, Trial};
pub use fewest::fewest;
pub use history::{History, Repository};
pub use outcome::{Outcome, PHASE};
pub use search::{Search, Solved};
