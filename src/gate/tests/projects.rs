//! The shapes that real projects have.

use proptest::prelude::*;

use super::*;

const TEST: &str = "#[test] fn t() { assert_eq!(heat(1), 1); }";

#[test]
fn product_code_that_a_test_takes_in_is_no_helper() {
    let test =
        "#[path = \"../src/maths.rs\"] mod maths; #[test] fn t() { assert_eq!(maths::one(), 1); }";
    let with = |body| {
        [
            ("src/lib.rs", "mod maths;"),
            ("src/maths.rs", body),
            ("tests/a.rs", test),
        ]
    };
    assert_eq!(
        rules(
            &with("pub fn one() -> u8 { 1 }"),
            &with("pub fn one() -> u8 { 3 - 2 }")
        ),
        ACCEPTED
    );
}

#[test]
fn a_module_of_a_declared_target_is_no_target_of_its_own() {
    let manifest = "[package]\nname = 'kiln'\nautotests = false\n[[test]]\nname = 'all'\npath = 'tests/all.rs'";
    let with = |test| {
        [
            ("Cargo.toml", manifest),
            ("tests/all.rs", "mod a; fn runs() { assert!(heat(1) > 0) }"),
            ("tests/a.rs", test),
        ]
    };
    assert_eq!(
        rules(&with(""), &with("#[test] fn t() { runs() }")),
        ACCEPTED
    );
    assert_eq!(
        findings(&with(TEST), &with(&TEST.replace("1);", "2);"))).unwrap()[0]
            .tests
            .len(),
        1
    );
}

#[test]
fn the_files_of_automod_are_code() {
    let more = TEST.replace("fn t()", "fn u()") + TEST;
    let with = |test| {
        [
            ("tests/suite/main.rs", "automod::dir!(\"tests/suite\");"),
            ("tests/suite/sums.rs", test),
        ]
    };
    assert_eq!(rules(&with(TEST), &with(&more)), ACCEPTED);
    assert_eq!(
        rules(&with(TEST), &with("#[test] fn t() {}")),
        "assertion-erased"
    );
}

#[test]
fn syntax_that_the_patch_did_not_break_stops_nothing() {
    let chain = format!(
        "fn f(x: u8) {{ if x == 0 {{}} {} }}",
        "else if x == 1 {}".repeat(400)
    );
    for odd in ["trait Old { fn take(&self, u8); }", &chain] {
        assert_edits(
            "src/lib.rs",
            &format!("{odd} {TEST}"),
            &[("1);", "2);", CHANGED)],
        );
    }
}

#[test]
fn a_chain_of_variables_is_not_doubled_at_each_step() {
    let chain = String::from_iter((0..60).map(|n| format!("let p{} = add(p{n}, p{n});", n + 1)));
    let body = |value| format!("let p0 = one(); {chain} assert_eq!(p60, {value});");
    assert_bodies(&[(&body(4), &body(5), CHANGED)]);
}

#[test]
fn among_many_tests_each_is_found_under_its_new_name() {
    let tests = |name: &str| {
        String::from_iter(
            (0..300).map(|n| format!("#[test] fn {name}{n}() {{ assert_eq!(heat({n}), {n}); }}")),
        )
    };
    assert_eq!(
        rules(
            &[("tests/a.rs", &tests("old"))],
            &[("tests/b.rs", &tests("new"))]
        ),
        ACCEPTED
    );
}

const ITEMS: [&str; 12] = [
    "trait Shape { fn area(&self) -> u8; fn scale(self, by: u8); }",
    "struct A; impl Shape for A { fn area(&self) -> u8 { 1 } fn scale(self, _: u8) {} }",
    "struct B; impl Shape for B { fn area(&self) -> u8 { K } fn scale(self, by: u8) { check(by) } }",
    "const K: u8 = 2;",
    "fn check(n: u8) { if n > K { return } assert!(A.area() < n) }",
    "#[cfg(unix)] fn check(n: u8) { assert!(n > 0) }",
    "macro_rules! case { ($name:ident) => { #[test] fn $name() { check(K) } } } case!(made);",
    "#[test] fn areas() { let mut n = A.area(); n += B.area(); check(n); B.scale(n); }",
    "#[test] #[should_panic] fn panics() { check(0) }",
    "#[test] fn idle() {}",
    "#[test] #[ignore] fn slow() { for n in 0..K { check(n) } }",
    "mod inner { use super::*; fn check() {} #[test] fn areas() { check(); assert_eq!(format!(\"{K}\"), \"2\") } }",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]
    #[test]
    fn no_tree_has_a_finding_against_itself(items in prop::sample::subsequence(ITEMS.to_vec(), 0..=12).prop_shuffle()) {
        let text = items.join("\n");
        prop_assert_eq!(rules(&[("tests/a.rs", &text)], &[("tests/a.rs", &text)]), ACCEPTED);
        // A new helper of a name in use has every test compared in full.
        let more = format!("{text} mod apart {{ fn test() {{}} }}");
        prop_assert_eq!(rules(&[("tests/a.rs", &text)], &[("tests/a.rs", &more)]), ACCEPTED);
    }
}
