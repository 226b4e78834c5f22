//! The search for a commit that is older than the failing test, or than the base.

use serde_json::json;

use crate::causes::diagnose;
use crate::culprits::{LIB, commit_as, culprit, places, shop};
use crate::support::Project;

const OF_ZERO: &str = "#[test]\nfn of_zero() {\n    assert_eq!(demo::double(0), 0);\n}\n";

/// A few commits since the tag. In the one that is returned, `double(0)` becomes 1.
fn shop_with_an_old_bug() -> (Project, String) {
    let project = shop();
    commit_as(project.edit(LIB, "n * 2", "n + n"), "Add instead");
    let guilty = commit_as(project.edit(LIB, "n + n", "(n + n).max(1)"), "Never zero");
    project.git("tag later");
    commit_as(project.write("NOTES", "none"), "Take notes");
    let lib = project.read(LIB) + "\npub fn new_api() {}\n";
    let tests =
        project.read("tests/prices.rs") + "#[test]\nfn uses_it() {\n    demo::new_api();\n}\n";
    commit_as(
        project.write(LIB, lib).write("tests/prices.rs", tests),
        "Add an API",
    );
    (project, guilty)
}

#[test]
fn a_new_test_finds_an_old_commit_with_no_options_and_asking_again_is_quick() {
    let (project, guilty) = shop_with_an_old_bug();
    project.write("tests/prices.rs", project.read("tests/prices.rs") + OF_ZERO);
    let mut builds = Vec::new();
    for _ in 0..2 {
        let answer = diagnose(&project, "--test prices").says("\"Never zero\"; undoing this");
        let found = culprit(&answer, "of_zero");
        assert_eq!(
            (places(&found), &found["commit"]),
            (vec!["src/lib.rs:2-2".into()], &json!(guilty))
        );
        assert_eq!(answer.test("of_zero")["cause"], "PRODUCT_BUG");
        builds.push(answer.json()["investigation"]["builds"].as_u64().unwrap());
    }
    // The copy of the working tree, and the same without the line.
    assert!(builds[0] > 4 && builds[1] == 2, "{builds:?}");

    project.git("add -A");
    let hook = diagnose(&project, "--test prices --staged").says("to look further back");
    assert_eq!(hook.test("of_zero")["culprit"], json!(null));
}

#[test]
fn a_unit_test_a_doctest_and_a_new_row_are_carried_too() {
    let (project, guilty) = shop_with_an_old_bug();
    let table = "#[test]\nfn table() {\n    for n in [1, 2] {\n        assert_eq!(demo::double(n), 2 * n);\n    }\n}\n";
    commit_as(project.write("tests/table.rs", table), "Add a table");
    let unit = "#[cfg(test)]\nmod tests {\n    use super::{double, new_api};\n    fn zero() -> u32 { 0 }\n    #[test]\n    fn unit() { assert_eq!(double(zero()), 0) }\n    #[test]\n    fn other() { new_api() }\n}\n";
    project
        .write(LIB, project.read(LIB) + unit)
        .edit(
            LIB,
            "pub fn label",
            "/// ```\n/// assert_eq!(demo::double(0), 0);\n/// ```\npub fn label",
        )
        .edit("tests/table.rs", "[1, 2]", "[0, 1, 2]");
    let report = diagnose(&project, "").json();
    let failures = report["per_test_analysis"].as_array().unwrap();
    let commits = Vec::from_iter(failures.iter().map(|it| it["culprit"]["commit"].as_str()));
    assert_eq!(commits, [Some(&*guilty); 3], "{failures:#?}");
}

#[test]
fn a_bug_that_came_with_its_function_is_said_to_be_that_old() {
    let project = shop();
    commit_as(
        project.write(
            LIB,
            project.read(LIB) + "pub fn half(n: u32) -> u32 { n / 3 }\n",
        ),
        "Add half",
    );
    commit_as(project.edit(LIB, "n * 2", "n + n"), "Add instead");
    project.write(
        "tests/half.rs",
        "#[test] fn halves() { assert_eq!(demo::half(6), 3) }",
    );
    let answer = diagnose(&project, "--test half")
        .says("= search: it fails as far back as it can be built, at ")
        .says("\"Add half\"");
    assert_eq!(answer.test("halves")["culprit"], json!(null));
    project
        .run("explain halves --patch")
        .exits(1)
        .says("no culprit is known");
}

#[test]
fn with_cores_to_spare_two_commits_are_built_at_once() {
    let project = shop();
    let mut guilty = String::new();
    for step in 0..7 {
        project.write(
            LIB,
            project.read(LIB) + &format!("pub fn step{step}() {{}}\n"),
        );
        if step == 2 {
            project.edit(LIB, "n * 2", "n + 2");
        }
        let commit = commit_as(&project, "A step");
        if step == 2 {
            guilty = commit;
        }
    }
    let answer = diagnose(&project, "--base base --test prices --jobs 8 -v").says(" and commit ");
    assert_eq!(culprit(&answer, "doubles")["commit"], json!(guilty));
}
