//! Reads versions of the user's repository.
//!
//! Nothing here writes to the repository, or fetches anything.

mod absent;
mod at_head;
mod base;
mod command;
mod commits;
mod content;
mod entry;
mod git_dir;
mod hooks;
mod known;
mod listing;
mod merge;
mod patch;
mod reflog;
mod repo;
mod spool;
mod state;
#[cfg(test)]
pub mod tests;
mod tree;
mod untracked;
mod versions;

pub use at_head::contents_at_head;
pub use base::Baseline;
pub use content::Content;
pub use entry::{Entries, Entry, Kind};
pub use merge::Prefer;
pub use repo::{LOCK_FILE, Repo};
pub use state::State;
pub use tree::Tree;
#[cfg(any(fuzzing, test))]
pub use {command::records, listing::fields};
