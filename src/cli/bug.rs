//! Turns a panic of our own into an error. Rust would exit with 101, which here means that tests failed.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, PoisonError};

use anyhow::{Result, anyhow};

use crate::process::masker;

/// The place of the latest panic, in any thread.
static PLACE: Mutex<String> = Mutex::new(String::new());

/// From now on a panic prints nothing itself, since its message may hold a test's secrets.
pub fn note_panics() {
    panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(ToString::to_string);
        *PLACE.lock().unwrap_or_else(PoisonError::into_inner) = place.unwrap_or_default();
    }));
}

/// The stack unwinds, so children are stopped and copies lose their private files.
pub fn catch<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let (outcome, message) = match panic::catch_unwind(AssertUnwindSafe(work)) {
        Ok(outcome) => (outcome, String::new()),
        Err(payload) => {
            let literal = payload.downcast_ref::<&str>().copied();
            let formatted = payload.downcast_ref::<String>().map(String::as_str);
            let message = literal.or(formatted).unwrap_or_default();
            // The masker may be what panicked.
            let masked = panic::catch_unwind(|| masker().mask(message).into_owned());
            let message = format!(": {}", masked.unwrap_or_default());
            (Err(anyhow!("the command could not finish")), message)
        }
    };
    let place = std::mem::take(&mut *PLACE.lock().unwrap_or_else(PoisonError::into_inner));
    match outcome {
        // The panic of another thread comes here as an error.
        Err(error) if !place.is_empty() => Err(anyhow!(
            "{error:#}\n  this is a bug in cargo-failure-classify {}; please report it\n  \
             it panicked at {place}{message}",
            env!("CARGO_PKG_VERSION")
        )),
        outcome => outcome,
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    /// The hook is the whole process's, so the panic happens in this very test, run again.
    #[test]
    fn a_panic_is_an_error_that_says_where_and_hides_secrets() {
        if std::env::var_os("DEMO_PANICS").is_some() {
            note_panics();
            let error = catch::<()>(|| panic!("at postgres://app:{}@db", "tr0ub4dor"));
            return println!("{:#}", error.unwrap_err());
        }
        let mut again = Command::new(std::env::current_exe().unwrap());
        again.args(["--nocapture", "a_panic_is_an_error_that_says_where"]);
        let output = again.env("DEMO_PANICS", "1").output().unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(
            said.contains(&format!("it panicked at {}:", file!())),
            "{said}"
        );
        assert!(said.contains("app:[REDACTED]@db") && !said.contains("tr0ub4dor"));
    }
}
