mod hint;
mod plan;
mod wording;

use super::facts::Repeats;
use super::plan::wants;
use super::precedent::precedent;
use super::*;
use crate::model::{Cause, Ending, ErrorKind, Layer, Precedent};

const ALIKE: Seen = Seen::Failed(Match::Same);
const STEADY: Repeats = Repeats {
    passed: 0,
    failed: 2,
    alike: 2,
};
const PASSING: Repeats = Repeats {
    passed: 2,
    failed: 0,
    alike: 0,
};
const ONCE: Repeats = Repeats {
    passed: 0,
    failed: 1,
    alike: 1,
};
const MIXED: Repeats = Repeats {
    passed: 1,
    failed: 1,
    alike: 1,
};

fn steady(base: Seen) -> Facts {
    Facts {
        error: ErrorKind::Raised,
        can_run_alone: true,
        again: STEADY,
        copy: ALIKE,
        base,
        tests_changed: true,
        product_changed: true,
        ..Facts::default()
    }
}

fn halves(old_tests_on_new_code: Seen, new_tests_on_old_code: Seen) -> Facts {
    Facts {
        old_tests_on_new_code,
        new_tests_on_old_code,
        ..steady(Seen::Passed)
    }
}

fn flaky() -> Facts {
    Facts {
        again: MIXED,
        copy: Seen::NotTried,
        ..steady(Seen::NotTried)
    }
}

fn cascade(first_failures: &[&str]) -> Facts {
    Facts {
        hint: Hint::Poisoned,
        alone: Seen::Passed,
        first_failures: first_failures.iter().map(|&name| name.to_owned()).collect(),
        ..steady(ALIKE)
    }
}

/// The facts with one thing changed.
fn but(mut facts: Facts, change: impl FnOnce(&mut Facts)) -> Facts {
    change(&mut facts);
    facts
}

fn no_result() -> Seen {
    Seen::NoResult("it does not compile".into())
}

fn outside() -> Hint {
    Hint::Outside(Layer::Network, "refused".into())
}

#[track_caller]
fn assert_cause(facts: Facts, cause: Cause) {
    let diagnosis = diagnose(&facts);
    assert_eq!(diagnosis.cause, cause, "{diagnosis:#?}");
    assert!(diagnosis.ruled_out.iter().all(|other| other.cause != cause));
    if cause != Cause::Unknown {
        assert!(
            diagnosis.evidence.len() >= 2 && !diagnosis.ruled_out.is_empty(),
            "{diagnosis:#?}"
        );
    }
}

#[test]
fn the_halves_of_a_change_decide_between_product_and_test() {
    assert_cause(halves(ALIKE, Seen::Passed), Cause::ProductBug);
    assert_cause(halves(ALIKE, no_result()), Cause::ProductBug);
    assert_cause(halves(Seen::Passed, ALIKE), Cause::TestBug);
    assert_cause(halves(ALIKE, ALIKE), Cause::Mixed);
    assert_cause(halves(Seen::Passed, Seen::Passed), Cause::Mixed);
}

#[test]
fn the_tests_are_not_blamed_until_the_product_is_cleared() {
    assert_cause(halves(no_result(), ALIKE), Cause::Unknown);
    assert_cause(
        Facts {
            alone: Seen::Passed,
            ..halves(no_result(), ALIKE)
        },
        Cause::Unknown,
    );
}

#[test]
fn an_error_from_outside_needs_the_base_to_fail_alike() {
    assert_cause(
        Facts {
            hint: outside(),
            ..steady(ALIKE)
        },
        Cause::Infrastructure,
    );
    assert_cause(
        Facts {
            hint: outside(),
            ..halves(ALIKE, Seen::Passed)
        },
        Cause::ProductBug,
    );
    assert_cause(
        Facts {
            hint: outside(),
            ..steady(Seen::Failed(Match::SamePlace))
        },
        Cause::Unknown,
    );
    assert_cause(
        Facts {
            hint: outside(),
            ..steady(no_result())
        },
        Cause::Unknown,
    );
    assert_cause(steady(ALIKE), Cause::Unknown);
}

#[test]
fn a_probe_speaks_for_an_error_and_never_for_a_comparison() {
    let probed = |error| Facts {
        error,
        failed_in: FailedIn::Test,
        lacking: vec!["no such file".into()],
        ..steady(ALIKE)
    };
    assert_cause(probed(ErrorKind::Raised), Cause::Infrastructure);
    assert_cause(probed(ErrorKind::Comparison), Cause::Unknown);
}

#[test]
fn a_copy_that_fails_otherwise_proves_nothing() {
    for copy in [Seen::Passed, Seen::Failed(Match::Different)] {
        assert_cause(
            Facts {
                copy: copy.clone(),
                ..halves(Seen::Passed, ALIKE)
            },
            Cause::Unknown,
        );
        assert_cause(
            Facts {
                copy,
                hint: outside(),
                ..steady(ALIKE)
            },
            Cause::Unknown,
        );
    }
}

#[test]
fn a_new_check_is_undecided_unless_it_shows_where_it_fails() {
    let new = |failed_in, hint| Facts {
        failed_in,
        hint,
        new_tests_on_old_code: ALIKE,
        ..steady(Seen::Absent)
    };
    assert_cause(new(FailedIn::Test, Hint::None), Cause::Unknown);
    assert_cause(new(FailedIn::Product, Hint::None), Cause::ProductBug);
    assert_cause(new(FailedIn::Product, outside()), Cause::Unknown);
    assert_cause(
        new(FailedIn::Test, Hint::SetUp("no fixture".into())),
        Cause::TestBug,
    );
    assert_cause(
        Facts {
            is_new_check: true,
            ..halves(Seen::Passed, ALIKE)
        },
        Cause::Unknown,
    );
    assert_cause(
        Facts {
            is_new_check: true,
            ..halves(Seen::Passed, Seen::Passed)
        },
        Cause::ProductBug,
    );
    assert_cause(
        Facts {
            is_new_check: true,
            ..halves(ALIKE, ALIKE)
        },
        Cause::ProductBug,
    );
}

#[test]
fn a_poisoned_lock_is_no_bug_only_beside_the_failure_that_poisoned_it() {
    assert_cause(cascade(&["first"]), Cause::NoBug);
    assert_cause(cascade(&[]), Cause::TestBug);
    assert_cause(
        but(cascade(&["first"]), |it| it.alone = ALIKE),
        Cause::Unknown,
    );
}

#[test]
fn a_changed_clause_counts_only_for_an_unchanged_test() {
    let changed = |is_edited_test| Facts {
        changed_clause: Some("A-1".into()),
        is_edited_test,
        ..halves(ALIKE, Seen::Passed)
    };
    assert_cause(changed(false), Cause::SpecMismatch);
    assert_cause(changed(true), Cause::ProductBug);
}

#[test]
fn only_what_the_base_showed_can_be_allowed() {
    let with = |again, at_base| Facts {
        again,
        at_base,
        ..steady(ALIKE)
    };
    let otherwise = Repeats { alike: 0, ..STEADY };
    assert_eq!(precedent(&with(STEADY, STEADY)), Some(Precedent::Steady));
    assert_eq!(precedent(&with(MIXED, MIXED)), Some(Precedent::Flaky));
    for facts in [
        with(STEADY, MIXED),
        with(STEADY, otherwise),
        with(otherwise, STEADY),
        with(MIXED, STEADY),
        with(MIXED, Repeats { alike: 0, ..MIXED }),
        with(STEADY, ONCE),
        Facts {
            copy: Seen::Passed,
            ..with(STEADY, STEADY)
        },
        Facts {
            ending: Ending::Crashed,
            ..with(STEADY, STEADY)
        },
        Facts {
            error: ErrorKind::Absent,
            ..with(STEADY, STEADY)
        },
    ] {
        assert_eq!(precedent(&facts), None, "{facts:?}");
    }
}

#[test]
fn a_new_check_is_blamed_for_its_set_up_only_if_the_product_cannot_be() {
    let new = || {
        but(steady(Seen::Absent), |it| {
            it.hint = Hint::SetUp("no fixture".into())
        })
    };
    assert_cause(new(), Cause::Unknown);
    assert_cause(
        but(new(), |it| it.failed_in = FailedIn::Test),
        Cause::TestBug,
    );
    assert_cause(but(new(), |it| it.product_changed = false), Cause::TestBug);
    assert_cause(
        but(new(), |it| it.new_tests_on_old_code = ALIKE),
        Cause::TestBug,
    );
}

#[test]
fn passing_alone_blames_the_suite_only_if_the_suite_failed_again() {
    let passes_alone = || but(steady(ALIKE), |it| it.alone = Seen::Passed);
    assert_cause(passes_alone(), Cause::TestBug);
    assert_cause(
        but(passes_alone(), |it| it.again = Repeats::default()),
        Cause::Unknown,
    );
}

#[test]
fn a_tally_counts_only_the_tests_own_results() {
    let mut tally = Repeats::default();
    for seen in [
        Seen::Passed,
        ALIKE,
        Seen::Failed(Match::SamePlace),
        Seen::Absent,
        no_result(),
    ] {
        tally.add(&seen);
    }
    assert_eq!((tally.passed, tally.failed, tally.alike), (1, 2, 1));
}
