//! The command that shows a failure again.

use std::time::Duration;

use crate::cargo::CargoArgs;
use crate::model::{Ending, Failure};

/// What a rerun must have in common with the run.
#[derive(Clone)]
pub struct Rerun {
    /// The user's.
    pub args: CargoArgs,
    /// Whether what was tested is in git's index, and not on disk.
    pub is_staged: bool,
    pub timeout: Option<Duration>,
}

impl Rerun {
    /// Plain `cargo test`, unless that would pass or never end.
    pub fn command(&self, failure: &Failure, args: &CargoArgs) -> String {
        let mut options = Vec::from_iter(self.is_staged.then(|| "--staged".to_owned()));
        let limit = self.timeout.filter(|_| failure.ending == Ending::TimedOut);
        options.extend(limit.map(|it| format!("--timeout={it:?}")));
        match options.is_empty() && failure.exit_code != Some(0) {
            true => args.command_line(),
            false => args.our_command_line(&options),
        }
    }
}
