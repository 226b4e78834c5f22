//! `--failed`: run the tests that are known to fail, until they pass or are gone.

mod known;
mod remember;

pub use known::KnownFailures;
pub use remember::remember;
