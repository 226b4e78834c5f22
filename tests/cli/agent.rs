//! `agent-hook`.

use std::fs::File;

use serde_json::{Value, json};

use crate::causes::{ALTERNATES, committed};
use crate::support::{Answer, Project};

/// The hook is started elsewhere, as the event says where the agent is.
fn turn(project: &Project, args: &str) -> Value {
    let file = project.outside().join("event.json");
    std::fs::write(
        &file,
        json!({"cwd": project.root(), "hook_event_name": "Stop"}).to_string(),
    )
    .unwrap();
    let mut command = project.command(&format!("agent-hook {args}"));
    command
        .current_dir(project.outside())
        .stdin(File::open(file).unwrap());
    Answer::of(&mut command).exits(0).json()
}

#[track_caller]
fn assert_holds(answer: &Value, field: &str, words: &[&str]) {
    let text = answer[field].as_str().unwrap_or_default();
    assert!(words.iter().all(|it| text.contains(it)), "{answer:#}");
    assert_eq!(answer["decision"] == "block", answer["reason"].is_string());
}

#[test]
fn it_blocks_once_for_a_regression_and_only_tells_of_older_trouble() {
    let project = committed(&[
        ("tests/old.rs", "#[test] fn old() { assert_eq!(1, 2) }"),
        ("tests/flaky.rs", ALTERNATES),
    ]);
    project.edit("src/lib.rs", "n * 2", "n + n");
    let answer = turn(&project, "");
    assert_holds(
        &answer,
        "systemMessage",
        &["before this change too: old", "flaky: alternates"],
    );
    assert!(answer["decision"].is_null());

    project.edit("src/lib.rs", "n + n", "n + 2");
    let answer = turn(&project, "");
    assert_holds(
        &answer,
        "reason",
        &["tests::doubles", "left:  5", "- n * 2", "+ n + 2"],
    );
    assert!(!answer["reason"].as_str().unwrap().contains("old.rs"));
    let again = turn(&project, "");
    assert_holds(&again, "systemMessage", &["still not fixed"]);
    assert!(again["decision"].is_null());
}

#[test]
fn it_blocks_for_a_weakened_test_and_has_nothing_to_add_to_good_work() {
    let project = committed(&[]);
    project.edit("src/lib.rs", "#[test]", "#[test] #[ignore]");
    assert_holds(&turn(&project, ""), "reason", &["doubles", "skip-added"]);
    project
        .edit("src/lib.rs", " #[ignore]", "")
        .edit("src/lib.rs", "n * 2", "2 * n");
    assert_eq!(turn(&project, ""), json!({}));
}

#[test]
fn many_long_failures_fit_the_reason_with_their_culprit() {
    let test = |n| {
        format!(
            "#[test] fn t{n}() {{ assert!(demo::double({n}) == 2 * {n}, \"{{}}\", \"long\\n\".repeat(9000)) }}\n"
        )
    };
    let project = committed(&[("tests/many.rs", &String::from_iter((3..90).map(test)))]);
    project.edit("src/lib.rs", "n * 2", "n + 2");
    let answer = turn(&project, "--tests");
    assert_holds(&answer, "reason", &["+ n + 2", "Also: "]);
    assert!(answer["reason"].as_str().unwrap().chars().count() < 4_000);
}

#[test]
fn what_it_could_not_check_is_no_pass() {
    assert_holds(
        &turn(&Project::with_lib(""), ""),
        "systemMessage",
        &["NOT checked", "git"],
    );
    let project = committed(&[]);
    project.write(
        "tests/slow.rs",
        "#[test] fn waits() { loop { assert_eq!(demo::double(1), 2); std::thread::park() } }",
    );
    for _ in 0..2 {
        assert_holds(
            &turn(&project, "--budget 2s --timeout 1m"),
            "systemMessage",
            &["did NOT finish"],
        );
    }
}

#[test]
fn a_commit_and_a_further_edit_hide_nothing() {
    let project = committed(&[]);
    project.write("NOTES.md", "1");
    assert_eq!(turn(&project, ""), json!({}));
    project.edit("src/lib.rs", "n * 2", "n + 2").commit();
    for note in ["2", "3"] {
        project.write("NOTES.md", note);
        assert_holds(&turn(&project, ""), "reason", &["+ n + 2"]);
    }
}
