//! A run, from the command line to the report.

use serde_json::json;

use crate::support::{Answer, Project};

const ONE_OF_EACH: &str = r#"
#[test] fn passes() { println!("said by a passing test"); }
#[test] fn fails() { assert_eq!(1 + 1, 3); }
#[test] #[ignore = "needs a plotter"] fn plots() { panic!("no ink"); }
"#;

#[test]
fn stdout_is_the_grouped_report_and_nothing_else() {
    let answer = Project::with_lib(ONE_OF_EACH)
        .run("")
        .exits(101)
        .says("src/lib.rs:3")
        .says("a plotter");
    let expected = json!({
        "failures": ["fails"],
        "failures_by_class": {"ASSERTION_FAILURE": 1},
        "failures_grouped": {"ASSERTION_FAILURE": ["fails"]},
    });
    assert_eq!(answer.json(), expected);
}

#[test]
fn every_format_of_libtest_gives_the_same_report() {
    let project = Project::with_lib(ONE_OF_EACH);
    for args in [
        "",
        "-q",
        "-- --nocapture",
        "-- --show-output",
        "-- --format terse --test-threads 1",
    ] {
        let answer = project
            .run(&format!("--lib --format full {args}"))
            .exits(101);
        assert_eq!(answer.failures(), ["fails"], "{args}");
        assert_eq!(answer.test("fails")["location"]["line"], 3, "{args}");
        assert_eq!(answer.json()["summary"]["passed"], 1, "{args}");
    }
    let mut json = project.command("--lib -- -Zunstable-options --format json");
    assert_eq!(
        Answer::of(json.env("RUSTC_BOOTSTRAP", "1"))
            .exits(101)
            .failures(),
        ["fails"]
    );
}

#[test]
fn output_is_shown_when_it_is_asked_for() {
    let project = Project::with_lib(ONE_OF_EACH);
    assert!(!project.run("passes").exits(0).stderr.contains("said by"));
    project
        .run("passes -- --nocapture")
        .exits(0)
        .says("said by a passing test");
    project.run("passes -v").exits(0).says("test passes ... ok");
}

#[test]
fn colour_follows_cargos_options() {
    let project = Project::with_lib(ONE_OF_EACH);
    assert!(!project.run("--lib").stderr.contains('\x1b'));
    let coloured = project.run("--lib --color always");
    assert!(coloured.stderr.contains('\x1b') && !coloured.stdout.contains('\x1b'));
}

#[test]
fn a_marker_in_the_source_gives_the_class() {
    let answer = Project::with_lib(ONE_OF_EACH)
        .run("--lib --format full -- --ignored")
        .exits(101);
    assert_eq!(answer.test("plots")["class"], "PRECONDITION_MISSING");
    assert_eq!(
        answer.test("plots")["rerun"],
        "cargo test --lib -- --ignored --exact plots"
    );
}

#[test]
fn a_filter_that_matches_nothing_is_pointed_out() {
    let project = Project::with_lib(ONE_OF_EACH);
    project
        .run("-- passes tpyo")
        .exits(0)
        .says("the filter `tpyo` matches no test");
    assert_eq!(
        project.run("tpyo --no-tests fail").exits(101).failures(),
        ["cargo"]
    );
    project.run("passes --no-tests fail").exits(0);
}

#[test]
fn a_filter_that_matches_nothing_and_resembles_a_command_is_an_error() {
    let project = Project::with_lib("#[test] fn keeps_history() {} #[test] fn logs() {}");
    for (args, meant) in [
        ("gate-check", "`gate check`"),
        ("diagnose", "`--diagnose`"),
        ("diagnose --changed", "`--diagnose`"),
    ] {
        project.run(args).exits(1).says(meant);
    }
    for args in [
        "logs",
        "logs -q",
        "-- diagnose",
        "zebra",
        "test merge",
        "test histor",
    ] {
        project.run(args).exits(0);
    }
}

#[test]
fn only_a_tests_name_shows_that_a_lookalike_is_a_filter() {
    let project = Project::with_lib("#[test] fn fails() { panic!() }");
    let custom = "\n[[test]]\nname = \"custom\"\nharness = false\n";
    project.write("Cargo.toml", project.read("Cargo.toml") + custom);
    project.write("tests/custom.rs", "fn main() {}");
    project.run("zebra").exits(0);
    for args in [
        "gate-check",
        "gate-check --failed",
        "diagnose --shard 1/2",
        "allow=flaky",
    ] {
        project.run(args).exits(1).says("did you mean");
    }
    project.commit().write("NOTES.md", "");
    let mistyped = project.run("gate check --test custom zebra -- --tags @smoke");
    mistyped.exits(1).says("`zebra` matches no test");
    project
        .run("gate check --test custom -- --tags @smoke")
        .exits(0);
}

#[test]
fn every_command_refuses_its_options_without_their_dashes() {
    let project = crate::causes::committed(&[]);
    project.edit("src/lib.rs", "n * 2", "n + n");
    for (args, complaint) in [
        ("gate check lenient", "did you mean `--lenient`"),
        ("gate check --static lenient", "did you mean `--lenient`"),
        ("drill timeout=5s", "did you mean `--timeout`"),
        ("gate check zebra", "`zebra` matches no test"),
        ("gate check -- doubles zebra", "`zebra` matches no test"),
    ] {
        project.run(args).exits(1).says(complaint);
    }
    project.run("gate check doubles").exits(0);
    let answer = crate::agent::turn(&project, "accept");
    assert!(
        answer.to_string().contains("did you mean `--accept`"),
        "{answer}"
    );
}

#[test]
fn all_targets_run_unless_asked_to_fail_fast() {
    let project = Project::with_lib(ONE_OF_EACH);
    project.write("tests/later.rs", "#[test] fn fails() { panic!() }");
    assert_eq!(
        project.run("").exits(101).failures(),
        ["demo fails", "demo::later fails"]
    );
    assert_eq!(
        project
            .run("--fail-fast")
            .exits(101)
            .says("--fail-fast skipped")
            .failures(),
        ["fails"]
    );
}

#[test]
fn a_build_error_carries_the_compilers_message() {
    let project = Project::with_lib("pub fn one() -> u8 { \"1\" }");
    let report = project
        .run("--format full")
        .exits(101)
        .says("error[E0308]")
        .json();
    let [error] = &report["per_test_analysis"].as_array().unwrap()[..] else {
        panic!("{report}")
    };
    assert!(
        error["message"]
            .as_str()
            .unwrap()
            .contains("mismatched types")
    );
    assert_eq!(error["class"], "ASSERTION_FAILURE");

    project
        .write("src/lib.rs", "")
        .write("tests/api.rs", "#[test] fn a() { missing() }");
    assert_eq!(
        project.run("").exits(101).json()["failures_by_class"],
        json!({"TEST_SCAFFOLD": 1})
    );
}

#[test]
fn cargos_own_errors_keep_its_exit_codes() {
    let project = Project::with_lib("");
    assert!(
        project
            .run("--no-such-flag")
            .exits(1)
            .says("--no-such-flag")
            .stdout
            .is_empty()
    );
    assert_eq!(project.run("-p absent").exits(101).failures(), ["cargo"]);
    project.write("Cargo.toml", "[package");
    assert_eq!(project.run("").exits(101).failures().len(), 1);
}

#[test]
fn usage_errors_name_the_way_out() {
    let project = Project::empty();
    project.run("").exits(1).says("no Cargo.toml");
    project.run("--timeout soon").exits(1).says("30s");
    project
        .run("-q explain")
        .exits(1)
        .says("failure-classify test explain");
    project.run("log absent.log").exits(1).says("absent.log");
    assert!(project.run("--help").exits(0).stdout.contains("--timeout"));
}

#[test]
fn secrets_are_neither_shown_nor_stored() {
    let project = Project::with_lib(
        r#"#[test] fn connects() { panic!("{} {}", concat!("postgres://app:hunter", "22@db/x"), std::env::var("SHOP_TOKEN").unwrap()); }"#,
    );
    let mut command = project.command("--lib --format full -- --nocapture");
    let answer = Answer::of(command.env("SHOP_TOKEN", "correct-horse-7"))
        .exits(101)
        .says("postgres://");
    let stored =
        ["output.log", "analysis-results.json", "commands.json"].map(|file| project.stored(file));
    for text in [&answer.stdout, &answer.stderr].into_iter().chain(&stored) {
        assert!(
            !text.contains("hunter22") && !text.contains("correct-horse"),
            "{text}"
        );
    }
}

#[test]
fn failed_does_not_replay_what_was_masked() {
    let project = Project::with_lib("#[test] fn opens_with_sesame_42() { panic!() }");
    let run = |args| Answer::of(project.command(args).env("SHOP_TOKEN", "sesame_42"));
    for args in ["--lib", "--failed"] {
        assert_eq!(run(args).exits(101).failures(), ["opens_with_[REDACTED]"]);
    }
    run("--lib sesame_42").exits(101);
    run("--failed").exits(1).says("give them again");
    run("--failed --lib sesame_42").exits(101);
}

#[test]
fn a_test_that_is_named_after_a_file_keeps_its_id_when_it_is_read_back() {
    let project = Project::with_lib(
        r#"pub fn main() {
            println!("running 1 test\ntest ui/a.rs ... FAILED\n\ntest result: FAILED. 0 passed; 1 failed");
            std::process::exit(101)
        }"#,
    );
    project.edit(
        "Cargo.toml",
        "[package]",
        "[lib]\nharness = false\n[package]",
    );
    let shard = project.run("--lib --shard 1/1 --format full").exits(101);
    project.run("--failed").exits(101);
    project.write("1.json", shard.stdout);
    let merged = project.run("merge 1.json --format full").exits(101);
    assert_eq!(merged.test("ui/a.rs")["id"], "demo ui/a.rs");
}

#[test]
fn a_store_that_cannot_be_written_costs_only_a_warning() {
    let project = Project::with_lib(ONE_OF_EACH);
    project
        .run("passes --store src/lib.rs")
        .exits(0)
        .says("not stored");
}

#[test]
fn the_example_shows_each_class_that_a_laptop_can() {
    let report = Project::copy_of("example").run("").exits(101).json();
    let mut classes: Vec<_> = report["failures_by_class"]
        .as_object()
        .unwrap()
        .keys()
        .collect();
    classes.sort();
    let expected = [
        "ASSERTION_FAILURE",
        "ENVIRONMENT_ERROR",
        "EXPECTED_FAILURE",
        "PRECONDITION_MISSING",
        "TEST_SCAFFOLD",
    ];
    assert_eq!(classes, expected);
}
