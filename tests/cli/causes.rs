//! `--diagnose`: each row of the decision table, on a real repository.

use serde_json::{Value, json};

use crate::support::{Answer, Project};

pub const LIB: &str = "pub fn double(n: u32) -> u32 {
    n * 2
}

#[cfg(test)]
mod tests {
    #[test]
    fn doubles() {
        assert_eq!(super::double(3), 6);
    }
}
";

/// Fails on every other run, wherever that is.
pub const ALTERNATES: &str = r#"#[test] fn alternates() {
    let flag = std::path::Path::new(&std::env::var("DEMO_OUTSIDE").unwrap()).join("flag");
    if std::fs::remove_dir(&flag).is_err() { std::fs::create_dir(&flag).unwrap(); panic!("too early") }
}"#;

pub fn committed(files: &[(&str, &str)]) -> Project {
    let project = Project::with_lib(LIB);
    for (path, contents) in files {
        project.write(path, contents);
    }
    project.commit();
    project
}

pub fn diagnose(project: &Project, args: &str) -> Answer {
    project
        .run(&format!("--diagnose --format full {args}"))
        .exits(101)
}

#[track_caller]
pub fn assert_cause(answer: &Answer, name: &str, cause: &str) -> Value {
    let test = answer.test(name);
    assert_eq!(test["cause"], cause, "{test:#}\n{}", answer.stderr);
    if cause != "UNKNOWN" {
        assert!(test["evidence"].as_array().unwrap().len() > 2, "{test:#}");
        assert!(
            !test["ruled_out"][0].is_null() && test["root_cause_layer"].is_u64(),
            "{test:#}"
        );
    }
    test
}

#[test]
fn a_product_bug_leads_with_the_changed_line() {
    let project = committed(&[]);
    project.edit("src/lib.rs", "n * 2", "n + 2");
    let answer = diagnose(&project, "").says("= cause: product bug; passes at HEAD");
    assert_eq!(
        assert_cause(&answer, "tests::doubles", "PRODUCT_BUG")["root_cause_layer"],
        10
    );
    assert_eq!(
        answer.json()["summary"]["by_classification"],
        json!({"PRODUCT_BUG": 1})
    );
    assert!(
        project
            .run("explain doubles")
            .exits(0)
            .stdout
            .contains("ruled out")
    );

    project.commit();
    assert_eq!(
        diagnose(&project, "").json()["investigation"]["base"]["name"],
        "HEAD~1"
    );
}

#[test]
fn an_edit_made_while_the_tests_run_is_not_what_is_diagnosed() {
    let project = Project::with_lib(LIB);
    let library = project.path("src/lib.rs");
    let mends = format!("#[test] fn mends() {{ std::fs::write({library:?}, {LIB:?}).unwrap() }}");
    project.write("tests/a.rs", mends).commit();
    project.edit("src/lib.rs", "n * 2", "n + 2");
    let answer = diagnose(&project, "--base HEAD --tests");
    assert_eq!(project.read("src/lib.rs"), LIB);
    let test = assert_cause(&answer, "tests::doubles", "PRODUCT_BUG");
    assert_eq!(test["changed_lines"][0]["line"], 2);
}

#[test]
fn an_inline_test_is_told_from_the_code_beside_it() {
    let project = committed(&[]);
    project
        .edit("src/lib.rs", "n * 2", "n + n")
        .edit("src/lib.rs", "(3), 6", "(3), 7");
    let test = assert_cause(&diagnose(&project, ""), "tests::doubles", "TEST_BUG");
    assert_eq!(test["changed_lines"][0]["line"], 9);

    project.edit("src/lib.rs", "n + n", "n * n");
    assert_cause(&diagnose(&project, ""), "tests::doubles", "MIXED");
}

#[test]
fn halves_that_break_it_only_together_are_mixed() {
    let project = committed(&[]);
    project
        .edit("src/lib.rs", "n * 2", "n + 3")
        .edit("src/lib.rs", "(3), 6", "(4), 8");
    assert_cause(
        &diagnose(&project, "").says("together"),
        "tests::doubles",
        "MIXED",
    );
}

#[test]
fn a_test_that_alternates_is_flaky() {
    let answer = diagnose(
        &committed(&[("tests/a.rs", ALTERNATES)]),
        "--base HEAD --reruns 3",
    );
    let test = assert_cause(&answer, "alternates", "FLAKY");
    assert_eq!(
        ["failed", "runs", "at_base", "source"].map(|key| test["flakiness"][key].clone()),
        [json!(2), json!(4), json!(true), json!(null)]
    );
}

#[test]
fn a_poisoned_lock_points_at_the_first_failure() {
    let project = committed(&[(
        "tests/lock.rs",
        "static LOCK: std::sync::Mutex<()> = std::sync::Mutex::new(());
         #[test] fn a_first() { let _held = LOCK.lock().unwrap(); assert_eq!(demo::double(3), 6); }
         #[test] fn b_second() { drop(LOCK.lock().unwrap()); }",
    )]);
    project.edit("src/lib.rs", "n * 2", "n + 2");
    let answer =
        diagnose(&project, "--test lock -- --test-threads 1").says("on a poisoned lock: b_second");
    assert_cause(&answer, "a_first", "PRODUCT_BUG");
    assert_eq!(
        assert_cause(&answer, "b_second", "NO_BUG")["caused_by"],
        json!(["a_first"])
    );
}

#[test]
fn the_test_that_interferes_is_named() {
    let project = committed(&[(
        "tests/order.rs",
        r#"#[test] fn a() {} #[test] fn b_sets() { std::env::set_var("LEFT", "1") } #[test] fn c() {}
           #[test] fn d_reads() { assert!(std::env::var("LEFT").is_err()) }"#,
    )]);
    let answer = diagnose(&project, "--base HEAD -- --test-threads 1");
    assert_eq!(
        assert_cause(&answer, "d_reads", "TEST_BUG")["caused_by"],
        json!(["b_sets"])
    );
}

#[test]
fn a_broken_machine_excuses_no_other_failure() {
    let project = committed(&[(
        "tests/a.rs",
        r#"#[test] fn needs() { std::env::var("DEMO_UNSET_URL").expect("DEMO_UNSET_URL must be set"); }
           #[test] fn was_red() { assert_eq!(1, 2) }"#,
    )]);
    project.edit("src/lib.rs", "n * 2", "n + 2");
    let answer = diagnose(&project, "");
    assert_eq!(
        assert_cause(&answer, "needs", "INFRASTRUCTURE")["root_cause_layer_name"],
        "configuration"
    );
    assert_eq!(answer.json()["machine"]["probes"][0]["confirms"], true);
    assert_eq!(
        assert_cause(&answer, "was_red", "UNKNOWN")["finding"],
        "fails at HEAD too"
    );
    assert_cause(&answer, "tests::doubles", "PRODUCT_BUG");
}

#[test]
fn a_rules_layer_is_what_it_states_whatever_its_id() {
    let rules = "
        [[rule]]
        id = 'library-db-down'
        class = 'ENVIRONMENT_ERROR'
        pattern = 'the catalogue is away'
        [[rule]]
        id = 'library-link-down'
        class = 'ENVIRONMENT_ERROR'
        layer = 'network'
        pattern = 'the branch is away'";
    let tests = r#"#[test] fn lends() { panic!("the catalogue is away") }
        #[test] fn orders() { panic!("the branch is away") }"#;
    let project = committed(&[
        (".config/failure-classify.toml", rules),
        ("tests/a.rs", tests),
    ]);
    let answer = diagnose(&project, "--base HEAD --test a");
    for (name, layer) in [("lends", "machine"), ("orders", "network")] {
        let test = assert_cause(&answer, name, "INFRASTRUCTURE");
        assert_eq!(test["root_cause_layer_name"], layer);
    }
}

#[test]
fn the_specification_can_be_the_cause() {
    let project = committed(&[
        (
            ".config/failure-classify.toml",
            "[spec]\nfiles = [\"spec.md\"]\n",
        ),
        ("spec.md", "- NUM-1: Doubling is exact.\n"),
        (
            "tests/a.rs",
            "/// Spec: NUM-1\n#[test] fn linked() { assert_eq!(demo::double(1), 2) }\n/// Spec: NUM-9\n#[test] fn lost() { panic!() }",
        ),
    ]);
    project
        .edit("src/lib.rs", "n * 2", "n * 4")
        .edit("spec.md", "exact", "done twice");
    let answer = diagnose(&project, "--test a").says("done twice");
    assert_cause(&answer, "linked", "SPEC_MISMATCH");
    assert_eq!(
        assert_cause(&answer, "lost", "SPEC_MISMATCH")["spec"][0]["status"],
        "missing"
    );
}

#[test]
fn a_new_test_is_undecided_unless_it_shows_where_it_fails() {
    let project = committed(&[]);
    project.write(
        "tests/new.rs",
        r#"#[test] fn ahead() { assert_eq!(demo::double(0), 1) }
           #[test] fn overflows() { demo::double(u32::MAX); }
           #[test] fn reads() { std::fs::read("tests/data/in.csv").expect("tests/data/in.csv"); }"#,
    );
    let answer = diagnose(&project, "");
    assert_cause(&answer, "ahead", "UNKNOWN");
    assert_cause(&answer, "overflows", "PRODUCT_BUG");
    assert_cause(&answer, "reads", "TEST_BUG");
}

#[test]
fn a_moved_doctest_and_a_build_error_are_diagnosed() {
    let documented = format!("/// ```\n/// assert_eq!(demo::double(1), 2);\n/// ```\n{LIB}");
    let project = committed(&[("src/lib.rs", &documented)]);
    project
        .edit("src/lib.rs", "n * 2", "n + 3")
        .edit("src/lib.rs", "///", "// Moved.\n///");
    assert_cause(
        &diagnose(&project, ""),
        "src/lib.rs - double (line 2)",
        "PRODUCT_BUG",
    );

    project.edit("src/lib.rs", "n + 3", "m");
    let report = diagnose(&project, "").json();
    assert_eq!(
        report["summary"]["by_classification"],
        json!({"PRODUCT_BUG": 1})
    );
}

#[test]
fn a_failure_that_prints_no_place_is_recognised_in_a_copy() {
    let project = committed(&[(
        "tests/a.rs",
        "#[test] fn returns() -> Result<(), u32> { if demo::double(3) == 6 { Ok(()) } else { Err(1) } }
        #[test] fn aborts() { if demo::double(3) != 6 { std::process::abort() } }",
    )]);
    project.edit("src/lib.rs", "n * 2", "n + 2");
    let answer = diagnose(&project, "--test a");
    assert_cause(&answer, "returns", "PRODUCT_BUG");
    assert_cause(&answer, "aborts", "PRODUCT_BUG");
}

#[test]
fn a_returned_error_with_no_place_is_recognised_in_a_copy() {
    let test = r#"#[test] fn returns() -> Result<(), String> { (demo::double(3) == 6).then_some(()).ok_or("odd".into()) }"#;
    let project = committed(&[("tests/a.rs", test)]);
    project.edit("src/lib.rs", "n * 2", "n + 2");
    assert_cause(&diagnose(&project, "--test a"), "returns", "PRODUCT_BUG");
}

#[test]
fn a_test_that_rewrites_its_expectation_is_no_flake() {
    let test = r#"#[test] fn table() {
        let made = demo::double(21).to_string();
        let kept = std::fs::read_to_string("tests/table.txt").unwrap();
        std::fs::write("tests/table.txt", &made).unwrap();
        assert_eq!(made, kept);
    }"#;
    let project = committed(&[("tests/a.rs", test), ("tests/table.txt", "42")]);
    project.edit("src/lib.rs", "n * 2", "n + 2");
    assert_cause(&diagnose(&project, "--test a"), "table", "PRODUCT_BUG");
}

#[test]
fn a_scratch_file_does_not_hide_the_bug_of_a_branch() {
    let project = committed(&[]);
    project.git("checkout -qb topic");
    project.edit("src/lib.rs", "n * 2", "n + 2").commit();
    project.write("notes.txt", "");
    let answer = diagnose(&project, "--lib").says("passes at main");
    assert_cause(&answer, "tests::doubles", "PRODUCT_BUG");
    let investigation = &answer.json()["investigation"];
    assert_eq!(investigation["base"]["name"], "HEAD");
    assert_eq!(investigation["earlier_base"]["name"], "main");
}

#[test]
fn the_log_shows_each_step_and_no_secret() {
    let project = committed(&[]);
    project.edit("src/lib.rs", "n * 2", "n + 2");
    let logged = |level: &str| {
        let mut command = project.command("--diagnose -- --skip kiln-door-key-2931");
        command.env("CARGO_FAILURE_CLASSIFY_LOG", level);
        Answer::of(command.env("DOOR_TOKEN", "kiln-door-key-2931"))
    };
    let answer = logged("trace").exits(101);
    for words in [
        r#"experiment{name="base""#,
        "seen=Passed",
        "--skip",
        "git{args=",
        "row=OldTestsFailOnNewCode",
    ] {
        assert!(answer.stderr.contains(words), "{words}\n{}", answer.stderr);
    }
    assert!(!answer.stderr.contains("kiln-door-key-2931"));
    logged("loud").exits(1).says("`info`");
}
