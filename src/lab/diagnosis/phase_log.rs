//! Which phases of a diagnosis gave results, and why others gave none.

use indexmap::IndexSet;

use crate::model::NotRun;
use crate::process;

#[derive(Default)]
pub struct PhaseLog {
    completed: IndexSet<&'static str>,
    /// Each with its reason.
    skipped: IndexSet<(&'static str, String)>,
}

impl PhaseLog {
    pub fn complete(&mut self, phase: &'static str) {
        self.completed.insert(phase);
    }

    /// An interrupt or the deadline outranks the reason that is given.
    pub fn skip(&mut self, phase: &'static str, reason: &str) {
        let reason = if process::interrupted() {
            "the run was interrupted"
        } else if process::must_stop() {
            "--budget was used up"
        } else {
            reason
        };
        self.skipped.insert((phase, reason.to_owned()));
    }

    pub fn completed(&self) -> Vec<String> {
        self.completed.iter().map(ToString::to_string).collect()
    }

    pub fn not_run(&self) -> Vec<NotRun> {
        let mut not_run = Vec::new();
        for (phase, reason) in &self.skipped {
            not_run.push(NotRun {
                phase: phase.to_string(),
                reason: reason.clone(),
            });
        }
        not_run
    }
}
