//! What becomes of the processes that tests leave running.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Place, Purpose};
use crate::config;
use crate::model::{Ending, Observation};
use crate::process::{
    hold_leaks, interrupted, living_spared_leak, resolved, running_from, spare_leaks,
    spare_nothing, stop_leaks,
};

#[derive(Default)]
pub struct Leaks {
    /// `leave-processes` under `[run]`, if it is written.
    pub setting: Option<bool>,
    /// The names of the programs that the user's own run left, by what became of them.
    spared: BTreeSet<String>,
    stopped: BTreeSet<String>,
}

impl Leaks {
    /// Decides whether to keep hold of the processes that a scenario's tests leave. Call it before
    /// they run.
    pub(super) fn before_tests(&self, purpose: Purpose) {
        hold_leaks(purpose != Purpose::Run || self.setting != Some(true));
    }

    /// Stops or spares what the tests left running. Call it only when all of a scenario's suites
    /// have run, since a later one may use a server that an earlier one started.
    pub(super) fn after_tests(
        &mut self,
        purpose: Purpose,
        place: Place<'_>,
        observation: &Observation,
    ) {
        let has_hung = (observation.failures()).any(|failure| failure.ending == Ending::TimedOut);
        let is_cut_short = has_hung || observation.was_stopped;
        // What was started in a copy runs another version, and is about to lose its files.
        let is_in_a_copy = matches!(place, Place::Sandbox(..));
        if purpose != Purpose::Run {
            // What an experiment leaves would serve the next one with another version's code.
            stop_leaks();
        } else if is_cut_short || is_in_a_copy || self.setting == Some(false) {
            self.stopped.extend(stop_leaks());
        } else {
            self.spared.extend(spare_leaks());
        }
    }

    /// Why the base's tests may be answered by today's code, which is built in `target_dir`.
    pub(super) fn doubt(target_dir: &Path) -> Option<String> {
        if let Some(name) = living_spared_leak() {
            return Some(format!(
                "the tests left {name} running, and it may have served the base's; set \
                 `leave-processes = false` under [run]"
            ));
        }
        let name = running_from(&resolved(target_dir))?;
        Some(format!(
            "{name} is running from your target folder, and may have served the base's tests; stop it"
        ))
    }

    /// What the user is to be told. Call it when the last test has run: after an interrupt, it stops
    /// what had been spared.
    pub fn conclude(&mut self) -> Vec<String> {
        if interrupted() {
            spare_nothing();
            self.spared.clear();
            self.stopped.extend(stop_leaks());
        }
        let list = |names: BTreeSet<String>| Vec::from_iter(names).join(", ");
        let stopped = list(std::mem::take(&mut self.stopped));
        let spared = list(std::mem::take(&mut self.spared));
        let mut warnings = Vec::new();
        if !stopped.is_empty() {
            warnings.push(format!("stopped what the tests left running: {stopped}"));
        }
        if !spared.is_empty() {
            warnings.push(format!(
                "the tests left running: {spared}; to have that stopped, set \
                 `leave-processes = false` under [run] in {}",
                config::FILE
            ));
        }
        warnings
    }
}
