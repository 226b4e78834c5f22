//! One function for each command, from a request to a response. Nothing here prints: what happens
//! on the way goes to a [`Reporter`](crate::runner::Reporter).

pub mod agent;
mod choose;
pub mod clean_cache;
mod dotenv;
pub mod drift;
pub mod drill;
mod failed;
mod filters;
pub mod gate;
mod history;
pub mod init;
mod locate;
pub mod log;
mod namesakes;
pub mod overrides;
mod passes;
mod pipeline;
mod recorder;
pub mod repro;
mod session;
pub mod stored;
pub mod test;
#[cfg(test)]
mod tests;
pub mod ticket;
mod under_test;
pub mod watch;
pub mod why_flaky;

pub use locate::{StoreLocation, nearest_config};
pub use session::{Backends, RequiredFilter, SessionOptions};

/// Something that a command did, to be told as cargo tells it: `Created PATH`.
pub struct Status {
    pub verb: &'static str,
    pub what: String,
}
