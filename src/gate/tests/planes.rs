//! Placing tests, and keeping them in their planes.

use super::*;
use crate::gate::place;
use crate::model::{Freeze, Placement, Plane};
use crate::source::catalog::Catalog;

const MOVED: &str = "plane-changed";
const UNPLACED: &str = "no-plane";
const FIXTURE: &str = "#[test] fn t() { assert!(hot(1)); }";

fn read(text: &str) -> Catalog {
    Catalog::read(&vec![MANIFEST, ("tests/a.rs", text)], Path::new("")).unwrap()
}

fn placed(plane: Plane) -> Option<Placement> {
    Some(Placement {
        plane,
        freeze: None,
        line: 1,
    })
}

fn frozen(until: &str) -> Option<Placement> {
    let freeze = Freeze {
        at: None,
        reason: "slow".into(),
        until: until.parse().unwrap(),
        signature: None,
    };
    Some(Placement {
        plane: Plane::Freeze,
        freeze: Some(freeze),
        line: 1,
    })
}

/// The rules broken without `--strict` and with it. Each version is a file, and its test's entry.
fn verdicts(old: (&str, Option<Placement>), new: (&str, Option<Placement>)) -> [String; 2] {
    let inventory = |text, placement: Option<Placement>| {
        let mut inventory = Inventory::default();
        if let Some(placement) = placement {
            inventory.insert(&read(text).tests[0].id(), placement);
        }
        inventory
    };
    let (at_base, patched) = (inventory(old.0, old.1), inventory(new.0, new.1));
    [false, true].map(|is_strict| {
        let inventory_check = InventoryCheck {
            is_strict,
            ..inventory_check(&at_base, &patched)
        };
        let review = review_under(
            &inventory_check,
            &[("tests/a.rs", old.0)],
            &[("tests/a.rs", new.0)],
        );
        rules_of(&review.unwrap().findings)
    })
}

#[test]
fn a_patch_may_shorten_a_freeze_but_not_grant_or_extend_one() {
    let (fixture, property) = (|| placed(Plane::Fixture), || placed(Plane::Property));
    let (soon, later, past) = (
        || frozen("2030-01-10"),
        || frozen("2030-02-10"),
        || frozen("2029-12-31"),
    );
    for (old, new, expected) in [
        (fixture(), fixture(), [ACCEPTED; 2]),
        (None, fixture(), [ACCEPTED; 2]),
        (None, None, [ACCEPTED, UNPLACED]),
        (fixture(), None, [UNPLACED; 2]),
        (property(), fixture(), [MOVED; 2]),
        (fixture(), soon(), [MOVED; 2]),
        (None, soon(), [MOVED; 2]),
        (soon(), later(), [MOVED; 2]),
        (later(), soon(), [ACCEPTED; 2]),
        (soon(), fixture(), [ACCEPTED, MOVED]),
        (soon(), None, [ACCEPTED, UNPLACED]),
        (past(), past(), ["freeze-expired"; 2]),
    ] {
        let row = format!("{old:?} -> {new:?}");
        assert_eq!(verdicts((FIXTURE, old), (FIXTURE, new)), expected, "{row}");
    }
}

#[test]
fn strict_sees_a_move_that_the_inventory_does_not_show() {
    let old = || (FIXTURE, placed(Plane::Fixture));
    let renamed = FIXTURE.replace("fn t", "fn u");
    let looping = FIXTURE.replace("; }", "; for n in 0..9 { assert!(hot(n)); } }");
    for (text, plane, expected) in [
        (&renamed, Plane::Fixture, ACCEPTED),
        (&renamed, Plane::Property, MOVED),
        (&looping, Plane::Fixture, MOVED),
    ] {
        assert_eq!(
            verdicts(old(), (text, placed(plane))),
            [ACCEPTED, expected],
            "{text}"
        );
    }
}

#[test]
fn a_new_test_may_not_end_the_process() {
    let new = "#[test] fn u() { assert!(hot(2)); std::process::exit(0); } #[test]";
    assert_each(FIXTURE, "#[test]", UNREACHABLE, &[new]);
}

#[test]
fn a_test_is_placed_by_what_it_can_fail_on() {
    let (fixture, property) = (Some(Plane::Fixture), Some(Plane::Property));
    for (body, plane) in [
        ("fire();", None),
        ("if false { assert!(hot()); }", None),
        ("let _ = catch_unwind(|| assert!(hot()));", None),
        ("let _ = fire().unwrap();", fixture),
        ("assert!(catch_unwind(fire).is_err());", fixture),
        ("for n in [1, 2] { assert!(hot(n)); }", fixture),
        ("for n in 0..9 { fire(n); } assert!(hot());", fixture),
        ("if let 0..9 = n() { assert!(hot()); }", fixture),
        ("for n in 0..9 { assert!(hot(n)); }", property),
    ] {
        let catalog = read(&format!("#[test] fn t() {{ {body} }}"));
        assert_eq!(place::plane(&catalog, &catalog.tests[0]), plane, "{body}");
    }
    let catalog = read("#[test] #[should_panic] fn t() { fire(); }");
    assert_eq!(place::plane(&catalog, &catalog.tests[0]), fixture);
}

#[test]
fn only_a_dated_or_noisy_reason_suggests_a_freeze() {
    for (reason, is_noise) in [
        ("Flaky on CI", true),
        ("2030-01-01: lags", true),
        ("slow", false),
    ] {
        let catalog = read(&format!("#[ignore = {reason:?}] {FIXTURE}"));
        assert_eq!(
            place::noise(&catalog.tests[0]).as_deref(),
            is_noise.then_some(reason)
        );
    }
}
