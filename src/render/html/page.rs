//! What the templates show, in the order in which they show it.

use serde::Serialize;

use crate::model::{
    Class, IgnoredTest, Investigation, Machine, Mark, Report, Run, Summary, TestAnalysis,
};
use crate::render::accept::Acceptance;
use crate::render::diagnostic::{Diagnostic, without_title};
use crate::render::fold::Family;
use crate::render::screen::Lines;
use crate::render::{causes, facts, fold, style, verdict};
use crate::text::{count, head};

/// The bytes that all outputs share. Messages have as many again.
const ROOM: usize = 4 << 20;
const MIN_EACH: usize = 1 << 10;
const MAX_EACH: usize = 32 << 10;
const MAX_OPEN: usize = 20;
const BYTES_PER_LINE: usize = 80;

#[derive(Serialize)]
pub struct Page<'a> {
    verdict: &'static str,
    narrowing: Option<String>,
    started: String,
    run: &'a Run,
    machine: &'a Machine,
    summary: &'a Summary,
    investigation: Option<&'a Investigation>,
    ignored: &'a [IgnoredTest],
    failures: usize,
    classes: Vec<(Class, usize)>,
    sections: Vec<Section>,
}

#[derive(Serialize)]
struct Section {
    title: &'static str,
    groups: Vec<Group>,
}

#[derive(Serialize)]
struct Group {
    title: Option<String>,
    link: Option<String>,
    failures: Vec<Failure>,
}

#[derive(Serialize)]
struct Failure {
    /// With its message as the summary shows it, and its output cut to size.
    test: TestAnalysis,
    is_open: bool,
    acceptance: Option<Acceptance>,
    culprit_origin: Option<String>,
    is_noise: bool,
    rests_on_name: bool,
    headline: String,
    site: Option<String>,
    ending: Option<&'static str>,
    allowed: Option<&'static str>,
    history: String,
    failing_since: Option<String>,
}

impl<'a> Page<'a> {
    pub fn new(report: &'a Report) -> Self {
        let failures = report.per_test_analysis.len();
        let room = (ROOM / failures.max(1)).clamp(MIN_EACH, MAX_EACH);
        let mut sections = sections(report, room);
        sections.retain(|section| !section.groups.is_empty());
        // The page opens on the first error of each group, with its culprit. Noise stays closed
        // if there is anything else.
        let groups = sections.iter_mut().take(1).flat_map(|it| &mut it.groups);
        for group in groups.take(MAX_OPEN) {
            if let Some(first) = group.failures.first_mut() {
                first.is_open = true;
            }
        }
        let mut classes: Vec<_> = (report.grouped.failures_by_class.iter())
            .map(|(class, number)| (*class, *number))
            .collect();
        classes.sort_by_key(|(class, _)| fold::rank(*class));
        Self {
            verdict: verdict::verdict(report).1,
            narrowing: crate::render::narrowing::describe(report),
            started: style::time(report.run.started),
            run: &report.run,
            machine: &report.machine,
            summary: &report.summary,
            investigation: report.investigation.as_ref(),
            ignored: &report.ignored,
            failures,
            classes,
            sections,
        }
    }
}

fn sections(report: &Report, room: usize) -> Vec<Section> {
    let families = fold::families(report);
    let group = |family: &Family<'_>| {
        let (first, tests) = (
            family.first(),
            Vec::from_iter(family.tests().chain(family.cascade.iter().copied())),
        );
        let shared = (tests.len() > 1).then(|| count(tests.len(), "test"));
        let place = first.location.as_ref().map(|it| format!("at {it}"));
        Group {
            title: first
                .cause
                .map(|it| causes::in_words(it).to_owned())
                .or(shared),
            link: first.finding.clone().or(place),
            failures: tests.iter().map(|it| Failure::new(it, room)).collect(),
        }
    };
    let section = |(title, is_noise)| Section {
        title,
        groups: (families
            .iter()
            .filter(|it| it.first().is_noise() == is_noise))
        .map(group)
        .collect(),
    };
    [("Likely regressions", false), ("Likely noise", true)]
        .map(section)
        .into()
}

impl Failure {
    fn new(test: &TestAnalysis, room: usize) -> Self {
        let (failure, mut error) = (
            Diagnostic::new(test),
            Lines::new(None, room / BYTES_PER_LINE),
        );
        failure.write_error(&mut error);
        Self {
            is_open: false,
            acceptance: failure.acceptance(),
            culprit_origin: test.culprit.as_ref().map(|it| it.origin()),
            test: TestAnalysis {
                message: excerpt(&without_title(&error), room),
                next_action: facts::advice(test).unwrap_or_default().to_owned(),
                output: excerpt(&test.output, room),
                ..test.clone()
            },
            is_noise: test.is_noise(),
            rests_on_name: test.rests_on_name(),
            headline: style::clip(&failure.headline()),
            site: test
                .location
                .as_ref()
                .map(crate::model::Location::with_column),
            ending: style::ending(test.ending),
            allowed: test.allowed.map(causes::allowed),
            history: history_in_words(&test.history),
            failing_since: test.failing_since.map(style::time),
        }
    }
}

/// The start and the end of a long text, with a mark between them.
fn excerpt(text: &str, room: usize) -> String {
    let text = text.trim_end().trim_start_matches(['\r', '\n']);
    if text.len() <= room {
        return text.to_owned();
    }
    let boundary = |at| head(text, at).len();
    let (start, end) = (boundary(room / 2), boundary(text.len() - room / 2));
    format!(
        "{}\n[... {} left out; `cargo failure-classify explain` shows more ...]\n{}",
        &text[..start],
        count(end - start, "byte"),
        &text[end..]
    )
}

/// "Last 5 runs, oldest first: 3 passed, 2 failed"
fn history_in_words(marks: &[Mark]) -> String {
    let streaks: Vec<_> = (marks.chunk_by(PartialEq::eq))
        .map(|streak| {
            let word = match streak[0] {
                Mark::Passed => "passed",
                Mark::Failed => "failed",
                Mark::Flaky => "flaky",
            };
            format!("{} {word}", streak.len())
        })
        .collect();
    let streaks = streaks.join(", ");
    match marks.len() {
        1 => format!("One run recorded: {streaks}"),
        runs => format!("Last {runs} runs, oldest first: {streaks}"),
    }
}
