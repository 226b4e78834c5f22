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
