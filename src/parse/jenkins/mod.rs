//! Reads the JSON of a Jenkins build's `testReport`.

use std::fmt;
use std::io::{self, BufRead, BufReader};
use std::marker::PhantomData;

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, SeqAccess, Visitor};

use super::case::{Case, CleanInput, Collector, Problem, clean};
use super::ignored::MAX_NAMED;
use crate::model::{Counts, Language, Results};
use crate::text::BoundedText;

/// Reads one report, or several that follow one another.
pub fn read(input: impl BufRead, language: Option<Language>) -> io::Result<Results> {
    let input = BufReader::new(CleanInput::new(input));
    let mut collector = Collector::new(language);
    let (mut counts, mut is_report) = (Counts::default(), false);
    for report in serde_json::Deserializer::from_reader(input).into_iter::<Report>() {
        let report = report.map_err(|error| match error.is_io() {
            true => error.into(),
            false => invalid(error),
        })?;
        let tally = Tally::from(report);
        is_report = tally.is_told;
        if !is_report {
            break;
        }
        counts.add(tally.counts);
        for case in tally.failed {
            collector.failed(case);
        }
        for (case, reason) in tally.skipped {
            collector.skipped(case, &reason);
        }
        collector.unnamed("", tally.unnamed);
    }
    if !is_report {
        return Err(invalid(
            "it has no `cases` and no `failCount`. For a full report of this program, use `report`",
        ));
    }
    Ok(Results {
        counts,
        ..collector.finish()
    })
}

/// Whether the text starts with something in braces that is no report, and goes on after it, as a
/// log does whose first line is JSON. A report that is cut short or stands alone is to be refused.
pub fn only_starts_a_log(text: &[u8]) -> bool {
    let mut values = serde_json::Deserializer::from_slice(text).into_iter::<IgnoredAny>();
    let length = match values.next() {
        Some(Ok(_)) => values.byte_offset(),
        Some(Err(error)) if error.is_syntax() && error.line() == 1 => {
            memchr::memchr(b'\n', text).unwrap_or(text.len())
        }
        _ => return false,
    };
    let (first, rest) = text.split_at(length);
    let names_cases = memchr::memmem::find(first, b"\"cases\"").is_some();
    !rest.trim_ascii().is_empty() && !names_cases && read(first, None).is_err()
}

fn invalid(what: impl fmt::Display) -> io::Error {
    let message = format!("not a valid Jenkins test report: {what}");
    io::Error::new(io::ErrorKind::InvalidData, message)
}

/// A report, a child of one, or a suite: they nest, and each may be fetched alone.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a test report")]
struct Report {
    name: Option<Text>,
    fail_count: Option<u64>,
    child_reports: Option<List<Report>>,
    result: Option<Box<Report>>,
    suites: Option<List<Report>>,
    cases: Option<List<JenkinsCase>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a test case")]
struct JenkinsCase {
    class_name: Option<Text>,
    name: Option<Text>,
    status: Status,
    error_details: Option<Text>,
    error_stack_trace: Option<Text>,
    skipped_message: Option<Text>,
    stdout: Option<Text>,
    stderr: Option<Text>,
}

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Status {
    Passed,
    Fixed,
    Skipped,
    Failed,
    Regression,
}

/// What is left of a list of cases once those that passed are dropped.
#[derive(Default)]
struct Tally {
    failed: Vec<Case>,
    /// Each with its reason.
    skipped: Vec<(Case, String)>,
    counts: Counts,
    unnamed: u64,
    /// Whether there was a list of cases or a count. Other programs' JSON has `suites` too.
    is_told: bool,
}

impl Tally {
    fn add(&mut self, other: Self) {
        self.failed.extend(other.failed);
        self.skipped.extend(other.skipped);
        self.skipped.truncate(MAX_NAMED);
        self.counts.add(other.counts);
        self.unnamed = self.unnamed.saturating_add(other.unnamed);
        self.is_told |= other.is_told;
    }
}

impl From<Report> for Tally {
    fn from(report: Report) -> Self {
        let is_told = report.cases.is_some() || report.fail_count.is_some();
        let mut tally = report.cases.map(|list| list.0).unwrap_or_default();
        tally.is_told = is_told;
        let group = text(report.name);
        let skipped = tally.skipped.iter_mut().map(|(case, _)| case);
        for case in tally.failed.iter_mut().chain(skipped) {
            case.group.clone_from(&group);
        }
        for list in [report.suites, report.child_reports].into_iter().flatten() {
            tally.add(list.0);
        }
        if let Some(result) = report.result {
            tally.add(Self::from(*result));
        }
        let counted = report.fail_count.unwrap_or(0);
        let missing = counted.saturating_sub(tally.failed.len() as u64);
        tally.unnamed = tally.unnamed.max(missing);
        tally
    }
}

impl From<JenkinsCase> for Tally {
    fn from(case: JenkinsCase) -> Self {
        let named = || Case {
            class_name: text(case.class_name),
            name: text(case.name),
            ..Case::default()
        };
        let mut tally = Self::default();
        match case.status {
            Status::Passed | Status::Fixed => tally.counts.passed = 1,
            Status::Skipped => {
                tally.counts.ignored = 1;
                tally.skipped.push((named(), text(case.skipped_message)));
            }
            Status::Failed | Status::Regression => tally.failed.push(Case {
                problems: vec![Problem {
                    kind: String::new(),
                    message: text(case.error_details),
                    body: text(case.error_stack_trace),
                }],
                stdout: text(case.stdout),
                stderr: text(case.stderr),
                ..named()
            }),
        }
        tally
    }
}

/// An array whose items are tallied as they are read.
struct List<T>(Tally, PhantomData<T>);

impl<'de, T: Into<Tally> + Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self(Tally::default(), PhantomData))
    }
}

impl<'de, T: Into<Tally> + Deserialize<'de>> Visitor<'de> for List<T> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(item) = items.next_element::<T>()? {
            self.0.add(item.into());
        }
        Ok(self)
    }
}

/// A string of bounded length. It is read as bytes, since Jenkins cuts long output even between
/// the halves of a surrogate pair.
#[derive(Default)]
struct Text(BoundedText);

fn text(field: Option<Text>) -> String {
    clean(&field.unwrap_or_default().0.into_string())
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(Self::default())
    }
}

impl Visitor<'_> for Text {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(mut self, bytes: &[u8]) -> Result<Self, E> {
        self.0.push(&String::from_utf8_lossy(bytes));
        Ok(self)
    }
}

#[cfg(test)]
mod tests;
