//! The last lines of the summary, which are the first that people see.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anstyle::Style;

use super::fold::Family;
use super::screen::{Detail, Lines};
use super::style::{BOLD, GREEN, RED, YELLOW, clip};
use super::{list, narrowing, next_step};
use crate::model::{Ending, HALVES, NotRun, Origin, Report, SEARCH, TestAnalysis};
use crate::text::count;
use crate::text::escape::printable;

const MAX_NEEDS: usize = 4;

pub fn write(report: &Report, families: &[Family<'_>], detail: Detail, out: &mut Lines) {
    if !out.text.is_empty() {
        out.text.push('\n');
    }
    for warning in experiments_not_run(report, detail)
        .iter()
        .chain(&report.run.warnings)
    {
        out.push(
            &format!("{YELLOW}warning{YELLOW:#}: "),
            "  ",
            &printable(warning),
        );
    }
    list::write(families, detail, out);
    if let Some(needs) = needs(report, detail) {
        out.status(YELLOW, "Ignored", &needs);
    }
    if report.run.staged {
        out.status(
            BOLD,
            "Tested",
            "what is staged (git's index), not the working tree",
        );
    }
    if let Some(commit) = report
        .run
        .commit
        .as_ref()
        .filter(|_| report.run.commit_only)
    {
        out.status(
            BOLD,
            "Tested",
            &format!(
                "commit {}, not the working tree",
                commit.get(..9).unwrap_or(commit)
            ),
        );
    }
    if let Some(text) = narrowing::describe(report) {
        if detail == Detail::Verbose {
            for (suite, reason) in report.run.changed.iter().flat_map(|run| &run.reasons) {
                out.status(BOLD, "Ran", &format!("{suite}: {reason}"));
            }
        }
        out.status(BOLD, "Ran", &text);
    }
    let investigation = report.investigation.iter();
    for base in investigation.flat_map(|it| it.base.iter().chain(&it.earlier_base)) {
        let text = format!("{} ({}): {}", base.name, base.short_commit(), base.reason);
        out.status(BOLD, "Base", &text);
    }
    let (colour, word) = verdict(report);
    out.status(colour, word, &counts(report));
    if let Some(command) = next_step::command(report, families) {
        // It is never wrapped, so that it can be pasted.
        out.text += &format!("{BOLD}{:>12}{BOLD:#} {}\n", "Next", printable(&command));
    }
}

/// Says which gave no result, unless that no longer matters.
fn experiments_not_run(report: &Report, detail: Detail) -> Vec<String> {
    let tests = &report.per_test_analysis;
    let is_proven =
        |test: &TestAnalysis| test.culprit.as_ref().is_some_and(|it| it.proof.is_some());
    if tests.iter().all(is_proven) {
        return Vec::new();
    }
    let was_searched = |test: &TestAnalysis| {
        test.culprit.is_some() || test.evidence.iter().any(|it| it.source == SEARCH)
    };
    // Half of a change often does not build, and each search says what that meant for its test.
    let are_halves_told = detail != Detail::Verbose && tests.iter().all(was_searched);
    let mut warnings = Vec::new();
    for NotRun { phase, reason } in report.investigation.iter().flat_map(|it| &it.not_run) {
        if phase == SEARCH {
            warnings.push(format!("the search for a culprit ended early: {reason}"));
        } else if !(are_halves_told && HALVES.contains(&phase.as_str())) {
            warnings.push(format!("the experiment `{phase}` gave no result: {reason}"));
        }
    }
    warnings
}

pub fn verdict(report: &Report) -> (Style, &'static str) {
    match report.run.origin {
        Origin::Run if !report.run.complete => (RED, "INTERRUPTED"),
        Origin::Log if !report.run.complete => (RED, "INCOMPLETE"),
        _ if report.is_rejected() => (RED, "REJECTED"),
        _ if report.gate.is_some() && !report.is_red() => (GREEN, "ACCEPTED"),
        _ if report.is_red() => (RED, "FAILED"),
        _ if !report.per_test_analysis.is_empty() => (YELLOW, "ALLOWED"),
        _ if report.summary.passed == 0 && !has_skipped_a_suite(report) => (YELLOW, "NO TESTS"),
        _ => (GREEN, "PASSED"),
    }
}

fn has_skipped_a_suite(report: &Report) -> bool {
    let narrowing = report.run.changed.as_ref();
    narrowing.is_some_and(|narrowing| !narrowing.left_out.is_empty())
}

fn counts(report: &Report) -> String {
    let summary = &report.summary;
    let findings = report
        .gate
        .as_ref()
        .map_or(0, |gate| gate.findings.len() as u64);
    let failures = report.per_test_analysis.iter();
    let not_built = failures
        .filter(|it| it.ending == Ending::BuildError)
        .count() as u64;
    let has_run_tests =
        summary.total > findings + not_built || findings + not_built == 0 && report.gate.is_none();
    let parts: Vec<String> = [
        (findings, "found by the gate"),
        (not_built, "did not build"),
        (
            summary.failed.saturating_sub(findings + not_built),
            "failed",
        ),
        (summary.passed, "passed"),
        (summary.ignored, "ignored"),
        (summary.filtered_out, "filtered out"),
    ]
    .iter()
    .filter(|(number, what)| *number > 0 || *what == "passed" && has_run_tests)
    .map(|(number, what)| format!("{number} {what}"))
    .collect();
    let mut text = parts.join(", ");
    if summary.total == 0 && has_skipped_a_suite(report) {
        text = "no test needed to run; checked".to_owned();
    }
    if report.gate.is_some() && findings == 0 {
        text = format!(
            "no test is weakened{}{text}",
            if text.is_empty() { "" } else { "; " }
        );
    }
    if let Some(rounds) = report.run.rounds {
        text += &format!("; {}", count(rounds, "round"));
    }
    if report.run.origin == Origin::Run {
        text += &format!(" in {:.2}s", report.run.duration_seconds);
    }
    if !report.run.complete {
        text += match report.investigation {
            Some(_) => "; the diagnosis was not finished",
            None => "; the other tests have no result",
        };
    }
    text
}

/// "3 tests that need a GPU (2), Docker (1)", if any reason names a need.
fn needs(report: &Report, detail: Detail) -> Option<String> {
    let mut tally: BTreeMap<&str, usize> = BTreeMap::new();
    for need in report.ignored.iter().filter_map(|t| t.need.as_deref()) {
        *tally.entry(need).or_default() += 1;
    }
    let tests: usize = tally.values().sum();
    let most = match detail {
        _ if tests == 0 => return None,
        Detail::Quiet => return None,
        Detail::Normal => MAX_NEEDS,
        Detail::Verbose => tally.len(),
    };
    let mut needs: Vec<_> = tally.into_iter().collect();
    needs.sort_by_key(|&(_, tests)| Reverse(tests));
    let mut parts: Vec<_> = (needs.iter().take(most))
        .map(|(need, tests)| match needs.len() {
            1 => clip(need),
            _ => format!("{} ({tests})", clip(need)),
        })
        .collect();
    if needs.len() > most {
        parts.push(format!("and {} more", needs.len() - most));
    }
    let verb = if tests == 1 { "needs" } else { "need" };
    Some(format!(
        "{} that {verb} {}",
        count(tests, "test"),
        parts.join(", ")
    ))
}
