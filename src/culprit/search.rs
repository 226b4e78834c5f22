//! Gives each failing test its culprit: one that was found for another test, or else its own.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::bench::{Bench, Test};
use super::find::find;
use super::history::History;
use super::outcome::{Found, Outcome};
use super::trials::Trials;
use crate::diagnose::Guilty;
use crate::model::Snapshot;

/// The failures after these get only a culprit that they share with one of them.
pub(super) const MAX_SEARCHES: usize = 10;

pub struct Search<'a, T> {
    history: &'a History<'a, T>,
    /// The files that the run's build read, from the repository's root.
    compiled: &'a BTreeSet<PathBuf>,
    /// What each search so far has come to.
    found: Vec<Found<T>>,
}

impl<'a, T: Snapshot> Search<'a, T> {
    pub fn new(history: &'a History<'a, T>, compiled: &'a BTreeSet<PathBuf>) -> Self {
        Self {
            history,
            compiled,
            found: Vec::new(),
        }
    }

    pub fn explain(&mut self, test: Test<'_>, bench: &mut dyn Bench<T>) -> Outcome {
        let mut trials = Trials {
            test,
            versions: self.history.versions,
            bench,
            trouble: None,
        };
        let shared = self.found.iter().find(|found| explains(found, &mut trials));
        if let Some(shared) = shared {
            return Outcome {
                trouble: trials.trouble,
                ..shared.outcome.clone()
            };
        }
        if self.found.len() >= MAX_SEARCHES {
            return Outcome {
                trouble: Some(format!(
                    "it is looked for only {MAX_SEARCHES} times in a run"
                )),
                ..Outcome::default()
            };
        }

        trials.bench.begin_search(test);
        let found = match find(&mut trials, self.history, self.compiled) {
            Ok(found) => found,
            Err(error) => {
                trials.trouble = Some(format!("{error:#}"));
                Outcome::default().into()
            }
        };
        if found.proof.is_none() && trials.bench.must_stop() {
            trials.trouble.get_or_insert("it was stopped".to_owned());
        }
        let outcome = found.outcome.clone();
        self.found.push(found);
        Outcome {
            trouble: trials.trouble,
            ..outcome
        }
    }
}

/// Whether another test's culprit is this one's too: undoing it mends this test, which does not pass in
/// the version that is blamed.
fn explains<T: Snapshot>(found: &Found<T>, trials: &mut Trials<'_, T>) -> bool {
    const WHAT: &str = "the same culprit for another test";
    let Some(proof) = &found.proof else {
        return false;
    };
    // Taking away a new check would mend any test.
    if found.outcome.guilty == Some(Guilty::Tests) && trials.test.facts.is_new() {
        return false;
    }
    trials.passes(&proof.mended, WHAT) && !trials.passes(&proof.blamed, WHAT)
}
