//! The planner and the table together, on made-up projects.

mod hint;
mod plan;
mod printed;
mod simulation;
mod table;
mod wording;

use super::experiment::*;
use super::printed::Comparison;
use super::*;
use crate::model::{Cause, Diagnosis, Ending, ErrorKind, Layer, Match, Precedent, Seen};

const ALIKE: Seen = Seen::Failed(Match::Same);
const PASSED: Seen = Seen::Passed;

fn no_result() -> Seen {
    Seen::NoResult("it does not compile".into())
}

fn outside() -> Hint {
    Hint::Outside(Layer::Network, "refused".into())
}

/// Makes each run that the plan asks for, and returns them.
fn investigate(
    facts: &mut Facts,
    may_allow: bool,
    mut run: impl FnMut(&Experiment, Scope) -> Seen,
) -> Vec<(Experiment, Scope)> {
    investigate_printing(facts, may_allow, |experiment, scope| {
        (run(experiment, scope), String::new())
    })
}

/// The same, with what the test prints in each run.
fn investigate_printing(
    facts: &mut Facts,
    may_allow: bool,
    mut run: impl FnMut(&Experiment, Scope) -> (Seen, String),
) -> Vec<(Experiment, Scope)> {
    let effort = Effort {
        reruns: 2,
        may_allow,
    };
    let mut made = Vec::new();
    while let Some(step) = next_step(effort, facts) {
        let (experiment, scope) = (step.experiment(), step.scope);
        if *experiment == INTERFERENCE {
            facts.interferers = vec!["a".to_owned()];
        }
        let (seen, output) = run(experiment, scope);
        if let Some(printed) = &mut facts.printed
            && seen == ALIKE
        {
            printed.add(experiment, scope, &output);
        }
        facts.record(experiment, scope, seen);
        made.push((experiment.clone(), scope));
        assert!(made.len() < 200, "the plan does not end: {made:?}");
    }
    made
}

fn printed_once(output: &str) -> Printed {
    let mut printed = Printed::new(output);
    printed.add(&AGAIN, Scope::Suite, output);
    printed
}

/// A failure, and what each experiment on it gives, in turn and then round again. Any other fails alike.
#[derive(Clone)]
struct Project {
    facts: Facts,
    results: Vec<(Experiment, Vec<Seen>)>,
    may_allow: bool,
}

impl Project {
    fn red() -> Self {
        let mut facts = Facts::new();
        (facts.error, facts.can_run_alone, facts.has_a_name) = (ErrorKind::Raised, true, true);
        facts.printed = Some(printed_once(""));
        facts.change = ChangeFacts {
            base_name: "main".to_owned(),
            tests_changed: true,
            product_changed: true,
            ..ChangeFacts::default()
        };
        let (results, may_allow) = (Vec::new(), false);
        Self {
            facts,
            results,
            may_allow,
        }
    }

    /// It passes at the base.
    fn halves(old_tests_on_new_code: Seen, new_tests_on_old_code: Seen) -> Self {
        (Self::red().gives(BASE, [PASSED]))
            .gives(OLD_TESTS_ON_NEW_CODE, [old_tests_on_new_code])
            .gives(NEW_TESTS_ON_OLD_CODE, [new_tests_on_old_code])
    }

    fn flaky() -> Self {
        Self::red().gives(AGAIN, [PASSED, ALIKE])
    }

    fn cascade(first_failures: &[&str]) -> Self {
        Self::red().gives(ALONE, [PASSED]).with(|it| {
            it.hint = Hint::Poisoned;
            it.first_failures = first_failures.iter().map(|&name| name.to_owned()).collect();
        })
    }

    fn gives<const N: usize>(mut self, experiment: Experiment, results: [Seen; N]) -> Self {
        self.results.insert(0, (experiment, results.into()));
        self
    }

    fn with(mut self, change: impl FnOnce(&mut Facts)) -> Self {
        change(&mut self.facts);
        self
    }

    fn allowing(mut self) -> Self {
        self.may_allow = true;
        self
    }

    fn run(mut self) -> (Diagnosis, Vec<(Experiment, Scope)>) {
        let made = investigate(&mut self.facts, self.may_allow, |experiment, _| {
            let found = self.results.iter_mut().find(|it| it.0 == *experiment);
            found.map_or(ALIKE, |(_, results)| {
                results.rotate_left(1);
                results[results.len() - 1].clone()
            })
        });
        (diagnose(&self.facts), made)
    }

    fn diagnosis(self) -> Diagnosis {
        self.run().0
    }

    #[track_caller]
    fn is(self, cause: Cause) {
        let diagnosis = self.diagnosis();
        assert_eq!(diagnosis.cause, cause, "{diagnosis:#?}");
        assert!(diagnosis.ruled_out.iter().all(|other| other.cause != cause));
        let has_reasons = diagnosis.evidence.len() >= 2 && !diagnosis.ruled_out.is_empty();
        assert!(has_reasons || cause == Cause::Unknown, "{diagnosis:#?}");
    }
}
