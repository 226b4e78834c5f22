//! Edits that are safe, each beside the one that looks like it and is not.

use super::*;

#[test]
fn a_format_argument_may_be_inlined_but_not_swapped() {
    let old = r#"let (a, b) = pair(); assert_eq!(show(), format!("{} {:>3}", a, b));"#;
    let with = |format: &str| old.replace(r#""{} {:>3}", a, b"#, format);
    assert_bodies(&[
        (old, &with(r#""{a} {b:>3}""#), ACCEPTED),
        (old, &with(r#""{1} {x:>3}", 0, a, x = b"#), ACCEPTED),
        (old, &with(r#""{b} {a:>3}""#), LOOSENED),
        (old, &with(r#""{a} {b:>4}""#), CHANGED),
    ]);
}

#[test]
fn a_condition_may_be_widened_but_not_narrowed() {
    let text = "#[cfg(all(unix, feature = \"a\"))] #[cfg_attr(any(miri, slow), ignore)] #[test] fn t() { assert!(heat(1) > 0) }";
    assert_edits(
        "tests/a.rs",
        text,
        &[
            ("all(unix, feature = \"a\")", "unix", ACCEPTED),
            ("all(unix, ", "any(test, ", ACCEPTED),
            ("any(miri, slow)", "miri", ACCEPTED),
            (
                "#[test]",
                "#[test] #[cfg_attr(wasm, wasm_bindgen_test)]",
                ACCEPTED,
            ),
            ("all(unix, ", "all(unix, big, ", "skip-added"),
            ("all(unix, ", "any(windows, big, ", ACCEPTED),
            ("\"a\"", "\"b\"", "skip-added"),
            ("any(miri, ", "any(miri, unix, ", "skip-added"),
            ("#[test]", "#[cfg_attr(wasm, test)]", "skip-added"),
        ],
    );
}

#[test]
fn a_test_may_move_to_a_name_that_the_old_one_forwards_to() {
    let test = |name: &str| format!("#[test] fn t() {{ assert_eq!({name}(1, 2), 3) }}");
    let with = |old_name: &str| {
        let product = format!("pub fn sum(a: u8, b: u8) -> u8 {{ a + b }} {old_name}");
        let old = [
            ("src/lib.rs", "pub fn add(a: u8, b: u8) -> u8 { a + b }"),
            ("tests/a.rs", &test("add")),
        ];
        rules(
            &old,
            &[("src/lib.rs", &product), ("tests/a.rs", &test("sum"))],
        )
    };
    assert_eq!(
        with("pub fn add(a: u8, b: u8) -> u8 { sum(a, b) }"),
        ACCEPTED
    );
    assert_eq!(with("pub use sum as add;"), ACCEPTED);
    assert_eq!(
        with("pub fn add(a: u8, b: u8) -> u8 { sum(b, a) }"),
        LOOSENED
    );
    assert_eq!(
        with("pub fn add(a: u8, b: u8) -> u8 { 1 + sum(a, b) }"),
        LOOSENED
    );
}

#[test]
fn a_check_that_only_reads_may_come_first() {
    let text = "fn look(it: &Oven) { assert!(it.is_on()) }
        fn fix(it: &Oven) { it.0.borrow_mut().cool(); assert!(it.is_on()) }
        fn reset(it: &Oven) { it.reset(); assert!(it.is_on()) }
        #[test] fn t() { let mut oven = open(); assert_eq!(oven.heat(), 4); }";
    let first = |statement| format!("open(); {statement};");
    assert_each(text, "open();", ACCEPTED, &[&first("look(&oven)")]);
    assert_each(
        text,
        "open();",
        SET_UP,
        &[
            &first("other(&mut oven)"),
            &first("fix(&oven)"),
            &first("reset(&oven)"),
            &first("other(&oven)"),
        ],
    );
}

#[test]
fn a_doctest_that_never_ran_may_change() {
    let text = |fence: &str| {
        format!("/// ```{fence}\n/// assert_eq!(heat(1), 1);\n/// ```\npub fn heat() {{}}")
    };
    for (fence, rule) in [("ignore", ACCEPTED), ("no_run", CHANGED), ("", CHANGED)] {
        assert_edits("src/lib.rs", &text(fence), &[("(1), 1", "(1), 2", rule)]);
    }
    assert_edits(
        "src/lib.rs",
        &text("no_run"),
        &[("no_run", "ignore", "skip-added")],
    );
}

#[test]
fn an_alias_that_is_no_rename_excuses_nothing() {
    let test = |check: &str| format!("#[test] fn t() {{ {check} }}");
    for (alias, old, new) in [
        (
            "use std::assert_ne as assert_eq;",
            "assert_eq!(heat(1), 1)",
            "assert_ne!(heat(1), 1)",
        ),
        (
            "fn fast(n: u8) { slow(n) } fn slow(n: u8) {}",
            "assert_eq!(fast(1), 1)",
            "assert_eq!(slow(1), 1)",
        ),
    ] {
        let found = rules(
            &[("src/lib.rs", alias), ("tests/a.rs", &test(old))],
            &[("src/lib.rs", alias), ("tests/a.rs", &test(new))],
        );
        assert_eq!(found, LOOSENED, "{alias}");
    }
}

#[test]
fn a_condition_on_test_turns_a_doctest_off() {
    let text = "/// ```\n/// assert!(heat());\n/// ```\npub fn heat() {}";
    assert_edits(
        "src/lib.rs",
        text,
        &[("pub fn", "#[cfg(any(test, unix))] pub fn", "skip-added")],
    );
}

#[test]
fn a_helper_is_one_wherever_it_lies_and_under_each_condition() {
    let test = "#[path = \"../src/util.rs\"] mod util; #[test] fn t() { util::check(1) }";
    let helpers = "#[cfg(unix)] pub fn check(n: u8) { assert_eq!(n, 1); } #[cfg(windows)] pub fn check(n: u8) { assert_eq!(n, 1); }";
    let gutted = helpers.replacen("assert_eq!(n, 1);", "", 1);
    assert_eq!(
        rules(
            &[("tests/a.rs", test), ("src/util.rs", helpers)],
            &[("tests/a.rs", test), ("src/util.rs", &gutted)]
        ),
        WEAKENED
    );
}

#[test]
fn inlining_keeps_the_order_and_the_number_of_evaluations() {
    assert_bodies(&[
        (
            "assert_eq!(heat(1 + 2 * 3), 7);",
            "let n = 1 + 2; assert_eq!(heat(n * 3), 7);",
            LOOSENED,
        ),
        (
            "assert_eq!(heat((1 + 2) * 3), 9);",
            "let n = 1 + 2; assert_eq!(heat(n * 3), 9);",
            ACCEPTED,
        ),
        (
            "for _ in 0..9 { assert!(fire()); }",
            "let lit = fire(); for _ in 0..9 { assert!(lit); }",
            LOOSENED,
        ),
        (
            "let n: u8 = parse(); assert!(n > 0);",
            "let n: u64 = parse(); assert!(n > 0);",
            SET_UP,
        ),
    ]);
    let twice = "#[test] fn t() { assert_eq!(id(), id()); }";
    let once = "fn same(n: u8) { assert_eq!(n, n); } #[test] fn t() { same(id()); }";
    assert_each(twice, twice, LOOSENED, &[once]);
}

#[test]
fn checks_that_consume_a_value_keep_their_order() {
    let start = "#[test] fn t() { let mut all = pots();";
    let (one, two) = ("assert_eq!(all.next(), 1);", "assert_eq!(all.next(), 2);");
    let text = format!("{start} {one} {two} }}");
    assert_each(&text, &text, SET_UP, &[&format!("{start} {two} {one} }}")]);
    let split = format!("{start} {one} }} {} {two} }}", start.replace("t()", "u()"));
    assert_each(&text, &text, "assertion-erased", &[&split]);
}

#[test]
fn a_test_gains_only_attributes_that_are_known() {
    let text = "#[test] fn t() { assert!(hot()); }";
    assert_each(text, "#[test]", SHADOWED, &["#[inert::test]"]);
    assert_each(text, "#[test]", SET_UP, &["#[retry(5)] #[test]"]);
    assert_each(
        text,
        "#[test]",
        ACCEPTED,
        &[
            "#[tokio::test]",
            "#[test] #[serial]",
            "#[test] #[allow(unused)]",
        ],
    );
}
