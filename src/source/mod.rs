//! Reads tests from Rust source.

mod attributes;
pub mod catalog;
mod change;
mod doc_comments;
mod doctests;
mod example;
mod excerpt;
mod guards;
mod index;
mod manifest;
mod modules;
mod outline;
mod paths;
mod reach;
mod spec;
mod spelling;
mod statements;
mod syntax;
mod test_code;
#[cfg(test)]
mod tests;
pub mod token;

pub use change::{Carried, Change, Helpers, TestEdit, hunks};
pub use excerpt::{add_excerpts, excerpt_at, statement_lines};
pub use index::TestIndex;
pub use manifest::{has_own_harness, read_toml};
pub use spec::{SpecFiles, SpecPattern, Specification};
pub use statements::{StatementFiles, Statements, last_statement};
