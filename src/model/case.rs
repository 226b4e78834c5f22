//! A run's failures, with all that is known of them. Nothing here is masked yet.

use super::{
    Allowance, Cause, Class, Classification, Counts, Culprit, Evidence, Excerpt, Failure,
    Flakiness, GateReport, Ignored, Investigation, Layer, Level, Location, Machine, Override,
    Plane, RuledOut, Run, SpecLink, StuckThread, SuiteRecord, Tally, TestId, TestRounds,
};

/// What a report is made from.
#[derive(Clone, Debug, Default)]
pub struct Analysis {
    pub run: Run,
    pub machine: Machine,
    pub suites: Vec<SuiteRecord>,
    pub ignored: Vec<Ignored>,
    pub counts: Counts,
    pub cases: Vec<Case>,
    /// The failures of tests that passed on a retry.
    pub retried: Vec<Case>,
    pub investigation: Option<Investigation>,
    /// The experiments that gave a result.
    pub experiments: Vec<String>,
    pub gate: Option<GateReport>,
}

/// One failure, or one finding of the gate.
#[derive(Clone, Debug)]
pub struct Case {
    /// These three are as the report will give them, since people copy them into the configuration.
    pub name: String,
    pub id: TestId,
    pub signature: String,
    /// The same with the diff that a snapshot library printed, if there is one.
    pub snapshot_signature: Option<String>,
    /// The one that an earlier release gave it, if that took another error for the test's own.
    pub former_signature: Option<String>,

    pub failure: Failure,
    /// Where to look: the place of the error, or else the nearest that is the project's own.
    pub place: Option<Location>,
    /// The code there.
    pub source: Option<Excerpt>,
    pub classification: Classification,
    pub spec: Vec<SpecLink>,
    pub correction: Option<Override>,
    pub plane: Option<Plane>,
    /// The name of the statement that failed. It is read only for a test that is frozen.
    pub statement: Option<String>,
    /// Only a finding of the gate has one.
    pub level: Option<Level>,
    /// Its results under `--repeat`.
    pub rounds: Option<TestRounds>,
    pub diagnosis: Option<Diagnosis>,
    pub ruling: Ruling,
}

impl Case {
    pub fn has_signature(&self, recorded: &str) -> bool {
        self.signature == recorded
            || self.narrowest_signature() == recorded
            || self.former_signature.as_deref() == Some(recorded)
    }

    /// The one to record.
    pub fn narrowest_signature(&self) -> &str {
        self.snapshot_signature.as_ref().unwrap_or(&self.signature)
    }

    /// A person has the last word.
    pub fn class(&self) -> Class {
        let corrected = self.correction.as_ref().and_then(|it| it.class);
        corrected.unwrap_or(self.classification.class)
    }
}

/// What experiments showed of a failure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnosis {
    pub cause: Cause,
    /// The decisive fact, in a few words.
    pub finding: String,
    pub evidence: Vec<Evidence>,
    pub ruled_out: Vec<RuledOut>,
    pub layer: Option<Layer>,
    pub owner: &'static str,
    pub next_action: String,
    /// The tests whose failure or leftovers made this one fail.
    pub caused_by: Vec<String>,
    pub flakiness: Option<Flakiness>,
    pub stuck: Vec<StuckThread>,
    pub culprit: Option<Culprit>,
    pub changed_lines: Vec<Location>,
    /// Without the run that is being explained.
    pub reruns: Tally,
    pub precedent: Option<Precedent>,
    /// The index of a line of the failure's output that the base does not print. It is not quoted
    /// here, since a secret may be known only by the lines around it.
    pub new_line: Option<usize>,
}

/// Proof that the base had a failure already.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precedent {
    /// It fails in the same way every time, here and there.
    Steady,
    /// It fails in the same way some of the time, here and there.
    Flaky,
}

/// What the project's policy says of a failure.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ruling {
    pub allowed: Option<Allowance>,
    /// Why a policy does or does not cover it.
    pub evidence: Vec<Evidence>,
}
