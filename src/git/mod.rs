//! Reads versions of the user's repository, and lays them out in copies where experiments can run.
//!
//! Nothing here writes to the repository.

mod base;
mod cache;
mod checkout;
mod command;
mod content;
mod hooks;
mod lay_out;
mod listing;
mod patch;
mod repo;
mod seed;
mod state;
mod surroundings;
#[cfg(test)]
mod tests;
mod tree;
mod versions;

pub use checkout::Checkout;
pub use repo::Repo;
pub use state::State;
pub use tree::Tree;
#[cfg(any(fuzzing, test))]
pub use {command::records, listing::fields};
