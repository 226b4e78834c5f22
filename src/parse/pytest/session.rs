//! Follows one run of pytest through the parts of its output.

use super::line::{self, TestStatus};
use super::record::{Entry, Record, Section};
use crate::model::{Ending, Results};
use crate::parse::runner::Claim;
use crate::text::contains_any;

const START: &str = "test session starts";
const SUMMARY: &str = "short test summary info";
const CONFTEST: &str = "ImportError while loading conftest '";
const FATAL: &str = "Fatal Python error: ";

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Part {
    #[default]
    Outside,
    Progress,
    /// Under `FAILURES` or `ERRORS`.
    Reports(TestStatus),
    /// Passes, warnings, coverage and the like.
    Aside,
    Summary,
}

#[derive(Default)]
pub struct Session {
    part: Part,
    record: Record,
    /// Without its first line, the run is a quiet one or was cut.
    has_header: bool,
    /// How far the whole output is indented.
    margin: usize,
    in_section: bool,
    is_capturing: bool,
    /// Whether its progress reached 100%.
    has_run_all: bool,
    /// Whether a banner such as `!!! KeyboardInterrupt !!!` says that it stopped early.
    is_interrupted: bool,
}

impl Session {
    pub fn has_begun(&self) -> bool {
        self.part != Part::Outside
    }

    pub fn has_ended(&self) -> bool {
        self.record.totals.is_some()
    }

    pub fn is_capturing(&self) -> bool {
        self.is_capturing
    }

    /// Whether the line belongs to a later run.
    pub fn is_superseded_by(&self, line: &str) -> bool {
        self.has_begun()
            && match line::title(line.trim_ascii(), '=') {
                Some(START) => true,
                Some("FAILURES" | "ERRORS") => self.part == Part::Summary,
                _ => false,
            }
    }

    pub fn finish(self) -> Results {
        let loose_end = self.loose_end();
        let mut results = self.record.into_results();
        results.loose_ends.extend(loose_end.map(str::to_owned));
        results
    }

    fn loose_end(&self) -> Option<&'static str> {
        match self.record.totals {
            _ if self.is_interrupted => Some("pytest stopped before it had run every test"),
            Some(totals) if totals.total() == 0 && !self.has_run_all => Some("pytest ran no test"),
            Some(_) => None,
            // With `-qq` there is neither a header nor a line of totals.
            None if self.has_run_all && !self.has_header => None,
            None => Some("a run of pytest has no line of totals"),
        }
    }

    pub fn quote(&mut self, line: &str) {
        if let Some(section) = self.record.sections.last_mut().filter(|_| self.in_section) {
            section.text.push_line(line);
        }
    }

    pub fn line(&mut self, line: &str) -> Claim {
        let text = line.trim_ascii();
        if self.part == Part::Outside {
            self.margin = line.len() - line.trim_ascii_start().len();
        }
        if !self.is_capturing {
            self.has_run_all |= text.ends_with("[100%]") || text.contains("] [100%] ");
            self.is_interrupted |= line::title(text, '!').is_some_and(is_interruption);
        }
        let is_mine = self.banner(text)
            || match self.part {
                Part::Outside => self.opening(text),
                Part::Progress => self.progress(text),
                Part::Reports(outcome) => {
                    let indent = line.len() - line.trim_ascii_start().len();
                    self.report(outcome, &line[indent.min(self.margin)..])
                }
                Part::Aside => self.captured(text),
                Part::Summary => self.summary(text),
            };
        match (is_mine, self.is_capturing) {
            (_, true) => Claim::Quoted,
            (true, false) => Claim::Mine,
            (false, false) => Claim::Open,
        }
    }

    fn enter(&mut self, part: Part) {
        self.part = part;
        self.in_section = false;
        self.is_capturing = false;
    }

    fn banner(&mut self, text: &str) -> bool {
        let title = line::title(text, '=');
        // Only a quiet run prints its totals bare.
        let bare = (!self.has_header || self.part == Part::Summary).then_some(text);
        if let Some(totals) = title.or(bare).and_then(line::totals) {
            self.record.totals = Some(totals);
            self.enter(Part::Aside);
            return true;
        }
        let Some(title) = title else { return false };
        let part = match title {
            START => {
                self.has_header = true;
                Part::Progress
            }
            "FAILURES" => Part::Reports(TestStatus::Failed),
            "ERRORS" => Part::Reports(TestStatus::Error),
            SUMMARY => {
                self.record.summary.clear();
                Part::Summary
            }
            "PASSES" | "XPASSES" | "XFAILURES" | "RERUNS" | "warnings summary"
                if self.has_begun() =>
            {
                Part::Aside
            }
            _ if matches!(self.part, Part::Reports(_)) && !self.is_capturing => Part::Aside,
            _ => return false,
        };
        self.enter(part);
        true
    }

    /// Looks for a run that is quiet, or whose start was cut off.
    fn opening(&mut self, text: &str) -> bool {
        if let Some(path) = text.strip_prefix(CONFTEST) {
            self.enter(Part::Reports(TestStatus::Error));
            let heading = format!("ERROR collecting {}", path.trim_end_matches(['\'', '.']));
            self.open_section(TestStatus::Error, &heading);
            return true;
        }
        if let Some(heading) = line::title(text, '_') {
            let outcome = match heading.split_once(' ') {
                Some(("ERROR", _)) => TestStatus::Error,
                _ if heading.starts_with("test_") || heading.contains(".test_") => {
                    TestStatus::Failed
                }
                _ => return false,
            };
            self.enter(Part::Reports(outcome));
            self.open_section(outcome, heading);
            return true;
        }
        if line::summary(text).is_some_and(|(_, id, _)| line::is_node_id(id)) {
            self.enter(Part::Summary);
            return self.summary(text);
        }
        let may_be_progress = text.ends_with("%]")
            || text.starts_with("[gw")
            || text.starts_with("INTERNALERROR>")
            || text.ends_with(" FAILED") && text.contains(".py::")
            || text.starts_with(['.', 'F']) && text.contains(FATAL);
        let is_mine = may_be_progress && self.progress(text);
        if is_mine {
            self.enter(Part::Progress);
        }
        is_mine
    }

    fn progress(&mut self, text: &str) -> bool {
        let shown = line::before_percentage(text);
        let body = shown.unwrap_or(text);
        if body.starts_with("[gw") {
            let mut results = body.match_indices("] ").take(2);
            let result = results.find_map(|(at, _)| line::outcome(&body[at + 2..]));
            return result.is_some_and(|(outcome, id)| self.record.result(outcome, id, ""));
        }
        if let Some((outcome, rest)) = line::outcome(body) {
            // What a test prints or logs pushes its result to a line of its own.
            if rest.is_empty() || rest.starts_with('(') {
                let id = std::mem::take(&mut self.record.running);
                return self.record.result(outcome, &id, rest);
            }
            return false;
        }
        let (id, rest) = line::split_progress(body);
        if id.contains("::") && line::is_node_id(id) {
            // An inherited test is shown as `id <- file`.
            let rest = match rest.strip_prefix("<- ") {
                Some(origin) => origin.split_once(' ').map_or("", |(_, rest)| rest),
                None => rest,
            };
            self.record.running.clear();
            if let Some((outcome, reason)) = line::outcome(rest) {
                return self.record.result(outcome, id, reason);
            }
            self.record.running.push_str(id);
            self.death(text);
            return true;
        }
        if let Some((_, marks)) =
            line::marks(body).filter(|(file, _)| shown.is_some() || !file.is_empty())
        {
            self.record.count_marks(marks);
            return true;
        }
        self.death(text)
    }

    /// Collects what the interpreter or pytest says as it dies.
    fn death(&mut self, text: &str) -> bool {
        let start = if let Some(at) = text.find(FATAL) {
            Some((Ending::Crashed, &text[at..]))
        } else if text.ends_with('+') && text.contains("+ Timeout +") {
            Some((Ending::TimedOut, "Timeout"))
        } else {
            let error = text.strip_prefix("INTERNALERROR> ");
            error.map(|error| (Ending::Exited, error))
        };
        if let Some((ending, text)) = start {
            let (_, words) = self
                .record
                .death
                .get_or_insert_with(|| (ending, Default::default()));
            words.push_line(text);
        } else if let Some((_, words)) = &mut self.record.death
            && text.starts_with("File \"")
        {
            words.push_line(text);
        }
        start.is_some()
    }

    fn open_section(&mut self, outcome: TestStatus, heading: &str) {
        self.record.sections.push(Section::new(outcome, heading));
        self.in_section = true;
        self.is_capturing = false;
    }

    fn report(&mut self, outcome: TestStatus, line: &str) -> bool {
        if let Some(heading) = line::title(line.trim_ascii_end(), '_') {
            self.open_section(outcome, heading);
            return true;
        }
        if !self.in_section && self.record.one_line_report(line) {
            self.is_capturing = false;
            return true;
        }
        self.quote(line);
        self.captured(line.trim_ascii_end()) || line.starts_with("E  ")
    }

    fn captured(&mut self, text: &str) -> bool {
        self.is_capturing |= line::title(text, '-').is_some_and(|t| t.starts_with("Captured "));
        self.is_capturing
    }

    fn summary(&mut self, text: &str) -> bool {
        if let Some(skip) = text.strip_prefix("SKIPPED [") {
            self.record.folded_skip(skip);
            return true;
        }
        let Some((outcome, id, message)) = line::summary(text) else {
            return false;
        };
        if matches!(outcome, TestStatus::Failed | TestStatus::Error) {
            self.record.summary.push(Entry::new(outcome, id, message));
        }
        true
    }
}

fn is_interruption(title: &str) -> bool {
    contains_any(title, &["Interrupt", "Exit", "stopping after"])
}
