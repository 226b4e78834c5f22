//! Finds why a test is flaky: first a failure, then a lever that brings it back, then a cure.
//!
//! A [`Lever`] is something done to the test: a seed, a pause, a turn for another test. A source is
//! named only by the rule in [`proof`]. The lab is the [`Bench`] on which the runs are made.

mod answer;
mod bench;
mod clock;
mod families;
mod holds;
mod lever;
mod natural;
mod neighbours;
mod proof;
#[allow(dead_code, reason = "the library uses the other half")]
pub mod protocol;
mod replay;
mod runs;
mod search;
mod spot;
mod symptom;
#[cfg(test)]
mod tests;
mod timing;
mod trace;
mod verify;
mod wording;

pub use answer::Reproducer;
pub use bench::{Bench, Company, Neighbour, Outcome, Run, Stopped};
pub use lever::{Hold, Lever};
pub use replay::replay;
pub use search::{Known, investigate};
pub use symptom::Fault;
pub use trace::{Event, Frame, Trace};
pub use verify::verify;
