//! What a diagnosis claims besides its cause.

use super::*;
use crate::model::Flakiness;

#[test]
fn a_cause_is_ruled_out_only_by_what_was_seen() {
    use Cause::{Flaky, Infrastructure, Mixed, NoBug, ProductBug, TestBug};
    let unfaithful = |facts| but(facts, |it| it.copy = Seen::Passed);
    let rows: [(Facts, &[Cause]); 10] = [
        (flaky(), &[Mixed]),
        (steady(ALIKE), &[Flaky]),
        (but(steady(ALIKE), |it| it.again = Repeats::default()), &[]),
        (but(steady(ALIKE), |it| it.alone = ALIKE), &[Flaky, NoBug]),
        (
            but(steady(ALIKE), |it| it.hint = outside()),
            &[Flaky, ProductBug],
        ),
        (
            halves(ALIKE, Seen::Passed),
            &[Flaky, Infrastructure, TestBug],
        ),
        (halves(ALIKE, ALIKE), &[Flaky, Infrastructure]),
        (
            halves(Seen::Passed, ALIKE),
            &[Flaky, Infrastructure, ProductBug],
        ),
        (halves(Seen::Passed, Seen::Passed), &[Flaky, Infrastructure]),
        (unfaithful(halves(Seen::Passed, ALIKE)), &[Flaky]),
    ];
    for (facts, expected) in rows {
        let causes: Vec<_> = diagnose(&facts)
            .ruled_out
            .iter()
            .map(|it| it.cause)
            .collect();
        assert_eq!(causes, expected, "{facts:#?}");
    }
}

#[test]
fn the_layer_follows_the_cause() {
    let asserted = |facts| but(facts, |it| it.error = ErrorKind::Assertion);
    let edited = |facts| but(facts, |it| it.is_edited_test = true);
    let (product_bug, test_bug) = (
        || halves(ALIKE, Seen::Passed),
        || halves(Seen::Passed, ALIKE),
    );
    for (facts, layer) in [
        (product_bug(), Layer::ProductCode),
        (
            but(product_bug(), |it| it.only_dependencies_changed = true),
            Layer::Dependency,
        ),
        (asserted(edited(test_bug())), Layer::TestAssertion),
        (asserted(test_bug()), Layer::TestSetUp),
        (edited(test_bug()), Layer::TestSetUp),
        (flaky(), Layer::TestSetUp),
        (asserted(flaky()), Layer::TestAssertion),
        (
            but(flaky(), |it| it.failed_in = FailedIn::Product),
            Layer::ProductCode,
        ),
        (but(flaky(), |it| it.hint = outside()), Layer::Network),
    ] {
        assert_eq!(diagnose(&facts).layer, Some(layer), "{facts:#?}");
    }
}

#[test]
fn flakiness_counts_the_first_run_and_needs_two_at_the_base() {
    assert_cause(flaky(), Cause::Flaky);
    for (at_base, is_flaky_there) in [
        (ONCE, None),
        (STEADY, Some(false)),
        (PASSING, Some(false)),
        (MIXED, Some(true)),
    ] {
        let expected = Flakiness {
            failed: 2,
            runs: 3,
            at_base: is_flaky_there,
        };
        assert_eq!(
            diagnose(&Facts { at_base, ..flaky() }).flakiness,
            Some(expected)
        );
    }
}

#[test]
fn a_cascade_points_at_the_test_that_was_seen_to_cause_it() {
    assert_eq!(diagnose(&cascade(&["a", "b"])).caused_by, ["a", "b"]);
    let narrowed = but(cascade(&["a", "b"]), |it| it.interferers = vec!["b".into()]);
    assert_eq!(diagnose(&narrowed).caused_by, ["b"]);
}

#[test]
fn the_finding_says_what_is_known() {
    let test_bug = || halves(Seen::Passed, ALIKE);
    for (facts, finding) in [
        (steady(ALIKE), "fails at main too"),
        (
            steady(Seen::Failed(Match::Different)),
            "fails at main too, but in another way",
        ),
        (
            steady(Seen::Passed),
            "passes at main, but the change's halves could not be tried apart",
        ),
        (steady(no_result()), "not compared with a base"),
        (
            but(steady(ALIKE), |it| it.copy = Seen::Passed),
            "a copy of the working tree does not fail as it does",
        ),
        (
            test_bug(),
            "passes at main; the edited tests fail on the old code too",
        ),
        (
            but(test_bug(), |it| it.interferers = vec!["a".into()]),
            "passes alone, and fails with a",
        ),
        (
            cascade(&["a", "b", "c", "d"]),
            "met a lock poisoned by a, b and 2 more",
        ),
    ] {
        assert_eq!(
            diagnose(&but(facts, |it| it.base_name = "main".into())).finding,
            finding
        );
    }
}

#[test]
fn evidence_names_each_experiment_that_adds_something() {
    let evidence = |facts| -> Vec<_> {
        let found = diagnose(&but(facts, |it| it.base_name = "main".into())).evidence;
        found
            .iter()
            .map(|it| format!("{}: {}", it.source, it.detail))
            .collect()
    };
    let again = "again: it failed 3 of 3 runs under identical conditions";
    assert_eq!(
        evidence(but(steady(Seen::Passed), |it| it.again = Repeats::default())),
        ["base: it passes at main"]
    );
    assert_eq!(
        evidence(Facts {
            at_base: STEADY,
            hint: outside(),
            ..steady(ALIKE)
        }),
        [
            again,
            "base-again: it failed 2 of 2 runs at main",
            "copy: it fails in the same way in a copy of the working tree",
            "error: refused"
        ]
    );
    assert_eq!(
        evidence(Facts {
            at_base: ONCE,
            copy: Seen::NotTried,
            ..steady(ALIKE)
        }),
        [again, "base: it fails in the same way at main"]
    );
}
