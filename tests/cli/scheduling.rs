//! `--parallel` and `--failed`.

use crate::support::Project;

const CONFIG: &str = ".config/failure-classify.toml";

/// Two binaries, each of which notes that it has started and then does `then`.
fn pair(then: &str) -> Project {
    let project = Project::with_lib("");
    for (own, other) in [("a", "b"), ("b", "a")] {
        let test = format!(
            r#"#[test] fn {own}() {{
                std::fs::write("{own}.started", "").unwrap();
                let other_has_started = || std::path::Path::new("{other}.started").exists();
                {then}
                panic!("said by {own}");
            }}"#
        );
        project.write(&format!("tests/{own}.rs"), test);
    }
    project
}

#[test]
fn suites_overlap_and_keep_their_own_output() {
    let project = pair(
        "while !other_has_started() { std::thread::sleep(std::time::Duration::from_millis(5)) }",
    );
    let answer = project
        .run("--parallel --timeout 60s --format full")
        .exits(101);
    assert_eq!(answer.json()["failures"], serde_json::json!(["a", "b"]));
    assert_eq!(
        [&answer.test("a")["message"], &answer.test("b")["message"]],
        ["said by a", "said by b"]
    );
    let log = project.stored("output.log");
    let of_a = log
        .split("     Running ")
        .find(|part| part.starts_with("demo::a\n"))
        .unwrap();
    assert!(
        of_a.contains("said by a") && !of_a.contains("said by b"),
        "{log}"
    );
    assert!(
        project
            .read("target/failure-classify/history-durations.json")
            .contains("demo::a")
    );
}

#[test]
fn a_suite_that_is_kept_apart_runs_after_the_rest() {
    let project = pair("if other_has_started() { return }");
    project.write(CONFIG, "[run]\nparallel = true\napart = ['*::a']\n");
    assert_eq!(project.run("").exits(101).failures(), ["b"]);
    for file in ["a.started", "b.started"] {
        std::fs::remove_file(project.path(file)).unwrap();
    }
    assert_eq!(project.run("--no-parallel").exits(101).failures(), ["a"]);
    project
        .write(CONFIG, "[run]\napart = ['[']\n")
        .run("")
        .exits(1)
        .says("failure-classify.toml:2");
}

#[test]
fn parallel_gives_the_same_report() {
    let project = Project::copy_of("shapes");
    assert_eq!(
        project.run("--parallel").exits(101).stdout,
        project.run("").stdout
    );
}

#[test]
fn failed_runs_only_the_last_failures() {
    let project = Project::with_lib(
        "/// ```\n/// assert_eq!(demo::one(), 1);\n/// ```\npub fn one() -> u8 { 2 }
         #[test] fn passes() {} #[test] fn gone() { panic!() } #[test] #[ignore] fn fails() { assert_eq!(one(), 1) }",
    );
    project.run("--failed").exits(1).says("no finished run");
    project
        .run("-- --include-ignored")
        .exits(101)
        .says("3 failed, 1 passed");
    project
        .run("--failed")
        .exits(101)
        .says("3 failed, 0 passed");

    project.edit("src/lib.rs", "{ 2 }", "{ 1 }").edit(
        "src/lib.rs",
        "#[test] fn gone() { panic!() }",
        "",
    );
    project
        .run("--failed")
        .exits(0)
        .says("3 passed")
        .says("such as `demo gone`");
    project
        .run("--failed")
        .exits(0)
        .says("no test is known to fail");
}

#[test]
fn completions_know_the_commands_and_their_options() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = Project::empty()
            .run(&format!("completions {shell}"))
            .exits(0)
            .stdout;
        assert!(
            script.contains("parallel") && script.contains("explain"),
            "{shell}"
        );
    }
}

#[test]
fn failed_follows_a_failure_that_has_a_new_name() {
    let red = "//! ```\n//! panic!()\n//! ```";
    let project = Project::with_lib(red);
    project.write("tests/a.rs", "#[test] fn old() { panic!() }");
    project.run("").exits(101);
    project.write("src/lib.rs", format!("//! ```\n//! ```\n{red}"));
    project.edit("tests/a.rs", "old", "new");
    let failures = ["new", "src/lib.rs - (line 3)"];
    assert_eq!(project.run("--failed").exits(101).failures(), failures);
    std::fs::rename(project.path("tests/a.rs"), project.path("tests/b.rs")).unwrap();
    assert_eq!(project.run("--failed").exits(101).failures(), failures);
}

#[test]
fn failed_says_why_it_runs_a_whole_suite_and_runs_it_once() {
    let project = Project::with_lib(
        r#"#[test] fn fires() { std::fs::metadata(std::env::var("DEMO_OUTSIDE").unwrap() + "/fuel").unwrap(); }
           #[test] fn rests() {}"#,
    );
    project.write("tests/late.rs", "#[test] fn cools() {}");
    project.cargo("generate-lockfile").exits(0);
    project.commit().run("--tests --fail-fast").exits(101);
    std::fs::write(project.outside().join("fuel"), "").unwrap();
    let answer = project
        .run("--failed")
        .exits(0)
        .says("all of demo::late, since an earlier run was cut short")
        .says("all of demo, since a known failure passed")
        .says("PASSED 3 passed");
    assert_eq!(answer.stderr.matches("Running demo::late").count(), 1);
    project.run("--failed").says("no test is known to fail");
}
