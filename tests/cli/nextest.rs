//! `--runner nextest`.

use serde_json::json;

#[cfg(unix)]
use crate::agent::turn;
use crate::causes::assert_cause;
use crate::excuses::{ALLOW, tells_bad_rows_apart};
use crate::support::{Answer, Project};

const CONFIG: &str = ".config/nextest.toml";

/// Passes only with a process for each test, and only under the default filter.
const LIB: &str = r#"static LOGGER: std::sync::OnceLock<u8> = std::sync::OnceLock::new();
/// ```
/// assert_eq!(demo::double(2), 4);
/// ```
pub fn double(n: u32) -> u32 {
    n * 2
}
#[test] fn as_json() { LOGGER.set(1).unwrap(); assert_eq!(double(3), 6); }
#[test] fn as_text() { LOGGER.set(2).unwrap(); }
#[test] fn live_service() { panic!("left out"); }
#[test] #[ignore] fn slow() { assert_eq!(double(5), 11, "off by one") }
"#;

fn nextest_team(settings: &str) -> Project {
    let project = Project::with_lib(LIB);
    let config = format!("[profile.default]\ndefault-filter = 'not test(live_)'\n{settings}");
    project
        .write(CONFIG, config)
        .write("tests/api.rs", "#[test] fn answers() {}");
    project
        .write(
            ".config/failure-classify.toml",
            "[run]\nrunner = 'nextest'\n",
        )
        .commit();
    project
}

/// With no doctest and no other suite, which is quicker.
fn small_team(lib: &str, settings: &str) -> Project {
    let project = Project::with_lib(lib);
    project
        .edit("Cargo.toml", "[package]", "lib.doctest = false\n[package]")
        .write(CONFIG, settings)
        .write(".config/failure-classify.toml", "run.runner = 'nextest'")
        .commit();
    project
}

fn with_variable(project: &Project, name: &str, value: &str, args: &str) -> Answer {
    Answer::of(project.command(args).env(name, value))
}

fn passed(answer: &Answer) -> u64 {
    answer.json()["summary"]["passed"].as_u64().unwrap()
}

#[test]
#[ignore = "needs nextest"]
fn it_runs_nextests_selection_and_the_doctests() {
    let project = nextest_team("[profile.all]\ndefault-filter = 'all()'\n");
    let run = |args: &str| project.run(&format!("--format full {args}"));
    assert_eq!(passed(&run("").exits(0)), 4);
    assert_eq!(passed(&run("-E 'test(as_text)' -j 1").exits(0)), 1);
    assert_eq!(passed(&run("as_json double").exits(0)), 2);
    assert_eq!(run("-P all").exits(101).failures(), ["live_service"]);
    assert_eq!(run("--run-ignored only").exits(101).failures(), ["slow"]);
    let parts = [1, 2].map(|part| passed(&run(&format!("--partition count:{part}/2")).exits(0)));
    assert_eq!(parts[0] + parts[1], 4);
    run("-E 'test(nothing)'").exits(101).says("no test ran");
    run("-P absent")
        .exits(101)
        .says("profile `absent` not found");
    run("--runner cargo --lib").exits(101);
}

#[test]
#[ignore = "needs nextest"]
fn a_failure_has_cargos_id_a_rerun_and_a_culprit() {
    let project = nextest_team("junit.path = 'own.xml'\n");
    project.edit("src/lib.rs", "n * 2", "n + 2");
    let test = assert_cause(
        &project.run("--diagnose --format full").exits(101),
        "as_json",
        "PRODUCT_BUG",
    );
    assert_eq!(test["culprit"]["hunks"][0]["start"], 6);
    assert_eq!(test["rerun"], "cargo nextest run --lib -- --exact as_json");
    let own = project.read("target/nextest/default/own.xml");
    assert!(
        own.contains("\"answers\"") && own.contains("<failure"),
        "{own}"
    );
    assert!(
        project
            .run("report --format junit")
            .stdout
            .contains("classname=\"demo::api\" time=\"")
    );

    let again = project.run("--failed --format full").exits(101);
    assert_eq!(
        (again.failures(), passed(&again)),
        (vec!["as_json".to_owned()], 0)
    );
    let by_cargo = project
        .run("--runner cargo --format full as_json")
        .test("as_json");
    assert_eq!(
        (&by_cargo["id"], &by_cargo["signature"]),
        (&test["id"], &test["signature"])
    );
    project.commit();
    project.run("--allow preexisting --base HEAD").exits(0);
}

#[test]
#[ignore = "needs nextest"]
fn a_test_that_passes_on_a_retry_is_green_shown_and_flaky() {
    let project = nextest_team("retries = 1\njunit.path = 'own.xml'\n");
    project.write("tests/api.rs", crate::causes::ALTERNATES);
    let answer = project
        .run("--format full")
        .exits(0)
        .says("too early")
        .says("passed only on a retry");
    assert_eq!(
        answer.json()["passed_on_retry"][0]["id"],
        "demo::api alternates"
    );
    assert_eq!(
        project.run("history --format json").json()["flaky"][0]["id"],
        "demo::api alternates"
    );
    project.write("nextest.log", project.cargo("nextest run").stderr);
    for log in ["nextest.log", "target/nextest/default/own.xml"] {
        let report = project.run(&format!("log {log} --format full")).json();
        assert_eq!(
            report["passed_on_retry"][0]["message"], "too early",
            "{log}"
        );
    }
    assert_eq!(
        project.run("--flaky-result fail").exits(101).failures(),
        ["alternates"]
    );
}

#[cfg(unix)]
#[test]
#[ignore = "needs nextest"]
fn crashes_hangs_exits_and_leaks_keep_their_kind() {
    let project = nextest_team("leak-timeout = { period = '100ms', result = 'fail' }\n");
    project.write(
        "tests/api.rs",
        r#"
        #[test] fn aborts() { std::process::abort() }
        #[test] fn hangs() { loop { std::thread::park() } }
        #[test] fn quits() { std::process::exit(3) }
        #[test] fn leaks() { std::process::Command::new("sleep").arg("3").spawn().unwrap(); }"#,
    );
    let answer = project
        .run("--test api --timeout 2s --format full")
        .exits(101);
    let endings = ["aborts", "hangs", "quits"].map(|name| answer.test(name)["ending"].clone());
    assert_eq!(
        endings,
        [json!("crashed"), json!("timed_out"), json!("exited")]
    );
    assert!(
        answer.test("leaks")["message"]
            .as_str()
            .unwrap()
            .contains("LEAK")
    );
}

#[cfg(unix)]
#[test]
#[ignore = "needs nextest"]
fn a_setup_script_that_fails_or_an_early_stop_is_never_excused() {
    let project = nextest_team("");
    project.edit("src/lib.rs", "n * 2", "n + 2").commit();
    project
        .run("--max-fail 1 -j 1 --allow preexisting --base HEAD")
        .exits(101);
    let script = "experimental = ['setup-scripts']\nscripts.setup.db.command = 'sh -c \"echo no database; exit 1\"'\n\
        [[profile.default.scripts]]\nfilter = 'all()'\nsetup = 'db'\n";
    project.write(CONFIG, script).commit();
    project
        .run("--tests --allow preexisting --base HEAD")
        .exits(101)
        .says("setup script failed")
        .says("no database");
}

#[test]
#[ignore = "needs nextest"]
fn the_other_commands_work_through_it() {
    let project = nextest_team("");
    for shard in [1, 2] {
        project
            .run(&format!(
                "--shard {shard}/2 --output full=target/{shard}.json"
            ))
            .exits(0);
    }
    assert_eq!(
        passed(
            &project
                .run("merge target/1.json target/2.json --format full")
                .exits(0)
        ),
        4
    );
    project.run("repro slow --expect 'off by one'").exits(0);

    project.edit("src/lib.rs", "n * 2", "n + 2").git("add -A");
    project.edit("src/lib.rs", "n + 2", "n * 2");
    assert_eq!(project.run("--staged").exits(101).failures(), ["as_json"]);
    project.git("add -A");
    project.run("gate check --base HEAD").exits(0);
    project
        .edit("src/lib.rs", "n * 2", "n + 2")
        .edit("src/lib.rs", "(3), 6", "(3), 5");
    project
        .run("gate check --base HEAD")
        .exits(3)
        .says("base-test-fails");
}

#[test]
#[ignore = "needs nextest"]
fn an_archive_is_run_but_not_diagnosed() {
    let project = nextest_team("");
    project
        .cargo("nextest archive --archive-file target/tests.tar.zst")
        .exits(0);
    let run = |args: &str| project.run(&format!("--archive-file target/tests.tar.zst {args}"));
    assert_eq!(passed(&run("--format full").exits(0)), 3);
    run("--diagnose")
        .exits(1)
        .says("cannot run the binaries of --archive-file");
}

#[test]
fn a_nextest_team_is_told_of_the_runner() {
    let project = Project::with_lib("#[test] fn passes() {}");
    project.write(CONFIG, "");
    project
        .run("--lib")
        .exits(0)
        .says("nextest.toml is not used; give --runner nextest");
    assert!(
        !project
            .run("--lib --runner cargo")
            .stderr
            .contains("nextest")
    );
    project
        .run("--lib --runner cargo run")
        .exits(1)
        .says("or `--runner nextest`");
}

#[cfg(unix)]
#[test]
fn a_missing_or_old_nextest_is_refused_with_the_way_to_get_it() {
    use std::os::unix::fs::PermissionsExt;
    let project = Project::with_lib("");
    let program = project.outside().join("bin/cargo-nextest");
    std::fs::create_dir(program.parent().unwrap()).unwrap();
    for (script, complaint) in [
        ("exit 1", "is not installed"),
        ("echo cargo-nextest 0.9.50", "0.9.50 is too old"),
    ] {
        std::fs::write(&program, format!("#!/bin/sh\n{script}")).unwrap();
        std::fs::set_permissions(&program, PermissionsExt::from_mode(0o755)).unwrap();
        let mut command = project.command("--runner nextest");
        Answer::of(command.env("CARGO_HOME", project.outside()))
            .exits(1)
            .says(complaint)
            .says("cargo install");
    }
}

#[test]
#[ignore = "needs nextest"]
fn allow_tells_the_bad_rows_of_a_table_apart() {
    let project = tells_bad_rows_apart("--runner nextest --lib");
    // The run itself then shows only the error.
    let settings = "[profile.default.junit]\npath = 'own.xml'\nstore-failure-output = false";
    project.write(CONFIG, settings);
    let allow = format!("{ALLOW} --runner nextest --lib");
    project.run(&allow).exits(101).says("prints something new");
    project.run(&format!("{allow} --no-capture")).exits(101);
}

#[cfg(unix)]
#[test]
#[ignore = "needs nextest"]
fn setup_scripts_run_in_the_order_of_the_file() {
    let project = small_team(
        r#"#[test] fn reads() { assert_eq!(std::fs::read("target/order").unwrap(), b"z\na\n") }"#,
        r#"experimental = ["setup-scripts"]
        [scripts.setup.z]
        command = "sh -c 'echo z > target/order'"
        [[profile.default.scripts]]
        filter = "all()"
        setup = ["a", "z"]
        [scripts.setup.a]
        command = "sh -c 'echo a >> target/order'""#,
    );
    assert_eq!(passed(&project.run("--format full").exits(0)), 1);
}

/// The second test is slow while the folder `slow` is there, and removes it.
#[cfg(unix)]
const SLOW_ONCE: &str = r#"pub fn double(n: u32) -> u32 { n * 2 }
#[test] fn a_quick() {}
#[test] fn b_slow() {
    let slow = std::path::Path::new(&std::env::var("DEMO_OUTSIDE").unwrap()).join("slow");
    if std::fs::remove_dir(slow).is_ok() { loop { std::thread::park() } }
}
#[test] fn c_doubles() { assert_eq!(double(3), 6) }
"#;
#[cfg(unix)]
const GLOBAL_TIMEOUT: &str = "[profile.default]\nglobal-timeout = '3s'\ntest-threads = 1\n";

#[cfg(unix)]
#[test]
#[ignore = "needs nextest"]
fn a_run_that_the_global_timeout_ends_is_incomplete_and_never_excused() {
    let project = small_team(SLOW_ONCE, GLOBAL_TIMEOUT);
    let slow_down = || std::fs::create_dir(project.outside().join("slow")).unwrap();
    project.edit("src/lib.rs", "n * 2", "n + 2");

    slow_down();
    let answer = turn(&project, "");
    assert_eq!(answer["decision"], "block", "{answer:#}");
    assert!(answer["reason"].to_string().contains("global timeout"));

    slow_down();
    let answer = project
        .run("--allow flaky --allow preexisting --base HEAD --format full")
        .exits(101)
        .says("nextest ended the run due to global timeout")
        .says("no result for 2 tests, such as `demo b_slow`");
    assert_eq!(answer.json()["run"]["complete"], false);
    assert_eq!(answer.failures(), ["nextest"]);
    assert_eq!(passed(&answer), 1);

    for args in ["--failed --format full", "--changed --format full"] {
        let answer = project.run(args).exits(101);
        assert_eq!(answer.failures(), ["c_doubles"]);
        assert_eq!(answer.json()["run"]["warnings"], json!([]));
    }
    project.edit("src/lib.rs", "n + 2", "n * 2");
    project.run("--failed").exits(0);
    project.run("--failed").says("no test is known to fail");
}

#[cfg(unix)]
#[test]
#[ignore = "needs nextest"]
fn a_test_that_answers_the_global_timeout_by_exiting_with_zero_has_not_passed() {
    let project = small_team(
        r#"#[test] fn serves() {
            use std::os::unix::process::CommandExt;
            let script = "trap 'exit 0' TERM; sleep 60 & wait";
            panic!("{}", std::process::Command::new("sh").args(["-c", script]).exec());
        }"#,
        GLOBAL_TIMEOUT,
    );
    let answer = project.run("--format full").exits(101);
    assert_eq!(passed(&answer.says("global timeout")), 0);
}

#[test]
#[ignore = "needs nextest"]
fn a_stop_that_was_asked_for_and_a_refused_option_are_plain_failures() {
    let project = small_team("#[test] fn a() { panic!() } #[test] fn b() {}", "");
    for (args, failure, words) in [
        (
            "--fail-fast -j 1",
            "a",
            "an early stop skipped 1 test of demo",
        ),
        ("--retries many", "nextest", "invalid value 'many'"),
    ] {
        let answer = project.run(&format!("{args} --format full")).exits(101);
        assert_eq!(answer.failures(), [failure]);
        assert_eq!(answer.says(words).json()["run"]["complete"], true);
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs nextest"]
fn a_failure_that_leaks_keeps_its_error() {
    let project = small_team(
        r#"#[test] fn serves() {
            let mut server = std::process::Command::new("sleep").arg("3").spawn().unwrap();
            assert_eq!(2 + 2, 5, "wrong sum");
            server.kill().unwrap();
        }"#,
        "",
    );
    let answer = project.run("--format full").exits(101).says("src/lib.rs:3");
    assert!(
        answer.test("serves")["message"]
            .to_string()
            .contains("wrong sum")
    );
}

#[test]
#[ignore = "needs nextest"]
fn a_profile_from_the_variable_is_one_from_the_option() {
    let project = nextest_team("[profile.all]\ndefault-filter = 'all()'\n");
    let in_all = |args| with_variable(&project, "NEXTEST_PROFILE", "all", args);
    in_all("--lib").exits(101);
    in_all("--lib -P default").exits(0);
    project.run("--lib").exits(0);
    let again = "--failed --format full";
    for answer in [in_all(again), project.run(again)] {
        assert_eq!(
            answer.exits(101).test("live_service")["rerun"],
            "cargo nextest run -P all --lib -- --exact live_service"
        );
    }
}

#[test]
#[ignore = "needs nextest"]
fn the_variable_for_no_tests_ranks_between_the_option_and_the_configuration() {
    let project = small_team("", "");
    let run = |value, args| with_variable(&project, "NEXTEST_NO_TESTS", value, args);
    run("pass", "").exits(0);
    run("pass", "--no-tests=auto")
        .exits(101)
        .says("no test ran");
    run("never", "")
        .exits(1)
        .says("NEXTEST_NO_TESTS is `never`");
    run("fail", "--runner cargo").exits(0);
    project.write(
        ".config/failure-classify.toml",
        "run = { runner = 'nextest', no-tests = 'warn' }",
    );
    project.run("").exits(0);
    run("fail", "").exits(101);
}

#[test]
#[ignore = "needs nextest"]
fn a_tools_profile_keeps_its_report() {
    let project = small_team("#[test] fn fine() {}", "");
    project.write("tool.toml", "[profile.editor.junit]\npath = 'own.xml'");
    let tool = format!("editor:{}", project.path("tool.toml").display());
    let mut command = project.command("-P editor --format full --tool-config-file");
    assert_eq!(passed(&Answer::of(command.arg(tool)).exits(0)), 1);
    assert!(
        project
            .read("target/nextest/editor/own.xml")
            .contains("\"fine\"")
    );
}

#[test]
#[ignore = "needs nextest"]
fn a_stress_run_counts_each_test_once_and_fails_if_any_round_does() {
    let lib = format!("{}\n#[test] fn fine() {{}}", crate::causes::ALTERNATES);
    let answer = small_team(&lib, "")
        .run("--stress-count 4 --format full")
        .exits(101);
    assert_eq!(answer.failures(), ["alternates"]);
    assert_eq!(passed(&answer), 1);
}

#[test]
#[ignore = "needs nextest"]
fn a_flaky_failure_that_the_report_hides_has_its_tests_name() {
    let project = small_team(
        crate::causes::ALTERNATES,
        "[profile.default]\nretries = 1\nflaky-result = 'fail'\njunit.flaky-fail-status = 'success'",
    );
    let answer = project.run("--format full").exits(101).says("too early");
    assert_eq!(answer.failures(), ["alternates"]);
}

#[test]
#[ignore = "needs nextest"]
fn an_experiment_is_not_among_the_users_recorded_runs() {
    let project = small_team("#[test] fn fails() { panic!() }", "");
    let settings = project.outside().join("user.toml");
    let recording = "experimental.record = true\nrecord.enabled = true";
    std::fs::write(&settings, recording).unwrap();
    let recorded = |command: &mut std::process::Command| {
        command.env("NEXTEST_USER_CONFIG_FILE", &settings);
        Answer::of(command.env("NEXTEST_STATE_DIR", project.outside().join("state")))
    };
    recorded(&mut project.command("--diagnose")).exits(101);
    let files = walkdir::WalkDir::new(project.outside().join("state"));
    let logs = (files.into_iter().flatten()).filter(|file| file.file_name() == "run.log.zst");
    assert_eq!(logs.count(), 1);
}
