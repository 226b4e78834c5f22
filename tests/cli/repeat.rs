//! `--repeat`.

use serde_json::{Value, json};

use crate::support::{Answer, Project};

/// `turn(name)` counts its calls from 1, in a folder that every version shares.
const TURN: &str = r#"pub fn turn(name: &str) -> usize {
    let file = std::path::Path::new(&std::env::var("DEMO_OUTSIDE").unwrap()).join(name);
    let marks = std::fs::read_to_string(&file).unwrap_or_default() + "x";
    std::fs::write(file, &marks).unwrap();
    marks.len()
}
"#;
const THIRD: &str = "#[test] fn third() { assert!(turn(\"third\") % 3 != 0, \"a third\") }\n";
const BROKEN: &str = "#[test] fn broken() { assert_eq!(1 + 1, 3) }\n";
const SOUND: &str = "#[test] fn sound() {}\n";

fn project(tests: &[&str]) -> Project {
    let project = Project::with_lib(&format!("{TURN}{}", tests.concat()));
    project.cargo("generate-lockfile").exits(0);
    project.commit();
    project
}

fn full(project: &Project, args: &str) -> Answer {
    project.run(&format!("--format full {args}"))
}

/// Its cause, and how many of how many runs failed.
fn rate(answer: &Answer, name: &str) -> Value {
    let test = answer.test(name);
    let flakiness = &test["flakiness"];
    json!([test["cause"], flakiness["failed"], flakiness["runs"]])
}

fn history(project: &Project, name: &str) -> String {
    project.run(&format!("history {name}")).exits(0).stdout
}

#[test]
fn each_test_is_counted_once_and_each_failure_has_its_rate() {
    let project = project(&[THIRD, BROKEN, SOUND]);
    let answer = full(&project, "--lib --repeat 7")
        .exits(101)
        .says("Round 7 of 7")
        .says("2 failed, 1 passed; 7 rounds");
    assert_eq!(answer.failures(), ["broken", "third"]);
    assert_eq!(rate(&answer, "third"), json!(["FLAKY", 2, 7]));
    assert_eq!(rate(&answer, "broken"), json!([null, 7, 7]));
    let action = answer.test("third")["next_action"].to_string();
    assert!(action.contains("cargo failure-classify why-flaky third"));
    assert_eq!(answer.json()["suites"][0]["passed"], json!(["sound"]));
    assert_eq!(answer.stderr.matches("Running demo").count(), 1);
    assert!(history(&project, "third").contains("failed 2 of 7 times"));

    // Terse output names no pass.
    let answer = full(&project, "--lib -q --repeat 3").exits(101);
    assert_eq!(rate(&answer, "third"), json!(["FLAKY", 1, 3]));
    let answer = full(&project, "--lib sound --repeat 3").exits(0);
    assert_eq!(answer.json()["summary"]["total"], 1);
}

#[test]
fn wrong_usage_and_a_build_error_make_no_rounds() {
    let project = Project::with_lib("#[test] fn typo() { nothing() }");
    project.run("--repeat 0").exits(1);
    project
        .run("--repeat 2 --changed")
        .exits(1)
        .says("--changed");
    let answer = full(&project, "--lib --repeat 5").exits(101);
    assert_eq!(answer.failures().len(), 1);
    assert_eq!(answer.json()["run"]["rounds"], json!(null));
    assert!(!answer.stderr.contains("Round"), "{}", answer.stderr);
}

#[test]
fn fail_fast_ends_with_the_first_red_round() {
    let project = project(&[THIRD]);
    let answer = full(&project, "--lib --repeat 9 --fail-fast").exits(101);
    assert_eq!(rate(&answer, "third"), json!(["FLAKY", 1, 3]));
    assert_eq!(answer.json()["run"]["rounds"], 3);
}

#[test]
fn passes_in_other_rounds_clear_nothing() {
    let project = project(&[THIRD, SOUND]);
    project.run("--lib").exits(0);
    // Its second and fourth turns pass.
    project.run("--lib --repeat 3").exits(101);
    let known = project.read("target/failure-classify/failing.json");
    assert!(known.contains("third"), "{known}");

    let answer = full(&project, "--failed --repeat 3").exits(101);
    assert_eq!(rate(&answer, "third"), json!(["FLAKY", 1, 3]));
    assert_eq!(answer.json()["summary"]["total"], 1);
    let answer = full(&project, "--lib --changed").exits(0);
    assert_eq!(answer.json()["summary"]["passed"], 2);
}

#[test]
fn a_failure_is_kept_when_failed_goes_on_to_the_whole_suite() {
    let project = project(&[
        SOUND,
        "#[test] fn once() { assert!(turn(\"once\") > 1) }",
        "#[test] fn twice() { assert!(turn(\"twice\") > 2) }",
    ]);
    project.run("--lib").exits(101);
    let answer = full(&project, "--failed --repeat 2").exits(101);
    assert_eq!(answer.failures(), ["twice"]);
    assert_eq!(rate(&answer, "twice"), json!(["FLAKY", 1, 2]));
    assert_eq!(answer.json()["summary"]["passed"], 2);
}

#[test]
fn doctests_crashes_hangs_and_whole_suites_have_rates() {
    let project = project(&[
        "/// ```\n/// assert!(demo::turn(\"doc\") != 2);\n/// ```\npub fn shown() {}\n",
        SOUND,
    ]);
    let manifest = project.read("Cargo.toml") + "[[test]]\nname = 'bare'\nharness = false\n";
    project
        .write("Cargo.toml", manifest)
        .write(
            "tests/bare.rs",
            "fn main() { assert!(demo::turn(\"bare\") != 2) }",
        )
        .write(
            "tests/crash.rs",
            "#[test] fn dies() { if demo::turn(\"dies\") > 1 { std::process::abort() } }",
        )
        .write(
            "tests/hang.rs",
            "#[test] fn hangs() { if demo::turn(\"hangs\") > 1 { loop { std::thread::park() } } }",
        );
    let deaths = full(&project, "--test crash --test hang --repeat 2 --timeout 2s").exits(101);
    let others = full(&project, "--repeat 2 -- --skip dies --skip hangs").exits(101);
    for answer in [&deaths, &others] {
        assert_eq!(answer.failures().len(), 2, "{}", answer.stderr);
        for name in answer.failures() {
            assert_eq!(rate(answer, &name), json!(["FLAKY", 1, 2]), "{name}");
        }
    }
    assert_eq!(others.json()["summary"]["passed"], 1);
}

#[test]
fn what_is_staged_is_built_once_and_a_shard_keeps_its_rates() {
    let project = project(&[THIRD]);
    project.edit("src/lib.rs", "% 3 != 0", "> 0");
    let args = "--lib --staged --shard 1/1 --repeat 4 --output full=target/1.json";
    let answer = project.run(args).exits(101);
    assert_eq!(answer.stderr.matches("Compiling demo").count(), 1);
    let merged = project.run("merge target/1.json --format full").exits(101);
    assert_eq!(rate(&merged, "third"), json!(["FLAKY", 1, 4]));
    assert_eq!(merged.json()["run"]["rounds"], 4);
}

#[cfg(unix)]
#[test]
fn an_interrupt_keeps_the_failures_so_far() {
    let project = project(&[r#"#[test] fn stops() {
        let turn = turn("stops");
        if turn == 4 {
            let parent = std::os::unix::process::parent_id().to_string();
            std::process::Command::new("sh").args(["-c", "kill -INT $0", &parent]).status().unwrap();
            loop { std::thread::park() }
        }
        assert!(turn != 2);
    }"#]);
    let answer = full(&project, "--lib --repeat 50").exits(130);
    assert_eq!(rate(&answer, "stops"), json!(["FLAKY", 1, 3]));
    assert_eq!(answer.json()["run"]["complete"], false);
}

#[test]
fn a_test_that_rewrites_its_expectation_is_not_flaky() {
    let project = project(&[r#"#[test] fn blesses() {
        let was_there = std::path::Path::new("expected").exists();
        std::fs::write("expected", "new").unwrap();
        assert!(was_there);
    }"#]);
    let answer = full(&project, "--lib --repeat 3 --diagnose")
        .exits(101)
        .says("files changed");
    assert_eq!(rate(&answer, "blesses"), json!([null, 1, 3]));
    assert!(!history(&project, "blesses").contains("flaky"));
}

#[test]
fn a_diagnosis_goes_on_from_the_rounds() {
    let project = project(&[
        "pub fn works() -> bool { true }\n",
        "#[test] fn steady() { assert!(works()) }\n",
        "#[test] fn at_first() { assert!(works() || turn(\"at_first\") == 1) }\n",
    ]);
    project.edit("src/lib.rs", "{ true }", "{ false }");
    let answer = full(&project, "--lib --repeat 5 --diagnose").exits(101);
    assert_eq!(rate(&answer, "at_first"), json!(["FLAKY", 4, 5]));
    assert_eq!(answer.test("at_first")["culprit"], json!(null));
    assert_eq!(answer.test("at_first")["flakiness"]["at_base"], false);
    assert_eq!(rate(&answer, "steady"), json!(["PRODUCT_BUG", 5, 5]));
    assert!(history(&project, "at_first").contains("failed 4 of 5 times"));
}

#[test]
fn more_rounds_excuse_no_more() {
    let project = project(&[
        THIRD,
        "pub fn works() -> bool { turn(\"worse\") % 2 == 0 }\n",
        "#[test] fn worse() { assert!(works()) }\n",
        "#[test] fn other() { panic!(\"{}\", if turn(\"other\") == 2 { \"new\" } else { \"old\" }) }\n",
    ]);
    project.edit("src/lib.rs", "% 2 == 0", "% 39 == 0");
    let args = "--lib --repeat 40 --base HEAD --allow flaky,preexisting";
    let answer = full(&project, args)
        .exits(101)
        .says("it failed the first 38 rounds")
        .says("it failed in more than one way");
    let allowed = ["third", "worse", "other"].map(|name| answer.test(name)["allowed"].take());
    assert_eq!(json!(allowed), json!(["flaky", null, null]));
}

#[test]
#[ignore = "needs nextest"]
fn under_nextest_a_pass_on_a_retry_is_a_pass() {
    let project = project(&[
        THIRD,
        "#[test] fn spell() { assert!(![1, 3, 4].contains(&turn(\"spell\"))) }\n",
    ]);
    let answer = full(&project, "--runner nextest --lib --retries 1 --repeat 5").exits(101);
    assert_eq!(answer.failures(), ["spell"]);
    assert_eq!(rate(&answer, "spell"), json!(["FLAKY", 1, 5]));
    let report = answer.json();
    let retried = report["passed_on_retry"].as_array().unwrap();
    assert_eq!((retried.len(), &retried[0]["name"]), (1, &json!("third")));
    assert_eq!(report["summary"]["total"], 2);
}

#[test]
fn a_known_failure_that_fails_again_is_not_cleared_by_the_rerun_of_its_suite() {
    let once = "#[test] fn once() { assert!(turn(\"once\") > 1) }\n";
    let twice = "#[test] fn twice() { assert!(turn(\"twice\") > 2) }\n";
    let project = project(&[once, twice]);
    project.run("--lib").exits(101);
    assert_eq!(project.run("--failed").exits(101).failures(), ["twice"]);
}
