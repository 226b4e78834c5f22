//! The command that shows a failure again.

use std::time::Duration;

use crate::cargo::CargoArgs;
use crate::model::{Ending, Failure};

/// What a rerun must have in common with the run.
#[derive(Clone)]
pub struct Rerun {
    /// The user's.
    pub args: CargoArgs,
    /// The option that chose what was tested, if that is not on disk.
    pub version: Option<String>,
    pub timeout: Option<Duration>,
}

impl Rerun {
    /// Plain `cargo test`, unless that would pass or never end.
    pub fn command(&self, failure: &Failure, args: &CargoArgs) -> String {
        let mut options = Vec::from_iter(self.version.clone());
        let limit = self.timeout.filter(|_| failure.ending == Ending::TimedOut);
        options.extend(limit.map(|it| format!("--timeout={it:?}")));
        match options.is_empty() && failure.exit_code != Some(0) {
            true => args.command_line(),
            false => args.our_command_line(&options),
        }
    }
}
