use crate::model::{Ending, Failure};
use crate::parse::read_log;

fn failures(log: &str) -> Vec<Failure> {
    read_log(log.as_bytes(), None)
        .unwrap()
        .unwrap_or_default()
        .failures
}

fn endings(log: &str) -> Vec<Ending> {
    failures(log).iter().map(|it| it.ending).collect()
}

#[test]
fn each_label_has_its_ending() {
    for (label, ending) in [
        ("FAIL + LEAK", Some(Ending::Failed)),
        ("1/3 RETRY", Some(Ending::Failed)),
        ("ABORT SIG 10", Some(Ending::Crashed)),
        ("TRY 3 SEGV", Some(Ending::Crashed)),
        ("TRY 2 TMT", Some(Ending::TimedOut)),
        ("XFAIL", Some(Ending::Exited)),
        ("SETUP FAIL", Some(Ending::Failed)),
        ("SETUP PASS", None),
        ("TIMEOUT-PASS", None),
        ("TRY 2 LEAK", None),
        ("INFO", None),
    ] {
        let log = format!("{label} [   0.100s] ( 1/12) kiln fires\n");
        assert_eq!(endings(&log), Vec::from_iter(ending), "{label}");
    }
}

#[test]
fn a_summary_alone_counts_its_failures() {
    let log = "Summary [ 1.0s] 4 tests run: 2 passed (1 slow, 1 timed out), 1 failed, 1 timed out";
    assert_eq!(endings(log), [Ending::Unnamed; 2]);
}

#[test]
fn a_run_that_stops_early_is_not_green() {
    let log = "Starting 2 tests across 1 binary\nPASS [ 0.1s] kiln fires\n";
    assert_eq!(endings(log), [Ending::Exited]);
}

#[test]
fn a_later_run_or_iteration_does_not_excuse_a_failure() {
    let start = "Starting 1 test across 1 binary";
    let green = "PASS [ 0.1s] kiln fires\nSummary [ 0.1s] 1 test run: 1 passed";
    let runs = format!("{start}\nFAIL [ 0.1s] kiln fires\n{start}\n{green}");
    assert_eq!(endings(&runs), [Ending::Failed]);
    let stress = "FAIL [ 0.1s] [1/2] kiln fires\nTRY 2 PASS [ 0.1s] [2/2] kiln fires";
    assert_eq!(endings(stress), [Ending::Failed]);
}

#[test]
fn output_finds_its_test_when_the_start_is_cut() {
    let log = "  stderr ───\n    thread 'fires' panicked at src/lib.rs:1:1:\n    too cold\n\
        ────────────\n     Summary [   0.100s] 1 test run: 0 passed, 1 failed\n        \
        FAIL [   0.100s] kiln fires\n";
    let [failure] = &failures(log)[..] else {
        panic!("expected one failure");
    };
    assert_eq!(
        (&*failure.suite, &*failure.error.message),
        ("kiln", "too cold")
    );
}

#[test]
fn what_a_hung_test_printed_is_no_evidence() {
    let log = "TIMEOUT [ 9.0s] kiln fires\n── stderr ──\nError: Connection refused (os error 111)";
    assert_eq!(failures(log)[0].error.trusted, "");
}

#[test]
fn a_test_in_both_streams_is_listed_once() {
    let event = r#"{"type":"test","event":"failed","name":"kiln::kiln$fires#2"}"#;
    assert_eq!(failures(event)[0].test.as_deref(), Some("fires"));
    let both = format!("TRY 2 ABRT [ 0.1s] kiln fires\n{event}");
    assert_eq!(endings(&both), [Ending::Crashed]);
}

#[test]
fn a_status_line_that_a_test_printed_adds_no_failure() {
    let log = "FAIL [ 0.1s] kiln fires\n--- STDOUT: kiln fires ---\nrunning 1 test\n\
        FAIL [ 0.1s] quoted only\ntest fires ... FAILED\n--- STDERR: kiln fires ---\n\
        Error: too cold\nSummary [ 0.1s] 1 test run: 0 passed, 1 failed\nFAIL [ 0.1s] kiln fires";
    let messages: Vec<_> = failures(log)
        .into_iter()
        .map(|it| it.error.message)
        .collect();
    assert_eq!(messages, ["too cold"]);
}

#[test]
fn a_binary_that_cannot_list_its_tests_keeps_the_reason_and_no_more() {
    for reason in [
        "  for `kiln`, it exited with 127\n  --- stdout:\n\n  --- stderr:\n  no libclay\n\n  ---",
        "  for `kiln`, it exited with 127\n--- stdout:\n\n--- stderr:\nno libclay\n---",
        "  for `kiln`, it could not be started\n\nCaused by:\n  no libclay",
    ] {
        let log = format!("error: creating test list failed\n\nCaused by:\n{reason}\nnext step\n");
        let failures = failures(&log);
        assert_eq!(failures.len(), 1);
        let output = &failures[0].output;
        assert!(
            output.contains("`kiln`") && output.ends_with("no libclay"),
            "{output}"
        );
    }
}
