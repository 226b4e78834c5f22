//! Sound rewrites, each beside the weakening that looks most like it.

use super::*;

#[test]
fn set_up_may_be_respelled_but_not_disturbed() {
    let text = "#[test] fn t() { let mut pots = load().unwrap(); fire(); assert_eq!(pots.len(), 2); assert_eq!(heat(1), 2); }
        #[test] fn twice() { assert_eq!(cool(1), cool(1)); }";
    assert_edits(
        "tests/a.rs",
        text,
        &[
            (".unwrap()", "?", ""),
            (".unwrap()", ".unwrap_or_else(|e| panic!(\"{e}\"))", ""),
            (".unwrap()", ".unwrap_or_else(|_| two())", "set-up-changed"),
            ("fire();", "let _ = fire();", ""),
            (
                "fire();",
                "fire(); let last = pots.pop();",
                "set-up-changed",
            ),
            (
                "fire();",
                "fire(); assert!(pots.pop().is_some());",
                "set-up-changed",
            ),
            ("fire();", "fire(); assert!(pots.first().is_some());", ""),
            (
                "assert_eq!(heat(1), 2);",
                "let got = heat(1); assert!(got > 0); assert_eq!(got, 2);",
                "",
            ),
            (
                "assert_eq!(cool(1), cool(1));",
                "let got = cool(1); assert_eq!(got, got);",
                LOOSENED,
            ),
            (
                "assert_eq!(pots.len(), 2); assert_eq!(heat(1), 2); }",
                "holds(&pots, 2); assert_eq!(heat(1), 2); } fn holds(all: &[u8], n: usize) { assert_eq!(all.len(), n); }",
                "",
            ),
            (
                "#[test] fn twice",
                "use other::inert as test; #[test] fn twice",
                "name-shadowed",
            ),
        ],
    );
}

#[test]
fn a_new_variable_may_serve_a_new_check_too() {
    let text = "#[test] fn t() { let n = pick(); assert_eq!(heat(n), 2); }";
    let more = "let got = heat(n); assert_eq!(got, 2); assert!(got > n);";
    assert_edits("tests/a.rs", text, &[("assert_eq!(heat(n), 2);", more, "")]);
}

#[test]
fn what_a_test_returns_is_a_check() {
    assert_edits(
        "tests/a.rs",
        "#[test] fn t() -> Outcome { fire(1) }",
        &[
            ("fire(1)", "fire(1)?; fire(2)", ""),
            ("fire(1)", "let _ = fire(1); Ok(())", "set-up-changed"),
            ("-> Outcome { fire(1)", "{ fire(1);", "set-up-changed"),
        ],
    );
}

#[test]
fn a_variable_may_be_renamed_but_not_taken_for_another() {
    let two = "let a = heat(1); let b = cool(1); fire(a, b); assert_eq!(a, b);";
    let arm = "match fire() { Ok(n) => assert!(n > 0), Err(_) => panic!() }";
    let field = "let n = fire(); assert!(n.ok()); assert!(oven().n);";
    assert_bodies(&[
        (two, &two.replace("(a, b)", "(b, b)"), SET_UP),
        (
            two,
            &two.replace("(a, b)", "(a, a)").replace("let b", "let a"),
            SET_UP,
        ),
        (arm, &arm.replace("(n", "(got"), ACCEPTED),
        (
            field,
            &field.replace("let n", "let m").replace("(n.", "(m."),
            ACCEPTED,
        ),
        (
            field,
            &field
                .replace("n =", "m =")
                .replace("(n.", "(m.")
                .replace(".n", ".m"),
            LOOSENED,
        ),
        (
            "let Ok(n) = fire() else { panic!() };",
            "let Err(n) = fire() else { panic!() };",
            SET_UP,
        ),
        (
            "let (true, n) = fire() else { panic!() };",
            "let (any, n) = fire() else { panic!() };",
            SET_UP,
        ),
        (
            "for _ in 0..9 { assert!(heat(n)); }",
            "for n in 0..9 { assert!(heat(n)); }",
            SHRUNK,
        ),
        (
            "let _held = lock(); assert!(is_held());",
            "lock(); assert!(is_held());",
            SET_UP,
        ),
    ]);
}

#[test]
fn a_variable_is_put_back_only_where_that_keeps_its_meaning() {
    assert_bodies(&[
        (
            "fire(heat(1)); assert!(done());",
            "let n = heat(1); fire(n); assert!(done());",
            ACCEPTED,
        ),
        (
            "fire(); assert!(heat(1));",
            "let n = heat(1); fire(); assert!(n);",
            LOOSENED,
        ),
        (
            "assert!(oven().n > heat(1));",
            "let n = heat(1); assert!(oven().n > n);",
            ACCEPTED,
        ),
        (
            "assert!(oven().n > heat(1));",
            "let n = heat(1); assert!(oven().n > n - 1);",
            LOOSENED,
        ),
    ]);
}

#[test]
fn a_question_mark_stands_for_unwrap_only_in_the_tests_own_body() {
    let text = "#[test] fn t() -> Outcome { each(|| one()); load().unwrap(); each(|| fire().unwrap()); assert!(done()); }";
    assert_edits(
        "tests/a.rs",
        text,
        &[
            ("load().unwrap()", "load()?", ACCEPTED),
            ("fire().unwrap()", "fire()?", SET_UP),
        ],
    );
    let text = "#[test] fn t() -> Outcome { fire(1)?; fire(2)?; fire(3)?; Ok(()) }";
    let unwrapped = "{ fire(1).unwrap(); fire(2).unwrap(); fire(3).unwrap(); }";
    let from = text.strip_prefix("#[test] fn t() ").unwrap();
    assert_each(text, from, ACCEPTED, &[unwrapped]);
    assert_each(text, from, SET_UP, &[&unwrapped.replace("(3)", "(1)")]);
}

#[test]
fn a_variable_that_both_versions_have_stays_where_it_is() {
    let old = "let n = pick(); assert!(heat(n));";
    let new = "let n = pick(); let got = heat(n); assert!(got); fire(n);";
    assert_bodies(&[(old, new, ACCEPTED)]);
}
