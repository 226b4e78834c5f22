//! From the judgements of single runs to the verdict.

use super::Judgement;
use crate::model::ReproOutcome::{self, *};
use crate::model::ReproVerdict::{self, *};

/// What became of the failure with the fix applied.
pub enum WithFix {
    /// No fix was given, or there was no failure for it to remove.
    NotTried,
    Vanishes,
    FailsAlike,
    /// It fails in another way or only sometimes, or the fix could not be tried.
    Unclear(String),
}

/// `runs` are those without the fix; there is at least one.
pub fn conclude(runs: &[Judgement], with_fix: &WithFix) -> (ReproVerdict, ReproOutcome, String) {
    let related = runs.iter().filter(|run| run.is_related).count();
    let failed = runs.iter().filter(|run| run.outcome != Pass).count();
    let first = runs
        .iter()
        .find(|run| run.is_related)
        .or(runs.iter().find(|run| run.outcome != Pass));
    let Some(Judgement {
        outcome, reason, ..
    }) = first.cloned()
    else {
        return (NotReproduced, Pass, "the test passes".to_owned());
    };
    let is_blocked = matches!(outcome, NeedsExternalSystem | OracleAmbiguous);
    let is_candidate = related > 0 && !matches!(with_fix, WithFix::FailsAlike);
    if runs.iter().any(|run| run.outcome != outcome) {
        let verdict = match (is_candidate, is_blocked) {
            (true, _) => Candidate,
            (false, true) => Blocked,
            (false, false) => NotReproduced,
        };
        let total = runs.len();
        let reason =
            format!("it failed {failed} of {total} runs, {related} of them as described: {reason}");
        return (verdict, FlakyOrNondeterministic, reason);
    }
    match (with_fix, outcome) {
        _ if is_blocked => (Blocked, outcome, reason),
        (WithFix::Vanishes, UnrelatedAssertion | UnrelatedRuntimeError) => (
            Blocked,
            OracleAmbiguous,
            format!("the fix removes it, yet {reason}"),
        ),
        _ if related == 0 => (NotReproduced, outcome, reason),
        (WithFix::FailsAlike, _) => {
            let outcome = match outcome {
                RelatedAssertion => UnrelatedAssertion,
                RelatedRuntimeError => UnrelatedRuntimeError,
                other => other,
            };
            (
                NotReproduced,
                outcome,
                "it fails in the same way with the fix applied".to_owned(),
            )
        }
        (WithFix::Unclear(doubt), _) => (Candidate, outcome, format!("{reason}; but {doubt}")),
        _ if !runs.iter().all(|run| run.matches_in_full) => (Candidate, outcome, reason),
        (WithFix::Vanishes, _) => (
            Reproduced,
            outcome,
            format!("{reason}; it passes with the fix"),
        ),
        (WithFix::NotTried, _) => (Reproduced, outcome, reason),
    }
}

/// `is_proven` says that nothing speaks against its being the bug.
pub fn next_action(outcome: ReproOutcome, is_proven: bool) -> &'static str {
    match outcome {
        _ if is_proven => "Attach this record to the bug report, and keep the test.",
        Pass => "Bring the test's input closer to the report's.",
        CompileError => "Make the test compile.",
        TestDiscoveryError => {
            "Give the test's full name, and the package or features that it needs."
        }
        SetupError => "Repair the test's set-up, so that it reaches the product.",
        UnrelatedRuntimeError | UnrelatedAssertion => {
            "This is another failure. Clear it, so that the test reaches the bug."
        }
        RelatedRuntimeError | RelatedAssertion => {
            "Check the part of the description, or of the fix, that does not fit."
        }
        FlakyOrNondeterministic => "Pin down what varies: seeds, time, order, threads.",
        Timeout => "Give --expect-hang if the hang is the bug, or a longer --timeout if not.",
        NeedsExternalSystem => "Supply what the test needs, or replace it with a stand-in.",
        OracleAmbiguous => {
            "Describe the bug with --expect, --through, --expect-hang or --fix, and make them agree."
        }
    }
}
