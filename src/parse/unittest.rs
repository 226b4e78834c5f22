//! Reads the output of Python's `unittest`, which Django's runner shares.

use std::mem;

use super::own_error::python;
use super::repeats::once_each;
use super::runner::{Claim, Runner};
use super::unnamed::{add_unnamed, append};
use crate::model::{Failure, Language, Results};
use crate::parse::ignored::name_ignored;
use crate::text::{BoundedText, shell_line};

const RULE_WIDTH: usize = 70;
const HEADINGS: [&str; 3] = ["FAIL: ", "ERROR: ", "UNEXPECTED SUCCESS: "];
const FIXTURES: [&str; 4] = [
    "setUpClass",
    "tearDownClass",
    "setUpModule",
    "tearDownModule",
];

#[derive(Default)]
pub struct Unittest {
    results: Option<Results>,
    /// The reports of the run under way: a test's description, and its traceback.
    reports: Vec<(String, BoundedText)>,
    /// Tests that a verbose line gave as failed, in case the log is cut before their reports.
    verbose: Vec<String>,
    running: String,
    in_report: bool,
    /// The character of the rule on the line before.
    rule: Option<u8>,
    ran: Option<u64>,
    /// Whether a verbose line has come since the last verdict.
    is_under_way: bool,
}

impl Runner for Unittest {
    fn line(&mut self, line: &str) -> Claim {
        let text = line.trim_ascii();
        if text.is_empty() && !self.in_report {
            return Claim::Open;
        }
        let rule = mem::replace(&mut self.rule, rule_of(text));
        let heading = || HEADINGS.iter().find_map(|lead| text.strip_prefix(lead));
        // A log may be cut between the rule and the heading.
        let is_heading = |rest: &&str| rule == Some(b'=') || !self.in_report && is_test(rest);
        if let Some(description) = heading().filter(is_heading) {
            self.reports
                .push((description.to_owned(), BoundedText::default()));
            self.in_report = true;
        } else if let Some(ran) = tests_ran(text) {
            if self.ran.replace(ran).is_some() {
                self.note_no_verdict();
            }
            self.in_report = false;
            self.results.get_or_insert_default();
        } else if let Some(counts) = self.verdict(text) {
            self.close(counts);
        } else if let Some((_, report)) = self.reports.last_mut().filter(|_| self.in_report) {
            if self.rule.is_none() {
                report.push_line(line);
            }
            return Claim::Quoted;
        } else if !self.progress(text) {
            return Claim::Open;
        }
        Claim::Mine
    }

    fn in_suite(&self) -> bool {
        self.in_report
    }

    fn finish(mut self: Box<Self>) -> Option<Results> {
        if self.is_under_way || self.ran.is_some() {
            self.note_no_verdict();
        }
        if !self.reports.is_empty() || !self.verbose.is_empty() {
            self.close("");
        }
        let mut results = self.results?;
        results.failures = once_each(results.failures.into_iter());
        Some(results)
    }
}

impl Unittest {
    fn note_no_verdict(&mut self) {
        let results = self.results.get_or_insert_default();
        results.add_loose_end("a run of unittest ends with neither OK nor FAILED");
    }

    /// The counts in `FAILED (failures=1, errors=2)` or `OK (skipped=1)`.
    fn verdict<'a>(&self, text: &'a str) -> Option<&'a str> {
        if let Some(counts) = text.strip_prefix("FAILED (") {
            return counts
                .strip_suffix(')')
                .filter(|counts| failed_in(counts) > 0);
        }
        self.ran?;
        match text.strip_prefix("OK")? {
            "" => Some(""),
            counts => counts.strip_prefix(" (")?.strip_suffix(')'),
        }
    }

    /// Reads `test_x (module.Class) ... ok`. A docstring or output may put the result lines later.
    fn progress(&mut self, text: &str) -> bool {
        let starts_test = text.starts_with("test") && is_test(text);
        if starts_test {
            self.is_under_way = true;
            self.running.clear();
            self.running
                .push_str(text.split_inclusive(')').next().unwrap_or(text));
        } else if self.running.is_empty() {
            return false;
        }
        let result = text.rsplit_once(" ... ").map_or(text, |(_, result)| result);
        if let Some(reason) = result.strip_prefix("skipped ") {
            let (suite, test) = name_of(&self.running);
            let test = test.as_ref().unwrap_or(&suite);
            let ignored = &mut self.results.get_or_insert_default().ignored;
            name_ignored(
                ignored,
                &suite,
                test,
                Some(reason.trim_matches(['\'', '"'])),
            );
        } else if matches!(result, "FAIL" | "ERROR" | "unexpected success") {
            self.verbose.push(self.running.clone());
        } else if !matches!(result, "ok" | "expected failure") {
            return starts_test;
        }
        self.running.clear();
        true
    }

    fn close(&mut self, counts: &str) {
        let counted = failed_in(counts);
        let ran = self.ran.take();
        let mut reports = mem::take(&mut self.reports);
        let missing = counted.saturating_sub(reports.len().max(self.verbose.len()) as u64);
        let verbose = mem::take(&mut self.verbose);
        if ran.is_none() || (reports.len() as u64) < counted {
            let unreported = |test| (test, BoundedText::default());
            reports.extend(verbose.into_iter().map(unreported));
        }
        let mut failures = once_each(reports.into_iter().map(failure));
        let counted = missing.saturating_add(failures.len() as u64);
        add_unnamed(&mut failures, counted, Language::Python);

        let mut run = Results::default();
        run.counts.ignored = count(counts, "skipped");
        let failed_tests = failures.iter().filter(|f| f.test.is_some()).count() as u64;
        let others = [
            failed_tests,
            missing,
            run.counts.ignored,
            count(counts, "expected failures"),
        ];
        run.counts.passed = others
            .into_iter()
            .fold(ran.unwrap_or(0), u64::saturating_sub);
        run.failures = failures;
        append(self.results.get_or_insert_default(), run);
        self.in_report = false;
        self.is_under_way = false;
        self.running.clear();
    }
}

fn rule_of(text: &str) -> Option<u8> {
    let mark = *text
        .as_bytes()
        .first()
        .filter(|_| text.len() == RULE_WIDTH)?;
    (matches!(mark, b'=' | b'-') && text.bytes().all(|byte| byte == mark)).then_some(mark)
}

fn tests_ran(text: &str) -> Option<u64> {
    let (number, rest) = text.strip_prefix("Ran ")?.split_once(' ')?;
    let time = rest
        .strip_prefix("tests in ")
        .or(rest.strip_prefix("test in "))?;
    time.strip_suffix('s')?.parse::<f64>().ok()?;
    number.parse().ok()
}

fn count(counts: &str, name: &str) -> u64 {
    let number = |part: &str| part.strip_prefix(name)?.strip_prefix('=')?.parse().ok();
    counts.split(", ").find_map(number).unwrap_or(0)
}

fn failed_in(counts: &str) -> u64 {
    let kinds = ["failures", "errors", "unexpected successes"];
    kinds
        .iter()
        .map(|kind| count(counts, kind))
        .fold(0, u64::saturating_add)
}

/// The two names in `method (module.Class)`.
fn split_description(text: &str) -> Option<(&str, &str)> {
    let (method, rest) = text.split_once(' ')?;
    let (path, _) = rest.strip_prefix('(')?.split_once(')')?;
    (!path.contains(' ')).then_some((method, path))
}

fn is_test(text: &str) -> bool {
    !text.starts_with("test ")
        && split_description(text).is_some_and(|(method, path)| {
            method.starts_with("test") && path.contains('.') && !path.contains([':', '/'])
        })
}

/// The suite and the test that a description names. Before Python 3.11 the path lacks the method.
fn name_of(description: &str) -> (String, Option<String>) {
    let Some((method, path)) = split_description(description) else {
        return (String::new(), Some(description.to_owned()));
    };
    if FIXTURES.contains(&method) {
        return (path.to_owned(), None);
    }
    if path.starts_with("unittest.loader.") {
        return (method.to_owned(), None);
    }
    let suite = path
        .strip_suffix(method)
        .and_then(|path| path.strip_suffix('.'));
    let suite = suite.unwrap_or(path);
    (suite.to_owned(), Some(format!("{suite}.{method}")))
}

fn failure((description, report): (String, BoundedText)) -> Failure {
    let (suite, test) = name_of(&description);
    let output = report.into_string();
    let target = test.as_ref().unwrap_or(&suite);
    let can_rerun = !suite.is_empty() && !suite.starts_with("__main__");
    Failure {
        rerun: can_rerun.then(|| shell_line(["python", "-m", "unittest", target])),
        suite: suite.into(),
        test,
        language: Some(Language::Python),
        error: python(&output),
        output,
        ..Failure::default()
    }
}
