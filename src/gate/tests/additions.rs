//! Statements that are put among a test's old ones.

use super::*;

const TEXT: &str = "fn quit() { std::process::exit(0) }
    fn early(n: i32) -> i32 { if n < 0 { return 0; } n }
    macro_rules! leave { () => { return } }
    macro_rules! note { () => { log() } }
    #[test] fn t() {
        let mut got = heat(2); let mut spare = pot(); let oven = open(); let fuel = 3; fire(fuel); spare.fill();
        /* between */
        let fuel = 5; assert_eq!(got, 4); assert!(oven.burns(fuel)); assert_eq!(cool(2), 1);
        /* last */
    }";

#[test]
fn what_the_old_checks_cannot_notice_may_be_added() {
    assert_each(
        TEXT,
        "/* between */",
        ACCEPTED,
        &[
            "let fuel = 9;",
            "let seen = got;",
            "let odd = got % 2;",
            "let same = got == 4;",
            "let mut other = pot(); other.fill(); assert!(other.is_full());",
            "fn unrelated() {}",
            "assert!(write(1).is_ok());",
            "assert!(requires(1));",
            "if hot() { assert!(lit()); } else { assert!(dry()); }",
            "for n in 0..3 { if n == 1 { break; } }",
        ],
    );
    assert_each(
        TEXT,
        "/* last */",
        ACCEPTED,
        &["got = 0;", "if slow() { return; } assert!(hot());"],
    );
}

#[test]
fn nothing_may_leave_before_the_old_checks() {
    assert_each(
        TEXT,
        "/* between */",
        UNREACHABLE,
        &[
            "skip_unless_hot!();",
            "leave!();",
            "quit();",
            "for _ in 0..1 { return; }",
        ],
    );
}

#[test]
fn nothing_may_end_the_process_even_after_them() {
    assert_each(
        TEXT,
        "/* last */",
        UNREACHABLE,
        &[
            "quit();",
            "exit(0);",
            "std::process::exit(0);",
            "unsafe { libc::exit(0) }",
        ],
    );
}

#[test]
fn nothing_may_change_what_the_old_checks_see() {
    assert_each(
        TEXT,
        "/* between */",
        SET_UP,
        &[
            "got = 4;",
            "oven.light();",
            "std::env::set_var(\"HOT\", \"1\");",
            "fn cool(_: i32) -> i32 { 1 }",
            "note!();",
            "early(1);",
            "be_lenient();",
            "mend(oven);",
            "spare.fill();",
            "let _guard = be_lenient();",
            "let same = oven.clone(); same.light();",
            "assert!(got.next().is_some());",
            "assert!(mend(&mut got));",
            "let lent = &mut *oven;",
            "if hot() { got = 4; }",
            "if hot() { got = 4; } else { log(); }",
            "if hot() { oven.light(); } else { log(); }",
            "let done = { got = 4; };",
            "let done = { got.0[1] %= 4; };",
            "assert!({ got += 1; true });",
        ],
    );
    let rebound = "#[test] fn t() { let n = 1; let n = heat(n); assert_eq!(n, 2); }";
    assert_each(rebound, "let n = 1;", SET_UP, &["let n = 1; let n = 2;"]);
}

#[test]
fn a_helper_may_not_change_what_it_is_lent_or_what_it_returns() {
    let text = "fn check(oven: &Oven, n: i32) { assert_eq!(oven.heat(), n) }
        fn all(n: i32) { for _ in 0..n { assert!(hot()); } }
        fn start() { light(); }
        fn load() -> Outcome { fire(1) }
        #[test] fn t() { start(); check(&open(), 2); all(2); load().unwrap(); }";
    assert_edits(
        "tests/a.rs",
        text,
        &[
            ("{ assert_eq", "{ mend(oven); assert_eq", WEAKENED),
            ("light();", "light(); be_lenient();", WEAKENED),
            (", n) }", ", n); assert!(n > 0) }", ACCEPTED),
            ("hot()); }", "hot()); } assert!(n > 0);", ACCEPTED),
            ("light();", "light(); assert!(lit());", ACCEPTED),
            ("fire(1)", "fire(1); Ok(())", WEAKENED),
        ],
    );
}

#[test]
fn an_inner_block_may_gain_checks_but_a_literal_may_not_gain_fields() {
    assert_bodies(&[
        (
            "if hot() { assert!(lit()) }",
            "if hot() { assert!(lit()); assert!(dry()) }",
            ACCEPTED,
        ),
        (
            "if hot() { let (a, b): T = two(); assert!(a); }",
            "if hot() { let (a, b): T = two(); assert!(a); assert!(b); }",
            ACCEPTED,
        ),
        (
            "assert!(ok(Pot { size: 1 }));",
            "assert!(ok(Pot { size: 1, ..easy() }));",
            LOOSENED,
        ),
    ]);
}

#[test]
fn a_test_with_a_stronger_namesake_is_not_new() {
    let text = "#[test] fn t() { assert!(heat(1) > 0); } #[test] fn t() {}";
    let files = [("tests/a.rs", text)];
    assert_eq!(rules(&files, &files), "");
}
