//! Says what the rounds of `--repeat` show of each failure, with or without a diagnosis.

use crate::diagnose::{self, Facts};
use crate::model::{Analysis, Case, Cause, Diagnosis, Rounds, TestRounds};
use crate::text::shell_line;

/// Gives each case its rounds, and the cause of one that they show to be flaky.
pub fn attach(rounds: &Rounds, files_changed: bool, analysis: &mut Analysis) {
    analysis.run.rounds = Some(rounds.ran);
    for case in &mut analysis.cases {
        let Some(own) = rounds.tests.get(&case.failure.id()) else {
            continue;
        };
        let own = TestRounds {
            files_changed,
            ..own.clone()
        };
        if own.is_flaky() {
            case.diagnosis = Some(as_a_flake(case, &own));
            case.failure.needs_company |= case.classification.is_cascade;
        }
        case.rounds = Some(own);
    }
}

fn as_a_flake(case: &Case, rounds: &TestRounds) -> Diagnosis {
    let mut facts = Facts::new();
    facts.add_rounds(rounds);
    let command = shell_line(["cargo", "failure-classify", "why-flaky", &case.name]);
    Diagnosis {
        next_action: format!("To find what varies between runs, run `{command}`."),
        // Nothing has looked at where it fails.
        layer: None,
        ..diagnose::diagnose(&facts)
    }
}

/// Call it after `--diagnose`, which began from the rounds of each flaky test, but not of the others.
pub fn reconcile(cases: &mut [Case]) {
    for case in cases {
        let (Some(rounds), Some(diagnosis)) = (&case.rounds, &mut case.diagnosis) else {
            continue;
        };
        if rounds.is_flaky() {
            continue;
        }
        let reruns = rounds.reruns();
        if rounds.tally().passed > 0 && diagnosis.cause != Cause::Flaky {
            // An edit may be why it passed, but that is not proven.
            case.diagnosis = None;
            continue;
        }
        diagnosis.reruns.add(reruns);
        if let Some(flakiness) = &mut diagnosis.flakiness {
            flakiness.failed += reruns.failed;
            flakiness.runs += reruns.failed + reruns.passed;
        }
    }
}
