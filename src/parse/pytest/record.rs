//! Joins what the parts of one run say about each test.

use std::collections::{HashMap, HashSet, VecDeque};

use super::line::{self, TestStatus};
use crate::model::{Ending, Failure, Ignored, Language, Results};
use crate::parse::ignored::name_ignored;
use crate::parse::own_error::{PythonFrame, python};
use crate::parse::repeats::once_each;
use crate::parse::summary::Summary;
use crate::parse::unnamed::add_unnamed;
use crate::text::{BoundedText, shell_line};

/// A line that gives a failed test's id.
pub struct Entry {
    outcome: TestStatus,
    id: String,
    message: String,
}

impl Entry {
    pub fn new(outcome: TestStatus, id: &str, message: &str) -> Self {
        Self {
            outcome,
            id: id.to_owned(),
            message: message.to_owned(),
        }
    }
}

/// A traceback and captured output, under a heading that lacks the test's file.
pub struct Section {
    outcome: TestStatus,
    name: String,
    pub text: BoundedText,
}

impl Section {
    pub fn new(outcome: TestStatus, heading: &str) -> Self {
        let leads = [
            "ERROR at setup of ",
            "ERROR at teardown of ",
            "ERROR collecting ",
            "[doctest] ",
        ];
        let name = leads.iter().find_map(|lead| heading.strip_prefix(lead));
        let mut text = BoundedText::default();
        if heading.starts_with(leads[0]) {
            text.push_line(heading);
        }
        let ends_id = |rest: &str| rest.starts_with(" (") || rest.starts_with(" [");
        let name = match name.unwrap_or(heading) {
            name if name.ends_with(".py") => name,
            name => line::split_id(name, ends_id).0,
        };
        Self {
            outcome,
            name: name.to_owned(),
            text,
        }
    }
}

#[derive(Default)]
pub struct Record {
    pub summary: Vec<Entry>,
    pub sections: Vec<Section>,
    pub totals: Option<Summary>,
    /// The test that has started and has no result yet.
    pub running: String,
    pub death: Option<(Ending, BoundedText)>,
    progress: Vec<Entry>,
    /// The nameless reports of `--tb=line`.
    one_liners: VecDeque<String>,
    /// Stands in for the totals of a run that was cut.
    so_far: Summary,
    skipped: Vec<Ignored>,
    folded_skips: Vec<Ignored>,
}

impl Record {
    /// Notes a verbose result. False if it names no test.
    pub fn result(&mut self, outcome: TestStatus, id: &str, reason: &str) -> bool {
        match outcome {
            _ if id.is_empty() => return false,
            TestStatus::Failed | TestStatus::Error => {
                self.progress.push(Entry::new(outcome, id, ""))
            }
            TestStatus::Passed => self.so_far.passed += 1,
            TestStatus::Skipped => {
                self.so_far.ignored += 1;
                let reason = reason.strip_prefix('(').and_then(|r| r.strip_suffix(')'));
                name_ignored(&mut self.skipped, file_of(id), id, reason);
            }
            TestStatus::Other => {}
        }
        true
    }

    pub fn count_marks(&mut self, marks: &str) {
        for mark in marks.bytes() {
            self.so_far.passed += u64::from(mark == b'.');
            self.so_far.ignored += u64::from(mark == b's');
            self.so_far.failed += u64::from(matches!(mark, b'F' | b'E'));
        }
    }

    /// Notes `2] file:line: reason`, which is all that the summary says of skipped tests.
    pub fn folded_skip(&mut self, text: &str) {
        if let Some((place, reason)) = text.split_once("] ").and_then(|(_, t)| t.split_once(": ")) {
            let file = place.rsplit_once(':').map_or(place, |(file, _)| file);
            name_ignored(&mut self.folded_skips, file, place, Some(reason));
        }
    }

    /// Notes `file:line: message`. False for any other line.
    pub fn one_line_report(&mut self, line: &str) -> bool {
        let Some(frame) = PythonFrame::read(line).filter(|_| !line.starts_with("E  ")) else {
            return false;
        };
        let place = format!("{}:{}: ", frame.file, frame.line);
        let Some(message) = line.strip_prefix(&place) else {
            return false;
        };
        self.one_liners
            .push_back(format!("E   {message}\n{place}\n"));
        true
    }

    pub fn into_results(mut self) -> Results {
        let totals = self.totals.unwrap_or(self.so_far);
        let reports = self
            .summary
            .len()
            .max(self.progress.len())
            .max(self.sections.len());
        let mut failures = self.failures();
        // The totals count a test once for each phase or subtest that failed.
        let missing = totals
            .failed
            .saturating_sub(reports.max(failures.len()) as u64);
        if let Some((ending, words)) = self.death.take()
            && (self.totals.is_none() || ending == Ending::Exited)
        {
            failures.push(dead(&self.running, ending, words.into_string()));
        }
        let counted = missing.saturating_add(failures.len() as u64);
        add_unnamed(&mut failures, counted, Language::Python);
        Results {
            retried: Vec::new(),
            failures,
            ignored: if self.skipped.is_empty() {
                self.folded_skips
            } else {
                self.skipped
            },
            counts: totals.counts(),
            loose_ends: Vec::new(),
        }
    }

    fn failures(&mut self) -> Vec<Failure> {
        let counted = self.totals.map(|totals| totals.failed);
        let listed: HashSet<_> = self.summary.iter().map(|e| (e.outcome, &e.id)).collect();
        let is_complete = |named: usize| counted.is_some_and(|count| named as u64 >= count);
        // Beside a whole summary, any other result line was printed by a test.
        let unlisted = self.progress.iter().filter(|entry| {
            !is_complete(self.summary.len()) && !listed.contains(&(entry.outcome, &entry.id))
        });
        let entries: Vec<_> = self.summary.iter().chain(unlisted).collect();

        // Sections and entries come in the same order, which tells namesakes apart.
        let mut waiting: HashMap<_, VecDeque<_>> = HashMap::new();
        for (at, entry) in entries.iter().enumerate() {
            let key = (entry.outcome, line::heading_of(&entry.id));
            waiting.entry(key).or_default().push_back(at);
        }
        let mut texts = vec![None; entries.len()];
        let mut strays = Vec::new();
        for section in self.sections.drain(..) {
            let text = section.text.into_string();
            let name = crashed_test(&text).map_or(section.name, line::heading_of);
            let key = (section.outcome, name);
            match waiting.get_mut(&key).and_then(VecDeque::pop_front) {
                Some(at) => texts[at] = Some(text),
                None if is_complete(entries.len()) => {}
                None => strays.push(failure(&id_from_heading(&key.1, &text), text)),
            }
        }

        let failed = entries.iter().filter(|e| e.outcome == TestStatus::Failed);
        if failed.count() != self.one_liners.len() {
            self.one_liners.clear();
        }
        let named = entries.iter().zip(texts).map(|(entry, text)| {
            let one_liner =
                (entry.outcome == TestStatus::Failed).then(|| self.one_liners.pop_front());
            let text = text.or(one_liner.flatten());
            failure(&entry.id, text.unwrap_or_else(|| entry.message.clone()))
        });
        once_each(named.chain(strays))
    }
}

fn file_of(id: &str) -> &str {
    id.split_once("::").map_or(id, |(file, _)| file)
}

/// The test in which an xdist worker died.
fn crashed_test(text: &str) -> Option<&str> {
    let line = text
        .lines()
        .take(3)
        .find(|line| line.starts_with("worker '"))?;
    line.split_once(" crashed while running '")?
        .1
        .strip_suffix('\'')
}

/// Rebuilds an id where no line gives it, with the file of the traceback's first test frame.
fn id_from_heading(name: &str, text: &str) -> String {
    if name.ends_with(".py") || name.contains('/') && !name.contains('[') {
        return name.to_owned();
    }
    let (path, parameters) = name.split_at(name.find('[').unwrap_or(name.len()));
    let mut frames = text.lines().filter_map(PythonFrame::read);
    let frame = frames.find(|frame| frame.is_test_code() && frame.file_name() != "conftest.py");
    let file = frame.map_or("", |frame| frame.file);
    format!("{file}::{}{parameters}", path.replace('.', "::"))
}

fn failure(id: &str, output: String) -> Failure {
    let mut error = python(&output);
    let ending = if crashed_test(&output).is_some() {
        error.trusted.clear();
        Ending::Crashed
    } else if error.message.starts_with("Failed: Timeout") {
        Ending::TimedOut
    } else {
        Ending::Failed
    };
    let suite = file_of(id);
    Failure {
        suite: suite.into(),
        test: id
            .contains("::")
            .then(|| id.trim_start_matches("::").to_owned()),
        language: Some(Language::Python),
        ending,
        error,
        output,
        rerun: (!suite.is_empty()).then(|| shell_line(["pytest", id])),
        ..Failure::default()
    }
}

/// The failure of a run that died, named by the last test to start or else by the dumped stack.
fn dead(running: &str, ending: Ending, words: String) -> Failure {
    let mut frames = words.lines().filter_map(PythonFrame::read);
    let id = match frames.find(|frame| frame.function.starts_with("test") && frame.is_test_code()) {
        Some(frame) if running.is_empty() => format!("::{}", frame.function),
        _ => running.to_owned(),
    };
    let mut failure = Failure {
        ending,
        ..failure(&id, words)
    };
    if id.is_empty() {
        failure.suite = "pytest".into();
    }
    failure
}
