//! Gathers what a failing test printed in each run, for `--allow` to compare.

use super::base::failure_in;
use super::subject::Subject;
use crate::cargo::LibtestArgs;
use crate::diagnose::{BASE, Printed, Step};
use crate::model::{Ending, Match, Observation, Seen};
use crate::runner::{Harness, Suite};

/// To be called before the result is added to its series.
pub fn note_output(subject: &mut Subject<'_>, step: Step, observation: &Observation, seen: &Seen) {
    let (known, facts) = (&subject.case.failure, &mut subject.facts);
    let Some(suite) = subject.suite else {
        return;
    };
    if known.ending != Ending::Failed {
        return;
    }
    let is_a_new_base = *step.experiment() == BASE && !facts.series(&BASE).was_tried();
    let first_output = || before_any_rerun(suite, &known.output);
    let printed = facts.printed.get_or_insert_with(first_output);
    if is_a_new_base {
        printed.forget_base();
    }
    if *seen == Seen::Failed(Match::Same)
        && let Some(failure) = failure_in(known, observation)
    {
        // A child process bypasses libtest's capture, and nothing tells which test started it.
        let run = observation.suite(&known.suite);
        let uncaptured = run.map_or("", |run| &run.uncaptured);
        let output = format!("{}\n{uncaptured}", failure.output);
        printed.add(step.experiment(), step.scope, &output);
    }
}

fn before_any_rerun(suite: &Suite, output: &str) -> Printed {
    if !captures_output(suite) {
        return Printed::uncaptured();
    }
    Printed::new(output)
}

/// Whether experiments get what each test printed with that test's result.
fn captures_output(suite: &Suite) -> bool {
    match suite.harness {
        Harness::Nextest => true,
        // Only libtest can capture within a process.
        Harness::Custom => false,
        Harness::Libtest | Harness::Rustdoc => {
            let args = LibtestArgs::parse(suite.test_args.iter().cloned());
            let variable = suite.launcher.variable("RUST_TEST_NOCAPTURE");
            !args.turns_capture_off() && variable.is_none_or(|value| value == "0")
        }
    }
}
