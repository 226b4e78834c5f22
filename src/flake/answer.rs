//! What the search has found, and what it keeps while it looks.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::bench::{Company, Run, Stopped};
use super::lever::Lever;
use super::proof::{Proof, Standard, State};
use super::runs::{Count, Runs};
use super::symptom::{Fault, Symptom};
use super::wording;
use crate::model::{FlakeSource, FlakeVerdict, Flakiness, TestId};
use crate::text::{count, shorten};

pub struct Answer {
    pub verdict: FlakeVerdict,
    /// It has no command yet.
    pub flakiness: Flakiness,
    /// The failure that it is about.
    pub fault: Option<Fault>,
    pub reproducer: Option<Reproducer>,
    /// How long it was waited for, if it hung in each run.
    pub hangs_for: Option<Duration>,
}

/// How to make a test fail. It holds nothing that the test printed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reproducer {
    pub lever: Lever,
    pub symptom: Symptom,
    /// How many runs it took, on average, for the test to fail by itself.
    pub runs_per_failure: Option<u32>,
}

/// A lever that seems to give the failure, and what would prove it.
pub struct Claim {
    pub source: FlakeSource,
    pub lever: Lever,
    /// Tried in turn.
    pub cures: Vec<Lever>,
    pub standard: Standard,
}

#[derive(Default)]
pub struct Findings {
    /// The one that is proven, or else the first whose lever is reliable.
    best: Option<(FlakeSource, Proof)>,
    cures_tried: u32,
    /// The port or the path that the other test shares.
    pub resource: Option<String>,
    /// The kinds of lever that were tried to their end.
    pub tried: Vec<String>,
    pub notes: Vec<String>,
}

impl Findings {
    pub fn is_proven(&self) -> bool {
        self.best
            .as_ref()
            .is_some_and(|(_, proof)| proof.state == State::Proven)
    }

    /// Puts a claim to the proof.
    pub fn prove(&mut self, runs: &mut Runs<'_>, claim: Claim) -> Result<State, Stopped> {
        runs.bench.begin(&format!(
            "a proof that it fails {}",
            wording::trigger(&claim.lever)
        ));
        let mut proof = Proof::new(claim.lever, Lever::Nothing);
        let ended = self.try_cures(runs, &mut proof, claim.cures, claim.standard);
        let state = proof.state;
        if state == State::Proven || self.best.is_none() && proof.has_a_reproducer(runs) {
            self.best = Some((claim.source, proof));
        }
        ended.map(|()| state)
    }

    fn try_cures(
        &mut self,
        runs: &mut Runs<'_>,
        proof: &mut Proof,
        cures: Vec<Lever>,
        standard: Standard,
    ) -> Result<(), Stopped> {
        for cure in cures {
            (proof.cure, proof.with_cure, proof.state) =
                (cure, Count::default(), State::Unfinished);
            if standard == Standard::Contrast {
                proof.with_lever = Count::default();
            }
            proof.make(runs, standard, self.cures_tried)?;
            self.cures_tried +=
                u32::from(standard == Standard::Rate && proof.state != State::Unreliable);
            if proof.state != State::NotCured {
                return Ok(());
            }
        }
        if self.best.is_some() {
            return Ok(());
        }
        proof.finish_the_lever(runs)
    }

    pub fn conclude(mut self, runs: &Runs<'_>) -> Answer {
        let natural = runs.natural_count(None);
        let verdict = match natural.passed {
            _ if self.best.is_some() && (self.is_proven() || natural.passed > 0) => {
                FlakeVerdict::Flaky
            }
            passed if passed == natural.runs => FlakeVerdict::NeverFailed,
            0 => FlakeVerdict::AlwaysFails,
            _ => FlakeVerdict::Flaky,
        };
        let mut flakiness = Flakiness {
            failed: natural.runs - natural.passed,
            runs: natural.runs,
            ..Flakiness::default()
        };
        for company in [Company::Alone, Company::Suite] {
            let count = runs.natural_count(Some(company));
            if count.runs > 0 {
                flakiness
                    .series
                    .push(wording::series(wording::company(company), count));
            }
        }
        let is_another = |fault: &&Fault| !runs.symptom().is_some_and(|it| it.fits(&fault.symptom));
        if let Some(other) = runs.natural(None).filter_map(Run::fault).find(is_another) {
            let times = count(natural.misses() - natural.passed, "run");
            let error = shorten(other.message.lines().next().unwrap_or_default(), 200);
            self.notes.push(format!(
                "in {times} it failed in another way, first with: {error}"
            ));
        }
        if !self.is_proven() && !self.tried.is_empty() {
            self.notes
                .insert(0, format!("tried {}", self.tried.join("; ")));
        }
        let mut reproducer = None;
        if let (Some((source, proof)), Some(symptom), FlakeVerdict::Flaky) =
            (&self.best, runs.symptom(), verdict)
        {
            self.describe(*source, proof, &mut flakiness);
            reproducer = Some(Reproducer {
                lever: proof.lever.clone(),
                symptom: symptom.clone(),
                runs_per_failure: natural.runs_for(1),
            });
        }
        flakiness.notes.append(&mut self.notes);
        Answer {
            verdict,
            flakiness,
            fault: runs.fault.clone(),
            reproducer,
            hangs_for: runs.has_always_hung().then(|| runs.duration()),
        }
    }

    fn describe(&self, source: FlakeSource, proof: &Proof, flakiness: &mut Flakiness) {
        let mut trigger = wording::trigger(&proof.lever);
        for (lever, count) in [
            (&proof.lever, proof.with_lever),
            (&proof.cure, proof.with_cure),
        ] {
            let mut condition = wording::condition(lever);
            if lever.others().is_empty() && !proof.lever.others().is_empty() {
                condition.insert_str(0, "by itself, ");
            }
            // The runs with no lever are listed already.
            if count.runs > 0 && *lever != Lever::Nothing {
                flakiness.series.push(wording::series(&condition, count));
            }
        }
        let doubt = match proof.state {
            State::Proven => None,
            State::NotCured => Some("no harmless value cured it"),
            State::Unfinished | State::Unreliable => Some("its runs were too few to show a cure"),
        };
        if let Some(doubt) = doubt {
            let note =
                format!("this gives the same failure, but is not shown to be its source: {doubt}");
            flakiness.notes.push(note);
        } else {
            // A test that needs another before it fails with no lever, and is cured by that test.
            let others = [proof.lever.others(), proof.cure.others()].concat();
            if proof.lever == Lever::Nothing {
                trigger = format!("unless {} has run before it", wording::names(&others));
            }
            // Only separate processes show that what they share is outside them.
            match (&self.resource, proof.lever.others(), source) {
                (Some(resource), [_], FlakeSource::SharedResource) => {
                    trigger += &format!("; both use {resource}");
                }
                (Some(resource), [_], _) => {
                    flakiness
                        .notes
                        .push(format!("both use {resource}, which may be how they meet"));
                }
                _ => {}
            }
            flakiness.source = Some(source);
            flakiness.with = others
                .iter()
                .filter_map(TestId::test)
                .map(str::to_owned)
                .collect();
            flakiness.location = proof.lever.spot().and_then(|spot| spot.location().cloned());
        }
        flakiness.trigger = Some(format!("it fails {trigger}"));
    }
}
