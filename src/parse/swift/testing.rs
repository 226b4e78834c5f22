//! Follows a run of Swift Testing, whose tests interleave and are printed without their suite.

use std::collections::HashMap;
use std::mem;

use super::collector::Collector;
use super::testing_line::{Line, TestingEvent, plain};
use crate::model::Ending;
use crate::text::BoundedText;

/// Above this, running tests are not followed, and a crash names none.
const MAX_RUNNING: usize = 50_000;
/// How many files' issues can wait under one name for their result lines.
const MAX_NAMESAKES: usize = 64;

#[derive(Default)]
pub struct SwiftTesting {
    pub is_red: bool,
    /// How many tests of each name have started and not ended.
    running: HashMap<String, u32>,
    /// The entry for a name and a file, which is all that tells two suites' tests apart.
    entries: HashMap<(String, String), usize>,
    /// The failed names, each with the entries that await a result line and their issue counts.
    waiting: HashMap<String, Vec<(usize, u64)>>,
    /// The entry that a detail line would add to.
    detailed: Option<usize>,
    last_words: Option<BoundedText>,
    issues_counted: u64,
    issues_named: u64,
}

impl SwiftTesting {
    pub fn event(&mut self, event: Line, line: &str, collector: &mut Collector) {
        self.detailed = None;
        match event {
            Line::RunStarted => self.interrupt(collector),
            Line::RunEnded { failed, issues } => {
                self.is_red |= failed;
                self.issues_counted = self.issues_counted.saturating_add(issues);
                self.running.clear();
                self.last_words = None;
            }
            Line::Suite(name, TestingEvent::Issue { .. }) => {
                self.issues_named = self.issues_named.saturating_add(1);
                self.record("", plain(name), line, collector);
            }
            Line::Suite(_, event) => self.is_red |= matches!(event, TestingEvent::Failed { .. }),
            Line::Test(name, event) => self.test_event(name, event, line, collector),
        }
    }

    fn test_event(
        &mut self,
        name: &str,
        event: TestingEvent,
        line: &str,
        collector: &mut Collector,
    ) {
        match event {
            TestingEvent::Started if self.running.len() < MAX_RUNNING => {
                *self.running.entry(name.to_owned()).or_default() += 1;
            }
            TestingEvent::Started | TestingEvent::Remark => {}
            TestingEvent::Passed => {
                self.stop(name);
                collector.pass();
            }
            TestingEvent::Skipped { reason } => {
                self.stop(name);
                collector.skip("", plain(name), reason);
            }
            TestingEvent::Issue { file } => {
                let index = self.record(name, file, line, collector);
                let waiting = self.waiting.entry(name.to_owned()).or_default();
                let has_room = waiting.len() < MAX_NAMESAKES;
                match waiting.iter_mut().find(|(entry, _)| *entry == index) {
                    Some((_, issues)) => *issues += 1,
                    None if has_room => waiting.push((index, 1)),
                    None => {}
                }
            }
            TestingEvent::Failed { issues } => {
                self.stop(name);
                self.fail(name, issues, collector);
            }
        }
    }

    fn stop(&mut self, name: &str) {
        if let Some((name, count @ 2..)) = self.running.remove_entry(name) {
            self.running.insert(name, count - 1);
        }
    }

    /// The name is empty for an issue that belongs to no test.
    fn entry(&mut self, name: &str, file: &str, collector: &mut Collector) -> usize {
        let key = (name.to_owned(), file.to_owned());
        let known = self.entries.get(&key).copied();
        if let Some(index) = known.filter(|&index| !collector.entries[index].is_void) {
            return index;
        }
        let test = Some(plain(name)).filter(|test| !test.is_empty());
        let function = name.split_once('(').filter(|_| !name.starts_with('"'));
        collector.add(file, test, Ending::Failed).filter =
            function.map(|(base, _)| base.to_owned());
        self.entries.insert(key, collector.entries.len() - 1);
        collector.entries.len() - 1
    }

    fn record(&mut self, name: &str, file: &str, line: &str, collector: &mut Collector) -> usize {
        let index = self.entry(name, file, collector);
        collector.entries[index].record(line);
        self.detailed = Some(index);
        index
    }

    /// Issues in several files are namesakes' if one file has them all, and else a helper's.
    fn fail(&mut self, name: &str, issues: u64, collector: &mut Collector) {
        if !self.waiting.contains_key(name) {
            self.entry(name, "", collector);
        }
        let waiting = self.waiting.entry(name.to_owned()).or_default();
        let own = match waiting.iter().position(|&(_, count)| count == issues) {
            Some(at) => vec![waiting.remove(at)],
            None => mem::take(waiting),
        };
        let seen = own.iter().map(|(_, count)| count).sum();
        self.issues_named = self.issues_named.saturating_add(issues.max(seen));
        if let [(first, _), others @ ..] = &own[..] {
            for &(other, _) in others {
                collector.entries[other].is_void = true;
                let issues = mem::take(&mut collector.entries[other].issues).into_string();
                collector.entries[*first].issues.push(&issues);
            }
        }
    }

    /// Takes a line that adds to the issue above it.
    pub fn detail(&mut self, line: &str, collector: &mut Collector) -> bool {
        let is_detail = |_: &usize| line.starts_with(['↳', '→', '?', '\u{100135}']);
        let index = self.detailed.filter(is_detail);
        index
            .inspect(|&index| collector.entries[index].record(line))
            .is_some()
    }

    pub fn end_details(&mut self) {
        self.detailed = None;
    }

    pub fn is_running(&self) -> bool {
        !self.running.is_empty()
    }

    /// Keeps a sign of a crash. It counts only if the run never ends: exit tests crash on purpose.
    pub fn last_words(&mut self, line: &str) {
        if self.is_running() {
            self.last_words.get_or_insert_default().push_line(line);
        }
    }

    /// Ends a run that has no closing line.
    pub fn interrupt(&mut self, collector: &mut Collector) {
        let running: Vec<_> = mem::take(&mut self.running).into_keys().collect();
        let words = self.last_words.take().map(BoundedText::into_string);
        let ending = match words {
            _ if running.is_empty() => return,
            Some(_) => Ending::Crashed,
            None if self.is_red || !collector.entries.is_empty() => return,
            None => Ending::Exited,
        };
        let entry = if let [name] = &running[..] {
            let waiting = self.waiting.get(name).and_then(|waiting| waiting.first());
            let index = waiting.map(|&(index, _)| index);
            let index = index.unwrap_or_else(|| self.entry(name, "", collector));
            &mut collector.entries[index]
        } else {
            let mut names: Vec<_> = running.iter().map(|name| plain(name)).collect();
            names.sort_unstable();
            let entry = collector.add("", None, ending);
            entry
                .printed
                .push_line(&format!("Still running: {}", names.join(", ")));
            entry
        };
        entry.ending = ending;
        entry.record(
            words
                .as_deref()
                .unwrap_or("The log ends before the run does."),
        );
    }

    /// Whether the closing lines count more issues than the named tests have.
    pub fn is_short(&self) -> bool {
        let waiting = self.waiting.values().flatten().map(|(_, count)| count);
        self.issues_counted > self.issues_named.saturating_add(waiting.sum())
    }
}
