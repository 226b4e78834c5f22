//! Runs a workspace's tests as `cargo test` would.
//!
//! A [`Backend`] builds the suites and starts their processes. The rest is the same for any runner:
//! which tests to run, in which order, and how to get a result for each though a process dies.

mod annotate;
mod arguments;
mod backend;
mod event;
#[cfg(test)]
pub mod fake;
pub mod libtest;
pub mod nextest;
mod recovery;
mod rerun;
mod schedule;
mod selection;
mod spool;
mod suite;

pub use annotate::annotate;
pub use backend::{Backend, Build, BuildOutcome, ErrorForm, Execution, Launch, Output, Share};
pub use event::{Event, Reporter};
pub use rerun::Rerun;
pub use schedule::{Parallel, RunOptions, Runner};
pub use selection::Selection;
pub use suite::{Harness, Suite};
