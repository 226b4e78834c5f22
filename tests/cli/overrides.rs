//! `override`, and what it does to later reports.

use crate::history::log_of;
use crate::support::Project;

const CONFIG: &str = ".config/failure-classify.toml";
const LOG: &str = "log 1.log --store s --format full";

fn after_a_log() -> Project {
    let project = Project::empty();
    project.write("1.log", log_of(&[("sums", "no"), ("sums_twice", "no")]));
    project.run(LOG).exits(0);
    project
}

fn correct(project: &Project, args: &str) {
    project.run(&format!("override --store s {args}")).exits(0);
}

#[test]
fn an_override_holds_for_that_failure_alone_and_stays_red() {
    let project = after_a_log();
    correct(
        &project,
        "sums --cause automation_bug --class io-backend --why 'no tape'",
    );
    let answer = project.run(&format!("{LOG} --check")).exits(101);
    let (report, test) = (answer.json(), answer.test("sums"));
    assert_eq!(test["cause"], "TEST_BUG");
    assert_eq!(test["overridden"], true);
    assert_eq!(test["evidence"][0]["source"], "override");
    assert_eq!(report["failures_grouped"]["IO_BACKEND"][0], "sums");
    assert_eq!(report["summary"]["by_classification"]["TEST_BUG"], 1);
    assert_eq!(report["groups"][0]["class"], "IO_BACKEND");
    assert_eq!(report["groups"][1]["tests"][0], "sums_twice");
    assert_eq!(
        answer.says("no tape").test("sums_twice")["overridden"],
        false
    );

    project.write("1.log", log_of(&[("sums", "worse")]));
    assert_eq!(project.run(LOG).test("sums")["overridden"], false);
}

#[test]
fn overrides_and_history_carry_over_between_a_run_and_its_log() {
    let project = Project::with_lib(
        "/// ```\n/// assert_eq!(demo::one(), 2);\n/// ```\npub fn one() -> u8 { 1 }
        #[test] fn inside() { assert_eq!(one(), 3) }",
    );
    project.write(
        "tests/api.rs",
        "#[test] fn outside() { assert_eq!(demo::one(), 4) }",
    );
    let file = std::fs::File::create(project.path("1.log")).unwrap();
    let mut cargo = project.program(env!("CARGO"));
    cargo.args(["test", "--no-fail-fast"]);
    cargo.stdout(file.try_clone().unwrap()).stderr(file);
    assert_eq!(cargo.status().unwrap().code(), Some(101));

    let names = ["inside", "outside", "src/lib.rs - one (line 1)"];
    let run = (
        "--store s --format full",
        [
            "demo inside",
            "demo::api outside",
            "demo::doc/lib src/lib.rs - one #1",
        ],
    );
    let log = (
        LOG,
        [
            "demo src/lib.rs inside",
            "tests/api.rs outside",
            "demo doctests src/lib.rs - one",
        ],
    );
    for ((first, _), (second, ids)) in [(run, log), (log, run)] {
        project.run(first);
        for name in names {
            correct(&project, &format!("'{name}' --cause flaky --why timing"));
        }
        let answer = project.run(second);
        assert_eq!(names.map(|name| answer.test(name)["id"].take()), ids);
        for name in names {
            assert_eq!(answer.test(name)["overridden"], true, "{second}: {name}");
        }
        let history = project.run("history --store s --format json").json();
        let ongoing = history["ongoing"].as_array().unwrap();
        let runs: Vec<_> = ongoing.iter().map(|it| &it["failing_runs"]).collect();
        assert_eq!(runs, [2, 2, 2], "{second}: {history:#}");
        assert!(history["new"][0].is_null(), "{second}: {history:#}");

        std::fs::remove_file(project.path(CONFIG)).unwrap();
        std::fs::remove_dir_all(project.path("s")).unwrap();
    }
}

#[test]
fn edits_keep_comments_and_line_ends() {
    let project = after_a_log();
    project.write(CONFIG, "\u{feff}# Ours.\r\n");
    correct(&project, "sums --cause flaky --why first");
    correct(&project, "twice --cause flaky --why other");
    project.edit(CONFIG, "\"first\"", "\"first\" # Ask QA.");
    correct(&project, "sums --class unknown --why second");
    let text = project.read(CONFIG);
    assert!(
        text.starts_with("\u{feff}# Ours.\r\n\r\n[[override]]\r\n"),
        "{text}"
    );
    assert!(text.contains("\"second\" # Ask QA.\r\n"), "{text}");
    assert_eq!(text.matches("FLAKY").count(), 1, "{text}");

    project
        .run("override sum --remove")
        .exits(1)
        .says("more than one");
    project.run("override sums --remove").exits(0);
    assert!(project.read(CONFIG).starts_with("\u{feff}# Ours."));
    project.run("override twice --remove").exits(0);
    assert_eq!(project.read(CONFIG).trim_end(), "\u{feff}# Ours.");
}

#[test]
fn the_file_is_written_at_the_workspaces_root() {
    let project = Project::with_lib("");
    project.write("1.log", log_of(&[("sums", "no")]));
    project.run("log 1.log").exits(0);
    let mut command = project.command("override sums --cause FLAKY --why timing");
    crate::support::Answer::of(command.current_dir(project.path("src"))).exits(0);
    assert!(project.read(CONFIG).contains("why = \"timing\""));
}

#[test]
fn mistakes_are_explained_and_write_nothing() {
    let project = after_a_log();
    for (args, complaint) in [
        ("sums --why x", "--cause"),
        ("sums --cause flaky", "--why"),
        ("sums --cause flaky --why ' '", "--why is empty"),
        ("sums --cause gremlins --why x", "PRODUCT_BUG"),
        ("sum --cause flaky --why x", "more than one failure"),
        ("sums --cause flaky --why x --run 1", "has no run"),
        ("sums --remove", "no overrides"),
    ] {
        let answer = project.run(&format!("override --store s {args}"));
        answer.exits(1).says(complaint);
    }
    assert!(!project.path(CONFIG).exists());
}

#[test]
fn a_bad_override_is_refused_with_its_line() {
    let project = after_a_log();
    let good =
        "[[override]]\ntest = 'a'\nsignature = '0123456789abcdef'\ncause = 'FLAKY'\nwhy = 'x'\n";
    for (text, complaint) in [
        (good.replace("cdef", ""), ":3: an override's signature"),
        (good.replace("cause", "#"), ":2: an override corrects"),
        (good.replace("'x'", "''"), ":5: an override gives no"),
        (format!("{good}date = 'today'"), ":6: this is not a date"),
        (good.repeat(2), ":7: this failure is already"),
    ] {
        project.write(CONFIG, &text);
        project.run(LOG).exits(1).says(complaint);
        let answer = project.run("override sums --store s --cause flaky --why x");
        answer.exits(1).says(complaint);
        assert_eq!(project.read(CONFIG), text);
    }
}
