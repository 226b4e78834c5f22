use super::*;
use crate::model::Ending;

fn reader(output: &str) -> BinaryReader {
    let mut reader = BinaryReader::new("kiln", false);
    output.lines().for_each(|line| reader.line(line));
    reader
}

fn read(output: &str) -> BinaryResults {
    reader(output).finish()
}

fn failed(binary: &BinaryResults) -> Vec<&str> {
    let failures = binary.results.failures.iter();
    failures.filter_map(|test| test.test.as_deref()).collect()
}

fn result(passed: u64, failed: u64) -> String {
    let word = if failed == 0 { "ok" } else { "FAILED" };
    format!("test result: {word}. {passed} passed; {failed} failed; 0 ignored; 0 measured\n")
}

fn failing_suite(name: &str) -> String {
    format!(
        "running 1 test\ntest {name} ... FAILED\nfailures:\n---- {name} stdout ----\n\
         Error: Inner\nfailures:\n    {name}\n{}",
        result(0, 1)
    )
}

#[test]
fn a_childs_suite_does_not_count() {
    let child = failing_suite("fires");
    let binary = read(&format!(
        "running 1 test\n{child}test fires ... ok\n{}",
        result(1, 0)
    ));
    assert!(binary.finished && binary.results.failures.is_empty());
    assert_eq!(binary.passed, ["fires"]);
    assert_eq!(binary.announced, Some(1));
}

#[test]
fn a_childs_result_line_does_not_finish_the_binary() {
    let binary = read(&format!(
        "running 1 test\ntest cools ... \nrunning 1 test\ntest glaze ... ok\n{}",
        result(1, 0)
    ));
    assert!(!binary.finished && binary.passed.is_empty());
    assert_eq!(binary.running.as_deref(), Some("cools"));
}

#[test]
fn a_failure_reported_in_the_middle_of_a_childs_suite_survives_a_death() {
    let child =
        failing_suite("glaze").replacen("test glaze", "test fires ... FAILED\ntest glaze", 1);
    assert_eq!(
        failed(&read(&format!("running 3 tests\n{child}"))),
        ["fires"]
    );
}

#[test]
fn a_child_that_aborts_leaves_the_result_line_to_its_parent() {
    let child = "running 1 test\nfatal runtime error: stack overflow\n";
    assert!(
        read(&format!(
            "running 1 test\n{child}test fires ... ok\n{}",
            result(1, 0)
        ))
        .finished
    );
}

#[test]
fn a_quoted_suite_stays_in_the_output_of_the_test_that_quoted_it() {
    let binary = read(&format!(
        "running 2 tests\ntest fires ... FAILED\ntest glaze ... FAILED\nfailures:\n\
         ---- fires stdout ----\n{}Error: Hot\n---- glaze stdout ----\nError: Runny\n\
         failures:\n    fires\n    glaze\n{}",
        failing_suite("glaze"),
        result(0, 2)
    ));
    let [fires, glaze] = &binary.results.failures[..] else {
        panic!("{binary:?}")
    };
    assert!(fires.output.contains("Error: Inner") && fires.output.ends_with("Error: Hot"));
    assert_eq!(glaze.output, "Error: Runny");
}

#[test]
fn a_printed_result_line_hides_nothing() {
    let binary = read(&format!(
        "running 1 test\ntest fires ... FAILED\nfailures:\n---- fires stdout ----\n{}\
         Error: Hot\nfailures:\n    fires\n{}",
        result(1, 0),
        result(0, 1)
    ));
    assert_eq!(failed(&binary), ["fires"]);
    assert_eq!(binary.results.failures[0].error.message, "Hot");
}

#[test]
fn an_uncaptured_panic_takes_no_words_from_other_threads() {
    let binary = read(&format!(
        "running 1 test\nthread 'fires' panicked at src/lib.rs:3:1:\ntoo hot\n\
         Connection refused (os error 111)\ntest fires ... FAILED\nfailures:\n    fires\n{}",
        result(0, 1)
    ));
    assert_eq!(binary.results.failures[0].error.message, "too hot");
    assert_eq!(binary.tail, "Connection refused (os error 111)");
}

#[test]
fn output_without_an_error_is_no_evidence() {
    let binary = read(&failing_suite("fires").replace("Error: Inner", "No space left on device"));
    assert_eq!(binary.results.failures[0].error.trusted, "");
}

#[test]
fn terse_marks_count() {
    let reader = reader("running 9 tests\n..i. 4/9\nfires --- FAILED\n");
    assert_eq!((reader.results_seen(), reader.failures_seen()), (5, 1));
}

#[test]
fn failures_that_are_counted_and_not_named_are_kept() {
    let binary = read(&format!("running 2 tests\nFF\n{}", result(0, 2)));
    assert_eq!(binary.results.failures[0].ending, Ending::Unnamed);
}

#[test]
fn rustdoc_has_finished_only_when_both_suites_have() {
    let mut reader = BinaryReader::new("kiln", true);
    let output = format!(
        "running 1 test\ntest a.rs - (line 1) ... ok\n{}running 2 tests",
        result(1, 0)
    );
    output.lines().for_each(|line| reader.line(line));
    let binary = reader.finish();
    assert_eq!((binary.announced, binary.finished), (Some(3), false));
}

#[test]
fn a_plain_program_reports_no_tests() {
    let binary = read("test fires ... FAILED\n");
    assert!(binary.announced.is_none() && binary.results.failures.is_empty());
    assert_eq!(binary.tail, "test fires ... FAILED");
}

#[test]
fn json_names_the_one_test_without_a_result() {
    let binary = read(
        r#"{ "type": "suite", "event": "started", "test_count": 3 }
{ "type": "test", "event": "started", "name": "fires" }
{ "type": "test", "event": "started", "name": "cools" }
thread 'fires' panicked at src/lib.rs:3:1:
too hot
note: half a line{ "type": "test", "name": "fires", "event": "failed" }"#,
    );
    assert_eq!(binary.results.failures[0].error.message, "too hot");
    assert_eq!(binary.running.as_deref(), Some("cools"));
}

#[test]
fn a_json_event_survives_a_cut_inside_its_escapes() {
    let cut = crate::text::LINE_CUT;
    let line = format!(
        r#"{{ "type": "test", "name": "fires", "event": "failed", "stdout": "a\u00{cut}"\nError: Hot" }}"#
    );
    let start = r#"{ "type": "suite", "event": "started", "test_count": 1 }"#;
    let binary = read(&format!("{start}\n{line}"));
    assert_eq!(failed(&binary), ["fires"]);
    assert_eq!(binary.results.failures[0].error.message, "Hot");
}

/// The message of each failure, in a run of doctests under `--nocapture`.
fn uncaptured_errors(lines: &[&str]) -> Vec<String> {
    let output = format!("running 9 tests\n{}\n", lines.join("\n"));
    let failures = read(&output).results.failures.into_iter();
    failures.map(|it| it.error.message).collect()
}

#[test]
fn a_doctest_gets_the_uncaptured_error_that_can_only_be_its_own() {
    let ran = |words| {
        format!(
            "Test executable failed (exit status: 101).\n\nstderr:\n\n\
             thread 'main' panicked at src/lib.rs:3:1:\n{words}\n"
        )
    };
    let [a, b, c] = [1, 2, 3].map(|line| format!("test src/lib.rs - f (line {line}) ... FAILED"));
    let passes = "test src/lib.rs - g (line 9) ... ok";
    let (cold, hot, wet) = (ran("cold"), ran("hot"), ran("wet"));
    assert_eq!(
        uncaptured_errors(&[&cold, passes, &a, &hot, &b]),
        ["cold", "hot"]
    );
    assert_eq!(
        uncaptured_errors(&[&cold, &hot, &a, &b, &wet, &c]),
        ["", "", "wet"]
    );
    assert_eq!(
        uncaptured_errors(&[&cold, &hot, &a, &wet, &b, &c]),
        ["", "", ""]
    );

    let refused = |words| format!("error: {words}\nerror: aborting due to 1 previous error");
    let (meant, unmeant) = (refused("meant"), refused("unmeant"));
    let is_refused = "test src/lib.rs - g (line 9) - compile fail ... ok";
    let verdict = format!("Couldn't compile the test.{a}");
    let errors = uncaptured_errors(&[&meant, is_refused, &unmeant, &verdict]);
    assert!(errors[0].starts_with("error: unmeant"), "{errors:?}");
    assert_eq!(uncaptured_errors(&[&meant, &unmeant, &verdict]), [""]);
}
