//! What a live run knows of a failure that looks like noise.

use serde_json::json;

use crate::causes::{assert_cause, committed};
use crate::support::{Answer, Project};

const LIB: &str = r#"
pub fn pager() -> String { std::env::var("DEMO_PAGER").unwrap_or_default() }
pub fn rate() -> String { std::fs::read_to_string("fixtures/rate").expect("the fixture") }
pub fn port() -> u16 { 0 }
#[test] fn pages() { pager(); }
#[test] fn rates() { rate(); }
#[test] fn connects() {
    if port() > 0 { std::net::TcpStream::connect(("127.0.0.1", port())).unwrap(); }
}
"#;

fn green() -> Project {
    let project = committed(&[("src/lib.rs", LIB), ("fixtures/rate", "1")]);
    project.run("--lib").exits(0);
    project
}

fn class_of(project: &Project, test: &str) -> serde_json::Value {
    project.run("--lib --format full").exits(101).test(test)["class"].clone()
}

#[test]
fn nothing_is_missing_if_only_the_code_has_changed_since_a_pass() {
    let project = green();
    project.edit("src/lib.rs", "unwrap_or_default()", "unwrap()");
    project.edit("src/lib.rs", "fixtures/rate", "fixtures/rates");
    project.write("NOTES.md", "");
    // A red run does not use the pass up.
    for _ in 0..2 {
        let answer = project
            .run("--lib")
            .says("it passed before the code changed");
        assert_eq!(
            answer.json()["failures_by_class"],
            json!({"ASSERTION_FAILURE": 2})
        );
    }
}

#[test]
fn a_new_test_another_variable_and_a_lost_file_keep_their_class() {
    let project = green();
    let new = r#"#[test] fn new() { std::env::var("DEMO_KEY").unwrap(); }"#;
    project.write("src/lib.rs", format!("{LIB}{new}"));
    assert_eq!(class_of(&project, "new"), "PRECONDITION_MISSING");

    Answer::of(project.command("--lib").env("DEMO_KEY", "1")).exits(0);
    project.edit("src/lib.rs", "{ 0 }", "{ 1 - 1 }");
    assert_eq!(class_of(&project, "new"), "PRECONDITION_MISSING");

    std::fs::remove_file(project.path("fixtures/rate")).unwrap();
    project.edit("src/lib.rs", "{ 1 - 1 }", "{ 2 - 2 }");
    assert_eq!(class_of(&project, "rates"), "TEST_SCAFFOLD");
}

#[cfg(unix)]
#[test]
fn a_program_that_was_uninstalled_is_missing_whatever_else_has_changed() {
    let test = r#"#[test] fn t() { std::process::Command::new("demo-tool").status().expect("failed to spawn demo-tool"); }"#;
    let project = committed(&[("src/lib.rs", test), ("../bin/other", "")]);
    let bin = project.path("../bin").canonicalize().unwrap();
    std::os::unix::fs::symlink("/bin/sh", bin.join("demo-tool")).unwrap();
    let path = format!("{}:{}", bin.display(), std::env::var("PATH").unwrap());
    let run = || Answer::of(project.command("--lib --format full").env("PATH", &path));
    run().exits(0);
    std::fs::remove_file(bin.join("demo-tool")).unwrap();
    project.write("src/lib.rs", format!("{test} pub fn new() {{}}"));
    assert_eq!(run().test("t")["class"], "PRECONDITION_MISSING");
}

#[test]
fn a_refused_connection_keeps_its_class_and_is_said_to_have_passed() {
    let project = green();
    project.edit("src/lib.rs", "{ 0 }", "{ 1 }");
    let answer = project.run("--lib --format full");
    let answer = answer.says("it passed before the change");
    let test = answer.says("--failed --diagnose").test("connects");
    assert_eq!(test["class"], "ENVIRONMENT_ERROR");
    assert_eq!(test["passed_before_change"], true);
}

#[test]
fn the_workspaces_own_program_is_no_outside_need() {
    let test = |name: &str| {
        format!(
            r#"#[test] fn {name}() {{ std::process::Command::new("bin/{name}").status().expect("failed to spawn {name}"); }}"#
        )
    };
    let tests = test("own") + &test("foreign");
    let project = committed(&[("src/bin/own.rs", "fn main() {}"), ("src/lib.rs", &tests)]);
    assert_eq!(class_of(&project, "own"), "ASSERTION_FAILURE");
    assert_eq!(class_of(&project, "foreign"), "PRECONDITION_MISSING");
}

#[test]
fn a_word_of_the_error_is_not_the_example_of_that_name() {
    let tests = r#"
#[test] fn word() { panic!("cannot connect to the server: Connection refused (os error 111)") }
#[test] fn quoted() { panic!("`server` did not answer: Connection refused (os error 111)") }"#;
    let main = "fn main() {}";
    let project = committed(&[
        ("examples/connect.rs", main),
        ("src/bin/server.rs", main),
        ("src/lib.rs", tests),
    ]);
    assert_eq!(class_of(&project, "word"), "ENVIRONMENT_ERROR");
    assert_eq!(class_of(&project, "quoted"), "ASSERTION_FAILURE");
}

/// The class of the test `rates`, and whether it is said to have passed before the change.
fn rates(answer: Answer) -> serde_json::Value {
    let test = answer.exits(101).test("rates");
    json!([test["class"], test["passed_before_change"]])
}

#[test]
fn a_change_to_a_file_that_is_not_code_is_a_change() {
    let project = green();
    std::fs::rename(project.path("fixtures/rate"), project.path("fixtures/fee")).unwrap();
    for _ in 0..2 {
        let answer = project.run("--lib --format full");
        assert_eq!(rates(answer), json!(["TEST_SCAFFOLD", true]));
    }
}

#[test]
fn a_pass_with_other_variables_counts_if_there_was_a_change() {
    let lib = LIB.replace("fixtures/rate", "../fixtures/rate");
    let project = committed(&[("src/lib.rs", &lib), ("../fixtures/rate", "1")]);
    let run = || {
        rates(Answer::of(
            project.command("--lib --format full").env("DEMO_RUN", "2"),
        ))
    };
    project.run("--lib").exits(0);
    std::fs::remove_file(project.path("../fixtures/rate")).unwrap();
    assert_eq!(run(), json!(["TEST_SCAFFOLD", false]));

    project.write("../fixtures/rate", "1");
    project.run("--lib").exits(0);
    project.edit("src/lib.rs", "fixtures/rate", "fixtures/rates");
    assert_eq!(run(), json!(["TEST_SCAFFOLD", true]));
}

#[test]
fn a_quiet_pass_counts_unless_a_test_may_be_new() {
    let project = committed(&[("src/lib.rs", LIB), ("fixtures/rate", "1")]);
    project.run("--lib -q").exits(0);
    project.edit("src/lib.rs", "fixtures/rate", "fixtures/rates");
    let run = || rates(project.run("--lib --format full"));
    assert_eq!(run(), json!(["TEST_SCAFFOLD", true]));
    project.edit(
        "src/lib.rs",
        "#[test] fn pages",
        "#[test] fn new() {} #[test] fn pages",
    );
    assert_eq!(run(), json!(["TEST_SCAFFOLD", false]));
}

#[test]
fn a_test_that_failed_before_the_change_is_not_blamed_on_it() {
    // With or without a change to another file at the time of the outage.
    for has_notes in [false, true] {
        let lib = LIB.replace("fixtures/rate", "../fixtures/rate");
        let project = committed(&[("src/lib.rs", &lib), ("../fixtures/rate", "1")]);
        project.run("--lib").exits(0);
        std::fs::remove_file(project.path("../fixtures/rate")).unwrap();
        if has_notes {
            project.write("NOTES.md", "");
        }
        let run = || rates(project.run("--lib --format full"));
        assert_eq!(run(), json!(["TEST_SCAFFOLD", has_notes]));
        project.edit("src/lib.rs", "{ 0 }", "{ 1 - 1 }");
        assert_eq!(run(), json!(["TEST_SCAFFOLD", has_notes]));
    }
}

#[test]
fn a_doctest_is_followed_when_its_item_is_renamed() {
    let lib = "/// ```\n/// assert_eq!(demo::half(4), 2);\n/// ```\npub fn half(n: u32) -> u32 { n / 2 }\n";
    let project = committed(&[("src/lib.rs", lib)]);
    project.run("--doc").exits(0);
    project.edit("src/lib.rs", "fn half", "fn halve");
    let answer = project.run("--doc --diagnose --format full").exits(101);
    let test = assert_cause(&answer, "src/lib.rs - halve (line 1)", "PRODUCT_BUG");
    assert_eq!(test["class"], "ASSERTION_FAILURE");
    assert_eq!(test["culprit"]["hunks"][0]["start"], 4);
}

#[test]
fn a_bad_command_line_is_no_failed_assertion() {
    let project = Project::with_lib("");
    for args in ["-j many", "--lib --doc", "--lib -- --unheard-of"] {
        let classes = &project.run(args).exits(101).json()["failures_by_class"];
        assert_eq!(*classes, json!({"PRECONDITION_MISSING": 1}), "{args}");
    }
}
