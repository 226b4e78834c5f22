//! `--failed` after runs with several sets of features, as `cargo hack` makes them.

use crate::support::{Answer, Project};

/// Its test fails with one of `a` and `b` alone, until there is a file named after the feature.
const LIBRARY: &str = r#"
#[test] fn adds_up() {
    let alone = match (cfg!(feature = "a"), cfg!(feature = "b")) {
        (true, false) => "a",
        (false, true) => "b",
        _ => return,
    };
    assert!(std::path::Path::new(alone).exists(), "wrong sum");
}"#;

fn with_features(library: &str) -> Project {
    let project = Project::with_lib(library);
    let tables = "[lib]\ndoctest = false\n[features]\na = []\nb = []\n[package]";
    project.edit("Cargo.toml", "[package]", tables);
    project
}

fn run_with(project: &Project, features: &str) -> Answer {
    let options = "--manifest-path Cargo.toml --no-default-features";
    project.run(&format!("{options} --features {features}"))
}

/// The features in each failure's rerun command.
fn features_of_failures(answer: &Answer) -> Vec<String> {
    let mut features = Vec::new();
    for test in answer.json()["per_test_analysis"].as_array().unwrap() {
        let rerun = test["rerun"].as_str().unwrap();
        let (_, rest) = rerun.split_once("--features ").unwrap();
        features.push(rest.split(' ').next().unwrap().to_owned());
    }
    features.sort();
    features
}

#[test]
fn each_failure_runs_again_with_its_own_features_until_it_passes_with_them() {
    let project = with_features(LIBRARY);
    run_with(&project, "a").exits(101);
    run_with(&project, "b").exits(101);
    run_with(&project, "a,b").exits(0);
    project
        .run("--failed --all-features")
        .exits(0)
        .says("stays known");
    let failing = || features_of_failures(&project.run("--failed --format full").exits(101));
    assert_eq!(failing(), ["a", "b"]);
    project
        .run("--failed --fail-fast")
        .exits(101)
        .says("the known failures of 1 other build did not run");

    project.write("b", "");
    assert_eq!(failing(), ["a"]);
    project.write("a", "");
    // The manifest's path was given from the folder above.
    Answer::of(project.command("--failed").current_dir(project.path("src")))
        .exits(0)
        .says("1 passed");
    project.run("--failed").says("no test is known to fail");
}

#[test]
fn a_feature_that_does_not_compile_is_not_cleared_by_one_that_does() {
    let broken = "#[cfg(feature = \"a\")] compile_error!(\"no sums\");";
    let project = with_features(&format!("{broken}{LIBRARY}"));
    run_with(&project, "a").exits(101);
    run_with(&project, "b").exits(101);
    project.write("b", "");
    project.run("").exits(0);
    project.run("--failed").exits(101).says("no sums");
    project.edit("src/lib.rs", broken, "");
    assert_eq!(project.run("--failed").exits(101).failures(), ["adds_up"]);
    project.write("a", "").run("--failed").exits(0);
    project.run("--failed").says("no test is known to fail");
}

#[test]
fn a_failure_whose_feature_is_renamed_stays_red_until_it_has_run_with_other_arguments() {
    let project = with_features(LIBRARY);
    run_with(&project, "a").exits(101);
    run_with(&project, "b").exits(101);
    project.edit("Cargo.toml", "b = []", "c = []");
    project.edit("src/lib.rs", "feature = \"b\"", "feature = \"c\"");
    // That it passes with `a` says nothing of the other.
    project.write("a", "");
    for _ in 0..2 {
        let answer = project.run("--failed").exits(101);
        answer.says("there is no feature `b`");
    }
    let answer = project.run("--failed --features c").exits(101);
    assert_eq!(answer.failures(), ["adds_up"]);
    let answer = project.run("--failed --format full").exits(101);
    assert_eq!(features_of_failures(&answer), ["c"]);

    project.edit("Cargo.toml", "c = []", "");
    project.run("no_such_test").exits(0);
    project.run("--failed").exits(101);
    let answer = project.run("").exits(0);
    answer.says("which failed with feature `c` and not in this run");
    let answer = project.run("--failed").exits(0);
    answer.says("no test is known to fail");
}

#[test]
fn a_failure_whose_feature_is_gone_is_kept_by_a_run_that_left_it_out_and_never_dropped_in_silence()
{
    let project =
        Project::with_lib("#[test] fn holds() { panic!() }\n#[test] #[ignore] fn slow() {}");
    project.edit("Cargo.toml", "[package]", "[features]\nold = []\n[package]");
    project.run("--lib --features old").exits(101);
    project.edit("Cargo.toml", "old = []", "");
    project.run("--lib -- --ignored").exits(0);
    project.run("--failed").exits(101);
    project.write("src/lib.rs", "#[test] fn stays() {}");
    project
        .run("--lib")
        .exits(0)
        .says("--failed forgets demo holds");
}

#[test]
fn a_failure_whose_package_has_moved_stays_red_until_a_whole_run() {
    let project = Project::empty();
    let workspace = |member| format!("[workspace]\nresolver = '2'\nmembers = ['{member}']");
    project
        .write("Cargo.toml", workspace("old"))
        .write(
            "old/Cargo.toml",
            "[package]\nname = 'pot'\nedition = '2021'",
        )
        .write("old/src/lib.rs", "#[test] fn holds() { panic!() }");
    project.run("--manifest-path old/Cargo.toml").exits(101);
    std::fs::rename(project.path("old"), project.path("new")).unwrap();
    project.write("Cargo.toml", workspace("new"));
    project.run("--failed").exits(101).says("may still fail");
    project.edit("new/src/lib.rs", "panic!()", "");
    project.run("").exits(0);
    project.run("--failed").exits(0);
}

#[test]
fn any_other_arguments_that_cargo_now_refuses_are_red_and_have_a_way_out() {
    let project = with_features(LIBRARY);
    project.run("--features demo/b").exits(101);
    project.edit("Cargo.toml", "b = []", "[profile.kiln]\ninherits = 'dev'");
    project
        .run("--failed")
        .exits(101)
        .says("no feature `demo/b`");
    project.run("").exits(0);
    project.run("--failed").exits(0);

    project.run("--features a --profile kiln").exits(101);
    project.edit("Cargo.toml", "kiln", "oven");
    project
        .run("--failed")
        .exits(101)
        .says("failing.json, and run all");
}

#[test]
fn a_test_that_fails_in_two_builds_keeps_its_ids_from_run_to_run() {
    let project = with_features(LIBRARY);
    run_with(&project, "a").exits(101);
    run_with(&project, "b").exits(101);
    for _ in 0..2 {
        let report = project.run("--failed --format full").exits(101).json();
        let first = &report["per_test_analysis"][0];
        assert_eq!(first["id"], "demo adds_up");
        assert!(first["rerun"].as_str().unwrap().contains("--features a"));
    }
}

#[test]
fn a_runner_that_is_configured_later_does_not_keep_a_failure_known_for_good() {
    let project = with_features(LIBRARY);
    run_with(&project, "a").exits(101);
    project.write(".config/failure-classify.toml", "[run]\nrunner = 'nextest'");
    project.write("a", "").run("--failed").exits(0);
    let list = project.read("target/failure-classify/failing.json");
    assert!(!list.contains("adds_up"), "{list}");
}

#[test]
fn a_list_from_an_earlier_release_is_run_feature_by_feature() {
    let run = |feature| {
        serde_json::json!({
            "arguments": ["--features", feature], "tests": ["demo adds_up"],
            "tree": null, "staged": false, "did_not_build": false, "timeout": null,
        })
    };
    let list = serde_json::json!({"format_version": 1, "runs": [run("a"), run("b")]});
    let project = with_features(LIBRARY);
    project.write("target/failure-classify/failing.json", list.to_string());
    let answer = project.run("--failed --format full").exits(101);
    assert_eq!(features_of_failures(&answer), ["a", "b"]);
}
