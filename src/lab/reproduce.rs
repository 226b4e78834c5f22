//! `repro`: finds the test, and runs it with and without the fix.

use anyhow::Result;

use super::compare::seen;
use super::{Found, Lab, Place, Purpose, Scenario, Slot};
use crate::classify::Classifier;
use crate::diagnose::Hint;
use crate::git::Tree;
use crate::model::ReproOutcome::{CompileError, Pass, TestDiscoveryError};
use crate::model::{
    Attempt, Failure, Match, Observation, ReproPhase, ReproRun, ReproVerdict, Reproduction, Seen,
    TestId, Transcript,
};
use crate::parse::backtrace;
use crate::process::interrupted;
use crate::repro::{Bug, Judgement, WithFix, conclude, judge, next_action};
use crate::runner::{Output, Selection};
use crate::source::catalog::Catalog;

const TOP_FRAMES: usize = 5;

/// The working tree without the fix, and with it.
pub struct Fix {
    pub unfixed: Tree,
    pub fixed: Tree,
}

pub struct Reproducer<'a> {
    /// The test's name, as it was typed.
    pub test: &'a str,
    pub bug: &'a Bug,
    pub runs: u16,
    pub classifier: &'a Classifier,
    /// `None` if the workspace's source could not be read.
    pub catalog: Option<&'a Catalog>,
}

/// One run of the test, or one try at it.
struct Trial {
    judgement: Judgement,
    /// The test's id, and what its run showed. `None` if it did not run.
    observation: Option<(TestId, Observation)>,
    record: ReproRun,
}

impl Trial {
    fn failure(&self) -> Option<&Failure> {
        let (id, observation) = self.observation.as_ref()?;
        failure_of(id, observation)
    }

    fn is_a_pass(&self) -> bool {
        self.judgement.outcome == Pass
    }
}

impl Reproducer<'_> {
    /// Runs the test, with the fix too if there is one, and gives the verdict. The record is not
    /// masked yet.
    pub fn run(&self, lab: &mut Lab<'_>, fix: Option<&Fix>) -> Result<Reproduction> {
        if fix.is_some() {
            lab.ignored_files()?;
        }
        let trials = self.phase(lab, ReproPhase::WorkingTree, Place::WorkingTree)?;
        let failed: Vec<&Trial> = trials.iter().filter(|trial| !trial.is_a_pass()).collect();
        let most_related = failed.iter().max_by_key(|trial| trial.judgement.is_related);
        let failure = most_related.and_then(|trial| trial.failure());
        let failed = failed.len();
        let mut in_copies = Vec::new();
        let mut with_fix = WithFix::NotTried;
        if let Some(fix) = fix
            && let Some(failure) = failure
        {
            let is_steady = failed == trials.len();
            with_fix = self.with_fix(lab, fix, failure, is_steady, &mut in_copies)?;
        }
        let judgements: Vec<_> = trials.iter().map(|trial| trial.judgement.clone()).collect();
        let (verdict, outcome, reason) = conclude(&judgements, &with_fix);
        let all = trials.into_iter().chain(in_copies);
        Ok(Reproduction {
            verdict,
            outcome,
            test: self.test.to_owned(),
            reason,
            next_action: next_action(outcome, verdict == ReproVerdict::Reproduced).to_owned(),
            failed,
            attempts: judgements.len(),
            runs: all.map(|trial| trial.record).collect(),
        })
    }

    /// What the fix does to the failure. A steady one must first fail in a copy without the fix.
    /// The trials are added to `made`.
    fn with_fix(
        &self,
        lab: &mut Lab<'_>,
        fix: &Fix,
        failure: &Failure,
        is_steady: bool,
        made: &mut Vec<Trial>,
    ) -> Result<WithFix> {
        if is_steady {
            let control = Place::sandbox(Slot::Work, &fix.unfixed);
            made.extend(self.phase(lab, ReproPhase::Copy, control)?);
            if made.iter().any(|trial| trial.failure().is_none()) {
                let doubt =
                    "it does not fail in a copy even without the fix, so the fix proves nothing";
                return Ok(WithFix::Unclear(doubt.to_owned()));
            }
        }
        let fixed = Place::sandbox(Slot::Work, &fix.fixed);
        let trials = self.phase(lab, ReproPhase::WithFix, fixed)?;
        let mut observations = trials.iter().flat_map(|trial| &trial.observation);
        let fails_alike =
            observations.any(|(_, it)| seen(failure, it) == Seen::Failed(Match::Same));
        let with_fix = match trials.iter().find(|trial| !trial.is_a_pass()) {
            None => WithFix::Vanishes,
            Some(_) if fails_alike => WithFix::FailsAlike,
            Some(trial) if trial.failure().is_none() => {
                WithFix::Unclear(format!("with the fix {}", trial.judgement.reason))
            }
            Some(_) => WithFix::Unclear("with the fix it fails in another way".to_owned()),
        };
        made.extend(trials);
        Ok(with_fix)
    }

    /// Builds the place, finds the test there, and runs it as often as the phase asks.
    fn phase(&self, lab: &mut Lab<'_>, phase: ReproPhase, place: Place<'_>) -> Result<Vec<Trial>> {
        let runs = match phase {
            ReproPhase::WorkingTree => self.runs,
            ReproPhase::Copy => {
                lab.announce("a copy of the working tree");
                1
            }
            ReproPhase::WithFix => {
                lab.announce("the fix");
                self.runs
            }
        };
        let built = lab.build(place, &[])?;
        let args = lab.home.project.args.clone();
        let not_run = |judgement, error: Option<&Failure>| {
            let transcript = Transcript {
                command: args.command_line(),
                exit_code: error.map(|_| 101),
                stderr: error.map(|error| error.output.clone()).unwrap_or_default(),
                ..Transcript::default()
            };
            Ok(vec![trial(phase, judgement, error, transcript)])
        };
        if let Some(error) = built.errors.values().flatten().next() {
            return not_run(
                Judgement::unrelated(CompileError, "it does not compile"),
                Some(error),
            );
        }
        let Found { suite, id, name } = match lab.find(self.test, &built.suites) {
            Ok(found) => found,
            Err(reason) => return not_run(Judgement::unrelated(TestDiscoveryError, reason), None),
        };
        let rerun =
            (suite.rerun(&[name], lab.list(suite), &args.including_ignored())).command_line();
        let scenario = Scenario {
            purpose: match phase {
                ReproPhase::WorkingTree => Purpose::Run,
                ReproPhase::Copy | ReproPhase::WithFix => Purpose::Experiment,
            },
            place,
            targets: vec![suite.target.clone()],
            select: Selection::Only([id.clone()].into()),
            output: Output::Transcribed,
            ..Scenario::default()
        };
        let mut trials = Vec::new();
        while trials.len() < usize::from(runs) && !interrupted() {
            let mut trial = self.judge(phase, &id, lab.run(&scenario)?);
            trial.record.rerun = Some(rerun.clone());
            trials.push(trial);
        }
        Ok(trials)
    }

    fn judge(&self, phase: ReproPhase, id: &TestId, observation: Observation) -> Trial {
        let run = observation.suite(id.suite());
        let failure = failure_of(id, &observation);
        let mut frames = failure
            .map(|failure| backtrace::frames(&failure.output, failure.site()))
            .unwrap_or_default();
        let judgement = match failure {
            Some(failure) if failure.does_not_compile => {
                Judgement::unrelated(CompileError, "it does not compile")
            }
            Some(failure) => {
                let hint = Hint::of_error(failure, self.classifier);
                judge(self.bug, failure, &hint, &frames, self.catalog)
            }
            None if run.is_some_and(|run| run.attempts(id) == [Attempt::Passed]) => {
                Judgement::unrelated(Pass, "the test passes")
            }
            None => {
                Judgement::unrelated(TestDiscoveryError, "the binary gave no result for the test")
            }
        };
        let transcript = run.and_then(|run| run.transcript.clone());
        let mut trial = trial(phase, judgement, failure, transcript.unwrap_or_default());
        frames.truncate(TOP_FRAMES);
        trial.record.frames = frames;
        trial.observation = Some((id.clone(), observation));
        trial
    }
}

/// The failure of this test, or of its whole suite. A doctest cannot be named exactly, so others
/// may have run and failed beside it.
fn failure_of<'a>(id: &TestId, observation: &'a Observation) -> Option<&'a Failure> {
    (observation.failures()).find(|failure| failure.test.is_none() || failure.id() == *id)
}

fn trial(
    phase: ReproPhase,
    judgement: Judgement,
    failure: Option<&Failure>,
    transcript: Transcript,
) -> Trial {
    let is_as_hoped = match phase {
        ReproPhase::WithFix => judgement.outcome == Pass,
        _ => judgement.is_related && judgement.matches_in_full,
    };
    let record = ReproRun {
        phase,
        command: transcript.command,
        rerun: None,
        exit_code: transcript.exit_code,
        outcome: judgement.outcome,
        relevance: judgement.reason.clone(),
        message: (failure.map(|failure| failure.error.message.clone())).unwrap_or_default(),
        stdout: transcript.stdout,
        // The frames are listed separately, and would push the error out of the excerpt.
        stderr: backtrace::without_backtraces(&transcript.stderr),
        frames: Vec::new(),
        next_action: next_action(judgement.outcome, is_as_hoped).to_owned(),
    };
    Trial {
        judgement,
        observation: None,
        record,
    }
}
