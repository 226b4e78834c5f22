//! More rounds are stricter only if each of them must pass.

use super::*;

const HELPERS: &str = "struct Rng(u64); impl Rng {
        fn between(&mut self, low: i64, high: i64) -> i64 { self.0 ^= self.0 << 13; low + (self.0 % (high - low) as u64) as i64 }
        fn below(&mut self, n: u64) -> u64 { self.0 ^= self.0 << 13; self.0 % n }
        fn up_to(&mut self, tries: u32) -> bool { (0..tries).any(|_| ready()) }
        fn in_range(&mut self, n: u64) -> u64 { wait(n); self.0 % n }
        fn next(&mut self) -> u64 { self.0 }
    }
    fn eventually(rounds: u32, holds: fn() -> bool) { for _ in 0..rounds { if holds() { return; } } panic!(); }
    fn check(n: i32) { assert!(heat(n)); }
    fn sweep() { for n in 0..77 { assert!(heat(n)); } }
    fn all_but(left_out: Range<i32>) -> Vec<i32> { others(left_out) }";

/// Whether the gate lets each `77` in the test and its helpers become `7700`.
fn may_grow(test: &str) -> bool {
    let old = format!("{HELPERS} #[test] {test}");
    let new = old.replace("[77]", "[77, 78]").replace("77", "7700");
    let new = new.replace("[7700, 78]", "[77, 78]");
    rules(&[("tests/a.rs", &old)], &[("tests/a.rs", &new)]) == ACCEPTED
}

#[track_caller]
fn assert_may_grow(is_expected: bool, bodies: &[&str]) {
    let mut wrong = Vec::new();
    for body in bodies {
        if may_grow(&format!("fn t() {{ {body} }}")) != is_expected {
            wrong.push(body);
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_loop_may_grow_if_each_round_must_pass() {
    assert_may_grow(
        true,
        &[
            "for n in 0..77 { check(n); }",
            "for n in 0..77 { parse(n).unwrap(); }",
            "for n in 0..77 { if n == 3 { continue; } assert!(heat(n)); } Ok(())",
            "let mut oven = open(); for n in 0..77 { oven.set(n); assert!(oven.is_on()); }",
            "for a in 0..77 { for b in 0..77 { assert!(heat(a + b)); } }",
            "for n in 0..77 { let got = heat(n); assert!(got); } for n in 0..77 { assert!(cool(n)); }",
            "let rows = vec![77]; for (at, n) in rows.iter().enumerate() { assert!(heat(n)); } assert!(cool(1));",
            "assert!((0..77).all(|n| heat(n))); assert!(cool(1));",
            "sweep();",
        ],
    );
}

#[test]
fn a_retry_or_a_wait_may_not_grow() {
    assert_may_grow(
        false,
        &[
            "let mut is_up = false; for _ in 0..77 { is_up |= ready(); } assert!(is_up);",
            "let mut waited = 0; while waited < 77 { sleep(); waited += 1; } assert!(ready());",
            "let mut waited = 0; while !ready() && waited < 77 { assert!(alive()); waited += 1; } assert!(ready());",
            "for _ in 0..77 { assert!(alive()); if ready() { return; } } panic!();",
            "for _ in 0..77 { assert!(alive()); if ready() { break; } } assert!(ready());",
            "for _ in 0..77 { assert!(alive()); sleep(); } assert!(ready());",
            "let mut is_up = false; for _ in 0..77 { let got = poll().unwrap(); is_up |= got; } assert!(is_up);",
            "let (to, from) = channel(); for _ in 0..77 { assert!(to.send()); } assert!(from.count() > 2);",
            "if unix() { for _ in 0..77 { assert!(alive()); sleep(); } } assert!(ready());",
            "let mut is_up = false; (0..77).for_each(|_| is_up |= ready()); assert!(is_up);",
            "let mut is_up = false; assert!((0..77).all(|_| { is_up |= ready(); true })); assert!(is_up);",
            "let ports = [77]; let mut is_up = false; for port in ports { is_up |= ready(port); } assert!(is_up);",
            "for _ in 0..77 { sleep(); }",
            "assert!(!polls().take(77).all(|poll| poll.is_pending()));",
        ],
    );
}

#[test]
fn a_loop_that_is_meant_to_fail_may_not_grow() {
    let rounds = "for n in 0..77 { assert!(heat(n)); }";
    assert!(!may_grow(&format!("#[should_panic] fn t() {{ {rounds} }}")));
    assert!(!may_grow("#[should_panic] fn t() { sweep(); }"));
    assert!(!may_grow(
        "#[should_panic] fn t() { assert!(heat(1) > 77); }"
    ));
    assert_may_grow(
        false,
        &[
            &format!("assert!(catch_unwind(|| {{ {rounds}; }}).is_err());"),
            &format!("let done = spawn(|| {{ {rounds}; }}); assert!(done.join().is_err());"),
            "assert!(catch_unwind(sweep).is_err());",
        ],
    );
}

#[test]
fn more_inputs_must_hold_the_old_ones() {
    assert_may_grow(
        false,
        &[
            "for n in all_but(0..77) { assert!(heat(n)); }",
            "for n in (0..77).rev().take(3) { assert!(heat(n)); }",
            "let rows = [77]; for n in all_but(rows) { assert!(heat(n)); }",
        ],
    );
    let strategy = "proptest! { #[test] fn t(n in all_but(0..7)) { prop_assert!(heat(n)); } }";
    assert_each(
        &format!("{HELPERS} {strategy}"),
        "0..7)",
        SHRUNK,
        &["0..9)"],
    );
    let retried = "#[test] #[retry(delays = [1])] fn t() { assert!(ready()); }";
    assert_each(retried, "[1]", SHRUNK, &["[1, 2]"]);
}

#[test]
fn a_draw_is_known_by_its_code_and_not_by_a_name() {
    let in_rounds = |draw: &str| {
        format!("let mut rng = Rng(1); for _ in 0..9 {{ let n = {draw}; assert!(heat(n)); }}")
    };
    for draw in [
        "rng.below(77)",
        "Degrees(rng.between(-77, 77))",
        "rng.random_range(0..77)",
    ] {
        assert_may_grow(true, &[&in_rounds(draw)]);
    }
    for draw in [
        "rng.up_to(77)",
        "rng.in_range(77)",
        "rng.between(77, 9000)",
        "rng.next() % 77",
        "oven(rng).below(1, 77)",
        "retry(rng, 0..77)",
        "rng.below(9) + tolerated([77])",
    ] {
        assert_may_grow(false, &[&in_rounds(draw)]);
    }
    assert_may_grow(
        false,
        &[
            "eventually(77, ready);",
            "let slack = Rng(1).below(77); assert!(gap() <= slack);",
            "let config = Config { tests: 77 }; assert!(run(config));",
            "for _ in 0..9 { let tries = Rng(1).below(77); for _ in 0..tries { sleep(); } assert!(ready()); }",
        ],
    );
}
