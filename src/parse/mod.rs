//! Reads what test runners print.

pub mod backtrace;
mod cargo;
mod case;
mod go;
mod ignored;
pub mod jenkins;
pub mod junit;
mod libtest;
mod location;
mod log;
mod nextest;
pub mod own_error;
mod pytest;
mod repeats;
mod runner;
mod swift;
mod unittest;
mod unnamed;

pub use libtest::{BinaryReader, BinaryResults};
pub use log::{Joined, read_log};
pub use own_error::error_in;
pub use runner::supported_formats;
