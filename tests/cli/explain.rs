//! `explain`, on runs that the program stored itself and on the sample store.

use crate::support::{Answer, Project};

const TESTS: &str = r#"
fn total() -> u32 { panic!("the total overflowed") }
#[test] fn sums() { println!("::error::loading three items"); total(); }
#[test] fn sums_twice() { total(); }
"#;

/// The run of the sample store whose failures these tests name.
const SAMPLE: &str = "--store . --run 20261225-083134-330";

#[track_caller]
fn shows(answer: &Answer, texts: &[&str]) {
    for text in texts {
        let shown = &answer.stdout;
        assert!(shown.contains(text), "{text:?} is not in:\n{shown}");
    }
}

#[test]
fn a_stored_run_is_explained_whole() {
    let project = Project::with_lib(TESTS);
    let run = project.run("--lib --format full -- --test-threads=1");
    let id = run.exits(101).json()["run"]["id"].to_string();

    // It can still be named after a later run, which is what a bare `explain` reads.
    project.edit("src/lib.rs", r#"panic!("the total overflowed")"#, "3");
    project.run("--lib").exits(0);
    project.run("explain sums").exits(1).says("no failures");

    let answer = project.run(&format!("explain sums --run {id}")).exits(0);
    shows(
        &answer,
        &[
            "error[ASSERTION_FAILURE]: sums\n",
            "2 failures share the same error at src/lib.rs:2",
            "- sums_twice",
            r"\::error::loading three items",
            "rerun: cargo test",
        ],
    );
    let (_, log) = answer.stdout.rsplit_once("whole output: ").unwrap();
    assert!(project.read(log.trim()).contains("loading three items"));
}

#[test]
fn a_test_is_found_by_its_name_its_id_or_a_unique_part() {
    let project = Project::copy_of("stores/v1");
    for test in ["total::rounds_up", "'cart total::rounds_up'", "ounds"] {
        let answer = project.run(&format!("explain {test} {SAMPLE}")).exits(0);
        shows(&answer, &["total::rounds_up", "right: 2000"]);
        assert!(!answer.stdout.contains('\x1b'));
    }
}

#[test]
fn a_part_of_a_name_is_said_to_be_one_and_yields_to_a_whole_name() {
    let project = Project::with_lib(
        "#[test] fn smoke_blocking() { panic!() } mod net { #[test] fn smoke() {} }",
    );
    project.run("--lib").exits(101);
    assert_eq!(project.run("explain smoke_blocking").exits(0).stderr, "");
    let part = project.run("explain block").exits(0);
    part.says("Showing `smoke_blocking`, the one failure whose name contains `block`");
    let passed = project.run("explain smoke").exits(1);
    passed
        .says("`net::smoke` did not fail")
        .says("smoke_blocking");

    project.edit("src/lib.rs", "smoke() {}", "smoke() { panic!() }");
    project.run("--lib").exits(101);
    project
        .run("explain smoke")
        .exits(0)
        .says("Showing `net::smoke`");
}

#[test]
fn an_ambiguous_or_unknown_test_gets_candidates() {
    let project = Project::copy_of("stores/v1");
    let ambiguous = project.run(&format!("explain order {SAMPLE}")).exits(1);
    let ambiguous = ambiguous.says("saves_an_order").says("lists_orders");
    assert!(!ambiguous.stderr.contains("rounds_up"));
    let unknown = project.run(&format!("explain refunds {SAMPLE}")).exits(1);
    unknown.says("no failure of run").says("total::rounds_up");
}

#[test]
fn a_missing_run_or_store_says_what_there_is() {
    let project = Project::copy_of("stores/v1");
    let no_run = project.run("explain sums --store . --run 7").exits(1);
    no_run.says("its latest is");
    let no_store = project.run("explain sums --store elsewhere").exits(1);
    no_store.says("no finished run");
    assert!(!project.path("elsewhere").exists());
}

#[test]
fn the_summarys_last_command_can_be_pasted_wherever_the_store_is() {
    let project = Project::with_lib("#[test] fn fails() { panic!() }");
    for option in ["", "--store 'a store'", "--target-dir elsewhere"] {
        let summary = project.run(&format!("--lib {option}")).exits(101).stderr;
        let (_, command) = summary.split_once("Next cargo failure-classify ").unwrap();
        assert_eq!(command.contains("--store"), !option.is_empty());
        assert_eq!(project.run(command).exits(101).failures(), ["fails"]);
    }
}
