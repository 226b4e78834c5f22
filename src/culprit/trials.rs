//! Tries one test in one version after another, and repeats what would be taken for proof.

use anyhow::Result;

use super::bench::{Bench, Sighting, Test, Trial};
use super::verdict::{Implicated, Verdict};
use crate::diagnose::{BASE, Versions};
use crate::model::{Ending, Match, Seen, Snapshot};

pub struct Trials<'a, T> {
    pub test: Test<'a>,
    pub versions: &'a Versions<T>,
    pub bench: &'a mut dyn Bench<T>,
    /// Why trials could not go on, if the reason was not the time.
    pub trouble: Option<String>,
    pub memory: Memory,
}

/// How far the trials of earlier diagnoses are believed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Memory {
    Trusted,
    /// One has been made again, with another result. What rests on the others is worth nothing.
    Contradicted,
    Ignored,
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
    pub sighting: Sighting,
}

impl From<Verdict> for Tried {
    fn from(verdict: Verdict) -> Self {
        let sighting = Sighting::default();
        Self { verdict, sighting }
    }
}

impl From<Sighting> for Tried {
    fn from(sighting: Sighting) -> Self {
        let verdict = match sighting.seen {
            Seen::Passed => Verdict::Passed,
            Seen::Failed(Match::Same) => Verdict::Same,
            Seen::Failed(_) => Verdict::Different,
            Seen::Absent => Verdict::Absent,
            _ if sighting.build_errors.is_empty() => Verdict::Undecided,
            _ => Verdict::NoBuild(Implicated::default()),
        };
        Self { verdict, sighting }
    }
}

impl<T: Snapshot> Trials<'_, T> {
    /// `what` describes the files to the user.
    pub fn run(&mut self, files: &T, what: &str, decisive: Decisive) -> Tried {
        self.make(&Trial::of(files), what, decisive)
    }

    pub fn make(&mut self, trial: &Trial<'_, T>, what: &str, decisive: Decisive) -> Tried {
        let tried = match self.known(trial, decisive) {
            Some(tried) => tried,
            None => self.make_afresh(trial, what, decisive),
        };
        tracing::info!(test = self.test.name, verdict = ?tried.verdict, "tried {what}");
        tried
    }

    /// Whether it passes there now, too often for chance. No earlier diagnosis is believed.
    pub fn passes(&mut self, files: &T, what: &str) -> bool {
        self.verdict_now(files, what) == Verdict::Passed
    }

    pub fn verdict_now(&mut self, files: &T, what: &str) -> Verdict {
        let verdict = match self.known_from_the_diagnosis(files) {
            Some(verdict) => verdict,
            None => {
                self.make_afresh(&Trial::of(files), what, Decisive::Pass)
                    .verdict
            }
        };
        tracing::info!(test = self.test.name, ?verdict, "tried {what}");
        verdict
    }

    /// Makes again those of these trials that were only recalled, so that a stale memory is found out.
    pub fn confirm(&mut self, versions: [&T; 2]) {
        for files in versions {
            let recalled = self.bench.recollection(self.test, &Trial::of(files));
            if self.memory == Memory::Trusted && recalled.is_some() {
                self.verdict_now(files, "a commit from an earlier diagnosis");
            }
        }
    }

    /// Whether a trial of these files would take a build.
    pub fn would_build(&self, files: &T) -> bool {
        let trial = Trial::of(files);
        self.known(&trial, Decisive::Pass).is_none()
            && self.bench.sightings(self.test, &trial).is_empty()
    }

    /// The other tests that this trial makes fail. `None` if that could not be seen. One run is
    /// enough to rank trials by; to tell the user takes a `control`.
    pub fn broken_by(
        &mut self,
        trial: &Trial<'_, T>,
        control: Option<&T>,
        what: &str,
    ) -> Option<Vec<String>> {
        let broken = self.bench.broken_by(self.test, trial, control, what);
        let broken = self.unless_in_trouble(broken)?;
        tracing::info!(test = self.test.name, ?broken, "tried {what}");
        broken
    }

    pub fn unless_in_trouble<V>(&mut self, result: Result<V>) -> Option<V> {
        match result {
            Ok(value) => Some(value),
            Err(error) => {
                self.trouble = Some(format!("{error:#}"));
                None
            }
        }
    }

    fn known(&self, trial: &Trial<'_, T>, decisive: Decisive) -> Option<Tried> {
        match self.known_from_the_diagnosis(trial.files) {
            // The diagnosis has repeated the working tree's failure, and may have seen another only once.
            Some(Verdict::Same)
                if decisive == Decisive::PassOrFailure && *trial.files != self.versions.working => {
            }
            Some(verdict) => return Some(verdict.into()),
            None => {}
        }
        if self.memory != Memory::Trusted {
            return None;
        }
        Some(self.bench.recollection(self.test, trial)?.into())
    }

    fn known_from_the_diagnosis(&self, files: &T) -> Option<Verdict> {
        let experiment = BASE.on(self.versions.version_with(files)?);
        let series = self.test.facts.series(&experiment);
        if self.test.facts.passes_in(&experiment) {
            return Some(Verdict::Passed);
        }
        match series.first() {
            Seen::Failed(Match::Same) if series.always_fails() => Some(Verdict::Same),
            Seen::Failed(_) if series.always_fails() => Some(Verdict::Different),
            Seen::Failed(_) => Some(Verdict::Undecided),
            Seen::Absent => Some(Verdict::Absent),
            _ => None,
        }
    }

    fn make_afresh(&mut self, trial: &Trial<'_, T>, what: &str, decisive: Decisive) -> Tried {
        let repeated = self.repeat(trial, what, decisive);
        let Some(sighting) = self.unless_in_trouble(repeated).flatten() else {
            return Verdict::Stopped.into();
        };
        let earlier = self.bench.recollection(self.test, trial);
        if self.memory == Memory::Trusted
            && earlier.is_some_and(|earlier| earlier.seen.passed() != sighting.seen.passed())
        {
            self.memory = Memory::Contradicted;
        }
        self.bench.remember(self.test, trial, &sighting);
        sighting.into()
    }

    /// One sighting that stands for all. `None` if it was stopped.
    fn repeat(
        &mut self,
        trial: &Trial<'_, T>,
        what: &str,
        decisive: Decisive,
    ) -> Result<Option<Sighting>> {
        let mut sightings = self.bench.sightings(self.test, trial);
        loop {
            if let Some(first) = sightings.first() {
                let kind = |seen: &Seen| (seen.passed(), seen.failed());
                if sightings
                    .iter()
                    .any(|other| kind(&other.seen) != kind(&first.seen))
                {
                    let seen = Seen::NoResult("it fails only sometimes".to_owned());
                    return Ok(Some(Sighting {
                        seen,
                        ..Sighting::default()
                    }));
                }
                if sightings.len() >= self.runs_needed(&first.seen, decisive) {
                    return Ok(Some(sightings.swap_remove(0)));
                }
            }
            let runs_before = sightings.len();
            self.bench.run(self.test, trial, what)?;
            sightings = self.bench.sightings(self.test, trial);
            if sightings.len() == runs_before {
                return Ok(None);
            }
        }
    }

    fn runs_needed(&self, result: &Seen, decisive: Decisive) -> usize {
        let facts = self.test.facts;
        let is_proof = match result {
            Seen::Passed => true,
            // Each repeat of a hang would cost the time limit.
            Seen::Failed(_) => {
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
