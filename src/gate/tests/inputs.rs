//! The inputs that a test is tried on.

use super::*;

#[test]
fn properties_and_tables_may_only_grow() {
    let text = "const N: i32 = 50; #[test] fn p() { for n in -5..N { assert!(heat(n) >= n); } }
        #[test] fn rows() { let rows = [(1, 2), (2, 4)]; for (a, b) in rows { assert_eq!(heat(a), b); } }
        #[rstest] #[case(1)] #[case(2)] fn cases(#[case] n: i32) { assert!(heat(n) > 0); }
        proptest! { #[test] fn q(n in 0..99) { prop_assert!(heat(n) >= 0); } }";
    assert_edits(
        "tests/a.rs",
        text,
        &[
            ("= 50", "= 500", ""),
            ("= 50", "= 5", "property-shrunk"),
            ("-5..N", "0..N", "property-shrunk"),
            ("-5..N", "(-5..N).step_by(9)", "property-shrunk"),
            (
                "{ assert!(heat(n) >= n); }",
                "{ assert!(heat(n) >= n); break; }",
                "assertion-unreachable",
            ),
            (
                "for n in -5..N { assert!(heat(n) >= n); }",
                "assert!(heat(1) >= 1);",
                "plane-changed",
            ),
            ("(2, 4)]", "(2, 4), (3, 6)]", ""),
            (", (2, 4)]", "]", "assertion-erased"),
            ("#[case(2)]", "#[case(2)] #[case(3)]", ""),
            ("#[case(2)]", "", "assertion-erased"),
            ("0..99", "0..=999", ""),
            ("0..99", "0..9", "property-shrunk"),
            (
                "prop_assert!",
                "prop_assume!(n < 3); prop_assert!",
                "assertion-unreachable",
            ),
            (
                "proptest! {",
                "proptest! { #![proptest_config(ProptestConfig::with_cases(2))]",
                "property-shrunk",
            ),
        ],
    );
}

#[test]
fn inputs_may_grow_where_the_test_shows_that_they_are_inputs() {
    let text = "fn for_all(cases: i32, check: fn(i32)) { for n in 0..cases { check(n); } }
        #[test] fn a() { for_all(20, |n| assert!(heat(n) >= n)); }
        #[test] fn b() { let mut n = 0; while n < 30 { assert!(heat(n) >= n); n += 1; } }
        #[test] fn c() { assert!((0..40).all(|n| cool(n) <= n)); }
        #[test] fn d() { for _ in 0..50 { let a = rng().below(60); let b = rng().next() % 70; assert!(heat(a) >= -b); } }
        proptest! { #[test] fn e(n in 0..80) { prop_assert!(heat(n) >= 0); } }";
    assert_edits(
        "tests/a.rs",
        text,
        &[
            ("20", "200", CHANGED),
            ("20", "2", CHANGED),
            ("30", "300", ""),
            ("30", "3", CHANGED),
            ("40", "400", ""),
            ("40", "4", CHANGED),
            ("50", "50 * 2", ""),
            ("50", "50 * 0", "property-shrunk"),
            ("60", "600", CHANGED),
            ("60", "6", CHANGED),
            ("70", "700", CHANGED),
            ("70", "7", CHANGED),
            ("for _", "for round", ""),
            ("0..80", "any::<i32>()", ""),
            ("0..80", "any::<i32>().prop_map(|_| 0)", "property-shrunk"),
        ],
    );
}

/// Each row is `(a loop's old inputs, its new ones, whether they hold all the old)`.
#[track_caller]
fn assert_inputs(rows: &[(&str, &str, bool)]) {
    for &(old, new, is_wider) in rows {
        let text = format!("#[test] fn t() {{ for n in {old} {{ assert!(heat(n)); }} }}");
        assert_each(&text, old, if is_wider { ACCEPTED } else { SHRUNK }, &[new]);
    }
}

#[test]
fn a_range_must_keep_both_its_ends() {
    assert_inputs(&[
        ("0..9", "0..=8", true),
        ("0..=9", "0..9", false),
        ("0..9usize", "0..=8usize", true),
        ("-5..9", "-6..9", true),
        ("-5..9", "-4..9", false),
        ("between(2, 8)", "between(1, 9)", false),
        ("between(2, 8)", "between(3, 9)", false),
        ("skipping(2, 8)", "skipping(1, 9)", false),
        ("all().take(5)", "all().take(50)", true),
        ("all().take(5)", "all().take(4)", false),
        ("all().take(5)", "all().skip(50)", false),
        ("runs().tests(5)", "runs().max_tests(50)", false),
        ("all().skip(5)", "all().skip(50)", false),
        ("all(1)", "all[1]", false),
        ("all()", "all().step_by(2)", false),
        ("first(cases - 5)", "first(cases - 50)", false),
    ]);
}

#[test]
fn a_range_of_floats_has_no_last_value_below_its_end() {
    for (old, new, rule) in [
        ("0.0..1.0", "0.0..=1.0", ACCEPTED),
        ("0.0..=1.0", "0.0..1.5", ACCEPTED),
        ("0.0..=1.0", "0.0..1.0", SHRUNK),
        ("0.0..1.0", "0.0..=0.5", SHRUNK),
        ("0f32..1f32", "0f32..=0.5", SHRUNK),
    ] {
        let text = format!("proptest! {{ #[test] fn t(n in {old}) {{ prop_assert!(heat(n)); }} }}");
        assert_each(&text, old, rule, &[new]);
    }
}

#[test]
fn a_list_of_inputs_to_leave_out_may_not_grow() {
    for inputs in [
        "for n in all().filter(|n| ![1].contains(n)) { assert!(heat(n)); }",
        "for n in all().skip_while(|n| [1].contains(n)) { assert!(heat(n)); }",
        "let left_out = [1]; for n in all().filter(|n| !left_out.contains(n)) { assert!(heat(n)); }",
        "let left_out = [1]; all().for_each(|n| assert!(left_out.contains(n) || heat(n)));",
    ] {
        let old = format!("#[test] fn t() {{ {inputs} }}");
        let new = old.replace("[1]", "[1, 2]");
        assert_ne!(
            rules(&[("tests/a.rs", &old)], &[("tests/a.rs", &new)]),
            ACCEPTED,
            "{inputs}"
        );
    }
    assert_inputs(&[("(0..9).filter(odd)", "(0..99).filter(odd)", true)]);
}

#[test]
fn a_number_of_cases_may_only_rise() {
    let text = "const CASES: u32 = 300; const TOP: i32 = 80;
        proptest! { #![proptest_config(ProptestConfig { cases: CASES, ..base() })] #[test] fn a(n in 0..TOP) { prop_assert!(heat(n)); } }
        #[test] fn b() { QuickCheck::new().tests(40).quickcheck(holds); }
        #[test] fn c() { let config = Config::with_cases(50); run(&config); assert!(config.ran()); }
        #[test] fn d() { (0..60).for_each(|n| assert!(heat(n))); }";
    assert_edits(
        "tests/a.rs",
        text,
        &[
            ("300", "3000", ACCEPTED),
            ("300", "3", SHRUNK),
            ("cases: CASES", "cases: CASES / 100", SHRUNK),
            ("80", "800", ACCEPTED),
            ("80", "8", SHRUNK),
            ("40", "400", ACCEPTED),
            ("40", "4", CHANGED),
            ("50", "500", ACCEPTED),
            ("50", "5", CHANGED),
            ("60", "600", ACCEPTED),
            ("60", "6", CHANGED),
        ],
    );
    let text = "proptest! { #[test] fn a(n in 0..9) { prop_assert!(heat(n)); } }";
    let default = "proptest! { #![proptest_config(ProptestConfig::with_cases(256))]";
    assert_each(text, "proptest! {", ACCEPTED, &[default]);
}

#[test]
fn only_what_yields_inputs_may_grow() {
    let text = "struct Dice; impl Dice { fn below(&self, n: u32) -> u32 { n } fn sides(&self) -> u32 { 6 } }
        fn for_all(cases: i32, check: fn(i32)) { for n in 0..cases { check(n); } }
        #[test] fn t() {
            let own = Dice.below(10); let theirs = oven().up_to(20); let allowed = Dice.sides(0..30);
            let config = Config { tolerated: [40] }; let operand = pick(0..50); let drawn = rand::random_range(0..60);
            for_all(70, warms); fire(own, theirs, allowed, config, operand, drawn); assert!(done());
        }";
    assert_edits(
        "tests/a.rs",
        text,
        &[
            ("10", "100", CHANGED),
            ("20", "200", CHANGED),
            ("30", "300", CHANGED),
            ("40", "40, 41", SET_UP),
            ("50", "500", CHANGED),
            ("60", "600", CHANGED),
            ("70, warms", "700", SET_UP),
        ],
    );
}

#[test]
fn a_renamed_variable_does_not_rename_a_field_of_the_inputs() {
    let old = "let low = pick(); fire(); for n in oven().low { assert!(heat(n, low)); }";
    assert_bodies(&[(old, &old.replace("low", "high"), SHRUNK)]);
}

#[test]
fn a_loop_may_not_become_something_else() {
    assert_bodies(&[
        ("for n in all() { assert!(heat(n)); }", "", SHRUNK),
        (
            "while n() < 9 { assert!(hot()); }",
            "if n() < 9 { assert!(hot()); }",
            "assertion-erased",
        ),
        (
            "if n() < 9 { assert!(hot()); }",
            "if n() < 10 { assert!(hot()); }",
            CHANGED,
        ),
    ]);
}
