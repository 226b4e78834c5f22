//! Finds the error that ended a test among all that the test printed.

mod event;
pub mod go;
mod jvm;
mod last_words;
mod python;
mod rust;
mod start_up;
mod swift;
#[cfg(test)]
mod tests;
mod trust;

use crate::text::contains_any;
pub use go::go;
pub use jvm::{is_exception, jvm, jvm_printed};
pub use last_words::is_of_rustdoc;
pub use python::{Frame as PythonFrame, python};
pub use rust::{dying_error_in, error_in, former_error, is_last_words, rust};
pub use swift::swift;

/// Whether a hand-written failure says that something from outside the code is missing.
fn names_a_need(text: &str) -> bool {
    const NEEDS: &[&str] = &[
        "environment",
        "env var",
        "not set",
        "be set",
        "fixture",
        "install",
        " path",
        "to run",
        "gpu",
        "cuda",
        "metal",
    ];
    contains_any(&text.to_lowercase(), NEEDS)
}

/// Rules read no more of a message than this many bytes.
const MAX_TRUSTED: usize = 8 * 1024;
