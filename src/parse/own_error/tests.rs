use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{dying_error_in, error_in, rust};
use crate::model::{ErrorKind, OwnError};

const UNWRAP: &str = "called `Result::unwrap()` on an `Err` value:";

fn own(output: &str) -> OwnError {
    rust(Some("t"), output)
}

fn panic(thread: &str, line: u32, message: &str) -> String {
    format!("\nthread '{thread}' (71) panicked at src/a.rs:{line}:5:\n{message}\n")
}

fn line_of(output: &str) -> Option<u32> {
    own(output).location.map(|location| location.line)
}

#[test]
fn every_panic_format_gives_the_same_error() {
    for output in [
        "thread 't' (9) panicked at src/a.rs:3:5:\nit's\nbad\nstack backtrace:\n   0: f\n",
        "no newlinethread 't' panicked at src/a.rs:3:5:\r\nit's\r\nbad\r\n",
        "thread 'main' panicked at 'it's\nbad', src/a.rs:3:5\nlater\n",
        "\tthread 't' panicked at 'it's\nbad', src/a.rs:3\n",
        "thread 't' panicked at 'test executable failed:\n\nthread 'main' panicked at 'it's\nbad', src/a.rs:3:5\n', doc.rs:1:1\n",
        "Test executable failed (exit status: 101).\n\nstdout:\nError: printed\n\nstderr:\nthread 'main' panicked at src/a.rs:3:5:\nit's\nbad\n",
        "The application panicked (crashed).\nMessage:  it's\nbad\nLocation: src/a.rs:3\n",
    ] {
        let error = own(output);
        assert_eq!(error.message, "it's\nbad", "{output}");
        assert_eq!(error.location.unwrap().to_string(), "src/a.rs:3");
    }
}

#[test]
fn a_caught_panic_did_not_end_the_test() {
    let caught = panic("t", 1, "Too many open files");
    assert_eq!(line_of(&(caught.clone() + &panic("t", 2, "bad"))), Some(2));
    assert_eq!(own(&(caught + "Error: Short\n")).message, "Short");
}

#[test]
fn the_aftermath_of_a_workers_panic_leads_to_it() {
    for aftermath in [
        "Any { .. }",
        "JoinError::Panic(Id(3), ...)",
        "PoisonError { .. }",
        "Connection refused (os error 111)",
    ] {
        let output =
            panic("<unnamed>", 1, "bad") + &panic("t", 2, &format!("{UNWRAP} {aftermath}"));
        assert_eq!(line_of(&output), Some(1), "{aftermath}");
    }
    let unrelated = panic("<unnamed>", 1, "bad") + &panic("t", 2, "worse");
    assert_eq!(line_of(&unrelated), Some(2));
}

#[test]
fn a_failed_join_leads_to_a_task_on_the_tests_own_thread() {
    let after = |last| panic("t", 1, "bad") + &panic("t", 2, &format!("{UNWRAP} {last}"));
    assert_eq!(line_of(&after("JoinError::Panic(Id(3), ...)")), Some(1));
    assert_eq!(line_of(&after("Connection refused")), Some(2));
}

#[test]
fn last_words_outrank_chatter_a_status_and_the_mark_of_a_cut() {
    let dying = |output: &str| dying_error_in(Some("t"), output).message;
    let timings = "all doctests ran in 1.07s; merged doctests compilation took 1.04s\n";
    assert_eq!(dying(timings), "");
    assert_eq!(dying(&format!("starting\nno disk\n{timings}")), "no disk");
    assert_eq!(
        dying("a\nfatal: no disk\n  at /d\n"),
        "fatal: no disk\n  at /d"
    );
    assert_eq!(dying("\n[... 9 bytes cut ...]\nno disk\n"), "no disk");
    let status = "Test executable failed (exit status: 2).";
    let doctest = own(&format!("{status}\n\nstderr:\nno disk\n"));
    assert_eq!(doctest.message, format!("no disk\n{status}"));
    assert_eq!(doctest.trusted, "");
}

#[test]
fn a_quoted_child_is_not_the_test() {
    for thread in ["t", "main"] {
        let output = panic(thread, 1, "exit 101, stderr:") + &panic("main", 2, "Not a tty");
        assert_eq!(line_of(&output), Some(1), "{thread}");
    }
}

#[test]
fn a_returned_error_keeps_its_causes() {
    let returned = "Error: cannot save\n\nCaused by:\n    disk\n";
    let old_libtest = "thread 't' panicked at 'assertion failed: `(left == right)`\n  left: `1`,\n right: `0`: the test returned a termination value with a non-zero status code (1)', lib.rs:1:1\n";
    for after in ["", "\nStack backtrace:\n   0: f\n", old_libtest] {
        let error = own(&format!("{returned}{after}"));
        assert_eq!(error.kind, ErrorKind::Raised);
        assert_eq!(error.trusted, "cannot save\n\nCaused by:\n    disk");
    }
}

#[test]
fn a_verdict_goes_before_the_panic_that_it_judges() {
    let note = "note: panic did not contain expected string\n      panic message: \"x\"\n";
    let error = own(&(panic("t", 4, "x") + note));
    assert_eq!(error.trusted, "panic did not contain expected string");
    assert_eq!(error.location.unwrap().line, 4);
}

#[test]
fn an_abort_is_reported_by_its_cause() {
    let abort = panic("t", 1, "bad") + &panic("t", 2, "panic in a function that cannot unwind");
    assert_eq!(own(&abort).message, "bad");
    let overflow = "thread 't' (8) has overflowed its stack";
    let output = format!("{overflow}\nfatal runtime error: stack overflow, aborting\n");
    assert_eq!(own(&output).message, overflow);
}

#[test]
fn a_doctest_that_does_not_compile_has_rustcs_place() {
    let error = own("error[E0425]: no `f`\n --> src/a.rs:7:1\n\nCouldn't compile the test.");
    assert_eq!(error.trusted, "Couldn't compile the test.");
    assert_eq!(error.location.unwrap().line, 7);
}

#[test]
fn a_doctests_compiler_error_needs_no_verdict_unless_another_follows() {
    let output = "error[E0425]: no `f`\n --> src/a.rs:7:1\n";
    let trusted = |test, output: &str| error_in(Some(test), output).trusted;
    let doctest = "src/a.rs - f (line 5)";
    assert_eq!(trusted(doctest, output), "Couldn't compile the test.");
    assert_eq!(trusted("t", output), "");
    let refused = format!("{output}Some expected error codes were not found: [\"E0308\"]");
    assert!(trusted(doctest, &refused).starts_with("Some expected"));
}

#[test]
fn values_are_in_the_message_but_not_trusted() {
    for message in [
        "assertion `left == right` failed: SECRET\n  left: 1\n right: 2",
        "assertion failed: text.contains(\"a \\\" SECRET\")",
        "called `Result::unwrap_err()` on an `Ok` value: SECRET",
        "[quickcheck] TEST FAILED. Arguments: (SECRET)",
        "Test failed: no.\nminimal failing input: SECRET",
        "Unexpected failure.\ncode=1\nstderr=SECRET",
        "byte index 9 is out of bounds of `SECRET`",
    ] {
        let error = own(&panic("t", 1, message));
        assert_eq!(error.message, message);
        assert!(!error.trusted.contains("SECRET"), "{message}");
    }
}

#[test]
fn plain_output_is_trusted_only_as_a_single_message() {
    assert_eq!(own("cannot read a.txt\n").trusted, "cannot read a.txt");
    assert_eq!(own("trying\nConnection refused\n").trusted, "");
    assert_eq!(own("\n"), OwnError::default());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn an_error_has_a_message_or_nothing_to_trust(
        output in "(thread 't' panicked at |'|', |a.rs:1:2|:|\n|Error: |é|İ|expected | got |stderr|\
                   fatal runtime error: panic|panic in a destructor during cleanup|: Any){0,24}"
    ) {
        let error = own(&output);
        prop_assert!(!error.message.is_empty() || error.trusted.is_empty());
    }
}
