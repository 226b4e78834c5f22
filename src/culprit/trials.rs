//! Tries one test in one version after another, and repeats what would be taken for proof.

use anyhow::Result;

use super::bench::{Bench, Sighting, Test};
use super::verdict::{Implicated, Verdict};
use crate::diagnose::{BASE, Versions};
use crate::model::{CompileError, Ending, Failure, Match, Seen, Snapshot};

pub struct Trials<'a, T> {
    pub test: Test<'a>,
    pub versions: &'a Versions<T>,
    pub bench: &'a mut dyn Bench<T>,
    /// Why trials could not go on, if the reason was not the time.
    pub trouble: Option<String>,
}

/// Which results of a trial would be reported as proof, and so are repeated.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Decisive {
    Pass,
    PassOrFailure,
}

/// What a version showed.
pub struct Tried {
    /// That of a failed build implicates no hunk yet.
    pub verdict: Verdict,
    /// The test's, where it was seen to fail.
    pub failure: Option<Failure>,
    pub build_errors: Vec<CompileError>,
}

impl From<Verdict> for Tried {
    fn from(verdict: Verdict) -> Self {
        Self {
            verdict,
            failure: None,
            build_errors: Vec::new(),
        }
    }
}

impl<T: Snapshot> Trials<'_, T> {
    /// `what` describes the files to the user.
    pub fn run(&mut self, files: &T, what: &str, decisive: Decisive) -> Tried {
        let tried = self.recall_or_repeat(files, what, decisive);
        tracing::info!(test = self.test.name, verdict = ?tried.verdict, "tried {what}");
        tried
    }

    fn recall_or_repeat(&mut self, files: &T, what: &str, decisive: Decisive) -> Tried {
        match self.known_from_the_diagnosis(files) {
            // The diagnosis may have seen it fail only once there.
            Some(Verdict::Same) if decisive == Decisive::PassOrFailure => {}
            Some(verdict) => return verdict.into(),
            None => {}
        }
        match self.repeat(files, what, decisive) {
            Ok(tried) => tried,
            Err(error) => {
                self.trouble = Some(format!("{error:#}"));
                Verdict::Stopped.into()
            }
        }
    }

    /// Whether it passes there, too often for chance.
    pub fn passes(&mut self, files: &T, what: &str) -> bool {
        self.run(files, what, Decisive::Pass).verdict == Verdict::Passed
    }

    fn known_from_the_diagnosis(&self, files: &T) -> Option<Verdict> {
        let experiment = BASE.on(self.versions.version_with(files)?);
        let series = self.test.facts.series(&experiment);
        if self.test.facts.passes_in(&experiment) {
            return Some(Verdict::Passed);
        }
        match series.first() {
            Seen::Failed(Match::Same) if series.always_fails() => Some(Verdict::Same),
            Seen::Failed(_) => Some(Verdict::Undecided),
            Seen::Absent => Some(Verdict::Absent),
            _ => None,
        }
    }

    fn repeat(&mut self, files: &T, what: &str, decisive: Decisive) -> Result<Tried> {
        let mut sightings = self.bench.sightings(self.test, files);
        loop {
            if let Some(first) = sightings.first() {
                if sightings.iter().any(|other| other.seen != first.seen) {
                    return Ok(Verdict::Undecided.into());
                }
                if sightings.len() >= self.runs_needed(&first.seen, decisive) {
                    return Ok(judge(sightings.swap_remove(0)));
                }
            }
            let runs_before = sightings.len();
            self.bench.run(self.test, files, what)?;
            sightings = self.bench.sightings(self.test, files);
            if sightings.len() == runs_before {
                return Ok(Verdict::Stopped.into());
            }
        }
    }

    fn runs_needed(&self, result: &Seen, decisive: Decisive) -> usize {
        let facts = self.test.facts;
        let is_proof = match result {
            Seen::Passed => true,
            // Each repeat of a hang would cost the time limit.
            Seen::Failed(Match::Same) => {
                decisive == Decisive::PassOrFailure && facts.ending != Ending::TimedOut
            }
            _ => false,
        };
        if is_proof {
            facts.passes_needed(facts.series(&BASE)) as usize
        } else {
            1
        }
    }
}

fn judge(sighting: Sighting) -> Tried {
    let verdict = match sighting.seen {
        Seen::Passed => Verdict::Passed,
        Seen::Failed(Match::Same) => Verdict::Same,
        Seen::Absent => Verdict::Absent,
        _ if sighting.build_errors.is_empty() => Verdict::Undecided,
        _ => Verdict::NoBuild(Implicated::default()),
    };
    Tried {
        verdict,
        failure: sighting.failure,
        build_errors: sighting.build_errors,
    }
}
