//! Reads tests from Rust source.

mod attributes;
pub mod catalog;
mod change;
mod doctests;
mod folder;
mod guards;
mod index;
mod items;
mod manifest;
mod modules;
mod paths;
mod spec;
mod spelling;
mod syntax;
mod test_code;
#[cfg(test)]
mod tests;
pub mod token;

pub use change::{Change, TestEdit};
pub use folder::Folder;
pub use index::TestIndex;
pub use paths::normalize;
pub use spec::{SpecFiles, SpecPattern, Specification};
