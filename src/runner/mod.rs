//! Runs a workspace's tests as `cargo test` would.
//!
//! A [`Backend`] builds the suites and runs them. Which of their tests are to run is decided in the
//! same way for any backend.

mod annotate;
mod arguments;
mod backend;
mod event;
#[cfg(test)]
pub mod fake;
pub mod libtest;
pub mod nextest;
mod opens;
mod rerun;
mod run;
mod selection;
mod suite;
mod supervise;

pub use annotate::annotate;
pub use backend::{Backend, Build, BuildOutcome, ErrorForm, Job, Output, Parallel, RunOptions};
pub use event::{Event, Reporter, Standing};
pub use opens::{Opens, Sighting};
pub use rerun::Rerun;
pub use run::Runner;
pub use selection::Selection;
pub use suite::{Harness, Share, Suite};
