//! One file for each command, and what they share.

mod causes;
mod choose;
pub mod console;
pub mod drift;
pub mod drill;
mod exit;
pub mod explain;
mod failed;
pub mod gate;
pub mod history;
pub mod init;
pub mod log;
mod manifest;
pub mod merge;
mod output;
pub mod overrides;
mod place;
mod progress;
mod remember;
pub mod report;
pub mod repro;
pub mod schema;
pub mod self_test;
mod session;
mod staged;
pub mod strays;
pub mod test;
pub mod ticket;
mod witness;

pub use exit::Exit;
pub use output::to_stdout;
