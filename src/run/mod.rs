//! Runs a workspace's tests as `cargo test` would.
//!
//! Cargo chooses and builds the tests, and is then made to hand each command over instead of
//! running it ([`shim`]). We run those commands, so each suite has its own output and exit status,
//! and can be run again exactly.

mod apart;
mod attempt;
mod build;
mod cargo_args;
mod cargo_config;
mod config_layers;
mod hook_variables;
mod libtest_args;
mod observer;
mod plan;
mod recovery;
mod schedule;
mod selection;
mod settings;
mod share;
pub mod shim;
mod suite;
mod toolchain;
mod workspace;

pub use apart::{Apart, run_apart};
pub use attempt::list;
pub use build::{Build, build, passthrough};
pub use cargo_args::CargoArgs;
pub use observer::Observer;
pub use plan::{Outcome, Ran, run_tests};
pub use recovery::{SuiteResults, run_suite};
pub use schedule::Parallel;
pub use settings::{NoTests, Settings};
pub use suite::Suite;
pub use toolchain::Toolchain;
pub use workspace::Workspace;
#[cfg(any(fuzzing, test))]
pub use {cargo_config::Displaced, libtest_args::LibtestArgs};
