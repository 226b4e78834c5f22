//! A log passes only if every run in it has ended green, and nothing red is left over.

use super::read_log;

const CARGO: &str = "   Compiling kiln v0.1.0
    Finished `test` profile [unoptimized + debuginfo] target(s) in 0.31s
     Running unittests src/lib.rs (target/debug/deps/kiln-0123456789abcdef)

running 2 tests
test fires ... ok
test cools ... ok

test result: ok. 2 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s
";
const NEXTEST: &str = "   Compiling kiln v0.1.0
    Finished `test` profile [unoptimized + debuginfo] target(s) in 0.31s
    Starting 2 tests across 1 binary
        PASS [   0.004s] kiln fires
        PASS [   0.004s] kiln cools
     Summary [   0.005s] 2 tests run: 2 passed, 0 skipped
";
const GO: &str = "=== RUN   TestFires
--- PASS: TestFires (0.00s)
=== RUN   TestCools
--- PASS: TestCools (0.00s)
ok  \tkiln\t0.002s
";
const GO_JSON: &str = r#"{"Action":"start","Package":"kiln"}
{"Action":"run","Package":"kiln","Test":"TestFires"}
{"Action":"pass","Package":"kiln","Test":"TestFires"}
{"Action":"pass","Package":"kiln"}
"#;
const PYTEST: &str = "=================== test session starts ===================
collected 2 items

test_kiln.py::test_fires PASSED                      [ 50%]
test_kiln.py::test_cools PASSED                      [100%]

==================== 2 passed in 0.01s ====================
";
const UNITTEST: &str = "test_fires (kiln.Kiln.test_fires) ... ok
test_cools (kiln.Kiln.test_cools) ... ok

----------------------------------------------------------------------
Ran 2 tests in 0.000s

OK
";
const XCTEST: &str = "Test Suite 'All tests' started at 2025-01-02 03:04:05.678
Test Suite 'KilnTests' started at 2025-01-02 03:04:05.678
Test Case 'KilnTests.testFires' started at 2025-01-02 03:04:05.678
Test Case 'KilnTests.testFires' passed (0.001 seconds)
Test Suite 'KilnTests' passed at 2025-01-02 03:04:05.679
Test Suite 'All tests' passed at 2025-01-02 03:04:05.679
";
const SWIFT_TESTING: &str = "◇ Test run started.
◇ Test fires() started.
✔ Test fires() passed after 0.001 seconds.
✔ Test run with 1 test passed after 0.001 seconds.
";
const GREEN: [&str; 8] = [
    CARGO,
    NEXTEST,
    GO,
    GO_JSON,
    PYTEST,
    UNITTEST,
    XCTEST,
    SWIFT_TESTING,
];
const CUSTOM: &str = "     Running tests/glaze.rs (target/debug/deps/glaze-0123456789abcdef)\n";
const PANIC: &str = "thread 'tests::fires' panicked at src/lib.rs:4:5:\ntoo cold\n";

fn passes(log: &str) -> bool {
    match read_log(log.as_bytes(), None).unwrap() {
        Some(results) => results.failures.is_empty() && results.loose_ends.is_empty(),
        None => false,
    }
}

#[test]
fn any_two_whole_runs_pass() {
    for first in GREEN {
        for second in GREEN {
            let log = format!("Setting up\n{first}{second}Cleaning up\n");
            assert!(passes(&log), "{log}");
        }
    }
}

#[test]
fn a_run_that_stops_after_any_line_does_not_pass() {
    for before in GREEN.into_iter().chain([""]) {
        for run in GREEN {
            let mut log = before.to_owned();
            for line in run.lines() {
                assert!(log == before || !passes(&log), "{log}");
                log += &format!("{line}\n");
            }
        }
    }
}

#[test]
fn an_error_after_a_green_run_does_not_pass() {
    for run in GREEN {
        for error in [
            "error: none of the selected packages contains these features: gas",
            "error: no such command: `nextest`",
            "Killed",
            "/var/jobs/My Job/ci: line 4:   812 Killed                  cargo test --doc",
            "./ci.sh: line 4:   812 Killed                  cargo test --doc",
            "make[1]: *** [Makefile:2: test] Error 137",
            "##[error]The operation was canceled.",
            "ERROR: file or directory not found: tests/",
            "sh: 1: pytest: not found",
            "thread 'main' panicked at xtask/src/main.rs:2:5:",
        ] {
            assert!(!passes(&format!("{run}{error}\n")), "{run}{error}");
        }
    }
}

#[test]
fn a_later_run_clears_no_refusal() {
    assert!(!passes(&format!(
        "error: no test target named `a`\n{CARGO}"
    )));
    assert!(!passes(&format!("=== RUN   TestHangs\n{GO}")));
    assert!(!passes(&format!("{PANIC}{CARGO}")));
}

#[test]
fn a_later_command_does_not_finish_a_build() {
    let killed = "   Compiling clay v1.2.0\n   Compiling kiln v0.1.0\n";
    for next in GREEN {
        assert!(!passes(&format!("{killed}{next}")), "{next}");
        assert!(passes(&format!(
            "{killed}    Finished `dev` profile\n{next}"
        )));
    }
    assert!(!passes(&format!("{killed}{CARGO}{FINISHED}{TERSE}")));
    assert!(!passes(&format!(
        "{killed}{GO}    Finished `dev` profile\n"
    )));
    let linted = "    Checking kiln v0.1.0\n";
    assert!(!passes(&format!("{CARGO}{linted}")));
    assert!(!passes(&format!("{linted}{CARGO}")));
    assert!(!passes(&format!("{CARGO} Documenting kiln v0.1.0\n")));
    assert!(passes(&format!("  Compiling Kiln Oven.swift\n{XCTEST}")));
}

#[test]
fn builds_may_overlap_each_other_and_the_tests_output() {
    let (step, done) = ("   Compiling kiln v0.1.0\n", "    Finished `dev` profile\n");
    assert!(passes(&format!("{step}{step}{done}{done}{CARGO}")));
    let (stderr, stdout) = CARGO.split_once("\n\n").unwrap();
    let rest = stderr.strip_prefix(step).unwrap();
    assert!(passes(&format!("{step}{stdout}{rest}\n")));
}

#[test]
fn a_passing_test_may_print_errors() {
    let printing = CARGO.replace("test cools", "error: no gas\nKilled\ntest cools");
    assert!(passes(&printing));
    let (_, next_binary) = CARGO.split_once("0.31s\n").unwrap();
    assert!(passes(&format!("{CUSTOM}error: no gas\n{next_binary}")));
    assert!(passes(&format!("ERROR:root:no gas\n{UNITTEST}")));
}

#[test]
fn a_last_target_with_no_harness_needs_a_closing_line() {
    assert!(!passes(&format!("{CARGO}{CUSTOM}glazing\n")));
    assert!(passes(&format!("{CARGO}{CUSTOM}3 steps (3 passed)\n")));
}

#[test]
fn one_stream_may_follow_the_other() {
    let (stderr, stdout) = CARGO.split_once("\n\n").unwrap();
    assert!(passes(&format!("{stdout}{stderr}\n")));
    assert!(!passes(&format!("{stdout}{stderr}\n{CUSTOM}")));
}

#[test]
fn a_run_that_was_cancelled_does_not_pass() {
    assert!(!passes(&NEXTEST.replace("2 tests run", "2/5 tests run")));
    let banner = "!!!!!!!! KeyboardInterrupt !!!!!!!!\n=== 2 passed in 0.01s ===\n";
    let (progress, _) = PYTEST.trim_end().rsplit_once('\n').unwrap();
    assert!(!passes(&format!("{progress}\n{banner}")));
}

#[test]
fn a_tests_panic_after_its_result_line_is_a_failure() {
    let log = format!("It used to work:\n{CARGO}And now:\n{PANIC}");
    let failures = read_log(log.as_bytes(), None).unwrap().unwrap().failures;
    assert_eq!(failures[0].test.as_deref(), Some("tests::fires"));

    // The two streams may be out of step.
    let log = log.replace("test fires", "test tests::fires - should panic");
    let results = read_log(log.as_bytes(), None).unwrap().unwrap();
    assert_eq!((results.failures.len(), results.loose_ends.len()), (0, 1));
}

const TERSE: &str = "
running 1 test
.
test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s

";
const FINISHED: &str = "    Finished `test` profile [unoptimized + debuginfo] target(s) in 0.01s\n";

#[test]
fn a_quiet_run_is_not_the_result_of_a_later_heading() {
    assert!(passes(TERSE));
    assert!(!passes(&format!("{TERSE}{FINISHED}{CUSTOM}")));
    assert!(!passes(&format!("{TERSE}{CARGO}{CUSTOM}")));
    let (stderr, stdout) = CARGO.split_once("\n\n").unwrap();
    assert!(!passes(&format!("{stdout}{CARGO}{CUSTOM}")));
    assert!(!passes(&format!(
        "{stdout}{stderr}\nerror: no such feature\n"
    )));
}

#[test]
fn the_next_command_does_not_end_a_binary_for_it() {
    for (output, expected) in [
        ("", false),
        ("glazing\n", false),
        ("3 steps (3 passed)\nerror: no such feature\n", false),
        ("3 steps (3 passed)\n", true),
    ] {
        for next in [CARGO, NEXTEST] {
            let log = format!("{FINISHED}{CUSTOM}{output}{next}");
            assert_eq!(passes(&log), expected, "{log}");
        }
    }
    // A harness may build something before it runs its tests.
    let (_, suite) = CARGO.split_once("\n\n").unwrap();
    assert!(passes(&format!("{CUSTOM}{FINISHED}{suite}")));
}

#[test]
fn a_shells_or_makes_error_does_not_pass_before_a_run_or_after_it() {
    for error in [
        "bash: line 1: 327 Segmentation fault      ./smoke",
        "./ci: line 9: ./smoke.sh: Permission denied",
        "bash: cd: nope: No such file or directory",
        "/bin/sh: 1: cargoo: not found",
        "./ci.sh: 4: cd: can't cd to nope",
        "zsh:1: no such file or directory: ./smoke.sh",
        "cargoo: command not found",
        "gmake: *** [Makefile:3: all] Error 1",
        "mingw32-make[2]: *** No rule to make target 'test'.  Stop.",
    ] {
        assert!(!passes(&format!("{error}\n{CARGO}")), "{error}");
        assert!(!passes(&format!("{CARGO}{error}\n")), "{error}");
    }
    for remark in [
        "bash: line 1: warning: setlocale: LC_ALL: cannot change locale",
        "bash: no job control in this shell",
        "make: Leaving directory '/w'",
        "  FAIL_ON_WARNINGS: true",
        "ERRORLEVEL=0",
    ] {
        assert!(passes(&format!("{CARGO}{remark}\n")), "{remark}");
    }
    assert!(!passes(&format!("{CARGO}FAILED: smoke\n")));
}

#[test]
fn a_list_may_follow_a_run_and_is_none_itself() {
    for list in [
        format!("{FINISHED}{CUSTOM}fires: test\n\n1 test, 0 benchmarks\n"),
        format!("{FINISHED}kiln tests::fires\n"),
    ] {
        assert!(passes(&format!("{CARGO}{list}")), "{list}");
        assert!(passes(&format!("{list}{CARGO}")), "{list}");
        assert!(!passes(&list), "{list}");
    }
}

#[test]
fn an_expected_panic_in_the_other_stream_is_no_failure() {
    let (stderr, stdout) = CARGO.split_once("\n\n").unwrap();
    let expecting = stdout.replace("test fires", "test tests::fires - should panic");
    assert!(passes(&format!("{expecting}{stderr}\n{PANIC}")));

    let read = |log: String| read_log(log.as_bytes(), None).unwrap().unwrap();
    let another = PANIC.replace("fires", "melts");
    let results = read(format!("{expecting}{stderr}\n{another}"));
    assert_eq!(results.failures.len(), 1);
    // Terse output does not say which tests expect one.
    let results = read(format!("{TERSE}{PANIC}"));
    assert_eq!((results.failures.len(), results.loose_ends.len()), (0, 1));
}
