//! Reads what test runners print.

pub mod backtrace;
mod cargo;
mod case;
mod failure_text;
mod fatal;
mod go;
mod ignored;
pub mod jenkins;
pub mod junit;
mod libtest;
mod location;
mod log;
pub mod nextest;
pub mod own_error;
mod pytest;
mod registry;
mod repeats;
mod runner;
mod summary;
mod swift;
mod unittest;
mod unnamed;

pub use failure_text::{Comparison, FailureText, Update};
pub use fatal::fatal_report;
pub use libtest::{BinaryReader, BinaryResults};
pub use log::{Joined, build_errors, read_log};
pub use own_error::{dying_error_in, error_in, former_error};
pub use registry::supported_formats;
