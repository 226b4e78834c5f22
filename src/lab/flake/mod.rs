//! Runs one test many times, with the levers of the preloaded library.

mod library;
mod locks;
mod processes;
mod rig;
mod stuck;
mod symbols;
mod timeouts;

pub use rig::Rig;
pub use stuck::where_stuck;
