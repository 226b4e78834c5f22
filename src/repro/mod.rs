//! Judges whether a test fails for the reported reason. It is a pure function of the runs.

mod context;
mod reach;
mod relevance;
mod verdict;

pub use relevance::{Bug, Judgement, judge};
pub use verdict::{WithFix, conclude, next_action};
