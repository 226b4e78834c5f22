//! `--failed`: run the tests that are known to fail, until they pass or are gone.

mod arguments;
mod each;
mod first;
mod known;
mod remember;

pub use each::run_each;
pub use first::run_them_first;
pub use known::KnownFailures;
pub use remember::remember;
