//! Reads the JSON of a Jenkins build's `testReport`.

use std::fmt;
use std::io::{self, BufRead, BufReader};
use std::marker::PhantomData;

use serde::Deserialize;
use serde::de::{Deserializer, SeqAccess, Visitor};

use super::case::{Case, CleanInput, Collector, Problem, clean};
use super::ignored::MAX_NAMED;
use crate::model::{Language, Results};
use crate::text::BoundedText;

/// Reads one report, or several that follow one another.
pub fn read(input: impl BufRead, language: Option<Language>) -> io::Result<Results> {
    let input = BufReader::new(CleanInput::new(input));
    let mut collector = Collector::new(language);
    let (mut passed, mut skipped, mut is_report) = (0, 0, false);
    for report in serde_json::Deserializer::from_reader(input).into_iter::<Report>() {
        let report = report.map_err(|error| match error.is_io() {
            true => error.into(),
            false => invalid(error),
        })?;
        is_report = report.is_report();
        if !is_report {
            break;
        }
        let mut tally = KeptCases::default();
        report.add_to(&mut tally);
        passed += tally.passed;
        skipped += tally.skipped;
        for (case, verdict) in tally.kept {
            match verdict {
                CaseStatus::Failed => collector.failed(case),
                CaseStatus::Skipped(reason) => collector.skipped(case, &reason),
            }
        }
        collector.unnamed("", tally.unnamed);
    }
    if !is_report {
        return Err(invalid("it has no `suites`, `childReports` or `failCount`"));
    }
    let mut results = collector.finish();
    results.counts.passed = passed;
    results.counts.ignored = skipped;
    Ok(results)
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

enum CaseStatus {
    Failed,
    Skipped(String),
}

/// What is left of a list of cases once those that passed are dropped.
#[derive(Default)]
struct KeptCases {
    kept: Vec<(Case, CaseStatus)>,
    passed: u64,
    skipped: u64,
    skipped_kept: usize,
    unnamed: u64,
}

impl KeptCases {
    fn keep(&mut self, case: Case, verdict: CaseStatus) {
        if matches!(verdict, CaseStatus::Skipped(_)) {
            if self.skipped_kept == MAX_NAMED {
                return;
            }
            self.skipped_kept += 1;
        }
        self.kept.push((case, verdict));
    }
}

trait Item {
    fn add_to(self, tally: &mut KeptCases);
}

impl Report {
    fn is_report(&self) -> bool {
        let has_cases = self.suites.is_some() || self.cases.is_some();
        has_cases || self.child_reports.is_some() || self.fail_count.is_some()
    }
}

impl Item for Report {
    fn add_to(self, tally: &mut KeptCases) {
        let mut own = self.cases.map(|list| list.0).unwrap_or_default();
        let group = text(self.name);
        for (case, _) in &mut own.kept {
            case.group.clone_from(&group);
        }
        for list in [self.suites, self.child_reports].into_iter().flatten() {
            list.0.add_to(&mut own);
        }
        if let Some(result) = self.result {
            result.add_to(&mut own);
        }
        let failed = own
            .kept
            .iter()
            .filter(|(_, v)| matches!(v, CaseStatus::Failed));
        let counted = self.fail_count.unwrap_or(0);
        own.unnamed = own
            .unnamed
            .max(counted.saturating_sub(failed.count() as u64));
        own.add_to(tally);
    }
}

impl Item for KeptCases {
    fn add_to(self, tally: &mut KeptCases) {
        for (case, verdict) in self.kept {
            tally.keep(case, verdict);
        }
        tally.skipped += self.skipped;
        tally.passed += self.passed;
        tally.unnamed = tally.unnamed.saturating_add(self.unnamed);
    }
}

impl Item for JenkinsCase {
    fn add_to(self, tally: &mut KeptCases) {
        let verdict = match self.status {
            Status::Passed | Status::Fixed => return tally.passed += 1,
            Status::Skipped => {
                tally.skipped += 1;
                CaseStatus::Skipped(text(self.skipped_message))
            }
            Status::Failed | Status::Regression => CaseStatus::Failed,
        };
        let mut case = Case {
            class_name: text(self.class_name),
            name: text(self.name),
            ..Case::default()
        };
        if matches!(verdict, CaseStatus::Failed) {
            case.problems.push(Problem {
                kind: String::new(),
                message: text(self.error_details),
                body: text(self.error_stack_trace),
            });
            case.stdout = text(self.stdout);
            case.stderr = text(self.stderr);
        }
        tally.keep(case, verdict);
    }
}

/// An array whose items are tallied as they are read.
struct List<T>(KeptCases, PhantomData<T>);

impl<'de, T: Item + Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self(KeptCases::default(), PhantomData))
    }
}

impl<'de, T: Item + Deserialize<'de>> Visitor<'de> for List<T> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(item) = items.next_element::<T>()? {
            item.add_to(&mut self.0);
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
