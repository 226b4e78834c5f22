//! The search, with no build.

mod history;
mod sift;
mod world;
