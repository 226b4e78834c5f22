use super::*;
use crate::model::{Failure, Ignored, Results};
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
