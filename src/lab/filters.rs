//! Refuses a run in which a filter that must match a test matches none.

use anyhow::{Result, bail};

use crate::model::Observation;
use crate::process::must_stop;
use crate::runner::{Harness, Runner, Suite};

/// A filter that would otherwise run nothing, and pass: a mistyped command, or one given to the gate.
#[derive(Clone)]
pub struct RequiredFilter {
    pub filter: String,
    /// The error, if it matches no test.
    pub complaint: String,
}

impl RequiredFilter {
    /// Fails if no test's name contains the filter. Terse output and the suites that did not run
    /// give no names, so those are listed. A custom harness is not, since it may answer by running.
    pub(super) fn check(
        &self,
        observation: &Observation,
        suites: &[Suite],
        runner: Runner<'_>,
    ) -> Result<()> {
        let matches = |name: &String| name.contains(&self.filter);
        let has_run_one = (observation.suites.iter()).any(|run| run.names().any(matches));
        if has_run_one || !observation.build_errors.is_empty() {
            return Ok(());
        }
        for suite in suites {
            let names = match suite.harness {
                Harness::Custom => suite.listed().unwrap_or_default(),
                _ => runner.list(suite),
            };
            if names.iter().any(matches) {
                return Ok(());
            }
        }
        if observation.was_stopped {
            return Ok(());
        }
        if must_stop() {
            bail!("stopped while looking for a test named `{}`", self.filter);
        }
        bail!("{}", self.complaint)
    }
}
