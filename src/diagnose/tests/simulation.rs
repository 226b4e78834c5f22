//! The planner against made-up projects whose causes are known, with flakes of every rate.

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::*;

/// How a flaky test depends on the tests around it.
#[derive(Clone, Copy, Debug)]
enum Company {
    Indifferent,
    /// It races with them, and passes without them.
    Harmful,
    /// It races with one that it needs.
    Needed,
}

pub fn rng() -> TestRng {
    TestRng::deterministic_rng(RngAlgorithm::ChaCha)
}

fn diagnosed(mut facts: Facts, mut fails: impl FnMut(&Experiment, Scope) -> bool) -> Diagnosis {
    let is_new = facts.change.is_new_test;
    investigate(&mut facts, true, |experiment, scope| {
        if is_new && *experiment == BASE {
            Seen::Absent
        } else if fails(experiment, scope) {
            ALIKE
        } else {
            PASSED
        }
    });
    diagnose(&facts)
}

/// A test that has just failed, and that fails at this rate in every version.
fn flake(rate: f64, company: Company, rng: &mut TestRng) -> Diagnosis {
    let mut facts = Project::red().facts;
    facts.tree_has_changed = rng.random_bool(0.2);
    facts.change.is_new_test = rng.random_bool(0.2);
    diagnosed(facts, |experiment, scope| {
        let is_apart = scope == Scope::Narrow || *experiment == ALONE;
        match company {
            Company::Harmful if is_apart => false,
            Company::Needed if is_apart => true,
            _ => rng.random_bool(rate),
        }
    })
}

/// To name the test that it really races with is no mistake.
fn is_blamed(diagnosis: &Diagnosis, company: Company) -> bool {
    let names_its_rival = matches!(company, Company::Harmful) && !diagnosis.caused_by.is_empty();
    !matches!(diagnosis.cause, Cause::Flaky | Cause::Unknown) && !names_its_rival
}

#[test]
fn at_no_rate_is_more_than_one_flake_in_five_hundred_blamed() {
    const FLAKES: usize = 2000;
    let mut rng = rng();
    for company in [Company::Indifferent, Company::Harmful, Company::Needed] {
        for rate in [0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.99] {
            let flakes = (0..FLAKES).map(|_| flake(rate, company, &mut rng));
            let blamed = flakes.filter(|it| is_blamed(it, company)).count();
            assert!(blamed <= FLAKES / 500, "{blamed} at {rate}, {company:?}");
        }
    }
}

#[test]
fn nine_flakes_in_ten_are_called_flaky() {
    let mut rng = rng();
    let rates = (1..100).flat_map(|percent| [f64::from(percent) / 100.0; 20]);
    let flakes = Vec::from_iter(rates.map(|rate| flake(rate, Company::Indifferent, &mut rng)));
    let found = flakes.iter().filter(|it| it.cause == Cause::Flaky).count();
    assert!(
        found * 10 >= flakes.len() * 9,
        "{found} of {}",
        flakes.len()
    );
}

/// The experiments in which a fault of each kind makes the test fail.
const FAULTS: [(Cause, &[Experiment]); 3] = [
    (Cause::ProductBug, &[OLD_TESTS_ON_NEW_CODE]),
    (Cause::TestBug, &[NEW_TESTS_ON_OLD_CODE]),
    (
        Cause::Mixed,
        &[OLD_TESTS_ON_NEW_CODE, NEW_TESTS_ON_OLD_CODE],
    ),
];

#[test]
fn no_regression_is_excused_or_called_flaky() {
    let mut rng = rng();
    for (cause, halves) in FAULTS {
        for percent in (0..=30).flat_map(|percent| [percent; 20]) {
            // The fault may lie on top of a flake.
            let rate = f64::from(percent) / 100.0;
            let diagnosis = diagnosed(Project::red().facts, |experiment, _| {
                let is_faulty =
                    [AGAIN, COPY, ALONE].contains(experiment) || halves.contains(experiment);
                is_faulty || rng.random_bool(rate)
            });
            assert_eq!(diagnosis.precedent, None, "{diagnosis:#?}");
            assert_ne!(diagnosis.cause, Cause::Flaky);
            assert!(diagnosis.cause == cause || percent > 0, "{diagnosis:#?}");
        }
    }
}

#[test]
fn no_flake_that_the_change_brought_is_excused() {
    let mut rng = rng();
    for percent in (1..100).flat_map(|percent| [percent; 10]) {
        let diagnosis = diagnosed(Project::red().facts, |experiment, _| {
            ![BASE, NEW_TESTS_ON_OLD_CODE].contains(experiment)
                && rng.random_bool(f64::from(percent) / 100.0)
        });
        assert_eq!(diagnosis.precedent, None, "{diagnosis:#?}");
        assert!(diagnosis.cause != Cause::Flaky || diagnosis.owner == "the author of the change");
    }
}
