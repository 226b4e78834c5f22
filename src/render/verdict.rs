//! The last lines of the summary, which are the first that people see.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anstyle::Style;
use textwrap::core::display_width;

use super::diagnostic::Diagnostic;
use super::fold::Family;
use super::screen::{Detail, Lines};
use super::style::{BOLD, DIM, GREEN, RED, YELLOW, clip, fit};
use super::{causes, culprit, narrowing};
use crate::model::{
    Allowance, Cause, Class, Ending, HALVES, NotRun, Origin, Report, SEARCH, StuckThread,
    TestAnalysis, store_option,
};
use crate::parse::Update;
use crate::text::escape::printable;
use crate::text::{count, shell_line};

const MAX_NEEDS: usize = 4;
const MAX_LISTED: usize = 20;
/// The width of cargo's verbs, and the space behind them.
const MARGIN: usize = 13;
/// Less of an error than this is not worth showing beside a name.
const MIN_REMARK: usize = 16;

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
    write_list(families, detail, out);
    if let Some(needs) = needs(report, detail) {
        status(out, YELLOW, "Ignored", &needs);
    }
    if report.run.staged {
        status(
            out,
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
        status(
            out,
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
                status(out, BOLD, "Ran", &format!("{suite}: {reason}"));
            }
        }
        status(out, BOLD, "Ran", &text);
    }
    let investigation = report.investigation.iter();
    for base in investigation.flat_map(|it| it.base.iter().chain(&it.earlier_base)) {
        let text = format!("{} ({}): {}", base.name, base.short_commit(), base.reason);
        status(out, BOLD, "Base", &text);
    }
    let (colour, word) = verdict(report);
    status(out, colour, word, &counts(report));
    if let Some(command) = next_command(report, families) {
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

/// A line in the shape of cargo's own.
fn status(out: &mut Lines, colour: Style, label: &str, text: &str) {
    out.push(
        &format!("{colour}{label:>12}{colour:#} "),
        &" ".repeat(MARGIN),
        &printable(text),
    );
}

/// The failing tests, each with as much of its error as fits on its line.
fn write_list(families: &[Family<'_>], detail: Detail, out: &mut Lines) {
    let mut tests = Vec::new();
    for (index, family) in families.iter().enumerate() {
        let members = family.tests().chain(family.cascade.iter().copied());
        tests.extend(
            members
                .enumerate()
                .map(|(place, test)| (place, index, test)),
        );
    }
    let most = if detail == Detail::Verbose {
        usize::MAX
    } else {
        MAX_LISTED
    };
    // One large family must not hide the others.
    tests.sort_by_key(|&(place, _, test)| (test.is_noise(), place));
    let more = tests.split_off(most.min(tests.len()));
    tests.sort_by_key(|&(place, index, _)| (index, place));
    let mut previous: Option<Remark> = None;
    for (.., test) in tests {
        let (colour, label) = match test.ending {
            _ if test.allowed == Some(Allowance::Review) => (YELLOW, "Review"),
            _ if test.allowed.is_some() => (YELLOW, "Allowed"),
            Ending::Rejected => (RED, "Rejected"),
            _ if test.is_noise() && test.cause == Some(Cause::Flaky) => (YELLOW, "Flaky"),
            _ if test.is_noise() => (YELLOW, "Noise"),
            _ => (RED, "Failed"),
        };
        let name = printable(&clip(&test.name)).into_owned();
        let room = (out.columns() + out.gutter).saturating_sub(MARGIN + display_width(&name));
        let remark = remark(test);
        let mut behind = remark.behind_a_name(room, out);
        if behind.contains('\n') && previous.as_ref() == Some(&remark) {
            behind = format!("{DIM}: the same{DIM:#}");
        }
        out.text += &format!("{colour}{label:>12}{colour:#} {name}{behind}\n");
        previous = Some(remark);
    }
    if !more.is_empty() {
        let noise = more.iter().filter(|(.., test)| test.is_noise()).count();
        let noise = if noise > 0 {
            format!(", {noise} of them noise")
        } else {
            String::new()
        };
        status(
            out,
            BOLD,
            "",
            &format!("and {} more{noise}; -v shows them all", more.len()),
        );
    }
}

/// What the list says of a test.
#[derive(PartialEq)]
enum Remark {
    Words(String),
    /// Two values, of which one alone says nothing.
    Difference(String),
    /// It has a place in the code.
    Place(String),
}

impl Remark {
    /// What must not be cut gets a line of its own, if the name leaves it too little `room`.
    fn behind_a_name(&self, room: usize, out: &Lines) -> String {
        let (Self::Words(text) | Self::Difference(text) | Self::Place(text)) = self;
        let text = printable(text);
        let (width, indent) = (display_width(&text), MARGIN + 2);
        let stays_whole = match self {
            Self::Words(_) => false,
            Self::Difference(_) => out.width.is_some_and(|columns| indent + width <= columns),
            Self::Place(_) => true,
        };
        if stays_whole && width > room {
            let gap = match out.width {
                Some(_) => format!("\n{:indent$}", ""),
                None => " ".to_owned(),
            };
            return format!("{DIM}:{DIM:#}{gap}{DIM}{text}{DIM:#}");
        }
        if text.is_empty() || room < MIN_REMARK.min(width) {
            return String::new();
        }
        format!("{DIM}: {}{DIM:#}", fit(&text, room))
    }
}

fn remark(test: &TestAnalysis) -> Remark {
    let hunks = test.culprit.iter().flat_map(|it| &it.hunks);
    let hunks = Vec::from_iter(hunks.filter(|it| !it.called));
    if let (Some(cause), [hunk, others @ ..]) = (test.cause, &hunks[..]) {
        let mut text = format!("{} at {}", causes::in_words(cause), culprit::place(hunk));
        if !others.is_empty() {
            text += &format!(" and {} more", others.len());
        }
        return Remark::Place(text);
    }
    if let (Some(rate), Some(Cause::Flaky)) = (&test.flakiness, test.cause) {
        let mut text = format!("failed {} of {} runs", rate.failed, rate.runs);
        if rate.at_base == Some(false) {
            text += "; steady at the base";
        }
        return Remark::Words(text);
    }
    let is_unknown = test.cause.is_none_or(|cause| cause == Cause::Unknown);
    if let Some(place) = test
        .stuck
        .iter()
        .find_map(StuckThread::place)
        .filter(|_| is_unknown)
    {
        return Remark::Place(format!("stuck at {place}"));
    }
    // The error tells more than that its cause is unknown.
    match test.cause.filter(|&cause| cause != Cause::Unknown) {
        Some(cause) => Remark::Words(causes::in_words(cause).to_owned()),
        None if test.is_noise() && test.passed_before_change => {
            Remark::Words(format!("{}, but it passed before the change", test.class))
        }
        None if test.is_noise() || test.class == Class::Unknown => {
            Remark::Words(test.class.to_string())
        }
        None => {
            let failure = Diagnostic::new(test);
            match (failure.difference(), &test.location) {
                (Some(values), _) => Remark::Difference(values),
                // The compiler's first error may have left the screen.
                (_, Some(place)) if test.ending == Ending::BuildError => {
                    Remark::Words(format!("{place}: {}", failure.headline()))
                }
                _ => Remark::Words(without_unwrap(failure.headline())),
            }
        }
    }
}

/// The error is what tells, and would be the part that is cut.
fn without_unwrap(headline: String) -> String {
    match headline.strip_prefix("called `Result::unwrap()` on an `Err` value: ") {
        Some(error) => format!("Err({error})"),
        None => headline,
    }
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

/// The one command that is likeliest to help. `None` where the screen has said it all.
fn next_command(report: &Report, families: &[Family<'_>]) -> Option<String> {
    let (run, test) = (&report.run, families.first()?.first());
    let stored = run.id.as_ref().filter(|_| report.is_red())?;
    let store = run.store.iter().map(store_option);
    let mut words = vec!["cargo".to_owned(), "failure-classify".to_owned()];
    // A merged report has no workspace here.
    if run.origin == Origin::Log || report.gate.is_some() || run.shard.is_some() || run.is_merged {
        // A name that cannot be shown as it is cannot be pasted either.
        let can_be_pasted =
            clip(&test.name) == printable(&test.name) && !test.name.starts_with('-');
        let name = if can_be_pasted { &test.name } else { "TEST" };
        words.extend(["explain", name, "--run", stored].map(str::to_owned));
        return Some(shell_line(words.into_iter().chain(store)));
    }
    if families
        .iter()
        .flat_map(Family::tests)
        .all(|it| it.cause == Some(Cause::Flaky))
    {
        return Some(why_flaky(test, store));
    }
    // A variable would accept a new result unseen, and is no step to recommend. Nor is a review, while
    // other failures suggest that the new results are wrong.
    let is_a_snapshot = |it: &TestAnalysis| Diagnostic::new(it).text.update.is_some();
    if let Some(Update::Command(review)) = Diagnostic::new(test).text.update
        && test.cause.is_none()
        && families
            .iter()
            .flat_map(Family::tests)
            .all(|it| it.is_noise() || is_a_snapshot(it))
    {
        return Some(review.to_owned());
    }
    if test.ending == Ending::BuildError {
        return None;
    }
    let can_diagnose = report.investigation.is_none() && run.commit.is_some();
    let options = [
        ("--failed", true),
        ("--staged", run.staged),
        ("--diagnose", can_diagnose),
    ];
    words.extend(
        options
            .into_iter()
            .filter(|it| it.1)
            .map(|it| it.0.to_owned()),
    );
    words.extend(
        run.commit
            .iter()
            .filter(|_| run.commit_only)
            .map(|it| format!("--commit={it}")),
    );
    // `--failed` remembers the arguments, but must first find the workspace and its store.
    let arguments = run
        .arguments
        .iter()
        .filter(|_| run.store.is_some())
        .cloned();
    Some(shell_line(words.into_iter().chain(store).chain(arguments)))
}

/// A rerun of a flaky test would most likely pass, and teach nothing.
fn why_flaky(test: &TestAnalysis, store: impl Iterator<Item = String>) -> String {
    let name = test.test.as_ref().filter(|it| !it.starts_with('-'));
    let name = name.map_or("TEST", |it| it.as_str());
    let words = ["cargo", "failure-classify", "why-flaky", name].map(str::to_owned);
    let mut line = shell_line(words.into_iter().chain(store));
    // Those of its rerun build it, and unlike the run's own they hold no filter.
    if let Some(arguments) = test
        .rerun
        .as_ref()
        .and_then(|it| it.strip_prefix("cargo test"))
    {
        line += arguments.split(" -- ").next().unwrap_or_default();
    }
    line
}
