//! Runs tests again under chosen conditions, to learn why they fail.

mod bench;
mod changed_lines;
mod interference;
mod investigate;
mod lab;
mod probe;
mod subject;
mod versions;

pub use bench::{Bench, Slot};
pub use investigate::{Brief, Findings, investigate};
#[cfg(any(fuzzing, test))]
pub use probe::named::things as probed_subjects;
