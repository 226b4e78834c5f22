//! The search for a commit that is older than the failing test, or than the base.

use serde_json::json;

use crate::causes::diagnose;
use crate::culprits::{LIB, commit_as, culprit, places, shop};
use crate::support::{Answer, Project};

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
    // The copy of the working tree, the same without the line, the commit and its parent.
    assert!(builds[0] > 4 && builds[1] == 4, "{builds:?}");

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

fn commit_steps(project: &Project, names: &[&str]) {
    for name in names {
        let lib = project.read(LIB) + &format!("pub fn {name}() {{}}\n");
        commit_as(project.write(LIB, lib), "A step");
    }
}

#[test]
fn a_bug_that_was_mended_and_came_back_is_found_between_the_leaps() {
    let project = Project::with_lib("pub fn double(n: u32) -> u32 {\n    (n * 2).max(1)\n}\n");
    project.commit();
    commit_as(project.edit(LIB, "(n * 2).max(1)", "n * 2"), "Mend");
    commit_steps(&project, &["a", "b"]);
    let guilty = commit_as(project.edit(LIB, "n * 2", "(n + n).max(1)"), "Again");
    commit_steps(&project, &["c"]);
    project.write("tests/zero.rs", OF_ZERO);
    let found = culprit(&diagnose(&project, "--test zero"), "of_zero");
    assert_eq!(found["commit"], guilty);
}

#[test]
fn a_fault_that_was_moved_and_mended_is_not_blamed() {
    let body = |body: &str| format!("pub fn double(n: u32) -> u32 {{\n    {body}\n}}\n");
    let project = Project::with_lib(&body("n * 2"));
    project
        .write("tests/zero.rs", OF_ZERO)
        .commit()
        .git("tag base");
    commit_as(project.write(LIB, body("n * 2 + 1")), "Break");
    commit_steps(&project, &["a", "b", "c", "d"]);
    project.edit(LIB, &body("n * 2 + 1"), "mod m;\npub use m::*;\n");
    commit_as(project.write("src/m.rs", body("n * 2 + 1")), "Move");
    commit_as(project.write("src/m.rs", body("n * 2")), "Mend");
    let guilty = commit_as(project.write("src/m.rs", body("n + n + 1")), "Break again");
    let found = culprit(&diagnose(&project, "--test zero --base base"), "of_zero");
    assert_eq!(
        (places(&found), &found["commit"]),
        (vec!["src/m.rs:2-2".into()], &json!(guilty))
    );
}

#[test]
fn a_commit_that_only_made_a_helper_strict_is_not_named() {
    let project = Project::with_lib("pub fn double(n: u32) -> u32 { (n * 2).max(1) }\n");
    let lax = "fn check(n: u32) { demo::double(n); }\n#[test] fn of_two() { check(2) }\n";
    project.write("tests/twice.rs", lax).commit();
    let is_equal = "pub fn is_equal(a: u32, b: u32) -> bool { a == b }\n";
    project.write(LIB, project.read(LIB) + is_equal).edit(
        "tests/twice.rs",
        "demo::double(n);",
        "assert!(demo::is_equal(demo::double(n), 2 * n));",
    );
    commit_as(&project, "Compare");
    commit_steps(&project, &["a"]);
    let tests = project.read("tests/twice.rs") + "#[test] fn of_zero() { check(0) }\n";
    let answer = diagnose(project.write("tests/twice.rs", tests), "--test twice")
        .says("but with other helpers");
    assert_eq!(answer.test("of_zero")["culprit"], json!(null));
}

#[test]
fn a_new_test_that_contradicts_an_old_one_convicts_no_product() {
    let (project, guilty) = shop_with_an_old_bug();
    let intended = "#[test] fn is_never_zero() { assert_eq!(demo::double(0), 1) }";
    project.write("tests/one.rs", intended).commit();
    project.write("tests/zero.rs", OF_ZERO);
    let answer = diagnose(&project, "--tests").says("but undoing it breaks is_never_zero");
    assert_eq!(culprit(&answer, "of_zero")["commit"], guilty);
    assert_eq!(answer.test("of_zero")["cause"], "UNKNOWN");
}

#[test]
fn trials_that_were_made_with_other_variables_are_not_recalled() {
    let lib = "pub fn a() -> u32 { 1 }\n\n\n\npub fn b() -> u32 { 2 - 1 }\n";
    let project = Project::with_lib(lib);
    let test = "#[test] fn one() {
        let is_a = std::env::var(\"BACKEND\").unwrap() == \"a\";
        assert_eq!(if is_a { demo::a() } else { demo::b() }, 1);
    }";
    project.write("tests/one.rs", test).commit().git("tag base");
    let of_a = commit_as(project.edit(LIB, "{ 1 }", "{ 0 }"), "Break a");
    let of_b = commit_as(project.edit(LIB, "2 - 1", "2 - 2"), "Break b");
    for (backend, guilty) in [("b", of_b), ("a", of_a)] {
        commit_steps(&project, &[&format!("step_{backend}")]);
        let mut command = project.command("--diagnose --test one --base base --format full");
        let answer = Answer::of(command.env("BACKEND", backend));
        assert_eq!(culprit(&answer, "one")["commit"], guilty);
    }
}
