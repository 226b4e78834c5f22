//! The functions, methods, constants and macros that tests use.

use super::*;

#[test]
fn helpers_and_macros_are_followed() {
    let text = "fn check(n: i32) { assert_eq!(heat(n), n * 2); }
        macro_rules! cases { ($($name:ident: $n:expr),*) => { $(#[test] fn $name() { check($n); })* } }
        cases! { one: 1, two: 1 + 1 }
        #[test] fn direct() { assert_eq!(cool(4), 2); assert_eq!(cool(2), 1); }";
    assert_edits(
        "tests/a.rs",
        text,
        &[
            ("assert_eq!(heat(n), n * 2);", "heat(n);", "helper-weakened"),
            ("n * 2);", "n * 2); assert!(n > 0);", ""),
            ("check", "assert_doubles", ""),
            (", two: 1 + 1", "", "test-removed"),
            (", two: 1 + 1", ", two: 1 + 1, three: 3", ""),
            (
                "#[test] fn $name",
                "#[test] #[ignore] fn $name",
                "skip-added",
            ),
            (
                "#[test] fn direct",
                "fn cool(n: i32) -> i32 { n / 2 } #[test] fn direct",
                "name-shadowed",
            ),
            (
                "#[test] fn direct",
                "use kiln::heat as cool; #[test] fn direct",
                "name-shadowed",
            ),
            (
                "fn check",
                "macro_rules! assert_eq { ($($t:tt)*) => {} } fn check",
                "name-shadowed",
            ),
            (
                "assert_eq!(cool(2), 1); }",
                "} #[test] fn rest() { assert_eq!(cool(2), 1); }",
                "",
            ),
            (
                "assert_eq!(cool(4), 2); assert_eq!(cool(2), 1); }",
                "halves(4, 2); halves(2, 1); } fn halves(a: i32, b: i32) { assert_eq!(cool(a), b); }",
                "",
            ),
        ],
    );
}

#[test]
fn an_imported_helper_is_not_mistaken_for_its_namesake() {
    let text = "mod a { pub fn check(n: i32) { assert_eq!(heat(n), 2); } } mod t { use crate::a::check; #[test] fn t() { check(1); } }";
    assert_edits(
        "tests/a.rs",
        text,
        &[
            ("mod t {", "mod b { pub fn check(_: i32) {} } mod t {", ""),
            (
                "mod t { use crate::a",
                "mod b { pub fn check(_: i32) {} } mod t { use crate::b",
                "helper-weakened",
            ),
        ],
    );
}

#[test]
fn a_private_helper_of_another_module_shadows_nothing() {
    let old = "mod a { #[test] fn t() { assert_eq!(heat(1), 2); } }";
    let with = |visibility| {
        let new = format!("{old} mod b {{ {visibility} fn heat(n: i32) -> i32 {{ 2 }} }}");
        rules(&[("tests/a.rs", old)], &[("tests/a.rs", &new)])
    };
    assert_eq!(with(""), "");
    assert_eq!(with("pub"), "name-shadowed");
}

#[test]
fn methods_of_the_tests_own_types_are_followed() {
    let text = "struct Rig; impl Rig {
            fn new() -> Self { assert!(hot()); Self::lit() }
            fn lit() -> Self { assert!(dry()); Rig }
            fn check(&self) { assert!(even()); }
        }
        impl Drop for Rig { fn drop(&mut self) { assert!(cold()); } }
        struct Spare; impl Spare { fn open() { assert!(shut()); } }
        #[test] fn t() { Rig::new().check(); Oven::open(); assert!(pots().len() > 1); }";
    for check in ["hot()", "dry()", "even()", "cold()"] {
        assert_each(text, check, WEAKENED, &["true"]);
    }
    assert_edits(
        "tests/a.rs",
        text,
        &[
            ("shut()", "true", ACCEPTED),
            ("impl Spare {", "impl Spare { fn len(&self) {}", ACCEPTED),
            ("impl Spare {", "impl Spare { fn check(&self) {}", ACCEPTED),
            ("impl Drop for Rig", "impl Spare", WEAKENED),
            (
                "fn drop",
                "fn drop(&mut self) {} } impl Idle for Rig { fn idle",
                WEAKENED,
            ),
        ],
    );
}

#[test]
fn every_definition_of_a_helper_must_do_what_the_old_one_did() {
    let helper = "fn check() { assert!(hot()); }";
    let text = format!("{helper} #[test] fn t() {{ check(); }}");
    let twice = |other| format!("#[cfg(windows)] {helper} #[cfg(unix)] {other}");
    assert_each(&text, helper, ACCEPTED, &[&twice(helper)]);
    assert_each(
        &text,
        helper,
        WEAKENED,
        &[
            &twice("fn check() {}"),
            "use other::idle as check;",
            "#[cfg(windows)] use other::idle as check; #[cfg(unix)] use other::idle as check;",
            "use other::check;",
        ],
    );
    assert_each(&text, "{ check(); }", SET_UP, &["{ idle(); }"]);
}

#[test]
fn set_up_may_move_into_a_helper_and_back() {
    let inline =
        "#[test] fn t() { light(); let mut oven = open(1); oven.fill(); assert!(oven.hot()); }";
    let extracted = "fn filled(n: i32) -> Oven { let mut built = open(n); built.fill(); built }
        #[test] fn t() { light(); let mut oven = filled(1); assert!(oven.hot()); }";
    assert_each(inline, inline, ACCEPTED, &[extracted]);
    assert_each(extracted, extracted, ACCEPTED, &[inline]);
    assert_each(
        inline,
        inline,
        SET_UP,
        &[
            &extracted.replace("built.fill();", ""),
            &extracted.replace("; built }", "; 0 }"),
        ],
    );
}

#[test]
fn a_check_may_move_only_into_a_helper_that_surely_makes_it() {
    let text = "#[test] fn t() { assert_eq!(heat(&pot()), 2); }";
    let calling = |helper| format!("{helper} #[test] fn t() {{ check(&pot()); }}");
    let helper = "fn check(it: &Pot) { assert_eq!(heat(it), 2); }";
    assert_each(text, text, ACCEPTED, &[&calling(helper.to_owned())]);
    assert_each(
        text,
        text,
        LOOSENED,
        &[
            &calling(format!("#[cfg(any())] {helper} use other::*;")),
            &calling(format!(
                "mod own {{ fn heat(_: &Pot) -> i32 {{ 2 }} pub {helper} }}"
            )),
        ],
    );
    let text = "#[test] fn t() { assert!(hot()); if slow() { return; } assert!(dry()); }";
    let leaving = "fn first() { assert!(hot()); if slow() { return; } } #[test] fn t() { first(); assert!(dry()); }";
    assert_each(leaving, leaving, SET_UP, &[text]);
}

#[test]
fn constants_that_name_each_other_are_followed_to_an_end() {
    let text = "const A: i32 = B; const B: i32 = A + 1; #[test] fn t() { assert_eq!(heat(1), A); }";
    assert_each(text, "+ 1", CHANGED, &["+ 2"]);
}

#[test]
fn a_helper_is_followed_through_its_module() {
    let text =
        "mod common { pub fn check() { assert!(hot()); } } #[test] fn t() { common::check(); }";
    assert_each(text, "hot()", WEAKENED, &["true"]);
}

#[test]
fn helpers_that_stay_do_not_stand_in_the_way_of_a_new_one() {
    let text = "#[cfg(unix)] fn start() { light(); } #[cfg(windows)] fn start() { spark(); }
        #[test] fn t() { start(); assert!(hot()); }";
    assert_each(
        text,
        "assert!(hot()); }",
        ACCEPTED,
        &["check(); } fn check() { assert!(hot()); }"],
    );
}

#[test]
fn a_helper_may_be_no_more_than_a_name() {
    let old = "#[test] fn t() { let mut n = START; n += 1; assert!(hot(n)); }";
    let new = format!(
        "fn first() -> i32 {{ START }} {}",
        old.replace("START", "first()")
    );
    assert_each(old, old, ACCEPTED, &[&new]);
}
