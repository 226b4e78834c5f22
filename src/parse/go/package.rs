//! One run of one package's tests: gives each line of output to its test.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::collector::Collector;
use super::death;
use super::line::{Line, TestStatus};
use crate::parse::ignored::MAX_NAMED;
use crate::parse::own_error::go::{go_message, indent};
use crate::text::BoundedText;

mod close;

pub use close::without_mere_parents;

#[derive(Default)]
pub struct Package {
    /// Started, and without a result so far.
    running: HashMap<String, Running>,
    started: usize,
    /// The running test that is printing.
    current: String,
    failed: Tests,
    skipped: Tests,
    /// Tests that passed here, and whose name had failed in an earlier run.
    passed_again: Vec<String>,
    /// The result lines that the next message may be nested under, outermost first.
    nesting: Vec<(usize, Owner)>,
    /// The indentation of the message that the next line may continue.
    message_indent: Option<usize>,
    /// A panic and all that followed it. If the run goes on, it was only printed.
    report: Option<BoundedText>,
    /// The last line that could say why the process exited.
    last_words: String,
    closing: Option<TestStatus>,
    exited: bool,
}

#[derive(Default)]
struct Running {
    order: usize,
    paused: bool,
    output: BoundedText,
}

#[derive(Clone, Copy)]
enum Owner {
    Passed,
    Failed(usize),
    Skipped(usize),
}

/// Tests and their output, each once, in first-seen order.
type Tests = IndexMap<String, BoundedText>;

/// Returns the test's place.
fn add(tests: &mut Tests, name: &str, output: BoundedText) -> usize {
    let Some((place, _, earlier)) = tests.get_full_mut(name) else {
        return tests.insert_full(name.to_owned(), output).0;
    };
    earlier.push(&output.into_string());
    place
}

impl Package {
    pub fn is_under_way(&self) -> bool {
        !self.running.is_empty() || !self.nesting.is_empty()
    }

    pub fn is_running(&self, name: &str) -> bool {
        self.running.contains_key(name)
    }

    /// Whether a line continues a message, and so is quoted whatever it looks like.
    pub fn quotes(&self, line: &str) -> bool {
        self.message_indent
            .is_some_and(|depth| indent(line) > depth)
    }

    pub fn apply(&mut self, line: Line, depth: usize, collector: &mut Collector) {
        self.message_indent = None;
        if let Line::Closing(status) = line {
            self.closing.get_or_insert(status);
            return;
        }
        self.closing = None;
        self.exited = false;
        self.last_words.clear();
        if let Some(printed) = self.report.take()
            && let Some(test) = self.running.get_mut(&self.current)
        {
            test.output.push(&printed.into_string());
        }
        match line {
            Line::Start(name) => {
                self.started += 1;
                let test = Running {
                    order: self.started,
                    ..Running::default()
                };
                self.running.insert(name.to_owned(), test);
                self.focus(name);
            }
            Line::Pause(name) | Line::Resume(name) => {
                if !name.is_empty() {
                    // A log that is cut at its start lacks the `=== RUN`.
                    let test = self.running.entry(name.to_owned()).or_default();
                    test.paused = matches!(line, Line::Pause(_));
                }
                self.focus(name);
            }
            Line::Result(status, name) => {
                let owner = self.record(status, name, collector);
                let outer = self.nesting.partition_point(|(outer, _)| *outer < depth);
                self.nesting.truncate(outer);
                self.nesting.push((depth, owner));
            }
            Line::Closing(_) | Line::End(_) => {}
        }
    }

    /// Gives the output that follows to a running test.
    pub fn focus(&mut self, name: &str) {
        if self.current != name || !self.nesting.is_empty() {
            name.clone_into(&mut self.current);
            self.nesting.clear();
            self.message_indent = None;
        }
    }

    /// Takes the result of a JSON event, which mostly repeats a result line.
    pub fn confirm(&mut self, status: TestStatus, name: &str, collector: &mut Collector) {
        let is_new_failure = status == TestStatus::Fail && !self.failed.contains_key(name);
        if is_new_failure || self.is_running(name) {
            self.record(status, name, collector);
        }
    }

    fn record(&mut self, status: TestStatus, name: &str, collector: &mut Collector) -> Owner {
        let output = self.running.remove(name).unwrap_or_default().output;
        match status {
            TestStatus::Fail => Owner::Failed(add(&mut self.failed, name, output)),
            TestStatus::Skip if self.skipped.len() >= MAX_NAMED => {
                collector.results.counts.ignored += 1;
                Owner::Passed
            }
            TestStatus::Skip => Owner::Skipped(add(&mut self.skipped, name, output)),
            TestStatus::Pass => {
                collector.results.counts.passed += 1;
                if collector.has_failed(name) {
                    self.passed_again.push(name.to_owned());
                }
                Owner::Passed
            }
        }
    }

    /// Takes any other line, and says whether it is surely part of a test's message.
    pub fn output(&mut self, line: &str, text: &str) -> bool {
        if text.starts_with("exit status ") && !self.quotes(line) {
            self.exited = true;
            return false;
        }
        if self.report.is_none() && death::starts_report(text) && !self.quotes(line) {
            self.report = Some(BoundedText::default());
            self.message_indent = None;
        }
        if let Some(report) = &mut self.report {
            report.push_line(line);
            return false;
        }
        if text.is_empty() {
            return false;
        }
        let is_live = self.is_under_way() && self.closing.is_none();
        if is_live && !self.quotes(line) {
            self.message_indent = go_message(text).map(|_| indent(line));
        }
        let is_message = self.message_indent.is_some();
        if !text.starts_with("coverage: ") {
            self.last_words.clear();
            self.last_words.push_str(if is_message { "" } else { text });
        }
        if let Some(output) = is_live.then(|| self.recipient(line)).flatten() {
            output.push_line(line);
        }
        is_message
    }

    fn recipient(&mut self, line: &str) -> Option<&mut BoundedText> {
        let Some(&(_, innermost)) = self.nesting.last() else {
            return Some(&mut self.running.get_mut(&self.current)?.output);
        };
        let depth = self.message_indent.unwrap_or_else(|| indent(line));
        let outer = self.nesting.iter().rfind(|(outer, _)| *outer < depth);
        match outer.map_or(innermost, |&(_, owner)| owner) {
            Owner::Passed => None,
            Owner::Skipped(place) => Some(&mut self.skipped[place]),
            Owner::Failed(place) => {
                let (name, output) = self.failed.get_index_mut(place)?;
                // Without `-v`, an unindented line was printed by a later test.
                let is_own = outer.is_some() || self.message_indent.is_some();
                (is_own || name.starts_with("Example")).then_some(output)
            }
        }
    }
}
