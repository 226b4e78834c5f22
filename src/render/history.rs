//! Shows the history: new failures, those that go on, and flaky tests.

use std::io::{self, Write};

use serde::Serialize;

use super::style::{BOLD, DIM, GREEN, RED, YELLOW, time};
use crate::model::{Mark, Moment, Standing, Trend};
use crate::text::count;
use crate::text::escape::printable;

/// The version of the JSON.
const SCHEMA_VERSION: u32 = 1;

/// The lists that `history` prints. A flaky test that fails now is in two of them.
#[derive(Serialize)]
pub struct HistoryView<'a> {
    schema_version: u32,
    runs: u64,
    new: Vec<&'a Trend>,
    ongoing: Vec<&'a Trend>,
    flaky: Vec<Flaky<'a>>,
    recovered: Vec<&'a Trend>,
}

#[derive(Serialize)]
struct Flaky<'a> {
    #[serde(flatten)]
    trend: &'a Trend,
    failure_rate: f64,
}

impl<'a> HistoryView<'a> {
    pub fn new(runs: u64, trends: &'a [Trend]) -> Self {
        let with = |status| trends.iter().filter(move |trend| trend.status == status);
        let mut ongoing: Vec<_> = with(Standing::Ongoing).collect();
        ongoing.sort_by_key(|trend| trend.failing_since.as_ref().map(|since| since.time));
        let mut flaky: Vec<_> = (trends.iter())
            .filter(|trend| trend.flaky_since.is_some())
            .map(|trend| Flaky {
                trend,
                failure_rate: f64::from(trend.failed) / f64::from(attempts(trend).max(1)),
            })
            .collect();
        flaky.sort_by(|a, b| b.failure_rate.total_cmp(&a.failure_rate));
        Self {
            schema_version: SCHEMA_VERSION,
            runs,
            new: with(Standing::New).collect(),
            ongoing,
            flaky,
            recovered: (with(Standing::Passing).filter(|t| t.flaky_since.is_none())).collect(),
        }
    }

    pub fn write_human(&self, out: &mut dyn Write) -> io::Result<()> {
        let failing = |&trend: &&'a Trend| (trend, describe_failing(trend));
        let flaky = |flaky: &Flaky<'a>| (flaky.trend, describe_flaky(flaky));
        let recovered =
            |&trend: &&'a Trend| (trend, format!("last failed {}", time(trend.last_failed)));
        let sections: [(_, _, Vec<_>); 4] = [
            ("New failures", RED, self.new.iter().map(failing).collect()),
            (
                "Still failing",
                RED,
                self.ongoing.iter().map(failing).collect(),
            ),
            ("Flaky", YELLOW, self.flaky.iter().map(flaky).collect()),
            (
                "Passing again",
                GREEN,
                self.recovered.iter().map(recovered).collect(),
            ),
        ];
        let runs = count(self.runs, "run");
        if sections.iter().all(|(_, _, tests)| tests.is_empty()) {
            return writeln!(out, "{runs} recorded, and no recent failure");
        }
        for (title, colour, tests) in sections.iter().filter(|section| !section.2.is_empty()) {
            writeln!(out, "{colour}{title}{colour:#} ({})", tests.len())?;
            for (trend, story) in tests {
                writeln!(out, "  {BOLD}{}{BOLD:#}", printable(&trend.id))?;
                let marks: String = trend.recent.iter().map(symbol).collect();
                writeln!(out, "    {marks}  {}", printable(story))?;
            }
            writeln!(out)?;
        }
        let key = "oldest first: . passed, F failed, ~ failed and then passed";
        writeln!(out, "{DIM}{runs} recorded; {key}{DIM:#}")
    }
}

fn describe_failing(trend: &Trend) -> String {
    let since = since(trend.failing_since.as_ref());
    let runs = count(trend.failing_runs, "run");
    let last = time(trend.last_failed);
    match (trend.failing_runs, trend.status) {
        (..=1, _) => format!("failing{since}"),
        (_, Standing::New) => format!("failed in a new way {last}; failing for {runs}{since}"),
        _ => format!("failing for {runs}{since}; last failed {last}"),
    }
}

fn describe_flaky(flaky: &Flaky<'_>) -> String {
    let source = flaky
        .trend
        .source
        .map(|source| format!("; depends on {}", source.in_words()));
    format!(
        "failed {} of {} ({:.0}%); flaky{}{}",
        flaky.trend.failed,
        count(attempts(flaky.trend), "time"),
        flaky.failure_rate * 100.0,
        since(flaky.trend.flaky_since.as_ref()),
        source.unwrap_or_default()
    )
}

fn attempts(trend: &Trend) -> u32 {
    trend.passed.saturating_add(trend.failed)
}

fn since(moment: Option<&Moment>) -> String {
    let Some(moment) = moment else {
        return String::new();
    };
    let commit = (moment.commit.as_ref()).map_or(String::new(), |id| format!(", at {id:.10}"));
    format!(" since {}{commit}", time(moment.time))
}

fn symbol(mark: &Mark) -> char {
    match mark {
        Mark::Passed => '.',
        Mark::Failed => 'F',
        Mark::Flaky => '~',
    }
}
