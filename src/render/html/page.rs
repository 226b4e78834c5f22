//! What the templates show, in the order in which they show it.

use std::collections::HashMap;

use serde::Serialize;

use crate::model::{
    Class, IgnoredTest, Investigation, Machine, Mark, Report, Run, Summary, TestAnalysis,
};
use crate::render::{causes, fold, style, verdict};
use crate::text::{count, head};

/// The bytes that all outputs share. Messages have as many again.
const ROOM: usize = 4 << 20;
const MIN_EACH: usize = 1 << 10;
const MAX_EACH: usize = 32 << 10;

#[derive(Serialize)]
pub struct Page<'a> {
    verdict: &'static str,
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
    /// With its message and output cut to size.
    test: TestAnalysis,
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
        let mut sections = match report.investigation {
            Some(_) => by_cause(report, room),
            None => by_class(report, room),
        };
        sections.retain(|section| !section.groups.is_empty());
        let mut classes: Vec<_> = (report.grouped.failures_by_class.iter())
            .map(|(class, number)| (*class, *number))
            .collect();
        classes.sort_by_key(|(class, _)| fold::rank(*class));
        Self {
            verdict: verdict::verdict(report).1,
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

fn by_class(report: &Report, room: usize) -> Vec<Section> {
    let links: HashMap<_, _> = (report.groups.iter())
        .filter_map(|group| Some((&group.id, group.link.as_ref()?)))
        .collect();
    let entries = fold::entries(report, false);
    let section = |title, is_noise| Section {
        title,
        groups: (entries.iter())
            .filter(|entry| entry.first.class.is_noise() == is_noise)
            .map(|entry| Group {
                title: (entry.tests.len() > 1).then(|| count(entry.tests.len(), "test")),
                link: links.get(&entry.first.group).map(|link| style::clip(link)),
                failures: entry.tests.iter().map(|t| Failure::new(t, room)).collect(),
            })
            .collect(),
    };
    vec![
        section("Likely regressions", false),
        section("Likely noise, from the machine or the tests' set-up", true),
    ]
}

fn by_cause(report: &Report, room: usize) -> Vec<Section> {
    let groups = causes::roots(report).into_iter().map(|root| {
        let (cause, rest) = root.headline();
        let tests = root.tests.iter().chain(&root.cascade);
        Group {
            title: Some(cause.to_owned()),
            link: Some(match root.cascade.len() {
                0 => rest,
                more => format!("{rest}; {more} more failed because of it"),
            }),
            failures: tests.map(|test| Failure::new(test, room)).collect(),
        }
    });
    vec![Section {
        title: "Failures, by root cause",
        groups: groups.collect(),
    }]
}

impl Failure {
    fn new(test: &TestAnalysis, room: usize) -> Self {
        Self {
            test: TestAnalysis {
                message: excerpt(&test.message, room),
                output: excerpt(&test.output, room),
                ..test.clone()
            },
            is_noise: test.is_noise(),
            rests_on_name: test.rests_on_name(),
            headline: style::clip(test.headline().unwrap_or_default()),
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
