//! Finds the error that ended a test among all that the test printed.

mod event;
pub mod go;
mod jvm;
mod python;
mod rust;
mod swift;
#[cfg(test)]
mod tests;
mod trust;

pub use go::go;
pub use jvm::{is_exception, jvm, jvm_printed};
pub use python::{Frame as PythonFrame, python};
pub use rust::{error_in, is_last_words, rust};
pub use swift::swift;

/// Rules read no more of a message than this many bytes.
const MAX_TRUSTED: usize = 8 * 1024;
