use super::*;
use crate::model::{
    Cause, Culprit, Ending, Failure, Flakiness, Frame, HALVES, Ignored, Investigation, NotRun,
    Results, StuckThread,
};
use crate::report::tests::{REFUSED, assembled, at, failure, report_of};
use crate::text::escape::printable;

fn summary(report: &Report, detail: Detail) -> String {
    let styled = super::summary(
        report,
        Screen {
            detail,
            width: None,
        },
    );
    anstream::adapter::strip_str(&styled).to_string()
}

fn rendered(format: Format, report: &Report) -> String {
    let mut out = Vec::new();
    render(format, report, &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

#[test]
fn the_json_formats_hold_the_record() {
    let report = report_of([failure("cart", "adds", "boom")]);
    let grouped: serde_json::Value =
        serde_json::from_str(&rendered(Format::Grouped, &report)).unwrap();
    let expected = serde_json::json!({
        "failures": ["adds"],
        "failures_by_class": {"ASSERTION_FAILURE": 1},
        "failures_grouped": {"ASSERTION_FAILURE": ["adds"]},
    });
    assert_eq!(grouped, expected);
    let full: Report = serde_json::from_str(&rendered(Format::Full, &report)).unwrap();
    assert_eq!(full, report);
}

#[test]
fn a_green_run_takes_one_line() {
    let shown = summary(&report_of([]), Detail::Normal);
    assert_eq!(shown, "      PASSED 7 passed in 1.50s\n");
}

#[test]
fn an_interrupted_or_empty_run_is_no_pass() {
    let mut interrupted = report_of([]);
    interrupted.run.complete = false;
    interrupted.run.warnings.push("stopped by SIGTERM".into());
    for detail in [Detail::Quiet, Detail::Normal, Detail::Verbose] {
        let shown = summary(&interrupted, detail);
        assert!(
            shown.starts_with("warning: stopped by SIGTERM\n INTERRUPTED"),
            "{shown}"
        );
        assert!(summary(&assembled(Results::default()), detail).contains("NO TESTS"));
    }
}

#[test]
fn ignored_tests_are_counted_with_their_needs() {
    let reasons = [Some("needs a GPU"), Some("needs a GPU"), Some("slow"), None];
    let ignored = reasons.map(|reason| Ignored {
        suite: "cart".into(),
        test: "draws".into(),
        reason: reason.map(String::from),
    });
    let report = assembled(Results {
        ignored: ignored.into(),
        ..Results::default()
    });
    let shown = summary(&report, Detail::Normal);
    assert!(shown.contains("2 tests that need a GPU\n"), "{shown}");
    assert!(shown.contains("4 ignored"), "{shown}");
}

#[test]
fn a_thousand_failures_at_one_site_take_a_few_lines() {
    let report = report_of((0..1000).map(|n| {
        let message = format!("index {n} is out of range");
        at("src/a.rs", 1, failure("cart", &format!("t{n}"), &message))
    }));
    assert_eq!(report.groups.len(), 1000);
    let shown = summary(&report, Detail::Normal);
    assert!(shown.lines().count() < 35, "{shown}");
    assert!(shown.contains("and 996 more"), "{shown}");
    assert!(summary(&report, Detail::Verbose).contains("index 999 is"));
}

#[test]
fn noise_never_pushes_out_a_regression() {
    let noise = (1..500).map(|n| at("tests/db.rs", n, failure("db", &format!("t{n}"), REFUSED)));
    let report = report_of(noise.chain([failure("cart", "adds", "boom")]));
    for detail in [Detail::Quiet, Detail::Normal] {
        let shown = summary(&report, detail);
        assert!(shown.find("adds").unwrap() < shown.find("ENVIRONMENT_ERROR").unwrap());
        assert!(shown.lines().count() < 60, "{shown}");
        assert!(shown.matches("help:").count() <= 1, "{shown}");
        assert!(
            shown.contains("and 480 more, 480 of them noise; -v"),
            "{shown}"
        );
    }
}

#[test]
fn a_class_by_name_says_so_and_an_expected_failure_is_explained() {
    let shown = |test| summary(&report_of([failure("cart", test, "boom")]), Detail::Normal);
    let by_name = shown("rejects_zero");
    assert!(by_name.contains("name alone"), "{by_name}");
    assert!(by_name.contains("real failure"), "{by_name}");
    assert!(!shown("adds").contains("name alone"));
}

#[test]
fn a_long_message_is_cut_in_both_directions() {
    let message = format!("{}\n", "é".repeat(5000)).repeat(100) + "the end";
    let shown = summary(
        &report_of([failure("cart", "adds", &message)]),
        Detail::Normal,
    );
    assert!(shown.contains("41 more lines") && shown.contains("the end"));
    assert!(shown.lines().all(|line| line.chars().count() < 220));
}

#[test]
fn users_text_stays_text_in_every_view() {
    let text = "::error::a\x1b[2J\r::warning::b\n ::notice::c ##[error]d \u{202e}\u{9b}";
    let mut report = report_of((0..5).map(|n| Failure {
        output: text.into(),
        rerun: Some(text.into()),
        ..at(text, 1, failure(text, text, &format!("{text}{}", n.max(1))))
    }));
    report.run.id = Some("1".into());
    report.run.warnings.push(text.into());

    let mut styled = String::new();
    for detail in [Detail::Quiet, Detail::Normal, Detail::Verbose] {
        styled += &super::summary(
            &report,
            Screen {
                detail,
                width: None,
            },
        );
    }
    let test = &report.per_test_analysis[0];
    styled += &explanation(&report, test, text.as_ref(), None);
    let styles = regex::Regex::new("\x1b\\[[0-9;]*m").unwrap();
    let mut shown = styles.replace_all(&styled, "").into_owned();
    for format in [Format::Grouped, Format::Full, Format::Human] {
        shown += &rendered(format, &report);
    }
    for line in shown.split('\n') {
        assert_eq!(printable(line), line);
    }
}

#[test]
fn every_line_but_a_command_fits_the_terminal() {
    let words = "the tide was 界 higher than the table says ".repeat(12);
    let report = report_of([Failure {
        output: format!("{words}\n{words}"),
        ..at(
            "src/a.rs",
            1,
            failure(
                "cart",
                "adds",
                &format!(
                    "assertion `left == right` failed: {words}\n  left: {words}1\n right: {words}2"
                ),
            ),
        )
    }]);
    for width in [40, 80, 120] {
        let (detail, width) = (Detail::Normal, Some(width));
        for line in super::summary(&report, Screen { detail, width }).lines() {
            assert!(Some(textwrap::core::display_width(line)) <= width, "{line}");
        }
    }
}

#[test]
fn one_large_family_hides_no_other_failure() {
    let many = (0..100).map(|n| at("src/a.rs", 1, failure("cart", &format!("t{n}"), "same")));
    let shown = summary(
        &report_of(many.chain([failure("cart", "adds", "boom")])),
        Detail::Quiet,
    );
    assert!(shown.contains("Failed adds: boom"), "{shown}");
}

fn stale(number: u32) -> Failure {
    let name = format!("t{number}");
    let diff = format!("---- expected\n++++ actual\n   1      - a\n        1 + b{number}");
    let message = format!("{diff}\nUpdate with SNAPSHOTS=overwrite");
    Failure {
        output: message.clone(),
        rerun: Some(format!("cargo test --lib -- --exact {name}")),
        rerun_prefix: Some("cargo test --lib -- --exact".into()),
        ..at("src/a.rs", number, failure("cart", &name, &message))
    }
}

fn blame(report: &mut Report, file: &str) {
    for (index, test) in report.per_test_analysis.iter_mut().enumerate() {
        let hunk =
            serde_json::json!({"file": file, "start": 100 + index, "end": 200, "added": ["b"]});
        let culprit: Culprit =
            serde_json::from_value(serde_json::json!({"hunks": [hunk]})).unwrap();
        (test.cause, test.culprit) = (Some(Cause::ProductBug), Some(culprit));
    }
}

#[test]
fn many_stale_snapshots_get_one_command() {
    let shown = summary(&report_of((1..=14).map(stale)), Detail::Normal);
    assert_eq!(shown.matches("to accept").count(), 1, "{shown}");
    let command = "to accept: SNAPSHOTS=overwrite cargo test --lib -- --exact ";
    let (_, names) = shown.split_once(command).unwrap();
    assert_eq!(names.lines().next().unwrap().split(' ').count(), 14);
}

#[test]
fn no_command_accepts_more_than_the_tests_that_it_names() {
    let with_its_suite = Failure {
        needs_company: true,
        suite_rerun: Some("cargo test --lib".into()),
        ..stale(1)
    };
    let unknown = Failure {
        rerun: None,
        rerun_prefix: None,
        ..stale(1)
    };
    for failures in [vec![with_its_suite.clone()], vec![unknown]] {
        let report = report_of(failures);
        for format in [Format::Human, Format::Markdown, Format::Html, Format::Junit] {
            let shown = rendered(format, &report);
            assert!(shown.contains("set SNAPSHOTS=overwrite, which"), "{shown}");
            assert!(!shown.contains("overwrite cargo"), "{shown}");
        }
    }
    let shown = summary(&report_of([with_its_suite, stale(2)]), Detail::Normal);
    assert!(
        shown.contains("overwrite cargo test --lib -- --exact t2\n"),
        "{shown}"
    );
    assert!(
        shown.contains("to accept: for t1, set SNAPSHOTS"),
        "{shown}"
    );
}

fn hangs(count: u32) -> Report {
    report_of((1..=count).map(|number| Failure {
        ending: Ending::TimedOut,
        ..at(
            "src/a.rs",
            number,
            failure("cart", &format!("t{number}"), "timed out"),
        )
    }))
}

#[test]
fn what_diagnose_shows_of_a_hang_is_said_once_and_only_where_it_can() {
    let mut report = hangs(3);
    for (system, times) in [("x86_64-unknown-linux-gnu", 1), ("aarch64-apple-darwin", 0)] {
        report.machine.system = Some(system.into());
        let shown = summary(&report, Detail::Normal);
        assert_eq!(
            shown.matches("--diagnose shows where").count(),
            times,
            "{shown}"
        );
    }
}

#[test]
fn hangs_with_one_culprit_each_show_where_they_are_stuck() {
    for (count, shown_count) in [(3, 3), (12, 4)] {
        let mut report = hangs(count);
        blame(&mut report, "src/b.rs");
        let culprit = report.per_test_analysis[0].culprit.clone();
        for test in &mut report.per_test_analysis {
            let function = format!("waits_in_{}", test.name);
            test.stuck = vec![StuckThread {
                awaits: false,
                is_the_tests: true,
                count: 1,
                frames: vec![Frame {
                    function,
                    location: None,
                }],
            }];
            (test.culprit, test.finding) = (culprit.clone(), Some("it hangs".into()));
        }
        let shown = summary(&report, Detail::Normal);
        assert_eq!(shown.matches("waits_in_").count(), shown_count, "{shown}");
        let whole = summary(&report, Detail::Verbose);
        assert_eq!(
            whole.matches("waits_in_").count(),
            count as usize,
            "{whole}"
        );
    }
}

#[test]
fn the_hangs_of_a_suite_are_told_once_and_listed_by_where_they_wait() {
    let mut report = hangs(3);
    for test in &mut report.per_test_analysis {
        let frame = |function: &str, line| Frame {
            function: function.into(),
            location: at("src/b.rs", line, failure("", "", "")).error.location,
        };
        let thread = |awaits, frames| StuckThread {
            awaits,
            is_the_tests: awaits,
            count: 1,
            frames,
        };
        test.stuck = vec![
            thread(true, vec![frame("block", 9)]),
            thread(false, vec![frame("locks", 4), frame(&test.name, 1)]),
        ];
    }
    let shown = summary(&report, Detail::Normal);
    assert_eq!(shown.matches("error[timeout]").count(), 1, "{shown}");
    assert_eq!(shown.matches("locks at").count(), 1, "{shown}");
    assert_eq!(
        shown.matches(": stuck at src/b.rs:4\n").count(),
        3,
        "{shown}"
    );
    assert!(shown.contains("an `await` that no stack shows"), "{shown}");
}

#[test]
fn a_flaky_test_is_not_called_noise_and_is_a_failure_if_the_base_is_steady() {
    for (at_base, line) in [
        (None, "Flaky adds: failed 3 of 10 runs\n"),
        (
            Some(false),
            "Failed adds: failed 3 of 10 runs; steady at the base\n",
        ),
    ] {
        let mut report = report_of([failure("cart", "adds", "boom")]);
        let test = &mut report.per_test_analysis[0];
        test.cause = Some(Cause::Flaky);
        test.flakiness = Some(Flakiness {
            failed: 3,
            runs: 10,
            at_base,
            ..Flakiness::default()
        });
        let shown = summary(&report, Detail::Normal);
        assert!(shown.contains(line) && !shown.contains("noise"), "{shown}");
    }
}

#[test]
fn the_test_nearest_to_a_culprit_speaks_for_the_others_which_do_not_repeat_it() {
    let test = |file, name: &str| at(file, 1, failure("cart", &name.repeat(30), name));
    let mut report = report_of([
        test("src/a.rs", "a"),
        test("src/b.rs", "b"),
        test("src/c.rs", "c"),
    ]);
    blame(&mut report, "src/b.rs");
    let culprit = report.per_test_analysis[0].culprit.clone();
    for test in &mut report.per_test_analysis {
        test.culprit = culprit.clone();
    }
    let (detail, width) = (Detail::Quiet, Some(60));
    let shown = super::summary(&report, Screen { detail, width });
    let shown = anstream::adapter::strip_str(&shown).to_string();
    assert!(shown.starts_with("      Failed bbb"), "{shown}");
    assert_eq!(shown.matches("src/b.rs:100").count(), 1, "{shown}");
    assert_eq!(shown.matches(": the same\n").count(), 2, "{shown}");
}

#[test]
fn only_a_half_that_gave_no_result_goes_unmentioned_after_a_search() {
    let mut report = report_of([failure("cart", "adds", "boom")]);
    blame(&mut report, "src/b.rs");
    let not_run = ["base", HALVES[1]].map(|phase| NotRun {
        phase: phase.into(),
        reason: "it does not build".into(),
    });
    report.investigation = Some(Investigation {
        not_run: not_run.into(),
        ..Investigation::default()
    });
    let shown = summary(&report, Detail::Normal);
    assert_eq!(shown.matches("gave no result").count(), 1, "{shown}");
    assert!(shown.contains("`base` gave no result"), "{shown}");
}

#[test]
fn a_test_that_fails_in_every_round_is_listed_with_its_error() {
    let mut report = report_of([failure("cart", "adds", "boom")]);
    report.per_test_analysis[0].flakiness = Some(Flakiness {
        failed: 3,
        runs: 3,
        ..Flakiness::default()
    });
    assert!(summary(&report, Detail::Quiet).contains("Failed adds: boom\n"));
}

#[test]
fn the_list_keeps_the_error_that_was_unwrapped() {
    let message = "called `Result::unwrap()` on an `Err` value: Cold";
    let shown = summary(
        &report_of([failure("cart", "adds", message)]),
        Detail::Quiet,
    );
    assert!(shown.contains("Failed adds: Err(Cold)\n"), "{shown}");
}

#[test]
fn a_review_of_snapshots_is_the_next_step_only_if_nothing_else_fails() {
    let table = "━ Snapshot Summary ━\n-old snapshot\n──┬──\n 1 │-a\n 1 │+b\n──┴──\n";
    let snapshot = Failure {
        output: table.into(),
        ..failure("cart", "adds", "snapshot assertion for 'adds' failed")
    };
    for (failures, next) in [
        (vec![snapshot.clone()], "Next cargo insta review"),
        (
            vec![snapshot, failure("cart", "pays", "boom")],
            "Next cargo failure-classify --failed",
        ),
    ] {
        let mut report = report_of(failures);
        report.run.id = Some("1".into());
        let shown = summary(&report, Detail::Normal);
        assert!(shown.contains(next), "{shown}");
    }
}

#[test]
fn no_snapshot_is_to_be_accepted_without_its_culprit() {
    let mut report = report_of((1..=40).map(stale));
    blame(&mut report, "src/b.rs");
    let shown = summary(&report, Detail::Normal);
    let command = shown.lines().find(|it| it.contains("to accept")).unwrap();
    let culprits = shown.matches("= culprit:").count();
    assert!(culprits < 40);
    assert_eq!(
        command.split_once("--exact ").unwrap().1.split(' ').count(),
        culprits
    );

    let markdown = rendered(Format::Markdown, &report);
    let row = markdown
        .lines()
        .find(|it| it.starts_with("| `t1`"))
        .unwrap();
    assert!(row.contains("differ") && row.contains("src/b.rs:1") && !row.contains("overwrite"));
    assert_eq!(
        rendered(Format::Html, &report).matches("\" open>").count(),
        20
    );
}

#[test]
fn a_narrow_terminal_cuts_no_place_and_no_short_difference() {
    let screen = Screen {
        detail: Detail::Normal,
        width: Some(80),
    };
    let message = "assertion `left == right` failed\n  left: \"4.5 m\"\n right: \"4.05 m\"";
    let mut report = report_of([failure("cart", &"long_".repeat(11), message)]);
    assert!(super::summary(&report, screen).contains("\"4.5 m\" != \"4.05 m\""));
    let file = "folder/".repeat(12) + "a.rs";
    blame(&mut report, &file);
    let shown = super::summary(&report, screen);
    assert_eq!(shown.matches(&format!("{file}:100")).count(), 2, "{shown}");
    assert_eq!(
        style::fit("it broke at src/lib.rs:120 today", 25),
        "it broke at …"
    );
}

#[test]
fn after_flaky_failures_alone_the_next_step_is_why_flaky() {
    let mut report = report_of((1..=2).map(stale));
    report.run.id = Some("1".into());
    report.per_test_analysis[0].cause = Some(Cause::Flaky);
    assert!(summary(&report, Detail::Quiet).contains("--failed"));
    report.per_test_analysis[1].cause = Some(Cause::Flaky);
    let shown = summary(&report, Detail::Quiet);
    assert!(
        shown.ends_with("Next cargo failure-classify why-flaky t1 --lib\n"),
        "{shown}"
    );
}
