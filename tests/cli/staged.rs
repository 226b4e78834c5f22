//! `--staged` and `drill`, which both work in a copy.

use crate::causes::{assert_cause, committed};
use crate::support::{Answer, Project};

#[test]
fn what_is_staged_is_tested_and_not_what_is_in_the_tree() {
    let project = committed(&[]);
    project.edit("src/lib.rs", "n * 2", "n + 2");
    project.run("--staged").exits(0);

    project.git("add src");
    project.edit("src/lib.rs", "n + 2", "n + n");
    let answer = project.run("--staged --diagnose --format full").exits(101);
    let test = assert_cause(&answer, "tests::doubles", "PRODUCT_BUG");
    assert_eq!(
        test["rerun"],
        "cargo failure-classify --staged --lib -- --exact tests::doubles"
    );
    assert!(project.read("src/lib.rs").contains("n + n"));
}

#[test]
fn the_warm_build_is_used_and_gits_variables_are_kept_from_the_tests() {
    let test = r#"#[test] fn clean() { assert!(["GIT_DIR", "GIT_INDEX_FILE"].iter().all(|it| std::env::var(it).is_err())) }"#;
    let project = committed(&[("tests/a.rs", test)]);
    project.cargo("test").exits(0);
    let mut command = project.command("--staged");
    let answer = Answer::of(
        command
            .env("GIT_DIR", ".git")
            .env("GIT_INDEX_FILE", ".git/index"),
    )
    .exits(0);
    assert!(!answer.stderr.contains("Compiling"), "{}", answer.stderr);
    Project::with_lib("")
        .run("--staged")
        .exits(1)
        .says("needs git");
}

#[test]
fn a_drill_passes_until_a_rule_hides_a_regression() {
    let project = committed(&[]);
    project.edit("Cargo.toml", "2021\"", "2015\"\nautotests = false");
    let verdict = project.run("drill").exits(0).json();
    assert_eq!(verdict["checks"].as_array().unwrap().len(), 6);
    assert!(!project.path("tests").exists());

    let rule = "[[rule]]\nid = \"greedy\"\nclass = \"ENVIRONMENT_ERROR\"\nfield = \"message\"\npattern = \"assertion\"\n";
    project.write(".config/failure-classify.toml", rule);
    project
        .run("drill")
        .exits(3)
        .says("the rule `greedy` made it ENVIRONMENT_ERROR");
}

#[cfg(unix)]
#[test]
fn a_drill_notices_a_runner_that_runs_nothing() {
    let runner = "[target.'cfg(all())']\nrunner = \"true\"\n";
    committed(&[(".cargo/config.toml", runner)])
        .run("drill")
        .exits(3)
        .says("stayed green");
}

#[test]
fn what_is_staged_is_held_to_its_own_lock_file() {
    let project = Project::with_lib("");
    project.cargo("generate-lockfile").exits(0);
    project.commit().edit("Cargo.toml", "0.1.0", "0.2.0");
    project.cargo("generate-lockfile").exits(0);
    project.git("add Cargo.toml");
    project.run("--staged --locked").exits(101).says("--locked");
    project.git("add Cargo.lock");
    project
        .write("unstaged", "")
        .run("--staged --locked")
        .exits(0);
}

#[test]
fn a_source_that_the_commit_will_lack_is_named() {
    let project = committed(&[(".gitignore", "*cache*")]);
    project.write("src/my cache.rs", "");
    project.edit(
        "src/lib.rs",
        "pub fn",
        "#[path = \"my cache.rs\"] mod cache;\npub fn",
    );
    project.git("add -A");
    project
        .run("--staged")
        .says("src/my cache.rs, which git ignores");
    project.write("unstaged", "");
    project
        .run("--staged")
        .says("src/my cache.rs, which git ignores");
}
